//! A host's records name each `_on` target where its script has a job. Without them, a run that
//! does not come to that line would not know where to look.

use std::collections::BTreeSet;

use super::jobs::{is_this_script, script_name};
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::shell::{Record, Request, ScriptId};

#[derive(Default)]
pub struct DelegatedJobs {
    /// The targets that have no job but this run's.
    pub own: BTreeSet<String>,
}

fn record(run: &Run, session: &HostSession, target: &str) -> Record {
    let (script, script_id) = (script_name(run, &session.host.name), ScriptId::clone(&run.project.script_id));
    Record::DelegatedJob { script, script_id: Some(script_id), target: target.to_owned() }
}

/// The target that a record of this script names.
fn target_of<'a>(record: &'a Record, run: &Run, session: &HostSession) -> Option<&'a String> {
    let Record::DelegatedJob { script, script_id, target } = record else { return None };
    (*script == script_name(run, &session.host.name) && is_this_script(script_id.as_ref(), run)).then_some(target)
}

impl DelegatedJobs {
    /// The targets on which runs of this script have left jobs.
    pub fn targets(run: &Run, session: &HostSession) -> Vec<String> {
        let targets = BTreeSet::from_iter(session.records().filter_map(|found| target_of(found, run, session)));
        targets.into_iter().cloned().collect()
    }

    /// Those that this run leaves with no job. A run of a part of the script leaves the others' jobs alone.
    pub fn to_clear(run: &Run, session: &HostSession) -> Vec<String> {
        if run.undo.is_none() && run.project.tags.select_all() { Self::targets(run, session) } else { Vec::new() }
    }

    /// Must precede the job, and needs the lock.
    pub async fn add(&mut self, run: &Run, session: &mut HostSession, target: &str) {
        if Self::targets(run, session).iter().all(|known| known != target) && self.own.insert(target.to_owned()) {
            session.deferred_requests.push(Request::WriteRecords(vec![record(run, session, target)]));
            session.send_deferred().await;
        }
    }

    pub fn clear(&mut self, run: &Run, session: &mut HostSession) {
        let targets = std::mem::take(&mut self.own);
        let is_cleared = |found: &&Record| target_of(found, run, session).is_some_and(|it| targets.contains(it));
        let mut records = Vec::from_iter(session.records().filter(is_cleared).cloned());
        let written = targets.iter().map(|target| record(run, session, target));
        records.extend(Vec::from_iter(written.filter(|own| records.iter().all(|known| known.name() != own.name()))));
        session.forget(records);
    }
}
