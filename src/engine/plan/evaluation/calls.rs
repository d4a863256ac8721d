//! Enters one call in the plan: here, on its `_on` targets, or as another host's `_run_once`.

use std::sync::Arc;
use std::time::Instant;

use super::Evaluation;
use crate::engine::Stop;
use crate::engine::peers::Shared;
use crate::engine::plan::findings::Planned;
use crate::engine::plan::foresight::Foresight;
use crate::engine::site::Site;
use crate::engine::task::Task;
use crate::event::{Operation, Status};
use crate::value::Value;

impl Evaluation<'_> {
    pub(super) async fn plan_task(&mut self, task: &Arc<Task>, later: &[Arc<Task>]) -> Result<(), Stop> {
        let forecasts = self.elsewhere.values().chain([&self.forecast]);
        let mut supplier = forecasts.filter_map(|forecast| forecast.supplier.clone()).max();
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
                            ended: Instant::now(),
                            host: self.site.machine.host.name.clone(),
                            started: Instant::now(),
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
        let acts = matches!(status, Status::WillChange | Status::MayChange);
        if acts && task.call.rescued && !task.options.ignore_errors {
            self.found.rescued.get_or_insert(task.call.source.clone());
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
        for name in task.call.notify.iter().filter(|_| acts) {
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
        Ok(self.peers.run_once(task.place, None).await)
    }

    pub(super) fn note(&mut self, task: &Task, mut record: Operation) {
        if record.handler.as_ref().is_some_and(|name| self.found.old_debts.iter().any(|old| **old == **name)) {
            record.reason = format!("owed since an earlier run; {}", record.reason).into();
        }
        if self.run.keeps_inputs {
            record.hidden = self.with_safeguards(task, &record.hidden);
        }
        self.found.operations.push(Planned { key: task.key, record, after_guess: self.last_guess.clone() });
    }

    /// Whoever approves a change in a canary's stage or a guarded block has not approved it without them.
    fn with_safeguards(&self, task: &Task, hidden: &Value) -> Value {
        let stage = self.found.stages.last().filter(|_| task.call.stage.is_some());
        let option = |name| stage.map(|stage| stage.options.get(name).clone()).unwrap_or_default();
        let safeguards = [
            ("stage's `serial`", option("serial")),
            ("stage's `max_fail`", option("max_fail")),
            ("guarded block", self.guard_terms.clone()),
        ];
        let inputs = hidden.as_map().into_iter().flatten().map(|(name, input)| (name.as_str(), input.clone()));
        Value::map(inputs.chain(safeguards))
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
}
