//! One host's plan, from one or two evaluations of the script.

use std::sync::Arc;

use super::evaluation::{Premises, evaluate};
use super::findings::{Findings, PlannedCall};
use super::merge::join;
use super::pruning;
use crate::engine::peers::{Awaited, Peers};
use crate::engine::records::strays::Stray;
use crate::engine::records::work;
use crate::engine::secrecy::SecretFiles;
use crate::engine::session::{Forecast, HostSession};
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::event::{HostOutcome, Operation, Status};
use crate::model::{CallKey, HandlerOutline, Pruning, Stage};
use crate::source::Source;
use crate::text::count;
use crate::value::Value;

#[derive(Default)]
pub struct HostPlan {
    pub operations: Vec<(CallKey, Arc<Operation>)>,
    pub(in crate::engine) open_lines: Vec<Source>,
    pub outcome: HostOutcome,
    pub stages: Vec<Stage>,
    /// The script was followed to its end.
    pub whole: bool,
    /// The host took part in the plan, so it can be executed.
    pub alive: bool,
    /// It could not be reached for a reason that may pass.
    pub may_come_up: bool,
    /// It owes a handler, or something else is left for execution although no operation changes.
    pub unfinished: bool,
    /// What it does depends on other hosts, or theirs on it.
    pub involves_others: bool,
    pub awaited: Vec<Awaited>,
    pub(in crate::engine) strays: Vec<Stray>,
    pub(in crate::engine) handlers: HandlerOutline,
    pub(in crate::engine) pruning: Pruning,
    pub(in crate::engine) secret_files: SecretFiles,
}

impl HostPlan {
    pub fn has_work(&self) -> bool {
        let pending = |record: &Operation| matches!(record.status, Status::WillChange | Status::MayChange);
        self.alive && (self.unfinished || self.operations.iter().any(|(_, record)| pending(record)))
    }

    /// Most hosts of a fleet give the same record for the same line, so one copy serves them all.
    pub fn share_records(&mut self, other: &Self) {
        for ((_, own), (_, theirs)) in self.operations.iter_mut().zip(&other.operations) {
            // Equal contents may differ in being secret, so what changes is kept apart.
            if own.changes.is_empty() && own == theirs {
                *own = theirs.clone();
            }
        }
        self.operations.shrink_to_fit();
    }
}

/// With every unknown result true, and then false if the script read one.
async fn evaluate_both_ways(
    run: &Run,
    session: &mut HostSession,
    peers: &dyn Peers,
    pruning: Option<&Pruning>,
) -> Result<(Findings, Option<Findings>), Stop> {
    let first = evaluate(run, session, peers, Premises { guess: true, pruning }).await?;
    let has_guessed = !first.assumptions.is_empty() && first.is_alive();
    let second =
        if has_guessed { Some(evaluate(run, session, peers, Premises { guess: false, pruning }).await?) } else { None };
    Ok((first, second))
}

/// The only errors are the script's own, and an interruption.
pub async fn plan_script(run: &Run, session: &mut HostSession, peers: &dyn Peers) -> Result<HostPlan, Stop> {
    session.forecast = Forecast::default();
    let (mut first, mut second) = evaluate_both_ways(run, session, peers, None).await?;
    let (mut pruning, mut notes) = (Pruning::default(), Vec::new());
    if !session.resources.is_empty() && first.is_alive() && run.undo.is_none() {
        let found = Vec::from_iter([&first].into_iter().chain(&second));
        match Box::pin(pruning::decide(run, session, peers, &found)).await {
            Ok(decided) => (pruning, notes) = decided,
            Err(Stop::Interrupted) => return Err(Stop::Interrupted),
            Err(stop) => (first.stop, second) = (Some(stop), None),
        }
    }
    if !pruning.removed_keys().is_empty() {
        (first, second) = Box::pin(evaluate_both_ways(run, session, peers, Some(&pruning))).await?;
    }
    first.lacks_ownership |= !pruning.is_empty();
    let forecast = std::mem::take(&mut first.forecast);
    let mut plan = HostPlan { pruning, ..host_plan(first, second, session.shell.round_trips()) };
    plan.outcome.notes.extend(notes);
    if session.undo.is_none() && work::is_left(session) {
        plan.unfinished = true;
        plan.outcome.notes.push("a run will remove the work folder that an interrupted one left".to_owned());
    }
    if session.undo.is_none() {
        if session.shell.has_unconfirmed_block() {
            plan.unfinished = true;
            plan.outcome.may_be_incomplete = true;
            let note =
                "a run will first revert a guarded block that no login confirmed, and then look at its files anew";
            plan.outcome.notes.push(note.into());
        }
        plan.handlers = plan.handlers.of_repeated();
    }
    run.source.end_plan(session, &plan.secret_files).await;
    session.end_pass();
    if plan.has_work() || plan.involves_others {
        session.forecast = forecast;
    }
    Ok(plan)
}

