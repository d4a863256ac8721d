//! The hosts of one pass, and the connections that they share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};

use super::Fleet;
use super::board::Board;
use super::lineup::Lineup;
use super::rendezvous::IsBlocked;
use super::slots::{Parked, Slots};
use super::stage::Rollout;
use crate::engine::{Awaited, HostSession, Run, RunOnceResult, SharedSession, Stop};
use crate::event::HostName;
use crate::inventory::Host;
use crate::model::{CallKey, RunOnceKey, Stage};
use crate::shell::history::RunInfo;

#[derive(Default)]
pub struct HostProgress {
    /// How many stage boundaries the host has reached; the greatest number once it has finished.
    pub position: usize,
    pub ran_once: HashMap<CallKey, Arc<RunOnceResult>>,
}

impl HostProgress {
    pub fn result_at(&self, key: RunOnceKey) -> Option<&Arc<RunOnceResult>> {
        key.iter().find_map(|half| self.ran_once.get(half))
    }
}

/// What hosts tell the execution pass, by the number of their handle.
pub enum Signal {
    Arrived(usize, Box<Stage>, oneshot::Sender<Result<bool, Stop>>),
    Left {
        handle: usize,
        had_operations: bool,
    },
    /// It has come to a handler's `_run_once` call, and waits for the others' changes.
    Met(usize, oneshot::Sender<()>),
    /// It waits for an earlier host's `_run_once` result, or for another's progress.
    Blocked(usize, IsBlocked),
    RunOnceFailed(Arc<str>),
    StopRollout(String),
    Finished {
        handle: usize,
        failed: bool,
    },
}

pub struct PassState {
    pub run: Arc<Run>,
    pub slots: Arc<Slots>,
    /// `None` in a plan, where no host waits at a stage.
    pub signals: Option<mpsc::UnboundedSender<Signal>>,
    pub is_shard: bool,
    info: Option<Arc<RunInfo>>,
    /// How many stages all hosts are through with, and why nothing below them may run.
    pub stages_done: watch::Sender<(usize, Option<Stop>)>,
    /// Every host has come to the end of its script, or has stopped.
    pub all_ended: watch::Sender<bool>,
    pub handles: Mutex<Vec<(HostName, watch::Receiver<HostProgress>)>>,
    pub board: Board,
    /// By the number of stage boundaries above.
    pub lineups: Mutex<HashMap<usize, Arc<Lineup>>>,
    /// The host that each has last waited for.
    pub waits: Mutex<HashMap<HostName, (HostName, IsBlocked)>>,
    sessions: Mutex<HashMap<HostName, (Arc<Host>, SharedSession)>>,
    pub parked: Mutex<HashMap<HostName, Parked>>,
    stage_hosts: Mutex<HashMap<String, Arc<HashSet<HostName>>>>,
}

impl PassState {
    pub fn new(fleet: &Fleet, signals: Option<mpsc::UnboundedSender<Signal>>) -> Arc<Self> {
        let (stages_done, all_ended, handles, sessions, parked, stage_hosts) = Default::default();
        let (run, slots, info) = (fleet.run.clone(), fleet.slots.clone(), fleet.info.clone());
        let is_shard = fleet.loader.shard.is_some_and(|shard| shard.count > 1);
        Arc::new(Self {
            run,
            slots,
            signals,
            is_shard,
            info,
            stages_done,
            all_ended,
            handles,
            board: Board::default(),
            lineups: Mutex::default(),
            waits: Mutex::default(),
            sessions,
            parked,
            stage_hosts,
        })
    }

    pub fn stage_hosts(&self, pattern: &str) -> Result<Arc<HashSet<HostName>>, String> {
        let mut known = self.stage_hosts.lock();
        if let Some(hosts) = known.get(pattern) {
            return Ok(hosts.clone());
        }
        let hosts =
            self.run.project.inventory().select(pattern).map_err(|why| format!("the stage's `hosts`: {why}"))?;
        let hosts = Arc::new(hosts.iter().map(|host| host.name.clone()).collect::<HashSet<_>>());
        known.insert(pattern.to_owned(), hosts.clone());
        Ok(hosts)
    }

