//! A file action that can be part of a bulk, and the steps that both kinds of bulk have.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::shell::call::ShellCall;
use crate::shell::journal::{self, After};
use crate::shell::library::Module;
use crate::shell::{Attributes, FileAction, FileActionKind, Foreseen, Kind, Stat, files};
use crate::value::{Content, Digest};

/// As in `journal.sh`, which must find the backup of a larger file by its number to give its room to a later write.
const LARGEST_REMOVED: u64 = 256 << 10;
const SETUID_AND_SETGID: u32 = 0o6000;
const OWNER_HAS_ALL: u32 = 0o700;
const OWNER_ENTERS: u32 = 0o100;
const GROUP_AND_OTHERS: u32 = 0o077;
const EXECUTABLE: u32 = 0o111;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    AddFile,
    AddFolder,
    AddLink,
    Replace,
    Remove,
    Adjust,
}

pub struct Member<'a> {
    pub slot: usize,
    /// Of its entry in the journal, also if it is made singly after all.
    pub number: u64,
    pub verb: Verb,
    pub action: &'a FileAction,
    pub foreseen: &'a Foreseen,
}

/// A member with the path at which the host works on it.
pub type Placed<'a> = (&'a Member<'a>, &'a Path);

impl<'a> Member<'a> {
    pub fn of(slot: usize, action: &'a FileAction) -> Option<Self> {
        let foreseen = action.foreseen.as_deref().filter(|_| is_plain(&action.path))?;
        let is_ordinary = |old: &Stat| old.kind == Kind::File && old.links == 1 && old.mode & SETUID_AND_SETGID == 0;
        let verb = match (&action.kind, &foreseen.before, &foreseen.after) {
            (FileActionKind::Write { validate: Some(_), .. }, ..) => return None,
            (FileActionKind::Write { content, .. }, ..)
                if content.size() > files::LARGEST_INLINE || !content.host_path().is_none_or(is_plain) =>
            {
                return None;
            }
            (FileActionKind::Write { replaces: None, .. }, None, Some(_)) => Verb::AddFile,
            (FileActionKind::Write { replaces: Some(_), .. }, Some(old), Some(_)) if is_ordinary(old) => Verb::Replace,
            (FileActionKind::MakeDirectory(_), None, Some(new)) if new.mode & OWNER_HAS_ALL == OWNER_HAS_ALL => {
                Verb::AddFolder
            }
            (FileActionKind::Symlink { .. }, None, Some(_)) => Verb::AddLink,
            (FileActionKind::Remove, Some(old), None) if is_ordinary(old) && old.size <= LARGEST_REMOVED => {
                Verb::Remove
            }
            // The paths in it could then be neither checked nor taken back.
            (_, _, Some(new)) if new.kind == Kind::Directory && new.mode & OWNER_ENTERS == 0 => return None,
            (FileActionKind::SetAttributes(_), Some(old), Some(new)) if old.kind != Kind::Other && old != new => {
                Verb::Adjust
            }
            _ => return None,
        };
        Some(Self { slot, number: 0, verb, action, foreseen })
    }

    pub fn goes_with(&self, other: &Self) -> bool {
        (self.verb == Verb::Adjust) == (other.verb == Verb::Adjust) && self.keeps_backup() == other.keeps_backup()
    }

    pub fn keeps_backup(&self) -> bool {
        self.action.undo.as_ref().is_some_and(|terms| terms.keeps_backup)
    }

