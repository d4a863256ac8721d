//! Which declarations of which handlers must still run. The plan and the run keep the same account.
//!
//! The record of an earlier run names the call that left it, and stands for the declarations that
//! such a call notifies now, wherever those have moved. If the script no longer has that call, every
//! declaration of the handler runs, so that no restart is lost.
//!
//! Another script's handler may have the same name. It runs for the record only if it has that call too,
//! and a record is deleted only by a run that is surely the one that it meant.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::call::Call;
use super::settings::HandlerId;
use super::undo::UndoHandlers;
use crate::shell::{Notifier, OwedHandler, Record, ScriptId};
use crate::source::Source;
use crate::value::{Digest, Value};

/// The handlers of a script, as far as an evaluation has come.
#[derive(Clone, Default)]
pub struct HandlerOutline(BTreeMap<Arc<str>, Declarations>);

#[derive(Clone, Default)]
struct Declarations {
    count: usize,
    /// The calls that have one in their `_notify`, whether or not they changed anything.
    notifiers: BTreeSet<Notifier>,
}

impl HandlerOutline {
    /// A handler that is declared once needs no outline, and the plans of a whole fleet are held at once.
    pub fn of_repeated(mut self) -> Self {
        self.0.retain(|_, declared| declared.count > 1 || declared.notifiers.iter().any(|it| it.declaration > 0));
        self
    }

    pub fn add(&mut self, other: Self) {
        for (name, theirs) in other.0 {
            let own = self.0.entry(name).or_default();
            own.count = own.count.max(theirs.count);
            own.notifiers.extend(theirs.notifiers);
        }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.count(name) > 0
    }

    /// Whether a call on the same subject notifies the handler, or without `like` any call.
    pub fn has_notifier(&self, name: &str, like: Option<&Notifier>) -> bool {
        self.notifiers(name).any(|own| like.is_none_or(|like| like.subject == own.subject))
    }

    fn notifiers(&self, name: &str) -> impl Iterator<Item = &Notifier> + Clone {
        self.0.get(name).into_iter().flat_map(|declared| &declared.notifiers)
    }

    pub(super) fn count(&self, name: &str) -> usize {
        self.0.get(name).map_or(0, |declared| declared.count)
    }
}

#[derive(Default)]
pub struct PendingHandlers {
    script: Arc<ScriptId>,
    /// What earlier runs left owed, of any script.
    earlier: Vec<OwedHandler>,
    /// The names of damaged records, until a call of the script is found to give one.
    damaged: HashSet<String>,
    /// The names of the records that were loaded or written, since a later list may have them again.
    known: HashSet<String>,
    /// By this run, each with the line whose unknown result it hangs on, unless it is sure.
    notified: BTreeMap<HandlerId, Option<Source>>,
    /// The names of those, each with whether only an `always` has notified it and it has yet to start.
    is_for_always: BTreeMap<Arc<str>, bool>,
    /// By `repeat_key`, the calls that changed the host: whether surely, and what they notified.
    changes: HashMap<Digest, (bool, BTreeSet<HandlerId>)>,
    /// The same calls, as records name them.
    changed: HashSet<String>,
    pub outline: HandlerOutline,
    /// In a run, what the plan found.
    pub planned: HandlerOutline,
    have_run: BTreeSet<HandlerId>,
    /// The script has ended, so no further call can explain a record.
    pub is_last_flush: bool,
    /// In an undo, what counts in place of the host's records.
    pub undo: Option<UndoHandlers>,
}

impl PendingHandlers {
    pub fn new(script: Arc<ScriptId>) -> Self {
        Self { script, ..Self::default() }
    }

    pub fn load(&mut self, records: Option<&[Record]>) {
        let chosen = self.undo.as_ref().map(|undo| Vec::from_iter(undo.owed.iter().cloned().map(Record::Handler)));
        let records = chosen.as_deref().or(records);
        for record in records.into_iter().flatten() {
            match record {
                Record::Handler(owed) if self.known.insert(owed.name()) => self.earlier.push(owed.clone()),
                Record::Damaged { name, .. } if self.known.insert(name.clone()) => {
                    self.damaged.insert(name.clone());
                }
                _ => {}
            }
        }
        self.recover();
    }

