//! Where each operation, fact, removal and library module is defined.
//!
//! A project's own file hides a built-in one of the same name, so that a later release never changes what a script
//! means. It hides it only from the project: built-in code goes on using the built-in one.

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

#[derive(Embed)]
#[folder = "owned/"]
struct Removals;

#[derive(Embed)]
#[folder = "lib/"]
struct Library;

#[derive(Clone, Copy, PartialEq)]
pub enum Folder {
    Operations,
    Facts,
    /// How each kind of resource is removed.
    Owned,
}

impl Folder {
    pub const ALL: [Self; 3] = [Self::Operations, Self::Facts, Self::Owned];

    pub fn name(self) -> &'static str {
        match self {
            Self::Operations => "operations",
            Self::Facts => "facts",
            Self::Owned => "owned",
        }
    }

    fn builtin(self, file: &str) -> Option<Cow<'static, [u8]>> {
        match self {
            Self::Operations => Operations::get(file),
            Self::Facts => Facts::get(file),
            Self::Owned => Removals::get(file),
        }
        .map(|file| file.data)
    }
}

enum Place {
    Builtin(String),
    Project(PathBuf),
}

struct Listing {
    /// What the project sees.
    visible: BTreeMap<String, Place>,
    /// The built-in files that the project hides, by `hidden_name`.
    hidden: BTreeMap<String, Place>,
}

impl Listing {
    fn new(builtin: impl Iterator<Item = Cow<'static, str>>, own: &Path) -> Self {
        let builtin = builtin.filter_map(|file| Some((dotted(&file)?, Place::Builtin(file.into_owned()))));
        let mut listing = Self { visible: builtin.collect(), hidden: BTreeMap::new() };
        for file in WalkDir::new(own).max_depth(3).follow_links(true).into_iter().flatten() {
            let Some(name) = file.path().strip_prefix(own).ok().and_then(Path::to_str).and_then(dotted) else {
                continue;
            };
            let replaced = listing.visible.insert(name.clone(), Place::Project(file.into_path()));
            if let Some(place @ Place::Builtin(_)) = replaced {
                listing.hidden.insert(hidden_name(&name), place);
            }
        }
        listing
    }
}

pub struct Catalog {
    operations: Listing,
    facts: Listing,
    owned: Listing,
}

impl Catalog {
    pub fn new(project: &Path) -> Self {
        Self {
            operations: Listing::new(Operations::iter(), &project.join(Folder::Operations.name())),
            facts: Listing::new(Facts::iter(), &project.join(Folder::Facts.name())),
            owned: Listing::new(Removals::iter(), &project.join(Folder::Owned.name())),
        }
    }

    fn listing(&self, folder: Folder) -> &Listing {
        match folder {
            Folder::Operations => &self.operations,
            Folder::Facts => &self.facts,
            Folder::Owned => &self.owned,
        }
    }

    fn places(&self, folder: Folder) -> &BTreeMap<String, Place> {
        &self.listing(folder).visible
    }

    /// The name that leads to the built-in `name`, even if the project hides it.
    pub fn builtin_name(&self, folder: Folder, name: String) -> String {
        Some(hidden_name(&name)).filter(|hidden| self.listing(folder).hidden.contains_key(hidden)).unwrap_or(name)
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
        self.operations.visible.values().chain(self.facts.visible.values()).filter_map(|place| match place {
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

    pub fn load(&self, lua: &Lua, folder: Folder, name: &str) -> mlua::Result<Option<Function>> {
        let Listing { visible, hidden } = self.listing(folder);
        let chunk = visible.get(name).or_else(|| hidden.get(name)).and_then(|place| match place {
            Place::Project(path) => Some(load_file(lua, path)),
            Place::Builtin(file) => {
                folder.builtin(file).map(|source| load_builtin(lua, &format!("{}/{file}", folder.name()), &source))
            }
        });
        chunk.transpose()
    }

    /// Such as `deploy.files.edit`.
    pub fn library_names() -> impl Iterator<Item = String> {
        Library::iter().filter_map(|file| dotted(&file))
    }

    pub fn load_library(lua: &Lua, name: &str) -> mlua::Result<Option<Function>> {
        let file = name.replace('.', "/") + ".lua";
        Library::get(&file).map(|source| load_builtin(lua, &format!("lib/{file}"), &source.data)).transpose()
    }
}

fn is_shared_code(name: &str) -> bool {
    name.split('.').any(|part| part.starts_with('_'))
}

fn dotted(file: &str) -> Option<String> {
    Some(file.strip_suffix(".lua")?.replace('/', "."))
}

/// Facts are cached by name, so the two need different ones. This one stays in its module's family, and no file can
/// have it, since `dotted` leaves no slash.
fn hidden_name(name: &str) -> String {
    format!("{name}/builtin")
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn built_in_code_shared_between_folders_is_in_the_library() {
        let private = Regex::new(r#"require[ (]"((?:operations|facts)\.\w+)\._"#).unwrap();
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let files = ["operations", "facts", "lib"].into_iter().flat_map(|top| WalkDir::new(root.join(top)));
        for file in files.flatten().filter(|file| file.file_type().is_file()) {
            for found in private.captures_iter(&std::fs::read_to_string(file.path()).unwrap()) {
                let owner = root.join(found[1].replace('.', "/"));
                assert_eq!(file.path().parent(), Some(&*owner), "{} uses another folder's file", file.path().display());
            }
        }
    }
}
