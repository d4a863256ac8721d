//! The file of `plan --record` and `plan --replay`.

use std::path::Path;

use serde::Serialize;

use crate::engine::{Recording, Replay};
use crate::report::{Format, write_file, write_json};

const FORMAT: Format = Format {
    noun: "recording",
    kind: Some("deploy-recording"),
    version: 1,
    cure: "make one with `deploy plan --record`",
};

#[derive(Serialize)]
struct File {
    kind: Option<&'static str>,
    format: u64,
    #[serde(flatten)]
    recording: Recording,
}

pub fn save(path: &Path, recording: Recording) -> Result<(), String> {
    write_file(path, |out| write_json(&File { kind: FORMAT.kind, format: FORMAT.version, recording }, out))
}

pub fn load(path: &Path) -> Result<Replay, String> {
    FORMAT.read::<Recording>(path).map(Replay::from)
}
