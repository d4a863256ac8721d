//! A change to a file as people see it: the attributes that differ, and a diff where that is safe.

use std::sync::Arc;

use super::action::PlannedFileAction;
use super::diff::{Diffs, HIDDEN, added_lines};
use super::node::{FileNode, LARGEST_DIFF, READABLE_BY_OTHERS};
use crate::event::Change;
use crate::model::{Call, Number};
use crate::shell::{Kind, Secrecy};
use crate::value::{Content, Map, Secret, Value, holds_private_key, sets_password};

/// Fills in what the operation left out of `change`. True if a diff lacks only the old content.
pub fn show(change: &mut Change, action: &PlannedFileAction, call: &Call, diffs: &Diffs) -> bool {
    let old = action.before.as_deref();
    let new = action.effects.first().and_then(|effect| effect.node.as_deref());
    let (mut before, mut after) = (attributes(old), attributes(new));
    if let Some((old, new)) = old.zip(new) {
        let same_owner = [("user", old.uid == new.uid), ("group", old.gid == new.gid)];
        for key in ["type", "user", "group", "mode", "target"] {
            let by_id = same_owner.iter().find(|(name, _)| *name == key).map(|(_, same)| *same);
            if by_id.unwrap_or(before.get(key) == after.get(key)) {
                before.remove(key);
                after.remove(key);
            } else if before.get(key) == after.get(key) {
                // The name stays and the id behind it moves.
                let (field, ids) =
                    if key == "user" { ("uid", [&old.uid, &new.uid]) } else { ("gid", [&old.gid, &new.gid]) };
                before.insert(field.to_owned(), (*ids[0]).into());
                after.insert(field.to_owned(), (*ids[1]).into());
            }
        }
    }
    let (mut lacks_content, mut shows_hash) = (false, false);
    if let Some((old, new)) = new.filter(|_| action.written().is_some()).map(|new| (old, new)) {
        let nodes = || old.into_iter().chain([new]);
        let (old_content, new_content) = (old.and_then(|old| old.body.content.as_ref()), new.body.content.as_ref());
        let (privacy, shows_all) = (action.privacy, call.settings.diff == Some(true));
        let is_secret_copy = new_content.is_none() && new.body.secrecy == Secrecy::Secret && !shows_all;
        let secret = call.has_secret || is_secret_copy || new_content.is_some_and(Content::shows_secret);
        let visible = call.settings.diff.unwrap_or_else(|| nodes().all(|node| node.mode & READABLE_BY_OTHERS != 0));
        let small = nodes().all(|node| node.size.as_int().is_some_and(|size| size <= LARGEST_DIFF));
        let is_old_private = old.is_some() && (privacy.old != Secrecy::Public || privacy.is_in_private_folder);
        let has_key = || [old_content, new_content].into_iter().flatten().any(is_key);
        let mut hides_lines = !secret
            && visible
            && (old_content.is_some_and(Content::shows_secret) || (!shows_all && (is_old_private || has_key())));
        if !secret && visible && small {
            lacks_content = old.is_some() && old_content.is_none();
            if let Some(content) = new_content.filter(|_| !lacks_content) {
                let whole = (!hides_lines).then(|| diffs.between(&change.target, old_content, content)).flatten();
                hides_lines |= !shows_all
                    && old.and(whole.as_ref()).is_some_and(|diff| shows_password(&diff.text(), privacy.was_read));
                let edit = (hides_lines && privacy.was_read).then(|| call.args.unpack());
                change.diff =
                    if hides_lines { added_lines(&change.target, old_content, content, edit.as_ref()) } else { whole };
                change.is_diff_partial = hides_lines && change.diff.is_some();
            }
        }
        let visible = visible && !hides_lines;
        let summary = |node: &FileNode| match node.body.sha256 {
            _ if secret => Secret::LABEL.into(),
            _ if !visible => HIDDEN.into(),
            _ if node.size == Number::Known(0) => "empty".into(),
            Some(sha256) => Value::from(format!("{} bytes, sha256 {sha256}", Value::from(node.size))),
            None => node.size.into(),
        };
        if change.diff.is_none() && old.is_none_or(|old| old.body.sha256 != new.body.sha256) {
            before.extend(old.map(|old| ("content".to_owned(), summary(old))));
            after.insert("content".to_owned(), summary(new));
            shows_hash = !secret && visible && new.size != Number::Known(0) && new.body.sha256.is_some();
        }
    }
    if change.before.is_nil() && change.after.is_nil() {
        (change.before, change.after, change.shows_hash) = (or_nil(before), or_nil(after), shows_hash);
    }
    lacks_content
}

fn is_key(content: &Content) -> bool {
    content.is_private() && content.bytes().is_ok_and(|bytes| holds_private_key(&bytes))
}

/// On a line of the host's. Unless it is an edit, the lines that stay are the script's.
fn shows_password(diff: &str, is_edit: bool) -> bool {
    let marks: &[char] = if is_edit { &['-', ' '] } else { &['-'] };
    diff.lines().skip(2).filter_map(|line| line.strip_prefix(marks)).any(|line| sets_password(line.as_bytes()))
}

pub fn or_nil(map: Map) -> Value {
    if map.is_empty() { Value::Nil } else { map.into() }
}

pub fn attributes(node: Option<&FileNode>) -> Map {
    let Some(node) = node else { return Map::new() };
    let named = |name: &Option<Arc<str>>, id: Number| name.as_deref().map_or(id.into(), Value::from);
    let fields = [
        ("type", node.type_name().into()),
        ("user", named(&node.user, node.uid)),
        ("group", named(&node.group, node.gid)),
        match node.kind {
            Kind::Link => ("target", node.target.as_deref().map_or(Value::Nil, Value::path)),
            _ => ("mode", format!("{:03o}", node.mode).into()),
        },
    ];
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
