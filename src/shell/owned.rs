//! What a host remembers of a thing that an `owned` block made. `docs/host-state.md` has the format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::call::{ShellCall, short_hash};
use super::library::Module;
use super::{Error, Record, ShellSession, state};

pub type Arguments = Map<String, serde_json::Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// Only a digest, since an id may be a whole line of a private file.
    pub key: String,
    /// Names the definition in `owned/` that removes it.
    #[serde(rename = "type")]
    pub kind: String,
    pub label: String,
    /// What was made later has a greater one.
    pub order: u64,
    pub args: Arguments,
    /// What `args` become if a change that was begun has been made, or one in a guarded block was reverted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<Arguments>,
    /// Its call had a secret, of which `args` may hold a digest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_private: bool,
    pub owners: Vec<Owner>,
}

/// A block that declared a resource when it last ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub block: String,
    /// The script's name for people, and the digest of its path.
    pub script: String,
    pub place: String,
    /// One machine may have two names in the inventory, each with data of its own.
    pub host: String,
    /// A digest of the call's operation and subject.
    pub subject: String,
    /// The call only needs it, as a file does its folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_implied: bool,
    /// The script's layers of `_sudo` and its like around the call, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub privilege: Vec<BTreeMap<String, serde_json::Value>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handlers: Vec<String>,
    /// What the script had read when it came to the call, by a digest of each fact or result.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub answers: BTreeMap<String, Summary>,
}

/// As much of a value as tells whether it is still the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Summary {
    Flag(bool),
    Digest(String),
    /// Digests of a small table's values, by digests of their names.
    Fields(BTreeMap<String, String>),
}

impl Resource {
    pub fn key_of(kind: &str, id: &[u8]) -> String {
        short_hash([kind.as_bytes(), b"\0", id].concat())
    }
}

impl ShellSession {
    /// The records of resources, whole or damaged, whichever logins keep them. It takes no lock.
    pub async fn list_resources(&mut self) -> Result<Vec<Record>, Error> {
        let call = ShellCall::new(Module::State, "_read_owned").in_own_folder();
        let mut records: Vec<Record> = Vec::new();
        for (_, answer) in self.ask_every_keeper(&call).await? {
            records.extend(state::read_answer(&answer)?.0);
        }
        records.sort_by_cached_key(Record::name);
        records.dedup_by_key(|record| record.name());
        Ok(records)
    }
}
