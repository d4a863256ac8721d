//! The jobs of earlier runs that this one does not come to, as below an `if result.changed`. Their end must be seen
//! all the same, and they must be forgotten, or a later run would take their outcome for its own.

use std::sync::Arc;

use super::delegated_jobs::DelegatedJobs;
use super::jobs;
use crate::engine::command::tail;
use crate::engine::observe::Observer;
use crate::engine::peers::Peers;
use crate::engine::session::{HostSession, SharedSession};
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::event::Event;
use crate::model::Call;
use crate::script::api::Script;
use crate::shell::{Job, Record};

#[derive(Clone)]
pub struct Stray {
    pub job: Job,
    /// The `_on` target that has it.
    target: Option<String>,
}

impl std::fmt::Display for Stray {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let place = self.target.as_ref().map(|target| format!(" on {target}")).unwrap_or_default();
        write!(out, "\"{}\", which an earlier run started as a job{place}", self.job.label)
    }
}

fn session_of(peers: &dyn Peers, target: &str) -> Option<SharedSession> {
    peers.sessions(target).ok()?.pop()
}

fn cannot_collect(target: &str, stop: Stop) -> Stop {
    match stop {
        Stop::Interrupted => stop,
        _ => Stop::Failed(format!("cannot see how the job of an earlier run on {target} ended: {}", stop.message())),
    }
}

/// Those of the script on its own host and its `_on` targets that belong to none of `calls`.
/// Under `--tags` a job may belong to a line that is left out, and a `_run_once` job to another host.
/// Of those only one that has failed counts.
pub async fn find(observer: &mut Observer<'_>, peers: &dyn Peers, calls: &[Arc<Call>]) -> Result<Vec<Stray>, Stop> {
    let ((run, script), owner) = (observer.parts(), observer.session.host.name.clone());
    // An undo is the answer to a failure, and must not be stopped by it.
    if run.undo.is_some() {
        return Ok(Vec::new());
    }
    let on = |session: &HostSession, target: Option<&String>| {
        let is_stray = |job: &&Job| {
            let its_owner = jobs::owner_of(job, run).filter(|_| jobs::is_this_script(job.script_id.as_ref(), run));
            let Some(its_owner) = its_owner else { return false };
            let is_shared = job.run_once.is_some() && target.is_some();
            let counts = match its_owner == &*owner {
                true => run.project.tags.select_all() || job.failure().is_some(),
                false => is_shared && job.failure().is_some(),
            };
            let belongs_to = |call: &Arc<Call>| {
                let call = Call { job_owner: Some(its_owner.into()), ..call.on_host(&session.defaults) };
                job.key.starts_with(&call.job_key())
            };
            counts && job.handler.is_none() && !jobs::is_of_run(job, run) && !calls.iter().any(belongs_to)
        };
        let found = session.records().filter_map(Record::as_job).filter(is_stray);
        Vec::from_iter(found.map(|job| Stray { job: job.clone(), target: target.cloned() }))
    };
    let mut strays = on(observer.session, None);
    // Through a group, a host may have been its own target.
    for target in DelegatedJobs::targets(run, observer.session).iter().filter(|target| **target != *owner) {
        let Some(shared) = session_of(peers, target) else { continue };
        let mut session = shared.lock().await;
        let contact = session.make_contact(script).await;
        strays.extend(on(&session, Some(target)));
        peers.release(&mut session).await;
        contact.map_err(|stop| cannot_collect(target, stop))?;
    }
    Ok(strays)
}

/// Waits for each, and fails if one has failed. That one is forgotten, so it fails one run only.
/// With `is_final`, the script has ended, and those that succeeded are reported and forgotten too.
pub async fn collect(
    observer: &mut Observer<'_>,
    peers: &dyn Peers,
    strays: &[Stray],
    is_final: bool,
) -> Result<(), Stop> {
    let (parts, mut failures) = (observer.parts(), Vec::new());
    for stray in strays {
        if !stray.job.is_finished {
            let (host, text) = (observer.session.host.name.clone(), format!("waiting for {stray}"));
            observer.session.tell(Event::Waiting { host, text });
        }
        let ending = match stray.target.as_ref().and_then(|target| Some((target, session_of(peers, target)?))) {
            None => see_end(parts, observer.session, &stray.job, is_final).await,
            Some((target, shared)) => {
                let mut session = shared.lock().await;
                let ending = see_end(parts, &mut session, &stray.job, is_final).await;
                peers.release(&mut session).await;
                ending.map_err(|stop| cannot_collect(target, stop))
            }
        };
        match ending {
            Ok(Ok(ending)) if is_final => observer.session.warn(format!("this run did not come to {stray}; {ending}")),
            Ok(Ok(_)) => {}
            Ok(Err(ending)) => failures.push(format!("{stray}, has failed: {ending}")),
            Err(stop) if failures.is_empty() => return Err(stop),
            Err(_) => break,
        }
    }
    let advice = "no later run fails for this or repeats it, so see to it before you run again";
    if failures.is_empty() { Ok(()) } else { Err(Stop::Failed(format!("{}\n{advice}", failures.join("\n")))) }
}

/// Says how the job ended; the inner error is a failure.
async fn see_end(
    (run, script): (&Run, &Script),
    session: &mut HostSession,
    job: &Job,
    is_final: bool,
) -> Result<Result<String, String>, Stop> {
    run.check_stop()?;
    session.take_lock(script).await?;
    if session.records().filter_map(Record::as_job).all(|known| known.key != job.key) {
        let failure = job.failure().map(|how| format!("it {how}"));
        return Ok(failure.map_or_else(|| Ok("another run has seen it end".to_owned()), Err));
    }
    let ending = match jobs::await_end(session, job).await? {
        Ok(output) if job.accepts(Some(output.exit_code)) => Ok(format!("it exited with {}", output.exit_code)),
        Ok(output) => {
            Err(format!("it exited with {}\n{}", output.exit_code, tail(&output.stderr)).trim_end().to_owned())
        }
        Err(why) if job.accepts(None) => Ok(why),
        Err(why) => Err(why),
    };
    if is_final || ending.is_err() {
        session.forget([Record::Job(job.clone())]);
        session.send_deferred().await;
    }
    Ok(ending)
}
