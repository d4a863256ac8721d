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

pub struct Facts {
    answers: HashMap<HostName, Vec<(FactRead, Value)>>,
    /// With the hosts that they are of.
    needs: Mutex<(Vec<FactRead>, HashSet<HostName>)>,
}

impl Facts {
    pub fn new(given: Vec<(FactRead, Value)>) -> Arc<Self> {
        let mut answers = HashMap::<_, Vec<_>>::new();
        given.into_iter().for_each(|answer| answers.entry(answer.0.host.clone()).or_default().push(answer));
        Arc::new(Self { answers, needs: Mutex::default() })
    }

    /// `None` until it has been read.
    pub fn read(&self, read: FactRead) -> Option<Value> {
        let mut answers = self.answers.get(&read.host).into_iter().flatten();
        if let Some((_, value)) = answers.find(|(answered, _)| *answered == read) {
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
        std::mem::take(&mut self.needs.lock().0)
    }
}
