//! Works out what an `fs` action will do: the request to send, and the files that it leaves.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::node::{FileBody, FileNode, LARGEST_DIFF, READABLE_BY_OTHERS};
use super::overlay::Effect;
use super::privacy::{Privacy, mode_for_secret};
use super::walk::{Files, Located};
use crate::model::{FileActionSpec, FileVerb, NoValue, Number, Ownership, WriteSource};
use crate::shell::{Attributes, Detail, FileAction, FileActionKind, Foreseen, Kind, Request, Secrecy, Stat, UndoTerms};
use crate::value::{Content, Digest};

const SETGID: u32 = 0o2000;
/// A file on the host is read to see whether it is a private key, if it is no larger.
const LARGEST_KEY: i64 = 16 << 10;
/// Execution puts the call's own in their place.
static NO_TERMS: LazyLock<Arc<UndoTerms>> = LazyLock::new(Arc::default);

#[derive(Clone)]
pub struct PlannedFileAction {
    pub request: Request,
    pub named: Arc<Path>,
    pub before: Option<Arc<FileNode>>,
    pub privacy: Privacy,
    /// The action's own path first. Empty if it changes nothing on the host.
    pub effects: Vec<Effect>,
}

impl PlannedFileAction {
    pub fn kind(&self) -> Option<&FileActionKind> {
        if let Request::File(action) = &self.request { Some(&action.kind) } else { None }
    }

    pub fn validation(&self) -> Option<&str> {
        if let FileActionKind::Write { validate, .. } = self.kind()? { validate.as_deref() } else { None }
    }

    /// The content that a write replaces.
    pub fn replaced(&self) -> Option<(Digest, Secrecy)> {
        self.written().and(self.before.as_ref()?.body.sha256).map(|sha256| (sha256, self.privacy.old))
    }

    pub fn written(&self) -> Option<&Content> {
        if let FileActionKind::Write { content, .. } = self.kind()? { Some(content) } else { None }
    }
}

/// `has_secret` says that its call has one, which it may have put into a file in any form.
pub fn foresee(files: &mut Files, action: &FileActionSpec, has_secret: bool) -> Result<PlannedFileAction, NoValue> {
    let detail = if matches!(action.verb, FileVerb::Write { .. }) { Detail::Hash } else { Detail::Stat };
    let at = locate(files, &action.path, action.follow, detail)?;
    let has_content = matches!(action.verb, FileVerb::Write { .. } | FileVerb::Fetch(_));
    let privacy = if has_content { Privacy::at(files, &at) } else { Privacy::default() };
    let (kind, effects) = match &action.verb {
        FileVerb::Write { source, validate } => {
            write(files, action, (source, has_secret), validate.clone(), (&at, privacy))?
        }
        FileVerb::Directory => directory(files, action, &at)?,
        FileVerb::Link(target) => symlink(files, action, target.clone(), &at)?,
        FileVerb::HardLink(target) => hard_link(files, target, &at)?,
        FileVerb::Attributes => attributes(action, &at)?,
        FileVerb::Touch(mtime) => touch(*mtime, &at)?,
        FileVerb::Remove if at.path.parent().is_none() => return Err(NoValue::Refused("/ cannot be removed".into())),
        FileVerb::Remove => (FileActionKind::Remove, vec![Effect::new(&at.path, None, true)]),
        FileVerb::Move(to) => rename(files, to, &at)?,
        FileVerb::Fetch(to) => {
            let is_private = privacy.old != Secrecy::Public;
            let (before, request) =
                (Some(existing(&at)?), Request::Fetch { path: at.path, to: to.clone(), is_private });
            return Ok(PlannedFileAction { request, before, named: at.named.into(), privacy, effects: Vec::new() });
        }
    };
    // A command completes such a file, which undo would take for someone else's change.
    let can_be_undone = !action.user.iter().chain(&action.group).any(|owner| owner.id.as_int().is_none());
    let foreseen = before_and_after(&at, &effects).filter(|_| can_be_undone).map(Arc::new);
    let shared =
        |path: PathBuf| effects.first().filter(|it| *it.path == path).map_or_else(|| path.into(), |it| it.path.clone());
    let request = Request::File(FileAction {
        path: shared(at.path),
        kind,
        undo: can_be_undone.then(|| NO_TERMS.clone()),
        foreseen,
    });
    Ok(PlannedFileAction { request, named: shared(at.named), before: at.node, privacy, effects })
}

type Outcome = Result<(FileActionKind, Vec<Effect>), NoValue>;

