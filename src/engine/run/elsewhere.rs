//! Calls that another host may carry out: `_on` and `_run_once`.

use std::time::Instant;

use super::Execution;
use super::debts::take_lock;
use super::jobs::Ledger;
use super::outcome::Outcome;
use super::step::Worker;
use crate::engine::Stop;
use crate::engine::observer::Observer;
use crate::engine::peers::SharedSession;
use crate::engine::task::Task;
use crate::event::Event;

impl Execution<'_> {
    pub(super) async fn work_elsewhere(&mut self, task: &Task) -> Outcome {
        if task.options.run_once
            && let Err(stop) = self.peers.need_whole_fleet(&task.call.source)
        {
            return Outcome::stopped(stop);
        }
        // The change is made elsewhere, so the debt cannot travel with it.
        if let Err(stop) = self.debts.record(&mut self.observer, task).await {
            return Outcome::stopped(stop);
        }
        let since = self.debts.due_since(task);
        let shared = if task.options.run_once { self.peers.run_once(task.place, since).await } else { None };
        let started = shared.as_ref().map_or_else(Instant::now, |shared| shared.started);
        let mut outcome = match (shared, task.target(&self.observer.session.host)) {
            (Some(shared), _) => Outcome::shared(shared),
            (None, Some(target)) => self.delegate(task, target).await,
            (None, None) => self.worker().attempt(task, &[]).await,
        };
        outcome.started = Some(started);
        if task.options.run_once {
            self.debts.note_step(task, outcome.shared.as_ref().map_or_else(Instant::now, |shared| shared.ended));
        }
        // What another host ran may have been for all of them, such as a database's migration.
        if outcome.executed || outcome.shared.as_ref().is_some_and(|shared| shared.fields.get("executed").is_truthy()) {
            self.observer.session.expire_all();
        }
        outcome
    }

    async fn delegate(&mut self, task: &Task, target: &str) -> Outcome {
        let mut outcome = Outcome::default();
        let sessions = match self.peers.sessions(target) {
            Ok(sessions) => sessions,
            Err(why) => return Outcome::stopped(Stop::Failed(format!("`_on`: {why}"))),
        };
        for shared in sessions {
            if task.options.detach == Some(true) {
                let name = shared.lock().await.host.name.clone();
                if let Err(stop) = self.delegated_jobs.extend(self.run, &mut self.observer, &name).await {
                    outcome.add(Outcome::stopped(stop), &name);
                    break;
                }
            }
            let mut session = shared.lock().await;
            // Its own script, or another host's, may have changed it since.
            session.expire_all();
            let (host, owner) = (session.host.clone(), self.observer.session.host.name.clone());
            let observer = Observer { script: self.observer.script, session: &mut session };
            let mut jobs = self.jobs_elsewhere.remove(&host.name).map(|(_, jobs)| jobs).unwrap_or_default();
            let mut worker = Worker {
                run: self.run,
                observer,
                owner,
                plan_check: &self.plan_check,
                debts: None,
                jobs: &mut jobs,
                secret_files: &mut self.secret_files,
            };
            outcome.add(worker.attempt(&task.on(&host), &[]).await, &host.name);
            // The target keeps no debt by which a later run could tell that this one was paid.
            if task.call.handler.is_some() {
                jobs.forget_for(&mut session, &task.on(&host));
            }
            session.send_deferred().await;
            if !jobs.is_empty() {
                self.jobs_elsewhere.insert(host.name.clone(), (shared.clone(), jobs));
            }
            self.peers.release(&mut session).await;
            if outcome.stop.is_some() {
                break;
            }
        }
        outcome
    }

    /// Follows the trail of earlier runs to the jobs that this one did not come to.
    pub(super) async fn collect_strays_elsewhere(&mut self) {
        let owner = self.observer.session.host.name.clone();
        for target in self.delegated_jobs.of_earlier_runs(self.run, self.observer.session) {
            let collected = match self.peers.sessions(&target).map(|mut sessions| sessions.pop()) {
                // Through a group, it was its own target, and those have been collected.
                _ if target == *owner => Ok(true),
                Ok(Some(shared)) => self.collect_strays_on(&shared, &owner).await,
                // No later run could look either.
                _ => {
                    let text = format!("{owner}: an earlier run left a job on {target}, which the inventory lacks");
                    self.observer.session.tell(Event::Warning(text));
                    Ok(true)
                }
            };
            match collected {
                Ok(true) => self.delegated_jobs.dismiss(self.run, &owner, &target),
                Ok(false) => {}
                Err(stop) => self.observer.session.tell(Event::Warning(format!(
                    "{owner}: could not collect the job that an earlier run left on {target}: {}",
                    stop.message()
                ))),
            }
        }
    }

    async fn collect_strays_on(&mut self, shared: &SharedSession, owner: &str) -> Result<bool, Stop> {
        let (mut session, none) = (shared.lock().await, Ledger::default());
        let jobs = self.jobs_elsewhere.get(&session.host.name).map_or(&none, |(_, jobs)| jobs);
        let collected = match take_lock(&mut Observer { script: self.observer.script, session: &mut session }).await {
            Ok(()) => Ok(jobs.collect_strays(self.run, &mut session, owner).await),
            Err(stop) => Err(stop),
        };
        session.send_deferred().await;
        self.peers.release(&mut session).await;
        collected
    }

    pub(super) async fn forget_jobs_elsewhere(&mut self) {
        self.delegated_jobs.clear(self.observer.session);
        for (shared, mut jobs) in std::mem::take(&mut self.jobs_elsewhere).into_values() {
            let mut session = shared.lock().await;
            jobs.forget(&mut session);
            session.send_deferred().await;
            self.peers.release(&mut session).await;
        }
    }
}
