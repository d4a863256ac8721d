//! Becoming other users, and hosts with odd shells, locales and folders.

use std::os::unix::fs::MetadataExt;

use crate::support::Project;
use crate::support::lab::{Host, Lab, PASSWORD};

crate::host_tests![
    sudo_doas_and_su_act_as_their_user,
    the_innermost_layer_that_names_a_user_decides,
    a_roles_handler_runs_as_each_user_whose_file_changed,
    busybox_has_sudo_doas_and_su_too,
    a_sudo_password_serves_several_users_on_both_back_ends,
    a_wrong_sudo_password_is_tried_once,
    each_refusal_names_its_cure,
    a_large_payload_passes_sudo_that_logs_and_uses_a_pty,
    a_sudo_password_lasts_across_a_reboot_that_clears_tmp,
    later_commands_see_a_changed_environment,
    odd_login_shells_that_print_are_no_obstacle,
    a_foreign_locale_changes_no_fact,
    no_home_and_no_writable_tmp_are_needed,
    dropbear_serves_a_whole_run,
    a_timeout_and_a_second_interrupt_end_a_command_behind_sudo,
];

const BACK_ENDS: [&str; 2] = ["builtin", "openssh"];
const WITH_PASSWORD: &str = r#"ssh_user = "pw", _sudo = true, _sudo_password = secret.env "PASSWORD""#;

/// Writes a small file and a streamed one in a new `folder`, and runs a command there once.
fn exercise(project: &Project, host: &Host, folder: &str, common: &str, back_end: &str) -> u32 {
    let script = format!(
        r#"with({{ {common} }}, function()
             files.directory {{ path = "{folder}", mode = "750" }}
             files.put {{ content = "it's !$HOME\\\n", dest = "{folder}/small" }}
             files.put {{ content = ("x\0"):rep(1000000), dest = "{folder}/large", mode = "600" }}
             server.shell {{ commands = "cat >ran", _stdin = "input", _chdir = "{folder}", creates = "{folder}/ran" }}
           end)"#
    );
    project
        .run_with(&script, &["--ssh", back_end])
        .expect_ok()
        .expect_statuses(&["executed-changed"; 4])
        .expect_no_text("warning:");
    project.run_with(&script, &["--ssh", back_end]).expect_ok().expect_statuses(&["skipped"; 4]);
    assert_eq!(host.sh(&format!("cd {folder}; ls -A; cat small ran")), "large\nran\nsmall\nit's !$HOME\\\ninput");
    assert_eq!(host.read_bytes(&format!("{folder}/large")), b"x\0".repeat(1_000_000));
    let owner = |name| host.metadata(&format!("{folder}/{name}")).uid();
    assert_eq!([owner("small"), owner("large")], [owner("ran"); 2]);
    owner("ran")
}

fn uid(host: &Host, user: &str) -> u32 {
    host.sh(&format!("id -u {user}")).parse().unwrap()
}

