//! What came of one call, gathered step by step.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use crate::engine::Stop;
use crate::engine::peers::RunOnceResult;
use crate::engine::task::Task;
use crate::event::{Change, CommandFailure, HostName, Operation, Status};
use crate::shell::Output;
use crate::value::Value;

#[derive(Default)]
pub struct Outcome {
    /// When the work began, if the call may first have waited for other hosts.
    pub started: Option<Instant>,
    pub executed: bool,
    pub changed: bool,
    /// It ran something that could have changed anything.
    pub supplied: bool,
    /// It read a user's own command, whose answer any change may alter.
    pub guarded: bool,
    /// How many file actions the host confirmed.
    pub files_done: usize,
    /// Something ran, and no second look tells whether it changed the host.
    pub may_have_changed: bool,
    /// An earlier run started it, so this one never saw the host as it was before.
    pub resumed: bool,
    pub changes: Vec<Change>,
    /// What it set out to do, to compare with the plan.
    pub intended: Vec<Change>,
    pub reasons: Vec<String>,
    pub idle_reasons: Vec<String>,
    pub refreshed: BTreeSet<Arc<str>>,
    pub output: Option<Output>,
    pub stop: Option<Stop>,
    pub failure: Option<CommandFailure>,
    pub on: Vec<HostName>,
    /// Another host ran it.
    pub shared: Option<Arc<RunOnceResult>>,
}

impl Outcome {
    pub fn idle(reason: &str) -> Self {
        Self { idle_reasons: vec![reason.to_owned()], ..Self::default() }
    }

    pub fn stopped(stop: Stop) -> Self {
        Self { stop: Some(stop), ..Self::default() }
    }

    pub fn shared(shared: Arc<RunOnceResult>) -> Self {
        Self {
            changed: shared.fields.get("changed").is_truthy(),
            stop: shared.record.error.clone().map(|error| Stop::Failed(error).elsewhere(&shared.host)),
            shared: Some(shared),
            ..Self::default()
        }
    }

    /// Streams add up; the exit code is the last.
    pub fn add_output(&mut self, next: Output) {
        self.output = Some(match self.output.take() {
            Some(earlier) => Output {
                stdout: [earlier.stdout, next.stdout].concat().into(),
                stderr: [earlier.stderr, next.stderr].concat().into(),
                ..next
            },
            None => next,
        });
    }

    /// Adds what came of the same call on one of its `_on` targets.
    pub fn add(&mut self, other: Outcome, host: &HostName) {
        self.executed |= other.executed;
        self.changed |= other.changed;
        self.supplied |= other.supplied;
        self.guarded |= other.guarded;
        self.may_have_changed |= other.may_have_changed;
        self.changes.extend(other.changes);
        self.intended.extend(other.intended);
        self.reasons.extend(other.reasons);
        self.idle_reasons.extend(other.idle_reasons);
        self.refreshed.extend(other.refreshed);
        other.output.into_iter().for_each(|output| self.add_output(output));
        (self.stop, self.failure) = (other.stop.map(|stop| stop.elsewhere(host)), other.failure);
        self.on.push(host.clone());
    }

    fn status(&self) -> Status {
        match &self.stop {
            Some(Stop::Interrupted | Stop::Unreachable { .. }) if !self.executed => Status::NotRun,
            Some(_) => Status::Failed,
            None if self.changed => Status::ExecutedChanged,
            None if self.executed => Status::ExecutedUnchanged,
            None => Status::Skipped,
        }
    }

    /// The record, and the fields of the script's result.
    pub fn finish(&self, task: &Task) -> (Operation, Value) {
        if let Some(shared) = &self.shared {
            return (shared.as_seen_by(task), shared.fields.clone());
        }
        let status = self.status();
        let mut reasons = if self.reasons.is_empty() { self.idle_reasons.clone() } else { self.reasons.clone() };
        reasons.dedup();
        let reason = match status {
            Status::NotRun => "the host had stopped".to_owned(),
            Status::Failed if self.reasons.is_empty() => "nothing was run".to_owned(),
            _ => reasons.join("; "),
        };
        let error = self.stop.as_ref().filter(|_| status == Status::Failed).map(|stop| stop.message().to_owned());
        let output = self.output.clone().unwrap_or_default();
        let fields = Value::map([
            ("status", status.label().into()),
            ("changed", self.changed.into()),
            ("executed", self.executed.into()),
            ("failed", error.is_some().into()),
            ("error", error.clone().into()),
            ("stdout", Value::Text(output.stdout)),
            ("stderr", Value::Text(output.stderr)),
            ("exit_code", self.output.as_ref().map(|output| i64::from(output.exit_code)).into()),
        ]);
        let record = Operation {
            changes: if self.changed { self.changes.clone() } else { Vec::new() },
            refreshed: self.refreshed.iter().cloned().collect(),
            error,
            failure: self.failure.clone().map(Box::new),
            ignored: matches!(self.stop, Some(Stop::Failed(_))) && (task.options.ignore_errors || task.call.rescued),
            on: self.on.clone(),
            ..task.record(status, &reason)
        };
        (record, fields)
    }
}
