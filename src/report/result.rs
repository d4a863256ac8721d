//! One operation's result, in words.

use std::collections::BTreeSet;

use super::clean::sanitize;
use super::model::{HostReport, host_label};
use super::page::{Look, Page, Span, Tone};
use crate::event::{Change, ChangeKind, CommandFailure, HostStatus, Operation, Status, UnfinishedAlways};
use crate::text::count;
use crate::value::Value;

/// In the order in which people say them. The others follow by name.
const FIRST_ATTRIBUTES: [&str; 4] = ["type", "user", "group", "mode"];
const MOST_CHANGES: usize = 50;
const MOST_DIFF_LINES: usize = 400;
const MOST_OUTPUT_LINES: usize = 15;
const MOST_COMMAND_LINES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShownDetail {
    Changes,
    Diffs,
}

/// `status  name (file:line): reason`, after `lead`, and the details below it.
pub fn result(page: &mut Page, indent: usize, lead: &str, record: &Operation, detail: ShownDetail) {
    heading(page, indent, lead, record, &remark(record));
    details(page, indent + 4, record, detail);
}

/// The reason, without what the label says anyway. An error is reason enough, as is being in a handler.
fn remark(record: &Operation) -> String {
    let reason = &*record.reason;
    if record.error.is_some() || (record.handler.is_some() && record.is_unconditional) {
        return String::new();
    }
    let Some(target) = target_in_label(record) else { return reason.to_owned() };
    match reason.strip_prefix(target).filter(|rest| rest.starts_with(' ')) {
        Some(rest) => format!("it{rest}"),
        None => reason.replacen(&format!(" of {target} "), " ", 1),
    }
}

/// An operation with no `name` is labelled with its subject, which is often all that it changes.
fn target_in_label(record: &Operation) -> Option<&str> {
    let subject = record.name.strip_prefix(&*record.operation)?.strip_prefix(' ')?;
    matches!(record.changes.as_slice(), [only] if only.target == subject && !subject.contains('\n')).then_some(subject)
}

/// The remark goes on a line of its own where it does not fit.
pub fn heading(page: &mut Page, indent: usize, lead: &str, record: &Operation, remark: &str) {
    let (status, name, place) =
        (padded_label(record.status, page.look), format!("{} ", record.name), format!("({})", place(record)));
    let title = [(Tone::Strong, lead), (record.status.into(), &status), (Tone::Plain, &name), (Tone::Faint, &place)];
    let whole = [&title[..], &[(Tone::Faint, ": "), (Tone::Faint, remark)]].concat();
    if remark.is_empty() {
        page.hanging(indent, indent + 4, &title);
    } else if page.fits(indent, &whole) {
        page.line(indent, &whole);
    } else {
        page.hanging(indent, indent + 4, &title);
        page.line(indent + 4, &[(Tone::Faint, remark)]);
    }
}

pub fn padded_label(status: Status, look: Look) -> String {
    let width = match status {
        Status::WillChange | Status::MayChange | Status::NoChange => Status::WillChange.label().len(),
        _ if look.is_plan => Status::WillChange.label().len(),
        _ => Status::ExecutedUnchanged.label().len(),
    };
    format!("{:width$}  ", status.label())
}

fn place(record: &Operation) -> String {
    let mut place = record.source.to_string();
    if let Some(handler) = &record.handler {
        place.push_str(&format!(", handler {handler}"));
    }
    if !record.on.is_empty() {
        place.push_str(&format!(", on {}", record.on.join(", ")));
    }
    place
}

fn details(page: &mut Page, indent: usize, record: &Operation, detail: ShownDetail) {
    match (&record.departure, record.unplanned) {
        (Some(why), true) => page.message(indent, (Tone::Changed, "unplanned: "), why),
        (None, true) => page.message(indent, (Tone::Changed, "unplanned: "), "the plan did not show this"),
        (Some(why), false) => page.message(indent, (Tone::Changed, "not as planned: "), why),
        (None, false) => {}
    }
    let most = page.limit(MOST_CHANGES);
    for item in record.changes.iter().take(most) {
        change(page, indent, item, target_in_label(record).is_some(), detail);
    }
    if record.changes.len() > most {
        page.folded(indent, &count(record.changes.len() - most, "more change"));
    }
    if let Some(error) = &record.error {
        let label = if record.ignored { (Tone::Changed, "error (ignored): ") } else { (Tone::Bad, "error: ") };
        page.message(indent, label, without_output(error, record.failure.as_deref()));
    }
    if let Some(failed) = &record.failure {
        failure(page, indent, failed);
    }
    if page.look.verbose && !record.refreshed.is_empty() {
        page.line(indent, &[(Tone::Faint, "read again: "), (Tone::Faint, &record.refreshed.join(", "))]);
    }
}

