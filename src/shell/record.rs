//! What a host remembers between runs. `docs/host-state.md` has the formats.
//!
//! A new kind of record needs a variant and a name here, and nothing else of the shell.

use serde::{Deserialize, Serialize};

use super::call::short_hash;
use super::journal::StoredPath;
use super::stored::{damaged, decode, encode, format_of};
use super::{Error, Identity, Resource};
use crate::event::Change;

pub(super) const FORMAT: u32 = 5;
/// Joins the parts of a name. No handler's name holds a control character.
const SEPARATOR: char = '\u{1f}';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Record {
    Handler(OwedHandler),
    /// A handler's call has ended this boot, so no later run reboots for it again.
    Reboot {
        handler: String,
        label: String,
        boot: String,
    },
    /// A script of this host's has a job on one of its `_on` targets.
    DelegatedJob {
        script: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        script_id: Option<ScriptId>,
        target: String,
    },
    /// What an operation remembers. It stays until the operation writes another under its key.
    Memo {
        key: String,
        value: serde_json::Value,
    },
    /// Work folders and uploads that a user's command may have left.
    Work {
        user: Identity,
        paths: Vec<StoredPath>,
    },
    /// Something that an `owned` block has made.
    Resource(Resource),
    /// The request that runs the job writes it.
    Job(Job),
    /// A file that no longer says what it stood for. It is only ever read.
    Damaged {
        name: String,
        /// For the user, unless the script shows by the name which handler it stood for.
        warning: String,
    },
    /// The same for a resource's file, which fails any script that has an `owned` block.
    DamagedResource {
        name: String,
        error: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OwedHandler {
    pub handler: String,
    /// Without it, every declaration of the handler is owed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notifier: Option<Notifier>,
    /// Without it, any script that declares the handler settles the debt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<ScriptId>,
    /// The notifier is in a handler or is a removal, so no later run meets it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_chained: bool,
    /// The scripts that have run a handler of this name for it, but cannot be sure that theirs was meant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run_by: Vec<ScriptId>,
}

impl OwedHandler {
    pub fn name(&self) -> String {
        let notifier = self.notifier.iter().map(|it| format!("{} {}", it.declaration, it.call));
        let scripts = self.script.iter().chain(&self.run_by).map(|script| script.place.clone());
        let parts = Vec::from_iter([self.handler.clone()].into_iter().chain(notifier).chain(scripts));
        short_hash(parts.join(&SEPARATOR.to_string()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ScriptId {
    /// Its folder and file, for messages.
    pub name: String,
    /// Digests of its path, from its git repository if it has one, and of its text.
    pub place: String,
    pub text: String,
}

impl ScriptId {
    /// An edit keeps the place, and a copy keeps the text.
    pub fn is_same(&self, other: &Self) -> bool {
        self.place == other.place || self.text == other.text
    }

    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

/// The call whose change left a handler owed, and which of the handler's declarations it notified.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Notifier {
    pub declaration: usize,
    /// Digests of the whole call, and of what it acts on.
    pub call: String,
    pub subject: String,
}

/// A detached command. If one with this key exists, running or finished, a request to run it
/// attaches to it and starts nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub key: String,
    /// A digest of the name of the handler that started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handler: Option<String>,
    /// The script, and the host for which it was evaluated.
    pub script: String,
    /// Without it, the job is of any script with that file name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script_id: Option<ScriptId>,
    pub label: String,
    /// So that whoever sees it end can report what it did.
    pub changes: Vec<Change>,
    /// Whose folder holds it, if not the state folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guest: Option<Identity>,
    /// The id of the run that started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// Equal for the hosts that mean the same `_run_once` call, whatever its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_once: Option<u64>,
    /// Without them, only 0 is a success.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub success_codes: Option<Vec<i32>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignores_errors: bool,
    #[serde(skip)]
    pub is_finished: bool,
    #[serde(skip)]
    pub exit_code: Option<i32>,
    /// Why its user could not be asked, in which case it counts as running.
    #[serde(skip)]
    pub doubt: Option<String>,
}

impl Job {
    /// Whether its script would have gone on after this exit code, or after an end without one.
    pub fn accepts(&self, exit_code: Option<i32>) -> bool {
        self.ignores_errors
            || exit_code.is_some_and(|code| self.success_codes.as_deref().unwrap_or(&[0]).contains(&code))
    }

    /// How it has failed, as of when the host listed it.
    pub fn failure(&self) -> Option<String> {
        (self.is_finished && !self.accepts(self.exit_code)).then(|| match self.exit_code {
            Some(code) => format!("exited with {code}"),
            None => "was ended, as in a reboot".to_owned(),
        })
    }
}

impl Record {
    /// Of its file. Equal records have equal names, whichever format they were written in.
    pub fn name(&self) -> String {
        let parts = match self {
            Self::Handler(owed) => return owed.name(),
            Self::Damaged { name, .. } | Self::DamagedResource { name, .. } => return name.clone(),
            Self::Resource(resource) => return resource.key.clone(),
            Self::Reboot { handler, label, boot } => vec![handler.clone(), label.clone(), boot.clone()],
            Self::DelegatedJob { script, script_id, target } => {
                let place = script_id.iter().map(|id| id.place.clone());
                [String::new(), script.clone(), target.clone()].into_iter().chain(place).collect()
            }
            Self::Memo { key, .. } => vec![String::new(), key.clone()],
            Self::Work { paths, .. } => paths.iter().map(|path| path.to_path().display().to_string()).collect(),
            Self::Job(job) => vec![job.key.clone()],
        };
        short_hash(parts.join(&SEPARATOR.to_string()))
    }

    /// Only the key's digest is stored, since a recording holds the records.
    pub fn memo(key: &str, value: serde_json::Value) -> Self {
        Self::Memo { key: short_hash(key), value }
    }

    pub fn find_memo<'a>(records: &'a [Self], key: &str) -> Option<&'a serde_json::Value> {
        let wanted = short_hash(key);
        records.iter().find_map(|record| match record {
            Self::Memo { key, value } if *key == wanted => Some(value),
            _ => None,
        })
    }

    pub fn is_work(&self) -> bool {
        matches!(self, Self::Work { .. })
    }

    pub fn damage_to_resource(&self) -> Option<&str> {
        if let Self::DamagedResource { error, .. } = self { Some(error) } else { None }
    }

    pub fn as_job(&self) -> Option<&Job> {
        if let Self::Job(job) = self { Some(job) } else { None }
    }

    /// Formats 4 and 5 only add a kind. The others keep their number, so that a controller that lags behind reads them.
    pub(super) fn encode(&self) -> String {
        let format = match self {
            Self::Resource(_) => FORMAT,
            Self::Work { .. } => 4,
            _ => 3,
        };
        encode(format, self)
    }

    /// `file` is for the error.
    pub(super) fn decode(line: &[u8], file: &str) -> Result<Self, Error> {
        if format_of(line) != Some(1) {
            return decode(FORMAT, line, file);
        }
        Ok(match decode(1, line, file)? {
            Format1::Owed { handler } => Self::from_format_1(&handler).ok_or_else(|| damaged(file))?,
            Format1::Job { key, note, guest } => {
                let Format1Note { origin, label, changes } = serde_json::from_str(&note).unwrap_or_default();
                let handler = key.strip_prefix("handler-").and_then(|rest| rest.split('-').next()).map(str::to_owned);
                Self::Job(Job { key, handler, script: origin, label, changes, guest, ..Job::default() })
            }
        })
    }

    /// Format 1 wrote every kind but a job as the name of a handler.
    pub fn from_format_1(name: &str) -> Option<Self> {
        let Some((first, rest)) = name.split_once(SEPARATOR) else {
            return Some(Self::Handler(OwedHandler { handler: name.to_owned(), ..OwedHandler::default() }));
        };
        let (second, third) = rest.rsplit_once(SEPARATOR).map(|(one, other)| (one.to_owned(), other.to_owned()))?;
        Some(match first {
            "" => Self::DelegatedJob { script: second, script_id: None, target: third },
            handler => Self::Reboot { handler: handler.to_owned(), label: second, boot: third },
        })
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Format1 {
    Owed { handler: String },
    Job { key: String, note: String, guest: Option<Identity> },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Format1Note {
    origin: String,
    label: String,
    changes: Vec<Change>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_record_of_format_1_opens_as_its_kind_and_keeps_its_name() {
        let text = str::to_owned;
        let owed = |name: &str| serde_json::json!({ "format": 1, "handler": name });
        let job = Job {
            key: text("handler-0123456789ab-4567-0-0"),
            handler: Some(text("0123456789ab")),
            script: text("deploy.lua on web1"),
            label: text("restart"),
            guest: Some(Identity::Su { user: text("app") }),
            ..Job::default()
        };
        let note = r#"{"format":1,"changes":[],"origin":"deploy.lua on web1","label":"restart"}"#;
        let (reboot, delegated) = ("kernel\u{1f}server.reboot\u{1f}abc", "\u{1f}deploy.lua on web1\u{1f}lb");
        let cases = [
            (
                owed("reload"),
                "reload",
                Record::Handler(OwedHandler { handler: text("reload"), ..OwedHandler::default() }),
            ),
            (
                owed(reboot),
                reboot,
                Record::Reboot { handler: text("kernel"), label: text("server.reboot"), boot: text("abc") },
            ),
            (
                owed(delegated),
                delegated,
                Record::DelegatedJob { script: text("deploy.lua on web1"), script_id: None, target: text("lb") },
            ),
            (
                serde_json::json!({ "format": 1, "key": job.key, "note": note, "guest": { "by": "su", "user": "app" } }),
                "handler-0123456789ab-4567-0-0",
                Record::Job(job.clone()),
            ),
        ];
        for (stored, named_after, record) in cases {
            assert_eq!(Record::decode(stored.to_string().as_bytes(), "file").unwrap(), record);
            assert_eq!(record.name(), short_hash(named_after));
            assert_eq!(Record::decode(record.encode().as_bytes(), "file").unwrap(), record);
        }
    }
}
