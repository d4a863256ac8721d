//! A change is logged before it is made. If its run was cut off there, the host shows whether it was.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{After, Before, Entry, Journal};
use crate::shell::{Detail, Error, Kind, Node, PathQuery, ShellSession, inspect};

type Nodes = BTreeMap<Arc<Path>, Result<Option<Arc<Node>>, String>>;

impl ShellSession {
    /// Makes entries of the begun changes that were made, and forgets the others.
    pub(in crate::shell) async fn settle_begun(&mut self, journal: &mut Journal) -> Result<(), Error> {
        let begun = std::mem::take(&mut journal.begun);
        for entries in begun.chunk_by(|one, next| one.identity == next.identity) {
            let query = |path: PathBuf| PathQuery { path: path.into(), detail: Detail::Hash, tree: false };
            let queries = Vec::from_iter(entries.iter().flat_map(paths).map(query));
            let answer = self.pool.ask(entries[0].identity.clone(), inspect::call(&queries)).await?;
            let nodes = Nodes::from_iter(inspect::nodes(&queries, &answer)?);
            // Where that cannot be told, undo will say why it cannot restore the path.
            journal.entries.extend(entries.iter().filter(|entry| was_made(entry, &nodes).unwrap_or(true)).cloned());
        }
        journal.entries.sort_by_key(|entry| entry.number);
        Ok(())
    }
}

fn paths(entry: &Entry) -> impl Iterator<Item = PathBuf> {
    let backup = if let Before::Kept(backup) = &entry.before { Some(backup.clone()) } else { None };
    let twin = if let After::HardLink { target } = &entry.after { Some(target.to_path()) } else { None };
    [entry.path.clone()].into_iter().chain(backup).chain(twin)
}

fn was_made(entry: &Entry, nodes: &Nodes) -> Option<bool> {
    let node = |path: &Path| nodes.get(path)?.as_ref().ok().map(Option::as_deref);
    let now = node(&entry.path)?;
    let is_as_meant = match (&entry.after, now) {
        (After::Absent | After::Moved { .. }, now) => now.is_none(),
        (_, None) => false,
        (After::Same, Some(_)) => true,
        (After::File { sha256, .. }, Some(now)) => now.sha256.is_some_and(|digest| digest.to_string() == *sha256),
        (After::Directory, Some(now)) => now.kind == Kind::Directory,
        (After::Link { target }, Some(now)) => now.target == Some(target.to_path()),
        (After::HardLink { target }, Some(now)) => {
            node(&target.to_path())?.is_some_and(|twin| (twin.device, twin.inode) == (now.device, now.inode))
        }
    };
    let Before::Kept(backup) = &entry.before else { return Some(is_as_meant) };
    // A write in place and a deletion of a tree can be half made.
    let body = |node: &Node| (node.kind, node.sha256, node.target.clone());
    let differs = |old: &Node| old.kind == Kind::Directory || now.map(body) != Some(body(old));
    Some(node(backup)?.is_some_and(|old| is_as_meant || differs(old)))
}
