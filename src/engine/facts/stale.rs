//! Which facts a change can affect.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Traits;
use crate::script::api::Named;

#[derive(Clone, Default)]
pub struct Stale {
    /// All but the stable facts.
    pub everything: bool,
    /// Users' own commands, which might read anything.
    pub volatile: bool,
    pub all_files: bool,
    pub families: Vec<Arc<str>>,
    pub keys: Vec<Arc<str>>,
    pub paths: Vec<ChangedPath>,
}

#[derive(Clone)]
pub struct ChangedPath {
    pub path: PathBuf,
    /// All below it too.
    pub tree: bool,
}

impl ChangedPath {
    pub fn affects(&self, read: &Path) -> bool {
        self.path.starts_with(read) || (self.tree && read.starts_with(&self.path))
    }
}

impl Stale {
    pub fn everything() -> Self {
        Self { everything: true, ..Self::default() }
    }

    /// As after a reboot, or when a pass or stage starts.
    pub fn even_the_stable() -> Self {
        Self { families: vec!["".into()], ..Self::everything() }
    }

    pub fn add(&mut self, other: &Stale) {
        self.everything |= other.everything;
        self.volatile |= other.volatile;
        self.all_files |= other.all_files;
        self.families.extend_from_slice(&other.families);
        self.keys.extend_from_slice(&other.keys);
        self.paths.extend_from_slice(&other.paths);
    }

    pub fn names(&self, fact: &Named) -> bool {
        self.keys.contains(&fact.key) || self.families.iter().any(|family| fact.is_in(family))
    }

    pub fn covers(&self, fact: &Named, traits: &Traits) -> bool {
        (self.everything && !traits.stable)
            || (self.volatile && traits.volatile)
            || self.names(fact)
            || traits.paths.iter().any(|read| self.paths.iter().any(|touched| touched.affects(read)))
    }
}
