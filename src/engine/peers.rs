//! What one host's evaluation needs of the others.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::{FuturesOrdered, StreamExt};
use tokio::sync::{Mutex, Semaphore};

use super::Stop;
use super::context::Options;
use super::observer::Observer;
use super::planned_state::PlannedState;
use super::session::HostSession;
use super::task::{Place, Task};
use crate::event::{HostName, Operation};
use crate::script::api::{Fact, Reading, Script, Selector};
use crate::value::Value;

/// For the whole run, since these connections come out of the reserve of open files.
const MOST_READ_AHEAD: usize = 10;

/// A second connection to a host, shared by all that work on it from afar, one at a time.
pub type SharedSession = Arc<Mutex<HostSession>>;

#[derive(Clone)]
pub struct Stage {
    pub name: String,
    pub options: Value,
    pub source: Arc<str>,
}

impl Stage {
    pub fn reloads(&self) -> bool {
        self.options.get("reload_inventory").is_truthy()
    }

    /// As for `--limit`.
    pub fn hosts(&self) -> String {
        let hosts = self.options.get("hosts");
        let terms: Vec<_> = hosts.items().iter().map(Value::to_string).collect();
        if hosts.is_nil() { "all".to_owned() } else { terms.join(",") }
    }

    /// Whether it makes a host wait for others, or depend on how they fare.
    pub fn orders_hosts(&self, is_at_top: bool) -> bool {
        !is_at_top || ["serial", "max_fail", "reload_inventory"].iter().any(|key| self.options.get(key).is_truthy())
    }
}

/// A group or host that a line names, and that only a reloaded inventory can bring.
#[derive(Clone)]
pub struct Awaited {
    /// The index of the last stage above the line that reloads.
    pub reload: usize,
    pub source: Arc<str>,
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
    /// The result's fields.
    pub fields: Value,
}

pub trait Peers: Sync {
    /// The machines that an `_on` names.
    fn sessions(&self, target: &str) -> Result<Vec<SharedSession>, String>;

    /// After work on one of those, closes its connection if too many are open.
    fn release<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, ()>;

    /// The index of the first stage that this host joins, if it came with a reloaded inventory.
    fn joins_at(&self) -> Option<usize>;

    /// Whether this host is one of the stage's. The outer error is in its options; the inner one is
    /// an unknown group, which a reloaded inventory may yet bring.
    fn takes_part(&self, stage: &Stage) -> Result<Result<bool, String>, String>;

    /// Waits until the hosts are through with what is above, and this host's batch is due.
    fn enter_stage<'a>(&'a self, stage: Stage, session: &'a mut HostSession) -> BoxFuture<'a, Result<bool, Stop>>;

    /// After a stage that reloads the inventory, waits until that is done.
    fn leave_stage<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, Result<(), Stop>>;

    /// For a host that has come to the end of its script: lets the others go on, and waits for their end.
    fn outlast<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, ()>;

    /// For a line that orders or joins the work of all hosts. Refuses it in a shard.
    fn need_whole_fleet(&self, source: &str) -> Result<(), Stop>;

    /// An earlier host's result, or `None` if this host is to run the operation and `share` it.
    /// A success from before `since` does not count.
    fn run_once(&self, place: Place, since: Option<Instant>) -> BoxFuture<'_, Option<Arc<RunOnceResult>>>;

    fn share(&self, place: Place, shared: RunOnceResult);
}

/// The values, or why a host that answered could not give them.
pub type Answered = Result<Value, Stop>;

/// Another host's facts, as that host stands.
pub async fn read_other(peers: &dyn Peers, script: &Script, reading: &Reading<Fact>) -> Result<Answered, Stop> {
    read_from_afar(peers, script, reading, None).await
}

/// Reads from several hosts at once, so that `read_other` finds the facts at hand.
pub async fn read_ahead(peers: &dyn Peers, script: &Script, readings: &[Reading<Fact>]) -> Result<(), Stop> {
    static TURNS: Semaphore = Semaphore::const_new(MOST_READ_AHEAD);
    let (mut waiting, mut under_way, mut result) = (readings.iter(), FuturesOrdered::new(), Ok(()));
    loop {
        let room = if result.is_ok() { MOST_READ_AHEAD - under_way.len() } else { 0 };
        for reading in waiting.by_ref().take(room) {
            under_way.push_back(read_from_afar(peers, script, reading, Some(&TURNS)));
        }
        // None is dropped halfway, which would end a connection that others share.
        let Some(read) = under_way.next().await else { return result };
        result = result.and(read.map(drop));
    }
}

async fn read_from_afar(
    peers: &dyn Peers,
    script: &Script,
    reading: &Reading<Fact>,
    turns: Option<&Semaphore>,
) -> Result<Answered, Stop> {
    let (mut values, placed) = (Ok(Vec::new()), |stop: Stop| stop.elsewhere(&reading.host).at(&reading.source));
    for shared in peers.sessions(&reading.host).map_err(Stop::Failed)? {
        let mut session = shared.lock().await;
        let _turn = OptionFuture::from(turns.map(Semaphore::acquire)).await;
        let context = Options::new(&Value::Nil, &session.host.data).context;
        let mut observer = Observer { script, session: &mut session };
        let read = observer.read(&PlannedState::default(), &context, &reading.facts).await;
        let read = read.map(|(read, _)| read.map_err(|no_value| placed(observer.explain(no_value, &reading.source))));
        peers.release(&mut session).await;
        values = read.map_err(placed)?;
    }
    Ok(values.map(Value::list))
}

pub async fn refresh_other(peers: &dyn Peers, script: &Script, reading: &Reading<Selector>) -> Result<(), Stop> {
    for shared in peers.sessions(&reading.host).map_err(Stop::Failed)? {
        let mut session = shared.lock().await;
        let context = Options::new(&Value::Nil, &session.host.data).context;
        let refreshed = Observer { script, session: &mut session }.refresh(&context, &reading.facts).await;
        refreshed.map_err(|stop| stop.elsewhere(&reading.host).at(&reading.source))?;
    }
    Ok(())
}

impl RunOnceResult {
    /// The record of a host that did not run the operation itself.
    pub fn as_seen_by(&self, task: &Task) -> Operation {
        let Operation { status, error, ignored, failure, .. } = self.record.clone();
        let reason = format!("it runs once, on {}", self.host);
        Operation { error, ignored, failure, on: vec![self.host.clone()], ..task.record(status, &reason) }
    }
}
