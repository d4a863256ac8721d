//! The helpers that scripts and operations share. A state builds each on first use.

mod base64;
mod controller;
mod crypt;
pub mod derived;
mod hash;
pub mod haystack;
pub mod json;
mod modules;
mod pep440;
pub mod regex;
mod secret;
mod semver;
mod shlex;
pub mod version;
mod yaml;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bytes::Bytes;
use mlua::{Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MultiValue, Result, Table, Variadic};

use super::chunk::load_builtin;
use super::{hints, lazy, limits, listing, pattern, state};
use crate::text::suggestion;
use crate::value::{Author, Value, redact_by};

pub use modules::find as find_module;

pub const NAMES: [&str; 17] = [
    "base64",
    "controller",
    "hash",
    "io",
    "json",
    "load",
    "merge",
    "os",
    "pep440",
    "print",
    "regex",
    "require",
    "secret",
    "semver",
    "shlex",
    "version",
    "yaml",
];

/// The Rust functions that the Lua halves of the helpers call.
pub fn natives(lua: &Lua) -> Result<Table> {
    let build = lua.create_function(|lua, (natives, name): (Table, String)| {
        let function = native(lua, &name)?;
        natives.raw_set(name, &function)?;
        Ok(function)
    })?;
    let natives = lua.create_table()?;
    natives.set_metatable(Some(lua.create_table_from([("__index", build)])?))?;
    Ok(natives)
}

fn native(lua: &Lua, name: &str) -> Result<Function> {
    match name {
        "helper" => lua.create_function(helper),
        "undefined" => lua.create_function(undefined),
        "rethrow" => lua.create_function(limits::rethrow),
        "is_passed" => lua.create_function(|lua, ()| Ok(limits::is_passed(lua))),
        "make_room" => lua.create_function(|lua, bytes: f64| limits::make_room(lua, bytes as usize)),
        "note_growth" => lua.create_function(limits::note_growth),
        "harmless_length" => lua.create_function(pattern::harmless_length),
        "rehearse" => lua.create_function(pattern::rehearse),
        "whole_map" => lua.create_function(lazy::whole_map),
        "part_of_map" => lua.create_function(lazy::part_of_map),
        "whole_listing" => lua.create_function(listing::whole),
        "entry_of_listing" => lua.create_function(listing::entry),
        "find_module" => lua.create_function(modules::find),
        "load_module" => lua.create_function(modules::load),
        "read_file" => lua.create_function(controller::read_file),
        "started" => lua.create_function(|lua, ()| Ok(state::controller(lua)?.started)),
        _ => Err(Error::runtime(format!("no native function `{name}`"))),
    }
}

fn helper(lua: &Lua, (name, context): (String, MultiValue)) -> Result<mlua::Value> {
    let in_lua = |source: &[u8]| load_builtin(lua, &name, source)?.call::<mlua::Value>(context);
    let table = match name.as_str() {
        "load" => return in_lua(include_bytes!("load.lua")),
        "merge" => return in_lua(include_bytes!("merge.lua")),
        "require" => return in_lua(include_bytes!("require.lua")),
        "print" => return lua.create_function(print)?.into_lua(lua),
        "io" => Table::from_lua(in_lua(include_bytes!("io.lua"))?, lua)?,
        "os" => Table::from_lua(in_lua(include_bytes!("os.lua"))?, lua)?,
        "controller" => controller::build(lua)?,
        "hash" => hash::build(lua)?,
        "base64" => base64::build(lua)?,
        "json" => json::build(lua)?,
        "pep440" => pep440::build(lua)?,
        "regex" => regex::build(lua)?,
        "secret" => secret::build(lua)?,
        "semver" => semver::build(lua)?,
        "shlex" => shlex::build(lua)?,
        "version" => version::build(lua)?,
        "yaml" => yaml::build(lua)?,
        _ => return Ok(mlua::Nil),
    };
    refuse_unknown_fields(lua, &table, name)?;
    table.into_lua(lua)
}

