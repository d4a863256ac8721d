//! One call on one host: its tries, and in each its steps by the one rule.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::batch::add_followers;
use super::execute::execute;
use super::long_commands::attach;
use super::result::{CallResult, Trouble};
use super::worker::{ReadyStep, Worker};
use super::{ownership, recheck};
use crate::engine::controller_files::{Claim, Turn};
use crate::engine::observe::{Action, Ahead, MOST_STEPS, PlannedState, Until, claims, endless_steps};
use crate::engine::records::{handlers, jobs, memos, reboots};
use crate::engine::stop::Stop;
use crate::model::{Call, Handle, Reason, ResultFields, Step, Verdict, output_value};
use crate::shell::Record;
use crate::text::count;
use crate::value::Value;

const MOST_CONFLICTS: u32 = 8;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(4);

/// The calls below the one in hand.
pub struct Later<'a> {
    pub calls: &'a [Arc<Call>],
    pub started: &'a mut VecDeque<StartedCall>,
}

/// A call that travelled with an earlier one.
pub struct StartedCall {
    pub index: usize,
    pub result: CallResult,
    /// Otherwise it met a conflict, and must go on from there.
    pub has_ended: bool,
}

/// A call has changed the host if any of its tries has.
#[derive(Default)]
struct EarlierTries {
    /// What `_watch` saw before the first.
    watched: Option<Vec<Value>>,
    /// `_changed_if` said yes to one.
    said_yes: bool,
}

/// `result` holds what the call has done so far.
pub async fn run_call(
    worker: &mut Worker<'_>,
    call: &Arc<Call>,
    mut later: Later<'_>,
    mut result: CallResult,
) -> CallResult {
    let (settings, mut earlier) = (&call.settings, EarlierTries::default());
    worker.observer.session.expect_call(call);
    for retries_left in (0..=settings.retries).rev() {
        result.stop = run_try(worker, call, &mut later, &mut earlier, &mut result).await.err();
        if !matches!(result.stop, Some(Stop::Failed(_))) || retries_left == 0 {
            break;
        }
        let most = count(settings.retries as usize, "time");
        worker.announce(call, format!("{}: waiting to try again, at most {most}", call.label));
        if worker.interruption(call).pause(settings.retry_delay).await.is_err() {
            break;
        }
        worker.jobs.forget_call(worker.observer.session, call);
        worker.observer.session.cache.expire_all();
    }
    // The next run must make an `always` anew, and not take this run's job for its own.
    if call.is_in_always() && call.handler().is_none() {
        worker.jobs.forget_call(worker.observer.session, call);
    }
    if settings.dry_run {
        result.own_fields = ResultFields::of_dry_run(result.would_change);
    } else if result.stop.is_none() && result.own_fields.is_nil() && !result.awaits_services {
        let out = result.output.as_ref().map(output_value).unwrap_or_default();
        let fields = worker.observer.results(&PlannedState::default(), call, &out).await;
        result.stop = fields.map(|fields| result.own_fields = fields).err();
    }
    result.changes.dedup();
    result
}

