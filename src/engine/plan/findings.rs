//! What one evaluation of the script has found.

use std::sync::Arc;

use crate::engine::Stop;
use crate::engine::peers::{Awaited, Stage};
use crate::engine::secrecy::SecretFiles;
use crate::engine::task::TaskKey;
use crate::event::Operation;
use crate::value::Value;

pub struct Planned {
    pub key: TaskKey,
    pub record: Operation,
    /// The last guess made before it was declared.
    pub after_guess: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Findings {
    pub operations: Vec<Planned>,
    /// The unknown results that the script branched on, with their lines.
    pub assumptions: Vec<(Value, Arc<str>)>,
    pub stop: Option<Stop>,
    pub stages: Vec<Stage>,
    /// The first line that could put operations below it wrong, and how many of those are right as the host stands.
    pub checked_again: Option<(Arc<str>, usize)>,
    /// The first line that read a fact which a command above it may change, with that command's line.
    pub read_below_command: Option<(Arc<str>, Arc<str>)>,
    /// The first line that acts, and whose failure a `rescue` would answer.
    pub rescued: Option<Arc<str>>,
    pub old_debts: Vec<String>,
    pub involves_others: bool,
    pub awaited: Vec<Awaited>,
    /// How many jobs of earlier runs have ended, and are still to be reported.
    pub old_jobs: usize,
    pub secret_files: SecretFiles,
}

impl Findings {
    pub fn is_alive(&self) -> bool {
        !matches!(self.stop, Some(Stop::Unreachable { .. } | Stop::Fatal(_)))
    }
}
