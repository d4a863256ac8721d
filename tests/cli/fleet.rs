//! Stages, `_on`, `_run_once` and interruptions, on several names for this machine.

use rustix::process::Signal;

use crate::support::Project;

pub const LOG: &str = r#"local function log(text, more)
  return server.shell(merge({ commands = "echo " .. text .. " >> out/log" }, more or {}))
end
"#;

/// `web1` to `web5` and `lb`, each with a state folder of its own.
pub fn fleet() -> Project {
    let project = Project::local();
    let host = |name: &str| {
        format!("{{ {name:?}, ansible_connection = 'local', state_dir = {:?} }}", project.state_dir().join(name))
    };
    let web: Vec<_> = (1..=5).map(|number| host(&format!("web{number}"))).collect();
    project.write("inventory.lua", format!("return {{ web = {{ {} }}, xlb = {{ {} }} }}", web.join(", "), host("lb")));
    project
}

pub fn log(project: &Project) -> Vec<String> {
    project.read("out/log").lines().map(str::to_owned).collect()
}

#[test]
fn a_stage_goes_in_batches_even_with_one_slot() {
    let script = format!(
        "{LOG}log 'above'\nstage('roll', {{ hosts = 'web', serial = {{ 1, '40%' }} }}, function() log 'in' log 'out' end)\n\
         stage('after', {{ hosts = 'lb' }}, function() log 'last' end)"
    );
    for parallel in ["1", "64"] {
        let project = fleet();
        project.run_with(&script, &["--parallel", parallel]).expect_ok();
        let log = log(&project);
        assert_eq!(log[..8], ["above", "above", "above", "above", "above", "above", "in", "out"]);
        for batch in log[8..16].chunks(4) {
            assert_eq!(batch.iter().filter(|line| *line == "out").count(), 2, "{log:?}");
        }
        assert_eq!(log[16..], ["last"]);
    }
}

#[test]
fn a_failed_canary_leaves_the_rest_not_run() {
    let project = fleet();
    let script = format!(
        "{LOG}stage('roll', {{ hosts = 'web', serial = 1, max_fail = 0 }}, function()\n\
         log(host.name)\nserver.shell {{ commands = host.name == 'web2' and 'false' or 'true' }} end)\n\
         stage('after', function() log 'after' end)"
    );
    let run = project.run(&script);
    run.expect_code(1).expect_text("max_fail");
    assert_eq!(run.host_statuses(), ["not-run", "failed", "not-run", "not-run", "not-run", "not-run"]);
    assert_eq!(run.statuses_of(2), ["not-run"; 3]);
    assert_eq!(log(&project), ["web1", "web2"]);
}

#[test]
fn a_failed_or_left_out_host_keeps_no_one_waiting() {
    let project = fleet();
    let script = format!(
        "{LOG}if host.name == 'web1' then server.shell {{ commands = 'false' }} end\nstage('s', {{ serial = 1 }}, function() log(host.name) end)"
    );
    project.run_with(&script, &["--limit", "web,!web2"]).expect_code(1);
    assert_eq!(log(&project), ["web3", "web4", "web5"]);
}

#[test]
fn wrong_stages_are_refused_before_any_change() {
    let project = fleet();
    for (line, advice) in [
        ("stage('s', { hosts = 'wbe' }, function() end)", "`web`"),
        ("stage('s', { serial = 0 }, function() end)", "serial"),
        ("stage('s', { serial = { 1, '150%' } }, function() end)", "serial"),
        ("stage('s', { max_fail = -1 }, function() end)", "max_fail"),
        ("if host.name == 'lb' then stage('s', function() end) end", "same stages"),
        ("stage(host.name, function() end)", "same stages"),
        ("stage('s', function() stage('t', function() end) end)", "inside a stage"),
    ] {
        project
            .run(&format!("files.file {{ path = 'out/first' }}\n{line}"))
            .expect_code(2)
            .expect_text("deploy.lua:2")
            .expect_text(advice);
        assert!(!project.exists("out/first"));
    }
}

