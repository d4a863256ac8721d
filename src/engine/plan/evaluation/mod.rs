//! One evaluation of the script against the forecast, under one guess at every unknown result.

mod calls;
mod reads;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::conflicts;
use super::findings::Findings;
use super::prefetch::{prefetch, stage_entry};
use crate::engine::driver::{Pass, drive};
use crate::engine::observer::Observer;
use crate::engine::peers::{self, Awaited, Peers, Stage};
use crate::engine::planned_state::PlannedState;
use crate::engine::run::delegated_jobs::DelegatedJobs;
use crate::engine::run::{jobs, reboots};
use crate::engine::session::HostSession;
use crate::engine::task::Task;
use crate::engine::{Run, Stop};
use crate::event::{Event, HostName, Status};
use crate::script::api::{Request, Script, Setting, Step};
use crate::value::Value;

pub struct Evaluation<'a> {
    run: &'a Arc<Run>,
    observer: Observer<'a>,
    peers: &'a dyn Peers,
    guess: bool,
    has_prefetched: bool,
    state: PlannedState,
    elsewhere: HashMap<HostName, PlannedState>,
    /// With the line that a debt hangs on, unless it is sure. `None` until the host's own are read.
    debts: Option<BTreeMap<String, Option<Arc<str>>>>,
    last_guess: Option<Arc<str>>,
    refreshes: HashMap<Arc<str>, usize>,
    sure_steps: Vec<(Arc<Task>, Step)>,
    /// Of the guarded block that the script is in.
    guard_terms: Value,
    /// How the plan ends, should the script trip over an absent fact that a step above may supply.
    absent_for_now: Option<Stop>,
    found: Findings,
}

impl Evaluation<'_> {
    pub async fn run(
        run: &Arc<Run>,
        session: &mut HostSession,
        peers: &dyn Peers,
        guess: bool,
    ) -> Result<Findings, Stop> {
        let host = session.host.clone();
        let (prints, warnings) = (guess.then(|| run.sink.clone()), Some(run.sink.clone()));
        let setting =
            Setting { host: host.clone(), planning: true, joining: peers.joins_at().is_some(), prints, warnings };
        let script = Script::new(&run.project, &setting).map_err(Stop::Script)?;
        let mut evaluation = Evaluation {
            run,
            observer: Observer { script: &script, session },
            peers,
            guess,
            has_prefetched: !guess || run.replay.is_some(),
            state: PlannedState::default(),
            elsewhere: HashMap::new(),
            debts: None,
            last_guess: None,
            refreshes: HashMap::new(),
            sure_steps: Vec::new(),
            guard_terms: Value::Nil,
            absent_for_now: None,
            found: Findings::default(),
        };
        let ending = drive(run, &script, &host, &mut evaluation).await;
        match ending.map_err(|stop| evaluation.excuse_absence(stop)) {
            Err(stop @ (Stop::Script(_) | Stop::Interrupted)) => Err(stop),
            ending => Ok(Findings { stop: ending.err(), ..evaluation.found }),
        }
    }

    async fn debts(&mut self) -> Result<&mut BTreeMap<String, Option<Arc<str>>>, Stop> {
        if self.observer.session.needs_contact() {
            self.observer.session.fetch(self.observer.script, Default::default()).await?;
        }
        let owed =
            self.observer.session.state.iter().flat_map(|state| &state.owed).filter(|debt| !reboots::is_mark(debt));
        Ok(self.debts.get_or_insert_with(|| owed.map(|name| (name.clone(), None)).collect()))
    }

    /// Leaves an unknown name to be checked after the reload above it. False if there is none.
    fn await_reload(&mut self, source: &Arc<str>, name: String, is_pattern: bool) -> bool {
        let reload = self.found.stages.iter().rposition(Stage::reloads);
        let reload = reload.filter(|index| *index >= self.peers.joins_at().unwrap_or(0));
        self.found.awaited.extend(reload.map(|reload| Awaited { reload, source: source.clone(), name, is_pattern }));
        reload.is_some()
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
        let is_old = self.observer.session.state.iter().any(|state| state.owed.contains(&name));
        if debt.is_some() && is_old && !self.found.old_debts.contains(&name) {
            self.found.old_debts.push(name);
        }
        Ok(debt.map_or(false.into(), |hangs_on| hangs_on.map_or(true.into(), |source| (&*source).into())))
    }

    async fn finish(&mut self, handlers: Vec<String>) -> Result<(), Stop> {
        let (host, sink) = (self.observer.session.host.name.clone(), &self.run.sink);
        for name in self.debts().await?.keys().filter(|name| !handlers.contains(name)) {
            sink(Event::Warning(format!(
                "{host} owes the handler \"{name}\", which this script does not declare; the debt is kept"
            )));
        }
        let old_jobs = jobs::of_earlier_runs(self.run, self.observer.session, &host);
        let elsewhere = DelegatedJobs::default().of_earlier_runs(self.run, self.observer.session);
        self.found.old_jobs = old_jobs.iter().filter(|(job, _)| job.finished).count() + elsewhere.len();
        if self.guess {
            conflicts::find(&mut self.observer, &self.state, &self.sure_steps)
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
        if reads_now && !std::mem::replace(&mut self.has_prefetched, true) && !matches!(next, Request::EndOfScript) {
            result = prefetch(self.run, self.observer.session, self.peers).await;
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
                peers::read_ahead(self.peers, self.observer.script, &readings).await?;
            }
            Request::Refresh(reading) => self.refresh(reading).await?,
            Request::Paid(name) => drop(self.debts().await?.remove(&name)),
            Request::Finish { handlers } => self.finish(handlers).await?,
            Request::Guard { terms, .. } => self.guard_terms = terms,
            Request::EndOfGuard { .. } => self.guard_terms = Value::Nil,
            Request::Settle | Request::Reconnect | Request::EndOfStage | Request::EndOfScript => {}
        }
        Ok(Value::Nil)
    }
}
