//! Resolves a path as the kernel would, through planned changes first and then what was read.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::action::refuse_foreign_links;
use super::cache::NodeCache;
use super::comparison::TreeComparison;
use super::node::FileNode;
use super::overlay::{Overlay, below, remove_below};
use crate::engine::context::Context;
use crate::engine::facts::{NoValue, PendingReads};
use crate::engine::planned_state::Origin;
use crate::script::api::FileQuery;
use crate::shell::{Account, Detail, Kind};
use crate::value::Value;

/// Linux's own limit.
const MOST_LINKS: usize = 40;

pub struct Files<'a> {
    pub cache: Option<&'a NodeCache>,
    /// The latest first.
    pub layers: Vec<&'a Overlay>,
    pub account: Option<Account>,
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
        let named = self.absolute(path, detail)?;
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
    pub fn absolute(&mut self, path: &Path, detail: Detail) -> Result<PathBuf, NoValue> {
        let joined = match &self.context.chdir {
            Some(chdir) if !path.starts_with("~") => chdir.join(path),
            _ => path.to_owned(),
        };
        if joined.is_absolute() {
            return Ok(joined.components().collect());
        }
        let Some(account) = &self.account else {
            self.want(Path::new("/"), &VecDeque::new(), detail);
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
    pub(super) fn child(&mut self, path: PathBuf, detail: Detail) -> Result<Option<Arc<FileNode>>, NoValue> {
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
                tree.extend(node.map(|node| (path.clone(), node)));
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
                    Some(node) => tree.insert(path.clone(), node.clone()),
                    None => tree.remove(path),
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
                self.want_expected(&path, query.like.as_deref().unwrap_or_default());
            }
        })?;
        let is_folder = at.node.as_ref().is_some_and(|node| node.kind == Kind::Directory);
        let comparison = query.like.as_ref().map(|expected| self.comparison(&at.path, is_folder, expected));
        let mut fields = vec![
            ("path", Value::path(&at.path)),
            ("missing_parents", Value::list(at.missing_parents.iter().map(|parent| Value::path(parent)))),
            ("blocked_by", at.blocked_by.as_deref().map_or(Value::Nil, Value::path)),
            ("umask", self.account.as_ref().map(|account| i64::from(account.umask)).into()),
        ];
        if let Err(NoValue::Refused(why) | NoValue::Unreadable(why)) = refuse_foreign_links(self, &at) {
            fields.push(("foreign_link", why.into()));
        }
        if let Some(node) = &at.node {
            fields.extend(node.fields(query.detail).map_err(NoValue::Unreadable)?);
            if query.tree && is_folder {
                fields.push(("entries", self.entries(&at.path, node, query)?));
            }
        }
        fields.extend(comparison.transpose()?.into_iter().flat_map(TreeComparison::fields));
        Ok((Value::map(fields), at))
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

fn components(path: &Path) -> impl Iterator<Item = OsString> {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    names.map(|part| part.as_os_str().to_owned())
}

fn unreadable(path: &Path, why: &str) -> NoValue {
    let cure = if why.contains("ermission denied") { "; set `_sudo = true` if it needs root" } else { "" };
    NoValue::Unreadable(format!("could not read {}: {why}{cure}", path.display()))
}
