//! A change to a file as people see it: the attributes that differ, and a diff where that is safe.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use similar::TextDiff;

use super::action::PlannedFileAction;
use super::node::{FileNode, LARGEST_DIFF, READABLE_BY_OTHERS};
use crate::event::Change;
use crate::model::Call;
use crate::shell::Kind;
use crate::value::{Content, Digest, Map, Secret, Value, redact};

const HIDDEN: &str = "(hidden)";

/// Hosts with the same files share one diff, made once.
#[derive(Default)]
pub struct Diffs(Mutex<HashMap<Edit, Option<Arc<str>>>>);

/// A path, with its content before and after.
type Edit = (String, Option<Digest>, Digest);

impl Diffs {
    fn between(&self, target: &str, old: Option<&Content>, new: &Content) -> Option<Arc<str>> {
        let key = (target.to_owned(), old.map(Content::sha256), new.sha256());
        let mut known = self.0.lock();
        known.entry(key).or_insert_with(|| unified(target, old, new)).clone()
    }
}

pub fn unified(target: &str, old: Option<&Content>, new: &Content) -> Option<Arc<str>> {
    let text =
        |content: &Content| String::from_utf8(content.bytes().ok()?.into()).ok().filter(|text| !text.contains('\0'));
    let (before, after) = (old.map_or(Some(String::new()), text)?, text(new)?);
    let diff = TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(&before, &after);
    let target = target.replace('\n', "\\n");
    let diff = diff.unified_diff().header(if old.is_some() { &target } else { "/dev/null" }, &target).to_string();
    Some(redact(&diff).into())
}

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
                before.insert(field.to_owned(), ids[0].clone());
                after.insert(field.to_owned(), ids[1].clone());
            }
        }
    }
    let (mut lacks_content, mut shows_hash) = (false, false);
    if let Some((old, new)) = new.filter(|_| action.written().is_some()).map(|new| (old, new)) {
        let nodes = || old.into_iter().chain([new]);
        let secret =
            call.has_secret || nodes().any(|node| node.body.content.as_ref().is_some_and(Content::shows_secret));
        let visible = call.settings.diff.unwrap_or_else(|| nodes().all(|node| node.mode & READABLE_BY_OTHERS != 0));
        let small = nodes().all(|node| node.size.as_int().is_some_and(|size| size <= LARGEST_DIFF));
        if !secret && visible && small {
            let old_content = old.map(|old| old.body.content.as_ref());
            lacks_content = old_content.is_some_and(|content| content.is_none());
            if let Some(content) = new.body.content.as_ref().filter(|_| !lacks_content) {
                change.diff =
                    diffs.between(&change.target, old_content.flatten(), content).filter(|diff| !diff.is_empty());
            }
        }
        let summary = |node: &FileNode| match node.body.sha256 {
            _ if secret => Secret::LABEL.into(),
            _ if !visible => HIDDEN.into(),
            _ if node.size == Value::Int(0) => "empty".into(),
            Some(sha256) => Value::from(format!("{} bytes, sha256 {sha256}", node.size)),
            None => node.size.clone(),
        };
        if change.diff.is_none() && old.is_none_or(|old| old.body.sha256 != new.body.sha256) {
            before.extend(old.map(|old| ("content".to_owned(), summary(old))));
            after.insert("content".to_owned(), summary(new));
            shows_hash = !secret && visible && new.size != Value::Int(0) && new.body.sha256.is_some();
        }
    }
    if change.before.is_nil() && change.after.is_nil() {
        (change.before, change.after, change.shows_hash) = (or_nil(before), or_nil(after), shows_hash);
    }
    lacks_content
}

pub fn or_nil(map: Map) -> Value {
    if map.is_empty() { Value::Nil } else { map.into() }
}

pub fn attributes(node: Option<&FileNode>) -> Map {
    let Some(node) = node else { return Map::new() };
    let named = |name: &Option<String>, id: &Value| name.clone().map_or_else(|| id.clone(), Value::from);
    let fields = [
        ("type", node.type_name().into()),
        ("user", named(&node.user, &node.uid)),
        ("group", named(&node.group, &node.gid)),
        match node.kind {
            Kind::Link => ("target", node.target.as_deref().map_or(Value::Nil, Value::path)),
            _ => ("mode", format!("{:03o}", node.mode).into()),
        },
    ];
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
