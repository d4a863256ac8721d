//! Inventories and data files written in Lua.

mod helpers;
mod table;

use std::path::Path;
use std::sync::Arc;

use mlua::{FromLua, Lua};

use super::draft::Draft;
use super::files;
use crate::ansible::Project;
use crate::lua::{Controller, describe, load_file, new_state, timed};
use crate::value::Value;

pub fn read(path: &Path, controller: &Arc<Controller>, project: &Arc<Project>) -> Result<Draft, String> {
    let (text, folder) = (files::read(path)?, path.parent().unwrap_or(path));
    // Paths in an inventory start beside it, so that it means the same with any script.
    let is_shared = controller.folder().canonicalize().ok() == Path::new(".").join(folder).canonicalize().ok();
    let controller = if is_shared { controller.clone() } else { controller_beside(path, controller) };
    let (lua, returned) = evaluate(path, &controller, project)?;
    let mut draft = Draft::new(path.display().to_string(), folder.to_owned());
    table::read(&mut draft, &lua, returned, &text)?;
    helpers::take_warnings(&lua).into_iter().for_each(|warning| draft.warn(warning));
    Ok(draft)
}

pub fn read_data(path: &Path, controller: &Controller, project: &Project) -> Result<Value, String> {
    let (lua, returned) = evaluate(path, &controller_beside(path, controller), project)?;
    if returned.is_nil() {
        return Err(format!("{}: this file returns nothing; write `return {{ port = 80 }}`", path.display()));
    }
    Value::from_lua(returned, &lua).map_err(|error| format!("{}: {}", path.display(), table::reason(&error)))
}

fn controller_beside(path: &Path, controller: &Controller) -> Arc<Controller> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    controller.another(folder.unwrap_or(Path::new(".")).to_owned())
}

fn evaluate(path: &Path, controller: &Arc<Controller>, project: &Project) -> Result<(Lua, mlua::Value), String> {
    let run = || {
        let lua = new_state(controller)?;
        helpers::install(&lua, controller, &project.vaults)?;
        let path = controller.folder().join(path.file_name().unwrap_or_default());
        let file = load_file(&lua, &path)?;
        let returned = timed(&lua, || file.call(()))?;
        Ok((lua, returned))
    };
    run().map_err(|error| without_passwords(&describe(controller, &error, None)))
}

/// An error quotes its source line, and a password there is not known as a secret until the file has run.
fn without_passwords(message: &str) -> String {
    let is_safe = |(place, line): &(usize, &str)| *place == 0 || !line.contains("_password");
    let safe: Vec<_> = message.lines().enumerate().take_while(is_safe).map(|(_, line)| line).collect();
    let is_cut = safe.len() < message.lines().count();
    let message = safe.join("\n");
    message.split_once(" near ").filter(|_| is_cut).map_or(message.as_str(), |(cause, _)| cause).to_owned()
}
