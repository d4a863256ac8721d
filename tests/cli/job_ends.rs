//! A job's end is seen: by another host under another `--limit`, or by a run that does not come to it.

use super::fleet::fleet;
use crate::support::{Project, eventually};

const WAIT: &str = "while ! test -e out/go; do sleep 0.05; done";

/// Kills a run once its job has begun.
fn kill_in_job(project: &Project, script: &str, flags: &[&str]) {
    let mut running = project.start_run(script, flags);
    running.wait_until("the job has begun", |_| project.exists("out/log"));
    running.kill();
}

/// A script whose job only its first run comes to.
fn release(code: u8, arguments: &str) -> String {
    format!(
        "if host.name ~= 'web1' then return end
         if files.put {{ dest = 'out/version', content = '1' }}.changed then
           server.shell {{ name = 'migrate', commands = 'printf j >> out/log; {WAIT}; echo no table >&2; exit {code}',
                           _detach = true, {arguments} }}
         end
         files.file {{ path = 'out/live' }}"
    )
}

#[test]
fn a_job_that_failed_unseen_fails_the_next_run_before_any_change_and_only_that() {
    for (arguments, flags) in [("", &[][..]), ("_on = 'lb'", &[]), ("", &["--skip-tags", "other"])] {
        let (project, script) = (fleet(), release(7, arguments) + " files.file { path = 'out/x', _tags = 'other' }");
        kill_in_job(&project, &script, &[]);
        project.write("out/go", "");
        eventually("the plan says so", || project.plan(&script).text().contains("a run will fail: \"migrate\""));
        project.run_with(&script, flags).expect_code(1).expect_text("exited with 7").expect_text("no table");
        assert!(!project.exists("out/live"));
        project.run(&script).expect_ok().expect_no_text("migrate");
        assert_eq!((project.read("out/log"), project.exists("out/live")), ("j".into(), true));
    }
}

#[test]
fn a_job_that_is_still_running_is_awaited() {
    let (project, script) = (fleet(), release(7, ""));
    kill_in_job(&project, &script, &[]);
    let mut running = project.start_run(&script, &[]);
    running.wait_until("it waits", |running| running.text().contains("waiting for \"migrate\""));
    project.write("out/go", "");
    running.wait().expect_code(1).expect_text("exited with 7");
    assert!(!project.exists("out/live"));
}

#[test]
fn an_exit_code_that_the_call_allows_is_no_failure() {
    for arguments in ["_success_exit_codes = { 0, 7 }", "_ignore_errors = true"] {
        let (project, script) = (fleet(), release(7, arguments));
        kill_in_job(&project, &script, &[]);
        project.write("out/go", "");
        project.run(&script).expect_ok().expect_text("exited with 7");
    }
}

fn once(arguments: &str) -> String {
    format!("server.shell {{ commands = 'printf j >> out/log; {WAIT}', _run_once = true, {arguments} }}")
}

#[test]
fn a_run_once_job_is_taken_over_under_another_limit() {
    let limits = [["web1,web2", "web2"], ["web2", "web1,web2"], ["web1", "web2"]];
    for (arguments, [first, second]) in ["", "_on = 'lb'"].into_iter().flat_map(|it| limits.map(|two| (it, two))) {
        let (project, script) = (fleet(), once(&format!("_detach = true, {arguments}")));
        kill_in_job(&project, &script, &["--limit", first]);
        project.write("out/go", "");
        let run = project.run_with(&script, &["--limit", second]);
        run.expect_ok().expect_text("an earlier run started this").expect_no_text("did not come to");
        assert_eq!(project.read("out/log"), "j", "{arguments} {first} {second}");
        project.run_with(&script, &["--limit", first]).expect_ok();
        assert_eq!(project.read("out/log"), "jj", "{arguments} {first} {second}");
    }
}

#[test]
fn a_run_once_handler_that_several_hosts_owe_runs_once() {
    let script = format!(
        "local migrate = handler('migrate', function() {} end)
         files.file {{ path = 'out/' .. host.name, _notify = migrate }}",
        once("")
    );
    let project = fleet();
    kill_in_job(&project, &script, &["--limit", "web1,web2"]);
    project.write("out/go", "");
    for limit in ["web2", "web1", "web1,web2"] {
        project.run_with(&script, &["--limit", limit]).expect_ok();
        assert_eq!(project.read("out/log"), "j");
    }
}

#[test]
fn a_run_once_job_that_may_have_meant_something_else_is_neither_repeated_nor_taken_over() {
    for (arguments, other, why) in
        [("_env = { BY = host.name }", "web2", "other arguments"), ("", "lb", "other groups")]
    {
        let (project, script) = (fleet(), once(&format!("_detach = true, {arguments}")));
        kill_in_job(&project, &script, &["--limit", "web1"]);
        project.write("out/go", "");
        project.run_with(&script, &["--limit", other]).expect_code(1).expect_text(why).expect_text("--limit web1");
        project.run_with(&script, &["--limit", "web1"]).expect_ok();
        assert_eq!(project.read("out/log"), "j");
    }
}

