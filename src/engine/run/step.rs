//! One call on one machine: each of its steps by the one rule.

use std::sync::Arc;
use std::time::Duration;

use super::debts::{PendingHandlers, await_old_payments, take_lock};
use super::departure::PlanCheck;
use super::jobs::{self, Ledger};
use super::outcome::Outcome;
use super::reboots;
use super::reply::Trouble;
use crate::engine::decide::{Decision, Verdict};
use crate::engine::observer::{Ahead, MOST_STEPS, Observer};
use crate::engine::planned_state::PlannedState;
use crate::engine::secrecy::SecretFiles;
use crate::engine::task::Task;
use crate::engine::work::ChangeSet;
use crate::engine::{Run, Stop};
use crate::event::{Event, HostName};
use crate::script::api::Step;

const MOST_CONFLICTS: u32 = 8;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(4);

pub struct Worker<'a> {
    pub run: &'a Run,
    pub observer: Observer<'a>,
    /// The host whose script this is, which differs from the machine's under `_on`.
    pub owner: HostName,
    pub plan_check: &'a PlanCheck<'a>,
    pub debts: Option<&'a mut PendingHandlers>,
    pub jobs: &'a mut Ledger,
    pub secret_files: &'a mut SecretFiles,
}

/// A step that has been decided, and is about to act.
pub struct Acting<'a> {
    pub step: &'a Step,
    /// Its place among the call's steps.
    pub index: usize,
    pub before: &'a Decision,
    pub work: &'a ChangeSet,
    pub ahead: Ahead<'a>,
}

impl Worker<'_> {
    pub fn announce(&self, text: String) {
        self.observer.session.tell(Event::Activity { host: self.owner.clone(), text });
    }

    pub(super) async fn steps(&mut self, task: &Task, tasks: &[Arc<Task>], outcome: &mut Outcome) -> Result<(), Stop> {
        let mut steps: Vec<Step> = task.call.step.iter().cloned().collect();
        for index in 0..MOST_STEPS {
            let Some(step) = steps.pop() else { return Ok(()) };
            let parts =
                self.step(&step, index, Ahead { task, steps: &steps, tasks, until_command: true }, outcome).await?;
            steps.extend(parts.into_iter().rev());
        }
        Err(Stop::Script(format!("{}: {} is one of its own steps", task.call.source, task.call.operation)))
    }

    /// Gives the step's parts, if that is what it has.
    async fn step(
        &mut self,
        step: &Step,
        index: usize,
        ahead: Ahead<'_>,
        outcome: &mut Outcome,
    ) -> Result<Vec<Step>, Stop> {
        let (task, nothing_planned) = (ahead.task, PlannedState::default());
        let mut conflicts = 0;
        loop {
            self.run.check_stop()?;
            let (before, noticed) = self.observer.decide(&nothing_planned, step, ahead).await?;
            outcome.guarded |= noticed.volatile;
            self.secret_files.note(task, &before.read);
            if let Some(left) = jobs::left_over(self.observer.session, task, index) {
                let is_action =
                    matches!(&before.verdict, Ok(Verdict::Act(work)) if work.state_changes().next().is_none());
                // The block's files had to be changed again, so the host has reverted what that job followed.
                if self.observer.session.shell.guard_has_changed_files() {
                    match self.attach(task, left, &mut Outcome::default()).await {
                        Ok(()) | Err(Stop::Failed(_)) => {}
                        Err(stop) => return Err(stop),
                    }
                    jobs::forget_step(self.observer.session, task, index);
                    continue;
                }
                outcome.resumed = true;
                // An action's own commands attach to their jobs. Anything else is planned anew afterwards.
                if !is_action {
                    self.attach(task, left, outcome).await?;
                    continue;
                }
                outcome.reasons.push(jobs::REASON.to_owned());
            }
            let work = match &before.verdict {
                Ok(Verdict::Act(work)) if reboots::is_done(self.observer.session, task, work, &before.read) => {
                    outcome.idle_reasons.push(reboots::REASON.to_owned());
                    return Ok(Vec::new());
                }
                Ok(Verdict::Act(work)) => work,
                Ok(Verdict::Steps(parts)) => return Ok(parts.clone()),
                Ok(Verdict::Right(reason)) => {
                    outcome.idle_reasons.push(reason.clone());
                    return Ok(Vec::new());
                }
                Err(no_value) => return Err(self.observer.explain(no_value.clone(), &task.call.source)),
            };
            self.plan_check.permit(task, outcome.guarded)?;
            take_lock(&mut self.observer).await?;
            await_old_payments(self.run, self.observer.session, &task.call.notify).await?;
            let acting = Acting { step, index, before: &before, work, ahead };
            match self.act(&acting, outcome).await {
                Err(Trouble::Conflict(path)) if conflicts == MOST_CONFLICTS => {
                    return Err(Stop::Failed(format!(
                        "{} was changed by someone else at each of {MOST_CONFLICTS} retries",
                        path.display()
                    )));
                }
                Err(Trouble::Conflict(path)) => {
                    self.announce(format!("{} was changed meanwhile; reading it again", path.display()))
                }
                Err(Trouble::Stop(stop)) => return Err(stop),
                Ok(()) => return Ok(Vec::new()),
            }
            self.run.pause(backoff(conflicts)).await?;
            self.observer.session.expire_all();
            conflicts += 1;
        }
    }
}

/// With jitter, so that two writers do not meet again.
fn backoff(conflicts: u32) -> Duration {
    let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
    (FIRST_BACKOFF * (1 << conflicts)).min(LONGEST_BACKOFF).mul_f64(1.0 + jitter / 2.0)
}
