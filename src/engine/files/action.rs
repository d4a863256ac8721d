//! Works out what an `fs` action will do: the request to send, and the files that it leaves.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::node::{Body, FileNode, Inode, whole};
use super::walk::{Files, Located};
use crate::engine::facts::NoValue;
use crate::shell::{Attributes, Detail, FileAction, FileActionKind, Kind, Request};
use crate::value::{Content, Digest, Unknown, Value};

const SETGID: u32 = 0o2000;

#[derive(Clone)]
pub struct PlannedFileAction {
    pub request: Request,
    pub named: PathBuf,
    pub before: Option<Arc<FileNode>>,
    /// The action's own path first. Empty if it changes nothing on the host.
    pub effects: Vec<Effect>,
}

#[derive(Clone)]
pub struct Effect {
    pub path: PathBuf,
    pub node: Option<Arc<FileNode>>,
    pub replaces_tree: bool,
    /// It is a moved folder, whose entries the plan does not follow.
    pub unknown_below: bool,
}

impl Effect {
    fn new(path: &Path, node: Option<FileNode>, replaces_tree: bool) -> Self {
        Self { path: path.to_owned(), node: node.map(Arc::new), replaces_tree, unknown_below: false }
    }

    /// The inode, if other names show this change too.
    pub fn shared_inode(&self) -> Option<Inode> {
        self.node.as_ref().filter(|node| node.kind != Kind::Directory && node.links > 1).map(|node| node.inode)
    }
}

impl PlannedFileAction {
    /// The same action, with the old file known in more detail.
    pub fn with_before(&self, before: Option<Arc<FileNode>>) -> Self {
        Self { before, ..self.clone() }
    }

    pub fn validation(&self) -> Option<&str> {
        match &self.request {
            Request::File(FileAction { kind: FileActionKind::Write { validate, .. }, .. }) => validate.as_deref(),
            _ => None,
        }
    }

    pub fn written(&self) -> Option<(&Path, &Content)> {
        match &self.request {
            Request::File(FileAction { path, kind: FileActionKind::Write { content, .. }, .. }) => {
                Some((path, content))
            }
            _ => None,
        }
    }
}

pub fn foresee(files: &mut Files, action: &Value) -> Result<PlannedFileAction, NoValue> {
    let verb = action.get("fs").as_str().unwrap_or_default();
    let follows = matches!(verb, "write" | "attributes" | "touch" | "fetch");
    let follow = action.get("follow").as_bool().unwrap_or(follows);
    let detail = if verb == "write" { Detail::Hash } else { Detail::Stat };
    let at = files.locate(path_field(action, "path")?, follow, detail)?;
    refuse_foreign_links(files, &at)?;
    let (kind, effects) = match verb {
        "write" => write(files, action, &at)?,
        "directory" => directory(files, action, &at)?,
        "link" => symlink(files, action, &at)?,
        "hard_link" => hard_link(files, action, &at)?,
        "attributes" => attributes(action, &at)?,
        "touch" => touch(action, &at)?,
        "remove" if at.path.parent().is_none() => return Err(NoValue::Refused("/ cannot be removed".to_owned())),
        "remove" => (FileActionKind::Remove, vec![Effect::new(&at.path, None, true)]),
        "move" => rename(files, action, &at)?,
        _ => {
            let request = Request::Fetch { path: at.path.clone(), to: path_field(action, "to")?.to_owned() };
            return Ok(PlannedFileAction {
                request,
                before: Some(existing(&at)?),
                named: at.named,
                effects: Vec::new(),
            });
        }
    };
    let can_be_undone = !["uid", "gid"].iter().any(|id| matches!(action.get(id), Value::Unknown(_)));
    let request = Request::File(FileAction { path: at.path, kind, handlers: Vec::new(), can_be_undone });
    Ok(PlannedFileAction { request, named: at.named, before: at.node, effects })
}

type Planned = Result<(FileActionKind, Vec<Effect>), NoValue>;

fn path_field<'a>(action: &'a Value, field: &str) -> Result<&'a Path, NoValue> {
    let path = action.get(field).as_path().filter(|path| !path.as_os_str().is_empty());
    path.ok_or_else(|| NoValue::Script(mlua::Error::runtime(format!("fs.{} needs `{field}`", action.get("fs")))))
}

