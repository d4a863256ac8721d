//! Playbooks and roles on several names for this machine: who waits for whom, and what a failure stops.

use crate::fleet::log;
use crate::support::{Project, Run};

const WEB: [&str; 3] = ["web1", "web2", "web3"];

/// Each host has a state folder of its own, the implicit localhost too. `gone` refuses every connection.
fn project(playbook: &str) -> Project {
    let project = Project::local();
    let hosts = WEB.map(|name| format!("{name} ansible_connection=local\n")).concat();
    let state = format!("state_dir: \"{}/{{{{ inventory_hostname }}}}\"\n", project.state_dir().display());
    project.write("hosts", format!("[down]\ngone ansible_host=127.0.0.1 ansible_port=1\n[web]\n{hosts}"));
    project.write("group_vars/all.yml", state).write("out/log", "").write("site.yml", playbook);
    project
}

/// One play on `web`.
fn with_tasks(tasks: &str) -> Project {
    project(&format!("- hosts: web\n  gather_facts: false\n  tasks:{tasks}\n"))
}

fn run(project: &Project, limit: &str, flags: &[&str]) -> Run {
    project.deploy(&[&["run", "hosts", "site.yml", "--yes", "--limit", limit], flags].concat())
}

fn plan(project: &Project, limit: &str) -> Run {
    project.deploy(&["plan", "hosts", "site.yml", "--limit", limit])
}

fn sorted_log(project: &Project) -> Vec<String> {
    let mut lines = log(project);
    lines.sort();
    lines
}

#[test]
fn a_host_waits_for_what_a_later_one_sets_even_with_one_slot() {
    let tasks = r#"
  - shell: sleep 0.2; echo said-{{ inventory_hostname }}
    register: said
  - set_fact: { word: early }
  - copy: { dest: "out/{{ inventory_hostname }}.known", content: "{{ hostvars.web3.word }}" }
  - set_fact: { word: late }
  - copy: { dest: "out/{{ inventory_hostname }}", content: "{{ hostvars.web3.said.stdout }}" }"#;
    for parallel in ["1", "64"] {
        let project = with_tasks(tasks);
        plan(&project, "web").expect_ok().expect_statuses(&["will-change", "will-change", "may-change"]);
        run(&project, "web", &["--parallel", parallel]).expect_ok();
        assert_eq!([project.read("out/web1.known"), project.read("out/web1")], ["early", "said-web3"]);
    }
}

#[test]
fn hosts_that_read_nothing_of_others_do_not_wait() {
    let project = with_tasks(
        r#"
  - shell: for i in $(seq 200); do [ -e out/flag ] && exit; sleep 0.05; done; false
    when: inventory_hostname == 'web1'
  - set_fact: { own: "{{ hostvars[inventory_hostname].inventory_hostname }}" }
  - command: touch out/flag"#,
    );
    run(&project, "web", &[]).expect_ok();
}

#[test]
fn a_host_outside_the_limit_has_only_the_inventorys_variables() {
    let project = with_tasks(
        r#"
  - set_fact: { word: set }
  - shell: echo {{ hostvars.web3.word | default('unset') }} {{ hostvars.gone.ansible_port }} {{ ansible_play_hosts_all | join }} {{ ansible_limit }} >>out/log"#,
    );
    run(&project, "web2", &[]).expect_ok();
    assert_eq!(log(&project), ["unset 1 web2 web2"]);
}

#[test]
fn a_task_that_runs_once_follows_all_hosts_and_comes_before_their_next() {
    let project = project(
        r#"
- hosts: all
  gather_facts: false
  tasks:
  - shell: "{{ 'sleep 0.3;' if inventory_hostname == 'web3' else '' }} echo above >>out/log"
  - shell: sleep 0.2; echo {{ inventory_hostname }} | tee -a out/log
    run_once: true
    register: once
  - shell: echo below {{ once.stdout }} {{ ansible_play_hosts | length }} >>out/log"#,
    );
    let planned = plan(&project, "all");
    assert_eq!(planned.statuses_of(1), ["will-change", "will-change", "may-change"], "{planned}");
    run(&project, "all", &["--parallel", "2"]).expect_code(1);
    assert_eq!(log(&project), ["above", "above", "above", "web1", "below web1 3", "below web1 3", "below web1 3"]);
}

#[test]
fn a_handler_runs_once_on_the_first_host_that_is_notified() {
    let project = with_tasks(
        r#"
  - command: "true"
    when: inventory_hostname != 'web1'
    notify: migrate
  post_tasks:
  - shell: echo after >>out/log
    run_once: true
  handlers:
  - name: migrate
    shell: echo {{ inventory_hostname }} >>out/log
    run_once: true"#,
    );
    run(&project, "web", &["--parallel", "1"]).expect_ok();
    assert_eq!(log(&project), ["web2", "after"]);
}

