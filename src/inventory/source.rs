//! Tells the forms of INVENTORY apart, and hands each to its reader.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ansible::{self, Originals};
use super::draft::{ALL_ID, Draft, UNGROUPED_ID};
use super::{dynamic, lua, range, terraform};
use crate::ansible::{CONFIG_FILE, Project};
use crate::document::{self, Typing};
use crate::lua::{Controller, is_program};
use crate::text;

pub const DEFAULT_FILE: &str = "inventory.lua";
const FILE_ENDINGS: &[&str] = &["lua", "ini", "yml", "yaml", "json", "toml", "cfg", "txt"];

/// The folder that holds the inventory, or `.` if it is not a file.
pub fn folder(spec: &str) -> PathBuf {
    let path = Path::new(spec);
    let folder = if path.is_dir() { Some(path) } else { path.parent().filter(|_| path.is_file()) };
    folder.filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned()
}

/// Whether `ansible.cfg` and the variables beside the script apply. For a list of hosts the script's `folder` tells.
pub fn is_of_ansible_project(spec: &str, folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    match Path::new(spec) {
        path if path.exists() => lua_file(path).is_none(),
        _ => {
            !is_meant_as_file(spec)
                && !has(DEFAULT_FILE)
                && [CONFIG_FILE, "group_vars", "host_vars"].into_iter().any(has)
        }
    }
}

/// A relative path in `spec` starts at `base`.
pub fn read(spec: &str, base: &Path, controller: &Arc<Controller>, project: &Arc<Project>) -> Result<Draft, String> {
    if spec.trim().is_empty() {
        return Err("the inventory is empty; give a file, or hosts such as web1,web2 or @local".to_owned());
    }
    let path = base.join(spec);
    if let Some(path) = lua_file(&path) {
        let mut draft = lua::read(&path, controller, project).map_err(|why| with_order_of_arguments(why, &path))?;
        add_playbook(&mut draft, project).map(|()| draft)
    } else if path.exists() {
        read_ansible(&project.config.inventories()?.unwrap_or_else(|| vec![path]), project)
    } else if is_meant_as_file(spec) {
        Err(missing_file(&path))
    } else {
        let mut draft = read_list(spec, base)?;
        draft.originals = Originals::new(project.vaults.clone());
        add_project(draft, Vec::new(), project)
    }
}

fn with_order_of_arguments(why: String, path: &Path) -> String {
    if !path.ends_with("deploy.lua") && !why.contains("`host` is not defined") {
        return why;
    }
    format!("{} was read as the inventory, which comes first, before the script\n{why}", path.display())
}

