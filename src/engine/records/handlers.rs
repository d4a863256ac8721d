//! That a handler is owed is written on the host before the change that causes it, and deleted
//! when the handler has succeeded or it is certain that nothing changed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::jobs;
use crate::engine::command::tail;
use crate::engine::observe::Observer;
use crate::engine::session::HostSession;
use crate::engine::shared::Interruption;
use crate::engine::stop::Stop;
use crate::event::Event;
use crate::model::{Call, HandlerId, PendingHandlers, handler_digest};
use crate::shell::{self, Job, OwedHandler, Record, Reply, Request};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct HandlerLedger {
    pub pending: PendingHandlers,
    /// By this run. One that is not notified yet is for a change whose outcome is not in.
    written: BTreeMap<HandlerId, OwedHandler>,
    /// The records that were deleted when a handler succeeded: this run's, and those of earlier runs.
    settled: BTreeMap<HandlerId, OwedHandler>,
    settled_earlier: Vec<OwedHandler>,
    /// When this run last made a change for each, or ended a `_run_once` step of it. What another
    /// host began before then does not count for this one.
    pub due_since: HashMap<Arc<str>, Instant>,
}

impl HandlerLedger {
    /// The request that must precede the call's change, if one must.
    pub fn request(&mut self, session: &mut HostSession, call: &Call) -> Option<Request> {
        self.pending.load(session.records.as_deref());
        forget_old_runs(session, &names(call));
        let mut new = Vec::new();
        for id in call.settings.notify.iter().chain(&self.pending.sharers(call)) {
            if !(self.pending.is_notified(id) && self.written.contains_key(id)) {
                new.push(self.record(session, call, id));
            }
        }
        (!new.is_empty()).then_some(Request::WriteRecords(new))
    }

    fn record(&mut self, session: &HostSession, call: &Call, id: &HandlerId) -> Record {
        let owed = self.written.entry(id.clone()).or_insert_with(|| call.owed_handler(id, &session.shell.script));
        let record = Record::Handler(owed.clone());
        self.pending.note_written(&record);
        record
    }

    pub fn notify(&mut self, call: &Call) {
        self.pending.notify(call, true);
        self.due_since.extend(call.settings.notify.iter().map(|id| (id.name.clone(), Instant::now())));
    }

    /// For a call that found the host right, perhaps because it was made for another declaration above.
    pub fn notify_if_shared(&mut self, session: &mut HostSession, call: &Call) {
        for id in self.pending.notify_if_shared(call) {
            let record = self.record(session, call, &id);
            session.deferred_requests.push(Request::WriteRecords(vec![record]));
        }
    }

    /// Takes the records that were written for changes that did not happen.
    pub fn take_needless(&mut self) -> Vec<Record> {
        let is_needless =
            |id: &HandlerId, owed: &mut OwedHandler| !self.pending.is_notified(id) && !self.pending.awaits_sharer(owed);
        let needless = self.written.extract_if(.., is_needless).map(|(_, owed)| owed);
        let is_new = |record: &Record| self.pending.earlier().all(|earlier| earlier.name() != record.name());
        needless.map(Record::Handler).filter(is_new).collect()
    }

    /// These declarations have run. With none, it only deletes the records that stand for nothing more.
    pub fn complete(&mut self, session: &mut HostSession, name: &Arc<str>, ran: &[usize]) {
        let has_run = |id: &HandlerId| id.name == *name && ran.contains(&id.declaration);
        self.settled
            .extend(self.written.iter().filter(|(id, _)| has_run(id)).map(|(id, owed)| (id.clone(), owed.clone())));
        let (earlier, needless) = (self.pending.complete(name, ran), self.take_needless());
        let (earlier, successors): (Vec<_>, Vec<_>) = earlier.into_iter().unzip();
        self.settled_earlier.extend(earlier.iter().cloned());
        let successors = Vec::from_iter(successors.into_iter().flatten().map(Record::Handler));
        successors.iter().for_each(|record| self.pending.note_written(record));
        session.deferred_requests.extend((!successors.is_empty()).then_some(Request::WriteRecords(successors)));
        let earlier = earlier.into_iter().filter(|owed| self.written.values().all(|own| own.name() != owed.name()));
        session.forget(earlier.map(Record::Handler).chain(needless));
        if !ran.is_empty() {
            forget_old_runs(session, &[name]);
        }
    }