pub fn action_name(action: ChangeKind) -> &'static str {
    action_label(action).1
}

fn action_label(action: ChangeKind) -> Span<'static> {
    match action {
        ChangeKind::Create => (Tone::Good, "create"),
        ChangeKind::Update => (Tone::Changed, "update"),
        ChangeKind::Replace => (Tone::Bad, "replace"),
        ChangeKind::Delete => (Tone::Bad, "delete"),
        ChangeKind::Run => (Tone::Unsure, "run"),
    }
}

fn change(page: &mut Page, indent: usize, change: &Change, is_named_above: bool, detail: ShownDetail) {
    if change.action == ChangeKind::Run && change.target.trim().contains('\n') {
        page.line(indent, &[action_label(change.action)]);
        let most = if detail == ShownDetail::Diffs { MOST_DIFF_LINES } else { MOST_COMMAND_LINES };
        return first_lines(page, indent + 2, ["| "; 2], change.target.trim_matches('\n'), most);
    }
    let mut spans = vec![action_label(change.action)];
    if !is_named_above {
        spans.extend([(Tone::Plain, " "), (Tone::Plain, change.target.as_str())]);
    }
    let differences = differences(change);
    let joined = format!(": {}", differences.join(", "));
    spans.extend((!differences.is_empty()).then_some((Tone::Plain, joined.as_str())));
    if differences.is_empty() || page.fits(indent, &spans) {
        let says_nothing = spans.len() == 1 && matches!(change.action, ChangeKind::Update | ChangeKind::Run);
        if !says_nothing {
            page.line(indent, &spans);
        }
    } else {
        spans.pop();
        page.line(indent, &spans);
        let together = [differences.join(", ")];
        let fits = page.fits(indent + 2, &[(Tone::Plain, &together[0])]);
        for difference in if fits { &together[..] } else { &differences } {
            page.line(indent + 2, &[(Tone::Plain, difference)]);
        }
    }
    if let Some(text) = change.diff.as_ref().filter(|_| detail == ShownDetail::Diffs) {
        diff(page, if page.look.diffs_at_margin { 0 } else { indent + 2 }, &text.text());
    }
}

/// `mode 644 -> 600` for each attribute, or `1.0 -> 1.1` for a plain value.
fn differences(change: &Change) -> Vec<String> {
    let Change { before, after, .. } = change;
    let holds_attributes = |value: &Value| value.as_map().is_some() || !value.is_truthy();
    if !(holds_attributes(before) && holds_attributes(after)) || !(before.is_truthy() || after.is_truthy()) {
        return transition(change.action, before, after).into_iter().collect();
    }
    let keys: BTreeSet<_> = [before, after].into_iter().filter_map(Value::as_map).flat_map(|map| map.keys()).collect();
    let mut keys = Vec::from_iter(keys);
    keys.sort_by_key(|key| FIRST_ATTRIBUTES.iter().position(|first| first == key).unwrap_or(usize::MAX));
    let is_content = |value: &Value| matches!(value, Value::Content(_));
    let described = keys.into_iter().filter_map(|key| {
        let (before, after) = (before.get(key), after.get(key));
        // The diff says more than a size and a hash.
        if change.diff.is_some() && (is_content(before) || is_content(after)) {
            return None;
        }
        Some(format!("{key} {}", transition(change.action, before, after)?))
    });
    described.collect()
}

fn transition(action: ChangeKind, before: &Value, after: &Value) -> Option<String> {
    match action {
        _ if before.is_nil() && after.is_nil() => None,
        ChangeKind::Create | ChangeKind::Run if before.is_nil() => Some(brief(after)),
        ChangeKind::Delete if after.is_nil() => Some(brief(before)),
        _ => Some(format!("{} -> {}", brief(before), brief(after))),
    }
}

