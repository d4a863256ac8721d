//! Ansible's vaults. The real `ansible-vault` made those in tests/fixtures/vault.

use serde_json::json;

use super::{VAULT, hostvars, project_with};
use crate::support::{Project, Run};

const RIGHT: [&str; 2] = ["--vault-password-file", "password"];
const WRONG: [&str; 2] = ["--vault-password-file", "other"];
const SECRETS: [&str; 7] =
    ["Whole-file-4417", "Inline-value-9021", "Jinja-inside", "Nested-key-3306", "open sesame", "5433", "Live-"];

/// `here` has a whole vault, and every host has `!vault` values on lines 2 and 9.
fn project() -> Project {
    let project = project_with("hosts", "free\n[web]\nhere own=1\n[all:vars]\nansible_connection=local\n");
    project.copy_from("tests/fixtures/vault");
    project.write("group_vars/all.yml", project.read("values.yml") + "password: changeme\n");
    project.write("group_vars/web/vars.yml", "port: 80\n");
    project.write("group_vars/web/vault.yml", project.read("whole.vault"));
    project
}

fn deploy(project: &Project, command: &[&str], script: &str, flags: &[&str]) -> Run {
    let state = format!("state_dir={}", project.state_dir().display());
    project.write("deploy.lua", script).deploy(&[command, &["--data", &state], flags].concat())
}

fn plan(project: &Project, inventory: &str, script: &str, flags: &[&str]) -> Run {
    deploy(project, &["plan", inventory], script, flags)
}

const RENDER: &str =
    "files.template { src = 'a.j2', dest = controller.folder .. '/out', mode = '600', ansible = true }";

fn render(project: &Project, inventory: &str, text: &str, flags: &[&str]) -> Run {
    deploy(project.write("a.j2", text), &["run", inventory, "--yes", "--limit", "here"], RENDER, flags)
}

#[track_caller]
fn expect_rendered(project: &Project, inventory: &str, text: &str, flags: &[&str], expected: &str) {
    expect_no_secret(&render(project, inventory, text, flags).expect_ok().text());
    assert_eq!(project.read("out"), expected);
    project.sh("rm out");
}

#[track_caller]
fn expect_no_secret(text: &str) {
    assert!(!SECRETS.iter().any(|secret| text.contains(secret)), "{text}");
}

#[test]
fn files_and_values_are_read_and_stay_secret() {
    let project = project();
    project.write("a.j2", "plain line\n{{ dsn }} {{ token }} {{ vault_url }} {{ vault_more }}");
    let script = format!("{RENDER}\nserver.shell {{ commands = 'cat ' .. controller.folder .. '/out; false' }}");
    let flags = [&RIGHT[..], &["--limit", "here", "-vv"]].concat();
    let saving = deploy(&project, &["plan", "hosts", "--save", "saved", "--record", "facts"], &script, &flags);
    let run = deploy(&project, &["run", "hosts", "--yes", "--plan", "saved"], &script, &flags);
    run.expect_code(1).expect_text("plain line");
    assert_eq!(
        project.read("out"),
        "plain line\napp:Whole-file-4417@db:5434 Inline-value-9021 Jinja-inside-5433 \
         {'keys': ['Nested-key-3306'], 'live': True}"
    );
    let texts = [saving.expect_ok().text(), run.text(), run.report.to_string()];
    // Hashes and times may hold any four digits.
    for text in texts.into_iter().chain(["saved", "facts"].map(|file| project.read(file))) {
        expect_no_secret(&text.replace("5433", ""));
    }
    let script = "assert(secret.reveal(host.data.vault_db) == 'Whole-file-' .. 4417 and host.data.vault_pin == 731)";
    plan(&project, "hosts", script, &flags).expect_ok();
}