    /// A record's name is a digest of what it says, so the calls that could have left it are tried, in each format.
    fn recover(&mut self) {
        if self.damaged.is_empty() {
            return;
        }
        for (name, declared) in self.outline.0.iter().chain(&self.planned.0) {
            let scripts = [None, Some(&*self.script)];
            let causes = declared.notifiers.iter().flat_map(|notifier| scripts.map(|script| (Some(notifier), script)));
            let candidates = causes.chain([(None, None)]).map(|(notifier, script)| OwedHandler {
                handler: name.to_string(),
                notifier: notifier.cloned(),
                script: script.cloned(),
                ..OwedHandler::default()
            });
            self.earlier.extend(candidates.filter(|owed| self.damaged.remove(&owed.name())));
        }
    }

    /// Whether this damaged record is still not known to stand for a handler.
    pub fn is_unexplained(&self, name: &str) -> bool {
        self.damaged.contains(name)
    }

    /// This run writes the record, so it is not to be loaded as an earlier one's.
    pub fn note_written(&mut self, record: &Record) {
        self.known.insert(record.name());
    }

    /// The records that this script must run a handler for, as far as it has come.
    pub fn earlier(&self) -> impl Iterator<Item = &OwedHandler> {
        self.earlier.iter().filter(|record| match (self.is_own(record), self.has_run_for(record)) {
            (true, has_run) => !has_run || self.meets_notifier(record),
            (false, has_run) => !has_run && self.meets_notifier(record),
        })
    }

    /// The records that this script has nothing to do with.
    pub fn of_other_scripts(&self) -> impl Iterator<Item = &OwedHandler> {
        self.earlier.iter().filter(|it| !(self.is_own(it) || self.has_run_for(it) || self.meets_notifier(it)))
    }

    fn is_own(&self, record: &OwedHandler) -> bool {
        self.undo.is_some() || record.script.as_ref().is_none_or(|script| script.is_same(&self.script))
    }

    fn has_run_for(&self, record: &OwedHandler) -> bool {
        record.run_by.iter().any(|script| script.is_same(&self.script))
    }

    fn meets_notifier(&self, record: &OwedHandler) -> bool {
        let mut notifiers = self.outline.notifiers(&record.handler).chain(self.planned.notifiers(&record.handler));
        record.notifier.as_ref().is_some_and(|own| notifiers.any(|it| it.call == own.call || it.subject == own.subject))
    }

    /// A script that is unedited and yet lacks the call may be running with another app's data.
    fn is_surely_meant(&self, record: &OwedHandler) -> bool {
        let is_edited = record.script.as_ref().is_none_or(|script| script.text != self.script.text);
        self.is_own(record) && (self.undo.is_some() || is_edited || record.is_chained || self.meets_notifier(record))
    }

    /// Of all handlers that are owed, by this run or an earlier one.
    pub fn names(&self) -> BTreeSet<&str> {
        self.notified.keys().map(|id| &*id.name).chain(self.earlier().map(|record| &*record.handler)).collect()
    }

    /// A handler's calls and removals do not count: the one that left a record is not made again, and another may look like it.
    pub fn note_call(&mut self, call: &Call) {
        for id in call.settings.notify.iter().filter(|_| call.is_met_again()) {
            let (own, as_stored) = (call.notifier(id), call.notifier_as(id, &call.settings.context.identity));
            let notifiers = &mut self.outline.0.entry(id.name.clone()).or_default().notifiers;
            // It has no `call`, or it would count as a second call that shares the change.
            notifiers.extend((as_stored != own).then(|| Notifier { call: String::new(), ..as_stored }));
            notifiers.insert(own);
            self.recover();
        }
    }

