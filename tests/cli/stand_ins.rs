//! The stand-in for a secret never fails `check` or a replay. A real value that is wrong still fails a plan.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::support::{Project, Run};

/// Ways to give a secret, as Lua, for an argument of a type that holds the word.
const SHAPES: [(&str, &str); 7] = [
    ("", "S"),
    ("secret", "'a' .. S .. '/b'"),
    ("secret", "hash.sha256(S)"),
    ("any", "{ a = S }"),
    ("table", "{ NAME = S }"),
    ("table", "{ S }"),
    ("list", "{ S }"),
];

/// Runs an operation's example with one argument replaced. After the `reveal`, one host's error does not end the others.
const TRIAL: &str = r#"local trial, S = host.data, secret.env "S"
secret.reveal(S)
local module, name = trial.operation:match "(.*)%.(.*)"
local value = load("local S = ... return " .. trial.shape)(S)
local function call(args) return _G[module][name](merge(args, { [trial.argument] = value })) end
local names = setmetatable({ [module] = setmetatable({ [name] = call }, { __index = _G[module] }) }, { __index = _G })
load(trial.example, "example", "t", names)()"#;

/// What is said of any secret in that place, or of that argument beside the example's others.
const WHATEVER_IT_HOLDS: [&str; 13] = [
    "all users can read a unit",
    "`settings` has names",
    "is no setting's name",
    "`password_days` has",
    "a secret, which would show in the process list",
    "name for `options`",
    "`headers` is a table of names",
    "`json` takes a table",
    "`user` and `password` go together",
    "give `body` or `json`, not both",
    "a plan shows the rules",
    "files.put needs either",
    "no host or group is named `@local`",
];

fn trials(project: &Project) -> Vec<String> {
    let reference = project.deploy(&["doc", "--json"]).json();
    let text = |of: &Json, key: &str| of[key].as_str().unwrap().to_owned();
    let mut trials = Vec::new();
    for entry in reference["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "operation") {
        for argument in entry["args"].as_array().unwrap() {
            let kinds = text(argument, "type");
            let shapes = SHAPES.iter().filter(|(kind, _)| kinds.contains(kind));
            for (_, shape) in shapes {
                let (operation, argument, example) =
                    (text(entry, "name"), text(argument, "name"), text(entry, "example"));
                trials.push(format!(
                    "g{0} = {{ 'h{0}.invalid', operation = '{operation}', argument = '{argument}', shape = {shape:?}, \
                     example = [==[{example}]==] }}",
                    trials.len()
                ));
            }
        }
    }
    trials
}

#[test]
fn no_argument_refuses_a_stand_in_for_its_text() {
    let project = Project::new();
    let trials = trials(&project);
    assert!(trials.len() > 500, "{}", trials.len());
    project.write("inventory.lua", format!("return {{ {} }}", trials.join(",\n"))).write("deploy.lua", TRIAL);
    project.write("join.sh.j2", "").write("site.conf.j2", "");
    let checked = project.deploy(&["check", "--every-host"]);
    let said = checked.expect_ok().text();
    let errors: BTreeSet<_> =
        said.lines().filter(|line| line.starts_with("error") || line.starts_with("warning")).collect();
    let unexplained: Vec<_> =
        errors.iter().filter(|error| !WHATEVER_IT_HOLDS.iter().any(|it| error.contains(it))).collect();
    assert!(unexplained.is_empty(), "{unexplained:#?}");
    assert!(WHATEVER_IT_HOLDS.iter().all(|expected| said.contains(expected)));
}

/// `check`, and a replay of what a plan with `real` for the secret `S` recorded.
fn without_secrets(project: Project, real: &str, script: &str) -> [Run; 2] {
    let project = project.env("S", real);
    let script = format!("local S, dest = secret.env 'S', host.data.out .. '/conf'\n{script}");
    project.plan_with(&script, &["--record", "facts.json"]).expect_ok();
    [project.deploy(&["check"]), project.plan_with(&script, &["--replay", "facts.json"])]
}

