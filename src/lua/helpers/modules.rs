//! Finds the file that `require` means.

use std::path::Path;

use mlua::{Error, Function, Lua, Result};

use super::NAMES;
use crate::lua::{load_file, state};

const STANDARD: [&str; 4] = ["string", "table", "math", "utf8"];

/// The module's file, from the script's folder.
pub fn find(lua: &Lua, name: String) -> Result<String> {
    let controller = state::controller(lua)?;
    let stem = if name.contains('/') { name.trim_start_matches("./").to_owned() } else { name.replace('.', "/") };
    let files = [format!("{stem}.lua"), format!("{stem}/init.lua")];
    if let Some(file) = files.iter().find(|file| controller.is_file(Path::new(file))) {
        return Ok(file.clone());
    }
    let advice = if let Some(stem) = name.strip_suffix(".lua") {
        format!("; leave out the extension: `require \"{stem}\"`")
    } else if NAMES.contains(&name.as_str()) || STANDARD.contains(&name.as_str()) {
        format!("; `{name}` is a global and needs no `require`")
    } else {
        controller.suggest_file(&controller.locate(Path::new(&files[0])))
    };
    Err(Error::runtime(format!("no module `{name}`: the script's folder has no {}{advice}", files.join(" or "))))
}

pub fn load(lua: &Lua, file: String) -> Result<Function> {
    load_file(lua, &state::controller(lua)?.locate(Path::new(&file)))
}
