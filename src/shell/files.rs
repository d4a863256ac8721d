//! File actions as calls.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::call::{ShellCall, nonce, short_hash};
use super::inspect::normal;
use super::journal::{self, After};
use super::library::Module;
use super::{Attributes, FileAction, FileActionKind, Reversal, quote};
use crate::value::{Content, Digest};

/// Shells read their input slowly, so larger content gets a channel of its own.
pub const LARGEST_INLINE: u64 = 512 << 10;

/// The content, if it is to be streamed.
pub fn large_content(action: &FileAction) -> Option<&Content> {
    match &action.kind {
        FileActionKind::Write { content, .. } if content.size() > LARGEST_INLINE && content.host_path().is_none() => {
            Some(content)
        }
        _ => None,
    }
}

/// Whether hashing it takes the host longer than starting a faster tool.
pub fn is_huge(content: &Content) -> bool {
    content.size() > 8 << 20
}

pub fn call(action: &FileAction) -> ShellCall {
    numbered_call(action, journal::next_number)
}

/// `number` gives that of each entry in the journal.
pub fn numbered_call(action: &FileAction, number: impl Fn() -> u64) -> ShellCall {
    let entry = |path: &Path, after| {
        action.undo.as_ref().map(|terms| journal::entry(number(), path, after, terms, None)).unwrap_or_default()
    };
    let path = &action.path;
    let is_waived = action.undo.as_ref().is_some_and(|terms| !terms.keeps_backup);
    let begin = |function, path, suffix: &str, entry: &str| {
        let call = begin(function, path, suffix, entry);
        if is_waived { call.without_backup() } else { call }
    };
    let start = |function| begin(function, path, "", &entry(path, After::of(&action.kind)));
    match &action.kind {
        FileActionKind::Write { content, attributes, validate, replaces } => {
            // Some validators go by a file's extension.
            let extension = path.extension().and_then(|text| text.to_str()).filter(|text| text.len() < 32);
            let suffix = validate.as_ref().and(extension).map(|text| format!(".{text}")).unwrap_or_default();
            let call = begin("_write", path, &suffix, &entry(path, After::of(&action.kind)));
            let call = with_expectations(call, content.sha256(), *replaces, attributes);
            let mut call = match validate {
                Some(text) => call.needing(Module::Run).arg(validator(text)),
                None => call.arg(""),
            };
            if let Some(source) = content.host_path() {
                return call.arg("_from_file").path(source);
            }
            call.takes_input = large_content(action).is_some();
            if !call.takes_input {
                return call.arg("_from_text").content(content.clone());
            }
            let call = call.arg("_from_stream").arg(content.size().to_string());
            if is_huge(content) { call.hashing_faster() } else { call }
        }
        FileActionKind::MakeDirectory(attributes) => start("_make_directory").args(words(attributes)),
        FileActionKind::Symlink { target, attributes } => {
            start("_symlink").arg(target.as_os_str().as_bytes()).args(words(attributes))
        }
        FileActionKind::HardLink { target } => start("_hard_link").path(target),
        FileActionKind::SetAttributes(attributes) => start("_set_attributes").args(words(attributes)),
        FileActionKind::Touch { mtime } => {
            let call = start("_touch");
            match mtime.map(jiff::Timestamp::from_second) {
                None => call,
                Some(Ok(time)) => call.arg(time.strftime("%Y%m%d%H%M.%S").to_string()),
                Some(Err(error)) => call.refused(Some(format!("cannot set that time: {error}"))),
            }
        }
        FileActionKind::Remove => start("_remove"),
        FileActionKind::Move { to } => {
            // Numbered first, so that undo moves the file back before it restores what was replaced.
            let replaced = entry(to, After::Absent);
            start("_move").path(&normal(to)).arg(replaced)
        }
    }
}

pub fn reversal_call(path: &Path, reversal: &Reversal) -> ShellCall {
    match reversal {
        Reversal::Restore { backup, sha256, attributes, replaces } => {
            let call = with_expectations(begin("_write", path, "", ""), *sha256, Some(*replaces), attributes);
            call.args(["", "_from_file"]).path(backup)
        }
        Reversal::PutBack { backup, attributes } => {
            begin("_put_back", path, "", "").path(backup).args(words(attributes))
        }
        Reversal::RemoveEmpty => begin("_remove_empty", path, "", ""),
        Reversal::Plain(kind) => {
            call(&FileAction { path: path.into(), kind: kind.clone(), undo: None, foreseen: None })
        }
    }
}

fn begin(function: &str, path: &Path, suffix: &str, entry: &str) -> ShellCall {
    let path = normal(path);
    let name = write_lock_name(&path);
    let is_doomed = function == "_remove" && path.file_name().is_none();
    ShellCall::new(Module::Files, "_file")
        .arg(function)
        .path(&path)
        .args([&name, &nonce(), suffix, entry])
        .refused(is_doomed.then(|| format!("refusing to remove {}", path.display())))
        .change()
}

/// What all writers of `path` call their turn.
pub fn write_lock_name(path: &Path) -> String {
    short_hash(path.file_name().unwrap_or_default().as_bytes())
}

fn with_expectations(call: ShellCall, new: Digest, old: Option<Digest>, attributes: &Attributes) -> ShellCall {
    let old = old.map(|digest| digest.to_string()).unwrap_or_default();
    call.needing(Module::Write).args([new.to_string(), old]).args(words(attributes))
}

fn words(attributes: &Attributes) -> [String; 3] {
    let decimal = |id: Option<u32>| id.map(|id| id.to_string()).unwrap_or_default();
    [
        decimal(attributes.uid),
        decimal(attributes.gid),
        attributes.mode.map(|mode| format!("{mode:o}")).unwrap_or_default(),
    ]
}

/// The command as a shell word, with `$word` for each `%s`. The host quotes the name if it must.
fn validator(text: &str) -> Vec<u8> {
    let text = text.replace("'%s'", "%s").replace("\"%s\"", "%s");
    text.split("%s").map(|piece| quote(piece.as_bytes())).collect::<Vec<_>>().join(&b"\"$word\""[..])
}
