//! Which calls can travel with a step. Each is planned on what the ones before it will leave.

use std::sync::Arc;

use super::long_commands::is_long;
use super::ownership;
use super::result::CallResult;
use super::worker::{ReadyStep, Worker};
use crate::engine::observe::{Action, ChangeSet, Decision, MOST_STEPS, Observer, PlannedState, decide};
use crate::model::{Call, Expected, Step, Verdict};
use crate::shell::Record;
use crate::value::Value;

/// These bound how much is under way when the user interrupts.
const MOST_CALLS: usize = 128;
const MOST_COMMANDS: usize = 64;
const MOST_BYTES: u64 = 8 << 20;

/// Adds calls from the start of `later` to `steps` and `results`, which have one each. The last of them acts.
///
/// The host goes on unless a change or its postcondition fails. So a step without one is followed only if its second
/// look can be foreseen to find it right.
pub fn add_followers(
    worker: &mut Worker,
    steps: &mut Vec<ReadyStep>,
    results: &mut Vec<CallResult>,
    later: &[Arc<Call>],
) {
    let has_jobs = worker.observer.session.records().any(|record| matches!(record, Record::Job(_)));
    let (mut state, mut bytes, mut commands, mut has_unknown) = (PlannedState::default(), 0, 0, false);
    for call in later.iter().take(MOST_CALLS - 1).take_while(|call| call.is_plain() && !has_jobs) {
        let Some(last) = steps.last() else { break };
        if let Some(set) = last.before.change_set() {
            if !last.call.is_plain() || !(is_only_files(set) || is_checked(&last.call, set)) {
                break;
            }
            set.apply(&mut state, &last.call, false);
            bytes += set.file_actions().filter_map(|action| Some(action.written()?.size())).sum::<u64>();
            commands += set.actions.iter().filter_map(Action::as_command).count();
            has_unknown |= set.expectations().any(|(_, it)| matches!(it, Expected::Value(new) if new.holds_unknown()));
            let will_be_right = || foresee(&worker.observer, &state, &last.call, &last.step).is_some_and(is_right);
            if bytes > MOST_BYTES || commands > MOST_COMMANDS || is_only_files(set) && !will_be_right() {
                break;
            }
        }
        let Some(next) = only_step(worker, &state, call).filter(|_| !worker.awaits_services(call, None)) else { break };
        // Whatever the host picks for an unknown, such as a new id, may be what a later step found to be free. Only a
        // precondition can tell.
        let may_follow = match &next.before.verdict {
            Ok(Verdict::Act(set)) => {
                (is_checked(call, set) || is_only_files(set) && !has_unknown)
                    && worker.plan_check.allows(call, false)
                    && !worker.awaits_services(call, Some(set))
            }
            Ok(_) => !has_unknown && !next.before.observation.as_ref().is_some_and(|seen| seen.has_recheck()),
            Err(_) => false,
        };
        let mut result = CallResult::default();
        // It meets an error of its `owns` again when its own turn comes.
        if !may_follow || ownership::note_step(&worker.observer, (call, &next.step), &next.before, &mut result).is_err()
        {
            break;
        }
        steps.push(next);
        results.push(result);
    }
    steps.truncate(steps.iter().rposition(|step| step.before.change_set().is_some()).map_or(0, |last| last + 1));
    results.truncate(steps.len());
}

/// Nothing if it takes a read, or something that is in doubt.
fn foresee(observer: &Observer, state: &PlannedState, call: &Call, step: &Step) -> Option<Decision> {
    let mut view = observer.view(state, &call.settings.context);
    view.present = without_guesses;
    let decision = decide(&mut view, call, step);
    (view.pending.is_empty() && view.doubt.is_none() && !view.volatile).then_some(decision)
}

/// The step that the call comes to, unless it has several.
fn only_step(worker: &mut Worker, state: &PlannedState, call: &Arc<Call>) -> Option<ReadyStep> {
    let mut step = call.step.clone().ok()?;
    for index in 0..MOST_STEPS {
        let before = foresee(&worker.observer, state, call, &step)?;
        worker.secret_files.note(call, &before.read);
        match &before.verdict {
            Ok(Verdict::Steps(parts)) if parts.len() > 1 => break,
            Ok(Verdict::Steps(parts)) => step = parts.first()?.clone(),
            _ => return Some(ReadyStep { call: call.clone(), step, index, before }),
        }
    }
    None
}

/// Only the host can give a written file its time, or a new one its inode. An operation that reads one fails
/// here, and so is decided once the steps above have run.
fn without_guesses(value: Value) -> Value {
    let unusable = || Value::unusable("a step above has yet to run");
    match &value {
        Value::Unknown(_) => unusable(),
        Value::List(items) => Value::list(items.iter().cloned().map(without_guesses)),
        Value::Map(map) => Value::map(map.iter().map(|(name, field)| {
            let is_made_up = name == "inode" && value.get("is_new").is_truthy();
            (name, if is_made_up { unusable() } else { without_guesses(field.clone()) })
        })),
        _ => value,
    }
}

/// It has only file actions whose whole effect the read-back shows, and no test of its own that could fail it.
fn is_only_files(set: &ChangeSet) -> bool {
    set.actions.iter().all(is_shown) && set.expectations().next().is_none() && !has_own_test(set)
}

fn is_checked(call: &Call, set: &ChangeSet) -> bool {
    let is_brief = |action: &Action| match action.as_command() {
        Some(spec) => !is_long(call, set, spec) && !spec.has_unknown_word,
        None => is_shown(action),
    };
    set.is_checked_by_host() && set.actions.iter().all(is_brief) && !has_own_test(set)
}

fn is_shown(action: &Action) -> bool {
    let effects = action.as_file().map_or(&[][..], |action| &action.effects);
    !effects.is_empty() && effects.iter().all(|effect| !effect.unknown_below && effect.shared_inode().is_none())
}

fn has_own_test(set: &ChangeSet) -> bool {
    set.changes.iter().any(|change| change.verify.is_some() || change.changed_if.is_some())
}

fn is_right(decision: Decision) -> bool {
    decision.change_set().map_or(decision.verdict.is_ok(), ChangeSet::is_only_actions)
}
