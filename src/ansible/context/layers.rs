//! What a script or a task adds to a host's own variables.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::value::{Map, Value};

/// Each list has its weakest map first.
#[derive(Default)]
pub struct Layers {
    /// It wins over all else.
    pub data: Arc<Map>,
    /// These give way to the command line, and win over facts and the inventory.
    pub variables: Vec<Arc<Map>>,
    /// These give way to the inventory.
    pub defaults: Vec<Arc<Map>>,
    /// Where a task's relative names are looked for.
    pub search_path: Vec<PathBuf>,
    /// The subfolder that `first_found` tries first.
    pub first_found_folder: String,
    /// The task may never run.
    pub is_tentative: bool,
    /// In a plan, the files and folders on the controller that a task above may make or change.
    pub changing_files: Arc<BTreeSet<PathBuf>>,
    /// Only in a play or a role.
    pub host: Option<Arc<HostState>>,
}

/// What tasks have done to a host's variables. `hostvars` has this too.
#[derive(Default)]
pub struct HostState {
    pub variables: Vec<Arc<Map>>,
    /// The facts that modules have returned, by the names that they gave.
    pub facts: Arc<Map>,
    pub has_gathered: bool,
    /// Of another host, the facts that it has read, by our names for them.
    pub gathered: Arc<Map>,
}

impl HostState {
    /// The name under which another host's is asked for, as a fact is.
    pub const OF_ANOTHER: &str = "others.state";

    /// From what that host's front end has published.
    pub(super) fn published(value: &Value) -> Option<Self> {
        let map = |key| if let Value::Map(map) = value.get(key) { map.clone() } else { Arc::default() };
        value.as_map().map(|_| Self {
            variables: vec![map("included"), map("set")],
            facts: map("facts"),
            has_gathered: value.get("has_gathered").is_truthy(),
            gathered: map("gathered"),
        })
    }
}

impl Layers {
    pub fn of_data(data: Map) -> Self {
        Self { data: data.into(), ..Self::default() }
    }

    pub(super) fn of_host(host: Option<Arc<HostState>>) -> Self {
        Self { variables: host.iter().flat_map(|host| host.variables.clone()).collect(), host, ..Self::default() }
    }

    pub(super) fn module_facts(&self) -> Option<&Map> {
        self.host.as_ref().map(|host| &*host.facts)
    }
}

/// A task's result, which is asked for by name as a fact is. So one that nothing reads is never waited for.
pub struct Awaited(pub String);

impl Awaited {
    pub fn into_value(self) -> Value {
        Value::unusable("a task's result can be read only in a task").written_as(Arc::new(self))
    }

    pub(super) fn of(value: &Value) -> Option<Arc<Self>> {
        if let Value::Deferred(deferred) = value { deferred.written()?.downcast().ok() } else { None }
    }
}
