//! Every Lua sample goes through `deploy check`, which also evaluates it as far as it can without a host.

use regex::Regex;

use super::{Page, pages};
use crate::support::{Project, Run, examples};

const INVENTORY: &str = r#"return { web = { "web1" }, all = { app_dir = "/srv/app" }, db = { "db1" }, lb = { "lb1" }, control = { "@local" } }"#;

/// Each with its first line.
fn samples(page: &Page) -> Vec<(usize, String)> {
    let (mut samples, mut next) = (Vec::<(usize, String)>::new(), 0);
    for (number, _, line) in page.lines().filter(|(_, language, _)| *language == Some("lua")) {
        match samples.last_mut() {
            Some((_, code)) if number == next => *code += &format!("{line}\n"),
            _ => samples.push((number, format!("{line}\n"))),
        }
        next = number + 1;
    }
    samples
}

/// A project with the files on the controller that `code` names.
fn project_for(code: &str) -> Project {
    let project = examples::before_provisioning(Project::new());
    project.write("inventory.lua", INVENTORY).write("deploy.lua", "");
    let named = Regex::new(r#"(?:\bsrc =|secret\.file|controller\.file) ?\(?"([^"/:][^":]*)""#).unwrap();
    for path in named.captures_iter(code).map(|found| found[1].to_owned()) {
        let is_folder = code.contains("files.sync") || code.contains("files.rsync");
        project.write(if is_folder { format!("{path}/file") } else { path }, "");
    }
    for role in Regex::new(r#"ansible\.role \{ role = "([^"]+)""#).unwrap().captures_iter(code) {
        project.write(format!("roles/{}/tasks/main.yml", &role[1]), "");
    }
    if code.contains("inventory.load") {
        project.write("ansible/hosts.ini", "[all:vars]\nsite=a\n[db]\ndb1\n");
    }
    if code.contains("terraform.outputs") {
        project.write("infra/main.tf", "");
    }
    project
}

/// The file that a sample's first line names.
fn file_of(code: &str) -> Option<&str> {
    code.lines().next()?.strip_prefix("-- ").filter(|name| name.ends_with(".lua") && !name.contains(' '))
}

/// A sample may use the files that others on its page show.
fn check(code: &str, on_page: &[(usize, String)]) -> Run {
    let project = project_for(code);
    for (name, other) in on_page.iter().filter_map(|(_, other)| Some((file_of(other)?, other))) {
        project.write(name, other);
    }
    let returns = code.lines().any(|line| line.starts_with("return "));
    match file_of(code) {
        Some(name) => project.write(name, code),
        None if returns && code.contains("script = ") => {
            project.write("cases.lua", code).write("deploy.lua", "load(require('cases')[1].script)()")
        }
        None if returns => project.write("inventory.lua", code),
        // A fact's example may be an expression.
        None if code.starts_with("host:get") || code.starts_with("inventory:") => {
            project.write("deploy.lua", format!("local _ = {code}"))
        }
        None => project.write("deploy.lua", code),
    };
    project.deploy(&["check"])
}

#[test]
fn every_lua_sample_passes_deploy_check() {
    let (mut count, mut wrong) = (0, Vec::new());
    for page in pages() {
        let samples = samples(&page);
        for (line, code) in &samples {
            count += 1;
            let run = check(code, &samples);
            if run.code != Some(0) || run.stdout.contains("stand-in") {
                wrong.push(format!("{}:\n{}", page.place(*line), run.stderr));
            }
        }
    }
    assert!(count > 0 && wrong.is_empty(), "of {count} samples, these are wrong:\n{}", wrong.join("\n"));
}
