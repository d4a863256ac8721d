use super::*;

async fn records(session: &mut ShellSession) -> Vec<Record> {
    match try_one(session, Request::ReadRecords).await {
        Ok(Reply::Records(records)) => records,
        other => panic!("{other:?}"),
    }
}

fn owed(handler: &str) -> Record {
    Record::Handler(OwedHandler { handler: handler.to_owned(), ..OwedHandler::default() })
}

fn listed_job() -> Job {
    Job { key: "a key".to_owned(), label: "a note".to_owned(), ..Job::default() }
}

fn job(text: &str) -> Command {
    Command { job: Some(listed_job().into()), ..command(text) }
}

async fn kill_claimant(claim: &Path) {
    let text = fs::read_link(claim).unwrap().display().to_string();
    let pid = rustix::process::Pid::from_raw(text.split(' ').nth(1).unwrap().parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    let status = || fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero()));
    eventually(|| status().ok().is_none_or(|status| status.contains(") Z "))).await;
}

#[test]
fn records_outlive_the_run_and_reading_writes_nothing() {
    on_each_shell(async |host| {
        assert_eq!(records(&mut host.session()).await, []);
        assert!(!host.state().exists());
        let mut names = vec![owed("../reload\n'it'"), owed("restart")];
        names.sort_by_key(Record::name);
        let requests = [Request::WriteRecords(names.clone()), Request::WriteRecords(names.clone())];
        assert_eq!(verdicts(&mut host.session(), requests).await, ["Done"; 2]);
        let mut session = host.session_of("two");
        assert_eq!(records(&mut session).await, names);
        assert_eq!(verdict(&mut session, Request::DeleteRecords(names[..1].into())).await, "Done");
        assert_eq!(records(&mut session).await, names[1..]);
        assert_eq!(fs::metadata(host.state()).unwrap().mode() & 0o777, 0o700);
    });
}

