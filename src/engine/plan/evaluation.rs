//! One evaluation of the script against the forecast, under one guess at every unknown result.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::fights;
use super::foresight::{Foresight, could_close};
use super::scout::{scout, stage_entry};
use crate::engine::context::Options;
use crate::engine::driver::{Pass, drive};
use crate::engine::forecast::Forecast;
use crate::engine::machine::Machine;
use crate::engine::peers::{self, Awaited, Peers, Shared, Stage};
use crate::engine::run::{jobs, reboots};
use crate::engine::secrecy::SecretFiles;
use crate::engine::site::Site;
use crate::engine::task::{Task, TaskKey};
use crate::engine::{Run, Stop};
use crate::event::{Event, HostName, Operation, Status};
use crate::script::api::{Fact, Reading, Request, Script, Selector, Setting, Step};
use crate::value::Value;

/// More refreshes than this from one line are a loop that waits for a change.
const MOST_REFRESHES: usize = 20;

pub struct Planned {
    pub key: TaskKey,
    pub record: Operation,
    /// The last guess made before it was declared.
    pub after_guess: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Findings {
    pub operations: Vec<Planned>,
    /// The unknown results that the script branched on, with their lines.
    pub assumptions: Vec<(Value, Arc<str>)>,
    pub stop: Option<Stop>,
    pub stages: Vec<Stage>,
    /// The first line that could put operations below it wrong, and how many of those are right as the host stands.
    pub checked_again: Option<(Arc<str>, usize)>,
    /// The first line that read a fact which a command above it may change, with that command's line.
    pub read_below_command: Option<(Arc<str>, Arc<str>)>,
    pub old_debts: Vec<String>,
    pub involves_others: bool,
    pub awaited: Vec<Awaited>,
    /// How many jobs of earlier runs have ended, and are still to be reported.
    pub old_jobs: usize,
    pub secret_files: SecretFiles,
}

impl Findings {
    pub fn is_alive(&self) -> bool {
        !matches!(self.stop, Some(Stop::Unreachable { .. } | Stop::Fatal(_)))
    }
}

pub struct Evaluation<'a> {
    run: &'a Arc<Run>,
    site: Site<'a>,
    peers: &'a dyn Peers,
    guess: bool,
    scouted: bool,
    forecast: Forecast,
    elsewhere: HashMap<HostName, Forecast>,
    /// With the line that a debt hangs on, unless it is sure. `None` until the host's own are read.
    debts: Option<BTreeMap<String, Option<Arc<str>>>>,
    last_guess: Option<Arc<str>>,
    refreshes: HashMap<Arc<str>, usize>,
    sure_steps: Vec<(Arc<Task>, Step)>,
    found: Findings,
}

