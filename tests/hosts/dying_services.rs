//! A service that dies after its call has succeeded: what that does to rollouts, handlers, blocks and `undo`.

use crate::support::lab::{Host, Lab};

crate::host_tests![
    a_dead_canary_stops_the_rollout_and_still_owes_its_restart,
    a_rescue_and_a_guard_answer_a_service_that_dies_in_their_block,
    a_service_that_dies_on_a_target_or_in_an_undo_fails_the_host,
    a_reboot_ends_the_checks,
    only_what_cannot_need_a_new_service_goes_ahead_of_it,
    a_check_below_a_new_service_is_made_once_that_has_settled,
];

/// It runs until /run/end exists, and then dies if its configuration is bad.
const APP: &str = "#!/bin/sh
grep -q bad /etc/app.conf || exec sleep infinity
until rm /run/end 2>/dev/null; do sleep 0.05; done
echo the configuration is bad
exit 3
";

const HANDLER: &str = r#"local restart = handler("restart", function()
  systemd.service { service = "app", restarted = true, settle = 0 }
  server.shell { commands = [[grep -q bad /etc/app.conf || exit 0
    touch /run/end; until systemctl is-failed app; do sleep 0.05; done]] }
end)
local function configure(text)
  files.put { dest = "/etc/app.conf", content = text, _notify = restart }
end
"#;

const DIED: &str = "app.service died after its";

fn host_with_app(lab: &Lab) -> Host {
    let host = lab.systemd();
    host.write_with_mode("/usr/local/bin/app", APP, 0o755);
    host.write("/etc/app.conf", "good");
    host.write("/etc/systemd/system/app.service", "[Service]\nExecStart=/usr/local/bin/app\n");
    host.sh("systemctl start app");
    host
}

