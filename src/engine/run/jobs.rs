//! Names for detached commands, by which a later run finds them instead of starting them again.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::engine::Run;
use crate::engine::command::Spec;
use crate::engine::session::HostSession;
use crate::engine::task::{HANDLER_JOB, Task};
use crate::engine::work::ChangeSet;
use crate::event::{Change, Event};
use crate::shell::{Body, Command, Job, JobState, Reply, Request};

pub const REASON: &str = "an earlier run started this as a job, and did not see it end";
const FORMAT: u32 = 1;

/// Kept on the host with the job, so that whoever sees it end can report what it did.
#[derive(Serialize, Deserialize)]
struct Note {
    format: u32,
    changes: Vec<Change>,
    /// The script and the host whose evaluation started it.
    #[serde(default)]
    origin: String,
    #[serde(default)]
    label: String,
}

impl Note {
    fn of(job: &JobState) -> Option<Self> {
        serde_json::from_str::<Self>(&job.note).ok().filter(|note| note.format == FORMAT)
    }
}

/// Without the script's folder, which differs between checkouts.
pub fn origin(run: &Run, host: &str) -> String {
    format!("{} on {host}", run.project.script.file_name().unwrap_or_default().display())
}

/// Under `--tags`, a job that the run does not come to may still belong to the script.
pub fn runs_whole_script(run: &Run) -> bool {
    run.project.tags.only.is_empty() && run.project.tags.skipped.is_empty()
}

/// The jobs that earlier runs of `owner`'s script left, apart from handlers'.
pub fn of_earlier_runs(run: &Run, session: &HostSession, owner: &str) -> Vec<(JobState, String)> {
    let jobs = session.state.iter().flat_map(|state| &state.jobs);
    jobs.filter(|job| runs_whole_script(run) && !job.key.starts_with(HANDLER_JOB))
        .filter_map(|job| Some((job, Note::of(job)?)))
        .filter(|(_, note)| note.origin == origin(run, owner))
        .map(|(job, note)| (job.clone(), note.label))
        .collect()
}

/// Waits for a job that exists. The text runs only if it has gone.
pub fn attachment(key: &str) -> Command {
    let job = Some(Job { key: key.to_owned(), note: String::new() });
    Command { job, ..Command::new(Body::Script("exit 1".into())) }
}

pub struct LeftOver {
    pub keys: Vec<String>,
    pub changes: Vec<Change>,
}

fn prefix(task: &Task, step: usize) -> String {
    format!("{}-{step}-", task.job_name())
}

/// Whether a command runs as a job. A handler's action does, so that a run which dies during a
/// restart is followed by one that knows whether it happened.
pub fn detaches(task: &Task, spec: &Spec, work: &ChangeSet) -> bool {
    let pays_debt = task.call.handler.is_some() && task.options.on.is_none() && work.state_changes().next().is_none();
    task.options.detach.unwrap_or(spec.detach || (pays_debt && spec.retry.is_none()))
}

/// The jobs that an earlier run started for this step.
pub fn left_over(session: &HostSession, task: &Task, step: usize) -> Option<LeftOver> {
    let jobs = &session.state.as_ref().filter(|state| !state.jobs.is_empty())?.jobs;
    let prefix = prefix(task, step);
    let mut own: Vec<_> = jobs.iter().filter(|job| job.key.starts_with(&prefix)).collect();
    own.sort_by_key(|job| (job.key.len(), &job.key));
    let note = Note::of(own.first()?);
    Some(LeftOver {
        keys: own.iter().map(|job| job.key.clone()).collect(),
        changes: note.map(|note| note.changes).unwrap_or_default(),
    })
}

/// The jobs that this run has seen end. They stay on the host until the run does too, so that
/// running again after an interruption repeats none.
#[derive(Default)]
pub struct Ledger {
    ended: HashSet<String>,
}

impl Ledger {
    pub fn job(&self, task: &Task, step: usize, action: usize, work: &ChangeSet) -> Job {
        let changes = work.shown().map(|change| Change { diff: None, ..change }).collect();
        let (origin, label) = (origin(&task.run, task.owner()), task.call.label.to_string());
        let note = serde_json::to_string(&Note { format: FORMAT, changes, origin, label }).unwrap_or_default();
        Job { key: format!("{}{action}", prefix(task, step)), note }
    }

    pub fn is_empty(&self) -> bool {
        self.ended.is_empty()
    }

    pub fn keep(&mut self, key: &str) {
        self.ended.insert(key.to_owned());
    }

    /// At the script's end, reports and forgets the jobs that it did not come to, as below an
    /// `if result.changed`. A later run would take their outcome for its own, and start nothing.
    /// False if one is still running.
    pub async fn collect_strays(&self, run: &Run, session: &mut HostSession, owner: &str) -> bool {
        let mut strays = of_earlier_runs(run, session, owner);
        strays.retain(|(job, _)| !self.ended.contains(&job.key));
        for (job, label) in &strays {
            let mut ending = "it is still running".to_owned();
            if job.finished {
                let request = (session.identity.clone(), Request::Run(attachment(&job.key)));
                ending = match session.exchange(vec![request]).await.pop() {
                    Some(Ok(Reply::Output(output))) => format!("it exited with {}", output.exit_code),
                    _ => "its outcome is unknown".to_owned(),
                };
                forget_now(session, &job.key);
            }
            session.tell(Event::Warning(format!(
                "{}: this run did not come to \"{label}\", which an earlier run started as a job; {ending}",
                session.host.name
            )));
        }
        strays.iter().all(|(job, _)| job.finished)
    }

    /// Lets a retry run the task's jobs again.
    pub fn forget_for(&mut self, session: &mut HostSession, task: &Task) {
        self.forget_named(session, &task.job_name());
    }

    pub fn forget_named(&mut self, session: &mut HostSession, prefix: &str) {
        self.ended.extract_if(|key| key.starts_with(prefix)).for_each(|key| forget_now(session, &key));
    }

    pub fn forget(&mut self, session: &mut HostSession) {
        if !self.ended.is_empty() {
            session.deferred_requests.push(Request::ForgetJobs(self.ended.drain().collect()));
        }
    }
}

/// Forgets the jobs of earlier runs whose keys pass `test`.
pub fn forget_old(session: &mut HostSession, test: impl Fn(&str) -> bool) {
    let jobs = session.state.iter().flat_map(|state| &state.jobs);
    let keys: Vec<_> = jobs.map(|job| job.key.clone()).filter(|key| test(key)).collect();
    keys.iter().for_each(|key| forget_now(session, key));
}

pub fn forget_step(session: &mut HostSession, task: &Task, step: usize) {
    let prefix = prefix(task, step);
    forget_old(session, |key| key.starts_with(&prefix));
}

/// For a job that failed or must run again.
pub fn forget_now(session: &mut HostSession, key: &str) {
    session.state.iter_mut().for_each(|state| state.jobs.retain(|job| job.key != key));
    session.deferred_requests.push(Request::ForgetJobs(vec![key.to_owned()]));
}
