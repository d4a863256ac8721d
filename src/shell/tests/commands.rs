use super::*;

#[test]
fn many_reads_take_one_round_trip_and_cannot_disturb_each_other() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let rude = ["cat", "exit 3", "if", "cd /; umask 077; X=1", "set -e; false; echo no"].map(read);
        let replies = verdicts(&mut session, rude.into_iter().chain((0..300).map(|_| read("printf %0999d 0")))).await;
        assert_eq!(
            [&replies[0], &replies[1], &replies[3], &replies[4], &replies[304]],
            ["exit 0", "exit 3", "exit 0", "exit 1", "exit 0"]
        );
        assert_eq!(session.round_trips(), 1);
        let seen = output(&mut session, read("printf %s \"${X-}$LC_ALL\"; umask; printf oops >&2")).await;
        assert_eq!((&seen.stdout[..], &seen.stderr[..]), (&b"C0022\n"[..], &b"oops"[..]));
        let account = session.accounts()[&Identity::Login].clone();
        assert_eq!(
            (account.uid, account.umask, account.cwd),
            (rustix::process::getuid().as_raw(), 0o22, host.path(""))
        );
    });
}

#[test]
fn arguments_variables_and_input_arrive_exactly() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let odd = "-a b'c\"$(d)`e`\\\n\té*";
        fs::create_dir(host.path(odd)).unwrap();
        let words = ["sh", "-c", "printf '%s|%s' \"$1\" \"$ODD\"; cat >input; printf e >&2; exit 7", "sh", odd];
        let mut command = Command::new(Body::Argv(words.map(Into::into).into()));
        (command.env, command.chdir) = (vec![("ODD".to_owned(), odd.into())], Some(odd.into()));
        command.stdin = Some(every_byte().into());
        let seen = output(&mut session, Request::Run(command.into())).await;
        assert_eq!((seen.stdout, seen.stderr, seen.exit_code), (format!("{odd}|{odd}").into(), "e".into(), 7));
        assert_eq!(fs::read(host.path(odd).join("input")).unwrap(), every_byte());
    });
}

#[test]
fn a_script_too_long_for_an_argument_runs() {
    on_each_shell(async |host| {
        let script = format!("#{}\necho '$long'", "x".repeat(140_000));
        assert_eq!(output(&mut host.session(), run(&script)).await.stdout, "$long\n");
    });
}

#[test]
fn a_failed_change_stops_later_changes_but_not_reads() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let tolerated = Request::Run(Command { success_codes: vec![0, 2], ..command("exit 2") }.into());
        let requests = [
            tolerated,
            run("exit 2"),
            run(">a"),
            host.put("b", "", None),
            host.put("c", vec![0; 1 << 20], None),
            read(":"),
        ];
        assert_eq!(
            verdicts(&mut session, requests).await,
            ["exit 2", "exit 2", "NotRun", "NotRun", "NotRun", "exit 0"]
        );
        assert_eq!(verdicts(&mut session, [run("echo \0"), run(">a")]).await[1], "NotRun");
        assert!(host.names().is_empty());
        assert_eq!(verdict(&mut session, run("true")).await, "exit 0");
    });
}

#[test]
fn a_daemon_neither_holds_up_nor_pollutes_answers_and_lives_on() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let daemon = "(until [ -e go ]; do sleep 0.05; done; echo late; echo late >&2; echo 1 >alive) & printf early";
        assert_eq!(output(&mut session, run(daemon)).await.stdout, "early");
        let next = output(&mut session, run(">go; until [ -e alive ]; do sleep 0.05; done")).await;
        assert_eq!((next.stdout.len(), next.stderr.len()), (0, 0));
    });
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let stubborn = command("sh -c 'trap \"\" TERM; echo $$ >child; sleep 600' & sleep 600");
        let timed =
            |command, seconds| Request::Run(Command { timeout: Some(Duration::from_secs(seconds)), ..command }.into());
        assert!(output(&mut session, timed(stubborn, 1)).await.timed_out);
        eventually(|| !host.path("child").exists() || !host.is_running("child")).await;
        let prompt = output(&mut session, timed(command("exit 124"), 600)).await;
        assert_eq!((prompt.exit_code, prompt.timed_out, prompt.stderr.len()), (124, false, 0));
    });
}

#[test]
fn an_abort_ends_the_command_and_starts_nothing_more() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let requests = [run("true"), run("trap 'exit 0' TERM; sleep 600 & echo $! >child; wait"), run(">next")];
        let interrupt = async {
            host.wait_for("child").await;
            host.abort.send_replace(true);
        };
        let (replies, ()) = tokio::join!(verdicts(&mut session, requests), interrupt);
        assert_eq!(replies[1..], ["Aborted", "Aborted"]);
        eventually(|| !host.is_running("child")).await;
        assert_eq!(host.names(), ["child"]);
    });
}

#[tokio::test]
async fn a_command_that_prints_for_ever_is_ended() {
    let host = Host::new("sh").unwrap();
    let mut session = host.session();
    for flood in ["yes $(printf %0999d 0)", "cat /dev/zero"] {
        let error = try_one(&mut session, run(&format!("echo $$ >pid; exec {flood}"))).await.unwrap_err();
        assert!(error.to_string().contains("printed more than"), "{error}");
        eventually(|| !host.is_running("pid")).await;
    }
    assert_eq!(verdict(&mut session, run("true")).await, "exit 0");
}

#[test]
fn a_killed_shell_loses_its_request_and_the_next_exchange_starts_another() {
    on_each_shell(async |host| {
        let mut session = host.session();
        let replies = try_all(&mut session, [read("kill -9 $$"), run(">next")]).await;
        assert!(matches!(replies[..], [Err(Error::Lost(_)), Err(Error::Lost(_))]), "{replies:?}");
        assert_eq!(verdict(&mut session, run("true")).await, "exit 0");
        assert!(host.names().is_empty());
    });
}

#[test]
fn a_first_word_is_never_an_assignment_or_a_keyword() {
    let shown = |words: &[&'static str]| Body::Argv(words.iter().map(|word| (*word).into()).collect()).to_string();
    assert_eq!(shown(&["A=b", "--x=y", "if", "", "it's"]), r"'A=b' --x=y 'if' '' 'it'\''s'");
}
