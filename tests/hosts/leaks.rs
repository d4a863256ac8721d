//! A secret reaches the host exactly, and neither it nor the value that it replaces shows anywhere.

use std::fs;

use sha2::{Digest, Sha256};

use crate::support::lab::{self, Host, Lab};
use crate::support::{Project, Run};

crate::host_tests![
    secrets_reach_the_host_and_no_output,
    failures_that_echo_a_secret_are_masked,
    a_secret_that_a_host_echoed_still_hides_the_file_it_goes_to,
    a_secret_that_one_user_wrote_is_not_shown_as_another_replaces_it,
    a_crontab_is_not_recorded,
    no_process_on_either_machine_lists_a_secret,
    no_process_lists_the_secret_of_a_guard,
    an_ansible_inventory_logs_in_and_uses_sudo_with_its_passwords,
];

/// Each half is searched for alone, since quoting changes what lies between them.
const NEW: &str = "fresh-head '\"$x\\ é fresh-tail";
const OLD: &str = "stale-value";
const OUTPUTS: [&str; 3] = ["report.xml", "report.md", "saved.plan"];

/// Logs in as a user whose sudo wants a password. `TOKEN` and `token.age` both hold `NEW`.
fn project(lab: &Lab, host: &Host) -> Project {
    let login = r#"ssh_user = "pw", _sudo = true, _sudo_password = secret.env "SUDO""#;
    let project = lab.project_with(&[host], login).env("TOKEN", NEW).env("SUDO", lab::PASSWORD);
    project.write("token", NEW).deploy(&["secret", "encrypt", "token"]).expect_ok();
    project.sh("rm token");
    project
}

fn forbidden() -> Vec<String> {
    let files = [NEW.to_owned(), OLD.to_owned(), format!("token={NEW}\n"), format!("token={OLD}\n")];
    let hashes = files.map(|content| hex::encode(&Sha256::digest(content)[..6]));
    ["fresh-head", "fresh-tail", "FRESH-HEAD", "ZnJlc2gtaGVh", OLD, lab::PASSWORD]
        .map(str::to_owned)
        .into_iter()
        .chain(hashes)
        .collect()
}

#[track_caller]
fn assert_nothing_shown(project: &Project, run: &Run) {
    for text in forbidden() {
        run.expect_no_text(&text);
        for file in OUTPUTS.iter().filter(|file| project.exists(file)) {
            assert!(!project.read(file).contains(&text), "{file} holds {text}:\n{}", project.read(file));
        }
    }
}

const VERBOSE: [&str; 5] = ["-vv", "--junit", "report.xml", "--markdown", "report.md"];

fn secrets_reach_the_host_and_no_output(lab: &Lab) {
    let host = lab.debian();
    host.write("/etc/put", OLD);
    for file in ["/etc/template", "/etc/line"] {
        host.write(file, format!("token={OLD}\n"));
    }
    let project = project(lab, &host);
    project.write("app.j2", "token={{ token }}\n");
    let script = r#"
        local token = secret.env "TOKEN"
        files.put { content = secret.file "token.age", dest = "/etc/put", mode = "644", _diff = true }
        files.template { src = "app.j2", dest = "/etc/template", mode = "644", data = { token = token } }
        files.line { path = "/etc/line", line = "token=" .. token, match = "^token=" }
        server.shell { commands = 'printf %s "$T" | tee /etc/env', _env = { T = token }, creates = "/etc/env" }
        server.shell { commands = "tee /etc/stdin", _stdin = secret.command { "printenv", "TOKEN" }, creates = "/etc/stdin" }
    "#;
    let plan = project.plan_with(script, &[&VERBOSE[..], &["--save", "saved.plan"]].concat());
    assert_nothing_shown(&project, plan.expect_ok().expect_statuses(&["will-change"; 5]));

    let run = project.run_with(script, &[&VERBOSE[..], &["--plan", "saved.plan"]].concat());
    assert_nothing_shown(&project, run.expect_ok().expect_statuses(&["executed-changed"; 5]));
    assert_eq!(["/etc/put", "/etc/env", "/etc/stdin"].map(|file| host.read(file)), [NEW; 3]);
    for file in ["/etc/template", "/etc/line"] {
        assert_eq!(host.read(file), format!("token={NEW}\n"));
    }
    assert_nothing_shown(&project, project.run_with(script, &VERBOSE).expect_statuses(&["skipped"; 5]));
    host.sh("! grep -rs fresh-head /tmp /var/tmp /var/log /run /dev/shm /home");
}

