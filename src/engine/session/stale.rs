//! Which facts a change can affect.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{NamedFact, NoValue};
use crate::script::api::Script;

/// What a fact says of the changes that can affect it.
#[derive(Clone, Default)]
pub struct FactScope {
    /// It survives packages and shell commands.
    pub stable: bool,
    /// A user's own command, which might read anything.
    pub volatile: bool,
    /// In a plan, any earlier change puts it in doubt.
    pub fickle: bool,
    pub paths: Vec<PathBuf>,
}

impl FactScope {
    pub fn of(script: &Script, fact: &NamedFact) -> Result<Self, NoValue> {
        let definition = script.definition(&fact.name)?;
        let paths = definition.paths(script, fact)?;
        Ok(Self { stable: definition.stable, volatile: definition.volatile, fickle: definition.fickle, paths })
    }
}

#[derive(Clone, Default)]
pub struct Stale {
    /// All but the stable facts.
    pub everything: bool,
    pub volatile: bool,
    pub all_files: bool,
    pub families: Vec<Arc<str>>,
    pub keys: Vec<Arc<str>>,
    pub paths: Vec<ChangedPath>,
}

#[derive(Clone)]
pub struct ChangedPath {
    pub path: Arc<Path>,
    /// All below it too.
    pub tree: bool,
}

impl ChangedPath {
    pub fn tree(path: &Path) -> Self {
        Self { path: path.into(), tree: true }
    }
}

impl Stale {
    pub fn add(&mut self, other: &Stale) {
        self.everything |= other.everything;
        self.volatile |= other.volatile;
        self.all_files |= other.all_files;
        self.families.extend_from_slice(&other.families);
        self.keys.extend_from_slice(&other.keys);
        self.paths.extend_from_slice(&other.paths);
    }

    pub fn names(&self, fact: &NamedFact) -> bool {
        self.keys.contains(&fact.key) || self.families.iter().any(|family| fact.is_in(family))
    }

    pub fn covers(&self, fact: &NamedFact, scope: &FactScope) -> bool {
        let is_changed = |read: &PathBuf| {
            self.paths.iter().any(|at| at.path.starts_with(read) || (at.tree && read.starts_with(&at.path)))
        };
        let is_broad = (self.everything && !scope.stable) || (self.volatile && scope.volatile);
        is_broad || self.names(fact) || scope.paths.iter().any(is_changed)
    }
}
