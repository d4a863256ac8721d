//! The plan pass. It only reads.

mod call_plan;
mod conflicts;
mod evaluation;
mod findings;
mod merge;
mod prefetch;

use std::sync::Arc;

use evaluation::Evaluation;
pub(super) use prefetch::stage_entry;

use super::peers::{Awaited, Peers, Stage};
use super::secrecy::SecretFiles;
use super::session::HostSession;
use super::task::TaskKey;
use super::{Run, Stop};
use crate::event::{HostOutcome, Operation, Status};

pub struct HostPlan {
    pub operations: Vec<(TaskKey, Arc<Operation>)>,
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
    pub(super) secret_files: SecretFiles,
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

/// The script is evaluated twice at most: with every unknown result true, then false.
/// The only errors are the script's own, and an interruption.
pub async fn plan_host(run: &Arc<Run>, session: &mut HostSession, peers: &dyn Peers) -> Result<HostPlan, Stop> {
    let first = Evaluation::run(run, session, peers, true).await?;
    let second = match first.assumptions.is_empty() || !first.is_alive() {
        true => None,
        false => Some(Evaluation::run(run, session, peers, false).await?),
    };
    let plan = merge::host_plan(first, second, session.shell.round_trips());
    if let Some(recorder) = &run.recorder {
        recorder.conceal(plan.secret_files.clone());
        recorder.add_texts(session).await;
    }
    session.end_pass();
    Ok(plan)
}
