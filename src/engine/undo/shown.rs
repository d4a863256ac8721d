//! A reversal as people see it. No hash is shown, since undo cannot know which files are secret.

use std::path::Path;

use crate::engine::files::{self, or_nil, unified};
use crate::event::{Change, ChangeKind};
use crate::shell::{Kind, Node};
use crate::value::{Content, Map, Value};

pub fn change(path: &Path, now: Option<&Node>, old: Option<&Node>) -> Change {
    let target = path.display().to_string();
    let (mut before, mut after, mut diff) = (attributes(now), attributes(old), None);
    let action = match (now, old) {
        (None, _) => ChangeKind::Create,
        (_, None) => ChangeKind::Delete,
        (Some(now), Some(old)) => {
            before.retain(|key, value| after.get(key) != Some(value) || after.remove(key).is_none());
            for (key, is_same) in [("user", now.uid == old.uid), ("group", now.gid == old.gid)] {
                [&mut before, &mut after].into_iter().filter(|_| is_same).for_each(|side| drop(side.remove(key)));
            }
            if now.kind == old.kind && now.sha256 != old.sha256 {
                let text = |node: &Node| node.content.clone().map(Content::from_bytes);
                diff = text(now).zip(text(old)).and_then(|(now, old)| unified(&target, Some(&now), &old));
                before.extend(diff.is_none().then(|| ("content".to_owned(), "the run's".into())));
                after.extend(diff.is_none().then(|| ("content".to_owned(), "the backup's".into())));
            }
            if now.kind == old.kind && now.kind != Kind::Directory || now.inode == old.inode {
                ChangeKind::Update
            } else {
                ChangeKind::Replace
            }
        }
    };
    Change { before: or_nil(before), after: or_nil(after), diff, ..Change::new(action, target) }
}

pub fn moved(from: &Path, to: &Path) -> Change {
    let [before, after] = [from, to].map(|path| Value::map([("path", path.display().to_string().into())]));
    Change { before, after, ..Change::new(ChangeKind::Update, to.display().to_string()) }
}

fn attributes(node: Option<&Node>) -> Map {
    files::attributes(node.map(|node| Node { content: None, ..node.clone() }.into()).as_ref())
}
