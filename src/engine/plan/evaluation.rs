//! One evaluation of the script against the planned state, under one guess at every unknown result.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::call_plan::{CallPlan, could_supply};
use super::conflicts;
use super::findings::{Findings, PlannedCall};
use super::guard::PlannedGuard;
use super::prefetch::prefetch;
use super::stand_ins;
use crate::engine::controller_files::Turn;
use crate::engine::driver::{Evaluator, drive_handlers, drive_on};
use crate::engine::observe::{self, Observer, PlannedState, View, call_inputs, is_stable};
use crate::engine::peers::{Awaited, Peers, RunOnceResult, ScriptEnd};
use crate::engine::records::{DelegatedJobs, jobs, owned, run_once, strays};
use crate::engine::session::{Commands, HostSession};
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::event::{ChangeKind, Event, HostName, Operation, Status};
use crate::model::{
    Call, Fact, FactRequest, Moment, NoStep, PendingHandlers, Pruning, ScriptRequest, Stage, Step, Summaries, no_log,
};
use crate::script::api::{Script, ScriptMode};
use crate::shell::{OwedHandler, Record};
use crate::source::Source;
use crate::value::{Unknown, Value};

/// More refreshes than this from one line are a loop that waits for a change.
const MOST_REFRESHES: usize = 20;
/// Each mix of these many absent facts is tried. Any further ones go with the last.
const MOST_MIXED: usize = 4;

/// The lines that read an absent fact, each with what may yet supply it.
type AbsentForNow = Vec<(Source, String)>;

/// What an evaluation takes for granted.
#[derive(Clone, Copy)]
pub struct Premises<'a> {
    /// For every result that only execution gives.
    pub guess: bool,
    /// What the `owned` blocks remove. It is known once the script has been evaluated without.
    pub pruning: Option<&'a Pruning>,
}

/// How an evaluation departs from the host as it is, only to learn something of the script.
pub enum Trial {
    /// A bit for each fact that is absent for now, and gets a placeholder instead.
    Placeholders(u32),
    /// The script reads these answers in place of today's.
    Recalled(Summaries),
    /// They are all made at the script's end, where they can undo any call.
    Removals(Pruning),
}

struct Evaluation<'a> {
    observer: Observer<'a>,
    peers: &'a dyn Peers,
    guess: bool,
    pruning: Option<&'a Pruning>,
    trial: Option<&'a Trial>,
    has_prefetched: bool,
    state: PlannedState,
    elsewhere: HashMap<HostName, PlannedState>,
    handlers: PendingHandlers,
    last_guess: Option<Source>,
    refreshes: HashMap<Source, usize>,
    sure_steps: Vec<(Arc<Call>, Step)>,
    /// The calls that a run would make, and so attach to their jobs.
    reached: Vec<Arc<Call>>,
    /// The guarded block that the script is in.
    guard: Option<PlannedGuard>,
    absent_for_now: AbsentForNow,
    /// A bit for each of those that gets a placeholder instead.
    placeholders: u32,
    has_raised: bool,
    found: Findings,
}

pub async fn evaluate(
    run: &Run,
    session: &mut HostSession,
    peers: &dyn Peers,
    premises: Premises<'_>,
) -> Result<Findings, Stop> {
    let (mut found, absent) = follow(run, session, peers, premises, None).await?;
    // A script that uses a file which a command above will make is not wrong, and must be able to run.
    if let (Some(Stop::Script(error)), Some((read, cause))) = (found.stop.clone(), absent.last()) {
        for placeholders in (1..1 << absent.len().min(MOST_MIXED)).rev() {
            let (trial, _) =
                Box::pin(follow(run, session, peers, premises, Some(Trial::Placeholders(placeholders)))).await?;
            if !matches!(trial.stop, Some(Stop::Script(again)) if again == error) {
                found.error_while_absent = error.lines().next().map(str::to_owned);
                found.stop = Some(waits_on(read, cause, "it does not exist yet"));
                break;
            }
        }
    }
    stand_ins::excuse_script(run, &mut found);
    found.stop.take_if(|stop| matches!(stop, Stop::Script(_) | Stop::Interrupted)).map_or(Ok(found), Err)
}

