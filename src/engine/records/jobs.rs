//! Detached commands, which a later run finds by their keys instead of starting them again.

use crate::engine::observe::ChangeSet;
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::event::Change;
use crate::model::{Call, CommandSpec, handler_digest};
use crate::shell::{Body, Command, Job, Record, Reply, Request};
use crate::value::redact;

pub const REASON: &str = "an earlier run started this as a job, and did not see it end";

/// Without the script's folder, which differs between checkouts.
pub fn script_name(run: &Run, host: &str) -> String {
    format!("{} on {host}", run.project.script.file_name().unwrap_or_default().display())
}

/// The jobs that earlier runs of `owner`'s script left, apart from handlers'. Under `--tags` there
/// are none, since a job that the run does not come to may still belong to the script.
pub fn of_earlier_runs(run: &Run, session: &HostSession, owner: &str) -> Vec<Job> {
    let jobs = session.records().filter_map(Record::as_job).filter(|_| run.project.tags.select_all());
    jobs.filter(|job| job.handler.is_none() && job.script == script_name(run, owner)).cloned().collect()
}

/// Waits for a job that exists. The text runs only if it has gone.
pub fn attachment(job: &Job) -> Command {
    Command { job: Some(job.clone().into()), ..Command::new(Body::Script("exit 1".into())) }
}

/// Whether a command runs as a job. A handler's action does, so that a run which dies during a
/// restart is followed by one that knows whether it happened.
pub fn detaches(call: &Call, set: &ChangeSet, spec: &CommandSpec) -> bool {
    let is_handlers_action = call.handler().is_some() && call.settings.on.is_none() && set.is_only_actions();
    call.settings.detach.unwrap_or(spec.detach || (is_handlers_action && spec.retry.is_none()))
}

pub fn new_job(run: &Run, call: &Call, set: &ChangeSet, step: usize, action: usize) -> Job {
    let stored = |change: Change| Change { diff: None, target: redact(&change.target).into_owned(), ..change };
    Job {
        key: format!("{}-{step}-{action}", call.job_key()),
        handler: call.handler().map(|handler| handler_digest(&handler.name)),
        script: script_name(run, &call.owner),
        label: redact(&call.label).into_owned(),
        changes: set.shown().map(stored).collect(),
        ..Job::default()
    }
}

/// The jobs that an earlier run started for this step, in order.
pub fn left_over(session: &HostSession, call: &Call, step: usize) -> Vec<Job> {
    let jobs = session.records().filter_map(Record::as_job);
    let mut own: Vec<_> =
        jobs.filter(|job| job.key.starts_with(&format!("{}-{step}-", call.job_key()))).cloned().collect();
    own.sort_by_key(|job| (job.key.len(), job.key.clone()));
    own
}

/// The jobs that this run has seen end. They stay on the host until the run does too, so that
/// running again after an interruption repeats none.
#[derive(Default)]
pub struct JobLedger {
    pub ended: Vec<Job>,
}

impl JobLedger {
    /// At the script's end, reports and forgets the jobs that it did not come to, as below an
    /// `if result.changed`. A later run would take their outcome for its own, and start nothing.
    /// False if one is still running.
    pub async fn collect_strays(&self, run: &Run, session: &mut HostSession, owner: &str) -> bool {
        let mut strays = of_earlier_runs(run, session, owner);
        strays.retain(|job| self.ended.iter().all(|ended| ended.key != job.key));
        for job in &strays {
            let mut ending = "it is still running".to_owned();
            if job.is_finished {
                ending = match session.ask(session.as_own_user(Request::Run(attachment(job)))).await {
                    Ok(Reply::Output(output)) => format!("it exited with {}", output.exit_code),
                    _ => "its outcome is unknown".to_owned(),
                };
                session.forget([Record::Job(job.clone())]);
            }
            let label = &job.label;
            session
                .warn(format!("this run did not come to \"{label}\", which an earlier run started as a job; {ending}"));
        }
        strays.iter().all(|job| job.is_finished)
    }

    pub fn forget_if(&mut self, session: &mut HostSession, test: impl Fn(&Job) -> bool) {
        session.forget(self.ended.extract_if(.., |job| test(job)).map(Record::Job));
    }

    /// Lets the call's jobs run again.
    pub fn forget_call(&mut self, session: &mut HostSession, call: &Call) {
        self.forget_if(session, |job| job.key.starts_with(&call.job_key()));
    }
}
