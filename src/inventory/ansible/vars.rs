//! `group_vars/` and `host_vars/` beside an inventory or a script.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::ansible::Closed;
use crate::document::{self, Typing};
use crate::inventory::draft::Draft;
use crate::inventory::files;
use crate::value::{Map, Value};

const ENDINGS: [&str; 4] = ["", ".yml", ".yaml", ".json"];

/// Each folder's files win over those of the folders before it.
pub fn read(draft: &mut Draft, folders: &[PathBuf]) -> Result<(), String> {
    for folder in folders {
        let (group_vars, host_vars) = (folder.join("group_vars"), folder.join("host_vars"));
        if group_vars.is_dir() {
            for id in 0..draft.groups.len() {
                let (data, error) = read_named(draft, &group_vars, &draft.groups[id].name.clone())?;
                let group = &mut draft.groups[id];
                group.file_data.push(data);
                group.vault_error = group.vault_error.take().or(error);
            }
        }
        if host_vars.is_dir() {
            for id in 0..draft.hosts.len() {
                let (data, error) = read_named(draft, &host_vars, &draft.hosts[id].name.clone())?;
                draft.set_host_data(id, &Arc::new(data));
                draft.hosts[id].vault_error = draft.hosts[id].vault_error.take().or(error);
            }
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

/// With the error of a vault that the passwords do not open, which counts only if a host of it is used.
fn read_named(draft: &mut Draft, folder: &Path, name: &str) -> Result<(Map, Option<String>), String> {
    let (mut data, mut error) = (Map::new(), None);
    // A name may come from a command's output, and must not choose a path.
    if name.contains('/') || name.starts_with('.') {
        return Ok((data, error));
    }
    let found = ENDINGS.iter().map(|ending| folder.join(format!("{name}{ending}"))).find(|path| path.exists());
    for path in found.map_or(Ok(Vec::new()), |path| files_in(&path))? {
        let file = path.display().to_string();
        data.merge(&match draft.originals.read(&path)? {
            Ok(text) => parse(draft, &path, &text)?,
            Err(closed) => {
                match &closed {
                    Closed::Failed(_) => error = Some(closed.at(&format!("{file}:1"))),
                    Closed::NoPassword(advice) => draft.warn(format!(
                        "{file} is an Ansible vault that is closed, so no login or sudo setting in it applies; {advice}"
                    )),
                }
                closed.as_map(&file)
            }
        });
    }
    Ok((data, error))
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>, String> {
    files::walk(path, |name, is_folder| {
        let ending = name.rfind('.').and_then(|dot| name.get(dot..)).unwrap_or_default();
        if is_folder { ending.is_empty() } else { ENDINGS.contains(&ending) }
    })
}

fn parse(draft: &mut Draft, path: &Path, text: &str) -> Result<Map, String> {
    let (file, root) = (path.display().to_string(), document::parse(path, text, Typing::Ansible)?);
    match root.entries() {
        Some(entries) => Ok(draft.originals.adopt_entries(&file, entries)),
        None if root.is_null() => Ok(Map::new()),
        None => Err(format!("{}: variables must be a YAML mapping, such as `port: 80`", root.place(&file))),
    }
}
