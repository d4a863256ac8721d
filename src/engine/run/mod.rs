//! The execution pass: the script again, with real results.

mod batch;
pub(super) mod debts;
pub(super) mod delegated_jobs;
mod departure;
mod elsewhere;
mod ending;
mod guard;
pub(super) mod jobs;
mod long_commands;
mod outcome;
mod partial;
pub(super) mod reboots;
mod reply;
mod request_batch;
mod send;
mod step;
mod tries;
mod verify;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use debts::PendingHandlers;
use departure::PlanCheck;
pub(super) use departure::{is_part_of, same_changes};
use outcome::Outcome;
use step::Worker;

use super::context::Options;
use super::driver::{Pass, drive};
use super::observer::Observer;
use super::peers::{self, Peers, RunOnceResult, SharedSession, Stage};
use super::plan::{HostPlan, stage_entry};
use super::planned_state::PlannedState;
use super::secrecy::SecretFiles;
use super::session::{HostSession, Lock};
use super::task::{Task, TaskKey};
use super::{Run, Stop};
use crate::event::{Event, HostName, HostOutcome, Operation, Status};
use crate::script::api::{Fact, Reading, Request, Script, Selector, Setting};
use crate::value::Value;

pub async fn execute_host(
    run: &Arc<Run>,
    session: &mut HostSession,
    peers: &dyn Peers,
    plan: &HostPlan,
) -> HostOutcome {
    let host = session.host.clone();
    let sink = Some(run.sink.clone());
    let setting = Setting {
        host: host.clone(),
        planning: false,
        joining: peers.joins_at().is_some(),
        prints: sink.clone(),
        warnings: sink,
    };
    if plan.has_work() {
        session.lock = Lock::Needed;
    }
    let ending = match Script::new(&run.project, &setting) {
        Ok(script) => {
            let mut execution = Execution::new(run, Observer { script: &script, session }, peers, plan);
            let ending = drive(run, &script, &host, &mut execution).await;
            Box::pin(execution.wind_up(&ending)).await;
            ending
        }
        Err(error) => Err(Stop::Script(error)),
    };
    if let Some(trouble) = guard::end(session, false).await {
        session.tell(Event::Warning(format!("{}: {trouble}", host.name)));
    }
    session.close().await;
    Stop::outcome(&ending, session.shell.round_trips())
}

struct Execution<'a> {
    run: &'a Arc<Run>,
    observer: Observer<'a>,
    peers: &'a dyn Peers,
    plan: &'a HostPlan,
    plan_check: PlanCheck<'a>,
    debts: PendingHandlers,
    jobs: jobs::Ledger,
    /// The jobs of its `_on` targets.
    jobs_elsewhere: HashMap<HostName, (SharedSession, jobs::Ledger)>,
    delegated_jobs: delegated_jobs::DelegatedJobs,
    secret_files: SecretFiles,
    stages: usize,
    reported: HashSet<TaskKey>,
}

impl<'a> Execution<'a> {
    fn new(run: &'a Arc<Run>, observer: Observer<'a>, peers: &'a dyn Peers, plan: &'a HostPlan) -> Self {
        let planned: HashMap<_, _> = plan.operations.iter().map(|(key, record)| (*key, &**record)).collect();
        let (debts, jobs, jobs_elsewhere, delegated_jobs, reported) = Default::default();
        let (plan_check, secret_files) = (PlanCheck::new(planned, run.strict), plan.secret_files.clone());
        Self {
            run,
            observer,
            peers,
            plan,
            plan_check,
            debts,
            jobs,
            jobs_elsewhere,
            delegated_jobs,
            secret_files,
            stages: 0,
            reported,
        }
    }

