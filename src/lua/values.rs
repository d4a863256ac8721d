//! Deep copies between Lua and `Value`, and the opaque values as Lua sees them.

use std::sync::Arc;

use bytes::Bytes;
use mlua::{
    AnyUserData, Error, FromLua, IntoLua, Lua, MetaMethod, Result, Table, UserData, UserDataFields, UserDataMethods,
};

use super::data::Data;
use crate::value::{Content, Map, Secret, Unknown, Value};
use crate::work;

const DEEPEST: usize = 64;
/// A table that holds another many times over can be small in Lua and vast as a copy.
const MOST_VALUES: usize = 5_000_000;
const BYTES_PER_VALUE: usize = 32;

/// The metatable that tells an empty list from an empty map.
pub fn list_marker(lua: &Lua) -> Result<Table> {
    const KEY: &str = "deploy.list";
    if let Some(marker) = lua.named_registry_value::<Option<Table>>(KEY)? {
        return Ok(marker);
    }
    let marker = lua.create_table_from([("list", true)])?;
    lua.set_named_registry_value(KEY, &marker)?;
    Ok(marker)
}

impl FromLua for Value {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        copy(lua, value, 0, &mut 0)
    }
}

fn copy(lua: &Lua, value: mlua::Value, depth: usize, copied: &mut usize) -> Result<Value> {
    let size = value.as_string().map_or(0, |text| text.as_bytes().len());
    work::count_value(size);
    *copied += 1 + size / BYTES_PER_VALUE;
    if *copied > MOST_VALUES {
        return Err(Error::runtime(format!(
            "this table is too large: it holds more than {MOST_VALUES} values, or as much text"
        )));
    }
    Ok(match value {
        mlua::Value::Nil => Value::Nil,
        null if null.is_null() => Value::Nil,
        mlua::Value::Boolean(flag) => Value::Bool(flag),
        mlua::Value::Integer(number) => Value::Int(number),
        mlua::Value::Number(number) => Value::Float(number),
        mlua::Value::String(text) => Value::text(&*text.as_bytes()),
        mlua::Value::Table(table) => copy_table(lua, &table, depth, copied)?,
        mlua::Value::UserData(data) => copy_opaque(&data)?,
        other => return Err(Error::runtime(format!("a {} cannot be used as data", other.type_name()))),
    })
}

fn copy_opaque(data: &AnyUserData) -> Result<Value> {
    if let Ok(unknown) = data.borrow::<Unknown>() {
        Ok(Value::Unknown(*unknown))
    } else if let Ok(secret) = data.borrow::<Secret>() {
        Ok(Value::Secret(secret.clone()))
    } else if let Ok(content) = data.borrow::<Content>() {
        Ok(Value::Content(content.clone()))
    } else if let Ok(held) = data.borrow::<Data>() {
        Ok(held.0.clone())
    } else {
        Err(Error::runtime("this value cannot be used as data"))
    }
}

/// A table that stands for something else says what in its metatable: `data` is a table to copy
/// in its place, and `not_data` the error to raise.
fn copy_table(lua: &Lua, table: &Table, depth: usize, copied: &mut usize) -> Result<Value> {
    if depth == DEEPEST {
        let message = format!("this table holds itself, or is nested more than {DEEPEST} deep");
        return Err(Error::runtime(message));
    }
    if let Some(held) = table.metatable().map_or(Ok(None), |it| it.raw_get::<Option<mlua::Function>>("__held"))? {
        return super::listing::value_of(lua, &held.call(table)?, |entry| copy(lua, entry, depth + 1, copied));
    }
    super::lazy::fill(table)?;
    let (mut marked_list, mut named) = (false, Map::new());
    if let Some(metatable) = table.metatable() {
        if let Some(message) = metatable.raw_get::<Option<String>>("not_data")? {
            return Err(Error::runtime(message));
        }
        match metatable.raw_get("data")? {
            mlua::Value::Nil => marked_list = metatable.raw_get("list")?,
            mlua::Value::UserData(held) if held.is::<Guarded>() => named = Map::clone(&held.borrow::<Guarded>()?.0),
            data => return copy(lua, data, depth + 1, copied),
        }
    }
    let mut numbered = Vec::new();
    table.for_each(|key: mlua::Value, item: mlua::Value| {
        let item = copy(lua, item, depth + 1, copied)?;
        match key {
            mlua::Value::Integer(index) => numbered.push((index, item)),
            mlua::Value::String(key) => drop(named.insert(key.to_string_lossy(), item)),
            other => {
                let message = format!("a table's keys must be text, not a {}", other.type_name());
                return Err(Error::runtime(message));
            }
        }
        Ok(())
    })?;
    if numbered.is_empty() && !(marked_list && named.is_empty()) {
        return Ok(named.into());
    }
    if let Some(key) = named.keys().next() {
        let message = format!("this table mixes list items with the named key `{key}`; use one kind");
        return Err(Error::runtime(message));
    }
    numbered.sort_by_key(|(index, _)| *index);
    if let Some(((index, _), _)) = numbered.iter().zip(1..).find(|((index, _), place)| index != place) {
        return Err(Error::runtime(format!(
            "this list has a nil before item {index}; remove it, or write the key as text: [\"{index}\"]"
        )));
    }
    Ok(Value::list(numbered.into_iter().map(|(_, item)| item)))
}

