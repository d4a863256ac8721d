//! The ssh arguments and `become` keys of an Ansible inventory.

use super::{BOTH, BUILTIN, Client, Reached, WHO, authorize, forget_default_key};
use crate::support::lab::Lab;
use crate::support::{Run, output};

client_tests![
    BOTH: [
        host_keys_are_judged_as_ssh_judges_them,
        host_key_checking_can_be_switched_off,
        arguments_choose_the_host_the_login_and_the_way,
        a_config_file_replaces_the_users_for_jump_hosts_too,
        waits_as_long_as_the_inventory_says,
    ],
    BUILTIN: [becomes_the_user_that_the_methods_own_key_names],
];

/// Runs `WHO` on the hosts of an INI inventory.
fn reach(client: &Client, inventory: &str) -> Run {
    let arguments = ["exec", "hosts", "--ssh", client.mode, "--connect-timeout", "60", "--", WHO];
    client.project.write("hosts", inventory).deploy(&arguments)
}

fn host_keys_are_judged_as_ssh_judges_them(lab: &Lab, client: Client) {
    let _host = lab.debian();
    let (right, wrong) = (client.project.sh(&format!("cat {}.pub", lab.host_key().display())), client.keygen("k", ""));
    client.project.write("right", format!("host1,alias {right}\n")).write("wrong", format!("host1 {wrong}\n"));
    client.project.write("empty", "");
    lab.ssh_config("StrictHostKeyChecking accept-new");
    for (arguments, logs_in) in [
        ("-o StrictHostKeyChecking=yes -o UserKnownHostsFile=right", true),
        ("-o UserKnownHostsFile=right -o HostKeyAlias=alias -o StrictHostKeyChecking=yes", true),
        ("-o StrictHostKeyChecking=yes -o UserKnownHostsFile=wrong", false),
        ("-oUserKnownHostsFile=wrong -o UserKnownHostsFile=right", false),
        ("-o \"UserKnownHostsFile empty wrong\"", false),
        ("-o StrictHostKeyChecking=yes -o UserKnownHostsFile=empty", false),
        ("-o UserKnownHostsFile=/dev/null -o GlobalKnownHostsFile=wrong", false),
        ("-o HostKeyAlgorithms=rsa-sha2-512", false),
        ("-o UserKnownHostFile=wrong", false),
    ] {
        let ssh =
            output(client.project.program("sh").args(["-c", &format!("ssh -o BatchMode=yes {arguments} host1 true")]));
        assert_eq!(ssh.code == Some(0), logs_in, "{arguments}: {ssh:?}");
        for key in ["ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"] {
            let run = reach(&client, &format!("host1 ssh_jump=none {key}='{arguments}'\n"));
            assert_eq!(run.text().contains("in-as-root"), logs_in, "{key}={arguments}: {run}");
        }
    }
    let pinned =
        |name, file| format!("{name} ansible_host=host1 ansible_ssh_common_args=-oUserKnownHostsFile={file}\n");
    let run = reach(&client, &(pinned("a", "right") + &pinned("b", "wrong")));
    assert_eq!(run.expect_code(1).expect_text("has changed").text().matches("in-as-root").count(), 1, "{run}");

    let strict = "host1 ansible_ssh_common_args='-o StrictHostKeyChecking=yes -o UserKnownHostsFile=empty'\n";
    let accepting = ["exec", "hosts", "--ssh", client.mode, "--accept-new-host-keys", "--", WHO];
    client.project.write("hosts", strict).deploy(&accepting).expect_failure(&["the inventory sets Strict"]);
    assert_eq!(client.project.read("empty"), "");
}

fn host_key_checking_can_be_switched_off(lab: &Lab, client: Client) {
    let host = lab.debian();
    for key in ["ansible_host_key_checking", "ansible_ssh_host_key_checking"] {
        std::fs::write(lab.known_hosts(), "").unwrap();
        reach(&client, &format!("host1 {key}=true\n")).expect_failure(&["is unknown"]);
        reach(&client, &format!("host1 {key}=false ansible_ssh_args=-oStrictHostKeyChecking=yes\n"))
            .expect_failure(&["is unknown"]);
        reach(&client, &format!("host1 {key}=false\n")).expect_login("root", &host);
    }
}

fn arguments_choose_the_host_the_login_and_the_way(lab: &Lab, client: Client) {
    let host = lab.host().sshd_config("Port 22\nPort 2200").boot();
    let with = |arguments: &str| reach(&client, &format!("web\n[all:vars]\nansible_ssh_common_args={arguments}\n"));
    let tuning = "-C -o ControlMaster=auto -o ControlPersist=60s -o ControlPath=/none/%h -o ServerAliveInterval=5";
    with(&format!("{tuning} -o HostName=host1 -p 2200 -l ops")).expect_login("ops", &host).expect_no_text("warning");
    lab.trust("web");
    lab.ssh_config("Host web\n ProxyJump host1:9");
    with("-o ProxyCommand='ssh -l ops -W host1:%p host1'").expect_login("root", &host);
    authorize(&host, &client.keygen("own", ""));
    forget_default_key(lab);
    with("-J none -o HostName=host1 -i own -o IdentitiesOnly=yes").expect_login("root", &host);
}

fn a_config_file_replaces_the_users_for_jump_hosts_too(lab: &Lab, client: Client) {
    let (gate, host) = (lab.link(&lab.debian()), lab.debian());
    lab.ssh_config("Host *\n HostName host1\n User ops");
    let config =
        format!("Host web\n HostName {}\n ProxyJump gate\nHost gate\n HostName {}\n", host.address, gate.address);
    client.project.write("ssh.cfg", config);
    reach(&client, "web ansible_ssh_args='-F ssh.cfg'\n").expect_login("root", &host);
    assert_eq!(gate.connections(), 1);
    reach(&client, "web ansible_ssh_args='-F gone.cfg'\n").expect_failure(&["gone.cfg"]);
}

fn waits_as_long_as_the_inventory_says(lab: &Lab, client: Client) {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    lab.ssh_config("ConnectTimeout 30");
    client.project.write("hosts", format!("{} ansible_ssh_timeout=1\n", silent.local_addr().unwrap()));
    client.project.deploy(&["exec", "hosts", "--ssh", client.mode, "--", "true"]).expect_failure(&[" 1 s"]);
}

fn becomes_the_user_that_the_methods_own_key_names(lab: &Lab, client: Client) {
    let host = lab.debian();
    for keys in ["ansible_become_user=root ansible_sudo_user=pw", "ansible_become_method=doas ansible_become_user=pw"] {
        reach(&client, &format!("host1 ansible_user=ops ansible_become=yes {keys}\n")).expect_login("pw", &host);
    }
    client.project.write("hosts", "host1 ansible_user=ops ansible_become_user=pw\n");
    client.project.deploy(&["exec", "hosts", "--sudo", "--", WHO]).expect_login("pw", &host);
}
