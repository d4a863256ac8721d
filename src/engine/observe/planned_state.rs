//! What the changes planned so far will have done, as far as that can be known.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::patches::Patches;
use crate::engine::files::{Overlay, below};
use crate::engine::session::{ChangedPath, FactScope, Stale};
use crate::model::{NamedFact, Origin};
use crate::work;

/// What the changes to one path have in common.
#[derive(PartialEq, Eq)]
struct PathChange {
    /// All below it too.
    tree: bool,
    /// The families for which they have an `expect`.
    families: BTreeSet<Arc<str>>,
}

#[derive(Default)]
pub struct PlannedState {
    pub files: Overlay,
    pub(super) patches: Patches,
    /// Facts that a change names as stale, without saying what they become, by key and by family.
    key_doubts: HashMap<Arc<str>, Origin>,
    family_doubts: HashMap<Arc<str>, Origin>,
    /// The same for paths, with all below them.
    pub(super) path_doubts: BTreeMap<Arc<Path>, Origin>,
    /// Facts that read these paths are in doubt, although the paths themselves may be known.
    changed_paths: BTreeMap<Arc<Path>, Vec<(PathChange, Vec<Origin>)>>,
    /// The latest step that might supply anything: a package, a shell command, or one that could not be planned.
    pub last_opaque_change: Option<Origin>,
    /// The latest command that changes what a login gets, such as its groups.
    pub(super) last_login_change: Option<Origin>,
    pub latest: Option<Origin>,
}

impl PlannedState {
    pub fn has_changes(&self) -> bool {
        self.latest.is_some()
    }

    pub fn doubt(&mut self, stale: &Stale, origin: &Origin) {
        self.latest = Some(origin.clone());
        let everywhere = stale.all_files.then(|| Path::new("/").into());
        let paths = stale.paths.iter().map(|changed| changed.path.clone()).chain(everywhere);
        self.path_doubts.extend(paths.map(|path| (path, origin.clone())));
        self.key_doubts.extend(stale.keys.iter().map(|key| (key.clone(), origin.clone())));
        self.family_doubts.extend(stale.families.iter().map(|family| (family.clone(), origin.clone())));
    }

    /// `families` are those for which the change has an `expect`.
    pub(super) fn change_path(&mut self, changed: &ChangedPath, families: &[Arc<str>], origin: &Origin) {
        let change = PathChange { tree: changed.tree, families: families.iter().cloned().collect() };
        // Most paths have one change, and a tree has many paths.
        let changes = self.changed_paths.entry(changed.path.clone()).or_insert_with(|| Vec::with_capacity(1));
        match changes.iter_mut().find(|(known, _)| *known == change) {
            Some((_, origins)) => origins.push(origin.clone()),
            None => changes.push((change, vec![origin.clone()])),
        }
    }

    pub fn doubt_about_path(&self, path: &Path, tree: bool) -> Option<Origin> {
        let above = path.ancestors().filter_map(|ancestor| self.path_doubts.get(ancestor));
        above.chain(below(&self.path_doubts, path).take_while(|_| tree).map(|(_, origin)| origin)).max().cloned()
    }

    /// The latest planned change that may let a user read this path, which is closed to it now.
    pub fn could_open(&self, path: &Path, tree: bool) -> Option<Origin> {
        let above = path.ancestors().filter_map(|ancestor| self.changed_paths.get(ancestor));
        let inside = below(&self.changed_paths, path).take_while(|_| tree).map(|(_, changes)| changes);
        let latest = above.chain(inside).flatten().filter_map(|(_, origins)| origins.last());
        latest.chain(&self.last_login_change).max().cloned()
    }

    /// A fact that `foresees` changes to its files is in doubt only if the files themselves are.
    pub fn doubt_about(&self, fact: &NamedFact, scope: &FactScope, foresees: bool) -> Option<Origin> {
        let named =
            fact.families().filter_map(|name| self.family_doubts.get(name)).chain(self.key_doubts.get(&fact.key));
        // A change that says what the fact becomes has accounted for the files behind it.
        let by_path = self.path_changes(scope).take_while(|_| !foresees).filter_map(|(_, change, origins)| {
            let is_expected = change.families.iter().any(|family| fact.is_in(family));
            let mut open = origins.iter().rev().take_while(|_| !is_expected).inspect(|_| work::count_steps(1));
            open.find(|origin| !self.patches.has_from(origin, fact))
        });
        by_path.chain(named).chain(self.latest.iter().filter(|_| scope.fickle)).max().cloned()
    }

    /// The planned changes to the files that a fact reads.
    pub fn changes_to<'a>(&'a self, scope: &'a FactScope) -> impl Iterator<Item = (&'a Path, &'a Origin)> {
        self.path_changes(scope).flat_map(|(path, _, origins)| origins.iter().map(move |origin| (path, origin)))
    }

    fn path_changes<'a>(
        &'a self,
        scope: &'a FactScope,
    ) -> impl Iterator<Item = (&'a Path, &'a PathChange, &'a [Origin])> {
        scope.paths.iter().flat_map(|read| {
            let at_or_above = read.ancestors().filter_map(|path| self.changed_paths.get_key_value(path));
            at_or_above.chain(below(&self.changed_paths, read)).flat_map(move |(path, changes)| {
                work::count_steps(changes.len());
                let reaching = changes.iter().filter(move |(change, _)| change.tree || path.starts_with(read));
                reaching.map(|(change, origins)| (&**path, change, origins.as_slice()))
            })
        })
    }
}