const RENDER: &str = r#"files.template { src = "conf.j2", dest = dest, mode = "600", data = { s = S, db = {} } }"#;

#[test]
fn a_template_may_parse_a_secret() {
    for (real, template) in [
        ("5432", "{{ s | int + 1 }}"),
        (r#"{"a": {"b": 1}}"#, "{{ (s | from_json).a.b }} {{ (s | from_yaml).a.b }}"),
        ("a: [1]", "{% for item in (s | from_yaml).a %}{{ item }}{% endfor %}"),
        ("aHVzaA==", "{{ s | b64decode }}"),
        ("user:hush", "{{ s.split(':')[1] }}"),
    ] {
        let project = Project::local();
        project.write("conf.j2", template);
        for run in without_secrets(project, real, RENDER) {
            run.expect_ok().expect_no_text("warning:");
        }
    }
}

#[test]
fn a_mistake_beside_a_secret_is_still_found() {
    for template in ["{{ s }} {{ absent }}", "{{ s }} {{ db.absent }}", "{{ s | absent }}"] {
        let project = Project::local();
        project
            .write("conf.j2", template)
            .write("deploy.lua", format!("local S, dest = secret.env 'S', '/a'\n{RENDER}"));
        project.deploy(&["check"]).expect_code(2).expect_text("absent");
    }
    let project = Project::local().env("S", "hush-hush");
    let script = r#"server.user { user = "app", password = secret.env "S", home = "relative" }"#;
    project.plan(script).expect_code(2).expect_text("`password` is a hash");
    project.deploy(&["check"]).expect_code(2).expect_text("`home` must be an absolute path");
    project.write("conf.j2", "{{ s | from_json }}");
    project.plan(&format!("local S, dest = secret.env 'S', '/a'\n{RENDER}")).expect_code(2).expect_text("conf.j2:1");
}

#[test]
fn a_script_may_look_into_a_secret() {
    for (real, script) in [
        ("user:hush", "print(#secret.reveal(S):match '(.*):')"),
        ("user:hush", "if not secret.reveal(S):find ':' then fail 'no login' end"),
        ("8080", "server.wait { port = tonumber(secret.reveal(S)) }"),
        (r#"{"port": 8080}"#, "server.wait { port = json.decode(S).port }"),
        ("1", "for _ in pairs(json.decode('[' .. S .. ']')) do end"),
        ("ok", "controller.output { 'sh', '-c', 'test $V = ok', env = { V = S } }"),
    ] {
        for run in without_secrets(Project::local(), real, script) {
            run.expect_ok().expect_text("warning:").expect_text("deploy.lua:2").expect_text("stand-in");
        }
    }
}

#[test]
fn an_operation_of_the_project_may_refuse_a_stand_in() {
    let project = Project::local();
    project.write(
        "operations/app/key.lua",
        r#"return operation { summary = "Keep a key.", args = { key = { "secret" } },
          plan = function(args) return nil, secret.reveal(args.key):match "^%x+$" and "right" or refuse "no key" end }"#,
    );
    let [checked, replayed] = without_secrets(project, "c0ffee", "app.key { key = S }");
    checked.expect_ok();
    replayed.expect_ok().expect_statuses(&["may-change"]);
}

#[test]
fn an_inventory_may_look_into_a_secret() {
    let project = Project::new();
    project.write(
        "inventory.lua",
        "return { web = { 'a.invalid', user = secret.reveal(secret.env 'S'):match '(.*):' .. '' } }",
    );
    project
        .write("deploy.lua", "")
        .deploy(&["check"])
        .expect_ok()
        .expect_text("inventory.lua:1")
        .expect_text("stand-in");
    project.write("deploy.lua", "files.put { absent = 1 }").deploy(&["check"]).expect_code(2).expect_text("absent");
    project.write("deploy.lua", "").write("local.lua", "return { here = { '@local' } }");
    project.deploy(&["plan", "local.lua", "--record", "facts.json"]).expect_ok();
    project
        .deploy(&["plan", "inventory.lua", "--replay", "facts.json"])
        .expect_code(2)
        .expect_text("secret.reveal(value, ");
}
