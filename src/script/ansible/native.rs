//! The Rust functions behind the front end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mlua::{Error, Lua, Result, Table};
use rust_embed::Embed;

use super::evaluator::Evaluator;
use crate::ansible::{Awaited, Config, split_arguments};
use crate::event::HostName;
use crate::lua::{Data, errors, load_builtin, load_file};
use crate::script::api::Project;
use crate::value::Value;

#[derive(Embed)]
#[folder = "ansible/"]
struct FrontEnd;

pub fn table(lua: &Lua, project: &Arc<Project>, host: &HostName) -> Result<Table> {
    let native = lua.create_table()?;
    native.set("evaluator", Evaluator::new(project.clone(), host.clone()))?;
    native.set("tags", project.tags.only.clone())?;
    native.set("skip_tags", project.tags.skipped.clone())?;
    native.set("script", project.controller.locate(&project.script))?;
    let shared = project.clone();
    let note_tags = move |_: &Lua, tags: Vec<String>| {
        shared.tags.note(&tags);
        Ok(())
    };
    native.set("note_tags", lua.create_function(note_tags)?)?;
    native.set("message", lua.create_function(|_, error: Error| Ok(errors::message(&error)))?)?;
    native.set("pattern", lua.create_function(super::patterns::Pattern::new)?)?;
    add_code(lua, &native)?;
    add_values(lua, &native, project)?;
    add_files(lua, &native, project)?;
    super::refusals::add_to(lua, &native, project, host)?;
    super::fleet::add(lua, &native, project)?;
    Ok(native)
}

fn add_code(lua: &Lua, native: &Table) -> Result<()> {
    let within = |chunk: mlua::Function, environment: Table| chunk.set_environment(environment).map(|_| chunk);
    let load = move |lua: &Lua, (file, environment): (String, Table)| {
        let chunk = FrontEnd::get(&file).map(|source| load_builtin(lua, &format!("ansible/{file}"), &source.data));
        chunk.map(|chunk| within(chunk?, environment)).transpose()
    };
    native.set("load", lua.create_function(load)?)?;
    let load_own = move |lua: &Lua, (path, environment): (PathBuf, Table)| within(load_file(lua, &path)?, environment);
    native.set("load_own", lua.create_function(load_own)?)?;
    let module = |file: &str| Some(file.strip_prefix("modules/")?.strip_suffix(".lua")?.to_owned());
    let names = move |_: &Lua, ()| Ok(Vec::from_iter(FrontEnd::iter().filter_map(|file| module(&file))));
    native.set("module_names", lua.create_function(names)?)
}

fn add_values(lua: &Lua, native: &Table, project: &Arc<Project>) -> Result<()> {
    native.set("null", Data(Value::Null))?;
    native.set("data", lua.create_function(|_, data: Data| Ok(data))?)?;
    native.set("list", lua.create_function(|_, items: Vec<Value>| Ok(Data(Value::list(items))))?)?;
    let unknown_number =
        |_: &Lua, data: Data| Ok(if let Value::Unknown(it) = data.0 { Some(it.number()) } else { None });
    native.set("unknown_number", lua.create_function(unknown_number)?)?;
    native.set("awaited", lua.create_function(|_, name: String| Ok(Data(Awaited(name).into_value())))?)?;
    let shared = project.clone();
    let expression =
        move |_: &Lua, (source, text, is_condition)| Ok(Data(shared.documents.expression(source, text, is_condition)));
    native.set("expression", lua.create_function(expression)?)?;
    let split = |_: &Lua, (text, options): (String, Option<Vec<String>>)| {
        let is_option = |key: &str| options.as_ref().is_none_or(|options| options.iter().any(|it| it == key));
        let (pairs, rest) = split_arguments(&text, is_option).map_err(Error::runtime)?;
        Ok((Value::map(pairs.into_iter().map(|(key, value)| (key, value.into()))), rest))
    };
    native.set("split_arguments", lua.create_function(split)?)
}

fn add_files(lua: &Lua, native: &Table, project: &Arc<Project>) -> Result<()> {
    let shared = project.clone();
    let document = move |_: &Lua, path: PathBuf| {
        shared.documents.load(shared.inventory().variables(), &path).map_err(Error::runtime)
    };
    native.set("document", lua.create_function(document)?)?;
    let shared = project.clone();
    let named_facts =
        move |_: &Lua, path: PathBuf| Ok(Vec::from_iter(shared.documents.named_facts(&shared.controller, &path)));
    native.set("named_facts", lua.create_function(named_facts)?)?;
    let shared = project.clone();
    let setting = move |_: &Lua, name: String| with_config(&shared, |config| config.text(&name));
    native.set("setting", lua.create_function(setting)?)?;
    let shared = project.clone();
    let place = move |_: &Lua, name: String| with_config(&shared, |config| config.place(&name));
    native.set("place_of_setting", lua.create_function(place)?)?;
    let shared = project.clone();
    let folders = move |_: &Lua, (name, default): (String, String)| {
        let paths = with_config(&shared, |config| config.folders(&name, &default))?;
        Ok(Vec::from_iter(paths.into_iter().flat_map(std::path::absolute)))
    };
    native.set("folders", lua.create_function(folders)?)
}

/// A Lua inventory reads no `ansible.cfg`, but its script's roles are still found where Ansible finds them.
pub(super) fn with_config<T>(project: &Project, read: impl FnOnce(&Config) -> T) -> Result<T> {
    let inventory = project.inventory();
    let own = &inventory.variables().project;
    match own.folder {
        Some(_) => Ok(read(&own.config)),
        None => {
            let find = || Config::find(Path::new("."), project.controller.folder());
            project.documents.config.get_or_init(find).as_ref().map(read).map_err(Error::runtime)
        }
    }
}
