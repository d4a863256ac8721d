//! Enters one call in the plan: here, on its `_on` targets, or as another host's `_run_once`.

use std::sync::Arc;
use std::time::Instant;

use super::Evaluation;
use crate::engine::Stop;
use crate::engine::observer::Observer;
use crate::engine::peers::RunOnceResult;
use crate::engine::plan::call_plan::CallPlan;
use crate::engine::plan::findings::Planned;
use crate::engine::task::Task;
use crate::event::{Operation, Status};
use crate::value::Value;

impl Evaluation<'_> {
    pub(super) async fn plan_task(&mut self, task: &Arc<Task>, later: &[Arc<Task>]) -> Result<(), Stop> {
        let states = self.elsewhere.values().chain([&self.state]);
        let mut last_opaque_change = states.filter_map(|state| state.last_opaque_change.clone()).max();
        let (record, fields, error) = match self.shared_plan(task).await? {
            Some(shared) => {
                let error =
                    shared.record.error.clone().map(|error| Stop::Failed(format!("on {}: {error}", shared.host)));
                (shared.as_seen_by(task), shared.fields.clone(), error)
            }
            None => {
                let mut call_plan = self.foresee(task, later).await;
                let error = call_plan.error.clone();
                last_opaque_change = last_opaque_change.or(call_plan.guard_below.clone());
                let steps = std::mem::take(&mut call_plan.sure_steps);
                self.sure_steps.extend(
                    steps
                        .into_iter()
                        .filter(|_| task.is_local(&self.observer.session.host))
                        .map(|step| (task.clone(), step)),
                );
                let (record, fields) = call_plan.finish(task);
                // A host that is not there leaves it to the next.
                if task.options.run_once && !matches!(error, Some(Stop::Unreachable { .. } | Stop::Interrupted)) {
                    self.peers.share(
                        task.place,
                        RunOnceResult {
                            ended: Instant::now(),
                            host: self.observer.session.host.name.clone(),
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
        if let Some(last_opaque_change) =
            last_opaque_change.filter(|_| status == Status::NoChange && task.call.step.is_ok())
        {
            self.found.checked_again.get_or_insert((last_opaque_change.source, 0)).1 += 1;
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
            self.state.notified.insert(name.clone());
            let hangs_on = (status == Status::MayChange).then(|| task.call.source.clone());
            let debt = self.debts().await?.entry(name.clone()).or_insert(hangs_on.clone());
            *debt = debt.take().filter(|_| hangs_on.is_some());
        }
        Ok(())
    }

    async fn shared_plan(&mut self, task: &Task) -> Result<Option<Arc<RunOnceResult>>, Stop> {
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

    async fn foresee(&mut self, task: &Task, later: &[Arc<Task>]) -> CallPlan {
        if let Err(why) = &task.call.step {
            return CallPlan::right(why);
        }
        let mut call_plan = CallPlan::default();
        let Some(target) = task.target(&self.observer.session.host) else {
            let planned =
                call_plan.add(&mut self.observer, &mut self.state, task, later, &mut self.found.secret_files).await;
            call_plan.error = planned.err();
            return call_plan;
        };
        self.found.involves_others = true;
        let sessions = match self.peers.sessions(target) {
            Ok(sessions) => sessions,
            Err(_) if self.await_reload(&task.call.source, target.to_owned(), false) => {
                return CallPlan::possible(format!("{target} may come with the reloaded inventory"));
            }
            Err(why) => {
                call_plan.error = Some(Stop::Script(format!("{}: `_on`: {why}", task.call.source)));
                return call_plan;
            }
        };
        for shared in sessions {
            let mut session = shared.lock().await;
            let host = session.host.clone();
            let mut observer = Observer { script: self.observer.script, session: &mut session };
            let state = self.elsewhere.entry(host.name.clone()).or_default();
            call_plan.on.push(host.name.clone());
            let planned = call_plan.add(&mut observer, state, &task.on(&host), &[], &mut self.found.secret_files).await;
            self.peers.release(&mut session).await;
            if let Err(stop) = planned {
                call_plan.error = Some(stop.elsewhere(&host.name));
                break;
            }
        }
        call_plan
    }
}
