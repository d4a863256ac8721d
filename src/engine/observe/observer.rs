//! A script at work on one host: fresh decisions, with reads batched for all that lies ahead.

use std::sync::Arc;

use super::change_set::ChangeSet;
use super::decide::{Decision, decide};
use super::planned_state::PlannedState;
use super::view::View;
use crate::engine::pending::PendingReads;
use crate::engine::session::{HostSession, PlannedLine, Stale, worth_a_guess};
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::event::Event;
use crate::model::{Call, Context, Fact, FactRequest, NoValue, Origin, Selector, Step, Verdict};
use crate::script::api::Script;
use crate::source::Source;
use crate::value::Value;

/// Each symlink on a path, and each round of `observe`, can cost one.
const MOST_FETCHES: usize = 64;
/// In calls.
const SHORTEST_REACH: usize = 24;
const REACH_FACTOR: usize = 8;
/// How many calls ahead a change reads for. Further ones read for themselves.
pub const FURTHEST_AHEAD: usize = 200;
/// How many calls with checked commands are read for at once.
const MOST_CHECKED: usize = 32;
/// How many steps one call may come to, so that an operation that is its own step ends.
pub const MOST_STEPS: usize = 10_000;

pub const NOT_RECORDED: &str = "it reads a fact that was not recorded";

pub type Answered<T> = Result<Result<T, Stop>, Stop>;

pub fn endless_steps(call: &Call) -> Stop {
    Stop::Script(format!("{}: {} is one of its own steps", call.source(), call.operation))
}

pub struct Observer<'a> {
    pub run: &'a Run,
    pub script: &'a Script,
    pub session: &'a mut HostSession,
}

/// What follows the step in hand.
#[derive(Clone, Copy)]
pub struct Ahead<'a> {
    pub call: &'a Call,
    /// The call's further steps, the next one last.
    pub steps: &'a [Step],
    pub calls: &'a [Arc<Call>],
    pub until: Until,
}

/// How far it pays to read ahead.
#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    /// A plan runs nothing.
    End,
    /// That would make it all stale again.
    Command,
    /// The call in hand is about to run a command itself.
    NextCall,
}

/// What a survey looks at.
enum Line<'a> {
    InHand,
    Later(&'a Call),
    /// The script has yet to come to it.
    Hidden(&'a PlannedLine),
}

/// Something that was worked out from a view, with the view's `doubt` and `volatile`.
pub struct Observed<T> {
    pub value: T,
    pub doubt: Option<Origin>,
    pub volatile: bool,
}

/// What a call comes to, judging by what is known now.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prospect {
    Right,
    Unread,
    /// Or it fails.
    Acts,
    /// Or it is likely to.
    RunsCommand,
}

impl Prospect {
    pub fn of(call: &Call, verdict: &Result<Verdict<Box<ChangeSet>>, NoValue>) -> Self {
        match verdict {
            Ok(Verdict::Steps(_) | Verdict::Right(_)) => Self::Right,
            Err(NoValue::Pending) => Self::Unread,
            Ok(Verdict::Act(set)) if set.runs_commands() => Self::RunsCommand,
            // What it lacks may only be stale, as a package's unit is.
            Err(NoValue::Missing(_)) if !call.operation.starts_with("files.") => Self::RunsCommand,
            _ => Self::Acts,
        }
    }
}

impl<'a> Observer<'a> {
    /// All but the session, which other hosts' futures cannot share.
    pub fn parts(&self) -> (&'a Run, &'a Script) {
        (self.run, self.script)
    }

    /// The same script on another host.
    pub fn on(&self, session: &'a mut HostSession) -> Self {
        Self { session, ..*self }
    }