#[test]
fn run_once_runs_on_the_first_live_host_that_has_it_and_all_share_its_result() {
    let project = fleet();
    let script = r#"
      if host.name == "web1" then server.shell { commands = "false" } end
      if host.name ~= "web2" then
        local once = server.shell { commands = "echo " .. host.name .. " | tee -a out/log", _run_once = true }
        files.put { dest = "out/" .. host.name, content = once.stdout }
      end"#;
    project.run_with(script, &["--parallel", "2"]).expect_code(1);
    assert_eq!(log(&project), ["web3"]);
    assert_eq!(project.read("out/lb"), "web3\n");

    let run = project.run("server.shell { commands = 'echo again >> out/log; false', _run_once = true }");
    assert_eq!(run.host_statuses(), ["failed"; 6]);
    assert_eq!(log(&project), ["web3", "again"]);
}

#[test]
fn run_once_passes_over_a_host_that_cannot_be_reached() {
    let project = Project::local();
    let hosts = format!("a = {{ '127.0.0.1:1' }}, b = {{ '@local', state_dir = {:?} }}", project.state_dir());
    project.write("inventory.lua", format!("return {{ {hosts} }}"));
    let run = project.run("server.shell { commands = 'echo once >> out/log', _run_once = true }");
    assert_eq!(run.host_statuses(), ["unreachable", "ok"], "{run}");
    assert_eq!(log(&project), ["once"]);
}

#[test]
fn run_once_does_not_share_a_result_from_an_earlier_stage() {
    let project = fleet();
    let script = format!(
        "{LOG}for _, group in ipairs {{ 'web', 'xlb' }} do\n\
         stage(group, {{ hosts = group }}, function() log(host.name, {{ _run_once = true }}) end) end"
    );
    project.run(&script).expect_ok();
    assert_eq!(log(&project), ["web1", "lb"]);
}

#[test]
fn run_once_tells_apart_the_calls_of_one_function() {
    let project = fleet();
    let script = format!(
        "{LOG}if host.name == 'lb' then log('first', {{ _run_once = true }}) end\n\
         log('second', {{ _run_once = true }})\n\
         if host.name == 'web1' then log('third', {{ _run_once = true }})\n\
         else log('third', {{ _run_once = true }}) end"
    );
    project.run(&script).expect_ok();
    assert_eq!(project.sh("sort out/log"), "first\nsecond\nthird");
}

#[test]
fn run_once_in_a_handler_follows_the_changes_of_all_hosts_in_its_batch() {
    let start = format!(
        "{LOG}local reload = handler('reload', function()\n\
         local once = {{ _run_once = true, unless = 'false' }}\n\
         log('$(ls out/on | wc -l)', once)\nlog('reload', once) end)"
    );
    let change = "files.file { path = 'out/on/' .. host.name, _notify = reload }";
    let logged = |rest: String| {
        let project = fleet();
        project.sh("mkdir -p out/on");
        project.run(&format!("{start}\n{rest}")).expect_ok();
        log(&project)
    };
    let batches = logged(format!("stage('roll', {{ hosts = 'web1,web2', serial = 1 }}, function() {change} end)"));
    assert_eq!(batches, ["1", "reload", "2", "reload"]);
    assert_eq!(logged(format!("{change}\nstage('reload', function() end)")), ["6", "reload"]);
    let slow = "server.shell { commands = (host.name == 'web4' and 'sleep 1' or 'true') }";
    assert_eq!(logged(format!("{slow}\n{change}")), ["6", "reload"]);
    let pairs = format!("stage('roll', {{ hosts = 'web', serial = 2 }}, function() {slow} {change} end)");
    assert_eq!(logged(pairs), ["2", "reload", "4", "reload", "5", "reload"]);
}

