//! Which declarations of which handlers must still run. The plan and the run keep the same account.
//!
//! The record of an earlier run names the call that left it, and stands for the declarations that
//! such a call notifies now, wherever those have moved. If the script no longer has that call, every
//! declaration of the handler runs, so that no restart is lost.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::call::Call;
use super::settings::HandlerId;
use crate::shell::{OwedHandler, Record};
use crate::source::Source;
use crate::value::{Digest, Value};

/// Each declaration that a call has in its `_notify`, with that call's `notifier_key`.
pub type Notifiers = BTreeSet<(HandlerId, String)>;

#[derive(Default)]
pub struct PendingHandlers {
    /// What earlier runs left owed, once the host has been asked.
    earlier: Option<Vec<OwedHandler>>,
    /// By this run, each with the line whose unknown result it hangs on, unless it is sure.
    notified: BTreeMap<HandlerId, Option<Source>>,
    /// By `repeat_key`, the calls that changed the host: whether surely, and what they notified.
    changes: HashMap<Digest, (bool, BTreeSet<HandlerId>)>,
    /// The calls so far, whether or not they changed anything.
    pub notifiers: Notifiers,
    /// Those that the plan found, and that the run has yet to reach.
    pub notifiers_ahead: Notifiers,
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

    pub fn note_call(&mut self, call: &Call) {
        for notifier in call.settings.notify.iter().map(|id| (id.clone(), call.notifier_key())) {
            self.notifiers_ahead.remove(&notifier);
            self.notifiers.insert(notifier);
        }
    }

    /// The call has changed the host, or in a plan it will. Unless `is_sure`, it only may.
    pub fn notify(&mut self, call: &Call, is_sure: bool) {
        for id in &call.settings.notify {
            self.owe(id, call, is_sure);
            let (was_sure, ids) = self.changes.entry(call.repeat_key()).or_default();
            *was_sure |= is_sure;
            ids.insert(id.clone());
        }
    }

    /// The call found the host right. If the same call put it right for another declaration of a handler,
    /// as with a file that two apps share, this one's is owed too. Gives those that it thus notifies.
    pub fn notify_if_shared(&mut self, call: &Call) -> Vec<HandlerId> {
        let key = (!call.settings.notify.is_empty() && !self.changes.is_empty()).then(|| call.repeat_key());
        let Some((is_sure, ids)) = key.and_then(|key| self.changes.get_mut(&key)) else { return Vec::new() };
        let is_new = |id: &&HandlerId| !ids.contains(id) && ids.iter().any(|other| other.name == id.name);
        let (new, is_sure) = (Vec::from_iter(call.settings.notify.iter().filter(is_new).cloned()), *is_sure);
        ids.extend(new.clone());
        new.iter().for_each(|id| self.owe(id, call, is_sure));
        new
    }

    fn owe(&mut self, id: &HandlerId, call: &Call, is_sure: bool) {
        self.notified.entry(id.clone()).or_insert_with(|| Some(call.source().clone())).take_if(|_| is_sure);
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
        let owed: BTreeSet<usize> = records.flat_map(|record| self.declarations(record, count)).collect();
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
        let is_done = |record: &&OwedHandler| record.handler == **name && !self.may_stand_for_more(record);
        let done: Vec<_> = self.earlier().filter(is_done).cloned().collect();
        self.earlier.iter_mut().for_each(|earlier| earlier.retain(|record| !done.contains(record)));
        done
    }

    /// Whether a call further down could show that the record also stands for another declaration.
    pub fn may_stand_for_more(&self, record: &OwedHandler) -> bool {
        let is_explained = record.notifier.as_ref().is_none_or(|notifier| {
            // Where the plan ended early, nothing else says that the recorded declaration is yet to come.
            let is_reached =
                |(id, _): &(HandlerId, _)| *id.name == record.handler && id.declaration >= notifier.declaration;
            named_by(record, &self.notifiers).next().is_some() && self.notifiers.iter().any(is_reached)
        });
        let is_awaited = named_by(record, &self.notifiers_ahead).any(|id| !self.have_run.contains(id));
        !self.is_last_flush && (is_awaited || !is_explained)
    }

    /// Those that a record stands for, as far as the script has come.
    fn declarations(&self, record: &OwedHandler, count: usize) -> Vec<usize> {
        let named = Vec::from_iter(named_by(record, &self.notifiers).map(|id| id.declaration));
        match &record.notifier {
            Some(_) if !named.is_empty() => named,
            Some(notifier) if !self.is_last_flush => vec![notifier.declaration],
            _ => (0..count).collect(),
        }
    }
}

fn named_by<'a>(record: &'a OwedHandler, notifiers: &'a Notifiers) -> impl Iterator<Item = &'a HandlerId> {
    let is_its_call = |key: &String| record.notifier.as_ref().is_none_or(|notifier| notifier.call == *key);
    notifiers.iter().filter(move |(id, key)| *id.name == record.handler && is_its_call(key)).map(|(id, _)| id)
}
