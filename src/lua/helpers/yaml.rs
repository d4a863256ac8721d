//! `yaml`: read as a data file is, and written so that YAML 1.1 and 1.2 read the same.

use mlua::{Error, Lua, Result, Table};
use serde_saphyr::SerializerOptions;

use super::define;
use super::json::{decode_with, encode_with, indent_option, to_json};
use crate::document::{Typing, parse_yaml};
use crate::value::Value;

const LEAST_INDENT: usize = 2;

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    define(lua, &table, "encode", encode)?;
    define(lua, &table, "decode", decode)?;
    Ok(table)
}

fn encode(lua: &Lua, (value, options): (Value, Value)) -> Result<Value> {
    let mut layout = SerializerOptions::default();
    layout.indent_step = indent_option(&options, "yaml.encode", LEAST_INDENT)?.unwrap_or(LEAST_INDENT);
    // A folded line would hide a secret from the masks, and a value from `grep`.
    layout.folded_wrap_chars = usize::MAX;
    encode_with(lua, &value, |json| serde_saphyr::to_string_with_options(json, layout.clone()).map_err(Error::runtime))
}

fn decode(lua: &Lua, (text, options): (Value, Value)) -> Result<mlua::Value> {
    const ORIGIN: &str = "yaml.decode";
    let is_secret = text.holds_secret();
    decode_with(lua, &text, &options, ORIGIN, |text| {
        let root = parse_yaml(ORIGIN, text, Typing::Data);
        root.and_then(|root| to_json(&root.to_value(ORIGIN))).map_err(|why| {
            let placed = why.strip_prefix(ORIGIN).and_then(|rest| rest.strip_prefix(':')?.split_once(": "));
            let Some((line, why)) = placed else { return why };
            // The parser may quote what it stopped at.
            let why = if is_secret { "details hidden, since it is a secret" } else { why };
            format!("`{ORIGIN}` cannot read line {line} of this text: {why}")
        })
    })
}
