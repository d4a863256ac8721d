//! Resolves a path as the kernel would, through planned changes first and then what was read.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::cache::NodeCache;
use super::history::SecretHistory;
use super::node::{FileNode, below, remove_below};
use super::overlay::Overlay;
use crate::engine::pending::PendingReads;
use crate::model::{Context, ExpectedEntry, FileQuery, NoValue, Number, Origin};
use crate::shell::{Account, Detail, Kind, Secrecy};
use crate::value::Value;

/// Linux's own limit.
const MOST_LINKS: usize = 40;

type Comparison = [(&'static str, Value); 2];

pub struct Files<'a> {
    pub cache: Option<&'a NodeCache>,
    /// The latest first.
    pub layers: Vec<&'a Overlay>,
    pub account: Option<&'a Account>,
    pub history: &'a SecretHistory,
    /// The files and trees whose text Lua has had.
    pub texts_read: &'a Mutex<HashSet<PathBuf>>,
    pub context: &'a Context,
    pub pending: &'a mut PendingReads,
    /// The latest planned change to a link that was followed, or to an entry of a tree that was listed.
    pub author: Option<Origin>,
}

#[derive(Default)]
pub struct Located {
    /// As it was named, made absolute.
    pub named: PathBuf,
    /// With every followed link resolved.
    pub path: PathBuf,
    pub node: Option<Arc<FileNode>>,
    /// The nearest folder above that exists.
    pub folder: Option<Arc<FileNode>>,
    /// From the top down.
    pub missing_parents: Vec<PathBuf>,
    /// What stands where a parent folder should.
    pub blocked_by: Option<PathBuf>,
    pub links: Vec<(PathBuf, Arc<FileNode>)>,
    /// The planned change that last decided what is here.
    pub author: Option<Origin>,
}

impl Files<'_> {
    pub fn locate(&mut self, path: &Path, follow: bool, detail: Detail) -> Result<Located, NoValue> {
        let named = self.absolute(path)?;
        let mut at = Located { named: named.clone(), path: "/".into(), ..Located::default() };
        let mut rest: VecDeque<OsString> = components(&named).collect();
        self.visit(&mut at, &rest, detail)?;
        while let Some(name) = rest.pop_front() {
            match &at.node {
                Some(node) if node.kind == Kind::Directory => at.folder = Some(node.clone()),
                Some(_) => at.blocked_by = Some(at.path.clone()),
                None if at.blocked_by.is_none() => at.missing_parents.push(at.path.clone()),
                None => {}
            }
            let reachable = at.blocked_by.is_none() && at.missing_parents.is_empty();
            if name != ".." {
                at.path.push(name);
            } else if reachable {
                at.path.pop();
            } else {
                return Err(NoValue::Missing(format!("{} is not a folder, so `..` leads nowhere", at.path.display())));
            }
            at.node = None;
            if reachable {
                self.visit(&mut at, &rest, detail)?;
            }
            if follow || !rest.is_empty() {
                self.enter_link(&mut at, &mut rest, detail)?;
            }
        }
        Ok(at)
    }

    pub(super) fn secrecy(&self, at: &Located) -> Secrecy {
        match at.node.as_deref().filter(|node| node.kind == Kind::File) {
            Some(node) if node.body.planned => node.body.secrecy,
            Some(node) => self.history.of(&at.path, node.body.sha256),
            None => Secrecy::Public,
        }
    }

    /// Whoever can plant a link could otherwise steer root's write to any file.
    pub(super) fn refuse_foreign_links(&mut self, at: &Located) -> Result<(), NoValue> {
        let own = self.account.map(|account| Number::from(account.uid));
        for (path, link) in at.links.iter().filter(|(_, link)| link.uid != Number::Known(0) && Some(link.uid) != own) {
            let end = self.locate(path, true, Detail::Stat)?;
            if end.node.or(end.folder).is_none_or(|node| node.uid != link.uid) {
                return Err(NoValue::Refused(format!(
                    "{} is a symbolic link whose owner is not root and does not own {}; name that path itself if you mean it",
                    path.display(),
                    end.path.display()
                )));
            }
        }
        Ok(())
    }

    fn enter_link(&mut self, at: &mut Located, rest: &mut VecDeque<OsString>, detail: Detail) -> Result<(), NoValue> {
        let Some(link) = at.node.clone().filter(|node| node.kind == Kind::Link) else { return Ok(()) };
        let target = link.target.clone().unwrap_or_default();
        at.links.push((at.path.clone(), link));
        self.author = self.author.take().max(at.author.clone());
        if at.links.len() > MOST_LINKS {
            return Err(NoValue::Refused(format!("{} leads through a loop of symbolic links", at.named.display())));
        }
        for name in components(&target).collect::<Vec<_>>().into_iter().rev() {
            rest.push_front(name);
        }
        at.path.pop();
        if target.is_absolute() {
            at.path = "/".into();
        }
        let author = at.author.clone();
        self.visit(at, rest, detail)?;
        at.author = author;
        Ok(())
    }

    /// `~` is the user's home; a relative path starts at `_chdir`, or else where the shell does.
    pub fn absolute(&mut self, path: &Path) -> Result<PathBuf, NoValue> {
        refuse_unexpanded(path)?;
        let joined = match &self.context.chdir {
            Some(chdir) if !path.starts_with("~") => chdir.join(path),
            _ => path.to_owned(),
        };
        if joined.is_absolute() {
            return Ok(joined.components().collect());
        }
        let Some(account) = self.account else {
            // Where the home is the usual one, this spares a round trip.
            let home = self.context.identity.user().map(|user| Path::new("/home").join(user));
            let likely = home.zip(joined.strip_prefix("~").ok()).map(|(home, rest)| home.join(rest));
            self.want(Path::new("/"), &components(&likely.unwrap_or_default()).collect(), Detail::Stat);
            return Err(NoValue::Pending);
        };
        let whole = joined.strip_prefix("~").map_or_else(|_| account.cwd.join(&joined), |rest| account.home.join(rest));
        Ok(whole.components().collect())
    }

    /// Fills in the node at `at.path`.
    fn visit(&mut self, at: &mut Located, rest: &VecDeque<OsString>, detail: Detail) -> Result<(), NoValue> {
        let planned = self.layers.iter().find_map(|layer| layer.get(&at.path));
        let mut node = match planned {
            Some(planned) => {
                at.author = Some(planned.origin);
                planned.node
            }
            None => {
                let cached = self.cache.and_then(|cache| cache.get(&at.path));
                if cached.as_ref().is_none_or(|cached| cached.stale) {
                    self.want(&at.path, rest, detail);
                }
                cached.ok_or(NoValue::Pending)?.node.map_err(|why| unreadable(&at.path, &why))?
            }
        };
        if let Some((shared, origin)) = node.as_ref().and_then(|node| self.shared(node)) {
            (node, at.author) = (Some(shared), Some(origin));
        }
        at.node = match node {
            Some(node) if rest.is_empty() => Some(self.with_detail(&at.path, node, detail)?),
            node => node,
        };
        Ok(())
    }

    /// The node at a path that has only folders above it.
    fn child(&mut self, path: PathBuf, detail: Detail) -> Result<Option<Arc<FileNode>>, NoValue> {
        let mut at = Located { path, ..Located::default() };
        self.visit(&mut at, &VecDeque::new(), detail)?;
        self.author = self.author.take().max(at.author);
        Ok(at.node)
    }

    fn shared(&self, node: &FileNode) -> Option<(Arc<FileNode>, Origin)> {
        self.layers.iter().find_map(|layer| layer.shared.get(&node.inode).cloned())
    }

    /// A planned change of owner or mode leaves the bytes to be read from the host.
    fn with_detail(&mut self, path: &Path, node: Arc<FileNode>, detail: Detail) -> Result<Arc<FileNode>, NoValue> {
        if node.kind != Kind::File || node.body.has(detail) {
            return Ok(node);
        }
        let read = self.cache.and_then(|cache| cache.get(path)).map(|cached| cached.node);
        match read {
            None if !node.body.planned => {}
            Some(Ok(Some(read))) if !node.body.planned && read.inode == node.inode => {
                if read.body.has(detail) {
                    return Ok(Arc::new(FileNode { body: read.body.clone(), ..(*node).clone() }));
                } else if let Some(why) = &read.body.unreadable {
                    return Err(unreadable(path, why));
                }
            }
            _ => return Err(NoValue::NotYet(format!("what {} holds is known after execution", path.display()))),
        }
        self.pending.path(&self.context.identity, path, detail, false);
        Err(NoValue::Pending)
    }

    /// Asks for `path` and, on the guess that no link is in the way, for all that follows it.
    fn want(&mut self, path: &Path, rest: &VecDeque<OsString>, detail: Detail) {
        let mut path = path.to_owned();
        for name in rest {
            self.pending.path(&self.context.identity, &path, Detail::Stat, false);
            if name == ".." {
                return;
            }
            path.push(name);
        }
        self.pending.path(&self.context.identity, &path, detail, false);
    }

    /// Everything below a folder.
    fn tree(&mut self, folder: &Path, detail: Detail) -> Result<BTreeMap<PathBuf, Arc<FileNode>>, NoValue> {
        let mut tree = BTreeMap::new();
        let hidden_from = self.layers.iter().position(|layer| layer.hides(folder));
        if hidden_from.is_none() {
            let listing = self.cache.and_then(|cache| cache.listing(folder));
            let lacking =
                |node: &FileNode| node.kind == Kind::File && !node.body.has(detail) && node.body.unreadable.is_none();
            let mut wanted = listing != Some(false);
            for (path, cached) in self.cache.iter().filter(|_| listing.is_some()).flat_map(|cache| cache.below(folder))
            {
                let node = match &cached.node {
                    Err(_) if cached.stale => None,
                    node => node.clone().map_err(|why| unreadable(path, &why))?,
                };
                wanted |= cached.stale || node.as_deref().is_some_and(lacking);
                tree.extend(node.map(|node| (path.to_path_buf(), node)));
            }
            if wanted {
                self.pending.path(&self.context.identity, folder, detail, true);
                return Err(NoValue::Pending);
            }
        }
        for layer in self.layers.iter().take(hidden_from.map_or(usize::MAX, |layer| layer + 1)).rev() {
            for (path, planned) in below(&layer.paths, folder) {
                self.author = self.author.take().max(Some(planned.origin.clone()));
                if planned.replaces_tree {
                    remove_below(&mut tree, path);
                }
                match &planned.node {
                    Some(node) => tree.insert(path.to_path_buf(), node.clone()),
                    None => tree.remove(&**path),
                };
            }
        }
        for (path, node) in &mut tree {
            let (latest, origin) = self.shared(node).unzip();
            self.author = self.author.take().max(origin);
            *node = self.with_detail(path, latest.unwrap_or_else(|| node.clone()), detail)?;
        }
        Ok(tree)
    }

    /// The value of `fs.lookup`.
    pub fn answer(&mut self, query: &FileQuery) -> Result<(Value, Located), NoValue> {
        let at = self.locate(&query.path, query.follow, query.detail).inspect_err(|no_value| {
            if query.path.is_absolute() && matches!(no_value, NoValue::Pending) {
                let path: PathBuf = query.path.components().collect();
                if query.tree {
                    self.pending.path(&self.context.identity, &path, query.detail, true);
                }
                for entry in query.like.iter().flatten() {
                    self.pending.path(&self.context.identity, &path.join(&entry.name), detail_for(entry), false);
                }
            }
        })?;
        let is_folder = at.node.as_ref().is_some_and(|node| node.kind == Kind::Directory);
        let comparison = query.like.as_ref().map(|expected| self.compare(&at.path, is_folder, expected));
        let mut fields = vec![
            ("path", Value::path(&at.path)),
            ("missing_parents", Value::list(at.missing_parents.iter().map(|parent| Value::path(parent)))),
            ("blocked_by", at.blocked_by.as_deref().map_or(Value::Nil, Value::path)),
            ("umask", self.account.map(|account| i64::from(account.umask)).into()),
        ];
        if let Err(NoValue::Refused(why) | NoValue::Unreadable(why)) = self.refuse_foreign_links(&at) {
            fields.push(("foreign_link", why.into()));
        }
        if query.detail >= Detail::Hash && self.secrecy(&at) == Secrecy::Secret {
            fields.push(("private", true.into()));
        }
        if query.detail == Detail::Content {
            self.texts_read.lock().insert(at.path.clone());
        }
        if let Some(folder) = at.folder.as_ref().filter(|_| at.node.is_none()) {
            let (uid, gid, mode) = (folder.uid.into(), folder.gid.into(), i64::from(folder.mode).into());
            fields.push(("above", Value::map([("uid", uid), ("gid", gid), ("mode", mode)])));
        }
        if let Some((account, node)) = self.account.zip(at.node.as_ref().or(at.folder.as_ref())) {
            let is_member = account.uid == 0 || account.groups.iter().any(|gid| node.gid == (*gid).into());
            fields.extend((!is_member).then(|| ("foreign_group", true.into())));
        }
        if let Some(node) = &at.node {
            fields.extend(node.fields(query.detail).map_err(NoValue::Unreadable)?);
            if query.tree && is_folder {
                fields.push(("entries", self.entries(&at.path, node, query)?));
            }
        }
        fields.extend(comparison.transpose()?.into_iter().flatten());
        Ok((Value::map(fields), at))
    }

    /// Compares a folder with what it should hold, so that an operation looks only at the exceptions: `unlike`
    /// has their places in the list, from 1, and `owners` each pair of ids that the others have. What is
    /// behind a link, or cannot be read, counts as unlike, since a lookup of its own will tell more.
    fn compare(&mut self, folder: &Path, exists: bool, expected: &[ExpectedEntry]) -> Result<Comparison, NoValue> {
        let mut folders: HashSet<&Path> = exists.then_some(Path::new("")).into_iter().collect();
        let (mut unlike, mut owners, mut is_whole) = (Vec::new(), Vec::new(), true);
        for (entry, place) in expected.iter().zip(1_i64..) {
            let is_reachable = entry.name.parent().is_some_and(|parent| folders.contains(parent));
            let found = is_reachable.then(|| self.child(folder.join(&entry.name), detail_for(entry)));
            let is_unread = matches!(found, Some(Err(NoValue::Pending)));
            let node = found.and_then(Result::ok).flatten().filter(|node| node.kind == entry.kind);
            // One that is unread is taken for a folder, so that what it holds is asked for at once.
            folders.extend((entry.kind == Kind::Directory && (is_unread || node.is_some())).then_some(&*entry.name));
            is_whole &= !is_unread;
            match node.filter(|node| is_like(node, entry)).map(|node| (node.uid, node.gid)) {
                Some(owner) if owners.contains(&owner) => {}
                Some(owner) => owners.push(owner),
                None => unlike.push(place.into()),
            }
        }
        let owners =
            Value::list(owners.into_iter().map(|(uid, gid)| Value::map([("uid", uid.into()), ("gid", gid.into())])));
        is_whole.then(|| [("unlike", Value::list(unlike)), ("owners", owners)]).ok_or(NoValue::Pending)
    }

    fn entries(&mut self, folder: &Path, node: &FileNode, query: &FileQuery) -> Result<Value, NoValue> {
        let tree = self.tree(folder, query.detail)?;
        let nodes = tree.iter().map(|(path, node)| (path.as_path(), &**node)).chain([(folder, node)]);
        let mut closed = nodes.filter(|(_, node)| node.kind == Kind::Directory);
        if let Some(no_value) = closed.find_map(|(path, node)| Some(unreadable(path, node.body.unreadable.as_ref()?))) {
            return Err(no_value);
        }
        let expected: HashSet<_> = query.like.iter().flatten().map(|entry| entry.name.as_os_str()).collect();
        let named = tree.iter().map(|(path, node)| (path.strip_prefix(folder).unwrap_or(path), node));
        let entries = named.filter(|(name, _)| !expected.contains(name.as_os_str())).map(|(name, node)| {
            let fields = node.fields(query.detail).map_err(NoValue::Unreadable)?;
            Ok(Value::map(fields.into_iter().chain([("path", Value::path(name))])))
        });
        Ok(Value::list(entries.collect::<Result<Vec<_>, NoValue>>()?))
    }
}

