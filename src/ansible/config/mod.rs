//! `ansible.cfg`, and the environment variables that win over it.

mod file;
mod settings;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};

use super::vault::read_password;
use crate::value::{Map, Value};
use file::ConfigFile;
use settings::{Effect, SETTINGS, Setting};

pub const CONFIG_FILE: &str = "ansible.cfg";

/// The default has only the environment.
#[derive(Default)]
pub struct Config {
    file: ConfigFile,
    /// INVENTORY is a project's folder, which stands for the `inventory` setting.
    names_inventory: bool,
    hides_facts: bool,
    pub warnings: Vec<String>,
}

struct Found {
    text: String,
    /// The file, line and key, or the variable.
    place: String,
    /// Where a relative path starts.
    folder: PathBuf,
}

impl Config {
    /// Searches as Ansible does. If `inventory` is a folder whose own file names an inventory, the search starts there.
    pub fn find(inventory: &Path, script_folder: &Path) -> Result<Self, String> {
        let mut config = Self::default();
        let own = config.in_folder(inventory).map(|path| ConfigFile::read(&path)).transpose()?;
        let own = own.filter(|file| file.get("defaults", "inventory").is_some()).map(|file| file.path);
        config.names_inventory = own.is_some();
        let named = std::env::var("ANSIBLE_CONFIG").ok().map(|path| expand_path(&path, Path::new("")));
        let named = named.map(|path| if path.is_dir() { path.join(CONFIG_FILE) } else { path });
        let local = named.filter(|path| path.exists()).or(own).or_else(|| config.in_folder(Path::new(".")));
        let beside = script_folder.join(CONFIG_FILE);
        if local.is_none() && config.warnings.is_empty() && beside.is_file() {
            let why = "is not read, since Ansible looks in the current folder; go there, or set ANSIBLE_CONFIG";
            config.warnings.push(format!("{} {why}", beside.display()));
        }
        let shared = ["~/.ansible.cfg", "/etc/ansible/ansible.cfg"].map(|path| expand_path(path, Path::new("")));
        if let Some(path) = local.or_else(|| shared.into_iter().find(|path| std::fs::File::open(path).is_ok())) {
            tracing::info!("reading {}", path.display());
            config.file = ConfigFile::read(&path)?;
        }
        config.hides_facts = !config.is_on("inject_facts_as_vars", true)?;
        config.refuse_unsupported().map(|()| config)
    }

    /// Anyone could have put a file into a folder that all may write to, and it can name programs.
    fn in_folder(&mut self, folder: &Path) -> Option<PathBuf> {
        let path = Some(folder.join(CONFIG_FILE)).filter(|path| path.is_file())?;
        if folder.metadata().ok()?.permissions().mode() & 0o002 == 0 {
            return Some(path.strip_prefix(".").unwrap_or(&path).to_owned());
        }
        self.warnings = vec![format!(
            "{} is not read, as in Ansible, since anyone may write to its folder; run `chmod o-w` on that",
            path.display()
        )];
        None
    }

    fn refuse_unsupported(&self) -> Result<(), String> {
        for setting in SETTINGS {
            if let (Effect::OnlyIf(values), Some(found)) = (&setting.effect, self.look_up(setting))
                && !values.contains(&String::from_iter(found.text.to_lowercase().split_whitespace()).as_str())
            {
                return Err(format!(
                    "{} would change the result, and deploy does not apply it; remove it, or set ANSIBLE_CONFIG to a \
                     file without it",
                    found.place
                ));
            }
        }
        Ok(())
    }

    fn look_up(&self, setting: &Setting) -> Option<Found> {
        let of_variable = |name: &&str| {
            let place = format!("ANSIBLE_{name}");
            Some(Found { text: std::env::var(&place).ok()?, place, folder: PathBuf::new() })
        };
        let of_key = |name: &&str| {
            let (section, key) = name.split_once('.').unwrap_or(("defaults", name));
            let ((line, text), path) = (self.file.get(section, key)?, &self.file.path);
            let place = format!("{}:{line}: `{key}`", path.display());
            Some(Found { text: unquoted(text).to_owned(), place, folder: path.parent()?.to_owned() })
        };
        setting.variables.iter().rev().find_map(of_variable).or_else(|| setting.keys.iter().rev().find_map(of_key))
    }

