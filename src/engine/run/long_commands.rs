//! Commands that take more than one exchange: jobs, waits and reboots.

use std::time::{Duration, Instant};

use super::debts::take_lock;
use super::jobs::{self, LeftOver};
use super::outcome::Outcome;
use super::reply::{Trouble, note_error, note_reply, unsent};
use super::step::{Acting, Worker};
use crate::engine::Stop;
use crate::engine::command::{self, Pace, output_value};
use crate::engine::planned_state::PlannedState;
use crate::engine::session::Lock;
use crate::engine::task::Task;
use crate::engine::work::Action;
use crate::lua::timed;
use crate::shell::{self, Command, Reply, Request};
use crate::value::Value;

/// How long a host with a running job may stay away before the next run is left to attach.
const LONGEST_ABSENCE: Duration = Duration::from_secs(120);
/// A host that lets us in and drops us sooner has not come back, or it could keep the run for ever.
const SHORTEST_RETURN: Duration = Duration::from_secs(10);
const RECONNECT_INTERVAL: Duration = Duration::from_secs(1);
/// A host that goes down may never answer, nor close the connection.
const LONGEST_FAREWELL: Duration = Duration::from_secs(15);
/// A shell reports a command that a signal ended with a code above this.
const SIGNALLED: i32 = 128;

type Answer = Result<Reply, shell::Error>;

fn has_ended(job: &Answer) -> bool {
    matches!(job, Ok(Reply::Output(_) | Reply::Refused(_)) | Err(shell::Error::Host(_)))
}

fn left_running(why: &str) -> shell::Error {
    shell::Error::Lost(format!("{why}; its job goes on, and the next run attaches to it"))
}

