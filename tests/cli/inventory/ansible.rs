use serde_json::json;

use super::{expect_refusals, hosts, hostvars, names, project_with};
use crate::support::Project;
use crate::support::ansible::{FIXTURES, assert_same_listing, fixture};

/// Each `expected.json` is the output of ansible-core 2.19. A host test asks the installed one.
#[test]
fn listings_agree_with_those_that_ansible_printed() {
    for name in FIXTURES {
        let project = fixture(name);
        assert_same_listing(&project, &project.read("expected.json"));
    }
}

#[test]
fn a_bom_crlf_blank_lines_and_stray_spaces_change_nothing() {
    let project = fixture("ini");
    for file in ["hosts", "group_vars/all.yml", "host_vars/canary.example.yml"] {
        let indent = if file == "hosts" { "\t " } else { "" };
        project.write(file, format!("\u{feff}{}", project.read(file).replace('\n', &format!(" \t\r\n\r\n{indent}"))));
    }
    assert_same_listing(&project, &project.read("expected.json"));
}

#[test]
fn the_json_listing_is_itself_an_inventory() {
    let project = fixture("yaml");
    let listing = project.deploy(&["hosts", "hosts", "--json"]);
    project.write("saved.json", &listing.stdout);
    assert_eq!(hostvars(&project.deploy(&["hosts", "saved.json", "--json"])), hostvars(&listing));
}

#[test]
fn connection_keys_say_where_to_connect() {
    let text = r#"
        a:2200 ansible_host=192.0.2.1 ansible_user=ops ansible_ssh_common_args='-o ProxyJump=gate -o ForwardAgent=yes'
        b ansible_connection=local
        c ansible_connection=community.docker.docker ansible_host=builder
        d ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p -q me@gate"'
        e ansible_connection=winrm
    "#;
    let run = hosts("hosts", text, &[]);
    run.expect_ok().expect_text("(ops@192.0.2.1:2200 via gate)").expect_text("(@local)");
    run.expect_text("(@docker/builder)").expect_text("(d via me@gate)").expect_text("cannot be reached as written");
    run.expect_no_text("warning");
}

#[test]
fn a_key_that_cannot_be_honoured_refuses_its_host() {
    for (keys, message) in [
        ("ansible_ssh_common_args='-R 80:localhost:80'", "holds `-R`, which deploy does not apply"),
        ("ansible_ssh_extra_args='-o SendEnv=TOKEN'", "`ansible_ssh_extra_args` holds `SendEnv`"),
        ("ansible_ssh_args='-o'", "`-o` with no value"),
        ("ansible_ssh_args='-C other'", "a word that is no option"),
        ("ansible_host_key_checking=perhaps", "must be true or false"),
        ("ansible_ssh_executable=./wrapper", "`ansible_ssh_executable` is not applied"),
        ("ansible_private_key=text", "`ansible_private_key` is not applied"),
        ("ansible_connection=paramiko ansible_paramiko_host=b", "`ansible_paramiko_host` is not applied"),
        ("ansible_connection=docker ansible_docker_extra_args=--context=b", "`ansible_docker_extra_args` is not"),
        ("ansible_connection=podman ansible_user=app", "`ansible_user` is not applied"),
        ("ansible_become=yes ansible_become_flags=-i", "`ansible_become_flags` is not applied"),
        ("ansible_become=yes ansible_sudo_exe='sudo su -'", "`ansible_sudo_exe` is not applied"),
        ("state_dir='{{ base }}/state'", "`base` is not defined"),
    ] {
        hosts("hosts", format!("a {keys}\n"), &[]).expect_text("cannot be reached as written").expect_text(message);
    }
    let usual = "a ansible_become=yes ansible_become_flags='-H -S -n' ansible_become_exe=/usr/bin/sudo\n\
                 b ansible_become=no ansible_become_flags=-i ansible_docker_extra_args=-D ansible_ssh_common_args=\n";
    hosts("hosts", usual, &[]).expect_ok().expect_no_text("cannot be reached");
    hosts("a.lua", "return { 'a', all = { ssh_known_hosts_file = 'pinned' } }", &[]).expect_text("UserKnownHostsFile");
}

#[test]
fn the_first_user_port_and_proxy_on_ansibles_command_line_win() {
    let text = "a ansible_user=ops ansible_port=1 ansible_ssh_common_args='-l other -p2 -J one -o ProxyJump=two'\n\
                b ansible_user=ops ansible_port=1 ansible_ssh_args='-o User=first -o \"Port 2\"'\n\
                c ssh_user=own ssh_jump=gate ansible_ssh_args='-l first -J one' ansible_ssh_extra_args=-Cp3\n";
    let run = hosts("hosts", text, &[]);
    run.expect_text("(ops@a:1 via one)").expect_text("(first@b:2)").expect_text("(own@c:3 via gate)");
}