fn failures_that_echo_a_secret_are_masked(lab: &Lab) {
    let host = lab.debian();
    host.write("/etc/put", OLD);
    let project = project(lab, &host);
    project.write("bad.j2", "{{ token + 1 }}");
    project.write("loud.j2", "key = {{ token | upper }}\n");
    let failures = [
        (
            1,
            r#"files.template { src = "loud.j2", dest = "/etc/put", data = { token = token }, validate = "cat %s; false" }"#,
        ),
        (1, r#"server.shell { commands = 'printf %s "$T" | base64; false', _env = { T = token } }"#),
        (1, r#"server.shell { commands = "cat; false", _stdin = json.encode { token = token } }"#),
        (1, r#"server.shell { commands = 'printenv T; printenv T >&2; false', _env = { T = token } }"#),
        (1, r#"files.put { content = token, dest = "/etc/put", validate = "cat %s >&2; false" }"#),
        (2, r#"server.shell { commands = "login " .. token }"#),
        (2, r#"files.put { content = "x", dest = "/etc/" .. token }"#),
        (2, r#"files.put { content = "x", dest = "/etc/x", mode = token }"#),
        (2, r#"files.template { src = "bad.j2", dest = "/etc/x", data = { token = token } }"#),
        (2, r#"error("it is " .. secret.reveal(token))"#),
    ];
    for (code, line) in failures {
        let run = project.run_with(&format!("local token = secret.env 'TOKEN'\n{line}"), &VERBOSE);
        assert_nothing_shown(&project, run.expect_code(code).expect_text("deploy.lua:2"));
    }
}

fn a_secret_that_a_host_echoed_still_hides_the_file_it_goes_to(lab: &Lab) {
    let host = lab.debian();
    host.write("/etc/put", OLD);
    let project = project(lab, &host);
    let script = r#"
        local echoed = server.shell { commands = "cat", _stdin = secret.env "TOKEN" }
        files.put { content = echoed.stdout, dest = "/etc/put" }
    "#;
    assert_nothing_shown(&project, project.run_with(script, &VERBOSE).expect_ok());
    assert_eq!(host.read("/etc/put"), NEW);
}

fn a_secret_that_one_user_wrote_is_not_shown_as_another_replaces_it(lab: &Lab) {
    for host in [lab.debian(), lab.busybox()] {
        host.sh("mkdir -p /srv; chmod 777 /srv");
        let project = lab.project_with(&[&host], r#"ssh_user = "ops""#).env("TOKEN", OLD);
        let (root, other) = ("_sudo = true", "_sudo_user = 'pw'");
        for (number, (writer, replacer)) in [("", root), (root, root), (other, other), (other, root)].iter().enumerate()
        {
            let put = |content: &str, user: &str| {
                format!("files.put {{ dest = '/srv/{number}', mode = '644', content = {content}, {user} }}")
            };
            project.run(&put(&format!("secret.env 'TOKEN' .. {number}"), writer)).expect_ok();
            host.sh("rm -rf /var/lib/deploy/undo /home/ops/.local/state/deploy/undo /var/tmp/deploy-*/undo");
            project.run(&put("'plain'", replacer)).expect_ok().expect_text("+plain").expect_no_text(OLD);
            project.deploy(&["undo", "inventory.lua", "--dry-run"]).expect_ok().expect_no_text(OLD);
        }
    }
}

fn a_crontab_is_not_recorded(lab: &Lab) {
    let host = lab.debian();
    host.sh(&format!("echo '@daily backup --with {OLD}' | crontab -"));
    let project = lab.project(&[&host]);
    project.plan_with("crontab.crontab { command = 'true' }", &["--record", "facts.json"]).expect_ok();
    assert!(!project.read("facts.json").contains(OLD));
}

/// The hosts' processes are below this test's PID namespace, so one list has both machines.
pub fn command_lines() -> String {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let lines = processes.filter_map(|process| fs::read(process.path().join("cmdline")).ok());
    lines.map(|line| String::from_utf8_lossy(&line).replace('\0', " ") + "\n").collect()
}

fn no_process_on_either_machine_lists_a_secret(lab: &Lab) {
    let host = lab.debian();
    let project = project(lab, &host);
    for options in ["", "_timeout = 600", "_detach = true", "_sudo_user = 'nobody'"] {
        host.sh("rm -f /tmp/waiting /tmp/go");
        let script = format!(
            r#"local token = secret.env "TOKEN"
               server.shell {{ _env = {{ T = token }}, _stdin = token, {options}{comma}
                 commands = 'test "$(cat)" = "$T" && touch /tmp/waiting && until test -e /tmp/go; do sleep 0.05; done' }}"#,
            comma = if options.is_empty() { "" } else { "," }
        );
        let mut running = project.start_run(&script, &[]);
        running.wait_until("the command runs", |_| host.exists("/tmp/waiting"));
        let lines = command_lines();
        assert!(lines.contains("sshd") && lines.contains("inventory.lua"), "{lines}");
        assert!(forbidden().iter().all(|text| !lines.contains(text)), "{options}: {lines}");
        host.sh("touch /tmp/go");
        running.wait().expect_ok();
        host.sh("! grep -rs fresh-head /tmp /var/tmp /var/lib/deploy /run /dev/shm /home");
    }
}

fn no_process_lists_the_secret_of_a_guard(lab: &Lab) {
    let host = lab.busybox();
    let script = r#"server.shell { commands = "false", _env = { T = secret.env "TOKEN" },
        unless = 'test "$T" && touch /tmp/waiting && until test -e /tmp/go; do sleep 0.05; done' }"#;
    let project = project(lab, &host);
    let mut running = project.start_run(script, &[]);
    running.wait_until("the guard runs", |_| host.exists("/tmp/waiting"));
    let lines = command_lines();
    assert!(lines.contains("sshd") && forbidden().iter().all(|text| !lines.contains(text)), "{lines}");
    host.sh("touch /tmp/go");
    running.wait().expect_ok().expect_statuses(&["skipped"]);
}

fn an_ansible_inventory_logs_in_and_uses_sudo_with_its_passwords(lab: &Lab) {
    let host = lab.debian();
    host.sh("rm /home/pw/.ssh/authorized_keys");
    let project = lab.project(&[&host]);
    project
        .write("hosts.ini", format!("[web]\nweb1 ansible_host={} ansible_user=pw ansible_become=yes\n", host.address));
    project
        .write("group_vars/web.yml", format!("ansible_password: {0}\nansible_become_password: {0}\n", lab::PASSWORD));
    project.write("deploy.lua", r#"server.shell { commands = "id -un > /etc/who" }"#);
    assert_nothing_shown(&project, project.deploy(&["run", "hosts.ini", "--yes", "-vv"]).expect_ok());
    assert_eq!(host.read("/etc/who"), "root\n");
}
