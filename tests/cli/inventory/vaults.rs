//! A vars file that is a vault is not opened, so what it may set cannot be used.

use super::project_with;
use crate::support::{Project, Run};

const VAULT: &str = "$ANSIBLE_VAULT;1.1;AES256\n3138\n";

fn project() -> Project {
    let project = project_with("hosts", "free\n[web]\nhere own=1\n[all:vars]\nansible_connection=local\n");
    project.write("group_vars/all.yml", "password: changeme\n");
    project.write("group_vars/web/vars.yml", "port: 80\n").write("group_vars/web/vault.yml", VAULT);
    project
}

fn plan(project: &Project, inventory: &str, script: &str, flags: &[&str]) -> Run {
    let state = format!("state_dir={}", project.state_dir().display());
    project.write("deploy.lua", script).deploy(&[&["plan", inventory, "--data", &state], flags].concat())
}

#[test]
fn a_script_cannot_read_what_the_vault_may_set() {
    let project = project();
    project.write("inventory.lua", "return inventory.load 'hosts'");
    for inventory in ["hosts", "inventory.lua"] {
        let on = |host, script| plan(&project, inventory, script, &["--limit", host, "--data", "given=x"]);
        on("here", "assert(host.data.port == 80 and host.data.own == 1 and host.data.given == 'x')").expect_ok();
        on("free", "assert(host.data.token == nil and host.data.password == 'changeme')").expect_ok();
        on("here", "local _ = host.data.token").expect_code(2).expect_text("`token` may be set in");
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
        "{{ host.data.token | default('') }}",
        "{% if host.data.token is defined %}x{% endif %}",
        "{{ host.data.get('token', '') }}",
        "{% if 'token' in host.data %}x{% endif %}",
        "{{ host.data.password }}",
        "{{ token | default('') }}",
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
