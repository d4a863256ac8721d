//! apk's facts and operations against what apk 2 and 3 really printed, for machines that have neither.

use serde_json::{Value, json};

use super::{NEW, OLD, PATCH, expect_upgrade};
use crate::support::lab::{Host, Lab};
use crate::support::{Project, quote};

crate::host_tests![
    apk_2_reboots_only_after_a_real_upgrade,
    apk_3_reboots_only_after_a_real_upgrade,
    apk_2_plans_and_failures_are_understood,
    apk_3_plans_and_failures_are_understood,
];

const APK_2: &str = include_str!("../../fixtures/apk/apk-2.14.10.json");
const APK_3: &str = include_str!("../../fixtures/apk/apk-3.0.6.json");

/// Each command line has a file of shell text. One that was not prepared is an error.
const STAND_IN: &str = "#!/bin/sh\n. \"/etc/replies/$*\"\n";

struct Replay {
    host: Host,
    project: Project,
    records: Vec<Value>,
}

impl Replay {
    fn new(lab: &Lab, transcript: &str) -> Self {
        let host = lab.busybox();
        host.write_with_mode("/usr/sbin/apk", STAND_IN, 0o755);
        let replay = Self { project: lab.project(&[&host]), host, records: serde_json::from_str(transcript).unwrap() };
        for path in ["/lib/apk/db/installed", "/etc/apk/world"] {
            let record = replay.record("four packages installed", &format!("cat {path}"));
            replay.host.write(path, record["stdout"].as_str().unwrap());
        }
        replay
    }

    fn record(&self, situation: &str, command: &str) -> &Value {
        let fits = |record: &&Value| record["situation"] == situation && record["command"] == command;
        self.records.iter().find(fits).unwrap_or_else(|| panic!("no record of `{command}` when {situation}"))
    }

    /// Shell text that prints and exits as the recorded command did.
    fn reply(&self, situation: &str, command: &str) -> String {
        let record = self.record(situation, command);
        let [stdout, stderr] = ["stdout", "stderr"].map(|stream| quote(record[stream].as_str().unwrap()));
        format!("printf %s {stdout}; printf %s {stderr} >&2; exit {}", record["exit"])
    }

    fn answer(&self, arguments: &str, script: &str) {
        self.host.write(&format!("/etc/replies/{arguments}"), script);
    }

    fn replay(&self, situation: &str, arguments: &str) {
        self.answer(arguments, &self.reply(situation, &format!("apk {arguments}")));
    }

    fn mirror_has(&self, index: &str) {
        let reply = self.reply("the mirror has a newer linux-lts", "apk update --force-refresh");
        let fetch = format!("mkdir -p /var/cache/apk; echo {index} >/var/cache/apk/APKINDEX.0.tar.gz");
        self.answer("update --force-refresh", &format!("{fetch}; {reply}"));
    }

    /// An upgrade is pending once an index is cached, until the database has the new version.
    fn mirror_has_a_newer_kernel(&self) {
        let pending = "the cached index has a newer linux-lts";
        let [no_index, newer, done] = ["no index cached yet", pending, "nothing to upgrade"]
            .map(|situation| self.reply(situation, "apk upgrade --simulate"));
        self.mirror_has("newer");
        self.replay("the same; reading the mirror's index without caching it", "upgrade --simulate --no-cache");
        self.answer(
            "upgrade --simulate",
            &format!(
                "if [ ! -d /var/cache/apk ]; then {no_index}; elif grep -q {OLD} /lib/apk/db/installed; then {newer}; else {done}; fi"
            ),
        );
        let upgrade = self.reply(pending, "apk upgrade");
        self.answer("upgrade", &format!("sed -i s/{OLD}/{NEW}/ /lib/apk/db/installed; {upgrade}"));
    }
}

fn apk_2_reboots_only_after_a_real_upgrade(lab: &Lab) {
    reboots_only_after_a_real_upgrade(&Replay::new(lab, APK_2));
}

fn apk_3_reboots_only_after_a_real_upgrade(lab: &Lab) {
    reboots_only_after_a_real_upgrade(&Replay::new(lab, APK_3));
}

fn reboots_only_after_a_real_upgrade(apk: &Replay) {
    let (project, script) = (&apk.project, PATCH.replace("PM", "apk"));
    apk.mirror_has_a_newer_kernel();
    expect_upgrade(project.plan(&script).expect_ok(), 1);
    let run = project.run(&script);
    expect_upgrade(run.expect_ok().expect_statuses(&["executed-changed"; 4]), 1);
    assert_eq!(run.operation(1)["refreshed"], json!(["apk.packages", "apk.upgrades", "server.boot_id"]));

    project.run(&script).expect_ok().expect_statuses(&["executed-unchanged", "skipped"]);

    apk.mirror_has("other-news");
    project.run(&script).expect_ok().expect_statuses(&["executed-changed", "skipped"]);

    apk.replay("the mirror is down; an index is cached", "update --force-refresh");
    apk.replay("the mirror is down", "upgrade --simulate --no-cache");
    project.run(&script).expect_code(1).expect_statuses(&["failed", "not-run"]).expect_text("WARNING: updating");
    assert_eq!(apk.host.boots(), 2);
}

fn apk_2_plans_and_failures_are_understood(lab: &Lab) {
    plans_and_failures_are_understood(&Replay::new(lab, APK_2));
}

fn apk_3_plans_and_failures_are_understood(lab: &Lab) {
    plans_and_failures_are_understood(&Replay::new(lab, APK_3));
}

fn plans_and_failures_are_understood(apk: &Replay) {
    let project = &apk.project;
    let broken = apk.reply("a broken package is installed; nothing to upgrade", "apk upgrade");
    apk.answer("upgrade --simulate", &broken);
    let converged = r#"apk.packages { packages = { "cmd:foo", "nginx" }, upgrade = true }
        apk.packages { packages = "absent", present = false }"#;
    project.run(converged).expect_ok().expect_statuses(&["skipped"; 2]);

    let needed = apk.reply("libz-ng is installed only as a dependency of nginx", "apk del libz-ng");
    apk.answer("del --simulate libz-ng", &needed);
    project
        .plan(r#"apk.packages { packages = "libz-ng", present = false }"#)
        .expect_code(1)
        .expect_text("libz-ng: nginx");

    for arguments in ["add --simulate absent", "add --simulate --no-cache absent"] {
        apk.answer(arguments, &apk.reply("no such package", "apk add absent"));
    }
    project.plan(r#"apk.packages { packages = "absent" }"#).expect_code(1).expect_text("absent (no such package)");

    apk.host.sh(": >/lib/apk/db/installed; : >/etc/apk/world");
    apk.replay("nginx not installed", "add --simulate nginx");
    let install = r#"apk.packages { packages = "nginx", lock_timeout = 0 }"#;
    project.plan(install).expect_ok().expect_statuses(&["will-change"]).expect_text("libz-ng").expect_text("1.26.2-r0");

    apk.answer("add nginx", &apk.reply("another apk holds the lock", "flock /lib/apk/db/lock apk add nginx"));
    project.run(install).expect_code(1).expect_text("waiting for the lock /lib/apk/db/lock");
    apk.replay("a user without root", "add nginx");
    project.run(install).expect_code(1).expect_text("Permission denied").expect_no_text("waiting for");
    apk.replay("nginx not installed; its install script prints a line", "add nginx");
    project.run(install).expect_code(1).expect_text("still wrong");
}
