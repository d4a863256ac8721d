//! Writing files where something gets in the way.

use crate::support::eventually;
use crate::support::lab::Lab;

crate::host_tests![
    a_cut_upload_leaves_the_old_file_and_no_litter,
    a_full_disk_leaves_the_target_whole,
    acls_and_extended_attributes_are_kept,
    acls_and_extended_attributes_are_kept_with_busybox_alone,
    busybox_leaves_the_content_of_a_file_in_use_to_its_user,
    a_bind_mount_is_written_in_place,
    another_users_writable_file_keeps_its_owner,
    an_owner_that_does_not_take_stops_later_changes,
    a_huge_file_replaces_another,
    many_streams_and_users_fit_one_connection,
];

fn put(size: usize, path: &str) -> String {
    format!(r#"files.put {{ content = ("x"):rep({size}), dest = "{path}" }}"#)
}

fn a_cut_upload_leaves_the_old_file_and_no_litter(lab: &Lab) {
    let host = lab.debian();
    host.write("/srv/file", "old");
    let link = lab.link(&host);
    let project = lab.project_with(&[&link], r#"ssh_user = "ops", _sudo = true"#);
    for (size, back_end) in [(400_000, "builtin"), (6_000_000, "builtin"), (6_000_000, "openssh")] {
        link.cut_after_sending(size / 2);
        project.run_with(&put(size as usize, "/srv/file"), &["--ssh", back_end]).expect_code(1).expect_text("unknown");
        eventually("the host cleans up", || {
            host.sh("ls -A /srv /var/lib/deploy | grep -e deploy- -e lock || :").is_empty()
        });
        assert_eq!(host.read("/srv/file"), "old");
    }
    project.run(&put(6_000_000, "/srv/file")).expect_statuses(&["executed-changed"]);
}

fn a_full_disk_leaves_the_target_whole(lab: &Lab) {
    for host in [lab.debian(), lab.busybox()] {
        host.sh("mkdir -p /srv; mount -t tmpfs -o size=256k none /srv; cd /srv; echo old >file; echo old >linked; ln linked twin");
        // The last fits once, but not again for the write in place.
        for (size, path) in
            [(400_000, "/srv/file"), (2_000_000, "/srv/file"), (400_000, "/srv/new"), (150_000, "/srv/linked")]
        {
            lab.project(&[&host]).run(&put(size, path)).expect_code(1).expect_statuses(&["failed"]);
            assert_eq!(host.sh("cd /srv; ls -A; cat file twin"), "file\nlinked\ntwin\nold\nold");
        }
    }
}

fn acls_and_extended_attributes_are_kept(lab: &Lab) {
    let host = lab.debian();
    host.sh(
        "cd /srv; echo old | tee file >plain; chown ops:pw file; setfacl -m u:nobody:r file; setfacl -dm u:pw:rw .",
    );
    host.sh(r#"python3 -c 'import os; os.setxattr("/srv/file", "trusted.note", b"kept")'"#);
    let acls = || host.sh("getfacl -p /srv/file /srv/plain");
    let (before, project) = (acls(), lab.project(&[&host]));
    project.run(&(put(5, "/srv/file") + &put(5, "/srv/plain"))).expect_ok();
    assert_eq!(acls(), before);
    project.run(r#"files.put { content = "private", dest = "/srv/file", mode = "640" }"#).expect_ok();
    assert!(acls().contains("user:nobody:r--") && host.sh("stat -c %U:%G:%a /srv/file") == "ops:pw:640");
    assert_eq!(host.sh(r#"python3 -c 'import os; print(os.getxattr("/srv/file", "trusted.note").decode())'"#), "kept");
}

fn acls_and_extended_attributes_are_kept_with_busybox_alone(lab: &Lab) {
    let host = lab.debian();
    host.sh(r#"cd /srv; echo old | tee file own >plain; chmod 600 file; setfacl -m u:ops:rw file; setfacl -m u:pw:- own
               chown ops:ops . own; chmod 444 own; setfacl -dm u:pw:rw .
               python3 -c 'import os; os.setxattr("file", "trusted.note", b"kept")'
               mv /usr/bin/[gs]etfacl /opt; for applet in cp ls mv ln; do busybox ln -sf busybox /usr/bin/$applet; done"#);
    let acls = || host.sh("/opt/getfacl -p /srv/file /srv/plain /srv/own");
    let (before, project) = (acls(), lab.project(&[&host]));
    let script = put(5, "/srv/file")
        + &put(5, "/srv/plain")
        + r#"files.put { content = "own", dest = "/srv/own", _sudo_user = "ops" }"#;
    project.run(&script).expect_ok().expect_statuses(&["executed-changed"; 3]);
    assert_eq!(
        (acls(), host.sh("cd /srv; ls -A; cat file plain own")),
        (before.clone(), "file\nown\nplain\nxxxxxxxxxxown".into())
    );
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!((acls(), host.read("/srv/file")), (before, "old\n".into()));
    assert_eq!(host.sh(r#"python3 -c 'import os; print(os.getxattr("/srv/file", "trusted.note").decode())'"#), "kept");
}

fn busybox_leaves_the_content_of_a_file_in_use_to_its_user(lab: &Lab) {
    let host = lab.busybox();
    host.sh("mkdir -p /srv; cd /srv; echo old | tee public >shared; chmod 644 public; chmod 660 shared
             sleep 600 3<public 4<shared >/dev/null 2>&1 & echo $! >/tmp/reader");
    let project = lab.project(&[&host]);
    project.run(&put(1, "/srv/public")).expect_ok();
    assert_eq!(host.sh("cat /proc/$(cat /tmp/reader)/fd/3 /srv/public"), "old\nx");
    project.run(&put(1, "/srv/shared")).expect_code(1).expect_text("may have an ACL");
    assert_eq!(host.sh("ls -A /srv; cat /srv/shared"), "public\nshared\nold");
}

fn a_bind_mount_is_written_in_place(lab: &Lab) {
    for host in [lab.debian(), lab.busybox()] {
        host.sh("mkdir -p /srv; cd /srv; echo old >source; touch file; mount --bind source file");
        let project = lab.project(&[&host]);
        project.run(&put(3, "/srv/file")).expect_ok();
        assert_eq!(host.sh("ls -A /srv; cat /srv/source"), "file\nsource\nxxx");
        project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
        assert_eq!(host.read("/srv/source"), "old\n");
    }
}

fn another_users_writable_file_keeps_its_owner(lab: &Lab) {
    let host = lab.debian();
    host.sh(
        "cd /srv; install -d -o ops open; for file in open/file file; do install -g ops -m 664 /dev/null $file; done",
    );
    lab.project_with(&[&host], r#"ssh_user = "ops""#)
        .run(&(put(1, "/srv/open/file") + &put(2, "/srv/file")))
        .expect_ok();
    assert_eq!(host.sh("stat -c %U:%G:%a:%s /srv/open/file /srv/file"), "root:ops:664:1\nroot:ops:664:2");
}

fn an_owner_that_does_not_take_stops_later_changes(lab: &Lab) {
    let host = lab.debian();
    host.write_with_mode("/usr/local/bin/chown", "#!/bin/sh\n", 0o755);
    let script = r#"files.put { content = "a", dest = "/srv/a", user = "ops" }"#.to_owned() + &put(1, "/srv/b");
    lab.project(&[&host]).run(&script).expect_statuses(&["failed", "not-run"]).expect_text("did not take");
    assert_eq!(host.sh("ls -A /srv"), "");
}

fn a_huge_file_replaces_another(lab: &Lab) {
    let host = lab.debian();
    host.write("/srv/file", "old");
    let project = lab.project(&[&host]);
    let sum = project.sh("head -c 10000000 /dev/urandom | tee huge | sha256sum");
    project.run(r#"files.put { src = "huge", dest = "/srv/file" }"#).expect_statuses(&["executed-changed"]);
    assert_eq!(host.sh("sha256sum </srv/file"), sum.trim());
}

fn many_streams_and_users_fit_one_connection(lab: &Lab) {
    let host = lab.debian();
    host.sh("chmod 1777 /srv");
    let users = r#"{ "root", "ops", "pw", "nobody", "daemon", "bin", "sys", "games", "man", "lp", "mail", "news" }"#;
    for back_end in ["builtin", "openssh"] {
        let script = format!(
            r#"for _, user in ipairs {users} do
                 files.put {{ content = ("x"):rep(600000), dest = "/srv/{back_end}-" .. user, _sudo_user = user }}
               end"#
        );
        lab.project(&[&host]).run_with(&script, &["--ssh", back_end]).expect_statuses(&["executed-changed"; 12]);
    }
    assert_eq!(host.sh("cat /srv/* | wc -c; stat -c %U /srv/openssh-news"), "14400000\nnews");
}