impl Evaluation<'_> {
    pub async fn run(run: &Arc<Run>, machine: &mut Machine, peers: &dyn Peers, guess: bool) -> Result<Findings, Stop> {
        let host = machine.host.clone();
        let (prints, warnings) = (guess.then(|| run.sink.clone()), Some(run.sink.clone()));
        let setting =
            Setting { host: host.clone(), planning: true, joining: peers.joins_at().is_some(), prints, warnings };
        let script = Script::new(&run.project, &setting).map_err(Stop::Script)?;
        let mut evaluation = Evaluation {
            run,
            site: Site { script: &script, machine },
            peers,
            guess,
            scouted: !guess || run.replay.is_some(),
            forecast: Forecast::default(),
            elsewhere: HashMap::new(),
            debts: None,
            last_guess: None,
            refreshes: HashMap::new(),
            sure_steps: Vec::new(),
            found: Findings::default(),
        };
        match drive(run, &script, &host, &mut evaluation).await {
            Err(stop @ (Stop::Script(_) | Stop::Interrupted)) => Err(stop),
            ending => Ok(Findings { stop: ending.err(), ..evaluation.found }),
        }
    }

    async fn debts(&mut self) -> Result<&mut BTreeMap<String, Option<Arc<str>>>, Stop> {
        if self.site.machine.needs_contact() {
            self.site.machine.fetch(self.site.script, Default::default()).await?;
        }
        let owed = self.site.machine.state.iter().flat_map(|state| &state.owed).filter(|debt| !reboots::is_mark(debt));
        Ok(self.debts.get_or_insert_with(|| owed.map(|name| (name.clone(), None)).collect()))
    }

    /// Leaves an unknown name to be checked after the reload above it. False if there is none.
    fn await_reload(&mut self, source: &Arc<str>, name: String, is_pattern: bool) -> bool {
        let reload = self.found.stages.iter().rposition(Stage::reloads);
        let reload = reload.filter(|index| *index >= self.peers.joins_at().unwrap_or(0));
        self.found.awaited.extend(reload.map(|reload| Awaited { reload, source: source.clone(), name, is_pattern }));
        reload.is_some()
    }

    async fn plan_task(&mut self, task: &Arc<Task>, later: &[Arc<Task>]) -> Result<(), Stop> {
        let mut supplier = self.forecast.supplier.clone();
        let (record, fields, error) = match self.shared_plan(task).await? {
            Some(shared) => {
                let error =
                    shared.record.error.clone().map(|error| Stop::Failed(format!("on {}: {error}", shared.host)));
                (shared.as_seen_by(task), shared.fields.clone(), error)
            }
            None => {
                let mut foresight = self.foresee(task, later).await;
                let error = foresight.error.clone();
                supplier = supplier.or(foresight.guard_below.clone());
                let steps = std::mem::take(&mut foresight.sure_steps);
                self.sure_steps.extend(
                    steps
                        .into_iter()
                        .filter(|_| task.is_local(&self.site.machine.host))
                        .map(|step| (task.clone(), step)),
                );
                let (record, fields) = foresight.finish(task);
                // A host that is not there leaves it to the next.
                if task.options.run_once && !matches!(error, Some(Stop::Unreachable { .. } | Stop::Interrupted)) {
                    self.peers.share(
                        task.place,
                        Shared {
                            host: self.site.machine.host.name.clone(),
                            record: record.clone(),
                            fields: fields.clone(),
                        },
                    );
                }
                (record, fields, error)
            }
        };
        let status = record.status;
        if let Some(supplier) = supplier.filter(|_| status == Status::NoChange && task.call.step.is_ok()) {
            self.found.checked_again.get_or_insert((supplier.source, 0)).1 += 1;
        }
        match error {
            Some(Stop::Failed(_)) if task.options.ignore_errors => self.note(task, record),
            Some(stop) => {
                let unreached = matches!(stop, Stop::Unreachable { .. } | Stop::Interrupted);
                self.note(task, if unreached { task.record(Status::NotRun, "the host had stopped") } else { record });
                return Err(stop.at(&task.call.source));
            }
            None => self.note(task, record),
        }
        task.call.settle(&fields).map_err(|error| Stop::Script(error.to_string()))?;
        for name in task.call.notify.iter().filter(|_| matches!(status, Status::WillChange | Status::MayChange)) {
            self.forecast.notified.insert(name.clone());
            let hangs_on = (status == Status::MayChange).then(|| task.call.source.clone());
            let debt = self.debts().await?.entry(name.clone()).or_insert(hangs_on.clone());
            *debt = debt.take().filter(|_| hangs_on.is_some());
        }
        Ok(())
    }

    async fn shared_plan(&mut self, task: &Task) -> Result<Option<Arc<Shared>>, Stop> {
        if !task.options.run_once || task.call.step.is_err() {
            return Ok(None);
        }
        self.found.involves_others = true;
        self.peers.need_whole_fleet(&task.call.source)?;
        Ok(self.peers.run_once(task.place).await)
    }

    fn note(&mut self, task: &Task, mut record: Operation) {
        if record.handler.as_ref().is_some_and(|name| self.found.old_debts.iter().any(|old| **old == **name)) {
            record.reason = format!("owed since an earlier run; {}", record.reason).into();
        }
        self.found.operations.push(Planned { key: task.key, record, after_guess: self.last_guess.clone() });
    }

    async fn foresee(&mut self, task: &Task, later: &[Arc<Task>]) -> Foresight {
        if let Err(why) = &task.call.step {
            return Foresight::right(why);
        }
        let mut foresight = Foresight::default();
        let Some(target) = task.target(&self.site.machine.host) else {
            let planned =
                foresight.add(&mut self.site, &mut self.forecast, task, later, &mut self.found.secret_files).await;
            foresight.error = planned.err();
            return foresight;
        };
        self.found.involves_others = true;
        let machines = match self.peers.machines(target) {
            Ok(machines) => machines,
            Err(_) if self.await_reload(&task.call.source, target.to_owned(), false) => {
                return Foresight::possible(format!("{target} may come with the reloaded inventory"));
            }
            Err(why) => {
                foresight.error = Some(Stop::Script(format!("{}: `_on`: {why}", task.call.source)));
                return foresight;
            }
        };
        for shared in machines {
            let mut machine = shared.lock().await;
            let host = machine.host.clone();
            let mut site = Site { script: self.site.script, machine: &mut machine };
            let forecast = self.elsewhere.entry(host.name.clone()).or_default();
            foresight.on.push(host.name.clone());
            let planned = foresight.add(&mut site, forecast, &task.on(&host), &[], &mut self.found.secret_files).await;
            self.peers.release(&mut machine).await;
            if let Err(stop) = planned {
                foresight.error = Some(stop.elsewhere(&host.name));
                break;
            }
        }
        foresight
    }

    async fn get(&mut self, reading: Reading<Fact>) -> Result<Value, Stop> {
        let host = self.site.machine.host.clone();
        if reading.host != *host.name {
            self.found.involves_others = true;
            return peers::read_other(self.peers, self.site.script, &reading).await;
        }
        let context = Options::new(&reading.common, &host.data).context;
        let (values, noticed) = self.site.read(&self.forecast, &context, &reading.facts).await?;
        let is_stable = |fact: &Fact| matches!(fact, Fact::Named(named) if self.site.script.definition(&named.name).is_ok_and(|definition| definition.stable));
        let command = if noticed.volatile { &self.forecast.latest } else { &self.forecast.supplier };
        if let Some(origin) =
            noticed.doubt.as_ref().or(command.as_ref().filter(|_| !reading.facts.iter().all(is_stable)))
        {
            self.found.read_below_command.get_or_insert((reading.source.clone(), origin.source.clone()));
        }
        values.map(Value::list).map_err(|gap| {
            match (could_close(&self.forecast, &gap, noticed.doubt.as_ref()), self.site.explain(gap, &reading.source)) {
                (Some(origin), Stop::Failed(why)) => {
                    ended(&reading.source, &format!("what it reads waits on {}: {why}", origin.source))
                }
                (_, stop) => stop.at(&reading.source),
            }
        })
    }

    async fn refresh(&mut self, reading: Reading<Selector>) -> Result<(), Stop> {
        let count = self.refreshes.entry(reading.source.clone()).or_default();
        *count += 1;
        let host = self.site.machine.host.clone();
        if *count > MOST_REFRESHES {
            Err(ended(&reading.source, "it loops until the host changes; server.wait does that better"))
        } else if reading.host == *host.name {
            self.site.refresh(&Options::new(&reading.common, &host.data).context, &reading.facts).await
        } else {
            peers::refresh_other(self.peers, self.site.script, &reading).await
        }
    }

    fn stage(&mut self, stage: Stage) -> Result<Value, Stop> {
        let takes_part = self.peers.takes_part(&stage).and_then(|known| match known {
            Err(_) if self.await_reload(&stage.source, stage.hosts(), true) => Ok(false),
            known => known,
        });
        let takes_part = takes_part.map_err(|why| Stop::Script(format!("{}: {why}", stage.source)))?;
        self.found.involves_others = true;
        if stage.orders_hosts(self.found.stages.is_empty() && self.found.operations.is_empty()) {
            self.peers.need_whole_fleet(&stage.source)?;
        }
        self.found.stages.push(stage);
        Ok(stage_entry(self.peers, self.found.stages.len() - 1, takes_part))
    }

    async fn owed(&mut self, name: String) -> Result<Value, Stop> {
        let debt = self.debts().await?.get(&name).cloned();
        let is_old = self.site.machine.state.iter().any(|state| state.owed.contains(&name));
        if debt.is_some() && is_old && !self.found.old_debts.contains(&name) {
            self.found.old_debts.push(name);
        }
        Ok(debt.map_or(false.into(), |hangs_on| hangs_on.map_or(true.into(), |source| (&*source).into())))
    }

    async fn finish(&mut self, handlers: Vec<String>) -> Result<(), Stop> {
        let (host, sink) = (self.site.machine.host.name.clone(), &self.run.sink);
        for name in self.debts().await?.keys().filter(|name| !handlers.contains(name)) {
            sink(Event::Warning(format!(
                "{host} owes the handler \"{name}\", which this script does not declare; the debt is kept"
            )));
        }
        let old_jobs = jobs::of_earlier_runs(self.run, self.site.machine);
        self.found.old_jobs = old_jobs.iter().filter(|(job, _)| job.finished).count();
        if self.guess {
            fights::find(&mut self.site, &self.forecast, &self.sure_steps)
                .await?
                .into_iter()
                .for_each(|fight| sink(Event::Warning(fight)));
        }
        Ok(())
    }
}