#[test]
fn a_newer_record_or_a_damaged_lock_is_reported_with_its_path() {
    on_each_shell(async |host| {
        let mut session = host.session();
        verdict(&mut session, Request::WriteRecords(vec![owed("restart")])).await;
        let file = host.state().join("owed").join(names_in(&host.state().join("owed")).remove(0));
        fs::write(&file, r#"{"format":99}"#).unwrap();
        let said = verdict(&mut session, Request::ReadRecords).await;
        assert!(said.contains(file.to_str().unwrap()) && said.contains("newer"), "{said}");
        fs::write(host.state().join("lock"), "junk").unwrap();
        assert!(verdict(&mut session, Request::Lock).await.contains("state/lock is damaged"));
    });
}

#[test]
fn a_lock_keeps_other_runs_out_until_its_last_connection_closes() {
    on_each_shell(async |host| {
        let (mut first, mut second, mut other) = (host.session(), host.session(), host.session_of("two"));
        assert_eq!(verdicts(&mut first, [Request::Lock, Request::Lock]).await, ["Done"; 2]);
        assert_eq!(verdict(&mut second, Request::Lock).await, "Done");
        for holder in [&mut first, &mut second] {
            holder.login_again();
            assert_eq!(verdict(holder, run("true")).await, "exit 0");
            let replies = verdicts(&mut other, [Request::Lock, run(">changed")]).await;
            assert!(
                replies[0].starts_with("Held") && replies[0].contains("since 2") && replies[1] == "NotRun",
                "{replies:?}"
            );
            holder.close().await;
        }
        assert!(names_in(&host.state()).is_empty() && host.names().is_empty());
    });
}

#[test]
fn of_runs_that_find_a_stale_lock_exactly_one_wins() {
    on_each_shell(async |host| {
        let mut dead = host.session();
        assert_eq!(verdict(&mut dead, Request::Lock).await, "Done");
        kill_claimant(&host.state().join("lock")).await;
        let mut sessions: Vec<_> = (0..6).map(|index| host.session_of(&index.to_string())).collect();
        let replies =
            futures_util::future::join_all(sessions.iter_mut().map(|session| verdict(session, Request::Lock))).await;
        assert_eq!(replies.iter().filter(|reply| *reply == "Done").count(), 1, "{replies:?}");
        assert!(verdict(&mut dead, run(">changed")).await.contains("another run took the lock"));
        assert!(host.names().is_empty());
    });
}

#[test]
fn a_job_outlives_its_session_frees_the_lock_and_runs_once() {
    on_each_shell(async |host| {
        let mut first = host.session();
        let text = "echo run >>runs; until [ -e go ]; do sleep 0.05; done; cat; printf %s \"$KEY\" >&2; exit 3";
        let command =
            Command { env: vec![("KEY".to_owned(), "hunter2".into())], stdin: Some("input".into()), ..job(text) };
        tokio::select! {
            replies = verdicts(&mut first, [Request::Lock, Request::Run(command.into())]) => panic!("{replies:?}"),
            () = host.wait_for("runs") => drop(first),
        }
        eventually(|| !host.state().join("lock").is_symlink()).await;
        let files = walkdir::WalkDir::new(host.state()).into_iter().flatten();
        assert!(files.filter_map(|file| fs::read_to_string(file.path()).ok()).all(|text| !text.contains("hunter2")));
        let mut second = host.session_of("two");
        assert_eq!(records(&mut second).await, [Record::Job(listed_job())]);
        host.write("go", "");
        for _ in 0..2 {
            let seen = output(&mut second, Request::Run(job("echo again >>runs").into())).await;
            assert_eq!((seen.stdout, seen.stderr, seen.exit_code), ("input".into(), "hunter2".into(), 3));
        }
        assert_eq!(host.read("runs"), "run\n");
        assert_eq!(verdict(&mut second, Request::DeleteRecords(vec![Record::Job(listed_job())])).await, "Done");
        assert!(names_in(&host.state().join("jobs")).is_empty());
    });
}

#[test]
fn a_killed_job_has_an_unknown_outcome_and_is_not_started_again() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let kill = async {
            host.wait_for("runs").await;
            kill_claimant(&host.state().join("jobs").join(super::super::call::short_hash("a key")).join("started"))
                .await;
            host.write("go", "");
        };
        let request =
            Request::Run(job("echo run >>runs; while [ -e runs ] && [ ! -e go ]; do sleep 0.05; done").into());
        let (said, ()) = tokio::join!(verdict(&mut session, request.clone()), kill);
        assert!(said.contains("outcome is unknown"), "{said}");
        assert_eq!(verdict(&mut session, request).await, said);
        assert_eq!(host.read("runs"), "run\n");
    });
}

#[test]
fn only_the_last_few_runs_keep_backups() {
    on_each_shell(async |host| {
        host.write("file", "0");
        for run in 1..=7 {
            let put = host.put("file", run.to_string(), Some(&(run - 1).to_string()));
            assert_eq!(verdict(&mut host.session_of(&run.to_string()), put).await, "Done");
        }
        assert_eq!(names_in(&host.state().join("undo")), ["run-3", "run-4", "run-5", "run-6", "run-7", "runs"]);
        let mut session = host.session_of("8");
        let runs = session.list_runs().await.unwrap();
        let journal = session.read_journal(runs.last().unwrap()).await.unwrap();
        let [journal::Entry { before: journal::Before::Kept(backup), .. }] = &journal.entries[..] else { panic!() };
        assert_eq!(fs::read_to_string(backup).unwrap(), "6");
    });
}

#[test]
fn a_backup_that_cannot_be_kept_stops_the_change() {
    on_each_shell(async |host| {
        let mut session = host.session();
        host.write("file", "old");
        fs::write(host.state(), "").unwrap();
        let said = verdict(&mut session, host.put("file", "new", Some("old"))).await;
        assert!(said.contains("`_undo = false`"), "{said}");
        assert_eq!((host.read("file"), host.names().len()), ("old".into(), 1));
    });
}
