//! Filters that encode and decode.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::value::{Kwargs, Serde, ValueKind};
use minijinja::{Environment, Error, Value};
use percent_encoding::utf8_percent_encode;
use serde_json::Value as Json;
use sha2::Digest;

use super::data::unwrap;
use super::filters::{defined, entries, items};
use super::invalid;
use crate::document::{Typing, parse_yaml};
use crate::lua::helpers::json::{indented, to_json};
use crate::text::{IN_PATH, IN_QUERY};

type Result<T> = std::result::Result<T, Error>;

const WIDEST_INDENT: usize = 16;

pub fn register(environment: &mut Environment) {
    environment.add_filter("to_json", |value: &Value, options| write_json(value, options, None));
    environment.add_filter("to_nice_json", |value: &Value, options| write_json(value, options, Some(4)));
    environment.add_filter("to_yaml", to_yaml);
    environment.add_filter("to_nice_yaml", |value: &Value, options| write_yaml(&data(value)?, options, 4, false));
    environment.add_filter("from_json", from_json);
    environment.add_filter("from_yaml", from_yaml);
    environment.add_filter("b64encode", |text: String| BASE64_STANDARD.encode(text));
    environment.add_filter("b64decode", b64decode);
    environment.add_filter("quote", quote);
    environment.add_filter("urlencode", urlencode);
    environment.add_filter("hash", hash);
}

fn data(value: &Value) -> Result<Json> {
    to_json(&unwrap(value)?).map_err(invalid)
}

/// What the filters for JSON and YAML both take. `indent=none` puts JSON on one line.
fn indent(options: &Kwargs, least: usize, default: Option<usize>) -> Result<Option<usize>> {
    if options.get::<Option<bool>>("sort_keys")? == Some(false) {
        return Err(invalid("keys are always sorted; leave out `sort_keys=false`"));
    }
    match if options.has("indent") { options.get("indent")? } else { default } {
        Some(width) if !(least..=WIDEST_INDENT).contains(&width) => {
            Err(invalid(format!("`indent` is a number of spaces from {least} to {WIDEST_INDENT}")))
        }
        width => Ok(width),
    }
}

fn write_json(value: &Value, options: Kwargs, default_indent: Option<usize>) -> Result<String> {
    let (json, indent) = (data(value)?, indent(&options, 0, default_indent)?);
    let ensure_ascii = options.get::<Option<bool>>("ensure_ascii")?;
    options.assert_all_used()?;
    let text = match indent {
        Some(width) => indented(&json, width).map_err(|error| invalid(error.to_string()))?,
        None => on_one_line(&json),
    };
    Ok(if ensure_ascii == Some(true) { escape_non_ascii(&text) } else { text })
}

/// JSON has such characters only inside its strings. Python escapes DEL too.
fn escape_non_ascii(json: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(ascii @ ..0x7F) => char::from(ascii).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect()
}

/// With Python's spaces, so that a file which Ansible wrote does not change.
fn on_one_line(json: &Json) -> String {
    match json {
        Json::Array(items) => format!("[{}]", items.iter().map(on_one_line).collect::<Vec<_>>().join(", ")),
        Json::Object(map) => {
            let entries = map.iter().map(|(key, item)| format!("{}: {}", Json::from(key.as_str()), on_one_line(item)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// A flat list or map stays on one line, since templates write `ports: {{ ports | to_yaml }}`.
fn to_yaml(value: &Value, options: Kwargs) -> Result<String> {
    let is_scalar = |json: &Json| !json.is_array() && !json.is_object();
    let json = data(value)?;
    let is_flat = match &json {
        Json::Array(items) => items.iter().all(is_scalar),
        Json::Object(map) => map.values().all(is_scalar),
        _ => false,
    };
    write_yaml(&json, options, 2, is_flat)
}

fn write_yaml(json: &Json, options: Kwargs, default_indent: usize, default_flow_style: bool) -> Result<String> {
    let mut layout = serde_saphyr::SerializerOptions::default();
    layout.indent_step = indent(&options, 2, None)?.unwrap_or(default_indent);
    let width = options.get::<Option<usize>>("width")?;
    let is_flow_style = options.get::<Option<bool>>("default_flow_style")?.unwrap_or(default_flow_style);
    options.assert_all_used()?;
    if is_flow_style && (json.is_array() || json.is_object()) {
        let line = on_one_line(json);
        if width.is_some_and(|width| line.chars().count() > width) {
            return Err(invalid("this line is longer than `width`; raise it, or add `default_flow_style=false`"));
        }
        return Ok(line + "\n");
    }
    layout.folded_wrap_chars = width.unwrap_or(layout.folded_wrap_chars);
    serde_saphyr::to_string_with_options(json, layout).map_err(|error| invalid(error.to_string()))
}

/// A host may repeat one field of a secret.
fn decoded(text: &str, document: Json) -> Value {
    if crate::value::is_known_secret(text.as_bytes()) {
        crate::value::learn_document("", &document);
    }
    Serde(document).into()
}

fn from_json(text: String) -> Result<Value> {
    let json = serde_json::from_str::<Json>(&text);
    json.map(|json| decoded(&text, json)).map_err(|error| invalid(format!("this text is not JSON: {error}")))
}

fn from_yaml(text: String) -> Result<Value> {
    const ORIGIN: &str = "from_yaml";
    let root = parse_yaml(ORIGIN, &text, Typing::Data).map_err(invalid)?;
    to_json(&root.to_value(ORIGIN)).map(|json| decoded(&text, json)).map_err(invalid)
}

fn b64decode(text: String) -> Result<String> {
    let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
    let bytes = bytes.map_err(|_| invalid("this text is not Base64"))?;
    String::from_utf8(bytes).map_err(|_| invalid("this Base64 does not hold UTF-8 text"))
}

/// One word for a shell, spelled as Python's `shlex.quote` does.
fn quote(text: String) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_@%+=:,./-".contains(letter);
    if !text.is_empty() && text.chars().all(is_plain) { text } else { format!("'{}'", text.replace('\'', r#"'"'"'"#)) }
}

/// Text as a part of a path; a map, or a list of pairs, as a query.
fn urlencode(value: &Value) -> Result<String> {
    let encode = |part: &Value, set| defined(part).map(|part| utf8_percent_encode(&part.to_string(), set).to_string());
    let pair = |pair: &Value| match &items(pair)?[..] {
        [key, item] => Ok(format!("{}={}", encode(key, IN_QUERY)?, encode(item, IN_QUERY)?).replace("%20", "+")),
        _ => Err(invalid("`urlencode` takes text, a map, or a list of pairs")),
    };
    let pairs = match value.kind() {
        ValueKind::Map => entries(value)?.into_iter().map(|(key, item)| vec![key, item].into()).collect(),
        ValueKind::Seq | ValueKind::Iterable => items(value)?,
        _ => return encode(value, IN_PATH),
    };
    Ok(pairs.iter().map(pair).collect::<Result<Vec<_>>>()?.join("&"))
}

fn hash(text: String, algorithm: Option<&str>) -> Result<String> {
    Ok(match algorithm.unwrap_or("sha1") {
        "sha1" => hex::encode(sha1::Sha1::digest(text)),
        "sha256" => hex::encode(sha2::Sha256::digest(text)),
        "sha384" => hex::encode(sha2::Sha384::digest(text)),
        "sha512" => hex::encode(sha2::Sha512::digest(text)),
        other => return Err(invalid(format!("there is no hash `{other}`; use sha1, sha256, sha384 or sha512"))),
    })
}
