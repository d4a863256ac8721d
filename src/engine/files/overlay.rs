//! Planned changes to files, laid over what was read.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::node::{FileNode, Inode, remove_below};
use crate::model::Origin;
use crate::shell::Kind;

/// What a file action leaves at one path.
#[derive(Clone)]
pub struct Effect {
    pub path: Arc<Path>,
    pub node: Option<Arc<FileNode>>,
    pub replaces_tree: bool,
    /// It is a moved folder, whose entries the plan does not follow.
    pub unknown_below: bool,
}

impl Effect {
    pub(super) fn new(path: &Path, node: Option<FileNode>, replaces_tree: bool) -> Self {
        Self { path: path.into(), node: node.map(Arc::new), replaces_tree, unknown_below: false }
    }

    /// The inode, if other names show this change too.
    pub fn shared_inode(&self) -> Option<Inode> {
        self.node.as_ref().filter(|node| node.kind != Kind::Directory && node.links > 1).map(|node| node.inode)
    }
}

#[derive(Clone)]
pub struct PlannedNode {
    pub node: Option<Arc<FileNode>>,
    /// Whatever was below this path before is gone.
    pub replaces_tree: bool,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Overlay {
    pub paths: BTreeMap<Arc<Path>, PlannedNode>,
    /// Files with several names, so that a change through one shows under all.
    pub shared: HashMap<Inode, (Arc<FileNode>, Origin)>,
}

impl Overlay {
    /// What this layer says of a path, if anything.
    pub fn get(&self, path: &Path) -> Option<PlannedNode> {
        if self.paths.is_empty() {
            return None;
        }
        self.paths.get(path).cloned().or_else(|| {
            let mut above = path.ancestors().skip(1).filter_map(|ancestor| self.paths.get(ancestor));
            above.find(|planned| planned.replaces_tree).map(|planned| PlannedNode { node: None, ..planned.clone() })
        })
    }

    pub fn hides(&self, folder: &Path) -> bool {
        folder.ancestors().filter_map(|ancestor| self.paths.get(ancestor)).any(|planned| planned.replaces_tree)
    }

    pub fn apply(&mut self, effect: &Effect, origin: &Origin) {
        self.shared.extend(
            effect.shared_inode().zip(effect.node.clone()).map(|(inode, node)| (inode, (node, origin.clone()))),
        );
        let planned =
            PlannedNode { node: effect.node.clone(), replaces_tree: effect.replaces_tree, origin: origin.clone() };
        self.set(effect.path.clone(), planned);
    }

    fn set(&mut self, path: Arc<Path>, mut planned: PlannedNode) {
        if planned.replaces_tree {
            remove_below(&mut self.paths, &path);
        }
        planned.replaces_tree |= self.paths.get(&path).is_some_and(|earlier| earlier.replaces_tree);
        self.paths.insert(path, planned);
    }

    pub fn add(&mut self, later: &Overlay) {
        for (path, planned) in &later.paths {
            self.set(path.clone(), planned.clone());
        }
        self.shared.extend(later.shared.iter().map(|(inode, shared)| (*inode, shared.clone())));
    }
}
