//! Finds operations that undo each other, by planning each again on the host as the script leaves it.

use std::sync::Arc;

use crate::engine::Stop;
use crate::engine::decide::{Verdict, decide};
use crate::engine::facts::{NoValue, PendingReads};
use crate::engine::observer::Observer;
use crate::engine::planned_state::PlannedState;
use crate::engine::task::Task;
use crate::engine::work::Change;
use crate::script::api::Step;

/// A link that a later operation makes can lead an earlier one to files that nothing has read.
const MOST_FETCHES: usize = 4;

pub async fn find(
    observer: &mut Observer<'_>,
    state: &PlannedState,
    steps: &[(Arc<Task>, Step)],
) -> Result<Vec<String>, Stop> {
    let may_be_undone = |task: &Task| task.call.handler.is_none() && Some(&task.origin) < state.latest.as_ref();
    let mut open: Vec<_> = steps.iter().filter(|(task, _)| may_be_undone(task)).collect();
    let mut warnings = Vec::new();
    for _ in 0..MOST_FETCHES {
        let mut pending = PendingReads::default();
        open.retain(|(task, step)| match second_run(observer, state, task, step) {
            Ok(warning) => {
                warnings.extend(warning);
                false
            }
            Err(wanted) => {
                pending.add(wanted.harmless());
                true
            }
        });
        if pending.is_empty() {
            break;
        }
        observer.session.fetch(observer.script, pending).await?;
    }
    Ok(warnings)
}

/// A warning if a later operation leaves this one wrong, or else what must be read to tell.
fn second_run(
    observer: &Observer,
    state: &PlannedState,
    task: &Task,
    step: &Step,
) -> Result<Option<String>, PendingReads> {
    let mut view = observer.view(state, &task.options.context);
    let verdict = decide(&mut view, task, step).verdict;
    let Some(rival) = view.author.filter(|author| *author > task.origin) else { return Ok(None) };
    let (both, is_sure) = (format!("{} and {}", task.call.source, rival.source), view.doubt.is_none());
    Ok(match verdict {
        Ok(Verdict::Act(work)) => match work.state_changes().min_by_key(|change| change.maybe.is_some()) {
            Some(Change { shown, maybe: None, .. }) if is_sure => {
                Some(format!("{both} undo each other on {}, so the next run will change the host again", shown.target))
            }
            // A command in doubt is no sign of a fight. A file action is, unless two ids match by chance.
            Some(Change { shown, maybe, .. }) if maybe.is_none() || !work.runs_commands() => {
                Some(format!("{both} may undo each other on {}; only execution can tell", shown.target))
            }
            _ => None,
        },
        Err(NoValue::Refused(why) | NoValue::Missing(why)) if is_sure => {
            Some(format!("{both} undo each other, so the next run will fail: {why}"))
        }
        Err(NoValue::Pending) => return Err(view.pending),
        _ => None,
    })
}
