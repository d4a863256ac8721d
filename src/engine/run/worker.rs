//! What the work on one call on one host has at hand.

use std::sync::Arc;

use super::ownership::OwnershipLedger;
use super::plan_check::PlanCheck;
use super::recheck_ledger::Rechecks;
use crate::engine::observe::{ChangeSet, Decision, Observer};
use crate::engine::records::handlers::HandlerLedger;
use crate::engine::records::jobs::JobLedger;
use crate::engine::secrecy::SecretFiles;
use crate::engine::shared::Interruption;
use crate::event::Event;
use crate::model::{Call, Step};

pub struct Worker<'a> {
    pub observer: Observer<'a>,
    pub plan_check: &'a PlanCheck<'a>,
    /// `None` on an `_on` target, since it is the script's own host that owes a handler.
    pub handlers: Option<&'a mut HandlerLedger>,
    /// The same for what the script's blocks own.
    pub ownership: Option<&'a mut OwnershipLedger>,
    /// The same for the checks of its services.
    pub rechecks: Option<&'a mut Rechecks>,
    pub jobs: &'a mut JobLedger,
    pub secret_files: &'a mut SecretFiles,
}

impl<'a> Worker<'a> {
    pub fn interruption(&self, call: &Call) -> Interruption<'a> {
        self.observer.run.interruption(call.is_in_always())
    }

    /// For a wait until the host is back, which an `always` that is yet to come needs too.
    pub fn interruption_while_away(&self, call: &Call) -> Interruption<'a> {
        self.observer.run.interruption(call.is_in_always() || call.precedes_always())
    }

    /// Whether the services that were just started must settle before the call is observed, or makes these changes.
    pub fn awaits_services(&self, call: &Call, set: Option<&ChangeSet>) -> bool {
        self.rechecks.as_ref().is_some_and(|rechecks| rechecks.hold_back(call, set))
    }

    pub fn announce(&self, call: &Call, text: String) {
        self.observer.session.tell(Event::Waiting { host: call.owner.clone(), text });
    }
}

/// A step that has been observed and planned, and is about to be executed.
pub struct ReadyStep {
    pub call: Arc<Call>,
    pub step: Step,
    /// Its place among the call's steps.
    pub index: usize,
    pub before: Decision,
}
