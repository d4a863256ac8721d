//! The Rust functions behind the Lua half of the API.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use mlua::{AnyUserData, Error, FromLua, Lua, Result, Table, Variadic};

use super::{Fact, Folder, Project, Setting};
use crate::event::Event;
use crate::lua::{caller, callers};
use crate::script::template::{self, FactRead, Rendered, Scope};
use crate::value::{Content, Digest, Secret, Unknown, Value};
use crate::{shell, text};

/// What `refuse` and `missing` raise.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub message: String,
    /// An earlier command might supply what is lacking.
    pub missing: bool,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

impl FromLua for Folder {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        Ok(if String::from_lua(value, lua)? == Self::Facts.name() { Self::Facts } else { Self::Operations })
    }
}

/// Text that is equal for equal values. It is for keys in memory: a secret's hash is in it.
pub fn fingerprint(value: &Value) -> String {
    match value {
        Value::Text(bytes) => format!("\"{}\"", bytes.escape_ascii()),
        Value::Secret(secret) => format!("secret {}", Digest::of(secret.expose())),
        Value::Content(content) => format!("content {}", content.sha256()),
        Value::List(items) => format!("[{}]", items.iter().map(fingerprint).collect::<Vec<_>>().join(",")),
        Value::Map(map) => map.iter().map(|(key, item)| format!("{key:?}:{},", fingerprint(item))).collect(),
        Value::Null => fingerprint(&Value::Nil),
        other => format!("{other:?}"),
    }
}

pub fn table(lua: &Lua, project: &Arc<Project>, setting: &Setting) -> Result<Table> {
    let native = lua.create_table()?;
    native.set("folder", project.controller.folder())?;
    native.set("coroutine", lua.named_registry_value::<Table>("deploy.coroutine")?)?;
    native.set("host_name", &*setting.host.name)?;
    native.set("planning", setting.planning)?;
    native.set("only_tags", project.tags.only.clone())?;
    native.set("skipped_tags", project.tags.skipped.clone())?;
    add_values(lua, &native)?;
    add_messages(lua, &native, setting)?;
    add_catalog(lua, &native, project)?;
    add_inventory(lua, &native, project, setting)?;
    add_templates(lua, &native, project, setting)?;
    Ok(native)
}

fn add_values(lua: &Lua, native: &Table) -> Result<()> {
    let kind = |_: &Lua, data: mlua::Value| {
        let is = |test: fn(&AnyUserData) -> bool| data.as_userdata().is_some_and(test);
        let kinds = [
            ("fact", is(AnyUserData::is::<Fact>)),
            ("secret", is(AnyUserData::is::<Secret>)),
            ("content", is(AnyUserData::is::<Content>)),
            ("unknown", is(AnyUserData::is::<Unknown>)),
        ];
        Ok(kinds.into_iter().find(|(_, matches)| *matches).map_or("userdata", |(kind, _)| kind))
    };
    native.set("kind", lua.create_function(kind)?)?;
    native.set("unknown", lua.create_function(|_, ()| Ok(Unknown::fresh()))?)?;
    let print = |lua: &Lua, value| Ok(Value::from_lua(value, lua).map(|value| fingerprint(&value)).unwrap_or_default());
    native.set("fingerprint", lua.create_function(print)?)?;
    let quote = |lua: &Lua, word: mlua::LuaString| lua.create_string(shell::quote(&word.as_bytes()));
    native.set("quote", lua.create_function(quote)?)?;
    let content = |_: &Lua, value: Value| value.to_content().ok_or_else(|| Error::runtime("content must be text"));
    native.set("content", lua.create_function(content)?)?;
    let fact = |_: &Lua, (name, args): (String, Variadic<Value>)| Ok(Fact::named(&name, args.into()));
    native.set("fact", lua.create_function(fact)?)?;
    let lookup = |_: &Lua, (path, options): (mlua::LuaString, Value)| {
        Fact::file(&path.as_bytes(), &options).map_err(Error::runtime)
    };
    native.set("lookup", lua.create_function(lookup)?)
}

fn add_messages(lua: &Lua, native: &Table, setting: &Setting) -> Result<()> {
    native.set("caller", lua.create_function(|lua, ()| Ok(caller(lua).map(|source| source.to_string())))?)?;
    let lines = |lua: &Lua, ()| Ok(callers(lua).map(|source| source.to_string()).collect::<Vec<_>>());
    native.set("callers", lua.create_function(lines)?)?;
    let suggest = |_: &Lua, (name, known): (Value, Vec<String>)| Ok(text::suggestion(&name.to_string(), known));
    native.set("suggestion", lua.create_function(suggest)?)?;
    for (name, missing) in [("refuse", false), ("missing", true)] {
        let raise = move |_: &Lua, message: Value| -> Result<()> {
            Err(Error::external(Refusal { message: message.to_string(), missing }))
        };
        native.set(name, lua.create_function(raise)?)?;
    }
    let (sink, host) = (setting.prints.clone(), setting.host.name.clone());
    let print = move |_: &Lua, text: Value| {
        sink.iter().for_each(|sink| sink(Event::Printed { host: host.clone(), text: text.to_string() }));
        Ok(())
    };
    native.set("print", lua.create_function(print)?)?;
    let sink = setting.warnings.clone();
    let warn = move |_: &Lua, text: Value| {
        sink.iter().for_each(|sink| sink(Event::Warning(text.to_string())));
        Ok(())
    };
    native.set("warn", lua.create_function(warn)?)
}

