//! The one rule: what each status means, and that it was observed.

use crate::support::Project;

/// A flag kept in a file, by a project's own operation and fact. `works = false` makes the command lie.
fn with_flag_operation() -> Project {
    let project = Project::local();
    project.write(
        "facts/acme/flag.lua",
        r#"return fact {
          args = { { "path", name = "path", required = true } },
          command = function(path) return sh('echo >> "$1.reads"; cat "$1" 2>/dev/null || true', path) end,
          parse = function(out) return out.stdout == "on" end,
        }"#,
    );
    project.write(
        "operations/acme/flag.lua",
        r#"return operation {
          args = { path = { "path", required = true }, works = { "boolean", default = true } },
          observe = function(args) return { on = facts.acme.flag(args.path) } end,
          plan = function(args, seen)
            if not seen.on then
              local run = args.works and sh('printf on > "$1"', args.path) or { "true" }
              return change.update { target = "flag", before = false, after = true, run = run, expect = { on = true }, stale = {} }
            end
          end,
        }"#,
    );
    project
}

#[test]
fn an_expectation_reaches_the_facts_that_it_is_about_and_no_others() {
    let project = Project::local();
    project.write(
        "facts/acme/unit.lua",
        r#"return fact {
          args = { { "string", name = "name", required = true } },
          command = function() return { "true" } end,
          parse = function(_, name)
            return { id = name:gsub("alias", "a"), needs = { name == "b" and "a" or "z" }, idle = name == "c", marks = 0 }
          end,
        }"#,
    );
    project.write(
        "operations/acme/mark.lua",
        r#"local function update(unit) return merge(unit, { marks = unit.marks + 1 }) end
        return operation {
          args = { about = { "table", required = true } },
          plan = function(args)
            local expect = { [facts.acme.unit] = { about = args.about, update = update } }
            return change.run { run = { "true" }, expect = expect, stale = {} }
          end,
        }"#,
    );
    let script = r#"
      local function marks()
        local counts = {}
        for index, name in ipairs { "a", "alias", "b", "c" } do counts[index] = host:get(facts.acme.unit(name)).marks end
        return table.concat(counts)
      end
      for _, step in ipairs { { "alias", "0100" }, { "a", "1210" }, { { id = "a" }, "2310" }, { "idle", "2311" } } do
        acme.mark { about = { step[1] } }
        assert(marks() == step[2], marks())
      end"#;
    project.plan(script).expect_ok().expect_statuses(&["will-change"; 4]);
    project.plan("acme.mark { about = { true } }").expect_code(2).expect_text("a list of names and ids");
}

#[test]
fn a_projects_own_operation_changes_once_and_sees_its_own_plan() {
    let project = with_flag_operation();
    let script = "acme.flag { path = 'out/flag' }\nacme.flag { path = 'out/flag' }";
    project.plan(script).expect_ok().expect_statuses(&["will-change", "no-change"]);
    assert!(!project.exists("out/flag"));
    let run = project.run(script);
    run.expect_ok().expect_statuses(&["executed-changed", "skipped"]);
    assert_eq!(run.operation(0)["refreshed"], serde_json::json!(["acme.flag"]));
    assert_eq!(run.operation(0)["source"], "deploy.lua:1");
    project.run(script).expect_statuses(&["skipped", "skipped"]);
}

#[test]
fn a_command_that_exits_0_and_leaves_the_host_wrong_fails() {
    let project = with_flag_operation();
    let run = project.run("acme.flag { path = 'out/flag', works = false }\nfiles.file { path = 'out/later' }");
    run.expect_code(1).expect_statuses(&["failed", "not-run"]).expect_text("still wrong");
    assert!(!project.exists("out/later"));
}

#[test]
fn a_failure_shows_the_line_the_command_its_code_and_its_output() {
    let run = Project::local().run("\nserver.shell { commands = { 'echo why >&2; exit 7', 'touch out/never' } }");
    run.expect_code(1).expect_text("deploy.lua:2").expect_text("exit 7").expect_text("why");
    assert_eq!(run.operation(0)["failure"]["exit_code"], 7);
}

