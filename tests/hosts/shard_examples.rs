//! The commands of examples/shards, run as each scheduler would run them.

use serde_json::Value;

use crate::support::lab::{Addressed, Lab};
use crate::support::{Project, output};

crate::host_tests![github_actions, gitlab, kubernetes];

const SHARDS: u32 = 4;

fn github_actions(lab: &Lab) {
    run_example(lab, ["github-actions.yml"; 2], |shard| format!("SHARD={shard} SHARDS={SHARDS}"));
    expect_valid(lab, "github-workflows", "github-actions.yml");
}

fn gitlab(lab: &Lab) {
    run_example(lab, ["gitlab-ci.yml"; 2], |shard| format!("CI_NODE_INDEX={shard} CI_NODE_TOTAL={SHARDS}"));
    expect_valid(lab, "gitlab-ci", "gitlab-ci.yml");
}

fn kubernetes(lab: &Lab) {
    let files = ["kubernetes-shards.yml", "kubernetes-merge.yml"];
    run_example(lab, files, |shard| format!("JOB_COMPLETION_INDEX={} SITE=.", shard - 1));
}

fn run_example(lab: &Lab, [shards, merge]: [&str; 2], variables: impl Fn(u32) -> String) {
    let hosts = [lab.debian(), lab.debian(), lab.debian()];
    let project = lab.project(&hosts.each_ref().map(|host| host as &dyn Addressed));
    let inventory = project.read("inventory.lua");
    project.copy_from("examples/shards").write("inventory.lua", inventory);
    project.write("shard.sh", step(&project, shards, "deploy run"));
    project.write("merge.sh", step(&project, merge, "deploy report merge"));

    let start: String = (1..=SHARDS).map(|shard| format!("{} sh -e shard.sh & ", variables(shard))).collect();
    let binary = Project::BINARY;
    project.sh(&format!("mkdir bin; ln -s '{binary}' bin; PATH=$PWD/bin:$PATH; {start} wait; sh -e merge.sh"));

    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(report["summary"], serde_json::json!({ "executed-changed": hosts.len() }));
    for host in &hosts {
        assert_eq!(host.read("/etc/motd"), format!("{} is managed by deploy.\n", host.address));
    }
}

/// The shell text in a YAML file that has `command`.
fn step(project: &Project, file: &str, command: &str) -> String {
    let mut values: Vec<Value> = vec![serde_saphyr::from_str(&project.read(file)).unwrap()];
    loop {
        match values.pop().unwrap_or_else(|| panic!("{file} has no `{command}`")) {
            Value::String(text) if text.contains(command) => return text,
            Value::Array(items) => values.extend(items),
            Value::Object(fields) => values.extend(fields.into_values()),
            _ => {}
        }
    }
}

fn expect_valid(lab: &Lab, schema: &str, file: &str) {
    let project = Project::new();
    let mut check = project.copy_from("examples/shards").program(lab.tool("check-jsonschema"));
    output(check.args(["--builtin-schema", schema, file])).success(file);
}
