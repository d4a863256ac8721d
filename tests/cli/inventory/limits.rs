use super::{hostvars, project_with};
use crate::support::{Project, Run};

/// Past 20 s of processor time or 500 MB the process is killed, which fails the test on any machine, however busy.
fn capped(file: &str, text: &str) -> Run {
    let project = project_with(file, text);
    let line = format!("ulimit -t 20; ulimit -d 500000; exec \"$0\" hosts {file} --json");
    let mut shell = project.program("sh");
    shell.args(["-c", &line, Project::BINARY]);
    project.start_with(&["hosts", file], |command| *command = shell).wait()
}

fn refused(file: &str, text: &str, message: &str) {
    capped(file, text).expect_code(2).expect_text(message);
}

#[test]
fn ten_thousand_hosts_are_listed() {
    let text =
        "local web = {} for n = 1, 10000 do web[n] = { 'web' .. n, id = n } end return { web = web, all = { a = 1 } }";
    let data = hostvars(&capped("inventory.lua", text));
    assert_eq!((data.as_object().unwrap().len(), data["web9999"]["id"].as_i64()), (10_000, Some(9999)));
}

#[test]
fn ten_thousand_passwords_are_masked() {
    let text: String = (0..10_000).map(|n| format!("web{n} ansible_password=pw-{n} note=is-pw-{n}\n")).collect();
    let run = capped("hosts.ini", &text);
    assert_eq!(hostvars(run.expect_no_text("pw-"))["web9999"]["note"], "is-(secret)");
}

#[test]
fn a_vast_range_is_refused() {
    for range in ["web[1:1000000000]", "w[0:999][0:999][0:999]", "w[0:18446744073709551615]"] {
        refused("hosts.ini", range, "more than 100000 hosts");
    }
    refused("hosts.ini", "a[1:60000]\nb[1:60000]\n", "hosts.ini:2: there are more than 100000 hosts");
}

#[test]
fn recursive_groups_are_refused_with_their_circle() {
    refused("hosts.ini", "[a:children]\nb\n[b:children]\nc\n[c:children]\na\n", "(a > b > c > a)");
    refused("hosts.yml", "a:\n  children:\n    a:\n", "(a > a)");
    refused("inventory.lua", "return { a = { children = 'all' }, all = {} }", "`all` holds every group");
    refused("inventory.lua", "return inventory.load 'inventory.lua'", "with `require`");
}

#[test]
fn groups_nested_without_end_are_refused() {
    let chain = |step: i32| (0..5000).map(|n| format!("[g{n}:children]\ng{}\n", n + step)).collect::<String>();
    refused("hosts.ini", &(chain(1) + "[g5000]\n"), "more than 64 deep");
    refused("hosts.ini", &(chain(-1) + "[g-1]\n"), "more than 64 deep");
}

#[test]
fn a_yaml_alias_bomb_is_refused() {
    let level = |n: usize| format!("    l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9));
    let bomb: String = (1..30).map(level).collect();
    refused("hosts.yml", &format!("all:\n  vars:\n    l0: &l0 [a]\n{bomb}"), "aliases repeat more than");
    refused("hosts.yml", "all: &all\n  children:\n    a: *all\n", "inside the value that it names");
}

#[test]
fn values_nested_without_end_are_refused() {
    let links: String = (1..500).map(|n| format!("l{n}: &l{n} [*l{}]\n", n - 1)).collect();
    refused("hosts.yml", &format!("l0: &l0 []\n{links}"), "more than 100 deep");
    refused("hosts.yml", &"- ".repeat(100_000), "more than 100 deep");
    refused("hosts.json", &"[".repeat(100_000), "recursion limit");
    refused("inventory.lua", "local t = {} t.t = t return { { 'a', t = t } }", "holds itself");
}

#[test]
fn a_program_that_prints_for_ever_is_stopped() {
    refused("inventory.lua", "return inventory.command { 'yes' }", "printed more than");
}