#[test]
fn results_hold_what_really_happened() {
    let project = Project::local();
    let script = r#"
      local r = server.shell { commands = "cat; echo $A >&2; pwd; exit 3", _stdin = "in\n", _env = { A = "a b" },
                               _chdir = host.data.out, _success_exit_codes = { 0, 3 } }
      files.put { dest = "out/seen", content = table.concat({ r.status, r.stdout, r.stderr, r.exit_code }, "|") }"#;
    project.run(script).expect_ok();
    assert_eq!(project.read("out/seen"), format!("executed-changed|in\n{}\n|a b\n|3", project.path("out").display()));
}

#[test]
fn changed_if_and_watch_decide_between_changed_and_unchanged() {
    let project = Project::local();
    let script = r#"
      server.shell { commands = "echo same", _changed_if = function(out) return out.stdout ~= "same\n" end }
      server.shell { commands = "echo new", _changed_if = function(out) return out.stdout ~= "same\n" end }
      server.shell { commands = "echo 1 > out/w", _watch = { facts.files.sha256("out/w") } }
      server.shell { commands = "echo 1 > out/w", _watch = facts.files.sha256("out/w") }"#;
    project.plan_with(script, &["--exit-code"]).expect_ok().expect_statuses(&["may-change"; 4]);
    project.run(script).expect_statuses(&[
        "executed-unchanged",
        "executed-changed",
        "executed-changed",
        "executed-unchanged",
    ]);
}

#[test]
fn guards_skip_a_command_and_see_the_steps_above() {
    let project = Project::local();
    let script = r#"
      files.file { path = "out/a" }
      server.shell { commands = "false", creates = "out/a" }
      server.shell { commands = "false", removes = "out/b" }
      server.shell { commands = "false", unless = "test -e a", _chdir = "out" }
      server.shell { commands = "false", _if = function() end }"#;
    project.run(script).expect_ok().expect_statuses(&["executed-changed", "skipped", "skipped", "skipped", "skipped"]);
}

#[test]
fn a_change_makes_stale_only_what_it_can_affect() {
    let project = with_flag_operation();
    let script = r#"
      local function note(name) files.put { dest = "out/" .. name, content = tostring(host:get(facts.acme.flag "out/flag")) } end
      note "first"
      server.shell { commands = "printf on > out/flag", _refresh = { facts.files.stat "out/other" } }
      note "not-refreshed"
      host:refresh(facts.acme)
      note "refreshed"
      server.shell { commands = "printf off > out/flag" }
      note "after-a-command""#;
    let run = project.run(script);
    run.expect_ok();
    let seen =
        ["first", "not-refreshed", "refreshed", "after-a-command"].map(|name| project.read(format!("out/{name}")));
    assert_eq!(seen, ["false", "false", "true", "false"]);
    assert_eq!(run.operation(1)["refreshed"], serde_json::json!(["files.stat"]));
}

#[test]
fn a_fact_that_cannot_be_read_is_never_absent() {
    let project = Project::local();
    project
        .run(
            r#"if not host:get(facts.server.command "echo broken >&2; exit 9") then files.file { path = "out/x" } end"#,
        )
        .expect_code(1)
        .expect_text("could not read")
        .expect_text("broken");
    assert!(!project.exists("out/x"));
}

#[test]
fn something_to_do_without_a_terminal_needs_yes() {
    let project = Project::local();
    project.write("deploy.lua", "files.file { path = 'out/a' }");
    project.deploy(&["run", "inventory.lua"]).expect_code(2).expect_text("--yes");
    assert!(!project.exists("out/a") && !project.state_dir().exists());
    project.write("out/a", "");
    project.deploy(&["run", "inventory.lua"]).expect_ok();
}

#[test]
fn exec_and_fact_read_every_host() {
    let project = Project::local();
    project
        .start(&["exec", "inventory.lua", "--", "printf", "%s|", "a b", "$HOME"])
        .wait()
        .expect_ok()
        .expect_text("a b|$HOME|");
    project.start(&["exec", "inventory.lua", "--", "echo one; exit 4"]).wait().expect_code(1).expect_text("one");
    project.write("out/f", "text");
    let read = project.start(&["fact", "inventory.lua", "files.content", "out/f"]).wait();
    assert_eq!(read.expect_ok().json(), serde_json::json!({ "@local": "text" }));
    project.start(&["fact", "inventory.lua", "files.contnet", "x"]).wait().expect_code(2).expect_text("files.content");
}
