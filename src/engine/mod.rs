//! One host: the queue of operations, its facts, the plan, execution and verification.
//!
//! Every operation follows one rule: observe, plan, run, observe again, compare. An operation only
//! describes; statuses, diffs and verification are all derived here. The engine prints nothing.

mod command;
mod context;
mod decide;
mod driver;
mod facts;
mod files;
mod observer;
mod peers;
mod plan;
mod planned_state;
mod recording;
mod run;
mod secrecy;
mod session;
mod single;
mod task;
mod undo;
mod work;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

pub use peers::{Awaited, Peers, RunOnceResult, SharedSession, Stage};
pub use plan::{HostPlan, plan_host};
pub use recording::{Recorder, Recording, Replay};
pub use run::execute_host;
pub use session::HostSession;
pub use single::{read_fact, run_command};
pub use task::{Place, TaskKey};
pub use undo::{UndoPlan, execute_undo, plan_undo};

use crate::connect::Connector;
use crate::event::{HostOutcome, HostStatus, Sink};
use crate::script::api::Project;
use crate::shell;

/// What all hosts share in a run.
pub struct Run {
    pub id: String,
    pub project: Arc<Project>,
    pub connector: Arc<Connector>,
    pub sink: Sink,
    /// Start nothing new.
    pub stop: watch::Receiver<bool>,
    /// End what is running.
    pub abort: watch::Receiver<bool>,
    /// The plan was saved, so an operation that it does not list fails.
    pub strict: bool,
    /// Changes keep what they send, for a saved plan.
    pub keeps_inputs: bool,
    pub recorder: Option<Recorder>,
    /// Facts come from here, and no host is contacted.
    pub replay: Option<Replay>,
    pub diffs: files::Diffs,
}

impl Run {
    pub fn check_stop(&self) -> Result<(), Stop> {
        if *self.stop.borrow() { Err(Stop::Interrupted) } else { Ok(()) }
    }

    pub async fn stopped(&self) {
        if self.stop.clone().wait_for(|stop| *stop).await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    pub async fn pause(&self, duration: Duration) -> Result<(), Stop> {
        match tokio::time::timeout(duration, self.stopped()).await {
            Ok(()) => Err(Stop::Interrupted),
            Err(_) => Ok(()),
        }
    }
}

/// Why a host's script is not resumed.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The only kind that `_ignore_errors`, `_retries` and `try` can take.
    Failed(String),
    /// The host cannot go on, such as after a command whose outcome is unknown.
    Fatal(String),
    Unreachable {
        message: String,
        transient: bool,
    },
    /// In the plan pass this refuses the whole run.
    Script(String),
    Interrupted,
    /// A rollout stopped before this host's turn.
    Halted(String),
    /// The script needs what only execution gives.
    PlanEnded(String),
}

impl Stop {
    pub fn message(&self) -> &str {
        match self {
            Self::Failed(message)
            | Self::Fatal(message)
            | Self::Unreachable { message, .. }
            | Self::Script(message)
            | Self::Halted(message)
            | Self::PlanEnded(message) => message,
            Self::Interrupted => "interrupted",
        }
    }

    fn at(self, source: &str) -> Self {
        match self {
            Self::Failed(message) => Self::Failed(format!("{source}: {message}")),
            Self::Fatal(message) => Self::Fatal(format!("{source}: {message}")),
            other => other,
        }
    }

    /// Another host's trouble is a plain failure of the one that needed it.
    fn elsewhere(self, host: &str) -> Self {
        match self {
            Self::Failed(message) | Self::Unreachable { message, .. } => Self::Failed(format!("on {host}: {message}")),
            Self::Fatal(message) => Self::Fatal(format!("on {host}: {message}")),
            other => other,
        }
    }

    pub fn outcome(ending: &Result<(), Stop>, round_trips: u32) -> HostOutcome {
        let status = match ending {
            Ok(()) | Err(Self::PlanEnded(_)) => HostStatus::Ok,
            Err(Self::Failed(_) | Self::Fatal(_) | Self::Script(_)) => HostStatus::Failed,
            Err(Self::Unreachable { .. }) => HostStatus::Unreachable,
            Err(Self::Interrupted | Self::Halted(_)) => HostStatus::NotRun,
        };
        let error = ending.as_ref().err().filter(|_| status != HostStatus::Ok).map(|stop| stop.message().to_owned());
        HostOutcome { status, error, round_trips, ..HostOutcome::default() }
    }
}

impl From<shell::Error> for Stop {
    fn from(error: shell::Error) -> Self {
        match error {
            shell::Error::Unreachable(error) => {
                Self::Unreachable { message: error.message, transient: error.transient }
            }
            shell::Error::Lost(message) => Self::Unreachable { message, transient: true },
            shell::Error::Privilege(message) | shell::Error::Host(message) => Self::Failed(message),
            shell::Error::Displaced(message) => Self::Fatal(message),
            shell::Error::Aborted => Self::Interrupted,
        }
    }
}
