//! The report as a pull request comment. Text from users and hosts appears only inside code blocks,
//! where it can be no markup, link or mention.

use std::io::{self, Write};

use super::entries::entries;
use super::model::{Report, host_counts, host_label, status_counts};
use super::page::{Look, Page, Tone};
use super::summary;
use crate::event::{HostStatus, Pass};
use crate::text::count;

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
/// So that one large entry leaves room for others.
const MOST_BLOCK_BYTES: usize = 20_000;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let look = Look { diffs_at_margin: true, is_plan: report.mode == Pass::Plan, ..Look::default() };
    let mut comment = Comment { text: heading(report), cut: false };
    let hosts: Vec<_> = report.hosts.iter().collect();
    let mut page = Page::new(look);
    match &report.error {
        Some(why) => page.message(0, (Tone::Bad, "error: "), why),
        None => summary::failures(&mut page, &hosts),
    }
    summary::remarks(&mut page, report);
    for warning in &report.warnings {
        page.message(0, (Tone::Changed, "warning: "), warning);
    }
    comment.block("text", page.text());
    if report.error.is_none() {
        entries(&hosts, look, |entry| comment.block("diff", &entry));
    }
    if comment.cut {
        comment.text.push_str("\n**Shortened to fit a comment.** The JSON report has everything.\n");
    }
    out.write_all(comment.text.as_bytes())
}

fn heading(report: &Report) -> String {
    let verdict = match report.mode {
        _ if report.interrupted => "interrupted",
        _ if report.error.is_some() => "refused",
        _ if !report.hosts.iter().all(|host| host.is_ok()) => "failed",
        _ if report.hosts.iter().all(|host| host.is_settled()) => "nothing to do",
        Pass::Plan => "changes to review",
        Pass::Run => "done",
    };
    let command = if report.mode == Pass::Plan { "plan" } else { "run" };
    let shard = report.shard.map(|shard| format!(" (shard {}/{})", shard.index, shard.count)).unwrap_or_default();
    let mut text = format!("### deploy {command}{shard}: {verdict}\n\n{}", count(report.hosts.len(), "host"));
    let hosts: Vec<_> = report.hosts.iter().collect();
    for (status, number) in host_counts(&hosts).filter(|(status, _)| *status != HostStatus::Ok) {
        text.push_str(&format!(", **{number} {}**", host_label(status)));
    }
    let counts = status_counts(&report.hosts);
    let counts: Vec<_> = counts.iter().map(|(status, number)| format!("{number} `{}`", status.label())).collect();
    if !counts.is_empty() {
        text.push_str(&format!(". Operations: {}", counts.join(", ")));
    }
    text + ".\n"
}

struct Comment {
    text: String,
    cut: bool,
}

impl Comment {
    fn block(&mut self, language: &str, body: &str) {
        // No run of backticks in the text can close a longer fence.
        let longest_run = body.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let frame = 2 * fence.len() + language.len() + "\n\n...\n\n".len();
        let room = MOST_BYTES.saturating_sub(self.text.len() + frame).min(MOST_BLOCK_BYTES);
        let kept = whole_lines(body, room);
        let ellipsis = if kept.len() < body.len() { "...\n" } else { "" };
        self.cut |= !ellipsis.is_empty();
        if !kept.is_empty() {
            self.text.push_str(&format!("\n{fence}{language}\n{kept}{ellipsis}{fence}\n"));
        }
    }
}

fn whole_lines(text: &str, most_bytes: usize) -> &str {
    let start = &text[..text.floor_char_boundary(most_bytes)];
    start.rfind('\n').map_or("", |end| &start[..=end])
}