fn brief(value: &Value) -> String {
    match value {
        Value::Nil => "(none)".to_owned(),
        Value::Text(text) if text.is_empty() => "\"\"".to_owned(),
        Value::Content(content) if !content.is_secret() => {
            format!("{} bytes (sha256 {:.12})", content.size(), content.sha256().to_string())
        }
        other => other.to_string(),
    }
}

fn diff(page: &mut Page, indent: usize, diff: &str) {
    let diff = sanitize(diff);
    let mut lines = diff.lines().enumerate();
    for (number, line) in lines.by_ref().take(page.limit(MOST_DIFF_LINES)) {
        let tone = match line.bytes().next() {
            Some(b'-' | b'+') if number < 2 => Tone::Faint,
            Some(b'-') => Tone::Bad,
            Some(b'+') => Tone::Good,
            Some(b'@') => Tone::Unsure,
            _ => Tone::Plain,
        };
        page.verbatim(indent, "", (tone, line));
    }
    match lines.count() {
        0 => {}
        rest => page.folded(indent, &count(rest, "more line")),
    }
}

/// `gutters` are for the first line and for the others.
fn first_lines(page: &mut Page, indent: usize, gutters: [&'static str; 2], text: &str, most: usize) {
    let text = sanitize(text);
    let mut lines = text.lines();
    for (number, line) in lines.by_ref().take(page.limit(most)).enumerate() {
        page.verbatim(indent, gutters[number.min(1)], (Tone::Plain, line));
    }
    match lines.count() {
        0 => {}
        rest => page.folded(indent, &count(rest, "more line")),
    }
}

/// An error ends with what the command said, so that it can stand alone. Here that output follows it.
fn without_output<'a>(error: &'a str, failure: Option<&CommandFailure>) -> &'a str {
    let mut streams = failure.into_iter().flat_map(|failure| [&failure.stderr, &failure.stdout]);
    streams.find_map(|said| error.strip_suffix(said.as_str())?.strip_suffix(": ")).unwrap_or(error)
}

fn failure(page: &mut Page, indent: usize, failure: &CommandFailure) {
    first_lines(page, indent, ["command: ", "         "], &failure.command, MOST_COMMAND_LINES);
    if let Some(code) = failure.exit_code {
        page.line(indent, &[(Tone::Faint, "exit code: "), (Tone::Plain, &code.to_string())]);
    }
    output_end(page, indent, "stdout | ", &failure.stdout);
    output_end(page, indent, "stderr | ", &failure.stderr);
}

/// The gutter keeps a host's output from passing for ours.
fn output_end(page: &mut Page, indent: usize, gutter: &'static str, output: &str) {
    let output = sanitize(&output.trim_end().replace("\r\n", "\n"));
    let earlier = output.lines().count().saturating_sub(page.limit(MOST_OUTPUT_LINES));
    if earlier > 0 {
        page.folded(indent, &count(earlier, "earlier line"));
    }
    for line in output.lines().skip(earlier) {
        page.verbatim(indent, gutter, (Tone::Plain, line));
    }
}

pub fn unfinished_always(always: &UnfinishedAlways) -> String {
    format!("The `always` at {} did not {}", always.source, if always.started { "finish" } else { "run" })
}

/// The operation that stopped the host. One that failed in the clean-up after another error did not.
pub fn fatal_operation(host: &HostReport) -> Option<&Operation> {
    let mut records = host.operations.iter().map(|record| &**record);
    records.find(|record| record.status == Status::Failed && !record.ignored).filter(|_| own_error(host).is_none())
}

/// Why the host stopped, unless a failed operation already says so.
pub fn own_error(host: &HostReport) -> Option<&str> {
    let error = host.outcome.error.as_deref()?;
    let mut failed =
        host.operations.iter().filter(|record| !record.ignored).filter_map(|record| record.error.as_deref());
    (!failed.any(|told| error.contains(told))).then_some(error)
}

/// `unreachable: why`, for a host that did not finish and has no failed operation to show for it.
pub fn host_failure(page: &mut Page, indent: usize, lead: &str, host: &HostReport) {
    let status = host.outcome.status;
    let why = match own_error(host) {
        Some(error) => error,
        None if status == HostStatus::NotRun => "the run stopped before this host finished",
        None => return,
    };
    page.message(indent, (status.into(), &format!("{lead}{}: ", host_label(status))), why);
}
