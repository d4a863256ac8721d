//! What scripts ask for and what operations propose, as plain Rust types.
//!
//! `script` decodes Lua tables into these, and `engine` works on them. Nothing here knows Lua, or
//! touches a host or a file, so each rule has a table test.

mod answers;
mod call;
mod change;
mod fact;
mod handle;
mod handlers;
pub mod no_log;
mod number;
mod numbering;
mod owned;
mod pruning;
mod recheck;
mod repeats;
mod request;
mod result;
mod settings;
#[cfg(test)]
mod tests;
mod undo;

pub use answers::{Answer, Answers, Summaries, without_private_digests};
pub use call::{Block, Call, CallKey, NoStep, Origin, Reason, RunOnceKey, Step, handler_digest};
pub use change::{
    ALREADY_RIGHT, ActionSpec, ChangeSpec, ChangeTerms, CommandSpec, Expected, FileActionSpec, FileVerb, Ownership,
    Pace, Tense, Verdict, WriteSource, default_reason, is_part_of, same_changes,
};
pub use fact::{ExpectedEntry, Fact, FileQuery, NamedFact, NoValue, Selector, fingerprint};
pub use handle::Handle;
pub use handlers::{HandlerOutline, PendingHandlers};
pub use number::Number;
pub use numbering::Numbering;
pub use owned::{Declarations, Declared, Deployment, EndedBlock, Moment, Resources};
pub use pruning::Pruning;
pub use recheck::{Finding, RecheckScope, RecheckSpec, Settling};
pub use request::{AlwaysClause, FactRequest, GuardSpec, PeerQuery, PeerRequest, ScriptRequest, Stage};
pub use result::{Known, ResultFields, output_value};
pub use settings::{Context, HandlerId, Layer, Settings, plain_bytes};
pub use undo::{NOT_IN_UNDO, UndoHandlers, barred_from_undo, reboots};
