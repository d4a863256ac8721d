//! An inventory as it was written: what each format's reader fills in.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::address::{self, Address};
use super::ansible::Originals;
use super::target::hide_passwords;
use crate::ansible::LOCALHOST;
use crate::event::HostName;
use crate::value::{Map, Value};

pub const ALL: &str = "all";
const UNGROUPED: &str = "ungrouped";
pub const MOST_HOSTS: usize = 100_000;
/// Bounds the work that a short file can ask for by repeating a large range.
pub const MOST_MEMBERSHIPS: usize = 2_000_000;

pub type HostId = usize;
pub type GroupId = usize;
pub const ALL_ID: GroupId = 0;
/// In a draft made by `for_ansible`.
pub const UNGROUPED_ID: GroupId = 1;

pub struct DraftHost {
    pub name: HostName,
    /// Shared by the hosts of one range.
    pub data: Arc<Map>,
    pub groups: Vec<GroupId>,
    pub source: Option<Arc<PathBuf>>,
    pub vault_error: Option<String>,
}

#[derive(Default)]
pub struct DraftGroup {
    pub name: Arc<str>,
    pub hosts: Vec<HostId>,
    pub children: Vec<GroupId>,
    pub parents: Vec<GroupId>,
    pub data: Map,
    /// From each `group_vars/` in turn, which Ansible ranks above the inventory's own group data.
    pub file_data: Vec<Map>,
    /// Why one of those files, a vault, did not open with the passwords given.
    pub vault_error: Option<String>,
}

#[derive(Default)]
pub struct Draft {
    /// The source, as errors name it.
    pub label: String,
    /// Where a relative `ssh_key` starts.
    pub folder: PathBuf,
    /// The file that is being read, as an absolute path.
    pub source: Option<Arc<PathBuf>>,
    pub is_ansible: bool,
    pub hosts: Vec<DraftHost>,
    pub groups: Vec<DraftGroup>,
    pub originals: Originals,
    /// From `ansible.cfg`, for hosts that do not set them.
    pub connection_keys: Map,
    pub warnings: Vec<String>,
    /// The last host is the controller, which a playbook can name although no inventory lists it.
    pub has_implicit_localhost: bool,
    host_ids: HashMap<HostName, HostId>,
    group_ids: HashMap<Arc<str>, GroupId>,
    edges: HashSet<(GroupId, GroupId)>,
    memberships: usize,
}

impl Draft {
    pub fn new(label: impl Into<String>, folder: PathBuf) -> Self {
        let mut draft = Self { label: label.into(), folder, ..Self::default() };
        draft.insert_group(ALL);
        draft
    }

    /// With Ansible's precedence, and its group for hosts that are in no other.
    pub fn for_ansible(label: impl Into<String>) -> Self {
        let mut draft = Self { is_ansible: true, ..Self::new(label, PathBuf::new()) };
        draft.insert_group(UNGROUPED);
        draft.link(ALL_ID, UNGROUPED_ID);
        draft
    }

    pub fn find_group(&self, name: &str) -> Option<GroupId> {
        self.group_ids.get(name).copied()
    }

    pub fn find_host(&self, name: &str) -> Option<HostId> {
        self.host_ids.get(name).copied()
    }

    /// The group of this name, which is made if it is new.
    pub fn group(&mut self, name: &str) -> Result<GroupId, String> {
        if let Some(group) = self.find_group(name) {
            return Ok(group);
        }
        let is_reserved = |letter: char| letter.is_control() || ",*?[]".contains(letter);
        if name.is_empty() || name == "_meta" || name.starts_with(['!', '&', '@']) || name.contains(is_reserved) {
            return Err(format!("`{}` cannot be a group name; use letters, digits, `_` and `-`", name.escape_debug()));
        }
        Ok(self.insert_group(name))
    }

    fn insert_group(&mut self, name: &str) -> GroupId {
        let (name, id) = (Arc::<str>::from(name), self.groups.len());
        self.group_ids.insert(name.clone(), id);
        self.groups.push(DraftGroup { name, ..DraftGroup::default() });
        id
    }

    pub fn add_child(&mut self, parent: GroupId, child: GroupId) -> Result<(), String> {
        if child == ALL_ID {
            return Err(format!("`all` holds every group, so it cannot be a child of `{}`", self.groups[parent].name));
        }
        self.link(parent, child);
        Ok(())
    }

    fn link(&mut self, parent: GroupId, child: GroupId) {
        if self.edges.insert((parent, child)) {
            self.groups[parent].children.push(child);
            self.groups[child].parents.push(parent);
        }
    }

    /// Lists a host in a group. Its `data` replaces what earlier entries gave for the same keys.
    pub fn add_host(&mut self, group: GroupId, name: &str, data: &Arc<Map>) -> Result<HostId, String> {
        self.memberships += 1;
        if self.memberships > MOST_MEMBERSHIPS {
            return Err(format!("the groups list more than {MOST_MEMBERSHIPS} hosts in all, which is the limit"));
        }
        let host = self.find_host(name).map_or_else(|| self.insert_host(name), Ok)?;
        self.set_host_data(host, data);
        if !self.hosts[host].groups.contains(&group) {
            self.hosts[host].groups.push(group);
            self.groups[group].hosts.push(host);
        }
        Ok(host)
    }

    /// It has the data of `all`, but is not among that group's hosts.
    pub fn add_implicit_localhost(&mut self) -> Result<(), String> {
        if LOCALHOST.iter().all(|name| self.find_host(name).is_none()) {
            let host = self.insert_host(LOCALHOST[0])?;
            self.set_host_data(host, &Arc::new(Map::from_iter([("ansible_connection".to_owned(), "local".into())])));
            (self.hosts[host].groups, self.hosts[host].source, self.has_implicit_localhost) =
                (vec![ALL_ID], None, true);
        }
        Ok(())
    }

    fn insert_host(&mut self, name: &str) -> Result<HostId, String> {
        if self.hosts.len() == MOST_HOSTS {
            return Err(format!("there are more than {MOST_HOSTS} hosts, which is the limit"));
        }
        let mut data = Map::new();
        if let Address::Ssh { user, port, .. } = address::parse(name)? {
            data.extend(user.map(|user| ("ssh_user".to_owned(), user.into())));
            data.extend(port.map(|port| ("ssh_port".to_owned(), Value::Int(port.into()))));
        }
        let (name, id) = (HostName::from(name), self.hosts.len());
        self.host_ids.insert(name.clone(), id);
        self.hosts.push(DraftHost {
            name,
            data: Arc::new(data),
            groups: Vec::new(),
            source: self.source.clone(),
            vault_error: None,
        });
        Ok(id)
    }

    pub fn set_host_data(&mut self, host: HostId, data: &Arc<Map>) {
        let own = &mut self.hosts[host].data;
        if own.adds_nothing() {
            own.clone_from(data);
        } else if !data.adds_nothing() {
            Arc::make_mut(own).merge(data);
        }
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Done before data is merged, so that a password is masked even where another overrides it.
    pub fn hide_passwords(&mut self) {
        hide_passwords(&mut self.connection_keys);
        for group in &mut self.groups {
            hide_passwords(&mut group.data);
            group.file_data.iter_mut().for_each(hide_passwords);
        }
        for host in &mut self.hosts {
            if host.data.keys().any(|key| super::target::is_password(key)) {
                hide_passwords(Arc::make_mut(&mut host.data));
            }
        }
    }
}
