//! A `_run_once` job that an earlier run started for another host, as under another `--limit`.

use std::sync::Arc;

use futures_util::future::join_all;

use super::jobs;
use crate::engine::observe::Observer;
use crate::engine::peers::Peers;
use crate::engine::session::{HostSession, SharedSession};
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::inventory::Host;
use crate::model::{Call, Settings};
use crate::script::api::Script;
use crate::shell::Record;

const MOST_ASKED_AT_ONCE: usize = 32;

struct EarlierJob {
    holder: Arc<Host>,
    /// The call as the host made it for which the job was started.
    call: Call,
    has_same_arguments: bool,
}

/// The call that attaches to such a job, where that is. `is_notified_anew` is of the call's handler.
pub async fn take_over(
    observer: &mut Observer<'_>,
    peers: &dyn Peers,
    call: &Call,
    is_notified_anew: bool,
) -> Result<Option<Arc<Call>>, Stop> {
    let (settings, parts) = (&call.settings, observer.parts());
    let is_job = settings.detach.unwrap_or(call.handler().is_some() && settings.on.is_none());
    // A guarded block that was interrupted has been reverted, so its jobs are due again.
    let is_guarded = call.is_guarded();
    if !settings.run_once || call.step.is_err() || !is_job || is_notified_anew || is_guarded {
        return Ok(None);
    }
    let mut hosts = peers.sessions(settings.on.as_deref().unwrap_or("all")).unwrap_or_default();
    let mut found = Vec::new();
    if call.target().is_none() {
        observer.session.expect_call(call);
        observer.session.make_contact(observer.script).await?;
        found = earlier_jobs(observer.run, observer.session, call);
        hosts.retain(|_| found.is_empty());
    }
    for some in hosts.chunks(MOST_ASKED_AT_ONCE) {
        found.extend(join_all(some.iter().map(|host| ask(parts, peers, host, call))).await.into_iter().flatten());
        observer.run.interruption(call.is_in_always()).check()?;
    }
    let is_own = |job: &EarlierJob| job.call.job_owner.as_ref() == Some(&call.owner);
    let Some(job) = found.iter().min_by_key(|job| (!job.has_same_arguments, !is_own(job))).filter(|job| !is_own(job))
    else {
        return Ok(None);
    };
    let (holder, owner) = (&job.holder, job.call.job_owner.as_ref().unwrap_or(&call.owner));
    // What ran in staging must not count for production.
    let obstacle = match &settings.on {
        _ if !job.has_same_arguments => "with other arguments",
        None if holder.groups != observer.session.host.groups => "which is in other groups",
        on => {
            let mut there = Settings::clone(settings);
            there.on = on.clone().or_else(|| Some(holder.name.to_string()));
            return Ok(Some(Arc::new(Call { settings: there.into(), job_owner: Some(owner.clone()), ..call.clone() })));
        }
    };
    Err(Stop::Failed(format!(
        "an earlier run started this as a job for {owner}, {obstacle}, and did not see it end; \
         run with `--limit {owner}` first"
    )))
}

/// A host that cannot be asked is passed over, since it is often the very reason for the `--limit`.
async fn ask((run, script): (&Run, &Script), peers: &dyn Peers, host: &SharedSession, call: &Call) -> Vec<EarlierJob> {
    let mut session = host.lock().await;
    if call.target().is_none() && session.host.name == call.owner {
        return Vec::new();
    }
    let call = call.on_host(&session.defaults);
    session.expect_call(&call);
    let _ = session.make_contact(script).await;
    let found = earlier_jobs(run, &session, &call);
    peers.release(&mut session).await;
    found
}

fn earlier_jobs(run: &Run, session: &HostSession, call: &Call) -> Vec<EarlierJob> {
    let earlier = session.records().filter_map(Record::as_job).filter(|job| !jobs::is_of_run(job, run));
    let found = earlier.filter_map(|job| {
        let owner = jobs::owner_of(job, run)?;
        // Without `_on`, what another host has delegated to this one is a different call.
        let is_in_place = call.settings.on.is_some() || *owner == *session.host.name;
        let call = Call { job_owner: Some(owner.into()), ..call.clone() };
        let has_same_arguments = job.key.starts_with(&call.job_key());
        let has_same_lines =
            job.run_once == Some(call.run_once_key[0]) && jobs::is_this_script(job.script_id.as_ref(), run);
        (is_in_place && (has_same_arguments || has_same_lines)).then(|| EarlierJob {
            holder: session.host.clone(),
            call,
            has_same_arguments,
        })
    });
    found.collect()
}
