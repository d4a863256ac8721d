//! Planning against recorded facts.

use crate::support::Project;

const SCRIPT: &str = r#"
  files.line { path = "out/conf", line = "os=" .. host:get(facts.server.os()).id }
  files.put { dest = "out/same", content = "same" }
  files.put { dest = "out/token", content = secret.env "TOKEN" }
  files.line { path = "out/private", line = "x" }
"#;

fn recorded() -> Project {
    let project = Project::local().env("TOKEN", "new-token");
    project.write("out/conf", "kept\n").write("out/same", "same").write("out/token", "old-token");
    project.write("out/private", "private text\n").sh("chmod 644 out/*; chmod 600 out/private");
    project.plan_with(SCRIPT, &["--record", "facts.json"]).expect_ok();
    project
}

#[test]
fn a_replay_gives_the_same_diff_with_no_host_and_no_secret() {
    let project = recorded();
    let live = project.plan(SCRIPT);
    project.sh("rm -r out");
    let replayed = project.env("TOKEN", "").plan_with(SCRIPT, &["--replay", "facts.json"]);
    replayed.expect_ok().expect_statuses(&["will-change", "no-change", "may-change", "may-change"]);
    assert_eq!(replayed.operation(0)["changes"], live.operation(0)["changes"]);
    assert_eq!(replayed.round_trips(), 0);
}

#[test]
fn a_changed_script_gets_a_diff_of_a_file_that_was_right() {
    let replayed =
        recorded().plan_with(r#"files.put { dest = "out/same", content = "new" }"#, &["--replay", "facts.json"]);
    replayed.expect_statuses(&["will-change"]).expect_text("-same").expect_text("+new");
}

#[test]
fn a_recording_holds_neither_text_nor_hash_of_secret_and_private_files() {
    let project = recorded();
    let recording = project.read("facts.json");
    let hashes = project.sh("sha256sum out/token out/private | cut -c1-64");
    for hidden in ["new-token", "old-token", "private text"].into_iter().chain(hashes.lines()) {
        assert!(!recording.contains(hidden), "{hidden} is in {recording}");
    }
}

#[test]
fn a_recording_holds_no_text_of_a_file_whose_diff_is_hidden() {
    let project = Project::local();
    project.write("out/licence", "unshown text").sh("chmod 644 out/licence");
    let script = r#"files.put { dest = "out/licence", content = "other", _diff = false }"#;
    project.plan_with(script, &["--record", "facts.json"]).expect_ok();
    assert!(!project.read("facts.json").contains("unshown text"));
}

#[test]
fn what_was_not_recorded_may_change_or_ends_the_plan() {
    let script = "files.file { path = 'out/new' }\nfiles.put { dest = 'out/same', content = 'same' }\nhost:get(facts.server.command 'date')";
    recorded()
        .plan_with(script, &["--replay", "facts.json"])
        .expect_ok()
        .expect_statuses(&["may-change", "no-change"])
        .expect_text("not recorded")
        .expect_text("the plan ends at deploy.lua:3");
}

#[test]
fn a_foreign_or_newer_recording_is_refused() {
    let project = recorded();
    project
        .write("newer.json", project.read("facts.json").replace("\"format\": 1", "\"format\": 2"))
        .write("other.json", "{}");
    project.plan_with(SCRIPT, &["--replay", "newer.json"]).expect_code(2).expect_text("newer deploy");
    project.plan_with(SCRIPT, &["--replay", "other.json"]).expect_code(2).expect_text("not a recording");
}
