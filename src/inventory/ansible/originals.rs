//! Jinja and vault values, which are worked out only when they are used.

use std::collections::HashMap;

use crate::ansible::{Expression, holds_jinja};
use crate::document::{DocumentNode, NodeKind, VAULT_ADVICE};
use crate::inventory::target::is_password;
use crate::value::{Map, Secret, Value};

/// How Ansible lists each value that we hold in another form, so that `deploy hosts` can do the same.
/// A value is known by its address, and is kept here so that no other gets that address.
#[derive(Default)]
pub struct Originals(HashMap<usize, (Value, Value)>);

impl Originals {
    /// The value of `key`, written at `place` in a file of Ansible's.
    pub fn adopt(&mut self, place: &str, key: &str, value: Value) -> Value {
        match &value {
            Value::Text(_) if let Some(text) = value.as_str().filter(|text| holds_jinja(text)) => {
                let mut expression = Expression::new(place, key, text);
                expression.is_secret = is_password(key);
                let original = if is_password(key) && !value.as_str().is_some_and(is_expression) {
                    Secret::LABEL.into()
                } else {
                    value
                };
                self.stand_in(expression.into_value(), original)
            }
            Value::List(items) => {
                let items = items.iter().map(|item| self.adopt(place, key, item.clone()));
                Value::list(items)
            }
            Value::Map(map) => {
                let entries =
                    map.in_written_order().map(|(key, item)| (key.clone(), self.adopt(place, key, item.clone())));
                Map::ordered(entries).into()
            }
            _ => value,
        }
    }

    pub fn adopt_node(&mut self, file: &str, key: &str, node: &DocumentNode) -> Value {
        match &node.kind {
            NodeKind::Scalar(value) if !value.as_str().is_some_and(holds_jinja) => value.clone(),
            NodeKind::Scalar(value) => self.adopt(&node.place(file), key, value.clone()),
            NodeKind::List(items) => {
                let items = items.iter().map(|item| self.adopt_node(file, key, item));
                Value::list(items)
            }
            NodeKind::Map(entries) => self.adopt_entries(file, entries).into(),
            NodeKind::Vault(text) => self.stand_in(
                Value::unusable(format!("{}: `{key}` {VAULT_ADVICE}", node.place(file))),
                Value::map([("__ansible_vault", text.clone())]),
            ),
            NodeKind::Verbatim(node) => match node.to_value(file) {
                Value::Text(text) if !text.is_empty() => {
                    self.stand_in(Value::Text(text.clone()), Value::map([("__ansible_unsafe", Value::Text(text))]))
                }
                value => value,
            },
        }
    }

    pub fn adopt_entries(&mut self, file: &str, entries: &[(String, DocumentNode)]) -> Map {
        crate::document::map_of(entries, |key, node| self.adopt_node(file, key, node))
    }

    fn stand_in(&mut self, value: Value, original: Value) -> Value {
        self.0.extend(address(&value).map(|address| (address, (value.clone(), original))));
        value
    }

    pub fn restore(&self, value: &Value) -> Value {
        match value {
            _ if let Some(text) = Expression::text_of(value) => text,
            Value::List(items) => Value::list(items.iter().map(|item| self.restore(item))),
            Value::Map(map) => map.iter().map(|(key, item)| (key.clone(), self.restore(item))).collect::<Map>().into(),
            _ => {
                address(value).and_then(|address| self.0.get(&address)).map_or(value, |(_, original)| original).clone()
            }
        }
    }
}

fn address(value: &Value) -> Option<usize> {
    match value {
        Value::Deferred(deferred) => Some(deferred.address()),
        Value::Text(text) => Some(text.as_ptr().addr()),
        _ => None,
    }
}

/// `{{ vault_password }}`, which names a password and holds none.
fn is_expression(text: &str) -> bool {
    let inside = text.strip_prefix("{{").and_then(|text| text.strip_suffix("}}"));
    inside.is_some_and(|name| name.trim().chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter)))
}
