//! A script at work on one machine: fresh decisions, with reads batched for all that lies ahead.

use std::sync::Arc;

use super::Stop;
use super::context::Context;
use super::decide::{Decision, Verdict, decide};
use super::facts::{NoValue, PendingReads, Stale, View};
use super::planned_state::{Origin, PlannedState};
use super::session::HostSession;
use super::task::Task;
use crate::event::Event;
use crate::script::api::{Fact, Script, Selector, Step};
use crate::value::Value;

/// Each symlink on a path, and each round of `observe`, can cost one.
const MOST_FETCHES: usize = 64;
/// How many steps one call may come to, so that an operation that is its own step ends.
pub const MOST_STEPS: usize = 10_000;

pub const NOT_RECORDED: &str = "it reads a fact that was not recorded";

pub struct Observer<'a> {
    pub script: &'a Script,
    pub session: &'a mut HostSession,
}

/// What follows the step in hand.
#[derive(Clone, Copy)]
pub struct Ahead<'a> {
    pub task: &'a Task,
    /// The task's further steps, the next one last.
    pub steps: &'a [Step],
    pub tasks: &'a [Arc<Task>],
    /// Stop at the next command, which would make it all stale again. A plan runs none.
    pub until_command: bool,
}

/// What a view noticed while something was worked out from it.
#[derive(Default)]
pub struct Noticed {
    pub doubt: Option<Origin>,
    pub volatile: bool,
}

impl Observer<'_> {
    pub fn view<'b>(&'b self, state: &'b PlannedState, context: &'b Arc<Context>) -> View<'b> {
        View::new(self.script, self.session, state, context)
    }

    /// Works something out, reading and trying again until it wants nothing more.
    pub async fn fresh<T>(
        &mut self,
        state: &PlannedState,
        context: &Arc<Context>,
        ahead: Option<Ahead<'_>>,
        work_out: impl Fn(&mut View) -> T,
    ) -> Result<(T, Noticed), Stop> {
        for _ in 0..MOST_FETCHES {
            let mut pending = {
                let mut view = self.view(state, context);
                let result = work_out(&mut view);
                if (view.pending.is_empty() || self.session.replay.is_some()) && !self.session.needs_contact() {
                    view.warnings.into_iter().for_each(|warning| self.session.tell(Event::Warning(warning)));
                    return Ok((result, Noticed { doubt: view.doubt, volatile: view.volatile }));
                }
                view.pending
            };
            let ahead = ahead.filter(|_| self.session.replay.is_none());
            pending.add(ahead.map(|ahead| self.survey(state, ahead)).unwrap_or_default());
            self.session.fetch(self.script, pending).await?;
        }
        Err(Stop::Failed("what it reads keeps changing".to_owned()))
    }

    pub async fn decide(
        &mut self,
        state: &PlannedState,
        step: &Step,
        ahead: Ahead<'_>,
    ) -> Result<(Decision, Noticed), Stop> {
        let task = ahead.task;
        let work_out = |view: &mut View| {
            want_watched(view, task);
            decide(view, task, step)
        };
        // What its own parts read travels with the rest, too.
        let has_parts = step.function("steps").is_ok_and(|steps| steps.is_some());
        let steps: Vec<Step> = ahead.steps.iter().chain(has_parts.then_some(step)).cloned().collect();
        self.fresh(state, &task.options.context, Some(Ahead { steps: &steps, ..ahead }), work_out).await
    }

    pub async fn read(
        &mut self,
        state: &PlannedState,
        context: &Arc<Context>,
        facts: &[Fact],
    ) -> Result<(Result<Vec<Value>, NoValue>, Noticed), Stop> {
        let read = |view: &mut View| facts.iter().map(|fact| view.read(fact)).collect::<Vec<_>>().into_iter().collect();
        self.fresh(state, context, None, read).await
    }

    /// `host:refresh`.
    pub async fn refresh(&mut self, context: &Arc<Context>, selectors: &[Selector]) -> Result<(), Stop> {
        let select = |view: &mut View| {
            let mut stale = Stale::default();
            selectors.iter().for_each(|selector| view.select(selector, &mut stale));
            stale
        };
        let (stale, _) = self.fresh(&PlannedState::default(), context, None, select).await?;
        self.session.expire(&stale, &stale);
        Ok(())
    }

    /// What the steps ahead will want read, judging by what is known now.
    pub fn survey(&self, state: &PlannedState, ahead: Ahead) -> PendingReads {
        let mut pending = PendingReads::default();
        let mut stopped = self.survey_steps(state, ahead.task, ahead.steps.to_vec(), ahead.until_command, &mut pending);
        for task in ahead.tasks {
            let local = task.is_local(&self.session.host);
            if stopped || (ahead.until_command && !local) {
                break;
            }
            let steps = task.call.step.iter().filter(|_| local).cloned().collect();
            stopped = self.survey_steps(state, task, steps, ahead.until_command, &mut pending);
        }
        pending
    }

    /// True if it stopped at a command.
    pub fn survey_steps(
        &self,
        state: &PlannedState,
        task: &Task,
        mut steps: Vec<Step>,
        until_command: bool,
        pending: &mut PendingReads,
    ) -> bool {
        for _ in 0..MOST_STEPS {
            let Some(step) = steps.pop() else { break };
            let mut view = self.view(state, &task.options.context);
            want_watched(&mut view, task);
            let decision = decide(&mut view, task, &step);
            pending.add(view.pending);
            match decision.verdict {
                Ok(Verdict::Steps(parts)) => steps.extend(parts.into_iter().rev()),
                Ok(Verdict::Act(work)) if until_command && work.runs_commands() => return true,
                _ => {}
            }
        }
        false
    }

    /// A gap as the reason for which an operation, or a read by the script, fails.
    pub fn explain(&self, no_value: NoValue, source: &str) -> Stop {
        match no_value {
            NoValue::Missing(why)
            | NoValue::NotYet(why)
            | NoValue::NoShell(why)
            | NoValue::Unreadable(why)
            | NoValue::Refused(why) => Stop::Failed(why),
            NoValue::Script(error) => Stop::Script(self.script.describe(&error, Some(source))),
            NoValue::Pending if self.session.replay.is_some() => {
                Stop::PlanEnded(format!("the plan ends at {source}: {NOT_RECORDED}"))
            }
            NoValue::Pending => Stop::Failed("the host gave no answer for what it reads".to_owned()),
        }
    }
}

/// Has `_watch`'s facts travel with the operation's own, without their casting doubt on it.
fn want_watched(view: &mut View, task: &Task) {
    for fact in &task.call.watch {
        let _ = view.read(fact);
    }
    (view.doubt, view.author) = (None, None);
}
