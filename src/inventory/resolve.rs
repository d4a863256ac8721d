//! From an inventory as written to hosts with merged data and a target.

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::draft::{ALL, ALL_ID, Draft, DraftHost, GroupId, HostId, MOST_MEMBERSHIPS, UNGROUPED_ID};
use super::precedence::{Inherited, Nesting, files_in_order};
use super::target::{self, Fault};
use super::{Group, Host, Inventory, Overrides, ansible};
use crate::ansible::{HostVariables, LOCALHOST, Variables};
use crate::connect::Target;
use crate::lua::Controller;
use crate::value::{Map, Value};

pub fn resolve(mut draft: Draft, overrides: &Overrides, controller: &Arc<Controller>) -> Result<Inventory, String> {
    let mut overrides = overrides.clone();
    target::hide_passwords(&mut overrides.data);
    draft.hide_passwords();
    if draft.is_ansible {
        gather_ungrouped(&mut draft);
    }
    let mut inventory = Inventory { is_ansible: draft.is_ansible, overrides, ..Inventory::default() };
    inventory.warnings = std::mem::take(&mut draft.warnings);
    inventory.originals = std::mem::take(&mut draft.originals);
    inventory.originals.extend(&inventory.overrides.originals);
    add_hosts(&mut inventory, &draft, controller).map_err(|why| format!("{}: {why}", draft.label))?;
    if draft.has_implicit_localhost {
        inventory.written.pop();
        inventory.localhost = inventory.hosts.pop();
    }
    add_groups(&mut inventory, &draft);
    Ok(inventory)
}

/// A connector that no inventory lists. It takes the command line's data, but not its privilege,
/// which was meant for the selected hosts.
pub fn lone_host(name: &str, overrides: &Overrides, controller: &Arc<Controller>) -> Result<Vec<Arc<Host>>, String> {
    let mut draft = Draft::new(name, PathBuf::new());
    draft.add_host(ALL_ID, name, &Arc::default())?;
    let mut overrides = overrides.clone();
    overrides.data.retain(|key, _| !key.starts_with('_') && !key.starts_with("ansible_"));
    Ok(resolve(draft, &overrides, controller)?.hosts)
}

/// Ansible keeps in `ungrouped` exactly the hosts that no other group lists.
fn gather_ungrouped(draft: &mut Draft) {
    let mut members = Vec::new();
    let listed = draft.hosts.len() - usize::from(draft.has_implicit_localhost);
    for (id, host) in draft.hosts.iter_mut().take(listed).enumerate() {
        host.groups.retain(|group| ![ALL_ID, UNGROUPED_ID].contains(group));
        if host.groups.is_empty() {
            host.groups.push(UNGROUPED_ID);
            members.push(id);
        }
    }
    draft.groups[UNGROUPED_ID].hosts = members;
}

/// The data of hosts that are in the same groups and have the same entry, held once.
struct Merged {
    /// With its Jinja as it was written, and with what a closed vault may replace in doubt.
    variables: Value,
    written: Value,
    groups: Vec<Arc<str>>,
    vault_error: Option<String>,
    /// What scripts get, if that is the same for all these hosts, since there is no Jinja.
    data: OnceCell<Value>,
}

/// For each host, in order.
fn merge_all(draft: &Draft, overrides: &Map) -> Result<Vec<Rc<Merged>>, String> {
    let nesting = Nesting::new(draft)?;
    let (mut inherited, mut merged, mut all, mut memberships) = (HashMap::new(), HashMap::new(), Vec::new(), 0);
    for host in &draft.hosts {
        let entry = (!host.data.adds_nothing()).then_some(Arc::as_ptr(&host.data));
        let shared = match merged.entry((&host.groups, entry)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let inherited = inherited.entry(&host.groups).or_insert_with(|| nesting.inherit(&host.groups));
                new.insert(Rc::new(merge(draft, host, inherited, overrides)?))
            }
        };
        memberships += shared.groups.len();
        if memberships > MOST_MEMBERSHIPS {
            return Err(format!("the groups hold more than {MOST_MEMBERSHIPS} hosts in all, which is the limit"));
        }
        all.push(shared.clone());
    }
    Ok(all)
}

fn add_hosts(inventory: &mut Inventory, draft: &Draft, controller: &Arc<Controller>) -> Result<(), String> {
    let merged = merge_all(draft, &inventory.overrides.data)?;
    let hosts = draft.hosts.iter().zip(&merged).map(|(host, merged)| {
        let (groups, data) = (merged.groups.clone(), merged.variables.clone());
        (host.name.clone(), HostVariables { groups, data, source: host.source.clone() })
    });
    let groups = draft.groups.iter().enumerate().map(|(id, group)| {
        (group.name.clone(), members(draft, id).into_iter().map(|host| draft.hosts[host].name.clone()).collect())
    });
    inventory.variables = Arc::new(Variables {
        hosts: hosts.collect(),
        groups: groups.collect(),
        localhost: LOCALHOST.into_iter().find(|name| draft.find_host(name).is_some()).map(Into::into),
        is_localhost_implicit: draft.has_implicit_localhost,
        overrides: inventory.overrides.data.clone(),
        controller: controller.clone(),
        project: inventory.overrides.project.clone(),
        ..Variables::default()
    });
    draft.hosts.iter().zip(&merged).try_for_each(|(host, merged)| add_host(inventory, draft, host, merged))
}

