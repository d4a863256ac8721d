//! The engine over real SSH: round trips, reboots, lost links and other hosts.

use std::time::Duration;

use crate::support::lab::Lab;

crate::host_tests![
    a_converged_host_takes_the_same_few_round_trips_however_long_the_script,
    consecutive_file_changes_travel_together,
    a_script_goes_on_after_a_new_boot_id,
    a_reboot_that_never_happens_fails,
    a_reboot_owed_as_a_handler_happens_once_although_the_run_dies_meanwhile,
    an_unreachable_or_hanging_host_does_not_stop_the_others,
    a_command_cut_off_has_an_unknown_outcome_and_is_not_sent_again,
    file_changes_cut_off_together_each_keep_their_own_outcome_and_handler,
    a_handler_stays_owed_when_neither_its_record_nor_its_change_was_answered,
    another_hosts_facts_are_read_outside_the_limit_and_never_left_out,
    a_template_logs_in_to_other_hosts_at_the_same_time,
];

fn workload(size: usize) -> String {
    format!(
        r#"for n = 1, {size} do
          files.directory {{ path = "/srv/app" .. n, user = "ops", group = "ops", mode = "755" }}
          files.put {{ dest = "/srv/app" .. n .. "/a", content = "a\n", user = "ops", mode = "640" }}
          files.put {{ dest = "/var/run/b" .. n, content = "b\n" }}
          files.line {{ path = "/etc/options", line = "OPTION_" .. n .. "=on" }}
          files.link {{ path = "/srv/current" .. n, target = "/srv/app1" }}
          if files.file({{ path = "/srv/flag" .. n }}).changed then files.file {{ path = "/srv/flag" .. n, mode = "600" }} end
        end"#
    )
}

fn a_converged_host_takes_the_same_few_round_trips_however_long_the_script(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
    project.run(&workload(100)).expect_ok();
    let [short, long] =
        [10, 100].map(|size| project.run_with(&workload(size), &["--expect-no-change"]).expect_ok().round_trips());
    assert!(short <= 6 && long == short, "{short} and {long} round trips");
}

