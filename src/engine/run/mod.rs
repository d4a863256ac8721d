//! The execution pass: the script again, with real results.

mod batch;
pub(super) mod debts;
mod departure;
mod elsewhere;
mod ending;
mod guard;
pub(super) mod jobs;
mod outcome;
mod parcel;
mod partial;
mod patient;
pub(super) mod reboots;
mod reply;
mod send;
mod step;
pub(super) mod trail;
mod tries;
mod verify;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use debts::Debts;
use departure::Promise;
pub(super) use departure::{is_part_of, same_changes};
use outcome::Outcome;
use step::Worker;

use super::context::Options;
use super::driver::{Pass, drive};
use super::forecast::Forecast;
use super::machine::{Lock, Machine};
use super::peers::{self, Peers, Shared, SharedMachine, Stage};
use super::plan::{HostPlan, stage_entry};
use super::secrecy::SecretFiles;
use super::site::Site;
use super::task::{Task, TaskKey};
use super::{Run, Stop};
use crate::event::{Event, HostName, HostOutcome, Operation, Status};
use crate::script::api::{Fact, Reading, Request, Script, Selector, Setting};
use crate::value::Value;

pub async fn execute_host(run: &Arc<Run>, machine: &mut Machine, peers: &dyn Peers, plan: &HostPlan) -> HostOutcome {
    let host = machine.host.clone();
    let sink = Some(run.sink.clone());
    let setting = Setting {
        host: host.clone(),
        planning: false,
        joining: peers.joins_at().is_some(),
        prints: sink.clone(),
        warnings: sink,
    };
    if plan.has_work() {
        machine.lock = Lock::Wanted;
    }
    let ending = match Script::new(&run.project, &setting) {
        Ok(script) => {
            let mut execution = Execution::new(run, Site { script: &script, machine }, peers, plan);
            let ending = drive(run, &script, &host, &mut execution).await;
            Box::pin(execution.wind_up(&ending)).await;
            ending
        }
        Err(error) => Err(Stop::Script(error)),
    };
    if let Some(trouble) = guard::end(machine, false).await {
        machine.tell(Event::Warning(format!("{}: {trouble}", host.name)));
    }
    machine.close().await;
    Stop::outcome(&ending, machine.session.round_trips())
}

struct Execution<'a> {
    run: &'a Arc<Run>,
    site: Site<'a>,
    peers: &'a dyn Peers,
    plan: &'a HostPlan,
    promise: Promise<'a>,
    debts: Debts,
    jobs: jobs::Ledger,
    /// The jobs of its `_on` targets.
    jobs_elsewhere: HashMap<HostName, (SharedMachine, jobs::Ledger)>,
    trail: trail::Trail,
    secret_files: SecretFiles,
    stages: usize,
    reported: HashSet<TaskKey>,
}

impl<'a> Execution<'a> {
    fn new(run: &'a Arc<Run>, site: Site<'a>, peers: &'a dyn Peers, plan: &'a HostPlan) -> Self {
        let planned: HashMap<_, _> = plan.operations.iter().map(|(key, record)| (*key, &**record)).collect();
        let (debts, jobs, jobs_elsewhere, trail, reported) = Default::default();
        let (promise, secret_files) = (Promise::new(planned, run.strict), plan.secret_files.clone());
        Self { run, site, peers, plan, promise, debts, jobs, jobs_elsewhere, trail, secret_files, stages: 0, reported }
    }