    pub fn path(&self) -> &'a Path {
        &self.action.path
    }

    pub fn folder(&self) -> &'a Path {
        self.path().parent().unwrap_or(self.path())
    }

    pub fn content(&self) -> Option<&'a Content> {
        if let FileActionKind::Write { content, .. } = &self.action.kind { Some(content) } else { None }
    }

    pub fn has_old_file(&self) -> bool {
        matches!(self.verb, Verb::Replace | Verb::Remove)
    }

    pub fn takes_rights_away(&self) -> bool {
        let Foreseen { before, after, .. } = self.foreseen;
        before.zip(*after).is_some_and(|(old, new)| old.mode & !new.mode & GROUP_AND_OTHERS != 0)
    }

    fn old_sum(&self) -> Option<Digest> {
        if let FileActionKind::Write { replaces, .. } = &self.action.kind { *replaces } else { None }
    }

    /// What must be set. chown clears setuid and capabilities, so an owner that is there already is left out.
    fn attributes(&self) -> Attributes {
        let given = match &self.action.kind {
            FileActionKind::Write { attributes, .. }
            | FileActionKind::Symlink { attributes, .. }
            | FileActionKind::MakeDirectory(attributes)
            | FileActionKind::SetAttributes(attributes) => *attributes,
            _ => Attributes::default(),
        };
        match &self.foreseen.before {
            Some(old) if given.uid.unwrap_or(old.uid) == old.uid && given.gid.unwrap_or(old.gid) == old.gid => {
                Attributes { uid: None, gid: None, mode: given.mode.filter(|mode| *mode != old.mode) }
            }
            _ => given,
        }
    }

    fn owner(&self) -> Option<String> {
        match self.attributes() {
            Attributes { uid, gid: Some(gid), .. } => Some(format!("{}:{gid}", text_of(uid))),
            Attributes { uid, .. } => uid.map(|uid| uid.to_string()),
        }
    }

    fn may_lose_capabilities(&self) -> bool {
        self.foreseen.before.is_some_and(|old| old.kind == Kind::File && old.mode & EXECUTABLE != 0)
            && self.owner().is_some()
    }

    /// Its arguments in `_members`. `backups` is the bulk's folder in the journal.
    fn row(&self, call: ShellCall, staged: &Path, backups: &Path) -> ShellCall {
        let Foreseen { before, after, .. } = self.foreseen;
        let kept = if self.keeps_backup() { "kept" } else { "waived" };
        let (kind, how) = match self.verb {
            Verb::AddFile => ("add-file", "absent"),
            Verb::AddFolder => ("add-folder", "absent"),
            Verb::AddLink => ("add-link", "absent"),
            Verb::Replace => ("replace", kept),
            Verb::Remove => ("remove", kept),
            Verb::Adjust if before.is_some_and(|old| old.kind == Kind::Link) => ("adjust-link", "same"),
            Verb::Adjust => ("adjust", "same"),
        };
        let attributes =
            |stat: &Option<Stat>| stat.map_or("-".to_owned(), |it| format!("{}:{}:{:o}", it.uid, it.gid, it.mode));
        let (old_sum, mut was) = (text_of(self.old_sum()), attributes(before));
        if how == "kept" {
            was += &format!(":{}:{old_sum}", text_of(before.map(|old| old.size)));
        }
        let entry = self.action.undo.as_ref().map(|terms| {
            let backup = (how == "kept").then(|| backups.join(staged));
            journal::entry(self.number, self.path(), After::of(&self.action.kind), terms, backup.as_deref())
        });
        let (sum, size) = self.content().map(|content| (content.sha256(), content.size())).unzip();
        call.syntax("\"$1\"")
            .arg(kind)
            .names([self.path(), staged])
            .args([text_of(sum), text_of(size), old_sum, how.to_owned(), was, attributes(after), text_of(entry)])
            .syntax("\n")
    }
}

pub fn with_slash(folder: &Path) -> PathBuf {
    folder.join("")
}

fn text_of(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Whether every program takes and prints it as it is, and it is the one name of its place.
fn is_plain(path: &Path) -> bool {
    path.to_str().is_some_and(|text| {
        let has_odd_part = text.split('/').skip(1).any(|part| matches!(part, "" | "." | ".."));
        text.starts_with('/') && !has_odd_part && !text.contains(['\n', '\r', '\\', '\0'])
    })
}

/// Opens the bulk's subshell, and defines `_members` in it.
pub fn begin(members: &[Placed], backups: &Path) -> ShellCall {
    let call = ShellCall::new(Module::Bulk, "(\n_members() {\n");
    members.iter().fold(call, |call, (member, staged)| member.row(call, staged, backups)).syntax("}\n")
}

/// Closes the subshell. It fails unless all its actions were made, so that no later change starts before the others.
pub fn end(call: ShellCall, count: usize) -> ShellCall {
    call.syntax(&format!(" && _mark \"made $made\" && [ $made = {count} ]\n)"))
}

/// A step that is left out if it has no paths.
pub fn step<'a>(call: ShellCall, words: &[&str], paths: impl IntoIterator<Item = impl AsRef<Path> + 'a>) -> ShellCall {
    let mut paths = paths.into_iter().peekable();
    if paths.peek().is_some() { call.syntax(" &&").args(words).names(paths) } else { call }
}

pub fn check_capabilities(call: ShellCall, members: &[Placed]) -> ShellCall {
    let at_risk = members.iter().filter(|(member, _)| member.may_lose_capabilities());
    step(call, &["_lack_capabilities"], at_risk.map(|(member, _)| member.path()))
}

/// One chown for each owner, and then one chmod for each mode. With fewer than five digits, GNU chmod would keep a
/// folder's setgid.
pub fn set_attributes<'a>(call: ShellCall, members: impl IntoIterator<Item = &'a Placed<'a>>) -> ShellCall {
    let (mut owners, mut modes) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for (member, path) in members {
        member.owner().into_iter().for_each(|owner| owners.entry(owner).or_default().push(path));
        member.attributes().mode.into_iter().for_each(|mode| modes.entry(mode).or_default().push(path));
    }
    let call = owners.into_iter().fold(call, |call, (owner, paths)| step(call, &["chown", "-h", &owner], paths));
    modes.into_iter().fold(call, |call, (mode, paths)| step(call, &["chmod", &format!("{mode:05o}")], paths))
}

/// A step that fails unless each path has this type, owner, group and mode.
pub fn check_attributes<'a>(call: ShellCall, wanted: impl Iterator<Item = (Option<Stat>, &'a Path)>) -> ShellCall {
    let (lines, paths): (Vec<_>, Vec<_>) = wanted.filter_map(|(stat, path)| Some((stat_text(&stat?), path))).unzip();
    step(call, &["_have", "%u:%g:%f", &lines.join("\n")], paths)
}

/// As `stat` prints it for `%u:%g:%f`.
pub fn stat_text(stat: &Stat) -> String {
    let kind = match stat.kind {
        Kind::File => 0o100_000,
        Kind::Directory => 0o040_000,
        Kind::Link => 0o120_000,
        Kind::Other => 0,
    };
    format!("{}:{}:{:x}", stat.uid, stat.gid, kind | stat.mode)
}
