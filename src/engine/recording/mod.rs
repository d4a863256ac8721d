//! The facts that a plan read, kept so that another can be made with no host at hand.

mod recorder;
mod replay;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use recorder::Recorder;
pub use replay::{HostReplay, Replay};

use super::facts::FactKey;
use crate::event::HostName;
use crate::shell::{Account, Identity, Kind};
use crate::value::Value;

/// What one user read on one host.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct UserRecord {
    account: Option<Account>,
    facts: BTreeMap<String, Answer<Value>>,
    files: BTreeMap<String, Answer<Option<FileRecord>>>,
    /// Folders whose whole trees are in `files`.
    trees: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Value(T),
    Missing(String),
    Error(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct FileRecord {
    kind: Kind,
    uid: u32,
    gid: u32,
    user: Option<String>,
    group: Option<String>,
    mode: u32,
    size: u64,
    mtime: i64,
    device: u64,
    inode: u64,
    links: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct HostRecord {
    users: BTreeMap<String, UserRecord>,
    owed: Vec<String>,
}

/// Hosts that read alike share one record.
#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
    hosts: BTreeMap<HostName, usize>,
    records: Vec<HostRecord>,
}

/// Without a password, so that a replay needs none.
fn user_name(identity: &Identity) -> String {
    match identity {
        Identity::Login => "login".to_owned(),
        Identity::Sudo { user, .. } => format!("sudo {user}"),
        Identity::Doas { user } => format!("doas {user}"),
        Identity::Su { user } => format!("su {user}"),
    }
}

/// Variables count by name only, since their values may be secrets.
fn fact_name(key: &FactKey) -> String {
    let variables = key.context.env.iter().map(|(name, _)| format!(" ${name}"));
    let folder = key.context.chdir.iter().map(|folder| format!(" in {}", folder.display()));
    let preview = key.preview.then(|| " (preview)".to_owned());
    variables.chain(folder).chain(preview).fold(key.fact.to_string(), |name, part| name + &part)
}