#[test]
fn a_token_that_another_host_makes_in_an_earlier_stage_can_be_used_in_the_first_run() {
    for fact in ["facts.files.content 'out/token'", "facts.server.command 'cat out/token'"] {
        let project = fleet();
        let script = format!(
            "stage('found', {{ hosts = 'lb' }}, function() files.put {{ dest = 'out/token', content = 't0' }} end)\n\
             stage('join', {{ hosts = 'web1' }}, function()\n\
             files.put {{ dest = 'out/conf', content = 'token=' .. inventory:host('lb'):get({fact}) }} end)"
        );
        project.plan(&script).expect_ok().expect_text("the plan ends at deploy.lua:3");
        project.run(&script).expect_ok();
        assert_eq!(project.read("out/conf"), "token=t0");
        project.plan_with(&script, &["--exit-code"]).expect_ok();
    }
}

#[test]
fn a_plan_says_what_a_command_elsewhere_may_alter() {
    let project = fleet();
    let script = "server.shell { commands = 'touch out/flag', _on = 'lb' }
        files.file { path = 'out/flag', present = false, _on = 'lb' }
        inventory:host('lb'):get(facts.files.stat 'out/flag')";
    let plan = project.plan_with(script, &["--limit", "web1", "--save", "saved.plan"]);
    plan.expect_ok().expect_text("checked again after deploy.lua:1").expect_text("may be incomplete from deploy.lua:3");
    let run = project.run_with(script, &["--limit", "web1", "--plan", "saved.plan"]);
    run.expect_ok().expect_statuses(&["executed-changed"; 2]).expect_text("deploy.lua:1 ran in between");
}

#[test]
fn a_host_that_a_reload_moves_is_not_configured_at_its_old_address() {
    let project = Project::local();
    let host = format!("'web', state_dir = {:?}", project.state_dir());
    let way =
        "ansible_connection = not io.open 'out/made' and 'local' or nil, ssh_hostname = '127.0.0.1', ssh_port = 1";
    project.write("inventory.lua", format!("return {{ a = {{ {{ {host}, {way} }} }} }}"));
    let script = "stage('make', { reload_inventory = true }, function() files.file { path = 'out/made' } end)
        stage('use', function() files.file { path = 'out/used' } end)";
    project.run(script).expect_code(1).expect_text("another address");
    assert!(!project.exists("out/used"));
}

#[test]
fn names_below_a_reload_are_checked_and_usable_as_soon_as_its_stage_ends() {
    let project = Project::local();
    let host = |name: &str| {
        format!("{{ {name:?}, ansible_connection = 'local', state_dir = {:?} }}", project.state_dir().join(name))
    };
    let (old, new) = (host("old"), host("new"));
    project.write("inventory.lua", format!("return {{ a = {{ {old} }}, b = io.open('out/made') and {{ {new} }} }}"));
    let script = |rest: &str| {
        format!(
            "stage('make', {{ reload_inventory = true }}, function() files.file {{ path = 'out/made' }} end)\n{rest}"
        )
    };
    let run = project.run(&script("files.file { path = 'out/early' }\nfiles.file { path = 'out/x', _on = 'nwe' }"));
    run.expect_code(1).expect_text("deploy.lua:3: `_on`: no host or group is named `nwe`");
    assert!(!project.exists("out/early"));

    project.run(&script("stage('use', { hosts = 'nwe' }, function() end)")).expect_code(2).expect_text("deploy.lua:2");

    project.sh("rm out/made");
    project.run(&script("files.file { path = 'out/x', _on = 'new' }")).expect_ok();
    assert!(project.exists("out/x"));
}

#[test]
fn many_hosts_editing_one_file_elsewhere_lose_no_edit() {
    let project = fleet();
    let script = "files.line { path = 'out/pool', line = host.name, _on = 'lb' }";
    let run = project.run_with(script, &["--limit", "web"]);
    assert_eq!(run.expect_ok().operation(0)["on"], serde_json::json!(["lb"]));
    assert_eq!(
        project.sh("sort out/pool").split_whitespace().collect::<Vec<_>>(),
        ["web1", "web2", "web3", "web4", "web5"]
    );
    project.run_with(script, &["--limit", "web", "--expect-no-change"]).expect_ok();
}

