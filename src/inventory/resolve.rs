//! From an inventory as written to hosts with merged data and a target.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use super::draft::{ALL, ALL_ID, Draft, DraftHost, GroupId, HostId, MOST_MEMBERSHIPS, UNGROUPED_ID};
use super::precedence::{Inherited, Nesting};
use super::target::{self, Fault};
use super::{Group, Host, Inventory, Overrides, ansible};
use crate::connect::Target;
use crate::value::{Map, Value};

pub fn resolve(mut draft: Draft, overrides: &Overrides) -> Result<Inventory, String> {
    let mut overrides = overrides.clone();
    target::hide_passwords(&mut overrides.data);
    draft.hide_passwords();
    if draft.is_ansible {
        gather_ungrouped(&mut draft);
    }
    let mut inventory = Inventory { is_ansible: draft.is_ansible, overrides, ..Inventory::default() };
    inventory.warnings = std::mem::take(&mut draft.warnings);
    inventory.originals = std::mem::take(&mut draft.originals);
    add_hosts(&mut inventory, &draft).map_err(|why| format!("{}: {why}", draft.label))?;
    add_groups(&mut inventory, &draft);
    Ok(inventory)
}

/// A connector that no inventory lists. It takes the command line's data, but not its privilege,
/// which was meant for the selected hosts.
pub fn lone_host(name: &str, overrides: &Overrides) -> Result<Vec<Arc<Host>>, String> {
    let mut draft = Draft::new(name, PathBuf::new());
    draft.add_host(ALL_ID, name, &Arc::default())?;
    let mut overrides = overrides.clone();
    overrides.data.retain(|key, _| !key.starts_with('_') && !key.starts_with("ansible_"));
    Ok(resolve(draft, &overrides)?.hosts)
}

/// Ansible keeps in `ungrouped` exactly the hosts that no other group lists.
fn gather_ungrouped(draft: &mut Draft) {
    let mut members = Vec::new();
    for (id, host) in draft.hosts.iter_mut().enumerate() {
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
    data: Value,
    written: Value,
    groups: Vec<Arc<str>>,
}

fn add_hosts(inventory: &mut Inventory, draft: &Draft) -> Result<(), String> {
    let nesting = Nesting::new(draft)?;
    let mut inherited = HashMap::new();
    let mut merged = HashMap::new();
    let mut memberships = 0;
    for host in &draft.hosts {
        let entry = (!host.data.adds_nothing()).then_some(Arc::as_ptr(&host.data));
        let shared = match merged.entry((&host.groups, entry)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let inherited = inherited.entry(&host.groups).or_insert_with(|| nesting.inherit(&host.groups));
                new.insert(merge(draft, host, inherited, &inventory.overrides.data)?)
            }
        };
        memberships += shared.groups.len();
        if memberships > MOST_MEMBERSHIPS {
            return Err(format!("the groups hold more than {MOST_MEMBERSHIPS} hosts in all, which is the limit"));
        }
        add_host(inventory, draft, host, shared)?;
    }
    Ok(())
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
    ansible::add_privilege(&mut data);
    let of_group = |group: &GroupId| vec![&draft.groups[*group].data, &draft.groups[*group].file_data];
    let owners: Vec<_> = inherited.groups.iter().map(of_group).chain([vec![&*host.data], vec![overrides]]).collect();
    ansible::vars::doubt_what_a_vault_may_replace(&mut data, &owners);
    // Most hosts have nothing added or in doubt, and hold their data once.
    let is_as_written = data.is_whole() && written.as_map().is_some_and(|written| written.len() == data.len());
    let data = if is_as_written { written.clone() } else { data.into() };
    let mut groups: Vec<_> = inherited.groups.iter().filter(|group| **group != ALL_ID).map(name).collect();
    groups.sort();
    Ok(Merged { data, written, groups })
}

fn add_host(inventory: &mut Inventory, draft: &Draft, host: &DraftHost, merged: &Merged) -> Result<(), String> {
    let name = host.name.clone();
    let settings = target::TargetSettings {
        data: &merged.data,
        overrides: &inventory.overrides,
        folder: &draft.folder,
        is_ansible: draft.is_ansible,
    };
    let target = match settings.target(&name) {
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
    inventory.hosts.push(Arc::new(Host { name, groups: merged.groups.clone(), data: merged.data.clone(), target }));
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
    let orphans = (0..draft.groups.len()).filter(|id| *id != ALL_ID && draft.groups[*id].parents.is_empty());
    let children = draft.groups[ALL_ID].children.iter().copied().chain(orphans).map(|id| name(&id)).collect();
    inventory.groups.insert(ALL.into(), Group { hosts: inventory.hosts.clone(), listed_hosts: Vec::new(), children });
}

/// A group's own hosts as listed, then its children's, level by level.
fn members(draft: &Draft, group: GroupId) -> Vec<HostId> {
    let (mut seen_groups, mut seen_hosts, mut hosts) = (HashSet::new(), HashSet::new(), Vec::new());
    let mut queue = VecDeque::from([group]);
    while let Some(group) = queue.pop_front() {
        hosts.extend(draft.groups[group].hosts.iter().filter(|host| seen_hosts.insert(**host)));
        queue.extend(draft.groups[group].children.iter().filter(|child| seen_groups.insert(**child)));
    }
    hosts
}
