//! One host among the others: its slot, its turn in a stage, and the results that it shares.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{BoxFuture, OptionFuture};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use super::board::Position;
use super::exchange::Exchange;
use super::pass::{HostProgress, PassState, Signal};
use super::rendezvous::IsBlocked;
use super::slots::Slot;
use super::stage::Rollout;
use crate::engine::{HostSession, Peers, RunOnceResult, ScriptEnd, SharedSession, Stop};
use crate::event::{HostName, Status};
use crate::inventory::Host;
use crate::model::{PeerRequest, RunOnceKey, Stage};
use crate::source::Source;
use crate::value::Value;

#[derive(Clone, Copy)]
struct Visit {
    is_member: bool,
    reloads: bool,
}

/// One host's place in a pass. Dropping it, however that comes about, frees all who wait on it.
pub struct HostHandle {
    pub pass: Arc<PassState>,
    pub number: usize,
    pub host: Arc<Host>,
    joins_at: Option<usize>,
    progress: watch::Sender<HostProgress>,
    slot: Mutex<Slot>,
    /// The last stage that it came to, until it has seen that end.
    visit: Mutex<Option<Visit>>,
    has_left: Mutex<bool>,
    failed: bool,
}

impl HostHandle {
    /// They are taken in inventory order.
    pub async fn take(pass: &Arc<PassState>, host: Arc<Host>, joins_at: Option<usize>) -> Self {
        let slot = Mutex::new(pass.slots.take().await);
        let passed = joins_at.filter(|_| pass.signals.is_some()).unwrap_or(0);
        let (progress, watcher) = watch::channel(HostProgress { position: 2 * passed, ..HostProgress::default() });
        let mut handles = pass.handles.lock();
        handles.push((host.name.clone(), watcher));
        Self {
            pass: pass.clone(),
            number: handles.len() - 1,
            host,
            joins_at,
            progress,
            slot,
            visit: Mutex::new(None),
            has_left: Mutex::new(false),
            failed: true,
        }
    }

    pub fn finish(mut self, failed: bool) {
        self.failed = failed;
    }

    fn leave(&self, failed: bool) {
        if !std::mem::replace(&mut *self.has_left.lock(), true) {
            self.progress.send_modify(|progress| progress.position = usize::MAX);
            self.end_publishing(if failed { ScriptEnd::Failed } else { ScriptEnd::Finished });
            self.signal(Signal::Finished { handle: self.number, failed });
        }
    }

    fn signal(&self, signal: Signal) {
        if let Some(signals) = &self.pass.signals {
            let _ = signals.send(signal);
        }
    }

    pub fn note_wait(&self, awaited: HostName, is_blocked: IsBlocked) {
        self.pass.waits.lock().insert(self.host.name.clone(), (awaited, is_blocked.clone()));
        self.signal(Signal::Blocked(self.number, is_blocked));
    }

    fn cross_boundary(&self) {
        self.progress.send_modify(|progress| progress.position += 1);
        self.cross(self.progress.borrow().position);
    }

    /// Its plan and its connection are those of the machine that had its name before a reload.
    fn check_address(&self) -> Result<(), Stop> {
        let why = "the reloaded inventory gives it another address; run again to plan for the machine there";
        match self.pass.run.project.inventory().host(&self.host.name) {
            Some(now) if !now.target.is_same_place(&self.host.target) => Err(Stop::Fatal(why.to_owned())),
            _ => Ok(()),
        }
    }

    /// A host that waits for others holds no slot, or they might never get one.
    pub async fn without_slot<T>(&self, wait: impl Future<Output = T>) -> T {
        self.slot.lock().take();
        let result = wait.await;
        let slot = self.pass.slots.take().await;
        *self.slot.lock() = slot;
        result
    }
}

impl Drop for HostHandle {
    fn drop(&mut self) {
        self.leave(self.failed);
    }
}

impl Peers for HostHandle {
    fn sessions(&self, target: &str) -> Result<Vec<SharedSession>, String> {
        let hosts = self.pass.run.project.inventory().resolve(target)?;
        Ok(hosts.iter().map(|host| self.pass.shared_session(host)).collect())
    }

