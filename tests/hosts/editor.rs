//! The types of `deploy init`, in the real lua-language-server.

use serde_json::Value;

use crate::support::lab::Lab;
use crate::support::{Project, examples, output};

crate::host_tests![the_examples_and_a_new_project_check_clean, mistakes_are_flagged_at_their_lines];

/// Each as `file:line code`, and its message.
fn diagnostics(lab: &Lab, project: &Project) -> Vec<(String, String)> {
    let mut server = project.program(lab.tool("lua-language-server"));
    server.args(["--check=.", "--checklevel=Warning", "--check_format=json"]);
    for name in ["logpath", "metapath", "check_out_path"] {
        server.arg(format!("--{name}={}", project.home().join(name).display()));
    }
    let said = output(&mut server);
    assert!(said.stdout.contains("Diagnosis complete"), "{}{}", said.stdout, said.stderr);
    let report: Value = serde_json::from_str(&project.read(project.home().join("check_out_path"))).unwrap();
    let mut found = Vec::new();
    for (file, problems) in report.as_object().into_iter().flatten() {
        for problem in problems.as_array().unwrap() {
            let (file, line) = (file.rsplit('/').next().unwrap(), problem["range"]["start"]["line"].as_u64().unwrap());
            let place = format!("{file}:{} {}", line + 1, problem["code"].as_str().unwrap());
            found.push((place, problem["message"].to_string()));
        }
    }
    found.sort();
    found
}

fn the_examples_and_a_new_project_check_clean(lab: &Lab) {
    let new = Project::new();
    new.deploy(&["init"]).expect_ok();
    assert_eq!(diagnostics(lab, &new), []);
    for (name, project) in examples::all() {
        project.deploy(&["init", "--editor"]).expect_ok();
        assert_eq!(diagnostics(lab, &project), [], "examples/{name}");
    }
}

fn mistakes_are_flagged_at_their_lines(lab: &Lab) {
    let lines = [
        (r#"files.put { dest = "/a", content = "x", mode = 644 }"#, "assign-type-mismatch"),
        (r#"files.directory { path = "/a", _sudo = "yes" }"#, "assign-type-mismatch"),
        (r#"files.directory { mode = "755" }"#, "missing-fields"),
        (r#"files.putt { dest = "/a" }"#, "undefined-field"),
        ("host:get(facts.server.oss())", "undefined-field"),
        (r#"guarded({ within = "1m" }, print)"#, "assign-type-mismatch"),
        ("alternatives.choice { link = true, path = '/a' }", "assign-type-mismatch"),
        (r#"require("deploy.files.edit").split(1)"#, "param-type-mismatch"),
        (r#"print(http.request({ url = "http://a/" }).status_code)"#, ""),
        (r#"guarded({ within = 5, _sudo = true }, function() warn(host.name) end)"#, ""),
        (r#"docker.container { container = "a", image = "b", env_vars = { A = secret.env "A" } }"#, ""),
    ];
    let project = Project::new();
    project.copy_from("examples/reuse").deploy(&["init", "--editor"]).expect_ok();
    project.write("deploy.lua", lines.map(|(line, _)| line).join("\n"));
    let wrong = (1..).zip(lines).filter(|(_, (_, code))| !code.is_empty());
    let expected: Vec<_> = wrong.map(|(line, (_, code))| format!("deploy.lua:{line} {code}")).collect();
    let found = diagnostics(lab, &project);
    assert!(found.iter().map(|(place, _)| place).eq(&expected), "{found:#?}");
}
