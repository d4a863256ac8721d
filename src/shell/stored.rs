//! A line of JSON with its format, as every file of the state folder has them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::answer::Part;
use super::{Error, quote};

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
    #[derive(Deserialize)]
    struct Header {
        format: u64,
    }
    // serde would take a list for the same.
    let is_object = line.trim_ascii_start().starts_with(b"{");
    serde_json::from_slice::<Header>(line).ok().filter(|_| is_object).map(|header| header.format)
}

/// A line that is cut short may still say so.
pub fn is_newer(newest: u32, line: &[u8]) -> bool {
    let leading = || {
        let digits = line.strip_prefix(br#"{"format":"#)?.split(|byte| !byte.is_ascii_digit()).next()?;
        str::from_utf8(digits).ok()?.parse().ok()
    };
    format_of(line).or_else(leading) > Some(newest.into())
}

/// `file` is for the error.
pub fn decode<T: DeserializeOwned>(newest: u32, line: &[u8], file: &str) -> Result<T, Error> {
    if is_newer(newest, line) {
        return Err(Error::Host(format!("{file} was written by a newer deploy; upgrade this one")));
    }
    serde_json::from_slice::<Versioned<T>>(line).map(|versioned| versioned.record).map_err(|_| damaged(file))
}

/// The command that removes `path`, for the person who logged in. `part` is a record of the same folder.
pub fn removal(part: &Part, path: &str) -> String {
    let remover = part.tag.split_once(' ').map_or("rm -rf", |(_, remover)| remover);
    format!("{remover} {}", String::from_utf8_lossy(&quote(path.as_bytes())))
}

pub fn damaged(file: &str) -> Error {
    Error::Host(format!("the state file {file} is damaged; see what it stood for, then repair or remove it"))
}
