//! The hosts of one pass, as each of them sees the others.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, oneshot, watch};

use super::Fleet;
use super::slots::{Parked, Slot, Slots};
use super::stage::Rollout;
use crate::engine::{Awaited, Machine, Peers, Run, Shared, SharedMachine, Stage, Stop, TaskKey};
use crate::event::HostName;
use crate::inventory::Host;

/// What hosts tell the execution pass, by seat.
pub enum Signal {
    Arrived(usize, Stage, oneshot::Sender<Result<bool, Stop>>),
    Left(usize),
    Finished { seat: usize, failed: bool },
}

#[derive(Default)]
struct Progress {
    /// How many stage boundaries the host has reached; the greatest number once it has finished.
    position: usize,
    ran_once: HashMap<TaskKey, Arc<Shared>>,
}

pub struct Crew {
    pub run: Arc<Run>,
    pub slots: Arc<Slots>,
    /// `None` in a plan, where no host waits at a stage.
    signals: Option<mpsc::UnboundedSender<Signal>>,
    is_shard: bool,
    /// How many stages all hosts are through with, and why the inventory could not be reloaded.
    pub stages_done: watch::Sender<(usize, Option<Stop>)>,
    seats: Mutex<Vec<watch::Receiver<Progress>>>,
    machines: Mutex<HashMap<HostName, SharedMachine>>,
    parked: Mutex<HashMap<HostName, Parked>>,
    stage_hosts: Mutex<HashMap<String, Arc<HashSet<HostName>>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Crew {
    pub fn new(fleet: &Fleet, signals: Option<mpsc::UnboundedSender<Signal>>) -> Arc<Self> {
        let (stages_done, seats, machines, parked, stage_hosts) = Default::default();
        let (run, slots) = (fleet.run.clone(), fleet.slots.clone());
        let is_shard = fleet.loader.shard.is_some_and(|shard| shard.count > 1);
        Arc::new(Self { run, slots, signals, is_shard, stages_done, seats, machines, parked, stage_hosts })
    }

    /// Seats are taken in inventory order.
    pub async fn seat(self: &Arc<Self>, host: Arc<Host>, joins_at: Option<usize>) -> Seat {
        let slot = Mutex::new(self.slots.take().await);
        let passed = joins_at.filter(|_| self.signals.is_some()).unwrap_or(0);
        let (progress, watcher) = watch::channel(Progress { position: 2 * passed, ..Progress::default() });
        let mut seats = lock(&self.seats);
        seats.push(watcher);
        Seat {
            crew: self.clone(),
            number: seats.len() - 1,
            host,
            joins_at,
            progress,
            slot,
            inside: Mutex::new(false),
            awaits_reload: Mutex::new(false),
            failed: true,
        }
    }

    pub fn stage_hosts(&self, pattern: &str) -> Result<Arc<HashSet<HostName>>, String> {
        let mut known = lock(&self.stage_hosts);
        if let Some(hosts) = known.get(pattern) {
            return Ok(hosts.clone());
        }
        let hosts =
            self.run.project.inventory().select(pattern).map_err(|why| format!("the stage's `hosts`: {why}"))?;
        let hosts = Arc::new(hosts.iter().map(|host| host.name.clone()).collect::<HashSet<_>>());
        known.insert(pattern.to_owned(), hosts.clone());
        Ok(hosts)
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
        lock(&self.stage_hosts).clear();
    }

    fn shared_machines(&self) -> Vec<SharedMachine> {
        lock(&self.machines).values().cloned().collect()
    }

    /// Other hosts' facts are read afresh in each stage.
    pub async fn expire_facts(&self) {
        for machine in self.shared_machines() {
            machine.lock().await.expire_all();
        }
    }

    pub async fn close(&self) {
        let machines = self.shared_machines();
        futures_util::future::join_all(machines.iter().map(|machine| async { machine.lock().await.close().await }))
            .await;
    }
}

/// One host's place in the crew. Dropping it, however that comes about, frees all who wait on it.
pub struct Seat {
    crew: Arc<Crew>,
    pub number: usize,
    host: Arc<Host>,
    joins_at: Option<usize>,
    progress: watch::Sender<Progress>,
    slot: Mutex<Slot>,
    inside: Mutex<bool>,
    awaits_reload: Mutex<bool>,
    failed: bool,
}

impl Seat {
    pub fn finish(mut self, failed: bool) {
        self.failed = failed;
    }

