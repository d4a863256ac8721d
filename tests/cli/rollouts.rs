//! What stops a rollout, and what waits for one.

use crate::fleet::{LOG, fleet, log};
use crate::support::{Project, Run};

/// `step` logs the host's name, and fails on the hosts in `--data bad`.
fn run(script: &str, bad: &str) -> (Project, Run) {
    let project = fleet();
    let step = "local function step(more)
      log(host.name) server.shell(merge({ commands = tostring(not host.data.bad:find(host.name)) }, more or {}))
    end";
    let run =
        project.write("out/log", "").run_with(&format!("{LOG}{step}\n{script}"), &["--data", &format!("bad={bad}")]);
    (project, run)
}

fn sorted_log(project: &Project) -> String {
    let mut lines = log(project);
    lines.sort();
    lines.join(" ")
}

#[test]
fn one_failure_stops_a_rollout_unless_max_fail_allows_it() {
    for (options, bad, reached) in [
        ("serial = 1", "web1", "web1"),
        ("serial = 2", "web2", "web1 web2"),
        ("serial = { 1, 2 }", "web3", "web1 web2 web3"),
        ("serial = 1, max_fail = 1", "web1,web3", "web1 web2 web3"),
        ("serial = 1, max_fail = '100%'", "web1,web2,web3,web4,web5", "web1 web2 web3 web4 web5"),
    ] {
        let (project, run) = run(&format!("stage('roll', {{ hosts = 'web', {options} }}, step)"), bad);
        run.expect_code(1);
        assert_eq!(sorted_log(&project), reached, "{options}");
    }
}

#[test]
fn nothing_follows_a_stage_that_succeeded_nowhere() {
    for above in [
        "stage('migrate', { hosts = 'lb' }, step)",
        "stage('migrate', function() if host.name == 'lb' then step() end end)",
        "if host.name == 'lb' then step() end stage('migrate', { hosts = 'lb' }, step)",
        "if host.name == 'lb' then step() end stage('migrate', { hosts = 'lb', max_fail = 0 }, step)",
        "if host.name == 'lb' then step { _run_once = true } end stage('empty', function() end)",
    ] {
        for below in ["stage('release', { hosts = 'web' }, step)", "step()"] {
            let (project, run) = run(&format!("{above}\n{below}"), "lb");
            run.expect_code(1);
            assert_eq!(run.host_statuses(), [["not-run"; 5].as_slice(), &["failed"]].concat(), "{run}");
            assert_eq!(log(&project), ["lb"], "{above} {below}");
        }
    }
}

#[test]
fn a_stage_whose_hosts_cannot_be_reached_stops_the_run_unless_they_are_left_out() {
    let project = fleet();
    project
        .write("inventory.lua", project.read("inventory.lua").replace("return {", "return { db = { '127.0.0.1:1' },"));
    let script = format!("{LOG}stage('migrate', {{ hosts = 'db' }}, function() log 'migrate' end)\nlog 'release'");
    project.run(&script).expect_code(1).expect_text("could not come to it");
    assert!(!project.exists("out/log"));
    project.run_with(&script, &["--limit", "web1"]).expect_ok();
    assert_eq!(log(&project), ["release"]);
}

#[test]
fn the_run_goes_on_below_a_single_batch_that_succeeded_somewhere_or_may_fail() {
    for (stage, bad) in [
        ("stage('s', { hosts = 'web1,web2' }, step)", "web1"),
        ("stage('s', { hosts = 'web1', max_fail = '100%' }, step)", "web1"),
        ("stage('s', { hosts = 'web1', max_fail = 1 }, function() step { _run_once = true } end)", "web1"),
    ] {
        let (project, run) = run(&format!("{stage}\nif host.name == 'lb' then log 'below' end"), bad);
        run.expect_code(1);
        assert_eq!(log(&project).last().unwrap(), "below", "{run}");
    }
}

#[test]
fn a_host_that_is_through_waits_for_the_last_batch_only_if_it_has_more_to_do() {
    let stage = "stage('roll', { hosts = 'web1,web2,web3', serial = 1 }, step)";
    let (project, stopped) = run(&format!("{stage}\nlog 'tidy'"), "web2");
    assert_eq!(log(&project), ["web1", "web2"], "{stopped}");
    assert_eq!(stopped.statuses_of(0), ["executed-changed", "executed-changed", "not-run"]);
    assert_eq!(run(stage, "web2").1.host_statuses(), ["ok", "failed", "not-run", "ok", "ok", "ok"]);
}

