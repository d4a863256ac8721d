use super::{BOTH, BUILTIN, Client, Reached, authorize, forget_default_key};
use crate::support::lab::{Lab, PASSWORD};

client_tests![
    BOTH: [
        takes_every_kind_of_key,
        takes_keys_from_the_agent,
        takes_certificates,
        an_agent_with_many_keys_does_not_lock_the_user_out,
        identities_only_keeps_the_agents_other_keys_back,
        a_denial_names_the_keys_that_were_tried,
        an_encrypted_key_without_a_terminal_does_not_wait,
        logs_in_to_dropbear,
    ],
    BUILTIN: [takes_a_password, takes_a_password_by_keyboard_interactive, a_wrong_password_is_sent_once, takes_two_factors],
];

fn takes_every_kind_of_key(lab: &Lab, client: Client) {
    let host = lab.debian();
    forget_default_key(lab);
    let kinds =
        ["", "-t ecdsa", "-t ecdsa -b 384", "-t ecdsa -b 521 -m PEM", "-t rsa -b 2048", "-t rsa -b 2048 -m PEM"];
    for (number, options) in kinds.iter().enumerate() {
        authorize(&host, &client.keygen(&format!("key{number}"), options));
        client.reach_with("'host1'", &["--key", &format!("key{number}")]).expect_login("root", &host);
    }
}

fn takes_keys_from_the_agent(lab: &Lab, client: Client) {
    let host = lab.debian();
    let keys = [client.keygen("a", ""), client.keygen("b", "-t ecdsa"), client.keygen("c", "-t rsa -b 2048")];
    let client = client.with_agent("a b c");
    for key in keys {
        authorize(&host, &key);
        client.reach("'host1'").expect_login("root", &host);
    }
}

fn takes_certificates(lab: &Lab, client: Client) {
    let host = lab.host().sshd_config("TrustedUserCAKeys /etc/ssh/users.pub").boot();
    host.write("/etc/ssh/users.pub", client.keygen("ca", ""));
    forget_default_key(lab);
    for (name, options) in [("beside", "-t rsa -b 2048"), ("named", ""), ("held", "-t ecdsa")] {
        client.keygen(name, options);
        client.project.sh(&format!("ssh-keygen -q -s ca -I test -n root {name}.pub"));
    }
    client.reach("'host1', ssh_key = 'beside'").expect_login("root", &host);
    client.project.sh("mv named-cert.pub certificate");
    client.reach("'host1', ssh_key = 'named'").expect_failure(&["permission denied"]);
    lab.ssh_config(&format!("Host web\n HostName host1\n CertificateFile {}", client.path("certificate")));
    client.reach("'web', ssh_key = 'named'").expect_login("root", &host);
    client.with_agent("held").reach("'host1'").expect_login("root", &host);
}

fn an_agent_with_many_keys_does_not_lock_the_user_out(lab: &Lab, client: Client) {
    let (openssh, dropbear) = (lab.debian(), lab.dropbear());
    let keys: Vec<_> = (10..24).map(|number| client.keygen(&format!("key{number}"), "")).collect();
    let client = client.with_agent("key??");
    client.reach("'host1'").expect_login("root", &openssh);
    for host in [&openssh, &dropbear] {
        authorize(host, &keys[12]);
        client.reach(&format!("'{}'", host.name)).expect_login("root", host);
    }
    authorize(&openssh, "");
    let last = client.project.sh("ssh-keygen -lf key23 | cut -d' ' -f2");
    client.reach("'host1'").expect_failure(&["permission denied", &last]);
}

fn identities_only_keeps_the_agents_other_keys_back(lab: &Lab, client: Client) {
    let host = lab.debian();
    authorize(&host, &client.keygen("held", ""));
    let client = client.with_agent("held");
    lab.ssh_config("IdentitiesOnly yes");
    client.reach("'host1'").expect_failure(&["permission denied"]).expect_no_text("held");
    lab.ssh_config(&format!("IdentityFile {}", client.path("held.pub")));
    client.reach("'host1'").expect_login("root", &host);
}

fn a_denial_names_the_keys_that_were_tried(lab: &Lab, client: Client) {
    authorize(&lab.debian(), "");
    client.keygen("given-key", "");
    let parts = ["permission denied for root@host1:22", "given-key", ".ssh/id_ed25519", "publickey, password"];
    client.reach("'host1', ssh_key = 'given-key'").expect_failure(&parts);
    let missing = client.reach("'host1', ssh_key = 'absent-key'");
    assert_ne!(missing.expect_text("absent-key").code, Some(0));
}

fn an_encrypted_key_without_a_terminal_does_not_wait(lab: &Lab, client: Client) {
    let host = lab.debian();
    authorize(&host, &client.keygen("key", ""));
    let client = client.with_agent("key");
    client.project.sh("ssh-keygen -q -p -a 1 -N 'pass phrase' -f key");
    client.reach("'host1', ssh_key = 'key'").expect_login("root", &host);
    client.project.sh("ssh-add -q -D");
    client.reach("'host1', ssh_key = 'key'").expect_failure(&["permission denied", "passphrase"]);
}

fn logs_in_to_dropbear(lab: &Lab, client: Client) {
    let host = lab.dropbear();
    client.reach("'ops@host1'").expect_login("ops", &host);
    authorize(&host, &client.keygen("rsa", "-t rsa -b 2048"));
    client.reach("'host1', ssh_key = 'rsa'").expect_login("root", &host);
}

fn with_password(password: &str) -> String {
    format!("'pw@host1', ssh_password = {password:?}")
}

fn takes_a_password(lab: &Lab, client: Client) {
    let (host, dropbear) = (lab.debian(), lab.dropbear());
    forget_default_key(lab);
    let entries = format!("'pw@host2', {}", with_password(PASSWORD));
    let run = client.reach_with(&entries, &["-vv"]);
    run.expect_login("pw", &host).expect_login("pw", &dropbear).expect_no_text(PASSWORD);
    client.reach("'pw@host1'").expect_failure(&["no key to try", "ssh_password"]);
    Client { mode: "openssh", ..client }.reach(&with_password(PASSWORD)).expect_failure(&["--ssh builtin"]);
}

fn takes_a_password_by_keyboard_interactive(lab: &Lab, client: Client) {
    let host =
        lab.host().sshd_config("AuthenticationMethods keyboard-interactive\nKbdInteractiveAuthentication yes").boot();
    client.reach(&with_password(PASSWORD)).expect_login("pw", &host);
}

fn a_wrong_password_is_sent_once(lab: &Lab, client: Client) {
    let count = "sed -i '1i auth optional pam_exec.so log=/attempts /bin/echo attempt' /etc/pam.d/sshd
                 sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth";
    let host = lab.host().sshd_config("KbdInteractiveAuthentication yes").setup(count).boot();
    forget_default_key(lab);
    client.reach(&with_password("not this one")).expect_failure(&["tried ssh_password"]).expect_no_text("not this one");
    assert_eq!(host.read("/attempts").matches("attempt").count(), 1);
}

fn takes_two_factors(lab: &Lab, client: Client) {
    let host = lab.host().sshd_config("AuthenticationMethods publickey,password").boot();
    client.reach(&with_password(PASSWORD)).expect_login("pw", &host);
    client.reach("'pw@host1'").expect_failure(&["accepted, but not enough", "the server takes password"]);
}
