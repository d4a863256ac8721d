//! `deploy doc`, `deploy completions` and `deploy man`.

use crate::support::{Project, quote};

#[test]
fn each_kind_of_name_is_described() {
    let project = Project::new();
    let topics = [
        ("files", "files.put\n"),
        ("files.put", "create_remote_dir"),
        ("server.os", "facts.server.os()"),
        ("common", "_sudo_user"),
        ("_notify", "handlers"),
        ("guarded", "guarded(terms, body)"),
        ("secret.env", "environment variable"),
        ("host", "host:in_group(group)"),
        ("host:get", "host:get(...)"),
        ("warn", "warn(message)"),
    ];
    for (name, text) in topics {
        project.deploy(&["doc", name]).expect_ok().expect_text(text);
    }
    project.deploy(&["doc", "files.putt"]).expect_code(2).expect_text("did you mean `files.put`?");
}

#[test]
fn a_project_s_roles_operations_and_facts_are_described() {
    let project = Project::new();
    let index = project.copy_from("examples/reuse").deploy(&["doc"]);
    index
        .expect_ok()
        .expect_text("alternatives  choice")
        .expect_text("alternatives  link")
        .expect_text("Roles:\n  site  ");
    assert!(index.stdout.lines().all(|line| line.chars().count() <= 80), "{index}");
    for name in ["site", "alternatives.choice", "facts.alternatives.link"] {
        project.deploy(&["doc", name]).expect_ok().expect_text("(this project's)").expect_text("required");
    }
}

#[test]
fn a_broken_declaration_is_left_out_with_its_line() {
    let project = Project::new();
    project.write("operations/my/op.lua", "return operation {\n  summary = nothing }");
    project.deploy(&["doc"]).expect_ok().expect_text("my.op is left out: operations/my/op.lua:2").expect_text("files");
}

#[test]
fn every_built_in_name_and_argument_says_what_it_is() {
    let run = Project::new().deploy(&["doc", "--json"]);
    assert_eq!(run.expect_ok().stderr, "");
    for entry in run.json()["entries"].as_array().unwrap() {
        assert!(entry["summary"] != "", "{} has no summary", entry["name"]);
        assert!(entry["kind"] == "fact" || entry["example"] != "", "{} has no example", entry["name"]);
        for argument in entry["args"].as_array().unwrap() {
            assert!(argument["doc"] != "", "{} of {} has no doc", argument["name"], entry["name"]);
        }
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new();
    project.write("completions", &project.deploy(&["completions", "bash"]).expect_ok().stdout);
    let complete = |words: &str| {
        let script = format!(
            r#". ./completions; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _deploy deploy "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[*]}}""#
        );
        project.sh(&format!("bash -c {}", quote(script)))
    };
    assert_eq!(complete("deploy pl"), "plan");
    assert_eq!(complete("deploy plan --rec"), "--record");
}

#[test]
fn each_command_has_a_man_page() {
    let project = Project::new();
    project.deploy(&["man"]).expect_ok().expect_text(".TH deploy 1").expect_text(r"deploy\-run(1)");
    project.deploy(&["man", "man1"]).expect_ok();
    assert!(project.read("man1/deploy-run.1").contains(r"\-\-limit"));
    assert!(project.exists("man1/deploy.1") && project.exists("man1/deploy-secret-edit.1"));
}
