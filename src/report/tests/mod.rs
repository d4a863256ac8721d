mod exit_codes;
mod formats;
mod live;
mod plans;

use std::sync::Arc;

use super::ledger::Ledger;
use super::model::{HostReport, Report};
use crate::event::{Change, ChangeKind, Event, HostName, HostOutcome, HostStatus, Operation, Pass, Status};
use crate::value::Value;

pub fn record(line: u32, name: &str, status: Status) -> Operation {
    Operation {
        name: name.into(),
        operation: "files.put".into(),
        source: format!("deploy.lua:{line}").into(),
        status,
        reason: "why".into(),
        ..Operation::default()
    }
}

pub fn change(target: &str) -> Change {
    Change::new(ChangeKind::Update, target.into())
}

/// An edit of /etc/motd that leaves `text` in it.
pub fn edit(text: &str) -> Operation {
    let diff = Some(crate::value::Diff::new(&format!("--- old\n+++ new\n@@ -1 +1 @@\n-hello\n+{text}\n")));
    Operation { changes: vec![Change { diff, ..change("/etc/motd") }], ..record(1, "Motd", Status::WillChange) }
}

pub fn host(name: &str, operations: impl IntoIterator<Item = Operation>) -> HostReport {
    let operations = operations.into_iter().map(Arc::new).collect();
    HostReport {
        run: None,
        name: name.into(),
        operations,
        outcome: HostOutcome { status: HostStatus::Ok, ..HostOutcome::default() },
    }
}

pub fn stopped(mut host: HostReport, status: HostStatus, error: &str) -> HostReport {
    host.outcome = HostOutcome { status, error: Some(error.to_owned()), ..HostOutcome::default() };
    host
}

fn report(mode: Pass, hosts: impl IntoIterator<Item = HostReport>) -> Report {
    Report { hosts: hosts.into_iter().collect(), ..Report::new(mode, None) }
}

fn events(pass: Pass, hosts: &[HostReport]) -> Vec<Event> {
    let names: Vec<HostName> = hosts.iter().map(|host| host.name.clone()).collect();
    let mut events = vec![Event::PassStarted { pass, hosts: names }];
    for HostReport { name, operations, outcome, .. } in hosts {
        events.extend(operations.iter().map(|record| Event::Operation { host: name.clone(), record: record.clone() }));
        events.push(Event::HostFinished { host: name.clone(), outcome: outcome.clone() });
    }
    events
}

fn ledger(mode: Pass, events: impl IntoIterator<Item = Event>) -> Ledger {
    let mut ledger = Ledger::new(Report::new(mode, None));
    events.into_iter().for_each(|event| ledger.record(event));
    ledger
}
