//! `deploy undo` across a fleet, and backups on a disk with little room.

use crate::support::lab::{Host, Lab};
use crate::support::{Project, Run};

crate::host_tests![
    handlers_run_in_the_batches_of_their_own_stage,
    a_handler_of_another_host_is_named,
    a_stage_whose_hosts_have_no_handler_stops_no_other,
    an_archive_that_sudo_unpacked_goes_back,
    a_replacement_needs_room_for_its_backup_and_a_deletion_does_not,
    older_backups_make_room_and_a_tenth_of_the_disk_stays_free,
    a_log_that_could_not_be_written_stops_undo,
    a_format_1_log_of_a_call_with_sudo_has_its_handler_run,
];

fn undo(project: &Project) -> Run {
    project.deploy(&["undo", "inventory.lua", "--yes"])
}

fn mount_small_state(host: &Host, size: &str) {
    host.sh(&format!("mkdir -p /var/lib/deploy; mount -t tmpfs -o size={size},mode=700 small /var/lib/deploy"));
}

fn handlers_run_in_the_batches_of_their_own_stage(lab: &Lab) {
    let hosts = [lab.debian(), lab.debian(), lab.debian()];
    let project = lab.project(&[&hosts[0], &hosts[1], &hosts[2]]);
    let script = |version: &str| {
        format!(
            r#"local restart = handler("restart", function()
                 server.shell {{ commands = "date +%s%N > /srv/times; sleep 0.5; date +%s%N >> /srv/times" }}
                 server.shell {{ commands = "test ! -e /srv/broken && cp /srv/conf /srv/live" }}
               end)
               stage("all at once", function()
                 files.put {{ dest = "/srv/steady", content = "", _notify = restart }}
                 flush_handlers()
               end)
               stage("roll", {{ serial = 1 }}, function()
                 files.put {{ dest = "/srv/conf", content = "{version}", _notify = restart }}
               end)"#
        )
    };
    hosts.iter().for_each(|host| host.write("/srv/steady", ""));
    let live = || hosts.iter().map(|host| host.read("/srv/live")).collect::<Vec<_>>();
    for version in ["good", "bad"] {
        project.run(&script(version)).expect_ok();
    }
    hosts[0].sh("touch /srv/broken");
    undo(&project).expect_code(1);
    assert_eq!(live(), ["bad"; 3]);
    hosts[0].sh("rm /srv/broken");
    undo(&project).expect_ok();
    assert_eq!(live(), ["good"; 3]);
    let times = hosts.iter().map(|host| host.read("/srv/times")).collect::<String>();
    assert!(times.lines().is_sorted(), "{times}");
}

fn a_handler_of_another_host_is_named(lab: &Lab) {
    let hosts = [lab.debian(), lab.debian()];
    let project = lab.project(&[&hosts[0], &hosts[1]]);
    let restart =
        r#"local restart = handler("restart", function() server.shell { commands = "echo >> /srv/log" } end)"#;
    let changes = [
        (
            r#"files.put { dest = "/srv/conf", content = "", _notify = restart, _run_once = true }"#.to_owned(),
            "the other hosts".to_owned(),
        ),
        (
            format!(
                r#"if host.name == "{}" then files.put {{ dest = "/srv/conf", content = "", _notify = restart, _on = "{}" }} end"#,
                hosts[1].address, hosts[0].address
            ),
            hosts[1].address.to_string(),
        ),
    ];
    for (change, place) in changes {
        project.run(&format!("{restart}\n{change}")).expect_ok();
        undo(&project).expect_code(1).expect_text(&format!("handler restart on {place}"));
        assert!(!hosts[0].exists("/srv/conf"));
    }
    assert_eq!(hosts[0].read("/srv/log"), "\n\n");
}

fn a_stage_whose_hosts_have_no_handler_stops_no_other(lab: &Lab) {
    let hosts = [lab.debian(), lab.debian()];
    let project = lab.project(&[&hosts[0], &hosts[1]]);
    let script = format!(
        r#"local restart = handler("restart", function() server.shell {{ commands = "echo >> /srv/log" }} end)
           stage("first", {{ hosts = "{}" }}, function() files.put {{ dest = "/srv/conf", content = "" }} end)
           stage("second", {{ hosts = "{}" }}, function() files.put {{ dest = "/srv/conf", content = "", _notify = restart }} end)"#,
        hosts[0].address, hosts[1].address
    );
    project.run(&script).expect_ok();
    hosts[0].write("/srv/conf", "edited");
    undo(&project).expect_code(1).expect_text("has changed since");
    assert_eq!(hosts[1].read("/srv/log"), "\n\n");
}