/// What scripts get of a host.
fn data_of(variables: &Arc<Variables>, draft: &Draft, host: &DraftHost, merged: &Merged) -> Value {
    let with_privilege = |data: &Value| {
        let mut map = data.as_map().cloned().unwrap_or_default();
        for (key, value) in &draft.connection_keys {
            map.entry(key.clone()).or_insert_with(|| value.clone());
        }
        ansible::add_privilege(&mut map);
        // Most hosts have nothing added, and hold their data once.
        if data.as_map().is_some_and(|data| data.len() == map.len()) { data.clone() } else { map.into() }
    };
    match merged.data.get().is_none().then(|| variables.bind(&host.name, &merged.variables)).flatten() {
        Some(bound) => with_privilege(&bound),
        None => merged.data.get_or_init(|| with_privilege(&merged.variables)).clone(),
    }
}

fn merge(draft: &Draft, host: &DraftHost, inherited: &Inherited, overrides: &Map) -> Result<Merged, String> {
    let name = |group: &GroupId| draft.groups[*group].name.clone();
    let is_settled = |key: &String| host.data.contains_key(key) || overrides.contains_key(key);
    if let Some((key, first, second)) = inherited.disputes.iter().find(|(key, ..)| !is_settled(key)) {
        return Err(format!(
            "the groups `{}` and `{}` disagree on `{}` for `{}`; set it on the host, or make one a child of the other",
            name(first),
            name(second),
            key.escape_debug(),
            host.name
        ));
    }
    let mut data = inherited.data.clone();
    data.merge(&host.data);
    data.merge(overrides);
    let written = Value::from(data.clone());
    let of_groups = files_in_order(draft, &inherited.groups).map(|(id, file)| vec![&draft.groups[id].data, file]);
    let owners: Vec<_> = of_groups.chain([vec![&*host.data], vec![overrides]]).collect();
    ansible::vars::doubt_what_a_vault_may_replace(&mut data, &owners);
    let variables = if data.is_whole() { written.clone() } else { data.into() };
    let mut groups: Vec<_> = inherited.groups.iter().filter(|group| **group != ALL_ID).map(name).collect();
    groups.sort();
    let vault_error = inherited.groups.iter().find_map(|group| draft.groups[*group].vault_error.clone());
    Ok(Merged { variables, written, groups, vault_error, data: OnceCell::new() })
}

fn add_host(inventory: &mut Inventory, draft: &Draft, host: &DraftHost, merged: &Merged) -> Result<(), String> {
    let (name, data) = (host.name.clone(), data_of(&inventory.variables, draft, host, merged));
    let settings = target::TargetSettings {
        data: &data,
        overrides: &inventory.overrides,
        folder: &draft.folder,
        is_ansible: draft.is_ansible,
    };
    let target = settings.target(&name);
    if target.is_err() && settings.has_secret_address() {
        inventory.variables.controller.look_into_secret();
    }
    let target = match target {
        _ if let Some(why) = host.vault_error.as_ref().or(merged.vault_error.as_ref()) => {
            inventory.vault_errors.insert(name.clone(), why.clone());
            Target::Unusable(why.clone())
        }
        Ok(Target::Ssh(_))
            if host.data.is_empty()
                && let Some(why) = host.data.doubt(Some("ansible_host")) =>
        {
            Target::Unusable(why)
        }
        Ok(target) => target,
        Err(Fault::Invalid(why)) => return Err(format!("host `{name}`: {why}")),
        Err(Fault::Unusable(why)) => Target::Unusable(why),
    };
    inventory.places.insert(name.clone(), inventory.hosts.len());
    inventory.written.push(merged.written.clone());
    inventory.hosts.push(Arc::new(Host { name, groups: merged.groups.clone(), data, target }));
    Ok(())
}

fn add_groups(inventory: &mut Inventory, draft: &Draft) {
    let name = |group: &GroupId| draft.groups[*group].name.clone();
    for (id, group) in draft.groups.iter().enumerate().filter(|(id, _)| *id != ALL_ID) {
        let hosts = members(draft, id).into_iter().map(|host| inventory.hosts[host].clone()).collect();
        let listed_hosts = group.hosts.iter().map(|host| draft.hosts[*host].name.clone()).collect();
        inventory
            .groups
            .insert(name(&id), Group { hosts, listed_hosts, children: group.children.iter().map(name).collect() });
    }
    let children = children(draft, ALL_ID).iter().map(name).collect();
    inventory.groups.insert(ALL.into(), Group { hosts: inventory.hosts.clone(), listed_hosts: Vec::new(), children });
}

/// `all` holds every group that has no parent.
fn children(draft: &Draft, group: GroupId) -> Vec<GroupId> {
    let orphans = (0..draft.groups.len()).filter(|id| *id != ALL_ID && draft.groups[*id].parents.is_empty());
    let orphans = (group == ALL_ID).then_some(orphans).into_iter().flatten();
    draft.groups[group].children.iter().copied().chain(orphans).collect()
}

/// A group's own hosts as listed, then its children's, level by level.
fn members(draft: &Draft, group: GroupId) -> Vec<HostId> {
    let (mut seen_groups, mut seen_hosts, mut hosts) = (HashSet::new(), HashSet::new(), Vec::new());
    let mut queue = VecDeque::from([group]);
    while let Some(group) = queue.pop_front() {
        hosts.extend(draft.groups[group].hosts.iter().filter(|host| seen_hosts.insert(**host)));
        queue.extend(children(draft, group).into_iter().filter(|child| seen_groups.insert(*child)));
    }
    hosts
}
