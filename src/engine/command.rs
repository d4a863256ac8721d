//! What goes into a command, and what people see of its output.

use bytes::Bytes;

use crate::event::CommandFailure;
use crate::model::NoValue;
use crate::shell::Output;
use crate::value::{Author, Value, redact_by};

const TAIL_LINES: usize = 20;
const TAIL_BYTES: usize = 4_000;

pub fn input(stdin: &Value) -> Result<Option<Bytes>, NoValue> {
    let bytes = stdin.to_content().map(|content| content.bytes());
    bytes.transpose().map_err(|error| NoValue::Unreadable(error.to_string()))
}

/// The end of a stream. Secrets go first, so that the cut leaves no half of one.
pub fn tail(stream: &[u8]) -> String {
    let whole = String::from_utf8_lossy(stream);
    let text = redact_by(Author::Host, &whole);
    let text = text.trim_end();
    let by_lines = text.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(newline, _)| newline + 1);
    text[by_lines.max(text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES)))..].to_owned()
}

pub fn complaint(output: &Output) -> String {
    tail(if output.stderr.is_empty() { &output.stdout } else { &output.stderr })
}

pub fn failure(command: String, output: &Output) -> CommandFailure {
    let exit_code = (!output.timed_out).then_some(output.exit_code);
    let command = redact_by(Author::Script, &command).into_owned();
    CommandFailure { command, exit_code, stdout: tail(&output.stdout), stderr: tail(&output.stderr) }
}