fn consecutive_file_changes_travel_together(lab: &Lab) {
    let host = lab.busybox();
    let run = lab
        .project(&[&host])
        .run(r#"for n = 1, 50 do files.line { path = "/srv/d" .. n % 3 .. "/f", line = "l" .. n } end"#);
    run.expect_ok().expect_statuses(&["executed-changed"; 50]);
    assert!(run.round_trips() <= 6, "{} round trips", run.round_trips());
    assert_eq!(host.sh("cat /srv/d*/f | wc -l").trim(), "50");
}

fn a_script_goes_on_after_a_new_boot_id(lab: &Lab) {
    for host in [lab.debian(), lab.systemd(), lab.busybox()] {
        let project = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
        let script = "server.reboot { delay = 0, interval = 0.2 }\nserver.shell { commands = 'cat /proc/sys/kernel/random/boot_id > /seen' }";
        let before = host.boot_id();
        project.run(script).expect_ok().expect_statuses(&["executed-changed"; 2]);
        assert_eq!(host.read("/seen").trim(), host.boot_id().trim());
        assert_ne!(host.boot_id(), before);
    }
}

/// As on a host that is slow to shut down, SSH still answers.
fn a_reboot_that_never_happens_fails(lab: &Lab) {
    let host = lab.debian();
    host.write_with_mode("/usr/local/sbin/reboot", "#!/bin/sh\n", 0o755);
    let run = lab
        .project(&[&host])
        .run("server.reboot { delay = 0, interval = 0.2, reboot_timeout = 1 }\nfiles.file { path = '/after' }");
    run.expect_code(1).expect_statuses(&["failed", "not-run"]).expect_text("did not go down");
}

fn a_reboot_owed_as_a_handler_happens_once_although_the_run_dies_meanwhile(lab: &Lab) {
    let host = lab.host().downtime(Duration::from_millis(500)).boot();
    let project = lab.project(&[&host]);
    let script = r#"
      local reboot = handler("reboot", function()
        server.reboot { delay = host.data.delay, interval = 0.2 }
        files.file { path = "/after" }
      end)
      files.put { dest = "/etc/kernel.conf", content = "new", _notify = reboot }"#;
    let boots = host.boots();
    let mut running = project.start_run(script, &["--data", "delay=600"]);
    running.wait_until("the host has booted again", |_| host.boots() > boots);
    running.kill();
    host.wait_until_up();
    project.plan_with(script, &["--data", "delay=0"]).expect_statuses(&["no-change", "no-change", "will-change"]);
    project.run_with(script, &["--data", "delay=0"]).expect_ok().expect_statuses(&[
        "skipped",
        "skipped",
        "executed-changed",
    ]);
    assert_eq!(host.boots(), boots + 1);
    host.sh("rm /etc/kernel.conf");
    project.run_with(script, &["--data", "delay=0"]).expect_ok().expect_no_text("owe");
    assert_eq!(host.boots(), boots + 2);
}

fn an_unreachable_or_hanging_host_does_not_stop_the_others(lab: &Lab) {
    let (off, behind, good) = (lab.debian(), lab.debian(), lab.debian());
    let silent = lab.link(&behind);
    off.power_off();
    silent.go_silent();
    let script = "stage('s', { serial = 1 }, function() files.file { path = '/done' } end)";
    let run = lab.project(&[&off, &silent, &good]).run_with(script, &["--connect-timeout", "8"]);
    assert_eq!(run.expect_code(1).host_statuses(), ["unreachable", "unreachable", "ok"]);
    assert!(good.exists("/done"));
}

fn a_command_cut_off_has_an_unknown_outcome_and_is_not_sent_again(lab: &Lab) {
    let host = lab.debian();
    let link = lab.link(&host);
    let project = lab.project(&[&link]);
    let mut running = project
        .start_run("server.shell { commands = 'echo >> /starts; sleep 600', _retries = 3, _retry_delay = 0 }", &[]);
    running.wait_until("the command has started", |_| host.exists("/starts"));
    link.cut();
    running.wait().expect_code(1).expect_statuses(&["failed"]).expect_text("outcome is unknown");
    assert_eq!(host.read("/starts"), "\n");
}

fn file_changes_cut_off_together_each_keep_their_own_outcome_and_handler(lab: &Lab) {
    let host = lab.debian();
    let link = lab.link(&host);
    let project = lab.project(&[&link]);
    let script = r#"
      local restart = handler("restart", function() server.shell { commands = "echo >> /restarts" } end)
      files.put { dest = "/a", content = "a", validate = "touch /waiting; until test -e /go; do sleep 0.05; done; test -e %s" }
      files.directory { path = "/etc" }
      files.put { dest = "/b", content = "b", _notify = restart }"#;
    let mut running = project.start_run(script, &[]);
    running.wait_until("the first change is under way", |_| host.exists("/waiting"));
    link.go_silent();
    host.write("/go", "");
    running.wait_until("the host has made the last change", |_| host.exists("/b"));
    link.cut();
    link.resume();
    running.wait().expect_code(1).expect_statuses(&["failed", "not-run", "failed"]);
    project.run(script).expect_ok().expect_statuses(&["skipped", "skipped", "skipped", "executed-changed"]);
    assert_eq!(host.read("/restarts"), "\n");
}

fn a_handler_stays_owed_when_neither_its_record_nor_its_change_was_answered(lab: &Lab) {
    let host = lab.debian();
    let link = lab.link(&host);
    let project = lab.project(&[&link]);
    let script = r#"
      local restart = handler("restart", function() server.shell { commands = "echo >> /restarts" } end)
      server.shell { commands = "touch /changed", creates = "/changed", _notify = restart }"#;
    // Recording an owed handler starts with its folder, so this holds the host before its first answer.
    let slow = "#!/bin/sh\ncase $* in *owed*) touch /waiting; until test -e /go; do sleep 0.05; done; esac\nexec /bin/mkdir \"$@\"\n";
    host.write_with_mode("/usr/local/bin/mkdir", slow, 0o755);
    let mut running = project.start_run(script, &[]);
    running.wait_until("the handler is being recorded", |_| host.exists("/waiting"));
    link.go_silent();
    host.write("/go", "");
    running.wait_until("the host has made the change", |_| host.exists("/changed"));
    link.cut();
    link.resume();
    running.wait().expect_code(1).expect_statuses(&["failed"]).expect_text("outcome is unknown");
    project.run(script).expect_ok().expect_statuses(&["skipped", "executed-changed"]);
}

fn another_hosts_facts_are_read_outside_the_limit_and_never_left_out(lab: &Lab) {
    let (balancer, one, two) = (lab.debian(), lab.debian(), lab.busybox());
    one.write("/id", "one");
    two.write("/id", "two");
    let project = lab.project(&[]);
    project.write(
        "inventory.lua",
        format!("return {{ lb = {{ {:?} }}, web = {{ {:?}, {:?} }} }}", balancer.address, one.address, two.address),
    );
    project.write(
        "pool.j2",
        "{% for web in inventory.group('web') %}{{ web.get(facts.files.content('/id')) }} {% endfor %}",
    );
    let script = "files.template { src = 'pool.j2', dest = '/pool' }";
    project.run_with(script, &["--limit", "lb"]).expect_ok();
    assert_eq!(balancer.read("/pool"), "one two ");
    two.power_off();
    project.run_with(script, &["--limit", "lb"]).expect_code(1).expect_text(&two.address);
    assert_eq!(balancer.read("/pool"), "one two ");
}

fn a_template_logs_in_to_other_hosts_at_the_same_time(lab: &Lab) {
    let (balancer, web) = (lab.debian(), lab.debian());
    web.write("/id", "web");
    let links = [lab.link(&web), lab.link(&web), lab.link(&web)];
    links.iter().for_each(|link| link.go_silent());
    let project = lab.project(&[&balancer, &links[0], &links[1], &links[2]]);
    project.write("pool.j2", "{% for h in inventory.hosts %}{{ h.get(facts.files.content('/id')) }} {% endfor %}");
    balancer.write("/id", "own");
    let flags = ["--limit", &balancer.address, "--connect-timeout", "120"];
    let mut run = project.start_run("files.template { src = 'pool.j2', dest = '/pool' }", &flags);
    run.wait_until("every host is dialled", |_| links.iter().all(|link| link.connections() == 1));
    links.iter().for_each(|link| link.resume());
    run.wait().expect_ok();
    assert_eq!(balancer.read("/pool"), "own web web web ");
}
