//! What `plan` and `run` print and write, and their exit codes.

use std::os::unix::fs::FileTypeExt;

use crate::support::Project;

const PUT: &str =
    r#"files.put { name = "Greet", content = "hello\n", dest = host.data.out .. "/greeting", mode = "644" }"#;

#[test]
fn a_plan_shows_its_diff_and_folds_what_is_right() {
    let project = Project::local();
    project.write("out/greeting", "goodbye\n").sh("chmod 664 out/greeting");
    let script = format!("{PUT}\nfiles.directory {{ name = 'Already there', path = host.data.out }}");
    let plan = project.plan(&script);
    plan.expect_ok().expect_text("will-change  Greet (deploy.lua:1)").expect_text("664 -> 644");
    plan.expect_text("-goodbye\n").expect_text("+hello\n").expect_text("Plan: 1 will-change, 1 no-change on 1 host.");
    assert!(!plan.text().contains("Already there"), "{plan}");
    project.plan_with(&script, &["-v"]).expect_text("no-change    Already there (deploy.lua:2)");
}

#[test]
fn nothing_to_do_is_one_line() {
    let project = Project::local();
    project.run(PUT).expect_text("executed-changed    Greet (deploy.lua:1)");
    assert_eq!(project.run(PUT).text(), "Nothing to do: 1 skipped on 1 host.\n");
    assert_eq!(project.plan(PUT).text(), "Nothing to do: 1 no-change on 1 host.\n");
}

#[test]
fn a_failure_shows_where_and_why() {
    let run = Project::local().run("\nserver.shell { name = 'Build', commands = 'echo $((6 * 7)) >&2; exit 9' }");
    run.expect_code(1).expect_text("failed @local at Build (deploy.lua:2)").expect_text("echo $((6 * 7))");
    run.expect_text("exit code: 9").expect_text("stderr | 42");
}

#[test]
fn an_ignored_failure_is_shown_and_succeeds() {
    let run = Project::local().run("server.shell { commands = 'false', _ignore_errors = true }");
    run.expect_ok().expect_statuses(&["failed"]).expect_text("error (ignored)");
}

#[test]
fn drift_checks_exit_3_until_the_host_is_right() {
    let project = Project::local();
    project.plan_with(PUT, &["--exit-code", "--junit", "drift.xml"]).expect_code(3);
    assert!(project.read("drift.xml").contains(r#"type="will-change""#));
    project.run_with(PUT, &["--expect-no-change"]).expect_code(3).expect_text("--expect-no-change");
    project.plan_with(PUT, &["--exit-code"]).expect_ok();
    project.run_with(PUT, &["--expect-no-change"]).expect_ok();
}

#[test]
fn a_refused_run_still_writes_its_reports() {
    let project = Project::local();
    let run =
        project.write("deploy.lua", PUT).deploy(&["run", "inventory.lua", "--markdown", "r.md", "--junit", "r.xml"]);
    run.expect_code(2).expect_statuses(&["not-run"]).expect_text("--yes");
    assert_eq!((&run.report["exit_code"], run.report["error"].is_string()), (&2.into(), true));
    assert!(project.read("r.md").contains("refused") && project.read("r.xml").contains(r#"errors="1""#));
    assert!(!project.exists("out/greeting"));
}

#[test]
fn a_report_on_stdout_is_all_that_stdout_holds() {
    let run = Project::local().run_with(&format!("print('hi')\n{PUT}"), &["--report", "-"]);
    assert_eq!(run.json()["summary"], serde_json::json!({ "executed-changed": 1 }));
    assert_eq!(run.stderr.matches("@local: hi\n").count(), 1, "{run}");
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_any_change() {
    let project = Project::local();
    project.run_with(PUT, &["--report", "missing/r.json"]).expect_code(2).expect_text("missing/r.json");
    project.run_with(PUT, &["--junit", "out"]).expect_code(2).expect_text("folder");
    project.run_with(PUT, &["--junit", "r", "--markdown", "./r"]).expect_code(2).expect_text("its own file");
    assert!(!project.exists("out/greeting"));
}

#[test]
fn a_report_goes_through_a_link_or_pipe_without_replacing_it() {
    let project = Project::local();
    project.write("deploy.lua", PUT).write("real.md", "old");
    let command = "ln -s real.md link.md; mkfifo pipe; cat pipe > piped.json &";
    project.sh(&format!("{command} '{}' plan inventory.lua --markdown link.md --report pipe; wait", Project::BINARY));
    assert!(project.path("link.md").is_symlink() && project.read("real.md").contains("Greet"));
    assert!(
        project.path("pipe").metadata().unwrap().file_type().is_fifo() && project.read("piped.json").contains("Greet")
    );
}

#[test]
fn a_closed_pipe_neither_panics_nor_stops_the_run() {
    let project = Project::local();
    project.write("deploy.lua", format!("server.shell {{ commands = 'true' }}\n{PUT}"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.program(Project::BINARY);
    let output = command.args(["run", "inventory.lua", "--yes"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(0), ""));
    assert_eq!(project.read("out/greeting"), "hello\n");
}

#[test]
fn colour_can_be_forced_and_no_color_wins() {
    let forced = Project::local().env("CLICOLOR_FORCE", "1");
    forced.plan(PUT).expect_text("\x1b[32m+hello");
    forced.env("NO_COLOR", "1").plan(PUT).expect_no_text("\x1b");
    Project::local().plan(PUT).expect_no_text("\x1b");
}

#[test]
fn controls_and_secrets_from_a_host_reach_no_output() {
    let project = Project::local().env("TOKEN", "tq7\"<&>");
    project.write("out/greeting", "\x1b]0;title\x07 \u{9b}2J \u{202e}\n").sh("chmod 644 out/greeting");
    let fail = r#"server.shell { name = "a\27[2J", commands = 'cat out/x; printf "%s \\033[1m" "$T"; false', _env = { T = secret.env "TOKEN" } }"#;
    let run =
        project.run_with(&format!("warn('\\27c')\n{PUT}\n{fail}"), &["-vv", "--junit", "r.xml", "--markdown", "r.md"]);
    run.expect_code(1).expect_text(r"-\x1b]0;title\x07 \u{9b}2J \u{202e}").expect_text(r"(secret) \x1b[1m");
    for output in [run.text(), run.raw_report.clone(), project.read("r.xml"), project.read("r.md")] {
        assert!(!output.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']) && !output.contains("tq7"), "{output:?}");
    }
}

#[test]
fn a_report_has_every_diff_of_a_large_tree_after_its_source_has_gone_and_with_no_temporary_folder() {
    for temporary in ["tmp", "absent"] {
        let project = Project::local();
        let text = |n: usize| format!("line of file {n} {}\n", "x".repeat(500)).repeat(100);
        (0..8).for_each(|n| _ = project.write(format!("tree/{n}"), text(n)));
        project.sh("mkdir tmp; chmod 644 tree/*");
        let folder = project.path(temporary);
        let project = project.env("TMPDIR", folder);
        let run = project
            .run(r#"files.sync { src = "tree", dest = "out" } files.directory { path = "tree", present = false }"#);
        for n in 0..8 {
            let added = String::from_iter(text(n).lines().map(|line| format!("+{line}\n")));
            let diff = format!("--- /dev/null\n+++ out/{n}\n@@ -0,0 +1,100 @@\n{added}");
            assert!(run.expect_ok().operation(0)["changes"][n]["diff"] == diff, "{n} with {temporary}");
        }
        assert_eq!(project.sh("ls -A tmp"), "");
    }
}
