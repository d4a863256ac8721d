//! How groups nest, and whose data wins.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{ALL_ID, Draft, GroupId};
use crate::value::Map;

const DEEPEST: usize = 64;
const PRIORITY: &str = "ansible_group_priority";

#[derive(Clone, Default)]
struct Lineage {
    /// The longest way down from `all`.
    depth: usize,
    ancestors: BTreeSet<GroupId>,
}

pub struct Nesting<'a> {
    draft: &'a Draft,
    lineages: Vec<Lineage>,
}

/// What a host gets from its groups.
pub struct Inherited {
    pub groups: Vec<GroupId>,
    pub data: Map,
    /// Keys on which two groups disagree, with neither above the other.
    pub disputes: Vec<(String, GroupId, GroupId)>,
}

impl<'a> Nesting<'a> {
    pub fn new(draft: &'a Draft) -> Result<Self, String> {
        let mut lineages = vec![None; draft.groups.len()];
        lineages[ALL_ID] = Some(Lineage::default());
        for group in 0..draft.groups.len() {
            trace(draft, group, &mut Vec::new(), &mut lineages)?;
        }
        Ok(Self { draft, lineages: lineages.into_iter().flatten().collect() })
    }

    pub fn inherit(&self, listed_in: &[GroupId]) -> Inherited {
        let above = listed_in.iter().flat_map(|group| &self.lineages[*group].ancestors);
        let groups: BTreeSet<_> = listed_in.iter().chain(above).copied().collect();
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|id| (self.lineages[*id].depth, self.priority(*id), &self.draft.groups[*id].name));

        let mut data = Map::new();
        groups.iter().for_each(|id| data.merge(&self.draft.groups[*id].data));
        files_in_order(self.draft, &groups).for_each(|(_, file)| data.merge(file));
        if self.draft.is_ansible {
            if files_in_order(self.draft, &groups).all(|(_, file)| !file.contains_key(PRIORITY)) {
                data.remove(PRIORITY);
            }
            return Inherited { groups, data, disputes: Vec::new() };
        }
        Inherited { disputes: self.disputes(&groups), groups, data }
    }

    fn priority(&self, group: GroupId) -> i64 {
        let priority = self.draft.groups[group].data.get(PRIORITY).filter(|_| self.draft.is_ansible);
        priority.and_then(|value| value.as_int().or_else(|| value.as_str()?.parse().ok())).unwrap_or(1)
    }

    /// `groups` has every parent before its children.
    fn disputes(&self, groups: &[GroupId]) -> Vec<(String, GroupId, GroupId)> {
        let mut setters = BTreeMap::<&String, Vec<GroupId>>::new();
        for &group in groups {
            for key in self.draft.groups[group].data.keys() {
                let rivals = setters.entry(key).or_default();
                rivals.retain(|rival| !self.lineages[group].ancestors.contains(rival));
                rivals.push(group);
            }
        }
        let dispute = |(key, rivals): (&String, Vec<GroupId>)| {
            let value = |group: &GroupId| self.draft.groups[*group].data.get(key);
            let (first, others) = rivals.split_first()?;
            Some((key.clone(), *first, *others.iter().find(|other| value(other) != value(first))?))
        };
        setters.into_iter().filter_map(dispute).collect()
    }
}

/// What `group_vars` give these groups, weakest first: `all` from every folder, then the others folder by folder.
pub fn files_in_order<'a>(draft: &'a Draft, groups: &'a [GroupId]) -> impl Iterator<Item = (GroupId, &'a Map)> {
    let of_all = &draft.groups[ALL_ID].file_data;
    let of_others = (0..of_all.len()).flat_map(move |folder| {
        let others = groups.iter().filter(|id| **id != ALL_ID);
        others.filter_map(move |id| Some((*id, draft.groups[*id].file_data.get(folder)?)))
    });
    of_all.iter().map(|file| (ALL_ID, file)).chain(of_others)
}

fn trace(draft: &Draft, group: GroupId, path: &mut Vec<GroupId>, done: &mut [Option<Lineage>]) -> Result<(), String> {
    if done[group].is_some() {
        return Ok(());
    }
    let name = |id: &GroupId| &*draft.groups[*id].name;
    if path.contains(&group) {
        let circle = [&group].into_iter().chain(path.iter().rev().take_while(|id| **id != group)).chain([&group]);
        let circle = circle.map(name).collect::<Vec<_>>().join(" > ");
        return Err(format!("the group `{}` holds itself ({circle}); remove one of these children", name(&group)));
    }
    let too_deep = || format!("the group `{}` is nested more than {DEEPEST} deep, which is the limit", name(&group));
    if path.len() > DEEPEST {
        return Err(too_deep());
    }
    path.push(group);
    let mut lineage = Lineage { depth: 1, ancestors: BTreeSet::from([ALL_ID]) };
    for &parent in &draft.groups[group].parents {
        trace(draft, parent, path, done)?;
        if let Some(above) = &done[parent] {
            lineage.depth = lineage.depth.max(above.depth + 1);
            lineage.ancestors.extend(above.ancestors.iter().chain([&parent]));
        }
    }
    path.pop();
    if lineage.depth > DEEPEST {
        return Err(too_deep());
    }
    done[group] = Some(lineage);
    Ok(())
}
