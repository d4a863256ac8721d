//! One host's script, from its first call to what is left to tidy at its end.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::call::{Later, StartedCall, run_call};
use super::ledgers::Ledgers;
use super::ownership::OwnershipLedger;
use super::plan_check::PlanCheck;
use super::result::CallResult;
use super::worker::Worker;
use super::{delegation, guard};
use crate::engine::driver::{Evaluator, drive_handlers, drive_on};
use crate::engine::observe::{self, Observer};
use crate::engine::peers::{Peers, RunOnceResult};
use crate::engine::plan::HostPlan;
use crate::engine::records::handlers;
use crate::engine::records::{DelegatedJobs, owned, run_once, strays, work};
use crate::engine::session::{HostSession, Lock};
use crate::engine::shared::{Interruption, Run};
use crate::engine::stop::Stop;
use crate::event::{Event, HostOutcome, Operation, Status};
use crate::model::{Call, CallKey, Known, NoStep, PendingHandlers, RecheckScope, ScriptRequest, Stage, no_log};
use crate::script::api::{Coroutine, Script, ScriptMode};
use crate::value::Value;

pub async fn execute_script(run: &Run, session: &mut HostSession, peers: &dyn Peers, plan: &HostPlan) -> HostOutcome {
    let (host, joining, sink) = (session.host.clone(), peers.joins_at().is_some(), Some(run.sink.clone()));
    if plan.has_work() {
        session.lock = Lock::Needed;
    }
    let mut unfinished_always = Vec::new();
    let ending = match Script::new(
        &run.project,
        &ScriptMode { host, planning: false, joining, prints: sink.clone(), warnings: sink },
    ) {
        Ok(script) => {
            let undo = session.undo.clone();
            let (observer, plan_check) = (Observer { run, script: &script, session }, PlanCheck::new(plan, run.strict));
            let mut ledgers = Ledgers { secret_files: plan.secret_files.clone(), ..Ledgers::default() };
            ledgers.handlers.pending = PendingHandlers::new(run.project.script_id.clone());
            ledgers.handlers.pending.planned = plan.handlers.clone();
            ledgers.handlers.pending.undo = undo;
            ledgers.ownership.pruning = plan.pruning.clone();
            let mut execution = Execution {
                observer,
                peers,
                plan_check,
                ledgers,
                stages: 0,
                stage_had_operations: false,
                has_handler_ended: false,
                reported: HashSet::new(),
                stopped: Stopped::default(),
            };
            let ending = execution.follow(&script, plan).await;
            // It would count as a success, which only a plan may be that stops short.
            let ending = ending.map_err(|stop| if let Stop::PlanEnded(why) = stop { Stop::Script(why) } else { stop });
            if let Err(stop) = &ending {
                execution.observer.session.shell.history.ending = stop.ending();
            }
            Box::pin(execution.wind_up(plan, &ending)).await;
            unfinished_always = execution.ledgers.always.unfinished;
            ending.map_err(|stop| stop.after(execution.stopped.earlier_failure))
        }
        Err(error) => Err(Stop::Script(error)),
    };
    guard::abandon(session).await;
    session.close().await;
    HostOutcome { unfinished_always, ..Stop::outcome(&ending, session.shell.round_trips()) }
}

struct Execution<'a> {
    observer: Observer<'a>,
    peers: &'a dyn Peers,
    plan_check: PlanCheck<'a>,
    ledgers: Ledgers,
    stages: usize,
    stage_had_operations: bool,
    /// The deletion of its records waits for the next handler's first exchange.
    has_handler_ended: bool,
    reported: HashSet<CallKey>,
    stopped: Stopped,
}

/// What is known of a script that has stopped, besides why.
#[derive(Default)]
struct Stopped {
    /// The failure that a `rescue` or an `always` was dealing with.
    earlier_failure: Option<String>,
    /// The index of the first planned operation that it did not come to.
    place: usize,
    /// It is an `_on` target that cannot go on, and not this host.
    is_target_lost: bool,
    is_cleaning_up: bool,
    /// The clean-up itself was interrupted, or lost a host.
    is_cut_short: bool,
}

