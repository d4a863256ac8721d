//! What an operation that fails says of the changes that it had made.

use serde_json::json;

use crate::support::Project;

fn in_out(script: &str) -> String {
    format!("with({{ _chdir = host.data.out }}, function() {script} end)")
}

#[test]
fn folders_made_for_a_refused_file_are_reported() {
    let project = Project::local();
    let script = in_out("files.put { dest = 'new/file', content = 'x', validate = 'false %s', _ignore_errors = true }");
    let run = project.run_with(&script, &["--expect-no-change"]);
    run.expect_code(3).expect_statuses(&["failed"]).expect_text("type directory");
    let changes = run.operation(0)["changes"].as_array().unwrap();
    assert!(changes.iter().all(|change| change["after"]["type"] == "directory"), "{run}");
    assert!(changes.last().unwrap()["target"].as_str().unwrap().ends_with("new"), "{run}");

    let again = project.run_with(&script, &["--expect-no-change"]);
    assert_eq!(again.expect_ok().operation(0)["changes"], json!([]));
}

#[test]
fn only_the_attributes_that_came_right_are_reported() {
    let project = Project::local();
    project.write(
        "operations/acme/pair.lua",
        r#"return operation {
          observe = function() return { a = fs.lookup "a", b = fs.lookup "b" } end,
          plan = function(_, seen)
            local after = { a = not seen.a.type and "made" or nil, b = not seen.b.type and "made" or nil }
            if next(after) then
              return change.update { target = "pair", after = after, run = { sh "touch a", sh "false" } }
            end
          end,
        }"#,
    );
    project.write("out/other", "");
    let run = project.run(&in_out("print('changed:', acme.pair { _ignore_errors = true }.changed)"));
    run.expect_statuses(&["failed"]).expect_text("changed:  true");
    let done = json!([{ "action": "update", "target": "pair", "before": null, "after": { "a": "made" } }]);
    assert_eq!(run.operation(0)["changes"], done);
}

#[test]
fn a_watch_sees_what_a_failed_command_changed() {
    let project = Project::local();
    project.write("out/file", "old");
    let script = in_out("server.shell { commands = 'echo new > file; false', _watch = facts.files.sha256 'file' }");
    assert_eq!(project.run(&script).expect_code(1).operation(0)["changes"][0]["action"], "run");
    assert_eq!(project.run(&script).expect_code(1).operation(0)["changes"], json!([]));
}

#[test]
fn a_watch_spans_all_tries() {
    let project = Project::local();
    project.write("out/other", "");
    let script = in_out(
        "server.shell { commands = 'test -e file || { echo x > file; false; }', _watch = facts.files.sha256 'file', \
         _retries = 1, _retry_delay = 0 }",
    );
    project.run(&script).expect_statuses(&["executed-changed"]).expect_text("what it watches is different");
    project.run(&script).expect_statuses(&["executed-unchanged"]).expect_text("what it watches is the same");
}

const RESTART: &str =
    "local restart = handler('restart', function() server.shell { commands = 'echo >> out/restarts' } end)";

#[test]
fn what_was_done_before_a_conflict_counts_as_a_change() {
    // The validator stands for another writer, who puts the same content there first.
    let put =
        "files.put { dest = 'out/new/file', content = 'x', validate = 'cat %s > out/new/file', _notify = restart }";
    for rest in ["", "files.file { path = 'out/later' }"] {
        let project = Project::local();
        let run = project.run(&format!("{RESTART}\n{put}\n{rest}"));
        assert_eq!(run.expect_ok().statuses()[0], "executed-changed", "{run}");
        assert_eq!(run.operation(0)["changes"][0]["after"]["type"], "directory", "{run}");
        assert!(project.exists("out/restarts") && project.exists("out/later") != rest.is_empty());
    }
}

#[test]
fn a_change_that_cannot_be_looked_at_again_leaves_its_handler_owed() {
    let project = Project::local();
    project.write(
        "operations/acme/touch.lua",
        r#"return operation {
          observe = function() return { said = facts.server.command "test ! -e out/touched" } end,
          plan = function() return change.update { run = sh "touch out/touched" } end,
        }"#,
    );
    project.run(&format!("{RESTART}\nacme.touch {{ _notify = restart }}")).expect_code(1).expect_text("still owes");
    project.run(RESTART).expect_ok();
    assert_eq!(project.read("out/restarts"), "\n");
}

#[test]
fn a_change_by_an_earlier_try_is_not_forgotten() {
    let said = "commands = 'test -e out/done && echo ready || { touch out/done; echo made; }', \
        _changed_if = function(out) return out.stdout == 'made\\n' end, \
        _until = function(out) return out.stdout == 'ready\\n' end";
    for arguments in [said, "commands = 'touch out/done; false', creates = 'out/done', _retries = 1"] {
        let project = Project::local();
        let script = format!("{RESTART}\nserver.shell {{ {arguments}, _retry_delay = 0, _notify = restart }}");
        project.run(&script).expect_ok().expect_statuses(&["executed-changed"; 2]);
    }
}
