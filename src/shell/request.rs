//! What can be asked of a host, and what it answers.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;

use super::{FileAction, Node, PathQuery, Reversal, quote};
use crate::connect::ConnectError;

/// `Run`, `File`, `Revert`, `Fetch` and `Owe` are changes: once one fails, the host starts no later change
/// of the same exchange. Everything else always runs.
#[derive(Clone)]
pub enum Request {
    /// Read-only shell text. `fresh_login` marks a user's own command, which may start a daemon
    /// and must see changes to the login.
    Read {
        script: Vec<u8>,
        fresh_login: bool,
        /// Only for a user's own command.
        timeout: Option<std::time::Duration>,
    },
    Inspect(Vec<PathQuery>),
    Run(Command),
    File(FileAction),
    Revert(PathBuf, Reversal),
    /// Streams a host's file to a file on the controller.
    Fetch {
        path: PathBuf,
        to: PathBuf,
    },
    ReadState,
    /// Held until the session closes.
    Lock,
    /// Records debts, by handler name.
    Owe(Vec<String>),
    Settle(Vec<String>),
    ForgetJobs(Vec<String>),
}

impl Request {
    pub fn is_change(&self) -> bool {
        matches!(self, Self::Run(_) | Self::File(_) | Self::Revert(..) | Self::Fetch { .. } | Self::Owe(_))
    }
}

#[derive(Clone, Debug)]
pub enum Reply {
    Output(Output),
    /// Every queried path in order (`None` is absent, `Err` could not be read), then tree entries.
    Nodes(Vec<(PathBuf, Result<Option<Node>, String>)>),
    Done,
    /// The path is no longer what the action was planned against.
    Conflict,
    Refused(Output),
    /// An earlier change of the exchange failed.
    NotRun,
    State(HostState),
    /// Who holds the lock, and since when.
    Held(String),
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub stdout: Bytes,
    pub stderr: Bytes,
    pub exit_code: i32,
    pub timed_out: bool,
}

/// `env` and `stdin` may be secret: they reach no argument list and no log.
#[derive(Clone)]
pub struct Command {
    pub body: Body,
    /// What `undo` lists it as, in place of its text.
    pub label: Option<String>,
    pub env: Vec<(String, Bytes)>,
    pub chdir: Option<PathBuf>,
    pub stdin: Option<Bytes>,
    pub timeout: Option<Duration>,
    pub success_codes: Vec<i32>,
    pub job: Option<Job>,
}

impl Command {
    pub fn new(body: Body) -> Self {
        Self {
            body,
            label: None,
            env: Vec::new(),
            chdir: None,
            stdin: None,
            timeout: None,
            success_codes: vec![0],
            job: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Argv(Vec<Bytes>),
    Script(Bytes),
}

impl Body {
    pub fn script(&self) -> Vec<u8> {
        match self {
            Self::Argv(words) => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(&b' '),
            Self::Script(text) => text.to_vec(),
        }
    }
}

impl fmt::Display for Body {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.script()))
    }
}

/// Runs a command detached. If a job with this key exists, running or finished, the request
/// attaches to it and starts nothing. It stays until `ForgetJobs`.
#[derive(Clone, Debug)]
pub struct Job {
    pub key: String,
    pub note: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostState {
    pub owed: Vec<String>,
    pub jobs: Vec<JobState>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobState {
    pub key: String,
    pub note: String,
    pub finished: bool,
    /// Why its user could not be asked, in which case it counts as running.
    pub doubt: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Error {
    Unreachable(ConnectError),
    /// This identity's shell did not start.
    Privilege(String),
    /// The request was sent, and its outcome is unknown.
    Lost(String),
    Host(String),
    /// Another run took the lock while the connection was down, so nothing was started.
    Displaced(String),
    Aborted,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreachable(error) => out.write_str(&error.message),
            Self::Privilege(message) | Self::Lost(message) | Self::Host(message) | Self::Displaced(message) => {
                out.write_str(message)
            }
            Self::Aborted => out.write_str("interrupted"),
        }
    }
}