/// `None` if an owner or a size is not known yet.
fn before_and_after(at: &Located, effects: &[Effect]) -> Option<Foreseen> {
    let stat = |node: Option<&FileNode>| {
        let Some(node) = node else { return Some(None) };
        let (uid, gid) = (node.uid.as_int()?.try_into().ok()?, node.gid.as_int()?.try_into().ok()?);
        let size = if node.kind == Kind::File { node.size.as_int()?.try_into().ok()? } else { 0 };
        Some(Some(Stat { kind: node.kind, uid, gid, mode: node.mode, links: node.links, size, device: node.device() }))
    };
    let (before, after) = (stat(at.node.as_deref())?, stat(effects.first()?.node.as_deref())?);
    Some(Foreseen { before, after, device: at.folder.as_ref().and_then(|folder| folder.device()) })
}

fn locate(files: &mut Files, path: &Path, follow: bool, detail: Detail) -> Result<Located, NoValue> {
    let at = files.locate(path, follow, detail)?;
    files.refuse_foreign_links(&at).map(|()| at)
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
    let account = files.account.ok_or(NoValue::Pending)?;
    let inherited = at.folder.as_ref().filter(|folder| folder.mode & SETGID != 0);
    let mode = match kind {
        Kind::Directory => 0o777 & !account.umask | inherited.map_or(0, |_| SETGID),
        Kind::Link => 0o777,
        _ => 0o666 & !account.umask,
    };
    let gid = inherited.map_or(account.gid.into(), |folder| folder.gid);
    let mut node = FileNode::planned(kind, account.uid.into(), gid, mode);
    node.user = Some(account.user.as_str().into());
    node.group = at.folder.as_ref().filter(|folder| folder.gid == node.gid).and_then(|folder| folder.group.clone());
    Ok(node)
}

/// Sets what the action names, and gives it as the host is to set it.
fn set_attributes(node: &mut FileNode, action: &FileActionSpec) -> Attributes {
    if let Some(user) = &action.user {
        (node.uid, node.user) = (user.id, user.name.clone());
    }
    if let Some(group) = &action.group {
        (node.gid, node.group) = (group.id, group.name.clone());
    }
    let mode = action.mode.filter(|_| node.kind != Kind::Link);
    node.mode = mode.unwrap_or(node.mode);
    node.lacks_chosen_mode &= mode.is_none();
    let id = |owner: &Option<Ownership>| owner.as_ref()?.id.as_int()?.try_into().ok();
    Attributes { uid: id(&action.user), gid: id(&action.group), mode }
}

fn write(
    files: &mut Files,
    spec: &FileActionSpec,
    (from, has_secret): (&WriteSource, bool),
    validate: Option<String>,
    (at, privacy): (&Located, Privacy),
) -> Outcome {
    let mut node = at.node.as_deref().cloned().map_or_else(|| new_node(files, at, Kind::File), Ok)?;
    let mut attributes = set_attributes(&mut node, spec);
    let (content, sha256, secrecy) = match from {
        WriteSource::Content(content) if content.size() == 0 => (Some(content.clone()), None, Secrecy::Public),
        WriteSource::Content(content) if (has_secret && !spec.is_left) || content.is_private() => {
            (Some(content.clone()), None, Secrecy::Secret)
        }
        WriteSource::Content(content) => {
            (Some(content.clone()), None, if privacy.was_read { privacy.old } else { Secrecy::Public })
        }
        WriteSource::HostFile(path) => {
            let (content, secrecy) = content_on_host(files, path, spec)?;
            (Some(content), None, secrecy)
        }
        WriteSource::Command(sha256) => (None, *sha256, Secrecy::Public),
    };
    // Ahead of what an earlier command might mend, so that the plan refuses it and not the run.
    if spec.mode.is_none() {
        let (usual, old) =
            (spec.default_mode.unwrap_or(node.mode), at.node.as_deref().filter(|old| old.kind == Kind::File));
        let is_secret = secrecy == Secrecy::Secret && !spec.is_left;
        node.mode = if is_secret { mode_for_secret(spec, &at.path, (old, privacy), usual)? } else { usual };
        node.lacks_chosen_mode &= spec.default_mode.is_none();
        let is_kept = spec.default_mode.is_none() && old.is_some_and(|old| old.mode == node.mode);
        attributes.mode = (!is_kept).then_some(node.mode);
    }
    make_room(at, Kind::File)?;
    node.size = content.as_ref().map_or_else(Number::unknown, |content| Number::whole(content.size()));
    node.mtime = Number::unknown();
    let sha256 = content.as_ref().map(Content::sha256).or(sha256);
    let at_hand = content.clone().filter(|_| matches!(from, WriteSource::Content(_)));
    node.body = FileBody { sha256, content: at_hand, unreadable: None, planned: true, secrecy };
    let kind = FileActionKind::Write {
        content: content.unwrap_or_else(|| Content::from_bytes("")),
        attributes,
        validate,
        replaces: at.node.as_ref().and_then(|old| old.body.sha256),
    };
    Ok((kind, vec![Effect::new(&at.path, Some(node), false)]))
}

