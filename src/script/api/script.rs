//! One Lua state, for one evaluation of the script on one host.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Table, Thread, Variadic};
use parking_lot::Mutex;

use super::callback::{invoke, target};
use super::catalog::Folder;
use super::decode::{self, LuaSettings};
use super::fact::FactDefinition;
use super::large::LargeFacts;
use super::mode::ScriptMode;
use super::native;
use super::project::Project;
use crate::event::HostName;
use crate::inventory::Inventory;
use crate::lua::limits::{self, exempt, line_of_growth};
use crate::lua::state::on_behalf_of;
use crate::lua::state::script_globals;
use crate::lua::{describe, load_builtin, load_file, new_state, set_global_resolver, set_guessing, watch_operands};
use crate::model::{AlwaysClause, Answers, Call, Handle, NamedFact, NoValue, Numbering, ResultFields, ScriptRequest};
use crate::script::is_playbook;
use crate::source::Source;
use crate::value::Value;

macro_rules! lua_parts {
    ($($name:literal),*) => { [$((concat!($name, ".lua"), include_str!(concat!("lua/", $name, ".lua")))),*] };
}

/// In the order in which they need each other.
const PARTS: &[(&str, &str)] = &lua_parts!(
    "core",
    "hints",
    "arguments",
    "common",
    "authoring",
    "fs",
    "modules",
    "results",
    "calls",
    "blocks",
    "handlers",
    "guarded",
    "owned",
    "hosts",
    "ansible"
);

pub struct Script {
    pub(in crate::script) lua: Lua,
    pub project: Arc<Project>,
    pub(super) large_facts: LargeFacts,
    host: HostName,
    runtime: Table,
    definitions: Mutex<HashMap<Arc<str>, Arc<FactDefinition>>>,
}

impl Script {
    pub fn new(project: &Arc<Project>, mode: &ScriptMode) -> Result<Self, String> {
        let settings = LuaSettings(Arc::new(decode::host_settings(&mode.host)?));
        let build = || {
            let lua = new_state(&project.controller)?;
            let runtime = lua.create_table()?;
            runtime.set("native", native::table(&lua, project, mode, settings)?)?;
            runtime.set("globals", lua.create_table()?)?;
            runtime.set("authoring", lua.create_table()?)?;
            runtime.set("joining", mode.joining)?;
            for (name, source) in PARTS {
                load_builtin(&lua, name, source.as_bytes())?.call::<()>((&runtime, script_globals(&lua)?))?;
            }
            exempt(&lua, runtime.get("declare")?);
            crate::lua::set_guarded_reader(&lua, runtime.get("read_entry")?)?;
            set_global_resolver(&lua, runtime.get("resolve_global")?, runtime.get("global_names")?)?;
            let (large_facts, definitions) = Default::default();
            Ok(Self { lua, project: project.clone(), large_facts, host: mode.host.name.clone(), runtime, definitions })
        };
        build().map_err(|error| describe(&project.controller, &error, None))
    }

    /// A state that can describe declarations and check calls. Its host has no data.
    pub fn inspecting(project: &Arc<Project>) -> Result<Self, String> {
        let inventory = Inventory::load("@local", &Default::default(), &project.controller)?;
        let host = inventory.hosts().first().ok_or("@local names no host")?;
        Self::new(project, &ScriptMode::quiet(host.clone()))?
            .with_part("inspect.lua", include_bytes!("lua/inspect.lua"))
    }

    /// A state in which an unknown fact is a placeholder, any use of which is an error.
    pub fn with_placeholders(self) -> Result<Self, String> {
        watch_operands(&self.lua);
        self.with_part("placeholders.lua", include_bytes!("lua/placeholders.lua"))
    }

    /// A state that can go on without a fact that is yet to be read.
    pub fn with_guesses(self) -> Result<Self, String> {
        self.with_part("guesses.lua", include_bytes!("lua/guesses.lua"))
    }

    fn with_part(self, name: &str, source: &[u8]) -> Result<Self, String> {
        self.load_part(name, source).map_err(|error| self.describe(&error, None))?;
        Ok(self)
    }

    fn load_part(&self, name: &str, source: &[u8]) -> mlua::Result<()> {
        load_builtin(&self.lua, name, source)?.call((&self.runtime, script_globals(&self.lua)?))
    }