#[test]
fn what_a_template_makes_of_a_password_of_digits_is_secret() {
    let project = project();
    project.write("group_vars/web/vault.yml", project.read("digits.vault"));
    project.write("out", "old\n").write("a.j2", "{{ db_password | string | b64encode }}");
    let script = RENDER.replace("mode = '600', ", "");
    let run = deploy(&project, &["run", "hosts", "--yes", "--limit", "here"], &script, &RIGHT);
    run.expect_ok().expect_text("content (secret)").expect_no_text("NzM5MTQ2ODI");
    assert_eq!(project.read("out"), "NzM5MTQ2ODI=");
}

#[test]
fn a_listing_shows_nothing_from_a_vault() {
    let project = project();
    project.write("host_vars/free.yml", "ansible_connection: ssh\nansible_host: '{{ token }}'\n");
    expect_no_secret(&project.deploy(&[&["hosts", "hosts"], &RIGHT[..]].concat()).expect_text("((secret))").text());
    let data = hostvars(&project.deploy(&[&["hosts", "hosts", "--json"], &RIGHT[..]].concat()))["here"].take();
    assert_eq!([&data["vault_db"], &data["vault_pin"], &data["vault_url"]], ["(secret)"; 3]);
    assert_eq!(data["vault_more"], json!({ "keys": ["(secret)"], "live": "(secret)" }));
    assert!(data["token"]["__ansible_vault"].as_str().unwrap().starts_with("$ANSIBLE_VAULT;1.1"));

    let closed = project.deploy(&["hosts", "hosts", "--json"]);
    assert_eq!(hostvars(closed.expect_text("vault.yml is an Ansible vault"))["here"].get("vault_db"), None);
}

#[test]
fn a_password_comes_from_ids_the_environment_or_the_config() {
    let (both, expected) = ("{{ token }} {{ live }}", "Inline-value-9021 Live-{{ 7735 }}");
    let project = project();
    expect_rendered(&project, "hosts", both, &["--vault-id", "live@other", "--vault-id", "password"], expected);
    project.write("ansible.cfg", "[defaults]\nvault_identity_list = a@password, live@other\n");
    expect_rendered(&project, "hosts", both, &[], expected);
    project.write("ansible.cfg", project.read("ansible.cfg") + "vault_id_match = True\n");
    render(&project, "hosts", both, &[]).expect_code(2).expect_text("vault_id_match");

    project.write("ansible.cfg", "[defaults]\nvault_password_file = saved\n");
    project.write("saved", "\u{feff} open sesame\r\n");
    expect_rendered(&project, "hosts", "{{ token }}", &[], "Inline-value-9021");
    project.sh("rm -r group_vars/web");
    let project = project.env("ANSIBLE_VAULT_PASSWORD_FILE", "other");
    expect_rendered(&project, "hosts", "{{ live }}", &[], "Live-{{ 7735 }}");
}

#[test]
fn a_program_is_asked_once_and_not_for_a_listing() {
    let project = project();
    project.sh("rm -r group_vars/web");
    project.write_executable("keys-client.sh", "#!/bin/sh\necho \"[$*]\" >>asked; cat other\n");
    project.write_executable("plain.sh", "#!/bin/sh\necho \"[$*]\" >>asked; cat password\n");
    let flags = ["--vault-id", "live@keys-client.sh", "--vault-id", "any@plain.sh"];
    project.deploy(&[&["hosts", "hosts"], &flags[..]].concat()).expect_ok();
    assert!(!project.exists("asked"));
    expect_rendered(&project, "hosts", "{{ live }} {{ token }}", &flags, "Live-{{ 7735 }} Inline-value-9021");
    assert_eq!(project.read("asked"), "[--vault-id live]\n[]\n");

    project.write_executable("plain.sh", "#!/bin/sh\ncat password; cat password >&2; exit 4\n");
    let run = render(&project, "hosts", "{{ token }}", &["--vault-password-file", "plain.sh"]);
    expect_no_secret(&run.expect_code(2).expect_text("all.yml:2").expect_text("exited with 4").text());
}

