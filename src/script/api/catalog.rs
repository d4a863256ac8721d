//! Where each operation and fact is defined. A project's own file hides a built-in one of the same
//! name, so that a later release never changes what a script means.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mlua::{Function, Lua};
use rust_embed::Embed;
use walkdir::WalkDir;

use crate::lua::{load_builtin, load_file};

#[derive(Embed)]
#[folder = "operations/"]
struct Operations;

#[derive(Embed)]
#[folder = "facts/"]
struct Facts;

#[derive(Clone, Copy, PartialEq)]
pub enum Folder {
    Operations,
    Facts,
}

impl Folder {
    pub fn name(self) -> &'static str {
        match self {
            Self::Operations => "operations",
            Self::Facts => "facts",
        }
    }

    fn builtin(self, file: &str) -> Option<Cow<'static, [u8]>> {
        match self {
            Self::Operations => Operations::get(file),
            Self::Facts => Facts::get(file),
        }
        .map(|file| file.data)
    }
}

enum Place {
    Builtin(String),
    Project(PathBuf),
}

pub struct Catalog {
    operations: BTreeMap<String, Place>,
    facts: BTreeMap<String, Place>,
}

impl Catalog {
    pub fn new(project: &Path) -> Self {
        Self {
            operations: list(Operations::iter(), &project.join(Folder::Operations.name())),
            facts: list(Facts::iter(), &project.join(Folder::Facts.name())),
        }
    }

    fn places(&self, folder: Folder) -> &BTreeMap<String, Place> {
        match folder {
            Folder::Operations => &self.operations,
            Folder::Facts => &self.facts,
        }
    }

    /// Such as `files.put`; without the shared code, whose names start with `_`.
    pub fn names(&self, folder: Folder) -> impl Iterator<Item = &str> {
        self.places(folder).keys().map(String::as_str).filter(|name| !is_shared_code(name))
    }

    /// Whether the project defines `name` itself.
    pub fn is_own(&self, folder: Folder, name: &str) -> bool {
        matches!(self.places(folder).get(name), Some(Place::Project(_)))
    }

    /// The project's files, shared code included.
    pub fn own_files(&self) -> impl Iterator<Item = &Path> {
        self.operations.values().chain(self.facts.values()).filter_map(|place| match place {
            Place::Project(path) => Some(path.as_path()),
            Place::Builtin(_) => None,
        })
    }

    pub fn modules(&self, folder: Folder) -> BTreeSet<&str> {
        self.names(folder).filter_map(|name| name.split('.').next()).collect()
    }

    /// Whether `name` is a definition, or a module that holds some.
    pub fn has(&self, folder: Folder, name: &str) -> bool {
        let (places, prefix) = (self.places(folder), format!("{name}."));
        let in_module = || places.range(prefix.clone()..).next().is_some_and(|(next, _)| next.starts_with(&prefix));
        !is_shared_code(name) && (places.contains_key(name) || in_module())
    }

    /// The file's chunk, and whether it is built in.
    pub fn load(&self, lua: &Lua, folder: Folder, name: &str) -> mlua::Result<Option<(Function, bool)>> {
        Ok(match self.places(folder).get(name) {
            Some(Place::Project(path)) => Some((load_file(lua, path)?, false)),
            Some(Place::Builtin(file)) => match folder.builtin(file) {
                Some(source) => Some((load_builtin(lua, &format!("{}/{file}", folder.name()), &source)?, true)),
                None => None,
            },
            None => None,
        })
    }
}

fn is_shared_code(name: &str) -> bool {
    name.split('.').any(|part| part.starts_with('_'))
}

fn list(builtin: impl Iterator<Item = Cow<'static, str>>, own: &Path) -> BTreeMap<String, Place> {
    let dotted = |file: &str| Some(file.strip_suffix(".lua")?.replace('/', "."));
    let builtin = builtin.filter_map(|file| Some((dotted(&file)?, Place::Builtin(file.into_owned()))));
    let files = WalkDir::new(own).max_depth(3).follow_links(true).into_iter().flatten();
    let own = files.filter_map(|file| {
        let name = dotted(file.path().strip_prefix(own).ok()?.to_str()?)?;
        Some((name, Place::Project(file.into_path())))
    });
    builtin.chain(own).collect()
}
