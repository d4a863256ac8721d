//! Which calls can travel with a step. Each is planned on what the ones before it will leave.

use std::sync::Arc;

use super::worker::{ReadyStep, Worker};
use crate::engine::observe::{Action, ChangeSet, Decision, PlannedState, decide};
use crate::model::{Call, Step, Verdict};
use crate::shell::Record;
use crate::value::Value;

/// These bound how much is under way when the user interrupts.
const MOST_CALLS: usize = 128;
const MOST_BYTES: u64 = 8 << 20;

/// Adds calls from the start of `later` to `steps`, which has one. The last of them acts.
///
/// The host goes on unless it refuses a change, so a step is followed only if its second look
/// can be foreseen to find it right.
pub fn add_followers(worker: &mut Worker, steps: &mut Vec<ReadyStep>, later: &[Arc<Call>]) {
    let has_jobs = worker.observer.session.records().any(|record| matches!(record, Record::Job(_)));
    let (mut state, mut bytes) = (PlannedState::default(), 0);
    let foresee = |state: &PlannedState, call: &Call, step: &Step| {
        let mut view = worker.observer.view(state, &call.settings.context);
        view.present = without_guesses;
        let decision = decide(&mut view, call, step);
        (view.pending.is_empty() && view.doubt.is_none() && !view.volatile).then_some(decision)
    };
    for call in later.iter().take(MOST_CALLS - 1).take_while(|call| is_plain(call) && !has_jobs) {
        let (Some(last), Ok(step)) = (steps.last(), &call.step) else { break };
        if let Some(set) = last.before.change_set() {
            if !is_plain(&last.call) || !is_only_files(set) {
                break;
            }
            set.apply(&mut state, &last.call, false);
            bytes += set.file_actions().filter_map(|action| Some(action.written()?.size())).sum::<u64>();
            if bytes > MOST_BYTES || !foresee(&state, &last.call, &last.step).is_some_and(|after| is_right(&after)) {
                break;
            }
        }
        let Some(before) = foresee(&state, call, step) else { break };
        match &before.verdict {
            Ok(Verdict::Right(_)) if !before.observation.as_ref().is_some_and(|seen| seen.has_recheck()) => {}
            Ok(Verdict::Act(set)) if is_only_files(set) && worker.plan_check.allows(call, false) => {}
            _ => break,
        }
        worker.secret_files.note(call, &before.read);
        steps.push(ReadyStep { call: call.clone(), step: step.clone(), index: 0, before });
    }
    steps.truncate(steps.iter().rposition(|step| step.before.change_set().is_some()).map_or(0, |last| last + 1));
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

/// Its result needs no more than the one rule.
fn is_plain(call: &Call) -> bool {
    let settings = &call.settings;
    let is_judged = settings.has_own_change_test() || settings.until.is_some() || settings.refresh.is_some();
    let is_once = settings.retries == 0 && !settings.dry_run;
    // The second look at its last part may not be all that such a call's results need.
    let reads_more = |step: &Step| step.has_results && step.has_steps;
    !is_judged && is_once && call.is_local() && call.step.as_ref().is_ok_and(|step| !reads_more(step))
}

/// It has only file actions whose whole effect the read-back shows, and no test of its own that could fail it.
fn is_only_files(set: &ChangeSet) -> bool {
    let is_shown = |action: &Action| {
        let effects = action.as_file().map_or(&[][..], |action| &action.effects);
        !effects.is_empty() && effects.iter().all(|effect| !effect.unknown_below && effect.shared_inode().is_none())
    };
    set.actions.iter().all(is_shown)
        && set
            .changes
            .iter()
            .all(|change| change.expect.is_empty() && change.verify.is_none() && change.changed_if.is_none())
}

fn is_right(decision: &Decision) -> bool {
    decision.change_set().map_or(decision.verdict.is_ok(), ChangeSet::is_only_actions)
}
