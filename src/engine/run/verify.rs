//! The second half of the one rule: observe again, and compare. An exit code proves nothing.

use super::partial;
use super::result::{CallResult, StepResult, Trouble, add_output};
use super::worker::ReadyStep;
use crate::engine::command::tail;
use crate::engine::observe::{ChangeSet, Decision, Observer, PlannedState, View, decide};
use crate::engine::records::memos;
use crate::engine::stop::Stop;
use crate::event::{Change, ChangeKind};
use crate::model::{Expected, Fact, NoValue, Reason, Selector, Tense, default_reason, output_value};
use crate::script::api::Script;
use crate::value::Value;

/// The second look at a step.
struct Verification {
    decision: Decision,
    differs: bool,
    /// What each unknown value in `expect` turned out to be.
    learnt: Vec<(Value, Value)>,
}

/// A plain action is not judged by what it observed, so that `unless` is not run twice.
pub fn looks_again(set: &ChangeSet) -> bool {
    set.changes.iter().any(|change| change.shown.action != ChangeKind::Run || change.watch || change.verify.is_some())
}

/// The second look reads it only if the operation still asks for it, or nothing else shows a difference.
pub fn is_costly(script: &Script, fact: &Fact) -> bool {
    matches!(fact, Fact::Named(named) if script.is_costly(named))
}

fn look_again(view: &mut View, step: &ReadyStep, set: &ChangeSet) -> Verification {
    let (decision, mut differs, mut learnt) = (decide(view, &step.call, &step.step), false, Vec::new());
    let (costly, cheap): (Vec<_>, Vec<_>) = step.before.read.iter().partition(|(it, _)| is_costly(view.script, it));
    for (fact, before) in cheap {
        differs |= view.read(fact).is_ok_and(|after| after != *before);
    }
    differs = differs || costly.iter().any(|(fact, before)| view.read(fact).is_ok_and(|after| after != *before));
    for (selector, expected) in set.expectations() {
        if let (Selector::One(fact), Expected::Value(expected)) = (selector, expected)
            && expected.holds_unknown()
        {
            learn(expected, &view.read(fact).unwrap_or_default(), &mut learnt);
        }
    }
    Verification { decision, differs, learnt }
}

/// Adds what came of a step to its call's `result`.
pub async fn verify(
    observer: &mut Observer<'_>,
    step: &ReadyStep,
    set: &ChangeSet,
    mut said: StepResult,
    result: &mut CallResult,
) -> Result<(), Trouble> {
    let (call, mut second) = (&step.call, None);
    // A change that has nothing to run must still be found made.
    said.executed |= set.actions.is_empty() && said.trouble.is_none() && looks_again(set);
    if matches!(said.trouble, None | Some(Trouble::Stop(Stop::Failed(_)))) && said.executed && looks_again(set) {
        let look = |view: &mut View| look_again(view, step, set);
        let looked = observer.fresh(&PlannedState::default(), call.site(), None, look).await;
        said.may_have_changed |= looked.is_err();
        said.note(looked.map(|looked| second = Some(looked.value)));
    }
    result.executed |= said.executed;
    result.refreshed.append(&mut said.refreshed);
    if let Some(conflict @ Trouble::Conflict(_)) = said.trouble {
        // The next plan will find these right, and not speak of them.
        result.changed |= said.files_done > 0;
        result.changes.extend(partial::file_actions(observer.run, call, set, said.files_done));
        return Err(conflict);
    }
    let out = output_value(&said.output.clone().unwrap_or_default());
    add_output(&mut result.output, said.output);
    result.failure = said.failure;
    result.is_opaque |= said.executed && set.is_opaque;
    result.intended.extend(set.shown());

    let after = second.as_ref().and_then(|second| second.decision.observation.as_ref());
    let differs = second.as_ref().is_some_and(|second| second.differs);
    // The host's word for an action counts only where a later one failed.
    let files_done = if said.trouble.is_some() || differs { said.files_done } else { 0 };
    let explain = |why| Trouble::Stop(observer.explain(why, call.source()));
    let judged = said.trouble.map_or_else(|| judge(observer.script, set, second.as_ref(), &out).map_err(explain), Err);
    let missed_the_start = result.resumed && set.changes.iter().any(|change| change.watch);
    let changed = judged.as_ref().map_or(differs || files_done > 0, |changed| *changed || missed_the_start);
    result.changed |= changed;
    result.may_have_changed |= judged.is_err() && after.is_none() && (said.may_have_changed || said.files_done > 0);
    result.reasons.push(reason(set, judged.as_ref().ok().copied().filter(|_| !missed_the_start)));
    // The user's own test may yet call it changed.
    if changed || (judged.is_ok() && call.settings.has_own_change_test()) {
        let compared =
            step.before.observation.as_ref().zip(after).map(|(before, after)| before.compare(observer.script, after));
        let mut done: Vec<_> = match &second {
            _ if judged.is_ok() => set.shown().collect(),
            Some(second) if differs => partial::achieved(set, &second.decision),
            _ => Vec::new(),
        };
        if done.is_empty() {
            done = partial::file_actions(observer.run, call, set, files_done);
        }
        let learnt = second.as_ref().map_or(&[][..], |second| &second.learnt);
        done.iter_mut().for_each(|change| change.after = resolve(&change.after, learnt));
        let mut done = compared.transpose().map_err(explain)?.flatten().unwrap_or(done);
        // This way round, a tree's many changes are not copied.
        done.splice(..0, result.changes.drain(..));
        result.changes = done;
    }
    judged?;
    let Some(second) = second else { return Ok(()) };
    let memo = memos::wanted(observer.script, observer.session, &second.decision, step.before.observation.as_ref());
    if let Some(memo) = memo.map_err(explain)? {
        memos::write(observer.session, memo);
    }
    Ok(())
}