    fn release<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let name = session.host.name.clone();
            if !self.pass.parked.lock().contains_key(&name) {
                let parked = self.pass.slots.park(session).await;
                self.pass.parked.lock().extend(parked.map(|parked| (name, parked)));
            }
        })
    }

    fn joins_at(&self) -> Option<usize> {
        self.joins_at
    }

    fn takes_part(&self, stage: &Stage) -> Result<Result<bool, String>, String> {
        Rollout::parse(stage)?;
        let hosts = self.pass.hosts_of(stage);
        Ok(hosts.map(|hosts| hosts.contains(&self.host.name)))
    }

    fn has_batches(&self, stage: &Stage) -> bool {
        let total = self.pass.hosts_of(stage).map_or(usize::from(u16::MAX), |hosts| hosts.len());
        Rollout::parse(stage).is_ok_and(|rollout| rollout.batch(0, total) < total)
    }

    fn enter_stage<'a>(&'a self, stage: Stage, session: &'a mut HostSession) -> BoxFuture<'a, Result<bool, Stop>> {
        Box::pin(async move {
            let _parked = self.pass.slots.park(session).await;
            self.cross_boundary();
            let reloads = stage.reloads;
            let (reply, turn) = oneshot::channel();
            self.signal(Signal::Arrived(self.number, stage.into(), reply));
            let is_member = self.without_slot(turn).await.unwrap_or(Err(Stop::Interrupted))?;
            *self.visit.lock() = Some(Visit { is_member, reloads });
            Ok(is_member)
        })
    }

    fn leave_stage<'a>(
        &'a self,
        had_operations: bool,
        session: &'a mut HostSession,
    ) -> BoxFuture<'a, Result<(), Stop>> {
        Box::pin(async move {
            // A host that is still passing over the stages above its first has entered none.
            let Some(visit) = *self.visit.lock() else { return Ok(()) };
            self.cross_boundary();
            if visit.is_member {
                self.signal(Signal::Left { handle: self.number, had_operations });
            }
            if visit.reloads {
                self.await_end_of_stage(session).await?;
                self.check_address()?;
            }
            Ok(())
        })
    }

    fn await_end_of_stage<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, Result<(), Stop>> {
        Box::pin(async move {
            let position = self.progress.borrow().position;
            if !position.is_multiple_of(2) || self.visit.lock().take().is_none() {
                return Ok(());
            }
            let _parked = self.pass.slots.park(session).await;
            let mut done = self.pass.stages_done.subscribe();
            let ended = async { done.wait_for(|(stages, _)| *stages >= position / 2).await.ok()?.1.clone() };
            self.without_slot(ended).await.map_or(Ok(()), Err)
        })
    }

    fn await_changes<'a>(&'a self, idle: Option<&'a mut HostSession>) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let _parked = OptionFuture::from(idle.map(|session| self.pass.slots.park(session))).await;
            let (release, released) = oneshot::channel();
            self.signal(Signal::Met(self.number, release));
            let _ = self.without_slot(released).await;
        })
    }

    fn await_others<'a>(&'a self, session: &'a mut HostSession) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let _parked = self.pass.slots.park(session).await;
            self.leave(false);
            let mut all_ended = self.pass.all_ended.subscribe();
            self.without_slot(async { all_ended.wait_for(|ended| *ended).await.is_ok() }).await;
        })
    }

    fn need_whole_fleet(&self, source: &Source) -> Result<(), Stop> {
        let why =
            "orders or joins the work of all hosts, which separate shards cannot do; run this script without --shard";
        if self.pass.is_shard { Err(Stop::Script(format!("{source}: this line {why}"))) } else { Ok(()) }
    }

    fn run_once(&self, key: RunOnceKey, since: Option<Instant>) -> BoxFuture<'_, Option<Arc<RunOnceResult>>> {
        Box::pin(async move {
            let position = self.progress.borrow().position;
            let has_answered =
                move |progress: &HostProgress| progress.position > position || progress.result_at(key).is_some();
            let counts = |shared: &&Arc<RunOnceResult>| {
                shared.record.status == Status::Failed || since.is_none_or(|since| shared.started >= since)
            };
            for number in 0..self.number {
                let (name, mut earlier) = self.pass.handles.lock().get(number)?.clone();
                if !has_answered(&earlier.borrow()) {
                    let watched = earlier.clone();
                    self.note_wait(name, Arc::new(move || !has_answered(&watched.borrow())));
                    self.without_slot(async { earlier.wait_for(has_answered).await.is_ok() }).await;
                }
                if let Some(shared) = earlier.borrow().result_at(key).filter(counts) {
                    return Some(shared.clone());
                }
            }
            None
        })
    }

    fn line_up(&self, index: usize, stage: &Stage) {
        let mut lineups = self.pass.lineups.lock();
        if !lineups.contains_key(&(2 * index + 1)) {
            let lineup = self.pass.line_up(stage, self.pass.board.hosts().to_vec());
            lineups.extend(lineup.map(|it| (2 * index + 1, Arc::new(it))));
        }
    }

    fn cross(&self, boundaries: usize) {
        let place = self.pass.lineups.lock().get(&boundaries).and_then(|lineup| lineup.place_of(&self.host.name));
        self.pass.board.entry(&self.host.name).advance(Position::start_of(boundaries, place.unwrap_or_default().0));
    }

    fn end_publishing(&self, end: ScriptEnd) {
        self.pass.board.entry(&self.host.name).end(end);
    }

    fn exchange<'a>(
        &'a self,
        request: &'a PeerRequest,
        session: &'a mut HostSession,
    ) -> BoxFuture<'a, Result<Value, Stop>> {
        Box::pin(async move { Exchange::new(self, request).answer(session).await })
    }

    fn stop_rollout(&self, why: String) {
        self.signal(Signal::StopRollout(why));
    }

    fn share(&self, key: RunOnceKey, shared: RunOnceResult) {
        if shared.record.status == Status::Failed && !shared.record.ignored {
            self.signal(Signal::RunOnceFailed(shared.record.source.clone()));
        }
        let shared = Arc::new(shared);
        self.progress.send_modify(|progress| {
            for half in key {
                progress.ran_once.entry(half).or_insert_with(|| shared.clone());
            }
        });
    }
}
