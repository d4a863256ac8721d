//! What the front end needs where hosts have to do with each other, or with the controller's files.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use mlua::{Error, Lua, Result, Table};
use regex::Regex;

use crate::connect::Target;
use crate::lua::{Data, has_changed_since};
use crate::script::api::Project;

/// A file's time comes from a coarser clock than ours, on some file systems by whole seconds.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

pub fn add(lua: &Lua, native: &Table, project: &Arc<Project>) -> Result<()> {
    let inventory = project.inventory();
    native.set("limit", inventory.variables().project.limit.clone())?;
    native.set("localhost", inventory.variables().localhost.as_deref())?;
    let shared = project.clone();
    let is_local = move |_: &Lua, name: String| {
        Ok(shared.inventory().host(&name).is_some_and(|host| matches!(host.target, Target::Local)))
    };
    native.set("is_local", lua.create_function(is_local)?)?;
    let shared = project.clone();
    let has_local =
        move |_: &Lua, ()| Ok(shared.inventory().hosts().iter().any(|it| matches!(it.target, Target::Local)));
    native.set("has_local_host", lua.create_function(has_local)?)?;
    let shared = project.clone();
    native.set("kept", lua.create_function(move |_, key: String| Ok(shared.documents.kept.get(&key).map(Data)))?)?;
    let shared = project.clone();
    let keep = move |_: &Lua, (key, data): (String, Data)| Ok(Data(shared.documents.kept.get_or_make(&key, || data.0)));
    native.set("keep", lua.create_function(keep)?)?;
    let shared = project.clone();
    let matches_in = move |_: &Lua, (regex, path): (String, Option<PathBuf>)| {
        let regex = Regex::new(&regex).map_err(Error::runtime)?;
        let texts = match path {
            Some(path) => super::documents::texts_below(&shared.controller, &path).collect(),
            None => shared.inventory().variables().jinja_texts(),
        };
        let found = texts.iter().flat_map(|text| regex.find_iter(text)).map(|found| found.as_str().to_owned());
        Ok(Vec::from_iter(std::collections::BTreeSet::from_iter(found)))
    };
    native.set("matches_in", lua.create_function(matches_in)?)?;
    let (shared, started) = (project.clone(), SystemTime::now() - CLOCK_SLACK);
    let reread_files = move |_: &Lua, ()| {
        let is_stale = |path: &std::path::Path| has_changed_since(path, started);
        shared.controller.forget_files(is_stale);
        shared.documents.forget_files(is_stale);
        shared.inventory().variables().templates.forget_if(|(path, _)| is_stale(path));
        Ok(())
    };
    native.set("reread_files", lua.create_function(reread_files)?)
}
