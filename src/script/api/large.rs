//! Spares making a large fact, such as all packages, anew for each operation that observes it.

use std::collections::HashMap;
use std::sync::Arc;

use mlua::{IntoLua, Lua};
use parking_lot::Mutex;

use crate::lua::Listing;
use crate::value::Value;

/// The latest result for each fact, with what it was made from.
pub struct Latest<T>(Mutex<HashMap<Arc<str>, (Value, T)>>);

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Latest<T> {
    pub fn get_or_make<E>(&self, key: &Arc<str>, input: Value, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if let Some((_, known)) = self.0.lock().get(key).filter(|(earlier, _)| *earlier == input) {
            return Ok(known.clone());
        }
        let made = make()?;
        self.0.lock().insert(key.clone(), (input, made.clone()));
        Ok(made)
    }
}

#[derive(Default)]
pub struct LargeFacts {
    pub derived: Latest<Value>,
    tables: Latest<mlua::Value>,
}

impl LargeFacts {
    pub fn forget_tables(&self) {
        self.tables.0.lock().clear();
    }

    pub fn table(&self, lua: &Lua, key: &Arc<str>, value: &Value) -> mlua::Result<mlua::Value> {
        self.tables.get_or_make(key, value.clone(), || Listing(value.clone()).into_lua(lua))
    }
}
