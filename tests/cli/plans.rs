//! What a plan knows, what it says that it cannot, and that the run keeps its word.

use crate::support::Project;

const UNKNOWN: &str = "server.shell { commands = 'true', _changed_if = function() return false end }";

#[test]
fn later_steps_see_earlier_ones() {
    let project = Project::local();
    let script = r#"
      files.directory { path = "out/d" }
      files.link { path = "out/l", target = "d" }
      files.put { dest = "out/l/f", content = "a\n", create_remote_dir = false }
      files.line { path = "out/d/f", line = "b" }
      files.line { path = "out/l/f", line = "b" }
      files.put { dest = "out/copy", content = host:get(facts.files.content "out/d/f") }
      files.directory { path = "out/d", present = false }
      files.file { path = "out/l/f", present = false }"#;
    let plan = project.plan(script);
    let planned = [
        "will-change",
        "will-change",
        "will-change",
        "will-change",
        "no-change",
        "will-change",
        "will-change",
        "no-change",
    ];
    plan.expect_ok().expect_statuses(&planned);
    assert!(plan.operation(3)["changes"][0]["diff"].as_str().unwrap().ends_with(" a\n+b\n"));
    assert_eq!(project.sh("ls -A out"), "");
    let executed = planned.map(|status| if status == "no-change" { "skipped" } else { "executed-changed" });
    project.run(script).expect_ok().expect_statuses(&executed);
    assert_eq!(project.read("out/copy"), "a\nb\n");
}

#[test]
fn a_missing_precondition_waits_on_a_command_that_could_supply_it() {
    let project = Project::local();
    let edit = "files.line { path = 'out/conf', line = 'x', create = false }";
    project.plan(edit).expect_code(1).expect_statuses(&["failed"]);
    let script = format!("server.shell {{ commands = 'touch out/conf' }}\n{edit}");
    let plan = project.plan(&script);
    plan.expect_ok().expect_statuses(&["will-change", "may-change"]);
    assert!(plan.operation(1)["reason"].as_str().unwrap().contains("deploy.lua:1"));
    project.run(&script).expect_ok();
    assert_eq!(project.read("out/conf"), "x\n");
}

#[test]
fn what_a_branch_on_an_unknown_guards_may_change() {
    let script = format!(
        "local r = {UNKNOWN}\nif r.changed then files.file {{ path = 'out/a' }} else files.file {{ path = 'out/b' }} end\n\
         files.file {{ path = 'out/c' }}\nfiles.file {{ path = 'out/a' }}"
    );
    let project = Project::local();
    let plan = project.plan(&script);
    plan.expect_statuses(&["may-change", "may-change", "may-change", "will-change", "may-change"]);
    assert_eq!(plan.operation(1)["reason"], "waits on deploy.lua:1");
    project.run(&script).expect_ok().expect_no_text("unplanned");
}

#[test]
fn twenty_branches_cost_at_most_twice_the_round_trips_of_none() {
    let project = Project::local();
    let script = |condition: &str| {
        format!(
            "for n = 1, 20 do\nlocal r = {UNKNOWN}\nif {condition} then files.file {{ path = 'out/a' .. n }} else files.file {{ path = 'out/b' .. n }} end\nend"
        )
    };
    let (plain, branching) = (project.plan(&script("true")), project.plan(&script("r.changed")));
    assert!(
        branching.round_trips() <= 2 * plain.round_trips(),
        "{} and {}",
        branching.round_trips(),
        plain.round_trips()
    );
    branching.expect_statuses(&["may-change"; 60]).expect_text("may be incomplete");
}

#[test]
fn a_plan_runs_nothing_of_the_users_in_a_branch_that_it_does_not_take() {
    let project = Project::local();
    project.write("out/there", "");
    let script = r#"if files.file({ path = "out/there" }).changed then
      server.shell { commands = "true", unless = "touch out/guard" }
      controller.output { "touch", "out/program" }
    end"#;
    project.plan(script).expect_ok().expect_statuses(&["no-change"]);
    assert!(!project.exists("out/guard") && !project.exists("out/program"));
}

#[test]
fn a_plan_ends_where_the_script_reads_what_only_execution_gives() {
    let project = Project::local();
    let script = "local r = server.shell { commands = 'echo a', _changed_if = function() end }\nfiles.put { dest = 'out/a', content = r.stdout }";
    project
        .plan_with(script, &["--exit-code"])
        .expect_code(3)
        .expect_statuses(&["may-change"])
        .expect_text("the plan ends at deploy.lua:2");
    let run = project.run(script);
    assert_eq!(run.expect_ok().operation(1)["unplanned"], true);
    assert_eq!(project.read("out/a"), "a\n");
}

