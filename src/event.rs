//! What the engine tells the outside. Every output and the exit code derive from these events.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::value::{Diff, Value};

pub type HostName = Arc<str>;

/// Called from any task; must not wait on one.
pub type Sink = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone, Debug)]
pub enum Event {
    /// The id that the hosts' histories will have for this run. It comes only if the plan has work.
    RunNamed(String),
    /// Which run an undo takes back, and that run's hosts.
    RunChosen {
        id: String,
        description: String,
        hosts: Vec<HostName>,
    },
    /// `hosts` is in inventory order. It comes again for hosts that a reloaded inventory adds.
    PassStarted {
        pass: Pass,
        hosts: Vec<HostName>,
    },
    StageStarted {
        name: String,
        hosts: Vec<HostName>,
    },
    /// What the host is busy with. It replaces the host's last activity.
    Activity {
        host: HostName,
        text: String,
    },
    /// An activity that may be long, and so is told even where there is no live display.
    Waiting {
        host: HostName,
        text: String,
    },
    /// In script order for each host.
    Operation {
        host: HostName,
        record: Arc<Operation>,
    },
    HostFinished {
        host: HostName,
        outcome: HostOutcome,
    },
    /// The script's `print`.
    Printed {
        host: HostName,
        text: String,
    },
    /// The same text may come from many hosts and from both passes; it is shown once.
    Warning(String),
    /// The run was refused before any change.
    Refused(String),
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pass {
    Plan,
    Run,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostOutcome {
    pub status: HostStatus,
    pub error: Option<String>,
    /// Since the run began, so the execution pass's count includes the plan's.
    pub round_trips: u32,
    /// Limits of a plan, such as what is checked again below a command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The plan stops short, at a line that reads what only execution gives.
    #[serde(default, skip_serializing_if = "is_false")]
    pub ended_early: bool,
    /// That line, and why, as "file:line: why".
    #[serde(skip)]
    pub plan_end: Option<String>,
    /// The plan reached the end, but execution may take another path.
    #[serde(default, skip_serializing_if = "is_false")]
    pub may_be_incomplete: bool,
    /// Innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfinished_always: Vec<UnfinishedAlways>,
    /// What its `rescue` and `always` clauses would call, for comparing saved plans. Never reported.
    #[serde(skip)]
    pub recovery: Value,
}

/// The `always` of a `try` that the host entered, which did not run or did not come to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnfinishedAlways {
    /// `file:line`.
    pub source: String,
    pub started: bool,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HostStatus {
    Ok,
    Failed,
    Unreachable,
    #[default]
    NotRun,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    WillChange,
    MayChange,
    NoChange,
    ExecutedChanged,
    ExecutedUnchanged,
    Skipped,
    Failed,
    #[default]
    NotRun,
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::WillChange => "will-change",
            Self::MayChange => "may-change",
            Self::NoChange => "no-change",
            Self::ExecutedChanged => "executed-changed",
            Self::ExecutedUnchanged => "executed-unchanged",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::NotRun => "not-run",
        }
    }
}

/// One call of an operation on one host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    /// The script's `name`, or else the operation and its subject.
    pub name: Arc<str>,
    pub operation: Arc<str>,
    /// `file:line`.
    pub source: Arc<str>,
    pub status: Status,
    pub reason: Arc<str>,
    pub seconds: f64,
    pub changes: Vec<Change>,
    pub refreshed: Vec<Arc<str>>,
    pub error: Option<String>,
    /// The command behind `error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<CommandFailure>>,
    /// It failed, and `_ignore_errors` or `rescue` let the host go on.
    #[serde(default, skip_serializing_if = "is_false")]
    pub ignored: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub unplanned: bool,
    /// How and why execution differed from the plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub departure: Option<Box<str>>,
    /// The `_on` targets that it ran on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on: Vec<HostName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handler: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<Arc<str>>,
    /// What it was called with, if a plan cannot show its changes, for comparing saved plans. Never reported.
    #[serde(skip)]
    pub inputs: Value,
    /// Its reason says only that it is an action, which runs every time.
    #[serde(skip)]
    pub is_unconditional: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandFailure {
    pub command: String,
    pub exit_code: Option<i32>,
    /// The end of each stream.
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub action: ChangeKind,
    pub target: String,
    /// Nil, a plain value such as a version, or a map of the attributes that differ.
    pub before: Value,
    pub after: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    /// What was or will be sent but is not shown, for comparing saved plans. Never reported.
    #[serde(skip)]
    pub inputs: Value,
    /// `after` shows the hash of a file's content, so that is no secret.
    #[serde(skip)]
    pub shows_hash: bool,
    /// `diff` leaves out lines that change.
    #[serde(skip)]
    pub is_diff_partial: bool,
}

impl Change {
    pub fn new(action: ChangeKind, target: String) -> Self {
        let (before, after, diff, inputs, shows_hash, is_diff_partial) = Default::default();
        Self { action, target, before, after, diff, inputs, shows_hash, is_diff_partial }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Create,
    Update,
    Replace,
    Delete,
    Run,
}

fn is_false(flag: &bool) -> bool {
    !flag
}