fn a_dead_canary_stops_the_rollout_and_still_owes_its_restart(lab: &Lab) {
    let (canary, other) = (host_with_app(lab), lab.debian());
    let project = lab.project(&[&canary, &other]);
    let script = format!(r#"{HANDLER}stage("roll", {{ serial = 1 }}, function() configure "bad" end)"#);
    // The second run finds the file right, and so acts only because the handler is owed again.
    for _ in 0..2 {
        let run = project.run_with(&script, &["--junit", "junit.xml", "--markdown", "report.md"]);
        run.expect_code(1).expect_text(DIED).expect_text("still owes the handler \"restart\"");
        assert_eq!(run.host_statuses(), ["failed", "not-run"], "{run}");
        assert_eq!(run.operation(3)["source"], "deploy.lua:2", "{run}");
        for text in [run.operation(3).to_string(), project.read("junit.xml"), project.read("report.md")] {
            assert!(text.contains("the configuration is bad"), "{text}");
        }
        assert!(!other.exists("/etc/app.conf"));
    }
}

fn a_rescue_and_a_guard_answer_a_service_that_dies_in_their_block(lab: &Lab) {
    let host = host_with_app(lab);
    let project = lab.project(&[&host]);
    let rescued =
        r#"try(function() configure "bad"; flush_handlers() end, { rescue = function() configure "fine" end })"#;
    project.run(&format!("{HANDLER}{rescued}")).expect_ok().expect_text(DIED);
    assert_eq!(host.sh("cat /etc/app.conf; systemctl is-active app; ls /var/lib/deploy/owed").trim(), "fineactive");

    let guarded = r#"guarded({ revert = "systemctl restart app" }, function() configure "bad" end)"#;
    project.run(&format!("{HANDLER}{guarded}")).expect_code(1).expect_text(DIED);
    assert_eq!(host.sh("cat /etc/app.conf; systemctl is-active app").trim(), "fineactive");
}

fn a_service_that_dies_on_a_target_or_in_an_undo_fails_the_host(lab: &Lab) {
    let (own, target) = (lab.debian(), host_with_app(lab));
    let script = format!("with({{ _on = \"{}\" }}, function() {HANDLER} configure \"bad\" end)", target.address);
    let run = lab.project(&[&own, &target]).run_with(&script, &["--limit", &own.address]);
    run.expect_code(1).expect_text(&format!("on {}: {DIED}", target.address)).expect_text("still owes");

    let project = lab.project(&[&target]);
    project.run(&format!("{HANDLER}configure \"fine\"")).expect_ok();
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_code(1).expect_text(DIED).expect_text("still owes");
}

fn only_what_cannot_need_a_new_service_goes_ahead_of_it(lab: &Lab) {
    let host = lab.systemd();
    // The first one dies as soon as something has gone ahead of it, which a watch in its own command would never see.
    let units = [
        ("app@", "", "/bin/sh -c 'while test %i = b -o ! -e /srv/new; do sleep 0.02; done; exit 3'"),
        ("client", "After=app@a.service", "/bin/sleep infinity"),
    ];
    for (name, order, command) in units {
        let text = format!("[Unit]\n{order}\nStartLimitIntervalSec=0\n[Service]\nExecStart={command}\n");
        host.write(&format!("/etc/systemd/system/{name}.service"), text);
    }
    host.write("/srv/old", "old");
    // However slowly it dies, the look that judges it finds it dead.
    let systemctl = "#!/bin/sh\ncase $* in *ExecMainStatus*app@a*) [ ! -e /srv/new ] ||
        until /bin/systemctl -q is-failed app@a; do sleep 0.02; done;; esac\nexec /bin/systemctl \"$@\"\n";
    host.write_with_mode("/usr/local/bin/systemctl", systemctl, 0o755);
    let project = lab.project(&[&host]);
    let run_before = |next: &str| {
        host.sh("rm -f /srv/new");
        let first = r#"systemd.service { service = "app@a" }; files.file { path = "/srv/new" }"#;
        let run = project.run(&format!("{first}\n{next}"));
        run.expect_code(1).expect_text("app@a.service died after its start");
        run
    };
    for next in [
        r#"server.shell { commands = "touch /srv/ran" }"#,
        r#"files.put { dest = "/srv/old", content = "new" }"#,
        r#"systemd.service { service = "app@b" }"#,
        r#"systemd.service { service = "client" }"#,
    ] {
        assert_eq!(run_before(next).statuses().last(), Some(&"not-run"), "{next}");
    }
    assert_eq!(
        host.sh("cat /srv/old; ls /srv; systemctl is-active app@b client || true"),
        "oldnew\nold\ninactive\ninactive"
    );
}

fn a_check_below_a_new_service_is_made_once_that_has_settled(lab: &Lab) {
    let host = lab.systemd();
    host.write("/etc/systemd/system/app.service", "[Service]\nExecStart=/bin/sleep infinity\n");
    // The service counts as up from the second look at its health, which ends the watch.
    let systemctl =
        "#!/bin/sh\ncase $* in *ExecMainStatus*) [ ! -e /run/seen ] || touch /run/up; touch /run/seen;; esac
        exec /bin/systemctl \"$@\"\n";
    host.write_with_mode("/usr/local/bin/systemctl", systemctl, 0o755);
    let script = r#"systemd.service { service = "app" }
      files.directory { path = "/srv" }
      server.shell { commands = "touch /srv/ran", unless = "test -e /run/up" }"#;
    lab.project(&[&host]).run(script).expect_ok().expect_statuses(&["executed-changed", "skipped", "skipped"]);
    assert!(!host.succeeds("test -e /srv/ran"));
}

fn a_reboot_ends_the_checks(lab: &Lab) {
    let host = host_with_app(lab);
    let script = r#"systemd.service { service = "app", restarted = true }; server.reboot { delay = 0 }"#;
    lab.project(&[&host]).run(script).expect_ok().expect_no_text("warning:");
    assert!(!host.succeeds("systemctl is-active app"));
}