#[test]
fn a_run_says_where_it_departs_from_its_plan() {
    let project = Project::local();
    project.write("out/right", "");
    let script = "server.shell { commands = 'rm out/right; touch out/wrong' }\nfiles.file { path = 'out/right' }\nfiles.file { path = 'out/wrong' }";
    project
        .plan(script)
        .expect_statuses(&["will-change", "no-change", "will-change"])
        .expect_text("checked again after deploy.lua:1");
    let run = project.run(script);
    run.expect_statuses(&["executed-changed", "executed-changed", "skipped"]);
    assert_eq!(run.operation(1)["unplanned"], true);
    assert_eq!(run.operation(2)["departure"], "planned as will-change, but deploy.lua:1 ran in between");
}

#[test]
fn operations_that_undo_each_other_are_named() {
    let project = Project::local();
    let agreeing = "files.put { dest = 'out/a', content = 'a\\n' }\nfiles.file { path = 'out/a', mode = '600' }";
    project.plan(agreeing).expect_no_text("undo each other");
    let fighting = format!("{agreeing}\nfiles.line {{ path = 'out/a', line = 'b' }}");
    for _ in 0..2 {
        project.run(&fighting).expect_ok().expect_text("deploy.lua:1 and deploy.lua:3 undo each other");
    }
}

#[test]
fn create_only_leaves_an_attribute_to_others() {
    let project = Project::local();
    let script = "files.put { dest = 'out/a', content = 'first', mode = '600', _create_only = 'content' }";
    project.run(script).expect_ok();
    project.sh("printf edited > out/a; chmod 644 out/a");
    project.run(script).expect_statuses(&["executed-changed"]);
    assert_eq!(project.sh("cat out/a; stat -c %a out/a").trim(), "edited600");
    project.run(script).expect_statuses(&["skipped"]);
}

#[test]
fn private_binary_and_large_files_show_no_diff() {
    let project = Project::local();
    let script = r#"
      files.put { dest = "out/private", content = "private text", mode = "600" }
      files.put { dest = "out/shown", content = "shown text", mode = "600", _diff = true }
      files.put { dest = "out/binary", content = "\0\1" }
      files.put { dest = "out/large", content = ("line\n"):rep(200000) }"#;
    let plan = project.plan(script);
    plan.expect_no_text("private text")
        .expect_text("+shown text")
        .expect_text("2 bytes, sha256")
        .expect_text("1000000 bytes");
}

#[test]
fn a_guard_below_a_change_is_said_to_be_checked_again() {
    let project = Project::local();
    project.write("out/flag", "");
    let script = "files.file { path = host.data.out .. '/flag', present = false }
        server.shell { commands = 'touch flag', unless = 'test -e flag', _chdir = host.data.out }";
    let plan = project.plan_with(script, &["--save", "saved.plan"]);
    plan.expect_statuses(&["will-change", "no-change"]).expect_text("checked again after deploy.lua:1");
    let run = project.run_with(script, &["--plan", "saved.plan"]);
    run.expect_ok().expect_text("planned as no-change, but deploy.lua:1 ran in between");

    let script = script.replace("flag", "other").replace("false", "true");
    project.plan(&script).expect_text("`unless` failed; checked again after deploy.lua:1");
    project.run(&script).expect_text("planned as will-change, but deploy.lua:1 ran in between");
}

#[test]
fn a_timeout_bounds_a_guard() {
    let script = "server.shell { commands = 'true', unless = 'sleep 1000', _timeout = 0.2 }";
    Project::local().plan(script).expect_code(1).expect_statuses(&["failed"]).expect_text("timed out after 0.2 s");
}

#[test]
fn a_timeout_bounds_a_fact() {
    let project = Project::local();
    project.write(
        "facts/acme/slow.lua",
        "return fact { command = function() return sh 'sleep 1000' end, parse = function() return true end }",
    );
    let plan = project.plan("with({ _timeout = 0.2 }, function() host:get(facts.acme.slow()) end)");
    plan.expect_code(1).expect_text("timed out after 0.2 s");
}

#[test]
fn a_call_that_an_unknown_result_shapes_shows_both_ways() {
    let project = Project::local();
    let script = "local probe = server.shell { commands = 'true', _changed_if = function() return false end }
        files.put { dest = host.data.out .. '/file', mode = '644', content = probe.changed and 'one' or 'two' }";
    let plan = project.plan_with(script, &["--save", "saved.plan"]);
    plan.expect_statuses(&["may-change"; 2]).expect_text("+one").expect_text("+two");
    project.run_with(&script.replace("two", "three"), &["--plan", "saved.plan"]).expect_code(2);
    project.run_with(script, &["--plan", "saved.plan"]).expect_ok().expect_text("`_changed_if` said no");
}

