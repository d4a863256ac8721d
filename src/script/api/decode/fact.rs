//! Facts, families of them, and `fs.lookup`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};
use std::sync::Arc;

use mlua::{Error, FromLua, Lua, Result, Table};

use super::fields::{Fields, decoded};
use crate::model::{ExpectedEntry, Fact, FileQuery, Selector};
use crate::shell::{Detail, Kind};
use crate::value::Value;

impl FromLua for Fact {
    fn from_lua(value: mlua::Value, _: &Lua) -> Result<Self> {
        fact(&value)
    }
}

fn fact(value: &mlua::Value) -> Result<Fact> {
    let fact = value.as_userdata().and_then(|data| data.borrow::<Fact>().ok());
    let expected = || format!("expected a fact, such as facts.server.os(), not a {}", value.type_name());
    fact.map(|fact| fact.clone()).ok_or_else(|| Error::runtime(expected()))
}

pub fn selector(value: &mlua::Value) -> Result<Selector> {
    if value.as_string().is_some_and(|text| *text == "everything") {
        return Ok(Selector::Everything);
    }
    let family = value.as_table().and_then(Table::metatable).map(|meta| meta.raw_get::<Option<String>>("family"));
    Ok(match family.transpose()?.flatten() {
        // To a script, `facts.files` is all that can be read of files.
        Some(name) => {
            Selector::Family { has_files: matches!(name.split('.').next(), Some("" | "files")), name: name.into() }
        }
        None => Selector::One(fact(value)?),
    })
}

pub fn lookup(path: &[u8], options: Option<&Table>) -> Result<Fact> {
    if path.is_empty() || path.contains(&0) {
        return Err(Error::runtime("a path must not be empty or hold a NUL byte"));
    }
    let fields = match options {
        Some(options) => Fields::of_table("fs.lookup", options, &["follow", "detail", "tree", "like"], false)?,
        None => Fields::of_data("fs.lookup", &Value::Nil),
    };
    let detail = fields.get("detail", "stat, sha256 or content", |detail| match detail.as_str()? {
        "stat" => Some(Detail::Stat),
        "sha256" => Some(Detail::Hash),
        "content" => Some(Detail::Content),
        _ => None,
    })?;
    let like = fields.lua::<Vec<Table>>("like", "a list of entries")?;
    Ok(Fact::File(Arc::new(FileQuery {
        path: OsStr::from_bytes(path).into(),
        follow: fields.is_true("follow")?,
        detail: detail.unwrap_or(Detail::Stat),
        tree: fields.is_true("tree")?,
        like: like.map(|like| decoded(like, expected_entry)).transpose()?,
    })))
}

fn expected_entry(entry: &Table) -> Result<ExpectedEntry> {
    // The last three come with an entry of `controller.tree`.
    let known = ["name", "type", "mode", "content", "target", "path", "size", "mtime"];
    let fields = Fields::of_table("an entry of `like`", entry, &known, false)?;
    let is_below = |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
    let name =
        fields.get("name", "a path below the folder", |name| name.as_path().filter(is_below).map(Path::to_owned))?;
    let kind = fields.get("type", "file, directory or link", |kind| match kind.as_str()? {
        "file" => Some(Kind::File),
        "directory" => Some(Kind::Directory),
        "link" => Some(Kind::Link),
        _ => None,
    })?;
    // A symbolic mode has no bits of its own to compare.
    let mode = fields.get("mode", "a number or text", |mode| match mode.as_str() {
        Some(text) => Some(u32::from_str_radix(text, 8).ok()),
        None => mode.as_int()?.try_into().ok().map(Some),
    })?;
    Ok(ExpectedEntry {
        name: fields.required("name", name)?,
        kind: fields.required("type", kind)?,
        mode,
        sha256: fields.content("content")?.and_then(|content| content.to_content()).map(|content| content.sha256()),
        target: fields.path("target")?,
    })
}
