//! Which resources a run removes, and where. The plan decides it, since only a plan has seen the whole script.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::handlers::HandlerOutline;
use super::owned::{Declarations, Deployment, Resources};
use crate::shell::{Owner, Resource};
use crate::value::Value;

#[derive(Clone, Default)]
pub struct Pruning {
    /// Each resource's key with a block that no longer declares it.
    dropped: BTreeSet<(String, String)>,
    /// For those that nothing else has, the last of those blocks to end. They are removed there.
    removals: BTreeMap<String, Arc<str>>,
    /// Those whose removal would undo a call of the script. They have moved there, in a form that `owns` does not show.
    spared: BTreeSet<String>,
    /// The ids of what the whole script declares, by kind. A removal must not take one of them along.
    declared: BTreeMap<String, BTreeSet<String>>,
    /// The plan did not follow the script to its end, so the run decides there.
    pub is_left_to_the_run: bool,
    /// How often the script declares each handler.
    pub handlers: HandlerOutline,
}

impl Pruning {
    /// `paths` has an evaluation for each way that the script may take.
    pub fn new<'a>(dropped: impl IntoIterator<Item = (&'a Resource, &'a Owner)>, paths: &[&Declarations]) -> Self {
        let mut by_key = BTreeMap::<_, (_, Vec<_>)>::new();
        for (resource, owner) in dropped {
            by_key.entry(&resource.key).or_insert((resource, Vec::new())).1.push(&owner.block);
        }
        let mut pruning = Self::default();
        for (kind, ids) in paths.iter().flat_map(|path| &path.ids) {
            pruning.declared.entry(kind.clone()).or_default().extend(ids.iter().cloned());
        }
        for (key, (resource, blocks)) in by_key {
            if blocks.len() == resource.owners.len() && !paths.iter().any(|path| path.declares(resource)) {
                let mut ended = paths.iter().rev().flat_map(|path| &path.ended);
                let last = ended.rfind(|ended| blocks.iter().any(|block| **block == *ended.name));
                pruning.removals.extend(last.map(|last| (key.clone(), last.name.clone())));
            }
            pruning.dropped.extend(blocks.into_iter().map(|block| (key.clone(), block.clone())));
        }
        pruning
    }

    /// The script's own blocks that have run to their end, and on no path with the resource.
    pub fn candidates<'a>(
        resources: &'a Resources,
        deployment: Deployment,
        paths: &[&Declarations],
    ) -> Vec<(&'a Resource, &'a Owner)> {
        let owners = resources.values().flat_map(|resource| resource.owners.iter().map(move |owner| (resource, owner)));
        let is_dropped = |(resource, owner): &(&Resource, &Owner)| {
            deployment.has(owner)
                && paths.iter().any(|path| path.has_ended(&owner.block))
                && !paths.iter().any(|path| path.keeps(resource, owner))
        };
        owners.filter(is_dropped).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.dropped.is_empty()
    }

    pub fn removes(&self, resource: &Resource) -> bool {
        self.removals.contains_key(&resource.key)
    }

    pub fn removed_keys(&self) -> Vec<String> {
        self.removals.keys().cloned().collect()
    }

    /// The same with these removals alone.
    pub fn only(&self, keys: &[String]) -> Self {
        let removals = keys.iter().filter_map(|key| Some((key.clone(), self.removals.get(key)?.clone())));
        Self { removals: removals.collect(), declared: self.declared.clone(), ..Self::default() }
    }

    pub fn spare(&mut self, key: &str) {
        self.removals.remove(key);
        self.spared.insert(key.to_owned());
    }

    /// What the script is to remove at the end of `block`, or of any, latest first. The evaluation so far and the
    /// records as they are now must agree with the plan.
    pub fn due(
        &self,
        block: Option<&str>,
        resources: &Resources,
        deployment: Deployment,
        so_far: &Declarations,
    ) -> Value {
        let is_due = |resource: &Resource| {
            let is_dropped = |owner| deployment.has(owner) && so_far.has_dropped(resource, owner);
            !so_far.declares(resource) && resource.owners.iter().all(is_dropped)
        };
        let planned = self.removals.iter().filter(|(_, last)| block.is_none_or(|block| ***last == *block));
        let mut due = Vec::from_iter(planned.filter_map(|(key, last)| Some((resources.get(key)?, last))));
        due.retain(|(resource, _)| is_due(resource));
        due.sort_by_key(|(resource, _)| std::cmp::Reverse(resource.order));
        let mut kinds = BTreeSet::new();
        Value::list(due.into_iter().map(|(resource, last)| {
            let declared = self.declared.get(&resource.kind).filter(|_| kinds.insert(&resource.kind));
            self.removal(resource, last, so_far, declared)
        }))
    }

    fn removal(
        &self,
        resource: &Resource,
        block: &str,
        so_far: &Declarations,
        declared: Option<&BTreeSet<String>>,
    ) -> Value {
        let handler = |name: &String| {
            let notified = resource.owners.iter().flat_map(|owner| so_far.notified_by(&owner.block, name));
            let number = |number: usize| Value::Int(number.try_into().unwrap_or(i64::MAX));
            Value::map([
                ("name", name.as_str().into()),
                ("count", number(self.handlers.count(name))),
                ("notified", Value::list(notified.map(number))),
            ])
        };
        let names = BTreeSet::from_iter(resource.owners.iter().flat_map(|owner| &owner.handlers));
        let privilege = resource.owners.iter().min_by_key(|owner| owner.is_implied).map(|owner| &owner.privilege);
        Value::map([
            ("block", block.into()),
            ("key", resource.key.as_str().into()),
            ("kind", resource.kind.as_str().into()),
            ("label", resource.label.as_str().into()),
            ("args", serde_json::json!(resource.args).into()),
            ("pending", resource.pending.as_ref().map(|args| Value::from(serde_json::json!(args))).into()),
            ("declared", declared.map(|ids| Value::list(ids.iter().map(|id| Value::from(id.as_str())))).into()),
            ("privilege", serde_json::json!(privilege.cloned().unwrap_or_default()).into()),
            ("handlers", Value::list(names.into_iter().map(handler))),
        ])
    }

    /// For a script that has ended: the resources that stay, each without the blocks that have dropped it.
    /// One with no owner left has moved out of every block.
    pub fn released(&self, resources: &Resources, deployment: Deployment, whole: &Declarations) -> Vec<Resource> {
        let keys = BTreeSet::from_iter(self.dropped.iter().map(|(key, _)| key));
        let release = |resource: &Resource| {
            let mut rest = resource.clone();
            rest.owners.retain(|owner| {
                let is_planned = self.dropped.contains(&(resource.key.clone(), owner.block.clone()));
                !(is_planned && deployment.has(owner) && whole.has_dropped(resource, owner))
            });
            let has_moved = whole.declares(resource) || self.spared.contains(&resource.key);
            (rest != *resource && (has_moved || !rest.owners.is_empty())).then_some(rest)
        };
        keys.into_iter().filter_map(|key| release(resources.get(key)?)).collect()
    }
}
