//! Between a host's data and Python's objects.

use super::{Awaited, Context};
use crate::ansible::error::{Error, Result};
use crate::ansible::expression::Expression;
use crate::ansible::python::classes::{Group, Range};
use crate::ansible::python::{DEEPEST_VALUE, Dict, List, Object, Slot, operators};
use crate::value::{Author, Map, Secret, Value, redact_by};

impl Context {
    /// Text in it stays text, unless the inventory has marked it as Jinja.
    pub fn slot_of(&self, value: &Value) -> Slot {
        Slot::Ready(match value {
            Value::Nil | Value::Null => Object::None,
            Value::Bool(flag) => Object::Bool(*flag),
            Value::Int(number) => Object::Int((*number).into()),
            Value::Float(number) => Object::Float(*number),
            Value::Text(bytes) => text(bytes).into(),
            _ => {
                let (context, value) = (self.clone(), value.clone());
                return Slot::lazy(move || context.work_out(&value).into());
            }
        })
    }

    fn work_out(&self, value: &Value) -> Result<Object> {
        match value {
            _ if let Some(expression) = Expression::of(value, self.host()) => Ok(self.evaluate(&expression)),
            _ if let Some(awaited) = Awaited::of(value) => Ok(self.fact(&awaited.0)),
            Value::Deferred(deferred) => {
                Ok(self.note_source(deferred, self.slot_of(&deferred.resolve_with(&self.evaluation.facts)?).read()))
            }
            Value::List(items) => {
                self.paid_for(Object::List(List::of_slots(items.iter().map(|item| self.slot_of(item)))))
            }
            Value::Map(map) => {
                let entries = map
                    .in_written_order()
                    .map(|(key, item)| (self.slot_of(&map.typed_key(key)).read(), self.slot_of(item)));
                map.doubt(None)
                    .map_or_else(|| self.paid_for(Object::Dict(Dict::of_slots(entries))), |why| Err(why.into()))
            }
            Value::Unknown(unknown) => {
                self.note_unknown(*unknown);
                Err(Error::new("only execution gives this value"))
            }
            _ => {
                let content = value.to_content().ok_or_else(|| Error::new("internal error: this is no text"))?;
                if content.is_secret() {
                    self.note_secret_read();
                }
                text(&content.bytes().map_err(|error| error.to_string())?)
            }
        }
    }

    /// As Ansible hands a value out of a template: all of it read, tuples as lists, and without what is omitted.
    pub fn finished(&self, object: &Object) -> Result<Object> {
        self.finished_within(object, DEEPEST_VALUE)
    }

    fn finished_within(&self, object: &Object, depth: usize) -> Result<Object> {
        self.pay(1)?;
        let inner = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
        let is_kept = |item: &Object| !matches!(item, Object::Omit);
        Ok(match object.as_data().defined()? {
            _ if object.downcast::<Range>().is_some() => object.clone(),
            pair if object.downcast::<Group>().is_some() => {
                Object::foreign(Group(Object::tuple(self.finished_within(pair, inner)?.items()?)))
            }
            Object::List(items) | Object::Tuple(items) => {
                let items = items.items().into_iter().filter(is_kept).map(|item| self.finished_within(&item, inner));
                Object::List(items.collect::<Result<_>>()?)
            }
            Object::Dict(dict) => {
                let entries = dict.entries().into_iter().filter(|(_, item)| is_kept(item));
                let entries = entries.map(|(key, item)| Ok((key, self.finished_within(&item, inner)?)));
                Object::Dict(Dict::of_pairs(entries.collect::<Result<Vec<_>>>()?)?)
            }
            other => other.clone(),
        })
    }

    /// For a script. Text is secret if any secret went into it; in a list or a map, if it shows one.
    pub fn to_value(&self, object: &Object) -> Result<Value> {
        match self.finished(object)? {
            Object::Str(text) if self.has_read_secret() => Ok(Value::Secret(Secret::derived(text.to_string()))),
            finished => self.value_of(&finished),
        }
    }

    fn value_of(&self, object: &Object) -> Result<Value> {
        Ok(match object {
            Object::None => Value::Null,
            Object::Omit => Value::Nil,
            Object::Bool(flag) => Value::Bool(*flag),
            Object::Int(number) => {
                Value::Int((*number).try_into().map_err(|_| Error::new("this number needs more than 64 bits"))?)
            }
            Object::Float(number) => Value::Float(*number),
            _ if object.downcast::<Range>().is_some() => {
                return Err(Error::new("a variable cannot hold a range; `| list` makes it a list"));
            }
            _ if let Some(Group(pair)) = object.downcast() => self.value_of(pair)?,
            Object::List(items) | Object::Tuple(items) => {
                Value::list(items.items().iter().map(|item| self.value_of(item)).collect::<Result<Vec<_>>>()?)
            }
            Object::Dict(dict) => {
                let entries =
                    dict.entries().into_iter().map(|(key, item)| Ok((key.text()?.to_string(), self.value_of(&item)?)));
                let mut map = Map::ordered(entries.collect::<Result<Vec<_>>>()?);
                for key in dict.keys().iter().filter(|key| !matches!(key, Object::Str(_))) {
                    map.set_typed_key(&key.text()?, self.value_of(key)?);
                }
                map.into()
            }
            _ => match object.text()? {
                text if self.has_read_secret() && redact_by(Author::Host, &text) != *text => {
                    Value::Secret(Secret::derived(text.to_string()))
                }
                text => self.pay(text.len() / 64).map(|()| Value::from(&*text))?,
            },
        })
    }
}

fn text(bytes: &[u8]) -> Result<Object> {
    let not_text = |_| Error::new("this value is not UTF-8; upload such bytes with `files.put`");
    std::str::from_utf8(bytes).map(Object::from).map_err(not_text)
}
