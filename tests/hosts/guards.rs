//! A guarded block takes back all that is in it, or is refused before any change. A real login judges a lockout.

use std::fs;

use crate::support::cache::repository;
use crate::support::lab::{Host, Lab};
use crate::support::{Project, Run, eventually};

crate::host_tests![
    what_a_guard_cannot_take_back_is_refused_before_any_change,
    a_command_that_only_the_execution_meets_is_not_run_and_reverts_the_block,
    #[slow]
    a_login_that_locks_its_own_account_gets_back_in,
    accounts_downloads_and_archives_of_a_failed_block_are_restored,
    a_host_that_shuts_down_in_a_block_restores_it_first,
    a_block_whose_watchdog_was_killed_is_restored_by_the_run,
    #[slow]
    the_next_run_waits_for_the_watchdog_of_another_user,
    #[slow]
    the_manuals_recipe_survives_a_reload_that_ends_sshd,
    #[slow]
    an_sshd_that_hit_the_start_limit_or_kept_the_bad_settings_is_mended,
    an_sshd_that_dies_after_the_confirming_login_came_in_is_not_confirmed,
    #[slow]
    a_socket_on_the_wrong_port_or_past_its_limits_listens_again,
    #[slow]
    a_watchdog_outlives_the_unit_of_its_connection,
    only_what_the_block_took_down_is_revived,
    #[slow]
    openrc_starts_what_crashed_or_was_stopped,
    #[slow]
    a_revert_that_hangs_is_ended_and_sshd_comes_back_without_an_init_system,
    #[slow]
    a_firewall_that_revert_leaves_closed_is_put_back,
    the_run_after_a_power_cut_reverts_the_block_and_spares_later_changes,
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

/// `sshd -t` accepts it, and sshd then ends because it cannot listen.
const ABSENT_ADDRESS: &str = "ListenAddress 192.0.2.1";

/// Writes a file and runs a command.
fn block(terms: &str, dest: &str, content: &str, command: &str) -> String {
    format!(
        r#"guarded({{ {terms} }}, function()
             files.put {{ dest = {dest:?}, content = {content:?} }}
             server.shell {{ commands = {command:?}, _timeout = 120 }}
           end)"#
    )
}

fn deaf_config(host: &Host) -> String {
    host.read("/etc/ssh/sshd_config").replace(&format!("ListenAddress {}", host.address), ABSENT_ADDRESS)
}

#[track_caller]
fn lets_us_back_in(host: &Host, project: &Project, script: &str) -> Run {
    let run = project.run(script);
    run.expect_code(1).expect_text("restored the block's files");
    assert!(host.ssh("ops", "true").succeeded(), "{run}");
    run
}

fn the_manuals_recipe_survives_a_reload_that_ends_sshd(lab: &Lab) {
    let manual = fs::read_to_string(repository().join("docs/guards.md")).unwrap();
    let recipe = manual.split("```").nth(1).unwrap();
    let recipe = recipe.strip_prefix("lua").unwrap();
    let host = lab.systemd();
    let (project, good) = (lab.project_with(&[&host], OPS), host.read("/etc/ssh/sshd_config"));
    project.write("sshd_config.j2", deaf_config(&host));
    let mut run = project.start_run(recipe, &[]);
    run.wait_until("sshd has ended", |_| host.succeeds("systemctl is-failed ssh"));
    // As the watchdog would after `within`.
    host.sh("for guard in /var/lib/deploy/guards/*; do ln -sn reverted $guard/verdict || :; done");
    run.wait().expect_code(1).expect_text("restored the block's files and ran `revert`");
    assert!(host.ssh("ops", "true").succeeded());
    assert_eq!(host.read("/etc/ssh/sshd_config"), good);

    project.write("sshd_config.j2", format!("{good}MaxAuthTries 4\n"));
    project.run(recipe).expect_ok();
    project.run(recipe).expect_statuses(&["skipped"]);
}

