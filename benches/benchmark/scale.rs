//! `deploy` alone, as the script and the inventory grow.

use serde_json::Value;

use crate::comparisons::{converged, converged_hosts};
use crate::measure::{Bench, OUTPUT, publish, time};
use crate::tools::{LOGIN, PLAN, RUN, Tool, reported_hosts};
use crate::workloads::WEB;

pub fn growth(bench: &Bench) {
    for scale in [1, 10] {
        let (project, operations) = (WEB.project(&bench.lab), scale * 60);
        let run = format!("{RUN} --data scale={scale}");
        let first = bench.repeat(|| {
            Tool::Deploy.prepare(&project, &[&bench.lab.debian().address]);
            time(bench, &project, &run)
        });
        let note = |statuses| format!("round trips: {}", reported_hosts(&project, statuses)[0].round_trips);
        publish(
            &format!("{operations} operations, first run"),
            "deploy",
            first,
            note(&["executed-changed", "skipped"]),
        );
        let again = bench.repeat(|| time(bench, &project, &run));
        publish(&format!("{operations} operations, converged"), "deploy", again, note(&["skipped"]));
    }
    let (project, hosts) = converged_hosts(bench, 30);
    let addresses: Vec<_> = hosts.iter().map(|host| host.address.as_str()).collect();
    for count in [3, 30] {
        converged(bench, Tool::Deploy, &project, &addresses[..count], &format!("{count} hosts, converged"));
    }
}

/// A hundred names for each of ten servers. Every name has a file to write, so each goes through both passes.
pub fn thousand(bench: &Bench) {
    let (project, servers) = converged_hosts(bench, 10);
    let hosts = servers.iter().cycle().zip(1..=1000).map(|(server, number)| {
        let address = &server.address;
        format!("{{ 'web{number}', ssh_hostname = {address:?}, state_dir = '/var/lib/web{number}' }},\n")
    });
    project.write("inventory.lua", format!("return {{ web = {{ {}{LOGIN} }} }}\n", hosts.collect::<String>()));
    let stamp = r#"files.put { content = host.name, dest = "/opt/" .. host.name }"#;
    project.write("deploy.lua", project.read("deploy.lua") + stamp);
    let sample = time(bench, &project, &format!("ulimit -n 1024; {RUN}"));
    assert_eq!(reported_hosts(&project, &["executed-changed", "skipped"]).len(), 1000);
    servers.iter().for_each(|server| assert_eq!(server.sh("ls /opt/web* | wc -l"), "100"));
    publish("1,000 hosts, one change each", "deploy", vec![sample], printed(&project.read(OUTPUT)));
}

/// Every host answers from the record of one real host, on which a file has drifted.
pub fn simulated(bench: &Bench) {
    let (project, hosts) = converged_hosts(bench, 1);
    hosts[0].sh("echo drift >>/srv/app1/index.html");
    time(bench, &project, &format!("{PLAN} --record recording.json"));
    let mut recording: Value = serde_json::from_str(&project.read("recording.json")).unwrap();
    recording["hosts"] = (1..=10_000).map(|number| (format!("web{number}"), 0)).collect();
    project.write("recording.json", recording.to_string());
    project.write("inventory.lua", format!("return {{ web = {{ 'web[1:10000]', {LOGIN} }} }}\n"));
    let sample = time(bench, &project, &format!("{PLAN} --replay recording.json"));
    // A recording has no hash of the ten private files.
    assert_eq!(reported_hosts(&project, &["will-change", "may-change", "no-change"]).len(), 10_000);
    publish("10,000 simulated hosts", "deploy plan", vec![sample], printed(&project.read(OUTPUT)));
}

fn printed(output: &str) -> String {
    format!("lines of output: {}", output.lines().count())
}

pub fn startup(bench: &Bench) {
    let project = bench.lab.project(&[]);
    let hosts: String = (1..=10_000).map(|number| format!("{{ 'web{number}', rack = {} }},\n", number % 40)).collect();
    project.write("inventory.lua", format!("return {{ web = {{ {hosts}{LOGIN} }} }}\n"));
    bench.measure("listing 10,000 hosts", "deploy", &project, "$deploy hosts inventory.lua");
    assert!(project.read(OUTPUT).contains("web10000"));
    bench.measure("--version", "deploy", &project, "$deploy --version");
}
