//! A call of an operation, as the engine works on it.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::Run;
use super::context::Options;
use super::forecast::Origin;
use crate::event::{HostName, Operation, Status};
use crate::inventory::Host;
use crate::script::api::{Call, Request};
use crate::value::{Digest, Value};

/// The same for the same call in each evaluation of the script, on any host.
pub type TaskKey = u64;

pub const HANDLER_JOB: &str = "handler-";

pub struct Task {
    pub run: Arc<Run>,
    pub call: Arc<Call>,
    pub options: Options,
    pub origin: Origin,
    pub key: TaskKey,
    /// As `key`, for `_run_once`, where the label may differ between hosts.
    pub place: TaskKey,
    /// The host whose script declared it.
    owner: HostName,
    /// How many calls before it looked the same, for `job_name`.
    repeat: u32,
    /// Its arguments hold a secret, so no file that it writes shows a diff or a hash.
    pub secret: bool,
}

/// Tells apart calls that a loop makes from one line.
#[derive(Default)]
pub struct Numbering {
    calls: usize,
    occurrences: HashMap<TaskKey, u32>,
    /// Each stage counts anew for `_run_once`, since a host may have had no part in the last.
    stages: usize,
    /// Each payment counts anew for jobs, since the next run makes only the one that is still owed.
    payments: usize,
}

impl Numbering {
    /// Takes note of what the script asks after its last call.
    pub fn pass(&mut self, request: &Request) {
        match request {
            Request::Stage { .. } | Request::EndOfStage => self.stages += 1,
            Request::Paid(_) => self.payments += 1,
            _ => {}
        }
    }

    fn repeat(&mut self, of: impl Hash) -> u32 {
        *self.occurrences.entry(hash(of)).and_modify(|count| *count += 1).or_default()
    }

    fn next_key(&mut self, of: impl Hash + Copy) -> TaskKey {
        hash((of, self.repeat(of)))
    }
}

/// What the names of a handler's jobs start with.
pub fn handler_job_prefix(handler: &str) -> String {
    format!("{HANDLER_JOB}{:.12}-", Digest::of(handler).to_string())
}

fn hash(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// The start of a text. Arguments may hold whole files, and counting too many calls as alike does no harm.
#[derive(Default)]
struct Opening(String);

impl Write for Opening {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        const LENGTH: usize = 1024;
        self.0.extend(text.chars().take(LENGTH - self.0.len().min(LENGTH)));
        if self.0.len() < LENGTH { Ok(()) } else { Err(std::fmt::Error) }
    }
}

impl Task {
    pub fn new(run: &Arc<Run>, call: Call, host: &Host, numbering: &mut Numbering) -> Self {
        numbering.calls += 1;
        let mut args = Opening::default();
        let _ = write!(args, "{}", call.args);
        let payment = call.handler.as_ref().map(|_| numbering.payments);
        Self {
            run: run.clone(),
            options: Options::new(&call.common, &host.data),
            origin: Origin { index: numbering.calls, source: call.source.clone() },
            key: numbering.next_key((&call.operation, &call.source, &call.label)),
            place: numbering.next_key((&call.operation, &call.source, numbering.stages)),
            owner: host.name.clone(),
            repeat: numbering.repeat((&call.operation, args.0, payment)),
            secret: call.args.holds_secret(),
            call: Arc::new(call),
        }
    }

    /// The same call with another host's login and defaults.
    pub fn on(&self, host: &Host) -> Self {
        let options = Options::new(&self.call.common, &host.data);
        Self {
            run: self.run.clone(),
            call: self.call.clone(),
            options,
            origin: self.origin.clone(),
            owner: self.owner.clone(),
            ..*self
        }
    }

    /// Its `_on`, unless that names the script's own host.
    pub fn target(&self, own: &Host) -> Option<&str> {
        self.options.on.as_deref().filter(|target| *target != &*own.name)
    }

    /// Whether it is simply the next thing to do on this host.
    pub fn is_local(&self, own: &Host) -> bool {
        self.target(own).is_none() && !self.options.run_once
    }

    pub fn owner(&self) -> &HostName {
        &self.owner
    }

    /// Lasts from one run to the next, even if lines move. Secrets are not part of it.
    pub fn job_name(&self) -> String {
        let Options { env, stdin, .. } = &self.options;
        let what =
            Value::list([(&*self.call.operation).into(), self.call.args.clone(), env.clone().into(), stdin.clone()]);
        let folder = self.options.context.chdir.as_ref().map_or("None".into(), |folder| folder.to_string_lossy());
        let mut name = Digest::of(format!("{} {} {what} {folder}", self.owner, self.repeat)).to_string();
        name.truncate(20);
        self.call.handler.as_deref().map(handler_job_prefix).unwrap_or_default() + &name
    }

    pub fn record(&self, status: Status, reason: &str) -> Operation {
        let call = &self.call;
        Operation {
            name: call.label.clone(),
            operation: call.operation.clone(),
            source: call.source.clone(),
            status,
            reason: reason.into(),
            handler: call.handler.clone(),
            stage: call.stage.clone(),
            ..Operation::default()
        }
    }
}
