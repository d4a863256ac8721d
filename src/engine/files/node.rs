//! One file, folder or link, and maps of them by path.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::model::Number;
use crate::shell::{Detail, Kind, Node, Secrecy};
use crate::value::{Content, Digest, Value};

/// Device and inode.
pub type Inode = (u64, u64);

/// Larger files are shown by size and hash.
pub const LARGEST_DIFF: i64 = 512 << 10;
pub const READABLE_BY_OTHERS: u32 = 0o004;
pub const SEARCHABLE_BY_OTHERS: u32 = 0o001;
const NO_DEVICE: u64 = u64::MAX;

#[derive(Clone, Debug)]
pub struct FileNode {
    pub kind: Kind,
    /// An id is unknown while its user or group is only planned.
    pub uid: Number,
    pub gid: Number,
    pub user: Option<Arc<str>>,
    pub group: Option<Arc<str>>,
    pub mode: u32,
    /// The plan makes it, and has only the umask for its mode.
    pub lacks_chosen_mode: bool,
    pub size: Number,
    pub mtime: Number,
    pub inode: Inode,
    pub links: u64,
    pub target: Option<PathBuf>,
    pub body: FileBody,
}

/// What is known of a regular file's bytes.
#[derive(Clone, Debug, Default)]
pub struct FileBody {
    pub sha256: Option<Digest>,
    pub content: Option<Content>,
    pub unreadable: Option<Box<str>>,
    /// The bytes are not on the host yet, so what is not known here cannot be read.
    pub planned: bool,
    /// Of planned bytes. The host's history has that of the others.
    pub secrecy: Secrecy,
}

impl FileBody {
    pub fn has(&self, detail: Detail) -> bool {
        match detail {
            Detail::Stat => true,
            Detail::Hash => self.sha256.is_some(),
            Detail::Content => self.content.is_some(),
        }
    }
}

impl From<Node> for FileNode {
    fn from(node: Node) -> Self {
        Self {
            kind: node.kind,
            uid: node.uid.into(),
            gid: node.gid.into(),
            user: node.user,
            group: node.group,
            mode: node.mode,
            lacks_chosen_mode: false,
            size: Number::whole(node.size),
            mtime: Number::Known(node.mtime),
            inode: (node.device, node.inode),
            links: node.links,
            target: node.target,
            body: FileBody {
                sha256: node.sha256,
                content: node.content.map(Content::from_bytes),
                unreadable: node.unreadable.map(Into::into),
                ..FileBody::default()
            },
        }
    }
}

impl FileNode {
    /// One that a plan creates. Its inode is on a device that no host has.
    pub fn planned(kind: Kind, uid: Number, gid: Number, mode: u32) -> Self {
        static NEXT_INODE: AtomicU64 = AtomicU64::new(0);
        Self {
            kind,
            uid,
            gid,
            user: None,
            group: None,
            mode,
            lacks_chosen_mode: true,
            size: Number::unknown(),
            mtime: Number::unknown(),
            inode: (NO_DEVICE, NEXT_INODE.fetch_add(1, Ordering::Relaxed)),
            links: 1,
            target: None,
            body: FileBody { planned: true, ..FileBody::default() },
        }
    }

    /// `None` for one that a plan creates.
    pub fn device(&self) -> Option<u64> {
        Some(self.inode.0).filter(|device| *device != NO_DEVICE)
    }

    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::File => "file",
            Kind::Directory => "directory",
            Kind::Link => "link",
            Kind::Other => "special file",
        }
    }

    /// What `fs.lookup` gives of it, with no more detail than was asked for.
    pub fn fields(&self, detail: Detail) -> Result<Vec<(&'static str, Value)>, String> {
        let sha256 = self.body.sha256.filter(|_| detail >= Detail::Hash);
        let content = self.body.content.as_ref().filter(|_| detail == Detail::Content);
        let content = content.map(Content::bytes).transpose().map_err(|error| error.to_string())?;
        Ok(vec![
            ("type", self.type_name().into()),
            ("uid", self.uid.into()),
            ("gid", self.gid.into()),
            ("user", self.user.as_deref().into()),
            ("group", self.group.as_deref().into()),
            ("mode", i64::from(self.mode).into()),
            ("size", self.size.into()),
            ("mtime", self.mtime.into()),
            ("inode", format!("{}:{}", self.inode.0, self.inode.1).into()),
            ("links", Number::whole(self.links).into()),
            ("is_new", (self.inode.0 == NO_DEVICE).then_some(true).into()),
            ("target", self.target.as_deref().map_or(Value::Nil, Value::path)),
            ("sha256", sha256.map(|digest| digest.to_string()).into()),
            ("content", content.map_or(Value::Nil, Value::Text)),
        ])
    }
}

/// The entries strictly below `folder`. Paths sort by component, so they stand together.
pub fn below<'a, K: Borrow<Path> + Ord, T>(
    map: &'a BTreeMap<K, T>,
    folder: &'a Path,
) -> impl Iterator<Item = (&'a K, &'a T)> {
    let after = map.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
    after.take_while(move |(path, _)| (*path).borrow().starts_with(folder))
}

pub fn remove_below<K: Borrow<Path> + Ord + Clone, T>(map: &mut BTreeMap<K, T>, folder: &Path) {
    let doomed: Vec<_> = below(map, folder).map(|(path, _)| path.clone()).collect();
    for path in doomed {
        map.remove(path.borrow());
    }
}
