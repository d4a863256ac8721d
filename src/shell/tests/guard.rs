use super::*;

/// A session that has changed a path of each kind under a guard.
async fn change_under_guard(host: &Host, within: u64) -> ShellSession {
    fs::create_dir_all(host.path("tree/deep")).unwrap();
    fs::create_dir(host.path("folder")).unwrap();
    host.write("file\n", "old");
    symlink("old", host.path("link")).unwrap();
    let mut session = host.session();
    let revert = command("cat file? >reverted");
    session.begin_guard(GuardTerms {
        identity: Identity::Login,
        within: Duration::from_secs(within),
        revert,
        ssh_port: None,
    });
    let requests = [
        host.put("file\n", "new", Some("old")),
        host.put("file\n", "newer", Some("new")),
        host.file("made", FileActionKind::MakeDirectory(Attributes::default())),
        host.put("made/file", "new", None),
        host.file("tree", FileActionKind::Move { to: host.path("moved") }),
        host.file("folder", FileActionKind::SetAttributes(Attributes { mode: Some(0o711), ..Attributes::default() })),
        host.file("link", FileActionKind::Symlink { target: "new".into(), attributes: Attributes::default() }),
    ];
    assert_eq!(verdicts(&mut session, requests).await, ["Done"; 7]);
    session
}

fn assert_reverted(host: &Host) {
    assert_eq!(host.names(), ["file\n", "folder", "link", "reverted", "tree"]);
    assert_eq!((host.read("reverted"), fs::read_link(host.path("link")).unwrap()), ("old".into(), "old".into()));
    assert!(host.path("tree/deep").is_dir() && host.mode("folder") == host.mode("tree"));
}

#[test]
fn an_abandoned_block_is_restored_and_then_reverted() {
    on_each_shell(async |host| {
        let ending = change_under_guard(host, 600).await.abandon_guard().await;
        assert_eq!(ending.unwrap(), "the host restored the block's files and ran `revert`");
        assert_reverted(host);
        assert!(names_in(&host.state().join("guards")).is_empty());
    });
}

#[tokio::test]
async fn a_confirmed_block_stays() {
    let host = Host::new("sh").unwrap();
    assert_eq!(change_under_guard(&host, 600).await.confirm_guard().await, Ok(()));
    assert_eq!(host.read("file\n"), "newer");
    assert!(names_in(&host.state().join("guards")).is_empty());
}

#[tokio::test]
async fn the_next_run_reads_only_after_a_dead_runs_block_is_reverted() {
    let host = Host::new("sh").unwrap();
    drop(change_under_guard(&host, 5).await);
    let guard = host.state().join("guards").join(names_in(&host.state().join("guards")).remove(0));
    host.write("../pid", fs::read_link(guard.join("run")).unwrap().to_str().unwrap().split(' ').nth(1).unwrap());
    eventually(|| !host.is_running("../pid")).await;
    assert!(try_one(&mut host.session_of("two"), Request::ReadRecords).await.is_ok());
    assert_reverted(&host);
}
