//! `json`: keys in order, and nothing lost on the way.

use bytes::Bytes;
use mlua::{Error, IntoLua, Lua, Result, Table};
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::{check_options, define, exposed};
use crate::lua::state;
use crate::lua::values::list_marker;
use crate::value::{Derivation, Secret, Unknown, Value, is_known_secret, knows_secrets, learn_document};

const WIDEST_INDENT: usize = 16;

pub fn build(lua: &Lua) -> Result<Table> {
    let table = lua.create_table()?;
    table.raw_set("null", mlua::Value::NULL)?;
    define(lua, &table, "encode", encode)?;
    define(lua, &table, "decode", decode)?;
    define(lua, &table, "list", |lua, items: Option<Table>| {
        let items = items.map_or_else(|| lua.create_table(), Ok)?;
        crate::lua::lazy::fill(&items)?;
        items.set_metatable(Some(list_marker(lua)?))?;
        Ok(items)
    })?;
    Ok(table)
}

fn encode(lua: &Lua, (value, options): (Value, Value)) -> Result<Value> {
    let indent = indent_option(&options, "json.encode", 0)?;
    encode_with(lua, &value, |json| {
        indent.map_or_else(|| Ok(json.to_string()), |width| indented(json, width)).map_err(Error::external)
    })
}

/// The one option of the encoder `function`.
pub(super) fn indent_option(options: &Value, function: &str, least: usize) -> Result<Option<usize>> {
    check_options(options, function, &["indent"])?;
    let given = options.get("indent");
    let width = given.as_int().and_then(|width| usize::try_from(width).ok());
    match width.filter(|width| (least..=WIDEST_INDENT).contains(width)) {
        None if !given.is_nil() => {
            Err(Error::runtime(format!("`indent` is a number of spaces, from {least} up to {WIDEST_INDENT}")))
        }
        width => Ok(width),
    }
}

/// The text that `write` makes of a value, as a secret if that holds one.
pub(super) fn encode_with(lua: &Lua, value: &Value, write: impl Fn(&Json) -> Result<String>) -> Result<Value> {
    if value.holds_unknown() {
        return Ok(Value::Unknown(Unknown::fresh()));
    }
    let mut json = to_json(value).map_err(Error::runtime)?;
    let text = write(&json)?;
    if knows_secrets() {
        let mut derivation = Derivation::default();
        fill(&mut json, &mut derivation);
        derivation.learn(std::slice::from_ref(&text), || Some(vec![write(&json).ok()?]));
    }
    Ok(if value.holds_secret() { Value::Secret(Secret::made_in(lua, &[text.as_bytes()])?) } else { text.into() })
}

fn fill(json: &mut Json, derivation: &mut Derivation) {
    match json {
        Json::String(text) => *text = derivation.argument(text),
        Json::Array(items) => items.iter_mut().for_each(|item| fill(item, derivation)),
        Json::Object(map) => map.values_mut().for_each(|item| fill(item, derivation)),
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
    }
}

pub fn indented(json: &impl Serialize, width: usize) -> serde_json::Result<String> {
    let (mut text, indent) = (Vec::new(), " ".repeat(width));
    json.serialize(&mut Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(indent.as_bytes())))?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Unlike `Value`'s own serialisation, which is for reports, this keeps secrets.
pub fn to_json(value: &Value) -> std::result::Result<Json, String> {
    let text = |bytes: &Bytes| {
        let text = std::str::from_utf8(bytes);
        text.map(Json::from).map_err(|_| "JSON cannot hold text that is not UTF-8".to_owned())
    };
    match value {
        Value::Nil | Value::Null | Value::Unknown(_) => Ok(Json::Null),
        Value::Bool(flag) => Ok((*flag).into()),
        Value::Int(number) => Ok((*number).into()),
        Value::Float(number) if number.is_finite() => Ok((*number).into()),
        Value::Float(number) => Err(format!("JSON cannot hold the number {number}")),
        Value::Text(bytes) => text(bytes),
        Value::Secret(secret) => text(secret.expose()),
        Value::Content(content) => text(&content.bytes().map_err(|error| error.to_string())?),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) if let Some(why) = map.doubt(None) => Err(why),
        Value::Map(map) => map.iter().map(|(key, item)| Ok((key.clone(), to_json(item)?))).collect(),
        Value::Deferred(deferred) => to_json(&deferred.resolve()?),
    }
}

fn decode(lua: &Lua, (text, options): (Value, Value)) -> Result<mlua::Value> {
    decode_with(lua, &text, &options, "json.decode", parse)
}

fn parse(text: &str) -> std::result::Result<Json, String> {
    serde_json::from_str(text).map_err(|error| format!("this text is not JSON: {error}"))
}

/// Decodes a text only for its errors. What a secret text holds must still become known as secret.
pub fn check(lua: &Lua, text: Value) -> Result<()> {
    let is_secret = text.as_bytes().is_none_or(|bytes| is_known_secret(bytes));
    let kept = |text: &str| parse(text).map(|json| if is_secret { json } else { Json::Null });
    decode_with(lua, &text, &Value::Nil, "json.decode", kept).map(drop)
}

/// What `parse` finds in a text, for the decoder `function`. All text from a secret is secret.
pub(super) fn decode_with(
    lua: &Lua,
    text: &Value,
    options: &Value,
    function: &str,
    parse: impl FnOnce(&str) -> std::result::Result<Json, String>,
) -> Result<mlua::Value> {
    check_options(options, function, &["keep_null"])?;
    let (bytes, secret) = (exposed(text, &format!("the argument of `{function}`"))?, text.holds_secret());
    let text = crate::text::decode(&bytes).map_err(|why| format!("`{function}` cannot read this text: {why}"));
    let json = text.and_then(|text| parse(&text));
    // A stand-in is no JSON, and to YAML it is a single word.
    if secret && matches!(json, Err(_) | Ok(Json::String(_))) && state::controller(lua)?.has_stand_ins() {
        state::controller(lua)?.look_into_secret();
        return Secret::decoded_stand_in().into_lua(lua);
    }
    let json = json.map_err(Error::runtime)?;
    if secret || is_known_secret(&bytes) {
        learn_document("", &json);
    }
    Decoder { lua, secret, keep_null: options.get("keep_null").is_truthy() }.field(&json)
}

struct Decoder<'a> {
    lua: &'a Lua,
    secret: bool,
    keep_null: bool,
}

impl Decoder<'_> {
    /// `json.null` is true in a condition, so null is nil wherever that leaves no hole in a list.
    fn field(&self, json: &Json) -> Result<mlua::Value> {
        if json.is_null() && !self.keep_null { Ok(mlua::Nil) } else { self.item(json) }
    }

    fn item(&self, json: &Json) -> Result<mlua::Value> {
        let lua = self.lua;
        match json {
            Json::Null => Ok(mlua::Value::NULL),
            Json::String(text) if self.secret => Secret::derived(text.clone()).into_lua(lua),
            Json::Array(items) => {
                let table = lua.create_table_with_capacity(items.len(), 0)?;
                items.iter().try_for_each(|item| table.raw_push(self.item(item)?))?;
                table.set_metatable(Some(list_marker(lua)?))?;
                table.into_lua(lua)
            }
            Json::Object(map) => {
                let table = lua.create_table_with_capacity(0, map.len())?;
                map.iter().try_for_each(|(key, item)| table.raw_set(key.as_str(), self.field(item)?))?;
                table.into_lua(lua)
            }
            scalar => Value::from(scalar.clone()).into_lua(lua),
        }
    }
}
