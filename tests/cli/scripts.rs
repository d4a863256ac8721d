//! Blocks, roles, tags and the errors of a wrong call.

use crate::support::Project;

#[test]
fn a_wrong_call_is_refused_before_any_change() {
    let project = Project::local();
    for (line, advice) in [
        ("files.directroy { path = 'x' }", "files.directory"),
        ("file.put { dest = 'x' }", "`files`"),
        ("files.file { pth = 'x' }", "`path`"),
        ("files.file { path = 'x', _sudoo = true }", "`_sudo`"),
        ("files.file { path = 'x', mode = 0644 }", "\"644\""),
        ("files.file { path = 'x', mode = 4755 }", "\"4755\""),
        ("files.file { path = 'x', mode = '999' }", "a mode such as"),
        ("files.file { path = 'x', present = 'no' }", "true or false"),
        ("files.file { path = host.data.absent }", "needs `path`"),
        ("files.file { path = 'x', _if = false }", "a function"),
        ("files.file 'x'", "one table"),
        ("files.template { src = 'absent.j2', dest = 'x' }", "absent.j2"),
        ("files.line { path = 'x', line = 'a', match = '(' }", "("),
        ("local _ = files.file({ path = 'x' }).chnaged", "`changed`"),
        ("host.in_group('web')", "host:in_group"),
        ("host:get(facts.server.os)", "facts.server.os()"),
        ("host:get(facts.server.oss())", "server.os"),
        ("inventory:group('heer')", "`here`"),
        ("pcall(files.file, { path = 'x' })", "try("),
        ("server.shell { commands = 'echo ' .. secret.env 'PATH' }", "_env"),
        ("server.shell { commands = 'true', _on = 'nowhere' }", "nowhere"),
        ("files.file { path = 'x', _notify = 'restart' }", "handler(name"),
        ("while not host:get(facts.files.stat 'absent') do end", "server.wait"),
    ] {
        let run = project.run(&format!("files.file {{ path = 'out/first' }}\n{line}"));
        run.expect_code(2).expect_text("deploy.lua:2").expect_text(advice);
        assert!(!project.exists("out/first"), "{line}");
    }
}

#[test]
fn an_error_that_only_execution_reaches_fails_the_host() {
    let script = "if server.shell({ commands = 'echo x' }).stdout ~= '' then\n  files.fiel {}\nend";
    Project::local().run(script).expect_code(1).expect_text("deploy.lua:2").expect_text("files.file");
}

#[test]
fn arguments_are_copied_at_the_call() {
    let project = Project::local();
    project.run("local c = { 'touch out/a' }\nserver.shell { commands = c }\nc[1] = 'touch out/b'").expect_ok();
    assert!(project.exists("out/a") && !project.exists("out/b"));
}

#[test]
fn a_block_shares_its_arguments_and_has_one_result() {
    let project = Project::local();
    let script = r#"
      local block = with({ _chdir = host.data.out, _env = { A = "outer" } }, function()
        files.file { path = "a" }
        server.shell { commands = "echo $A $B > env", creates = "env", _env = { B = "inner" } }
      end)
      if block.changed then server.shell { commands = "echo >> out/changes" } end"#;
    project.run(script).expect_ok();
    project.run(script).expect_statuses(&["skipped", "skipped"]);
    assert_eq!((project.read("out/env"), project.read("out/changes")), ("outer inner\n".into(), "\n".into()));
}

#[test]
fn a_role_takes_the_call_then_host_data_then_its_default() {
    let project = Project::local();
    project.write("roles/site/page.j2", "{{ a }} {{ b }} {{ c }} {{ d }}\n");
    project.write(
        "roles/site/init.lua",
        r#"return role {
          args = { a = { "string", default = "default" }, b = { "string", default = "default" },
                   c = { "string", default = "default" }, d = { "string", default = function(args) return args.a .. "!" end } },
          run = function() files.template { src = "page.j2", dest = "out/page" } end,
        }"#,
    );
    project.write("data.json", r#"{ "site": { "a": "data", "b": "data" } }"#);
    project
        .run_with("local site = require 'roles.site'\nsite { a = 'call' }", &["--data-file", "data.json"])
        .expect_ok();
    assert_eq!(project.read("out/page"), "call data default call!\n");
    project.run("require 'roles.site' { e = 1 }").expect_code(2).expect_text("role site has no argument `e`");
}

