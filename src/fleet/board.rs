//! How far each host's script has come in a pass, and the values that it has published on the way.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::engine::ScriptEnd;
use crate::event::HostName;
use crate::value::{Map, Value};

/// A place in the script, which compares with those of other hosts.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The starts and ends of stages above it, so it is odd inside one.
    pub boundaries: usize,
    pub batch: usize,
    pub step: Arc<[i64]>,
}

impl Position {
    pub fn start_of(boundaries: usize, batch: usize) -> Self {
        Self { boundaries, batch, step: Arc::default() }
    }
}

#[derive(Default)]
pub struct Progress {
    pub reached: Position,
    pub end: Option<ScriptEnd>,
}

#[derive(Default)]
struct Log {
    /// In the order of their positions.
    values: Vec<(Position, Value)>,
    /// The first so many of those as one, since most readers want the same.
    merged: (usize, Map),
    shared: Value,
    notes: BTreeMap<Position, Value>,
}

/// One host's part of the board.
#[derive(Default)]
pub struct Entry {
    pub progress: watch::Sender<Progress>,
    log: Mutex<Log>,
}

impl Entry {
    /// Only a script that goes on can advance, so an evaluation after the first changes nothing.
    pub fn advance(&self, to: Position) {
        self.progress.send_if_modified(|progress| {
            let advances = progress.end.is_none() && progress.reached < to;
            if advances {
                progress.reached = to;
            }
            advances
        });
    }

    pub fn end(&self, end: ScriptEnd) {
        self.progress.send_modify(|progress| _ = progress.end.get_or_insert(end));
    }

    /// How it ended, if that was above `position`.
    pub fn end_before(&self, position: &Position) -> Option<ScriptEnd> {
        let progress = self.progress.borrow();
        progress.end.filter(|_| progress.reached < *position)
    }

    pub fn publish(&self, at: Position, value: Value) {
        let mut log = self.log.lock();
        let place = log.values.partition_point(|(other, _)| *other <= at);
        log.values.insert(place, (at, value));
        if place < log.merged.0 {
            log.merged = Default::default();
        }
    }

    /// All that was published above `position`, or nil. Maps under one key add up, and anything else replaces.
    pub fn published_before(&self, position: &Position) -> Value {
        let Log { values, merged, shared, .. } = &mut *self.log.lock();
        let count = values.partition_point(|(at, _)| at < position);
        if count == 0 {
            return Value::Nil;
        } else if count != merged.0 {
            if count < merged.0 {
                *merged = Default::default();
            }
            for (key, value) in values[merged.0..count].iter().filter_map(|(_, value)| value.as_map()).flatten() {
                match (merged.1.get_mut(key), value) {
                    (Some(Value::Map(known)), Value::Map(more)) => Arc::make_mut(known).merge(more),
                    _ => drop(merged.1.insert(key.clone(), value.clone())),
                }
            }
            (merged.0, *shared) = (count, merged.1.clone().into());
        }
        shared.clone()
    }

    pub fn leave_note(&self, at: Position, note: Value) {
        self.log.lock().notes.insert(at, note);
    }

    pub fn note_at(&self, position: &Position) -> Option<Value> {
        self.log.lock().notes.get(position).cloned()
    }
}

#[derive(Default)]
pub struct Board {
    entries: Mutex<HashMap<HostName, Arc<Entry>>>,
    /// Those of the pass, in inventory order.
    hosts: Mutex<Arc<Vec<HostName>>>,
}

impl Board {
    /// Before any of them starts, so that none is taken for a host outside the pass.
    pub fn enrol(&self, names: impl IntoIterator<Item = HostName>) {
        for name in names {
            self.entries.lock().insert(name.clone(), Arc::default());
            Arc::make_mut(&mut self.hosts.lock()).push(name);
        }
    }

    pub fn hosts(&self) -> Arc<Vec<HostName>> {
        self.hosts.lock().clone()
    }

    /// Nobody waits for a name that is no host of the pass, but values can be published under it.
    pub fn entry(&self, name: &HostName) -> Arc<Entry> {
        let outside = || {
            let entry = Entry::default();
            entry.end(ScriptEnd::Finished);
            Arc::new(entry)
        };
        self.entries.lock().entry(name.clone()).or_insert_with(outside).clone()
    }
}
