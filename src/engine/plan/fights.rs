//! Finds operations that undo each other, by planning each again on the host as the script leaves it.

use std::sync::Arc;

use crate::engine::Stop;
use crate::engine::decide::{Verdict, decide};
use crate::engine::facts::{Gap, Wants};
use crate::engine::forecast::Forecast;
use crate::engine::site::Site;
use crate::engine::task::Task;
use crate::engine::work::Change;
use crate::script::api::Step;

/// A link that a later operation makes can lead an earlier one to files that nothing has read.
const MOST_FETCHES: usize = 4;

pub async fn find(site: &mut Site<'_>, forecast: &Forecast, steps: &[(Arc<Task>, Step)]) -> Result<Vec<String>, Stop> {
    let may_be_undone = |task: &Task| task.call.handler.is_none() && Some(&task.origin) < forecast.latest.as_ref();
    let mut open: Vec<_> = steps.iter().filter(|(task, _)| may_be_undone(task)).collect();
    let mut warnings = Vec::new();
    for _ in 0..MOST_FETCHES {
        let mut wants = Wants::default();
        open.retain(|(task, step)| match second_run(site, forecast, task, step) {
            Ok(warning) => {
                warnings.extend(warning);
                false
            }
            Err(wanted) => {
                wants.add(wanted.harmless());
                true
            }
        });
        if wants.is_empty() {
            break;
        }
        site.machine.fetch(site.script, wants).await?;
    }
    Ok(warnings)
}

/// A warning if a later operation leaves this one wrong, or else what must be read to tell.
fn second_run(site: &Site, forecast: &Forecast, task: &Task, step: &Step) -> Result<Option<String>, Wants> {
    let mut view = site.view(forecast, &task.options.context);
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
        Err(Gap::Refused(why) | Gap::Missing(why)) if is_sure => {
            Some(format!("{both} undo each other, so the next run will fail: {why}"))
        }
        Err(Gap::Wanted) => return Err(view.wants),
        _ => None,
    })
}
