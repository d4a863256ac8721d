//! `regex`: regular expressions that match in linear time.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use mlua::{Error, IntoLua, Lua, Result, Table};
use parking_lot::Mutex;
use regex::bytes::{Captures, Regex};

use super::{define, plain_text};
use crate::lua::limits;
use crate::value::Value;

const MOST_KEPT: usize = 512;

/// Compiled patterns, shared by all hosts.
pub struct Recent<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Recent<T> {
    pub fn get_or_compile(
        &self,
        pattern: &str,
        compile: impl FnOnce() -> std::result::Result<T, String>,
    ) -> std::result::Result<Arc<T>, String> {
        let mut kept = self.0.lock();
        if let Some(compiled) = kept.get(pattern) {
            return Ok(compiled.clone());
        }
        if kept.len() == MOST_KEPT {
            kept.clear();
        }
        let compiled = Arc::new(compile()?);
        kept.insert(pattern.to_owned(), compiled.clone());
        Ok(compiled)
    }
}

pub fn compile(pattern: &str) -> std::result::Result<Arc<Regex>, String> {
    static COMPILED: LazyLock<Recent<Regex>> = LazyLock::new(Recent::default);
    COMPILED.get_or_compile(pattern, || {
        Regex::new(pattern).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("bad regular expression `{pattern}`: {cause}")
        })
    })
}

/// What takes a match's place: `\1` and `\g<name>` are groups, as in sed and Python, and `$` is text.
pub struct Replacement(Vec<Piece>);

enum Piece {
    Byte(u8),
    Group(usize),
}

impl Replacement {
    pub fn parse(regex: &Regex, mut text: &[u8]) -> std::result::Result<Self, String> {
        let mut pieces = Vec::new();
        loop {
            let (piece, rest) = match text {
                [] => return Ok(Self(pieces)),
                [b'\\', digit @ b'0'..=b'9', rest @ ..] => (group(regex, &[*digit])?, rest),
                [b'\\', b'g', b'<', rest @ ..] if rest.contains(&b'>') => {
                    let mut parts = rest.splitn(2, |byte| *byte == b'>');
                    (group(regex, parts.next().unwrap_or_default())?, parts.next().unwrap_or_default())
                }
                [b'\\', b'n', rest @ ..] => (Piece::Byte(b'\n'), rest),
                [b'\\', b't', rest @ ..] => (Piece::Byte(b'\t'), rest),
                [b'\\', byte @ b'\\', rest @ ..] | [byte, rest @ ..] => (Piece::Byte(*byte), rest),
            };
            pieces.push(piece);
            text = rest;
        }
    }

    pub fn expand(&self, captures: &Captures) -> Vec<u8> {
        let mut text = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Byte(byte) => text.push(*byte),
                Piece::Group(index) => text.extend(captures.get(*index).map_or(&[][..], |found| found.as_bytes())),
            }
        }
        text
    }
}

fn group(regex: &Regex, name: &[u8]) -> std::result::Result<Piece, String> {
    let name = String::from_utf8_lossy(name);
    let index = name.parse().ok().or_else(|| regex.capture_names().position(|other| other == Some(&name)));
    let index = index.filter(|index| *index < regex.captures_len());
    index.map(Piece::Group).ok_or_else(|| format!("the replacement uses group {name}, which `{regex}` does not have"))
}

/// `text` with its first `limit` matches replaced, and how many those were.
pub fn replace_matches<E>(
    regex: &Regex,
    text: &[u8],
    limit: usize,
    mut replace: impl FnMut(&Captures, usize) -> std::result::Result<Vec<u8>, E>,
) -> std::result::Result<(Vec<u8>, usize), E> {
    let (mut result, mut copied, mut count) = (Vec::new(), 0, 0);
    for captures in regex.captures_iter(text).take(if limit == 0 { usize::MAX } else { limit }) {
        let whole = captures.get_match();
        result.extend(&text[copied..whole.start()]);
        result.extend(replace(&captures, result.len())?);
        (copied, count) = (whole.end(), count + 1);
    }
    result.extend(&text[copied..]);
    Ok((result, count))
}

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    define(lua, &table, "test", |_, arguments| prepare(arguments).map(|(regex, text)| regex.is_match(&text)))?;
    define(lua, &table, "match", |lua, arguments| {
        let (regex, text) = prepare(arguments)?;
        regex.captures(&text).map(|captures| captures_table(lua, &regex, &captures)).transpose()
    })?;
    define(lua, &table, "find_all", |lua, arguments| {
        let (regex, text) = prepare(arguments)?;
        list(lua, regex.captures_iter(&text).map(|captures| captures_table(lua, &regex, &captures)))
    })?;
    define(lua, &table, "split", |lua, arguments| {
        let (regex, text) = prepare(arguments)?;
        list(lua, regex.split(&text).map(|part| lua.create_string(part)))
    })?;
    define(lua, &table, "replace", replace)?;
    define(lua, &table, "escape", |_, text: Value| {
        Ok(regex::escape(&String::from_utf8_lossy(&plain_text(&text, "the text to escape")?)))
    })?;
    Ok(table)
}

fn prepare((pattern, text): (Value, Value)) -> Result<(Arc<Regex>, Bytes)> {
    let pattern = plain_text(&pattern, "the regular expression")?;
    let pattern = String::from_utf8_lossy(&pattern);
    let regex = compile(&pattern).map_err(Error::runtime)?;
    let text = plain_text(&text, "the text to search")?;
    // `.*` would stop at a byte that is not UTF-8, and so match half a line.
    let by_bytes = str::from_utf8(&text).is_err().then(|| compile(&format!("(?-u){pattern}")).ok()).flatten();
    Ok((by_bytes.unwrap_or(regex), text))
}

fn list(lua: &Lua, items: impl Iterator<Item = Result<impl IntoLua>>) -> Result<Table> {
    let table = lua.create_table()?;
    for item in items {
        limits::check(lua)?;
        table.raw_push(item?)?;
    }
    Ok(table)
}

/// A group that took no part is false, so that the groups after it keep their places.
fn captures_table(lua: &Lua, regex: &Regex, captures: &Captures) -> Result<Table> {
    let table = lua.create_table()?;
    for (index, (found, name)) in captures.iter().zip(regex.capture_names()).enumerate() {
        let value = found.map_or(Value::Bool(false), |found| Value::text(found.as_bytes()));
        table.raw_set(index, &value)?;
        name.map_or(Ok(()), |name| table.raw_set(name, &value))?;
    }
    Ok(table)
}

fn replace(lua: &Lua, arguments: (Value, Value, mlua::Value, Option<usize>)) -> Result<(Value, usize)> {
    let (pattern, text, replacement, limit) = arguments;
    let (regex, text) = prepare((pattern, text))?;
    let fixed = match &replacement {
        mlua::Value::Function(_) => Bytes::new(),
        other => plain_text(&lua.convert(other)?, "the replacement")?,
    };
    let fixed = Replacement::parse(&regex, &fixed).map_err(Error::runtime)?;
    let (result, count) = replace_matches(&regex, &text, limit.unwrap_or(0), |captures, size| {
        limits::make_room(lua, size)?;
        let Some(function) = replacement.as_function() else { return Ok(fixed.expand(captures)) };
        plain_text(&function.call(captures_table(lua, &regex, captures)?)?, "the replacement").map(Vec::from)
    })?;
    Ok((Value::Text(result.into()), count))
}
