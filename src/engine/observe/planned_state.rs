//! What the changes planned so far will have done, as far as that can be known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::engine::files::{Overlay, below};
use crate::engine::session::{FactScope, Stale};
use crate::model::{Expected, Fact, NamedFact, Origin, Selector};
use crate::shell::Identity;

pub struct Patch {
    pub selector: Selector,
    pub expected: Expected,
    pub identity: Identity,
    pub origin: Origin,
    /// The change itself may not happen.
    pub uncertain: bool,
}

#[derive(Default)]
pub struct PlannedState {
    pub files: Overlay,
    pub(super) patches: Vec<Patch>,
    /// Facts that a change names as stale, without saying what they become.
    named_doubts: Vec<(Stale, Origin)>,
    /// The same for paths, with all below them.
    pub(super) path_doubts: BTreeMap<PathBuf, Origin>,
    /// Facts that read these paths are in doubt, although the paths themselves may be known. With
    /// each change to the path, and whether it changed all below too.
    pub(super) changed_paths: BTreeMap<PathBuf, Vec<(bool, Origin)>>,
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
        let everywhere = stale.all_files.then(|| PathBuf::from("/"));
        let paths = stale.paths.iter().map(|changed| changed.path.clone()).chain(everywhere);
        self.path_doubts.extend(paths.map(|path| (path, origin.clone())));
        if !stale.keys.is_empty() || !stale.families.is_empty() {
            self.named_doubts.push((stale.clone(), origin.clone()));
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
        above.chain(inside).flatten().map(|(_, origin)| origin).chain(&self.last_login_change).max().cloned()
    }

    /// A fact that `foresees` changes to its files is in doubt only if the files themselves are.
    pub fn doubt_about(&self, fact: &NamedFact, scope: &FactScope, foresees: bool) -> Option<Origin> {
        let named = self.named_doubts.iter().rev().find(|(stale, _)| stale.names(fact)).map(|(_, origin)| origin);
        // A change that says what the fact becomes has accounted for the files behind it.
        let expected: BTreeSet<&Origin> = self.patches_for(fact, None).map(|patch| &patch.origin).collect();
        let by_path = self.changes_to(scope).map(|(_, origin)| origin).filter(|by| !foresees && !expected.contains(by));
        by_path.chain(named).chain(self.latest.iter().filter(|_| scope.fickle)).max().cloned()
    }

    /// The planned changes to the files that a fact reads.
    pub fn changes_to<'a>(&'a self, scope: &'a FactScope) -> impl Iterator<Item = (&'a Path, &'a Origin)> {
        scope.paths.iter().flat_map(|read| {
            let at_or_above = read.ancestors().filter_map(|path| self.changed_paths.get_key_value(path));
            at_or_above.chain(below(&self.changed_paths, read)).flat_map(move |(path, changes)| {
                let reaching = changes.iter().filter(move |(tree, _)| *tree || path.starts_with(read));
                reaching.map(|(_, origin)| (path.as_path(), origin))
            })
        })
    }

    /// In order. `identity` is given for a fact that each user sees differently.
    pub fn patches_for<'a>(
        &'a self,
        fact: &'a NamedFact,
        identity: Option<&'a Identity>,
    ) -> impl Iterator<Item = &'a Patch> {
        self.patches.iter().filter(move |patch| {
            identity.is_none_or(|identity| *identity == patch.identity)
                && match &patch.selector {
                    Selector::Family { name, .. } => fact.is_in(name),
                    Selector::One(Fact::Named(one)) => one.key == fact.key,
                    _ => false,
                }
        })
    }
}
