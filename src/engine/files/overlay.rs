//! Planned changes to files, laid over what was read.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::action::Effect;
use super::node::{FileNode, Inode};
use crate::engine::planned_state::Origin;

#[derive(Clone)]
pub struct Planned {
    pub node: Option<Arc<FileNode>>,
    /// Whatever was below this path before is gone.
    pub replaces_tree: bool,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Overlay {
    pub paths: BTreeMap<PathBuf, Planned>,
    /// Files with several names, so that a change through one shows under all.
    pub shared: HashMap<Inode, (Arc<FileNode>, Origin)>,
}

impl Overlay {
    /// What this layer says of a path, if anything.
    pub fn get(&self, path: &Path) -> Option<Planned> {
        if self.paths.is_empty() {
            return None;
        }
        self.paths.get(path).cloned().or_else(|| {
            let mut above = path.ancestors().skip(1).filter_map(|ancestor| self.paths.get(ancestor));
            above.find(|planned| planned.replaces_tree).map(|planned| Planned { node: None, ..planned.clone() })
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
            Planned { node: effect.node.clone(), replaces_tree: effect.replaces_tree, origin: origin.clone() };
        self.set(effect.path.clone(), planned);
    }

    fn set(&mut self, path: PathBuf, mut planned: Planned) {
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

/// The entries strictly below `folder`. Paths sort by component, so they stand together.
pub fn below<'a, T>(map: &'a BTreeMap<PathBuf, T>, folder: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    let after = map.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
    after.take_while(move |(path, _)| path.starts_with(folder))
}

pub fn remove_below<T>(map: &mut BTreeMap<PathBuf, T>, folder: &Path) {
    let doomed: Vec<_> = below(map, folder).map(|(path, _)| path.clone()).collect();
    for path in doomed {
        map.remove(&path);
    }
}
