//! A guarded block takes back all that is in it, or is refused before any change.

use crate::support::eventually;
use crate::support::lab::Lab;

crate::host_tests![
    what_a_guard_cannot_take_back_is_refused_before_any_change,
    a_command_that_only_the_execution_meets_is_not_run_and_reverts_the_block,
    a_login_that_locks_its_own_account_gets_back_in,
    accounts_downloads_and_archives_of_a_failed_block_are_restored,
    a_host_that_shuts_down_in_a_block_restores_it_first,
    a_block_whose_watchdog_was_killed_is_restored_by_the_run,
    the_next_run_waits_for_the_watchdog_of_another_user,
];

const OPS: &str = r#"ssh_user = "ops", _sudo = true"#;
/// Fails a block without a command of the user's.
const FAIL: &str = r#"server.wait { path = "/srv/never", timeout = 0.1 }"#;

fn what_a_guard_cannot_take_back_is_refused_before_any_change(lab: &Lab) {
    let (host, other) = (lab.debian(), lab.debian());
    let project = lab.project_with(&[&host, &other], r#"ssh_user = "ops""#);
    let (revert, on) = (r#"revert = "true""#, format!("_on = {:?}", other.address.to_string()));
    let cases = [
        ("", r#"files.file { path = "/tmp/conf", _notify = reload }"#.to_owned(), "the handler \"reload\""),
        ("", r#"server.shell { commands = "true", _changed_if = print }"#.to_owned(), "has no `revert`"),
        ("", r#"if first.executed then server.shell { commands = "true" } end"#.to_owned(), "has no `revert`"),
        ("", r#"server.user { user = "pw", uid = 4000, _sudo = true }"#.to_owned(), "has no `revert`"),
        (revert, "server.reboot { _sudo = true }".to_owned(), "a reboot ends the watchdog"),
        (revert, r#"server.shell { commands = "sync; reboot" }"#.to_owned(), "a reboot ends the watchdog"),
        (revert, format!(r#"files.file {{ path = "/tmp/conf", {on} }}"#), "and the watchdog is on"),
        (revert, format!(r#"server.shell {{ commands = "true", {on} }}"#), "and the watchdog is on"),
        (
            revert,
            r#"files.file { path = "/tmp/conf" } files.file { path = "/srv/conf", _sudo = true }"#.to_owned(),
            "give `guarded` itself `_sudo = true`",
        ),
    ];
    let run = |terms: &str, body: &str| {
        let script = format!(
            r#"local reload = handler("reload", function() server.shell {{ commands = "true" }} end)
               local first = server.shell {{ commands = "touch /tmp/first" }}
               guarded({{ {terms} }}, function() {body} end)"#
        );
        project.run_with(&script, &["--limit", &host.address.to_string()])
    };
    for (terms, body, why) in cases {
        run(terms, &body).expect_code(2).expect_text("guarded could not take back").expect_text(why);
        assert!(!host.exists("/tmp/first") && !other.exists("/tmp/conf"));
    }
    // Nothing is refused that changes nothing, here or elsewhere.
    let idle = format!(r#"server.shell {{ commands = "false", creates = "/" }} server.wait {{ path = "/", {on} }}"#);
    run("", &idle).expect_ok();
}

fn a_command_that_only_the_execution_meets_is_not_run_and_reverts_the_block(lab: &Lab) {
    let host = lab.debian();
    let script = r#"guarded({}, function()
                      files.file { path = "/srv/conf" }
                      server.shell { commands = "touch /srv/ran", unless = "test ! -e /srv/conf" }
                    end)"#;
    let run = lab.project(&[&host]).run(script);
    run.expect_code(1).expect_text("has no `revert`").expect_text("restored the block's files");
    assert_eq!(host.sh("ls /srv"), "");
}

fn a_login_that_locks_its_own_account_gets_back_in(lab: &Lab) {
    for (host, terms) in [(lab.debian(), r#"revert = "true""#), (lab.busybox(), "")] {
        let script = format!(
            r#"guarded({{ within = 3, {terms} }}, function() server.user {{ user = "ops", shell = "/bin/false" }} end)"#
        );
        lab.project_with(&[&host], OPS).run(&script).expect_code(1).expect_text("restored the block's files");
        assert!(host.ssh("ops", "true").succeeded());
    }
}

fn accounts_downloads_and_archives_of_a_failed_block_are_restored(lab: &Lab) {
    let (host, http) = (lab.debian(), lab.http());
    http.put("/keys", "new");
    host.sh("mkdir /srv/app; printf old | tee /srv/keys /srv/app/code");
    let project = lab.project_with(&[&host], OPS);
    project.sh("mkdir app; echo new | tee app/code app/more; tar -cf app.tar -C app code more");
    let body = format!(
        r#"server.group {{ group = "admins" }}
           server.user {{ user = "ann", groups = "admins", create_home = true, password = "*" }}
           server.user {{ user = "bob" }}
           server.user {{ user = "pw", present = false }}
           files.download {{ src = "{url}", dest = "/srv/keys", force = true }}
           files.download {{ src = "{url}", dest = "/srv/new/keys" }}
           files.unarchive {{ src = "app.tar", dest = "/srv/app" }}
           files.unarchive {{ src = "app.tar", dest = "/srv/other/app" }}"#,
        url = http.url("/keys")
    );
    let state = || {
        host.sh(
            "cd /etc; cat passwd shadow group gshadow subuid; stat -c %a:%G shadow; ls /home; find /srv | sort; grep -r . /srv",
        )
    };
    let before = state();
    let run = project.run(&format!("guarded({{}}, function() {body} {FAIL} end)"));
    run.expect_code(1).expect_text("gave up").expect_text("restored the block's files");
    assert_eq!(state(), before);
    project.run(&format!("guarded({{}}, function() {body} end)")).expect_ok();
    assert_eq!(host.sh("cat /srv/keys /srv/app/code; id -Gn ann"), "newnew\nann admins");
}

fn a_host_that_shuts_down_in_a_block_restores_it_first(lab: &Lab) {
    let host = lab.systemd();
    let script = r#"guarded({ within = 60, revert = "true" }, function()
                      files.line { path = "/etc/ssh/sshd_config", line = "AllowUsers nobody" }
                      server.shell { commands = "systemctl start reboot.target; sleep 60" }
                    end)"#;
    lab.project(&[&host]).run(script).expect_text("restored the block's files");
    eventually("the host is back", || host.boots() == 2 && host.ssh("root", "true").succeeded());
}

fn a_block_whose_watchdog_was_killed_is_restored_by_the_run(lab: &Lab) {
    let host = lab.debian();
    let script = r#"guarded({ revert = "touch /srv/reverted" }, function()
                      files.file { path = "/srv/conf" }
                      server.shell { commands = "kill -9 $(readlink /var/lib/deploy/guards/*/watchdog | cut -d' ' -f2); false" }
                    end)"#;
    lab.project(&[&host]).run(script).expect_code(1).expect_text("restored the block's files and ran `revert`");
    assert_eq!(host.sh("ls /srv"), "reverted");
}

fn the_next_run_waits_for_the_watchdog_of_another_user(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project_with(&[&host], OPS);
    let script = r#"guarded({ within = 4, revert = "touch /tmp/reverted", _sudo_user = "pw" }, function()
                      files.file { path = "/tmp/conf" }
                      server.shell { commands = "touch /tmp/begun; sleep 60", creates = "/tmp/begun" }
                    end)"#;
    let mut run = project.start_run(script, &[]);
    run.wait_until("the block has begun", |_| host.exists("/tmp/begun"));
    run.kill();
    project.run(script).expect_ok().expect_statuses(&["executed-changed", "skipped"]);
    assert!(host.exists("/tmp/reverted") && host.exists("/tmp/conf"));
}