/// Whoever can plant a link could otherwise steer root's write to any file.
pub(super) fn refuse_foreign_links(files: &mut Files, at: &Located) -> Result<(), NoValue> {
    let own = files.account.as_ref().map(|account| i64::from(account.uid));
    for (path, link) in at.links.iter().filter(|(_, link)| link.uid != Value::Int(0) && link.uid != own.into()) {
        let end = files.locate(path, true, Detail::Stat)?;
        if end.node.or(end.folder).is_none_or(|node| node.uid != link.uid) {
            return Err(NoValue::Refused(format!(
                "{} is a symbolic link whose owner is not root and does not own {}; name that path itself if you mean it",
                path.display(),
                end.path.display()
            )));
        }
    }
    Ok(())
}

fn existing(at: &Located) -> Result<Arc<FileNode>, NoValue> {
    at.node.clone().ok_or_else(|| NoValue::Missing(format!("{} does not exist", at.path.display())))
}

/// Checks that something of this kind can stand at the path.
fn make_room(at: &Located, kind: Kind) -> Result<(), NoValue> {
    if let Some(blocker) = &at.blocked_by {
        Err(NoValue::Refused(format!("{} is not a folder, so {} cannot be made", blocker.display(), at.path.display())))
    } else if let Some(parent) = at.missing_parents.last() {
        Err(NoValue::Missing(format!("the folder {} does not exist", parent.display())))
    } else if let Some(node) = at.node.as_ref().filter(|node| node.kind != kind) {
        Err(NoValue::Refused(format!("{} is a {}", at.path.display(), node.type_name())))
    } else {
        Ok(())
    }
}

/// What the host would make, with no attribute given.
fn new_node(files: &Files, at: &Located, kind: Kind) -> Result<FileNode, NoValue> {
    let account = files.account.as_ref().ok_or(NoValue::Pending)?;
    let inherited = at.folder.as_ref().filter(|folder| folder.mode & SETGID != 0);
    let mode = match kind {
        Kind::Directory => 0o777 & !account.umask | inherited.map_or(0, |_| SETGID),
        Kind::Link => 0o777,
        _ => 0o666 & !account.umask,
    };
    let gid = inherited.map_or(i64::from(account.gid).into(), |folder| folder.gid.clone());
    let mut node = FileNode::planned(kind, i64::from(account.uid).into(), gid, mode);
    node.user = Some(account.user.clone());
    node.group = at.folder.as_ref().filter(|folder| folder.gid == node.gid).and_then(|folder| folder.group.clone());
    Ok(node)
}

/// Sets what the action names, and gives it as the host is to set it.
fn set_attributes(node: &mut FileNode, action: &Value) -> Attributes {
    let number = |field| action.get(field).as_int().and_then(|number| u32::try_from(number).ok());
    let label = |field| action.get(field).as_str().map(str::to_owned);
    if !action.get("uid").is_nil() {
        (node.uid, node.user) = (action.get("uid").clone(), label("user"));
    }
    if !action.get("gid").is_nil() {
        (node.gid, node.group) = (action.get("gid").clone(), label("group"));
    }
    let mode = number("mode").filter(|_| node.kind != Kind::Link);
    node.mode = mode.unwrap_or(node.mode);
    Attributes { uid: number("uid"), gid: number("gid"), mode }
}

fn write(files: &mut Files, action: &Value, at: &Located) -> Planned {
    make_room(at, Kind::File)?;
    let mut node = at.node.as_deref().cloned().map_or_else(|| new_node(files, at, Kind::File), Ok)?;
    let attributes = Attributes { mode: None, ..set_attributes(&mut node, action) };
    let source = if action.get("from").is_nil() { None } else { Some(source_on_host(files, action)?) };
    let content = source.clone().or_else(|| action.get("content").to_content());
    let sha256 = content.as_ref().map(Content::sha256).or_else(|| Digest::from_hex(action.get("sha256").as_bytes()?));
    node.size = content.as_ref().map_or(Value::Unknown(Unknown::fresh()), |content| whole(content.size()));
    node.mtime = Value::Unknown(Unknown::fresh());
    node.body = Body { sha256, content: content.clone().filter(|_| source.is_none()), unreadable: None, planned: true };
    let keeps_mode = at.node.is_some() && action.get("mode").is_nil();
    let kind = FileActionKind::Write {
        content: content.unwrap_or_else(|| Content::from_bytes("")),
        attributes: Attributes { mode: Some(node.mode).filter(|_| !keeps_mode), ..attributes },
        validate: action.get("validate").as_str().map(str::to_owned),
        replaces: at.node.as_ref().and_then(|old| old.body.sha256),
    };
    Ok((kind, vec![Effect::new(&at.path, Some(node), false)]))
}

