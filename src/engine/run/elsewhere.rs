//! Calls that another host may carry out: `_on` and `_run_once`.

use super::Execution;
use super::outcome::Outcome;
use super::step::Worker;
use crate::engine::Stop;
use crate::engine::peers::Shared;
use crate::engine::site::Site;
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
        if let Err(stop) = self.debts.record(&mut self.site, task).await {
            return Outcome::stopped(stop);
        }
        let shared = if task.options.run_once { self.peers.run_once(task.place).await } else { None };
        let outcome = match (shared, task.target(&self.site.machine.host)) {
            (Some(shared), _) => {
                self.warn_if_too_early(task, &shared);
                Outcome::shared(shared)
            }
            (None, Some(target)) => self.delegate(task, target).await,
            (None, None) => self.worker().attempt(task, &[]).await,
        };
        // What another host ran may have been for all of them, such as a database's migration.
        if outcome.executed || outcome.shared.as_ref().is_some_and(|shared| shared.fields.get("executed").is_truthy()) {
            self.site.machine.expire_all();
        }
        outcome
    }

    /// The host's debt is cleared all the same, so the user must hear of it.
    fn warn_if_too_early(&self, task: &Task, shared: &Shared) {
        if let Some(handler) =
            task.call.handler.as_ref().filter(|name| self.debts.was_incurred_after(name, shared.started))
        {
            self.site.machine.tell(Event::Warning(format!(
                "{}: the handler \"{handler}\" ran this once, on {}, before other hosts had made their changes; \
                 leave out `_run_once`, or flush the handler in a stage below those changes",
                task.call.source, shared.host
            )));
        }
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

    pub(super) async fn forget_jobs_elsewhere(&mut self) {
        for (shared, mut jobs) in std::mem::take(&mut self.jobs_elsewhere).into_values() {
            let mut machine = shared.lock().await;
            jobs.forget(&mut machine);
            machine.run_errands().await;
            self.peers.release(&mut machine).await;
        }
    }
}
