//! `--data-file`.

use std::path::Path;

use super::target::is_password;
use super::{ansible, files, lua};
use crate::ansible::{Expression, holds_jinja};
use crate::document::{self, DocumentNode, NodeKind, Typing};
use crate::lua::Controller;
use crate::value::{Map, Value};

pub fn read(path: &Path, controller: &Controller) -> Result<Map, String> {
    let (file, text) = (path.display().to_string(), files::read(path)?);
    let data = if text.trim().is_empty() {
        return Err(format!("{file} is empty; if it should set nothing, write `{{}}`"));
    } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("lua")) {
        with_jinja(&file, "", &lua::read_data(path, controller)?)
    } else if text.starts_with(ansible::VAULT_HEADER) {
        return Err(format!("{file}: this data {}", document::VAULT_ADVICE));
    } else {
        node_with_jinja(&file, "", &document::parse(path, &text, Typing::Data)?)
    };
    match data {
        Value::Map(map) => Ok(Map::clone(&map)),
        Value::Nil | Value::Null => Ok(Map::new()),
        _ => Err(format!("{file}: a data file maps keys to values, in JSON, in YAML or as the table that Lua returns")),
    }
}

fn node_with_jinja(file: &str, key: &str, node: &DocumentNode) -> Value {
    match &node.kind {
        NodeKind::Scalar(value) => with_jinja(&node.place(file), key, value),
        NodeKind::List(items) => Value::list(items.iter().map(|item| node_with_jinja(file, key, item))),
        NodeKind::Map(entries) => document::map_of(entries, |key, node| node_with_jinja(file, key, node)).into(),
        _ => node.to_value(file),
    }
}

/// Braces are Jinja only for a host that has a key which they name. Any others are another program's.
fn with_jinja(place: &str, key: &str, value: &Value) -> Value {
    match value {
        Value::List(items) => Value::list(items.iter().map(|item| with_jinja(place, key, item))),
        Value::Map(map) => Map::from_iter(map.iter().map(|(key, it)| (key.clone(), with_jinja(place, key, it)))).into(),
        _ if let Some(text) = value.as_str().filter(|text| holds_jinja(text) && !is_password(key)) => {
            let mut expression = Expression::new(place, key, text);
            expression.may_be_text = true;
            expression.into_value()
        }
        _ => value.clone(),
    }
}
