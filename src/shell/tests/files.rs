use std::os::unix::fs::PermissionsExt;

use super::super::library::Loaded;
use super::*;

fn mode(mode: u32) -> Attributes {
    Attributes { mode: Some(mode), ..Attributes::default() }
}

#[test]
fn small_and_streamed_content_arrives_exactly_in_order() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let (name, large) = ("-a b'$c\n", every_byte().repeat(8000));
        let requests = [
            host.put(name, every_byte(), None),
            host.file("folder", FileActionKind::MakeDirectory(mode(0o2750))),
            host.file("folder/large", writing(&large, None, mode(0o4711), None)),
            host.put("empty", "", None),
        ];
        assert_eq!(verdicts(&mut session, requests).await, ["Done"; 4]);
        assert_eq!(fs::read(host.path(name)).unwrap(), every_byte());
        assert_eq!(fs::read(host.path("folder/large")).unwrap(), large);
        assert_eq!([name, "folder", "folder/large"].map(|name| host.mode(name)), [0o644, 0o2750, 0o4711]);
        assert_eq!(host.names(), [name, "empty", "folder"]);
        assert_eq!(
            verdict(&mut session, host.file("folder", FileActionKind::SetAttributes(mode(0o700)))).await,
            "Done"
        );
        assert_eq!(host.mode("folder"), 0o700);
        assert!(session.take_warnings().is_empty());
    });
}

#[test]
fn a_replaced_file_keeps_its_owner_and_mode_unless_told() {
    on_each_shell(async |host| {
        let mut session = host.session();
        host.write("file", "old");
        if is_root() {
            std::os::unix::fs::chown(host.path("file"), Some(1234), Some(4321)).unwrap();
        }
        fs::set_permissions(host.path("file"), fs::Permissions::from_mode(0o4750)).unwrap();
        let before = fs::metadata(host.path("file")).unwrap();
        assert_eq!(verdict(&mut session, host.put("file", "new", Some("old"))).await, "Done");
        assert_eq!((host.read("file"), host.mode("file")), ("new".into(), 0o4750));
        assert_eq!(
            verdict(&mut session, host.file("file", writing("newer", Some("new"), mode(0o600), None))).await,
            "Done"
        );
        let after = fs::metadata(host.path("file")).unwrap();
        assert_eq!(
            (after.uid(), after.gid(), after.nlink(), host.mode("file")),
            (before.uid(), before.gid(), 1, 0o600)
        );
        assert_ne!(after.ino(), before.ino());
        assert_eq!(host.names(), ["file"]);
    });
}

#[test]
fn a_path_that_changed_since_it_was_read_is_a_conflict() {
    on_each_shell(async |host| {
        let mut session = host.session();
        host.write("file", "theirs");
        symlink("file", host.path("link")).unwrap();
        let meddle = format!("printf more >>'{}' # %s", host.path("file").display());
        for request in [
            host.put("file", "ours", Some("old")),
            host.put("file", "ours", None),
            host.put("absent", "ours", Some("old")),
            host.put("link", "ours", Some("theirs")),
            host.file("link", FileActionKind::SetAttributes(mode(0o777))),
            host.file("file", FileActionKind::Symlink { target: "x".into(), attributes: Attributes::default() }),
            host.file("file", writing("ours", Some("theirs"), Attributes::default(), Some(&meddle))),
        ] {
            assert_eq!(verdict(&mut session, request).await, "Conflict");
        }
        assert_eq!((host.read("file"), host.names()), ("theirsmore".into(), vec!["file".into(), "link".into()]));
    });
}

#[test]
fn content_that_fails_validation_is_not_installed() {
    on_each_shell(async |host| {
        let mut session = host.session();
        fs::create_dir(host.path("a b")).unwrap();
        let check = Some("test \"$(cat '%s')\" = good || { echo bad >&2; exit 5; }");
        for name in ["file.conf", "a b/file"] {
            host.write(name, "old");
            let write = |content| host.file(name, writing(content, Some("old"), Attributes::default(), check));
            let Ok(Reply::Refused(said)) = try_one(&mut session, write("bad")).await else { panic!() };
            assert_eq!((said.exit_code, said.stderr, host.read(name)), (5, "bad\n".into(), "old".into()));
            assert_eq!(verdict(&mut session, write("good")).await, "Done");
        }
        assert_eq!(host.names(), ["a b", "file.conf"]);
    });
}

