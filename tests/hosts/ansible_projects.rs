//! An Ansible project's layout, settings and vaults, beside the real Ansible and on a real host.

use crate::support::lab::{Lab, PASSWORD};
use crate::support::{Project, quote};

crate::host_tests![
    precedence_settings_extra_vars_and_vaults_give_ansibles_bytes,
    the_config_gives_the_inventory_and_the_login,
    connection_keys_may_come_from_a_vault,
    a_vault_password_is_asked_for_once,
];

const EXTRA_VARS: [&str; 5] = [
    "k1=first",
    r#"k1=new k2=3 k3='two words' k4={{ a | default('x y') }} k5=a=b k6="x\"y" k7=\x41\u00e9\q\\ k8= k9=x'y z'w"#,
    r#"{"k10": [true, 2, "{{ k2 }}"]}"#,
    "{k11: yes, k12: 010}",
    "@more.yml",
];

fn precedence_settings_extra_vars_and_vaults_give_ansibles_bytes(lab: &Lab) {
    let project = Project::new();
    project.copy_from("tests/fixtures/vault");
    let names = "a b c d e f g h i k1 k2 k3 k4 k5 k6 k7 k8 k9 k10 k11 k12 k13 dsn token live vault_url vault_more \
                 ansible_user ansible_port ansible_managed";
    let template = String::from_iter(names.split(' ').map(|name| format!("{name} {{{{ [{name}] }}}}\n")));
    let config = "[defaults]\ninventory = one/hosts, two\nremote_user = \"ops\" ; who\nremote_port: 2222\n\
                  vault_password_file = password\nvault_identity_list = live@other\nansible_managed = 'Ours # all'\n\
                  transport = local\ninterpreter_python = auto_silent\npipelining = true\n";
    for (file, text) in [
        ("ansible.cfg", config),
        ("one/hosts", "[web]\nweb1 i=line\nweb2\n[blue]\nweb2\n[site:children]\nweb\n[web:vars]\na=inline\nb=inline\n"),
        ("two/hosts", "[web]\nweb3\n"),
        ("one/group_vars/all.yml", "{ a: all, b: all, c: all, d: all, e: all, f: all, g: all, h: all, i: all }"),
        ("one/group_vars/site.yml", "{ c: parent, d: parent }"),
        ("one/group_vars/web.yml", "{ d: child, e: child, g: child, h: child }"),
        ("one/group_vars/blue.yml", "{ d: blue, f: blue }"),
        ("one/host_vars/web2.yml", "{ e: host, k1: pinned, i: host }"),
        ("two/group_vars/site.yml", "{ g: later-parent }"),
        ("group_vars/all/main.yml", "{ b: beside-all, c: beside-all }"),
        ("group_vars/all/values.yml", &project.read("values.yml")),
        ("group_vars/site.yml", "{ h: beside-parent }"),
        ("group_vars/web/main.yml", "{ e: beside-child }"),
        ("group_vars/web/vault.yml", &project.read("whole.vault")),
        ("host_vars/web1.yml", "{ f: beside-host, i: beside-host }"),
        ("host_vars/web2.yml", "{ i: beside-host }"),
        ("more.yml", "k13: '{{ k1 }}-{{ e }}'\nansible_python_interpreter: '{{ ansible_playbook_python }}'\n"),
        ("a.j2", &template),
        (
            "site.yml",
            "[{ hosts: all, gather_facts: no, tasks: [template: { src: a.j2, dest: 'theirs.{{ inventory_hostname }}' }] }]",
        ),
        (
            "deploy.lua",
            "files.template { src = 'a.j2', dest = controller.folder .. '/ours.' .. host.name, mode = '600', ansible = true }",
        ),
        ("state.yml", &format!("state_dir: '{}/{{{{ inventory_hostname }}}}'", project.state_dir().display())),
    ] {
        project.write(file, text);
    }
    let flags = EXTRA_VARS.map(|given| ["-e", given]).concat();
    let words = Vec::from_iter(flags.iter().map(quote)).join(" ");
    project.sh(&format!("{} site.yml {words} >log 2>&1 || ! cat log >&2", quote(lab.tool("ansible-playbook"))));
    project.deploy(&[&["run", ".", "--yes", "-e", "@state.yml"], &flags[..]].concat()).expect_ok();
    for host in ["web1", "web2", "web3"] {
        assert_eq!(project.read(format!("ours.{host}")), project.read(format!("theirs.{host}")));
    }
}

