//! What the host holds now at the paths of a journal.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::items::UndoItem;
use crate::engine::files::{READABLE_BY_OTHERS, SEARCHABLE_BY_OTHERS, SecretHistory};
use crate::engine::session::HostSession;
use crate::engine::stop::Stop;
use crate::shell::journal::{After, Before, LARGEST_SHOWN};
use crate::shell::{Detail, Identity, Kind, Node, PathQuery, Reply, Request, Secrecy, ShellSession};
use crate::value::{holds_private_key, sets_password};

#[derive(Default)]
pub struct Survey(BTreeMap<PathBuf, Result<Option<Node>, String>>);

impl Survey {
    pub async fn of(shell: &mut ShellSession, items: &[UndoItem]) -> Result<Self, Stop> {
        let is_new_folder = |item: &&UndoItem| item.entry.after == After::Directory;
        let folders: BTreeSet<_> = items.iter().filter(is_new_folder).map(|item| item.entry.path.as_path()).collect();
        let mut queries = Vec::new();
        for item in items {
            let UndoItem { entry, .. } = item;
            let mut ask = |path: PathBuf, detail, tree| {
                queries.push((entry.identity.clone(), PathQuery { path: path.into(), detail, tree }))
            };
            let has_content = matches!(entry.after, After::File { .. }) || matches!(entry.before, Before::Kept(_));
            item.paths().for_each(|path| ask(path, if has_content { Detail::Hash } else { Detail::Stat }, false));
            if is_new_folder(&item) && !entry.path.parent().is_some_and(|parent| folders.contains(parent)) {
                ask(entry.path.clone(), Detail::Stat, true);
            }
            if let Before::Kept(backup) = &entry.before {
                ask(backup.clone(), Detail::Hash, false);
            }
            if let After::HardLink { target } = &entry.after {
                ask(target.to_path(), Detail::Stat, false);
            }
        }
        let mut survey = Self::default();
        survey.read(shell, queries).await?;
        Ok(survey)
    }

    /// Reads both sides of each diff that may be shown.
    pub async fn add_texts(&mut self, session: &mut HostSession, items: &[UndoItem]) -> Result<(), Stop> {
        let (mut queries, mut pairs) = (Vec::new(), Vec::new());
        for item in items.iter().filter(|item| !item.is_secret()) {
            let Before::Kept(backup) = &item.entry.before else { continue };
            let is_public = |mode: u32| mode & READABLE_BY_OTHERS != 0;
            let is_small = |node: &Node| node.kind == Kind::File && node.size <= LARGEST_SHOWN;
            if matches!(self.node(&item.entry.path), Ok(Some(node)) if is_small(node) && is_public(node.mode))
                && matches!(self.node(backup), Ok(Some(node)) if is_small(node))
                && item.entry.old_attributes.mode.is_some_and(is_public)
            {
                let texts = [&item.entry.path, backup].map(|path| (path.as_path(), Detail::Content));
                let folders = item.entry.path.ancestors().skip(1).map(|folder| (folder, Detail::Stat));
                queries.extend(texts.into_iter().chain(folders).map(|(path, detail)| {
                    (item.entry.identity.clone(), PathQuery { path: path.into(), detail, tree: false })
                }));
                pairs.push([&item.entry.path, backup]);
            }
        }
        let histories = session.history_requests(queries.iter().map(|(reader, _)| reader));
        let replies = session.exchange(histories.clone()).await;
        session.note_histories(histories, replies.into_iter())?;
        self.read(&mut session.shell, queries).await?;
        for [path, backup] in pairs {
            if !self.may_show(path, backup, &session.cache.secret_history)
                && let Some(Ok(Some(node))) = self.0.get_mut(backup)
            {
                node.content = None;
            }
        }
        Ok(())
    }

    /// Undo cannot tell the script's lines from the host's, so it shows all or none.
    fn may_show(&self, path: &Path, backup: &Path, history: &SecretHistory) -> bool {
        let is_open = |folder| matches!(self.node(folder), Ok(Some(node)) if node.mode & SEARCHABLE_BY_OTHERS != 0);
        let is_public = |side| {
            let Ok(Some(Node { sha256, content: Some(text), .. })) = self.node(side) else { return false };
            history.of(path, *sha256) == Secrecy::Public && !holds_private_key(text) && !sets_password(text)
        };
        path.ancestors().skip(1).all(is_open) && [path, backup].into_iter().all(is_public)
    }

    async fn read(&mut self, shell: &mut ShellSession, queries: Vec<(Identity, PathQuery)>) -> Result<(), Stop> {
        let mut by_reader = HashMap::<_, Vec<_>>::new();
        queries.into_iter().for_each(|(reader, query)| by_reader.entry(reader).or_default().push(query));
        let requests = by_reader.into_iter().map(|(reader, queries)| (reader, Request::Inspect(queries)));
        for reply in shell.exchange(requests.collect()).await {
            let Reply::Nodes(nodes) = reply? else { continue };
            for (path, found) in nodes {
                let found = found.map(|node| node.map(Arc::unwrap_or_clone));
                // Another user's listing of a folder may know less of a file in it.
                let has_hash =
                    |found: &Result<Option<Node>, _>| matches!(found, Ok(Some(Node { sha256: Some(_), .. })));
                if has_hash(&found) || !self.0.get(&*path).is_some_and(has_hash) {
                    self.0.insert(path.to_path_buf(), found);
                }
            }
        }
        Ok(())
    }

    pub fn node(&self, path: &Path) -> Result<Option<&Node>, String> {
        match self.0.get(path) {
            Some(Err(why) | Ok(Some(Node { unreadable: Some(why), .. }))) => {
                Err(format!("cannot read {}: {why}", path.display()))
            }
            Some(Ok(node)) => Ok(node.as_ref()),
            None => Err(format!("{} was not read", path.display())),
        }
    }

    /// What exists below a folder that the run made.
    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let inside = self.0.range(folder.to_owned()..).take_while(move |(path, _)| path.starts_with(folder));
        inside.filter(move |(path, found)| *path != folder && !matches!(found, Ok(None))).map(|(path, _)| path)
    }
}
