//! Jinja and vault values, which are worked out only when they are used.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::ansible::{Closed, Expression, Vaults, holds_jinja, is_vault, secret_text};
use crate::document::{DocumentNode, NodeKind};
use crate::inventory::files;
use crate::inventory::target::is_password;
use crate::value::{Map, Secret, Value, learn_document};

/// Each is one of a few common words, which as a secret would be masked in all output.
const NEVER_SECRET: [&str; 7] = [
    "ansible_become",
    "ansible_become_method",
    "ansible_connection",
    "ansible_group_priority",
    "ansible_host_key_checking",
    "ansible_ssh_host_key_checking",
    "state_dir",
];

/// How Ansible lists each value that we hold in another form, so that `deploy hosts` can do the same.
/// A value is known by its address, and is kept here so that no other gets that address.
#[derive(Default)]
pub struct Originals {
    values: HashMap<usize, (Value, Value)>,
    vaults: Arc<Vaults>,
    /// The file that is being read is a vault.
    pub is_in_vault: bool,
    /// It is a `--data-file`, whose braces are Jinja only for a host that has a key which they name.
    pub is_in_data_file: bool,
}

impl Originals {
    pub fn new(vaults: Arc<Vaults>) -> Self {
        Self { vaults, ..Self::default() }
    }

    /// The text of the file whose values come next, or why it is a vault that stays closed.
    pub fn read(&mut self, path: &Path) -> Result<Result<String, Closed>, String> {
        tracing::info!("reading {}", path.display());
        let text = files::read(path)?;
        self.is_in_vault = is_vault(text.as_bytes());
        if !self.is_in_vault {
            return Ok(Ok(text));
        }
        Ok(self.vaults.open(&text.into()).and_then(|bytes| crate::text::decode(&bytes).map_err(Closed::Failed)))
    }

    /// The value of `key`, written at `place` in a file of Ansible's.
    pub fn adopt(&mut self, place: &str, key: &str, value: Value) -> Value {
        let may_be_jinja = |text: &&str| holds_jinja(text) && !(self.is_in_data_file && is_password(key));
        match &value {
            Value::Text(_) if let Some(text) = value.as_str().filter(may_be_jinja) => {
                let mut expression = Expression::new(place, key, text);
                expression.is_secret = is_password(key) || self.is_secret(key);
                expression.may_be_text = self.is_in_data_file;
                expression.is_hidden = expression.is_secret && !is_expression(text);
                let is_hidden = expression.is_hidden || self.is_secret(key);
                self.stand_in(expression.into_value(), if is_hidden { Secret::LABEL.into() } else { value })
            }
            Value::List(items) => {
                let items = items.iter().map(|item| self.adopt(place, key, item.clone()));
                Value::list(items)
            }
            Value::Map(map) => {
                let mut map = Map::clone(map);
                map.iter_mut().for_each(|(key, item)| *item = self.adopt(place, key, item.clone()));
                map.into()
            }
            _ => self.literal(key, value),
        }
    }

    pub fn adopt_node(&mut self, file: &str, key: &str, node: &DocumentNode) -> Value {
        match &node.kind {
            NodeKind::Scalar(value) if !value.as_str().is_some_and(holds_jinja) => self.literal(key, value.clone()),
            NodeKind::Scalar(value) => self.adopt(&node.place(file), key, value.clone()),
            NodeKind::List(items) => {
                let items = items.iter().map(|item| self.adopt_node(file, key, item));
                Value::list(items)
            }
            NodeKind::Map(entries) => self.adopt_entries(file, entries).into(),
            NodeKind::Vault(text) => {
                let value = self.vaults.value(&node.place(file), key, text.as_bytes().cloned().unwrap_or_default());
                self.stand_in(value, Value::map([("__ansible_vault", text.clone())]))
            }
            NodeKind::Verbatim(node) => match self.literal(key, node.to_value(file)) {
                Value::Text(text) if !text.is_empty() && !self.is_in_data_file => {
                    self.stand_in(Value::Text(text.clone()), Value::map([("__ansible_unsafe", Value::Text(text))]))
                }
                value => value,
            },
        }
    }

    pub fn adopt_entries(&mut self, file: &str, entries: &[(String, DocumentNode)]) -> Map {
        crate::document::map_of(entries, |key, node| self.adopt_node(file, key, node))
    }

    fn is_secret(&self, key: &str) -> bool {
        self.is_in_vault && !NEVER_SECRET.contains(&key)
    }

    /// In a vault text becomes a secret. A number or a switch keeps its type, and is left out of listings.
    fn literal(&mut self, key: &str, value: Value) -> Value {
        match &value {
            _ if !self.is_in_vault => value,
            Value::List(items) => Value::list(items.iter().map(|item| self.literal(key, item.clone()))),
            Value::Map(map) => {
                let mut map = Map::clone(map);
                map.iter_mut().for_each(|(key, item)| *item = self.literal(key, item.clone()));
                map.into()
            }
            _ if !self.is_secret(key) => value,
            Value::Text(text) if !text.is_empty() => Value::Secret(secret_text(key, text.clone())),
            Value::Int(_) | Value::Float(_) | Value::Bool(_) => {
                learn_document(key, &value.to_string().parse().unwrap_or_default());
                self.stand_in(Value::deferred(move || Ok(value.clone())), Secret::LABEL.into())
            }
            _ => value,
        }
    }

    /// Takes over what another has read.
    pub fn extend(&mut self, other: &Self) {
        self.values.extend(other.values.clone());
    }

    fn stand_in(&mut self, value: Value, original: Value) -> Value {
        self.values.extend(address(&value).map(|address| (address, (value.clone(), original))));
        value
    }

    pub fn restore(&self, value: &Value) -> Value {
        match value {
            _ if self.values.is_empty() => value.clone(),
            Value::List(items) => Value::list(items.iter().map(|item| self.restore(item))),
            Value::Map(map) => map.iter().map(|(key, item)| (key.clone(), self.restore(item))).collect::<Map>().into(),
            _ => address(value)
                .and_then(|address| self.values.get(&address))
                .map_or(value, |(_, original)| original)
                .clone(),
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
