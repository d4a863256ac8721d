//! The data that passes between inventories, scripts, facts and reports.

mod address;
mod content;
mod deferred;
mod derived;
mod diff;
mod json;
mod map;
mod mask;
mod packed;
mod private_key;
mod secret;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;

pub use address::holds_login;
pub use content::{Content, Digest, LARGEST_SEARCHED};
pub use deferred::{Deferred, FactReader};
pub use derived::Derivation;
pub use diff::Diff;
pub use map::Map;
pub use mask::{
    Author, is_known_secret, knows_secrets, learn_addresses, learn_document, learn_number, learn_revealed,
    learn_variable, learn_wrapped, quotes_private_number, quotes_secret, redact, redact_by, redact_diff,
    surely_quotes_secret, without_quotes_from,
};
pub use packed::Packed;
pub use private_key::{holds_private_key, sets_password, without_private_keys};
pub use secret::Secret;

/// Immutable, and cheap to clone.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// Nothing is there.
    #[default]
    Nil,
    /// A document says `null`. Only a `match` tells it from `Nil`, since scripts and stored digests do not.
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Bytes, since neither Lua strings nor files need be UTF-8.
    Text(Bytes),
    List(Arc<Vec<Value>>),
    Map(Arc<Map>),
    Unknown(Unknown),
    Secret(Secret),
    Content(Content),
    /// The accessors, such as `get` and `as_str`, do not look inside; call `resolve` first.
    Deferred(Deferred),
}

/// A value that only execution gives. Each equals itself alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown(u64);

impl Unknown {
    pub const LABEL: &str = "(known after execution)";

    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub fn number(self) -> u64 {
        self.0
    }
}

impl Value {
    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Text(Bytes::copy_from_slice(text.as_ref()))
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(Arc::new(items.into_iter().collect()))
    }

    /// Nil entries are left out, as Lua would leave them.
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        let present = entries.into_iter().filter(|(_, value)| !value.is_nil());
        Self::Map(Arc::new(present.map(|(key, value)| (key.into(), value)).collect()))
    }

    /// A map's entry; nil for a missing key, and for anything but a map.
    pub fn get(&self, key: &str) -> &Value {
        self.as_map().and_then(|map| map.get(key)).unwrap_or(&Value::Nil)
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil | Self::Null)
    }

    pub fn is_truthy(&self) -> bool {
        !matches!(self, Self::Nil | Self::Null | Self::Bool(false))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    pub fn as_bytes(&self) -> Option<&Bytes> {
        match self {
            Self::Text(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        std::str::from_utf8(self.as_bytes()?).ok()
    }

    pub fn as_path(&self) -> Option<&Path> {
        Some(Path::new(OsStr::from_bytes(self.as_bytes()?)))
    }

    pub fn path(path: &Path) -> Self {
        Self::text(path.as_os_str().as_bytes())
    }

    /// Text, a secret or content, as a file would hold it.
    pub fn to_content(&self) -> Option<Content> {
        match self {
            Self::Text(bytes) => Some(Content::from_bytes(bytes.clone())),
            Self::Secret(secret) => Some(Content::from_bytes(secret.expose().clone()).into_secret()),
            Self::Content(content) => Some(content.clone()),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match self {
            Self::Map(map) => Some(map),
            _ => None,
        }
    }

    /// A list's items. A lone value is a list of one; nil and Lua's `{}` are empty.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::List(items) => items,
            Self::Nil | Self::Null => &[],
            Self::Map(map) if map.is_empty() => &[],
            lone => std::slice::from_ref(lone),
        }
    }

    /// Whether this value, or any inside it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self)
            || match self {
                Self::List(items) => items.iter().any(|item| item.any(test)),
                Self::Map(map) => map.values().any(|item| item.any(test)),
                Self::Deferred(deferred) => deferred.resolve().is_ok_and(|value| value.any(test)),
                _ => false,
            }
    }

    pub fn holds_secret(&self) -> bool {
        self.any(&|value| match value {
            Self::Secret(_) => true,
            Self::Content(content) => content.is_secret(),
            _ => false,
        })
    }

    pub fn holds_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Self::Unknown(_)))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Deferred(_), _) | (_, Self::Deferred(_)) => self.resolve() == other.resolve(),
            (Self::Nil | Self::Null, Self::Nil | Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), b) | (b, Self::Float(a)) => Some(*a) == b.as_float(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Self::Map(a), Self::Map(b)) => Arc::ptr_eq(a, b) || a == b,
            // Lua writes both as `{}`.
            (Self::List(list), Self::Map(map)) | (Self::Map(map), Self::List(list)) => {
                list.is_empty() && map.is_empty()
            }
            (Self::Unknown(a), Self::Unknown(b)) => a == b,
            (Self::Secret(a), Self::Secret(b)) => a == b,
            (Self::Content(a), Self::Content(b)) => a == b,
            _ => false,
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(Arc::new(map))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}
