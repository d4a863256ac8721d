//! The files of an inventory that is a folder.

use std::path::{Path, PathBuf};

use regex::RegexSet;

use crate::ansible::{CONFIG_FILE, Config};
use crate::inventory::files;
use crate::lua::is_program;

/// What Ansible passes over by default.
const IGNORED_ENDINGS: [&str; 11] =
    [".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];
/// The scripts and secrets that we keep beside an inventory.
const OWN_ENDINGS: [&str; 2] = [".lua", ".age"];
const IGNORED_NAMES: [&str; 3] = ["group_vars", "host_vars", "vars_plugins"];
/// A folder with one of these holds more than an inventory.
const SIGNS_OF_A_PROJECT: [&str; 4] = [CONFIG_FILE, "deploy.lua", "roles", ".git"];

pub fn sources(folder: &Path, config: &Config) -> Result<Vec<PathBuf>, String> {
    let mut endings = match config.text("inventory_ignore_extensions") {
        Some(_) => config.list("inventory_ignore_extensions"),
        None => IGNORED_ENDINGS.map(str::to_owned).into(),
    };
    endings.extend(OWN_ENDINGS.map(str::to_owned));
    let patterns = RegexSet::new(config.list("inventory_ignore_patterns"))
        .map_err(|_| "Ansible's `inventory_ignore_patterns` holds a pattern that deploy cannot read")?;
    let sources = files::walk(folder, |name, _| {
        let has_ending = |ending: &String| name.ends_with(ending) || name.to_lowercase().ends_with(ending);
        !IGNORED_NAMES.contains(&name) && !endings.iter().any(has_ending) && !patterns.is_match(name)
    })?;
    let is_project = is_project(folder);
    match sources.iter().find(|file| (is_project || file.parent() != Some(folder)) && is_program(file)) {
        Some(program) => Err(format!(
            "{} is a program that may be no inventory, and is not run; name the inventory's own file or folder, here or \
             as `inventory` in {CONFIG_FILE}",
            program.display()
        )),
        None => Ok(sources),
    }
}

fn is_project(folder: &Path) -> bool {
    let real = folder.canonicalize().ok().zip(std::env::current_dir().ok());
    real.is_none_or(|(folder, current)| current.starts_with(folder))
        || SIGNS_OF_A_PROJECT.iter().any(|name| folder.join(name).exists())
}