fn refuse_unknown_fields(lua: &Lua, table: &Table, name: String) -> Result<()> {
    let refuse = lua.create_function(move |_, (table, field): (Table, mlua::Value)| -> Result<()> {
        let field = field.to_string()?;
        let mut fields: Vec<String> = table.pairs::<String, mlua::Value>().flatten().map(|(key, _)| key).collect();
        fields.sort();
        let advice = hints::for_field(&name, &field).unwrap_or_else(|| match suggestion(&field, &fields) {
            none if none.is_empty() => format!("; it has {}", fields.join(", ")),
            near => near,
        });
        Err(Error::runtime(format!("`{name}` has no `{field}`{advice}")))
    })?;
    let metatable = table.metatable().map_or_else(|| lua.create_table(), Ok)?;
    metatable.raw_set("__index", refuse)?;
    table.set_metatable(Some(metatable))
}

fn undefined(_: &Lua, (name, mut known): (String, Vec<String>)) -> Result<String> {
    known.extend(NAMES.map(String::from));
    known.sort();
    let advice = hints::for_global(&name).unwrap_or_else(|| suggestion(&name, &known));
    Ok(format!("`{name}` is not defined{advice}"))
}

/// To stderr, since stdout may be carrying JSON. A reader that has left is no error of the script's.
fn print(_: &Lua, values: Variadic<mlua::Value>) -> Result<()> {
    use std::io::Write;
    let words = values.iter().map(mlua::Value::to_string).collect::<Result<Vec<_>>>()?;
    drop(writeln!(std::io::stderr(), "{}", redact_by(Author::Host, &words.join("\t"))));
    Ok(())
}

/// For a function that makes text from text.
fn define_deriving<A: FromLuaMulti + 'static, R: IntoLuaMulti + 'static>(
    lua: &Lua,
    table: &Table,
    name: &str,
    function: impl Fn(&Lua, A) -> Result<R> + Send + 'static,
) -> Result<()> {
    define(lua, table, name, derived::deriving(function))
}

fn define<A: FromLuaMulti, R: IntoLuaMulti>(
    lua: &Lua,
    table: &Table,
    name: &str,
    function: impl Fn(&Lua, A) -> Result<R> + Send + 'static,
) -> Result<()> {
    table.raw_set(name, lua.create_function(function)?)
}

/// Text or a number. `what` names the value in the error.
fn plain_text(value: &Value, what: &str) -> Result<Bytes> {
    let found = match value {
        Value::Text(bytes) => return Ok(bytes.clone()),
        Value::Int(_) | Value::Float(_) => return Ok(value.to_string().into()),
        Value::Deferred(deferred) => return plain_text(&deferred.resolve().map_err(Error::runtime)?, what),
        Value::Nil | Value::Null => "nil",
        Value::Bool(_) => "a boolean",
        Value::List(_) | Value::Map(_) => "a table",
        Value::Unknown(_) => "a value that only execution gives",
        Value::Secret(_) => "a secret",
        Value::Content(_) => "a file's content; use `:text()`",
    };
    Err(Error::runtime(format!("{what} must be text, not {found}")))
}

/// As `plain_text`, or what a secret holds.
fn exposed(value: &Value, what: &str) -> Result<Bytes> {
    match value {
        Value::Secret(secret) => Ok(secret.expose().clone()),
        other => plain_text(other, what),
    }
}

fn path_from(value: &Value, what: &str) -> Result<PathBuf> {
    Ok(OsStr::from_bytes(&plain_text(value, what)?).into())
}

/// Refuses the keys of an options table that are not in `known`.
fn check_options(options: &Value, function: &str, known: &[&str]) -> Result<()> {
    if !options.items().is_empty() && options.as_map().is_none() {
        return Err(Error::runtime(format!("the options of `{function}` are a table with {}", known.join(", "))));
    }
    match options.as_map().into_iter().flat_map(|map| map.keys()).find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(Error::runtime(format!("`{function}` has no option `{key}`{}", suggestion(key, known)))),
        None => Ok(()),
    }
}