fn host_plan(mut found: Findings, second: Option<Findings>, round_trips: u32) -> HostPlan {
    let mut notes = Vec::new();
    let mut lines: Vec<_> = found.assumptions.iter().map(|(_, source)| source.clone()).collect();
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
        notes.push(format!("the plan does not show the `rescue` that runs if {line} fails"));
    }
    if let Some((command, right)) = &found.checked_again {
        notes.push(format!("{} will be checked again after {command}", count(*right, "no-change operation")));
    }
    notes.extend(found.owed_earlier.iter().map(|name| format!("the handler \"{name}\" is owed since an earlier run")));
    let failures =
        found.strays.iter().filter_map(|stray| Some(format!("a run will fail: {stray}, {}", stray.job.failure()?)));
    notes.extend(failures);
    if !found.strays.is_empty() {
        notes.push(format!("a run will collect {} that an earlier one left", count(found.strays.len(), "job")));
    }
    if found.lacks_memo {
        notes.push(
            "a run will record what it found, such as the address of a download, and change nothing by that".into(),
        );
    }
    let changes = |planned: &PlannedCall| matches!(planned.record.status, Status::WillChange | Status::MayChange);
    if found.lacks_ownership && !found.operations.iter().any(changes) {
        notes.push("a run will record what the `owned` blocks now own, and change nothing by that".into());
    }
    let plan_end = if let Some(Stop::PlanEnded(end)) = &found.stop { Some(end.clone()) } else { None };
    notes.extend(plan_end.iter().map(|end| format!("the plan ends at {end}")));
    notes.extend(
        found.error_while_absent.iter().map(|error| format!("if it stays absent, the host fails with {error}")),
    );

    let (whole, alive, ended_early) = (found.stop.is_none(), found.is_alive(), plan_end.is_some());
    let may_come_up = matches!(found.stop, Some(Stop::Unreachable { transient: true, .. }));
    let outcome = Stop::outcome(&found.stop.map_or(Ok(()), Err), round_trips);
    let operations = found.operations.into_iter().map(|mut planned| {
        found.secret_files.conceal(&mut planned.record.changes);
        (planned.key, Arc::new(planned.record))
    });
    HostPlan {
        operations: operations.collect(),
        open_lines: found.open_lines,
        outcome: HostOutcome {
            notes,
            ended_early,
            plan_end,
            may_be_incomplete,
            recovery: Value::list(found.recovery),
            ..outcome
        },
        stages: found.stages,
        whole,
        alive,
        may_come_up,
        unfinished: ended_early
            || found.lacks_memo
            || found.lacks_ownership
            || !found.owed_earlier.is_empty()
            || !found.strays.is_empty()
            || found.has_jobs_elsewhere,
        involves_others: found.involves_others,
        awaited: found.awaited,
        strays: found.strays,
        handlers: found.handlers,
        pruning: Pruning::default(),
        secret_files: found.secret_files,
    }
}
