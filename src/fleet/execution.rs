//! The execution pass over many hosts. Each goes at its own pace, except at a stage.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::board::Position;
use super::handle::HostHandle;
use super::lineup::Lineup;
use super::pass::{PassState, Signal};
use super::rendezvous::Rendezvous;
use super::stage::{Rollout, Tally};
use super::{Fleet, Member, Plan, Reviewer};
use crate::engine::{Awaited, ScriptEnd, Stop, execute_host};
use crate::event::{Event, HostName, HostOutcome, HostStatus, Operation, Pass, Status};
use crate::inventory::Host;
use crate::model::Stage;
use crate::source::Source;

type Turn = oneshot::Sender<Result<bool, Stop>>;

struct FleetExecution<'a> {
    fleet: &'a Fleet,
    pass: Arc<PassState>,
    reviewer: Reviewer,
    signals: mpsc::UnboundedReceiver<Signal>,
    hosts: JoinSet<()>,
    /// By the number of their handle.
    names: Vec<HostName>,
    known: HashSet<HostName>,
    awaited: Vec<Awaited>,
    alive: usize,
    waiting: BTreeMap<usize, (Stage, Turn)>,
    inside: HashSet<usize>,
    tally: Tally,
    /// The selected hosts that have failed or cannot be reached.
    lost: HashSet<HostName>,
    /// Those of them that a batch has been charged with.
    counted: HashSet<HostName>,
    rendezvous: Rendezvous,
    /// The line of a `_run_once` call whose failure nothing took.
    failed_run_once: Option<Arc<str>>,
    halted: Option<Stop>,
}

impl Fleet {
    pub async fn execute(&self, Plan(members): Plan, reviewer: Reviewer) {
        let (sender, signals) = mpsc::unbounded_channel();
        let mut execution = FleetExecution {
            fleet: self,
            pass: PassState::new(self, Some(sender)),
            reviewer,
            signals,
            hosts: JoinSet::new(),
            names: Vec::new(),
            known: self.run.project.inventory().hosts().iter().map(|host| host.name.clone()).collect(),
            awaited: Vec::new(),
            alive: 0,
            waiting: BTreeMap::new(),
            inside: HashSet::new(),
            tally: Tally::default(),
            lost: HashSet::new(),
            counted: HashSet::new(),
            rendezvous: Rendezvous::default(),
            failed_run_once: None,
            halted: None,
        };
        execution.start(members).await;
        execution.run_stages().await;
        execution.pass.all_ended.send_replace(true);
        while execution.hosts.join_next().await.is_some() {}
        execution.pass.close().await;
    }
}

