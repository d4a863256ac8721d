//! What an inventory means once a script uses it.

use super::{VAULT, project_with};
use crate::support::{Project, Run};

fn plan(project: &Project, script: &str, flags: &[&str]) -> Run {
    let state = format!("state_dir={}", project.state_dir().display());
    project.write("deploy.lua", script).deploy(&[&["plan", "hosts.yml", "--data", &state], flags].concat())
}

#[test]
fn broken_jinja_and_vault_values_are_errors_only_when_used() {
    let project = project_with(
        "hosts.yml",
        "web:\n  hosts:\n    here:\n      ansible_connection: local\n      url: 'http://{{ name }}'\n      \
         app: {port: 80, users: [a, ['{{ b }}']]}\n      token: !vault x\n      literal: !unsafe '{{ a }}'\n",
    );
    plan(&project, "assert(host.data.app.port == 80 and host.data.literal == '{{ a }}')", &[]).expect_ok();
    plan(&project, "local url = host.data.url", &[]).expect_code(2).expect_text("hosts.yml:5: `name` is not defined");
    plan(&project, "local all = host.data.app.users", &[])
        .expect_code(2)
        .expect_text("hosts.yml:6: `b` is not defined");
    plan(&project, "local token = host.data.token", &[])
        .expect_code(2)
        .expect_text("hosts.yml:7: `token`: this vault is damaged");
    plan(&project, "assert(host.data.url == 'given')", &["--data", "url=given"]).expect_ok();

    let script = format!("files.template {{ src = 'a.j2', dest = {:?} }}", project.path("out"));
    plan(project.write("a.j2", "{{ host.data.app.port }}"), &script, &[]).expect_ok();
    for text in [
        "{{ host.data.url }}",
        "{% if host.data.get('url') %}x{% endif %}",
        "{{ inventory.hosts | selectattr('data.url') | list | length }}",
    ] {
        plan(project.write("a.j2", text), &script, &[]).expect_code(2).expect_text("`name` is not defined");
    }
}

#[test]
fn a_host_that_cannot_be_reached_as_written_stops_only_runs_that_need_it() {
    let text = "web:\n  hosts:\n    here: {ansible_connection: local}\n    far: {ansible_host: '{{ address }}'}\n";
    let project = project_with("hosts.yml", text);
    plan(&project, "", &[]).expect_code(2).expect_text("cannot reach `far`: hosts.yml:4: `address` is not defined");
    plan(&project, "", &["--limit", "here"]).expect_ok();
    let run = plan(&project, "inventory:host('far'):get(facts.server.os())", &["--limit", "here"]);
    assert_ne!(run.expect_text("`address` is not defined").code, Some(0));
}

#[test]
fn the_warnings_of_an_inventory_reach_the_report() {
    let project = project_with("hosts.yml", "web:\n  hosts:\n    here: {ansible_connection: local}\n");
    let run = plan(project.write("group_vars/web", VAULT), "", &[]);
    assert!(run.expect_ok().report["warnings"].to_string().contains("is an Ansible vault"), "{run}");
}

#[test]
fn a_run_of_an_empty_shard_succeeds_and_writes_its_report() {
    let project = Project::local();
    let runs = ["1/2", "2/2"].map(|shard| project.run_with("", &["--shard", shard]));
    let mut sizes = runs.each_ref().map(|run| run.expect_ok().report["hosts"].as_array().unwrap().len());
    sizes.sort_unstable();
    assert_eq!(sizes, [0, 1]);
}