fn acts_as_each_user(lab: &Lab, host: &Host) {
    host.sh("mkdir -p /srv; chmod 1777 /srv; chmod 700 /home/ops /root");
    let ways = [
        ("ops", "", "ops"),
        ("ops", "_sudo = true", "root"),
        ("ops", r#"_sudo_user = "nobody""#, "nobody"),
        ("ops", "_doas = true", "root"),
        ("root", r#"_su_user = "nobody""#, "nobody"),
    ];
    for (index, (login, common, user)) in ways.into_iter().enumerate() {
        let project = lab.project_with(&[host], &format!("ssh_user = {login:?}"));
        assert_eq!(exercise(&project, host, &format!("/srv/{index}"), common, "builtin"), uid(host, user), "{common}");
    }
}

fn sudo_doas_and_su_act_as_their_user(lab: &Lab) {
    acts_as_each_user(lab, &lab.debian());
}

fn busybox_has_sudo_doas_and_su_too(lab: &Lab) {
    acts_as_each_user(lab, &lab.busybox());
}

fn a_sudo_password_serves_several_users_on_both_back_ends(lab: &Lab) {
    let host = lab.debian();
    host.sh("chmod 1777 /srv");
    let project = lab.project_with(&[&host], WITH_PASSWORD).env("PASSWORD", PASSWORD);
    assert_eq!(exercise(&project, &host, "/srv/a", "", "openssh"), 0);
    assert_eq!(exercise(&project, &host, "/srv/b", r#"_sudo_user = "nobody""#, "builtin"), uid(&host, "nobody"));
    // Where sudo does not ask, the password must not reach a shell.
    let unasked = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true, _sudo_password = "touch /srv/leaked""#);
    assert_eq!(exercise(&unasked, &host, "/srv/c", "", "builtin"), 0);
    assert!(!host.exists("/srv/leaked"));
}

fn a_wrong_sudo_password_is_tried_once(lab: &Lab) {
    let host = lab.debian();
    host.write_with_mode(
        "/usr/local/bin/count",
        "#!/bin/sh\n[ -z \"$(tr -d '\\0')\" ] || echo try >>/srv/tries\n",
        0o755,
    );
    host.sh("chmod 1777 /srv; sed -i '1a auth optional pam_exec.so expose_authtok quiet /usr/local/bin/count' /etc/pam.d/sudo");
    let project = lab.project_with(&[&host], WITH_PASSWORD).env("PASSWORD", "not the password");
    let script = r#"files.file { path = "/srv/a", _ignore_errors = true }
                    files.file { path = "/srv/b", _sudo_user = "nobody", _retries = 2, _retry_delay = 0 }"#;
    project.run(script).expect_code(1).expect_text("did not accept the password").expect_no_text("not the password");
    assert_eq!(host.read("/srv/tries"), "try\n");
}

fn each_refusal_names_its_cure(lab: &Lab) {
    let host = lab.debian();
    host.sh("echo 'Defaults:ops requiretty' >/etc/sudoers.d/tty");
    let refusals = [
        (r#"ssh_user = "pw", _sudo = true"#, "--ask-sudo-password"),
        (r#"ssh_user = "ops", _sudo = true"#, "!requiretty"),
        (r#"ssh_user = "pw", _doas = true"#, "permit nopass"),
        (r#"ssh_user = "ops", _su_user = "pw""#, "only from root"),
        (r#"_sudo_user = "absent""#, "create that user"),
    ];
    for ((data, cure), back_end) in refusals.into_iter().zip(BACK_ENDS.into_iter().cycle()) {
        let run = lab.project_with(&[&host], data).run_with(r#"files.file { path = "/tmp/a" }"#, &["--ssh", back_end]);
        assert_eq!(run.expect_code(1).expect_text(cure).host_statuses(), ["failed"]);
    }
    assert!(!host.exists("/tmp/a"));
}

fn a_large_payload_passes_sudo_that_logs_and_uses_a_pty(lab: &Lab) {
    let host = lab.debian();
    host.sh("echo 'Defaults use_pty, log_output, log_input' >/etc/sudoers.d/logging");
    let passwordless = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
    assert_eq!(exercise(&passwordless, &host, "/srv/a", "", "builtin"), 0);
    let project = lab.project_with(&[&host], WITH_PASSWORD).env("PASSWORD", PASSWORD);
    assert_eq!(exercise(&project, &host, "/srv/b", "", "openssh"), 0);
    project.run(r#"server.shell { commands = "wc -c >/srv/count", _stdin = ("x"):rep(3000000) }"#).expect_ok();
    assert_eq!(host.read("/srv/count"), "3000000\n");
    assert!(host.exists("/var/log/sudo-io/seq"));
}

fn a_sudo_password_lasts_across_a_reboot_that_clears_tmp(lab: &Lab) {
    let host = lab.debian();
    host.write_with_mode("/etc/rc.local", "#!/bin/sh\nfind /tmp -mindepth 1 -delete\n", 0o755);
    let script = r#"files.put { content = "a", dest = "/tmp/before" }
                    server.reboot { delay = 0, interval = 1 }
                    files.put { content = "b", dest = "/etc/after" }"#;
    let project = lab.project_with(&[&host], WITH_PASSWORD).env("PASSWORD", PASSWORD);
    project.run(script).expect_ok().expect_statuses(&["executed-changed"; 3]);
    assert_eq!((host.boots(), host.exists("/tmp/before"), host.read("/etc/after")), (2, false, "b".into()));
}

fn later_commands_see_a_changed_environment(lab: &Lab) {
    let host = lab.debian();
    host.sh("echo 'session required pam_env.so' >>/etc/pam.d/sudo");
    let project = lab.project_with(&[&host], r#"ssh_user = "ops""#);
    for back_end in BACK_ENDS {
        let script = format!(
            r#"server.shell {{ commands = "true" }}
               files.line {{ path = "/etc/environment", line = "FOO={back_end}", match = "^FOO=", _sudo = true }}
               server.shell {{ commands = "echo $FOO >/tmp/seen" }}
               server.shell {{ commands = "echo $FOO >/srv/seen", _sudo = true }}"#
        );
        project.run_with(&script, &["--ssh", back_end]).expect_ok();
        assert_eq!(host.sh("cat /tmp/seen /srv/seen"), format!("{back_end}\n{back_end}"));
    }
}

fn odd_login_shells_that_print_are_no_obstacle(lab: &Lab) {
    let host = lab.debian();
    host.sh("chmod 1777 /srv; mkdir -p /etc/fish/conf.d");
    for file in ["/etc/fish/conf.d/junk.fish", "/etc/zsh/zshenv", "/etc/csh.cshrc"] {
        host.write(file, "printf 'no newline'; sh -c 'printf oops >&2'\n");
    }
    for (shell, back_end) in ["fish", "zsh", "tcsh"].into_iter().zip(BACK_ENDS.into_iter().cycle()) {
        host.sh(&format!("for user in root ops pw; do usermod -s /usr/bin/{shell} $user; done"));
        let logins = [r#"ssh_user = "ops", _sudo = true"#, WITH_PASSWORD, r#"_su_user = "ops""#];
        for (index, data) in logins.into_iter().enumerate() {
            let project = lab.project_with(&[&host], data).env("PASSWORD", PASSWORD);
            let script = format!(r#"files.put {{ content = "it's!", dest = "/srv/{shell}{index}" }}"#);
            project.run_with(&script, &["--ssh", back_end]).expect_ok();
            assert_eq!(host.read(&format!("/srv/{shell}{index}")), "it's!");
        }
    }
}

fn a_foreign_locale_changes_no_fact(lab: &Lab) {
    let host = lab.debian();
    host.sh("localedef -i de_DE -f UTF-8 de_DE.UTF-8; printf '%s\n' LC_ALL=de_DE.UTF-8 LANGUAGE=de >>/etc/environment");
    let project = lab.project(&[&host]);
    assert_eq!(exercise(&project, &host, "/srv/a", "", "builtin"), 0);
    project.run(r#"server.shell { commands = "date -d @0 -u +%A >/srv/day" }"#).expect_ok();
    assert_eq!(host.read("/srv/day"), "Donnerstag\n");
}

fn no_home_and_no_writable_tmp_are_needed(lab: &Lab) {
    let host = lab.host().sshd_config("AuthorizedKeysFile /etc/ssh/keys").boot();
    host.sh("install -m 644 ~ops/.ssh/authorized_keys /etc/ssh/keys; rm -r ~ops; chmod 1777 /srv");
    host.sh("mount -t tmpfs -o ro,noexec none /tmp; ln -sf bash /bin/sh");
    let project = lab.project_with(&[&host], r#"ssh_user = "ops""#);
    assert_eq!(exercise(&project, &host, "/srv/a", "", "builtin"), uid(&host, "ops"));
    assert_eq!(exercise(&project, &host, "/srv/b", "_sudo = true", "openssh"), 0);
    assert_eq!(host.sh("stat -c %U:%a /var/tmp/deploy-$(id -u ops)"), "ops:700");
}

fn dropbear_serves_a_whole_run(lab: &Lab) {
    let host = lab.dropbear();
    let project = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
    for back_end in BACK_ENDS {
        assert_eq!(exercise(&project, &host, &format!("/srv/{back_end}"), "", back_end), 0);
    }
}

fn a_timeout_and_a_second_interrupt_end_a_command_behind_sudo(lab: &Lab) {
    for (host, back_end) in [lab.debian(), lab.busybox()].into_iter().zip(BACK_ENDS) {
        let project = lab.project_with(&[&host], WITH_PASSWORD).env("PASSWORD", PASSWORD);
        let script = |more| format!(r#"server.shell {{ commands = "sleep 600 & touch /tmp/started; wait", {more} }}"#);
        let mut run = project.start_run(&script(""), &["--ssh", back_end]);
        run.wait_until("the command starts", |_| host.exists("/tmp/started"));
        run.interrupt();
        run.wait_until("it takes the first", |run| run.text().contains("interrupt again"));
        run.interrupt();
        run.wait().expect_code(130);
        for more in ["_timeout = 0.5", "_timeout = 1, _detach = true"] {
            project.run_with(&script(more), &["--ssh", back_end]).expect_code(1).expect_text("timed out");
        }
        assert_eq!(host.sh("cat /proc/[0-9]*/cmdline 2>/dev/null | tr -d '\\0' | grep -c 'sleep60[0]' || :"), "0");
    }
}

fn the_innermost_layer_that_names_a_user_decides(lab: &Lab) {
    let host = lab.host().setup("useradd -m app; useradd -m db; install -m 666 /dev/null /srv/who").boot();
    let who = |common: &str| format!(r#"server.shell {{ commands = "id -un >> /srv/who", {common} }}"#);
    let within = |outer: &str, inner: &str| format!("with({{ {outer} }}, function() {} end)\n", who(inner));
    let script = within("_su_user = 'app'", "_sudo_user = 'db'")
        + &within("_sudo_user = 'db'", "_su_user = 'app'")
        + &within("_sudo_user = 'db'", "_sudo = true");
    lab.project(&[&host]).run(&script).expect_ok();
    lab.project_with(&[&host], "_su_user = 'app'").run(&who("_sudo_user = 'db'")).expect_ok();
    lab.project_with(&[&host], "ssh_user = 'ops', _sudo = true").run(&who("_su_user = 'app'")).expect_ok();
    assert_eq!(host.read("/srv/who"), "db\napp\nroot\ndb\napp\n");
}

fn a_roles_handler_runs_as_each_user_whose_file_changed(lab: &Lab) {
    let host = lab.host().setup("useradd -m a; useradd -m b; install -m 666 /dev/null /srv/restarts").boot();
    let project = lab.project_with(&[&host], "ssh_user = 'ops'");
    let script = r#"local app = role { run = function()
        local restart = handler("restart", function() server.shell { commands = "id -un >> /srv/restarts" } end)
        files.put { dest = "~/conf", content = "new", _notify = restart }
      end }
      app { _sudo_user = "a" }
      app { _sudo_user = "b" }"#;
    project.run(script).expect_ok();
    host.write("/home/b/conf", "drifted");
    project.run(script).expect_ok();
    project.run(script).expect_statuses(&["skipped"; 2]);
    assert_eq!(host.read("/srv/restarts"), "a\nb\nb\n");
}
