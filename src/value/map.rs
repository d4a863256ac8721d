//! A map that is read in key order, and remembers the order in which a document wrote it.

use std::collections::{BTreeMap, HashSet, btree_map};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::Value;

const MAY_BE_SET: &str = " may be set in ";

/// The written order makes no difference to equality, nor to any method of the `BTreeMap` that this is.
#[derive(Clone, Debug, Default)]
pub struct Map {
    sorted: BTreeMap<String, Value>,
    /// Empty for a map that had no order, such as a Lua table. It may repeat a key, or hold one that was removed.
    written: Vec<String>,
    /// The keys that a document has as numbers, booleans or null.
    typed: Option<Arc<BTreeMap<String, Value>>>,
    /// A source of more entries that could not be read, with what to do about it.
    unread: Option<Arc<str>>,
}

impl Map {
    pub fn new() -> Self {
        Self::default()
    }

    /// Remembers the order of `entries`. A key that comes twice has its first place and its last value.
    pub fn ordered(entries: impl IntoIterator<Item = (String, Value)>) -> Self {
        let (written, sorted) = entries.into_iter().map(|(key, value)| (key.clone(), (key, value))).unzip();
        Self { sorted, written, ..Self::default() }
    }

    /// Stands for the entries of a `source` that could not be read. The text goes on from "`key` may be set in".
    pub fn of_unread(source: String) -> Self {
        Self { unread: Some(source.into()), ..Self::default() }
    }

    /// Why `key` cannot be taken as unset where the map lacks it. With no key, why the map cannot be used whole.
    pub fn doubt(&self, key: Option<&str>) -> Option<String> {
        let source = self.unread.as_ref()?;
        Some(key.map_or_else(|| format!("more keys{MAY_BE_SET}{source}"), |key| format!("`{key}`{MAY_BE_SET}{source}")))
    }

    /// Whether an error comes from a `doubt`.
    pub fn quotes_doubt(error: &str) -> bool {
        error.contains(MAY_BE_SET)
    }

    pub fn is_whole(&self) -> bool {
        self.unread.is_none()
    }

    /// Whether `collect` would make the same of its entries.
    pub(super) fn has_only_entries(&self) -> bool {
        self.written.is_empty() && self.typed.is_none() && self.is_whole()
    }

    /// A key as its document has it, which may be a number.
    pub fn typed_key(&self, key: &str) -> Value {
        self.typed.as_ref().and_then(|typed| typed.get(key).cloned()).unwrap_or_else(|| key.into())
    }

    pub fn set_typed_key(&mut self, key: &str, typed: Value) {
        Arc::make_mut(self.typed.get_or_insert_default()).insert(key.to_owned(), typed);
    }

    /// Whether merging it would change nothing.
    pub fn adds_nothing(&self) -> bool {
        self.is_empty() && self.is_whole()
    }

    /// The entries as they were written, then any others in key order.
    pub fn in_written_order(&self) -> impl Iterator<Item = (&String, &Value)> {
        let mut seen = HashSet::new();
        let keys = self.written.iter().chain(self.sorted.keys()).filter(move |key| seen.insert(*key));
        keys.filter_map(|key| self.sorted.get_key_value(key))
    }

    /// Like `extend`, but keeps the written order of `other` too, and what it could not read.
    pub fn merge(&mut self, other: &Self) {
        self.unread = other.unread.clone().or(self.unread.take());
        self.written.extend_from_slice(&other.written);
        self.sorted.extend(other.iter().map(|(key, value)| (key.clone(), value.clone())));
    }
}

impl Deref for Map {
    type Target = BTreeMap<String, Value>;

    fn deref(&self) -> &Self::Target {
        &self.sorted
    }
}

impl DerefMut for Map {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.sorted
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.sorted == other.sorted
    }
}

impl FromIterator<(String, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        Self { sorted: entries.into_iter().collect(), ..Self::default() }
    }
}

impl IntoIterator for Map {
    type Item = (String, Value);
    type IntoIter = btree_map::IntoIter<String, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.sorted.into_iter()
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a String, &'a Value);
    type IntoIter = btree_map::Iter<'a, String, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.sorted.iter()
    }
}
