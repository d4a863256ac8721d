//! What can be asked about a path, and what can be done to one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::OwedHandler;
use crate::value::{Content, Digest};

/// Never follows the last component of `path`, which is absolute.
#[derive(Clone, Debug, PartialEq)]
pub struct PathQuery {
    pub path: Arc<Path>,
    pub detail: Detail,
    /// Everything below a directory too, in the same detail.
    pub tree: bool,
}

/// `Hash` and `Content` apply to regular files, and each implies the ones before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Detail {
    Stat,
    Hash,
    Content,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub kind: Kind,
    pub uid: u32,
    pub gid: u32,
    pub user: Option<Arc<str>>,
    pub group: Option<Arc<str>>,
    pub mode: u32,
    pub size: u64,
    pub mtime: i64,
    pub device: u64,
    pub inode: u64,
    pub links: u64,
    pub target: Option<PathBuf>,
    pub sha256: Option<Digest>,
    pub content: Option<Bytes>,
    /// Why the hash, content or listing that was asked for is missing.
    pub unreadable: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Directory,
    Link,
    Other,
}

/// `None` leaves an attribute as it is, or as the host makes it. Modes are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub uid: Option<u32>,
    pub gid: Option<u32>,
    pub mode: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct FileAction {
    /// With symlinks already resolved.
    pub path: Arc<Path>,
    pub kind: FileActionKind,
    /// Without them it is in no journal.
    pub undo: Option<Arc<UndoTerms>>,
    /// With it, the action can be made together with others.
    pub foreseen: Option<Arc<Foreseen>>,
}

/// What the plan takes to be at an action's path. `None` is absent.
#[derive(Clone, Copy, Debug)]
pub struct Foreseen {
    pub before: Option<Stat>,
    pub after: Option<Stat>,
    /// That of the path's folder, unless the folder is only planned.
    pub device: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub uid: u32,
    pub gid: u32,
    pub mode: u32,
    pub links: u64,
    /// Of a file.
    pub size: u64,
    pub device: Option<u64>,
}

/// What the journal needs to know of the call that makes a change.
#[derive(Clone, Debug, Default)]
pub struct UndoTerms {
    /// Not with `_undo = false`.
    pub keeps_backup: bool,
    /// Owed again if the change is undone.
    pub handlers: Vec<OwedHandler>,
    /// The script that declares them, as a path from the inventory's folder.
    pub script_path: Option<String>,
    /// The host that they run for, if the change came from another through `_on`.
    pub owner: Option<String>,
    /// Other hosts run them too, since the change was made with `_run_once` for all.
    pub is_shared: bool,
}

#[derive(Clone, Debug)]
pub enum FileActionKind {
    Write {
        content: Content,
        attributes: Attributes,
        /// Shell text in which `%s` stands for the new file.
        validate: Option<String>,
        /// What the file must still hold; with `None`, nothing may be there.
        replaces: Option<Digest>,
    },
    MakeDirectory(Attributes),
    /// Atomically replaces a link.
    Symlink {
        target: PathBuf,
        attributes: Attributes,
    },
    HardLink {
        target: PathBuf,
    },
    /// On a link this sets its own owner, and no mode.
    SetAttributes(Attributes),
    Touch {
        mtime: Option<i64>,
    },
    /// Recursive.
    Remove,
    Move {
        to: PathBuf,
    },
}

/// What undo needs beyond file actions. It is kept in no journal.
#[derive(Clone, Debug)]
pub enum Reversal {
    /// A write whose content is a file on the host.
    Restore {
        backup: PathBuf,
        sha256: Digest,
        attributes: Attributes,
        replaces: Digest,
    },
    /// Copies a backup of any kind to where nothing is.
    PutBack {
        backup: PathBuf,
        attributes: Attributes,
    },
    /// A directory that holds anything is a conflict.
    RemoveEmpty,
    Plain(FileActionKind),
}