impl<'a> Execution<'a> {
    async fn follow(&mut self, script: &Script, plan: &HostPlan) -> Result<(), Stop> {
        Box::pin(guard::end_past_guards(self.observer.session, script)).await?;
        // The lines below a job may count on it, so its failure is seen before any of them.
        Box::pin(strays::collect(&mut self.observer, self.peers, &plan.strays, false)).await?;
        let mut coroutine = script.start().map_err(Stop::Script)?;
        let driven = drive_on(&mut coroutine, self).await;
        self.stopped.place =
            plan.operations.iter().rposition(|(key, _)| self.reported.contains(key)).map_or(0, |last| last + 1);
        if let Err(stop) = &driven {
            self.stopped.earlier_failure = coroutine.earlier_failure();
            Box::pin(self.clean_up(&mut coroutine, stop.clone())).await;
        }
        // A host that has failed is checked too: a dead service may be the cause, and its restart must stay owed.
        match driven {
            _ if self.stopped.is_cut_short => driven,
            Ok(()) | Err(Stop::Halted(_)) => self.recheck(RecheckScope::default()).await.and(driven),
            Err(Stop::Failed(_) | Stop::Script(_)) => driven.and(self.recheck(RecheckScope::default()).await),
            Err(_) => driven,
        }?;
        Box::pin(self.collect_strays()).await?;
        work::remove_left(self.observer.session);
        Ok(())
    }

    async fn recheck(&mut self, scope: RecheckScope) -> Result<(), Stop> {
        let interruption = self.interruption();
        let Ledgers { rechecks, handlers, .. } = &mut self.ledgers;
        Box::pin(rechecks.run(&mut self.observer, self.peers, handlers, scope, interruption)).await
    }

    /// Without `waits`, only the services that have been read late enough are judged.
    async fn settle_services(&mut self, waits: bool) -> Result<(), Stop> {
        let wait = waits.then(|| self.interruption());
        let Ledgers { rechecks, handlers, .. } = &mut self.ledgers;
        Box::pin(rechecks.settle(&mut self.observer, handlers, wait)).await
    }

    /// Before anything that may take long, so that a run which dies in it does not repeat the handler.
    async fn confirm_handlers(&mut self) {
        if std::mem::take(&mut self.has_handler_ended) {
            self.observer.session.send_deferred().await;
        }
    }