impl IntoLua for Value {
    fn into_lua(self, lua: &Lua) -> Result<mlua::Value> {
        (&self).into_lua(lua)
    }
}

impl IntoLua for &Value {
    fn into_lua(self, lua: &Lua) -> Result<mlua::Value> {
        work::count_value(self.as_bytes().map_or(0, Bytes::len));
        match self {
            Value::Nil | Value::Null => Ok(mlua::Value::Nil),
            Value::Bool(flag) => flag.into_lua(lua),
            Value::Int(number) => number.into_lua(lua),
            Value::Float(number) => number.into_lua(lua),
            Value::Text(bytes) => lua.create_string(bytes)?.into_lua(lua),
            Value::List(items) => {
                let table = lua.create_sequence_from(items.iter())?;
                if items.is_empty() {
                    table.set_metatable(Some(list_marker(lua)?))?;
                }
                table.into_lua(lua)
            }
            Value::Map(map) => map_into_lua(map, lua, |value, lua| value.into_lua(lua))?.into_lua(lua),
            Value::Unknown(unknown) => (*unknown).into_lua(lua),
            Value::Secret(secret) => secret.clone().into_lua(lua),
            Value::Content(content) => content.clone().into_lua(lua),
            Value::Deferred(_) => {
                super::state::on_behalf_of(lua, || self.resolve_for_lua(None)).map_err(Error::runtime)?.into_lua(lua)
            }
        }
    }
}

/// The entries that a table leaves out until they are read, since reading one may be an error.
struct Guarded(Arc<Map>);

impl UserData for Guarded {}

fn is_deferred(value: &Value) -> bool {
    if let Value::List(items) = value { items.iter().any(is_deferred) } else { matches!(value, Value::Deferred(_)) }
}

const GUARDED_READER: &str = "deploy.guarded_reader";

/// Has `read(table, key)` give the entries that tables leave out, as a script's state does to read facts for them.
pub fn set_guarded_reader(lua: &Lua, read: mlua::Function) -> Result<()> {
    lua.set_named_registry_value(GUARDED_READER, read)
}

/// The entry that a table leaves out under `key`, not yet resolved.
pub fn guarded_entry(table: &Table, key: &mlua::Value) -> Value {
    let held = table.metatable().and_then(|metatable| metatable.raw_get::<AnyUserData>("data").ok());
    let held = held.and_then(|held| Some(held.borrow::<Guarded>().ok()?.0.clone())).unwrap_or_default();
    let Some(key) = key.as_string().map(|key| key.to_string_lossy()) else { return Value::Nil };
    held.get(&key).cloned().unwrap_or_else(|| held.doubt(Some(&key)).map_or(Value::Nil, Value::unusable))
}

type Conversion = fn(&Value, &Lua) -> Result<mlua::Value>;

struct Converted<'a>(&'a Value, Conversion);

impl IntoLua for Converted<'_> {
    fn into_lua(self, lua: &Lua) -> Result<mlua::Value> {
        self.1(self.0, lua)
    }
}

