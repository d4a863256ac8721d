//! Reading facts in batches, keeping them, and knowing when they are stale.

mod pending;
mod reads;
mod stale;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

pub use pending::{FactKey, PendingReads};
pub use reads::{Purpose, prepare_reads};
pub use stale::{ChangedPath, Stale};
pub use view::View;

use crate::script::api::{Fact, Named, Refusal, Script};
use crate::value::Value;

/// Why there is no value, or no plan. None of these is ever taken for "absent".
#[derive(Clone, Debug)]
pub enum NoValue {
    /// It has been added to the wants; read those and ask again.
    Pending,
    /// A precondition that an earlier command might supply.
    Missing(String),
    /// It depends on a change that is only planned.
    NotYet(String),
    /// The user's shell did not start.
    NoShell(String),
    Unreadable(String),
    /// The host is in a state that the operation will not touch.
    Refused(String),
    Script(mlua::Error),
}

impl From<mlua::Error> for NoValue {
    fn from(error: mlua::Error) -> Self {
        let refusal = error.chain().find_map(|cause| cause.downcast_ref::<Refusal>()).cloned();
        match refusal {
            Some(Refusal { message, missing: true }) => Self::Missing(message),
            Some(Refusal { message, missing: false }) => Self::Refused(message),
            None => Self::Script(error),
        }
    }
}

/// A fact that a command gave.
pub struct Reading {
    pub fact: Arc<Named>,
    pub value: Result<Value, NoValue>,
    pub stale: bool,
    pub traits: Traits,
}

/// What decides whether a change can affect a fact.
#[derive(Clone, Default)]
pub struct Traits {
    pub stable: bool,
    /// A user's own command, which might read anything.
    pub volatile: bool,
    /// In a plan, any earlier change puts it in doubt.
    pub fickle: bool,
    pub paths: Vec<PathBuf>,
}

/// Whether it survives packages and shell commands.
pub fn is_stable(script: &Script, fact: &Fact) -> bool {
    matches!(fact, Fact::Named(named) if script.definition(&named.name).is_ok_and(|definition| definition.stable))
}
