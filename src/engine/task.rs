//! A call of an operation, as the engine works on it.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use mlua::Table;

use super::Run;
use super::context::Options;
use super::planned_state::Origin;
use crate::event::{HostName, Operation, Status};
use crate::inventory::Host;
use crate::script::api::{Call, Request, Step};
use crate::value::{Digest, Value};

/// The same for the same call in each evaluation of the script, on any host.
pub type TaskKey = u64;

/// Two hosts mean the same `_run_once` call if they agree in either key: the lines that lead to it,
/// or its own line with its arguments. The line alone would mix up two calls of one role.
pub type Place = [TaskKey; 2];

pub const HANDLER_JOB: &str = "handler-";

pub struct Task {
    pub run: Arc<Run>,
    pub call: Arc<Call>,
    pub options: Options,
    pub origin: Origin,
    pub key: TaskKey,
    pub place: Place,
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

    fn next_place(&mut self, call: &Call, args: &str) -> Place {
        let (line, common) = ((&call.operation, &call.source, self.stages), call.common.to_string());
        [self.next_key((line, &call.callers)), self.next_key((line, args, &common))]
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
        let options = Options::new(&call.common, &host.data);
        let place = if options.run_once { numbering.next_place(&call, &args.0) } else { Place::default() };
        Self {
            run: run.clone(),
            options,
            origin: Origin { index: numbering.calls, source: call.source.clone() },
            key: numbering.next_key((&call.operation, &call.source, &call.label)),
            place,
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

    /// Its arguments without the project's folder, since another run may start from another checkout.
    pub fn portable_args(&self) -> Value {
        let folder = self.run.project.controller.folder();
        let args = self.call.args.as_map().into_iter().flatten().map(|(name, value)| {
            let is_local = self.call.step.as_ref().is_ok_and(|step| may_name_local_file(step, name));
            (name, if is_local { without_folder(value, folder) } else { value.clone() })
        });
        Value::map(args)
    }

    /// Lasts from one run to the next, even if lines move. Secrets are not part of it.
    pub fn job_name(&self) -> String {
        let Options { env, stdin, .. } = &self.options;
        let what =
            Value::list([(&*self.call.operation).into(), self.portable_args(), env.clone().into(), stdin.clone()]);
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

/// A path on the host stays whole, even where the project's folder has the same name.
fn may_name_local_file(step: &Step, argument: &str) -> bool {
    let declared = |args: Table| args.get::<Table>(argument)?.get::<String>(1);
    argument == "src" || step.definition.get("args").and_then(declared).map_or(true, |kind| kind.contains("local_path"))
}

fn without_folder(value: &Value, folder: &Path) -> Value {
    match value {
        Value::Map(map) => Value::map(map.iter().map(|(key, item)| (key, without_folder(item, folder)))),
        Value::List(items) => Value::list(items.iter().map(|item| without_folder(item, folder))),
        Value::Text(_) => {
            value.as_path().and_then(|path| path.strip_prefix(folder).ok()).map_or_else(|| value.clone(), Value::path)
        }
        other => other.clone(),
    }
}
