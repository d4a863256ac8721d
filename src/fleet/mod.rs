//! Many hosts: parallelism, stages and delegation.

mod board;
mod exchange;
mod execution;
mod handle;
mod lineup;
mod meeting;
mod pass;
mod planning;
mod rendezvous;
mod slots;
mod stage;

use std::sync::Arc;

use tokio::task::JoinSet;

use crate::engine::{HostPlan, HostSession, Run};
use crate::inventory::{Host, Loader};
use crate::shell::ScriptId;
use crate::shell::history::RunInfo;
use slots::Slots;

/// Shows the plan of the hosts that a reloaded inventory adds, and says whether to go on. It may block.
pub type Reviewer = Arc<dyn Fn() -> Result<(), String> + Send + Sync>;

pub struct Fleet {
    run: Arc<Run>,
    slots: Arc<Slots>,
    loader: Loader,
    hosts: Vec<Arc<Host>>,
    /// For the hosts' histories. An undo has none, since it is no run to be undone in its turn.
    info: Option<Arc<RunInfo>>,
}

/// A host between its plan and its execution.
pub struct Member {
    session: HostSession,
    plan: HostPlan,
    joins_at: Option<usize>,
    /// Its share of the open files, while its connection is idle.
    parked: Option<slots::Parked>,
}

pub struct Plan(Vec<Member>);

impl Plan {
    pub fn has_work(&self) -> bool {
        self.0.iter().any(|member| member.plan.has_work())
    }
}

impl Fleet {
    pub fn new(run: Arc<Run>, loader: Loader, hosts: Vec<Arc<Host>>, parallel: usize) -> Self {
        let shard = loader.shard.map(|shard| (shard.index, shard.count));
        let info = || Arc::new(RunInfo::new(run.script_path.clone(), ScriptId::clone(&run.project.script_id), shard));
        Self { info: run.undo.is_none().then(info), run, slots: Arc::new(Slots::new(parallel)), loader, hosts }
    }

    /// Goes on with only the hosts that `choose` gives. Returns how many there were.
    pub fn narrow(&mut self, choose: impl FnOnce(&[Arc<Host>]) -> Vec<Arc<Host>>) -> usize {
        let chosen = choose(&self.hosts);
        std::mem::replace(&mut self.hosts, chosen).len()
    }

    /// Does one thing on every host. In inventory order; `None` where it was interrupted first.
    pub async fn each<T, F>(&self, work: impl Fn(Arc<Run>, HostSession) -> F) -> Vec<(Arc<Host>, Option<T>)>
    where
        T: Send + 'static,
        F: Future<Output = T> + Send + 'static,
    {
        let mut tasks = JoinSet::new();
        for (index, host) in self.hosts.iter().enumerate() {
            let slot = self.slots.take().await;
            if self.run.check_stop().is_err() {
                break;
            }
            let work = work(self.run.clone(), self.run.session(host.clone()));
            tasks.spawn(async move {
                let _slot = slot;
                (index, work.await)
            });
        }
        let mut results: Vec<_> = self.hosts.iter().map(|host| (host.clone(), None)).collect();
        while let Some(joined) = tasks.join_next().await {
            if let Ok((index, result)) = joined {
                results[index].1 = Some(result);
            }
        }
        results
    }
}
