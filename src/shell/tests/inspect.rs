use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

const ODD_NAMES: [&[u8]; 7] =
    [b"plain", b"-a b'c", b"new\nstat: line\n", b"back\\slash", b"c\rr", b"\xff:\xc3\xa9", b".*"];

type Found = HashMap<PathBuf, Result<Option<std::sync::Arc<Node>>, String>>;

async fn inspect(host: &Host, paths: impl IntoIterator<Item = PathBuf>, detail: Detail, tree: bool) -> Found {
    let queries = paths.into_iter().map(|path| PathQuery { path: path.into(), detail, tree }).collect();
    match try_one(&mut host.session(), Request::Inspect(queries)).await {
        Ok(Reply::Nodes(nodes)) => nodes.into_iter().map(|(path, node)| (path.to_path_buf(), node)).collect(),
        other => panic!("{other:?}"),
    }
}

fn node<'a>(found: &'a Found, path: &Path) -> &'a Node {
    found[path].as_ref().unwrap().as_ref().unwrap()
}

#[test]
fn odd_names_are_read_exactly_alone_and_in_a_tree() {
    on_each_shell(async |host| {
        fs::create_dir_all(host.path("top/sub")).unwrap();
        let paths = ODD_NAMES.map(|name| host.path("top/sub").join(OsStr::from_bytes(name)));
        for (path, name) in paths.iter().zip(ODD_NAMES) {
            fs::write(path, [name, &every_byte()].concat()).unwrap();
        }
        symlink("a\nb\n", host.path("top/link")).unwrap();
        for detail in [Detail::Stat, Detail::Hash, Detail::Content] {
            let alone = inspect(host, paths.iter().cloned().chain([host.path("top/link")]), detail, false).await;
            let tree = inspect(host, [host.path("top/")], detail, true).await;
            assert_eq!(tree.len(), paths.len() + 3);
            assert_eq!(node(&tree, &host.path("top")).unreadable, None);
            for found in [alone, tree] {
                assert_eq!(node(&found, &host.path("top/link")).target, Some("a\nb\n".into()));
                for path in &paths {
                    let (node, content) = (node(&found, path), fs::read(path).unwrap());
                    assert_eq!((node.kind, node.size, &node.unreadable), (Kind::File, content.len() as u64, &None));
                    assert_eq!(node.sha256, (detail >= Detail::Hash).then(|| Digest::of(&content)), "{path:?}");
                    assert_eq!(node.content, (detail == Detail::Content).then(|| content.into()));
                }
            }
        }
    });
}

#[test]
fn absent_differs_from_unreadable_and_a_fifo_is_not_read() {
    on_each_shell(async |host| {
        host.write("file", "");
        symlink("loop", host.path("loop")).unwrap();
        assert!(Process::new("mkfifo").arg(host.path("fifo")).status().unwrap().success());
        let absent: Vec<_> =
            ODD_NAMES.iter().map(|name| host.path(OsStr::from_bytes(name))).chain([host.path("file/x")]).collect();
        let others = ["loop/x", "fifo", "nul\0"].map(|name| host.path(name));
        for detail in [Detail::Hash, Detail::Content] {
            let found = inspect(host, absent.iter().chain(&others).cloned(), detail, true).await;
            assert!(absent.iter().all(|path| found[path] == Ok(None)), "{found:?}");
            assert_eq!(found[&others[0]], Err("Too many levels of symbolic links".to_owned()));
            assert_eq!(node(&found, &others[1]).kind, Kind::Other);
            assert!(found[&others[2]].is_err());
        }
    });
}

#[test]
fn more_paths_than_fit_one_command_are_all_answered() {
    on_each_shell(async |host| {
        let paths: Vec<_> = (0..700).map(|index| host.path(format!("{index:0200}"))).collect();
        paths.iter().step_by(2).for_each(|path| fs::write(path, "x").unwrap());
        let found = inspect(host, paths.clone(), Detail::Hash, false).await;
        for (index, path) in paths.iter().enumerate() {
            let hash = found[path].clone().unwrap().and_then(|node| node.sha256);
            assert_eq!(hash, (index % 2 == 0).then(|| Digest::of("x")));
        }
    });
}

#[test]
fn a_fetched_file_arrives_whole_or_not_at_all() {
    on_each_shell(async |host| {
        let (mut session, content) = (host.session(), every_byte().repeat(4000));
        host.write("source", &content);
        let fetch = |name| Request::Fetch { path: host.path(name), to: host.path("copies/copy"), is_private: false };
        assert_eq!(verdicts(&mut session, [fetch("source"), read(":")]).await, ["Done", "exit 0"]);
        assert!(verdict(&mut session, fetch("absent")).await.starts_with("refused"));
        assert_eq!(fs::read(host.path("copies/copy")).unwrap(), content);
        assert_eq!(names_in(&host.path("copies")), ["copy"]);
    });
}

#[test]
fn files_that_are_read_together_are_told_apart_whatever_they_hold() {
    on_each_shell(async |host| {
        let header = format!("\n==> {} <==\n", host.path("1").display());
        let contents = [header.into_bytes(), Vec::new(), b"\n\n==> /dev/null <==\n".to_vec(), every_byte()];
        let paths = ["0", "1", "2", "3"].map(|name| host.path(name));
        paths.iter().zip(&contents).for_each(|(path, content)| fs::write(path, content).unwrap());
        let found = inspect(host, paths.iter().cloned().chain(["/proc/version".into()]), Detail::Content, false).await;
        assert_eq!(paths.map(|path| node(&found, &path).content.clone().unwrap().to_vec()), contents);
        assert_eq!(node(&found, Path::new("/proc/version")).content, Some(fs::read("/proc/version").unwrap().into()));
    });
}
