//! A host's records name each `_on` target where its script has a job. Without them, a run that
//! does not come to that line would not know where to look.

use std::collections::BTreeSet;

use super::jobs::script_name;
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::shell::{Record, Request};

#[derive(Default)]
pub struct DelegatedJobs {
    /// The targets that have no job but this run's.
    pub own: BTreeSet<String>,
}

fn record(run: &Run, session: &HostSession, target: &str) -> Record {
    Record::DelegatedJob { script: script_name(run, &session.host.name), target: target.to_owned() }
}

impl DelegatedJobs {
    /// The targets on which earlier runs of this script left jobs.
    pub fn of_earlier_runs(&self, run: &Run, session: &HostSession) -> Vec<String> {
        let targets = session.records().filter(|_| run.project.tags.select_all()).filter_map(|found| match found {
            Record::DelegatedJob { target, .. } if *found == record(run, session, target) => Some(target.clone()),
            _ => None,
        });
        targets.filter(|target| !self.own.contains(target)).collect()
    }

    /// Must precede the job, and needs the lock.
    pub async fn add(&mut self, run: &Run, session: &mut HostSession, target: &str) {
        let record = record(run, session, target);
        if session.records().all(|known| *known != record) && self.own.insert(target.to_owned()) {
            session.deferred_requests.push(Request::WriteRecords(vec![record]));
            session.send_deferred().await;
        }
    }

    pub fn clear(&mut self, run: &Run, session: &mut HostSession) {
        session.forget(Vec::from_iter(std::mem::take(&mut self.own).iter().map(|target| record(run, session, target))));
    }
}