    fn get(&self, name: &str) -> Option<Found> {
        self.look_up(SETTINGS.iter().find(|setting| setting.keys.first() == Some(&name))?)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|found| found.text)
    }

    /// The file, line and key, or the variable, that sets it.
    pub fn place(&self, name: &str) -> Option<String> {
        self.get(name).map(|found| found.place)
    }

    pub fn is_on(&self, name: &str, default: bool) -> Result<bool, String> {
        let Some(Found { text, place, .. }) = self.get(name) else { return Ok(default) };
        as_switch(&text.into()).ok_or_else(|| format!("{place} must be true or false"))
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        let text = self.text(name).unwrap_or_default();
        text.split(',').map(|item| unquoted(item.trim()).to_owned()).filter(|item| !item.is_empty()).collect()
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).filter(|found| !found.text.is_empty()).map(|found| expand_path(&found.text, &found.folder))
    }

    fn paths(&self, name: &str, separator: char) -> Vec<PathBuf> {
        let Some(Found { text, folder, .. }) = self.get(name) else { return Vec::new() };
        let paths = text.split(separator).map(str::trim).filter(|path| !path.is_empty());
        paths.map(|path| expand_path(path, &folder)).collect()
    }

    /// A list of folders with `:` between them.
    pub fn folders(&self, name: &str, default: &str) -> Vec<PathBuf> {
        let usual = || default.split(':').map(|path| expand_path(path, Path::new(""))).collect();
        if self.get(name).is_some() { self.paths(name, ':') } else { usual() }
    }

    /// What INVENTORY stands for, if it is a project's folder.
    pub fn inventories(&self) -> Result<Option<Vec<PathBuf>>, String> {
        match self.names_inventory.then(|| self.paths("inventory", ',')) {
            Some(paths) if paths.is_empty() => Err(format!("{} names no `inventory`", self.file.path.display())),
            paths => Ok(paths),
        }
    }

    /// Such a plugin would set variables unasked, whereas any other kind is an error where it is named.
    pub fn refuse_vars_plugins(&self, folders: &[PathBuf]) -> Result<(), String> {
        let beside = folders.iter().map(|folder| folder.join("vars_plugins"));
        let files = beside.chain(self.paths("vars_plugins", ':')).flat_map(std::fs::read_dir).flatten().flatten();
        match files.map(|file| file.path()).find(|file| file.extension().is_some_and(|ending| ending == "py")) {
            Some(file) => Err(format!(
                "{} may set variables, and deploy runs no `vars_plugins`; use an executable that runs \
                 `ansible-inventory --list` as the inventory, from another folder",
                file.display()
            )),
            None => Ok(()),
        }
    }

    /// The connection keys that apply where the inventory does not set them.
    pub fn connection_keys(&self, has_stand_ins: bool) -> Map {
        let of_setting = |setting: &Setting| {
            let Effect::Key(key) = setting.effect else { return None };
            Some((key.to_owned(), self.look_up(setting).filter(|found| !found.text.is_empty())?.text.into()))
        };
        let mut keys = Map::from_iter(SETTINGS.iter().filter_map(of_setting));
        keys.extend(self.path("private_key_file").map(|key| ("ansible_private_key_file".into(), Value::path(&key))));
        for (name, key) in
            [("connection_password_file", "ansible_password"), ("become_password_file", "ansible_become_password")]
        {
            if let Some(file) = self.path(name).filter(|_| !has_stand_ins) {
                let read = OnceLock::new();
                let password = move || read.get_or_init(|| read_password(&file, None).map(Value::Secret)).clone();
                keys.insert(key.to_owned(), Value::deferred(password));
            }
        }
        keys
    }

    /// Whether each fact is also a variable, with `ansible_` before its name.
    pub fn injects_facts(&self) -> bool {
        !self.hides_facts
    }

    /// `ansible_managed`.
    pub fn managed(&self) -> Result<String, String> {
        match self.get("ansible_managed") {
            Some(Found { text, place, .. }) if text.contains(['{', '}', '%']) => Err(format!(
                "{place} has fields or a date, which deploy does not fill in; make it plain text, or set a variable \
                 of that name"
            )),
            found => Ok(found.map_or_else(|| "Ansible managed".to_owned(), |found| found.text)),
        }
    }
}

/// What Ansible's `bool` makes of a value, if anything.
pub fn as_switch(value: &Value) -> Option<bool> {
    match value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase()).as_str() {
        "false" | "no" | "n" | "off" | "f" | "0" => Some(false),
        "true" | "yes" | "y" | "on" | "t" | "1" => Some(true),
        _ => None,
    }
}

/// Without the quotes around all of it.
pub fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.ends_with('\\'));
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// With `~` and the environment's variables filled in.
pub fn expand_path(path: &str, folder: &Path) -> PathBuf {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$(?:(\w+)|\{([^}]+)\})").expect("it is valid"));
    let current = std::env::current_dir().unwrap_or_default();
    let path = path.replace("{{CWD}}", &current.to_string_lossy());
    let path = VARIABLE.replace_all(&path, |found: &Captures| {
        let (whole, [name]) = found.extract();
        std::env::var(name).unwrap_or_else(|_| whole.to_owned())
    });
    match Path::new(&*path).strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(&*path),
    }
}