#[test]
fn a_file_with_hard_links_is_written_in_place() {
    on_each_shell(async |host| {
        host.write("file", "old");
        let link = host.file("twin", FileActionKind::HardLink { target: host.path("file") });
        let write = host.file("file", writing("new", Some("old"), mode(0o640), None));
        assert_eq!(verdicts(&mut host.session(), [link, write]).await, ["Done"; 2]);
        assert_eq!((host.read("twin"), host.mode("twin"), host.names().len()), ("new".into(), 0o640, 2));
    });
}

#[test]
fn links_are_replaced_and_paths_moved_touched_and_removed() {
    on_each_shell(async |host| {
        fs::create_dir_all(host.path("one/deep")).unwrap();
        host.write("taken", "old");
        let link = |target: &str| {
            host.file("current", FileActionKind::Symlink { target: target.into(), attributes: Attributes::default() })
        };
        let requests = [
            link("one"),
            link("-two"),
            host.file("stamp", FileActionKind::Touch { mtime: Some(1_000_000_000) }),
            host.file("stamp", FileActionKind::Move { to: host.path("taken") }),
            host.file("one", FileActionKind::Move { to: host.path("two") }),
            host.file("two", FileActionKind::Remove),
        ];
        assert_eq!(verdicts(&mut host.session(), requests).await, ["Done"; 6]);
        assert_eq!(fs::read_link(host.path("current")).unwrap(), Path::new("-two"));
        assert_eq!(fs::metadata(host.path("taken")).unwrap().mtime(), 1_000_000_000);
        assert_eq!(host.names(), ["current", "taken"]);
    });
}

#[test]
fn of_writers_who_read_the_same_file_exactly_one_wins() {
    on_each_shell(async |host| {
        host.write("file", "old");
        let write =
            async |index: usize| verdict(&mut host.session(), host.put("file", index.to_string(), Some("old"))).await;
        let replies = futures_util::future::join_all((0..6).map(write)).await;
        assert_eq!(replies.iter().filter(|reply| *reply == "Conflict").count(), 5, "{replies:?}");
        assert_eq!(replies[host.read("file").parse::<usize>().unwrap()], "Done");
        assert_eq!(host.names(), ["file"]);
    });
}

#[test]
fn the_next_write_in_a_folder_sweeps_up_after_a_killed_shell() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let shell = String::from_utf8(output(&mut session, read("printf $$")).await.stdout.into()).unwrap();
        let kill = format!("kill -9 -{shell} # %s");
        let killed =
            try_one(&mut session, host.file("a", writing("x", None, Attributes::default(), Some(&kill)))).await;
        assert!(matches!(killed, Err(Error::Lost(_))) && host.names().len() == 2, "{killed:?}");
        assert_eq!(verdict(&mut session, host.put("b", "x", None)).await, "Done");
        assert_eq!(host.names(), ["b"]);
    });
}

#[test]
fn a_request_cut_at_any_byte_does_nothing() {
    on_each_shell(async |host| {
        host.write("file", "old");
        let Request::File(action) = host.put("file", "new\n} }\n", Some("old")) else { panic!() };
        let (call, mut loaded, mut library, mut request) = (
            super::super::files::call(&FileAction { undo: None, ..action }),
            Loaded::default(),
            Vec::new(),
            Vec::new(),
        );
        call.write("nonce", &mut loaded, &mut library);
        call.write("nonce", &mut loaded, &mut request);
        library.truncate(library.len() - request.len());
        for length in (0..request.len() - 1).rev().step_by(13).chain([request.len()]) {
            assert_eq!(host.read("file"), "old");
            let script = host.folder.path().join("script");
            fs::write(&script, [b"_given=\n", &library[..], &request[..length]].concat()).unwrap();
            Process::new("sh").env("PATH", &host.search_path).stdin(fs::File::open(script).unwrap()).output().unwrap();
        }
        assert_eq!((host.read("file"), host.names().len()), ("new\n} }\n".into(), 1));
    });
}
