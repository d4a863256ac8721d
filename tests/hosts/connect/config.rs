use super::{AUTO, BOTH, BUILTIN, Client, Reached, authorize, forget_default_key};
use crate::support::Project;
use crate::support::lab::Lab;

client_tests![
    BOTH: [
        follows_aliases_includes_and_matches,
        the_inventory_wins_over_the_config,
        reads_home_when_it_is_not_the_accounts,
        hosts_behind_a_chain_share_each_jump_host,
        proxy_jump_none_connects_directly,
        jump_host_failures_name_the_hop,
        comes_back_through_a_jump_host_that_rebooted,
        runs_a_proxy_command,
        keeps_to_the_configs_algorithms,
        forwards_the_agent_only_when_asked,
        a_broken_config_is_named,
        a_config_that_cannot_be_read_stops_the_run,
        sets_the_configs_variables,
    ],
    BUILTIN: [works_without_ssh_installed, without_ssh_refuses_a_config_that_matters, asks_ssh_once_for_hosts_that_are_alike, refuses_a_setting_it_cannot_honour],
    AUTO: [hands_settings_it_cannot_honour_to_openssh, falls_back_for_an_algorithm_it_lacks],
];

fn follows_aliases_includes_and_matches(lab: &Lab, client: Client) {
    let host = lab.host().sshd_config("Port 22\nPort 2200").boot();
    authorize(&host, &client.keygen("root-key", ""));
    client.project.write(lab.home().join(".ssh/more/web.conf"), "Host web1 web2\n HostName host1\n Port 2200\n");
    lab.ssh_config("Include more/*.conf\nMatch originalhost web2 exec true\n User ops");
    lab.ssh_config(&format!("Host web1\n IdentityFile {}/%r-key\n IdentitiesOnly yes", client.path(".")));
    client.reach("'web1', 'web2'").expect_login("root", &host).expect_login("ops", &host);
}

fn the_inventory_wins_over_the_config(lab: &Lab, client: Client) {
    let host = lab.debian();
    lab.ssh_config("Host *\n User nobody\n Port 9\n ProxyCommand false\n RemoteCommand tmux\n RequestTTY force");
    client.reach("'ops@host1:22', ssh_jump = 'none'").expect_login("ops", &host);
}

fn reads_home_when_it_is_not_the_accounts(lab: &Lab, client: Client) {
    let host = lab.debian();
    client.project.sh("mkdir 'my home'; mv ~/.ssh 'my home'");
    client.project.write("my home/.ssh/config", "Include aliases\n");
    client.project.write("my home/.ssh/aliases", "Host web\n HostName host1\n User ops\n");
    let home = client.path("my home");
    let client = client.env("HOME", home);
    client.reach("'web'").expect_login("ops", &host);
    client.project.write("my home/.ssh/known_hosts", "");
    client.reach_with("'web'", &["--accept-new-host-keys"]).expect_ok();
    assert!(client.project.read("my home/.ssh/known_hosts").starts_with("host1 ssh-ed25519 "));
    assert!(!lab.known_hosts().exists());
}

fn hosts_behind_a_chain_share_each_jump_host(lab: &Lab, client: Client) {
    let (outer, inner, host) = (lab.debian(), lab.debian(), lab.debian());
    let (to_outer, to_inner) = (lab.link(&outer), lab.link(&inner));
    // Only the inner jump host can resolve this name.
    inner.sh(&format!("echo {} hidden >>/etc/hosts", host.address));
    lab.trust("hidden");
    lab.ssh_config(&format!("Host gate\n HostName {}\n User ops", to_outer.address));
    lab.ssh_config(&format!("Host web*\n HostName hidden\n ProxyJump gate,pw@{}:22", to_inner.address));
    client.reach("'web[1:12]'").expect_login("root", &host);
    assert_eq!((to_outer.connections(), to_inner.connections()), (1, 1));
    client.reach("'hidden', ssh_jump = 'ops@host2'").expect_login("root", &host);
}

fn proxy_jump_none_connects_directly(lab: &Lab, client: Client) {
    let host = lab.debian();
    let gate = lab.link(&host);
    lab.ssh_config(&format!("Host host1 {0}\n ProxyJump none\nHost *\n ProxyJump {0}", gate.address));
    client.reach("'host1'").expect_login("root", &host);
    assert_eq!(gate.connections(), 0);
    client.reach(&format!("'{}'", host.address)).expect_login("root", &host);
    assert_eq!(gate.connections(), 1);
}

