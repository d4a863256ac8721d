//! A switch that is written as "off" never reaches a script as text, which would be true.

use crate::support::{Project, Run};

const RESET: &str = "files.put { dest = host.data.out .. '/reset', content = '' }";

/// Runs `script` on `here`, which is this machine. `rest` follows its line in an INI inventory.
fn run(project: &Project, rest: &str, script: &str, flags: &[&str]) -> Run {
    let (state, out) = (project.state_dir(), project.folder());
    let line = format!("here ansible_connection=local state_dir={} out={}", state.display(), out.display());
    project.write("hosts", format!("{line} {rest}\n")).write("deploy.lua", script);
    project.deploy(&[&["run", "hosts", "--yes", "--limit", "here"], flags].concat())
}

#[test]
fn each_spelling_is_refused_where_it_is_read() {
    let (project, script) = (Project::new(), format!("if host.data.reset then {RESET} end"));
    for word in ["false", "FALSE", "no", "No", "off", "n", "'false'"] {
        run(&project, &format!("reset={word}"), &script, &[])
            .expect_code(2)
            .expect_text("hosts:1: `reset` is the text");
        run(&project, &format!("\n[all:vars]\nreset = {word}"), &script, &[])
            .expect_code(2)
            .expect_text("`reset=False`");
    }
    for value in ["false # for now", "no;later", "no#later"] {
        run(&project, &format!("\n[all:vars]\nreset={value}"), &script, &[]).expect_code(2).expect_text("a comment");
    }
    for assignment in ["reset=False", "reset=FALSE", "reset=no", "reset=off", "reset= false"] {
        run(&project, "", &script, &["--data", assignment]).expect_code(2).expect_text("`reset=false`");
    }
    run(&project, "reset=False", &script, &[]).expect_ok();
    run(&project, "reset=no", &script, &["--data", "reset=false"]).expect_ok();
    assert!(!project.exists("reset"));
    run(&project, "reset=yes other=no", &script, &[]).expect_ok().expect_no_text("warning:");
    assert!(project.exists("reset"));
}

#[test]
fn each_way_to_read_it_is_refused() {
    let project = Project::new();
    let role = format!(
        "role {{ name = 'db', args = {{ reset = {{ 'any' }} }}, run = function(args) if args.reset then {RESET} end end }}"
    );
    for script in [
        format!("if inventory:host('other').data.reset then {RESET} end"),
        format!("for key, on in pairs(host.data) do if key == 'reset' and on then {RESET} end end"),
        format!("if merge({{}}, host.data).reset then {RESET} end"),
        format!("with({{ _if = function() return host.data.reset end }}, function() {RESET} end)"),
        format!("local db = {role}\ndb {{ reset = host.data.reset }}"),
        format!("local db = {role}\ndb {{}}"),
    ] {
        let rest = "\nother\n[all:vars]\nreset=no\ndb={'reset': 'no'}";
        run(&project, rest, &script, &[]).expect_code(2).expect_text("`reset` is the text \"no\"");
    }
    project.write("inventory.lua", "return inventory.load 'hosts'").write("deploy.lua", "local _ = host.data.reset");
    project.deploy(&["plan", "inventory.lua", "--limit", "here"]).expect_code(2).expect_text("`reset` is the text");
    assert!(!project.exists("reset"));
}

#[test]
fn templates_and_listings_keep_the_text() {
    let project = Project::new();
    project.write("a.j2", "{{ host.data.reset }} {{ login }} {{ debug }} {{ reset | bool }} {{ added }} {{ word }}");
    project.write("host_vars/here.yml", "word: 'no'\n");
    let script = "host.data.added = host.data.word .. '!'
        files.template { src = 'a.j2', dest = host.data.out .. '/a', data = host.data }";
    run(&project, "reset=false login=no", script, &["--data", "debug=False"]).expect_ok();
    assert_eq!(project.read("a"), "false no False False no! no");
    let data = super::hostvars(&project.deploy(&["hosts", "hosts", "--json", "--data", "debug=Off"]));
    assert_eq!(["reset", "login", "debug"].map(|key| data["here"][key].as_str().unwrap()), ["false", "no", "Off"]);
}

#[test]
fn merge_passes_it_on_unread() {
    let project = Project::new();
    project.write("a.j2", "{{ reset }} {{ login }} {{ debug.level }} {{ added }}");
    let script = "local data = merge({ reset = 1, added = 2 }, host.data, { login = 'yes', debug = { level = 3 } })
        files.template { src = 'a.j2', dest = data.out .. '/a', data = merge(data) }";
    run(&project, "reset=false login=no debug=off", script, &[]).expect_ok();
    assert_eq!(project.read("a"), "false yes 3 2");
}
