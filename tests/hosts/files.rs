//! What conformance cases cannot show of the file operations: other writers, round trips and the controller's side.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::lab::Lab;

crate::host_tests![
    an_edit_keeps_what_another_writer_adds_meanwhile,
    a_full_disk_leaves_edited_copied_and_downloaded_files_whole,
    an_unchanged_tree_takes_the_same_round_trips_whatever_its_size,
    download_headers_reach_the_server_and_no_process_list,
    get_fetches_only_what_differs_to_where_the_script_says,
    a_copy_and_a_sync_are_undone,
];

fn an_edit_keeps_what_another_writer_adds_meanwhile(lab: &Lab) {
    // The validation holds the edit between its read and its swap.
    let held = r#"path = "/srv/f", validate = "touch /tmp/held; until test -e /tmp/go; do sleep 0.05; done; : %s""#;
    let edits = [
        (r#"line { line = "mine","#, "a\n", "echo theirs >>f", "a\ntheirs\nmine\n"),
        (r#"block { content = "mine", marker = "{mark}","#, "", "echo theirs >>f", "theirs\nBEGIN\nmine\nEND\n"),
        (r#"ini { key = "b", value = 2,"#, "a=0\n", "sed -i s/0/1/ f", "a=1\nb=2\n"),
        (r#"json { key = "b", value = 2,"#, r#"{"a":0}"#, "sed -i s/0/1/ f", r#"{"a":1,"b":2}"#),
    ];
    for host in [lab.debian(), lab.busybox()] {
        let project = lab.project(&[&host]);
        for (edit, old, other_writer, both) in edits {
            host.sh("mkdir -p /srv; rm -f /tmp/held /tmp/go");
            host.write("/srv/f", old);
            let mut running = project.start_run(&format!("files.{edit} {held} }}"), &[]);
            running.wait_until("the edit is under way", |_| host.exists("/tmp/held"));
            host.sh(&format!("cd /srv; {other_writer}; touch /tmp/go"));
            running.wait().expect_ok().expect_statuses(&["executed-changed"]);
            assert_eq!(host.read("/srv/f"), both);
        }
    }
}

fn a_full_disk_leaves_edited_copied_and_downloaded_files_whole(lab: &Lab) {
    let http = lab.http();
    let url = http.put("/big", vec![b'x'; 400_000]);
    let script = format!(
        r#"with({{ _ignore_errors = true }}, function()
             files.block {{ path = "/srv/file", content = ("x"):rep(400000) }}
             files.copy {{ src = "/tmp/big", dest = "/srv/file", overwrite = true }}
             files.move {{ src = "/tmp/big", dest = "/srv/file", overwrite = true }}
             files.move {{ src = "/tmp/big", dest = "/srv/new" }}
             files.sync {{ src = "tree", dest = "/srv" }}
             files.download {{ src = "{url}", dest = "/srv/file", force = true }}
           end)"#
    );
    for host in [lab.debian(), lab.busybox()] {
        host.sh("mkdir -p /srv; mount -t tmpfs -o size=256k none /srv; echo old >/srv/file");
        host.write("/tmp/big", "x".repeat(400_000));
        let project = lab.project(&[&host]);
        project.write("tree/file", "x".repeat(400_000));
        project.run(&script).expect_statuses(&["failed"; 6]);
        assert_eq!(host.sh("ls -A /srv; cat /srv/file; wc -c </tmp/big"), "file\nold\n400000");
    }
}

fn an_unchanged_tree_takes_the_same_round_trips_whatever_its_size(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]);
    let [few, many] = [1, 50].map(|folders| {
        let fill = format!(
            "umask 022; for d in $(seq {folders}); do mkdir -p tree/$d; for f in $(seq 100); do echo $d $f >tree/$d/$f; done; done"
        );
        project.sh(&fill);
        host.sh(&format!("cd /srv; {fill}"));
        let run = project.run(r#"files.sync { src = "tree", dest = "/srv/tree", delete = true }"#);
        run.expect_ok().expect_statuses(&["skipped"]).round_trips()
    });
    assert!(few <= 4 && many == few, "{few} and {many} round trips");
}

fn download_headers_reach_the_server_and_no_process_list(lab: &Lab) {
    const TOKEN: &str = r#"hush-hush "$x\ y"#;
    let host = lab.host().layer("downloads").boot();
    let project = lab.project(&[&host]).env("TOKEN", TOKEN);
    for tool in ["curl", "wget"] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = format!(
            r#"files.download {{ src = "http://{}/f?hush-query", dest = "/srv/{tool}", headers = {{ ["X-Token"] = secret.env "TOKEN" }} }}"#,
            server.local_addr().unwrap()
        );
        let mut running = project.start_run(&script, &["-vv"]);
        server.set_nonblocking(true).unwrap();
        let accepted = std::cell::OnceCell::new();
        running.wait_until("the host asks", |_| server.accept().is_ok_and(|(stream, _)| accepted.set(stream).is_ok()));
        let mut stream = accepted.into_inner().unwrap();
        let head: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert!(head.contains(&format!("X-Token: {TOKEN}")), "{head:?}");
        let processes = host.sh("ps axww");
        assert!(processes.contains(&format!("{tool} -")) && !processes.contains("hush"), "{processes}");
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nbody").unwrap();
        running.wait().expect_ok().expect_no_text("hush");
        assert_eq!(host.read(&format!("/srv/{tool}")), "body");
        host.sh("rm -f /usr/bin/curl");
    }
}

fn get_fetches_only_what_differs_to_where_the_script_says(lab: &Lab) {
    for host in [lab.debian(), lab.busybox()] {
        host.sh("mkdir -p /srv; cd /srv; printf 'a\\0b' >other-name; chmod 600 other-name; ln -s other-name asked");
        let project = lab.project(&[&host]);
        let script = r#"files.get { src = "/srv/asked", dest = "got/" }"#.repeat(2);
        project.plan(&script).expect_statuses(&["will-change", "no-change"]);
        assert!(!project.exists("got"));
        project.run(&script).expect_ok().expect_statuses(&["executed-changed", "skipped"]);
        assert_eq!(project.sh("ls -A got; stat -c %a got/asked").trim(), "asked\n600");
        assert_eq!(fs::read(project.path("got/asked")).unwrap(), b"a\0b");
        project.run(&script).expect_statuses(&["skipped"; 2]);

        let forced = r#"files.get { src = "/srv/asked", dest = "got", force = true }"#;
        project.run(forced).expect_statuses(&["executed-unchanged"]);
        host.sh("printf new >/srv/asked");
        project.run(forced).expect_statuses(&["executed-changed"]);
        for src in ["/srv", "/srv/absent"] {
            project.run(&format!(r#"files.get {{ src = "{src}", dest = "got/asked" }}"#)).expect_code(1);
        }
        assert_eq!(project.read("got/asked"), "new");

        host.sh("cd /srv; mkdir -m 700 closed; echo a >closed/hidden; echo a >open; chmod 644 open closed/hidden");
        let both =
            "for _, src in ipairs { '/srv/open', '/srv/closed/hidden' } do files.get { src = src, dest = 'got' } end";
        project.run(both).expect_ok();
        assert_eq!(project.sh("find got -type f -perm -004").trim(), "got/open");
    }
}

fn a_copy_and_a_sync_are_undone(lab: &Lab) {
    let host = lab.debian();
    host.sh("cd /srv; mkdir tree; echo old | tee copy tree/file >tree/extra; echo new >source");
    let state = || host.sh("cd /srv; grep -r . | sort");
    let (before, project) = (state(), lab.project(&[&host]));
    project.write("tree/file", "new").write("tree/sub/added", "new");
    let script = r#"files.sync { src = "tree", dest = "/srv/tree", delete = true }
                    files.copy { src = "/srv/source", dest = "/srv/copy", overwrite = true }"#;
    project.run(script).expect_statuses(&["executed-changed"; 2]);
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!(state(), before);
}
