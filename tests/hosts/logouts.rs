//! Jobs and watchdogs on a host whose logind kills a login's processes when it ends.

use crate::support::eventually;
use crate::support::lab::{Host, Lab};

crate::host_tests![
    #[slow]
    jobs_and_watchdogs_outlive_a_logout,
    a_login_that_cannot_leave_its_session_is_refused_before_any_change,
    a_job_that_a_power_cut_ended_fails_the_next_run_that_does_not_come_to_it,
];

fn host_that_kills(lab: &Lab) -> Host {
    let setup = "printf 'KillUserProcesses=yes\\nKillExcludeUsers=pw\\n' >>/etc/systemd/logind.conf";
    let host = lab.host().systemd().layer("logind").setup(setup).boot();
    host.sh("chmod 777 /srv");
    host
}

fn jobs_and_watchdogs_outlive_a_logout(lab: &Lab) {
    let host = host_that_kills(lab);
    let logins = [
        (r#"ssh_user = "root""#, ""),
        (r#"ssh_user = "root""#, r#"_su_user = "nobody""#),
        (r#"ssh_user = "ops", _sudo = true"#, ""),
        (r#"ssh_user = "ops""#, r#"_sudo_user = "nobody""#),
        (r#"ssh_user = "ops", lingers = true"#, ""),
    ];
    for (number, (login, user)) in logins.into_iter().enumerate() {
        if login.contains("lingers") {
            host.sh("loginctl enable-linger ops");
        }
        let at = |name: &str| format!("/srv/{number}-{name}");
        let (conf, begun, go, done, reverted) = (at("conf"), at("begun"), at("go"), at("done"), at("reverted"));
        let wait = format!("until [ -e {go} ]; do sleep 0.1; done");
        let script = format!(
            r#"guarded({{ within = 3, revert = "{wait}; touch {reverted}", {user} }}, function()
                 files.file {{ path = "{conf}" }}
                 server.shell {{ commands = "touch {begun}; {wait}; touch {done}", _detach = true }}
               end)"#
        );
        let project = lab.project_with(&[&host], login);
        let mut run = project.start_run(&script, &[]);
        run.wait_until("the job has begun", |_| host.exists(&begun));
        run.kill();
        eventually("every login is over", || host.sh("loginctl list-sessions --no-legend").is_empty());
        host.write(&go, "");
        eventually(&format!("both end: {login} {user}"), || host.exists(&done) && host.exists(&reverted));
        assert!(!host.exists(&conf));
    }
}

fn a_login_that_cannot_leave_its_session_is_refused_before_any_change(lab: &Lab) {
    let host = host_that_kills(lab);
    let first = r#"files.file { path = "/srv/first" }"#;
    let job = r#"server.shell { commands = "true", _detach = true }"#;
    let handler = |arguments: &str| {
        format!(
            r#"local tell = handler("tell", function() server.shell {{ commands = "true", {arguments} }} end)
               files.file {{ path = "/srv/conf", _notify = tell }}"#
        )
    };
    let project = lab.project_with(&[&host], r#"ssh_user = "ops""#);
    for script in [job, r#"guarded({}, function() files.file { path = "/srv/conf" } end)"#, &handler("")] {
        project.run(&format!("{first}\n{script}")).expect_code(2).expect_text("loginctl enable-linger ops");
        assert_eq!(host.sh("ls /srv"), "");
    }
    project.run(&handler("_detach = false")).expect_ok();
    lab.project_with(&[&host], r#"ssh_user = "pw""#).run(job).expect_ok();
}

fn a_job_that_a_power_cut_ended_fails_the_next_run_that_does_not_come_to_it(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]);
    let script = r#"if files.file { path = "/srv/release" }.changed then
                      server.shell { commands = "touch /srv/begun; sleep 600", _detach = true }
                    end"#;
    let mut run = project.start_run(script, &[]);
    run.wait_until("the job has begun", |_| host.exists("/srv/begun"));
    run.kill();
    host.power_off();
    host.power_on();
    project.plan(script).expect_text("a run will fail").expect_text("as in a reboot");
    project.run(script).expect_code(1).expect_text("its outcome is unknown");
    project.run(script).expect_ok();
}