#[test]
fn what_a_failure_stops() {
    for (keywords, bad, reached) in [
        ("serial: 1", "web2", "web1"),
        ("serial: 2", "web2", "later later web1 web3"),
        ("any_errors_fatal: true", "web3", ""),
        ("max_fail_percentage: 34", "web1", "later later web2 web3"),
        ("max_fail_percentage: 33", "web1", ""),
        ("max_fail_percentage: 49\n  serial: 2", "web1", ""),
    ] {
        let project = project(&format!(
            "- hosts: web\n  gather_facts: false\n  {keywords}\n  tasks:\n\
             \x20 - command: test {{{{ inventory_hostname }}}} != {bad}\n\
             \x20 - shell: echo {{{{ inventory_hostname }}}} >>out/log\n\
             - hosts: web\n  gather_facts: false\n  tasks:\n  - shell: echo later >>out/log\n"
        ));
        run(&project, "web", &[]).expect_code(1);
        assert_eq!(sorted_log(&project).join(" "), reached, "{keywords}");
    }
}

#[test]
fn a_host_that_cannot_be_reached_is_fatal_where_errors_are() {
    let project = project("- hosts: all\n  gather_facts: false\n  tasks:\n  - shell: echo ran >>out/log\n");
    project.write("ansible.cfg", "[defaults]\nany_errors_fatal = true\n");
    run(&project, "all", &[]).expect_code(1).expect_text("any_errors_fatal");
    assert!(log(&project).is_empty());
}

#[test]
fn throttle_lets_one_host_at_a_time_into_a_task() {
    let project = with_tasks("\n  - shell: echo in >>out/log; sleep 0.1; echo out >>out/log\n    throttle: 1");
    run(&project, "web", &[]).expect_ok();
    assert_eq!(log(&project), ["in", "out"].repeat(3));
}

#[test]
fn a_file_that_the_run_makes_on_the_controller_is_unknown_in_the_plan_and_never_stale() {
    let project = project(
        r#"
- hosts: localhost
  gather_facts: false
  tasks:
  - shell: "echo new >out/text; echo 'word: made' >out/vars.yml"
- hosts: web1
  gather_facts: false
  tasks:
  - copy: { src: out/text, dest: out/copy }
  - include_vars: out/vars.yml
  - copy: { dest: out/both, content: "{{ word }} {{ lookup('file', 'out/text') }}" }"#,
    );
    project.write("out/text", "old\n").write("out/copy", "old\n");
    plan(&project, "web1,localhost").expect_ok().expect_statuses(&["may-change", "may-change"]);
    run(&project, "web1,localhost", &[]).expect_ok();
    assert_eq!([project.read("out/copy"), project.read("out/both")], ["new\n", "made new"]);
}

#[test]
fn what_hosts_cannot_do_together_is_refused_before_any_change() {
    for (keywords, text) in [
        ("delegate_to: web", "no host of the inventory"),
        ("connection: winrm\n    vars: { ansible_connection: winrm }", "`connection: winrm`"),
        ("ignore_unreachable: true", "ignore_unreachable"),
    ] {
        let project = with_tasks(&format!("\n  - shell: echo ran >>out/log\n  - command: id\n    {keywords}"));
        run(&project, "web", &[]).expect_code(2).expect_text(text);
        assert!(log(&project).is_empty());
    }
    let project = with_tasks("\n  - command: id\n    run_once: true");
    run(&project, "web", &["--shard", "1/2"]).expect_code(2).expect_text("--shard");
}

#[test]
fn the_hosts_that_call_a_role_from_one_line_run_it_together() {
    let project = project("");
    let tasks = "- set_fact: { own: '{{ inventory_hostname }}' }\n\
                 - shell: echo {{ role_name }} {{ hostvars.web2.own }} {{ ansible_play_hosts | length }} >>out/log\n\
                 \x20 run_once: true\n";
    project.write("roles/some/tasks/main.yml", tasks).write("roles/every/tasks/main.yml", tasks);
    let script = "if host.name == 'web2' then ansible.role { role = 'some' } end\nansible.role { role = 'every' }";
    project.write("deploy.lua", script).deploy(&["run", "hosts", "deploy.lua", "--yes", "-l", "web"]).expect_ok();
    assert_eq!(log(&project), ["some web2 3", "every web2 3"]);
}

#[test]
fn hosts_that_wait_for_each_other_fail_and_do_not_hang() {
    let project = project("");
    project.write("roles/once/tasks/main.yml", "- command: id\n  run_once: true\n");
    let script = "if host.name == 'web2' then server.shell { commands = 'true', _run_once = true } end\n\
                  ansible.role { role = 'once' }";
    let run = project.write("deploy.lua", script).deploy(&["run", "hosts", "deploy.lua", "--yes", "-l", "web"]);
    run.expect_code(2).expect_text("keeps waiting in turn");
}

#[test]
fn a_handler_reads_another_hosts_variables_in_an_undo_too() {
    let project = with_tasks(
        r#"
  - set_fact: { word: "of-{{ inventory_hostname }}" }
  - copy: { dest: "out/{{ inventory_hostname }}", content: x }
    notify: tell
  handlers:
  - name: tell
    shell: echo {{ hostvars.web2.word }} >>out/log"#,
    );
    run(&project, "web1,web2", &[]).expect_ok();
    project.deploy(&["undo", "hosts", "site.yml", "--yes", "--limit", "web1,web2"]).expect_ok();
    assert_eq!(log(&project), ["of-web2"; 4]);
}
