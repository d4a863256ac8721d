//! Commands that take more than one exchange: jobs, waits and reboots.

use std::time::{Duration, Instant};

use super::reply::{note_error, note_reply};
use super::result::{CallResult, StepResult, Trouble, add_output};
use super::worker::{ReadyStep, Worker};
use crate::engine::command::failure;
use crate::engine::observe::{Action, ChangeSet};
use crate::engine::records::jobs;
use crate::engine::session::{Lock, Replies};
use crate::engine::stop::Stop;
use crate::model::{Call, CommandSpec, Pace, output_value};
use crate::shell::{Command, Error, Identity, Job, Record, Reply, Request};

/// How long a host with a running job may stay away before the next run is left to attach.
const LONGEST_ABSENCE: Duration = Duration::from_secs(120);
/// A host that lets us in and drops us sooner has not come back, or it could keep the run for ever.
const SHORTEST_RETURN: Duration = Duration::from_secs(10);
const RECONNECT_INTERVAL: Duration = Duration::from_secs(1);
/// A host that goes down may never answer, nor close the connection.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(15);
/// A shell reports a command that a signal ended with a code above this.
const SIGNALLED: i32 = 128;

fn has_ended(job: &Result<Reply, Error>) -> bool {
    matches!(job, Ok(Reply::Output(_) | Reply::Refused(_)) | Err(Error::Host(_)))
}

pub fn is_long(call: &Call, set: &ChangeSet, spec: &CommandSpec) -> bool {
    spec.retry.is_some() || spec.reconnect.is_some() || set.detaches(call, spec)
}

/// `index` is the command's place among the actions of `set`. Gives the replies to the reads `behind` it, if they
/// could travel with its only try.
pub async fn run_long(
    worker: &mut Worker<'_>,
    step: &ReadyStep,
    set: &ChangeSet,
    index: usize,
    (command, mut behind): (Command, Vec<(Identity, Request)>),
    said: &mut StepResult,
) -> Result<Option<Replies>, Trouble> {
    let (call, run) = (&*step.call, worker.observer.run);
    let Some(action @ Action::Run(spec, _)) = set.actions.get(index) else { return Ok(None) };
    if let Some(pace) = spec.reconnect {
        match tokio::time::timeout(LONGEST_SHUTDOWN, send_alone(worker, call, command)).await {
            Ok(Ok(Reply::Output(output))) if output.exit_code > SIGNALLED => {}
            Ok(Ok(Reply::Refused(_)) | Err(Error::Lost(_))) | Err(_) => {}
            Ok(reply) => note_reply(action, reply, said)?,
        }
        (said.executed, said.may_have_changed) = (true, true);
        // Taking the lock is no part of a look at a host that may be going down.
        let lock = std::mem::replace(&mut worker.observer.session.lock, Lock::Suspended);
        let returned = await_return(worker, step, pace).await;
        worker.observer.session.relock(lock);
        return Ok(returned.map(|()| None)?);
    }
    let job = set.detaches(call, spec).then(|| jobs::new_job(run, call, set, step.index, index));
    let started = Instant::now();
    loop {
        let sent = Command { job: job.clone().map(Box::new), ..command.clone() };
        let (reply, read) = send(worker, call, sent, std::mem::take(&mut behind)).await;
        let mut awaited = None;
        if let (Some((when, pace)), Ok(Reply::Output(output))) = (&spec.retry, &reply) {
            let named = worker.observer.script.apply(when, [output_value(output)]);
            let named = named.map_err(|why| worker.observer.explain(why, call.source()))?;
            awaited = named.is_truthy().then(|| (named, pace, output.clone()));
        }
        if let Some(job) = job.clone().filter(|_| has_ended(&reply)) {
            let succeeded =
                matches!(&reply, Ok(Reply::Output(output)) if command.success_codes.contains(&output.exit_code));
            match succeeded && awaited.is_none() && (call.settings.detach == Some(true) || !spec.detach) {
                true => worker.jobs.ended.push(job),
                false => worker.observer.session.forget([Record::Job(job)]),
            }
        }
        let Some((what, pace, output)) = awaited else { return note_reply(action, reply, said).map(|()| read) };
        if started.elapsed() >= pace.timeout {
            (said.executed, said.failure) = (true, Some(failure(spec.shown(), &output)));
            let seconds = pace.timeout.as_secs_f64();
            return Err(Stop::Failed(format!("gave up after {seconds} s of waiting for {what}")).into());
        }
        worker.announce(call, format!("waiting for {what}"));
        worker.interruption(call).pause(pace.interval.min(pace.timeout.saturating_sub(started.elapsed()))).await?;
    }
}

async fn send_alone(worker: &mut Worker<'_>, call: &Call, command: Command) -> Result<Reply, Error> {
    send(worker, call, command, Vec::new()).await.0
}

