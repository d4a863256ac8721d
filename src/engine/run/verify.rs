//! The second half of the one rule: observe again, and compare. An exit code proves nothing.

use mlua::Table;

use super::outcome::Outcome;
use super::partial;
use super::reply::Trouble;
use super::step::{Acting, Worker};
use crate::engine::Stop;
use crate::engine::command::output_value;
use crate::engine::decide::{Decision, Verdict, decide};
use crate::engine::facts::{NoValue, View};
use crate::engine::planned_state::{Expected, PlannedState};
use crate::engine::work::{ChangeSet, Tense, default_reason, listed, shown_change};
use crate::event::{Change, ChangeKind};
use crate::lua::timed;
use crate::script::api::Selector;
use crate::value::Value;

/// The second look at a step.
pub struct Verification {
    decision: Decision,
    differs: bool,
    /// What each unknown value in `expect` turned out to be.
    learnt: Vec<(Value, Value)>,
}

/// A plain action is not judged by what it observed, so a guard is not run twice.
pub fn looks_again(work: &ChangeSet) -> bool {
    work.changes.iter().any(|change| change.shown.action != ChangeKind::Run || change.watch || change.verify.is_some())
}

pub fn look_again(view: &mut View, acting: &Acting) -> Verification {
    let decision = decide(view, acting.ahead.task, acting.step);
    let mut differs = false;
    for (fact, before) in &acting.before.read {
        differs |= view.read(fact).is_ok_and(|after| after != *before);
    }
    let mut learnt = Vec::new();
    for (selector, expected) in acting.work.expectations() {
        if let (Selector::One(fact), Expected::Value(expected)) = (selector, expected)
            && expected.holds_unknown()
        {
            learn(expected, &view.read(fact).unwrap_or_default(), &mut learnt);
        }
    }
    Verification { decision, differs, learnt }
}

/// The second look at one of several file changes, from its read-back alone. That falls short only
/// if someone else wrote just after us, and the host had checked our write by then.
pub fn look_back(view: &mut View, acting: &Acting) -> Verification {
    let mut second = look_again(view, acting);
    if !view.pending.is_empty() {
        (second.decision.verdict, second.differs) = (Ok(Verdict::Right(Default::default())), true);
    }
    second
}

impl Worker<'_> {
    /// Adds what came of a step, `own` so far, to its call's `outcome`.
    pub async fn verify(
        &mut self,
        acting: &Acting<'_>,
        sent: Result<(), Trouble>,
        own: Outcome,
        outcome: &mut Outcome,
    ) -> Result<(), Trouble> {
        let reachable = matches!(sent, Ok(()) | Err(Trouble::Stop(Stop::Failed(_))));
        let context = &acting.ahead.task.options.context;
        let second = match reachable && own.executed && looks_again(acting.work) {
            true => Some(
                self.observer
                    .fresh(&PlannedState::default(), context, None, |view| look_again(view, acting))
                    .await
                    .map(|(second, _)| second),
            ),
            false => None,
        };
        match second.transpose() {
            Ok(second) => self.compare(acting, sent, second, own, outcome),
            Err(stop) => self.compare(
                acting,
                sent.and(Err(stop.into())),
                None,
                Outcome { may_have_changed: true, ..own },
                outcome,
            ),
        }
    }

    pub fn compare(
        &self,
        acting: &Acting,
        sent: Result<(), Trouble>,
        second: Option<Verification>,
        mut own: Outcome,
        outcome: &mut Outcome,
    ) -> Result<(), Trouble> {
        let (task, work) = (acting.ahead.task, acting.work);
        outcome.executed |= own.executed;
        outcome.refreshed.append(&mut own.refreshed);
        if matches!(sent, Err(Trouble::Conflict(_))) {
            // The next plan will find these right, and not speak of them.
            outcome.changed |= own.files_done > 0;
            outcome.changes.extend(partial::file_actions(acting, own.files_done));
            return sent;
        }
        let out = output_value(&own.output.clone().unwrap_or_default());
        own.output.into_iter().for_each(|output| outcome.add_output(output));
        outcome.failure = own.failure;
        outcome.supplied |= own.executed && work.is_opaque;
        outcome.intended.extend(work.shown());

        let differs = second.as_ref().is_some_and(|second| second.differs);
        // The host's word for an action counts only where a later one failed.
        let files_done = if sent.is_err() || differs { own.files_done } else { 0 };
        let explain = |no_value: NoValue| self.observer.explain(no_value, &task.call.source);
        let judged = sent.and_then(|()| {
            Ok(timed(&self.observer.script.lua, || judge(acting, second.as_ref(), &out)).map_err(explain)?)
        });
        let missed_the_start = outcome.resumed && work.changes.iter().any(|change| change.watch);
        let changed = judged.as_ref().map_or(differs || files_done > 0, |changed| *changed || missed_the_start);
        let is_blind = second.as_ref().is_none_or(|second| second.decision.seen.is_none());
        outcome.changed |= changed;
        outcome.may_have_changed |= judged.is_err() && is_blind && (own.may_have_changed || own.files_done > 0);
        outcome.reasons.push(reason(work, judged.as_ref().ok().copied().filter(|_| !missed_the_start)));
        if changed || judged.is_ok() {
            let observed =
                second.as_ref().map(|second| observed_changes(acting, second)).transpose().map_err(explain)?.flatten();
            let learnt = second.as_ref().map(|second| second.learnt.as_slice()).unwrap_or_default();
            let done = if judged.is_ok() {
                work.shown().collect()
            } else {
                before_failure(acting, second.as_ref(), files_done)
            };
            let planned = done.into_iter().map(|change| Change { after: resolve(&change.after, learnt), ..change });
            // The user's own test may yet call it changed.
            if changed || task.call.changed_if.is_some() || !task.call.watch.is_empty() {
                outcome.changes.extend(observed.unwrap_or_else(|| planned.collect()));
            }
        }
        judged.map(drop)
    }
}