/// The Lua inventory that `path` is, or holds under the usual name.
pub fn lua_file(path: &Path) -> Option<PathBuf> {
    [path.join(DEFAULT_FILE), path.to_owned()].into_iter().find(|path| ending(path) == "lua" && path.is_file())
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A mistyped file name must not be taken for a host to connect to.
fn is_meant_as_file(spec: &str) -> bool {
    let is_path = spec.contains('/') || FILE_ENDINGS.contains(&ending(Path::new(spec)).as_str());
    !spec.contains(',') && !spec.starts_with('@') && (is_path || ["hosts", "inventory"].contains(&spec))
}

fn missing_file(path: &Path) -> String {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let near = text::suggestion(&path.file_name().unwrap_or_default().to_string_lossy(), names);
    let is_new_project = near.is_empty() && path.ends_with(DEFAULT_FILE);
    let near = if is_new_project { "; `deploy init` starts a project" } else { &near };
    format!("the inventory {} does not exist{near}", path.display())
}

fn read_list(spec: &str, base: &Path) -> Result<Draft, String> {
    let mut draft = Draft::new("the host list", base.to_owned());
    let entries: Vec<_> = spec.split(',').map(str::trim).filter(|entry| !entry.is_empty()).collect();
    if entries.is_empty() {
        return Err("the host list names no host".to_owned());
    }
    for entry in entries {
        match entry.split_once('/').unwrap_or((entry, "")) {
            ("@terraform" | "@tofu", place) => {
                let named = place.rsplit_once(':').filter(|_| !terraform_folder(base, place).exists());
                let (folder, workspace) = named.map_or((place, None), |(folder, name)| (folder, Some(name)));
                terraform::read(&mut draft, &terraform_folder(base, folder), workspace)?;
            }
            _ => {
                for name in range::expand(entry)? {
                    draft.add_host(ALL_ID, &name, &Arc::default())?;
                }
            }
        }
    }
    Ok(draft)
}

/// `@terraform/srv/infra` may mean `/srv/infra`, as it would for `@chroot`.
fn terraform_folder(base: &Path, folder: &str) -> PathBuf {
    let (relative, absolute) = (base.join(if folder.is_empty() { "." } else { folder }), Path::new("/").join(folder));
    if !relative.exists() && folder.contains('/') && absolute.exists() { absolute } else { relative }
}

fn read_ansible(paths: &[PathBuf], project: &Project) -> Result<Draft, String> {
    let label = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ");
    let (mut draft, mut sources) = (Draft::for_ansible(&label), Vec::new());
    draft.originals = Originals::new(project.vaults.clone());
    for path in paths {
        sources.extend(if path.is_dir() {
            ansible::folder::sources(path, &project.config)?
        } else {
            vec![path.clone()]
        });
    }
    for source in &sources {
        draft.source = std::path::absolute(source).ok().map(Arc::new);
        read_file(&mut draft, source)?;
        draft.originals.is_in_vault = false;
    }
    let names_nothing = draft.hosts.is_empty() && draft.groups.len() == UNGROUPED_ID + 1;
    if names_nothing && !sources.iter().any(|source| is_program(source)) {
        return Err(format!("{label} lists no host or group"));
    }
    let folders = paths.iter().map(|path| if path.is_dir() { path } else { path.parent().unwrap_or(path) }.to_owned());
    add_project(draft, folders.collect(), project)
}

/// Adds the variables beside the inventory, in `folders`, then those beside the script, and the settings.
fn add_project(mut draft: Draft, mut folders: Vec<PathBuf>, project: &Project) -> Result<Draft, String> {
    if let Some(folder) = &project.folder {
        folders.push(folder.clone());
        project.config.refuse_vars_plugins(&folders)?;
        draft.connection_keys = project.config.connection_keys(project.vaults.has_stand_ins());
        draft.warnings.extend_from_slice(&project.config.warnings);
    }
    add_playbook(&mut draft, project)?;
    folders.dedup_by_key(|folder| Path::new(".").join(folder).canonicalize().ok());
    ansible::vars::read(&mut draft, &folders).map(|()| draft)
}

fn add_playbook(draft: &mut Draft, project: &Project) -> Result<(), String> {
    let Some(playbook) = &project.playbook else { return Ok(()) };
    draft.connection_keys.extend(playbook.is_all_local.then(|| ("ansible_connection".to_owned(), "local".into())));
    draft.add_implicit_localhost()
}

fn read_file(draft: &mut Draft, path: &Path) -> Result<(), String> {
    if is_program(path) {
        tracing::info!("running {}", path.display());
        return dynamic::read_program(draft, path);
    }
    let (file, ending) = (path.display().to_string(), ending(path));
    let text = draft.originals.read(path)?.map_err(|closed| closed.at(&format!("{file}:1")))?;
    if text.starts_with("#!") && !FILE_ENDINGS.contains(&ending.as_str()) {
        Err(format!("{file} is a script, but not executable; run `chmod +x` on it"))
    } else if ["toml", "py"].contains(&ending.as_str()) {
        Err(format!("{file}: an inventory is Lua, INI, YAML, JSON or an executable that prints JSON"))
    } else if ["yml", "yaml", "json"].contains(&ending.as_str()) || ending != "ini" && looks_like_yaml(&text) {
        ansible::tree::read(draft, &file, &document::parse(path, &text, Typing::Ansible)?)
    } else {
        ansible::ini::read(draft, &file, &text)
    }
}

fn looks_like_yaml(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let first_word = lines.find_map(|line| line.split_whitespace().next()).unwrap_or_default();
    first_word.starts_with(['{', '%'])
        || first_word == "---"
        || first_word.ends_with(':') && !first_word.ends_with("::")
}
