//! What Ansible's lookups do to the controller. `tests/jinja/lookups.txt` has what they give.

use crate::support::{Project, Run};

const RENDER: &str =
    "files.template { src = 't.j2', dest = controller.folder .. '/' .. host.name, mode = '600', ansible = true }";

fn with_template(text: &str) -> Project {
    let project = Project::new();
    let state = format!("state_dir: '{}/{{{{ inventory_hostname }}}}'\n", project.state_dir().display());
    project.write("hosts", "web[1:4] ansible_connection=local\n").write("group_vars/ungrouped.yml", state);
    project.write("t.j2", text).write("deploy.lua", RENDER);
    project
}

fn run(project: &Project) -> Run {
    project.deploy(&["run", "hosts", "--yes"])
}

#[test]
fn a_program_runs_once_and_not_in_a_branch_that_a_fact_rules_out() {
    let project = with_template(
        "{{ lookup('pipe', 'echo x >>count; echo $$') }}\
         {{ lookup('pipe', 'touch wrong') if ansible_system | default('') != 'Linux' else '' }}",
    );
    run(&project).expect_ok();
    assert_eq!((project.read("count"), project.read("web1")), ("x\n".into(), project.read("web4")));
    assert!(!project.exists("wrong"));
}

#[test]
fn nothing_runs_or_is_written_on_a_path_that_the_script_only_guesses() {
    for lookup in ["'pipe', 'touch wrong'", "'password', 'wrong'"] {
        let project = with_template(&format!("{{{{ lookup({lookup}) }}}}"));
        project.write("group_vars/all.yml", format!("settings: {{ key: \"{{{{ lookup({lookup}) }}}}\" }}"));
        for used in [RENDER, "json.encode(host.data.settings)"] {
            // Reading ahead finds no file, though the line above makes it.
            let script = format!(
                "local path = controller.folder .. '/made-' .. host.name\nfiles.put {{ dest = path, content = '' }}\n\
                 if not host:get(facts.files.stat(path)) then {used} end"
            );
            project.write("deploy.lua", script).sh("rm -f made-*");
            run(&project).expect_ok();
            assert!(!project.exists("wrong"));
        }
    }
}

#[test]
fn a_password_is_made_once_for_all_hosts_and_stays_secret() {
    let project = with_template("{{ lookup('password', 'kept/db') }}");
    project.deploy(&["check", "hosts"]).expect_ok();
    assert!(!project.exists("kept"));
    let ran = run(&project);
    let password = project.read("kept/db").trim_end().to_owned();
    ran.expect_ok().expect_no_text(&password);
    assert_eq!((password.len(), &project.read("web1"), &project.read("web4")), (20, &password, &password));
    assert_eq!(project.sh("stat -c %a kept kept/*").trim(), "700\n600");
    project.deploy(&["run", "hosts", "--yes", "--expect-no-change"]).expect_ok();

    project.write("t.j2", "{{ lookup('pipe', 'echo ' ~ lookup('password', 'kept/db')) }}");
    run(&project).expect_code(2).expect_text("process list").expect_no_text(&password);
    project.write("t.j2", "{{ lookup('password', '/dev/null') }}");
    run(&project).expect_ok();
    assert_ne!(project.read("web1"), project.read("web2"));
}

#[test]
fn a_listing_runs_no_lookup() {
    let project = with_template("");
    project.write(
        "group_vars/all.yml",
        "a: \"{{ lookup('pipe', 'touch ran') }}\"\nb: \"{{ lookup('password', 'made') }}\"",
    );
    for flags in [&["hosts", "hosts"][..], &["hosts", "hosts", "--json"]] {
        project.deploy(flags).expect_ok();
    }
    assert!(!project.exists("ran") && !project.exists("made"));
}

#[test]
fn what_is_not_supported_is_never_ignored() {
    for (expression, error) in [
        ("lookup('url', 'x', errors='ignore')", "`url` is not supported"),
        ("lookup('password', '/dev/null seed=1', errors='ignore')", "no argument `seed`"),
        ("ansible_play_hosts | default([])", "`ansible_play_hosts` is not supported"),
        ("q('sequence', 'count=99999999999')", "sequence"),
    ] {
        run(&with_template(&format!("{{{{ {expression} }}}}"))).expect_code(2).expect_text(error);
    }
}
