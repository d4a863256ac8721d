//! What a step that failed had changed by then.

use crate::engine::files::{self, PlannedFileAction};
use crate::engine::observe::{ChangeSet, Decision};
use crate::engine::shared::Run;
use crate::event::{Change, ChangeKind};
use crate::model::{Call, Verdict};
use crate::value::Value;

/// The planned changes, as far as the verdict after the failure no longer wants them.
pub fn achieved(set: &ChangeSet, after: &Decision) -> Vec<Change> {
    let wanted: Vec<_> = match &after.verdict {
        Ok(Verdict::Act(still)) => still.state_changes().map(|change| &change.shown).collect(),
        Ok(Verdict::Right(_)) => Vec::new(),
        _ => return Vec::new(),
    };
    let planned = set.state_changes().map(|change| &change.shown);
    let done = planned.filter_map(|change| match wanted.iter().find(|rest| rest.target == change.target) {
        Some(rest) => done_part(change, rest),
        None => Some(change.clone()),
    });
    done.collect()
}

fn done_part(planned: &Change, rest: &Change) -> Option<Change> {
    let diff = planned.diff.clone().filter(|_| rest.diff.is_none());
    let attributes = |value: &Value, keep: &dyn Fn(&str) -> bool| {
        let kept = value.as_map().into_iter().flatten().filter(|(key, _)| keep(key));
        files::or_nil(kept.map(|(key, value)| (key.clone(), value.clone())).collect())
    };
    let is_done = |key: &str| rest.before.get(key).is_nil() && rest.after.get(key).is_nil();
    let (before, after) = (attributes(&planned.before, &is_done), attributes(&planned.after, &is_done));
    match (planned.action, rest.action) {
        (ChangeKind::Replace, ChangeKind::Create) => {
            Some(Change { action: ChangeKind::Delete, after: Value::Nil, diff: None, ..planned.clone() })
        }
        (ChangeKind::Create | ChangeKind::Replace, ChangeKind::Update) => {
            Some(Change { after, diff, ..planned.clone() })
        }
        (ChangeKind::Update, ChangeKind::Update) if diff.is_some() || !after.is_nil() => {
            Some(Change { before, after, diff, ..planned.clone() })
        }
        _ => None,
    }
}

/// The first `count` file actions, which the host confirmed, such as the folders above a file that it then refused.
pub fn file_actions(run: &Run, call: &Call, set: &ChangeSet, count: usize) -> Vec<Change> {
    let shown = |done: &PlannedFileAction| {
        let action = match (&done.before, &done.effects.first()?.node) {
            (None, _) => ChangeKind::Create,
            (_, None) => ChangeKind::Delete,
            _ => ChangeKind::Update,
        };
        let mut change = Change::new(action, done.named.display().to_string());
        files::show(&mut change, done, call, &run.diffs);
        Some(change)
    };
    set.file_actions().take(count).filter_map(shown).collect()
}
