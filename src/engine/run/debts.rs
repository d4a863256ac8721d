//! A handler's debt is written on the host before the change that causes it, and cleared when the
//! handler has succeeded or it is certain that nothing changed.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::outcome::Outcome;
use super::reply::unsent;
use super::{jobs, reboots};
use crate::engine::command::tail;
use crate::engine::observer::Observer;
use crate::engine::session::{HostSession, Lock};
use crate::engine::task::{Task, handler_job_prefix};
use crate::engine::{Run, Stop};
use crate::event::Event;
use crate::shell::{self, Reply, Request};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct PendingHandlers {
    owed: BTreeSet<String>,
    /// Written on the host for a change whose outcome is not in yet.
    provisional: BTreeSet<String>,
    /// When this run last made a change for each, or ended a `_run_once` step of it.
    incurred: HashMap<String, Instant>,
    read: bool,
}

impl PendingHandlers {
    fn load(&mut self, session: &HostSession) {
        if let Some(state) = session.state.as_ref().filter(|_| !self.read) {
            self.owed.extend(state.owed.iter().filter(|debt| !reboots::is_mark(debt)).cloned());
            self.read = true;
        }
    }

    pub fn owed(&self) -> impl Iterator<Item = &String> {
        self.owed.iter()
    }

    /// What another host began for the task's handler before this moment does not pay for this host.
    pub fn due_since(&self, task: &Task) -> Option<Instant> {
        self.incurred.get(task.call.handler.as_deref()?).copied()
    }

    /// A handler's later steps must follow this one, whichever hosts run them.
    pub fn note_step(&mut self, task: &Task, ended: Instant) {
        self.incurred.extend(task.call.handler.iter().map(|name| (name.to_string(), ended)));
    }

    pub async fn is_owed(&mut self, observer: &mut Observer<'_>, name: &str) -> Result<bool, Stop> {
        if observer.session.state.is_none() {
            observer.session.fetch(observer.script, Default::default()).await?;
        }
        self.load(observer.session);
        Ok(self.owed.contains(name))
    }

    /// The request that must precede the task's change, if one must.
    pub fn request(&mut self, session: &mut HostSession, task: &Task) -> Option<Request> {
        self.load(session);
        forget_old_payments(session, &task.call.notify);
        let new: Vec<String> = task.call.notify.iter().filter(|name| !self.owed.contains(*name)).cloned().collect();
        self.provisional.extend(new.iter().cloned());
        (!new.is_empty()).then_some(Request::Owe(new))
    }

    /// Writes the debt in an exchange of its own.
    pub async fn record(&mut self, observer: &mut Observer<'_>, task: &Task) -> Result<(), Stop> {
        if task.call.notify.is_empty() {
            return Ok(());
        }
        take_lock(observer).await?;
        await_old_payments(&task.run, observer.session, &task.call.notify).await?;
        let request = self.request(observer.session, task).map(|request| (observer.session.identity.clone(), request));
        observer.session.exchange(request.into_iter().collect()).await.pop().map_or(Ok(()), check_recorded)
    }

    pub fn review(&mut self, session: &mut HostSession, task: &Task, outcome: &Outcome) {
        if outcome.changed || outcome.may_have_changed {
            self.owed.extend(task.call.notify.iter().cloned());
            self.incurred.extend(task.call.notify.iter().map(|name| (name.clone(), Instant::now())));
        }
        // The lock may have gone with the connection, and a debt that is there now may be another run's.
        if matches!(outcome.stop, Some(Stop::Fatal(_) | Stop::Unreachable { .. })) {
            self.provisional.clear();
        }
        // A later task of the same batch may yet owe one that an earlier one did not.
        let needless: Vec<String> =
            self.provisional.iter().filter(|name| !self.owed.contains(*name)).cloned().collect();
        session.deferred_requests.retain(
            |deferred| !matches!(deferred, Request::Settle(names) if !names.iter().any(|name| reboots::is_mark(name))),
        );
        if needless.is_empty() {
            self.provisional.clear();
        } else {
            session.deferred_requests.push(Request::Settle(needless));
        }
    }

    /// At once, so that a run that dies next does not repeat the handler.
    pub async fn complete(&mut self, session: &mut HostSession, ledger: &mut jobs::Ledger, name: String) {
        let prefix = handler_job_prefix(&name);
        self.owed.remove(&name);
        let marks = reboots::take_marks(session, &name);
        session.deferred_requests.push(Request::Settle([name].into_iter().chain(marks).collect()));
        ledger.forget_named(session, &prefix);
        jobs::forget_old(session, |key| key.starts_with(&prefix));
        session.send_deferred().await;
    }
}

/// No change may follow a debt that the host has not confirmed.
pub fn check_recorded(reply: Result<Reply, shell::Error>) -> Result<(), Stop> {
    match reply? {
        Reply::NotRun => Err(unsent()),
        Reply::Refused(output) => Err(Stop::Failed(format!(
            "its handler's debt cannot be recorded, so nothing was changed; set `state_dir` to a folder that can be written ({})",
            tail(&output.stderr)
        ))),
        _ => Ok(()),
    }
}

/// What a handler did for an earlier change does not pay for the next one.
pub fn forget_old_payments(session: &mut HostSession, handlers: &[String]) {
    let marks: Vec<_> = handlers.iter().flat_map(|name| reboots::take_marks(session, name)).collect();
    jobs::forget_old(session, |key| handlers.iter().any(|name| key.starts_with(&handler_job_prefix(name))));
    session.deferred_requests.extend((!marks.is_empty()).then_some(Request::Settle(marks)));
}

/// A restart that an earlier run left running began too early to pay for this change, so it must end first.
pub async fn await_old_payments(run: &Run, session: &mut HostSession, handlers: &[String]) -> Result<(), Stop> {
    let under_way = |session: &HostSession, handler: &str| {
        let mut jobs = session.state.iter().flat_map(|state| &state.jobs);
        jobs.find(|job| !job.finished && job.key.starts_with(&handler_job_prefix(handler))).cloned()
    };
    while let Some((handler, job)) = handlers.iter().find_map(|handler| Some((handler, under_way(session, handler)?))) {
        if let Some(why) = job.doubt {
            return Err(Stop::Failed(format!(
                "cannot tell whether the handler \"{handler}\" of an earlier run has ended: {why}"
            )));
        }
        let text = format!("waiting for the handler \"{handler}\" of an earlier run to end");
        session.tell(Event::Activity { host: session.host.name.clone(), text });
        run.pause(POLL_INTERVAL).await?;
        session.read_state().await?;
    }
    Ok(())
}

/// No change is sent without the lock.
pub async fn take_lock(observer: &mut Observer<'_>) -> Result<(), Stop> {
    if observer.session.lock == Lock::NotNeeded {
        observer.session.lock = Lock::Needed;
    }
    if observer.session.needs_contact() {
        observer.session.fetch(observer.script, Default::default()).await?;
    }
    Ok(())
}
