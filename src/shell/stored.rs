//! A line of JSON with its format, as every file of the state folder has them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Error;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    record: T,
}

pub fn encode(format: u32, record: impl Serialize) -> String {
    serde_json::to_string(&Versioned { format, record }).unwrap_or_default()
}

pub fn format_of(line: &[u8]) -> Option<u64> {
    serde_json::from_slice::<serde_json::Value>(line).ok()?["format"].as_u64()
}

/// `file` is for the error.
pub fn decode<T: DeserializeOwned>(newest: u32, line: &[u8], file: &str) -> Result<T, Error> {
    if format_of(line) > Some(newest.into()) {
        return Err(Error::Host(format!("{file} was written by a newer deploy; upgrade this one")));
    }
    serde_json::from_slice::<Versioned<T>>(line).map(|versioned| versioned.record).map_err(|_| damaged(file))
}

pub fn damaged(file: &str) -> Error {
    Error::Host(format!("the state file {file} is damaged; see what it stood for, then repair or remove it"))
}
