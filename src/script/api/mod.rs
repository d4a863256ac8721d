//! Operations, facts, hosts, blocks and handlers as scripts see them.
//!
//! A script is a coroutine. Calling an operation only queues it; anything that needs an answer
//! yields a `Request`, and the engine resumes the script or, if the host has failed, never does.

mod catalog;
mod fact;
mod large;
mod native;
mod request;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, Result, Table, Thread};
use parking_lot::{Mutex, RwLock};

pub use catalog::{Catalog, Folder};
pub use fact::{Expectation, Fact, FactDefinition, FileQuery, Named, Selector};
pub use native::{Refusal, fingerprint};
pub use request::{Call, Reading, Request, Step};

use crate::event::Sink;
use crate::inventory::{Host, Inventory};
use crate::lua::limits::line_of_growth;
use crate::lua::{Controller, describe, load_builtin, load_file, new_state, set_global_resolver};
use crate::source::Source;
use crate::template::Templates;
use crate::value::Value;

macro_rules! lua_parts {
    ($($name:literal),*) => { [$((concat!($name, ".lua"), include_str!(concat!("lua/", $name, ".lua")))),*] };
}

/// In the order in which they need each other.
const PARTS: &[(&str, &str)] = &lua_parts!(
    "core",
    "habits",
    "arguments",
    "common",
    "authoring",
    "fs",
    "modules",
    "calls",
    "blocks",
    "handlers",
    "guarded",
    "hosts"
);

/// What every host's script shares in a run.
pub struct Project {
    pub controller: Arc<Controller>,
    pub catalog: Catalog,
    pub templates: Templates,
    pub script: PathBuf,
    pub tags: Tags,
    inventory: RwLock<Arc<Inventory>>,
}

#[derive(Default)]
pub struct Tags {
    pub only: Vec<String>,
    pub skipped: Vec<String>,
    seen: Mutex<BTreeSet<String>>,
}

impl Tags {
    pub fn new(only: Vec<String>, skipped: Vec<String>) -> Self {
        Self { only, skipped, seen: Mutex::default() }
    }

    /// A warning for each tag on the command line that no operation had.
    pub fn unused(&self) -> Vec<String> {
        let seen = self.seen.lock();
        let unused = self.only.iter().chain(&self.skipped).filter(|tag| !seen.contains(*tag));
        unused.map(|tag| format!("no operation has the tag `{tag}`{}", crate::text::suggestion(tag, &*seen))).collect()
    }
}

impl Project {
    pub fn new(controller: Arc<Controller>, script: PathBuf, tags: Tags, inventory: Arc<Inventory>) -> Arc<Self> {
        let catalog = Catalog::new(controller.folder());
        let templates = Templates::new(controller.clone());
        Arc::new(Self { controller, catalog, templates, script, tags, inventory: RwLock::new(inventory) })
    }

    pub fn inventory(&self) -> Arc<Inventory> {
        self.inventory.read().clone()
    }

    pub fn replace_inventory(&self, inventory: Arc<Inventory>) {
        *self.inventory.write() = inventory;
    }

    /// Finds a missing file or a syntax error without evaluating anything.
    pub fn compile(&self) -> std::result::Result<(), String> {
        let compiled = new_state(&self.controller).and_then(|lua| load_file(&lua, &self.script).map(drop));
        compiled.map_err(|error| describe(&self.controller, &error, None))
    }
}

/// What differs between evaluations of the script.
pub struct Setting {
    pub host: Arc<Host>,
    pub planning: bool,
    /// The host came with a reloaded inventory, so nothing above its first stage applies to it.
    pub joining: bool,
    pub prints: Option<Sink>,
    pub warnings: Option<Sink>,
}

impl Setting {
    /// For a state that only reads facts or definitions.
    pub fn quiet(host: Arc<Host>) -> Self {
        Self { host, planning: true, joining: false, prints: None, warnings: None }
    }
}

/// One Lua state, for one evaluation of the script on one host.
pub struct Script {
    pub lua: Lua,
    pub project: Arc<Project>,
    pub large_facts: large::LargeFacts,
    runtime: Table,
    definitions: Mutex<HashMap<Arc<str>, Arc<FactDefinition>>>,
}

impl Script {
    pub fn new(project: &Arc<Project>, setting: &Setting) -> std::result::Result<Self, String> {
        Self::build(project, setting).map_err(|error| describe(&project.controller, &error, None))
    }

