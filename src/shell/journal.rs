//! The record of what a run did to files, for `deploy undo`.

mod begun;

use std::collections::{BTreeMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::answer::Answer;
use super::call::ShellCall;
use super::inspect::{normal, path_of};
use super::library::Module;
use super::stored::{damaged, decode, encode, format_of};
use super::{
    Attributes, Command, Error, FileActionKind, Identity, Kind, Node, Notifier, OwedHandler, ScriptId, UndoTerms,
};
use crate::value::{Content, Digest, quotes_secret, redact};

const FORMAT: u32 = 3;
/// That of an entry which names its backup.
const NEWEST_FORMAT: u32 = 4;
/// More than the files that one command can write.
const NUMBERS_FOR_A_COMMAND: u64 = 1 << 32;
static NUMBER: AtomicU64 = AtomicU64::new(1);
/// Undo shows no diff of a larger file.
pub const LARGEST_SHOWN: u64 = 512 << 10;
const LONGEST_COMMAND: usize = 200;
const MOST_COMMANDS: usize = 1000;

/// A path in JSON, which has no place for text that is not UTF-8.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<&Path> for StoredPath {
    fn from(path: &Path) -> Self {
        path.to_str()
            .map_or_else(|| Self::Bytes(path.as_os_str().as_bytes().to_vec()), |text| Self::Text(text.to_owned()))
    }
}

impl StoredPath {
    pub fn to_path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => path_of(bytes).to_owned(),
        }
    }
}

/// What an action left at its path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum After {
    File {
        sha256: String,
        secret: bool,
    },
    Directory,
    Link {
        target: StoredPath,
    },
    HardLink {
        target: StoredPath,
    },
    /// What was there, with other attributes.
    Same,
    Absent,
    Moved {
        to: StoredPath,
    },
}

impl After {
    pub(super) fn of(action: &FileActionKind) -> Self {
        match action {
            FileActionKind::Write { content, .. } => Self::file(content),
            FileActionKind::MakeDirectory(_) => Self::Directory,
            FileActionKind::Symlink { target, .. } => Self::Link { target: target.as_path().into() },
            FileActionKind::HardLink { target } => Self::HardLink { target: target.as_path().into() },
            FileActionKind::SetAttributes(_) => Self::Same,
            FileActionKind::Touch { .. } => Self::file(&Content::from_bytes("")),
            FileActionKind::Remove => Self::Absent,
            FileActionKind::Move { to } => Self::Moved { to: to.as_path().into() },
        }
    }

    fn file(content: &Content) -> Self {
        // Undo loads no secrets, so it could not mask one in a diff.
        let is_quoted = || content.bytes().is_ok_and(|bytes| quotes_secret(&bytes));
        let secret = content.is_secret() || (content.size() <= LARGEST_SHOWN && is_quoted());
        Self::File { sha256: content.sha256().to_string(), secret }
    }
}

/// What an action found at its path.
#[derive(Clone, Debug, PartialEq)]
pub enum Before {
    Absent,
    /// What is there now, with other attributes or at another path.
    Same,
    Kept(PathBuf),
    /// Why there is no backup.
    Lost(&'static str),
}

/// What a file held when it was backed up.
#[derive(Clone, Copy, Debug)]
pub struct OldContent {
    size: u64,
    sha256: Option<Digest>,
}

impl OldContent {
    /// A backup is the old file itself, so a process that still had it open may have appended to it.
    pub fn is_in(&self, backup: &Node) -> bool {
        let has_other_bytes = self.sha256.zip(backup.sha256).is_some_and(|(old, now)| old != now);
        backup.kind != Kind::File || backup.size > self.size || (backup.size == self.size && !has_other_bytes)
    }

    /// It follows the owner, group and mode.
    fn parse(was: &str) -> Option<Self> {
        let mut fields = was.split(':').skip(3);
        Some(Self { size: fields.next()?.parse().ok()?, sha256: fields.next().and_then(Digest::from_hex) })
    }
}

/// The first word of an entry.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum How {
    Absent,
    Same,
    Moved,
    Kept,
    Large,
    Lost,
    Waived,
}

impl How {
    fn before(self, backup: PathBuf) -> Before {
        match self {
            Self::Absent => Before::Absent,
            Self::Same | Self::Moved => Before::Same,
            Self::Kept => Before::Kept(backup),
            Self::Large => Before::Lost("it was too large to back up"),
            Self::Lost => Before::Lost("its backup could not be made"),
            Self::Waived => Before::Lost("`_undo = false` waived its backup"),
        }
    }
}

/// The handlers that a change notified.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    handlers: Vec<String>,
    /// One for each of those, or none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notifiers: Vec<Option<Notifier>>,
    /// The script that declares them. Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    script: Option<ScriptId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script_path: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_chained: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
}