    /// For a script that has ended: the calls of its `rescue` and `always` clauses, and of the handlers
    /// that those notify, as far as they can be followed without a host.
    pub fn recovery_calls(&self) -> Result<Vec<Call>, String> {
        let list = || {
            let calls: Table = self.runtime.get("calls")?;
            let first = calls.raw_len() + 1;
            self.start_guessing();
            self.load_part("recoveries.lua", include_bytes!("lua/recoveries.lua"))?;
            self.call::<()>("follow_recoveries", ())?;
            let folder = self.project.controller.folder();
            (first..=calls.raw_len())
                .map(|index| decode::call(&self.lua, &self.queued(index)?, &self.host, folder))
                .collect()
        };
        let calls: mlua::Result<Vec<Call>> = list();
        calls.map_err(|error| self.describe(&error, None))
    }

    /// Calls a function of the API's Lua half.
    pub fn call<R: FromLuaMulti>(&self, function: &str, args: impl IntoLuaMulti) -> mlua::Result<R> {
        crate::lua::timed(&self.lua, || self.runtime.get::<Function>(function)?.call(args))
    }

    /// Calls a function that a script or an operation gave.
    pub fn apply(&self, function: &Handle, args: impl IntoIterator<Item = Value>) -> Result<Value, NoValue> {
        invoke(&self.lua, target(function)?, Variadic::from_iter(args.into_iter().map(crate::lua::Listing)))
    }

    /// The same for one whose answer is a yes or a no, by Lua's rule.
    pub fn test(&self, function: &Handle, out: &Value) -> Result<bool, NoValue> {
        invoke(&self.lua, target(function)?, out)
    }

    pub fn start(&self) -> Result<Coroutine<'_>, String> {
        let start = || {
            let body = match is_playbook(&self.project.script) {
                true => self.runtime.get("playbook")?,
                false => load_file(&self.lua, &self.project.script)?,
            };
            let first = Some(body.into_lua_multi(&self.lua)?);
            let thread = self.lua.create_thread(self.runtime.get("main")?)?;
            Ok(Coroutine { script: self, thread, first, taken: 0, wants_data: false, numbering: Numbering::default() })
        };
        start().map_err(|error: mlua::Error| self.describe(&error, None))
    }

    pub fn definition(&self, name: &Arc<str>) -> Result<Arc<FactDefinition>, NoValue> {
        if let Some(known) = self.definitions.lock().get(name) {
            return Ok(known.clone());
        }
        let definition = Arc::new(FactDefinition::new(&self.call("definition", (Folder::Facts.name(), &**name))?)?);
        self.definitions.lock().insert(name.clone(), definition.clone());
        Ok(definition)
    }

    pub fn is_costly(&self, fact: &NamedFact) -> bool {
        self.definition(&fact.name).is_ok_and(|definition| definition.costly)
    }

    pub fn set_result(&self, call: &Call, fields: &ResultFields) -> Result<(), String> {
        let set = || self.queued(call.origin.index)?.set("outcome", fields.to_value());
        set().map_err(|error| self.describe(&error, Some(call.source())))
    }

    fn queued(&self, index: usize) -> mlua::Result<Table> {
        self.runtime.get::<Table>("calls")?.raw_get(index)
    }

    /// Of the facts and results that the script has read.
    pub fn answers<T: Default>(&self, read: impl FnOnce(&mut Answers) -> T) -> T {
        self.lua.app_data_mut::<Answers>().map(|mut answers| read(&mut answers)).unwrap_or_default()
    }

    /// From here on the script may be on a path that it never really takes, so none of its programs may run.
    pub fn start_guessing(&self) {
        set_guessing(&self.lua, true);
    }

    /// Before a wait, since every host at work has a state of its own. A single host has nobody to make room for.
    pub fn shed_memory(&self) {
        if self.project.inventory().hosts().len() == 1 {
            return;
        }
        self.large_facts.forget_tables();
        // It fails only with an error that the next call into Lua meets too.
        let _ = self.lua.gc_collect();
    }

    /// `source` is the line to name if the error has none of the user's.
    pub fn describe(&self, error: &(dyn Error + 'static), source: Option<&Source>) -> String {
        let error = error.downcast_ref().cloned().unwrap_or_else(|| mlua::Error::runtime(error));
        describe(
            &self.project.controller,
            &error,
            source.cloned().or_else(|| line_of_growth(&self.lua, &error)).as_ref(),
        )
    }
}