    fn worker(&mut self) -> Worker<'_> {
        let owner = self.observer.session.host.name.clone();
        let observer = Observer { script: self.observer.script, session: self.observer.session };
        Worker {
            run: self.run,
            observer,
            owner,
            plan_check: &self.plan_check,
            debts: Some(&mut self.debts),
            jobs: &mut self.jobs,
            secret_files: &mut self.secret_files,
        }
    }

    /// Works on the first task, and perhaps with it on those that follow. Gives one outcome for each.
    async fn advance(&mut self, tasks: &[Arc<Task>]) -> Vec<Outcome> {
        let Some((task, later)) = tasks.split_first() else { return Vec::new() };
        let host = self.observer.session.host.clone();
        self.observer.session.tell(Event::Activity { host: host.name.clone(), text: task.call.label.to_string() });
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
        self.debts.review(self.observer.session, task, &outcome);
        let (mut record, fields) = outcome.finish(task);
        record.seconds = seconds;
        // A host that has gone before it could start leaves it to the next.
        if task.options.run_once
            && outcome.shared.is_none()
            && task.call.step.is_ok()
            && record.status != Status::NotRun
        {
            let (host, started) = (self.observer.session.host.name.clone(), outcome.started.unwrap_or(started));
            self.peers.share(
                task.place,
                RunOnceResult { host, started, ended: Instant::now(), record: record.clone(), fields: fields.clone() },
            );
        }
        self.secret_files.conceal(&mut outcome.intended);
        self.secret_files.conceal(&mut record.changes);
        self.plan_check.judge(task, &mut record, &outcome);
        self.report(task.key, record);
        task.call.settle(&fields).map_err(|error| Stop::Script(error.to_string()))?;
        match outcome.stop {
            Some(Stop::Failed(_)) if task.options.ignore_errors => Ok(()),
            stop => stop.map_or(Ok(()), |stop| Err(stop.at(&task.call.source))),
        }
    }

    fn report(&mut self, key: TaskKey, record: Operation) {
        self.reported.insert(key);
        self.observer
            .session
            .tell(Event::Operation { host: self.observer.session.host.name.clone(), record: Arc::new(record) });
    }

    async fn get(&mut self, reading: Reading<Fact>) -> Result<Value, Stop> {
        let host = self.observer.session.host.clone();
        if reading.host != *host.name {
            return peers::read_other(self.peers, self.observer.script, &reading).await?;
        }
        let context = Options::new(&reading.common, &host.data).context;
        let (values, _) = self.observer.read(&PlannedState::default(), &context, &reading.facts).await?;
        values.map(Value::list).map_err(|no_value| self.observer.explain(no_value, &reading.source).at(&reading.source))
    }

    async fn refresh(&mut self, reading: Reading<Selector>) -> Result<(), Stop> {
        let host = self.observer.session.host.clone();
        if reading.host != *host.name {
            return peers::refresh_other(self.peers, self.observer.script, &reading).await;
        }
        self.observer.refresh(&Options::new(&reading.common, &host.data).context, &reading.facts).await
    }

    async fn stage(&mut self, stage: Stage) -> Result<Value, Stop> {
        if stage.orders_hosts(self.stages == 0 && self.reported.is_empty()) {
            self.peers.need_whole_fleet(&stage.source)?;
        }
        self.stages += 1;
        let joined = self.peers.joins_at().is_none_or(|first| self.stages > first);
        let takes_part = joined && self.peers.enter_stage(stage, self.observer.session).await?;
        if joined {
            self.observer.session.expire_all();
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
            Request::Owed(name) => return Ok(self.debts.is_owed(&mut self.observer, &name).await?.into()),
            Request::Fail(message) => return Err(Stop::Failed(message)),
            Request::ReadAhead(readings) => peers::read_ahead(self.peers, self.observer.script, &readings).await?,
            Request::Refresh(reading) => self.refresh(reading).await?,
            Request::Paid(name) => self.debts.complete(self.observer.session, &mut self.jobs, name).await,
            Request::Guard { terms, common } => guard::begin(self.observer.session, &terms, &common),
            Request::EndOfGuard { has_succeeded } => {
                return Ok(guard::end(self.observer.session, has_succeeded).await.into());
            }
            Request::Reconnect => self.observer.session.shell.login_again(),
            Request::EndOfStage => self.peers.leave_stage(self.observer.session).await?,
            Request::Assume { source, .. } | Request::EndPlan { source, .. } => {
                return Err(Stop::Script(format!("{source}: a fact gave `unknown`, which only a plan can hold")));
            }
            Request::Settle | Request::EndOfScript | Request::Finish { .. } => {}
        }
        Ok(Value::Nil)
    }
}
