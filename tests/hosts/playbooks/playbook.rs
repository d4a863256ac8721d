//! A playbook of tests/playbooks, and the options in the Lua file beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mlua::{Lua, Value};

use crate::conformance::case::Page;
use crate::conformance::fields::Fields;
use crate::support::lab::Package;

pub struct Playbook {
    /// A YAML file, or a folder with `site.yml`.
    pub source: PathBuf,
    pub conditions: Conditions,
    ignore: Vec<String>,
    pub ignore_changed: Vec<String>,
    pub fails: bool,
    pub slow: bool,
}

/// The options on which Ansible's outcome depends.
#[derive(Debug)]
pub struct Conditions {
    pub host: String,
    pub count: usize,
    pub layers: Vec<String>,
    pub own_network: bool,
    pub env: BTreeMap<String, String>,
    pub controller: Option<String>,
    pub http: BTreeMap<String, Page>,
    pub apt: Option<Vec<Package>>,
    pub setup: Option<String>,
    pub inventory: String,
    pub flags: Vec<String>,
    pub drift: Option<String>,
    pub probe: Option<String>,
}

impl Playbook {
    /// `stem` is its path without an extension.
    pub fn load(stem: &Path) -> Result<Self, String> {
        let source = if stem.join("site.yml").is_file() { stem.to_owned() } else { stem.with_extension("yml") };
        if !source.exists() {
            return Err(format!("{} has neither .yml nor /site.yml", stem.display()));
        }
        let (lua, file) = (Lua::new(), stem.with_extension("lua"));
        let options = if file.exists() { lua.load(&*file).eval() } else { lua.create_table().map(Value::Table) };
        let playbook = options.and_then(|options| Fields::read(options, &lua, |fields| Self::read(source, fields)));
        playbook.map_err(|error| format!("{}: {error}", file.display()))
    }

    fn read(source: PathBuf, fields: &mut Fields) -> mlua::Result<Self> {
        let conditions = Conditions {
            host: fields.take::<Option<_>>("host")?.unwrap_or_else(|| "debian".to_owned()),
            count: fields.take::<Option<_>>("count")?.unwrap_or(1),
            layers: fields.list("layers")?,
            own_network: fields.take("own_network")?,
            env: fields.or_default("env")?,
            controller: fields.take("controller")?,
            http: fields.or_default("http")?,
            apt: fields.take("apt")?,
            setup: fields.take("setup")?,
            inventory: fields.or_default("inventory")?,
            flags: fields.list("flags")?,
            drift: fields.take("drift")?,
            probe: fields.take("probe")?,
        };
        Ok(Self {
            source,
            conditions,
            ignore: fields.list("ignore")?,
            ignore_changed: fields.list("ignore_changed")?,
            fails: fields.take("fails")?,
            slow: fields.take("slow")?,
        })
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.ignore.iter().any(|folder| Path::new(path).starts_with(folder))
    }
}
