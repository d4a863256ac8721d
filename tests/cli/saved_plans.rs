//! `plan --save` and `run --plan`.

use crate::support::{Project, Run};

const SCRIPT: &str = r#"
files.put { name = "Motd", src = "motd", dest = host.data.out .. "/motd", mode = "644" }
files.put { name = "Token", content = secret.env "TOKEN", dest = host.data.out .. "/token", mode = "600" }
server.shell { name = "Mark", commands = "touch marked", _chdir = host.data.out, _env = { LEVEL = host.data.level or "1" } }
"#;

fn planned() -> Project {
    let project = Project::local().env("TOKEN", "tq7-first");
    project.write("motd", "new\n").write("out/motd", "old\n").sh("chmod 644 out/motd");
    project.plan_with(SCRIPT, &["--save", "saved.plan"]).expect_ok();
    project
}

fn apply(project: &Project, script: &str) -> Run {
    project.run_with(script, &["--plan", "saved.plan"])
}

#[track_caller]
fn assert_refused(project: &Project, script: &str, why: &str) {
    apply(project, script).expect_code(2).expect_text(why).expect_no_text("tq7");
    assert!(!project.exists("out/token") && !project.exists("out/marked"));
}

#[test]
fn a_saved_plan_runs_once_and_holds_no_secret() {
    let project = planned();
    assert!(!project.read("saved.plan").contains("tq7"));
    apply(&project, SCRIPT).expect_ok().expect_statuses(&["executed-changed"; 3]);
    assert_eq!(project.read("out/token"), "tq7-first");
    apply(&project, SCRIPT).expect_code(2).expect_text("no longer planned");
}

#[test]
fn drift_that_leaves_the_plan_the_same_is_accepted() {
    let project = planned();
    project.write("out/unrelated", "x").sh("touch -t 200101010000 out/motd");
    let script = format!("-- Every line moves.\nfiles.directory {{ path = host.data.out }}\n{SCRIPT}");
    apply(&project, &script).expect_ok();
    assert_eq!(project.read("out/motd"), "new\n");
}

#[test]
fn an_edit_is_accepted_after_drift_that_its_diff_does_not_reach() {
    let project = Project::local();
    let script = r#"files.line { path = host.data.out .. "/conf", line = "a = 2", match = "^a =" }"#;
    project.write("out/conf", "a = 1\nb\nc\nd\ne\n").sh("chmod 644 out/conf");
    project.plan_with(script, &["--save", "saved.plan"]).expect_ok();
    apply(project.write("out/conf", "a = 1\nb\nc\nd\ne\nadded\n"), script).expect_ok();
    assert_eq!(project.read("out/conf"), "a = 2\nb\nc\nd\ne\nadded\n");
}

#[test]
fn a_changed_script_is_refused() {
    let project = planned();
    assert_refused(&project, &SCRIPT.replace("touch marked", "touch marked other"), "`Mark` (deploy.lua:4)");
    assert_refused(&project, &SCRIPT.replace("600", "640"), "`Token` (deploy.lua:3)");
    assert_refused(&project, &format!("{SCRIPT}server.shell {{ name = 'More', commands = 'true' }}"), "`More`");
}

#[test]
fn a_changed_source_file_is_refused() {
    assert_refused(planned().write("motd", "NEW\n"), SCRIPT, "`Motd`");
}

#[test]
fn changed_inventory_data_is_refused_even_where_no_plan_shows_it() {
    let project = planned();
    project.write("inventory.lua", project.read("inventory.lua").replace("out =", "level = '2', out ="));
    assert_refused(&project, SCRIPT, "`Mark`");
}

#[test]
fn a_host_that_moved_is_refused() {
    assert_refused(planned().write("out/motd", "OLD\n"), SCRIPT, "`Motd`");
}

#[test]
fn a_changed_secret_is_refused() {
    assert_refused(&planned().env("TOKEN", "tq7-other"), SCRIPT, "`Token`");
}

