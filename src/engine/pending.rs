//! What must be read before planning can go on.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{Context, NamedFact};
use crate::shell::{Detail, Identity};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FactKey {
    pub context: Arc<Context>,
    pub fact: Arc<str>,
    /// The read-only preview of a value that a planned change makes stale.
    pub preview: bool,
}

#[derive(Clone)]
pub struct PendingFact {
    pub fact: Arc<NamedFact>,
    pub volatile: bool,
}

#[derive(Clone, Default)]
pub struct PendingReads {
    pub facts: HashMap<FactKey, PendingFact>,
    /// With whether the whole tree is wanted.
    pub paths: HashMap<Identity, BTreeMap<PathBuf, (Detail, bool)>>,
}

impl PendingReads {
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.paths.is_empty()
    }

    pub fn len(&self) -> usize {
        self.facts.len() + self.paths.values().map(BTreeMap::len).sum::<usize>()
    }

    pub fn names_the_same(&self, other: &Self) -> bool {
        self.paths == other.paths
            && self.facts.len() == other.facts.len()
            && self.facts.keys().all(|key| other.facts.contains_key(key))
    }

    pub fn path(&mut self, identity: &Identity, path: &Path, detail: Detail, tree: bool) {
        let paths = self.paths.entry(identity.clone()).or_default();
        match paths.get_mut(path) {
            Some(wanted) => *wanted = (wanted.0.max(detail), wanted.1 || tree),
            None => drop(paths.insert(path.to_owned(), (detail, tree))),
        }
    }

    pub fn add(&mut self, other: PendingReads) {
        self.facts.extend(other.facts);
        if self.paths.is_empty() {
            self.paths = other.paths;
            return;
        }
        for (identity, paths) in other.paths {
            for (path, (detail, tree)) in paths {
                self.path(&identity, &path, detail, tree);
            }
        }
    }

    pub fn has_volatile(&self) -> bool {
        self.facts.values().any(|wanted| wanted.volatile)
    }

    /// Without users' own commands, which must not run on a guess.
    pub fn harmless(mut self) -> Self {
        self.facts.retain(|key, wanted| !wanted.volatile && !key.preview);
        self
    }

    /// As the report lists them.
    pub fn names(&self) -> BTreeSet<Arc<str>> {
        let mut names = Self::names_for(self.paths.values().flat_map(|paths| paths.values().map(|wanted| wanted.0)));
        names.extend(self.facts.values().map(|wanted| wanted.fact.name.clone()));
        names
    }

    /// The facts that looks at files in these details amount to.
    pub fn names_for(details: impl Iterator<Item = Detail>) -> BTreeSet<Arc<str>> {
        let names = details.collect::<BTreeSet<_>>().into_iter().flat_map(|detail| match detail {
            Detail::Stat => &["files.stat"][..],
            Detail::Hash => &["files.stat", "files.sha256"],
            Detail::Content => &["files.stat", "files.content"],
        });
        names.map(|name| Arc::from(*name)).collect()
    }
}