#[test]
fn the_inventory_a_data_file_extra_vars_and_a_template_may_be_vaults() {
    let project = project();
    project.sh("rm -r group_vars");
    let with = |flag, file| [&RIGHT[..], &[flag, file]].concat();
    for flags in [with("-e", "@whole.vault"), with("--data-file", "whole.vault")] {
        expect_rendered(
            &project,
            "hosts.vault",
            "{{ word }} {{ vault_url }}",
            &flags,
            "Inventory-word-77 Jinja-inside-5433",
        );
        let run = project.deploy(&[&["hosts", "hosts.vault"], &flags[..]].concat());
        expect_no_secret(&run.expect_ok().expect_no_text("Inventory-word").text());
        render(&project, "hosts", "", &flags[2..])
            .expect_code(2)
            .expect_text("whole.vault:1: this is an Ansible vault");
    }
    expect_rendered(&project, "hosts", "{{ token }}", &with("--data-file", "values.yml"), "Inline-value-9021");
    let template = project.read("template.vault");
    render(&project, "hosts", &template, &[]).expect_code(2).expect_text("a.j2:1: this is an Ansible vault");
    render(&project, "hosts", &template, &RIGHT).expect_ok().expect_no_text("Template-line");
    assert_eq!(project.read("out"), "Template-line-8812 2\n");
    project.deploy(&["hosts", "hosts.vault"]).expect_code(2).expect_text("--vault-password-file");

    project.write("inventory.lua", "return inventory.load 'hosts.vault'");
    expect_rendered(&project, "inventory.lua", "{{ word }}", &RIGHT, "Inventory-word-77");
}

#[test]
fn only_a_vault_value_itself_is_vault_encrypted() {
    let project = project();
    project.write("host_vars/here.yml", "same: '{{ token }}'\n");
    let text = "{{ [token is vault_encrypted, same is vault_encrypted, (token ~ '') is vault_encrypted, \
                vault_db is vault_encrypted] }}";
    expect_rendered(&project, "hosts", text, &RIGHT, "[True, True, False, False]");
}

#[test]
fn a_wrong_password_or_a_damaged_vault_is_refused_with_its_place() {
    let project = project();
    let refused = |key: &str, flags: &[&str], message: &str| {
        let script =
            format!("files.put {{ dest = controller.folder .. '/first', content = 'x' }}\nlocal _ = host.data.{key}");
        deploy(&project, &["run", "hosts", "--yes"], &script, flags).expect_code(2).expect_text(message);
        assert!(!project.exists("first"));
    };
    refused("own", &WRONG, "web/vault.yml:1: no password that was given opens");
    plan(&project, "hosts", "", &[&WRONG[..], &["--limit", "free"]].concat()).expect_ok();
    let whole = project.read("whole.vault");
    project.write("group_vars/web/vault.yml", &whole[..whole.len() - 100]);
    refused("own", &RIGHT, "web/vault.yml:1: this vault is damaged");
    project.write("group_vars/web/vault.yml", format!("\u{feff}{}", whole.replace('\n', "\r\n")));
    expect_rendered(&project, "hosts", "{{ vault_pin }}", &RIGHT, "731");

    project.sh("rm -r group_vars/web");
    refused("token", &[], "all.yml:2: `token`: this is an Ansible vault");
    refused("token", &WRONG, "all.yml:2: `token`: no password that was given opens");
    project.write("neither", "mistyped\n");
    refused("own", &["--vault-password-file", "neither"], "all.yml:2: `token`: no password that was given opens");
    refused("own", &["--vault-password-file", "absent"], "absent does not exist");
    refused("own", &["--ask-vault-password"], "no terminal");
    project.write("empty", "\n");
    refused("token", &["--vault-password-file", "empty"], "empty holds no password");
    project.sh("sed -i '6{h;d};7G' group_vars/all.yml");
    refused("token", &RIGHT, "all.yml:2: `token`");
}

