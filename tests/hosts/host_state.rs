//! The lock, jobs, undo across users, and guarded blocks.

use rustix::process::Signal;

use crate::support::eventually;
use crate::support::lab::{Lab, PASSWORD};

crate::host_tests![
    a_second_run_is_told_who_holds_the_lock_until_its_connection_closes,
    a_lock_from_before_a_power_cut_is_no_obstacle,
    a_job_of_another_user_survives_its_controller_and_runs_once,
    a_handlers_job_whose_user_is_barred_or_deleted_is_not_awaited,
    a_job_killed_by_a_power_cut_is_reported_once_as_unknown,
    a_job_that_another_run_saw_end_is_not_started_again_on_reconnecting,
    run_once_goes_to_the_next_host_if_the_first_has_gone_since_the_plan,
    undo_restores_what_several_users_wrote,
    undo_leaves_a_new_user_its_home,
    #[slow]
    a_block_that_locks_the_user_out_is_reverted,
    a_block_that_ends_every_connection_is_reverted_by_the_host_alone,
    a_block_that_moves_sshd_is_confirmed_on_the_new_port,
];

const WAIT: &str = "echo run >>/srv/runs; until [ -e /srv/go ]; do sleep 0.1; done";
const TOUCH: &str = r#"files.file { path = "/srv/touched" }"#;
const RELOAD: &str = "kill -HUP $(cat /run/sshd.pid)";

fn a_second_run_is_told_who_holds_the_lock_until_its_connection_closes(lab: &Lab) {
    let host = lab.debian();
    let data = r#"ssh_user = "ops", _sudo = true"#;
    let (holder, other) = (lab.project_with(&[&host], data), lab.project_with(&[&host], data));
    let mut first = holder.start_run(&format!("server.shell {{ commands = {WAIT:?} }}"), &[]);
    first.wait_until("its command starts", |_| host.exists("/srv/runs"));
    other.plan(TOUCH).expect_ok();
    other.run(TOUCH).expect_code(1).expect_text(&format!("(process {}) since 2", first.child().id()));
    assert!(!host.exists("/srv/touched"));
    first.kill();
    eventually("the lock is free", || !host.succeeds("test -L /var/lib/deploy/lock"));
    other.run(TOUCH).expect_ok();
    assert_eq!(host.sh("ls -A /var/lib/deploy"), "revoked\nundo");
}

fn a_lock_from_before_a_power_cut_is_no_obstacle(lab: &Lab) {
    let host = lab.busybox();
    host.sh("mkdir -p /srv");
    let project = lab.project(&[&host]);
    let mut first = project.start_run(&format!("server.shell {{ commands = {WAIT:?} }}"), &[]);
    first.wait_until("its command starts", |_| host.exists("/srv/runs"));
    host.power_off();
    first.wait().expect_code(1).expect_text("unknown");
    host.power_on();
    assert!(host.succeeds("test -L /var/lib/deploy/lock"));
    project.run(TOUCH).expect_ok();
}

