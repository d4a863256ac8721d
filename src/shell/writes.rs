//! Files that a command writes, such as an archive's: backed up before it, and logged after it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::call::ShellCall;
use super::inspect::normal;
use super::journal::{self, After, How, Written, WrittenPath};
use super::library::Module;
use super::{Detail, FoundNode, Kind, Node, PathQuery, UndoTerms};

/// Well under every system's limit on arguments.
const MOST_COPIED_AT_ONCE: usize = 200;

#[derive(Clone)]
pub struct Writes {
    /// The first of those that its entries get. It is drawn as the request is sent, like a file action's.
    number: Arc<OnceLock<u64>>,
    label: String,
    terms: UndoTerms,
    /// Each has paths of one folder, and a folder of its own among the backups.
    groups: Vec<Vec<PathBuf>>,
}

type Nodes = BTreeMap<Arc<Path>, Arc<Node>>;

impl Writes {
    pub fn new(label: &str, paths: &[PathBuf], terms: UndoTerms) -> Self {
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        paths.iter().map(|path| normal(path)).for_each(|path| {
            by_folder.entry(path.parent().map(Path::to_owned)).or_default().push(path);
        });
        let groups = by_folder.values().flat_map(|paths| paths.chunks(MOST_COPIED_AT_ONCE)).map(<[_]>::to_vec);
        Self { number: Arc::default(), label: journal::short(label), terms, groups: groups.collect() }
    }

    fn number(&self) -> u64 {
        *self.number.get_or_init(journal::reserve_numbers)
    }

    /// To be asked before the command and after it.
    pub fn queries(&self) -> Vec<PathQuery> {
        let query = |path: &PathBuf| PathQuery { path: path.as_path().into(), detail: Detail::Hash, tree: true };
        self.groups.iter().flatten().map(query).collect()
    }

    pub(super) fn begin_call(&self) -> ShellCall {
        ShellCall::new(Module::Journal, "_begin_writes").arg(self.number().to_string()).arg(&self.label).change()
    }

    pub(super) fn backup_call(&self) -> ShellCall {
        let groups = self.groups.iter().enumerate().filter(|_| self.terms.keeps_backup);
        let call = groups.fold(ShellCall::new(Module::Journal, ":").change(), |call, (index, paths)| {
            paths.iter().fold(call.syntax(" && _back_up").arg(self.folder(index)), |call, path| call.path(path))
        });
        call.syntax(r#" && _flush_trees "$_journal""#)
    }

    fn folder(&self, group: usize) -> String {
        format!("{}.{group}", self.number())
    }

    /// From the replies to `queries`. `None` if they do not tell all that the command did.
    pub fn compare(&self, before: Vec<FoundNode>, after: Vec<FoundNode>) -> Option<Written> {
        let (before, after) = (readable(before)?, readable(after)?);
        let mut paths = Vec::with_capacity(after.len());
        for (index, top) in
            self.groups.iter().enumerate().flat_map(|(index, tops)| tops.iter().map(move |it| (index, it)))
        {
            let is_folder = |path: &Path| after.get(path).is_some_and(|node| node.kind == Kind::Directory);
            // What has gone with its folder is in that folder's backup.
            let has_gone_alone =
                |path: &&Path| !after.contains_key(*path) && (*path == top || path.parent().is_some_and(is_folder));
            for path in at_and_below(&before, top).filter(has_gone_alone).chain(at_and_below(&after, top)) {
                let backup = Path::new(&self.folder(index)).join(path.strip_prefix(top.parent()?).ok()?);
                paths.extend(self.difference(
                    path,
                    before.get(path).map(Arc::as_ref),
                    after.get(path).map(Arc::as_ref),
                    &backup,
                )?);
            }
        }
        Some(Written { number: self.number(), by: self.label.clone(), cause: (&self.terms).into(), paths })
    }

    fn difference(
        &self,
        path: &Path,
        old: Option<&Node>,
        new: Option<&Node>,
        backup: &Path,
    ) -> Option<Option<WrittenPath>> {
        let body = |node: &Node| (node.kind, node.sha256, node.target.clone());
        let (was, now) = (journal::attributes_text(old), journal::attributes_text(new));
        let how = match old {
            None => How::Absent,
            Some(_) if old.map(body) != new.map(body) && self.terms.keeps_backup => How::Kept,
            Some(_) if old.map(body) != new.map(body) => How::Waived,
            Some(_) if was != now => How::Same,
            Some(_) => return Some(None),
        };
        let after = match new {
            None => After::Absent,
            Some(Node { kind: Kind::Directory, .. }) => After::Directory,
            Some(Node { target: Some(target), .. }) => After::Link { target: target.as_path().into() },
            // The controller has not seen the content, so it cannot tell whether a diff may be shown.
            Some(node) => After::File { sha256: node.sha256?.to_string(), secret: true },
        };
        let backup = (how == How::Kept).then(|| backup.into());
        let was = old.filter(|_| how == How::Kept).map_or(was, journal::backup_text);
        Some(Some(WrittenPath { path: path.into(), how, was, now, after, backup }))
    }
}

fn readable(found: Vec<FoundNode>) -> Option<Nodes> {
    let mut nodes = Nodes::new();
    for (path, node) in found {
        match node.ok()? {
            Some(node) if node.unreadable.is_some() => return None,
            node => nodes.extend(node.map(|node| (path, node))),
        }
    }
    Some(nodes)
}

/// Each folder before what it holds.
fn at_and_below<'a>(nodes: &'a Nodes, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    nodes.range(Arc::from(top)..).map(|(path, _)| &**path).take_while(move |path| path.starts_with(top))
}