    pub fn view<'b>(&'b self, state: &'b PlannedState, context: &'b Arc<Context>) -> View<'b> {
        View::new((self.run, self.script, self.session), state, context)
    }

    /// Works something out, reading and trying again until nothing is pending, or the source has no more.
    /// With `ahead`, it is the first look at a step, which needs the host's records and any lock too.
    pub async fn fresh<T>(
        &mut self,
        state: &PlannedState,
        (context, source): (&Arc<Context>, &Source),
        ahead: Option<Ahead<'_>>,
        work_out: impl Fn(&mut View) -> T,
    ) -> Result<Observed<T>, Stop> {
        let mut has_more = true;
        for _ in 0..MOST_FETCHES {
            let mut pending = {
                let mut view = self.view(state, context);
                let value = work_out(&mut view);
                if (view.pending.is_empty() || !has_more) && !(ahead.is_some() && self.session.needs_contact()) {
                    view.warnings.into_iter().for_each(|warning| self.session.tell(Event::Warning(warning)));
                    return Ok(Observed { value, doubt: view.doubt, volatile: view.volatile });
                }
                view.pending
            };
            if let Some(ahead) = ahead.filter(|_| self.session.source.has_round_trips()) {
                pending = self.survey(state, ahead, pending);
            }
            has_more = self.session.fetch(self.script, pending, Some(source)).await?;
        }
        Err(Stop::Failed("what it reads keeps changing".to_owned()))
    }

    pub async fn decide(
        &mut self,
        state: &PlannedState,
        step: &Step,
        ahead: Ahead<'_>,
    ) -> Result<Observed<Decision>, Stop> {
        // What its own parts read travels with the rest, too.
        let steps: Vec<Step> = ahead.steps.iter().chain(step.has_steps.then_some(step)).cloned().collect();
        let work_out = |view: &mut View| decide_watched(view, ahead.call, step);
        let forecast = &self.session.forecast;
        let goes_alone = forecast.is_barrier(ahead.call) && !forecast.takes_followers(ahead.call);
        let until = if goes_alone { Until::NextCall } else { ahead.until };
        self.fresh(state, ahead.call.site(), Some(Ahead { steps: &steps, until, ..ahead }), work_out).await
    }

    /// The facts as the host stands. The inner error is that of a host that answered.
    pub async fn read(&mut self, context: &Arc<Context>, facts: &[Fact], source: &Source) -> Answered<Vec<Value>> {
        let read = self.fresh(&PlannedState::default(), (context, source), None, |view| view.read_all(facts)).await?;
        Ok(read.value.map_err(|why| self.explain(why, source)))
    }

    pub(super) async fn refresh(
        &mut self,
        context: &Arc<Context>,
        request: &FactRequest<Selector>,
    ) -> Result<(), Stop> {
        let select = |view: &mut View| {
            let mut stale = Stale::default();
            view.select(&request.facts, &mut stale);
            stale
        };
        let stale = self.fresh(&PlannedState::default(), (context, &request.source), None, select).await?.value;
        self.session.cache.expire(&stale, &stale);
        Ok(())
    }

    /// The fields that the call's operation adds to its result. `out` is nil if no command ran.
    pub async fn results(&mut self, state: &PlannedState, call: &Call, out: &Value) -> Result<Value, Stop> {
        let Some(step) = call.step.as_ref().ok().filter(|step| step.has_results) else { return Ok(Value::Nil) };
        let work_out = |view: &mut View| view.observe(step, &mut Vec::new())?.results(view.script, out);
        let results = self.fresh(state, call.site(), None, work_out).await?;
        results.value.map_err(|why| self.explain(why, call.source()))
    }

    /// Adds to `pending` what the steps ahead will want read, judging by what is known now.
    ///
    /// If each of many calls needs a fetch of its own, to look at all the others each time would be quadratic. So it looks
    /// only some times further than it last paid to.
    pub fn survey(&mut self, state: &PlannedState, ahead: Ahead, mut pending: PendingReads) -> PendingReads {
        let (mut guessed, mut surveyed, mut useful) = (PendingReads::default(), 0, 0);
        let (is_plan, last) = (ahead.until == Until::End, ahead.calls.last().map_or(ahead.call, |last| last));
        let later = ahead.calls.iter().filter(|call| call.is_local() || !is_plan).map(|call| Line::Later(call));
        let hidden = self.session.forecast.below(last).iter().take(FURTHEST_AHEAD).map(Line::Hidden);
        let mut checked = 0;
        for line in [Line::InHand].into_iter().chain(later.chain(hidden).take(self.session.reach)) {
            let known = pending.len() + guessed.len();
            let is_last = match line {
                Line::InHand => self.survey_call(state, ahead, &mut pending) == Prospect::RunsCommand,
                Line::Later(call) if call.is_local() => {
                    let steps = &Vec::from_iter(call.step.clone());
                    let takes_followers = self.session.forecast.takes_followers(call);
                    checked += usize::from(takes_followers);
                    match self.survey_call(state, Ahead { call, steps, ..ahead }, &mut pending) {
                        _ if takes_followers => checked == MOST_CHECKED,
                        Prospect::Unread => self.session.forecast.is_barrier(call),
                        prospect => prospect == Prospect::RunsCommand,
                    }
                }
                // The user's own check outdates what is guessed.
                Line::Hidden(_) if pending.has_volatile() => break,
                Line::Hidden(line) => self.survey_hidden(state, line, &mut guessed) || line.is_barrier,
                Line::Later(_) => break,
            };
            surveyed += 1;
            useful = if pending.len() + guessed.len() > known { surveyed } else { useful };
            if is_last && !is_plan || ahead.until == Until::NextCall {
                break;
            }
        }
        if surveyed > SHORTEST_REACH {
            self.session.reach = SHORTEST_REACH.max(useful * REACH_FACTOR);
        }
        self.session.cache.guessed.add(guessed.clone());
        pending.add(guessed);
        pending
    }

    /// Gives whether the line has a check of the user's own, below which nothing is added.
    fn survey_hidden(&self, state: &PlannedState, line: &PlannedLine, guessed: &mut PendingReads) -> bool {
        line.reads.iter().any(|(context, fact)| {
            let mut view = self.view(state, context);
            let _ = view.read(fact);
            let is_check = view.pending.has_volatile();
            guessed.add(worth_a_guess(self.script, view.pending));
            is_check
        })
    }

    /// What the steps of one call will want read.
    pub fn survey_call(&self, state: &PlannedState, ahead: Ahead, pending: &mut PendingReads) -> Prospect {
        let (mut steps, mut prospect) = (ahead.steps.to_vec(), Prospect::Right);
        for _ in 0..MOST_STEPS {
            let is_over = ahead.until != Until::End && prospect == Prospect::RunsCommand;
            let Some(step) = steps.pop().filter(|_| !is_over) else { break };
            let mut view = self.view(state, &ahead.call.settings.context);
            let verdict = decide_watched(&mut view, ahead.call, &step).verdict;
            if matches!(verdict, Err(NoValue::Pending)) {
                let _ = self.script.read_ahead(&step, &mut |fact| view.read(fact));
            }
            pending.add(view.pending);
            prospect = prospect.max(Prospect::of(ahead.call, &verdict));
            if let Ok(Verdict::Steps(parts)) = verdict {
                steps.extend(parts.into_iter().rev());
            }
        }
        prospect
    }

    /// The lack of a value as the reason for which an operation, or a read by the script, fails.
    pub fn explain(&self, why: NoValue, source: &Source) -> Stop {
        match why {
            NoValue::Missing(why)
            | NoValue::NotYet(why)
            | NoValue::NoShell(why)
            | NoValue::Unreadable(why)
            | NoValue::Refused(why) => Stop::Failed(why),
            NoValue::Script(error) => Stop::Script(self.script.describe(&*error, Some(source))),
            // Only a recording leaves a read pending.
            NoValue::Pending => Stop::PlanEnded(format!("{source}: {NOT_RECORDED}")),
        }
    }
}

/// Has `_watch`'s facts travel with the operation's own, without their casting doubt on it.
fn decide_watched(view: &mut View, call: &Call, step: &Step) -> Decision {
    let _ = view.read_all(&call.settings.watch);
    (view.doubt, view.author) = (None, None);
    decide(view, call, step)
}
