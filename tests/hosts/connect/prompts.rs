use std::fs;

use super::{BUILTIN, Client, authorize, forget_default_key};
use crate::support::lab::{Lab, PASSWORD};

client_tests![
    BUILTIN: [
        asks_about_an_unknown_host_key_once,
        asks_for_a_passphrase_once,
        asks_no_passphrase_for_a_key_that_the_server_refuses,
        asks_for_a_password_again_after_a_typo,
        passes_on_the_servers_questions,
        batch_mode_asks_nothing,
        ctrl_c_at_a_question_ends_the_run,
    ],
];

fn asks_about_an_unknown_host_key_once(lab: &Lab, client: Client) {
    let _host = lab.debian();
    fs::write(lab.known_hosts(), "").unwrap();
    let declined = client.reach_on_terminal("'host1'", &[("(yes/no", "no")]);
    assert!(declined.code == Some(1) && declined.stdout.contains("did not accept"), "{declined:?}");
    assert_eq!(fs::read(lab.known_hosts()).unwrap(), b"");
    let screen = client.reach_on_terminal("'root@host1', 'ops@host1'", &[("(yes/no", "yes")]).success("accepting");
    assert!(screen.contains("SHA256:") && screen.contains("in-as-ops"), "{screen}");
    assert_eq!(fs::read_to_string(lab.known_hosts()).unwrap().lines().count(), 1);
}

fn asks_for_a_passphrase_once(lab: &Lab, client: Client) {
    let hosts = [lab.debian(), lab.debian()];
    for (name, format) in [("new", "-a 1"), ("pem", "-t rsa -b 2048 -m PEM")] {
        let key = client.keygen(name, &format!("-N 'pass phrase' {format}"));
        hosts.iter().for_each(|host| authorize(host, &key));
        let dialogue = [("Enter passphrase", "a typo"), ("Wrong passphrase", "pass phrase")];
        let screen =
            client.reach_on_terminal(&format!("'host1', 'host2', ssh_key = '{name}'"), &dialogue).success(name);
        assert!(
            screen.contains("on-host1") && screen.contains("on-host2") && !screen.contains("pass phrase"),
            "{screen}"
        );
    }
}

fn asks_no_passphrase_for_a_key_that_the_server_refuses(lab: &Lab, client: Client) {
    let _host = lab.debian();
    client.keygen("other", "-N 'pass phrase' -a 1");
    let screen = client.reach_on_terminal("'host1', ssh_key = 'other'", &[]).success("the default key");
    assert!(screen.contains("in-as-root"), "{screen}");
}

fn asks_for_a_password_again_after_a_typo(lab: &Lab, client: Client) {
    let _host = lab.host().setup("sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth").boot();
    forget_default_key(lab);
    let dialogue = [("pw@host1:22's password", "a typo"), ("password", PASSWORD)];
    let screen = client.reach_on_terminal("'pw@host1'", &dialogue).success("a password");
    assert!(screen.contains("in-as-pw") && !screen.contains(PASSWORD), "{screen}");
}

fn passes_on_the_servers_questions(lab: &Lab, client: Client) {
    let server = "AuthenticationMethods publickey,keyboard-interactive\nKbdInteractiveAuthentication yes";
    let _host = lab.host().sshd_config(server).boot();
    let screen = client.reach_on_terminal("'pw@host1'", &[("(pw@host1:22) Password:", PASSWORD)]).success("an answer");
    assert!(screen.contains("in-as-pw"), "{screen}");
}

fn batch_mode_asks_nothing(lab: &Lab, client: Client) {
    let _host = lab.debian();
    forget_default_key(lab);
    lab.ssh_config("BatchMode yes");
    let output = client.reach_on_terminal("'pw@host1'", &[]);
    assert!(output.code == Some(1) && output.stdout.contains("permission denied"), "{output:?}");
}

fn ctrl_c_at_a_question_ends_the_run(lab: &Lab, client: Client) {
    let _hosts = [lab.debian(), lab.debian()];
    forget_default_key(lab);
    let at_password = client.reach_on_terminal("'pw@host1', 'pw@host2'", &[("password", "\x03")]);
    assert_eq!(at_password.code, Some(130), "{at_password:?}");
    fs::write(lab.known_hosts(), "").unwrap();
    let at_host_key = client.reach_on_terminal("'host1', 'host2'", &[("(yes/no", "\x03")]);
    assert_eq!(at_host_key.code, Some(130), "{at_host_key:?}");
}