    fn worker(&mut self) -> Worker<'_> {
        let owner = self.site.machine.host.name.clone();
        let site = Site { script: self.site.script, machine: self.site.machine };
        Worker {
            run: self.run,
            site,
            owner,
            promise: &self.promise,
            debts: Some(&mut self.debts),
            jobs: &mut self.jobs,
            secret_files: &mut self.secret_files,
        }
    }

    /// Works on the first task, and perhaps with it on those that follow. Gives one outcome for each.
    async fn advance(&mut self, tasks: &[Arc<Task>]) -> Vec<Outcome> {
        let Some((task, later)) = tasks.split_first() else { return Vec::new() };
        let host = self.site.machine.host.clone();
        self.site.machine.tell(Event::Activity { host: host.name.clone(), text: task.call.label.to_string() });
        if let Err(why) = &task.call.step {
            return vec![Outcome::idle(why)];
        } else if task.is_local(&host) {
            let batched = self.worker().batch(tasks).await;
            return if batched.is_empty() { vec![self.worker().attempt(task, later).await] } else { batched };
        }
        vec![self.work_elsewhere(task).await]
    }

    /// Reports a task, and gives the script its result.
    fn conclude(&mut self, task: &Task, mut outcome: Outcome, started: Instant, seconds: f64) -> Result<(), Stop> {
        self.debts.review(self.site.machine, task, &outcome);
        let (mut record, fields) = outcome.finish(task);
        record.seconds = seconds;
        // A host that has gone before it could start leaves it to the next.
        if task.options.run_once
            && outcome.shared.is_none()
            && task.call.step.is_ok()
            && record.status != Status::NotRun
        {
            let (host, started) = (self.site.machine.host.name.clone(), outcome.started.unwrap_or(started));
            self.peers.share(
                task.place,
                Shared { host, started, ended: Instant::now(), record: record.clone(), fields: fields.clone() },
            );
        }
        self.secret_files.conceal(&mut outcome.intended);
        self.secret_files.conceal(&mut record.changes);
        self.promise.judge(task, &mut record, &outcome);
        self.report(task.key, record);
        task.call.settle(&fields).map_err(|error| Stop::Script(error.to_string()))?;
        match outcome.stop {
            Some(Stop::Failed(_)) if task.options.ignore_errors => Ok(()),
            stop => stop.map_or(Ok(()), |stop| Err(stop.at(&task.call.source))),
        }
    }

    fn report(&mut self, key: TaskKey, record: Operation) {
        self.reported.insert(key);
        self.site
            .machine
            .tell(Event::Operation { host: self.site.machine.host.name.clone(), record: Arc::new(record) });
    }

    async fn get(&mut self, reading: Reading<Fact>) -> Result<Value, Stop> {
        let host = self.site.machine.host.clone();
        if reading.host != *host.name {
            return peers::read_other(self.peers, self.site.script, &reading).await?;
        }
        let context = Options::new(&reading.common, &host.data).context;
        let (values, _) = self.site.read(&Forecast::default(), &context, &reading.facts).await?;
        values.map(Value::list).map_err(|gap| self.site.explain(gap, &reading.source).at(&reading.source))
    }

    async fn refresh(&mut self, reading: Reading<Selector>) -> Result<(), Stop> {
        let host = self.site.machine.host.clone();
        if reading.host != *host.name {
            return peers::refresh_other(self.peers, self.site.script, &reading).await;
        }
        self.site.refresh(&Options::new(&reading.common, &host.data).context, &reading.facts).await
    }

    async fn stage(&mut self, stage: Stage) -> Result<Value, Stop> {
        if stage.orders_hosts(self.stages == 0 && self.reported.is_empty()) {
            self.peers.need_whole_fleet(&stage.source)?;
        }
        self.stages += 1;
        let joined = self.peers.joins_at().is_none_or(|first| self.stages > first);
        let takes_part = joined && self.peers.enter_stage(stage, self.site.machine).await?;
        if joined {
            self.site.machine.expire_all();
        }
        Ok(stage_entry(self.peers, self.stages - 1, takes_part))
    }
}

impl Pass for Execution<'_> {
    async fn settle(&mut self, tasks: Vec<Arc<Task>>, _: Option<&Request>) -> Result<(), Stop> {
        let (mut rest, mut result) = (tasks.as_slice(), Ok(()));
        while let Some((next, others)) = rest.split_first() {
            result = result.and_then(|()| self.run.check_stop());
            if result.is_err() {
                self.report(next.key, next.record(Status::NotRun, "the host had stopped"));
                rest = others;
                continue;
            }
            let started = Instant::now();
            let outcomes = Box::pin(self.advance(rest)).await;
            let seconds = started.elapsed().as_secs_f64() / outcomes.len().max(1) as f64;
            let (done, later) = rest.split_at(outcomes.len().min(rest.len()));
            for (task, outcome) in done.iter().zip(outcomes) {
                let concluded = self.conclude(task, outcome, started, seconds);
                result = result.and(concluded);
            }
            rest = later;
        }
        result
    }

    async fn answer(&mut self, request: Request) -> Result<Value, Stop> {
        if !matches!(request, Request::Paid(_) | Request::Finish { .. }) {
            self.run.check_stop()?;
        }
        match request {
            Request::Get(reading) => return self.get(reading).await,
            Request::Stage { name, options, source } => return self.stage(Stage { name, options, source }).await,
            Request::Owed(name) => return Ok(self.debts.is_owed(&mut self.site, &name).await?.into()),
            Request::Fail(message) => return Err(Stop::Failed(message)),
            Request::ReadAhead(readings) => peers::read_ahead(self.peers, self.site.script, &readings).await?,
            Request::Refresh(reading) => self.refresh(reading).await?,
            Request::Paid(name) => self.debts.pay(self.site.machine, &mut self.jobs, name).await,
            Request::Guard { terms, common } => guard::begin(self.site.machine, &terms, &common),
            Request::EndOfGuard { has_succeeded } => {
                return Ok(guard::end(self.site.machine, has_succeeded).await.into());
            }
            Request::Reconnect => self.site.machine.session.login_again(),
            Request::EndOfStage => self.peers.leave_stage(self.site.machine).await?,
            Request::Assume { source, .. } | Request::EndPlan { source, .. } => {
                return Err(Stop::Script(format!("{source}: a fact gave `unknown`, which only a plan can hold")));
            }
            Request::Settle | Request::EndOfScript | Request::Finish { .. } => {}
        }
        Ok(Value::Nil)
    }
}
