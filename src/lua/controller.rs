//! What a run reads on the machine that it starts from. Each thing is read once, so that all
//! hosts and both passes see the same.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use bytes::Bytes;
use parking_lot::Mutex;

use super::once::OnceMap;
use super::process::{Captured, Program};
use crate::value::{Content, Map, Secret, Value};
use crate::{secrets, text};

/// Larger files are streamed to hosts.
const LARGEST_KEPT: u64 = 64 << 10;
const LARGEST_READ: u64 = 64 << 20;
const MOST_TREE_ENTRIES: usize = 200_000;

/// A map of its fields would take ten times the memory, for as long as the run lasts.
pub(super) struct TreeEntry {
    name: Box<Path>,
    stat: LocalStat,
    content: Option<Content>,
}

impl TreeEntry {
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let own = [("content", self.content.clone().map(Value::Content).into()), ("path", Value::path(&self.name))];
        self.stat.fields().into_iter().chain(own).filter(|(_, value)| !value.is_nil())
    }
}

/// Of a path itself, and not of what it leads to.
struct LocalStat {
    kind: fs::FileType,
    mode: u32,
    target: Option<Box<Path>>,
}

impl LocalStat {
    fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::symlink_metadata(path)?;
        let target = metadata.is_symlink().then(|| fs::read_link(path)).transpose()?.map(Into::into);
        Ok(Self { kind: metadata.file_type(), mode: metadata.mode() & 0o7777, target })
    }

    fn fields(&self) -> [(&'static str, Value); 3] {
        let kind = match self.kind {
            kind if kind.is_symlink() => "link",
            kind if kind.is_dir() => "directory",
            kind if kind.is_file() => "file",
            _ => "other",
        };
        let target = self.target.as_deref().map(Value::path).into();
        [("type", kind.into()), ("mode", format!("{:03o}", self.mode).into()), ("target", target)]
    }
}

type ReadCache<K, V> = OnceMap<K, Result<V, String>>;

/// Shared by all the controllers of a run.
#[derive(Default)]
struct StandIns {
    in_use: AtomicBool,
    were_read: AtomicBool,
}

#[derive(Default)]
pub struct Controller {
    afresh: Mutex<Option<Arc<Self>>>,
    folder: PathBuf,
    stand_ins: Arc<StandIns>,
    pub started: i64,
    pub seed: i64,
    contents: ReadCache<PathBuf, Content>,
    bytes: ReadCache<PathBuf, Bytes>,
    secrets: ReadCache<PathBuf, Secret>,
    stats: ReadCache<PathBuf, Value>,
    trees: ReadCache<PathBuf, Arc<[TreeEntry]>>,
    outputs: ReadCache<Program, Captured>,
    /// By the name that errors use.
    pub(super) bytecode: OnceMap<Arc<str>, mlua::Result<Bytes>>,
}

impl Controller {
    pub fn new(folder: PathBuf) -> Arc<Self> {
        Self::default().another(folder)
    }