pub async fn trial(run: &Run, session: &mut HostSession, peers: &dyn Peers, trial: Trial) -> Result<Findings, Stop> {
    let premises = Premises { guess: true, pruning: None };
    let (mut found, _) = follow(run, session, peers, premises, Some(trial)).await?;
    // With a host that has gone, the script would seem to declare nothing.
    found
        .stop
        .take_if(|stop| stop.is_absence() || matches!(stop, Stop::Fatal(_) | Stop::Interrupted))
        .map_or(Ok(found), Err)
}

/// Gives `absent_for_now` too, if the script itself raised an error.
async fn follow(
    run: &Run,
    session: &mut HostSession,
    peers: &dyn Peers,
    Premises { guess, pruning }: Premises<'_>,
    trial: Option<Trial>,
) -> Result<(Findings, AbsentForNow), Stop> {
    let (is_trial, placeholders) =
        (trial.is_some(), if let Some(Trial::Placeholders(bits)) = trial { bits } else { 0 });
    let warnings = (!is_trial).then(|| run.sink.clone());
    let prints = warnings.clone().filter(|_| guess && pruning.is_none());
    let mode =
        ScriptMode { joining: peers.joins_at().is_some(), prints, warnings, ..ScriptMode::quiet(session.host.clone()) };
    let script = Script::new(&run.project, &mode);
    let script = if placeholders != 0 { script.and_then(Script::with_placeholders) } else { script };
    let script = script.map_err(Stop::Script)?;
    if let Some(Trial::Recalled(recalled)) = &trial {
        script.answers(|answers| answers.recalled = recalled.clone());
    }
    let (state, elsewhere, last_guess, refreshes, sure_steps, guard, absent_for_now) = Default::default();
    let mut evaluation = Evaluation {
        has_prefetched: !guess || is_trial || !session.source.has_round_trips(),
        observer: Observer { run, script: &script, session },
        peers,
        guess,
        pruning,
        trial: trial.as_ref(),
        state,
        elsewhere,
        handlers: PendingHandlers::new(run.project.script_id.clone()),
        last_guess,
        refreshes,
        sure_steps,
        reached: Vec::new(),
        guard,
        absent_for_now,
        placeholders,
        has_raised: false,
        found: Findings::default(),
    };
    evaluation.handlers.undo = evaluation.observer.session.undo.clone();
    let stop = evaluation.follow(&script).await.err();
    peers.end_publishing(match stop {
        None => ScriptEnd::Finished,
        Some(Stop::PlanEnded(_) | Stop::Script(_)) => ScriptEnd::Unknown,
        Some(_) => ScriptEnd::Failed,
    });
    let Evaluation { absent_for_now, has_raised, found, handlers, .. } = evaluation;
    let answers = script.answers(|answers| std::mem::take(&mut answers.given));
    Ok((
        Findings { stop, answers, handlers: handlers.outline, ..found },
        if has_raised { absent_for_now } else { Vec::new() },
    ))
}

fn waits_on(source: &Source, cause: &str, why: &str) -> Stop {
    Stop::PlanEnded(format!("{source}: what it reads waits on {cause}: {why}"))
}

