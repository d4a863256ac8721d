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
    /// The targets on which runs of this script have left jobs.
    pub fn targets(run: &Run, session: &HostSession) -> Vec<String> {
        let targets = session.records().filter_map(|found| match found {
            Record::DelegatedJob { target, .. } if *found == record(run, session, target) => Some(target.clone()),
            _ => None,
        });
        targets.collect()
    }

    /// Those that this run leaves with no job. A run of a part of the script leaves the others' jobs alone.
    pub fn to_clear(run: &Run, session: &HostSession) -> Vec<String> {
        if run.undo.is_none() && run.project.tags.select_all() { Self::targets(run, session) } else { Vec::new() }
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
