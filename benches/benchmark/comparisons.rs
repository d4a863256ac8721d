//! The same deploy with each tool.

use std::time::Duration;

use clap::ValueEnum;

use crate::figures::Sample;
use crate::measure::{Bench, publish, time};
use crate::support::Project;
use crate::support::lab::Host;
use crate::tools::{PLAN, RUN, Tool, reported_hosts};
use crate::workloads::{WEB, Workload};

const DELAY: Duration = Duration::from_millis(50);

/// Each tool converges fresh hosts over a slow link, and then runs again on the last of them.
pub fn one_host(bench: &Bench, workload: &Workload) {
    let (mut agreed, name) = (None, workload.name);
    for &tool in Tool::chosen(bench, Tool::value_variants()) {
        let project = workload.project(&bench.lab);
        let mut check = |host: &Host| {
            if tool != Tool::Floor {
                expect_same(&mut agreed, workload.state(host), tool);
            }
        };
        let fresh = || {
            let (host, repository) = (workload.fresh_host)(&bench.lab);
            (bench.lab.link(&host).delay(DELAY), host, repository)
        };
        let mut last = fresh();
        if tool != Tool::Floor {
            let mut is_used = false;
            let samples = bench.repeat(|| {
                if std::mem::replace(&mut is_used, true) {
                    last.1.power_off();
                    last = fresh();
                }
                let sample = time(bench, &project, &tool.prepare(&project, &[&last.0.address]));
                check(&last.1);
                sample
            });
            let note = round_trips(tool, &project, &["executed-changed", "skipped"]);
            publish(&format!("{name}, first run, 50 ms"), tool.name(), samples, note);
        }
        let (link, host, _repository) = last;
        for (delay, address) in [(0, &host.address), (50, &link.address)] {
            converged(bench, tool, &project, &[address], &format!("{name}, converged, {delay} ms"));
            if tool == Tool::Deploy {
                let samples = bench.repeat(|| time(bench, &project, PLAN));
                let note = round_trips(tool, &project, &["no-change"]);
                publish(&format!("{name}, converged, {delay} ms"), "deploy plan", samples, note);
            }
        }
        check(&host);
        host.power_off();
    }
}

/// `deploy` converges the hosts for all, since `one_host` shows that they leave the same state.
pub fn fleet(bench: &Bench) {
    let (project, hosts) = converged_hosts(bench, 25);
    let addresses: Vec<_> = hosts.iter().map(|host| host.address.as_str()).collect();
    let mut agreed = Some(WEB.state(&hosts[0]));
    for &tool in Tool::chosen(bench, &[Tool::Floor, Tool::Deploy, Tool::Mitogen, Tool::Pyinfra]) {
        converged(bench, tool, &project, &addresses, "web, converged, 25 hosts");
        hosts.iter().for_each(|host| expect_same(&mut agreed, WEB.state(host), tool));
    }
}

/// Hosts with the web workload applied, and a project whose inventory has them.
pub fn converged_hosts(bench: &Bench, count: usize) -> (Project, Vec<Host>) {
    let hosts: Vec<_> = (0..count).map(|_| bench.lab.debian()).collect();
    let project = WEB.project(&bench.lab);
    Tool::Deploy.prepare(&project, &hosts.iter().map(|host| host.address.as_str()).collect::<Vec<_>>());
    time(bench, &project, RUN);
    (project, hosts)
}

pub fn converged(bench: &Bench, tool: Tool, project: &Project, addresses: &[&str], situation: &str) {
    let text = tool.prepare(project, addresses);
    let samples: Vec<Sample> = bench.repeat(|| time(bench, project, &text));
    publish(situation, tool.name(), samples, round_trips(tool, project, &["skipped"]));
}

fn round_trips(tool: Tool, project: &Project, statuses: &[&str]) -> String {
    match tool {
        Tool::Deploy => format!("round trips: {}", reported_hosts(project, statuses)[0].round_trips),
        _ => String::new(),
    }
}

fn expect_same(agreed: &mut Option<String>, state: String, tool: Tool) {
    let agreed = agreed.get_or_insert_with(|| state.clone());
    let diff = similar::TextDiff::from_lines(agreed.as_str(), &state).unified_diff().to_string();
    assert!(diff.is_empty(), "{} left another state:\n{diff}", tool.name());
}
