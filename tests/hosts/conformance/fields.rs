//! Reads a Lua table strictly, so that a misspelt field cannot turn a check off.

use std::collections::BTreeMap;

use mlua::{Error, FromLua, Lua, Result, Value};

pub struct Fields<'a> {
    lua: &'a Lua,
    unread: BTreeMap<String, Value>,
}

impl<'a> Fields<'a> {
    pub fn read<T>(value: Value, lua: &'a Lua, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut fields = Self { lua, unread: FromLua::from_lua(value, lua)? };
        let built = build(&mut fields)?;
        match fields.unread.keys().next() {
            Some(name) => Err(Error::runtime(format!("unknown field {name:?}"))),
            None => Ok(built),
        }
    }

    pub fn take<T: FromLua>(&mut self, name: &str) -> Result<T> {
        let value = self.unread.remove(name).unwrap_or(Value::Nil);
        T::from_lua(value, self.lua).map_err(|error| Error::runtime(format!("{name}: {error}")))
    }

    pub fn or_default<T: FromLua + Default>(&mut self, name: &str) -> Result<T> {
        Ok(self.take::<Option<T>>(name)?.unwrap_or_default())
    }

    /// A string stands for a list of one.
    pub fn list(&mut self, name: &str) -> Result<Vec<String>> {
        match self.unread.get(name) {
            Some(Value::String(_)) => Ok(vec![self.take(name)?]),
            _ => self.or_default(name),
        }
    }
}