fn jump_host_failures_name_the_hop(lab: &Lab, client: Client) {
    let _gate = lab.debian();
    client.reach("'host1', ssh_jump = 'host1:9'").expect_failure(&["jump host host1: connection refused by host1:9"]);
    client.reach("'host1:9', ssh_jump = 'host1'").expect_failure(&["the jump host could not connect to host1:9"]);
    lab.ssh_config("Host a\n ProxyJump b\nHost b\n ProxyJump a");
    client.reach("'a'").expect_failure(&["form a loop", "ProxyJump none"]);
}

fn comes_back_through_a_jump_host_that_rebooted(lab: &Lab, client: Client) {
    let host = lab.debian();
    let script = "server.reboot { delay = 0, interval = 1 }\nserver.shell { commands = 'touch /run/after' }";
    client.inventory("'host1', ssh_jump = 'ops@host1'").project.run_with(script, &["--ssh", client.mode]).expect_ok();
    assert!(host.boots() == 2 && host.exists("/run/after"));
}

fn runs_a_proxy_command(lab: &Lab, client: Client) {
    let host = lab.debian();
    client.project.write_executable("proxy", "#!/bin/sh\necho \"$@\" >asked\nexec ssh -W host1:22 host1\n");
    lab.trust("far.example");
    lab.ssh_config("Host far\n HostName %h.example\n ProxyCommand ./proxy %r %h %p %n 100%%");
    lab.ssh_config("Host broken\n ProxyCommand sh -c 'echo token expired >&2'");
    client.reach("'ops@far'").expect_login("ops", &host);
    assert_eq!(client.project.read("asked"), "ops far.example 22 far 100%\n");
    client.reach("'broken'").expect_failure(&["ProxyCommand ended", "token expired"]);
}

fn keeps_to_the_configs_algorithms(lab: &Lab, client: Client) {
    let server = "Ciphers aes128-ctr\nMACs hmac-sha2-512\nKexAlgorithms ecdh-sha2-nistp256";
    let host = lab.host().sshd_config(server).boot();
    lab.ssh_config("Host cipher\n Ciphers -aes128-ctr\nHost mac\n MACs hmac-sha2-256");
    lab.ssh_config("Host kex\n KexAlgorithms curve25519-sha256\nHost key\n HostKeyAlgorithms rsa-sha2-512");
    lab.ssh_config("Host user\n PubkeyAcceptedAlgorithms rsa-sha2-512\nHost *\n HostName host1");
    client.reach("'plain'").expect_login("root", &host);
    client.reach("'cipher', 'mac', 'kex', 'key', 'user'").expect_failure(&[
        "aes128-ctr",
        "hmac-sha2-512",
        "ecdh-sha2-nistp256",
        "ssh-ed25519",
        "permission denied",
    ]);
}

fn forwards_the_agent_only_when_asked(lab: &Lab, client: Client) {
    let _host = lab.debian();
    client.keygen("travelling", "");
    let client = client.with_agent("travelling");
    client.inventory("'host1'").start("ssh-add -l", &[]).wait().expect_text("Could not open a connection");
    lab.ssh_config("ForwardAgent yes");
    client.start("ssh-add -l", &[]).wait().expect_ok().expect_text("travelling");
}

fn a_broken_config_is_named(lab: &Lab, client: Client) {
    lab.ssh_config("Host *\n Prot 22");
    client.reach("'localhost'").expect_failure(&["cannot read the ssh config", ".ssh/config: line 2"]);
}

fn a_config_that_cannot_be_read_stops_the_run(lab: &Lab, client: Client) {
    let _host = lab.debian();
    std::fs::remove_file("/etc/ssh/ssh_config").unwrap();
    for (setup, reason) in [
        (r"printf 'Host db\nUser ops\nHots host1\nHostName other\n' >config", "config: line 3"),
        ("echo 'HostName other' >config; chmod 666 config", "Bad owner or permissions"),
        ("echo 'Include more' >config; echo 'HostName other' >more; chmod 666 more", "Bad owner or permissions"),
        ("ln -s gone config", "a link to nothing"),
        ("ln -s loop loop; echo 'Include loop/*' >config", "symbolic links"),
        ("mkdir config", "Is a directory"),
    ] {
        client.project.sh(&format!("cd ~/.ssh; rm -rf config; {setup}"));
        client.reach("'host1'").expect_failure(&["cannot read the ssh config", reason]);
    }
    // Without these capabilities root obeys a file's mode, and `ssh` passes over a config that it may not open.
    client.project.sh("cd ~/.ssh; rmdir config; echo 'HostName other' >config; chmod 0 config");
    let mut deploy = client.project.program("setpriv");
    deploy.args(["--bounding-set=-dac_override,-dac_read_search", Project::BINARY]).args(client.arguments("true", &[]));
    let output = crate::support::output(&mut deploy);
    assert!(output.code == Some(1) && format!("{output:?}").contains("config: Permission denied"), "{output:?}");
}