/// An action that watches for a difference says what it found, in place of why it ran.
fn reason(work: &ChangeSet, changed: Option<bool>) -> String {
    match (work.changes.as_slice(), changed) {
        ([only], Some(true)) if only.watch => format!("{}: there was news", only.shown.target),
        ([only], Some(false)) if only.watch => format!("{}: nothing new", only.shown.target),
        _ => work.reason(Tense::Past),
    }
}

fn before_failure(acting: &Acting, second: Option<&Verification>, files_done: usize) -> Vec<Change> {
    let after = second.filter(|second| second.differs).and_then(|second| second.decision.verdict.as_ref().ok());
    let achieved = after.map(|after| partial::achieved(acting, after)).unwrap_or_default();
    if achieved.is_empty() { partial::file_actions(acting, files_done) } else { achieved }
}

/// Whether the step changed the host; an error if it left the host wrong.
fn judge(acting: &Acting, second: Option<&Verification>, out: &Value) -> Result<bool, NoValue> {
    let work = acting.work;
    if let Some(second) = second {
        match &second.decision.verdict {
            Err(no_value) if second.decision.seen.is_none() || work.state_changes().next().is_some() => {
                return Err(no_value.clone());
            }
            Ok(Verdict::Act(still)) if work.state_changes().next().is_some() => {
                if let Some(change) = still.state_changes().next() {
                    return Err(NoValue::Refused(will_not_converge(&change.shown, out)));
                }
            }
            _ => {}
        }
    }
    let mut changed = false;
    for change in &work.changes {
        if let Some((verify, second)) = change.verify.as_ref().zip(second) {
            verify.call::<()>((second.decision.seen.clone(), out))?;
        }
        changed |= match &change.changed_if {
            Some(test) => test.call(out)?,
            None if change.watch || change.shown.action != ChangeKind::Run => {
                second.is_some_and(|second| second.differs)
            }
            None => true,
        };
    }
    Ok(changed)
}

fn will_not_converge(change: &Change, out: &Value) -> String {
    let mut message =
        format!("it ran without an error, but the host is still wrong: {}", default_reason(change, Tense::Present));
    if !change.before.is_nil() && !change.after.is_nil() {
        message += &format!(" ({} instead of {})", change.before, change.after);
    }
    let said = ["stdout", "stderr"]
        .map(|stream| out.get(stream).as_bytes().map(|bytes| crate::engine::command::tail(bytes)).unwrap_or_default());
    said.iter().filter(|said| !said.is_empty()).fold(message, |message, said| message + "\n" + said)
}

/// What the operation's `compare` makes of the two observations, if it has one.
fn observed_changes(acting: &Acting, second: &Verification) -> Result<Option<Vec<Change>>, NoValue> {
    let (Some(compare), Some(after)) = (acting.step.function("compare")?, &second.decision.seen) else {
        return Ok(None);
    };
    let Some(changes) = compare.call::<Option<Table>>((&acting.step.args, acting.before.seen.clone(), after))? else {
        return Ok(None);
    };
    Ok(Some(listed(Some(changes))?.iter().map(shown_change).collect::<mlua::Result<_>>()?))
}

fn learn(expected: &Value, found: &Value, learnt: &mut Vec<(Value, Value)>) {
    match expected {
        Value::Unknown(_) if !found.is_nil() => learnt.push((expected.clone(), found.clone())),
        Value::Map(map) => map.iter().for_each(|(key, inner)| learn(inner, found.get(key), learnt)),
        _ => {}
    }
}

/// Without the values that stay unknown.
fn resolve(value: &Value, learnt: &[(Value, Value)]) -> Value {
    match value {
        Value::Unknown(_) => {
            learnt.iter().find(|(unknown, _)| unknown == value).map(|(_, found)| found.clone()).unwrap_or_default()
        }
        Value::Map(map) => Value::map(map.iter().map(|(key, inner)| (key, resolve(inner, learnt)))),
        other => other.clone(),
    }
}
