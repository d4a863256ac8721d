//! The execution pass: the script again, with real results.

mod batch;
pub(super) mod debts;
mod departure;
mod guard;
pub(super) mod jobs;
mod outcome;
mod partial;
mod patient;
pub(super) mod reboots;
mod send;
mod step;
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
use super::task::{HANDLER_JOB, Task, TaskKey};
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
    secret_files: SecretFiles,
    stages: usize,
    reported: HashSet<TaskKey>,
}

impl<'a> Execution<'a> {
    fn new(run: &'a Arc<Run>, site: Site<'a>, peers: &'a dyn Peers, plan: &'a HostPlan) -> Self {
        let planned: HashMap<_, _> = plan.operations.iter().map(|(key, record)| (*key, &**record)).collect();
        let (debts, jobs, jobs_elsewhere, reported) = Default::default();
        let (promise, secret_files) = (Promise::new(planned, run.strict), plan.secret_files.clone());
        Self { run, site, peers, plan, promise, debts, jobs, jobs_elsewhere, secret_files, stages: 0, reported }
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
        if task.options.run_once
            && let Err(stop) = self.peers.need_whole_fleet(&task.call.source)
        {
            return vec![Outcome::stopped(stop)];
        }
        // The change is made elsewhere, so the debt cannot travel with it.
        if let Err(stop) = self.debts.record(&mut self.site, task).await {
            return vec![Outcome::stopped(stop)];
        }
        let shared = if task.options.run_once { self.peers.run_once(task.place).await } else { None };
        let outcome = match (shared, task.target(&host)) {
            (Some(shared), _) => Outcome::shared(shared),
            (None, Some(target)) => self.delegate(task, target).await,
            (None, None) => self.worker().attempt(task, &[]).await,
        };
        if outcome.executed {
            self.site.machine.expire_all();
        }
        vec![outcome]
    }

    async fn delegate(&mut self, task: &Task, target: &str) -> Outcome {
        let mut outcome = Outcome::default();
        let machines = match self.peers.machines(target) {
            Ok(machines) => machines,
            Err(why) => return Outcome::stopped(Stop::Failed(format!("`_on`: {why}"))),
        };
        for shared in machines {
            let mut machine = shared.lock().await;
            // Its own script, or another host's, may have changed it since.
            machine.expire_all();
            let (host, owner) = (machine.host.clone(), self.site.machine.host.name.clone());
            let site = Site { script: self.site.script, machine: &mut machine };
            let mut jobs = self.jobs_elsewhere.remove(&host.name).map(|(_, jobs)| jobs).unwrap_or_default();
            let mut worker = Worker {
                run: self.run,
                site,
                owner,
                promise: &self.promise,
                debts: None,
                jobs: &mut jobs,
                secret_files: &mut self.secret_files,
            };
            outcome.add(worker.attempt(&task.on(&host), &[]).await, &host.name);
            // The target keeps no debt by which a later run could tell that this one was paid.
            if task.call.handler.is_some() {
                jobs.forget_for(&mut machine, &task.on(&host));
            }
            machine.run_errands().await;
            if !jobs.is_empty() {
                self.jobs_elsewhere.insert(host.name.clone(), (shared.clone(), jobs));
            }
            self.peers.release(&mut machine).await;
            if outcome.stop.is_some() {
                break;
            }
        }
        outcome
    }

    /// Reports a task, and gives the script its result.
    fn conclude(&mut self, task: &Task, mut outcome: Outcome, seconds: f64) -> Result<(), Stop> {
        self.debts.review(self.site.machine, task, &outcome);
        let (mut record, fields) = outcome.finish(task);
        record.seconds = seconds;
        // A host that has gone before it could start leaves it to the next.
        if task.options.run_once
            && outcome.shared.is_none()
            && task.call.step.is_ok()
            && record.status != Status::NotRun
        {
            let host = self.site.machine.host.name.clone();
            self.peers.share(task.place, Shared { host, record: record.clone(), fields: fields.clone() });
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
            return peers::read_other(self.peers, self.site.script, &reading).await;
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

    async fn wind_up(&mut self, ending: &Result<(), Stop>) {
        if ending.is_ok() {
            self.jobs.collect_strays(self.run, self.site.machine).await;
        }
        // After an interruption the next run must find the jobs, so as not to start them again.
        if !matches!(ending, Err(Stop::Interrupted | Stop::Unreachable { .. } | Stop::Fatal(_))) {
            self.jobs.forget(self.site.machine);
            for (shared, mut jobs) in std::mem::take(&mut self.jobs_elsewhere).into_values() {
                let mut machine = shared.lock().await;
                jobs.forget(&mut machine);
                machine.run_errands().await;
                self.peers.release(&mut machine).await;
            }
        }
        if ending.is_ok() && self.debts.owed().next().is_none() {
            jobs::forget_old(self.site.machine, |key| key.starts_with(HANDLER_JOB));
        }
        if let Err(stop @ (Stop::Halted(_) | Stop::Interrupted)) = ending {
            let done = self
                .plan
                .operations
                .iter()
                .rposition(|(key, _)| self.reported.contains(key))
                .map_or(0, |last| last + 1);
            for (key, planned) in self.plan.operations.iter().skip(done) {
                let record = Operation {
                    status: Status::NotRun,
                    reason: stop.message().into(),
                    changes: Vec::new(),
                    error: None,
                    ..(**planned).clone()
                };
                self.report(*key, record);
            }
        }
        for name in self.debts.owed().filter(|_| ending.is_err()) {
            let host = &self.site.machine.host.name;
            self.site
                .machine
                .tell(Event::Warning(format!("{host} still owes the handler \"{name}\"; the next run will pay it")));
        }
    }
}

impl Pass for Execution<'_> {
    async fn settle(&mut self, tasks: Vec<Arc<Task>>, _: Option<&Request>) -> Result<(), Stop> {
        let (mut rest, mut result) = (tasks.as_slice(), Ok(()));
        while let Some(next) = rest.first() {
            result = result.and_then(|()| self.run.check_stop());
            if result.is_err() {
                self.report(next.key, next.record(Status::NotRun, "the host had stopped"));
                rest = &rest[1..];
                continue;
            }
            let started = Instant::now();
            let outcomes = Box::pin(self.advance(rest)).await;
            let seconds = started.elapsed().as_secs_f64() / outcomes.len().max(1) as f64;
            let (done, later) = rest.split_at(outcomes.len().min(rest.len()));
            for (task, outcome) in done.iter().zip(outcomes) {
                let concluded = self.conclude(task, outcome, seconds);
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