#[test]
fn a_dead_host_that_all_need_costs_one_timeout() {
    for script in ["files.file { path = 'x', _on = 'lb' }", "inventory:host('lb'):get(facts.server.os())"] {
        let (project, mute) = (fleet(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let dead = format!("\"lb\", ssh_hostname = '127.0.0.1', ssh_port = {}", mute.local_addr().unwrap().port());
        project.write(
            "inventory.lua",
            project.read("inventory.lua").replace("\"lb\", ansible_connection = 'local'", &dead),
        );
        let plan = project.plan_with(script, &["--limit", "web", "--connect-timeout", "2"]);
        assert_eq!(plan.expect_text("timed out").host_statuses(), ["failed"; 5]);
        mute.set_nonblocking(true).unwrap();
        let attempts = mute.incoming().take_while(Result::is_ok).count();
        // A busy machine may bring the last host there after the first failure has lapsed.
        assert!((1..=2).contains(&attempts), "{attempts} attempts");
    }
}

#[test]
fn hosts_that_share_a_file_without_knowing_lose_no_edit() {
    let project = fleet();
    project.run("files.line { path = 'out/pool', line = host.name }").expect_ok();
    assert_eq!(project.read("out/pool").lines().count(), 6);
}

#[test]
fn a_shard_refuses_what_needs_the_whole_fleet() {
    let project = fleet();
    for line in ["server.shell { commands = 'true', _run_once = true }", "stage('s', { serial = 1 }, function() end)"] {
        let codes = ["1/2", "2/2"].map(|shard| project.run_with(line, &["--shard", shard]));
        assert!(codes.iter().any(|run| run.code == Some(2) && run.text().contains("deploy.lua:1")), "{}", codes[0]);
    }
}

#[test]
fn a_shard_stops_at_such_a_line_where_the_plan_ended_above_it() {
    let project = fleet();
    for line in ["log('x', { _run_once = true })", "stage('s', function() log 'x' end)"] {
        let script = format!("{LOG}local _ = server.shell {{ commands = 'true' }}.stdout\n{line}");
        let runs = ["1/2", "2/2"].map(|shard| project.run_with(&script, &["--shard", shard]));
        assert!(runs.iter().any(|run| run.code == Some(1) && run.text().contains("without --shard")), "{}", runs[0]);
        assert!(!project.exists("out/log"));
    }
}

const HANG: &str = "server.shell { commands = 'touch out/started; while ! test -e out/go; do sleep 0.05; done; touch out/ended' }\n\
                    files.file { path = 'out/next' }";

#[test]
fn the_first_signal_lets_the_running_command_end() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = Project::local();
        let mut running = project.start_run(HANG, &[]);
        running.wait_until("the command has started", |_| project.exists("out/started"));
        running.signal(signal);
        running.wait_until("the signal is acknowledged", |running| running.text().to_lowercase().contains("interrupt"));
        project.write("out/go", "");
        running.wait().expect_code(130).expect_statuses(&["executed-changed", "not-run"]);
        assert!(project.exists("out/ended") && !project.exists("out/next"));
    }
}

#[test]
fn the_second_signal_ends_it() {
    let project = Project::local();
    let mut running = project.start_run(HANG, &[]);
    running.wait_until("the command has started", |_| project.exists("out/started"));
    running.interrupt();
    running.wait_until("the signal is acknowledged", |running| running.text().to_lowercase().contains("interrupt"));
    running.interrupt();
    running.wait().expect_code(130).expect_statuses(&["failed", "not-run"]);
    assert!(!project.exists("out/ended"));
}

