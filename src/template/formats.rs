//! Filters that encode and decode.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::value::{Kwargs, Serde};
use minijinja::{Environment, Error, Value};
use serde_json::Value as Json;
use sha2::Digest;

use super::data::unwrap;
use super::invalid;
use crate::lua::helpers::json::{indented, to_json};

type Result<T> = std::result::Result<T, Error>;

const WIDEST_INDENT: usize = 16;

pub fn register(environment: &mut Environment) {
    environment.add_filter("to_json", |value: &Value, options| write_json(value, options, None));
    environment.add_filter("to_nice_json", |value: &Value, options| write_json(value, options, Some(4)));
    environment.add_filter("to_yaml", to_yaml);
    environment.add_filter("to_nice_yaml", |value: &Value, options| write_yaml(value, options, 4));
    environment.add_filter("from_json", |text: String| read("JSON", serde_json::from_str(&text)));
    environment.add_filter("from_yaml", |text: String| read("YAML", serde_saphyr::from_str(&text)));
    environment.add_filter("b64encode", |text: String| BASE64_STANDARD.encode(text));
    environment.add_filter("b64decode", b64decode);
    environment.add_filter("quote", quote);
    environment.add_filter("urlencode", urlencode);
    environment.add_filter("hash", hash);
}

fn data(value: &Value) -> Result<Json> {
    to_json(&unwrap(value)?).map_err(invalid)
}

fn indent(options: &Kwargs) -> Result<Option<usize>> {
    // These only change the layout, and templates written for Ansible pass them.
    for ignored in ["sort_keys", "ensure_ascii", "width", "default_flow_style"] {
        options.get::<Option<Value>>(ignored)?;
    }
    let indent = options.get::<Option<usize>>("indent")?;
    options.assert_all_used().map(|()| indent.map(|width| width.min(WIDEST_INDENT)))
}

fn write_json(value: &Value, options: Kwargs, default_indent: Option<usize>) -> Result<String> {
    let json = data(value)?;
    match indent(&options)?.or(default_indent) {
        Some(width) => indented(&json, width).map_err(|error| invalid(error.to_string())),
        None => Ok(on_one_line(&json)),
    }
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
    if is_flat && options.get::<Option<bool>>("default_flow_style")? != Some(false) {
        return indent(&options).map(|_| on_one_line(&json) + "\n");
    }
    write_yaml(value, options, 2)
}

fn write_yaml(value: &Value, options: Kwargs, default_indent: usize) -> Result<String> {
    let mut layout = serde_saphyr::SerializerOptions::default();
    layout.indent_step = indent(&options)?.unwrap_or(default_indent).max(2);
    serde_saphyr::to_string_with_options(&data(value)?, layout).map_err(|error| invalid(error.to_string()))
}

fn read(format: &str, parsed: std::result::Result<Json, impl std::fmt::Display>) -> Result<Value> {
    parsed.map(|json| Serde(json).into()).map_err(|error| invalid(format!("this text is not {format}: {error}")))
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

fn urlencode(text: String) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-~/".contains(&byte);
    text.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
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
