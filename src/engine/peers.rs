//! What one host's evaluation needs of the others.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;

use super::session::{HostSession, SharedSession};
use super::stop::Stop;
use crate::event::{HostName, Operation};
use crate::model::{Call, PeerRequest, ResultFields, RunOnceKey, Stage};
use crate::source::Source;
use crate::value::Value;

/// A group or host that a line names, and that only a reloaded inventory can bring.
#[derive(Clone)]
pub struct Awaited {
    /// The index of the last stage above the line that reloads.
    pub reload: usize,
    pub source: Source,
    pub name: String,
    /// It is a stage's `hosts`, and not an `_on`.
    pub is_pattern: bool,
}

/// What the host that ran a `_run_once` operation tells the rest.
pub struct RunOnceResult {
    pub host: HostName,
    pub started: Instant,
    pub ended: Instant,
    pub record: Operation,
    pub fields: ResultFields,
    /// In a plan: it acts whenever it is called, since nothing on the host tells whether it is needed.
    pub acts_every_time: bool,
}

impl RunOnceResult {
    /// The record of a host that did not run the operation itself.
    pub fn as_seen_by(&self, call: &Call) -> Operation {
        let Operation { status, error, ignored, failure, .. } = self.record.clone();
        let reason = format!("it runs once, on {}", self.host);
        Operation { error, ignored, failure, on: vec![self.host.clone()], ..call.report(status, vec![reason.into()]) }
    }

    pub fn stop(&self) -> Option<Stop> {
        self.record.error.clone().map(|error| Stop::Failed(error).elsewhere(&self.host))
    }
}

/// How a host's script ended, for the hosts that read what it published.
#[derive(Clone, Copy, PartialEq)]
pub enum ScriptEnd {
    Finished,
    Failed,
    /// A plan cannot tell what it does from there on.
    Unknown,
}

pub trait Peers: Sync {
    /// The hosts that an `_on` names.
    fn sessions(&self, target: &str) -> Result<Vec<SharedSession>, String>;

    /// After work on one of those, closes its connection if too many are open.
    fn release<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, ()>;

    /// The index of the first stage that this host joins, if it came with a reloaded inventory.
    fn joins_at(&self) -> Option<usize>;

    /// Whether this host is one of the stage's. The outer error is in its options; the inner one is
    /// an unknown group, which a reloaded inventory may yet bring.
    fn takes_part(&self, stage: &Stage) -> Result<Result<bool, String>, String>;

    /// Whether the stage's `serial` splits its hosts, as the inventory has them.
    fn has_batches(&self, stage: &Stage) -> bool;

    /// Waits until the hosts are through with what is above, and this host's batch is due.
    fn enter_stage<'a>(&'a self, stage: Stage, session: &'a mut HostSession) -> BoxFuture<'a, Result<bool, Stop>>;

    /// After a stage that reloads the inventory, waits until that is done.
    fn leave_stage<'a>(&'a self, had_operations: bool, session: &'a mut HostSession)
    -> BoxFuture<'a, Result<(), Stop>>;

    /// For a line below a stage: waits until all batches are through, and fails if the stage stopped.
    fn await_end_of_stage<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, Result<(), Stop>>;

    /// For a handler's `_run_once` call: waits until the other hosts at work have made their changes.
    /// The connection of `idle` may be closed meanwhile.
    fn await_changes<'a>(&'a self, idle: Option<&'a mut HostSession>) -> BoxFuture<'a, ()>;

    /// For a host that has come to the end of its script: lets the others go on, and waits for their end.
    fn await_others<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, ()>;

    /// For a line that orders or joins the work of all hosts. Refuses it in a shard.
    fn need_whole_fleet(&self, source: &Source) -> Result<(), Stop>;

    /// An earlier host's result, or `None` if this host is to run the operation and `share` it.
    /// A success from before `since` does not count.
    fn run_once(&self, key: RunOnceKey, since: Option<Instant>) -> BoxFuture<'_, Option<Arc<RunOnceResult>>>;

    fn share(&self, key: RunOnceKey, shared: RunOnceResult);

    /// In a plan: settles the batches of the stage with this index, which a run does as its hosts arrive.
    fn line_up(&self, index: usize, stage: &Stage);

    /// In a plan: the script has passed this many starts and ends of stages.
    fn cross(&self, boundaries: usize);

    /// In a plan: only the first evaluation publishes, so others need not wait for more.
    fn end_publishing(&self, end: ScriptEnd);

    /// It may wait for other hosts, and then holds no slot.
    fn exchange<'a>(
        &'a self,
        request: &'a PeerRequest,
        session: &'a mut HostSession,
    ) -> BoxFuture<'a, Result<Value, Stop>>;

    fn stop_rollout(&self, why: String);

    /// The answer to the script's `stage`.
    fn stage_entry(&self, index: usize, takes_part: bool) -> Value {
        let first = self.joins_at().unwrap_or(0);
        let (is_inside, joins_below) = (takes_part && index >= first, index + 1 == first);
        Value::map([("is_inside", is_inside.into()), ("joins_below", joins_below.into())])
    }
}
