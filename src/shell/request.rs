//! What can be asked of a host, and what it answers.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::journal::Written;
use super::{
    FileAction, FileVersion, Holder, Identity, Job, Node, PathQuery, Record, Reversal, SecretVersions, Writes, quote,
};
use crate::connect::ConnectError;

/// Once a request that `is_change` fails, the host starts no later change of the same exchange. Everything else always
/// runs.
#[derive(Clone)]
pub enum Request {
    /// Read-only shell text.
    Read {
        script: Vec<u8>,
        /// It is a user's own command, which may start a daemon and must see changes to the login.
        is_users: bool,
        timeout: Option<Duration>,
        /// For `-vv`. It has no arguments, which may be those of a call with `_no_log`.
        facts: String,
    },
    Inspect(Vec<PathQuery>),
    /// Read-only shell text that must succeed for the changes after it to start.
    Check(Vec<u8>),
    Run(Box<Command>),
    File(FileAction),
    Revert(PathBuf, Reversal),
    /// Before a command that writes files. Until `LogWritten` follows, undo takes the run's log for incomplete.
    BackUp(Writes),
    /// With who ran the command, since the backups are that user's.
    LogWritten(Identity, Arc<Written>),
    /// Before a command, by its label, that writes files which undo cannot put back.
    LogIrreversible(String),
    /// Streams a host's file to a file on the controller.
    Fetch {
        path: PathBuf,
        to: PathBuf,
        /// Although its mode may let others read it.
        is_private: bool,
    },
    ReadRecords,
    /// Held until the session closes.
    Lock,
    WriteRecords(Vec<Record>),
    DeleteRecords(Vec<Record>),
    ReadSecretFiles,
    ListSecretFiles(Vec<FileVersion>),
}

impl Request {
    /// All others alter the host or its state, which takes the lock if the session has ever had it.
    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::Inspect(_) | Self::ReadRecords | Self::ReadSecretFiles | Self::Lock)
    }

    pub fn is_change(&self) -> bool {
        matches!(
            self,
            Self::Run(_)
                | Self::Check(_)
                | Self::File(_)
                | Self::Revert(..)
                | Self::Fetch { .. }
                | Self::WriteRecords(_)
                | Self::ListSecretFiles(_)
        ) || matches!(self, Self::BackUp(_) | Self::LogIrreversible(_))
    }
}

/// `None` is absent, and an error could not be read.
pub type FoundNode = (Arc<Path>, Result<Option<Arc<Node>>, String>);

#[derive(Clone, Debug)]
pub enum Reply {
    Output(Output),
    /// Every queried path in order, then tree entries.
    Nodes(Vec<FoundNode>),
    Done,
    /// The path is no longer what the action was planned against.
    Conflict,
    Refused(Output),
    /// An earlier change of the exchange failed.
    NotRun,
    Records(Vec<Record>),
    SecretFiles(SecretVersions),
    /// Another run has the lock.
    Held(Holder),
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
    /// No log has its text either.
    pub is_hidden: bool,
    /// Whether undo puts back what it `writes`, or must leave the host alone because of it. Without, it is only listed.
    pub undo: Option<bool>,
    pub env: Vec<(String, Bytes)>,
    pub chdir: Option<PathBuf>,
    pub stdin: Option<Bytes>,
    pub timeout: Option<Duration>,
    pub success_codes: Vec<i32>,
    /// All the paths that it changes, if that is known. A guarded block copies them first.
    pub writes: Option<Vec<PathBuf>>,
    /// Shell text with which a guarded block takes back what it changes outside those paths.
    pub revert: Option<String>,
    /// The folders that are made for it to prepare files in, each with the variable that names it.
    pub work: Vec<(String, PathBuf)>,
    /// It runs detached, and stays on the host until its record is deleted.
    pub job: Option<Box<Job>>,
}

impl Command {
    pub fn new(body: Body) -> Self {
        Self {
            body,
            label: None,
            is_hidden: false,
            undo: None,
            env: Vec::new(),
            chdir: None,
            stdin: None,
            timeout: None,
            success_codes: vec![0],
            writes: None,
            revert: None,
            work: Vec::new(),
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

#[derive(Clone, Debug)]
pub enum Error {
    Unreachable(ConnectError),
    /// This identity's shell did not start.
    Privilege {
        message: String,
        is_user_missing: bool,
    },
    /// The request was sent, and its outcome is unknown.
    Lost(String),
    Host(String),
    /// Another run has taken the lock from this one, so nothing was started.
    Displaced(String),
    Aborted,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreachable(error) => out.write_str(&error.message),
            Self::Privilege { message, .. } | Self::Lost(message) | Self::Host(message) | Self::Displaced(message) => {
                out.write_str(message)
            }
            Self::Aborted => out.write_str("interrupted"),
        }
    }
}
