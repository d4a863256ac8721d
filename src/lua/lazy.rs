//! A map as a table that copies only the entries that are read, so that a loop over a fleet's data costs what it reads.

use mlua::{Function, Lua, Result, Table};

use super::chunk::load_builtin;
use super::data::Data;
use crate::value::Value;

const FUNCTIONS: &str = "deploy.lazy";

pub fn install(lua: &Lua, native: &Table) -> Result<()> {
    let functions: Table = load_builtin(lua, "lazy", include_bytes!("lazy.lua"))?.call(native)?;
    lua.set_named_registry_value(FUNCTIONS, functions)
}

/// What `lazy.lua` returns.
pub fn functions(lua: &Lua) -> Result<Table> {
    lua.named_registry_value(FUNCTIONS)
}

pub fn lazy_table(lua: &Lua, map: Value) -> Result<Table> {
    functions(lua)?.raw_get::<Function>("new")?.call(Data(map))
}

/// For Rust code that is about to go through a table that a script gave.
pub fn fill(table: &Table) -> Result<()> {
    let Some(metatable) = table.metatable() else { return Ok(()) };
    metatable.raw_get::<Option<Function>>("__fill")?.map_or(Ok(()), |fill| fill.call(table))
}

pub fn whole_map(_: &Lua, map: Data) -> Result<Value> {
    Ok(map.0)
}

/// A map with only this entry, which so becomes in Lua what it would as part of the whole.
pub fn part_of_map(_: &Lua, (map, key): (Data, mlua::LuaString)) -> Result<Value> {
    let (map, key) = (map.into_map(), key.to_string_lossy());
    let entry = map.get(&key).cloned().or_else(|| map.doubt(Some(&key)).map(Value::unusable));
    Ok(Value::map(entry.map(|entry| (key, entry))))
}
