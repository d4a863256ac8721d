//! What the engine adds to a change for people.

use super::Action;
use super::inputs::change_inputs;
use crate::engine::facts::View;
use crate::engine::files;
use crate::engine::task::Task;
use crate::event::{self, ChangeKind, EVERY_TIME};
use crate::shell::Detail;
use crate::value::Value;

/// Fills in what the operation left to the engine: the target, a file's attributes and its diff.
pub fn describe(view: &mut View, task: &Task, change: &mut event::Change, actions: &[Action]) {
    let file_actions =
        || actions.iter().filter_map(|action| if let Action::File(action) = action { Some(action) } else { None });
    let main = file_actions().filter(|action| action.written().is_some()).last().or(file_actions().next_back());
    if change.target.is_empty() {
        change.target = match (main, actions.first()) {
            (Some(action), _) => action.named.display().to_string(),
            (_, Some(Action::Run(spec, _))) => spec.shown(),
            _ => task.call.label.to_string(),
        };
    }
    if let Some(action) = main.filter(|action| !action.effects.is_empty()) {
        let lacks_content = files::show(change, action, task.options.diff, task.secret, &task.run.diffs);
        if let Some((path, _)) = action.written().filter(|_| lacks_content) {
            // Without it there is only no diff.
            if let Ok(read) = view.files(None).locate(path, false, Detail::Content) {
                let action = action.with_before(read.node);
                (change.before, change.after) = (Value::Nil, Value::Nil);
                files::show(change, &action, task.options.diff, task.secret, &task.run.diffs);
            }
        }
    }
    // The old entry is gone by the time of the action that makes the new one.
    if change.action == ChangeKind::Replace && change.before.is_nil() {
        let mut at_target = file_actions().filter(|action| main.is_some_and(|main| main.named == action.named));
        if let Some(old) = at_target.find_map(|action| action.before.as_deref()) {
            change.before = files::attributes(Some(old)).into();
        }
    }
    if task.run.keeps_inputs {
        // A diff says all that happens to its file, whatever else the file holds by then.
        let whole_diff = change.diff.as_ref().is_some_and(|diff| !diff.contains(crate::value::Secret::LABEL));
        change.hidden = change_inputs(view, task, actions, main.filter(|_| whole_diff));
    }
}

/// A change that has been made is spoken of in the past.
#[derive(Clone, Copy)]
pub enum Tense {
    Present,
    Past,
}

pub fn default_reason(change: &event::Change, tense: Tense) -> String {
    let mut names: Vec<&str> = change.after.as_map().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    if change.diff.is_some() {
        names.insert(0, "content");
    }
    let target = &change.target;
    let (is_absent, is_present, differs) = match tense {
        Tense::Present if names.len() > 1 => ("does not exist", "exists", "differ"),
        Tense::Present => ("does not exist", "exists", "differs"),
        Tense::Past => ("did not exist", "existed", "differed"),
    };
    match change.action {
        ChangeKind::Create => format!("{target} {is_absent}"),
        ChangeKind::Delete => format!("{target} {is_present}"),
        ChangeKind::Run => EVERY_TIME.to_owned(),
        _ if names.is_empty() => format!("{target} {differs}"),
        _ => format!("{} of {target} {differs}", names.join(", ")),
    }
}
