//! Calls that another host may carry out: `_on` and `_run_once`.

use std::time::Instant;

use super::Execution;
use super::debts::take_lock;
use super::jobs::Ledger;
use super::outcome::Outcome;
use super::step::Worker;
use crate::engine::Stop;
use crate::engine::peers::SharedMachine;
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
        let since = self.debts.due_since(task);
        let shared = if task.options.run_once { self.peers.run_once(task.place, since).await } else { None };
        let started = shared.as_ref().map_or_else(Instant::now, |shared| shared.started);
        let mut outcome = match (shared, task.target(&self.site.machine.host)) {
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
            self.site.machine.expire_all();
        }
        outcome
    }

    async fn delegate(&mut self, task: &Task, target: &str) -> Outcome {
        let mut outcome = Outcome::default();
        let machines = match self.peers.machines(target) {
            Ok(machines) => machines,
            Err(why) => return Outcome::stopped(Stop::Failed(format!("`_on`: {why}"))),
        };
        for shared in machines {
            if task.options.detach == Some(true) {
                let name = shared.lock().await.host.name.clone();
                if let Err(stop) = self.trail.extend(self.run, &mut self.site, &name).await {
                    outcome.add(Outcome::stopped(stop), &name);
                    break;
                }
            }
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

    /// Follows the trail of earlier runs to the jobs that this one did not come to.
    pub(super) async fn collect_strays_elsewhere(&mut self) {
        let owner = self.site.machine.host.name.clone();
        for target in self.trail.of_earlier_runs(self.run, self.site.machine) {
            let collected = match self.peers.machines(&target).map(|mut machines| machines.pop()) {
                // Through a group, it was its own target, and those have been collected.
                _ if target == *owner => Ok(true),
                Ok(Some(shared)) => self.collect_strays_on(&shared, &owner).await,
                // No later run could look either.
                _ => {
                    let text = format!("{owner}: an earlier run left a job on {target}, which the inventory lacks");
                    self.site.machine.tell(Event::Warning(text));
                    Ok(true)
                }
            };
            match collected {
                Ok(true) => self.trail.dismiss(self.run, &owner, &target),
                Ok(false) => {}
                Err(stop) => self.site.machine.tell(Event::Warning(format!(
                    "{owner}: could not collect the job that an earlier run left on {target}: {}",
                    stop.message()
                ))),
            }
        }
    }

    async fn collect_strays_on(&mut self, shared: &SharedMachine, owner: &str) -> Result<bool, Stop> {
        let (mut machine, none) = (shared.lock().await, Ledger::default());
        let jobs = self.jobs_elsewhere.get(&machine.host.name).map_or(&none, |(_, jobs)| jobs);
        let collected = match take_lock(&mut Site { script: self.site.script, machine: &mut machine }).await {
            Ok(()) => Ok(jobs.collect_strays(self.run, &mut machine, owner).await),
            Err(stop) => Err(stop),
        };
        machine.run_errands().await;
        self.peers.release(&mut machine).await;
        collected
    }

    pub(super) async fn forget_jobs_elsewhere(&mut self) {
        self.trail.clear(self.site.machine);
        for (shared, mut jobs) in std::mem::take(&mut self.jobs_elsewhere).into_values() {
            let mut machine = shared.lock().await;
            jobs.forget(&mut machine);
            machine.run_errands().await;
            self.peers.release(&mut machine).await;
        }
    }
}
