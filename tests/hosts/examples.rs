//! The single-host examples. Each runs twice, and the second run changes nothing.

use std::fs;

use crate::support::cache::repository;
use crate::support::lab::{ApkRepository, Host, Lab, Package};
use crate::support::{Project, Run, eventually, quote};

crate::host_tests![
    upgrade_and_reboot_picks_apt,
    upgrade_and_reboot_picks_apk,
    the_durable_reboot_is_paid_after_a_killed_run,
    the_web_app_serves_from_its_database,
    #[slow]
    hardened_ssh_admits_only_admins_and_reverts_a_wrong_key,
    the_ci_runner_is_started_with_its_token,
    a_role_an_operation_and_a_fact_are_reused,
    the_workflows_commands_plan_run_and_find_drift,
    the_github_workflows_pass_actionlint,
    the_workflows_fit_their_schemas,
];

const GITHUB: [&str; 4] = ["github/plan.yml", "github/replay.yml", "github/run.yml", "github/drift.yml"];

/// The example as it ships. The ssh config sends all its host names to `host`.
fn example(lab: &Lab, name: &str, host: &Host) -> Project {
    lab.ssh_config(&format!("Host *.example\n  HostName {}\n", host.address));
    let project = lab.project(&[]);
    project.copy_from(&format!("examples/{name}"));
    project
}

#[track_caller]
fn run(project: &Project, args: &[&str]) -> Run {
    project.deploy(&[&["run", "inventory.lua", "--yes"], args].concat())
}

#[track_caller]
fn converges(project: &Project, args: &[&str]) -> Run {
    let first = run(project, args);
    first.expect_ok().expect_text("executed-changed").expect_no_text("unplanned");
    run(project, &[args, &["--expect-no-change"]].concat()).expect_ok();
    first
}

fn upgrade_and_reboot_picks_apt(lab: &Lab) {
    let host = lab.debian();
    let mirror = lab.apt(&host);
    mirror.publish(Package::new("kernel", "1.0"));
    host.sh("apt-get update; apt-get install -y kernel");
    mirror.publish(Package::new("kernel", "1.1"));
    converges(&example(lab, "upgrade-and-reboot", &host), &["--limit", "server1.example"]);
    assert_eq!((host.read("/opt/kernel.version").as_str(), host.boots()), ("1.1", 2));
}

fn upgrade_and_reboot_picks_apk(lab: &Lab) {
    let (mirror, host) = (ApkRepository::new(lab.http()), lab.host().kind("alpine").boot());
    mirror.add_to(&host);
    mirror.publish(Package::new("kernel", "1.0-r0"));
    host.sh("apk update; apk add kernel");
    mirror.publish(Package::new("kernel", "1.1-r0"));
    let project = example(lab, "upgrade-and-reboot", &host);
    project.write("inventory.lua", project.read("inventory.lua").replace("_sudo", "_doas"));
    converges(&project, &["--limit", "server1.example"]);
    assert_eq!((host.read("/opt/kernel.version").as_str(), host.boots()), ("1.1-r0", 2));
}

fn the_durable_reboot_is_paid_after_a_killed_run(lab: &Lab) {
    let host = lab.debian();
    let mirror = lab.apt(&host);
    mirror.publish(Package::new("kernel", "1.0"));
    host.sh("apt-get update; apt-get install -y kernel");
    mirror.publish(Package::new("kernel", "1.1").postinst("touch /run/busy; until [ -e /run/go ]; do sleep 0.1; done"));
    let (project, args) = (example(lab, "upgrade-and-reboot", &host), ["durable.lua", "--limit", "server1.example"]);
    let mut first = project.start(&[&["run", "inventory.lua", "--yes"], &args[..]].concat());
    first.wait_until("the upgrade is under way", |_| host.succeeds("test -e /run/busy"));
    first.kill();
    host.sh("touch /run/go");
    eventually("the lock is free", || !host.succeeds("test -L /var/lib/deploy/lock"));
    assert_eq!(host.boots(), 1);
    converges(&project, &args);
    assert_eq!((host.read("/opt/kernel.version").as_str(), host.boots()), ("1.1", 2));
}

fn the_web_app_serves_from_its_database(lab: &Lab) {
    let host = lab.host().systemd().layer("web").layer("databases").boot();
    // The last layer's package database hides the other's, though nginx's files are there.
    let mirror = lab.apt(&host);
    mirror.publish(Package::new("nginx-light", "1.0"));
    let password = "it's a $ecret";
    let project = example(lab, "web-app", &host).env("DB_PASSWORD", password);
    converges(&project, &[]).expect_no_text(password);
    assert_eq!(host.sh("curl -s localhost; curl -s localhost"), "1\n2");

    let project = project.env("DB_PASSWORD", "another one");
    converges(&project, &["--data", "app_port=8001"]);
    eventually("the new port and password serve", || host.try_sh("curl -sf localhost").stdout == "3\n");
}

