//! The JSON report, streamed one record at a time. `docs/report.schema.json` describes it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::clean::is_unsafe;
use super::files::Format;
use super::model::{Gate, HostReport, Report, status_counts};
use crate::event::{HostOutcome, Operation, Pass, Status};
use crate::inventory::Shard;
use crate::value::redact;

pub const FORMAT: Format =
    Format { noun: "report", kind: None, version: 1, cure: "give a file that `--report FILE` wrote" };

#[derive(Serialize)]
struct JsonReport<'a> {
    format: u64,
    mode: Pass,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    undoes: Option<&'a str>,
    exit_code: u8,
    error: Option<Cow<'a, str>>,
    interrupted: bool,
    gate: Gate,
    shard: Option<Shard>,
    #[serde(serialize_with = "hosts")]
    hosts: &'a [HostReport],
    summary: BTreeMap<Status, usize>,
    warnings: Vec<Cow<'a, str>>,
}

#[derive(Serialize)]
struct JsonHost<'a> {
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<&'a str>,
    #[serde(flatten)]
    outcome: HostOutcome,
    #[serde(serialize_with = "operations")]
    operations: &'a [Arc<Operation>],
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let document = JsonReport {
        format: FORMAT.version,
        mode: report.mode,
        run: report.run.as_deref(),
        undoes: report.undoes.as_deref(),
        exit_code: report.exit_code(),
        error: report.error.as_deref().map(redact),
        interrupted: report.interrupted,
        gate: report.gate,
        shard: report.shard,
        hosts: &report.hosts,
        summary: status_counts(&report.hosts),
        warnings: report.warnings.iter().map(|text| redact(text)).collect(),
    };
    write_json(&document, out)
}

/// Indented JSON that is also safe to show on a terminal.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(out), value)?;
    out.write_all(b"\n")
}

/// Escapes the unsafe characters that JSON allows raw. They occur only inside strings, which
/// serde_json writes in runs of whole characters.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|byte| *byte < 0x7f) {
            self.0.write_all(bytes)?;
            return Ok(bytes.len());
        }
        for character in String::from_utf8_lossy(bytes).chars() {
            if is_unsafe(character) {
                write!(self.0, "\\u{:04x}", u32::from(character))?;
            } else {
                self.0.write_all(character.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn hosts<S: Serializer>(hosts: &[HostReport], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(hosts.iter().map(|host| {
        let mut outcome = host.outcome.clone();
        outcome.error.iter_mut().chain(&mut outcome.notes).for_each(mask);
        outcome.unfinished_always.iter_mut().flat_map(|it| [&mut it.source, &mut it.reason]).for_each(mask);
        JsonHost { name: redact(&host.name), run: host.run.as_deref(), outcome, operations: &host.operations }
    }))
}

fn operations<S: Serializer>(records: &[Arc<Operation>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(records.iter().map(|record| masked(record)))
}

/// Field by field, since masking the finished JSON would miss an escaped secret and could hit a key.
/// A `Value` masks itself.
fn masked(record: &Operation) -> Operation {
    let mut record = record.clone();
    let labels = [&mut record.name, &mut record.source, &mut record.reason].into_iter();
    labels
        .chain(&mut record.refreshed)
        .chain(&mut record.on)
        .chain(&mut record.handler)
        .chain(&mut record.stage)
        .for_each(mask);
    record.error.iter_mut().for_each(mask);
    record.departure.iter_mut().for_each(mask);
    if let Some(failure) = &mut record.failure {
        [&mut failure.command, &mut failure.stdout, &mut failure.stderr].into_iter().for_each(mask);
    }
    for change in &mut record.changes {
        mask(&mut change.target);
        change.diff.iter_mut().for_each(|diff| diff.mask(redact));
    }
    record
}

fn mask<T: AsRef<str> + From<String>>(text: &mut T) {
    if let Cow::Owned(masked) = redact(text.as_ref()) {
        *text = masked.into();
    }
}
