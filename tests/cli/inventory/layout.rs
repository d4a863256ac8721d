//! `ansible.cfg`, the variables beside a script, and `--extra-vars`. A host test compares them with Ansible.

use serde_json::json;

use super::{hostvars, names, project_with};
use crate::support::{Project, Run};

const HERE: &str = "[web]\nhere ansible_connection=local\n";

fn plan(project: &Project, inventory: &str, script: &str, flags: &[&str]) -> Run {
    let state = format!("state_dir={}", project.state_dir().display());
    project.write("deploy.lua", script).deploy(&[&["plan", inventory, "deploy.lua", "--data", &state], flags].concat())
}

#[test]
fn variables_beside_the_script_are_read_and_named() {
    let project = project_with("inventories/live", HERE);
    project.write("group_vars/all.yml", "listen: here\n").write("host_vars/here/main.yml", "workers: 8\n");
    project.write("ansible.cfg", "[defaults]\nforks = 9\n");
    let run = plan(&project, "inventories/live", "assert(host.data.listen and host.data.workers == 8)", &["-v"]);
    for file in ["ansible.cfg", "inventories/live", "group_vars/all.yml", "host_vars/here/main.yml"] {
        run.expect_ok().expect_text(&format!("reading {file}"));
    }
    plan(&project, "@local", "assert(host.data.listen)", &[]).expect_ok();
    assert_eq!(hostvars(&project.deploy(&["hosts", "inventories/live", "--json"]))["here"]["workers"], 8);
}

#[test]
fn a_lua_project_reads_none_of_it() {
    let project = project_with("inventory.lua", "return { web = { '@local' }, far = { 'a' } }");
    project.write("group_vars/all.yml", "port: 9090\n");
    project.write("ansible.cfg", "[defaults]\nremote_user = other\nhash_behaviour = merge\ninventory = hosts\n");
    for inventory in ["inventory.lua", ".", "a,@local"] {
        let run = project.deploy(&["hosts", inventory]);
        run.expect_ok().expect_no_text("other").expect_no_text("9090");
    }
}

#[test]
fn the_config_is_found_where_ansible_looks() {
    let project = project_with("hosts", "a\n");
    let user = |project: &Project, user: &str| {
        project.deploy(&["hosts", "hosts"]).expect_text(&format!("({user}@a)"));
    };
    let config = |user| format!("[defaults]\nremote_user = {user}\n");
    user(project.write(project.home().join(".ansible.cfg"), config("home")), "home");
    user(project.write("ansible.cfg", config("current")), "current");
    project.sh("chmod o+w .");
    user(&project, "home");
    project.deploy(&["hosts", "hosts"]).expect_text("anyone may write to its folder");
    project.write("other/ansible.cfg", config("named"));
    let project = project.env("ANSIBLE_CONFIG", "other");
    user(&project, "named");
    let project = project.env("ANSIBLE_REMOTE_USER", "variable");
    user(&project, "variable");
    user(project.write("hosts", "a ansible_user=own\n"), "own");
}

#[test]
fn a_projects_folder_stands_for_the_inventory_of_its_config() {
    let project = project_with("site/one", "a\n");
    project.write("site/more/two", "b\n").write("site/more/notes.old", "!\n").write("site/more/draft", "!\n");
    project.write(
        "site/ansible.cfg",
        "\u{feff}[defaults]\r\nInventory: one, ; first\r\n  more\r\n# remark\r\n[inventory]\r\n\
         ignore_extensions = .old\r\nignore_patterns = ^dr",
    );
    assert_eq!(names(&project.deploy(&["hosts", "site"])), ["a", "b"]);
    let inside = project.start_with(&["hosts"], |command| {
        command.current_dir(project.path("site"));
    });
    assert_eq!(names(&inside.wait()), ["a", "b"]);
    project.write("site/deploy.lua", "");
    project.deploy(&["hosts", "site/one"]).expect_ok().expect_text("site/ansible.cfg is not read");
}

#[test]
fn no_program_runs_that_merely_lies_below_a_folder() {
    let project = project_with("hosts", "a\n");
    let program = "#!/bin/sh\ntouch ran; echo '{\"web\": [\"b\"]}'\n";
    project.write_executable("restore.sh", program).write_executable("sources/bin/restore.sh", program);
    for folder in [".", "sources"] {
        project.deploy(&["hosts", folder]).expect_code(2).expect_text("restore.sh is a program");
    }
    project.write("ansible.cfg", "[defaults]\ninventory = hosts\n");
    assert_eq!(names(&project.deploy(&["hosts", "."])), ["a"]);
    assert!(!project.exists("ran"));
    assert_eq!(names(&project.deploy(&["hosts", "sources/bin"])), ["b"]);
}

#[test]
fn a_setting_that_would_change_the_result_is_refused_by_name() {
    let project = project_with("hosts", HERE);
    project.write("plugins/own.py", "");
    let with = |lines: &str| project.write("ansible.cfg", format!("[defaults]\n{lines}\n"));
    for (lines, message) in [
        ("hash_behaviour = merge", "ansible.cfg:2: `hash_behaviour` would change"),
        ("jinja2_extensions = jinja2.ext.i18n", "`jinja2_extensions`"),
        ("precedence = all_inventory", "`precedence`"),
        ("vars_plugins_enabled = host_group_vars, community.sops.sops", "`vars_plugins_enabled`"),
        ("vars_plugins = plugins", "own.py may set variables"),
        ("[privilege_escalation]\nbecome = yes\nbecome_method = pbrun", "become_method"),
        ("[privilege_escalation]\nbecome = yes\nbecome_flags = -i", "become_flags"),
        ("ansible_managed = Written on %Y", "ansible.cfg:2: `ansible_managed` has fields"),
        ("forks = 1\nforks = 2", "ansible.cfg:3: `forks` is set twice"),
        ("stray words", "ansible.cfg:2: a line must be"),
    ] {
        let script = "render_string('{{ ansible_managed }}', {}, { ansible = true })";
        plan(with(lines), "hosts", script, &[]).expect_code(2).expect_text(message);
    }
    let harmless = "hash_behaviour = replace\nforks = 50\nroles_path = roles\njinja2_extensions = jinja2.ext.do";
    plan(with(harmless), "hosts", "", &[]).expect_ok().expect_no_text("warning:");
    let project = project.env("ANSIBLE_HASH_BEHAVIOUR", "merge");
    plan(&project, "hosts", "", &[]).expect_code(2).expect_text("ANSIBLE_HASH_BEHAVIOUR would change");
}

#[test]
fn extra_vars_are_listed_as_written_and_bad_ones_refused() {
    let project = project_with("hosts", "a\n");
    let listing = project.deploy(&["hosts", "hosts", "--json", "-e", "a={{ b }} b=1 ansible_password=given-pw"]);
    assert_eq!(hostvars(&listing)["a"], json!({ "a": "{{ b }}", "b": "1", "ansible_password": "(secret)" }));
    for (given, message) in [
        ("vars.yml", "a file is @FILE"),
        ("a=two words-pw", "each word must be KEY=VALUE"),
        ("a='words-pw", "is not closed"),
        ("[1]", "must be a mapping"),
        ("{a: [", "--extra-vars:"),
        ("@absent.yml", "cannot read absent.yml"),
    ] {
        project.deploy(&["hosts", "hosts", "-e", given]).expect_code(2).expect_text(message).expect_no_text("words-pw");
    }
    let run = plan(project.write("hosts", HERE), "hosts", "local _ = host.data.wipe", &["-e", "wipe=false"]);
    run.expect_code(2).expect_text("which is true in Lua");
}