#[test]
fn an_error_does_not_quote_a_password_that_looks_like_jinja() {
    let project = project_with("hosts", "here ansible_connection=local\n");
    for password in ["x{{ part_of_it }}", "x{% part_of_it %}"] {
        let run = render(
            project.write("group_vars/all.yml", format!("ansible_password: '{password}'")),
            "hosts",
            "{{ ansible_password }}",
            &[],
        );
        run.expect_code(2).expect_text("all.yml:1: the Jinja in the secret").expect_no_text("part_of_it");
    }
}

#[test]
fn check_and_a_replay_need_no_password() {
    let project = project();
    project.write_executable("ask", "#!/bin/sh\ntouch asked; cat password\n");
    project.write("ansible.cfg", "[defaults]\nvault_password_file = ask\n").write("a.j2", "{{ own_token }}");
    project
        .write("host_vars/here.yml", project.read("values.yml").replace("token:", "own_token:").replace("dsn", "url"));
    deploy(&project, &["plan", "hosts", "--record", "facts", "--limit", "here"], RENDER, &[]).expect_ok();
    project.sh("rm asked");
    for command in [&["check", "hosts"][..], &["plan", "hosts", "--replay", "facts", "--limit", "here"]] {
        deploy(project.write("a.j2", "{{ own_token }}"), command, RENDER, &["--limit", "here"])
            .expect_ok()
            .expect_no_text("no mistake");
        let run = deploy(project.write("a.j2", "{{ url }}"), command, RENDER, &["--limit", "here"]);
        run.expect_ok().expect_text("`vault_db` may be set in").expect_text("no mistake");
        deploy(&project, command, "error 'own mistake'", &[]).expect_code(2);
        deploy(&project, command, RENDER, &WRONG).expect_code(2).expect_text("web/vault.yml:1");
    }
    assert!(!project.exists("asked"));
}

#[test]
fn a_script_cannot_read_what_the_vault_may_set() {
    let project = project();
    project.write("inventory.lua", "return inventory.load 'hosts'");
    for inventory in ["hosts", "inventory.lua"] {
        let on = |host, script| plan(&project, inventory, script, &["--limit", host, "--data", "given=x"]);
        on("here", "assert(host.data.port == 80 and host.data.own == 1 and host.data.given == 'x')").expect_ok();
        on("free", "assert(host.data.unset == nil and host.data.password == 'changeme')").expect_ok();
        on("here", "local _ = host.data.unset").expect_code(2).expect_text("`unset` may be set in");
        on("here", "local _ = host.data.password").expect_code(2).expect_text("`password` may be set in");
        for script in ["for _ in pairs(host.data) do end", "json.encode(host.data)"] {
            on("here", script).expect_code(2).expect_text("more keys may be set in");
        }
    }
}

#[test]
fn a_template_gets_no_default_for_it() {
    let project = project();
    let script = format!("files.template {{ src = 'a.j2', dest = {:?}, data = host.data }}", project.path("a"));
    let render = |text| plan(project.write("a.j2", text), "hosts", &script, &["--limit", "here"]);
    render("{{ port }} {{ host.data.port }} {{ range(2) | join }} {{ ansible_managed }}").expect_ok();
    for text in [
        "{{ host.data.unset | default('') }}",
        "{% if host.data.unset is defined %}x{% endif %}",
        "{{ host.data.get('unset', '') }}",
        "{% if 'unset' in host.data %}x{% endif %}",
        "{{ host.data.password }}",
        "{{ unset | default('') }}",
        "{% for key in host.data %}x{% endfor %}",
    ] {
        render(text).expect_code(2).expect_text("may be set in");
    }
}

#[test]
fn a_host_that_only_a_vault_describes_is_not_reached_by_its_name() {
    let project = project_with("hosts", "a\nb ansible_host=b\n");
    project.write("host_vars/a.yml", VAULT).write("host_vars/b.yml", VAULT);
    let run = project.deploy(&["hosts", "hosts"]);
    assert_eq!(run.expect_text("`ansible_host` may be set in").stdout.matches("cannot be reached").count(), 1, "{run}");
}
