//! Names for what can be read from a host, and the reasons for which a read gives no value.

use std::error::Error;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::shell::{Detail, Kind};
use crate::value::{Digest, Value};

#[derive(Clone)]
pub enum Fact {
    Named(Arc<NamedFact>),
    File(Arc<FileQuery>),
    /// What an operation has had the host remember under this key.
    Memo(Arc<str>),
    /// The user and the keys of the SSH login, which only the controller knows.
    Login,
}

pub struct NamedFact {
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
    pub like: Option<Vec<ExpectedEntry>>,
}

pub struct ExpectedEntry {
    pub name: PathBuf,
    pub kind: Kind,
    /// Without it any will do. It holds `None` for a symbolic mode, which no file is plainly like.
    pub mode: Option<Option<u32>>,
    /// Without it any content will do.
    pub sha256: Option<Digest>,
    pub target: Option<PathBuf>,
}

impl Fact {
    pub fn named(name: &str, args: Vec<Value>) -> Self {
        let key = args.iter().fold(name.to_owned(), |key, arg| key + " " + &fingerprint(arg));
        Self::Named(Arc::new(NamedFact { name: name.into(), args, key: key.into() }))
    }
}

impl NamedFact {
    /// `family` is a fact's name, a module's, or empty for all.
    pub fn is_in(&self, family: &str) -> bool {
        family.is_empty() || self.name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// All that it is in.
    pub fn families(&self) -> impl Iterator<Item = &str> {
        let modules = self.name.match_indices('.').map(|(end, _)| &self.name[..end]);
        ["", &*self.name].into_iter().chain(modules)
    }
}

impl fmt::Display for NamedFact {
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
            Self::Memo(key) => write!(out, "fs.memo({key})"),
            Self::Login => out.write_str("fs.login()"),
        }
    }
}

/// Text that is equal for equal values. It is for keys in memory: a secret's hash is in it.
pub fn fingerprint(value: &Value) -> String {
    match value {
        Value::Text(bytes) => format!("\"{}\"", bytes.escape_ascii()),
        Value::Secret(secret) => format!("secret {}", Digest::of(secret.expose())),
        Value::Content(content) => format!("content {}", content.sha256()),
        Value::List(items) => format!("[{}]", items.iter().map(fingerprint).collect::<Vec<_>>().join(",")),
        Value::Map(map) => map.iter().map(|(key, item)| format!("{key:?}:{},", fingerprint(item))).collect(),
        Value::Null => fingerprint(&Value::Nil),
        other => format!("{other:?}"),
    }
}

/// Some facts, as `stale`, `expect`, `_refresh` and `host:refresh` name them.
#[derive(Clone)]
pub enum Selector {
    /// All but the stable ones, without saying that any in particular will differ.
    Everything,
    Family {
        name: Arc<str>,
        /// It stands for every `fs.lookup` too.
        has_files: bool,
    },
    One(Fact),
}

/// Why there is no value, or no plan. None of these is ever taken for "absent".
#[derive(Clone, Debug)]
pub enum NoValue {
    /// It has not been read. Fetch the pending reads, and ask again.
    Pending,
    /// A precondition that an earlier command might supply.
    Missing(String),
    /// It depends on a change that is only planned.
    NotYet(String),
    /// The user's shell did not start.
    NoShell(String),
    Unreadable(String),
    /// The host is in a state that the operation will not touch.
    Refused(String),
    /// A mistake in a script, an operation or a fact.
    Script(Arc<dyn Error + Send + Sync>),
}

impl NoValue {
    pub fn script(message: impl Into<String>) -> Self {
        Self::Script(Box::<dyn Error + Send + Sync>::from(message.into()).into())
    }
}