fn an_archive_that_sudo_unpacked_goes_back(lab: &Lab) {
    for (host, user) in [(lab.debian(), "pw"), (lab.busybox(), "root")] {
        host.sh("mkdir -p /srv; chmod 777 /srv");
        let project = lab.project_with(&[&host], r#"ssh_user = "ops""#);
        for version in ["1", "2"] {
            project.sh(&format!("mkdir -p tree/v{version}; echo {version} > tree/code; tar cf app.tar -C tree ."));
            let script = format!(r#"files.unarchive {{ src = "app.tar", dest = "/srv/app", _sudo_user = "{user}" }}"#);
            project.run(&script).expect_ok();
        }
        undo(&project).expect_ok();
        assert_eq!(host.sh("cd /srv/app; cat code; stat -c %U code; ls").trim(), format!("1\n{user}\ncode\nv1"));
    }
}

fn a_replacement_needs_room_for_its_backup_and_a_deletion_does_not(lab: &Lab) {
    for host in [lab.debian(), lab.busybox()] {
        let project = lab.project(&[&host]);
        mount_small_state(&host, "1m");
        host.sh("mkdir -p /srv; cd /srv; head -c 2000000 /dev/zero | tee large code log >/dev/null; printf old >conf");
        project.sh("echo new > code; tar cf app.tar code");
        let changes = [
            r#"files.put { dest = "/srv/large", content = "new" }"#,
            r#"files.unarchive { src = "app.tar", dest = "/srv" }"#,
        ];
        for change in changes {
            project.run(change).expect_code(1).expect_text("`_undo = false`");
        }
        assert_eq!(host.sh("cd /srv; cat large code | wc -c; ls -A | xargs").trim(), "4000000\ncode conf large log");
        let script = r#"files.put { dest = "/srv/large", content = "new", _undo = false }
                        files.put { dest = "/srv/conf", content = "new" }
                        files.file { path = "/srv/log", present = false }"#;
        project.run(script).expect_ok().expect_text("deletion of /srv/log cannot be undone");
        undo(&project).expect_code(1).expect_text("/srv/log cannot be").expect_text("/srv/large cannot be");
        assert_eq!(host.sh("cd /srv; cat large conf").trim(), "newold");
    }
}

fn older_backups_make_room_and_a_tenth_of_the_disk_stays_free(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]);
    mount_small_state(&host, "10m");
    for version in 1..=6 {
        let script = format!(r#"files.put {{ dest = "/srv/program", content = ("{version}"):rep(3300000) }}"#);
        project.run(&script).expect_ok();
        host.sh("test $(stat -f -c '%f * 10 - %b' /var/lib/deploy | xargs -I@ sh -c 'echo $((@))') -ge 0");
    }
    undo(&project).expect_ok();
    assert_eq!(host.read("/srv/program"), "5".repeat(3_300_000));
}

fn a_log_that_could_not_be_written_stops_undo(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]);
    mount_small_state(&host, "1m");
    project.run(r#"files.put { dest = "/srv/first", content = "" }"#).expect_ok();
    let script = r#"server.shell { commands = "cat /dev/zero > /var/lib/deploy/filler || :" }
                    files.unarchive { src = "app.tar", dest = "/srv", _undo = false }"#;
    project.sh("echo new > first; tar cf app.tar first");
    project.run(script).expect_ok().expect_text("this run cannot be undone");
    host.sh("rm /var/lib/deploy/filler");
    undo(&project).expect_code(1).expect_text("no room to log");
    assert!(host.exists("/srv/first"));
}

fn a_format_1_log_of_a_call_with_sudo_has_its_handler_run(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
    project.write(
        "deploy.lua",
        r#"local restart = handler("restart", function() server.shell { commands = "cp /srv/conf /srv/live" } end)
           files.put { dest = "/srv/conf", content = "new", _notify = restart }"#,
    );
    let entry = concat!(
        r#"file kept 0:0:644 0:0:644 1 {"format":1,"path":"/srv/conf","after":{"kind":"file","#,
        r#""sha256":"11507a0e2f5e69d5dfa40a62a1bd7b6ee57e6bcd85c67c9b8431b36fff21c437","secret":false},"#,
        r#""handlers":["restart"],"#,
        r#""notifiers":[{"declaration":0,"call":"beb19eea651557b00666","subject":"76a068f16743aa1a0e82"}]}"#
    );
    host.sh(&format!(
        "printf new > /srv/conf; chmod 644 /srv/conf; umask 077; mkdir -p /var/lib/deploy/undo/run-1
         cd /var/lib/deploy/undo; echo run-1 > runs; printf old > run-1/1; echo '{entry}' > run-1/log"
    ));
    undo(&project).expect_ok();
    assert_eq!(host.read("/srv/live"), "old");
}