fn a_job_of_another_user_survives_its_controller_and_runs_once(lab: &Lab) {
    let host = lab.debian();
    let project = lab
        .project_with(&[&host], r#"ssh_user = "pw", _sudo_password = secret.env "PASSWORD""#)
        .env("PASSWORD", PASSWORD);
    for user in ["root", "nobody"] {
        host.sh("chmod 1777 /srv; rm -f /srv/*");
        let script = format!(
            r#"local job = server.shell {{ commands = "{WAIT}; id -un", _detach = true, _sudo_user = "{user}" }}
               print("ran as " .. job.stdout)"#
        );
        let mut first = project.start_run(&script, &[]);
        first.wait_until("the job starts", |_| host.exists("/srv/runs"));
        first.kill();
        eventually("the lock is free", || !host.succeeds("test -L ~pw/.local/state/deploy/lock"));
        host.sh("touch /srv/go");
        project.run(&script).expect_ok().expect_text(&format!("ran as {user}"));
        assert_eq!(host.read("/srv/runs"), "run\n");
        assert_eq!(host.sh("find /home /var/lib /var/tmp -path '*deploy*/jobs/*'"), "");
    }
}

fn a_handlers_job_whose_user_is_barred_or_deleted_is_not_awaited(lab: &Lab) {
    let host = lab.debian();
    host.sh("useradd app; chmod 777 /srv");
    let project = lab.project(&[&host]);
    let script = |user: &str, command: &str| {
        format!(
            "local restart = handler('restart', function()\n\
             server.shell {{ commands = '{command}', _sudo = true, _sudo_user = '{user}' }} end)\n\
             files.put {{ dest = '/srv/conf', content = '{user}', _notify = restart }}"
        )
    };
    let mut run = project.start_run(&script("app", WAIT), &[]);
    run.wait_until("the handler has started", |_| host.exists("/srv/runs"));
    run.kill();
    host.sh("touch /srv/go");
    host.sh("echo 'root ALL=(app) !ALL' >>/etc/sudoers");
    project.run(&script("ops", "touch /srv/paid")).expect_code(1).expect_text("cannot tell whether the handler");
    eventually("the user can be deleted", || host.succeeds("userdel app"));
    project.run(&script("ops", "touch /srv/paid")).expect_ok().expect_no_text("warning:");
    assert!(host.exists("/srv/paid"));
    assert_eq!(host.sh("find /var/lib/deploy/jobs /var/lib/deploy/owed -mindepth 1"), "");
}

fn a_job_killed_by_a_power_cut_is_reported_once_as_unknown(lab: &Lab) {
    let host = lab.debian();
    let (project, script) = (lab.project(&[&host]), format!("server.shell {{ commands = {WAIT:?}, _detach = true }}"));
    let mut first = project.start_run(&script, &[]);
    first.wait_until("the job starts", |_| host.exists("/srv/runs"));
    first.kill();
    host.power_off();
    host.power_on();
    host.sh("touch /srv/go");
    project.run(&script).expect_code(1).expect_text("outcome is unknown");
    assert_eq!(host.read("/srv/runs"), "run\n");
    project.run(&script).expect_ok();
    assert_eq!(host.read("/srv/runs"), "run\nrun\n");
}

fn a_job_that_another_run_saw_end_is_not_started_again_on_reconnecting(lab: &Lab) {
    let host = lab.debian();
    let link = lab.link(&host);
    let (cut, other) = (lab.project(&[&link]), lab.project(&[&link]));
    let script = format!("server.shell {{ commands = {WAIT:?}, _detach = true }}");
    let mut first = cut.start_run(&script, &[]);
    first.wait_until("the job starts", |_| host.exists("/srv/runs"));
    // A plan takes long enough for the host's word that the job is listed to arrive.
    other.plan(&script).expect_ok();
    first.signal(Signal::STOP);
    link.cut();
    eventually("the lock is free", || !host.succeeds("test -L /var/lib/deploy/lock"));
    host.sh("touch /srv/go");
    other.run(&script).expect_ok();
    first.signal(Signal::CONT);
    first.wait().expect_code(1).expect_text("another run took the lock");
    assert_eq!(host.read("/srv/runs"), "run\n");
}

fn run_once_goes_to_the_next_host_if_the_first_has_gone_since_the_plan(lab: &Lab) {
    let (gone, next) = (lab.debian(), lab.debian());
    let project = lab.project(&[&gone, &next]);
    let script = format!(
        "if host.name == {:?} then server.shell {{ commands = {WAIT:?} }} end\n\
         stage('s', function() server.shell {{ commands = 'touch /srv/once', creates = '/srv/once', _run_once = true }} end)",
        next.address.to_string()
    );
    let mut running = project.start_run(&script, &[]);
    running.wait_until("the command starts", |_| next.exists("/srv/runs"));
    gone.power_off();
    next.sh("touch /srv/go");
    let run = running.wait();
    assert_eq!(run.host_statuses(), ["unreachable", "ok"], "{run}");
    assert!(next.exists("/srv/once"));
}

fn undo_leaves_a_new_user_its_home(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]);
    project.run(&format!("server.user {{ user = 'app' }}\n{TOUCH}")).expect_ok();
    let undone = project.deploy(&["undo", "inventory.lua", "--yes"]);
    undone.expect_ok().expect_text("cannot undo the command: useradd").expect_no_text("set --");
    assert!(host.exists("/home/app") && !host.exists("/srv/touched"));
}

