//! `deploy check`. The hosts have names that never resolve.

use crate::support::{Project, Run, examples};

fn project() -> Project {
    let project = Project::new();
    project.write("inventory.lua", r#"return { web = { "web[1:3].invalid", port = 80 } }"#);
    project
}

fn check(project: &Project, script: &str) -> Run {
    project.write("deploy.lua", script).deploy(&["check"])
}

#[test]
fn the_examples_have_no_errors() {
    for (name, project) in examples::all() {
        if name == "hardened-ssh" {
            // It ships without a key, so that nobody admits a stranger's.
            project.deploy(&["check"]).expect_code(2).expect_text("keys/ops.pub");
            project.write("keys/ops.pub", format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{}\n", "A".repeat(43)));
        }
        let scripts = project.sh("ls *.lua | grep -vx inventory.lua");
        for script in scripts.lines() {
            project.deploy(&["check", "inventory.lua", script]).expect_ok().expect_no_text("warning:");
        }
    }
}

#[test]
fn mistakes_are_found_with_their_lines_where_no_evaluation_reaches() {
    let mistakes = [
        (r#"files.putt { dest = "/a" }"#, "did you mean `files.put`?"),
        (r#"files.put { dest = "/a", content = "x", mode = 644 }"#, r#"write "644""#),
        (r#"apt.packages { package = "x" }"#, "did you mean `packages`?"),
        (r#"files.directory { mode = "755" }"#, "needs `path`"),
        (r#"files.put { src = "absent", dest = "/a" }"#, "cannot read absent"),
        ("host:get(facts.server.oss())", "did you mean `server.os`?"),
        (r#"host.in_group("web")"#, "with a colon"),
        (r#"inventory.group "web""#, "with a colon"),
        (r#"host:ingroup("web")"#, "did you mean `in_group`?"),
        (r#"apt { name = "nginx" }"#, "apt.packages"),
        (r#"lineinfile { path = "/a" }"#, "`files.line`"),
        (r#"files.file { path = "/a", state = "absent" }"#, "`present = false`"),
        (r#"files.file { path = "/a", become = true }"#, "`_sudo = true`"),
        (r#"server.service { service = "a", state = "started" }"#, "`running`"),
        ("print(True)", "write `true`"),
        ("json.encoded(1)", "did you mean `encode`?"),
        (r#"require "absent""#, "no module `absent`"),
        ("with({ _suod = true }, print)", "did you mean `_sudo`?"),
        (r#"stage("a", { host = "web" }, print)"#, "did you mean `hosts`?"),
        (r#"guarded({ within = "1m" }, print)"#, "`within` must be"),
        ("try(function() print { x = 1 } end, { resque = print })", "did you mean `rescue`?"),
    ];
    let lines: Vec<_> = mistakes.iter().map(|(line, _)| *line).collect();
    let run = check(&project(), &format!("if host:get(facts.server.os()).id == 'x' then\n{}\nend", lines.join("\n")));
    run.expect_code(2).expect_text(&format!("Found {} errors.", mistakes.len()));
    for (line, (_, advice)) in (2..).zip(mistakes) {
        let place = format!("error: deploy.lua:{line}: ");
        assert!(run.stderr.lines().any(|said| said.starts_with(&place) && said.contains(advice)), "{advice}\n{run}");
    }
}

#[test]
fn a_misspelt_group_is_a_warning_and_another_inventory_s_is_not() {
    let run = check(&project(), "print(host:in_group 'webs', host:in_group('database'), host:in_group 'all')");
    run.expect_ok().expect_text("deploy.lua:1: the inventory has no group `webs`").expect_text("did you mean `web`?");
    assert_eq!(run.stderr.matches("warning:").count(), 1, "{run}");
}

#[test]
fn templates_roles_own_operations_and_the_inventory_are_checked() {
    let broken = [
        ("app.j2", "a\n{% if x %}\n", "app.j2:2: syntax error"),
        ("app.j2", "a\n{{ host.data.prot }}\n", "app.j2:2: `host.data.prot` is not defined"),
        ("roles/web.lua", "return role {\nrun = function() files.nope {} end }", "roles/web.lua:2: there is no"),
        ("operations/my/op.lua", "return operation {\nplan = chnage }", "operations/my/op.lua:2: `chnage`"),
        ("inventory.lua", "return {\nweb = { 'a' 'b' } }", "inventory.lua:2: syntax error"),
    ];
    for (file, text, error) in broken {
        let project = project();
        project.write("app.j2", "").write(file, text);
        check(&project, r#"files.template { src = "app.j2", dest = "/a" }"#).expect_code(2).expect_text(error);
    }
}

#[test]
fn sound_but_unusual_lua_is_no_error() {
    let script = r#"
      local files, stage = { mine = print }, print
      files.mine { anything = 1 }
      stage("a", { other = 1 })
      function helper(apt) return apt.own end
      first, second = 1, 2
      for _, git in ipairs {} do print(git.nope, first, second, helper) end
      print(host.in_group(host, "web"), host.data.port)
      guarded({ within = 5, revert = "true", _sudo = true }, function() server.shell { commands = "true" } end)
    "#;
    check(&project(), script).expect_ok();
}

#[test]
fn what_was_not_evaluated_is_said() {
    let script = "local said = server.shell { commands = 'id' }.stdout\nfiles.put { dest = '/a', content = said }";
    let run = check(&project(), script);
    let text = run.expect_ok().stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("On web[1:3].invalid (3 hosts), what follows deploy.lua:1"), "{run}");
    assert!(text.contains("variables at deploy.lua:2"), "{run}");
}

#[test]
fn nothing_runs_on_a_host_and_no_secret_is_read() {
    let project = Project::local();
    let secret = format!("secret.command {{ 'touch', {:?} }}", project.path("out/read"));
    project.write("hosts/inventory.lua", format!("return {{ here = {{ '@local', a = {secret} }} }}"));
    project.write("data.lua", format!("return {{ b = {secret} }}"));
    project.write("deploy.lua", format!("local c = {secret}\nhost:get(facts.server.command 'touch out/ran')"));
    project.deploy(&["check", "hosts/inventory.lua", "deploy.lua", "--data-file", "data.lua"]).expect_ok();
    assert_eq!(project.sh("ls -A out"), "");
}

#[test]
fn looking_into_a_secret_is_no_error() {
    let project = project();
    let inventory = "local vault = json.decode(secret.env 'V')\nreturn { web = { 'a.invalid', key = vault.db.key } }";
    project.write("inventory.lua", inventory);
    check(&project, "files.put { dest = '/a', content = 'key ' .. host.data.key }")
        .expect_ok()
        .expect_no_text("warning");
    let script = "local user = secret.reveal(secret.env 'LOGIN'):match '(.*):'\nprint(user .. '!')";
    check(&self::project(), script).expect_ok().expect_text("warning: deploy.lua:2").expect_text("stand-in");
    let script = "files.line { path = '/a', line = secret.env 'LINE' }\nprint(host.data.user .. '!')";
    check(&self::project(), script).expect_code(2).expect_text("error: deploy.lua:2");
}
