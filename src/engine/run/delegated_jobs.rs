//! A mark beside a host's debts names each `_on` target where its script has a job. Without it, a
//! run that does not come to that line would not know where to look.

use std::collections::BTreeSet;

use super::debts::take_lock;
use super::jobs::{origin, runs_whole_script};
use super::reboots::SEPARATOR;
use crate::engine::observer::Observer;
use crate::engine::session::HostSession;
use crate::engine::{Run, Stop};
use crate::shell::Request;

fn mark(run: &Run, owner: &str, target: &str) -> String {
    format!("{SEPARATOR}{}{SEPARATOR}{target}", origin(run, owner))
}

#[derive(Default)]
pub struct DelegatedJobs {
    /// The marks that stand for no job but this run's.
    own: BTreeSet<String>,
}

impl DelegatedJobs {
    /// The targets on which earlier runs of this script left jobs.
    pub fn of_earlier_runs(&self, run: &Run, session: &HostSession) -> Vec<String> {
        let prefix = mark(run, &session.host.name, "");
        let marks = session.state.iter().flat_map(|state| &state.owed);
        let marks = marks.filter(|mark| runs_whole_script(run) && !self.own.contains(*mark));
        marks.filter_map(|mark| mark.strip_prefix(&prefix)).map(str::to_owned).collect()
    }

    /// Must precede the job.
    pub async fn extend(&mut self, run: &Run, observer: &mut Observer<'_>, target: &str) -> Result<(), Stop> {
        take_lock(observer).await?;
        let mark = mark(run, &observer.session.host.name, target);
        if !observer.session.state.iter().any(|state| state.owed.contains(&mark)) && self.own.insert(mark.clone()) {
            observer.session.deferred_requests.push(Request::Owe(vec![mark]));
            observer.session.send_deferred().await;
        }
        Ok(())
    }

    /// The target has no job of an earlier run left.
    pub fn dismiss(&mut self, run: &Run, owner: &str, target: &str) {
        self.own.insert(mark(run, owner, target));
    }

    pub fn clear(&mut self, session: &mut HostSession) {
        if !self.own.is_empty() {
            session.deferred_requests.push(Request::Settle(std::mem::take(&mut self.own).into_iter().collect()));
        }
    }
}