    /// A state that can describe declarations and check calls. Its host has no data.
    pub fn inspecting(project: &Arc<Project>) -> std::result::Result<Self, String> {
        let inventory = Inventory::load("@local", &Default::default(), &project.controller)?;
        let host = inventory.hosts().first().ok_or("@local names no host")?;
        let script = Self::new(project, &Setting::quiet(host.clone()))?;
        load_builtin(&script.lua, "inspect.lua", include_bytes!("lua/inspect.lua"))
            .and_then(|part| part.call::<()>(&script.runtime))
            .map_err(|error| script.describe(&error, None))?;
        Ok(script)
    }

    fn build(project: &Arc<Project>, setting: &Setting) -> Result<Self> {
        let lua = new_state(&project.controller)?;
        let runtime = lua.create_table()?;
        runtime.set("native", native::table(&lua, project, setting)?)?;
        runtime.set("globals", lua.create_table()?)?;
        runtime.set("authoring", lua.create_table()?)?;
        runtime.set("joining", setting.joining)?;
        for (name, source) in PARTS {
            load_builtin(&lua, name, source.as_bytes())?.call::<()>(&runtime)?;
        }
        set_global_resolver(&lua, runtime.get("resolve_global")?, runtime.get("global_names")?)?;
        let script = Self {
            lua,
            project: project.clone(),
            large_facts: Default::default(),
            runtime,
            definitions: Mutex::default(),
        };
        let data = setting.host.data.as_map().into_iter().flatten();
        let defaults = data.filter(|(key, _)| key.starts_with('_')).map(|(key, value)| (key, value.clone()));
        script.call::<()>("check_host_defaults", Value::map(defaults))?;
        Ok(script)
    }

    /// Calls a function of the API's Lua half.
    pub fn call<R: FromLuaMulti>(&self, function: &str, args: impl IntoLuaMulti) -> Result<R> {
        self.runtime.get::<Function>(function)?.call(args)
    }

    pub fn start(&self) -> Result<Coroutine<'_>> {
        let main = self.runtime.get::<Function>("main")?;
        let first = Some(load_file(&self.lua, &self.project.script)?);
        Ok(Coroutine { script: self, thread: self.lua.create_thread(main)?, first, taken: 0 })
    }

    pub fn definition(&self, name: &Arc<str>) -> Result<Arc<FactDefinition>> {
        if let Some(known) = self.definitions.lock().get(name) {
            return Ok(known.clone());
        }
        let definition = Arc::new(FactDefinition::new(&self.call("definition", (Folder::Facts.name(), &**name))?)?);
        self.definitions.lock().insert(name.clone(), definition.clone());
        Ok(definition)
    }

    /// Before a wait, since every host at work has a state of its own.
    pub fn shed_memory(&self) {
        self.large_facts.forget_tables();
        // It fails only with an error that the next call into Lua meets too.
        let _ = self.lua.gc_collect();
    }

    /// `source` is the `file:line` to name if the error has no line of the user's.
    pub fn describe(&self, error: &mlua::Error, source: Option<&str>) -> String {
        let source = source.and_then(|source| {
            let (file, line) = source.rsplit_once(':')?;
            Some(Source { file: file.into(), line: line.parse().ok()? })
        });
        describe(&self.project.controller, error, source.or_else(|| line_of_growth(&self.lua, error)).as_ref())
    }
}

/// A script under way.
pub struct Coroutine<'a> {
    script: &'a Script,
    thread: Thread,
    first: Option<Function>,
    taken: usize,
}

impl Coroutine<'_> {
    /// Answers the last request, and runs to the next.
    pub fn resume(&mut self, answer: Value) -> Result<Request> {
        let values = match self.first.take() {
            Some(chunk) => self.thread.resume(chunk)?,
            None => self.thread.resume(answer)?,
        };
        Request::parse(&self.script.lua, values)
    }

    pub fn take_calls(&mut self) -> Result<Vec<Call>> {
        let calls: Table = self.script.runtime.get("calls")?;
        let new = self.taken + 1..=calls.raw_len();
        self.taken = calls.raw_len();
        new.map(|index| Call::parse(&self.script.lua, calls.raw_get(index)?)).collect()
    }

    /// Offers a host's failure to an enclosing `try`. If one takes it, the script can be resumed.
    pub fn offer_failure(&self, message: &str) -> Result<bool> {
        let taken = self.script.runtime.get::<Option<i64>>("attempts")?.is_some_and(|attempts| attempts > 0);
        if taken {
            self.script.runtime.set("failure", message)?;
        }
        Ok(taken)
    }
}