#[test]
fn a_run_once_job_of_this_run_does_not_stand_in_for_another() {
    let (project, job) = (fleet(), once("_detach = true, _on = 'lb'"));
    project.write("out/go", "");
    project
        .run(&format!(
            "for _, name in ipairs {{ 'web1', 'web2' }} do stage(name, {{ hosts = name }}, function() {job} end) end"
        ))
        .expect_ok();
    assert_eq!(project.read("out/log"), "jj");
}

#[test]
fn a_handlers_old_job_on_another_host_does_not_count_for_a_new_change() {
    let script = |version: u8| {
        format!(
            "if host.name ~= 'web1' then return end
             local tell = handler('tell', function()
               server.shell {{ commands = 'cat out/version >> out/log; {WAIT}', _on = 'lb', _detach = true }} end)
             files.put {{ dest = 'out/version', content = '{version}', _notify = tell }}"
        )
    };
    let project = fleet();
    kill_in_job(&project, &script(1), &[]);
    project.write("out/go", "");
    project.run(&script(2)).expect_ok();
    assert_eq!(project.read("out/log"), "12");
}

#[test]
fn a_run_once_job_that_failed_unseen_fails_the_hosts_that_shared_it() {
    let script = release(7, "_on = 'lb', _run_once = true").replace("~= 'web1'", "== 'lb'");
    let script = script.replace("'out/version'", "'out/' .. host.name");
    for limit in ["web2", "web1,web2"] {
        let project = fleet();
        let mut running = project.start_run(&script, &["--limit", "web1,web2"]);
        let has_record =
            || std::fs::read_dir(project.state_dir().join("web2/owed")).is_ok_and(|mut it| it.any(|_| true));
        running.wait_until("both have come to the job", |_| project.exists("out/log") && has_record());
        running.kill();
        project.write("out/go", "");
        eventually("the plan says so", || project.plan(&script).text().contains("a run will fail"));
        project.run_with(&script, &["--limit", limit]).expect_code(1).expect_text("exited with 7");
        assert!(!project.exists("out/live"));
        project.run_with(&script, &["--limit", "web1,web2"]).expect_ok();
        assert_eq!(project.read("out/log"), "j");
    }
}

#[test]
fn a_converged_run_once_job_asks_no_other_host() {
    let project = fleet();
    let script = once("_detach = true, creates = 'out'");
    project.write_executable("bin/ssh", "#!/bin/sh\ntouch asked; exit 255");
    project.write("inventory.lua", "return { web = { '@local', 'other.invalid' } }");
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    let (project, flags) = (project.env("PATH", &path), ["--limit", "@local", "--ssh", "openssh"]);
    project.plan_with(&script, &flags).expect_ok();
    assert!(!project.exists("asked"));
    project.plan_with(&once("_detach = true"), &flags).expect_ok();
    assert!(project.exists("asked"));
}

/// Runs blog/deploy.lua, which has the file name of the project's own script.
fn run_blog(project: &Project, script: &str) -> crate::support::Run {
    project.write("blog/deploy.lua", script).deploy(&["run", "inventory.lua", "blog/deploy.lua", "--yes"])
}

#[test]
fn another_script_of_the_same_file_name_leaves_a_failed_job_to_its_own() {
    for arguments in ["", "_on = 'lb'"] {
        let (project, script) = (fleet(), release(7, arguments));
        kill_in_job(&project, &script, &[]);
        project.write("out/go", "");
        eventually("the plan says so", || project.plan(&script).text().contains("a run will fail"));
        let blog = run_blog(&project, "server.shell { commands = 'true', _on = 'lb', _detach = true }");
        blog.expect_ok().expect_text("of another script");
        project.run(&format!("{script} -- mended")).expect_code(1).expect_text("exited with 7");
        project.run(&script).expect_ok();
        assert_eq!(project.sh("find ../state -path '*/owed/*' -o -path '*/jobs/*'"), "");
    }
}

#[test]
fn another_script_of_the_same_file_name_does_not_make_a_job_run_again() {
    let (project, script) = (fleet(), once("_detach = true"));
    kill_in_job(&project, &script, &["--limit", "web2"]);
    project.write("out/go", "");
    run_blog(&project, "server.shell { commands = 'true', _run_once = true, _detach = true }").expect_ok();
    project.run_with(&script, &["--limit", "web2"]).expect_ok();
    assert_eq!(project.read("out/log"), "j");
}

#[test]
fn another_scripts_handler_of_the_same_name_neither_drops_a_run_once_job_nor_takes_it_for_its_own() {
    let script = |app: &str, call: &str| {
        format!(
            "if host.name ~= 'web1' then return end
             local migrate = handler('migrate', function() {call} end)
             files.file {{ path = 'out/{app}', _notify = migrate }}"
        )
    };
    let project = fleet();
    kill_in_job(&project, &script("shop", &once("")), &[]);
    project.write("out/go", "");
    run_blog(&project, &script("blog", "server.shell { commands = 'true', _run_once = true }")).expect_ok();
    project.run(&script("shop", &once(""))).expect_ok();
    assert_eq!(project.read("out/log"), "j");

    let project = fleet();
    kill_in_job(&project, &script("shop", &once("")), &[]);
    project.write("out/go", "");
    run_blog(&project, &script("blog", &once(""))).expect_ok();
    assert_eq!(project.read("out/log"), "jj");
}