impl Evaluation<'_> {
    async fn follow(&mut self, script: &Script) -> Result<(), Stop> {
        let mut coroutine = script.start().map_err(Stop::Script)?;
        let ending = drive_on(&mut coroutine, self).await;
        if let Err(Stop::Failed(_)) = ending {
            let cleaned = drive_handlers(&mut coroutine, self, |it| it.handlers.of_always()).await;
            if let Err(Stop::Script(_) | Stop::Interrupted) = cleaned {
                return cleaned;
            }
        }
        ending
    }

    /// Enters one call in the plan: here, on its `_on` targets, or as another host's `_run_once`.
    async fn enter(&mut self, call: &Arc<Call>, later: &[Arc<Call>]) -> Result<(), Stop> {
        let states = self.elsewhere.values().chain([&self.state]);
        let mut above = states.filter_map(|state| state.last_opaque_change.clone()).max();
        // Other hosts must not take a trial's results for real ones.
        let (runs_once, mut shared) = (call.settings.run_once && call.step.is_ok() && self.trial.is_none(), None);
        if runs_once {
            self.found.involves_others = true;
            self.peers.need_whole_fleet(call.source())?;
            shared = self.peers.run_once(call.run_once_key, None).await;
        }
        let (record, fields, stop) = if let Some(shared) = shared {
            self.found.declarations.note(call, None);
            self.found.forecast.add_call(call, &[], Commands::Unchecked);
            (self.shared_record(call, &shared)?, shared.fields.clone(), shared.stop())
        } else {
            let mut plan = self.plan_call(call, later).await;
            for claim in plan.claims.iter().filter(|_| self.trial.is_none() && self.pruning.is_none()) {
                let taken = self.observer.run.controller_files.take(claim, Turn::Plan { guess: self.guess });
                taken.map_err(|why| Stop::Script(format!("{}: {why}", call.source())))?;
            }
            above = above.or(plan.change_above_check.clone());
            self.found.lacks_memo |= plan.lacks_memo;
            self.found.forecast.add_call(call, &plan.reads, plan.commands);
            self.note_ownership(call, &plan);
            self.sure_steps
                .extend(plan.sure_steps.drain(..).filter(|_| call.is_local()).map(|step| (call.clone(), step)));
            let (stop, acts_every_time) = (plan.stop.clone(), plan.acts_every_time);
            let (record, fields) = plan.finish(call);
            // A host that is not there leaves it to the next.
            if runs_once && !stop.as_ref().is_some_and(Stop::is_absence) {
                let (host, now) = (call.owner.clone(), Instant::now());
                let (record, fields) = (record.clone(), fields.clone());
                let result = RunOnceResult { host, started: now, ended: now, record, fields, acts_every_time };
                self.peers.share(call.run_once_key, result);
            }
            (record, fields, stop)
        };
        if let Some(above) = above.filter(|_| record.status == Status::NoChange && call.step.is_ok()) {
            self.found.checked_again.get_or_insert((above.source, 0)).1 += 1;
        }
        self.handlers.note_call(call);
        self.reached.extend((record.status != Status::NoChange).then(|| call.clone()));
        if matches!(record.status, Status::WillChange | Status::MayChange) {
            self.handlers.notify(call, record.status == Status::WillChange);
            if call.is_rescued() && !call.settings.ignore_errors {
                self.found.rescued.get_or_insert(call.source().clone());
            }
        } else if record.status == Status::NoChange && call.step.is_ok() {
            self.handlers.notify_if_shared(call);
        }
        self.note(call, if stop.as_ref().is_some_and(Stop::is_absence) { call.not_run() } else { record });
        match stop.filter(|stop| !(call.settings.ignore_errors && matches!(stop, Stop::Failed(_)))) {
            Some(stop) => Err(stop.of(call)),
            None => self.observer.script.set_result(call, &fields).map_err(Stop::Script),
        }
    }

    fn note_ownership(&mut self, call: &Call, plan: &CallPlan) {
        let Findings { declarations, lacks_ownership, .. } = &mut self.found;
        declarations.note(call, plan.declared.as_deref());
        for declared in plan.declared.iter().flatten().filter(|_| plan.status() == Status::NoChange) {
            *lacks_ownership |=
                owned::wanted(&self.observer, declarations, (call, declared), Moment::AlreadyRight, false).is_some();
        }
        if self.trial.is_some() {
            return;
        }
        let session = &self.observer.session;
        plan.let_go.iter().filter(|_| plan.status() == Status::NoChange).for_each(|warning| session.warn(warning));
        let creates = plan.changes.iter().any(|change| change.action == ChangeKind::Create);
        if let Some((block, _)) = call.owned_block().filter(|_| creates && !(call.may_own && call.target().is_none())) {
            let maker = call.target().map_or(call.operation.to_string(), |target| format!("a call on {target}"));
            session.tell(Event::Warning(format!(
                "{}: the block \"{block}\" cannot own what {maker} makes, and will never remove it",
                call.source()
            )));
        }
    }

    /// For a call that another host makes. In a rollout, each batch makes a handler's call anew. That is right for a
    /// reload and wrong for a migration, and a plain command may be either.
    fn shared_record(&self, call: &Call, shared: &RunOnceResult) -> Result<Operation, Stop> {
        let record = shared.as_seen_by(call);
        let has_work = matches!(record.status, Status::WillChange | Status::MayChange);
        let stage = self.found.stages.last().filter(|_| has_work && call.runs_once_per_batch());
        match stage.filter(|stage| self.peers.has_batches(stage)) {
            None => Ok(record),
            Some(stage) if shared.acts_every_time => Err(Stop::Script(format!(
                "{}: this command has `_run_once`, but each batch of the stage \"{}\" would run its handler again; \
                 for one run, move it into the stage's body or below the stage, or give it an `unless`; \
                 for a run after each host's change, remove `_run_once`",
                call.source(),
                stage.name
            ))),
            Some(_) => {
                let reason = format!("it runs once for each batch, first on {}", shared.host).into();
                Ok(Operation { reason, ..record })
            }
        }
    }

    /// Other hosts are asked for a `_run_once` job only if the call has work, so that a converged run asks none.
    async fn plan_call(&mut self, call: &Call, later: &[Arc<Call>]) -> CallPlan {
        let mut plan = self.plan_in_place(call, later).await;
        if matches!(plan.status(), Status::WillChange | Status::MayChange) {
            match run_once::take_over(&mut self.observer, self.peers, call, plan.is_notified_anew).await {
                Ok(Some(taken_over)) => return Box::pin(self.plan_in_place(&taken_over, later)).await,
                taken_over => plan.stop = taken_over.err(),
            }
        }
        plan
    }

    async fn plan_in_place(&mut self, call: &Call, later: &[Arc<Call>]) -> CallPlan {
        let mut plan = CallPlan::default();
        plan.is_notified_anew = call.handler().is_some_and(|id| self.handlers.has_notified(&id.name));
        match (&call.step, call.target()) {
            (Err(NoStep::UnknownArguments), _) => plan.lack_arguments(&self.observer, &mut self.state, call),
            (Err(_), _) => plan.right.push(NoStep::SKIPPED.into()),
            (_, None) => {
                plan.stop = plan
                    .add(&mut self.observer, &mut self.state, call, later, &mut self.found.secret_files)
                    .await
                    .err();
                if let (Some(guard), None, false) = (&mut self.guard, &plan.stop, plan.changes.is_empty()) {
                    plan.stop = guard.add(self.observer.session, call, plan.writes_files).err();
                }
            }
            (_, Some(target)) => plan.stop = self.plan_elsewhere(&mut plan, call, target).await.err(),
        }
        plan
    }

    async fn plan_elsewhere(&mut self, plan: &mut CallPlan, call: &Call, target: &str) -> Result<(), Stop> {
        self.found.involves_others = true;
        let sessions = self.peers.sessions(target);
        if sessions.is_err() && self.await_reload(call.source(), target, false) {
            plan.possible.push(format!("{target} may come with the reloaded inventory").into());
            return Ok(());
        }
        for shared in sessions.map_err(|why| Stop::Script(format!("{}: `_on`: {why}", call.source())))? {
            let mut session = shared.lock().await;
            let (name, call) = (session.host.name.clone(), call.on_host(&session.defaults));
            session.expect_call(&call);
            plan.unseen_work = self.unseen_work(&name);
            let state = self.elsewhere.entry(name.clone()).or_default();
            plan.on.push(name.clone());
            let planned =
                plan.add(&mut self.observer.on(&mut session), state, &call, &[], &mut self.found.secret_files).await;
            self.peers.release(&mut session).await;
            planned.map_err(|stop| stop.elsewhere(&name))?;
        }
        Ok(())
    }

    fn note(&mut self, call: &Call, mut record: Operation) {
        if record.handler.as_ref().is_some_and(|name| self.found.owed_earlier.contains(name)) {
            (record.reason, record.is_unconditional) =
                (format!("owed since an earlier run; {}", record.reason).into(), false);
        }
        // Whoever approves a change in a canary's stage or a guarded block has not approved it without them.
        if self.observer.run.keeps_inputs {
            let stage = self.found.stages.last().filter(|_| call.stage().is_some());
            let safeguards = [
                ("stage's `serial`", stage.map(|stage| stage.serial.clone()).unwrap_or_default()),
                ("stage's `max_fail`", stage.map(|stage| stage.max_fail.clone()).unwrap_or_default()),
                ("guarded block", self.guard.as_ref().map(|guard| guard.terms.clone()).unwrap_or_default()),
            ];
            let inputs = record.inputs.as_map().into_iter().flatten().map(|(name, input)| (&**name, input.clone()));
            record.inputs = Value::map(inputs.chain(safeguards));
        }
        self.found.open_lines.extend(matches!(call.step, Err(NoStep::UnknownArguments)).then(|| call.source().clone()));
        let record = no_log::record(call, record);
        self.found.operations.push(PlannedCall { key: call.plan_key, record, after_guess: self.last_guess.clone() });
    }

    /// Leaves an unknown name to be checked after the reload above it. False if there is none.
    fn await_reload(&mut self, source: &Source, name: &str, is_pattern: bool) -> bool {
        let reload = self.found.stages.iter().rposition(|stage| stage.reloads);
        let reload = reload.filter(|index| *index >= self.peers.joins_at().unwrap_or(0));
        self.found.awaited.extend(reload.map(|reload| Awaited {
            reload,
            source: source.clone(),
            name: name.into(),
            is_pattern,
        }));
        reload.is_some()
    }

    fn stage(&mut self, stage: Stage) -> Result<Value, Stop> {
        let takes_part = self.peers.takes_part(&stage).and_then(|known| match known {
            Err(_) if self.await_reload(&stage.source, &stage.hosts, true) => Ok(false),
            known => known,
        });
        let takes_part = takes_part.map_err(|why| Stop::Script(format!("{}: {why}", stage.source)))?;
        self.found.involves_others = true;
        if stage.orders_hosts(self.found.stages.is_empty() && self.found.operations.is_empty()) {
            self.peers.need_whole_fleet(&stage.source)?;
        }
        self.peers.line_up(self.found.stages.len(), &stage);
        self.found.stages.push(stage);
        self.peers.cross(2 * self.found.stages.len() - 1);
        Ok(self.peers.stage_entry(self.found.stages.len() - 1, takes_part))
    }

    /// The script gets today's values, which a step above may yet alter.
    async fn get(&mut self, request: FactRequest<Fact>) -> Result<Value, Stop> {
        let (source, facts) = (&request.source, &request.facts);
        let (values, change, cause) = if request.host == *self.observer.session.host.name {
            let read = self
                .observer
                .fresh(&self.state, (&request.context, source), None, |view: &mut View| view.read_all(facts))
                .await?;
            self.found.forecast.add_reads(&request.context, facts);
            // The user's own command may read anything.
            let doubt = read.doubt.or(self.state.latest.clone().filter(|_| read.volatile));
            let are_stable = facts.iter().all(|fact| is_stable(self.observer.script, fact));
            let change = doubt.clone().or(self.state.last_opaque_change.clone().filter(|_| !are_stable));
            let cause =
                read.value.as_ref().map_or_else(|why| could_supply(&self.state, why, doubt), |_| change.clone());
            let values = read.value.map(Value::list).map_err(|why| self.observer.explain(why, source));
            let values = values.map_err(|stop| if cause.is_some() { stop } else { stop.at(source) });
            (values, change, cause.map(|cause| cause.source.to_string()))
        } else {
            self.found.involves_others = true;
            let change = self.elsewhere.get(&*request.host).and_then(|state| state.latest.clone());
            let cause = change.as_ref().map(|change| change.source.to_string()).or(self.unseen_work(&request.host));
            (observe::read_other(self.observer.parts(), self.peers, &request, false).await?, change, cause)
        };
        if request.is_try {
            return observe::reading(&request, values, cause);
        } else if let Some(change) = change {
            self.found.read_below_command.get_or_insert((source.clone(), change.source));
        }
        match (values, cause) {
            (Ok(values), Some(cause)) => {
                Ok(Value::list(values.items().iter().map(|value| self.for_now(value, source, &cause))))
            }
            (Err(Stop::Failed(why)), Some(cause)) => Err(waits_on(source, &cause, &why)),
            (values, _) => values,
        }
    }

    /// By a stage's start another host has run its own script, of which this plan knows nothing.
    fn unseen_work(&self, host: &str) -> Option<String> {
        let stage = self.found.stages.last().filter(|_| host != &*self.observer.session.host.name);
        stage.map(|stage| format!("what {host} does above {}", stage.source))
    }

    /// What the script gets for a fact that `cause` may yet change.
    fn for_now(&mut self, value: &Value, source: &Source, cause: &str) -> Value {
        if *value != false.into() {
            return value.clone();
        }
        let bit = 1 << self.absent_for_now.len().min(MOST_MIXED - 1);
        self.absent_for_now.push((source.clone(), cause.to_owned()));
        if self.placeholders & bit == 0 {
            return value.clone();
        }
        self.observer.script.start_guessing();
        Value::Unknown(Unknown::fresh())
    }

    async fn load_handlers(&mut self) -> Result<(), Stop> {
        self.observer.session.make_contact(self.observer.script).await?;
        self.handlers.load(self.observer.session.records.as_deref());
        Ok(())
    }

    async fn finish(&mut self, declared: Vec<String>) -> Result<(), Stop> {
        self.load_handlers().await?;
        let (run, session) = (self.observer.run, &*self.observer.session);
        let (host, warn) = (&session.host.name, |text| (run.sink)(Event::Warning(text)));
        for name in self
            .handlers
            .names()
            .into_iter()
            .filter(|_| run.undo.is_none())
            .filter(|name| !declared.iter().any(|known| known == name))
        {
            warn(format!("{host} owes the handler \"{name}\", which this script does not declare; it stays owed"));
        }
        for OwedHandler { handler, script, .. } in self.handlers.of_other_scripts() {
            let script = script.as_ref().map_or("", |script| &script.name);
            warn(format!(
                "{host} owes the handler \"{handler}\" of another script, {script}; it stays owed until that runs"
            ));
        }
        for record in session.records() {
            match record {
                Record::Damaged { name, warning } if self.handlers.is_unexplained(name) => {
                    warn(format!("{host}: {warning}"))
                }
                _ => {}
            }
        }
        for job in jobs::of_other_scripts(run, session) {
            let (label, script) = (&job.label, job.script_id.as_ref().map_or("", |script| &script.name));
            let how = job.failure().map(|how| format!(", which {how}")).unwrap_or_default();
            warn(format!("{host} has the job \"{label}\" of another script, {script}{how}; it stays until that runs"));
        }
        self.found.has_jobs_elsewhere = !DelegatedJobs::to_clear(run, session).is_empty();
        self.found.strays = strays::find(&mut self.observer, self.peers, &self.reached).await?;
        if self.guess {
            conflicts::find(&mut self.observer, &self.state, &self.sure_steps).await?.into_iter().for_each(warn);
        }
        if run.keeps_inputs {
            let calls = self.observer.script.recovery_calls().map_err(Stop::Script)?;
            let describe = |call: &Call| {
                let inputs = call_inputs(&self.observer.session.host, call);
                Value::list([(&*call.operation).into(), call.settings.on.clone().into(), inputs])
            };
            self.found.recovery = calls.iter().filter(|call| call.step.is_ok()).map(describe).collect();
        }
        Ok(())
    }
}