fn undo_restores_what_several_users_wrote(lab: &Lab) {
    for host in [lab.debian(), lab.busybox()] {
        host.sh("mkdir -p /srv; cd /srv; chmod 1777 .; for user in root pw nobody; do echo old >$user; chown $user $user; done");
        let listing = || host.sh("cd /srv; stat -c %n:%u:%a *; cat *");
        let before = listing();
        let project = lab
            .project_with(&[&host], r#"ssh_user = "pw", _sudo_password = secret.env "PASSWORD""#)
            .env("PASSWORD", PASSWORD);
        let script = r#"files.put { content = "new", dest = "/srv/root", user = "ops", mode = "600", _sudo = true }
                        files.put { content = "new", dest = "/srv/pw" }
                        files.file { path = "/srv/nobody", present = false, _sudo_user = "nobody" }"#;
        project.run(script).expect_ok();
        project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok().expect_statuses(&["executed-changed"; 3]);
        assert_eq!(listing(), before);
    }
}

fn guarded(options: &str, line: &str, apply: &str) -> String {
    format!(
        r#"local reload = handler("reload sshd", function() server.shell {{ commands = {apply:?} }} end)
           guarded({{ revert = {RELOAD:?}, {options} }}, function()
             files.line {{ path = "/etc/ssh/sshd_config", line = "{line}", _notify = reload }}
           end)
           {TOUCH}"#
    )
}

fn a_block_that_locks_the_user_out_is_reverted(lab: &Lab) {
    let host = lab.debian();
    let before = host.sh("cat /etc/ssh/sshd_config");
    let project = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
    for back_end in ["builtin", "openssh"] {
        let run = project.run_with(&guarded("within = 4", "DenyUsers ops", RELOAD), &["--ssh", back_end]);
        run.expect_code(1).expect_text("deploy.lua:2").expect_text("restored the block's files and ran `revert`");
        eventually("the user gets in again", || host.ssh("ops", "true").succeeded());
        assert_eq!(
            host.sh("cat /etc/ssh/sshd_config; ls -A /srv /var/lib/deploy/guards | grep -v -e / -e ^$ || :"),
            before
        );
    }
}

fn a_block_that_ends_every_connection_is_reverted_by_the_host_alone(lab: &Lab) {
    let host = lab.debian();
    let link = lab.link(&host);
    let project = lab.project_with(&[&link], r#"ssh_user = "ops", _sudo = true"#);
    let mut run = project.start_run(&guarded("within = 4", "DenyUsers ops", &format!("{RELOAD}; {WAIT}")), &[]);
    run.wait_until("the user is locked out", |_| host.exists("/srv/runs") && !host.ssh("ops", "true").succeeded());
    run.kill();
    link.cut();
    eventually("the user gets in again", || host.ssh("ops", "true").succeeded());
    assert!(!host.read("/etc/ssh/sshd_config").contains("DenyUsers"));
}

fn a_block_that_moves_sshd_is_confirmed_on_the_new_port(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
    let script = guarded("within = 60, ssh_port = 2222", &format!("ListenAddress {}:2222", host.address), RELOAD);
    let flags = ["--accept-new-host-keys"];
    project.run_with(&script, &flags).expect_ok().expect_statuses(&["executed-changed"; 3]);
    eventually("the watchdog ends", || host.sh("ls -A /var/lib/deploy/guards").is_empty());
    project.run_with(&script, &["--port", "2222", flags[0]]).expect_ok().expect_statuses(&["skipped"; 2]);
}
