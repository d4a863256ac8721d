//! Why a host's script is not resumed.

use std::fmt::Display;

use crate::event::{HostOutcome, HostStatus};
use crate::model::{Call, no_log};
use crate::shell;
use crate::shell::history::Ending;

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
    /// For a change that was not started, although nothing before it was refused.
    pub(super) fn unsent() -> Self {
        Self::Unreachable { message: "the connection was lost before the change was sent".to_owned(), transient: true }
    }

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

    /// Whether it says nothing of the call at which it came.
    pub(super) fn is_absence(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Interrupted)
    }

    /// Whether the next run must find this one's jobs, so as not to start them again.
    pub(super) fn leaves_jobs(&self) -> bool {
        self.is_absence() || matches!(self, Self::Fatal(_))
    }

    /// For a stop in a `rescue` or an `always`, which must not hide the failure that led there.
    pub(super) fn after(self, failure: Option<String>) -> Self {
        let Some(failure) = failure else { return self };
        let message = format!("{failure}\nand then: {}", self.message());
        match self {
            Self::Unreachable { transient, .. } => Self::Unreachable { message, transient },
            _ => Self::Failed(message),
        }
    }

    pub(super) fn at(self, source: impl Display) -> Self {
        match self {
            Self::Failed(message) => Self::Failed(format!("{source}: {message}")),
            Self::Fatal(message) => Self::Fatal(format!("{source}: {message}")),
            other => other,
        }
    }

    /// As the host's error has the failure of this call.
    pub(super) fn of(self, call: &Call) -> Self {
        match self {
            Self::Failed(message) => Self::Failed(no_log::message(call, message)),
            Self::Fatal(message) => Self::Fatal(no_log::message(call, message)),
            other => other,
        }
        .at(call.source())
    }

    /// Another host's trouble is a plain failure of the one that needed it.
    pub(super) fn elsewhere(self, host: &str) -> Self {
        let stop = if let Self::Unreachable { message, .. } = self { Self::Failed(message) } else { self };
        stop.at(format!("on {host}"))
    }

    /// As the host's history has it.
    pub(super) fn ending(&self) -> Ending {
        match self {
            Self::Halted(_) => Ending::Stopped,
            _ if self.is_absence() => Ending::Interrupted,
            _ => Ending::Failed,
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
        use shell::Error;
        match error {
            Error::Unreachable(error) => Self::Unreachable { message: error.message, transient: error.transient },
            Error::Lost(message) => Self::Unreachable { message, transient: true },
            Error::Privilege { message, .. } | Error::Host(message) => Self::Failed(message),
            Error::Displaced(message) => Self::Fatal(message),
            Error::Aborted => Self::Interrupted,
        }
    }
}
