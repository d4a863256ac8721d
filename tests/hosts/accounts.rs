//! What conformance cases cannot show about accounts: other writers, process lists and round trips.

use crate::support::eventually;
use crate::support::lab::Lab;

crate::host_tests![
    shared_lists_survive_a_concurrent_writer,
    a_password_is_in_no_command_line,
    new_accounts_travel_together,
    the_host_stops_at_an_account_that_is_wrong,
    an_id_that_an_account_above_has_taken_is_seen,
    keys_let_a_user_in_without_pam_and_unlock_nobody,
    the_login_user_does_not_drop_out_of_sudo_by_omission,
    keys_go_where_sshd_takes_them_or_are_refused,
    a_penalty_of_sshd_is_named,
];

fn key(number: usize) -> String {
    format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA{number:042}")
}

fn shared_lists_survive_a_concurrent_writer(lab: &Lab) {
    const KEYS: &str = "/home/pw/.ssh/authorized_keys";
    let host = lab.debian();
    host.sh("groupadd team; touch /etc/hosts");
    // It writes in bursts until the run is over, and counts its lines.
    let writer = format!(
        "n=0; until [ -e /run/over ]; do
           for _ in 1 2 3 4 5 6 7 8; do
             n=$((n + 1)); echo \"# foreign $n\" >>{KEYS}; echo \"# foreign $n\" >>/etc/hosts; sleep 0.05
           done
           useradd -N -G team foreign$n; sleep 2
         done; echo $n >/run/written"
    );
    let mut writer = host.shell(&writer).spawn().unwrap();
    eventually("the writer has begun", || host.read(KEYS).contains("# foreign 1\n"));
    let members = ["ops", "pw", "bin", "nobody"];
    let calls = |(number, member)| {
        format!(
            "server.user_authorized_keys {{ user = 'pw', public_keys = '{}' }}
             server.etc_hosts {{ ip = '10.0.0.{number}', hostnames = 'h{number}' }}
             server.group_member {{ group = 'team', user = '{member}' }}\n",
            key(number)
        )
    };
    let run = lab.project(&[&host]).run(&members.iter().enumerate().map(calls).collect::<String>());
    host.write("/run/over", "");
    assert!(writer.wait().unwrap().success());

    run.expect_ok().expect_statuses(&["executed-changed"; 12]);
    let written: usize = host.read("/run/written").trim().parse().unwrap();
    let entry = |number| format!("10.0.0.{number} h{number}");
    for (file, own) in [(KEYS, [0, 1, 2, 3].map(key)), ("/etc/hosts", [0, 1, 2, 3].map(entry))] {
        let text = host.read(file);
        for wanted in (1..=written).map(|n| format!("# foreign {n}")).chain(own) {
            assert_eq!(text.lines().filter(|line| *line == wanted).count(), 1, "{wanted} in\n{text}");
        }
    }
    let team = host.sh("getent group team");
    assert_eq!(team.split(',').count(), members.len() + written / 8, "{team}");
}

fn a_password_is_in_no_command_line(lab: &Lab) {
    const HASH: &str = "$6$salt$private.hash";
    let host = lab.debian();
    let recorder = "#!/bin/sh\ncat /proc/[0-9]*/cmdline >/srv/processes\nexec /usr/sbin/chpasswd \"$@\"\n";
    host.write_with_mode("/usr/local/sbin/chpasswd", recorder, 0o755);
    let project = lab.project(&[&host]).env("HASH", HASH);
    let run = project.run_with(r#"server.user { user = "app", password = secret.env("HASH") }"#, &["-vv"]);
    run.expect_ok().expect_no_text("private.hash");
    assert!(host.read("/etc/shadow").contains(&format!("app:{HASH}:")));
    let processes = host.read("/srv/processes");
    assert!(processes.contains("chpasswd") && !processes.contains("private.hash"), "{processes}");
}

fn new_accounts_travel_together(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]);
    let round_trips = |above: &str, prefix: &str, count: usize| {
        let calls = format!("for n = 1, {count} do server.user {{ user = '{prefix}' .. n, groups = 'adm' }} end");
        project.run(&format!("{above} {calls}")).expect_ok().round_trips()
    };
    assert_eq!(round_trips("", "many", 6), round_trips("", "few", 2));
    let command = "server.shell { commands = 'true' }";
    assert_eq!(round_trips(command, "more", 6), round_trips(command, "less", 2));
    assert!(round_trips("", "most", 70) < 10);
    assert_eq!(host.sh("stat -c %U:%G /home/many6; id -Gn many6"), "many6:many6\nmany6 adm");
    assert_eq!(host.sh("getent shadow many6 | cut -d: -f2"), "*");
}

fn the_host_stops_at_an_account_that_is_wrong(lab: &Lab) {
    let host = lab.debian();
    // For one name it exits with 0, and leaves another shell.
    let useradd = "#!/bin/sh\n/usr/sbin/useradd \"$@\" || exit\ncase $* in *bob) usermod -s /bin/false bob;; esac\n";
    host.write_with_mode("/usr/local/bin/useradd", useradd, 0o755);
    let script = r#"server.group { group = "team" }
      for _, name in ipairs { "ann", "bob", "cat" } do
        server.user { user = name, shell = "/bin/sh", groups = "team" }
      end
      files.file { path = "/srv/done" }"#;
    let run = lab.project(&[&host]).run(script);
    run.expect_code(1).expect_text("the host is still wrong");
    run.expect_statuses(&["executed-changed", "executed-changed", "failed", "not-run", "not-run"]);
    assert!(!host.succeeds("id cat") && !host.exists("/srv/done"));
}