#[test]
fn a_private_file_that_moved_is_refused_although_its_diff_is_hidden() {
    let project = Project::local();
    let script = r#"files.put { content = "new", dest = host.data.out .. "/private" }"#;
    project.write("out/private", "one").sh("chmod 600 out/private");
    project.plan_with(script, &["--save", "saved.plan"]).expect_ok();
    let hash = project.sh("sha256sum out/private");
    assert!(!project.read("saved.plan").contains(&hash[..12]), "{}", project.read("saved.plan"));
    assert_refused(project.write("out/private", "two"), script, "stale");
}

#[test]
fn a_bad_file_gets_a_clear_refusal() {
    let project = planned();
    let good = project.read("saved.plan");
    let cases = [
        (good[..good.len() / 2].to_owned(), "is truncated"),
        (good.replace("\"Mark\"", "\"Other\""), "was edited"),
        (good.replace("\"salt\"", "\"note\": 1, \"salt\""), "was edited"),
        (good.replace("\"format\": 2", "\"format\": 3"), "newer"),
        (project.plan(SCRIPT).raw_report, "is not a saved plan"),
        ("PK\x03\x04".to_owned(), "is not a saved plan"),
    ];
    for (text, why) in cases {
        assert_refused(project.write("saved.plan", text), SCRIPT, why);
    }
    project.sh("rm saved.plan");
    assert_refused(&project, SCRIPT, "cannot read the saved plan");
}

#[test]
fn a_plan_that_ends_early_is_not_saved() {
    let project = Project::local();
    let script = "local id = server.shell { commands = 'echo 1' }\nif id.stdout == '1' then warn('one') end";
    project.plan_with(script, &["--save", "saved.plan"]).expect_code(2).expect_text("ends early");
    assert!(!project.exists("saved.plan"));
}

#[test]
fn a_format_1_plan_still_runs() {
    let project = Project::local().env("TOKEN", "tq7-fixture");
    project.copy_from("tests/fixtures/format-1/saved-plan");
    project.write("out/motd", "old\n").write("out/token", "old").sh("chmod 644 out/motd; chmod 600 out/token");
    project.deploy(&["run", "inventory.lua", "--yes", "--plan", "saved.plan"]).expect_ok();
    assert_eq!(project.read("out/token"), "tq7-fixture");
}

#[test]
fn a_step_that_shows_no_changes_is_held_to_its_arguments() {
    let project = Project::local();
    let script = "server.shell { commands = 'true' }
        files.put { src = 'motd', dest = host.data.out .. '/motd', user = 'not-yet' }";
    let plan = project.write("motd", "one").plan_with(script, &["--save", "saved.plan"]);
    plan.expect_statuses(&["will-change", "may-change"]);
    apply(project.write("motd", "two"), script).expect_code(2).expect_text("a difference in its arguments");

    project.write("moved/motd", "one").write("moved/deploy.lua", script);
    let moved = project.deploy(&["run", "inventory.lua", "moved/deploy.lua", "--yes", "--plan", "saved.plan"]);
    moved.expect_code(1).expect_no_text("stale");
}

#[test]
fn another_idea_of_failure_is_refused() {
    let project = planned();
    for argument in ["_success_exit_codes = { 0, 3 }", "_ignore_errors = true", "_timeout = 5"] {
        assert_refused(&project, &SCRIPT.replace("commands =", &format!("{argument}, commands =")), "is different");
    }
}

#[test]
fn a_change_without_its_safeguards_is_refused() {
    for (block, old, new, why) in [
        ("stage('s', { serial = 1 },", "serial = 1", "serial = 2", "its stage's `serial`"),
        ("stage('s', { max_fail = 0 },", "max_fail = 0", "", "its stage's `max_fail`"),
        ("guarded({ revert = 'true' },", "'true'", "'false'", "its guarded block"),
    ] {
        let (project, script) =
            (Project::local().env("TOKEN", "tq7-first"), format!("{block} function() {SCRIPT} end)"));
        project.write("motd", "new\n").plan_with(&script, &["--save", "saved.plan"]).expect_ok();
        assert_refused(&project, &script.replace(old, new), why);
        apply(&project, &script).expect_ok();
    }
}

const RESCUED: &str = "local restart = handler('restart', function() files.file { path = 'out/restarted' } end)
    local function roll_back() files.put { dest = 'out/db', content = 'whole', _notify = restart } end
    local has_failed = false
    try(function() server.shell { commands = 'echo half > out/db; false' } end, {
      rescue = function(message) has_failed = true warn(message) roll_back() end,
      always = function() files.file { path = has_failed and 'out/alarm' or 'out/tidied' } end })";