#[test]
fn a_replacement_shows_what_it_replaces() {
    let project = Project::local();
    project.write("out/entry", "");
    let script =
        "files.link { path = host.data.out .. '/entry', target = 'other', force = true, force_backup = false }";
    project.plan(script).expect_text("type file -> link");
}

#[test]
fn a_name_in_place_of_a_fact_gets_advice() {
    let script = "server.shell { commands = 'true', _refresh = { 'files' } }";
    Project::local().plan(script).expect_code(2).expect_text("holds the string \"files\"; write facts.");
}

#[test]
fn a_key_that_a_command_makes_can_be_used_in_the_first_run() {
    let make = "server.shell { commands = 'printf k > out/key', creates = 'out/key' }";
    for content in [
        "host:get(facts.files.content 'out/key')",
        "'' .. host:get(facts.files.content 'out/key')",
        "host:get(facts.files.content 'out/key'):lower()",
        "host:get(facts.server.command 'cat out/key')",
    ] {
        let (project, put) = (Project::local(), format!("files.put {{ dest = 'out/conf', content = {content} }}"));
        assert_ne!(project.plan(&put).code, Some(0), "nothing above could make the key");
        let script = format!("{make}\n{put}");
        project.plan(&script).expect_ok().expect_text("the plan ends at deploy.lua:2");
        project.run(&script).expect_ok();
        assert_eq!(project.read("out/conf"), "k");
    }
    let mistake =
        format!("{make}\nhost:get(facts.files.content 'out/key')\nfiles.file {{ path = 'x', present = 'no' }}");
    Project::local().run(&mistake).expect_code(2);
}

#[test]
fn a_script_error_below_an_absent_fact_refuses_the_run() {
    let project = Project::local();
    let script = r#"server.shell { commands = "touch out/stopped" }
      local legacy = host:get(facts.files.stat "out/legacy.conf")
      if legacy then warn "an old configuration is left" end
      local tls = true
      files.put { dest = "out/conf", content = "tls=" .. tls }"#;
    project.run(script).expect_code(2).expect_text("deploy.lua:5").expect_text("concatenate a boolean");
    assert!(!project.exists("out/stopped"));
}

#[test]
fn an_error_that_does_not_come_from_the_absent_fact_refuses_the_run_wherever_it_is() {
    for mistake in [
        "assert(host.data.port, 'set a port')",
        "if legacy ~= false or host.name == 'other' then warn 'left' end error 'stop'",
        "files.file { path = 'out/x', _notify = handler('h', function() files.put { dst = 'x' } end) }",
        "print(files.directory { path = 'out' }.stdout) undefined()",
        "files.file { path = 'out/x' } print(host:get(facts.files.stat 'out/x').size) undefined()",
    ] {
        let project = Project::local();
        let script = format!(
            "pcall(require, 'optional') files.file {{ path = 'out/first' }} server.shell {{ commands = 'true' }}\n\
             local legacy = host:get(facts.files.stat 'out/legacy.conf')\n{mistake}"
        );
        project.run(&script).expect_code(2).expect_text("deploy.lua:3");
        assert!(!project.exists("out/first"), "{mistake}");
    }
}

#[test]
fn a_script_may_expect_a_command_to_make_one_file_and_not_another() {
    let script = r#"server.shell { commands = "touch out/done" }
      local done, failed = host:get(facts.files.stat "out/done"), host:get(facts.files.stat "out/failed")
      assert(done and not failed, "the installer failed")"#;
    Project::local().run(script).expect_ok().expect_statuses(&["executed-changed"]);
}

#[test]
fn a_script_may_use_a_file_that_a_command_above_makes() {
    for usage in [
        "tostring(version(made))",
        "assert(made)",
        "made .. ''",
        "made:match '.*'",
        "made or error 'nothing was made'",
        "type(made) == 'string' and made or nil .. ''",
        "made == '1.2.3' and made or error 'another version'",
        "assert('1.2.3' == made) and made",
        "({ ['1.2.3'] = '1.2.' })[made] .. 3",
        "assert(rawequal('1.2.3', made)) and made",
        "(pcall(version, made) and {} or nil).none or made",
    ] {
        let project = Project::local();
        let script = format!(
            r#"server.shell {{ commands = "printf 1.2.3 > out/made", creates = "out/made" }}
            local made = host:get(facts.files.content "out/made")
            files.put {{ dest = "out/copy", content = ({usage}) }}"#
        );
        project.plan(&script).expect_ok().expect_text("the plan ends at deploy.lua:2").expect_text("deploy.lua:3");
        project.run(&script).expect_ok();
        assert_eq!(project.read("out/copy"), "1.2.3", "{usage}");
    }
}