fn add_catalog(lua: &Lua, native: &Table, project: &Arc<Project>) -> Result<()> {
    let shared = project.clone();
    let has = move |_: &Lua, (folder, name): (Folder, String)| Ok(shared.catalog.has(folder, &name));
    native.set("has", lua.create_function(has)?)?;
    let shared = project.clone();
    let names = move |lua: &Lua, (folder, modules): (Folder, bool)| match modules {
        true => lua.create_sequence_from(shared.catalog.modules(folder)),
        false => lua.create_sequence_from(shared.catalog.names(folder)),
    };
    native.set("names", lua.create_function(names)?)?;
    let shared = project.clone();
    let is_own = move |_: &Lua, (folder, name): (Folder, String)| Ok(shared.catalog.is_own(folder, &name));
    native.set("is_own", lua.create_function(is_own)?)?;
    let shared = project.clone();
    let builtin_name = move |_: &Lua, (folder, name): (Folder, String)| Ok(shared.catalog.builtin_name(folder, name));
    native.set("builtin_name", lua.create_function(builtin_name)?)?;
    let within = |environment: Table| move |chunk: mlua::Function| chunk.set_environment(environment).map(|_| chunk);
    let shared = project.clone();
    let load = move |lua: &Lua, (folder, name, environment): (Folder, String, Table)| {
        shared.catalog.load(lua, folder, &name)?.map(within(environment)).transpose()
    };
    native.set("load", lua.create_function(load)?)?;
    let load_library = move |lua: &Lua, (name, environment): (String, Table)| {
        super::Catalog::load_library(lua, &name)?.map(within(environment)).transpose()
    };
    native.set("load_library", lua.create_function(load_library)?)?;
    let library_names = |lua: &Lua, ()| lua.create_sequence_from(super::Catalog::library_names());
    native.set("library_names", lua.create_function(library_names)?)?;
    let has_module = |lua: &Lua, name: String| Ok(crate::lua::helpers::find_module(lua, name).is_ok());
    native.set("has_own_module", lua.create_function(has_module)?)?;
    let shared = project.clone();
    let saw_tag = move |_: &Lua, tag: String| {
        shared.tags.seen.lock().insert(tag);
        Ok(())
    };
    native.set("saw_tag", lua.create_function(saw_tag)?)
}

fn add_inventory(lua: &Lua, native: &Table, project: &Arc<Project>, setting: &Setting) -> Result<()> {
    let (shared, own) = (project.clone(), setting.host.clone());
    let find = move |name: &str| match name == &*own.name {
        true => Some(own.clone()),
        false => shared.inventory().host(name).cloned(),
    };
    let find_data = find.clone();
    native.set(
        "host_data",
        lua.create_function(move |_, name: String| Ok(find_data(&name).map(|host| host.data.clone())))?,
    )?;
    let groups = move |_: &Lua, name: String| {
        Ok(find(&name).map(|host| Value::list(host.groups.iter().map(|group| Value::from(&**group)))))
    };
    native.set("host_groups", lua.create_function(groups)?)?;
    let shared = project.clone();
    let group = move |lua: &Lua, name: String| {
        let inventory = shared.inventory();
        inventory.group(&name).map(|hosts| lua.create_sequence_from(hosts.iter().map(|host| &*host.name))).transpose()
    };
    native.set("group", lua.create_function(group)?)?;
    let shared = project.clone();
    native.set(
        "group_names",
        lua.create_function(move |lua, ()| lua.create_sequence_from(shared.inventory().group_names()))?,
    )
}

fn add_templates(lua: &Lua, native: &Table, project: &Arc<Project>, setting: &Setting) -> Result<()> {
    let (project, host) = (project.clone(), setting.host.clone());
    let render = move |_: &Lua, (path, data, options, reads): (PathBuf, Value, Value, Value)| {
        let scope = Scope {
            host: host.clone(),
            inventory: project.inventory(),
            data,
            facts: reads.items().iter().map(|read| (fact_read(read), read.get("value").clone())).collect(),
            trim_blocks: options.get("trim_blocks").is_truthy(),
            lstrip_blocks: options.get("lstrip_blocks").is_truthy(),
        };
        Ok(match template::render(&project.templates, &path, scope).map_err(Error::runtime)? {
            Rendered::Done(content) => (Some(content), Value::Nil),
            Rendered::NeedsUnknown => (None, Value::Nil),
            Rendered::Needs(reads) => (None, Value::list(reads.into_iter().map(needed_read))),
        })
    };
    native.set("render", lua.create_function(render)?)
}

fn needed_read(read: FactRead) -> Value {
    Value::map([("host", Value::from(&*read.host)), ("fact", read.fact.into()), ("args", Value::list(read.args))])
}

fn fact_read(read: &Value) -> FactRead {
    let text = |key| read.get(key).as_str().unwrap_or_default();
    FactRead { host: text("host").into(), fact: text("fact").to_owned(), args: read.get("args").items().to_vec() }
}
