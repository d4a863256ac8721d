//! `secret`: where secrets come from.

use std::os::unix::ffi::OsStringExt;

use mlua::{Error, Lua, Result, Table};

use super::controller::{Call, trim_newlines};
use super::{define, plain_text};
use crate::value::{Secret, Value};

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    define(lua, &table, "env", from_environment)?;
    define(lua, &table, "command", |lua, command| {
        Ok(Secret::new(trim_newlines(&Call::parse(lua, command, "secret.command")?.run(lua)?.stdout)))
    })?;
    define(lua, &table, "is", |_, value: mlua::Value| Ok(value.as_userdata().is_some_and(|data| data.is::<Secret>())))?;
    define(lua, &table, "wrap", |_, value: Value| match value {
        Value::Secret(secret) => Ok(secret),
        other => plain_text(&other, "the argument of `secret.wrap`").map(Secret::derived),
    })?;
    define(lua, &table, "reveal", |_, value: Value| match value {
        Value::Secret(secret) => Ok(Value::Text(secret.expose().clone())),
        other => Ok(other),
    })?;
    Ok(table)
}

fn from_environment(_: &Lua, name: Value) -> Result<Secret> {
    let name = String::from_utf8_lossy(&plain_text(&name, "the argument of `secret.env`")?).into_owned();
    match std::env::var_os(&name) {
        Some(value) if !value.is_empty() => Ok(Secret::new(value.into_vec())),
        // CI systems give an empty value for a secret that a job may not read.
        Some(_) => Err(Error::runtime(format!("the environment variable {name} is empty; give it the secret"))),
        None => Err(Error::runtime(format!("the environment variable {name} is not set; export it before the run"))),
    }
}
