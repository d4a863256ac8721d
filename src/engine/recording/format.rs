//! A recording as it is stored. It leaves out all that is or may be secret.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::engine::files::READABLE_BY_OTHERS;
use crate::engine::pending::FactKey;
use crate::event::HostName;
use crate::shell::{Account, Detail, Identity, Kind, Node, Record};
use crate::value::{Digest, Value, holds_private_key, redact};

/// What one user read on one host.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UserRecord {
    pub account: Option<Account>,
    pub facts: BTreeMap<String, Recorded<Value>>,
    pub files: BTreeMap<String, Recorded<Option<FileRecord>>>,
    /// Folders whose whole trees are in `files`.
    pub trees: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recorded<T> {
    Value(T),
    Missing(String),
    Error(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub kind: Kind,
    uid: u32,
    gid: u32,
    user: Option<String>,
    group: Option<String>,
    pub mode: u32,
    pub size: u64,
    mtime: i64,
    device: u64,
    inode: u64,
    links: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HostRecord {
    pub users: BTreeMap<String, UserRecord>,
    /// Records as format 1 named them.
    #[serde(default)]
    pub owed: Vec<String>,
    #[serde(default)]
    pub records: Vec<Record>,
}

/// Hosts that read alike share one record.
#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
    pub hosts: BTreeMap<HostName, usize>,
    pub records: Vec<HostRecord>,
}

/// Without a password, so that a replay needs none.
pub fn user_name(identity: &Identity) -> String {
    match identity {
        Identity::Login => "login".to_owned(),
        Identity::Sudo { user, .. } => format!("sudo {user}"),
        Identity::Doas { user } => format!("doas {user}"),
        Identity::Su { user } => format!("su {user}"),
    }
}

/// Variables count by name only, since their values may be secrets.
pub fn fact_name(key: &FactKey) -> String {
    let variables = key.context.env.iter().map(|(name, _)| format!(" ${name}"));
    let folder = key.context.chdir.iter().map(|folder| format!(" in {}", folder.display()));
    let preview = key.preview.then(|| " (preview)".to_owned());
    variables.chain(folder).chain(preview).fold(key.fact.to_string(), |name, part| name + &part)
}

/// Text that JSON holds exactly and that has no known secret or private key in it.
pub fn plain(bytes: &[u8]) -> Option<String> {
    std::str::from_utf8(bytes).ok().filter(|text| redact(text) == *text && !holds_private_key(bytes)).map(str::to_owned)
}

impl Recorded<Option<FileRecord>> {
    pub fn detail(&self) -> Detail {
        match self {
            Self::Value(Some(FileRecord { content: Some(_), .. })) => Detail::Content,
            Self::Value(Some(FileRecord { sha256: Some(_), .. })) => Detail::Hash,
            _ => Detail::Stat,
        }
    }
}

impl FileRecord {
    /// Of a file that others cannot read, or that holds a secret, neither text nor hash is kept.
    pub fn new(node: &Node) -> Self {
        let Node { kind, uid, gid, user, group, mode, size, mtime, device, inode, links, .. } = node.clone();
        let holds_secret = |text: &[u8]| matches!(redact(&String::from_utf8_lossy(text)), std::borrow::Cow::Owned(_));
        let holds_secret = |text: &[u8]| holds_secret(text) || holds_private_key(text);
        let public = mode & READABLE_BY_OTHERS != 0 && !node.content.as_deref().is_some_and(holds_secret);
        let target = node.target.as_ref().map(|target| redact(&target.to_string_lossy()).into_owned());
        let sha256 = node.sha256.filter(|_| public).map(|digest| digest.to_string());
        let content = node.content.as_deref().filter(|_| public).and_then(plain);
        let [user, group] = [user, group].map(|name| name.as_deref().map(str::to_owned));
        Self { kind, uid, gid, user, group, mode, size, mtime, device, inode, links, target, sha256, content }
    }

    pub fn node(self) -> Node {
        let Self { kind, uid, gid, user, group, mode, size, mtime, device, inode, links, .. } = self;
        let (target, content) = (self.target.map(Into::into), self.content.map(Into::into));
        let (sha256, unreadable) = (self.sha256.and_then(Digest::from_hex), None);
        Node {
            kind,
            uid,
            gid,
            user: user.map(Into::into),
            group: group.map(Into::into),
            mode,
            size,
            mtime,
            device,
            inode,
            links,
            target,
            sha256,
            content,
            unreadable,
        }
    }
}