#[test]
fn passwords_are_never_printed() {
    let text = "a ansible_password=first-pw ansible_become_pass='{{second-pw}}!' ansible_ssh_pass='{{ vault_pw }}'\n";
    let run = hosts("hosts", text, &["--json"]);
    let expected = json!({ "ansible_password": "(secret)", "ansible_become_pass": "(secret)", "ansible_ssh_pass": "{{ vault_pw }}" });
    assert_eq!(hostvars(&run)["a"], expected);
    hosts("hosts", "a ansible_password=two words-pw\n", &[]).expect_code(2).expect_no_text("words-pw");
    hosts("hosts", "a ansible_password='first-pw\n", &[]).expect_code(2).expect_no_text("first-pw");
}

#[test]
fn a_name_from_a_command_cannot_choose_a_file() {
    let project = project_with("hosts.json", r#"{"../private": ["a"]}"#);
    project.write("group_vars/all.yml", "").write("private.yml", "taken: true\n");
    assert_eq!(hostvars(&project.deploy(&["hosts", "hosts.json", "--json"])), json!({}));
}

#[test]
fn mistakes_are_refused_with_their_line() {
    expect_refusals(
        "hosts.ini",
        &[
            ("", "lists no host or group"),
            ("[web]\na\n[wbe:vars]\nx=1\n", "hosts.ini:3: there is no section [wbe]"),
            ("[site:children]\nweb\n", "hosts.ini:2: there is no section [web]"),
            ("[web:var]\n", "hosts.ini:1: a section is"),
            ("[web]\nport=80\n", "hosts.ini:2: this line has no host"),
            ("[web]\na port = 80\n", "hosts.ini:2: only KEY=VALUE"),
            ("[web]\n[web:vars]\nport\n", "hosts.ini:3: a line under"),
            ("a:http\n", "not a number from 1 to 65535"),
            ("web[01:100]\n", "same number of digits"),
            ("all:\n  hosts:\n", "if this is YAML"),
            ("a;b\n", "cannot be a host name"),
        ],
    );
    expect_refusals(
        "hosts.yml",
        &[
            ("web:\n  host:\n    a:\n", "hosts.yml:2: the group `web` may have"),
            ("web:\n  hosts:\n    a\n    b\n", "each name needs a `:`"),
            ("web:\n\thosts:\n", "hosts.yml:2: this is not valid YAML"),
            ("web:\n  hosts:\n    -v:\n", "hosts.yml:3: `-v` cannot be a host name"),
            ("plugin: amazon.aws.aws_ec2\n", "does not run Ansible's inventory plugins"),
            ("web:\n  hosts:\n    a:\n      port:\u{a0}80\n", "hosts.yml:4: replace the no-break spaces"),
            ("- a\n", "must be a mapping of groups"),
        ],
    );
}

#[test]
fn a_failing_or_silent_program_is_an_error_and_not_an_empty_inventory() {
    let project = Project::new();
    for (body, message) in
        [("echo no token >&2; exit 3", "no token"), ("true", "is empty"), ("echo hi", "not valid JSON")]
    {
        project.write_executable("cloud", &format!("#!/bin/sh\n{body}\n"));
        project.deploy(&["hosts", "cloud"]).expect_code(2).expect_text(message);
    }
    project.write("plain", "#!/bin/sh\n").deploy(&["hosts", "plain"]).expect_code(2).expect_text("chmod +x");
}

#[test]
fn a_file_that_is_executable_by_accident_is_read_and_not_run() {
    assert_eq!(
        names(&Project::new().write_executable("hosts", "[web]\nb\na\n").deploy(&["hosts", "hosts"])),
        ["b", "a"]
    );
}

#[test]
fn a_comment_after_a_group_s_text_is_kept_as_in_ansible_with_a_warning() {
    let run = hosts("hosts.ini", "a\n[all:vars]\nport=80 # http\nsite=paris # new\nnote='a # b'\n", &["--json"]);
    assert_eq!(hostvars(&run)["a"]["site"], "paris # new");
    run.expect_text("hosts.ini:4: what looks like a comment is part of `site`");
    assert_eq!(run.stderr.matches("warning:").count(), 1, "{run}");
}

#[test]
fn a_listing_from_a_newer_release_is_refused() {
    let project = Project::new();
    project.write("hosts.json", r#"{ "web": ["a"], "_meta": { "format": 2, "hostvars": {} } }"#);
    project.deploy(&["hosts", "hosts.json"]).expect_code(2).expect_text("from a newer deploy");
}
