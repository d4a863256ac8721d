//! Calls that are made on or by another host: `_on` and `_run_once`.

use std::collections::VecDeque;
use std::sync::Arc;

use super::call::{Later, run_call};
use super::ledgers::Ledgers;
use super::plan_check::PlanCheck;
use super::result::CallResult;
use super::worker::Worker;
use crate::engine::observe::Observer;
use crate::engine::peers::Peers;
use crate::engine::records::handlers;
use crate::engine::stop::Stop;
use crate::model::Call;

pub async fn prepare(
    observer: &mut Observer<'_>,
    peers: &dyn Peers,
    ledgers: &mut Ledgers,
    call: &Call,
) -> Result<(), Stop> {
    if call.settings.run_once {
        peers.need_whole_fleet(call.source())?;
        if call.handler().is_some() {
            // A watchdog would take a closed connection for a lockout.
            let is_guarded = call.is_guarded();
            peers.await_changes((!is_guarded).then_some(&mut *observer.session)).await;
            observer.run.interruption(call.is_in_always()).check()?;
        }
    }
    record_job_targets(observer, ledgers, call).await?;
    record_handlers(observer, ledgers, call).await
}

/// Each host that shares a `_run_once` job does this too, since the next run may be limited to any of them.
async fn record_job_targets(observer: &mut Observer<'_>, ledgers: &mut Ledgers, call: &Call) -> Result<(), Stop> {
    let Some(target) = call.target().filter(|_| call.settings.detach == Some(true)) else { return Ok(()) };
    let Observer { run, script, ref mut session } = *observer;
    for host in run.project.inventory().resolve(target).unwrap_or_default() {
        session.take_lock(script).await?;
        ledgers.delegated_jobs.add(run, session, &host.name).await;
    }
    Ok(())
}

/// The change is made by or on another host, so the handlers' records cannot travel with it.
async fn record_handlers(observer: &mut Observer<'_>, ledgers: &mut Ledgers, call: &Call) -> Result<(), Stop> {
    let Observer { run, script, ref mut session } = *observer;
    if call.settings.notify.is_empty() {
        return Ok(());
    }
    session.take_lock(script).await?;
    handlers::await_old_runs(run.interruption(call.is_in_always()), session, &handlers::names(call)).await?;
    let Some(request) = ledgers.handlers.request(session, call) else { return Ok(()) };
    handlers::check_written(handlers::OWED, session.ask(session.as_own_user(request)).await)
}

/// Runs the call on each host that `target` names, until it fails on one.
pub async fn run(
    observer: &mut Observer<'_>,
    peers: &dyn Peers,
    plan_check: &PlanCheck<'_>,
    ledgers: &mut Ledgers,
    call: &Call,
    target: &str,
) -> CallResult {
    let (sessions, mut result) = (peers.sessions(target), CallResult::default());
    result.stop = sessions.as_ref().err().map(|why| Stop::Failed(format!("`_on`: {why}")));
    let has_outdated_jobs = call.settings.detach == Some(true) && ledgers.is_notified_anew(call);
    let Ledgers { jobs_elsewhere, secret_files, .. } = ledgers;
    for shared in sessions.into_iter().flatten() {
        let name = shared.lock().await.host.name.clone();
        let mut session = shared.lock().await;
        // Its own script, or another host's, may have changed it since.
        session.cache.expire_all();
        let (call, (_, mut jobs)) = (call.on_host(&session.defaults), jobs_elsewhere.remove(&name).unzip());
        let observer = observer.on(&mut session);
        let mut worker = Worker {
            observer,
            plan_check,
            handlers: None,
            ownership: None,
            rechecks: None,
            jobs: jobs.get_or_insert_default(),
            secret_files,
        };
        let (call, later) = (Arc::new(call), Later { calls: &[], started: &mut VecDeque::new() });
        let mut ran = CallResult::default();
        if has_outdated_jobs {
            ran.stop = handlers::end_old_jobs(&mut worker.observer, &call).await.err();
        }
        if ran.stop.is_none() {
            ran = run_call(&mut worker, &call, later, ran).await;
        }
        result.add(ran, &name);
        match call.handler() {
            // The target started it for its own debt, and settles that by attaching too.
            Some(_) if call.job_owner.as_ref() == Some(&name) => worker.jobs.ended.retain(|job| job.handler.is_none()),
            // The target owes no handler, so a later run could not tell there that this one had ended.
            Some(_) => worker.jobs.forget_call(worker.observer.session, &call),
            None => {}
        }
        session.send_deferred().await;
        jobs_elsewhere.extend(jobs.filter(|jobs| !jobs.ended.is_empty()).map(|jobs| (name, (shared.clone(), jobs))));
        peers.release(&mut session).await;
        if result.stop.is_some() {
            break;
        }
    }
    result
}
