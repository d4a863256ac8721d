//! `--data-file`.

use std::path::Path;

use super::{ansible, files, lua};
use crate::document::{self, Typing};
use crate::lua::Controller;
use crate::value::{Map, Value};

pub fn read(path: &Path, controller: &Controller) -> Result<Map, String> {
    let (file, text) = (path.display().to_string(), files::read(path)?);
    let data = if text.trim().is_empty() {
        return Err(format!("{file} is empty; if it should set nothing, write `{{}}`"));
    } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("lua")) {
        lua::read_data(path, controller)?
    } else if text.starts_with(ansible::VAULT_HEADER) {
        return Err(format!("{file}: this data {}", document::VAULT_ADVICE));
    } else {
        document::parse(path, &text, Typing::Data)?.to_value(&file)
    };
    match data {
        Value::Map(map) => Ok(Map::clone(&map)),
        Value::Nil | Value::Null => Ok(Map::new()),
        _ => Err(format!("{file}: a data file maps keys to values, in JSON, in YAML or as the table that Lua returns")),
    }
}
