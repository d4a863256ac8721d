//! What one evaluation of the script has found.

use std::sync::Arc;

use crate::engine::peers::Awaited;
use crate::engine::records::strays::Stray;
use crate::engine::secrecy::SecretFiles;
use crate::engine::session::Forecast;
use crate::engine::stop::Stop;
use crate::event::Operation;
use crate::model::{Answer, CallKey, Declarations, HandlerOutline, Stage};
use crate::source::Source;
use crate::value::Value;

pub struct PlannedCall {
    pub key: CallKey,
    pub record: Operation,
    /// The last guess made before it was declared.
    pub after_guess: Option<Source>,
}

#[derive(Default)]
pub struct Findings {
    pub operations: Vec<PlannedCall>,
    /// The lines with a call whose arguments only execution gives. It stands for all that they, or lines below them, call.
    pub open_lines: Vec<Source>,
    /// The unknown results that the script branched on, with their lines.
    pub assumptions: Vec<(Value, Source)>,
    pub stop: Option<Stop>,
    pub stages: Vec<Stage>,
    /// The first line that could put operations below it wrong, and how many of those are right as the host stands.
    pub checked_again: Option<(Source, usize)>,
    /// The first line that read a fact which a command above it may change, with that command's line.
    pub read_below_command: Option<(Source, Source)>,
    /// The first line that acts, and whose failure a `rescue` would answer.
    pub rescued: Option<Source>,
    /// For a saved plan, the calls of the `rescue` and `always` clauses.
    pub recovery: Vec<Value>,
    /// What the script raised where the plan ended for an absent fact.
    pub error_while_absent: Option<String>,
    /// The handlers that earlier runs left owed.
    pub owed_earlier: Vec<Arc<str>>,
    pub handlers: HandlerOutline,
    pub involves_others: bool,
    pub awaited: Vec<Awaited>,
    /// The jobs of earlier runs that the script does not come to.
    pub strays: Vec<Stray>,
    /// Earlier runs may have left jobs on `_on` targets.
    pub has_jobs_elsewhere: bool,
    /// An operation that changes nothing has a memo to write.
    pub lacks_memo: bool,
    /// The same for a record of ownership.
    pub lacks_ownership: bool,
    pub declarations: Declarations,
    pub answers: Vec<Answer>,
    /// In a trial of removals: they leave a call of the script wrong.
    pub is_undone_by_removal: bool,
    pub secret_files: SecretFiles,
    pub forecast: Forecast,
}

impl Findings {
    pub fn is_alive(&self) -> bool {
        !matches!(self.stop, Some(Stop::Unreachable { .. } | Stop::Fatal(_)))
    }
}
