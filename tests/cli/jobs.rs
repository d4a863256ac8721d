//! A job runs once: no other call takes its place, and no later run starts it again.

use crate::support::Project;

const WAIT: &str = "while ! test -e out/go; do sleep 0.05; done";

/// Kills a run once its log is `log`, and lets its commands end.
fn kill_at(project: &Project, script: &str, log: &str) {
    let mut running = project.start_run(script, &[]);
    running.wait_until(log, |_| project.exists("out/log") && project.read("out/log") == log);
    running.kill();
    project.write("out/go", "");
}

#[test]
fn jobs_that_differ_only_in_name_or_input_all_run() {
    let project = Project::local();
    let script = r#"
      for index, input in ipairs { "a", "b", "b" } do
        server.shell { name = "load " .. index, commands = "cat >> out/log", _stdin = input, _detach = true }
      end"#;
    project.run(script).expect_ok();
    assert_eq!(project.read("out/log"), "abb");
}

#[test]
fn a_job_that_the_next_run_does_not_come_to_is_reported_and_stands_in_for_no_later_one() {
    let project = Project::local();
    let script = |version: u8| {
        format!(
            "if files.put {{ dest = 'out/version', content = '{version}' }}.changed then\n\
             server.shell {{ name = 'migrate', commands = 'cat out/version >> out/log; {WAIT}', _detach = true }} end"
        )
    };
    kill_at(&project, &script(1), "1");
    crate::support::eventually("the job ends", || project.plan(&script(1)).text().contains("will collect 1 job"));
    project.run_with(&script(1), &["--skip-tags", "always"]).expect_ok().expect_no_text("migrate");
    project.run(&script(1)).expect_ok().expect_text("did not come to \"migrate\"").expect_text("exited with 0");
    project.run(&script(2)).expect_ok();
    assert_eq!(project.read("out/log"), "12");
}

#[test]
fn a_run_that_dies_in_a_handlers_second_payment_does_not_make_it_a_third() {
    let project = Project::local();
    let script = format!(
        "local restart = handler('restart', function()\n\
           server.shell {{ commands = 'printf r >> out/log; test ! -e out/b || {WAIT}' }} end)\n\
         files.file {{ path = 'out/a', _notify = restart }}\nflush_handlers()\n\
         files.file {{ path = 'out/b', _notify = restart }}"
    );
    kill_at(&project, &script, "rr");
    project.run(&script).expect_ok();
    assert_eq!(project.read("out/log"), "rr");
}

#[test]
fn a_restart_from_before_an_undo_does_not_pay_for_it() {
    let project = Project::local();
    project.write("out/conf", "old");
    let handler = format!(
        "local restart = handler('restart', function() server.shell {{ commands = 'cat out/conf >> out/log; {WAIT}' }} end)"
    );
    kill_at(
        &project,
        &format!("{handler}\nfiles.put {{ dest = 'out/conf', content = 'new', _notify = restart }}"),
        "new",
    );
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    project.run(&handler).expect_ok();
    assert_eq!(project.read("out/log"), "newold");
}

#[test]
fn a_job_in_a_guarded_block_runs_again_after_the_block_was_reverted() {
    let project = Project::local();
    let script = format!(
        "guarded({{ within = 2, revert = 'printf R >> out/log' }}, function()\n\
         files.put {{ dest = 'out/conf', content = 'new' }}\n\
         server.shell {{ commands = 'cat out/conf >> out/log; {WAIT}', _detach = true }} end)"
    );
    kill_at(&project, &script, "new");
    project.run(&script).expect_ok();
    assert_eq!(project.read("out/log"), "newRnew");
}

#[test]
fn a_job_elsewhere_is_remembered_until_its_script_ends() {
    let project = super::fleet::fleet();
    let script = format!(
        "if host.name ~= 'web1' then return end\n\
         server.shell {{ commands = 'printf j >> out/log', _detach = true, _on = 'lb' }}\n\
         server.shell {{ commands = 'printf w >> out/log; {WAIT}', _on = 'lb' }}"
    );
    kill_at(&project, &script, "jw");
    project.run(&script).expect_ok();
    assert_eq!(project.read("out/log"), "jww");
    project.run(&script).expect_ok();
    assert_eq!(project.read("out/log"), "jwwjw");
}

#[test]
fn a_second_signal_says_that_a_job_goes_on() {
    let project = Project::local();
    let script = format!("server.shell {{ commands = 'printf j >> out/log; {WAIT}', _detach = true }}");
    let mut running = project.start_run(&script, &[]);
    running.wait_until("the job has started", |_| project.exists("out/log"));
    running.interrupt();
    running.wait_until("the signal is acknowledged", |running| running.text().contains("interrupt"));
    running.interrupt();
    running.wait().expect_code(130).expect_text("its job goes on");
    project.write("out/go", "");
    project.run(&script).expect_ok();
    assert_eq!(project.read("out/log"), "j");
}

#[test]
fn what_a_job_of_an_earlier_run_watches_counts_as_changed() {
    let project = Project::local();
    let script = format!(
        "server.shell {{ commands = 'printf j >> out/log; {WAIT}', _detach = true, _watch = facts.files.sha256 'out/log' }}"
    );
    kill_at(&project, &script, "j");
    project.run(&script).expect_ok().expect_statuses(&["executed-changed"]);
    assert_eq!(project.read("out/log"), "j");
}

#[test]
fn a_job_is_found_from_another_checkout() {
    let project = Project::local();
    let (script, task) = ("server.script { src = 'task.sh', _detach = true }", format!("printf j >> out/log; {WAIT}"));
    project.write("task.sh", &task).write("other/task.sh", &task).write("other/deploy.lua", script);
    kill_at(&project, script, "j");
    project.deploy(&["run", "inventory.lua", "other/deploy.lua", "--yes"]).expect_ok();
    assert_eq!(project.read("out/log"), "j");
}

#[test]
fn a_finished_batch_keeps_its_jobs_until_the_whole_run_has_ended() {
    let project = super::fleet::fleet();
    let script = format!(
        "stage('roll', {{ hosts = 'web1,web2', serial = 1 }}, function() server.shell {{ _detach = true,\n\
         commands = host.name == 'web1' and 'printf 1 >> out/log' or 'printf 2 >> out/log; {WAIT}' }} end)"
    );
    kill_at(&project, &script, "12");
    project.run_with(&script, &["--parallel", "1"]).expect_ok();
    assert_eq!(project.read("out/log"), "12");
    project.run(&script).expect_ok();
    assert_eq!(project.read("out/log"), "1212");
}

#[test]
fn a_job_elsewhere_that_the_next_run_does_not_come_to_stands_in_for_no_later_one() {
    let project = super::fleet::fleet();
    let script = |version: u8| {
        format!(
            "if host.name == 'web1' and files.put {{ dest = 'out/version', content = '{version}' }}.changed then\n\
             server.shell {{ name = 'migrate', commands = 'cat out/version >> out/log; {WAIT}', _detach = true, _on = 'lb' }} end"
        )
    };
    kill_at(&project, &script(1), "1");
    project.plan(&script(1)).expect_text("will collect 1 job");
    crate::support::eventually("the job is collected", || project.run(&script(1)).text().contains("exited with 0"));
    project.run(&script(2)).expect_ok();
    assert_eq!(project.read("out/log"), "12");
    project.plan(&script(2)).expect_no_text("will collect");
}
