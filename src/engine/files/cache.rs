//! What one user has read of a host's files, by path without symlinks.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::node::{FileNode, Inode, below, remove_below};
use crate::shell::{FoundNode, Kind, Node, PathQuery};
use crate::value::Content;

#[derive(Clone)]
pub struct Cached {
    /// `None` is absent; an error could not be read.
    pub node: Result<Option<Arc<FileNode>>, String>,
    pub stale: bool,
}

#[derive(Clone, Default)]
pub struct NodeCache {
    nodes: BTreeMap<Arc<Path>, Cached>,
    /// Folders with everything below them in `nodes`, and whether that listing is stale.
    trees: BTreeMap<Arc<Path>, bool>,
}

impl NodeCache {
    pub fn get(&self, path: &Path) -> Option<Cached> {
        let unlisted =
            || (self.listing(path.parent()?) == Some(false)).then_some(Cached { node: Ok(None), stale: false });
        self.nodes.get(path).cloned().or_else(unlisted)
    }

    /// Whether the listing that covers this folder is stale, if there is one.
    pub fn listing(&self, folder: &Path) -> Option<bool> {
        folder.ancestors().filter_map(|ancestor| self.trees.get(ancestor).copied()).min()
    }

    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Arc<Path>, &'a Cached)> {
        below(&self.nodes, folder)
    }

    pub fn absorb(&mut self, queries: &[PathQuery], mut nodes: Vec<FoundNode>) {
        for query in queries.iter().filter(|query| query.tree) {
            remove_below(&mut self.nodes, &query.path);
        }
        // Parents first. Of two answers for a path, the richer counts.
        let richness = |node: &Result<Option<Arc<Node>>, _>| match node {
            Ok(Some(node)) => (node.content.is_some(), node.sha256.is_some(), node.unreadable.is_some()),
            _ => (false, false, false),
        };
        nodes.sort_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()).then_with(|| richness(&b.1).cmp(&richness(&a.1))));
        nodes.dedup_by(|a, b| a.0.as_os_str() == b.0.as_os_str());
        let mut last_folder = PathBuf::new();
        for (path, node) in nodes {
            // What was read through a link belongs to another path.
            let parent = path.parent();
            if parent.is_none_or(|parent| parent.as_os_str() == last_folder.as_os_str() || self.is_directory(parent)) {
                parent.into_iter().for_each(|parent| parent.clone_into(&mut last_folder));
                self.store(path, node.map(|node| node.map(|node| Arc::unwrap_or_clone(node).into())));
            }
        }
        for query in queries.iter().filter(|query| query.tree) {
            if self.is_directory(&query.path) {
                self.trees.insert(query.path.clone(), false);
            }
        }
    }

    fn is_directory(&self, path: &Path) -> bool {
        matches!(self.nodes.get(path), Some(Cached { node: Ok(Some(node)), .. }) if node.kind == Kind::Directory)
    }

    fn store(&mut self, path: Arc<Path>, mut node: Result<Option<FileNode>, String>) {
        let old = self.nodes.get(&path).and_then(|old| old.node.as_ref().ok()?.as_ref());
        let held_more = old.is_some_and(|old| old.kind == Kind::Directory) || self.trees.contains_key(&path);
        if let (Ok(Some(new)), Some(old)) = (&mut node, old)
            && new.body.content.is_none()
            && new.body.sha256.is_some()
            && new.body.sha256 == old.body.sha256
        {
            new.body.content = old.body.content.clone();
        }
        if held_more && !matches!(&node, Ok(Some(node)) if node.kind == Kind::Directory) {
            self.drop_below(&path);
        }
        self.nodes.insert(path, Cached { node: node.map(|node| node.map(Arc::new)), stale: false });
    }

    fn drop_below(&mut self, path: &Path) {
        remove_below(&mut self.nodes, path);
        remove_below(&mut self.trees, path);
        self.trees.remove(path);
    }

    /// Spares reading back what was just written, if the host's hash agrees.
    pub fn learn_content(&mut self, path: &Path, content: &Content) {
        if let Some(Cached { node: Ok(Some(node)), .. }) = self.nodes.get_mut(path)
            && node.body.sha256 == Some(content.sha256())
        {
            Arc::make_mut(node).body.content = Some(content.clone());
        }
    }

    /// A folder that was just made holds nothing.
    pub fn learn_empty(&mut self, folder: &Path) {
        self.drop_below(folder);
        self.trees.insert(folder.into(), false);
    }

    /// Marks a path stale, with all below it if `tree`.
    pub fn expire(&mut self, path: &Path, tree: bool) {
        let range = self.nodes.range_mut::<Path, _>((Bound::Included(path), Bound::Unbounded));
        for (_, cached) in range.take_while(|(other, _)| ***other == *path || (tree && other.starts_with(path))) {
            cached.stale = true;
        }
        for (folder, stale) in &mut self.trees {
            *stale |= path.starts_with(folder) || (tree && folder.starts_with(path));
        }
    }

    /// A command that changes some paths may have reached these under another name.
    pub fn expire_hard_links(&mut self) {
        for cached in self.nodes.values_mut() {
            cached.stale |= matches!(&cached.node, Ok(Some(node)) if node.kind != Kind::Directory && node.links > 1);
        }
    }

    pub fn expire_unreadable(&mut self) {
        for cached in self.nodes.values_mut() {
            cached.stale |= match &cached.node {
                Ok(node) => node.as_ref().is_some_and(|node| node.body.unreadable.is_some()),
                Err(_) => true,
            };
        }
    }

    pub fn expire_inode(&mut self, inode: Inode) {
        for cached in self.nodes.values_mut() {
            cached.stale |= matches!(&cached.node, Ok(Some(node)) if node.inode == inode);
        }
    }
}