fn content_on_host(files: &mut Files, path: &Path, copy: &FileActionSpec) -> Result<(Content, Secrecy), NoValue> {
    let from = locate(files, path, true, Detail::Hash)?;
    let node = existing(&from)?;
    let size = node.size.as_int().and_then(|size| u64::try_from(size).ok()).unwrap_or_default();
    let not_a_file = || NoValue::Refused(format!("{} is a {}, not a file", from.path.display(), node.type_name()));
    let content = Content::on_host(&from.path, node.body.sha256.ok_or_else(not_a_file)?, size);
    let may_open = copy.mode.is_none() && copy.default_mode.is_none_or(|mode| mode & READABLE_BY_OTHERS != 0);
    let is_searched = may_open && node.size.as_int().is_some_and(|size| (1..=LARGEST_KEY).contains(&size));
    let read = is_searched.then(|| files.locate(&from.path, false, Detail::Content).ok()?.node).flatten();
    let is_private = read.is_some_and(|read| read.body.content.as_ref().is_some_and(Content::is_private));
    Ok((content, if is_private { Secrecy::Secret } else { files.secrecy(&from) }))
}

fn directory(files: &Files, action: &FileActionSpec, at: &Located) -> Outcome {
    make_room(at, Kind::Directory)?;
    if at.node.is_some() {
        return attributes(action, at);
    }
    let mut node = new_node(files, at, Kind::Directory)?;
    let kind = FileActionKind::MakeDirectory(set_attributes(&mut node, action));
    Ok((kind, vec![Effect::new(&at.path, Some(node), true)]))
}

fn symlink(files: &Files, action: &FileActionSpec, target: PathBuf, at: &Located) -> Outcome {
    make_room(at, Kind::Link)?;
    let mut node = FileNode { target: Some(target.clone()), ..new_node(files, at, Kind::Link)? };
    let kind = FileActionKind::Symlink { target, attributes: set_attributes(&mut node, action) };
    Ok((kind, vec![Effect::new(&at.path, Some(node), true)]))
}

fn hard_link(files: &mut Files, target: &Path, at: &Located) -> Outcome {
    make_room(at, Kind::File)?;
    let target = locate(files, target, true, Detail::Hash)?;
    let mut node = (*existing(&target)?).clone();
    if node.kind != Kind::File {
        let (path, kind) = (target.path.display(), node.type_name());
        return Err(NoValue::Refused(format!("{path} is a {kind}; a hard link needs a file")));
    }
    node.links = node.links.saturating_add(1);
    node.body = known_body(files, &target);
    Ok((FileActionKind::HardLink { target: target.path }, vec![Effect::new(&at.path, Some(node), true)]))
}

/// A file's bytes cannot be read under a name that it does not have yet, so small ones are read now.
fn known_body(files: &mut Files, at: &Located) -> FileBody {
    let small = at.node.as_ref().and_then(|node| node.size.as_int()).is_some_and(|size| size <= LARGEST_DIFF);
    let read = files.locate(&at.path, false, if small { Detail::Content } else { Detail::Hash }).ok();
    let at = read.as_ref().filter(|read| read.node.is_some()).unwrap_or(at);
    let body = at.node.as_ref().map(|node| node.body.clone()).unwrap_or_default();
    FileBody { planned: true, secrecy: files.secrecy(at), ..body }
}

fn attributes(action: &FileActionSpec, at: &Located) -> Outcome {
    let mut node = (*existing(at)?).clone();
    let given = set_attributes(&mut node, action);
    // chown clears setuid and setgid, so the mode is set again.
    let mode = given.mode.or(Some(node.mode).filter(|mode| mode & 0o6000 != 0 && node.kind != Kind::Link));
    Ok((FileActionKind::SetAttributes(Attributes { mode, ..given }), vec![Effect::new(&at.path, Some(node), false)]))
}

fn touch(mtime: Option<i64>, at: &Located) -> Outcome {
    let node = FileNode { mtime: mtime.map_or_else(Number::unknown, Number::Known), ..(*existing(at)?).clone() };
    Ok((FileActionKind::Touch { mtime }, vec![Effect::new(&at.path, Some(node), false)]))
}

fn rename(files: &mut Files, to: &Path, at: &Located) -> Outcome {
    let mut node = (*existing(at)?).clone();
    let to = locate(files, to, false, Detail::Stat)?;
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
