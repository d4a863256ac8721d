//! Finds operations that undo each other, by planning each again on the host as the script leaves it.

use std::sync::Arc;

use crate::engine::decide::{Verdict, decide};
use crate::engine::forecast::Forecast;
use crate::engine::site::Site;
use crate::engine::task::Task;
use crate::script::api::Step;

pub fn find(site: &Site, forecast: &Forecast, steps: &[(Arc<Task>, Step)]) -> Vec<String> {
    let undone =
        steps.iter().filter(|(task, _)| task.call.handler.is_none() && Some(&task.origin) < forecast.latest.as_ref());
    let fights = undone.filter_map(|(task, step)| {
        let mut view = site.view(forecast, &task.options.context);
        let verdict = decide(&mut view, task, step).verdict;
        let rival = view.author.filter(|author| *author > task.origin && view.doubt.is_none())?;
        let Ok(Verdict::Act(work)) = verdict else { return None };
        let target = &work.state_changes().next()?.shown.target;
        Some(format!(
            "{} and {} undo each other on {target}, so every run will change the host",
            task.call.source, rival.source
        ))
    });
    fights.collect()
}
