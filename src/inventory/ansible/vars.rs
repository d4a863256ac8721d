//! `group_vars/` and `host_vars/` beside an inventory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::document::{self, Typing};
use crate::inventory::draft::Draft;
use crate::inventory::files;
use crate::value::{Map, Value};

const ENDINGS: [&str; 4] = ["", ".yml", ".yaml", ".json"];

pub fn read(draft: &mut Draft, folder: &Path) -> Result<(), String> {
    let (group_vars, host_vars) = (folder.join("group_vars"), folder.join("host_vars"));
    if group_vars.is_dir() {
        for group in 0..draft.groups.len() {
            draft.groups[group].file_data = read_named(draft, &group_vars, &draft.groups[group].name.clone())?;
        }
    }
    if host_vars.is_dir() {
        for host in 0..draft.hosts.len() {
            let data = read_named(draft, &host_vars, &draft.hosts[host].name.clone())?;
            draft.set_host_data(host, &Arc::new(data));
        }
    }
    Ok(())
}

/// Makes an error of each value that comes only from a weaker owner than one with a vault, such as a default in `all`.
///
/// `owners` are a host's groups, the host and the command line, weakest first, each with its sources of data.
pub fn doubt_what_a_vault_may_replace(data: &mut Map, owners: &[Vec<&Map>]) {
    let Some(place) = owners.iter().rposition(|sources| sources.iter().any(|source| !source.is_whole())) else {
        return;
    };
    let is_settled = |key: &str| {
        let is_for_the_login =
            ["_", "ansible_", "ssh_"].iter().any(|start| key.starts_with(start)) || key == "state_dir";
        is_for_the_login || owners[place..].iter().flatten().any(|source| source.contains_key(key))
    };
    let doubted = data.keys().filter(|key| !is_settled(key));
    let doubted: Vec<_> =
        doubted.filter_map(|key| Some((key.clone(), Value::unusable(data.doubt(Some(key))?)))).collect();
    data.extend(doubted);
}

fn read_named(draft: &mut Draft, folder: &Path, name: &str) -> Result<Map, String> {
    let mut data = Map::new();
    // A name may come from a command's output, and must not choose a path.
    if name.contains('/') || name.starts_with('.') {
        return Ok(data);
    }
    let found = ENDINGS.iter().map(|ending| folder.join(format!("{name}{ending}"))).find(|path| path.exists());
    for path in found.map_or(Ok(Vec::new()), |path| files_in(&path))? {
        data.merge(&read_file(draft, &path)?);
    }
    Ok(data)
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>, String> {
    files::walk(path, |name, is_folder| {
        let ending = name.rfind('.').and_then(|dot| name.get(dot..)).unwrap_or_default();
        if is_folder { ending.is_empty() } else { ENDINGS.contains(&ending) }
    })
}

fn read_file(draft: &mut Draft, path: &Path) -> Result<Map, String> {
    let (file, text) = (path.display().to_string(), files::read(path)?);
    if text.starts_with(super::VAULT_HEADER) {
        draft.warn(format!(
            "{file} is an Ansible vault, which deploy does not open; no login or sudo setting in it applies"
        ));
        return Ok(Map::of_unread(format!(
            "{file}, an Ansible vault, which deploy does not open; set the key outside the vault or with --data, or \
             move the vault's values to files made by `deploy secret encrypt`"
        )));
    }
    let root = document::parse(path, &text, Typing::Ansible)?;
    match root.entries() {
        Some(entries) => Ok(draft.originals.adopt_entries(&file, entries)),
        None if root.is_null() => Ok(Map::new()),
        None => Err(format!("{}: variables must be a YAML mapping, such as `port: 80`", root.place(&file))),
    }
}
