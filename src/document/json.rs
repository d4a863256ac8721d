//! JSON, read with its keys in the order written, since that is the order of the hosts.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{DocumentNode, NodeKind};
use crate::value::Value;

pub fn parse(file: &str, text: &str) -> Result<DocumentNode, String> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let why = message.rsplit_once(" at line ").map_or(message.as_str(), |(why, _)| why);
        let why = super::likely_cause(text, error.line()).unwrap_or(why);
        format!("{file}:{}: this is not valid JSON: {why} (column {})", error.line(), error.column())
    })
}

impl<'de> Deserialize<'de> for DocumentNode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyKind).map(|kind| Self::new(0, kind))
    }
}

struct AnyKind;

impl<'de> Visitor<'de> for AnyKind {
    type Value = NodeKind;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<NodeKind, E> {
        Ok(NodeKind::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<NodeKind, E> {
        Ok(NodeKind::Scalar(flag.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<NodeKind, E> {
        Ok(NodeKind::Scalar(number.into()))
    }

    /// Lua has no integer this large, and a float would lose digits.
    fn visit_u64<E>(self, number: u64) -> Result<NodeKind, E> {
        Ok(NodeKind::Scalar(i64::try_from(number).map_or_else(|_| number.to_string().into(), Value::Int)))
    }

    fn visit_f64<E>(self, number: f64) -> Result<NodeKind, E> {
        Ok(NodeKind::Scalar(Value::Float(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<NodeKind, E> {
        Ok(NodeKind::Scalar(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<NodeKind, A::Error> {
        let items = std::iter::from_fn(|| access.next_element().transpose());
        Ok(NodeKind::List(items.collect::<Result<_, _>>()?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<NodeKind, A::Error> {
        let entries = std::iter::from_fn(|| access.next_entry().transpose());
        let entries: Vec<(String, DocumentNode)> = entries.collect::<Result<_, _>>()?;
        let mut seen = HashSet::new();
        if let Some((key, _)) = entries.iter().find(|(key, _)| !seen.insert(key)) {
            return Err(A::Error::custom(format!("the key `{}` is given twice", key.escape_debug())));
        }
        Ok(match &entries[..] {
            [(key, DocumentNode { kind: NodeKind::Scalar(text), .. })] if key == "__ansible_vault" => {
                NodeKind::Vault(text.clone())
            }
            [(key, node)] if key == "__ansible_unsafe" => NodeKind::Verbatim(node.clone().into()),
            _ => NodeKind::Map(entries.into()),
        })
    }
}
