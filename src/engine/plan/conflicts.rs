//! Finds operations that undo each other, by planning each again on the host as the script leaves it.

use std::sync::Arc;

use crate::engine::observe::{Observer, PlannedState, decide};
use crate::engine::pending::PendingReads;
use crate::engine::stop::Stop;
use crate::model::{Call, ChangeSpec, NoValue, Step, Verdict};

/// A link that a later operation makes can lead an earlier one to files that nothing has read.
const MOST_FETCHES: usize = 4;

enum Conflict {
    /// The later line wins, on every run.
    Wasteful(String),
    /// The operation says that its user meant both lines to hold.
    Harmful(String),
}

pub async fn find(
    observer: &mut Observer<'_>,
    state: &PlannedState,
    steps: &[(Arc<Call>, Step)],
) -> Result<Vec<String>, Stop> {
    let may_be_undone = |call: &Call| call.handler().is_none() && Some(&call.origin) < state.latest.as_ref();
    let mut open: Vec<_> = steps.iter().filter(|(call, _)| may_be_undone(call)).collect();
    let mut warnings = Vec::new();
    let mut refusal = None;
    for _ in 0..MOST_FETCHES {
        let mut pending = PendingReads::default();
        open.retain(|(call, step)| match second_run(observer, state, call, step) {
            Ok(conflict) => {
                match conflict {
                    Some(Conflict::Wasteful(warning)) => warnings.push(warning),
                    Some(Conflict::Harmful(why)) => drop(refusal.get_or_insert(why)),
                    None => {}
                }
                false
            }
            Err(wanted) => {
                pending.add(wanted.harmless());
                true
            }
        });
        if pending.is_empty() || !observer.session.fetch(observer.script, pending).await? {
            break;
        }
    }
    refusal.map_or(Ok(warnings), |why| Err(Stop::Script(why)))
}

/// How a later operation leaves this one wrong, or else what must be read to tell.
fn second_run(
    observer: &Observer,
    state: &PlannedState,
    call: &Call,
    step: &Step,
) -> Result<Option<Conflict>, PendingReads> {
    let mut view = observer.view(state, &call.settings.context);
    let verdict = decide(&mut view, call, step).verdict;
    let Some(rival) = view.author.filter(|author| *author > call.origin) else { return Ok(None) };
    let (both, is_sure) = (format!("{} and {}", call.source(), rival.source), view.doubt.is_none());
    let warning = match verdict {
        Ok(Verdict::Act(set)) => match set.state_changes().min_by_key(|change| change.maybe.is_some()) {
            Some(ChangeSpec { shown, maybe: None, if_undone: Some(advice), .. }) if is_sure => {
                return Ok(Some(Conflict::Harmful(format!("{both} undo each other on {}; {advice}", shown.target))));
            }
            Some(ChangeSpec { shown, maybe: None, .. }) if is_sure => {
                Some(format!("{both} undo each other on {}, so the next run will change the host again", shown.target))
            }
            // A command in doubt is no sign of a conflict. A file action is, unless two ids match by chance.
            Some(ChangeSpec { shown, maybe, .. }) if maybe.is_none() || !set.runs_commands() => {
                Some(format!("{both} may undo each other on {}; only execution can tell", shown.target))
            }
            _ => None,
        },
        Err(NoValue::Refused(why) | NoValue::Missing(why)) if is_sure => {
            Some(format!("{both} undo each other, so the next run will fail: {why}"))
        }
        Err(NoValue::Pending) => return Err(view.pending),
        _ => None,
    };
    Ok(warning.map(Conflict::Wasteful))
}
