//! A file that any operation fills from a secret shows no diff or hash under any other operation
//! either: the context lines of an innocent edit would hold the secret, or the one that it replaces.

use std::collections::HashSet;
use std::path::Path;

use crate::engine::files::PlannedFileAction;
use crate::event::{Change, ChangeKind};
use crate::model::{Call, Fact};
use crate::shell::Output;
use crate::value::{Author, Content, Secret, Value, redact_by, redact_diff, without_quotes_from};

#[derive(Clone, Default)]
pub struct SecretFiles {
    secret: HashSet<String>,
    /// Read by a call with `_diff = false`.
    unshown: HashSet<String>,
}

impl SecretFiles {
    /// A call that reads a secret file may copy or move it to any other that it reads.
    pub fn note(&mut self, call: &Call, read: &[(Fact, Value)]) {
        let files = read.iter().filter_map(|(fact, node)| match fact {
            Fact::File(query) => Some((query, node)),
            Fact::Named(_) | Fact::Memo(_) | Fact::Login => None,
        });
        let is_secret = |node: &Value| {
            node.get("type").as_str() == Some("file") && node.get("path").as_str().is_some_and(|path| self.holds(path))
        };
        let paths = match call.has_secret || files.clone().any(|(_, node)| is_secret(node)) {
            true => &mut self.secret,
            false if call.settings.diff == Some(false) => &mut self.unshown,
            false => return,
        };
        for (query, node) in files {
            for top in [query.path.display().to_string(), node.get("path").to_string()] {
                let listed = query.like.iter().flatten().map(|entry| Path::new(&top).join(&entry.name));
                paths.extend(listed.map(|path| path.display().to_string()));
                paths.insert(top);
            }
        }
    }

    pub fn holds(&self, path: &str) -> bool {
        self.secret.contains(path)
    }

    pub fn is_unshown(&self, path: &str) -> bool {
        self.unshown.contains(path)
    }

    pub fn add(&mut self, other: SecretFiles) {
        self.secret.extend(other.secret);
        self.unshown.extend(other.unshown);
    }

    pub fn conceal(&self, changes: &mut [Change]) {
        for change in changes.iter_mut().filter(|change| self.holds(&change.target)) {
            let had_diff = change.diff.take().is_some();
            change.shows_hash = false;
            for (side, marked) in [(&mut change.before, false), (&mut change.after, had_diff)] {
                if marked || !side.get("content").is_nil() {
                    let mut attributes = side.as_map().cloned().unwrap_or_default();
                    attributes.insert("content".to_owned(), Secret::LABEL.into());
                    *side = attributes.into();
                }
            }
        }
        changes.iter_mut().for_each(mask_short_secrets);
    }
}

/// The reports mask what is safe to mask in any text. Only here is it known who wrote each part.
fn mask_short_secrets(change: &mut Change) {
    if change.action == ChangeKind::Run {
        change.target = redact_by(Author::Script, &change.target).into_owned();
    }
    change.diff.iter_mut().for_each(|diff| diff.mask(redact_diff));
}

/// Masks what a validator quoted from a file that it rejected, if that holds a secret or a key.
pub fn conceal_quotes(action: &PlannedFileAction, output: &mut Output) {
    let is_hidden = |content: &&Content| content.shows_secret() || content.is_private() || action.privacy.hides_edit();
    if let Some(file) = action.validation().and(action.written()).filter(is_hidden).and_then(|it| it.bytes().ok()) {
        for stream in [&mut output.stdout, &mut output.stderr] {
            *stream = without_quotes_from(&file, stream);
        }
    }
}
