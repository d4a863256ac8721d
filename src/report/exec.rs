//! The results of one command on many hosts, with equal ones shown once.

use bytes::Bytes;

use super::clean::sanitize;
use super::groups::group_by;
use super::host_list::host_list;
use super::page::{Page, Tone};
use super::screen::{self, Stream};
use crate::event::HostName;
use crate::value::{Author, redact_by};

/// Enough for anyone reading, and few enough that the output is not lost among the names.
const MOST_NAMES: usize = 100;

pub struct ExecResult {
    pub host: HostName,
    /// The error says why the command did not run, or did not end.
    pub output: Result<ExecOutput, String>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct ExecOutput {
    pub stdout: Bytes,
    pub stderr: Bytes,
    pub exit_code: i32,
}

/// Prints the results in their order, and returns the exit code: 1 unless the command succeeded everywhere.
pub fn show_exec(results: &[ExecResult]) -> u8 {
    let mut page = Page::new(Stream::Stdout.look(true));
    for (number, group) in group_by(results, |&result| &result.output).iter().enumerate() {
        if number > 0 {
            page.blank();
        }
        entry(&mut page, group);
        screen::write(Stream::Stdout, &page.take());
    }
    u8::from(!results.iter().all(|result| result.output.as_ref().is_ok_and(|output| output.exit_code == 0)))
}

fn entry(page: &mut Page, group: &[&ExecResult]) {
    let Some(first) = group.first() else { return };
    let names: Vec<_> = group.iter().map(|result| &*result.host).collect();
    let names = host_list(&names, MOST_NAMES);
    match &first.output {
        Ok(output) => {
            let tone = if output.exit_code == 0 { Tone::Good } else { Tone::Bad };
            page.line(
                0,
                &[(Tone::Strong, &names), (Tone::Plain, ": "), (tone, &format!("exit code {}", output.exit_code))],
            );
            for (gutter, bytes) in [("", &output.stdout), ("stderr | ", &output.stderr)] {
                let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
                for line in sanitize(&redact_by(Author::Host, &text)).lines() {
                    page.verbatim(2, gutter, (Tone::Plain, line));
                }
            }
        }
        Err(why) => {
            page.line(0, &[(Tone::Strong, &names)]);
            page.message(2, (Tone::Bad, "error: "), why);
        }
    }
}