/// Ansible and a shell expand `~ann` and `$HOME`. Taken as they stand, they would make a folder of that name.
fn refuse_unexpanded(path: &Path) -> Result<(), NoValue> {
    let Some(Component::Normal(first)) = path.components().next() else { return Ok(()) };
    let first = first.to_string_lossy();
    let is_name = |name: &str| {
        name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
    };
    if first.strip_prefix(['~', '$']).is_some_and(|rest| is_name(rest.trim_matches(['{', '}']))) {
        return Err(NoValue::Refused(format!(
            "{first} is not expanded in a path; write the whole path, ~/ for the acting user's home, or ./{first} for \
             a file of that name"
        )));
    }
    Ok(())
}

fn detail_for(entry: &ExpectedEntry) -> Detail {
    if entry.sha256.is_some() { Detail::Hash } else { Detail::Stat }
}

fn is_like(node: &FileNode, entry: &ExpectedEntry) -> bool {
    let has_mode = node.kind == Kind::Link || entry.mode.is_none_or(|mode| mode == Some(node.mode));
    has_mode && node.target == entry.target && entry.sha256.is_none_or(|sha256| node.body.sha256 == Some(sha256))
}

fn components(path: &Path) -> impl Iterator<Item = OsString> {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    names.map(|part| part.as_os_str().to_owned())
}

fn unreadable(path: &Path, why: &str) -> NoValue {
    let cure = if why.contains("ermission denied") { "; set `_sudo = true` if it needs root" } else { "" };
    NoValue::Unreadable(format!("could not read {}: {why}{cure}", path.display()))
}
