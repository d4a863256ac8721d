//! The host's records of ownership: history, undo, guards, saved plans, damage and secrets.

use super::{block, converge, listing, script};
use crate::support::Project;

fn in_state(project: &Project, command: &str) -> String {
    project.sh(&format!("cd {} && {command}", project.state_dir().display()))
}

#[test]
fn history_lists_the_blocks() {
    let project = Project::local();
    converge(&project, &block("put 'a' put 'b'"));
    project
        .deploy(&["history", "inventory.lua"])
        .expect_ok()
        .expect_text("sites")
        .expect_text("2 resources")
        .expect_text("/out/b");
    let blocks = project.deploy(&["history", "inventory.lua", "--json"]).json()["blocks"].clone();
    assert_eq!((&blocks[0]["name"], &blocks[0]["owns"][1]["kind"]), (&"sites".into(), &"files.path".into()));
}

#[test]
fn undo_brings_a_removed_file_back_as_the_blocks_and_runs_its_handler() {
    let project = Project::local();
    let with = |body: &str| {
        let handler = "local reload = handler('reload', function() server.shell { commands = 'echo x >>' .. at '../reloads' } end)";
        script(&format!("{handler}\nowned('sites', function() {body} end)"))
    };
    converge(&project, &with("put('dir/a', { _notify = reload })"));
    converge(&project, &with(""));
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    assert_eq!((&*project.read("out/dir/a"), &*project.read("reloads")), ("dir/a", "x\nx\nx\n"));
    converge(&project, &with(""));
    assert_eq!(listing(&project), "");
}

#[test]
fn a_handler_that_a_removal_left_owed_runs_in_the_next_run() {
    let project = Project::local();
    let with = |body: &str| {
        let handler = "local reload = handler('reload', function() server.shell { commands = 'rm ' .. at 'flag' } end)";
        script(&format!("{handler}\nowned('sites', function() {body} end)"))
    };
    project.write("out/flag", "");
    converge(&project, &with("put('a', { _notify = reload })"));
    project.run(&with("")).expect_code(1);
    project.write("out/flag", "");
    converge(&project, &with(""));
    assert_eq!((&*listing(&project), &*in_state(&project, "ls owed")), ("", ""));
}

#[test]
fn a_removal_that_a_guard_reverts_is_made_again() {
    let project = Project::local();
    let guarded = |body: &str, then: &str| {
        script(&format!("guarded({{}}, function() owned('sites', function() {body} end) {then} end)"))
    };
    converge(&project, &block("put 'a'"));
    project.run(&guarded("", "put('b', { validate = 'false %s' })")).expect_code(1);
    assert_eq!(listing(&project), "a");
    converge(&project, &guarded("", ""));
    assert_eq!(listing(&project), "");
}

#[test]
fn a_block_owns_what_a_revert_leaves_and_no_more() {
    let project = Project::local();
    converge(&project, &block("put 'a'"));
    let failing = "put('a', { content = 'new' }) put 'dir/b' put('c', { validate = 'false %s' })";
    project.run(&block(&format!("guarded({{}}, function() {failing} end)"))).expect_code(1);
    project.sh("mkdir out/dir; printf dir/b >out/dir/b");
    converge(&project, &block(""));
    assert_eq!(listing(&project), "dir dir/b");
}

#[test]
fn a_saved_plan_has_its_removals_and_allows_no_others() {
    let project = Project::local();
    converge(&project, &block("put 'a' put 'b'"));
    project.plan_with(&block("put 'a'"), &["--save", "saved"]).expect_ok();
    project.run_with(&block(""), &["--plan", "saved"]).expect_code(2);
    assert_eq!(listing(&project), "a b");
    project.run_with(&block("put 'a'"), &["--plan", "saved"]).expect_ok();
    assert_eq!(listing(&project), "a");
}

#[test]
fn a_damaged_record_fails_the_host_before_any_change() {
    for (damage, code, error) in [
        ("truncate -s 40", 1, "is damaged"),
        ("truncate -s 0", 1, "is damaged"),
        (r#"sed -i 's/"format":5/"format":6/'"#, 1, "newer deploy"),
        (r#"sed -i 's/"files.path"/"files.get"/'"#, 2, "there is no kind of resource `files.get`"),
        (r#"sed -i 's/"sha256"/"_on"/'"#, 2, "cannot be used"),
    ] {
        let project = Project::local();
        converge(&project, &block("put 'a'"));
        in_state(&project, &format!("{damage} owned/*"));
        project
            .run(&script("put 'b' owned('sites', function() end)"))
            .expect_code(code)
            .expect_text(error)
            .expect_text("owned/");
        assert_eq!(listing(&project), "a");
    }
}

#[test]
fn no_secret_is_in_a_record_and_no_digest_of_one_in_a_recording() {
    let project = Project::local();
    let with = block(
        r#"local password = secret.env "PASSWORD"
        put("a", { content = password, mode = "600" })
        files.line { path = at "b", line = "key=" .. password, mode = "600" }
        files.json { path = at "c", key = "key", value = password, mode = "600" }"#,
    );
    let project = project.env("PASSWORD", "hunter2hunter2");
    converge(&project, &with);
    assert_eq!(in_state(&project, "cat owned/* | grep -c hunter2 || :"), "0");
    project.plan_with(&with, &["--record", "recording"]).expect_ok();
    assert!(!project.read("recording").contains(&project.sh("sha256sum <out/a")[..64]));
    converge(&project, &block(""));
    assert_eq!(listing(&project), "");
}