fn an_sshd_that_hit_the_start_limit_or_kept_the_bad_settings_is_mended(lab: &Lab) {
    let host = lab.systemd();
    host.write("/etc/systemd/system/ssh.service.d/limit.conf", "[Unit]\nStartLimitIntervalSec=1h\n");
    host.sh("systemctl daemon-reload");
    let (project, conf) = (lab.project_with(&[&host], OPS), "/etc/ssh/sshd_config.d/bad.conf");
    let restarts = "for _ in 1 2 3 4 5 6; do systemctl restart ssh; done";
    lets_us_back_in(
        &host,
        &project,
        &block(r#"revert = "systemctl restart ssh""#, "/etc/default/ssh", "SSHD_OPTS=-oNonsense", restarts),
    )
    .expect_text("and ran `revert`; it started ssh.service again");

    let script = block(r#"revert = "echo no >&2; exit 3""#, conf, "DenyUsers ops", "systemctl reload ssh; false");
    lets_us_back_in(&host, &project, &script).expect_text("exited with 3: no").expect_text("reloaded ssh.service");

    // A reload keeps the arguments.
    let (terms, restart) = (r#"revert = "systemctl reload ssh""#, "systemctl restart ssh; false");
    lets_us_back_in(&host, &project, &block(terms, "/etc/default/ssh", "SSHD_OPTS=-p2222", restart))
        .expect_text("restarted ssh.service");
}

fn an_sshd_that_dies_after_the_confirming_login_came_in_is_not_confirmed(lab: &Lab) {
    let host = lab.systemd();
    let rc = "sudo systemctl reload ssh; until systemctl -q is-failed ssh; do sleep 0.1; done";
    let script = format!(
        r#"guarded({{ revert = "systemctl reload ssh" }}, function()
             files.put {{ dest = "/etc/ssh/sshd_config", content = {:?} }}
             files.put {{ dest = "/etc/ssh/sshrc", content = {rc:?} }}
           end)"#,
        deaf_config(&host)
    );
    lets_us_back_in(&host, &lab.project_with(&[&host], OPS), &script).expect_text("ssh.service has died");
}

fn a_socket_on_the_wrong_port_or_past_its_limits_listens_again(lab: &Lab) {
    let setup = "systemctl disable ssh.service; systemctl enable ssh.socket";
    let host = lab.host().systemd().own_network().setup(setup).boot();
    let (project, terms) = (lab.project_with(&[&host], OPS), r#"revert = "true""#);
    let (drop_in, port) =
        ("/etc/systemd/system/ssh.socket.d/port.conf", "[Socket]\nListenStream=\nListenStream=2222\n");
    let apply = "systemctl daemon-reload; systemctl stop ssh.service; systemctl restart ssh.socket; false";
    lets_us_back_in(&host, &project, &block(terms, drop_in, port, apply)).expect_text("restarted ssh.socket");
    assert_eq!(host.sh("ss -Hltn sport = 2222"), "");

    let knock = "systemctl stop ssh.service
                 until systemctl -q is-failed ssh.socket; do busybox nc -w 1 127.0.0.1 22 </dev/null; done; false";
    lets_us_back_in(&host, &project, &block(terms, "/etc/default/ssh", "SSHD_OPTS=-oNonsense", knock))
        .expect_text("ssh.socket again");
}

fn a_watchdog_outlives_the_unit_of_its_connection(lab: &Lab) {
    let setup = r"cd /etc/systemd/system
        printf '[Socket]\nListenStream=22\nAccept=yes\nTriggerLimitIntervalSec=1h\nTriggerLimitBurst=20\n' >ssh.socket
        printf '[Install]\nWantedBy=sockets.target\n' >>ssh.socket
        printf '[Service]\nExecStart=-/usr/sbin/sshd -i\nStandardInput=socket\n' >ssh@.service
        systemctl disable ssh.service
        systemctl enable ssh.socket";
    let host = lab.host().systemd().own_network().setup(setup).boot();
    let project = lab.project_with(&[&host], OPS);
    let flood = "until systemctl -q is-failed ssh.socket; do busybox nc -w 1 127.0.0.1 22 </dev/null; done
                 touch /srv/flooded; sleep 120";
    let mut run = project.start_run(&block(r#"within = 3, revert = "true""#, "/srv/conf", "new", flood), &[]);
    run.wait_until("the socket has failed", |_| host.exists("/srv/flooded"));
    run.kill();
    host.sh("systemctl stop 'ssh@*'");
    eventually("the user gets in again", || host.ssh("ops", "true").succeeded());
    assert!(!host.exists("/srv/conf"));
    project
        .plan("")
        .expect_ok()
        .expect_text("a guarded block of an earlier run")
        .expect_text("started ssh.socket again");
    project.run(r#"files.file { path = "/srv/other" }"#).expect_ok().expect_text("started ssh.socket again");
    project.plan("").expect_no_text("guarded");
}

fn only_what_the_block_took_down_is_revived(lab: &Lab) {
    let host = lab.systemd();
    let (stays, waits) = ("ExecStart=sleep infinity", "ExecStart=sh -c 'until [ -e /srv/conf ]; do sleep 0.1; done'");
    let units = [
        ("stopped", stays.to_owned()),
        ("idle", stays.to_owned()),
        ("ousted", stays.to_owned()),
        ("rival", format!("{stays}\n[Unit]\nConflicts=ousted.service")),
        ("broken", format!("ExecStartPre=test ! -e /srv/broken\n{stays}")),
        ("batch", waits.to_owned()),
        ("once", format!("Type=oneshot\n{waits}")),
    ];
    for (name, text) in units {
        host.write(&format!("/etc/systemd/system/{name}.service"), format!("[Service]\n{text}\n"));
    }
    host.sh("systemctl start stopped ousted broken batch; systemctl start --no-block once; systemd-run -u passing sleep 999");
    let command = "touch /srv/broken; systemctl stop stopped broken passing; systemctl start rival
                   while systemctl -q is-active batch; do sleep 0.1; done; false";
    lets_us_back_in(&host, &lab.project_with(&[&host], OPS), &block(r#"revert = "true""#, "/srv/conf", "", command))
        .expect_text("it started stopped.service again;")
        .expect_text("broken.service (Job for broken.service failed")
        .expect_text("ousted.service (it conflicts with rival.service")
        .expect_no_text("batch.service");
    assert_eq!(host.sh("systemctl is-active stopped rival"), "active\nactive");
    assert_eq!(host.sh("systemctl is-active idle ousted batch passing | sort -u"), "inactive");
}

fn openrc_starts_what_crashed_or_was_stopped(lab: &Lab) {
    let host = lab.host().layer("inits").boot();
    let sshd = "#!/sbin/openrc-run\ncommand=/usr/sbin/sshd\npidfile=/run/sshd.pid\nextra_started_commands=reload\n\
                reload() { kill -HUP $(cat $pidfile); }\n";
    let app = "#!/sbin/openrc-run\ncommand=/usr/bin/sleep\ncommand_args=infinity\ncommand_background=yes\n\
               pidfile=/run/$RC_SVCNAME.pid\n";
    for (name, text) in [("sshd", sshd), ("app", app), ("idle", app)] {
        host.write_with_mode(&format!("/etc/init.d/{name}"), text, 0o755);
    }
    host.sh("rm -f /etc/runlevels/*/* /etc/init.d/ssh; echo rc_cgroup_mode=none >>/etc/rc.conf
             mkdir -p /run/openrc; touch /run/openrc/softlevel; openrc default
             kill $(cat /run/sshd.pid); while [ -e /run/sshd.pid ]; do sleep 0.1; done
             rc-service sshd start >/dev/null 2>&1; rc-service app start >/dev/null 2>&1");
    let (terms, command) =
        (r#"within = 2, revert = "rc-service sshd reload""#, "rc-service app stop; rc-service sshd reload");
    let script = block(terms, "/etc/ssh/sshd_config", &deaf_config(&host), command);
    lets_us_back_in(&host, &lab.project_with(&[&host], OPS), &script).expect_text("it started sshd, app again");
    assert!(host.succeeds("rc-service app status") && !host.succeeds("rc-service idle status"));
}

fn a_revert_that_hangs_is_ended_and_sshd_comes_back_without_an_init_system(lab: &Lab) {
    let host = lab.debian();
    let script = format!(
        r#"guarded({{ revert = "echo >>/srv/tries; sleep 999", _timeout = 2 }}, function()
             files.put {{ dest = "/etc/ssh/sshd_config", content = {:?} }}
             server.shell {{ commands = "kill $(cat /run/sshd.pid); false" }}
           end)"#,
        deaf_config(&host)
    );
    let run = lets_us_back_in(&host, &lab.project_with(&[&host], OPS), &script);
    run.expect_text("`revert` took too long").expect_text("it started ssh again");
    assert!(host.read("/srv/tries") == "\n\n" && !host.succeeds("pgrep -fx 'sleep 999'"));
}

fn a_firewall_that_revert_leaves_closed_is_put_back(lab: &Lab) {
    let host = lab.host().layer("firewall").own_network().boot();
    host.sh("iptables -A INPUT -p tcp --dport 81 -j DROP; nft add table inet own");
    let project = lab.project_with(&[&host], OPS);
    let rules = || host.sh("iptables -S; iptables -t raw -S; nft list table inet own; nft list tables inet");
    let before = rules();
    // The first cuts the run's own connections too, and its `revert` forgets the policy.
    let drops = "iptables -P INPUT DROP; iptables -t raw -A PREROUTING -j DROP";
    let rejects = "nft 'add table inet new; add chain inet new in { type filter hook input priority 0; }
                        add rule inet new in tcp dport 22 tcp flags syn reject with tcp reset'";
    for (command, program) in [(drops, "iptables"), (rejects, "nft")] {
        let script = block(r#"within = 2, revert = "iptables -F INPUT""#, "/srv/conf", "new", command);
        lets_us_back_in(&host, &project, &script).expect_text(&format!("put back the rules of {program}"));
        assert_eq!(rules(), before);
    }
}

fn the_run_after_a_power_cut_reverts_the_block_and_spares_later_changes(lab: &Lab) {
    for user in ["", r#"_sudo_user = "pw""#] {
        let host = lab.debian();
        host.sh("cd /srv; printf old | tee conf mended; chown -R pw .");
        let project = lab.project_with(&[&host], OPS);
        let script = format!(
            r#"guarded({{ revert = "cat conf >>reverted", _chdir = "/srv", {user} }}, function()
                 files.put {{ dest = "/srv/conf", content = "new" }}
                 files.put {{ dest = "/srv/mended", content = "new" }}
                 server.shell {{ commands = "touch begun; sleep 120", creates = "/srv/begun" }}
               end)"#
        );
        let mut run = project.start_run(&script, &[]);
        run.wait_until("the block has begun", |_| host.exists("/srv/begun"));
        host.power_off();
        run.kill();
        host.power_on();
        project.plan(&script).expect_ok().expect_text("a run will first revert a guarded block");
        assert_eq!(host.read("/srv/conf"), "new");
        host.sh("printf mine >/srv/mended; touch -d '1 minute' /srv/mended");
        project.run("").expect_ok().expect_text("and ran `revert`").expect_text("it left /srv/mended");
        assert_eq!(host.sh("cd /srv; cat conf reverted mended"), "oldoldmine");
        project.run(&script).expect_ok().expect_no_text("earlier run");
        project.run(&script).expect_statuses(&["skipped"; 3]).expect_no_text("earlier run");
    }
}