    /// The call has changed the host, or in a plan it will. Unless `is_sure`, it only may.
    pub fn notify(&mut self, call: &Call, is_sure: bool) {
        let notify = &call.settings.notify;
        let Some(first) = notify.first() else { return };
        self.changed.insert(call.notifier(first).call);
        let (was_sure, ids) = self.changes.entry(call.repeat_key()).or_default();
        *was_sure |= is_sure;
        ids.extend(notify.iter().cloned());
        notify.iter().for_each(|id| self.owe(id, call, is_sure));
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

    /// The declarations for which the plan has the same call further down.
    pub fn sharers(&self, call: &Call) -> Vec<HandlerId> {
        let of_one = |id: &HandlerId| {
            let own = call.notifier(id);
            let is_same = |other: &&Notifier| own.call == other.call && own != **other;
            let others = self.planned.notifiers(&id.name).filter(is_same).filter(|it| self.is_ahead(&id.name, it));
            Vec::from_iter(others.map(|other| HandlerId { name: id.name.clone(), declaration: other.declaration }))
        };
        call.settings.notify.iter().filter(|id| self.planned.0.contains_key(&id.name)).flat_map(of_one).collect()
    }

    /// Whether the record is for such a declaration, and the change was made.
    pub fn awaits_sharer(&self, record: &OwedHandler) -> bool {
        let is_awaited = |it: &Notifier| self.changed.contains(&it.call) && self.is_ahead(&record.handler, it);
        !self.is_last_flush && record.notifier.as_ref().is_some_and(is_awaited)
    }

    fn is_ahead(&self, name: &str, notifier: &Notifier) -> bool {
        let has = |outline: &HandlerOutline| outline.0.get(name).is_some_and(|it| it.notifiers.contains(notifier));
        has(&self.planned) && !has(&self.outline)
    }

    fn owe(&mut self, id: &HandlerId, call: &Call, is_sure: bool) {
        self.notified.entry(id.clone()).or_insert_with(|| Some(call.source().clone())).take_if(|_| is_sure);
        // What a stopped script has changed in a guarded block is reverted.
        let is_guarded = call.is_guarded();
        *self.is_for_always.entry(id.name.clone()).or_insert(true) &= call.is_in_always() && !is_guarded;
    }

    /// The handlers that run although the script has stopped. One that is owed for anything but an `always`
    /// does not, since it would put a half-made change to use.
    pub fn of_always(&self) -> Vec<Arc<str>> {
        let is_old = |name: &str| self.earlier().any(|record| record.handler == name);
        self.is_for_always.iter().filter(|(name, only)| **only && !is_old(name)).map(|(name, _)| name.clone()).collect()
    }

    /// Whether this run has notified any declaration of the handler.
    pub fn has_notified(&self, name: &str) -> bool {
        self.notified.keys().any(|id| *id.name == *name)
    }

    pub fn is_notified(&self, id: &HandlerId) -> bool {
        self.notified.contains_key(id)
    }

    /// Those of a handler's `count` declarations that must run now, as `declaration` and `waits_on`.
    pub fn due(&mut self, name: &Arc<str>, count: usize) -> Value {
        self.outline.0.entry(name.clone()).or_default().count = count;
        self.recover();
        if self.undo.as_ref().is_some_and(|undo| undo.withholds(name)) {
            return Value::list([]);
        }
        // A handler that fails is not started again for an `always`.
        self.is_for_always.entry(name.clone()).and_modify(|only| *only = false);
        let records = self.earlier().filter(|record| record.handler == **name && !self.awaits_its_stage(record));
        let owed: BTreeSet<usize> = records.flat_map(|record| self.due_for(record)).collect();
        let due = (0..count).filter_map(|declaration| {
            let id = HandlerId { name: name.clone(), declaration };
            let is_owed = owed.contains(&declaration) && !self.have_run.contains(&id);
            let waits_on = if is_owed { None } else { self.notified.get(&id)?.as_ref().map(Source::to_string) };
            Some(Value::map([("declaration", Value::Int(declaration.try_into().ok()?)), ("waits_on", waits_on.into())]))
        });
        Value::list(due)
    }

    /// An undo runs a handler where the run did: not before the call that notified it.
    fn awaits_its_stage(&self, record: &OwedHandler) -> bool {
        let Some(undo) = self.undo.as_ref().filter(|_| !self.is_last_flush) else { return false };
        let like = record.notifier.as_ref().filter(|_| !undo.unplaced.contains(&record.handler));
        !self.outline.has_notifier(&record.handler, like)
    }

    /// These declarations have run. Gives the earlier records that the host can now forget,
    /// each with the one that takes its place if another run may still have to act on it.
    pub fn complete(&mut self, name: &Arc<str>, ran: &[usize]) -> Vec<(OwedHandler, Option<OwedHandler>)> {
        for &declaration in ran {
            let id = HandlerId { name: name.clone(), declaration };
            self.notified.remove(&id);
            self.is_for_always.remove(name);
            self.have_run.insert(id);
        }
        let is_done = |record: &&OwedHandler| {
            record.handler == **name
                && (self.is_last_flush || self.is_surely_meant(record) && self.is_met(name, record))
        };
        let done: Vec<_> = self.earlier().filter(is_done).cloned().collect();
        self.earlier.retain(|record| !done.contains(record));
        let with_successor = |record: OwedHandler| {
            let run_by = [&record.run_by[..], &[ScriptId::clone(&self.script)]].concat();
            let successor = (!self.is_surely_meant(&record)).then(|| OwedHandler { run_by, ..record.clone() });
            (record, successor)
        };
        done.into_iter().map(with_successor).collect()
    }

    /// What a declaration did has not lasted, so it is owed as it was before it ran.
    pub fn owe_again(&mut self, id: &HandlerId, earlier: impl IntoIterator<Item = OwedHandler>) {
        self.notified.insert(id.clone(), None);
        self.earlier.extend(earlier);
    }

    /// Until the script has ended its call may yet come, so a record without one stands only for what it says.
    fn due_for(&self, record: &OwedHandler) -> Vec<usize> {
        let notifiers = self.outline.notifiers(&record.handler);
        let has_come = |own: &Notifier| notifiers.clone().any(|other| other.call == own.call);
        match &record.notifier {
            Some(own) if !self.is_last_flush && !has_come(own) => vec![own.declaration],
            _ => declarations(record, notifiers, self.outline.count(&record.handler)),
        }
    }

    /// Whether all has run that the record stands for, in the whole script.
    fn is_met(&self, name: &Arc<str>, record: &OwedHandler) -> bool {
        let count = self.outline.count(name).max(self.planned.count(name));
        let all = declarations(record, self.outline.notifiers(name).chain(self.planned.notifiers(name)), count);
        // Where the plan ended early, nothing else says that the recorded declaration is yet to come.
        record.notifier.as_ref().is_none_or(|own| own.declaration < count)
            && all.into_iter().all(|declaration| self.have_run.contains(&HandlerId { name: name.clone(), declaration }))
    }
}

/// Those that a record stands for, given the calls that notify its handler's `count` declarations.
fn declarations<'a>(
    record: &OwedHandler,
    notifiers: impl Iterator<Item = &'a Notifier> + Clone,
    count: usize,
) -> Vec<usize> {
    let Some(own) = &record.notifier else { return (0..count).collect() };
    let same = Vec::from_iter(notifiers.clone().filter(|other| other.call == own.call).map(|it| it.declaration));
    let like = Vec::from_iter(notifiers.filter(|other| other.subject == own.subject).map(|it| it.declaration));
    match (same.is_empty(), like.is_empty()) {
        (false, _) => same,
        (true, false) => [like, vec![own.declaration]].concat(),
        (true, true) => (0..count).collect(),
    }
}
