//! Values as people and programs read them. No secret passes through here.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Secret, Unknown, Value, redact};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Nil | Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::List(items) => items.serialize(serializer),
            Self::Map(map) => serializer.collect_map(map.iter().map(|(key, item)| (redact(key), item))),
            Self::Deferred(deferred) if let Ok(value) = deferred.resolve() => value.serialize(serializer),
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

/// Text as it is, anything else as JSON.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(bytes) => out.write_str(&redact(&String::from_utf8_lossy(bytes))),
            Self::Unknown(_) => out.write_str(Unknown::LABEL),
            Self::Secret(_) => out.write_str(Secret::LABEL),
            Self::Content(content) => content.fmt(out),
            Self::Deferred(deferred) => match deferred.resolve() {
                Ok(value) => value.fmt(out),
                Err(why) => write!(out, "({why})"),
            },
            _ => out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?),
        }
    }
}
