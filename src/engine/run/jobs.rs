//! Names for detached commands, by which a later run finds them instead of starting them again.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::engine::command::Spec;
use crate::engine::machine::Machine;
use crate::engine::task::Task;
use crate::engine::work::Work;
use crate::event::Change;
use crate::shell::{Job, Request};

pub const REASON: &str = "an earlier run started this as a job, and did not see it end";
const FORMAT: u32 = 1;

/// Kept on the host with the job, so that whoever sees it end can report what it did.
#[derive(Serialize, Deserialize)]
struct Note {
    format: u32,
    changes: Vec<Change>,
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
pub fn detaches(task: &Task, spec: &Spec, work: &Work) -> bool {
    let pays_debt = task.call.handler.is_some() && task.options.on.is_none() && work.state_changes().next().is_none();
    task.options.detach.unwrap_or(spec.detach || (pays_debt && spec.retry.is_none()))
}

/// The jobs that an earlier run started for this step.
pub fn left_over(machine: &Machine, task: &Task, step: usize) -> Option<LeftOver> {
    let jobs = &machine.state.as_ref().filter(|state| !state.jobs.is_empty())?.jobs;
    let prefix = prefix(task, step);
    let mut own: Vec<_> = jobs.iter().filter(|job| job.key.starts_with(&prefix)).collect();
    own.sort_by_key(|job| (job.key.len(), &job.key));
    let note = serde_json::from_str::<Note>(&own.first()?.note).ok().filter(|note| note.format == FORMAT);
    Some(LeftOver {
        keys: own.iter().map(|job| job.key.clone()).collect(),
        changes: note.map(|note| note.changes).unwrap_or_default(),
    })
}

/// The jobs that this run has seen end. They stay on the host until the script does too, so that
/// running again after an interruption repeats none.
#[derive(Default)]
pub struct Ledger {
    ended: HashSet<String>,
}

impl Ledger {
    pub fn job(&self, task: &Task, step: usize, deed: usize, work: &Work) -> Job {
        let changes = work.shown().map(|change| Change { diff: None, ..change }).collect();
        let note = serde_json::to_string(&Note { format: FORMAT, changes }).unwrap_or_default();
        Job { key: format!("{}{deed}", prefix(task, step)), note }
    }

    pub fn keep(&mut self, key: &str) {
        self.ended.insert(key.to_owned());
    }

    /// Lets a retry run the task's jobs again.
    pub fn forget_for(&mut self, machine: &mut Machine, task: &Task) {
        self.forget_named(machine, &task.job_name());
    }

    pub fn forget_named(&mut self, machine: &mut Machine, prefix: &str) {
        self.ended.extract_if(|key| key.starts_with(prefix)).for_each(|key| forget_now(machine, &key));
    }

    pub fn forget(&mut self, machine: &mut Machine) {
        if !self.ended.is_empty() {
            machine.errands.push(Request::ForgetJobs(self.ended.drain().collect()));
        }
    }
}

/// Forgets the jobs of earlier runs whose keys pass `test`.
pub fn forget_old(machine: &mut Machine, test: impl Fn(&str) -> bool) {
    let jobs = machine.state.iter().flat_map(|state| &state.jobs);
    let keys: Vec<_> = jobs.map(|job| job.key.clone()).filter(|key| test(key)).collect();
    keys.iter().for_each(|key| forget_now(machine, key));
}

/// For a job that failed or must run again.
pub fn forget_now(machine: &mut Machine, key: &str) {
    machine.state.iter_mut().for_each(|state| state.jobs.retain(|job| job.key != key));
    machine.errands.push(Request::ForgetJobs(vec![key.to_owned()]));
}
