//! Busy locks, cut connections and killed controllers.

use super::{NEW, OLD, Scene, expect_upgrade};
use crate::support::eventually;
use crate::support::lab::{Lab, Package};

crate::host_tests![
    apt_waits_for_its_lock,
    apk_waits_for_its_lock,
    apt_upgrade_survives_a_cut_connection,
    apk_upgrade_survives_a_cut_connection,
    apt_upgrade_survives_a_killed_controller,
    apk_upgrade_survives_a_killed_controller,
];

const UPGRADE: &str = "PM.packages { update = true, upgrade = true, cache_time = 3600 }";

/// Its script notes each start, and holds the manager up until `/run/go` exists.
fn slow(name: &str) -> Package {
    Package::new(name, NEW).postinst("echo started >>/run/starts; until [ -e /run/go ]; do sleep 0.1; done")
}

fn apt_waits_for_its_lock(lab: &Lab) {
    let other = "apt-get update; apt-get install -y other";
    waits_for_its_lock(lab, &Scene::apt(lab), other, ["/var/lib/dpkg/lock-frontend, held by process", "(apt-get)"]);
}

fn apk_waits_for_its_lock(lab: &Lab) {
    let other = "apk update --force-refresh; apk add other";
    waits_for_its_lock(lab, &Scene::apk(lab), other, ["/lib/apk/db/lock, held by process", "(apk)"]);
}

fn waits_for_its_lock(lab: &Lab, scene: &Scene, other: &str, named: [&str; 2]) {
    let (host, project) = (&scene.host, lab.project(&[&scene.host]));
    scene.publish(slow("other"));
    scene.publish(Package::new("demo", OLD));
    host.sh(&format!("({other}) >/dev/null 2>&1 </dev/null &"));
    eventually("the other installation has the lock", || host.exists("/run/starts"));

    let impatient = project.run(&scene.script(r#"PM.packages { packages = "demo", lock_timeout = 0 }"#));
    impatient.expect_code(1).expect_statuses(&["failed"]).expect_text(named[0]).expect_text(named[1]);
    assert!(!host.exists("/opt/demo.version"));

    let waiting = || {
        let mut running = project.start_run(&scene.script(r#"PM.packages { packages = "demo" }"#), &["-v"]);
        running.wait_until("it waits", |run| run.text().contains("waiting for the lock"));
        running
    };
    // The attempt that found the lock busy must not come back as a failed job.
    let interrupted = waiting();
    interrupted.interrupt();
    interrupted.wait().expect_code(130);
    let waiter = waiting();
    host.write("/run/go", "");
    waiter.wait().expect_ok().expect_statuses(&["executed-changed"]);
    assert_eq!(host.read("/opt/demo.version"), OLD);
}

fn apt_upgrade_survives_a_cut_connection(lab: &Lab) {
    survives_a_cut_connection(lab, &Scene::apt(lab));
}

fn apk_upgrade_survives_a_cut_connection(lab: &Lab) {
    survives_a_cut_connection(lab, &Scene::apk(lab));
}

fn survives_a_cut_connection(lab: &Lab, scene: &Scene) {
    let (host, link) = (&scene.host, lab.link(&scene.host));
    let project = lab.project(&[&link]);
    scene.publish(slow("linux-lts"));
    let mut running = project.start_run(&scene.script("PM.update {}\nPM.upgrade {}"), &[]);
    running.wait_until("the upgrade is under way", |_| host.exists("/run/starts"));
    link.cut();
    running.wait_until("it has logged in again", |_| link.connections() > 1);
    host.write("/run/go", "");
    expect_upgrade(running.wait().expect_ok().expect_statuses(&["executed-changed"; 2]), 1);
    assert_eq!((scene.installed().as_str(), host.read("/run/starts").as_str()), (NEW, "started\n"));
}

fn apt_upgrade_survives_a_killed_controller(lab: &Lab) {
    survives_a_killed_controller(lab, &Scene::apt(lab), "dpkg -s linux-lts | grep -q 'ok installed'");
}

fn apk_upgrade_survives_a_killed_controller(lab: &Lab) {
    survives_a_killed_controller(lab, &Scene::apk(lab), &format!("grep -qx V:{NEW} /lib/apk/db/installed"));
}

/// The next run finds nothing to upgrade, and must still report the change, or its reboot would be lost.
fn survives_a_killed_controller(lab: &Lab, scene: &Scene, finished: &str) {
    let (host, project, script) = (&scene.host, lab.project(&[&scene.host]), scene.script(UPGRADE));
    scene.publish(slow("linux-lts"));
    let mut running = project.start_run(&script, &[]);
    running.wait_until("the upgrade is under way", |_| host.exists("/run/starts"));
    running.kill();
    host.write("/run/go", "");
    eventually("the upgrade ends by itself", || host.succeeds(finished));
    expect_upgrade(project.run(&script).expect_ok().expect_statuses(&["executed-changed"]), 0);
    assert_eq!(host.read("/run/starts"), "started\n");
    project.run(&script).expect_ok().expect_statuses(&["skipped"]);
}