fn ended(source: &str, why: &str) -> Stop {
    Stop::PlanEnded(format!("the plan ends at {source}: {why}"))
}

impl Pass for Evaluation<'_> {
    async fn settle(&mut self, tasks: Vec<Arc<Task>>, next: Option<&Request>) -> Result<(), Stop> {
        let Some(next) = next else { return Ok(()) };
        let reads_now = !tasks.is_empty() || matches!(next, Request::Get(_) | Request::ReadAhead(_));
        let mut result = Ok(());
        if reads_now && !std::mem::replace(&mut self.scouted, true) && !matches!(next, Request::EndOfScript) {
            result = scout(self.run, self.site.machine, self.peers).await;
        }
        for (index, task) in tasks.iter().enumerate() {
            match result {
                Ok(()) => result = self.plan_task(task, &tasks[index + 1..]).await,
                Err(_) => self.note(task, task.record(Status::NotRun, "the host had stopped")),
            }
        }
        result
    }

    async fn answer(&mut self, request: Request) -> Result<Value, Stop> {
        match request {
            Request::Get(reading) => return self.get(reading).await,
            Request::Stage { name, options, source } => return self.stage(Stage { name, options, source }),
            Request::Owed(name) => return self.owed(name).await,
            Request::Assume { source, unknown } => {
                self.last_guess = Some(source.clone());
                if !self.found.assumptions.iter().any(|(earlier, _)| *earlier == unknown) {
                    self.found.assumptions.push((unknown, source));
                }
                return Ok(self.guess.into());
            }
            Request::EndPlan { source, why } => return Err(ended(&source, &why)),
            Request::Fail(message) => return Err(Stop::Failed(message)),
            Request::ReadAhead(readings) => {
                self.found.involves_others = true;
                peers::read_ahead(self.peers, self.site.script, &readings).await?;
            }
            Request::Refresh(reading) => self.refresh(reading).await?,
            Request::Paid(name) => drop(self.debts().await?.remove(&name)),
            Request::Finish { handlers } => self.finish(handlers).await?,
            Request::Guard { .. } | Request::EndOfGuard { .. } => {}
            Request::Settle | Request::Reconnect | Request::EndOfStage | Request::EndOfScript => {}
        }
        Ok(Value::Nil)
    }
}
