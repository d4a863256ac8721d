//! `lists`: searches and edits a fact's list where it lies, so that Lua gets only the items that it asks for.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use mlua::{Error, Function, Lua, Result, Table};
use parking_lot::Mutex;

use super::listing::{Listing, note_made};
use crate::value::{Map, Value};
use crate::work;

pub fn build(lua: &Lua) -> Result<Table> {
    lua.create_table_from([
        ("finder", lua.create_function(finder)?),
        ("with", lua.create_function(with)?),
        ("without", lua.create_function(without)?),
    ])
}

/// The keys that a finder has worked out. A map is known by its address, which its `Weak` keeps from being used again.
#[derive(Default)]
struct Keys {
    of_texts: HashMap<Bytes, Value>,
    of_maps: HashMap<usize, (Weak<Map>, Value)>,
    /// How many maps were still there at the last count.
    alive: usize,
}

impl Keys {
    fn get(&self, item: &Value) -> Option<&Value> {
        match item {
            Value::Text(text) => self.of_texts.get(text),
            Value::Map(map) => self.of_maps.get(&Arc::as_ptr(map).addr()).map(|(_, key)| key),
            _ => None,
        }
    }

    fn add(&mut self, item: &Value, key: Value) {
        match item {
            Value::Text(text) => drop(self.of_texts.insert(text.clone(), key)),
            Value::Map(map) => drop(self.of_maps.insert(Arc::as_ptr(map).addr(), (Arc::downgrade(map), key))),
            _ => {}
        }
        if self.of_maps.len() > 2 * self.alive {
            self.of_maps.retain(|_, (map, _)| map.strong_count() > 0);
            self.alive = self.of_maps.len();
        }
    }
}

fn finder(lua: &Lua, key_of: Option<Function>) -> Result<Function> {
    let keys = Mutex::new(Keys::default());
    lua.create_function(move |lua, (all, wanted): (Value, Value)| {
        let has_key = |item: &Value| {
            let Some(key_of) = &key_of else { return Ok(*item == wanted) };
            if let Some(key) = keys.lock().get(item) {
                return Ok(*key == wanted);
            }
            let key: Value = key_of.call(Listing(item.clone()))?;
            keys.lock().add(item, key.clone());
            Result::Ok(key == wanted)
        };
        let (mut found, mut places) = (Vec::new(), Vec::new());
        if let Some(map) = all.as_map().filter(|map| !map.is_empty()) {
            work::count_steps(map.len());
            for (name, item) in map {
                if has_key(item)? {
                    found.push(item.clone());
                    places.push(name.as_str().into());
                }
            }
        } else {
            for (item, place) in items(&all)?.iter().zip(1..) {
                if has_key(item)? {
                    found.push(item.clone());
                    places.push(Value::Int(place));
                }
            }
        }
        Ok((made(lua, found)?, made(lua, places)?))
    })
}

fn with(lua: &Lua, (list, new, place): (Value, Value, Option<usize>)) -> Result<Listing> {
    let old = items(&list)?;
    let halves = place.map_or(Some(old.len()), |place| place.checked_sub(1)).and_then(|at| old.split_at_checked(at));
    let (before, after) = halves.ok_or_else(|| Error::runtime("this list has no such position"))?;
    made(lua, [before, items(&new)?, after].concat())
}

fn without(lua: &Lua, (list, unwanted): (Value, Value)) -> Result<Listing> {
    let (unwanted, list) = (items(&unwanted)?, items(&list)?);
    work::count_steps(list.len() * unwanted.len().saturating_sub(1));
    made(lua, list.iter().filter(|item| !unwanted.contains(item)).cloned().collect())
}

fn made(lua: &Lua, items: Vec<Value>) -> Result<Listing> {
    note_made(lua, items.capacity() * size_of::<Value>())?;
    Ok(Listing(Value::List(items.into())))
}

fn items(list: &Value) -> Result<&[Value]> {
    if !matches!(list, Value::List(_)) && !list.as_map().is_some_and(|map| map.is_empty()) {
        return Err(Error::runtime("`lists` needs a list here"));
    }
    work::count_steps(list.items().len());
    Ok(list.items())
}
