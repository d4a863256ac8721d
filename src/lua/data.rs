//! A value that Lua holds without converting it, so that it keeps its nulls, its order and its deferred parts.

use std::sync::Arc;

use mlua::{Error, FromLua, Lua, Result, UserData, UserDataFields, UserDataMethods};

use crate::value::{Map, Value};

#[derive(Clone)]
pub struct Data(pub Value);

impl FromLua for Data {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        Value::from_lua(value, lua).map(Self)
    }
}

impl Data {
    /// Empty for anything but a map.
    pub fn into_map(self) -> Arc<Map> {
        if let Value::Map(map) = self.0 { map } else { Arc::default() }
    }

    fn map_mut(&mut self) -> Result<&mut Map> {
        if let Value::Map(map) = &mut self.0 { Ok(Arc::make_mut(map)) } else { Err(Error::runtime("this is no map")) }
    }

    fn kind(&self) -> &'static str {
        match self.0 {
            Value::Nil => "nothing",
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Int(_) | Value::Float(_) => "number",
            Value::Text(_) => "text",
            Value::List(_) => "list",
            Value::Map(_) => "map",
            Value::Unknown(_) => "unknown",
            Value::Secret(_) => "secret",
            Value::Content(_) => "content",
            Value::Deferred(_) => "deferred",
        }
    }
}

impl UserData for Data {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("kind", |_, data| Ok(data.kind()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("plain", |_, data, ()| Ok(data.0.clone()));
        methods.add_method("holds_secret", |_, data, ()| Ok(data.0.holds_secret()));
        methods.add_method("items", |_, data, ()| Ok(Vec::from_iter(data.0.items().iter().cloned().map(Data))));
        methods.add_method("keys", |_, data, ()| {
            Ok(Vec::from_iter(data.0.as_map().into_iter().flat_map(Map::in_written_order).map(|(key, _)| key.clone())))
        });
        methods.add_method("get", |_, data, key: String| {
            Ok(data.0.as_map().and_then(|map| map.get(&key)).cloned().map(Data))
        });
        methods.add_method_mut("set", |_, data, (key, value): (String, Value)| {
            data.map_mut().map(|map| drop(map.insert(key, value)))
        });
        methods.add_method_mut("merge", |_, data, other: Data| data.map_mut().map(|map| map.merge(&other.into_map())));
    }
}
