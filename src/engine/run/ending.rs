//! What is left to tidy and to say when a host's script has ended, well or not.

use super::{Execution, jobs};
use crate::engine::Stop;
use crate::engine::task::HANDLER_JOB;
use crate::event::{Event, Operation, Status};

impl Execution<'_> {
    /// A run may be interrupted long after this host is through, so one that has jobs waits to see.
    async fn is_cut_short(&mut self, ending: &Result<(), Stop>) -> bool {
        if ending.is_err() || (self.jobs.is_empty() && self.jobs_elsewhere.is_empty()) {
            return matches!(ending, Err(Stop::Interrupted | Stop::Unreachable { .. } | Stop::Fatal(_)));
        }
        self.observer.session.send_deferred().await;
        self.peers.outlast(self.observer.session).await;
        self.run.check_stop().is_err()
    }

    pub(super) async fn wind_up(&mut self, ending: &Result<(), Stop>) {
        if ending.is_ok() {
            let owner = self.observer.session.host.name.clone();
            self.jobs.collect_strays(self.run, self.observer.session, &owner).await;
            self.collect_strays_elsewhere().await;
            if self.debts.owed().next().is_none() {
                jobs::forget_old(self.observer.session, |key| key.starts_with(HANDLER_JOB));
            }
        }
        // After an interruption the next run must find the jobs, so as not to start them again.
        if !self.is_cut_short(ending).await {
            self.jobs.forget(self.observer.session);
            self.forget_jobs_elsewhere().await;
        }
        if let Err(stop @ (Stop::Halted(_) | Stop::Interrupted)) = ending {
            let done = self
                .plan
                .operations
                .iter()
                .rposition(|(key, _)| self.reported.contains(key))
                .map_or(0, |last| last + 1);
            for (key, planned) in self.plan.operations.iter().skip(done) {
                let record = Operation {
                    status: Status::NotRun,
                    reason: stop.message().into(),
                    changes: Vec::new(),
                    error: None,
                    ..(**planned).clone()
                };
                self.report(*key, record);
            }
        }
        for name in self.debts.owed().filter(|_| ending.is_err()) {
            let host = &self.observer.session.host.name;
            self.observer
                .session
                .tell(Event::Warning(format!("{host} still owes the handler \"{name}\"; the next run will pay it")));
        }
    }
}
