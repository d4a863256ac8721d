//! Evaluates the cases in tests/jinja with the real Ansible and with `deploy`. See docs/testing.md.

use std::path::Path;

use serde_json::json;

use crate::support::cache::repository;
use crate::support::lab::Lab;
use crate::support::lab::runner::Test;
use crate::support::{Project, quote};

/// Each result goes to a file of its own, and an error to one that ends in `.error`.
const SCRIPT: &str = r#"
  for _, case in ipairs(json.decode(controller.file("cases.json"):text())) do
    local dest = controller.folder .. "/ours/" .. case.name
    local is_rendered, why = pcall(render_string, controller.file(case.name .. ".j2"):text(), {}, { ansible = true })
    if is_rendered then
      files.template { src = case.name .. ".j2", dest = dest, mode = "644", ansible = true }
    else
      files.put { content = tostring(why), dest = dest .. ".error", mode = "644" }
    end
  end"#;

const PLAYBOOK: &str = r#"
- hosts: web1
  gather_facts: "{{ wants_facts }}"
  vars: { cases: "{{ lookup('file', 'cases.json') | from_json }}" }
  tasks:
    - debug: { msg: "{{ lookup('template', item.name ~ '.j2') }}" }
      loop: "{{ cases | rejectattr('is_file') }}"
      register: looked_up
      ignore_errors: true
    - template: { src: "{{ item.name }}.j2", dest: "theirs/{{ item.name }}" }
      loop: "{{ cases | selectattr('is_file') }}"
      ignore_errors: true
    - copy: { content: "{{ looked_up.results | to_json }}", dest: theirs.json }
"#;

const INVENTORY: &str = "[web]\nweb2.shop.test port=8080\nweb1\n[db]\ndb1\n[site:children]\nweb\n\
                         [all:vars]\nansible_connection=local\nansible_python_interpreter={{ ansible_playbook_python }}\n";

struct Case {
    line: usize,
    written: String,
    template: String,
    /// Ansible's `template` task renders it, which is slower than its lookup.
    is_file: bool,
    is_error: bool,
}

pub fn tests() -> Vec<Test> {
    let mut files = Vec::from_iter(repository().join("tests/jinja").read_dir().unwrap().map(|it| it.unwrap().path()));
    files.sort();
    let name = |file: &Path| format!("jinja::{}", file.file_stem().unwrap().display());
    files.into_iter().map(|file| Test::new(name(&file), move |lab| compare(lab, &file))).collect()
}

/// Writes the variables and further files, and gives the cases.
fn read(project: &Project, text: &str) -> Vec<Case> {
    let mut sections = text.strip_suffix('\n').unwrap_or(text).split("\n%% ");
    let (mut variables, mut cases) = (sections.next().unwrap().to_owned() + "\n", Vec::new());
    let mut line = variables.lines().count() + 1;
    for section in sections {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let body = body.strip_suffix("%%").map_or_else(|| format!("{body}\n"), str::to_owned);
        match heading.split_whitespace().collect::<Vec<_>>()[..] {
            ["expressions"] => {
                for (written, line) in
                    body.lines().zip(line + 1..).filter(|(it, _)| !it.is_empty() && !it.starts_with('#'))
                {
                    let expression = written.trim_start_matches('!');
                    variables += &format!("case{line}: {}\n", json!(format!("{{{{ {expression} }}}}")));
                    let (template, is_error) = (format!("{{{{ [case{line}] }}}} "), written.starts_with('!'));
                    cases.push(Case { line, written: written.to_owned(), template, is_file: false, is_error });
                }
            }
            ["beside", path] => _ = project.write(path, &body),
            [kind @ ("template" | "file"), ref rest @ ..] if matches!(rest, [] | ["fails"]) => {
                let (is_file, is_error) = (kind == "file", !rest.is_empty());
                cases.push(Case { line, written: body.clone(), template: body, is_file, is_error });
            }
            _ => panic!("line {line}: no section is called {heading}"),
        }
        line += section.split('\n').count();
    }
    project.write("group_vars/all.yml", variables);
    cases
}

fn compare(lab: &Lab, file: &Path) {
    let (project, text) = (Project::new().env("STAGE", "live"), std::fs::read_to_string(file).unwrap());
    let cases = read(&project, &text);
    assert!(!cases.is_empty());
    for case in &cases {
        project.write(format!("{}.j2", case.line), &case.template);
    }
    let listed = cases.iter().map(|case| json!({ "name": case.line.to_string(), "is_file": case.is_file }));
    project.write("cases.json", json!(Vec::from_iter(listed)).to_string());
    project.write("hosts", INVENTORY).write("site.yml", PLAYBOOK).write("deploy.lua", SCRIPT);

    let wants_facts = json!({ "wants_facts": text.starts_with("# facts") });
    let playbook = format!("{} -i hosts site.yml -e '{wants_facts}'", quote(lab.tool("ansible-playbook")));
    project.sh(&format!(
        "mkdir theirs; LC_ALL=C.UTF-8 ANSIBLE_PIPELINING=1 {playbook} >log 2>&1 </dev/null || ! tail -n 30 log >&2"
    ));
    let state = format!("state_dir={}", project.state_dir().display());
    project.deploy(&["run", "hosts", "--limit", "web1", "--yes", "--data", &state]).expect_ok();

    let looked_up: Vec<serde_json::Value> = serde_json::from_str(&project.read("theirs.json")).unwrap();
    let in_file = |path: String| if project.exists(&path) { Ok(project.read(&path)) } else { Err(path) };
    let mut differences = Vec::new();
    for case in &cases {
        let name = case.line.to_string();
        let theirs = match looked_up.iter().find(|result| result["item"]["name"] == name) {
            None => in_file(format!("theirs/{}", case.line)),
            Some(result) if result["failed"] == true => Err(result["msg"].to_string()),
            Some(result) => {
                Ok(result["msg"].as_str().map_or_else(|| format!("no text: {}", result["msg"]), str::to_owned))
            }
        };
        let ours = in_file(format!("ours/{}", case.line)).map_err(|path| project.read(format!("{path}.error")));
        if ours.as_ref().ok() != theirs.as_ref().ok() || theirs.is_err() != case.is_error {
            differences.push(format!("line {}: {}\n  ansible {theirs:?}\n  deploy  {ours:?}", case.line, case.written));
        }
    }
    assert!(differences.is_empty(), "{} of {} differ\n{}", differences.len(), cases.len(), differences.join("\n"));
}