impl From<&UndoTerms> for Cause {
    fn from(terms: &UndoTerms) -> Self {
        let (handlers, notifiers) = terms.handlers.iter().map(|it| (it.handler.clone(), it.notifier.clone())).unzip();
        let if_needed = |text: &Option<String>| text.clone().filter(|_| !terms.handlers.is_empty());
        let (script, is_chained) =
            terms.handlers.first().map(|it| (it.script.clone(), it.is_chained)).unwrap_or_default();
        let (script_path, owner) = (if_needed(&terms.script_path), if_needed(&terms.owner));
        Self { handlers, notifiers, script, script_path, is_chained, owner, is_shared: terms.is_shared }
    }
}

impl Cause {
    pub fn handlers(&self) -> impl Iterator<Item = OwedHandler> {
        let notifiers = self.notifiers.iter().cloned().chain(std::iter::repeat(None));
        self.handlers.iter().cloned().zip(notifiers).map(|(handler, notifier)| OwedHandler {
            handler,
            notifier,
            script: self.script.clone(),
            is_chained: self.is_chained,
            run_by: Vec::new(),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Intent {
    path: StoredPath,
    after: After,
    /// From the run's folder. Without it, the entry's number names the backup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    backup: Option<StoredPath>,
    #[serde(flatten)]
    cause: Cause,
}

/// What one command did to files. Its entries are numbered from `number` on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Written {
    pub(super) number: u64,
    pub(super) by: String,
    pub(super) cause: Cause,
    pub(super) paths: Vec<WrittenPath>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WrittenPath {
    pub path: StoredPath,
    pub how: How,
    pub was: String,
    pub now: String,
    pub after: After,
    /// From the run's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backup: Option<StoredPath>,
}

impl Written {
    pub(super) fn has_changes(&self) -> bool {
        !self.paths.is_empty()
    }

    pub(super) fn log_call(self: Arc<Self>) -> ShellCall {
        match self.has_changes() {
            true => ShellCall::made_when_sent(Module::Journal, move || note_call([Note::Written(self.clone())])),
            false => ShellCall::new(Module::Journal, "_drop_backups").arg(self.number.to_string()),
        }
        .ordered()
    }

    pub(super) fn end_call(&self) -> ShellCall {
        ShellCall::new(Module::Journal, "_end_writes").arg(self.number.to_string()).ordered()
    }

    fn into_entries(self, identity: &Identity, folder: &Path) -> impl Iterator<Item = Entry> {
        let (cause, by) = (Arc::new(self.cause), Arc::<str>::from(self.by));
        self.paths.into_iter().zip(0..).map(move |(written, index)| Entry {
            number: self.number.saturating_add(index),
            identity: identity.clone(),
            path: written.path.to_path(),
            before: written.how.before(folder.join(written.backup.map(|it| it.to_path()).unwrap_or_default())),
            after: if written.how == How::Same { After::Same } else { written.after },
            old_content: OldContent::parse(&written.was),
            old_attributes: parse_attributes(&written.was),
            new_attributes: parse_attributes(&written.now),
            cause: cause.clone(),
            written_by: Some(by.clone()),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// Rises through a run.
    pub number: u64,
    pub identity: Identity,
    pub path: PathBuf,
    pub before: Before,
    pub after: After,
    /// Of a backup. Formats 1 and 2 have none.
    pub old_content: Option<OldContent>,
    pub old_attributes: Attributes,
    pub new_attributes: Attributes,
    pub cause: Arc<Cause>,
    /// The label of the command that made the change, if one did.
    pub written_by: Option<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Note {
    /// Another user has a journal of this run.
    Guest(Identity),
    Command(String),
    Written(Arc<Written>),
    Irreversible(String),
    Undone(Vec<u64>),
}

/// One run's, from all its users.
#[derive(Default)]
pub struct Journal {
    pub run: String,
    pub(super) guests: Vec<Identity>,
    pub entries: Vec<Entry>,
    /// Logged ahead of their change, and neither confirmed nor dropped since.
    pub(super) begun: Vec<Entry>,
    pub commands: Vec<String>,
    /// The commands that wrote files of which nothing was kept.
    pub irreversible: Vec<String>,
    /// What the log lacks: the files of a command, by its label, or with no label any line.
    pub gaps: Vec<String>,
    /// The numbers of the entries that have been undone.
    pub undone: Vec<u64>,
}

/// The controller's half of a line of the log.
pub(super) fn entry(number: u64, path: &Path, after: After, terms: &UndoTerms, backup: Option<&Path>) -> String {
    let intent =
        Intent { path: normal(path).as_path().into(), after, backup: backup.map(Into::into), cause: terms.into() };
    format!("{number} {}", encode(if backup.is_some() { NEWEST_FORMAT } else { FORMAT }, intent))
}

pub(super) fn next_number() -> u64 {
    NUMBER.fetch_add(1, Ordering::Relaxed)
}

/// For the entries of a command, which come before those of all later changes.
pub(super) fn reserve_numbers() -> u64 {
    NUMBER.fetch_add(NUMBERS_FOR_A_COMMAND, Ordering::Relaxed)
}

pub(super) fn irreversible_call(label: &str) -> ShellCall {
    note_call([Note::Irreversible(short(label))]).change()
}

/// A command's text or label as a log may hold it.
pub(super) fn short(text: &str) -> String {
    let text = redact(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let short: String = text.chars().take(LONGEST_COMMAND).collect();
    if short.len() < text.len() { format!("{short}...") } else { short }
}

/// What the user must be told of a change that went ahead, although undo cannot take it back.
pub(super) fn warning(answer: &Answer) -> Option<String> {
    answer.tagged("unlogged").map(|_| {
        "the undo log cannot be written, so this run cannot be undone; make room in the state folder".to_owned()
    })
}

fn note_call(notes: impl IntoIterator<Item = Note>) -> ShellCall {
    let line = |note| {
        let mut line = encode(FORMAT, note);
        line.insert_str(0, "note ");
        line
    };
    ShellCall::new(Module::Journal, "_note").args(notes.into_iter().map(line))
}

/// What a session still has to tell the journal. Only a run that changes files has one.
#[derive(Default)]
pub(super) struct Notes {
    pub has_journal: bool,
    guests: Vec<Identity>,
    pub commands: Vec<String>,
}

impl Notes {
    pub fn add_command(&mut self, command: &Command) {
        let short = short(&command.label.clone().unwrap_or_else(|| command.body.to_string()));
        if command.undo.is_none() && self.commands.len() < MOST_COMMANDS && self.commands.last() != Some(&short) {
            self.commands.push(short);
        }
    }

    pub fn take_commands(&mut self) -> Option<ShellCall> {
        (self.has_journal && !self.commands.is_empty()).then(|| note_call(self.commands.drain(..).map(Note::Command)))
    }

    /// Once for each guest.
    pub fn introduce(&mut self, guest: &Identity) -> Option<ShellCall> {
        (!self.guests.contains(guest)).then(|| {
            self.guests.push(guest.clone());
            note_call([Note::Guest(guest.clone())]).change()
        })
    }

    /// After an exchange that failed, introductions may not have arrived.
    pub fn forget_guests(&mut self) {
        self.guests.clear();
    }
}

impl Journal {
    pub fn has_changes(&self) -> bool {
        !(self.entries.is_empty() && self.irreversible.is_empty() && self.gaps.is_empty())
    }

    /// The entries that have not been undone.
    pub fn standing(&self) -> impl Iterator<Item = &Entry> {
        let undone = HashSet::<_>::from_iter(&self.undone);
        self.entries.iter().filter(move |entry| !undone.contains(&entry.number))
    }

    pub(super) fn read_call(&self) -> ShellCall {
        ShellCall::new(Module::Journal, "_read_journal").arg(&self.run)
    }

    pub(super) fn undone_call(&self, numbers: Vec<u64>) -> ShellCall {
        ShellCall::new(Module::Journal, "_own_again")
            .arg(&self.run)
            .syntax(" && _amend")
            .arg(&self.run)
            .arg(format!("note {}", encode(FORMAT, Note::Undone(numbers))))
    }

    pub(super) fn add(&mut self, identity: &Identity, answer: &Answer) -> Result<(), Error> {
        if answer.status() != 0 {
            return Err(Error::Host(answer.complaint()));
        }
        let gaps = answer.stdout.iter().filter(|part| part.tag == "gap");
        self.gaps.extend(gaps.map(|part| String::from_utf8_lossy(&part.bytes).trim().to_owned()));
        let Some((folder, log)) = answer.named().next() else { return Ok(()) };
        let folder = path_of(folder);
        let file = folder.join("log").display().to_string();
        let (text, mut begun) = (String::from_utf8_lossy(&log.bytes), BTreeMap::new());
        for line in text.split_inclusive('\n') {
            let is_torn = line.contains('\0') || !line.ends_with('\n');
            let line = line.trim_end_matches('\n');
            if let Some(number) = line.strip_prefix("dropped ").and_then(|number| number.parse::<u64>().ok()) {
                begun.remove(&number);
                continue;
            } else if line.find('{').and_then(|start| format_of(&line.as_bytes()[start..])).is_none() {
                // Only the line that ends a begun entry is not flushed, so only its loss does no harm.
                match (begun.is_empty(), is_torn) {
                    (false, _) => {}
                    (true, true) => self.gaps.push(String::new()),
                    (true, false) => return Err(damaged(&file)),
                }
                continue;
            }
            match line.strip_prefix("note ").map(|note| decode(FORMAT, note.as_bytes(), &file)).transpose()? {
                Some(Note::Guest(guest)) if self.guests.contains(&guest) => {}
                Some(Note::Guest(guest)) => self.guests.push(guest),
                Some(Note::Command(command)) if wrote_unlogged_files(line, &command) => self.irreversible.push(command),
                Some(Note::Command(command)) => self.commands.push(command),
                Some(Note::Written(written)) => {
                    self.entries.extend(Arc::unwrap_or_clone(written).into_entries(identity, folder))
                }
                Some(Note::Irreversible(label)) => self.irreversible.push(label),
                Some(Note::Undone(numbers)) => self.undone.extend(numbers),
                None if line.starts_with("begun ") => {
                    let entry = parse_entry(line, identity, folder, &file)?;
                    begun.insert(entry.number, entry);
                }
                None => {
                    let entry = parse_entry(line, identity, folder, &file)?;
                    begun.remove(&entry.number);
                    self.entries.push(entry);
                }
            }
        }
        self.begun.extend(begun.into_values());
        self.entries.sort_by_key(|entry| entry.number);
        Ok(())
    }
}

/// Format 1 has only the label of a command that unpacked, downloaded or checked out files.
fn wrote_unlogged_files(line: &str, label: &str) -> bool {
    let is_download =
        label.starts_with("download ") && (label.ends_with(" with curl") || label.ends_with(" with wget"));
    (is_download || ["unpack ", "git: update ", "git pull in "].iter().any(|start| label.starts_with(start)))
        && format_of(line.trim_start_matches("note ").as_bytes()) == Some(1)
}

/// The path and new content of a log's line, if that is a write with no diff.
pub(super) fn secret_file(line: &[u8]) -> Option<(PathBuf, Digest)> {
    let (lead, intent) = line.split_at(line.iter().position(|byte| *byte == b'{')?);
    // A note is no write, and may list a whole tree.
    if lead.ends_with(b"note ") {
        return None;
    }
    match decode(NEWEST_FORMAT, intent, "").ok()? {
        Intent { path, after: After::File { sha256, secret: true }, .. } => {
            Some((path.to_path(), Digest::from_hex(sha256)?))
        }
        _ => None,
    }
}

/// The handlers that the change in a log's line notified.
pub(super) fn notified_by(line: &[u8]) -> Vec<OwedHandler> {
    let json = &line[line.iter().position(|byte| *byte == b'{').unwrap_or_default()..];
    match (decode(NEWEST_FORMAT, json, ""), decode(FORMAT, json, "")) {
        (Ok(Intent { cause, .. }), _) => cause.handlers().collect(),
        (_, Ok(Note::Written(written))) => written.cause.handlers().collect(),
        _ => Vec::new(),
    }
}

fn parse_entry(line: &str, identity: &Identity, folder: &Path, file: &str) -> Result<Entry, Error> {
    let words: Vec<_> = line.splitn(6, ' ').collect();
    let ["file" | "begun", how, was, now, number, intent] = words.as_slice() else { return Err(damaged(file)) };
    let Intent { path, after, backup, cause } = decode(NEWEST_FORMAT, intent.as_bytes(), file)?;
    let number: u64 = number.parse().map_err(|_| damaged(file))?;
    let how: How = serde_json::from_value((*how).into()).map_err(|_| damaged(file))?;
    Ok(Entry {
        number,
        identity: identity.clone(),
        path: path.to_path(),
        before: how.before(folder.join(backup.map_or_else(|| number.to_string().into(), |backup| backup.to_path()))),
        // A directory that was there already only had its attributes set.
        after: if how == How::Same { After::Same } else { after },
        old_content: OldContent::parse(was),
        old_attributes: parse_attributes(was),
        new_attributes: parse_attributes(now),
        cause: Arc::new(cause),
        written_by: None,
    })
}

/// As the host writes them in an entry.
pub(super) fn attributes_text(node: Option<&Node>) -> String {
    node.map_or_else(|| "-".to_owned(), |node| format!("{}:{}:{:o}", node.uid, node.gid, node.mode))
}

/// The same, for what has a backup.
pub(super) fn backup_text(node: &Node) -> String {
    let sha256 = node.sha256.map(|digest| digest.to_string()).unwrap_or_default();
    format!("{}:{}:{sha256}", attributes_text(Some(node)), node.size)
}

fn parse_attributes(text: &str) -> Attributes {
    let mut fields = text.split(':');
    let mut next = |radix| fields.next().and_then(|field| u32::from_str_radix(field, radix).ok());
    Attributes { uid: next(10), gid: next(10), mode: next(8) }
}