    fn interruption(&self) -> Interruption<'a> {
        self.observer.run.interruption(self.stopped.is_cleaning_up || self.ledgers.always.is_running())
    }

    /// Runs each `always` that the stopped script owes, innermost first, and then the handlers that they notified.
    async fn clean_up(&mut self, coroutine: &mut Coroutine<'_>, mut stop: Stop) {
        self.stopped.is_cleaning_up = true;
        let mut obstacle = self.obstacle(&stop);
        while obstacle.is_none() {
            let clause = self.ledgers.always.start_next(stop.message());
            // A block that is reverted later would take the changes of an `always` around it back too.
            if !clause.as_ref().is_some_and(|clause| clause.is_guarded) {
                guard::abandon(self.observer.session).await;
            }
            let Some(clause) = clause else {
                if let Err(stop) = drive_handlers(coroutine, self, |it| it.ledgers.handlers.pending.of_always()).await {
                    self.stopped.is_cut_short |= stop.leaves_jobs();
                    self.observer.session.warn(format!("a handler of an `always` did not finish: {}", stop.message()));
                }
                return;
            };
            // A service that has died is reported, and must not keep the `always` from running.
            let _ = self.settle_services(true).await;
            let ran = match coroutine.switch_to_always(&clause) {
                Ok(()) => drive_on(coroutine, self).await,
                Err(error) => Err(Stop::Script(error)),
            };
            if let Err(later) = ran {
                self.stopped.is_cut_short |= later.leaves_jobs();
                (obstacle, stop) = (self.obstacle(&later), later);
            }
        }
        obstacle.inspect(|why| self.ledgers.always.give_up(why));
    }

    /// Why nothing more can run on this host, not even an `always`.
    fn obstacle(&mut self, stop: &Stop) -> Option<String> {
        match (stop, std::mem::take(&mut self.stopped.is_target_lost)) {
            _ if self.observer.run.interruption(true).check().is_err() => {
                Some("the run was interrupted twice".to_owned())
            }
            (Stop::Fatal(_) | Stop::Unreachable { .. }, false) => Some(stop.message().to_owned()),
            _ => None,
        }
    }

    /// Gives another host's result too, if that ran the call for all.
    async fn run(
        &mut self,
        call: &Arc<Call>,
        later: Later<'_>,
        mut result: CallResult,
    ) -> (CallResult, Option<Arc<RunOnceResult>>) {
        self.observer.session.tell(Event::Activity { host: call.owner.clone(), text: call.label.to_string() });
        self.stage_had_operations |= call.step.is_ok();
        match call.step {
            Ok(_) if call.is_local() => return (self.run_here(call, later, result).await, None),
            Ok(_) => {
                self.confirm_handlers().await;
                result.stop = delegation::prepare(&mut self.observer, self.peers, &mut self.ledgers, call).await.err()
            }
            Err(NoStep::UnknownArguments) => {
                result.stop =
                    Some(Stop::Script(format!("{}: only in a plan can a call lack arguments", call.source())));
            }
            Err(_) => result.idle_reasons.push(NoStep::SKIPPED.into()),
        }
        if call.step.is_err() || result.stop.is_some() {
            return (result, None);
        }
        let handler = call.handler().map(|handler| handler.name.clone());
        let since = handler.as_ref().and_then(|name| self.ledgers.handlers.due_since.get(name)).copied();
        let shared = if call.settings.run_once { self.peers.run_once(call.run_once_key, since).await } else { None };
        let started = Instant::now();
        if let Some(shared) = &shared {
            result.is_shared = true;
            (result.changed, result.stop) = (shared.fields.changed == Known::Is(true), shared.stop());
            self.ledgers.shared_calls.push(call.clone());
        } else {
            let is_anew = self.ledgers.is_notified_anew(call);
            let taken_over = match is_anew && call.target().is_none() {
                true => Box::pin(handlers::end_old_jobs(&mut self.observer, call)).await.map(|()| None),
                false => Box::pin(run_once::take_over(&mut self.observer, self.peers, call, is_anew)).await,
            };
            match taken_over {
                Ok(taken_over) => {
                    let call = taken_over.as_ref().unwrap_or(call);
                    result = match call.target() {
                        Some(target) => self.delegate(call, target).await,
                        None => self.run_here(call, Later { calls: &[], ..later }, result).await,
                    };
                }
                Err(stop) => result.stop = Some(stop),
            }
        }
        if call.settings.run_once {
            // A handler's later steps must follow this one, whichever hosts run them.
            let ended = shared.as_ref().map_or_else(Instant::now, |shared| shared.ended);
            self.ledgers.handlers.due_since.extend(handler.map(|name| (name, ended)));
            let (host, (record, fields)) = (call.owner.clone(), result.finish(call));
            // A host that has gone before it could start leaves it to the next.
            if shared.is_none() && record.status != Status::NotRun {
                let result = RunOnceResult { host, started, ended, record, fields, acts_every_time: false };
                self.peers.share(call.run_once_key, result);
            }
        }
        // What another host ran may have been for all of them, such as a database's migration.
        if result.executed || shared.as_ref().is_some_and(|shared| shared.fields.executed == Known::Is(true)) {
            self.observer.session.cache.expire_all();
        }
        (result, shared)
    }

    async fn delegate(&mut self, call: &Call, target: &str) -> CallResult {
        let result =
            delegation::run(&mut self.observer, self.peers, &self.plan_check, &mut self.ledgers, call, target).await;
        self.stopped.is_target_lost = matches!(result.stop, Some(Stop::Fatal(_)));
        result
    }

    async fn run_here(&mut self, call: &Arc<Call>, later: Later<'_>, result: CallResult) -> CallResult {
        let Ledgers { handlers, ownership, rechecks, jobs, secret_files, .. } = &mut self.ledgers;
        let (handlers, ownership, rechecks) = (Some(handlers), Some(ownership), Some(rechecks));
        let observer = Observer { session: &mut *self.observer.session, ..self.observer };
        let mut worker =
            Worker { observer, plan_check: &self.plan_check, handlers, ownership, rechecks, jobs, secret_files };
        run_call(&mut worker, call, later, result).await
    }

    /// Reports a call, and gives the script its result.
    fn conclude(
        &mut self,
        call: &Arc<Call>,
        mut result: CallResult,
        shared: Option<&RunOnceResult>,
        seconds: f64,
        has_raised: bool,
    ) -> Result<(), Stop> {
        let Ledgers { handlers, secret_files, rechecks, .. } = &mut self.ledgers;
        rechecks.note(call, &mut result);
        handlers.pending.note_call(call);
        if result.changed || result.may_have_changed {
            handlers.notify(call);
        } else if call.step.is_ok() && !result.executed && result.stop.is_none() {
            handlers.notify_if_shared(self.observer.session, call);
        }
        let (mut record, fields) =
            shared.map_or_else(|| result.finish(call), |it| (it.as_seen_by(call), it.fields.clone()));
        secret_files.conceal(&mut result.intended);
        secret_files.conceal(&mut record.changes);
        // No `rescue` runs in a script that has raised an error, or that is interrupted.
        let is_interrupted = self.observer.run.interruption(call.is_in_always()).check().is_err();
        record.ignored &= call.settings.ignore_errors || !(has_raised || is_interrupted);
        no_log::changes(call, &mut result.intended);
        self.plan_check.judge(call, &mut record, &result);
        self.report(call.plan_key, no_log::record(call, Operation { seconds, ..record }));
        self.observer.script.set_result(call, &fields).map_err(Stop::Script)?;
        let is_ignored = call.settings.ignore_errors && !self.plan_check.has_refused(call);
        let stop = result.stop.filter(|stop| !(is_ignored && matches!(stop, Stop::Failed(_))));
        stop.map_or(Ok(()), |stop| Err(stop.of(call)))
    }

    fn report(&mut self, key: CallKey, record: Operation) {
        self.reported.insert(key);
        let session = &self.observer.session;
        session.tell(Event::Operation { host: session.host.name.clone(), record: Arc::new(record) });
    }

    async fn stage(&mut self, stage: Stage) -> Result<Value, Stop> {
        if stage.orders_hosts(self.stages == 0 && self.reported.is_empty()) {
            self.peers.need_whole_fleet(&stage.source)?;
        }
        self.stages += 1;
        self.stage_had_operations = false;
        let joined = self.peers.joins_at().is_none_or(|first| self.stages > first);
        let takes_part = joined && self.peers.enter_stage(stage, self.observer.session).await?;
        if joined {
            self.observer.session.cache.expire_all();
        }
        Ok(self.peers.stage_entry(self.stages - 1, takes_part))
    }

    async fn wind_up(&mut self, plan: &HostPlan, ending: &Result<(), Stop>) {
        let (run, host) = (self.observer.run, self.observer.session.host.name.clone());
        let mut is_cut_short = self.stopped.is_cut_short || ending.as_ref().is_err_and(Stop::leaves_jobs);
        if ending.is_ok() {
            let pending = &self.ledgers.handlers.pending;
            if run.undo.is_none() && pending.names().is_empty() && pending.of_other_scripts().next().is_none() {
                self.observer.session.forget_if(|record| record.as_job().is_some_and(|job| job.handler.is_some()));
            }
        }
        let (Ledgers { handlers, jobs, jobs_elsewhere, delegated_jobs, .. }, session) =
            (&mut self.ledgers, &mut *self.observer.session);
        // A run may be interrupted long after this host is through, so one that has jobs waits to see.
        if ending.is_ok() && !(jobs.ended.is_empty() && jobs_elsewhere.is_empty()) {
            session.send_deferred().await;
            self.peers.await_others(session).await;
            is_cut_short = run.check_stop().is_err();
        }
        // After an interruption the next run must find the jobs, so as not to start them again.
        if !is_cut_short {
            jobs.forget_if(session, |_| true);
            delegated_jobs.clear(run, session);
            for (shared, mut jobs) in std::mem::take(jobs_elsewhere).into_values() {
                let mut target = shared.lock().await;
                jobs.forget_if(&mut target, |_| true);
                target.send_deferred().await;
                self.peers.release(&mut target).await;
            }
        }
        let owed = handlers.pending.names().into_iter().filter(|_| ending.is_err());
        let owed = Vec::from_iter(
            owed.map(|name| format!("{host} still owes the handler \"{name}\"; the next deploy will run it")),
        );
        if let Err(stop @ (Stop::Halted(_) | Stop::Interrupted)) = ending {
            for (key, planned) in &plan.operations[self.stopped.place..] {
                if self.reported.contains(key) {
                    continue;
                }
                let (status, reason, changes, error) = (Status::NotRun, stop.message().into(), Vec::new(), None);
                self.report(
                    *key,
                    Operation { status, reason, changes, error, is_unconditional: false, ..(**planned).clone() },
                );
            }
        }
        owed.into_iter().for_each(|text| (run.sink)(Event::Warning(text)));
    }

    async fn collect_strays(&mut self) -> Result<(), Stop> {
        let Ledgers { jobs, jobs_elsewhere, delegated_jobs, shared_calls, .. } = &mut self.ledgers;
        let mut strays = strays::find(&mut self.observer, self.peers, shared_calls).await?;
        let ledgers = || jobs_elsewhere.values().map(|(_, jobs)| jobs).chain([&*jobs]);
        strays.retain(|stray| ledgers().flat_map(|jobs| &jobs.ended).all(|ended| ended.key != stray.job.key));
        strays::collect(&mut self.observer, self.peers, &strays, true).await?;
        let targets = DelegatedJobs::to_clear(self.observer.run, self.observer.session);
        let lost = targets.iter().find(|target| self.peers.sessions(target).is_err()).cloned();
        delegated_jobs.own.extend(targets);
        // No later run could look either, so it fails this one only.
        lost.map_or(Ok(()), |target| {
            Err(Stop::Failed(format!(
                "an earlier run left a job on {target}, which the inventory lacks, so its outcome is unknown"
            )))
        })
    }
}

