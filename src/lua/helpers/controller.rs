//! `controller`: the files and programs of the machine that the run starts from.

use std::path::PathBuf;

use bytes::Bytes;
use globset::GlobBuilder;
use mlua::{Error, FromLua, Lua, Result, Table};

use super::{check_options, define, path_from, plain_text};
use crate::lua::process::{Captured, Program};
use crate::lua::values::list_marker;
use crate::lua::{Controller, limits, state};
use crate::value::{Map, Secret, Value, learn_wrapped};

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    table.raw_set("folder", Value::text(state::controller(lua)?.folder().as_os_str().as_encoded_bytes()))?;
    define(lua, &table, "file", |lua, path| read(lua, &path, |controller, path| controller.content(&path)))?;
    define(lua, &table, "checksum", |lua, path| read(lua, &path, |controller, path| controller.checksum(&path)))?;
    define(lua, &table, "stat", |lua, path| read(lua, &path, |controller, path| controller.stat(&path)))?;
    define(lua, &table, "tree", tree)?;
    define(lua, &table, "glob_match", glob_match)?;
    define(lua, &table, "output", output)?;
    Ok(table)
}

pub fn read<T>(
    lua: &Lua,
    path: &Value,
    read: impl FnOnce(&Controller, PathBuf) -> std::result::Result<T, String>,
) -> Result<T> {
    let (controller, path) = (state::controller(lua)?, path_from(path, "the path")?);
    limits::untimed(lua, || read(&controller, path)).map_err(Error::runtime)
}

fn tree(lua: &Lua, path: Value) -> Result<Table> {
    let entries = read(lua, &path, |controller, path| controller.tree(&path))?;
    let list = lua.create_table_with_capacity(entries.len(), 0)?;
    for entry in entries.iter() {
        list.raw_push(lua.create_table_from(Vec::from_iter(entry.fields()))?)?;
    }
    if entries.is_empty() {
        list.set_metatable(Some(list_marker(lua)?))?;
    }
    Ok(list)
}

/// The bytes, or nil and why not, as `io.open` answers.
pub fn read_file(lua: &Lua, path: Value) -> Result<(Value, Option<String>)> {
    Ok(match read(lua, &path, |controller, path| Ok(controller.bytes(&path)))? {
        Ok(bytes) => (Value::Text(bytes), None),
        Err(why) => (Value::Nil, Some(why)),
    })
}

fn glob_match(_: &Lua, (pattern, path): (String, Value)) -> Result<bool> {
    static GLOBS: std::sync::LazyLock<super::regex::Recent<globset::GlobMatcher>> =
        std::sync::LazyLock::new(Default::default);
    let glob = GLOBS.get_or_compile(&pattern, || {
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        glob.map(|glob| glob.compile_matcher()).map_err(|error| format!("bad glob `{pattern}`: {}", error.kind()))
    });
    Ok(glob.map_err(Error::runtime)?.is_match(path_from(&path, "the path")?))
}

fn output(lua: &Lua, command: mlua::Value) -> Result<(Value, i32, Value)> {
    let call = ProgramCall::parse(lua, command, "controller.output")?;
    if call.has_secret {
        state::controller(lua)?.look_into_secret();
    }
    let captured = call.run(lua)?;
    // A program that was handed a secret may print it.
    let wrap = |bytes| if call.has_secret { Value::Secret(Secret::derived(bytes)) } else { Value::Text(bytes) };
    if call.has_secret {
        learn_wrapped(&captured.stdout);
    }
    Ok((wrap(trim_newlines(&captured.stdout)), captured.exit_code, wrap(trim_newlines(&captured.stderr))))
}

fn trim_newlines(bytes: &Bytes) -> Bytes {
    bytes.slice(..bytes.iter().rposition(|byte| !matches!(byte, b'\n' | b'\r')).map_or(0, |last| last + 1))
}

pub struct ProgramCall {
    program: Program,
    check: bool,
    has_secret: bool,
}

impl ProgramCall {
    /// From a line for `sh`, or from a table of words and options.
    pub fn parse(lua: &Lua, command: mlua::Value, function: &str) -> Result<Self> {
        let (words, options) = match command {
            mlua::Value::Table(table) => split(lua, &table)?,
            line => (vec!["sh".into(), "-c".into(), Value::from_lua(line, lua)?], Value::Nil),
        };
        check_options(&options, function, &["chdir", "check", "env"])?;
        if words.iter().any(Value::holds_secret) {
            return Err(Error::runtime("a secret in a command would show in the process list; pass it in `env`"));
        }
        let mut words = words.iter().map(|word| plain_text(word, &format!("each word given to `{function}`")));
        let missing = || Error::runtime(format!("`{function}` needs a program: {function} {{ \"git\", \"status\" }}"));
        let chdir = match options.get("chdir") {
            Value::Nil => PathBuf::new(),
            chdir => path_from(chdir, "`chdir`")?,
        };
        let program = Program {
            name: words.next().ok_or_else(missing)??,
            arguments: words.collect::<Result<_>>()?,
            chdir: state::controller(lua)?.locate(&chdir),
            env: environment(options.get("env"))?,
        };
        let check = options.get("check").as_bool().unwrap_or(true);
        Ok(Self { program, check, has_secret: options.holds_secret() })
    }

    /// What it prints is masked before a failure is reported, which may quote it.
    pub fn secret(&self, lua: &Lua) -> Result<Secret> {
        let captured = self.capture(lua)?;
        let secret = Secret::new(trim_newlines(&captured.stdout));
        self.checked(captured).map(|_| secret)
    }

    pub fn run(&self, lua: &Lua) -> Result<Captured> {
        self.checked(self.capture(lua)?)
    }

    fn capture(&self, lua: &Lua) -> Result<Captured> {
        let controller = state::controller(lua)?;
        limits::untimed(lua, || controller.output(&self.program, state::is_guessing(lua))).map_err(Error::runtime)
    }

    fn checked(&self, captured: Captured) -> Result<Captured> {
        if self.check {
            self.program.check(&captured).map_err(Error::runtime)?;
        }
        Ok(captured)
    }
}

fn split(lua: &Lua, table: &Table) -> Result<(Vec<Value>, Value)> {
    let (words, mut options) = (lua.create_table()?, Map::new());
    crate::lua::lazy::fill(table)?;
    table.for_each(|key: mlua::Value, value: mlua::Value| {
        if key.is_integer() {
            return words.raw_set(key, value);
        }
        options.insert(key.to_string()?, Value::from_lua(value, lua)?);
        Ok(())
    })?;
    Ok((lua.convert::<Value>(words)?.items().to_vec(), options.into()))
}

fn environment(env: &Value) -> Result<Vec<(String, Bytes)>> {
    if env.as_map().is_none() && !env.items().is_empty() {
        return Err(Error::runtime("`env` is a table of names and values: env = { NAME = \"value\" }"));
    }
    let variables = env.as_map().into_iter().flatten().map(|(name, value)| match value {
        Value::Secret(secret) => Ok((name.clone(), secret.expose().clone())),
        other => Ok((name.clone(), plain_text(other, &format!("`env.{name}`"))?)),
    });
    variables.collect()
}
