//! What differs between evaluations of the script.

use std::sync::Arc;

use crate::event::Sink;
use crate::inventory::Host;

pub struct ScriptMode {
    pub host: Arc<Host>,
    pub planning: bool,
    /// The host came with a reloaded inventory, so nothing above its first stage applies to it.
    pub joining: bool,
    pub prints: Option<Sink>,
    pub warnings: Option<Sink>,
}

impl ScriptMode {
    /// For a state that only reads facts or definitions.
    pub fn quiet(host: Arc<Host>) -> Self {
        Self { host, planning: true, joining: false, prints: None, warnings: None }
    }
}