impl Evaluator for Execution<'_> {
    async fn settle(&mut self, calls: &[Arc<Call>], next: Option<&ScriptRequest>) -> Result<(), Stop> {
        let (mut ending, mut started, mut seconds) = (Ok(()), VecDeque::<StartedCall>::new(), 0.0);
        let mut is_lock_sure = true;
        if !calls.is_empty() {
            ending = self.peers.await_end_of_stage(self.observer.session).await;
        }
        let (mut place, mut awaits_services) = (0, false);
        while let Some(call) = calls.get(place) {
            place += 1;
            let begun = started.pop_front_if(|next| next.index == call.origin.index);
            let interruption = self.observer.run.interruption(call.is_in_always());
            ending = ending.and_then(|()| interruption.check().and(self.plan_check.check_refusal(Some(call))));
            if ending.is_ok() && !begun.as_ref().is_some_and(|begun| begun.has_ended) {
                let waits = std::mem::take(&mut awaits_services) || self.ledgers.rechecks.hold_back(call, None);
                ending = self.settle_services(waits).await;
            }
            let (mut result, shared) = match (begun, &ending) {
                (Some(StartedCall { result, has_ended: true, .. }), _) => (result, None),
                (Some(StartedCall { result, .. }), Err(stop)) => {
                    (CallResult { stop: Some(stop.clone()), ..result }, None)
                }
                (None, Err(_)) => {
                    self.ledgers.ownership.declarations.note(call, None);
                    self.report(call.plan_key, call.not_run());
                    continue;
                }
                (begun, Ok(())) => {
                    let (clock, later) = (Instant::now(), Later { calls: &calls[place..], started: &mut started });
                    let ran =
                        Box::pin(self.run(call, later, begun.map(|begun| begun.result).unwrap_or_default())).await;
                    seconds = clock.elapsed().as_secs_f64() / (started.len() + 1) as f64;
                    ran
                }
            };
            // It starts anew once they have.
            if std::mem::take(&mut result.awaits_services) {
                if result.executed {
                    started.push_front(StartedCall { index: call.origin.index, result, has_ended: false });
                }
                (place, awaits_services) = (place - 1, true);
                continue;
            }
            Box::pin(self.ledgers.ownership.settle(&mut self.observer, call, &mut result)).await;
            // The lock may have gone with the connection, and a record that is there now may be another run's.
            is_lock_sure &= !matches!(result.stop, Some(Stop::Fatal(_) | Stop::Unreachable { .. }));
            self.ledgers.handlers.pending.load(self.observer.session.records.as_deref());
            let concluded = self.conclude(call, result, shared.as_deref(), seconds, next.is_none());
            ending = ending.and(concluded);
            // A later call of the same batch may yet owe what this one did not.
            if started.is_empty() && is_lock_sure {
                self.observer.session.forget(self.ledgers.handlers.take_needless());
            }
        }
        // The script may go on from here to anything, unless it is among its handlers or at its end.
        let waits = next.is_some_and(|next| !next.is_among_handlers() && !next.is_end());
        if ending.is_ok() {
            ending = self.settle_services(waits).await;
        }
        // A second failure that came later would strike outside this block, and skip its `always` or its revert.
        if matches!(ending, Err(Stop::Failed(_))) {
            ending = ending.and(self.settle_services(true).await);
        }
        ending
    }

    fn pass_over(&mut self, call: &Call) {
        self.ledgers.handlers.pending.note_call(call);
        self.ledgers.ownership.declarations.note(call, None);
    }

    async fn answer(&mut self, request: ScriptRequest) -> Result<Value, Stop> {
        if !request.is_among_handlers() {
            self.confirm_handlers().await;
        }
        // A host that the rollout has yet to release is not in the `try`, and owes no `always`.
        if matches!(request, ScriptRequest::Try(_)) {
            self.peers.await_end_of_stage(self.observer.session).await?;
        }
        if !request.is_outcome() {
            self.interruption().check()?;
        }
        if matches!(request, ScriptRequest::Stage(_) | ScriptRequest::EndOfStage | ScriptRequest::Finish(_)) {
            self.plan_check.check_refusal(None)?;
        }
        if matches!(
            request,
            ScriptRequest::Get(_) | ScriptRequest::ReadAhead(_) | ScriptRequest::Guard(_) | ScriptRequest::Peers(_)
        ) {
            self.peers.await_end_of_stage(self.observer.session).await?;
        }
        let (observer, handlers) = (&mut self.observer, &mut self.ledgers.handlers);
        match request {
            ScriptRequest::Get(request) if request.host == *observer.session.host.name => {
                let values = observer.read(&request.context, &request.facts, &request.source).await?;
                return observe::reading(
                    &request,
                    values.map(Value::list).map_err(|stop| stop.at(&request.source)),
                    None,
                );
            }
            ScriptRequest::Get(request) => {
                let values = observe::read_other(observer.parts(), self.peers, &request, false).await?;
                return observe::reading(&request, values, None);
            }
            ScriptRequest::ReadAhead(requests) => observe::read_ahead(observer.parts(), self.peers, &requests).await?,
            ScriptRequest::Refresh(request) => observe::refresh(observer, self.peers, &request).await?,
            ScriptRequest::Stage(stage) => return self.stage(stage).await,
            ScriptRequest::Peers(request) => {
                let answer = self.peers.exchange(&request, observer.session).await?;
                // The others may have ended only because of an interruption.
                return self.interruption().check().map(|()| answer);
            }
            ScriptRequest::Halt(why) => return Err(Stop::Halted(why)),
            ScriptRequest::StopRollout(why) => self.peers.stop_rollout(why),
            ScriptRequest::Recheck(scope) => self.recheck(scope).await?,
            ScriptRequest::EndOfStage => {
                self.recheck(RecheckScope::default()).await?;
                self.peers.leave_stage(self.stage_had_operations, self.observer.session).await?;
            }
            ScriptRequest::HandlerDue { name, count } => {
                if observer.session.records.is_none() {
                    observer.session.make_contact(observer.script).await?;
                }
                handlers.pending.load(observer.session.records.as_deref());
                let due = handlers.pending.due(&name, count);
                if due.items().is_empty() {
                    handlers.complete(observer.session, &name, &[]);
                }
                return Ok(due);
            }
            ScriptRequest::HandlerDone { name, declarations } => {
                handlers.complete(observer.session, &name, &declarations);
                self.ledgers.jobs.forget_if(observer.session, |job| handlers::is_job_of(job, &name));
                self.has_handler_ended = true;
            }
            ScriptRequest::Guard(terms) => guard::begin(observer.session, terms),
            ScriptRequest::EndOfGuard { has_succeeded } => {
                let trouble = guard::end(observer.session, has_succeeded).await;
                Box::pin(self.ledgers.ownership.end_guard(observer, has_succeeded && trouble.is_none())).await;
                return Ok(trouble.into());
            }
            ScriptRequest::EndOfOwned(block) => {
                let OwnershipLedger { declarations, pruning, .. } = &mut self.ledgers.ownership;
                return owned::end_block(observer, declarations, pruning, block).await;
            }
            ScriptRequest::Try(clause) => self.ledgers.always.owe(clause),
            ScriptRequest::Always => drop(self.ledgers.always.start()),
            ScriptRequest::EndOfAlways { failure } => self.ledgers.always.end(failure.as_deref()),
            ScriptRequest::Reconnect => observer.session.shell.login_again(),
            ScriptRequest::Fail(message) => return Err(Stop::Failed(message)),
            ScriptRequest::Assume { source, .. } | ScriptRequest::EndPlan { source, .. } => {
                return Err(Stop::Script(format!("{source}: a fact gave `unknown`, which only a plan can hold")));
            }
            ScriptRequest::EndOfScript => {
                handlers.pending.is_last_flush = true;
                return Ok(self.ledgers.ownership.end_script(observer));
            }
            ScriptRequest::Finish(_) if handlers.pending.undo.is_some() && !handlers.pending.names().is_empty() => {
                return Err(Stop::Failed("not all the handlers of its files have run".to_owned()));
            }
            ScriptRequest::Settle | ScriptRequest::EndOfCleanUp | ScriptRequest::Finish(_) => {}
        }
        Ok(Value::Nil)
    }
}
