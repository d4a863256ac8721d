//! The handlers that `deploy undo` runs, on `@local`.

use crate::support::{Project, Run};

const RESTART: &str =
    r#"local restart = handler("restart", function() server.shell { commands = "cat out/conf >> out/log" } end)"#;
const CHANGE: &str = r#"files.put { dest = "out/conf", content = "new", _notify = restart }"#;

fn undo(project: &Project, words: &[&str]) -> Run {
    project.deploy(&[&["undo", "inventory.lua"], words].concat())
}

fn after_a_run(script: &str) -> Project {
    let project = Project::local();
    project.write("out/conf", "old").run(script).expect_ok();
    project
}

fn owed(project: &Project) -> String {
    project.sh("cat ../state/owed/* 2>/dev/null || :")
}

#[test]
fn the_plan_lists_the_handler_and_nothing_else_of_the_script_runs() {
    let rest = r#"local other = handler("other", function() server.shell { commands = "printf H >> out/rest" } end)
                  if server.shell { commands = "printf C >> out/rest", _notify = other, _tags = "always" }.stdout == "?" then end
                  if host:get(facts.files.content "out/conf") == "old" then fail "not deployed" end"#;
    let project = after_a_run(&format!("{RESTART}\n{CHANGE}\n{rest}"));
    undo(&project, &["--dry-run"]).expect_ok().expect_statuses(&["will-change"; 2]).expect_text("handler restart");
    assert_eq!(project.sh("cd out; cat conf log rest"), "newnewCH");
    undo(&project, &["--yes"]).expect_ok().expect_statuses(&["executed-changed"; 2]).expect_no_text("unplanned");
    undo(&project, &["--yes"]).expect_ok().expect_text("undone already");
    assert_eq!((project.sh("cd out; cat conf log rest"), owed(&project)), ("oldnewoldCH".into(), String::new()));
}

#[test]
fn a_handler_that_the_host_owes_for_another_reason_stays_owed() {
    let project = Project::local();
    let other = r#"local other = handler("other", function() server.shell { commands = "touch out/other" } end)
                   server.shell { commands = "true", _notify = other }
                   server.shell { commands = "false" }"#;
    project.write("out/conf", "old").run(&format!("{RESTART}\n{CHANGE}\n{other}")).expect_code(1);
    undo(&project, &["--yes"]).expect_ok();
    assert_eq!((project.read("out/log"), project.exists("out/other")), ("old".into(), false));
    assert!(owed(&project).contains("other") && !owed(&project).contains("restart"));
}

#[test]
fn the_log_names_the_script() {
    let project = Project::local();
    project.write("out/conf", "old").write("deploy.lua", "error 'not this one'");
    project.write("plays/site.lua", format!("{RESTART}\n{CHANGE}"));
    project.deploy(&["run", "inventory.lua", "plays/site.lua", "--yes"]).expect_ok();
    undo(&project, &["--yes"]).expect_ok();
    assert_eq!(project.read("out/log"), "newold");
}

#[test]
fn a_script_outside_the_project_must_be_named() {
    let project = Project::local();
    project.write("out/conf", "old").write("../site.lua", format!("{RESTART}\n{CHANGE}"));
    project.deploy(&["run", "inventory.lua", "../site.lua", "--yes"]).expect_ok();
    undo(&project, &["--yes"]).expect_code(1).expect_text("its script is ../site.lua");
    undo(&project, &["../site.lua", "--yes"]).expect_ok();
    assert_eq!(project.read("out/log"), "newold");
}

#[test]
fn without_its_script_a_handler_stays_owed_until_another_undo_has_one() {
    for spoil in ["rm deploy.lua", "echo 'error(1)' > deploy.lua", "echo '(' > deploy.lua", ": > deploy.lua"] {
        let project = after_a_run(&format!("{RESTART}\n{CHANGE}"));
        project.sh(&format!("cp deploy.lua copy.lua; {spoil}"));
        undo(&project, &["--dry-run"]).expect_code(1).expect_text("handler restart");
        undo(&project, &["--yes"])
            .expect_code(1)
            .expect_text("handler restart")
            .expect_text("executed-changed    restore");
        assert_eq!(project.sh("cd out; cat conf log"), "oldnew");
        assert!(owed(&project).contains("restart"));
        undo(&project, &["misspelt.lua", "--yes"]).expect_code(2);
        undo(&project, &["copy.lua", "--yes"]).expect_ok();
        assert_eq!((project.read("out/log"), owed(&project)), ("newold".into(), String::new()));
    }
}

