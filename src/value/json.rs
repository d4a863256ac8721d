//! Values as people and programs read them. No secret passes through here.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::mask::{redact, redact_for_key};
use super::{Secret, Unknown, Value};

/// A value, and how its text is masked.
#[derive(Clone, Copy)]
struct Masked<'a>(&'a Value, fn(&str) -> Cow<'_, str>);

impl Value {
    /// As it is displayed, but masked in the one way that never changes, for keys that hosts keep.
    pub fn key_text(&self) -> String {
        Masked(self, redact_for_key).to_string()
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Masked(self, redact).serialize(serializer)
    }
}

impl Serialize for Masked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, mask) = *self;
        match value {
            Value::Nil | Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(_) | Value::Float(_) if mask(&self.to_string()) == Secret::LABEL => {
                serializer.serialize_str(Secret::LABEL)
            }
            Value::Int(number) => serializer.serialize_i64(*number),
            Value::Float(number) => serializer.serialize_f64(*number),
            Value::List(items) => serializer.collect_seq(items.iter().map(|item| Masked(item, mask))),
            Value::Map(map) => serializer.collect_map(map.iter().map(|(key, item)| (mask(key), Masked(item, mask)))),
            Value::Deferred(deferred) if let Ok(value) = deferred.resolve() => {
                Masked(&value, mask).serialize(serializer)
            }
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::Value::deserialize(deserializer).map(Self::from)
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => match number.as_i64() {
                Some(whole) => Self::Int(whole),
                None => number.as_f64().map_or(Self::Nil, Self::Float),
            },
            Json::String(text) => text.into(),
            Json::Array(items) => Self::list(items.into_iter().map(Self::from)),
            Json::Object(map) => {
                let entries = map.into_iter().map(|(key, item)| (key, item.into()));
                entries.collect::<super::Map>().into()
            }
        }
    }
}

/// Text as it is, anything else as JSON. A number alone is not masked, since this is also how it becomes text for a host.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Masked(self, redact).fmt(out)
    }
}

impl fmt::Display for Masked<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self(value, mask) = *self;
        match value {
            Value::Text(bytes) => out.write_str(&mask(&String::from_utf8_lossy(bytes))),
            Value::Int(number) => number.fmt(out),
            Value::Float(number) => serde_json::Value::from(*number).fmt(out),
            Value::Unknown(_) => out.write_str(Unknown::LABEL),
            Value::Secret(_) => out.write_str(Secret::LABEL),
            Value::Content(content) => content.fmt(out),
            Value::Deferred(deferred) => match deferred.resolve() {
                Ok(value) => Masked(&value, mask).fmt(out),
                Err(why) => write!(out, "({why})"),
            },
            _ => out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?),
        }
    }
}
