use super::*;
use crate::event::CommandFailure;
use crate::report::narrator::Narrator;
use crate::report::page::{Look, Page};
use crate::report::progress::Progress;

/// What is printed for `run`, after a plan in which each of `names` had work.
fn told(names: &[String], run: Vec<Event>) -> String {
    let planned: Vec<_> = names.iter().map(|name| host(name, [edit("new")])).collect();
    let (mut narrator, mut page) = (Narrator::new(false, false), Page::new(Look::default()));
    let mut ledger = ledger(Pass::Run, []);
    for event in events(Pass::Plan, &planned).into_iter().chain(run) {
        narrator.tell(&mut page, &event, &ledger);
        ledger.record(event);
    }
    page.take()
}

fn fleet(size: usize) -> Vec<String> {
    (1..=size).map(|number| format!("web{number}")).collect()
}

#[test]
fn a_failure_shows_host_line_command_exit_code_and_the_end_of_its_output() {
    let stderr = (1..=100).map(|number| format!("line {number}\n")).collect();
    let failure = CommandFailure { command: "make all".into(), exit_code: Some(7), stdout: String::new(), stderr };
    let failed = Operation {
        error: Some("it broke".into()),
        failure: Some(failure.into()),
        ..record(4, "Build", Status::Failed)
    };
    let hosts = [host("web1", []), stopped(host("web2", [failed]), HostStatus::Failed, "deploy.lua:4: it broke")];
    let text = told(&fleet(2), events(Pass::Run, &hosts));
    for part in ["web2  failed", "Build (deploy.lua:4)", "command: make all", "exit code: 7", "stderr | line 100\n"] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert_eq!((text.matches("it broke").count(), text.contains("line 1\n")), (1, false), "{text}");
}

#[test]
fn departures_from_the_plan_are_called_out() {
    let unplanned = Operation { unplanned: true, ..record(1, "a", Status::ExecutedChanged) };
    let departed = Operation { departure: Some("line 1 got there first".into()), ..record(2, "b", Status::Skipped) };
    let text = told(&fleet(1), events(Pass::Run, &[host("web1", [unplanned, departed])]));
    assert!(text.contains("unplanned: ") && text.contains("not as planned: line 1 got there first"), "{text}");
}

#[test]
fn a_wait_is_one_line_however_often_it_polls() {
    let mut run = events(Pass::Run, &[host("web1", [])]);
    let poll = |seconds| Event::Waiting { host: "web1".into(), text: format!("waiting for the lock ({seconds}s)") };
    run.splice(1..1, (0..30).map(poll));
    assert_eq!(told(&fleet(1), run).matches("waiting for the lock").count(), 1);
}

#[test]
fn a_large_fleet_tells_each_kind_of_result_once() {
    let names = fleet(1_000);
    let hosts: Vec<_> = names.iter().map(|name| host(name, [record(1, name, Status::ExecutedChanged)])).collect();
    assert_eq!(told(&names, events(Pass::Run, &hosts)).matches("executed-changed").count(), 1);
}

#[test]
fn the_progress_display_fits_the_terminal_whatever_the_fleet() {
    let hosts: Vec<HostName> = fleet(500).into_iter().map(Into::into).collect();
    let mut progress = Progress::default();
    progress.observe(&Event::PassStarted { pass: Pass::Run, hosts: hosts.clone() });
    for host in hosts {
        progress.observe(&Event::Activity { host, text: "two\nlines \x1b[2J".repeat(20) });
    }
    let frame = loop {
        match progress.frame(false, (24, 80)) {
            Some(frame) => break frame,
            None => std::thread::sleep(std::time::Duration::from_millis(20)),
        }
    };
    assert!(frame.contains("0 of 500 hosts done") && frame.contains("and 492 more"), "{frame}");
    assert!(
        frame.lines().count() <= 12 && frame.lines().all(|line| line.len() < 80) && !frame.contains('\x1b'),
        "{frame}"
    );
}
