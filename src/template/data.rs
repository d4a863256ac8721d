//! Data as a template sees it. Nothing is copied until it is read, and each read is noted.

use std::sync::Arc;

use bytes::Bytes;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{Error, Value as Jinja};

use super::rendering::Rendering;
use super::{LARGEST_OUTPUT, MOST_ITEMS, TOO_LARGE, invalid};
use crate::value::{Map, Value};

pub fn wrap(value: &Value, rendering: &Arc<Rendering>) -> Jinja {
    match value {
        Value::Nil | Value::Null => Jinja::from(()),
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Text(bytes) => text(bytes, false, rendering),
        Value::Secret(secret) => text(secret.expose(), true, rendering),
        Value::Content(content) => match content.bytes() {
            Ok(bytes) => text(&bytes, content.is_secret(), rendering),
            Err(error) => rendering.unusable(&error.to_string()),
        },
        Value::List(items) => Jinja::from_object(List(items.clone(), rendering.clone())),
        Value::Map(map) => Jinja::from_object(MapObject(map.clone(), rendering.clone())),
        Value::Unknown(_) => {
            rendering.trace().used_unknown = true;
            Jinja::UNDEFINED
        }
        Value::Deferred(deferred) => match deferred.resolve_with(&rendering.facts) {
            Ok(value) => wrap(&value, rendering),
            Err(why) => rendering.unusable(&why),
        },
    }
}

pub fn is_view(value: &Jinja) -> bool {
    value.downcast_object_ref::<List>().is_some() || value.downcast_object_ref::<MapObject>().is_some()
}

fn text(bytes: &Bytes, is_secret: bool, rendering: &Rendering) -> Jinja {
    if is_secret {
        rendering.trace().secrets.insert(bytes.clone());
    }
    let not_text = |_| rendering.unusable("this value is not UTF-8; upload such bytes with `files.put`");
    std::str::from_utf8(bytes).map_or_else(not_text, Jinja::from)
}

#[derive(Debug)]
struct List(Arc<Vec<Value>>, Arc<Rendering>);

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, index: &Jinja) -> Option<Jinja> {
        Some(wrap(self.0.get(index.as_usize()?)?, &self.1))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.0.len())
    }
}

#[derive(Debug)]
struct MapObject(Arc<Map>, Arc<Rendering>);

impl Object for MapObject {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        // Keys that were numbers in YAML are text here.
        let key = key.as_str().map_or_else(|| key.to_string(), String::from);
        let found = self.0.get(&key).map(|value| wrap(value, &self.1));
        let found = found.or_else(|| Some(self.1.unusable(&self.0.doubt(Some(&key))?)));
        found.or_else(|| self.1.missed(&key, self.0.clone(), &[]))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        if let Some(why) = self.0.doubt(None) {
            self.1.unusable(&why);
        }
        Enumerator::Values(self.0.keys().map(|key| key.as_str().into()).collect())
    }
}

/// A deep copy that refuses anything undefined.
pub fn unwrap(value: &Jinja) -> Result<Value, Error> {
    copy(value, 0, &mut 0)
}

/// `size` adds up, since a list that holds another many times over is small in Jinja and vast as a copy.
fn copy(value: &Jinja, depth: usize, size: &mut usize) -> Result<Value, Error> {
    const DEEPEST: usize = 64;
    *size += LARGEST_OUTPUT / MOST_ITEMS + value.as_str().map_or(0, str::len);
    if *size > LARGEST_OUTPUT {
        return Err(invalid(TOO_LARGE));
    }
    if depth > DEEPEST {
        return Err(invalid(format!("this value holds itself, or is nested more than {DEEPEST} deep")));
    }
    Ok(match value.kind() {
        ValueKind::None => Value::Nil,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number if value.is_integer() => i64::try_from(value.clone())?.into(),
        ValueKind::Number => Value::Float(value.clone().try_into()?),
        ValueKind::String => value.as_str().into(),
        ValueKind::Seq | ValueKind::Iterable => Value::list(
            value.try_iter()?.checked().map(|item| copy(&item?, depth + 1, size)).collect::<Result<Vec<_>, _>>()?,
        ),
        ValueKind::Map => {
            let entries =
                value.try_iter()?.map(|key| Ok((key.to_string(), copy(&value.get_item(&key)?, depth + 1, size)?)));
            entries.collect::<Result<Map, Error>>()?.into()
        }
        ValueKind::Undefined => return Err(minijinja::ErrorKind::UndefinedError.into()),
        _ => return Err(invalid(format!("{value} cannot be used as data"))),
    })
}
