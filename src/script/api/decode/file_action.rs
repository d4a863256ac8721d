//! What `fs.write` and its like return.

use mlua::{Error, Result, Table};

use super::fields::Fields;
use crate::model::{FileActionSpec, FileVerb, Number, Ownership, WriteSource};
use crate::value::{Digest, Value};

const MODE: &str = "a number from `fs.mode` or `fs.lookup`, or octal text such as \"644\"";

/// The fields that an action takes, where `fs` holds the verb.
pub fn file_action_fields(verb: &str) -> Result<Vec<&'static str>> {
    let owner: &[&str] = &["uid", "gid", "user", "group"];
    let own: &[&[&str]] = match verb {
        "write" => &[&["content", "from", "sha256", "validate", "mode", "default_mode"], owner],
        "directory" | "attributes" => &[&["mode"], owner],
        "link" => &[&["target"], owner],
        "hard_link" => &[&["target"]],
        "touch" => &[&["mtime"]],
        "move" | "fetch" => &[&["to"]],
        "remove" => &[],
        _ => return Err(Error::runtime("expected a file action, such as fs.write { ... }")),
    };
    Ok([&["path", "follow"], &own.concat()[..]].concat())
}

/// One of a change's `leaves` only describes, and so need not know a file's content.
pub fn file_action(table: &Table, is_left: bool) -> Result<FileActionSpec> {
    let verb = table.get::<Option<String>>("fs")?.unwrap_or_default();
    let (owner, known) = (format!("fs.{verb}"), [file_action_fields(&verb)?, vec!["fs"]].concat());
    let fields = Fields::of_table(&owner, table, &known, false)?;
    let path = |name| fields.required(name, fields.path(name)?);
    let verb = match verb.as_str() {
        "write" => FileVerb::Write { source: write_source(&fields, is_left)?, validate: fields.text("validate")? },
        "directory" => FileVerb::Directory,
        "attributes" => FileVerb::Attributes,
        "link" => FileVerb::Link(path("target")?),
        "hard_link" => FileVerb::HardLink(path("target")?),
        "touch" if fields.is_unknown("mtime")? => FileVerb::Touch(None),
        "touch" => FileVerb::Touch(fields.integer("mtime", "a whole number of seconds")?),
        "move" => FileVerb::Move(path("to")?),
        "fetch" => FileVerb::Fetch(path("to")?),
        _ => FileVerb::Remove,
    };
    let follows =
        matches!(verb, FileVerb::Write { .. } | FileVerb::Attributes | FileVerb::Touch(_) | FileVerb::Fetch(_));
    Ok(FileActionSpec {
        verb,
        path: path("path")?,
        follow: fields.flag("follow")?.unwrap_or(follows),
        user: ownership(&fields, "uid", "user")?,
        group: ownership(&fields, "gid", "group")?,
        mode: if is_left && fields.is_unknown("mode")? { None } else { mode(&fields, "mode")? },
        default_mode: mode(&fields, "default_mode")?,
        is_left,
    })
}

fn mode(fields: &Fields, name: &str) -> Result<Option<u32>> {
    let is_octal = |text: &&str| text.len() >= 3 && text.bytes().all(|digit| digit.is_ascii_digit());
    fields.get(name, MODE, |value| {
        let bits = match value.as_str() {
            Some(text) => u32::from_str_radix(Some(text).filter(is_octal)?, 8).ok(),
            None => value.as_int()?.try_into().ok(),
        };
        bits.filter(|bits| *bits <= 0o7777)
    })
}

fn write_source(fields: &Fields, is_left: bool) -> Result<WriteSource> {
    if is_left && (fields.is_unknown("content")? || fields.is_unknown("sha256")?) {
        return Ok(WriteSource::Command(None));
    }
    let content = fields.content("content")?.and_then(|content| content.to_content());
    let sha256 = fields.get("sha256", "64 hexadecimal digits", |digest| Digest::from_hex(digest.as_bytes()?))?;
    match (content, fields.path("from")?, sha256) {
        (Some(content), None, None) => Ok(WriteSource::Content(content)),
        (None, Some(path), None) => Ok(WriteSource::HostFile(path)),
        (None, None, sha256) if is_left => Ok(WriteSource::Command(sha256)),
        _ => {
            Err(Error::runtime("fs.write needs either `content` or `from`; only in `leaves` may `sha256` replace them"))
        }
    }
}

/// The name is only shown, so without an id it would set nothing.
fn ownership(fields: &Fields, id: &str, name: &str) -> Result<Option<Ownership>> {
    let as_id = |id: &Value| match id {
        Value::Unknown(unknown) => Some(Number::Unknown(*unknown)),
        id => u32::try_from(id.as_int()?).ok().map(Number::from),
    };
    match (fields.get(id, "a number", as_id)?, fields.shown(name)?) {
        (None, Some(_)) => Err(Error::runtime(format!(
            "{}: `{name}` only names the `{id}` in output, so give that too; facts.server.{name} has it",
            fields.owner
        ))),
        (id, name) => Ok(id.map(|id| Ownership { id, name: name.map(Into::into) })),
    }
}