    /// For a handler that succeeded, and whose change has not lasted. Its records are written again.
    pub fn owe_again(&mut self, session: &mut HostSession, id: &HandlerId) {
        let earlier = Vec::from_iter(self.settled_earlier.extract_if(.., |owed| *owed.handler == *id.name));
        let own = self.settled.remove(id);
        let records = Vec::from_iter(earlier.iter().chain(&own).cloned().map(Record::Handler));
        session.deferred_requests.extend((!records.is_empty()).then_some(Request::WriteRecords(records)));
        self.written.extend(own.map(|owed| (id.clone(), owed)));
        self.pending.owe_again(id, earlier);
    }
}

pub fn names(call: &Call) -> Vec<&str> {
    call.settings.notify.iter().map(|id| &*id.name).collect()
}

pub fn is_job_of(job: &Job, handler: &str) -> bool {
    job.handler.as_ref().is_some_and(|digest| *digest == handler_digest(handler))
}

pub const OWED: &str = "the handler that it notifies";

/// No change may follow a record that the host has not confirmed.
pub fn check_written(what: &str, reply: Result<Reply, shell::Error>) -> Result<(), Stop> {
    let advice = "set `state_dir` to a folder that can be written";
    match reply? {
        Reply::NotRun => Err(Stop::unsent()),
        Reply::Refused(output) => Err(Stop::Failed(format!(
            "{what} cannot be recorded, so nothing was changed; {advice} ({})",
            tail(&output.stderr)
        ))),
        _ => Ok(()),
    }
}

/// What a handler did for an earlier change does not count for the next one. Another script's `_run_once` job
/// stays, or that script would start it again.
pub fn forget_old_runs(session: &mut HostSession, handlers: &[&str]) {
    let script = session.shell.script.clone();
    let is_kept = |job: &Job| job.run_once.is_some() && job.script_id.as_ref().is_some_and(|id| !id.is_same(&script));
    session.forget_if(|record| match record {
        Record::Reboot { handler, .. } => handlers.contains(&handler.as_str()),
        Record::Job(job) => !is_kept(job) && handlers.iter().any(|handler| is_job_of(job, handler)),
        _ => false,
    });
}

/// For the old jobs that go only when the same call is made for a new change: those on an `_on` target, which has
/// no record that the handler is owed, and another script's.
pub async fn end_old_jobs(observer: &mut Observer<'_>, call: &Call) -> Result<(), Stop> {
    let Observer { run, script, ref mut session } = *observer;
    session.expect_call(call);
    session.take_lock(script).await?;
    for job in jobs::of_earlier_runs(run, session, call) {
        let _ = jobs::await_end(session, &job).await?;
        session.forget([Record::Job(job)]);
    }
    Ok(())
}

/// A restart that an earlier run left running began too early to count for this change, so it must end first.
pub async fn await_old_runs(
    interruption: Interruption<'_>,
    session: &mut HostSession,
    handlers: &[&str],
) -> Result<(), Stop> {
    let under_way = |session: &HostSession, handler: &str| {
        session.records().filter_map(Record::as_job).find(|job| !job.is_finished && is_job_of(job, handler)).cloned()
    };
    while let Some((handler, job)) = handlers.iter().find_map(|handler| Some((handler, under_way(session, handler)?))) {
        let which = format!("the handler \"{handler}\" of an earlier run");
        if let Some(why) = job.doubt {
            return Err(Stop::Failed(format!("cannot tell whether {which} has ended: {why}")));
        }
        session.tell(Event::Waiting { host: session.host.name.clone(), text: format!("waiting for {which} to end") });
        interruption.pause(POLL_INTERVAL).await?;
        session.read_records().await?;
    }
    Ok(())
}
