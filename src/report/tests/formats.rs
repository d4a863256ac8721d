use std::io;

use super::*;
use crate::event::CommandFailure;
use crate::report::clean::is_unsafe;
use crate::report::{json, junit, markdown, sanitize};
use crate::value::Secret;

type Writer = fn(&Report, &mut dyn io::Write) -> io::Result<()>;
const WRITERS: [Writer; 3] = [json::write, junit::write, markdown::write];

fn written(writer: Writer, report: &Report) -> String {
    let mut bytes = Vec::new();
    writer(report, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// A report with `text` in every field that a user or a host can fill.
fn filled_with(text: &str) -> Report {
    let value = Value::map([(text, text.into())]);
    let record = Operation {
        name: text.into(),
        source: text.into(),
        reason: text.into(),
        changes: vec![Change {
            before: value,
            after: text.into(),
            diff: Some(crate::value::Diff::new(text)),
            ..change(text)
        }],
        error: Some(text.into()),
        failure: Some(
            CommandFailure { command: text.into(), exit_code: None, stdout: text.into(), stderr: text.into() }.into(),
        ),
        departure: Some(text.into()),
        on: vec![text.into()],
        handler: Some(text.into()),
        stage: Some(text.into()),
        ..record(1, "", Status::Failed)
    };
    let mut failed = stopped(host(text, [record]), HostStatus::Failed, text);
    failed.outcome.notes.push(text.into());
    let down = stopped(host("down", []), HostStatus::Unreachable, text);
    Report { warnings: vec![text.into()], ..report(Pass::Run, [failed, down]) }
}

#[test]
fn controls_are_spelt_out() {
    assert_eq!(sanitize("a\x1b[2J\r\x7f\u{9b}\u{202e}\té\n"), "a\\x1b[2J\\r\\x7f\\u{9b}\\u{202e}\té\n");
}

#[test]
fn no_format_holds_a_raw_control_and_json_keeps_the_text() {
    let text = "é\x1b]0;title\x07\0\r\x7f\u{9b}\u{202e}\u{2066}\u{ffff}";
    let report = filled_with(text);
    for output in WRITERS.map(|writer| written(writer, &report)) {
        assert!(!output.chars().any(|character| is_unsafe(character) && character != '\n'), "{output:?}");
    }
    let again: Report = serde_json::from_str(&written(json::write, &report)).unwrap();
    assert_eq!(again.hosts[0].operations, report.hosts[0].operations);
    assert_eq!(again.hosts[0].outcome, report.hosts[0].outcome);
}

#[test]
fn no_format_holds_a_secret_that_was_loaded_late() {
    let report = filled_with("<\"tq7-first\\\ntq7-second&");
    Secret::new("<\"tq7-first\\\ntq7-second&");
    for output in WRITERS.map(|writer| written(writer, &report)) {
        assert!(!output.contains("tq7") && output.contains("(secret)"), "{output}");
    }
}

#[test]
fn markdown_keeps_foreign_text_inside_code_blocks() {
    let comment = written(markdown::write, &filled_with("@team\n````\n<img src=x> [a](b)"));
    let mut fence = None;
    for line in comment.lines() {
        let ticks = line.trim_start().chars().take_while(|character| *character == '`').count();
        match fence {
            Some(opened) if ticks >= opened => fence = None,
            Some(_) => {}
            None if ticks >= 3 => fence = Some(ticks),
            None => assert!(!line.contains(['@', '<', '[']), "{line}\n{comment}"),
        }
    }
    assert!(fence.is_none() && comment.contains("@team"), "{comment}");
}

#[test]
fn markdown_fits_a_comment_and_says_when_it_was_cut() {
    let large =
        |number: u32| host(&format!("web{number}"), [edit(&format!("{number} {}\n", "é".repeat(70)).repeat(300))]);
    let comment = written(markdown::write, &report(Pass::Plan, (0..50).map(large)));
    assert!(comment.len() < 65_536 && comment.contains("Shortened"));
    assert_eq!(comment.lines().filter(|line| line.starts_with("```")).count() % 2, 0);
}

#[test]
fn junit_fails_what_fails_the_command() {
    let ignored = Operation { ignored: true, ..record(2, "Ignored", Status::Failed) };
    let hosts = [host("a", [edit("new"), ignored]), stopped(host("b", []), HostStatus::Unreachable, "no route")];
    let mut report = report(Pass::Plan, hosts);
    let totals = |report: &Report| written(junit::write, report).lines().nth(1).unwrap().to_owned();
    assert!(totals(&report).contains(r#"failures="0" errors="1""#), "{}", totals(&report));
    report.gate = crate::report::Gate::PlanExitCode;
    assert!(totals(&report).contains(r#"failures="1" errors="1""#), "{}", totals(&report));
}
