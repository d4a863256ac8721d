use serde_json::{Value, json};

use super::{hostvars, project_with};
use crate::support::{Project, Run};

fn with_file(file: &str, text: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    project_with(file, text).deploy(&[&["hosts", "h", "--json", "--data-file", file], flags].concat())
}

fn data_in(file: &str, text: &str) -> Value {
    hostvars(&with_file(file, text, &[]))["h"].take()
}

#[test]
fn only_booleans_and_plain_integers_are_typed_on_the_command_line() {
    let assignments = ["a=true", "b=-12", "c=0644", "d=1.10", "e=True", "f=x=y", "g=", "h=0", "i=99999999999999999999"];
    let flags = assignments.iter().flat_map(|assignment| ["--data", assignment]);
    let run = Project::new().deploy(&["hosts", "h", "--json"].into_iter().chain(flags).collect::<Vec<_>>());
    let expected = json!({
        "a": true, "b": -12, "c": "0644", "d": "1.10", "e": "True", "f": "x=y", "g": "", "h": 0,
        "i": "99999999999999999999",
    });
    assert_eq!(hostvars(&run)["h"], expected);
    Project::new().deploy(&["hosts", "h", "--data", "port"]).expect_code(2).expect_text("KEY=VALUE");
}

#[test]
fn json_yaml_and_lua_files_give_the_same_data_however_they_were_saved() {
    let files = [
        ("d.json", "{\n\"port\": 80,\n\"app\": {\"tags\": [\"é\", true]}\n}\n"),
        ("d.yml", "port: 80\napp:\n  tags:\n    - é\n    - true\n"),
        ("d.lua", "return {\n\tport = 80, app = { tags = { 'é', true } } }\n"),
    ];
    for (file, text) in files {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', " \r\n\r\n"))] {
            assert_eq!(data_in(file, &text), json!({ "port": 80, "app": { "tags": ["é", true] } }), "{text}");
        }
    }
}

#[test]
fn a_yaml_number_that_would_change_its_spelling_is_text() {
    let data = data_in("d.yml", "mode: 0644\nversion: 1.10\nports: 22:22\nratio: 0.5\non: no\ntemplate: '{{ x }}'\n");
    let expected = json!({ "mode": "0644", "version": "1.10", "ports": "22:22", "ratio": 0.5, "on": false, "template": "{{ x }}" });
    assert_eq!(data, expected);
}

#[test]
fn data_beats_a_data_file() {
    let run = with_file("d.yml", "a: file\nb: file\n", &["--data", "b=flag", "--sudo"]);
    assert_eq!(hostvars(&run)["h"], json!({ "a": "file", "b": "flag", "_sudo": true }));
}

#[test]
fn a_bad_data_file_is_refused_with_the_cause() {
    let cases: [(&str, &[u8], &str); 13] = [
        ("d.yml", b"", "d.yml is empty"),
        ("d.yml", b"a:\n\xc2\xa0\xc2\xa0b: 1\n", "d.yml:2: replace the no-break spaces"),
        ("d.yml", b"a:\xc2\xa01\nb: 2\n", "no-break spaces"),
        ("d.json", b"```json\n{}\n```\n", "remove the ``` lines"),
        ("d.json", b"{\n// note\n}", "d.json:2: this is not valid JSON: remove the comment"),
        ("d.json", b"{\n\"a\": 1,\n}", "d.json:3: this is not valid JSON"),
        ("d.json", b"{\"a\": 1, \"a\": 2}", "the key `a` is given twice"),
        ("d.json", b"{\0}\0", "UTF-16"),
        ("d.yml", b"a: 1\na: 2\n", "d.yml:2: the key `a` is given twice"),
        ("d.yml", b"a: 1\n---\nb: 2\n", "d.yml:3: a second YAML document"),
        ("d.yml", b"a: {{ b }}\n", "quote a value that starts with `{{`"),
        ("d.env", b"A=1\n", "maps keys to values"),
        ("d.lua", b"local a = 1", "returns nothing"),
    ];
    for (file, text, message) in cases {
        with_file(file, text, &[]).expect_code(2).expect_text(message);
    }
}

#[test]
fn the_sudo_password_is_not_asked_for_without_a_terminal() {
    Project::new().deploy(&["hosts", "h", "--ask-sudo-password"]).expect_code(2).expect_text("needs a terminal");
}

#[test]
fn scripts_and_templates_see_keys_in_order_and_null_as_nothing() {
    let project = Project::local();
    project.write("data.yml", "ports: { web: 80, db: 5432, cache: null }\n");
    project.write("seen.j2", "{{ keys }} {{ host.data.ports }}");
    let script = r#"local keys = {}
        for key in pairs(host.data.ports) do keys[#keys + 1] = key end
        assert(host.data.ports.cache == nil)
        files.template { src = "seen.j2", dest = host.data.out .. "/seen", data = { keys = keys } }"#;
    project.run_with(script, &["--data-file", "data.yml"]).expect_ok();
    assert_eq!(project.read("out/seen"), "['db', 'web'] {'cache': None, 'db': 5432, 'web': 80}");
}