impl Evaluator for Evaluation<'_> {
    async fn settle(&mut self, calls: &[Arc<Call>], next: Option<&ScriptRequest>) -> Result<(), Stop> {
        self.has_raised = next.is_none();
        let (Some(next), mut result) = (next, Ok(())) else { return Ok(()) };
        calls.iter().filter(|call| call.target().is_none()).for_each(|call| self.observer.session.expect_call(call));
        let reads_now = !calls.is_empty() || matches!(next, ScriptRequest::Get(_) | ScriptRequest::ReadAhead(_));
        if reads_now
            && !std::mem::replace(&mut self.has_prefetched, true)
            && !matches!(next, ScriptRequest::EndOfScript)
        {
            result = prefetch(self.observer.run, self.observer.session, self.peers).await;
        }
        for (index, call) in calls.iter().enumerate() {
            match result {
                Ok(()) => result = self.enter(call, &calls[index + 1..]).await,
                Err(_) => {
                    self.found.declarations.note(call, None);
                    self.note(call, call.not_run());
                }
            }
        }
        result
    }

    fn pass_over(&mut self, call: &Call) {
        self.handlers.note_call(call);
        self.found.declarations.note(call, None);
    }

    async fn answer(&mut self, request: ScriptRequest) -> Result<Value, Stop> {
        if request.may_outdate_facts() {
            self.found.forecast.add_barrier();
        }
        match request {
            ScriptRequest::Get(request) => return self.get(request).await,
            ScriptRequest::Stage(stage) => return self.stage(stage),
            ScriptRequest::EndOfStage => self.peers.cross(2 * self.found.stages.len()),
            ScriptRequest::Peers(request) => {
                self.found.involves_others = true;
                return self.peers.exchange(&request, self.observer.session).await;
            }
            ScriptRequest::Halt(why) => return Err(Stop::Halted(why)),
            ScriptRequest::HandlerDue { name, count } => {
                self.load_handlers().await?;
                let is_old = self.handlers.undo.is_none() && self.handlers.earlier().any(|owed| *owed.handler == *name);
                self.found
                    .owed_earlier
                    .extend((is_old && !self.found.owed_earlier.contains(&name)).then(|| name.clone()));
                return Ok(self.handlers.due(&name, count));
            }
            ScriptRequest::Assume { source, unknown } => {
                self.peers.end_publishing(ScriptEnd::Unknown);
                self.last_guess = Some(source.clone());
                if !self.found.assumptions.iter().any(|(earlier, _)| *earlier == unknown) {
                    self.found.assumptions.push((unknown, source));
                }
                return Ok(self.guess.into());
            }
            ScriptRequest::EndPlan { source, why } => return Err(Stop::PlanEnded(format!("{source}: {why}"))),
            ScriptRequest::Fail(message) => return Err(Stop::Failed(message)),
            ScriptRequest::ReadAhead(requests) => {
                self.found.involves_others = true;
                observe::read_ahead(self.observer.parts(), self.peers, &requests).await?;
            }
            ScriptRequest::Refresh(request) => {
                if *self.refreshes.entry(request.source.clone()).and_modify(|count| *count += 1).or_insert(1)
                    > MOST_REFRESHES
                {
                    let why = "it loops until the host changes; server.wait does that better";
                    return Err(Stop::PlanEnded(format!("{}: {why}", request.source)));
                }
                observe::refresh(&mut self.observer, self.peers, &request).await?;
            }
            ScriptRequest::HandlerDone { name, declarations } => drop(self.handlers.complete(&name, &declarations)),
            ScriptRequest::EndOfOwned(block) => {
                let (declarations, nothing) = (&mut self.found.declarations, Pruning::default());
                return owned::end_block(&mut self.observer, declarations, self.pruning.unwrap_or(&nothing), block)
                    .await;
            }
            ScriptRequest::EndOfScript => {
                self.handlers.is_last_flush = true;
                if let (Some(Trial::Removals(pruning)), session) = (self.trial, &*self.observer.session) {
                    let due =
                        pruning.due(None, &session.resources, owned::deployment(session), &self.found.declarations);
                    return Ok(Value::map([("removals", due), ("is_trial", true.into())]));
                }
            }
            ScriptRequest::Finish(_) if matches!(self.trial, Some(Trial::Removals(_))) => {
                let is_undone = conflicts::is_undone_by_removal(&mut self.observer, &self.state, &self.sure_steps);
                self.found.is_undone_by_removal = is_undone.await?;
            }
            ScriptRequest::Finish(_) if self.trial.is_some() => {}
            ScriptRequest::Finish(handlers) => self.finish(handlers).await?,
            ScriptRequest::Guard(guard) => self.guard = Some(PlannedGuard::new(guard)),
            ScriptRequest::EndOfGuard { .. } => self.guard = None,
            ScriptRequest::Settle
            | ScriptRequest::Recheck(_)
            | ScriptRequest::Reconnect
            | ScriptRequest::StopRollout(_) => {}
            // Whatever else stops the script ends the plan, so only a run needs these.
            ScriptRequest::Try(_)
            | ScriptRequest::Always
            | ScriptRequest::EndOfAlways { .. }
            | ScriptRequest::EndOfCleanUp => {}
        }
        Ok(Value::Nil)
    }
}
