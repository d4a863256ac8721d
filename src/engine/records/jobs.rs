//! Detached commands, which a later run finds by their keys instead of starting them again.

use crate::engine::observe::{Action, ChangeSet};
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::event::Change;
use crate::model::{Call, handler_digest, no_log};
use crate::shell::{Body, Command, Error, Job, Output, Record, Reply, Request, ScriptId};
use crate::value::redact;

pub const REASON: &str = "an earlier run started this as a job, and did not see it end";

/// Without the script's folder, which differs between checkouts.
pub fn script_name(run: &Run, host: &str) -> String {
    format!("{} on {host}", run.project.script.file_name().unwrap_or_default().display())
}

/// Scripts in different folders often share a file name. A record that names none is of any of them.
pub fn is_this_script(id: Option<&ScriptId>, run: &Run) -> bool {
    id.is_none_or(|id| id.is_same(&run.project.script_id))
}

/// Those that only their own script can collect. A handler's job goes with the handler's record.
pub fn of_other_scripts<'a>(run: &Run, session: &'a HostSession) -> impl Iterator<Item = &'a Job> {
    let jobs = session.records().filter_map(Record::as_job);
    jobs.filter(|job| job.handler.is_none() && !is_this_script(job.script_id.as_ref(), run))
}

/// The host for which the job was started, if its script has this one's file name.
pub fn owner_of<'a>(job: &'a Job, run: &Run) -> Option<&'a str> {
    job.script.strip_prefix(&script_name(run, ""))
}

pub fn is_of_run(job: &Job, run: &Run) -> bool {
    job.run.as_ref() == Some(&run.id)
}

/// The jobs that earlier runs left for the call, of whichever script.
pub fn of_earlier_runs(run: &Run, session: &HostSession, call: &Call) -> Vec<Job> {
    let jobs = session.records().filter_map(Record::as_job);
    jobs.filter(|job| !is_of_run(job, run) && job.key.starts_with(&call.job_key())).cloned().collect()
}

/// Waits for a job that exists. The text runs only if it has gone.
pub fn attachment(job: &Job) -> Command {
    Command { job: Some(job.clone().into()), ..Command::new(Body::Script("exit 1".into())) }
}

/// The inner error says why the job has no result.
pub async fn await_end(session: &mut HostSession, job: &Job) -> Result<Result<Output, String>, Stop> {
    match session.ask(session.as_own_user(Request::Run(attachment(job).into()))).await {
        Ok(Reply::Output(output)) => Ok(Ok(output)),
        Err(Error::Host(why) | Error::Privilege { message: why, is_user_missing: true }) => Ok(Err(why)),
        Err(error) => Err(error.into()),
        Ok(_) => Err(Stop::unsent()),
    }
}

pub fn new_job(run: &Run, call: &Call, set: &ChangeSet, step: usize, action: usize) -> Job {
    let stored = |change: Change| Change { diff: None, target: redact(&change.target).into_owned(), ..change };
    let mut changes = Vec::from_iter(set.shown().map(stored));
    no_log::changes(call, &mut changes);
    Job {
        key: format!("{}-{step}-{action}", call.job_key()),
        handler: call.handler().map(|handler| handler_digest(&handler.name)),
        script: script_name(run, call.job_owner()),
        script_id: Some(ScriptId::clone(&run.project.script_id)),
        label: redact(&call.label).into_owned(),
        changes,
        run: Some(run.id.clone()),
        run_once: call.settings.run_once.then_some(call.run_once_key[0]),
        success_codes: match set.actions.get(action) {
            Some(Action::Run(_, command)) if command.success_codes != [0] => Some(command.success_codes.clone()),
            _ => None,
        },
        ignores_errors: call.settings.ignore_errors,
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
    pub fn forget_if(&mut self, session: &mut HostSession, test: impl Fn(&Job) -> bool) {
        session.forget(self.ended.extract_if(.., |job| test(job)).map(Record::Job));
    }

    /// Lets the call's jobs run again.
    pub fn forget_call(&mut self, session: &mut HostSession, call: &Call) {
        self.forget_if(session, |job| job.key.starts_with(&call.job_key()));
    }
}
