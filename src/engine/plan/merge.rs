//! Joins the two evaluations of a script into one plan. What they disagree on may change.

use std::collections::HashMap;
use std::sync::Arc;

use super::HostPlan;
use super::findings::{Findings, Planned};
use crate::engine::Stop;
use crate::engine::run::{is_part_of, same_changes};
use crate::event::Status;
use crate::text::count;
use crate::value::Value;

pub fn host_plan(mut found: Findings, second: Option<Findings>, round_trips: u32) -> HostPlan {
    let mut notes = Vec::new();
    let mut lines: Vec<Arc<str>> = found.assumptions.iter().map(|(_, source)| source.clone()).collect();
    let mut may_be_incomplete = lines.len() > 1;
    if let Some(second) = second {
        may_be_incomplete |= second.assumptions.len() > 1;
        lines.extend(second.assumptions.iter().map(|(_, source)| source.clone()));
        notes.extend(join(&mut found, second));
    }
    if let Some(first) = lines.first().filter(|_| may_be_incomplete) {
        notes.push(format!("the plan may be incomplete from {first}: the script branches on several unknown results"));
    }
    if let Some((read, command)) = &found.read_below_command {
        may_be_incomplete = true;
        notes.push(format!("the plan may be incomplete from {read}: it reads a fact that {command} may change"));
    }
    if let Some(line) = &found.rescued {
        may_be_incomplete = true;
        notes.push(format!("the plan does not show the `rescue` that runs if {line} fails"));
    }
    if let Some((command, right)) = &found.checked_again {
        notes.push(format!("{} will be checked again after {command}", count(*right, "no-change operation")));
    }
    notes.extend(found.old_debts.iter().map(|name| format!("the handler \"{name}\" is owed since an earlier run")));
    if found.old_jobs > 0 {
        notes.push(format!("a run will collect {} that an earlier one left", count(found.old_jobs, "job")));
    }
    let ended_early = matches!(found.stop, Some(Stop::PlanEnded(_)));
    notes.extend(found.stop.iter().filter(|_| ended_early).map(|stop| stop.message().to_owned()));

    let (whole, alive) = (found.stop.is_none(), found.is_alive());
    let may_come_up = matches!(found.stop, Some(Stop::Unreachable { transient: true, .. }));
    let mut outcome = Stop::outcome(&found.stop.map_or(Ok(()), Err), round_trips);
    (outcome.notes, outcome.ended_early, outcome.may_be_incomplete) = (notes, ended_early, may_be_incomplete);
    let operations = found.operations.into_iter().map(|mut planned| {
        found.secret_files.conceal(&mut planned.record.changes);
        (planned.key, Arc::new(planned.record))
    });
    HostPlan {
        operations: operations.collect(),
        outcome,
        stages: found.stages,
        whole,
        alive,
        may_come_up,
        unfinished: ended_early || !found.old_debts.is_empty() || found.old_jobs > 0,
        involves_others: found.involves_others,
        awaited: found.awaited,
        secret_files: found.secret_files,
    }
}

/// Gives a note if the host fails on only one of the two paths.
fn join(found: &mut Findings, second: Findings) -> Option<String> {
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
    found.involves_others |= second.involves_others;
    found.awaited.extend(second.awaited);
    found.read_below_command = found.read_below_command.take().or(second.read_below_command);
    found.rescued = found.rescued.take().or(second.rescued);
    found.secret_files.add(second.secret_files);
    note
}

/// Keeps script order: what only the second reached goes before the next call that both did.
fn interleave(first: Vec<Planned>, second: Vec<Planned>, first_guess: &str) -> Vec<Planned> {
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

fn agree(one: &Planned, other: &Planned) -> bool {
    one.record.status == other.record.status && same_changes(&one.record.changes, &other.record.changes)
}

/// It changes on both paths, as a restart does whether or not a reload must come first.
fn does_more(one: &Planned, other: &Planned) -> bool {
    [one, other].iter().all(|planned| planned.record.status == Status::WillChange)
        && is_part_of(&other.record.changes, &one.record.changes)
}

/// A call that both evaluations reached, with different results. Nothing that it might do is left out.
fn either(first: Planned, second: Planned, first_guess: &str) -> Planned {
    let is_covered = |one: &Planned, by: &Planned| is_part_of(&one.record.changes, &by.record.changes);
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
    let inputs = [&other.record.hidden, &record.hidden].into_iter().filter_map(Value::as_map).flatten();
    record.hidden = Value::map(inputs.map(|(name, input)| (name, input.clone())));
    merged
}

fn uncertain(mut planned: Planned, first_guess: &str) -> Planned {
    let record = &mut planned.record;
    let waits = format!("waits on {}", planned.after_guess.as_deref().unwrap_or(first_guess));
    record.reason = record.error.take().map_or(waits.clone(), |error| format!("{waits}: {error}")).into();
    (record.status, record.ignored) = (Status::MayChange, false);
    planned
}