fn an_id_that_an_account_above_has_taken_is_seen(lab: &Lab) {
    let host = lab.debian();
    let next = host.sh("useradd probe; id -u probe; userdel probe");
    let script = format!(
        r#"server.user {{ user = "ann" }}
           server.user {{ user = "bob", uid = {next}, unique = false }}
           server.user {{ user = "cat" }}"#
    );
    let project = lab.project(&[&host]);
    project.run(&script).expect_ok().expect_statuses(&["executed-changed"; 3]);
    assert_eq!([host.sh("id -u ann"), host.sh("id -u bob")], [&*next; 2]);
    project.run(&script).expect_ok().expect_statuses(&["skipped"; 3]);
}

fn keys_let_a_user_in_without_pam_and_unlock_nobody(lab: &Lab) {
    for (kind, add) in [("debian", "useradd -m"), ("alpine", "adduser -D")] {
        let host = lab.host().kind(kind).sshd_config("UsePAM no").boot();
        let project = lab.project(&[&host]);
        let key = format!("public_keys = {:?}", host.read("/root/.ssh/authorized_keys").trim());
        let user = |name: &str, more: &str| format!("server.user {{ user = '{name}', shell = '/bin/sh', {more} }}\n");
        let authorize = |name: &str| format!("server.user_authorized_keys {{ user = '{name}', {key} }}\n");
        let logs_in = |name| host.ssh(name, "true").code == Some(0);

        let script = user("app", &key) + &user("git", "system = true") + &authorize("git");
        project.plan(&script).expect_statuses(&["will-change"; 3]);
        project.run(&script).expect_ok();
        assert!(logs_in("app") && logs_in("git"), "{kind}");

        host.sh("sed -i 's/^app:/app:!/' /etc/shadow");
        project.run(&script).expect_statuses(&["skipped"; 3]);
        assert!(!logs_in("app"), "{kind}");

        host.sh(&format!("{add} old"));
        project.run(&authorize("old")).expect_code(1).expect_text("password = \"*\"");
        assert!(!host.exists("/home/old/.ssh"));
        project.run(&(user("old", "password = '*'") + &authorize("old"))).expect_ok();
        assert!(logs_in("old"), "{kind}");

        project.run(&user("shut", &format!("password = '!', {key}"))).expect_ok();
        assert!(!logs_in("shut"), "{kind}");
    }
}

fn keys_go_where_sshd_takes_them_or_are_refused(lab: &Lab) {
    let config = "Include /etc/ssh/matches";
    let matches = "Match User central\n AuthorizedKeysFile /etc/ssh/keys/%u\n\
                   Match Group jailed\n ChrootDirectory %h\n ForceCommand internal-sftp\n";
    let setup = format!(
        "printf %s '{matches}' >/etc/ssh/matches; groupadd jailed; mkdir /home/drop /etc/ssh/keys
         for user in central open; do useradd -m -p '*' $user; done; chmod 777 /home/open
         install -m 660 /dev/null /etc/ssh/keys/central"
    );
    let host = lab.host().sshd_config(config).setup(&setup).boot();
    let project = lab.project(&[&host]);
    let key = format!("public_keys = {:?}", host.read("/root/.ssh/authorized_keys").trim());
    let user = |name: &str, more: &str| format!("server.user {{ user = '{name}', {key}, {more} }}\n");
    let authorize = |more: &str| format!("server.user_authorized_keys {{ user = 'central', {key}, {more} }}\n");
    let logs_in = |name| host.ssh(name, "true").code != Some(255);

    project.run(&authorize("")).expect_code(1).expect_text("is /etc/ssh/keys/central");
    project.run(&user("open", "")).expect_code(1).expect_text("can write to /home/open");
    project.plan(&user("odd", "shell = '/bin/absent'")).expect_text("/bin/absent, does not exist");

    let script = authorize("authorized_key_directory = '/etc/ssh/keys', authorized_key_filename = 'central'")
        + &user("drop", "groups = 'jailed'");
    project.run(&script).expect_ok();
    project.run(&script).expect_statuses(&["skipped"; 2]);
    assert!(logs_in("central") && logs_in("drop"));
    assert_eq!(host.sh("stat -c %U /etc/ssh/keys/central /home/drop"), "root\nroot");

    project.run(&authorize("present = false")).expect_ok();
    assert!(!logs_in("central"));
}

fn a_penalty_of_sshd_is_named(lab: &Lab) {
    let host = lab.host().kind("debian13").sshd_config("PerSourcePenalties authfail:500 noauth:500").boot();
    host.ssh("absent", "true");
    eventually("sshd turns this address away", || host.ssh("root", "true").code == Some(255));
    let run = lab.project(&[&host]).run_with("server.user { user = 'app' }", &["--connect-timeout", "1"]);
    run.expect_code(1).expect_text("PerSourcePenalties");
}

fn the_login_user_does_not_drop_out_of_sudo_by_omission(lab: &Lab) {
    let host = lab.debian();
    host.sh("gpasswd -M ops,pw sudo");
    let project = lab.project_with(&[&host], r#"ssh_user = "ops", _sudo = true"#);
    project.run("server.user { user = 'ops', groups = 'adm' }").expect_code(1).expect_text("`append = true`");
    project.run("server.user { user = 'pw', groups = 'adm' }").expect_ok();
    assert_eq!(host.sh("id -Gn ops; id -Gn pw"), "ops sudo\npw adm");
}
