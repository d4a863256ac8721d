//! The lock of a run that has gone silent: taking it over, and `deploy unlock`.

use rustix::process::Signal;

use crate::support::lab::{Host, Lab, PASSWORD};
use crate::support::{Project, Run, Running, eventually, quote};

crate::host_tests![
    a_sleeping_run_loses_both_its_locks_and_changes_nothing_more_as_any_user,
    a_sleeping_run_that_nobody_displaced_goes_on,
    a_run_whose_scripts_block_every_thread_is_still_heard,
    unlock_shows_the_holder_asks_and_stops_what_was_already_sent,
    unlock_needs_the_keepers_password_and_clears_a_damaged_lock,
    #[slow]
    a_silent_runs_guarded_block_is_reverted_before_the_next_run_reads,
];

const PAUSE: &str = "server.shell { commands = 'touch /srv/reached; until [ -e /srv/go ]; do sleep 0.1; done' }";
const TAKEN: &str = "another run took the lock";

fn put(content: &str, settings: &str) -> String {
    format!("files.put {{ dest = '/srv/conf', content = '{content}', {settings} }}")
}

fn start_paused(host: &Host, project: &Project, script: &str) -> Running {
    let mut run = project.start_run(script, &[]);
    run.wait_until("it comes to the pause", |_| host.exists("/srv/reached"));
    run
}

/// The lock's shells are stopped meanwhile, so that a heartbeat which is on its way is not noted afterwards.
fn age_heartbeats(host: &Host, seconds: u32) {
    host.sh(&format!(
        r#"for file in $(find /var/lib/deploy /home -name 'heartbeat.*'); do
             kill -STOP "${{file##*.}}"
             read -r line <"$file"
             echo "${{line% *}} $((${{line##* }} - {seconds}))" >"$file"
           done"#
    ));
}

fn unlock(project: &Project, flags: &[&str]) -> Run {
    project.deploy(&[&["unlock", "inventory.lua"], flags].concat())
}

fn a_sleeping_run_loses_both_its_locks_and_changes_nothing_more_as_any_user(lab: &Lab) {
    let host = lab.debian();
    host.sh("chmod 777 /srv; mount -o remount,hidepid=2 /proc");
    let [old, new] = [(); 2].map(|()| lab.project_with(&[&host], r#"ssh_user = "ops""#));
    let as_guest = put("old", "_sudo = true, _sudo_user = 'nobody', _ignore_errors = true");
    let script = format!("with({{ _sudo = true }}, function() {PAUSE} end)\n{as_guest}");
    let sleeping = start_paused(&host, &old, &script);
    sleeping.signal(Signal::STOP);
    let script = put("new", "_sudo = true, user = 'nobody'");
    new.run(&script).expect_code(1).expect_text("silent for").expect_text("`deploy unlock");

    age_heartbeats(&host, 90);
    let mut taker = new.start_run(&script, &[]);
    let taker_id = taker.child().id();
    let taker = taker.wait();
    taker.expect_ok().expect_text("took over the lock").expect_text("left to finish");
    assert_eq!(taker.text().matches("took over the lock").count(), 1, "{taker}");
    host.write("/srv/go", "");
    sleeping.signal(Signal::CONT);
    sleeping.wait().expect_code(1).expect_text(TAKEN).expect_text(&format!("{taker_id})"));
    assert_eq!(host.read("/srv/conf"), "new");
    assert_eq!(host.sh("find /home /var/lib/deploy -name 'lock*' -o -name 'heartbeat*'"), "");
}

fn a_sleeping_run_that_nobody_displaced_goes_on(lab: &Lab) {
    let host = lab.busybox();
    host.sh("mkdir -p /srv");
    let project = lab.project(&[&host]);
    let sleeping = start_paused(&host, &project, &format!("{PAUSE}\n{}", put("old", "")));
    sleeping.signal(Signal::STOP);
    age_heartbeats(&host, 1000);
    lab.project(&[&host]).plan(&put("new", "")).expect_ok();
    unlock(&project, &["--dry-run"]).expect_ok().expect_text("locked by").expect_text("silent for 1");
    host.sh("for file in /var/lib/deploy/heartbeat.*; do kill -CONT ${file##*.}; done; touch /srv/go");
    sleeping.signal(Signal::CONT);
    sleeping.wait().expect_ok();
    assert_eq!(host.read("/srv/conf"), "old");
    unlock(&project, &[]).expect_ok().expect_text("no lock");
}

fn a_run_whose_scripts_block_every_thread_is_still_heard(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]).env("TOKIO_WORKER_THREADS", "1");
    let script = "local first = server.shell { commands = 'echo ran' }\n\
                  if first.stdout:match('ran') then BLOCK end";
    let block = "controller.output('touch blocked; until [ -e go ]; do sleep 0.1; done')";
    let mut run = project.start_run(&script.replace("BLOCK", block), &[]);
    run.wait_until("its only thread is blocked", |_| project.exists("blocked"));
    let heartbeat = || host.sh("cat /var/lib/deploy/heartbeat.*");
    let first = heartbeat();
    eventually("a later heartbeat comes", || heartbeat() != first);
    project.write("go", "");
    run.wait().expect_ok();
}

