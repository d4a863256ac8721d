//! What has been read from a host, and how much of it is stale.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::stale::{FactScope, Stale};
use crate::engine::files::{NodeCache, SecretHistory};
use crate::engine::pending::{FactKey, PendingReads};
use crate::model::{Context, Fact, NamedFact, NoValue};
use crate::shell::{Account, FoundNode, Identity, PathQuery};
use crate::value::Value;

/// A fact that a command gave.
pub struct Reading {
    pub fact: Arc<NamedFact>,
    pub value: Result<Value, NoValue>,
    pub stale: bool,
    pub scope: FactScope,
}

/// What one request has brought.
pub enum ReadResult {
    Facts(Vec<(FactKey, Reading)>),
    Nodes(Identity, Vec<PathQuery>, Vec<FoundNode>),
    NoShell(Identity, String),
}

#[derive(Default)]
pub struct FactCache {
    pub accounts: HashMap<Identity, Account>,
    pub readings: HashMap<FactKey, Reading>,
    /// Hosts that share a recording share these too.
    pub nodes: HashMap<Identity, Arc<NodeCache>>,
    pub shell_failures: HashMap<Identity, String>,
    /// The facts that were made from others, by key.
    pub derived: Mutex<BTreeMap<Arc<str>, Arc<NamedFact>>>,
    pub secret_history: SecretHistory,
    /// The files and trees whose text Lua has had.
    pub texts_read: Mutex<HashSet<PathBuf>>,
    /// What was read only because the plan's `Forecast` has it.
    pub guessed: PendingReads,
}

impl FactCache {
    pub fn store(&mut self, result: ReadResult) {
        match result {
            ReadResult::Facts(readings) => self.readings.extend(readings),
            ReadResult::Nodes(identity, queries, nodes) => {
                Arc::make_mut(self.nodes.entry(identity).or_default()).absorb(&queries, nodes)
            }
            ReadResult::NoShell(identity, why) => drop(self.shell_failures.insert(identity, why)),
        }
    }

    /// The facts of a family that have been read.
    pub fn read_in(&self, family: &str, context: &Context) -> Vec<Fact> {
        let is_own = |key: &FactKey| key.context.identity == context.identity && key.context.env == context.env;
        let own = self.readings.iter().filter(|(key, reading)| is_own(key) && reading.fact.is_in(family));
        own.map(|(_, reading)| Fact::Named(reading.fact.clone())).chain(self.derived_in(family)).collect()
    }

    pub fn derived_in(&self, family: &str) -> Vec<Fact> {
        self.derived.lock().values().filter(|fact| fact.is_in(family)).cloned().map(Fact::Named).collect()
    }

    pub fn node_caches(&mut self) -> impl Iterator<Item = (&Identity, &mut NodeCache)> {
        self.nodes.iter_mut().map(|(identity, cache)| (identity, Arc::make_mut(cache)))
    }

    /// Marks facts stale. `files` says which paths, where the caller does not read them back itself.
    pub fn expire(&mut self, facts: &Stale, files: &Stale) {
        self.expire_failures();
        self.readings.values_mut().for_each(|reading| reading.stale |= facts.covers(&reading.fact, &reading.scope));
        for (_, cache) in self.node_caches() {
            if files.everything || files.all_files {
                cache.expire(Path::new("/"), true);
            }
            files.paths.iter().for_each(|changed| cache.expire(&changed.path, changed.tree));
            if !files.paths.is_empty() {
                cache.expire_hard_links();
            }
        }
    }

    /// What could not be read may be in reach after any change, or in a new login.
    pub fn expire_failures(&mut self) {
        self.shell_failures.clear();
        self.readings.values_mut().for_each(|reading| reading.stale |= reading.value.is_err());
        self.node_caches().for_each(|(_, cache)| cache.expire_unreadable());
    }

    pub fn expire_guessed(&mut self) {
        let PendingReads { facts, paths } = std::mem::take(&mut self.guessed);
        for key in facts.keys() {
            self.readings.get_mut(key).into_iter().for_each(|reading| reading.stale = true);
        }
        for (identity, cache) in self.node_caches() {
            paths.get(identity).into_iter().flatten().for_each(|(path, _)| cache.expire(path, false));
        }
    }

    /// Even the stable facts, as after a reboot or when a stage starts.
    pub fn expire_all(&mut self) {
        let all = Stale { families: vec!["".into()], all_files: true, ..Stale::default() };
        self.expire(&all, &all);
    }
}