pub(super) fn map_into_lua(map: &Arc<Map>, lua: &Lua, convert: Conversion) -> Result<Table> {
    let plain = Vec::from_iter(map.iter().filter(|(_, value)| !is_deferred(value)));
    let table = lua.create_table_from(plain.iter().map(|(key, value)| (key.as_str(), Converted(value, convert))))?;
    if !map.is_whole() || plain.len() < map.len() {
        let mut held = Map::clone(map);
        held.retain(|_, value| is_deferred(value));
        guard(lua, &table, Arc::new(held))?;
    }
    Ok(table)
}

fn guard(lua: &Lua, table: &Table, held: Arc<Map>) -> Result<()> {
    let metatable = lua.create_table()?;
    metatable.raw_set("data", Guarded(held.clone()))?;
    // For `pairs`.
    metatable.raw_set("guarded_keys", lua.create_sequence_from(held.keys().map(String::as_str))?)?;
    metatable.raw_set("doubt", held.doubt(None))?;
    // For `merge`, which copies an entry without reading it.
    let copy_unread = |lua: &Lua, (from, to, key): (Table, Table, String)| {
        super::lazy::fill(&to)?;
        let mut held = guarded_entries(&to);
        held.extend(guarded_entries(&from).remove_entry(&key));
        to.raw_set(key, mlua::Nil)?;
        guard(lua, &to, Arc::new(held))
    };
    metatable.raw_set("copy_unread", lua.create_function(copy_unread)?)?;
    let read = |_: &Lua, (table, key): (Table, mlua::Value)| Ok(guarded_entry(&table, &key));
    let own = lua.named_registry_value::<Option<mlua::Function>>(GUARDED_READER)?;
    metatable.raw_set("__index", own.map_or_else(|| lua.create_function(read), Ok)?)?;
    table.set_metatable(Some(metatable))
}

/// What a table that was made from a map holds out of sight.
pub fn guarded_entries(table: &Table) -> Map {
    let held = table.metatable().and_then(|metatable| metatable.raw_get::<AnyUserData>("data").ok());
    held.and_then(|held| Some(Map::clone(&held.borrow::<Guarded>().ok()?.0))).unwrap_or_default()
}

impl UserData for Unknown {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field("kind", "unknown");
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Eq, |_, (a, b): (Value, Value)| Ok(a == b));
        methods.add_meta_method(MetaMethod::ToString, |_, _, ()| Ok(Unknown::LABEL));
    }
}

impl UserData for Secret {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field("kind", "secret");
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Eq, |_, (a, b): (Value, Value)| Ok(a == b));
        // A placeholder here would end up in a file, in place of the password.
        methods.add_meta_method(MetaMethod::ToString, |_, _, ()| -> Result<()> {
            Err(Error::runtime("a secret cannot become plain text; join it to other text with `..`"))
        });
        methods.add_meta_method(MetaMethod::Index, |_, secret, key: mlua::Value| {
            Ok((secret.is_decoded_stand_in() && key.is_string()).then(Secret::decoded_stand_in))
        });
        methods.add_meta_function(MetaMethod::Concat, |lua, (a, b): (Value, Value)| {
            Secret::made_in(lua, &[&joinable(a)?, &joinable(b)?])
        });
    }
}

fn joinable(value: Value) -> Result<Bytes> {
    match value {
        Value::Text(bytes) => Ok(bytes),
        Value::Secret(secret) => Ok(secret.expose().clone()),
        Value::Int(_) | Value::Float(_) => Ok(value.to_string().into()),
        _ => Err(Error::runtime("only text and numbers can be joined to a secret")),
    }
}

impl UserData for Content {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field("kind", "content");
        fields.add_field_method_get("size", |_, content| Ok(content.size()));
        fields.add_field_method_get("sha256", |_, content| Ok(content.sha256().to_string()));
        fields.add_field_method_get("secret", |_, content| Ok(content.is_secret()));
        fields.add_field_method_get("private", |_, content| Ok(content.is_private()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Eq, |_, (a, b): (Value, Value)| Ok(a == b));
        methods.add_meta_method(MetaMethod::ToString, |_, content, ()| Ok(content.to_string()));
        methods.add_method("text", |_, content, ()| {
            let bytes = content.bytes().map_err(Error::runtime)?;
            Ok(if content.is_secret() { Value::Secret(Secret::derived(bytes)) } else { Value::Text(bytes) })
        });
    }
}