fn unlock_shows_the_holder_asks_and_stops_what_was_already_sent(lab: &Lab) {
    let program = quote(lab.tool("tmux"));
    let host = lab.debian();
    let link = lab.link(&host);
    let (old, new) = (lab.project(&[&link]), lab.project(&[&host]));
    // The validator holds up a write that is staged, with a second one waiting in the shell's input.
    let validate = "validate = 'touch /srv/reached; until [ -e /srv/go ]; do sleep 0.1; done; test -s %s'";
    let script = format!("{}\nfiles.put {{ dest = '/srv/second', content = 'old' }}", put("old", validate));
    let mut cut_off = start_paused(&host, &old, &script);
    link.go_silent();
    let holder = format!("(process {})", cut_off.child().id());
    unlock(&new, &[]).expect_code(2).expect_text(&holder).expect_text("--yes");

    let tmux = |arguments: &str| new.sh(&format!("{program} -S /run/terminal {arguments}"));
    let shows = |text: &str| eventually(text, || tmux("capture-pane -p").contains(text));
    tmux(&format!("new-session -d -x 200 \"{} unlock inventory.lua; echo exit \\$?; cat\"", quote(Project::BINARY)));
    shows("[y/N]");
    assert!(host.succeeds("test -L /var/lib/deploy/lock"));
    tmux("send-keys y Enter");
    shows("exit 0");
    host.write("/srv/go", "");
    link.resume();
    cut_off.wait().expect_code(1).expect_text(TAKEN).expect_text("`deploy unlock`");
    assert_eq!(host.sh("ls -A /srv"), "go\nreached");
    new.run(&put("new", "")).expect_statuses(&["executed-changed"]);
}

fn unlock_needs_the_keepers_password_and_clears_a_damaged_lock(lab: &Lab) {
    let host = lab.debian();
    let project = lab
        .project_with(&[&host], r#"ssh_user = "pw", _sudo_password = secret.env "PASSWORD""#)
        .env("PASSWORD", PASSWORD);
    project.run(&put("old", "_sudo = true")).expect_ok();
    host.sh("mkdir /var/lib/deploy/lock");
    project.run(&put("new", "_sudo = true")).expect_code(1).expect_text("`deploy unlock`");
    let without = lab.project_with(&[&host], r#"ssh_user = "pw""#);
    unlock(&without, &["--yes"]).expect_code(1).expect_text("--ask-sudo-password").expect_no_text("no lock");
    unlock(&project, &["--yes"]).expect_ok().expect_text("/var/lib/deploy/lock is damaged");
    project.run(&put("new", "_sudo = true")).expect_statuses(&["executed-changed"]);
}

fn a_silent_runs_guarded_block_is_reverted_before_the_next_run_reads(lab: &Lab) {
    for is_unlocked in [true, false] {
        let host = lab.debian();
        host.write("/srv/conf", "good");
        let (old, new) = (lab.project(&[&host]), lab.project(&[&host]));
        let terms = format!("within = {}, revert = 'echo x >>/srv/reverts'", if is_unlocked { 600 } else { 8 });
        let script = format!("guarded({{ {terms} }}, function() {}\n{PAUSE} end)", put("bad", ""));
        let sleeping = start_paused(&host, &old, &script);
        sleeping.signal(Signal::STOP);
        if is_unlocked {
            unlock(&new, &["--yes"]).expect_ok();
        } else {
            age_heartbeats(&host, 90);
        }
        new.run("files.line { path = '/srv/conf', line = 'more' }").expect_ok();
        host.write("/srv/go", "");
        sleeping.signal(Signal::CONT);
        sleeping.wait().expect_code(1);
        assert_eq!([host.read("/srv/conf"), host.read("/srv/reverts")], ["good\nmore\n", "x\n"]);
    }
}