/// A script under way.
pub struct Coroutine<'a> {
    script: &'a Script,
    thread: Thread,
    /// What the thread is to start with.
    first: Option<MultiValue>,
    taken: usize,
    /// The answer stays in Rust, as `Data`.
    wants_data: bool,
    numbering: Numbering,
}

impl Coroutine<'_> {
    /// Answers the last request, and runs to the next or to an error. The calls are those made on the way.
    pub fn resume(&mut self, answer: Value) -> (Vec<Call>, Result<ScriptRequest, String>) {
        let (script, mut calls) = (self.script, Vec::new());
        let (yielded, taken) = on_behalf_of(&script.lua, || {
            let yielded = match self.first.take() {
                Some(args) => self.thread.resume(args),
                None if self.wants_data => self.thread.resume(crate::lua::Data(answer)),
                None => self.thread.resume(answer),
            };
            (yielded, self.take_calls(&mut calls))
        });
        let mut request = yielded.and_then(|values| taken.and(decode::request(&self.script.lua, values)));
        request.iter_mut().for_each(|request| self.numbering.pass(request));
        self.wants_data = matches!(request, Ok(ScriptRequest::Peers(_)));
        let request = request.map_err(|error| self.script.describe(&error, None));
        // The calls above a limit are made as those above any error are, and must not fail with it in their turn.
        if request.is_err() && limits::is_passed(&self.script.lua) {
            let _ = limits::renew(&self.script.lua);
        }
        (calls, request)
    }

    fn take_calls(&mut self, calls: &mut Vec<Call>) -> mlua::Result<()> {
        let Script { lua, project, host, runtime, .. } = self.script;
        let queue = runtime.get::<Table>("calls")?;
        let decoded = (self.taken + 1..=queue.raw_len()).try_for_each(|index| {
            decode::call(lua, &self.script.queued(index)?, host, project.controller.folder())
                .map(|call| calls.push(call))
        });
        self.taken += calls.len();
        // A call that cannot be decoded stops the script, and the calls of an `always` take its place.
        (self.taken + 1..=queue.raw_len()).rev().try_for_each(|index| queue.raw_set(index, mlua::Nil))?;
        for (index, by) in self.numbering.add(calls) {
            self.script.queued(index)?.set("same_as", self.script.queued(by)?)?;
        }
        decoded
    }

    /// For a script that has stopped: the failure that a `rescue` or an `always` was dealing with.
    pub fn earlier_failure(&self) -> Option<String> {
        self.script.runtime.get::<Table>("scope").and_then(|scope| scope.get("failure")).ok().flatten()
    }

    /// Drops what has stopped, so that the next `resume` starts this `always`.
    pub fn switch_to_always(&mut self, clause: &AlwaysClause) -> Result<(), String> {
        let run = clause.run.target::<Function>().ok_or("internal error: an `always` is not a function")?;
        self.switch_to(run).map_err(|error| self.script.describe(&error, Some(&clause.source)))
    }

    /// The same for handlers that an `always` has notified.
    pub fn switch_to_handlers(&mut self, names: &[Arc<str>]) -> Result<(), String> {
        let (flush, names) = (self.script.runtime.get::<Function>("flush_for_always"), names.iter().map(|it| &**it));
        flush
            .and_then(|flush| self.switch_to((flush, Vec::from_iter(names))))
            .map_err(|it| self.script.describe(&it, None))
    }

    fn switch_to(&mut self, args: impl IntoLuaMulti) -> mlua::Result<()> {
        let Script { lua, runtime, .. } = self.script;
        limits::renew(lua)?;
        self.thread = lua.create_thread(runtime.get("clean_up")?)?;
        self.first = Some(args.into_lua_multi(lua)?);
        Ok(())
    }

    /// Offers a host's failure to an enclosing `try`. If one takes it, the script can be resumed.
    pub fn offer_failure(&self, message: &str) -> bool {
        let runtime = &self.script.runtime;
        let is_in_try = runtime.get::<Option<i64>>("attempts").is_ok_and(|attempts| attempts > Some(0));
        is_in_try && runtime.set("failure", message).is_ok()
    }
}
