//! What one host's execution keeps account of, from call to call.

use std::collections::HashMap;
use std::sync::Arc;

use super::always::AlwaysLedger;
use super::ownership::OwnershipLedger;
use super::recheck_ledger::Rechecks;
use crate::engine::records::DelegatedJobs;
use crate::engine::records::handlers::HandlerLedger;
use crate::engine::records::jobs::JobLedger;
use crate::engine::secrecy::SecretFiles;
use crate::engine::session::SharedSession;
use crate::event::HostName;
use crate::model::Call;

#[derive(Default)]
pub struct Ledgers {
    pub always: AlwaysLedger,
    pub handlers: HandlerLedger,
    pub jobs: JobLedger,
    /// The jobs of its `_on` targets.
    pub jobs_elsewhere: HashMap<HostName, (SharedSession, JobLedger)>,
    pub delegated_jobs: DelegatedJobs,
    /// The `_run_once` calls that another host ran, which saw to their jobs.
    pub shared_calls: Vec<Arc<Call>>,
    pub secret_files: SecretFiles,
    pub rechecks: Rechecks,
    pub ownership: OwnershipLedger,
}

impl Ledgers {
    pub fn is_notified_anew(&self, call: &Call) -> bool {
        call.handler().is_some_and(|id| self.handlers.pending.has_notified(&id.name))
    }
}
