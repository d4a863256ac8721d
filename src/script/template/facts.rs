//! The facts that a template or a variable has been given, and those that it still needs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::event::HostName;
use crate::value::{FactReader, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct FactRead {
    pub host: HostName,
    /// Such as "server.network".
    pub fact: String,
    pub args: Vec<Value>,
}

/// A fact's values, each with its arguments.
type Readings = Vec<(Vec<Value>, Value)>;

#[derive(Default)]
pub struct Facts {
    answers: Mutex<HashMap<(HostName, String), Readings>>,
    /// With the hosts that they are of.
    needs: Mutex<(Vec<FactRead>, HashSet<HostName>)>,
}

impl Facts {
    pub fn new(given: Vec<(FactRead, Value)>) -> Arc<Self> {
        let facts = Arc::new(Self::default());
        given.into_iter().for_each(|(read, value)| facts.give(read, value));
        facts
    }

    pub fn give(&self, read: FactRead, value: Value) {
        self.answers.lock().entry((read.host, read.fact)).or_default().push((read.args, value));
    }

    /// Those whose names start so.
    pub fn forget(&self, prefix: &str) {
        self.answers.lock().retain(|(_, fact), _| !fact.starts_with(prefix));
    }

    /// `None` until it has been read.
    pub fn read(&self, read: FactRead) -> Option<Value> {
        let answers = self.answers.lock();
        let mut readings = answers.get(&(read.host.clone(), read.fact.clone())).into_iter().flatten();
        if let Some((_, value)) = readings.find(|(args, _)| *args == read.args) {
            return Some(value.clone());
        }
        // Going on lets a loop ask for one fact of all its hosts at once. Any other read may lie in
        // a branch that the real answer will not take.
        let (reads, hosts) = &mut *self.needs.lock();
        let is_same_fact = reads.first().is_none_or(|first| first.fact == read.fact && first.args == read.args);
        if is_same_fact && hosts.insert(read.host.clone()) {
            reads.push(read);
        }
        None
    }

    pub fn reader(self: &Arc<Self>) -> FactReader {
        let facts = self.clone();
        Arc::new(move |host, fact| facts.read(FactRead { host: host.into(), fact: fact.to_owned(), args: Vec::new() }))
    }

    /// With any, neither a result nor an error means anything.
    pub fn take_needs(&self) -> Vec<FactRead> {
        std::mem::take(&mut *self.needs.lock()).0
    }
}