    pub fn hosts_of(&self, stage: &Stage) -> Result<Arc<HashSet<HostName>>, String> {
        if stage.members.is_nil() {
            return self.stage_hosts(&stage.hosts);
        }
        // `hosts` then only tells one list from another.
        let mut known = self.stage_hosts.lock();
        Ok(known.entry(format!("\0{}", stage.hosts)).or_insert_with(|| Arc::new(members(stage).collect())).clone())
    }

    /// The stage's hosts of those `present`, in their batches.
    pub fn line_up(&self, stage: &Stage, mut present: Vec<HostName>) -> Result<Lineup, String> {
        let (rollout, hosts) = (Rollout::parse(stage)?, self.hosts_of(stage)?);
        present.retain(|host| hosts.contains(host));
        if !stage.members.is_nil() {
            let mut selected = HashSet::<_>::from_iter(self.board.hosts().to_vec());
            present = members(stage).filter(|host| selected.remove(host)).collect();
        }
        Ok(Lineup::new(present, |number, total| rollout.batch(number, total)))
    }

    /// Outside a stage, all hosts are one batch.
    pub fn lineup_at(&self, boundaries: usize) -> Arc<Lineup> {
        let all = || Arc::new(Lineup::new(self.board.hosts().to_vec(), |_, total| total));
        self.lineups.lock().entry(boundaries).or_insert_with(all).clone()
    }

    /// Whether the host waits for one that waits for it, perhaps through others.
    pub fn waits_in_a_circle(&self, host: &HostName) -> bool {
        let waits = self.waits.lock();
        let awaited =
            |waiter: &&HostName| waits.get(*waiter).filter(|(_, is_blocked)| is_blocked()).map(|(other, _)| other);
        std::iter::successors(awaited(&host), awaited).take(waits.len()).any(|other| other == host)
    }

    /// Refuses a name that the inventory still lacks.
    pub fn check_awaited<'a>(&self, awaited: impl IntoIterator<Item = &'a Awaited>) -> Result<(), Stop> {
        let inventory = self.run.project.inventory();
        awaited.into_iter().try_for_each(|Awaited { source, name, is_pattern, .. }| {
            let found = match is_pattern {
                true => self.stage_hosts(name).map(drop),
                false => inventory.resolve(name).map(drop).map_err(|why| format!("`_on`: {why}")),
            };
            found.map_err(|why| Stop::Script(format!("{source}: {why}")))
        })
    }

    pub fn forget_stage_hosts(&self) {
        self.stage_hosts.lock().clear();
    }

    pub fn session(&self, host: Arc<Host>) -> HostSession {
        let mut session = self.run.session(host);
        session.shell.history.run.clone_from(&self.info);
        session
    }

    /// A reloaded inventory may have given the name to another host.
    pub fn shared_session(&self, host: &Arc<Host>) -> SharedSession {
        let mut sessions = self.sessions.lock();
        if let Some((_, session)) =
            sessions.get(&host.name).filter(|(known, _)| known.target.is_same_place(&host.target))
        {
            return session.clone();
        }
        let session = self.session(host.clone()).shared();
        sessions.insert(host.name.clone(), (host.clone(), session.clone()));
        session
    }

    fn shared_sessions(&self) -> Vec<SharedSession> {
        self.sessions.lock().values().map(|(_, session)| session.clone()).collect()
    }

    /// Other hosts' facts are read afresh in each stage.
    pub async fn expire_facts(&self) {
        for session in self.shared_sessions() {
            session.lock().await.cache.expire_all();
        }
    }

    pub async fn close(&self) {
        let sessions = self.shared_sessions();
        futures_util::future::join_all(sessions.iter().map(|session| async { session.lock().await.close().await }))
            .await;
    }
}

fn members(stage: &Stage) -> impl Iterator<Item = HostName> {
    stage.members.items().iter().filter_map(|name| name.as_str().map(Into::into))
}
