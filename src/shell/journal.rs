//! The record of what a run did to files, for `deploy undo`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::answer::Answer;
use super::call::ShellCall;
use super::inspect::{normal, path_of};
use super::library::Module;
use super::stored::{damaged, decode, encode};
use super::{Attributes, Command, Error, Identity, Notifier, OwedHandler, ScriptId};
use crate::value::{Content, quotes_secret, redact};

const FORMAT: u32 = 1;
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
    pub(super) fn file(content: &Content) -> Self {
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

#[derive(Serialize, Deserialize)]
struct Intent {
    path: StoredPath,
    after: After,
    handlers: Vec<String>,
    /// One for each of those, or none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notifiers: Vec<Option<Notifier>>,
    /// The script that declares them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    script: Option<ScriptId>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// Rises through a run.
    pub number: u64,
    pub identity: Identity,
    pub path: PathBuf,
    pub before: Before,
    pub after: After,
    pub old_attributes: Attributes,
    pub new_attributes: Attributes,
    pub handlers: Vec<OwedHandler>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Note {
    /// Another user has a journal of this run.
    Guest(Identity),
    Command(String),
    Undone(Vec<u64>),
}

/// One run's, from all its users.
#[derive(Default)]
pub struct Journal {
    pub run: String,
    pub(super) guests: Vec<Identity>,
    pub entries: Vec<Entry>,
    pub commands: Vec<String>,
    /// The numbers of the entries that have been undone.
    pub undone: Vec<u64>,
}

/// The controller's half of a line of the log.
pub(super) fn entry(path: &Path, after: After, owed: &[OwedHandler]) -> String {
    static NUMBER: AtomicU64 = AtomicU64::new(1);
    let (handlers, notifiers) = owed.iter().map(|owed| (owed.handler.clone(), owed.notifier.clone())).unzip();
    let script = owed.first().and_then(|owed| owed.script.clone());
    let intent = Intent { path: normal(path).as_path().into(), after, handlers, notifiers, script };
    format!("{} {}", NUMBER.fetch_add(1, Ordering::Relaxed), encode(FORMAT, intent))
}

fn note_call(notes: impl IntoIterator<Item = Note>) -> ShellCall {
    ShellCall::new(Module::Journal, "_note")
        .args(notes.into_iter().map(|note| format!("note {}", encode(FORMAT, note))))
}

/// What a session still has to tell the journal. Only a run that changes files has one.
#[derive(Default)]
pub(super) struct Notes {
    pub has_journal: bool,
    guests: Vec<Identity>,
    commands: Vec<String>,
}

impl Notes {
    pub fn add_command(&mut self, command: &Command) {
        let text = command.label.clone().unwrap_or_else(|| command.body.to_string());
        let text = redact(&text).split_whitespace().collect::<Vec<_>>().join(" ");
        let short: String = text.chars().take(LONGEST_COMMAND).collect();
        let short = if short.len() < text.len() { format!("{short}...") } else { short };
        if self.commands.len() < MOST_COMMANDS && self.commands.last() != Some(&short) {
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
    /// For the last run, until that is known.
    pub(super) fn read_call(&self) -> ShellCall {
        ShellCall::new(Module::Journal, "_read_journal").arg(&self.run)
    }

    pub(super) fn undone_call(&self, numbers: Vec<u64>) -> ShellCall {
        ShellCall::new(Module::Journal, "_amend")
            .arg(&self.run)
            .arg(format!("note {}", encode(FORMAT, Note::Undone(numbers))))
    }

    pub(super) fn add(&mut self, identity: &Identity, answer: &Answer) -> Result<(), Error> {
        if answer.status() != 0 {
            return Err(Error::Host(answer.complaint()));
        }
        let Some((folder, log)) = answer.named().next() else { return Ok(()) };
        let folder = path_of(folder);
        let file = folder.join("log").display().to_string();
        self.run = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        for line in String::from_utf8_lossy(&log.bytes).lines() {
            match line.strip_prefix("note ").map(|note| decode(FORMAT, note.as_bytes(), &file)).transpose()? {
                Some(Note::Guest(guest)) if self.guests.contains(&guest) => {}
                Some(Note::Guest(guest)) => self.guests.push(guest),
                Some(Note::Command(command)) => self.commands.push(command),
                Some(Note::Undone(numbers)) => self.undone.extend(numbers),
                None => self.entries.push(parse_entry(line, identity, folder, &file)?),
            }
        }
        self.entries.sort_by_key(|entry| entry.number);
        Ok(())
    }
}

fn parse_entry(line: &str, identity: &Identity, folder: &Path, file: &str) -> Result<Entry, Error> {
    let words: Vec<_> = line.splitn(6, ' ').collect();
    let ["file", how, was, now, number, intent] = words.as_slice() else { return Err(damaged(file)) };
    let Intent { path, after, handlers, notifiers, script } = decode(FORMAT, intent.as_bytes(), file)?;
    let number: u64 = number.parse().map_err(|_| damaged(file))?;
    let before = match *how {
        "absent" => Before::Absent,
        "same" | "moved" => Before::Same,
        "kept" => Before::Kept(folder.join(number.to_string())),
        "large" => Before::Lost("it was too large to back up"),
        "lost" => Before::Lost("its backup could not be made"),
        _ => return Err(damaged(file)),
    };
    // A directory that was there already only had its attributes set.
    let after = if *how == "same" { After::Same } else { after };
    let (old_attributes, new_attributes) = (parse_attributes(was), parse_attributes(now));
    let owed = handlers.into_iter().zip(notifiers.into_iter().chain(std::iter::repeat(None)));
    Ok(Entry {
        number,
        identity: identity.clone(),
        path: path.to_path(),
        before,
        after,
        old_attributes,
        new_attributes,
        handlers: owed
            .map(|(handler, notifier)| OwedHandler {
                handler,
                notifier,
                script: script.clone(),
                ..OwedHandler::default()
            })
            .collect(),
    })
}

fn parse_attributes(text: &str) -> Attributes {
    let mut fields = text.split(':');
    let mut next = |radix| fields.next().and_then(|field| u32::from_str_radix(field, radix).ok());
    Attributes { uid: next(10), gid: next(10), mode: next(8) }
}
