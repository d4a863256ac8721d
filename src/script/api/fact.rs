//! Names for what can be read from a host, and the definitions behind them.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use mlua::{FromLua, Function, Lua, MetaMethod, Table, UserData, UserDataMethods, Variadic};

use super::fingerprint;
use crate::shell::{Detail, Kind};
use crate::value::{Digest, Value};

/// It holds nothing of a Lua state, so it can outlive the one that made it.
#[derive(Clone)]
pub enum Fact {
    Named(Arc<Named>),
    File(Arc<FileQuery>),
}

pub struct Named {
    pub name: Arc<str>,
    pub args: Vec<Value>,
    /// Equal for equal names and arguments.
    pub key: Arc<str>,
}

pub struct FileQuery {
    pub path: PathBuf,
    pub follow: bool,
    pub detail: Detail,
    pub tree: bool,
    /// What the folder should hold, each folder before its contents.
    pub like: Option<Vec<Expectation>>,
}

pub struct Expectation {
    pub name: PathBuf,
    pub kind: Kind,
    /// `None` for a symbolic mode, which no file is plainly like.
    pub mode: Option<u32>,
    pub sha256: Option<Digest>,
    pub target: Option<PathBuf>,
}

impl Expectation {
    fn new(entry: &Value) -> Result<Self, String> {
        let is_plain = |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
        let name = entry.get("name").as_path().filter(is_plain);
        Ok(Self {
            name: name.ok_or("each entry of `like` needs a `name` below the folder")?.to_owned(),
            kind: match entry.get("type").as_str() {
                Some("file") => Kind::File,
                Some("directory") => Kind::Directory,
                Some("link") => Kind::Link,
                _ => return Err("each entry of `like` needs a `type`: file, directory or link".to_owned()),
            },
            mode: entry.get("mode").as_str().and_then(|mode| u32::from_str_radix(mode, 8).ok()),
            sha256: entry.get("content").to_content().map(|content| content.sha256()),
            target: entry.get("target").as_path().map(PathBuf::from),
        })
    }
}

impl Fact {
    pub fn named(name: &str, args: Vec<Value>) -> Self {
        let key = args.iter().fold(name.to_owned(), |key, arg| key + " " + &fingerprint(arg));
        Self::Named(Arc::new(Named { name: name.into(), args, key: key.into() }))
    }

    pub fn file(path: &[u8], options: &Value) -> Result<Self, String> {
        if path.is_empty() || path.contains(&0) {
            return Err("a path must not be empty or hold a NUL byte".to_owned());
        }
        let detail = match options.get("detail").as_str() {
            None | Some("stat") => Detail::Stat,
            Some("sha256") => Detail::Hash,
            Some("content") => Detail::Content,
            Some(other) => return Err(format!("`detail` must be stat, sha256 or content, not {other}")),
        };
        let (follow, tree) = (options.get("follow").is_truthy(), options.get("tree").is_truthy());
        let like = Some(options.get("like")).filter(|like| like.is_truthy());
        let like = like.map(|like| like.items().iter().map(Expectation::new).collect()).transpose()?;
        Ok(Self::File(Arc::new(FileQuery { path: OsStr::from_bytes(path).into(), follow, detail, tree, like })))
    }
}

impl Named {
    pub fn arguments(&self) -> Variadic<Value> {
        self.args.iter().cloned().collect()
    }

    /// `family` is a fact's name, a module's, or empty for all.
    pub fn is_in(&self, family: &str) -> bool {
        family.is_empty() || self.name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

impl fmt::Display for Named {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let args: Vec<_> = self.args.iter().filter(|arg| !arg.is_nil()).map(Value::to_string).collect();
        write!(out, "{}({})", self.name, args.join(", "))
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(named) => named.fmt(out),
            Self::File(query) => query.path.display().fmt(out),
        }
    }
}

impl UserData for Fact {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, fact, ()| Ok(fact.to_string()));
        methods.add_meta_method(MetaMethod::Index, |_, fact, _: mlua::Value| -> mlua::Result<()> {
            Err(mlua::Error::runtime(format!("{fact} only names a fact; read it with host:get(facts.{fact})")))
        });
    }
}

impl FromLua for Fact {
    fn from_lua(value: mlua::Value, _: &Lua) -> mlua::Result<Self> {
        let fact = value.as_userdata().and_then(|data| data.borrow::<Self>().ok());
        let expected = || format!("expected a fact, such as facts.server.os(), not a {}", value.type_name());
        fact.map(|fact| fact.clone()).ok_or_else(|| mlua::Error::runtime(expected()))
    }
}

/// Some facts, as `stale`, `expect`, `_refresh` and `host:refresh` name them.
#[derive(Clone)]
pub enum Selector {
    /// All but the stable ones, without saying that any in particular will differ.
    Everything,
    Family(Arc<str>),
    One(Fact),
}

impl FromLua for Selector {
    fn from_lua(value: mlua::Value, lua: &Lua) -> mlua::Result<Self> {
        if value.as_string().is_some_and(|text| *text == "everything") {
            return Ok(Self::Everything);
        }
        let family = value.as_table().and_then(Table::metatable).map(|meta| meta.raw_get::<Option<String>>("family"));
        match family.transpose()?.flatten() {
            Some(family) => Ok(Self::Family(family.into())),
            None => Fact::from_lua(value, lua).map(Self::One),
        }
    }
}

pub struct FactDefinition {
    pub requires: Value,
    pub command: Option<Function>,
    pub preview: Option<Function>,
    pub foresee: Option<Function>,
    pub from: Option<Function>,
    pub parse: Function,
    pub success_codes: Vec<i32>,
    pub batch: bool,
    pub stable: bool,
    pub volatile: bool,
    pub fickle: bool,
    pub large: bool,
    pub per_user: bool,
    paths: mlua::Value,
}

impl FactDefinition {
    pub(super) fn new(table: &Table) -> mlua::Result<Self> {
        Ok(Self {
            requires: table.raw_get("requires")?,
            command: table.raw_get("command")?,
            preview: table.raw_get("preview")?,
            foresee: table.raw_get("foresee")?,
            from: table.raw_get("from")?,
            parse: table.raw_get("parse")?,
            success_codes: table.raw_get::<Option<_>>("success_codes")?.unwrap_or_else(|| vec![0]),
            batch: table.raw_get("batch")?,
            stable: table.raw_get("stable")?,
            volatile: table.raw_get("volatile")?,
            large: table.raw_get("large")?,
            fickle: table.raw_get("fickle")?,
            per_user: table.raw_get("per_user")?,
            paths: table.raw_get("paths")?,
        })
    }

    /// The files and folders that the fact's command reads.
    pub fn paths(&self, lua: &Lua, fact: &Named) -> mlua::Result<Vec<PathBuf>> {
        let paths = match &self.paths {
            mlua::Value::Function(paths) => paths.call(fact.arguments())?,
            paths => Value::from_lua(paths.clone(), lua)?,
        };
        Ok(paths.items().iter().filter_map(Value::as_path).map(PathBuf::from).collect())
    }
}