impl Worker<'_> {
    async fn run_alone(&mut self, task: &Task, command: Command) -> Answer {
        let request = (task.options.context.identity.clone(), Request::Run(command));
        self.observer.session.exchange(vec![request]).await.pop().unwrap_or(Ok(Reply::NotRun))
    }

    pub async fn run_patiently(
        &mut self,
        acting: &Acting<'_>,
        index: usize,
        action: &Action,
        outcome: &mut Outcome,
    ) -> Result<(), Stop> {
        let (task, Action::Run(spec, command)) = (acting.ahead.task, action) else { return Ok(()) };
        let finish = |reply, outcome: &mut Outcome| match note_reply(action, reply, outcome) {
            Err(Trouble::Stop(stop)) => Err(stop),
            _ => Ok(()),
        };
        if let Some(pace) = spec.reconnect {
            match tokio::time::timeout(LONGEST_FAREWELL, self.run_alone(task, command.clone())).await {
                Ok(Ok(Reply::Output(output))) if output.exit_code <= SIGNALLED => {
                    finish(Ok(Reply::Output(output)), outcome)?
                }
                Ok(Ok(Reply::NotRun)) => return Err(unsent()),
                Ok(Err(error)) if !matches!(error, shell::Error::Lost(_)) => finish(Err(error), outcome)?,
                _ => outcome.executed = true,
            }
            outcome.may_have_changed = true;
            // Taking the lock is no part of a look at a host that may be going down.
            let lock = std::mem::replace(&mut self.observer.session.lock, Lock::Unavailable);
            let returned = self.await_return(acting, pace).await;
            self.observer.session.relock(lock);
            return returned;
        }
        let job =
            jobs::detaches(task, spec, acting.work).then(|| self.jobs.job(task, acting.index, index, acting.work));
        let started = Instant::now();
        loop {
            let reply = self.run_as_job(task, Command { job: job.clone(), ..command.clone() }).await;
            let awaited = match (&spec.retry, &reply) {
                (Some((when, pace)), Ok(Reply::Output(output))) => {
                    let named = timed(&self.observer.script.lua, || when.call::<Value>(output_value(output)));
                    let named = named.map_err(|error| self.observer.explain(error.into(), &task.call.source))?;
                    named.is_truthy().then(|| (named.to_string(), pace, output.clone()))
                }
                _ => None,
            };
            if let Some(job) = job.as_ref().filter(|_| has_ended(&reply)) {
                let succeeded =
                    matches!(&reply, Ok(Reply::Output(output)) if command.success_codes.contains(&output.exit_code));
                match succeeded && awaited.is_none() && (task.options.detach == Some(true) || !spec.detach) {
                    true => self.jobs.keep(&job.key),
                    false => jobs::forget_now(self.observer.session, &job.key),
                }
            }
            let Some((what, pace, output)) = awaited else { return finish(reply, outcome) };
            if started.elapsed() >= pace.timeout {
                outcome.executed = true;
                outcome.failure = Some(command::failure(spec.shown(), &output));
                return Err(Stop::Failed(format!(
                    "gave up after {} s of waiting for {what}",
                    pace.timeout.as_secs_f64()
                )));
            }
            self.announce(format!("waiting for {what}"));
            self.run.pause(pace.interval.min(pace.timeout.saturating_sub(started.elapsed()))).await?;
        }
    }

    /// Sending a job again only attaches to it, so a lost connection is made anew.
    async fn run_as_job(&mut self, task: &Task, command: Command) -> Answer {
        let mut lost = None;
        loop {
            let sent = Instant::now();
            let reply = self.run_alone(task, command.clone()).await;
            let (why, since) = match (reply, lost.take()) {
                (Err(shell::Error::Lost(why)), Some((_, since))) if sent.elapsed() < SHORTEST_RETURN => (why, since),
                (Err(shell::Error::Lost(why)), _) if command.job.is_some() => (why, Instant::now()),
                (Err(shell::Error::Unreachable(_)), Some(earlier)) => earlier,
                (Err(shell::Error::Aborted), _) if command.job.is_some() => return Err(left_running("interrupted")),
                (reply, _) => return reply,
            };
            self.announce("the connection was lost; the job goes on, reconnecting".to_owned());
            if since.elapsed() > LONGEST_ABSENCE || self.run.pause(RECONNECT_INTERVAL).await.is_err() {
                return Err(left_running(&why));
            }
            lost = Some((why, since));
        }
    }

    /// Sees the jobs of an earlier run to their end, and reports what they were to do.
    pub async fn attach(&mut self, task: &Task, left: LeftOver, outcome: &mut Outcome) -> Result<(), Stop> {
        take_lock(&mut self.observer).await?;
        self.announce(format!("{}: waiting for the job of an earlier run", task.call.label));
        outcome.reasons.push(jobs::REASON.to_owned());
        for key in left.keys {
            let reply = self.run_as_job(task, jobs::attachment(&key)).await;
            if has_ended(&reply) {
                jobs::forget_now(self.observer.session, &key);
            }
            self.observer.session.expire_all();
            let Reply::Output(output) = reply.map_err(|error| note_error(error, "the job", outcome))? else {
                return Err(unsent());
            };
            (outcome.executed, outcome.supplied, outcome.may_have_changed) = (true, true, true);
            outcome.add_output(output.clone());
            if !task.options.success_codes.as_deref().unwrap_or(&[0]).contains(&output.exit_code) {
                outcome.failure = Some(command::failure("the job of an earlier run".to_owned(), &output));
                return Err(Stop::Failed(format!("the job of an earlier run exited with {}", output.exit_code)));
            }
        }
        outcome.changed = true;
        outcome.intended.extend(left.changes.iter().cloned());
        outcome.changes.extend(left.changes);
        Ok(())
    }

    /// Only a whole, different observation ends the wait: a host that is going down may still answer.
    async fn await_return(&mut self, acting: &Acting<'_>, pace: Pace) -> Result<(), Stop> {
        let (facts, before): (Vec<_>, Vec<_>) = acting.before.read.iter().cloned().unzip();
        let (context, started) = (&acting.ahead.task.options.context, Instant::now());
        let time_left = || pace.delay.saturating_add(pace.timeout).saturating_sub(started.elapsed());
        self.announce("waiting for the host to come back".to_owned());
        let (mut pause, mut last) = (pace.delay, "it did not go down".to_owned());
        loop {
            self.observer.session.shell.close().await;
            self.run.pause(pause).await?;
            self.observer.session.expire_all();
            let limit = time_left().clamp(Duration::from_secs(5), Duration::from_secs(30));
            match tokio::time::timeout(limit, self.observer.read(&PlannedState::default(), context, &facts)).await {
                Ok(Ok((Ok(after), _))) if after != before => return Ok(()),
                Ok(Ok((Ok(_), _))) => "it did not go down".clone_into(&mut last),
                Ok(Ok((Err(no_value), _))) => self.observer.explain(no_value, "").message().clone_into(&mut last),
                Ok(Err(stop)) => stop.message().clone_into(&mut last),
                Err(_) => {}
            }
            if time_left().is_zero() {
                return Err(Stop::Fatal(format!(
                    "the host did not come back within {} s: {last}",
                    pace.timeout.as_secs_f64()
                )));
            }
            pause = pace.interval;
        }
    }
}