fn hardened_ssh_admits_only_admins_and_reverts_a_wrong_key(lab: &Lab) {
    let host = lab.host().systemd().own_network().layer("firewalls").boot();
    let project = example(lab, "hardened-ssh", &host);
    project.write("team.json", r#"{ "admins": ["ops", "oncall"] }"#);
    project.write("deploy.lua", project.read("deploy.lua").replace("within = 30", "within = 6"));
    let args = ["--limit", "server1.example", "--data-file", "team.json"];
    let (right, wrong) = (lab.user_key().with_extension("pub"), project.path("wrong.pub"));
    project.sh("ssh-keygen -q -t ed25519 -N '' -f wrong");

    project.sh(&format!("cp {} keys/ops.pub; cp {} keys/oncall.pub", quote(wrong), quote(&right)));
    run(&project, &args).expect_code(1).expect_text("restored the block's files");
    eventually("the old logins work", || host.ssh("ops", "true").succeeded() && host.ssh("pw", "true").succeeded());

    project.sh(&format!("cp {} keys/ops.pub", quote(&right)));
    project.copy_from("examples/hardened-ssh");
    converges(&project, &args);
    assert_eq!(host.ssh("oncall", "sudo -n id -un").stdout, "root\n");
    assert!(!host.ssh("root", "true").succeeded() && !host.ssh("pw", "true").succeeded());

    project.write("team.json", r#"{ "admins": ["ops"] }"#);
    converges(&project, &args);
    assert!(!host.succeeds("id oncall") && host.exists("/home/oncall"));
    let flood =
        format!("for n in $(seq 60); do timeout 1 bash -c ': </dev/tcp/{}/22' || break; done; echo $n", host.address);
    assert_ne!(project.sh(&flood), "60");
}

fn the_ci_runner_is_started_with_its_token(lab: &Lab) {
    let host = lab.systemd();
    let (_mirror, downloads) = (lab.apt(&host), lab.http());
    let project = example(lab, "ci-runner", &host).env("RUNNER_TOKEN", "glrt-token");
    project.write("runner", "#!/bin/sh\necho \"$1\" >>/run/starts\nexec sleep 1000\n");
    let url = format!("runner_url={}", downloads.put("/runner", project.read("runner")));
    let sum = format!("runner_sha256={}", project.sh("sha256sum runner | cut -d ' ' -f 1"));

    run(&project, &["--limit", "runner1.example", "--data", &url]).expect_code(1);
    assert!(!host.exists("/usr/local/bin/gitlab-runner"));
    converges(&project, &["--limit", "runner1.example", "--data", &url, "--data", &sum]).expect_no_text("glrt-token");
    assert_eq!(host.sh("cat /run/starts; systemctl is-enabled gitlab-runner"), "run\nenabled");
    let token = "import sys, tomllib; print(tomllib.load(sys.stdin.buffer)['runners'][0]['token'])";
    assert_eq!(host.sh(&format!("python3 -c {} </etc/gitlab-runner/config.toml", quote(token))), "glrt-token");
    host.sh("sudo -iu gitlab-runner ssh-keygen -yf .ssh/id_ed25519");
    host.sh("sudo -iu gitlab-runner sh -c 'mkdir -p cache; touch cache/new; touch -d 2020-01-01 cache/old'");
    host.sh("systemctl is-active remove-old-caches.timer; systemctl start remove-old-caches.service");
    assert_eq!(host.sh("ls /home/gitlab-runner/cache"), "new");
}

fn a_role_an_operation_and_a_fact_are_reused(lab: &Lab) {
    let host = lab.debian();
    let project = example(lab, "reuse", &host);
    converges(&project, &["--limit", "web2.example"]);
    assert_eq!(host.sh("cd /srv; cat example.org/* docs.example.org/*"), "<h1>Staging</h1>\n<h1>Manual</h1>");
    assert!(host.sh("update-alternatives --query pager").contains("Status: manual"));
    let summaries =
        [("site", "static site"), ("alternatives.choice", "one program"), ("facts.alternatives.link", "manual")];
    for (name, summary) in summaries {
        project.deploy(&["doc", name]).expect_ok().expect_text(summary);
    }
}

fn the_workflows_commands_plan_run_and_find_drift(lab: &Lab) {
    for files in [&GITHUB[..], &["gitlab-ci.yml"]] {
        let host = lab.debian();
        let project = lab.project(&[&host]).env("GITHUB_STEP_SUMMARY", "summary.md");
        project.write("deploy.lua", r#"files.put { content = "managed\n", dest = "/etc/motd", mode = "644" }"#);
        let read = |file| fs::read_to_string(repository().join("examples/ci").join(file)).unwrap();
        let text: String = files.iter().map(read).collect();
        let commands = text.lines().filter_map(|line| line.split_once(" deploy ").map(|(_, command)| command));
        let [plan, check, replay, run, drift] = commands.collect::<Vec<_>>()[..] else { panic!("{text}") };
        let exit_code = |command: &str| project.sh(&format!("{} {command} >&2 || echo $?", quote(Project::BINARY)));

        assert_eq!([plan, check, drift].map(exit_code), ["", "", "3"]);
        assert!(project.read("plan.md").contains("+managed"));
        assert_eq!([run, drift].map(exit_code), ["", ""]);
        host.power_off();
        project.write("deploy.lua", project.read("deploy.lua").replace("managed", "proposed"));
        assert_eq!(exit_code(replay), "");
        assert!(project.sh("cat *.md").contains("-managed\n+proposed"));
    }
}

fn the_github_workflows_pass_actionlint(lab: &Lab) {
    let project = Project::new();
    project.copy_from("examples/ci").sh(&format!("{} {}", quote(lab.tool("actionlint")), GITHUB.join(" ")));
}

fn the_workflows_fit_their_schemas(lab: &Lab) {
    let (project, check) = (Project::new(), quote(lab.tool("check-jsonschema")));
    project.copy_from("examples/ci").sh(&format!("{check} --builtin-schema github-workflows {}", GITHUB.join(" ")));
    project.sh(&format!("{check} --builtin-schema gitlab-ci gitlab-ci.yml"));
}
