//! Joins the two evaluations of a script into one plan. What they disagree on may change.

use std::collections::HashMap;

use super::findings::{Findings, PlannedCall};
use crate::engine::stop::Stop;
use crate::event::Status;
use crate::model::{is_part_of, same_changes};
use crate::source::Source;
use crate::value::Value;

/// Gives a note if the host fails on only one of the two paths.
pub fn join(found: &mut Findings, second: Findings) -> Option<String> {
    let fails = |findings: &Findings| matches!(findings.stop, Some(Stop::Failed(_)));
    let one_sided = fails(found) != fails(&second);
    let failure = found.stop.iter().chain(&second.stop).find(|stop| one_sided && matches!(stop, Stop::Failed(_)));
    let note = failure.map(|stop| format!("the host may fail: {}", stop.message()));
    let stops =
        found.stop.take().into_iter().chain(second.stop).filter(|stop| !(one_sided && matches!(stop, Stop::Failed(_))));
    found.stop = stops.min_by_key(|stop| matches!(stop, Stop::PlanEnded(_)));

    let first_guess = found.assumptions.first().map(|(_, source)| source.clone()).unwrap_or_default();
    found.operations = interleave(std::mem::take(&mut found.operations), second.operations, &first_guess);
    if second.stages.len() > found.stages.len() {
        found.stages = second.stages;
    }
    found.strays.retain(|stray| second.strays.iter().any(|other| other.job.key == stray.job.key));
    found.lacks_ownership |= second.lacks_ownership;
    found.involves_others |= second.involves_others;
    found.handlers.add(second.handlers);
    found.open_lines.extend(second.open_lines);
    found.awaited.extend(second.awaited);
    found.read_below_command = found.read_below_command.take().or(second.read_below_command);
    found.error_while_absent = found.error_while_absent.take().or(second.error_while_absent);
    found.rescued = found.rescued.take().or(second.rescued);
    found.recovery.extend(second.recovery);
    found.secret_files.add(second.secret_files);
    note
}

/// Keeps script order: what only the second reached goes before the next call that both did.
fn interleave(first: Vec<PlannedCall>, second: Vec<PlannedCall>, first_guess: &Source) -> Vec<PlannedCall> {
    let places: HashMap<_, _> = first.iter().enumerate().map(|(index, planned)| (planned.key, index)).collect();
    let (mut twins, mut before, mut waiting) = (HashMap::new(), HashMap::new(), Vec::new());
    for planned in second {
        match places.get(&planned.key) {
            Some(index) => {
                before.insert(*index, std::mem::take(&mut waiting));
                twins.insert(*index, planned);
            }
            None => waiting.push(uncertain(planned, first_guess)),
        }
    }
    let mut merged = Vec::new();
    for (index, planned) in first.into_iter().enumerate() {
        merged.extend(before.remove(&index).unwrap_or_default());
        merged.push(match twins.remove(&index) {
            Some(twin) if agree(&planned, &twin) => planned,
            Some(twin) if does_more(&planned, &twin) => planned,
            Some(twin) if does_more(&twin, &planned) => twin,
            Some(twin) => either(planned, twin, first_guess),
            None => uncertain(planned, first_guess),
        });
    }
    merged.extend(waiting);
    merged
}

fn agree(one: &PlannedCall, other: &PlannedCall) -> bool {
    one.record.status == other.record.status && same_changes(&one.record.changes, &other.record.changes)
}

/// It changes on both paths, as a restart does whether or not a reload must come first.
fn does_more(one: &PlannedCall, other: &PlannedCall) -> bool {
    [one, other].iter().all(|planned| planned.record.status == Status::WillChange)
        && is_part_of(&other.record.changes, &one.record.changes)
}

/// A call that both evaluations reached, with different results. Nothing that it might do is left out.
fn either(first: PlannedCall, second: PlannedCall, first_guess: &Source) -> PlannedCall {
    let is_covered = |one: &PlannedCall, by: &PlannedCall| is_part_of(&one.record.changes, &by.record.changes);
    let (fuller, other) =
        if is_covered(&first, &second) && !is_covered(&second, &first) { (second, first) } else { (first, second) };
    let mut merged = uncertain(fuller, first_guess);
    let record = &mut merged.record;
    let mut alternatives = other.record.changes;
    alternatives.retain(|change| !is_part_of(std::slice::from_ref(change), &record.changes));
    if !alternatives.is_empty() {
        record.reason = format!("{}, which decides between these changes", record.reason).into();
        record.changes.extend(alternatives);
    }
    let inputs = [&other.record.inputs, &record.inputs].into_iter().filter_map(Value::as_map).flatten();
    record.inputs = Value::map(inputs.map(|(name, input)| (name, input.clone())));
    merged
}

fn uncertain(mut planned: PlannedCall, first_guess: &Source) -> PlannedCall {
    let record = &mut planned.record;
    let waits = format!("waits on {}", planned.after_guess.as_ref().unwrap_or(first_guess));
    record.reason = record.error.take().map_or(waits.clone(), |error| format!("{waits}: {error}")).into();
    (record.status, record.ignored, record.is_unconditional) = (Status::MayChange, false, false);
    planned
}
