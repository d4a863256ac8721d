//! Following a script past what is yet to be read: how few round trips that takes, and what a guess may not do.

use crate::support::Project;

#[test]
fn a_loop_that_branches_on_fifty_facts_takes_one_round_trip() {
    let project = Project::local();
    for n in 1..=50 {
        project.write(format!("flags/{n}"), n.to_string());
    }
    let script = r#"for n = 1, 50 do
      local path = controller.folder .. "/flags/" .. n
      if not host:get(facts.files.stat(path)) then files.file { path = path } end
      if host:get(facts.files.content(path)):match "%d+" + 0 > 50 then fail "too high" end
    end"#;
    assert_eq!(project.run(script).expect_ok().expect_statuses(&[]).round_trips(), 1);
}

#[test]
fn checks_below_results_and_facts_travel_together() {
    let project = Project::local();
    let script = |count| {
        format!(
            r#"for n = 1, {count} do
              local path = controller.folder .. "/out/" .. n
              local kernel = host:get(facts.server.os()).arch:upper()
              if files.put {{ dest = path, content = kernel }}.changed then server.shell {{ commands = "true" }} end
              server.shell {{ commands = "false", unless = "test -s " .. path }}
            end"#
        )
    };
    project.run(&script(12)).expect_ok();
    let round_trips =
        [1, 12].map(|count| project.run_with(&script(count), &["--expect-no-change"]).expect_ok().round_trips());
    assert_eq!(round_trips, [3, 3]);
}

#[test]
fn what_the_script_waits_for_below_a_command_is_read_behind_that_command() {
    let round_trips = [1, 50].map(|count| {
        let project = Project::local();
        for n in 1..=count {
            project.write(n.to_string(), "old");
        }
        let script = format!(
            r#"local here = controller.folder
            server.shell {{ commands = "for n in $(seq {count}); do printf new >$n; done", _chdir = here }}
            for n = 1, {count} do
              local path = here .. "/" .. n
              if host:get(facts.files.content(path)) == "new" then print("read anew " .. n) end
              if not files.file {{ path = path }}.executed then print("left " .. n) end
            end"#
        );
        let run = project.run(&script);
        run.expect_ok().expect_text(&format!("read anew {count}")).expect_text(&format!("left {count}"));
        run.round_trips()
    });
    assert_eq!(round_trips[0], round_trips[1]);
}

#[test]
fn what_the_script_reads_below_a_wait_is_read_after_that_wait() {
    // Each check stands for one that returns once something else has written the file.
    for wait in [
        "server.wait { command = check }",
        "assert(started.executed) server.wait { command = check }",
        "host:get(facts.server.succeeds(check))",
        "if host:get(facts.files.stat(token .. '.new')) then server.wait { command = check } end",
    ] {
        let project = Project::local();
        let script = format!(
            r#"local token = controller.folder .. "/token"
            local check = "printf ready >" .. token
            local started = server.shell {{ commands = ("printf starting >%s; touch %s.new"):format(token, token) }}
            {wait}
            files.put {{ dest = token .. ".copy", content = host:get(facts.files.content(token)) or "" }}"#
        );
        project.run(&script).expect_ok();
        assert_eq!(project.read("token.copy"), "ready", "{wait}");
    }
}

#[test]
fn an_operation_below_a_wait_sees_what_came_during_that_wait() {
    let project = Project::local();
    let script = r#"local path = controller.folder .. "/late"
      server.shell { commands = "rm -f " .. path }
      server.wait { command = "touch " .. path }
      files.file { path = path, present = false }"#;
    project.run(script).expect_ok();
    assert!(!project.exists("late"));
}

#[test]
fn a_check_that_only_the_plan_came_to_is_not_run_again() {
    let project = Project::local();
    let script = r#"local here = controller.folder
      server.shell { commands = "rm -f checked; touch made", _chdir = here }
      if not host:get(facts.files.stat(here .. "/made")) then
        server.shell { commands = "true", unless = "touch checked", _chdir = here }
      end"#;
    project.run(script).expect_ok();
    assert!(project.exists("made") && !project.exists("checked"));
}

#[test]
fn a_wrong_guess_runs_nothing_of_the_users_and_says_nothing() {
    let project = Project::local();
    let script = r#"local here = controller.folder
      if host:get(facts.files.stat(here .. "/absent")) then
        print "wrong branch"
        warn "wrong branch"
        files.put { dest = here .. "/other", content = "x", _sudo_user = "somebody-else" }
        server.shell { commands = "true", unless = "touch " .. here .. "/checked" }
        fail "wrong branch"
        host:get(facts.server.command("touch " .. here .. "/read"))
      end
      local node = host:get(facts.files.stat(here .. "/absent too"))
      while node do node = node.next end
      files.put { dest = here .. "/right", content = "x" }"#;
    let run = project.run_with(script, &["-vv"]);
    run.expect_ok()
        .expect_statuses(&["executed-changed"])
        .expect_no_text("wrong branch")
        .expect_no_text("somebody-else");
    assert!(!project.exists("checked") && !project.exists("read"));
}

#[test]
fn the_trace_names_each_fact_and_the_line_that_cost_a_round_trip() {
    let project = Project::local();
    let script = r#"local first = host:get(facts.server.command "echo one")
      host:get(facts.server.command("echo " .. first), facts.files.stat "/etc/hostname")"#;
    let run = project.plan_with(script, &["-vv"]);
    run.expect_ok().expect_text("read server.command").expect_text("/etc/hostname");
    let text = run.text();
    let causes = Vec::from_iter(text.lines().filter_map(|line| Some(line.split_once("round trip for ")?.1)));
    assert_eq!(causes, ["deploy.lua:1", "deploy.lua:2"], "{run}");
    assert_eq!(run.round_trips(), 2);
}