    /// One that has read nothing yet, and does without secrets if this one does.
    pub fn another(&self, folder: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            stand_ins: self.stand_ins.clone(),
            folder: absolute(&folder),
            started: jiff::Timestamp::now().as_second(),
            seed: getrandom::u64().unwrap_or_default().cast_signed(),
            ..Self::default()
        })
    }

    /// The script's folder, as an absolute path. Relative paths given to a controller start here.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// From now on every secret is a stand-in, and its source is not consulted. For plans that reach no host.
    pub fn do_without_secrets(&self) {
        self.stand_ins.in_use.store(true, Ordering::Relaxed);
    }

    pub(super) fn stand_in_secret(&self) -> Option<Secret> {
        self.has_stand_ins().then(Secret::stand_in)
    }

    /// If so, whatever is secret may have been made from one, and its text means nothing.
    pub fn has_stand_ins(&self) -> bool {
        self.stand_ins.in_use.load(Ordering::Relaxed)
    }

    /// Notes that the user's code depends on what a secret holds.
    pub fn look_into_secret(&self) {
        self.stand_ins.were_read.store(self.has_stand_ins(), Ordering::Relaxed);
    }

    /// If so, an error may be one that the real secret would not cause.
    pub fn has_looked_into_stand_in(&self) -> bool {
        self.stand_ins.were_read.load(Ordering::Relaxed)
    }

    /// Why this error may be no mistake, in a plan that does without secrets.
    pub fn stand_in_doubt(&self, error: &str) -> Option<&'static str> {
        match self.has_stand_ins() && Map::quotes_doubt(error) {
            true => Some("That file is secret, and was done without, so this may be no mistake."),
            false => self.has_looked_into_stand_in().then_some(Secret::STAND_IN_DOUBT),
        }
    }

    /// A local file, hashed once.
    pub fn content(&self, path: &Path) -> Result<Content, String> {
        let path = self.locate(path);
        self.contents.get_or_wait(&path, || {
            if self.file_size(&path)? <= LARGEST_KEPT {
                return self.bytes(&path).map(Content::from_bytes);
            }
            Content::from_file(&path).map_err(|error| self.unreadable(&path, &error))
        })
    }

    /// The SHA-256 of a file as it is now, or false. It is not kept, since a run may fetch the file.
    pub(super) fn checksum(&self, path: &Path) -> Result<Value, String> {
        let path = self.locate(path);
        if fs::metadata(&path).is_err_and(|error| is_absent(&error)) {
            return Ok(false.into());
        }
        self.file_size(&path)?;
        let content = Content::from_file(&path).map_err(|error| self.unreadable(&path, &error))?;
        Ok(content.sha256().to_string().into())
    }

    /// Lets an inventory that is read again see new command output and new files. Scripts keep
    /// what they have read, so that their passes still agree.
    pub fn forget_outputs(&self) {
        *self.afresh.lock() = Some(self.another(self.folder.clone()));
    }

    /// For files that the run itself may have made or changed. A folder's time says nothing of what lies deeper.
    pub fn forget_files(&self, is_stale: impl Fn(&Path) -> bool) {
        self.contents.forget_if(|path| is_stale(path));
        self.bytes.forget_if(|path| is_stale(path));
        self.stats.forget_if(|path| is_stale(path));
        self.trees.forget_if(|root| {
            walkdir::WalkDir::new(root).into_iter().any(|it| it.map_or(true, |it| is_stale(it.path())))
        });
    }

    /// The controller that an inventory reads through.
    pub fn for_inventory(self: &Arc<Self>) -> Arc<Self> {
        self.afresh.lock().clone().unwrap_or_else(|| self.clone())
    }

    pub fn locate(&self, path: &Path) -> PathBuf {
        self.folder.join(path).components().collect()
    }

    /// A path as messages show it: from the script's folder, if it lies there.
    pub fn name(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.folder).ok().filter(|rest| !rest.as_os_str().is_empty());
        inside.unwrap_or(path).display().to_string()
    }

    pub fn bytes(&self, path: &Path) -> Result<Bytes, String> {
        let path = self.locate(path);
        self.bytes.get_or_make(&path, || {
            if self.file_size(&path)? > LARGEST_READ {
                let (name, limit) = (self.name(&path), LARGEST_READ >> 20);
                return Err(format!("cannot read {name}: it is over {limit} MB; to upload it, give it as `src`"));
            }
            let mut bytes = Vec::new();
            let read = File::open(&path).and_then(|file| file.take(LARGEST_READ).read_to_end(&mut bytes));
            read.map(|_| bytes.into()).map_err(|error| self.unreadable(&path, &error))
        })
    }

    /// What an age file holds.
    pub(super) fn secret(&self, path: &Path) -> Result<Secret, String> {
        let path = self.locate(path);
        self.secrets.get_or_wait(&path, || {
            let file = self.bytes(&path)?;
            let secret = self.stand_in_secret().map_or_else(|| secrets::reveal(&file), Ok);
            secret.map_err(|why| format!("cannot decrypt {}: {why}", self.name(&path)))
        })
    }

    /// A script or template, without a BOM and with CRLF as LF.
    pub fn text(&self, path: &Path) -> Result<String, String> {
        text::decode(&self.bytes(path)?).map_err(|why| format!("cannot read {}: {why}", self.name(path)))
    }

    /// `{ type, mode, target }` of the path itself, or false.
    pub(super) fn stat(&self, path: &Path) -> Result<Value, String> {
        let path = self.locate(path);
        self.stats.get_or_make(&path, || match LocalStat::of(&path) {
            Ok(stat) => Ok(Value::map(stat.fields())),
            Err(error) if is_absent(&error) => Ok(false.into()),
            Err(error) => Err(self.unreadable(&path, &error)),
        })
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.stat(path).is_ok_and(|stat| matches!(stat.get("type").as_str(), Some("file" | "link")))
    }

    /// A link counts if it leads somewhere.
    pub fn exists(&self, path: &Path) -> bool {
        self.stat(path).is_ok_and(|stat| stat.is_truthy()) && self.locate(path).exists()
    }

    /// Runs a program once. For a caller that is guessing, one that has not run yet is an error.
    pub fn output(&self, program: &Program, is_guessing: bool) -> Result<Captured, String> {
        if is_guessing && self.outputs.get(program).is_none() {
            return Err(format!("`{}` has not run yet", program.label()));
        }
        self.outputs.get_or_wait(program, || program.run())
    }

    /// Everything below a folder, each folder before what it holds. Links are not followed.
    pub(super) fn tree(&self, path: &Path) -> Result<Arc<[TreeEntry]>, String> {
        let root = self.locate(path);
        self.trees.get_or_wait(&root, || {
            fs::read_dir(&root).map_err(|error| self.unreadable(&root, &error))?;
            let walk = walkdir::WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter();
            let found = walk.take(MOST_TREE_ENTRIES + 1).collect::<Result<Vec<_>, _>>();
            let found = found.map_err(|error| format!("cannot read {}: {error}", self.name(&root)))?;
            if found.len() > MOST_TREE_ENTRIES {
                let name = self.name(&root);
                return Err(format!("{name} holds more than {MOST_TREE_ENTRIES} entries; upload it as an archive"));
            }
            let entries = found.iter().map(|entry| self.tree_entry(&root, entry));
            entries.collect()
        })
    }

    fn tree_entry(&self, root: &Path, entry: &walkdir::DirEntry) -> Result<TreeEntry, String> {
        let path = entry.path();
        let (stat, mut content) = (LocalStat::of(path).map_err(|error| self.unreadable(path, &error))?, None);
        if entry.file_type().is_file() {
            // Only the hash is kept, since a tree's small files can add up to more than memory holds.
            content = Some(Content::from_file(path).map_err(|error| self.unreadable(path, &error))?);
        } else if !entry.file_type().is_symlink() && !entry.file_type().is_dir() {
            self.file_size(path)?;
        }
        Ok(TreeEntry { name: path.strip_prefix(root).unwrap_or(path).into(), stat, content })
    }

    /// Refuses devices and pipes, which may never end.
    fn file_size(&self, path: &Path) -> Result<u64, String> {
        let metadata = fs::metadata(path).map_err(|error| self.unreadable(path, &error))?;
        if metadata.is_file() {
            return Ok(metadata.len());
        }
        let kind = if metadata.is_dir() { "a folder" } else { "a device, pipe or socket" };
        Err(format!("cannot read {}: it is {kind}, not a file", self.name(path)))
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> String {
        let name = self.name(path);
        if error.kind() == io::ErrorKind::NotFound {
            format!("cannot read {name}: no such file{}", self.suggest_file(path))
        } else {
            format!("cannot read {name}: {error}")
        }
    }

    /// "; did you mean `x`?": the nearest name beside the first part of `path` that is missing, or
    /// else the same name in a folder next to it, such as `templates/`.
    pub fn suggest_file(&self, path: &Path) -> String {
        let near = path.ancestors().zip(path.ancestors().skip(1)).find(|(_, parent)| parent.is_dir());
        let near = near.and_then(|(missing, parent)| {
            let rest = path.strip_prefix(missing).ok()?;
            let missing = missing.file_name()?.to_string_lossy();
            let mut names: Vec<_> = fs::read_dir(parent).ok()?.flatten().map(|entry| entry.file_name()).collect();
            names.sort();
            let names = names.iter().map(|name| name.to_string_lossy()).filter(|name| *name != missing);
            let mut moved = names.clone().map(|name| parent.join(&*name).join(&*missing));
            let found = moved.find(|moved| moved.exists());
            let found = found.or_else(|| Some(parent.join(&*text::nearest(&missing, names)?)))?;
            Some(self.locate(&found.join(rest)))
        });
        near.map_or_else(String::new, |near| format!("; did you mean `{}`?", self.name(&near)))
    }
}

pub(super) fn absolute(path: &Path) -> PathBuf {
    let path = Path::new(&Component::CurDir).join(path);
    std::path::absolute(&path).unwrap_or(path).components().collect()
}

/// Also if it is gone, or if it is a link and what that leads to has changed.
pub fn has_changed_since(path: &Path, time: SystemTime) -> bool {
    let seconds = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs().cast_signed();
    [fs::symlink_metadata(path), fs::metadata(path)]
        .iter()
        .any(|found| found.as_ref().map_or(true, |it| it.ctime() >= seconds))
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