async fn run_try(
    worker: &mut Worker<'_>,
    call: &Arc<Call>,
    later: &mut Later<'_>,
    earlier: &mut EarlierTries,
    result: &mut CallResult,
) -> Result<(), Stop> {
    let settings = &call.settings;
    if earlier.watched.is_none() {
        earlier.watched = Some(watch(worker, call).await?);
    }
    let (output, intended) = (result.output.take(), std::mem::take(&mut result.intended));
    result.failure = None;
    let ran = run_steps(worker, call, later, result).await;
    // Where `unless` or its like stops this try, the one before is the call's last word.
    if result.intended.is_empty() {
        (result.output, result.intended) = (result.output.take().or(output), intended);
    }
    let has_changed_unnoticed = match &ran {
        _ if result.changed || !result.executed => false,
        Ok(()) => result.may_have_changed,
        Err(Stop::Failed(_)) => watch(worker, call).await.is_ok_and(|now| Some(now) != earlier.watched),
        Err(_) => false,
    };
    if has_changed_unnoticed {
        (result.changed, result.changes) = (true, result.intended.clone());
    }
    if ran.is_err() || !result.executed {
        return ran;
    }
    let out = output_value(&result.output.clone().unwrap_or_default());
    let ask = |worker: &Worker, test: &Handle| {
        worker.observer.script.test(test, &out).map_err(|why| worker.observer.explain(why, call.source()))
    };
    if settings.has_own_change_test() {
        // Until the user's test has answered, a handler must stay owed.
        result.may_have_changed = true;
        earlier.said_yes |= settings.changed_if.as_ref().map_or(Ok(false), |test| ask(worker, test))?;
        let (changed, reason) = match &settings.watch[..] {
            _ if earlier.said_yes => (true, "`_changed_if` said yes"),
            [_, ..] if result.resumed => (true, "what it watches was not seen before the job"),
            [_, ..] if Some(watch(worker, call).await?) != earlier.watched => (true, "what it watches is different"),
            _ if settings.changed_if.is_some() => (false, "`_changed_if` said no"),
            _ => (false, "what it watches is the same"),
        };
        (result.changed, result.may_have_changed) = (changed, false);
        result.reasons.retain(|reason| *reason != Reason::EveryTime);
        result.reasons.push(reason.into());
    }
    match &settings.until {
        Some(until) if !ask(worker, until)? => Err(Stop::Failed("`_until` did not come true".to_owned())),
        _ => Ok(()),
    }
}

async fn watch(worker: &mut Worker<'_>, call: &Call) -> Result<Vec<Value>, Stop> {
    worker.observer.read(&call.settings.context, &call.settings.watch, call.source()).await?
}

async fn run_steps(
    worker: &mut Worker<'_>,
    call: &Arc<Call>,
    later: &mut Later<'_>,
    result: &mut CallResult,
) -> Result<(), Stop> {
    let mut steps = Vec::from_iter(call.step.clone());
    for index in 0..MOST_STEPS {
        let Some(step) = steps.pop().filter(|_| !result.awaits_services) else { return Ok(()) };
        let parts = run_step(worker, call, (step, index), &steps, later, result).await?;
        steps.extend(parts.into_iter().rev());
    }
    Err(endless_steps(call))
}

