//! What people read on the terminal.

use crate::support::Project;

#[test]
fn a_failed_command_s_output_is_shown_once_and_stays_in_the_report_s_error() {
    let run = Project::local().run(r#"server.shell { name = "Probe", commands = "echo ab''sent >&2; exit 4" }"#);
    run.expect_code(1).expect_text("error: the command exited with 4\n").expect_text("stderr | absent");
    assert_eq!(run.text().matches("absent").count(), 1, "{run}");
    assert_eq!(run.operation(0)["error"], "the command exited with 4: absent");
}

#[test]
fn a_path_in_the_label_is_not_repeated_and_a_finished_change_is_in_the_past() {
    let project = Project::local();
    project.write("out/motd", "hello").sh("chmod 644 out/motd");
    let run = project.run(r#"files.file { path = "out/motd", mode = "600" }"#);
    run.expect_text("files.file out/motd (deploy.lua:1): mode differs\n      update: mode 644 -> 600\n");
    run.expect_text("files.file out/motd (deploy.lua:1): mode differed\n");
}

#[test]
fn a_plan_or_recording_that_cannot_be_written_is_refused_before_planning() {
    let project = Project::local();
    for flag in ["--save", "--record"] {
        let plan = project.plan_with(r#"host:get(facts.server.command "touch out/read")"#, &[flag, "absent/file"]);
        plan.expect_code(2).expect_text("cannot write absent/file");
        assert!(!project.exists("out/read"));
    }
}
