//! Compares a folder with a list of what it should hold, so that an operation looks only at the exceptions.

use std::collections::HashSet;
use std::path::Path;

use super::node::FileNode;
use super::walk::Files;
use crate::engine::facts::NoValue;
use crate::script::api::Expectation;
use crate::shell::{Detail, Kind};
use crate::value::Value;

#[derive(Default)]
pub struct TreeComparison {
    /// The places in the list, from 1, of all that is not plainly as expected.
    unlike: Vec<Value>,
    /// Each pair of ids that the others have.
    owners: Vec<(Value, Value)>,
}

impl TreeComparison {
    pub fn fields(self) -> [(&'static str, Value); 2] {
        let owners = self.owners.into_iter().map(|(uid, gid)| Value::map([("uid", uid), ("gid", gid)]));
        [("unlike", Value::list(self.unlike)), ("owners", Value::list(owners))]
    }
}

impl Files<'_> {
    /// What is behind a link, or cannot be read, counts as unlike: a lookup of its own will tell more.
    pub fn comparison(
        &mut self,
        folder: &Path,
        exists: bool,
        expected: &[Expectation],
    ) -> Result<TreeComparison, NoValue> {
        let mut folders: HashSet<&Path> = exists.then_some(Path::new("")).into_iter().collect();
        let (mut comparison, mut is_whole) = (TreeComparison::default(), true);
        for (entry, place) in expected.iter().zip(1_i64..) {
            let is_reachable = entry.name.parent().is_some_and(|parent| folders.contains(parent));
            let found = is_reachable.then(|| self.child(folder.join(&entry.name), detail_for(entry)));
            let is_unread = matches!(found, Some(Err(NoValue::Pending)));
            let node = found.and_then(Result::ok).flatten();
            // One that is unread is taken for a folder, so that what it holds is asked for at once.
            if entry.kind == Kind::Directory && (is_unread || node.as_ref().is_some_and(|node| node.kind == entry.kind))
            {
                folders.insert(&entry.name);
            }
            is_whole &= !is_unread;
            match node.filter(|node| is_like(node, entry)).map(|node| (node.uid.clone(), node.gid.clone())) {
                Some(owner) if comparison.owners.contains(&owner) => {}
                Some(owner) => comparison.owners.push(owner),
                None => comparison.unlike.push(place.into()),
            }
        }
        if is_whole { Ok(comparison) } else { Err(NoValue::Pending) }
    }

    pub(super) fn want_expected(&mut self, folder: &Path, expected: &[Expectation]) {
        for entry in expected {
            self.pending.path(&self.context.identity, &folder.join(&entry.name), detail_for(entry), false);
        }
    }
}

fn detail_for(entry: &Expectation) -> Detail {
    if entry.kind == Kind::File { Detail::Hash } else { Detail::Stat }
}

fn is_like(node: &FileNode, entry: &Expectation) -> bool {
    node.kind == entry.kind
        && node.target == entry.target
        && node.body.sha256 == entry.sha256
        && (node.kind == Kind::Link || Some(node.mode) == entry.mode)
}