/// Gives the step's parts, if that is what it has. `rest` is the call's further steps.
async fn run_step(
    worker: &mut Worker<'_>,
    call: &Arc<Call>,
    (step, index): (Step, usize),
    rest: &[Step],
    later: &mut Later<'_>,
    result: &mut CallResult,
) -> Result<Vec<Step>, Stop> {
    let (run, interruption, mut conflicts) = (worker.observer.run, worker.interruption(call), 0);
    let ahead = Ahead { call, steps: rest, calls: later.calls, until: Until::Command };
    loop {
        interruption.check()?;
        let seen = worker.observer.decide(&PlannedState::default(), &step, ahead).await?;
        let before = seen.value;
        result.is_volatile |= seen.volatile;
        worker.secret_files.note(call, &before.read);
        ownership::note_step(&worker.observer, (call, &step), &before, result)?;
        let claims = claims(&worker.observer, call, &step, &before)?;
        claims.iter().try_for_each(|claim| run.controller_files.take(claim, Turn::Execution)).map_err(Stop::Failed)?;
        let left = jobs::left_over(worker.observer.session, call, index);
        // The block's files had to be changed again, so the host has reverted what those jobs followed.
        if !left.is_empty() && worker.observer.session.shell.guard_has_changed_files() {
            match attach(worker, call, &left, &mut CallResult::default()).await {
                Ok(()) | Err(Stop::Failed(_)) => worker.observer.session.forget(left.into_iter().map(Record::Job)),
                Err(stop) => return Err(stop),
            }
            continue;
        } else if !left.is_empty() {
            result.resumed = true;
            result.reasons.push(jobs::REASON.into());
            // An action's own commands attach to their jobs. Anything else is planned anew afterwards.
            if !before.change_set().is_some_and(|set| set.is_only_actions()) {
                attach(worker, call, &left, result).await?;
                continue;
            }
        }
        if let Some(set) = before.change_set().filter(|_| call.settings.dry_run) {
            result.idle_reasons.push(set.reason_in_dry_run());
            result.would_change = true;
            return Ok(Vec::new());
        }
        let idle_reason = match &before.verdict {
            Ok(Verdict::Act(_)) => reboots::is_done(worker.observer.session, call, &before).then_some(reboots::REASON),
            Ok(Verdict::Right(reason)) => Some(reason.as_str()),
            Ok(Verdict::Steps(parts)) => return Ok(parts.clone()),
            Err(why) => return Err(worker.observer.explain(why.clone(), call.source())),
        };
        if let Some(reason) = idle_reason {
            result.idle_reasons.push(reason.into());
            let observer = &mut worker.observer;
            let memo = memos::wanted(observer.script, observer.session, &before, None);
            if let Some(memo) = memo.map_err(|why| observer.explain(why, call.source()))? {
                memos::write(observer.session, memo);
            }
            Box::pin(recheck::adopt(observer, call, &before, result)).await?;
            return Ok(Vec::new());
        }
        let actions = before.change_set().map_or(&[][..], |set| &set.actions);
        if actions.iter().any(|action| matches!(action, Action::Run(spec, _) if spec.has_unknown_word)) {
            return Err(Stop::Script(format!("{}: a word of its command is `unknown()`", call.source())));
        }
        if worker.awaits_services(call, before.change_set()) {
            result.awaits_services = true;
            return Ok(Vec::new());
        }
        worker.plan_check.permit(call, result.is_volatile)?;
        worker.observer.session.take_lock(worker.observer.script).await?;
        handlers::await_old_runs(interruption, worker.observer.session, &handlers::names(call)).await?;
        let ready = ReadyStep { call: call.clone(), step: step.clone(), index, before };
        let path = match execute_with_followers(worker, ready, ahead, later, result).await {
            Ok(()) => {
                claims.iter().for_each(Claim::mark_copy);
                return Ok(Vec::new());
            }
            Err(Trouble::Stop(stop)) => return Err(stop),
            Err(Trouble::Conflict(path)) => path.display().to_string(),
        };
        if conflicts == MOST_CONFLICTS {
            return Err(Stop::Failed(format!(
                "{path} was changed by someone else at each of {MOST_CONFLICTS} retries"
            )));
        }
        worker.announce(call, format!("{path} was changed meanwhile; reading it again"));
        // With jitter, so that two writers do not meet again.
        let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
        interruption.pause((FIRST_BACKOFF * (1 << conflicts)).min(LONGEST_BACKOFF).mul_f64(1.0 + jitter / 2.0)).await?;
        worker.observer.session.cache.expire_all();
        conflicts += 1;
    }
}

async fn execute_with_followers(
    worker: &mut Worker<'_>,
    first: ReadyStep,
    ahead: Ahead<'_>,
    later: &mut Later<'_>,
    result: &mut CallResult,
) -> Result<(), Trouble> {
    let (mut steps, mut results) = (vec![first], vec![std::mem::take(result)]);
    if ahead.steps.is_empty() && later.started.is_empty() {
        add_followers(worker, &mut steps, &mut results, ahead.calls);
    }
    steps.iter_mut().for_each(|step| step.before.drop_overlay());
    let endings =
        execute(worker, &steps, &mut results, Ahead { calls: &ahead.calls[steps.len() - 1..], ..ahead }).await;
    let mut ended = steps.iter().zip(results).zip(endings);
    let Some(((_, own), Some(ending))) = ended.next() else { return Err(Stop::unsent().into()) };
    *result = own;
    for ((step, mut result), ending) in ended.filter_map(|(step, ending)| Some((step, ending?))) {
        let has_ended = !matches!(ending, Err(Trouble::Conflict(_)));
        match ending {
            Err(Trouble::Conflict(_)) => worker.observer.session.cache.expire_all(),
            Err(Trouble::Stop(stop)) => result.stop = Some(stop),
            Ok(()) => {}
        }
        later.started.push_back(StartedCall { index: step.call.origin.index, result, has_ended });
    }
    ending
}