#[test]
fn rescue_always_and_their_handlers_run_under_a_saved_plan() {
    let project = Project::local();
    let plan = project.plan_with(RESCUED, &["--save", "saved.plan"]);
    plan.expect_ok().expect_text("out/tidied").expect_no_text("warning:");
    apply(&project, &format!("-- Every line moves.\n{RESCUED}")).expect_ok();
    assert_eq!(project.read("out/db"), "whole");
    assert!(project.exists("out/alarm") && project.exists("out/restarted"));
}

#[test]
fn a_rescue_that_changed_since_the_plan_is_refused() {
    let project = Project::local();
    project.plan_with(RESCUED, &["--save", "saved.plan"]).expect_ok();
    for (old, new) in [("'whole'", "'other'"), ("out/restarted", "out/other"), ("warn(message)", "roll_back()")] {
        apply(&project, &RESCUED.replace(old, new)).expect_code(2).expect_text("a `rescue` or an `always`");
    }
    assert!(!project.exists("out/db"));
}

#[test]
fn a_rescue_that_needs_the_host_or_the_real_failure_can_be_saved() {
    for start in [
        "host:get(facts.server.command 'touch out/read')",
        "local _ = #message:match 'exited'",
        "repeat until server.shell { commands = 'printf up' }.stdout == 'up'",
    ] {
        let (project, script) = (Project::local(), RESCUED.replace("warn(message)", start));
        project.plan_with(&script, &["--save", "saved.plan"]).expect_ok();
        assert!(!project.exists("out/read"));
        apply(&project, &script).expect_ok();
        assert_eq!(project.read("out/db"), "whole");
    }
}

#[test]
fn an_unlisted_change_is_cleaned_up_after_and_still_fails_the_host() {
    for (more, below) in [("", ""), ("", "files.file { path = 'out/below' }"), ("_ignore_errors = true", "")] {
        let project = Project::local();
        let script = format!(
            "try(function()
              server.shell {{ commands = 'touch out/flag' }}
              if host:get(facts.files.stat 'out/flag') then files.file {{ path = 'out/unlisted', {more} }} end
              files.file {{ path = 'out/rest' }}
            end, {{
              rescue = function() files.file {{ path = 'out/rescued' }} end,
              always = function() files.file {{ path = 'out/tidied' }} end }})
            {below}"
        );
        project.plan_with(&script, &["--save", "saved.plan"]).expect_ok();
        apply(&project, &script).expect_code(1).expect_text("does not list this change");
        assert_eq!(project.sh("ls out"), "flag\nrescued\ntidied");
    }
}

#[test]
fn a_format_2_plan_still_runs() {
    let project = Project::local();
    project.copy_from("tests/fixtures/format-2/saved-plan");
    project.deploy(&["run", "inventory.lua", "--yes", "--plan", "saved.plan"]).expect_ok();
    assert!(project.exists("out/rescued"));
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let project = planned();
    for flags in [
        &["plan", "inventory.lua", "--save", "deploy.lua"][..],
        &["plan", "inventory.lua", "--report", "./inventory.lua"],
        &["plan", "inventory.lua", "--save", "saved.plan", "--record", "saved.plan"],
        &["run", "inventory.lua", "--plan", "saved.plan", "--junit", "saved.plan"],
        &["plan", "inventory.lua", "--data-file", "saved.plan", "--report", "saved.plan"],
        &["undo", "inventory.lua", "--report", "inventory.lua"],
    ] {
        project.deploy(flags).expect_code(2).expect_text("would replace");
    }
    assert_eq!(project.read("deploy.lua"), SCRIPT);
    apply(&project, SCRIPT).expect_ok();
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_any_guard_runs() {
    let project = Project::local();
    project.write("deploy.lua", "server.shell { commands = 'true', unless = 'touch guarded' }");
    for flag in ["--save", "--record", "--report"] {
        project.deploy(&["plan", "inventory.lua", flag, "absent/file"]).expect_code(2).expect_text("cannot write");
    }
    assert!(!project.exists("guarded"));
}
