//! A script with its folder, its inventory and the tags that select from it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};

use super::catalog::Catalog;
use super::script_id::identify;
use crate::inventory::Inventory;
use crate::lua::{Controller, describe, load_file, new_state};
use crate::script::ansible::{Documents, Refusals, is_playbook};
use crate::shell::{Identity, ScriptId};
use crate::template::Templates;

/// What every host's script shares in a run.
pub struct Project {
    pub controller: Arc<Controller>,
    pub catalog: Catalog,
    pub templates: Templates,
    pub documents: Documents,
    pub refusals: Refusals,
    pub script: PathBuf,
    pub script_id: Arc<ScriptId>,
    pub tags: Tags,
    /// Few runs need it, and it takes reading all of the project's text.
    pub ways_to_root: OnceLock<Vec<Identity>>,
    inventory: RwLock<Arc<Inventory>>,
}

#[derive(Default)]
pub struct Tags {
    pub only: Vec<String>,
    pub skipped: Vec<String>,
    /// In an undo, no call outside a handler is selected.
    pub only_handlers: bool,
    seen: Mutex<BTreeSet<String>>,
}

impl Tags {
    pub fn new(only: Vec<String>, skipped: Vec<String>) -> Self {
        Self { only, skipped, ..Self::default() }
    }

    pub fn for_undo() -> Self {
        Self { only_handlers: true, ..Self::default() }
    }

    /// Whether `--tags` and `--skip-tags` select a call with these tags. One that `is_needed` has no need of a tag.
    pub(super) fn select(&self, tags: &[String], is_needed: bool) -> bool {
        self.note(tags);
        let is_wanted =
            is_needed || self.only.is_empty() || tags.iter().any(|tag| tag == "always" || self.only.contains(tag));
        is_wanted && !self.only_handlers && !tags.iter().any(|tag| self.skipped.contains(tag))
    }

    /// For tags that the project has.
    pub fn note(&self, tags: &[String]) {
        self.seen.lock().extend(tags.iter().cloned());
    }

    pub fn select_all(&self) -> bool {
        self.only.is_empty() && self.skipped.is_empty() && !self.only_handlers
    }

    /// Those on the command line.
    pub fn given(&self) -> impl Iterator<Item = &String> {
        self.only.iter().chain(&self.skipped)
    }

    /// Those of the calls that any evaluation has made.
    pub fn seen(&self) -> BTreeSet<String> {
        self.seen.lock().clone()
    }
}

impl Project {
    pub fn new(controller: Arc<Controller>, script: PathBuf, tags: Tags, inventory: Arc<Inventory>) -> Arc<Self> {
        let catalog = Catalog::new(controller.folder());
        let templates = Templates::new(controller.clone());
        let script_id = Arc::new(identify(&controller.locate(&script)));
        let (ways_to_root, inventory) = (OnceLock::new(), RwLock::new(inventory));
        let (documents, refusals) = Default::default();
        Arc::new(Self {
            controller,
            catalog,
            templates,
            documents,
            refusals,
            script,
            script_id,
            tags,
            ways_to_root,
            inventory,
        })
    }

    pub fn inventory(&self) -> Arc<Inventory> {
        self.inventory.read().clone()
    }

    pub fn replace_inventory(&self, inventory: Arc<Inventory>) {
        *self.inventory.write() = inventory;
    }

    /// Finds a missing file or a syntax error without evaluating anything.
    pub fn compile(&self) -> Result<(), String> {
        if is_playbook(&self.script) {
            return self.documents.load(self.inventory().variables(), &self.script).map(drop);
        }
        let compiled = new_state(&self.controller).and_then(|lua| load_file(&lua, &self.script).map(drop));
        compiled.map_err(|error| describe(&self.controller, &error, None))
    }
}