/// Sending a job again only attaches to it, so for one of those a lost connection is made anew. The reads `behind` it
/// go once, and count only if all were answered, since the command may end the connection as it finishes.
async fn send(
    worker: &mut Worker<'_>,
    call: &Call,
    command: Command,
    mut behind: Vec<(Identity, Request)>,
) -> (Result<Reply, Error>, Option<Replies>) {
    let left_running = |why: &str| Error::Lost(format!("{why}; its job goes on, and the next run attaches to it"));
    let mut lost = None;
    loop {
        let (sent, request) =
            (Instant::now(), (call.settings.context.identity.clone(), Request::Run(command.clone().into())));
        let mut replies =
            worker.observer.session.exchange([request].into_iter().chain(behind.drain(..)).collect()).await;
        let reply = replies.drain(..1.min(replies.len())).next().unwrap_or(Ok(Reply::NotRun));
        let read = Some(replies).filter(|read| !read.is_empty() && read.iter().all(Result::is_ok));
        let (why, since) = match (reply, lost.take()) {
            (Err(Error::Lost(why)), Some((_, since))) if sent.elapsed() < SHORTEST_RETURN => (why, since),
            (Err(Error::Lost(why)), _) if command.job.is_some() => (why, Instant::now()),
            (Err(Error::Unreachable(_)), Some(earlier)) => earlier,
            (Err(Error::Aborted), _) if command.job.is_some() => return (Err(left_running("interrupted")), None),
            (reply, _) => return (reply, read),
        };
        worker.announce(call, "the connection was lost; the job goes on, reconnecting".to_owned());
        if since.elapsed() > LONGEST_ABSENCE
            || worker.interruption_while_away(call).pause(RECONNECT_INTERVAL).await.is_err()
        {
            return (Err(left_running(&why)), None);
        }
        lost = Some((why, since));
    }
}

/// Sees the jobs of an earlier run to their end, and reports what they were to do.
pub async fn attach(worker: &mut Worker<'_>, call: &Call, left: &[Job], result: &mut CallResult) -> Result<(), Stop> {
    worker.observer.session.take_lock(worker.observer.script).await?;
    worker.announce(call, format!("{}: waiting for the job of an earlier run", call.label));
    for job in left {
        let (reply, mut said) = (send_alone(worker, call, jobs::attachment(job)).await, StepResult::default());
        worker.observer.session.forget(has_ended(&reply).then(|| Record::Job(job.clone())));
        worker.observer.session.cache.expire_all();
        let reply = reply.map_err(|error| note_error(error, "the job", &mut said));
        let has_run = said.executed || matches!(reply, Ok(Reply::Output(_)));
        (result.executed, result.may_have_changed) = (result.executed || has_run, result.may_have_changed || has_run);
        result.failure = said.failure;
        let Reply::Output(output) = reply? else { return Err(Stop::unsent()) };
        result.is_opaque = true;
        add_output(&mut result.output, Some(output.clone()));
        if !call.settings.success_codes.as_deref().unwrap_or(&[0]).contains(&output.exit_code) {
            result.failure = Some(failure("the job of an earlier run".to_owned(), &output));
            return Err(Stop::Failed(format!("the job of an earlier run exited with {}", output.exit_code)));
        }
    }
    let changes = left.iter().take(1).flat_map(|job| job.changes.clone());
    result.changed = true;
    result.intended.extend(changes.clone());
    result.changes.extend(changes);
    Ok(())
}

/// Only a whole, different observation ends the wait: a host that is going down may still answer.
async fn await_return(worker: &mut Worker<'_>, step: &ReadyStep, pace: Pace) -> Result<(), Stop> {
    let (facts, before): (Vec<_>, Vec<_>) = step.before.read.iter().cloned().unzip();
    let (call, started) = (&step.call, Instant::now());
    let time_left = || pace.delay.saturating_add(pace.timeout).saturating_sub(started.elapsed());
    worker.announce(call, "waiting for the host to come back".to_owned());
    let (mut pause, mut last) = (pace.delay, "it did not go down".to_owned());
    loop {
        worker.observer.session.shell.suspend().await;
        worker.interruption_while_away(call).pause(pause).await?;
        worker.observer.session.cache.expire_all();
        let limit = time_left().clamp(Duration::from_secs(5), Duration::from_secs(30));
        match tokio::time::timeout(limit, worker.observer.read(&call.settings.context, &facts, call.source())).await {
            Ok(Ok(Ok(after))) if after != before => return Ok(()),
            Ok(Ok(Ok(_))) => "it did not go down".clone_into(&mut last),
            Ok(Ok(Err(stop)) | Err(stop)) => stop.message().clone_into(&mut last),
            Err(_) => {}
        }
        if time_left().is_zero() {
            let seconds = pace.timeout.as_secs_f64();
            return Err(Stop::Fatal(format!("the host did not come back within {seconds} s: {last}")));
        }
        pause = pace.interval;
    }
}
