//! The user's say in a call: `_retries`, `_until`, `_changed_if` and `_watch`.

use std::sync::Arc;

use super::outcome::Outcome;
use super::step::Worker;
use crate::engine::Stop;
use crate::engine::command::output_value;
use crate::engine::planned_state::PlannedState;
use crate::engine::task::Task;
use crate::event::EVERY_TIME;
use crate::lua::timed;
use crate::text::count;
use crate::value::Value;

const RETRIES_WITH_UNTIL: u32 = 3;

/// A call has changed the host if any of its tries has.
#[derive(Default)]
struct EarlierTries {
    /// What `_watch` saw before the first.
    watched: Option<Vec<Value>>,
    /// `_changed_if` said yes to one.
    said_yes: bool,
}

impl Worker<'_> {
    pub async fn attempt(&mut self, task: &Task, later: &[Arc<Task>]) -> Outcome {
        self.carry_on(task, later, Outcome::default()).await
    }

    /// `outcome` holds what the call has done so far.
    pub async fn carry_on(&mut self, task: &Task, later: &[Arc<Task>], mut outcome: Outcome) -> Outcome {
        let retries = task.options.retries.unwrap_or(if task.call.until.is_some() { RETRIES_WITH_UNTIL } else { 0 });
        let mut earlier = EarlierTries::default();
        for retries_left in (0..=retries).rev() {
            outcome.stop = self.try_once(task, later, &mut earlier, &mut outcome).await.err();
            if !matches!(outcome.stop, Some(Stop::Failed(_))) || retries_left == 0 {
                break;
            }
            self.announce(format!(
                "{}: waiting to try again, at most {}",
                task.call.label,
                count(retries as usize, "time")
            ));
            if self.run.pause(task.options.retry_delay).await.is_err() {
                break;
            }
            self.jobs.forget_for(self.observer.session, task);
            self.observer.session.expire_all();
        }
        outcome.changes.dedup();
        outcome
    }

    async fn try_once(
        &mut self,
        task: &Task,
        later: &[Arc<Task>],
        earlier: &mut EarlierTries,
        outcome: &mut Outcome,
    ) -> Result<(), Stop> {
        let watched = match &earlier.watched {
            Some(seen) => seen.clone(),
            None => earlier.watched.insert(self.watched(task).await?).clone(),
        };
        let (output, intended) = (outcome.output.take(), std::mem::take(&mut outcome.intended));
        outcome.failure = None;
        let ran = self.steps(task, later, outcome).await;
        // Where a guard stops this try, the one before is the call's last word.
        if outcome.intended.is_empty() {
            (outcome.output, outcome.intended) = (outcome.output.take().or(output), intended);
        }
        let has_changed_unnoticed = match &ran {
            _ if outcome.changed || !outcome.executed => false,
            Ok(()) => outcome.may_have_changed,
            Err(Stop::Failed(_)) => self.watched(task).await.is_ok_and(|now| now != watched),
            Err(_) => false,
        };
        if has_changed_unnoticed {
            (outcome.changed, outcome.changes) = (true, outcome.intended.clone());
        }
        if ran.is_err() || !outcome.executed {
            return ran;
        }
        let out = output_value(&outcome.output.clone().unwrap_or_default());
        if task.call.changed_if.is_some() || !task.call.watch.is_empty() {
            // Until the user's test has answered, a debt must stay.
            outcome.may_have_changed = true;
            earlier.said_yes |= task.call.changed_if.as_ref().map_or(Ok(false), |test| self.ask(task, test, &out))?;
            let (changed, reason) = match &task.call.watch[..] {
                _ if earlier.said_yes => (true, "`_changed_if` said yes"),
                [_, ..] if outcome.resumed => (true, "what it watches was not seen before the job"),
                [_, ..] if self.watched(task).await? != watched => (true, "what it watches is different"),
                _ if task.call.changed_if.is_some() => (false, "`_changed_if` said no"),
                _ => (false, "what it watches is the same"),
            };
            (outcome.changed, outcome.may_have_changed) = (changed, false);
            outcome.reasons.retain(|reason| reason != EVERY_TIME);
            outcome.reasons.push(reason.to_owned());
        }
        match &task.call.until {
            Some(until) if !self.ask(task, until, &out)? => Err(Stop::Failed("`_until` did not come true".to_owned())),
            _ => Ok(()),
        }
    }

    fn ask(&self, task: &Task, test: &mlua::Function, out: &Value) -> Result<bool, Stop> {
        timed(&self.observer.script.lua, || test.call(out))
            .map_err(|error| self.observer.explain(error.into(), &task.call.source))
    }

    async fn watched(&mut self, task: &Task) -> Result<Vec<Value>, Stop> {
        if task.call.watch.is_empty() {
            return Ok(Vec::new());
        }
        let (values, _) = self.observer.read(&PlannedState::default(), &task.options.context, &task.call.watch).await?;
        values.map_err(|no_value| self.observer.explain(no_value, &task.call.source))
    }
}