fn sets_the_configs_variables(lab: &Lab, client: Client) {
    let _host = lab.host().sshd_config("AcceptEnv STAGE").boot();
    lab.ssh_config("SetEnv STAGE=\"dry run\"");
    client.inventory("'host1'").start("echo \"<$STAGE>\"", &[]).wait().expect_text("<dry run>");
}

fn without_ssh_refuses_a_config_that_matters(lab: &Lab, client: Client) {
    let link = lab.link(&lab.debian());
    let client = client.env("PATH", "/nowhere");
    let (config, name) = (lab.home().join(".ssh/config"), &link.address);
    client.project.write(lab.home().join(".ssh/more"), "Port 2200\n");
    for (text, reason) in [
        (format!("Host {name}\n HostName other\n"), "config:2: `hostname`"),
        (format!("Host db\n User ops\nHots {name}\n HostName other\n"), "config:3: `hots`"),
        ("Match user root\n ProxyJump gate\n".to_owned(), "config:2: `proxyjump`"),
        ("UserKnownHostsFile /pinned\n".to_owned(), "config:1: `userknownhostsfile`"),
        ("Include more\n".to_owned(), "more:1: `port`"),
        ("Include \"more\"\n".to_owned(), "config:1: `include`"),
    ] {
        client.project.write(&config, text);
        client.reach(&format!("'{name}'")).expect_failure(&[reason, "`ssh` is not on PATH"]);
    }
    assert_eq!(link.connections(), 0);
}

fn works_without_ssh_installed(lab: &Lab, client: Client) {
    let host = lab.host().sshd_config("Ciphers aes128-ctr").boot();
    let client = client.env("PATH", "/nowhere");
    let stock = "Include /etc/ssh/ssh_config.d/*.conf\nHost *\n SendEnv LANG LC_*\n HashKnownHosts yes\n GSSAPIAuthentication yes\n";
    std::fs::write("/etc/ssh/ssh_config", stock).unwrap();
    lab.ssh_config("Host github.com\n User git\n IdentityFile ~/.ssh/github\nHost *\n Ciphers -aes256-*");
    client.reach("'host1'").expect_login("root", &host).expect_no_text("warning");
    lab.ssh_config("Ciphers -aes128-*");
    client.reach("'host1'").expect_failure(&["offers no cipher"]);
    Client { mode: "openssh", ..client }.reach("'host1'").expect_failure(&["`ssh` is not on PATH"]);
}

fn asks_ssh_once_for_hosts_that_are_alike(lab: &Lab, client: Client) {
    let host = lab.debian();
    let ssh = client.project.sh("command -v ssh");
    client.project.write_executable("bin/ssh", &format!("#!/bin/sh\necho >>runs\nexec {ssh} \"$@\"\n"));
    for name in ["web1", "web2", "web3", "db1", "db2"] {
        lab.name(name, &host.address);
        lab.trust(name);
    }
    lab.ssh_config("Host db*\n User ops");
    let bin = client.path("bin");
    let client = client.env("PATH", bin);
    client.reach("'web[1:3]', 'db[1:2]'").expect_login("root", &host).expect_login("ops", &host);
    assert_eq!(client.project.read("runs").lines().count(), 2);
}

fn refuses_a_setting_it_cannot_honour(lab: &Lab, client: Client) {
    let link = lab.link(&lab.debian());
    lab.ssh_config("RevokedHostKeys /dev/null");
    client.reach(&format!("'{}'", link.address)).expect_failure(&["RevokedHostKeys", "--ssh auto"]);
    assert_eq!(link.connections(), 0);
}

fn hands_settings_it_cannot_honour_to_openssh(lab: &Lab, client: Client) {
    let host = lab.debian();
    lab.ssh_config(&format!("Host revoked\n HostName host1\n RevokedHostKeys {}.pub", lab.host_key().display()));
    client.reach("'revoked'").expect_failure(&["is revoked"]);
    client.project.sh("mv ~/.ssh/known_hosts elsewhere; cp ~/.ssh/id_ed25519 key");
    forget_default_key(lab);
    lab.ssh_config(&format!("Host host1\n KnownHostsCommand /bin/cat {}", client.path("elsewhere")));
    client.reach("'host1', ssh_key = 'key'").expect_login("root", &host);
}

fn falls_back_for_an_algorithm_it_lacks(lab: &Lab, client: Client) {
    let host = lab.host().sshd_config("Ciphers aes128-ctr\nMACs umac-128-etm@openssh.com").boot();
    client.reach("'host1'").expect_login("root", &host);
    Client { mode: "builtin", ..client }.reach("'host1'").expect_failure(&["umac-128-etm", "--ssh openssh"]);
}