#[test]
fn a_stopped_host_keeps_its_handler_for_the_next_run() {
    let project = fleet();
    let script = format!(
        "{LOG}local restart = handler('restart', function() log(host.name) end)
        if host.name == 'web1' then files.file {{ path = 'out/release', _notify = restart }} end
        stage('migrate', {{ hosts = 'lb' }}, function() server.shell {{ commands = 'test -e out/mended' }} end)"
    );
    project.run(&script).expect_code(1).expect_text("web1 still owes the handler \"restart\"");
    assert!(!project.exists("out/log"));
    project.write("out/mended", "").run(&script).expect_ok();
    assert_eq!(log(&project), ["web1"]);
}

#[test]
fn a_handlers_run_once_does_not_wait_for_a_host_that_waits_for_it() {
    let script = format!(
        "{LOG}local migrate = handler('migrate', function() log('migrate', {{ _run_once = true }}) end)
        if host.name == 'web1' or host.name == 'web4' then log('change', {{ _notify = migrate }}) end
        if host.name == 'web5' then server.shell {{ commands = 'false' }} end
        flush_handlers()
        log('announce', {{ _run_once = true }})"
    );
    for parallel in ["1", "64"] {
        let project = fleet();
        project.run_with(&script, &["--parallel", parallel]).expect_code(1);
        assert_eq!(log(&project), ["change", "change", "migrate", "announce"]);
    }
}

#[test]
fn new_hosts_get_every_line_below_the_stage_that_made_them() {
    let project = Project::local();
    let host = |name: &str| {
        format!("{{ {name:?}, ansible_connection = 'local', state_dir = {:?} }}", project.state_dir().join(name))
    };
    let (old, new) = (host("old"), host("new"));
    project.write("inventory.lua", format!("return {{ a = {{ {old} }}, b = io.open('out/made') and {{ {new} }} }}"));
    for last in ["", "stage('last', function() end)"] {
        project.sh("rm -f out/*");
        let script = format!(
            "{LOG}local restart = handler('restart', function() log(host.name .. '-restart') end)
            log(host.name .. '-above')
            stage('make', {{ reload_inventory = true }}, function() files.file {{ path = 'out/made' }} end)
            log('once', {{ _run_once = true }})
            log(host.name .. '-below', {{ _notify = restart }})
            {last}"
        );
        project.run_with(&script, &["--parallel", "1"]).expect_ok();
        assert_eq!(sorted_log(&project), "new-below new-restart old-above old-below old-restart once");
    }
}

#[test]
fn a_shard_refuses_a_line_that_waits_for_other_hosts_stage() {
    let project = fleet();
    let script = format!("{LOG}stage('migrate', {{ hosts = 'lb' }}, function() log 'migrate' end)\n");
    let codes = |script: &str| ["1/2", "2/2"].map(|shard| project.run_with(script, &["--shard", shard]).code);
    assert_eq!(codes(&format!("{script}log 'release'")), [Some(2); 2]);
    assert_eq!(codes(&script), [Some(0); 2]);
    assert_eq!(log(&project), ["migrate"]);
}

/// Each web host notifies a handler that holds `call`.
fn notifying_rollout(serial: usize, call: &str) -> String {
    format!(
        "{LOG}local once = handler('once', function() {call} end)
        stage('roll', {{ hosts = 'web', serial = {serial} }}, function()
          files.file {{ path = 'out/' .. host.name, _notify = once }}
        end)"
    )
}

#[test]
fn a_run_once_command_that_each_batch_would_repeat_is_refused() {
    for more in ["", "_on = 'lb'", "_changed_if = function() return true end"] {
        let (project, call) = (fleet(), format!("log('migrate', {{ _run_once = true, {more} }})"));
        project.run(&notifying_rollout(1, &call)).expect_code(2).expect_text("each batch of the stage");
        assert!(!project.exists("out/web1") && !project.exists("out/log"));
        project.run(&notifying_rollout(5, &call)).expect_ok().expect_no_text("each batch");
        assert_eq!(log(&project), ["migrate"]);
    }
}

#[test]
fn a_handlers_run_once_call_that_looks_first_is_made_for_each_batch_as_planned() {
    for (unless, runs) in [("false", 2), ("test -e out/log", 1)] {
        let project = fleet();
        let script = notifying_rollout(3, &format!("log('purge', {{ _run_once = true, unless = '{unless}' }})"));
        let plan = project.plan_with(&script, &["--save", "saved.plan"]);
        plan.expect_ok().expect_text("once for each batch, first on web1");
        project.run_with(&script, &["--plan", "saved.plan"]).expect_ok().expect_no_text("as planned");
        assert_eq!(log(&project), vec!["purge"; runs]);
    }
}
