//! Which declarations of which handlers must still run. The plan and the run keep the same account.
//!
//! The record of an earlier run names the call that left it, and stands for the declaration that
//! this call notifies now, wherever that has moved. If the script no longer has that call, every
//! declaration of the handler runs, so that no restart is lost.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::call::Call;
use super::settings::HandlerId;
use crate::shell::{OwedHandler, Record};
use crate::source::Source;
use crate::value::Value;

#[derive(Default)]
pub struct PendingHandlers {
    /// What earlier runs left owed, once the host has been asked.
    earlier: Option<Vec<OwedHandler>>,
    /// By this run, each with the line whose unknown result it hangs on, unless it is sure.
    notified: BTreeMap<HandlerId, Option<Source>>,
    /// The calls so far that have `_notify`, whether or not they changed anything.
    notifiers: Vec<Arc<Call>>,
    have_run: BTreeSet<HandlerId>,
    /// The script has ended, so no further call can explain a record.
    pub is_last_flush: bool,
}

impl PendingHandlers {
    /// Only the first list counts, since a later one has this run's own records too.
    pub fn load(&mut self, records: Option<&[Record]>) {
        if let (None, Some(records)) = (&self.earlier, records) {
            self.earlier = Some(records.iter().filter_map(Record::as_handler).cloned().collect());
        }
    }

    pub fn earlier(&self) -> impl Iterator<Item = &OwedHandler> {
        self.earlier.iter().flatten()
    }

    /// Of all handlers that are owed, by this run or an earlier one.
    pub fn names(&self) -> BTreeSet<&str> {
        self.notified.keys().map(|id| &*id.name).chain(self.earlier().map(|record| &*record.handler)).collect()
    }

    pub fn note_call(&mut self, call: &Arc<Call>) {
        self.notifiers.extend((!call.settings.notify.is_empty()).then(|| call.clone()));
    }

    /// The call has changed the host, or in a plan it will. Unless `is_sure`, it only may.
    pub fn notify(&mut self, call: &Call, is_sure: bool) {
        for id in &call.settings.notify {
            let waits_on = self.notified.entry(id.clone()).or_insert_with(|| Some(call.source().clone()));
            waits_on.take_if(|_| is_sure);
        }
    }

    /// Whether this run has notified any declaration of the handler.
    pub fn has_notified(&self, name: &str) -> bool {
        self.notified.keys().any(|id| *id.name == *name)
    }

    pub fn is_notified(&self, id: &HandlerId) -> bool {
        self.notified.contains_key(id)
    }

    /// Those of a handler's `count` declarations that must run now, as `declaration` and `waits_on`.
    pub fn due(&self, name: &Arc<str>, count: usize) -> Value {
        let records = self.earlier().filter(|record| record.handler == **name);
        let owed: BTreeSet<usize> = records.flat_map(|record| self.declarations(record, count).0).collect();
        let due = (0..count).filter_map(|declaration| {
            let id = HandlerId { name: name.clone(), declaration };
            let is_owed = owed.contains(&declaration) && !self.have_run.contains(&id);
            let waits_on = if is_owed { None } else { self.notified.get(&id)?.as_ref().map(Source::to_string) };
            Some(Value::map([("declaration", Value::Int(declaration.try_into().ok()?)), ("waits_on", waits_on.into())]))
        });
        Value::list(due)
    }

    /// These declarations have run. Gives the earlier records that the host can now forget.
    pub fn complete(&mut self, name: &Arc<str>, ran: &[usize]) -> Vec<OwedHandler> {
        for &declaration in ran {
            let id = HandlerId { name: name.clone(), declaration };
            self.notified.remove(&id);
            self.have_run.insert(id);
        }
        let is_done = |record: &&OwedHandler| record.handler == **name && self.declarations(record, 0).1;
        let done: Vec<_> = self.earlier().filter(is_done).cloned().collect();
        self.earlier.iter_mut().for_each(|earlier| earlier.retain(|record| !done.contains(record)));
        done
    }

    /// The declarations that a record stands for, and whether a later call could not change that answer.
    fn declarations(&self, record: &OwedHandler, count: usize) -> (Vec<usize>, bool) {
        let Some(notifier) = &record.notifier else { return ((0..count).collect(), true) };
        let calls = self.notifiers.iter().filter(|call| call.notifier_key() == notifier.call);
        let notified = calls.flat_map(|call| &call.settings.notify).filter(|id| *id.name == record.handler);
        match notified.map(|id| id.declaration).collect::<Vec<_>>() {
            found if !found.is_empty() => (found, true),
            _ if self.is_last_flush => ((0..count).collect(), true),
            _ => (vec![notifier.declaration], false),
        }
    }
}
