//! What a project's own files can reach of the built-in Lua, and that they never change what it does.

use crate::support::Project;

/// `my.note` keeps the value of a Lua expression in `out/note`.
fn with_note(expression: &str) -> Project {
    let project = Project::local();
    let operation = format!(
        r#"local text = {expression}
        return operation {{ steps = function() return step("files.put", {{ dest = "out/note", content = text }}) end }}"#
    );
    project.write("operations/my/note.lua", operation);
    project
}

#[test]
fn a_projects_shared_file_does_not_replace_a_built_in_one() {
    let project = with_note(r#"require("operations.server._config").greeting"#);
    project.write("operations/server/_config.lua", r#"return { greeting = "hello" }"#);
    project.write("out/hosts", "");
    project.run(r#"my.note {} server.etc_hosts { path = "out/hosts", ip = "10.0.0.1", hostnames = "db" }"#).expect_ok();
    assert_eq!(project.read("out/hosts").split_whitespace().collect::<Vec<_>>(), ["10.0.0.1", "db"]);
    assert_eq!(project.read("out/note"), "hello");
}

#[test]
fn a_projects_module_hides_one_of_the_library_only_from_the_project() {
    let project = with_note(r#"require("deploy.files.edit").greeting"#);
    project.write("deploy/files/edit.lua", r#"return { greeting = "hello" }"#);
    project.run(r#"my.note {} files.line { path = "out/list", line = "one" }"#).expect_ok();
    assert_eq!([project.read("out/note"), project.read("out/list")], ["hello", "one\n"]);
}

#[test]
fn a_projects_fact_hides_a_built_in_one_only_from_the_project() {
    let project = Project::local();
    project.write(
        "facts/server/user.lua",
        r#"return fact {
          args = { { "string", name = "name" } },
          command = function() return { "echo", "our own" } end,
          parse = function(out) return out.stdout end,
        }"#,
    );
    let user = project.sh("id -un");
    let script = format!(
        r#"files.put {{ dest = "out/a", user = "{0}", content = host:get(facts.server.user "{0}") }}
        files.put {{ dest = "out/b", user = "no-such-user", content = "" }}"#,
        user.trim()
    );
    project.run(&script).expect_statuses(&["executed-changed", "failed"]).expect_text("no-such-user does not exist");
    assert_eq!(project.read("out/a"), "our own\n");
}

#[test]
fn a_projects_operation_hides_a_built_in_one_only_from_the_project() {
    let project = Project::local();
    let own = r#"return operation { plan = function() return nil, "our own" end }"#;
    project.write("operations/files/sync.lua", own).write("operations/sysvinit/service.lua", own);
    project.write("site/page", "text");
    let run = project.run(r#"files.sync {} files.rsync { src = "site/", dest = "out/site" }"#);
    run.expect_ok().expect_statuses(&["skipped", "executed-changed"]);
    assert_eq!(project.read("out/site/page"), "text");

    for init in ["systemd", "openrc", "runit"] {
        project.write(format!("operations/{init}/service.lua"), own);
    }
    let plan = project.plan(r#"server.service { service = "no-such-service" }"#);
    plan.expect_statuses(&["failed"]).expect_no_text("our own");
}

#[test]
fn a_name_outside_the_library_is_an_error_that_says_where_to_look() {
    for (name, advice) in [
        ("operations.files._place", "has no operations/files/_place.lua; built-in shared code is named `deploy.NAME`"),
        ("operations.server._config", "has no operations/server/_config.lua"),
        ("deploy.files.edti", "did you mean `deploy.files.edit`"),
    ] {
        let run = with_note(&format!("require {name:?}")).run("my.note {}");
        run.expect_code(2).expect_text("operations/my/note.lua:1").expect_text(advice);
    }
}

#[test]
fn the_manuals_operations_on_the_library_converge() {
    let project = Project::local();
    for sample in include_str!("../../docs/extending.md").split("```lua\n-- ").skip(1) {
        let (file, rest) = sample.split_once('\n').unwrap();
        project.write(file, rest.split("```").next().unwrap());
    }
    project.write("out/allowed", "ann\r\n");
    let script = r#"acme.allow { path = "out/allowed", who = "bob" }
        acme.banner { path = "out/new/banner", text = "hello", mode = "600" }"#;
    project.run(script).expect_ok().expect_statuses(&["executed-changed"; 2]);
    project.run(script).expect_ok().expect_statuses(&["skipped"; 2]);
    assert_eq!([project.read("out/allowed"), project.read("out/new/banner")], ["ann\r\nbob\r\n", "HELLO\n"]);
    assert_eq!(project.sh("find out/new/banner -perm 600"), "out/new/banner");
    project.run(r#"acme.banner { path = "out/new/banner", present = false }"#).expect_ok();
    assert!(!project.exists("out/new/banner"));
}

#[test]
fn a_projects_operations_hide_a_helper_of_the_same_name() {
    let project = Project::local();
    project.write("operations/semver/bump.lua", r#"return operation { plan = function() return nil, "our own" end }"#);
    project.run(r#"semver.bump {} assert(semver.is_range "^1")"#).expect_ok().expect_statuses(&["skipped"]);
}