const WHO: &str = r#"server.shell { commands = "echo $(id -un) ${SSH_CONNECTION##* } >/srv/login", _sudo = false }
                     server.shell { commands = "id -un >/srv/acting" }"#;

fn the_config_gives_the_inventory_and_the_login(lab: &Lab) {
    let host = lab.host().sshd_config("Port 22\nPort 2222").boot();
    lab.trust(&format!("[{}]:2222", host.address));
    let project = lab.project(&[]);
    project.sh("rm inventory.lua; ssh-keygen -q -t ed25519 -N '' -f project_key");
    host.sh("chmod 1777 /srv");
    host.write("/home/ops/.ssh/authorized_keys", project.read("project_key.pub"));
    project.write("live.ini", &host.address).write("deploy.lua", WHO).write(
        "ansible.cfg",
        "[defaults]\ninventory = live.ini\nremote_user = ops\nremote_port = 2222\nprivate_key_file = project_key\n\
         [privilege_escalation]\nbecome = true\n\
         [ssh_connection]\nssh_args = -C -o ControlMaster=auto -o ControlPersist=60s\n",
    );
    for client in ["builtin", "openssh"] {
        project.deploy(&["run", ".", "--yes", "--ssh", client]).expect_ok();
        assert_eq!(host.sh("cat /srv/login /srv/acting; rm /srv/*").trim(), "ops 2222\nroot");
    }
}

fn connection_keys_may_come_from_a_vault(lab: &Lab) {
    let (host, project) = (lab.debian(), lab.project(&[]));
    host.sh("chmod 1777 /srv");
    let vault = format!(
        "{{ vault_user: pw, vault_word: {PASSWORD:?}, vault_become: yes, vault_as: nobody, ansible_host: {}, ansible_port: 22 }}",
        host.address
    );
    project.write("hosts", "web1\n").write("password", "open sesame\n").write("host_vars/web1.yml", vault);
    project.write("deploy.lua", WHO).write(
        "group_vars/all.yml",
        "ansible_user: '{{ vault_user }}'\nansible_password: '{{ vault_word }}'\nansible_become: '{{ vault_become }}'\n\
         ansible_become_user: '{{ vault_as }}'\nansible_become_password: '{{ vault_word }}'\n",
    );
    let tool = quote(lab.tool("ansible-vault"));
    project.sh(&format!("{tool} encrypt --vault-id live@password host_vars/web1.yml 2>&1"));
    let with_password =
        |words: &[&str]| project.deploy(&[&words[..2], &["--vault-id", "password"], &words[2..]].concat());
    with_password(&["run", "hosts", "--yes", "-vv"]).expect_ok().expect_no_text(PASSWORD).expect_no_text(&host.address);
    assert_eq!([host.read("/srv/login"), host.read("/srv/acting")], ["pw 22\n", "nobody\n"]);
    for words in [
        &["exec", "hosts", "--", "true"][..],
        &["fact", "hosts", "server.os"],
        &["history", "hosts"],
        &["unlock", "hosts", "--dry-run"],
        &["undo", "hosts", "--dry-run"],
        &["check", "hosts"],
        &["hosts", "hosts"],
    ] {
        with_password(words).expect_ok().expect_no_text(PASSWORD).expect_no_text(&host.address);
    }
    project.deploy(&["run", "hosts", "--yes"]).expect_code(2).expect_text("--vault-password-file");
    project.deploy(&["check", "hosts"]).expect_ok();
}

fn a_vault_password_is_asked_for_once(_: &Lab) {
    let project = Project::new();
    project.copy_from("tests/fixtures/vault");
    let command =
        format!("tty >tty; {} hosts hosts.vault -e @whole.vault --ask-vault-password", quote(Project::BINARY));
    let answer = "until grep -qs 'vault password:' screen && stty -a <$(cat tty) | grep -q -- '-echo '
                  do sleep 0.05; done; cat password";
    project.sh(&format!("({answer}) | script -qefc {} screen", quote(command)));
    let screen = project.read("screen");
    assert!(screen.matches("vault password:").count() == 1 && screen.contains("vault_db = "), "{screen}");
}