    fn signal(&self, signal: Signal) {
        if let Some(signals) = &self.crew.signals {
            let _ = signals.send(signal);
        }
    }

    /// A host that waits for others holds no slot, or they might never get one.
    async fn without_slot<T>(&self, wait: impl Future<Output = T>) -> T {
        lock(&self.slot).take();
        let result = wait.await;
        let slot = self.crew.slots.take().await;
        *lock(&self.slot) = slot;
        result
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.progress.send_modify(|progress| progress.position = usize::MAX);
        self.signal(Signal::Finished { seat: self.number, failed: self.failed });
    }
}

impl Peers for Seat {
    fn machines(&self, target: &str) -> Result<Vec<SharedMachine>, String> {
        let hosts = self.crew.run.project.inventory().resolve(target)?;
        let mut machines = lock(&self.crew.machines);
        let shared = hosts.into_iter().map(|host| {
            let new = || Arc::new(tokio::sync::Mutex::new(Machine::new(&self.crew.run, host.clone())));
            machines.entry(host.name.clone()).or_insert_with(new).clone()
        });
        Ok(shared.collect())
    }

    fn release<'a>(&'a self, machine: &'a mut Machine) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let name = machine.host.name.clone();
            if !lock(&self.crew.parked).contains_key(&name) {
                let parked = self.crew.slots.park(machine).await;
                lock(&self.crew.parked).extend(parked.map(|parked| (name, parked)));
            }
        })
    }

    fn joins_at(&self) -> Option<usize> {
        self.joins_at
    }

    fn takes_part(&self, stage: &Stage) -> Result<Result<bool, String>, String> {
        let hosts = self.crew.stage_hosts(&Rollout::parse(stage)?.hosts);
        Ok(hosts.map(|hosts| hosts.contains(&self.host.name)))
    }

    fn enter_stage<'a>(&'a self, stage: Stage, machine: &'a mut Machine) -> BoxFuture<'a, Result<bool, Stop>> {
        Box::pin(async move {
            let _parked = self.crew.slots.park(machine).await;
            self.progress.send_modify(|progress| progress.position += 1);
            *lock(&self.awaits_reload) = stage.reloads();
            let (reply, turn) = oneshot::channel();
            self.signal(Signal::Arrived(self.number, stage, reply));
            let inside = self.without_slot(turn).await.unwrap_or(Err(Stop::Interrupted))?;
            *lock(&self.inside) = inside;
            Ok(inside)
        })
    }

    fn leave_stage<'a>(&'a self, machine: &'a mut Machine) -> BoxFuture<'a, Result<(), Stop>> {
        // A host that is still passing over the stages above its first has entered none.
        self.progress.send_modify(|progress| progress.position += progress.position % 2);
        if std::mem::take(&mut *lock(&self.inside)) {
            self.signal(Signal::Left(self.number));
        }
        Box::pin(async move {
            if !std::mem::take(&mut *lock(&self.awaits_reload)) {
                return Ok(());
            }
            let _parked = self.crew.slots.park(machine).await;
            let (passed, mut done) = (self.progress.borrow().position / 2, self.crew.stages_done.subscribe());
            let reloaded = async { done.wait_for(|(stages, _)| *stages >= passed).await.ok()?.1.clone() };
            self.without_slot(reloaded).await.map_or(Ok(()), Err)
        })
    }

    fn need_whole_fleet(&self, source: &str) -> Result<(), Stop> {
        let why =
            "orders or joins the work of all hosts, which separate shards cannot do; run this script without --shard";
        if self.crew.is_shard { Err(Stop::Script(format!("{source}: this line {why}"))) } else { Ok(()) }
    }

    fn run_once(&self, place: TaskKey) -> BoxFuture<'_, Option<Arc<Shared>>> {
        Box::pin(async move {
            let position = self.progress.borrow().position;
            let has_answered =
                |progress: &Progress| progress.position > position || progress.ran_once.contains_key(&place);
            for number in 0..self.number {
                let mut earlier = lock(&self.crew.seats).get(number)?.clone();
                if !has_answered(&earlier.borrow()) {
                    self.without_slot(async { earlier.wait_for(has_answered).await.is_ok() }).await;
                }
                if let Some(shared) = earlier.borrow().ran_once.get(&place) {
                    return Some(shared.clone());
                }
            }
            None
        })
    }

    fn share(&self, place: TaskKey, shared: Shared) {
        self.progress.send_modify(|progress| {
            progress.ran_once.entry(place).or_insert_with(|| Arc::new(shared));
        });
    }
}
