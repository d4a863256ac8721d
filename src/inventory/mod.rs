//! Hosts, their groups and their data.
//!
//! Every format is read into a `Draft`. `resolve` then gives each host its merged data and its target.

mod address;
mod ansible;
mod data_file;
mod draft;
mod dynamic;
mod files;
mod listing;
mod loader;
mod lua;
mod precedence;
#[cfg(test)]
mod properties;
mod range;
mod resolve;
mod select;
mod source;
mod target;
mod terraform;
mod untyped;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::ansible::{Project, Variables};
use crate::connect::Target;
use crate::event::HostName;
use crate::lua::Controller;
use crate::value::{Map, Value};

pub use address::{parse_port, parse_user};
pub use ansible::Originals;
pub use loader::{Loader, Shard};
pub use source::{DEFAULT_FILE, folder, is_of_ansible_project};
pub use target::is_connection_key;
pub use untyped::guard_switch;

/// What the command line says about every host.
#[derive(Clone, Default)]
pub struct Overrides {
    pub data: Map,
    pub user: Option<String>,
    pub port: Option<u16>,
    pub key: Option<PathBuf>,
    pub project: Arc<Project>,
    pub originals: Arc<ansible::Originals>,
}

#[derive(Debug)]
pub struct Host {
    pub name: HostName,
    /// In name order, with the groups that hold them, and without `all`.
    pub groups: Vec<Arc<str>>,
    /// A map, fully merged.
    pub data: Value,
    pub target: Target,
}

impl Host {
    pub fn in_group(&self, group: &str) -> bool {
        group == draft::ALL || self.groups.iter().any(|name| &**name == group)
    }
}

#[derive(Default)]
struct Group {
    /// With the hosts of its children.
    hosts: Vec<Arc<Host>>,
    listed_hosts: Vec<HostName>,
    children: Vec<Arc<str>>,
}

#[derive(Default)]
pub struct Inventory {
    hosts: Vec<Arc<Host>>,
    /// A playbook's implicit one, whose place is after all `hosts`.
    localhost: Option<Arc<Host>>,
    places: HashMap<HostName, usize>,
    groups: BTreeMap<Arc<str>, Group>,
    /// For each host, its data before any was derived from Ansible's keys or put in doubt by a vault.
    written: Vec<Value>,
    originals: ansible::Originals,
    variables: Arc<Variables>,
    is_ansible: bool,
    warnings: Vec<String>,
    /// For each host with a vault that is damaged or has another password, why.
    vault_errors: HashMap<HostName, String>,
    overrides: Overrides,
}

impl Inventory {
    pub fn load(spec: &str, overrides: &Overrides, controller: &Arc<Controller>) -> Result<Self, String> {
        let inventory = resolve::resolve(
            source::read(spec, Path::new(""), controller, &overrides.project)?,
            overrides,
            controller,
        )?;
        match inventory.warnings.first() {
            // What was passed over may be why there is no host, and a run on none would succeed.
            Some(warning) if inventory.hosts.is_empty() => Err(format!("the inventory has no host: {warning}")),
            _ => Ok(inventory),
        }
    }

    pub fn hosts(&self) -> &[Arc<Host>] {
        &self.hosts
    }

    pub fn host(&self, name: &str) -> Option<&Arc<Host>> {
        self.hosts.get(*self.places.get(name)?).or(self.localhost.as_ref())
    }

    pub fn group(&self, name: &str) -> Option<&[Arc<Host>]> {
        self.groups.get(name).map(|group| group.hosts.as_slice())
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(|name| &**name)
    }

    pub fn variables(&self) -> &Arc<Variables> {
        &self.variables
    }

    /// What was read but could not be honoured.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The hosts that `_on` means: a host, a group, or a connector that the inventory need not list.
    pub fn resolve(&self, name: &str) -> Result<Vec<Arc<Host>>, String> {
        let hosts = match (self.host(name), self.group(name)) {
            (Some(host), _) => vec![host.clone()],
            (None, Some(hosts)) => hosts.to_vec(),
            (None, None) if name.starts_with('@') => {
                resolve::lone_host(name, &self.overrides, &self.variables.controller)?
            }
            (None, None) => return Err(self.unknown(name)),
        };
        check_usable(&hosts)?;
        Ok(hosts)
    }

    fn unknown(&self, name: &str) -> String {
        let names = self.group_names().chain(self.hosts.iter().map(|host| &*host.name));
        format!("no host or group is named `{}`{}", name.escape_debug(), crate::text::suggestion(name, names))
    }
}

/// Refuses hosts whose connection settings hold something that cannot be used, such as Jinja.
fn check_usable(hosts: &[Arc<Host>]) -> Result<(), String> {
    hosts.iter().try_for_each(|host| match &host.target {
        Target::Unusable(why) => Err(format!("cannot reach `{}`: {why}", host.name)),
        _ => Ok(()),
    })
}
