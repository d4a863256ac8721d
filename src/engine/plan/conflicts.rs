//! Finds operations that undo each other, by planning each again on the host as the script leaves it.

use std::sync::Arc;

use crate::engine::observe::{Observer, PlannedState, decide};
use crate::engine::pending::PendingReads;
use crate::engine::stop::Stop;
use crate::model::{Call, ChangeTerms, Fact, NoValue, Origin, Step, Verdict};

/// A link that a later operation makes can lead an earlier one to files that nothing has read.
const MOST_FETCHES: usize = 4;

struct Conflict {
    text: String,
    /// The later line.
    rival: Origin,
    is_sure: bool,
    /// The operation says that its user meant both lines to hold. Otherwise the later wins, on every run.
    is_harmful: bool,
}

type Steps = [(Arc<Call>, Step)];

/// Gives the warnings.
pub async fn find(observer: &mut Observer<'_>, state: &PlannedState, steps: &Steps) -> Result<Vec<String>, Stop> {
    let conflicts = all(observer, state, steps).await?.into_iter();
    conflicts.map(|it| if it.is_harmful { Err(Stop::Script(it.text)) } else { Ok(it.text) }).collect()
}

/// For a script whose removals are its last calls but for handlers.
pub async fn is_undone_by_removal(
    observer: &mut Observer<'_>,
    state: &PlannedState,
    steps: &Steps,
) -> Result<bool, Stop> {
    let Some(first) = steps.iter().position(|(call, _)| call.pruned_key().is_some()) else { return Ok(false) };
    let mut removals = steps[first..].iter().filter(|(call, _)| &*call.operation == "owned.server.user");
    if removals.any(|(removal, _)| takes_acting_user(observer, state, removal, &steps[..first])) {
        return Ok(true);
    }
    let conflicts = all(observer, state, &steps[..first]).await?;
    Ok(conflicts.iter().any(|conflict| conflict.is_sure && conflict.rival >= steps[first].0.origin))
}

/// A call needs the user whom it becomes, although it observes nothing of that. The removal of one has read them all.
fn takes_acting_user(observer: &Observer, state: &PlannedState, removal: &Call, steps: &Steps) -> bool {
    let read = |state: &PlannedState| {
        observer.view(state, &removal.settings.context).read(&Fact::named("server.users", Vec::new()))
    };
    let (Ok(before), Ok(after)) = (read(&PlannedState::default()), read(state)) else { return false };
    let mut acting = steps.iter().filter_map(|(call, _)| call.settings.context.identity.user());
    acting.any(|user| !before.get(user).is_nil() && after.get(user).is_nil())
}

async fn all(observer: &mut Observer<'_>, state: &PlannedState, steps: &Steps) -> Result<Vec<Conflict>, Stop> {
    let may_be_undone =
        |call: &Call| call.is_met_again() && !call.is_conditional && Some(&call.origin) < state.latest.as_ref();
    let mut open: Vec<_> = steps.iter().filter(|(call, _)| may_be_undone(call)).collect();
    let mut conflicts = Vec::new();
    for _ in 0..MOST_FETCHES {
        let mut pending = PendingReads::default();
        open.retain(|(call, step)| match second_run(observer, state, call, step) {
            Ok(conflict) => {
                conflicts.extend(conflict);
                false
            }
            Err(wanted) => {
                pending.add(wanted.harmless());
                true
            }
        });
        if pending.is_empty()
            || !observer.session.fetch(observer.script, pending, open.first().map(|(call, _)| call.source())).await?
        {
            break;
        }
    }
    Ok(conflicts)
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
    let (both, mut is_sure) = (format!("{} and {}", call.source(), rival.source), view.doubt.is_none());
    let warning = match verdict {
        Ok(Verdict::Act(set)) => {
            match set.state_changes().map(|it| (&it.shown, &**it)).min_by_key(|(_, it)| it.maybe.is_some()) {
                Some((shown, ChangeTerms { maybe: None, if_undone: Some(advice), .. })) if is_sure => {
                    let text = format!("{both} undo each other on {}; {advice}", shown.target);
                    return Ok(Some(Conflict { text, rival, is_sure, is_harmful: true }));
                }
                Some((shown, ChangeTerms { maybe: None, .. })) if is_sure => Some(format!(
                    "{both} undo each other on {}, so the next run will change the host again",
                    shown.target
                )),
                // A command in doubt is no sign of a conflict. A file action is, unless two ids match by chance.
                Some((shown, ChangeTerms { maybe, .. })) if maybe.is_none() || !set.runs_commands() => {
                    is_sure = false;
                    Some(format!("{both} may undo each other on {}; only execution can tell", shown.target))
                }
                _ => None,
            }
        }
        Err(NoValue::Refused(why) | NoValue::Missing(why)) if is_sure => {
            Some(format!("{both} undo each other, so the next run will fail: {why}"))
        }
        Err(NoValue::Pending) => return Err(view.pending),
        _ => None,
    };
    Ok(warning.map(|text| Conflict { text, rival, is_sure, is_harmful: false }))
}