#[test]
fn a_handler_that_reboots_or_runs_once_is_named_and_no_part_of_it_runs() {
    let steps = [
        "server.reboot {}",
        r#"server.shell { commands = "false && systemctl --dry-run reboot" }"#,
        r#"server.shell { commands = "true", _run_once = true }"#,
        r#"if first.changed then server.shell { commands = "true", _run_once = true } end"#,
        r#"if not first.changed then server.reboot {} end"#,
    ];
    let script = |step: &str| {
        format!(
            r#"local risky = handler("risky", function()
                 local first = server.shell {{ commands = "printf R >> out/risky", _changed_if = function() return true end }}
                 {step}
               end)
               {RESTART}
               files.put {{ dest = "out/conf", content = "new", _notify = {{ restart, risky }} }}"#
        )
    };
    for step in steps {
        let project = after_a_run(&script(""));
        project.write("deploy.lua", script(step));
        undo(&project, &["--yes"]).expect_code(1).expect_text("handler risky").expect_text("it is not run");
        assert_eq!(project.sh("cd out; cat conf log risky"), "oldnewoldR", "{step}");
        assert!(owed(&project).contains("risky"));
    }
}

#[test]
fn a_handler_runs_those_that_it_notifies_but_for_a_migration() {
    let script = format!(
        r#"{RESTART}
           local migrate = handler("migrate", function() server.shell {{ commands = "printf M >> out/log", _run_once = true }} end)
           local build = handler("build", function() server.shell {{ commands = "true", _notify = {{ restart, migrate }} }} end)
           files.put {{ dest = "out/conf", content = "new", _notify = build }}"#
    );
    let project = after_a_run(&script);
    undo(&project, &["--yes"]).expect_code(1).expect_text("handler migrate");
    assert_eq!(project.read("out/log"), "newMold");
}

#[test]
fn a_handler_that_fails_fails_the_undo_and_stays_owed() {
    let restart = RESTART.replace("cat out/conf >> out/log", "grep -q new out/conf");
    let project = after_a_run(&format!("{restart}\n{CHANGE}"));
    undo(&project, &["--yes"]).expect_code(1).expect_statuses(&["executed-changed", "failed"]);
    assert!(owed(&project).contains("restart"));
}

#[test]
fn what_a_handler_writes_in_an_undo_is_no_run_to_undo() {
    let copy = r#"local restart = handler("restart", function()
                    files.put { dest = "out/live", content = host:get(facts.files.content "out/conf") }
                  end)"#;
    let project = after_a_run(&format!("{copy}\n{CHANGE}"));
    undo(&project, &["--yes"]).expect_ok();
    undo(&project, &["--yes"]).expect_ok().expect_text("undone already");
    assert_eq!(project.sh("cd out; cat conf live"), "oldold");
}

#[test]
fn the_handler_of_another_app_is_not_run_for_want_of_the_runs_data() {
    let project = Project::local();
    let script = r#"local app = "out/" .. (host.data.app or "shop")
                    local restart = handler("restart", function() server.shell { commands = "echo " .. app .. " >> out/log" } end)
                    files.put { dest = app, content = "new", _notify = restart }"#;
    project.run_with(script, &["--data", "app=blog"]).expect_ok();
    undo(&project, &["--yes"]).expect_code(1).expect_text("`--data`");
    undo(&project, &["--yes", "--data", "app=blog"]).expect_ok();
    assert_eq!(project.read("out/log"), "out/blog\nout/blog\n");
}

#[test]
fn a_handler_does_not_bring_back_the_files_of_the_release_that_is_undone() {
    let script = |version: u32, old: u32, more: &str| {
        format!(
            r#"local switch = handler("switch", function()
                 files.link {{ path = "out/current", target = "v{version}" }}
                 files.unarchive {{ src = "app.tar", dest = "out/app" }}
                 files.directory {{ path = "out/v{old}", present = false }}
                 server.shell {{ commands = "cat out/current/conf out/app/code > out/live" }}
               end)
               files.put {{ dest = "out/v{version}/conf", content = "{version}", _notify = switch }}
               {more}"#
        )
    };
    for (more, code) in [("", 0), (r#"server.shell { commands = "false" }"#, 1)] {
        let project = Project::local();
        project.sh("printf 1 > code; tar cf app.tar code");
        project.run(&script(1, 0, "")).expect_ok();
        project.sh("printf 2 > code; tar cf app.tar code");
        project.run(&script(2, 1, more)).expect_code(code);
        project.sh("rm out/live");
        undo(&project, &["--yes"]).expect_ok().expect_no_text("unplanned");
        assert_eq!(project.sh("cd out; readlink current; cat live"), "v1\n11");
    }
}

#[test]
fn a_handler_still_touches_files_and_makes_its_temporary_ones() {
    let restart = r#"local restart = handler("restart", function()
                       files.put { dest = "out/request", content = "reload " }
                       server.shell { commands = "cat out/request out/conf > out/live" }
                       files.file { path = "out/request", present = false }
                       files.file { path = "out/restart.txt", touch = true }
                     end)"#;
    let project = Project::local();
    project.write("out/conf", "old").write("out/restart.txt", "").run(&format!("{restart}\n{CHANGE}")).expect_ok();
    project.sh("touch -t 200001010000 out/restart.txt");
    undo(&project, &["--yes"]).expect_ok();
    assert_eq!((project.read("out/live"), project.exists("out/request")), ("reload old".into(), false));
    assert_eq!(project.sh("find out/restart.txt -mtime -1"), "out/restart.txt");
}