fn source_on_host(files: &mut Files, action: &Value) -> Result<Content, NoValue> {
    let from = files.locate(path_field(action, "from")?, true, Detail::Hash)?;
    refuse_foreign_links(files, &from)?;
    let node = existing(&from)?;
    let size = node.size.as_int().and_then(|size| u64::try_from(size).ok()).unwrap_or_default();
    let not_a_file = || NoValue::Refused(format!("{} is a {}, not a file", from.path.display(), node.type_name()));
    Ok(Content::on_host(&from.path, node.body.sha256.ok_or_else(not_a_file)?, size))
}

fn directory(files: &Files, action: &Value, at: &Located) -> Planned {
    make_room(at, Kind::Directory)?;
    if at.node.is_some() {
        return attributes(action, at);
    }
    let mut node = new_node(files, at, Kind::Directory)?;
    let kind = FileActionKind::MakeDirectory(set_attributes(&mut node, action));
    Ok((kind, vec![Effect::new(&at.path, Some(node), true)]))
}

fn symlink(files: &Files, action: &Value, at: &Located) -> Planned {
    make_room(at, Kind::Link)?;
    let target = path_field(action, "target")?.to_owned();
    let mut node = FileNode { target: Some(target.clone()), ..new_node(files, at, Kind::Link)? };
    let kind = FileActionKind::Symlink { target, attributes: set_attributes(&mut node, action) };
    Ok((kind, vec![Effect::new(&at.path, Some(node), true)]))
}

fn hard_link(files: &mut Files, action: &Value, at: &Located) -> Planned {
    make_room(at, Kind::File)?;
    let target = files.locate(path_field(action, "target")?, true, Detail::Hash)?;
    refuse_foreign_links(files, &target)?;
    let mut node = (*existing(&target)?).clone();
    if node.kind != Kind::File {
        return Err(NoValue::Refused(format!(
            "{} is a {}; a hard link needs a file",
            target.path.display(),
            node.type_name()
        )));
    }
    node.links = node.links.saturating_add(1);
    node.body = known_body(files, &target);
    Ok((FileActionKind::HardLink { target: target.path }, vec![Effect::new(&at.path, Some(node), true)]))
}

/// A file's bytes cannot be read under a name that it does not have yet, so small ones are read now.
fn known_body(files: &mut Files, at: &Located) -> Body {
    let small =
        at.node.as_ref().and_then(|node| node.size.as_int()).is_some_and(|size| size <= super::shown::LARGEST_DIFF);
    let read = files.locate(&at.path, false, if small { Detail::Content } else { Detail::Hash });
    let node = read.ok().and_then(|read| read.node).or_else(|| at.node.clone());
    Body { planned: true, ..node.map(|node| node.body.clone()).unwrap_or_default() }
}

fn attributes(action: &Value, at: &Located) -> Planned {
    let mut node = (*existing(at)?).clone();
    let given = set_attributes(&mut node, action);
    // chown clears setuid and setgid, so the mode is set again.
    let mode = given.mode.or(Some(node.mode).filter(|mode| mode & 0o6000 != 0 && node.kind != Kind::Link));
    Ok((FileActionKind::SetAttributes(Attributes { mode, ..given }), vec![Effect::new(&at.path, Some(node), false)]))
}

fn touch(action: &Value, at: &Located) -> Planned {
    let mtime = action.get("mtime").as_int();
    let node =
        FileNode { mtime: mtime.map_or(Value::Unknown(Unknown::fresh()), Value::Int), ..(*existing(at)?).clone() };
    Ok((FileActionKind::Touch { mtime }, vec![Effect::new(&at.path, Some(node), false)]))
}

fn rename(files: &mut Files, action: &Value, at: &Located) -> Planned {
    let mut node = (*existing(at)?).clone();
    let to = files.locate(path_field(action, "to")?, false, Detail::Stat)?;
    refuse_foreign_links(files, &to)?;
    make_room(&to, node.kind)?;
    // mv refuses to put a file in the place of another of its own names.
    if to.path != at.path && to.node.as_ref().is_some_and(|there| there.inode == node.inode) {
        return Ok((FileActionKind::Remove, vec![Effect::new(&at.path, None, true)]));
    }
    if node.kind == Kind::File {
        node.body = known_body(files, at);
    }
    let unknown_below = node.kind == Kind::Directory;
    let arrival = Effect { unknown_below, ..Effect::new(&to.path, Some(node), true) };
    Ok((FileActionKind::Move { to: to.path }, vec![Effect::new(&at.path, None, true), arrival]))
}
