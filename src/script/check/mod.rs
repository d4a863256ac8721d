//! Finds mistakes in a project's text, so also in code that no evaluation reaches.
//!
//! It reports only what would fail if that line ran. Whatever is computed is passed over.

mod calls;
mod globals;
mod privilege;
mod tags;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::api::{Folder, Script};
use super::{is_playbook, role_files};
use crate::ansible;
use crate::lua::helpers::find_module;
use crate::lua::{Controller, describe, load_file, timed};
use crate::source::Source;
use crate::value::Value;
use globals::Use;
pub use privilege::ways_to_root;
pub use tags::check_tags;

const DEEPEST_TEMPLATE: usize = 6;
const OWN_MODULES: &str = "ansible/modules";

#[derive(Default)]
pub struct CheckReport {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub lua_files: usize,
    /// Of playbooks and roles.
    pub yaml_files: usize,
    pub templates: BTreeSet<PathBuf>,
    /// Where operations are called.
    pub calls: Vec<Source>,
}

struct Checker<'a> {
    script: &'a Script,
    controller: &'a Controller,
    /// The text of each file that compiles, by the name that errors use.
    files: BTreeMap<String, String>,
    /// Globals and their fields that the project assigns, such as `settings` or `files.mine`.
    assigned: BTreeSet<String>,
    /// The project looks at the controller's files or makes some, so one that is missing may be no mistake.
    probes_files: bool,
    found: CheckReport,
}

/// `script` must have been made by `Script::inspecting`.
pub fn check(script: &Script) -> CheckReport {
    let mut checker = Checker::new(script);
    checker.read_files();
    for (file, text) in std::mem::take(&mut checker.files) {
        globals::uses(&tokens::tokens(&text)).iter().for_each(|used| checker.check_use(&file, &text, used));
    }
    checker.load_definitions();
    checker.load_own_modules();
    // A playbook's templates are checked where a task could use them.
    if !is_playbook(&script.project.script) {
        checker.check_other_templates();
    }
    checker.found
}

impl<'a> Checker<'a> {
    fn new(script: &'a Script) -> Self {
        let (files, assigned, found) = Default::default();
        Self { script, controller: &script.project.controller, files, assigned, probes_files: false, found }
    }

    /// Other Lua files in the folder may be meant for hosts, and are left alone.
    fn read_files(&mut self) {
        let project = &self.script.project;
        let roles = role_files(self.controller.folder()).into_iter().map(|(_, path)| path);
        let mut waiting: Vec<_> = project.catalog.own_files().map(Path::to_owned).chain(roles).collect();
        waiting.extend(Some(project.script.clone()).filter(|script| !is_playbook(script)));
        let modules = std::fs::read_dir(self.controller.folder().join(OWN_MODULES)).into_iter().flatten().flatten();
        waiting.extend(modules.map(|file| file.path()).filter(|path| path.extension().is_some_and(|it| it == "lua")));
        let mut seen = BTreeSet::new();
        while let Some(path) = waiting.pop() {
            let path = self.controller.locate(&path);
            if seen.insert(path.clone()) {
                waiting.extend(self.read_file(&path));
            }
        }
        self.found.lua_files = seen.len();
    }

    /// Gives the files that it requires.
    fn read_file(&mut self, path: &Path) -> Vec<PathBuf> {
        if let Err(error) = load_file(&self.script.lua, path) {
            self.error(describe(self.controller, &error, None));
            return Vec::new();
        }
        let mut text = self.controller.text(path).unwrap_or_default();
        if text.starts_with("#!") {
            text.replace_range(..2, "--");
        }
        let mut required = Vec::new();
        for used in globals::uses(&tokens::tokens(&text)) {
            match used.path.as_slice() {
                ["_G", name, ..] if used.is_assigned => drop(self.assigned.insert((*name).to_owned())),
                ["_G"] => drop(self.assigned.insert(ANY_GLOBAL.to_owned())),
                path if used.is_assigned => drop(self.assigned.insert(path.join("."))),
                ["controller", "stat" | "output"] | ["io", "open"] => self.probes_files = true,
                ["require"] => match self.literal_text(&text, &used) {
                    Some(name) => required.extend(find_module(&self.script.lua, name).ok().map(PathBuf::from)),
                    // A file that cannot be found may define globals.
                    None => drop(self.assigned.insert(ANY_GLOBAL.to_owned())),
                },
                _ => {}
            }
        }
        self.files.insert(self.controller.name(path), text);
        required
    }

    fn is_assigned(&self, used: &Use) -> bool {
        (1..=used.path.len()).any(|length| self.assigned.contains(&used.path[..length].join(".")))
    }

    fn load_definitions(&mut self) {
        for folder in [Folder::Operations, Folder::Facts] {
            let catalog = &self.script.project.catalog;
            for name in catalog.names(folder).filter(|name| catalog.is_own(folder, name)) {
                let loaded = timed(&self.script.lua, || self.script.call::<()>("describe", (folder.name(), name)));
                loaded.err().into_iter().for_each(|error| self.error(self.script.describe(&error, None)));
            }
        }
    }

    fn load_own_modules(&mut self) {
        if self.controller.folder().join(OWN_MODULES).is_dir() {
            match self.script.call::<Value>("describe_playbooks", true) {
                Ok(described) => described.get("problems").items().iter().for_each(|why| self.error(why.to_string())),
                Err(error) => self.error(self.script.describe(&error, None)),
            }
        }
    }

    /// Those that no literal `src` names. They may never be rendered, so their mistakes are warnings.
    fn check_other_templates(&mut self) {
        let folder = self.controller.folder();
        let walks = [
            (folder.to_owned(), 1),
            (folder.join("templates"), DEEPEST_TEMPLATE),
            (folder.join("roles"), DEEPEST_TEMPLATE),
        ];
        let walks = walks.into_iter().map(|(top, depth)| WalkDir::new(top).max_depth(depth).sort_by_file_name());
        for path in walks.flatten().flatten().map(walkdir::DirEntry::into_path) {
            if path.extension().is_some_and(|ending| ending == "j2") && self.found.templates.insert(path.clone()) {
                self.found.warnings.extend(self.check_template(&path, None).err());
            }
        }
    }

    /// Where it is not known how it is rendered, either way will do.
    fn check_template(&self, path: &Path, is_ansible: Option<bool>) -> Result<(), String> {
        let as_ansible = || ansible::check_template(self.controller, path);
        match is_ansible {
            Some(true) => as_ansible(),
            Some(false) => self.script.project.templates.compile(path),
            None => self.script.project.templates.compile(path).or_else(|why| as_ansible().map_err(|_| why)),
        }
    }

    /// A broken definition fails every call in the same way.
    fn error(&mut self, message: String) {
        if !self.found.errors.contains(&message) {
            self.found.errors.push(message);
        }
    }
}

/// In `assigned` when the project may define globals in ways that its text does not show.
const ANY_GLOBAL: &str = "*";