/// An action that watches for a difference says what it found, in place of why it ran.
fn reason(set: &ChangeSet, changed: Option<bool>) -> Reason {
    match (set.changes.as_slice(), changed) {
        ([only], Some(true)) if only.watch => format!("{}: there was news", only.shown.target).into(),
        ([only], Some(false)) if only.watch => format!("{}: nothing new", only.shown.target).into(),
        _ => set.reason(Tense::Past),
    }
}

/// Whether the step changed the host; an error if it left the host wrong.
fn judge(script: &Script, set: &ChangeSet, second: Option<&Verification>, out: &Value) -> Result<bool, NoValue> {
    if let Some(Verification { decision, .. }) = second {
        let still = decision.change_set().and_then(|still| still.state_changes().next());
        match (&decision.verdict, still) {
            (Err(why), _) if decision.observation.is_none() || !set.is_only_actions() => return Err(why.clone()),
            (_, Some(change)) if !set.is_only_actions() => return Err(will_not_converge(&change.shown, out)),
            _ => {}
        }
    }
    let mut changed = false;
    for change in &set.changes {
        if let Some((verify, after)) =
            change.verify.as_ref().zip(second.and_then(|it| it.decision.observation.as_ref()))
        {
            after.verify(script, verify, out)?;
        }
        changed |= match &change.changed_if {
            Some(test) => script.test(test, out)?,
            None if change.watch || change.shown.action != ChangeKind::Run => second.is_some_and(|it| it.differs),
            None => true,
        };
    }
    Ok(changed)
}

fn will_not_converge(change: &Change, out: &Value) -> NoValue {
    let difference = default_reason(change, Tense::Present).into_text();
    let mut message = format!("it ran without an error, but the host is still wrong: {difference}");
    if !change.before.is_nil() && !change.after.is_nil() {
        message += &format!(" ({} instead of {})", change.before, change.after);
    }
    let said = ["stdout", "stderr"].into_iter().filter_map(|stream| Some(tail(out.get(stream).as_bytes()?)));
    NoValue::Refused(said.filter(|said| !said.is_empty()).fold(message, |message, said| message + "\n" + &said))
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
        Value::Map(map) if value.holds_unknown() => {
            Value::map(map.iter().map(|(key, inner)| (key, resolve(inner, learnt))))
        }
        other => other.clone(),
    }
}