impl FleetExecution<'_> {
    async fn start(&mut self, members: Vec<Member>) {
        let sink = &self.fleet.run.sink;
        sink(Event::PassStarted {
            pass: Pass::Run,
            hosts: members.iter().map(|member| member.session.host.name.clone()).collect(),
        });
        self.pass.board.enrol(members.iter().map(|member| member.session.host.name.clone()));
        // A host that is right now may not be once another has acted on it, or before its stage.
        let reloads = |member: &Member| member.joins_at.is_some();
        let together = members.iter().any(reloads)
            || (members.iter().any(|member| member.plan.involves_others)
                && members.iter().any(|member| member.plan.has_work()));
        for mut member in members {
            self.awaited.append(&mut member.plan.awaited);
            if !(member.plan.has_work() || together && member.plan.alive) {
                member.session.close().await;
                self.report_idle(&member);
                let is_lost = member.plan.outcome.status != HostStatus::Ok;
                let end = if is_lost { ScriptEnd::Failed } else { ScriptEnd::Finished };
                self.pass.board.entry(&member.session.host.name).end(end);
                self.lost.extend(is_lost.then(|| member.session.host.name.clone()));
                continue;
            }
            let handle = HostHandle::take(&self.pass, member.session.host.clone(), member.joins_at).await;
            self.names.push(member.session.host.name.clone());
            self.alive += 1;
            let run = self.fleet.run.clone();
            while self.hosts.try_join_next().is_some() {}
            self.hosts.spawn(async move {
                let Member { mut session, plan, parked, .. } = member;
                drop(parked);
                let outcome = Box::pin(execute_host(&run, &mut session, &handle, &plan)).await;
                let failed = outcome.status != HostStatus::Ok;
                (run.sink)(Event::HostFinished { host: session.host.name.clone(), outcome });
                handle.finish(failed);
            });
        }
    }

    /// For a host with nothing to do, the plan's look is the run's.
    fn report_idle(&self, member: &Member) {
        let (sink, host) = (&self.fleet.run.sink, &member.session.host.name);
        for (_, planned) in &member.plan.operations {
            let status = match planned.status {
                Status::NoChange if member.plan.alive => Status::Skipped,
                Status::Failed => Status::Failed,
                _ => Status::NotRun,
            };
            let record = Arc::new(Operation { status, changes: Vec::new(), ..(**planned).clone() });
            sink(Event::Operation { host: host.clone(), record });
        }
        sink(Event::HostFinished {
            host: host.clone(),
            outcome: HostOutcome { notes: Vec::new(), may_be_incomplete: false, ..member.plan.outcome.clone() },
        });
    }

    async fn until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            match self.signals.recv().await {
                Some(Signal::Arrived(handle, stage, turn)) => drop(self.waiting.insert(handle, (*stage, turn))),
                Some(Signal::Left { handle, had_operations }) => {
                    self.inside.remove(&handle);
                    self.tally.succeeded += usize::from(had_operations);
                }
                Some(Signal::Met(handle, release)) => self.rendezvous.meet(handle, release),
                Some(Signal::Blocked(handle, is_blocked)) => self.rendezvous.block(handle, is_blocked),
                Some(Signal::RunOnceFailed(source)) => self.failed_run_once = Some(source),
                Some(Signal::StopRollout(why)) => drop(self.halted.get_or_insert(Stop::Halted(why))),
                Some(Signal::Finished { handle, failed }) => {
                    self.alive -= 1;
                    self.tally.failed += usize::from(self.inside.remove(&handle) && failed);
                    self.lost.extend(failed.then(|| self.names[handle].clone()));
                }
                None => return,
            }
            // While a batch is at work, no other host is.
            let running =
                if self.inside.is_empty() { self.alive.saturating_sub(self.waiting.len()) } else { self.inside.len() };
            self.rendezvous.release_if_complete(running);
        }
    }

    async fn run_stages(&mut self) {
        for number in 0.. {
            self.until(|execution| execution.waiting.len() == execution.alive).await;
            let Some((_, (stage, _))) = self.waiting.first_key_value() else { return };
            let stage = stage.clone();
            self.pass.expire_facts().await;
            self.roll_out(&stage, 2 * number + 1).await;
            self.pass.expire_facts().await;
            if stage.reloads && self.halted.is_none() && self.alive > 0 {
                self.halted = self.admit_new_hosts(number).await.err().map(|stop| after(&stage.source, stop));
            }
            self.pass.stages_done.send_replace((number + 1, self.halted.clone()));
        }
    }

    /// Lets the waiting hosts into the stage, batch by batch.
    async fn roll_out(&mut self, stage: &Stage, boundaries: usize) {
        let checked = Rollout::parse(stage).and_then(|rollout| Ok((self.pass.hosts_of(stage)?, rollout)));
        let mut queue = Vec::new();
        self.halt_for_run_once();
        for (handle, (declared, turn)) in std::mem::take(&mut self.waiting) {
            let answer = match (&self.halted, &checked) {
                (Some(stop), _) => Err(stop.clone()),
                (_, Err(why)) => Err(Stop::Script(format!("{}: {why}", stage.source))),
                _ if declared.name != stage.name => Err(Stop::Script(format!(
                    "{}: other hosts are at the stage \"{}\"; all must declare the same",
                    declared.source, stage.name
                ))),
                (_, Ok((hosts, _))) if hosts.contains(&self.names[handle]) => {
                    queue.push((handle, turn));
                    continue;
                }
                _ => Ok(false),
            };
            let _ = turn.send(answer);
        }
        let Ok((hosts, rollout)) = checked else { return };
        let total = queue.len();
        let present = queue.iter().map(|(handle, _)| self.names[*handle].clone()).collect();
        let Ok(lineup) = self.pass.line_up(stage, present).map(Arc::new) else { return };
        self.announce(&lineup, boundaries);
        let mut queue = HashMap::<_, _>::from_iter(queue.into_iter().map(|it| (self.names[it.0].clone(), it)));
        // In an undo, a host that has nothing for a stage does not come to it.
        let absent = self.lost.intersection(&hosts).filter(|_| self.fleet.run.undo.is_none()).count();
        self.tally = Tally { total, absent, ..Tally::default() };
        for number in 0_usize.. {
            let why = match stage.members.is_nil() {
                true => rollout.reason_to_stop(&self.tally),
                false => number.checked_sub(1).and_then(|last| self.count_losses(&lineup.batches[last].hosts)),
            };
            if let Some(why) = why {
                self.halted.get_or_insert(Stop::Halted(format!("the stage \"{}\" stopped: {why}", stage.name)));
            }
            self.failed_run_once.take_if(|_| rollout.has_limit());
            self.halt_for_run_once();
            let Some(batch) = lineup.batches.get(number) else { return };
            let batch = Vec::from_iter(batch.hosts.iter().filter_map(|host| queue.remove(host)));
            self.halted = self.halted.take().or(self.fleet.run.check_stop().err());
            if self.halted.is_none() && !batch.is_empty() {
                let hosts = batch.iter().map(|(handle, _)| self.names[*handle].clone()).collect();
                (self.fleet.run.sink)(Event::StageStarted { name: stage.name.clone(), hosts });
            }
            for (handle, turn) in batch {
                self.inside.extend(self.halted.is_none().then_some(handle));
                let _ = turn.send(self.halted.clone().map_or(Ok(true), Err));
            }
            self.until(|execution| execution.inside.is_empty()).await;
        }
    }

    /// A host that waits for its batch is past all earlier ones. One that never started is lost in its first stage.
    fn announce(&self, lineup: &Arc<Lineup>, boundaries: usize) {
        self.pass.lineups.lock().insert(boundaries, lineup.clone());
        for (number, batch) in lineup.batches.iter().enumerate() {
            for host in &batch.hosts {
                self.pass.board.entry(host).progress.send_modify(|progress| {
                    if progress.end.is_none() || progress.reached == Position::default() {
                        progress.reached = Position::start_of(boundaries, number);
                    }
                });
            }
        }
    }

    /// A reason to stop, if all of a batch are lost and no earlier one was charged with any of them.
    fn count_losses(&mut self, batch: &[HostName]) -> Option<String> {
        let lost = batch.iter().filter(|host| self.lost.contains(*host) && self.counted.insert((*host).clone()));
        (lost.count() == batch.len()).then(|| "no host of a batch came through it".to_owned())
    }

    /// Such a call works for all hosts, also for those that do not come to it.
    fn halt_for_run_once(&mut self) {
        if let Some(source) = self.failed_run_once.take() {
            self.halted.get_or_insert(Stop::Halted(format!("the `_run_once` call at {source} failed")));
        }
    }

    /// Reads the inventory after stage `number`, and gives the hosts that are new.
    fn reload(&mut self, number: usize) -> Result<Vec<Arc<Host>>, Stop> {
        let (run, loader) = (&self.fleet.run, &self.fleet.loader);
        run.check_stop()?;
        run.project.controller.forget_outputs();
        let (inventory, selected) = tokio::task::block_in_place(|| loader.load()).map_err(Stop::Script)?;
        run.project.replace_inventory(inventory);
        self.pass.forget_stage_hosts();
        self.pass.check_awaited(self.awaited.iter().filter(|awaited| awaited.reload == number))?;
        Ok(selected.into_iter().filter(|host| self.known.insert(host.name.clone())).collect())
    }

    /// The hosts that stage `number` made get their own plan and prompt, and join below it.
    async fn admit_new_hosts(&mut self, number: usize) -> Result<(), Stop> {
        let new = self.reload(number)?;
        if new.is_empty() {
            return Ok(());
        }
        let members = self.fleet.plan_hosts(&new, Some(number + 1), true).await?;
        if members.iter().any(|member| member.plan.has_work()) {
            let reviewer = self.reviewer.clone();
            tokio::select! {
                reviewed = tokio::task::spawn_blocking(move || reviewer()) => reviewed.unwrap_or_else(|error| Err(error.to_string())).map_err(Stop::Fatal)?,
                () = self.fleet.run.stopped() => return Err(Stop::Interrupted),
            }
        }
        self.start(members).await;
        Ok(())
    }
}

/// Trouble with the reload after the stage at `source`.
fn after(source: &Source, stop: Stop) -> Stop {
    match stop {
        Stop::Interrupted => stop,
        stop => Stop::Fatal(format!("{source}: after this stage: {}", stop.message())),
    }
}