#[test]
fn tags_select_operations_but_never_hold_back_a_handler() {
    let project = Project::local();
    let script = r#"
      local h = handler("h", function() files.file { path = "out/handled" } end)
      with({ _tags = "web" }, function()
        files.file { path = "out/a", _notify = h }
        files.file { path = "out/slow", _tags = "slow" }
      end)
      files.file { path = "out/untagged" }"#;
    project.run_with(script, &["--tags", "web", "--skip-tags", "slow"]).expect_ok();
    assert_eq!(project.sh("ls out").split_whitespace().collect::<Vec<_>>(), ["a", "handled"]);
}

#[test]
fn fail_stops_the_host_and_warn_is_reported_once() {
    let project = Project::local();
    let run =
        project.run("warn 'careful'\nfiles.file { path = 'out/a' }\nfail 'no way'\nfiles.file { path = 'out/b' }");
    run.expect_code(1).expect_text("no way");
    assert_eq!(run.report["warnings"], serde_json::json!(["deploy.lua:1: careful"]));
    assert!(!project.exists("out/b"));
}

#[test]
fn try_rescues_a_failure_and_always_runs() {
    let project = Project::local();
    let script = r#"
      try(function()
        server.shell { commands = "exit 5" }
        files.file { path = "out/unreached" }
      end, {
        rescue = function(message) files.put { dest = "out/rescued", content = message } end,
        always = function() files.file { path = "out/always" } end,
      })
      try(function() fail "inner" end, { always = function() files.file { path = "out/cleaned" } end })
      files.file { path = "out/after" }"#;
    let run = project.run(script);
    run.expect_code(1).expect_statuses(&[
        "failed",
        "not-run",
        "executed-changed",
        "executed-changed",
        "executed-changed",
    ]);
    assert!(project.read("out/rescued").contains("exited with 5"));
    assert_eq!(project.sh("ls out").split_whitespace().collect::<Vec<_>>(), ["always", "cleaned", "rescued"]);
}

#[test]
fn an_ignored_failure_is_reported_and_the_host_goes_on() {
    let script =
        "if server.shell({ commands = 'false', _ignore_errors = true }).failed then files.file { path = 'out/a' } end";
    let project = Project::local();
    project.plan(script).expect_statuses(&["will-change", "may-change"]);
    project.run(script).expect_ok().expect_statuses(&["failed", "executed-changed"]);
}

#[test]
fn retries_and_until_try_again() {
    let project = Project::local();
    let script = r#"
      server.shell { commands = "echo >> out/a; test $(wc -l < out/a) = 3", _retries = 5, _retry_delay = 0 }
      server.shell { commands = "echo >> out/b; wc -l < out/b", _retry_delay = 0,
                     _until = function(out) return tonumber(out.stdout) == 2 end }
      server.shell { commands = "echo >> out/c", _retries = 1, _retry_delay = 0, _until = function() return false end }"#;
    project.run(script).expect_code(1).expect_statuses(&["executed-changed", "executed-changed", "failed"]);
    assert_eq!(["a", "b", "c"].map(|name| project.read(format!("out/{name}")).len()), [3, 2, 2]);
}

#[test]
fn a_timeout_fails_the_operation() {
    Project::local()
        .run("server.shell { commands = 'sleep 600', _timeout = 1 }")
        .expect_code(1)
        .expect_text("timed out");
}

#[test]
fn wait_polls_until_it_holds_or_gives_up() {
    let project = Project::local();
    let script = r#"
      server.wait { command = "echo >> out/polls; test $(wc -l < out/polls) -gt 4", interval = 0.01 }
      server.wait { path = "out/polls" }
      server.wait { path = "out/never", timeout = 0.1, interval = 0.01 }"#;
    project
        .run(script)
        .expect_code(1)
        .expect_statuses(&["executed-unchanged", "skipped", "failed"])
        .expect_text("out/never");
}

#[test]
fn the_controller_is_never_rebooted() {
    Project::local().plan("server.reboot {}").expect_code(1).expect_text("reached by SSH");
}

#[test]
fn a_failure_goes_to_the_innermost_try() {
    let project = Project::local();
    let script = r#"
      local function noting(name) return function() files.file { path = "out/" .. name } end end
      try(function()
        try(function() server.shell { commands = "false" } end, { rescue = noting "inner" })
      end, { rescue = noting "outer" })"#;
    project.run(script).expect_ok();
    assert_eq!(project.sh("ls out"), "inner");
}
