//! A fact's value in Lua, where an operation that reads or sets one entry of a long listing pays for that entry.

use mlua::{Function, IntoLua, Lua, LuaString, Result, Table};

use super::chunk::load_builtin;
use super::data::Data;
use super::values::map_into_lua;
use crate::value::{Map, Value};
use crate::work;

const NEW: &str = "deploy.listing";
const COLLECT: &str = "deploy.collect";
/// To copy so many values costs no more than to read a few of them singly.
const MOST_COPIED: usize = 32;

/// Becomes what the value itself would, except that its large maps and lists are filled only if they must be.
pub struct Listing(pub Value);

pub fn install(lua: &Lua, native: &Table) -> Result<()> {
    let chunk = load_builtin(lua, "listing", include_bytes!("listing.lua"))?;
    let functions: Table = chunk.call((native, super::lazy::functions(lua)?))?;
    lua.set_named_registry_value(NEW, functions.raw_get::<Function>("new")?)?;
    lua.set_named_registry_value(COLLECT, lua.globals().raw_get::<Function>("collectgarbage")?)?;
    native.raw_set("listing", functions)
}

impl IntoLua for Listing {
    fn into_lua(self, lua: &Lua) -> Result<mlua::Value> {
        convert(&self.0, lua)
    }
}

fn convert(value: &Value, lua: &Lua) -> Result<mlua::Value> {
    match value {
        Value::Map(_) | Value::List(_) if is_large(value) => {
            work::count_value(0);
            let length = value.as_map().is_none().then(|| value.items().len());
            lua.named_registry_value::<Function>(NEW)?.call((Data(value.clone()), length))
        }
        small => small.into_lua(lua),
    }
}

fn is_large(value: &Value) -> bool {
    let seen = std::cell::Cell::new(0);
    value.any(&|item| {
        seen.set(seen.get() + 1);
        // Looking inside would work it out.
        seen.get() > MOST_COPIED || matches!(item, Value::Deferred(_))
    }) && seen.get() > MOST_COPIED
}

pub fn whole(lua: &Lua, Data(value): Data) -> Result<Table> {
    match &value {
        Value::Map(map) => map_into_lua(map, lua, convert),
        list => lua.create_sequence_from(list.items().iter().cloned().map(Listing)),
    }
}

pub fn entry(_: &Lua, (map, key): (Data, LuaString)) -> Result<Listing> {
    Ok(Listing(key.to_str().map_or(Value::Nil, |key| map.0.get(&key).clone())))
}

/// The value of a table that is not filled, which shares all that is as it was. `copy` gets the other entries.
pub fn value_of(lua: &Lua, held: &Table, mut copy: impl FnMut(mlua::Value) -> Result<Value>) -> Result<Value> {
    let old = match held.raw_get::<Data>("value")?.0 {
        Value::Map(old) => old,
        list => return Ok(list),
    };
    let (entries, mut new) = (held.raw_get::<Table>("entries")?, None);
    held.raw_get::<Table>("is_set")?.for_each(|key: LuaString, is_set: bool| {
        work::count_steps(1);
        let entry: mlua::Value = entries.raw_get(&key)?;
        if is_set || entry.is_table() {
            let (key, is_removed, entry) = (key.to_string_lossy(), entry.is_nil(), copy(entry)?);
            let is_same = if is_removed { !old.contains_key(&key) } else { !is_set && old.get(&key) == Some(&entry) };
            if !is_same {
                let new = new.get_or_insert_with(|| Map::clone(&old));
                drop(if is_removed { new.remove(&key) } else { new.insert(key, entry) });
            }
        }
        Ok(())
    })?;
    let Some(new) = new else { return Ok(Value::Map(old)) };
    work::count_steps(new.len());
    note_made(lua, new.len() * 2 * size_of::<(String, Value)>())?;
    Ok(new.into())
}

/// A table keeps its value alive until it is collected, and Lua paces its collector only by memory that it is told of.
pub fn note_made(lua: &Lua, bytes: usize) -> Result<()> {
    match bytes / 1024 {
        0 => Ok(()),
        kilobytes => lua.named_registry_value::<Function>(COLLECT)?.call(("step", kilobytes)),
    }
}