#[test]
fn an_interrupted_rollout_lists_what_the_waiting_hosts_did_not_run() {
    let project = fleet();
    let mut running = project.start_run(&format!("stage('s', {{ serial = 1 }}, function() {HANG} end)"), &[]);
    running.wait_until("the command has started", |_| project.exists("out/started"));
    running.interrupt();
    running.wait_until("the signal is acknowledged", |running| running.text().to_lowercase().contains("interrupt"));
    project.write("out/go", "");
    assert_eq!(running.wait().expect_code(130).statuses_of(1), ["not-run"; 2]);
}

#[test]
fn a_signal_while_the_inventory_loads_still_gives_a_report() {
    let project = Project::local();
    let slow = "touch out/started; while test -e out/started; do sleep 0.05; done";
    project.write("inventory.lua", format!("controller.output {slow:?}\nreturn {{}}"));
    let mut running = project.start_run("", &[]);
    running.wait_until("the command has started", |_| project.exists("out/started"));
    running.signal(Signal::TERM);
    assert_eq!(running.wait().expect_code(130).report["interrupted"], true);
}

#[test]
fn a_common_argument_in_a_hosts_data_is_honoured_or_refused() {
    let run = |data: &str, script: &str| {
        let project = fleet();
        let inventory = project.read("inventory.lua").replace("return {", &format!("return {{ all = {{ {data} }},"));
        project.write("inventory.lua", inventory).write("out/conf", "").sh("chmod 600 out/conf");
        let run = project.run_with(&format!("{LOG}{script}"), &["--limit", "web"]);
        (project, run)
    };
    let (project, once) = run("_run_once = true", "log 'ran'");
    once.expect_ok().expect_text("it runs once, on web1");
    assert_eq!(log(&project), ["ran"]);

    let (_, elsewhere) = run("_on = 'lb'", "log 'ran'");
    assert_eq!(elsewhere.expect_ok().operation(0)["on"][0], "lb");

    let (project, kept) = run("_create_only = 'mode'", "files.file { path = 'out/conf', mode = '644' }");
    kept.expect_ok().expect_statuses(&["skipped"]);
    assert_eq!(project.sh("stat -c %a out/conf"), "600");

    for (data, name) in
        [("_if = false", "`_if`"), ("_run_onc = true", "`_run_once`"), ("_run_once = 'yes'", "`_run_once`")]
    {
        let (project, refused) = run(data, "log 'ran'");
        refused.expect_code(2).expect_text(name);
        assert!(!project.exists("out/log"));
    }
}

#[test]
fn run_once_in_a_handler_does_not_take_one_apps_call_for_anothers() {
    let project = fleet();
    let script = format!(
        "{LOG}for _, app in ipairs(({{ web1 = {{ 'a', 'b' }}, web2 = {{ 'b', 'c' }} }})[host.name] or {{}}) do\n\
           local purge = handler('purge', function() log(app, {{ _run_once = true }}) end)\n\
           files.file {{ path = 'out/' .. host.name .. app, _notify = purge }}\n\
         end\n\
         stage('last', function() flush_handlers() end)"
    );
    project.write("out/web1b", "").write("out/web2c", "").run(&script).expect_ok();
    assert_eq!(project.sh("sort out/log"), "a\nb");
}

#[test]
fn run_once_passes_over_a_host_whose_if_says_no() {
    let project = fleet();
    let script =
        format!("{LOG}log(host.name, {{ _run_once = true, _if = function() return host.name ~= 'web1' end }})");
    project.run(&script).expect_ok();
    assert_eq!(log(&project), ["web2"]);
}

#[test]
fn a_run_once_call_that_a_host_never_reaches_is_planned_for_the_one_that_does() {
    let project = fleet();
    let script = r#"if host.name == "web1" then server.shell { commands = "touch out/done" } end
      if host:get(facts.files.stat("out/legacy-" .. host.name)) then
        files.file { path = "out/" .. host.name, _run_once = true }
      end
      if host.name == "web1" then local _ = host:get(facts.files.stat "out/done").size end"#;
    let plan = project.write("out/legacy-web2", "").write("out/web1", "").plan(script);
    plan.expect_ok().expect_text("files.file out/web2").expect_no_text("it runs once, on web1");
}
