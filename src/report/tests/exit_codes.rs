use super::*;
use crate::report::Gate;

fn code(gate: Gate, hosts: impl IntoIterator<Item = HostReport>) -> u8 {
    Report { gate, ..report(Pass::Run, hosts) }.exit_code()
}

fn with(status: Status) -> HostReport {
    host("a", [record(1, "x", status)])
}

#[test]
fn only_certain_changes_trip_a_gate() {
    assert_eq!(code(Gate::None, [with(Status::WillChange)]), 0);
    assert_eq!(code(Gate::PlanExitCode, [with(Status::WillChange)]), 3);
    assert_eq!(code(Gate::PlanExitCode, [with(Status::MayChange)]), 0);
    assert_eq!(code(Gate::ExpectNoChange, [with(Status::ExecutedChanged)]), 3);
    assert_eq!(code(Gate::ExpectNoChange, [with(Status::ExecutedUnchanged)]), 0);
}

#[test]
fn a_plan_that_ends_early_fails_a_drift_check() {
    let mut unfinished = with(Status::NoChange);
    unfinished.outcome.ended_early = true;
    assert_eq!(code(Gate::PlanExitCode, [unfinished.clone()]), 3);
    assert_eq!(code(Gate::None, [unfinished]), 0);
}

#[test]
fn a_failed_host_outranks_drift() {
    let down = stopped(host("b", []), HostStatus::Unreachable, "refused");
    assert_eq!(code(Gate::PlanExitCode, [with(Status::WillChange), down]), 1);
}

#[test]
fn an_ignored_failure_and_an_empty_shard_succeed() {
    assert_eq!(code(Gate::None, [host("a", [Operation { ignored: true, ..record(1, "x", Status::Failed) }])]), 0);
    assert_eq!(code(Gate::ExpectNoChange, []), 0);
}

#[test]
fn a_refused_run_reports_its_plan_as_not_run() {
    let planned = [host("a", [edit("new")]), stopped(host("b", []), HostStatus::Unreachable, "refused")];
    let mut ledger = ledger(Pass::Run, events(Pass::Plan, &planned));
    ledger.record(Event::Refused("declined".into()));
    ledger.close();
    let hosts = &ledger.report.hosts;
    assert_eq!((hosts[0].outcome.status, hosts[1].outcome.status), (HostStatus::NotRun, HostStatus::Unreachable));
    assert_eq!(hosts[0].operations[0].status, Status::NotRun);
    assert_eq!(hosts[0].operations[0].changes, []);
    assert_eq!(ledger.report.exit_code(), 2);
    ledger.record(Event::Interrupted);
    assert_eq!(ledger.report.exit_code(), 130);
}

#[test]
fn a_refusal_after_changes_is_a_failure_and_keeps_their_records() {
    let passes = [
        events(Pass::Plan, &[with(Status::WillChange)]),
        events(Pass::Run, &[with(Status::ExecutedChanged)]),
        events(Pass::Plan, &[host("added", [edit("new")])]),
        vec![Event::Refused("declined".into())],
    ];
    let mut ledger = ledger(Pass::Run, passes.concat());
    ledger.close();
    let statuses: Vec<_> = ledger.report.operations().map(|record| record.status).collect();
    assert_eq!(statuses, [Status::ExecutedChanged, Status::NotRun]);
    assert_eq!(ledger.report.exit_code(), 1);
}
