//! What came of one step, and of one call.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use crate::engine::stop::Stop;
use crate::event::{Change, CommandFailure, HostName, Operation, Status};
use crate::model::{Call, Declared, Known, Reason, RecheckSpec, ResultFields, Step};
use crate::shell::{FoundNode, Output, Record, Resource};
use crate::value::Value;

#[derive(Clone)]
pub enum Trouble {
    /// Someone else changed this file since it was read.
    Conflict(PathBuf),
    Stop(Stop),
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// What the host has said of a step's requests.
#[derive(Default)]
pub struct StepResult {
    pub executed: bool,
    /// Something ran whose effect only a second look can tell.
    pub may_have_changed: bool,
    /// How many file actions the host confirmed.
    pub files_done: usize,
    pub output: Option<Output>,
    pub failure: Option<CommandFailure>,
    /// The facts that were read again with it.
    pub refreshed: BTreeSet<Arc<str>>,
    /// What stood at the paths of a command that writes files, once they have been backed up.
    pub backed_up: Option<Vec<FoundNode>>,
    /// The record of its work folders.
    pub work: Option<Record>,
    /// The host stopped at its precondition, or at its postcondition.
    pub lacks_precondition: bool,
    pub lacks_postcondition: bool,
    /// The first, after which the host starts nothing more.
    pub trouble: Option<Trouble>,
}

impl StepResult {
    pub fn note(&mut self, result: Result<(), impl Into<Trouble>>) {
        self.trouble = self.trouble.take().or(result.err().map(Into::into));
    }
}

/// What verifying its steps has shown, over all its tries and `_on` targets.
#[derive(Default)]
pub struct CallResult {
    pub executed: bool,
    pub changed: bool,
    /// Something ran, and no second look tells whether it changed the host.
    pub may_have_changed: bool,
    /// Under `_dry_run`.
    pub would_change: bool,
    /// It ran something that could have changed anything.
    pub is_opaque: bool,
    /// It read a user's own command, whose answer any change may alter.
    pub is_volatile: bool,
    /// An earlier run started it, so this one never saw the host as it was before.
    pub resumed: bool,
    pub changes: Vec<Change>,
    /// What it set out to do, to compare with the plan.
    pub intended: Vec<Change>,
    pub reasons: Vec<Reason>,
    pub idle_reasons: Vec<Reason>,
    pub refreshed: BTreeSet<Arc<str>>,
    pub output: Option<Output>,
    pub own_fields: Value,
    pub stop: Option<Stop>,
    pub failure: Option<CommandFailure>,
    pub on: Vec<HostName>,
    pub rechecks: Vec<Recheck>,
    /// Those that may have changed more than files, for the checks of earlier calls.
    pub commands: Vec<String>,
    pub has_rebooted: bool,
    /// A command may reboot the host or shut it down, and nothing waits for that.
    pub may_go_down: bool,
    /// It has stopped short of a change that must wait until the services above have settled.
    pub awaits_services: bool,
    /// Another host made the call for all.
    pub is_shared: bool,
    /// The warning of a removal that leaves its resource.
    pub let_go: Option<String>,
    pub owning: Vec<OwningStep>,
    /// The records of ownership as they were before this call's. One that there was not has no owners.
    pub replaced_records: Vec<Resource>,
}

/// A step with what it declared before it acted.
pub struct OwningStep {
    pub step: Step,
    pub declared: Vec<Declared>,
}

/// A change that asked to be checked again.
pub struct Recheck {
    pub spec: RecheckSpec,
    /// With the settings that it has on `host`.
    pub call: Arc<Call>,
    pub host: HostName,
    pub due: Instant,
    /// When it has settled, if its command left the watch to the engine and it has yet to be looked at.
    pub settles: Option<Instant>,
    /// Its fact has been read since then.
    pub is_read: bool,
    /// The fact right after the change. Nil if the change failed.
    pub first: Value,
    /// The calls whose checks of the same fact this one took over.
    pub earlier: Vec<Arc<Call>>,
    /// Where the calls after it start in the history.
    pub since: usize,
    /// The call found it right, and an earlier command may have made the change.
    pub is_adopted: bool,
}

/// Streams add up; the exit code is the last.
pub fn add_output(all: &mut Option<Output>, next: Option<Output>) {
    *all = all.take().into_iter().chain(next).reduce(|earlier, next| Output {
        stdout: [earlier.stdout, next.stdout].concat().into(),
        stderr: [earlier.stderr, next.stderr].concat().into(),
        ..next
    });
}

impl CallResult {
    /// Adds what came of the same call on one of its `_on` targets.
    pub fn add(&mut self, other: Self, host: &HostName) {
        self.executed |= other.executed;
        self.changed |= other.changed;
        self.may_have_changed |= other.may_have_changed;
        self.is_opaque |= other.is_opaque;
        self.is_volatile |= other.is_volatile;
        self.changes.extend(other.changes);
        self.intended.extend(other.intended);
        self.reasons.extend(other.reasons);
        self.idle_reasons.extend(other.idle_reasons);
        self.refreshed.extend(other.refreshed);
        add_output(&mut self.output, other.output);
        (self.stop, self.failure) = (other.stop.map(|stop| stop.elsewhere(host)), other.failure);
        self.own_fields = other.own_fields;
        self.on.push(host.clone());
        self.rechecks.extend(other.rechecks);
        self.commands.extend(other.commands);
        self.has_rebooted |= other.has_rebooted;
        self.may_go_down |= other.may_go_down;
    }

    /// What the report gets, and what the script does.
    pub fn finish(&self, call: &Call) -> (Operation, ResultFields) {
        let reasons = if self.reasons.is_empty() { &self.idle_reasons } else { &self.reasons }.clone();
        let record = match &self.stop {
            Some(stop) if stop.is_absence() && !self.executed => call.not_run(),
            Some(_) if self.reasons.is_empty() => call.report(Status::Failed, vec!["nothing was run".into()]),
            Some(_) => call.report(Status::Failed, reasons),
            None if self.changed => call.report(Status::ExecutedChanged, reasons),
            None if self.executed => call.report(Status::ExecutedUnchanged, reasons),
            None => call.report(Status::Skipped, reasons),
        };
        let error =
            self.stop.as_ref().filter(|_| record.status == Status::Failed).map(|stop| stop.message().to_owned());
        let fields = ResultFields {
            changed: Known::Is(self.changed),
            executed: Known::Is(self.executed),
            error: Known::Is(error.clone()),
            output: Known::Is(self.output.clone()),
            own: Known::Is(self.own_fields.clone()),
        };
        let record = Operation {
            changes: if self.changed { self.changes.clone() } else { Vec::new() },
            refreshed: self.refreshed.iter().cloned().collect(),
            error,
            failure: self.failure.clone().map(Box::new),
            ignored: matches!(self.stop, Some(Stop::Failed(_))) && call.may_fail(),
            on: self.on.clone(),
            ..record
        };
        (record, fields)
    }
}
