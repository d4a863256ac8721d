use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::*;
use crate::inventory::Overrides;
use crate::lua::Controller;
use crate::value::{Secret, Unknown};

const INVENTORY: &str = r#"return { web = { { "web1", ip = "10.0.0.1" }, "web2", port = 80 }, db = { "db1" } }"#;

struct Project(TempDir, Templates, Scope);

impl Project {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("with space é").tempdir().unwrap();
        let controller = Controller::new(folder.path().to_owned());
        let file = folder.path().join("inventory.lua");
        fs::write(&file, INVENTORY).unwrap();
        let inventory = Arc::new(Inventory::load(file.to_str().unwrap(), &Overrides::default(), &controller).unwrap());
        let data = r#"{"x": "a", "port": 80, "list": [1, "b"], "map": {"k": {"n": 1}, "z": "<&>"}, "nothing": null}"#;
        let host = inventory.host("web1").unwrap().clone();
        let data = serde_json::from_str(data).unwrap();
        Self(
            folder,
            Templates::new(controller),
            Scope { host, inventory, data, facts: vec![], options: Default::default(), is_ansible: false },
        )
    }

    fn with(mut self, name: &str, value: Value) -> Self {
        self.2.data = Value::map([(name, value), ("x", "a".into())]);
        self
    }

    fn write(&self, name: &str, source: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, source).unwrap();
        self
    }

    fn render(&self, name: &str) -> Result<Rendered, String> {
        render(&self.1, TemplateSource { path: Path::new(name), text: None }, self.2.clone())
    }

    fn source(&self, source: &str) -> Result<Rendered, String> {
        let name = format!("{:.8}.j2", crate::value::Digest::of(source).to_string());
        self.write(&name, source).render(&name).map_err(|error| error.replace(&name, "t.j2"))
    }

    fn expect(&self, cases: &[(&str, &str)]) {
        let outcomes = cases.iter().map(|(source, wanted)| (source, self.source(source).map(text), wanted));
        let wrong: Vec<_> = outcomes.filter(|(_, got, wanted)| got.as_deref() != Ok(**wanted)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    fn expect_errors(&self, cases: &[(&str, &str)]) {
        let outcomes = cases.iter().map(|(source, wanted)| (source, self.source(source), wanted));
        let wrong: Vec<_> =
            outcomes.filter(|(_, got, wanted)| !got.as_ref().is_err_and(|error| error.contains(**wanted))).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

fn text(rendered: Rendered) -> String {
    let Rendered::Done(content) = rendered else { panic!("{rendered:?}") };
    String::from_utf8(content.bytes().unwrap().into()).unwrap()
}

#[test]
fn the_last_newline_is_kept_and_nothing_is_escaped() {
    let project = Project::new();
    project.expect(&[("{{ x }}\n", "a\n"), ("[{{ nothing }}] {{ true }} {{ list }}", "[] True [1, 'b']")]);
    for name in ["a.html", "a.yml.j2", "a.json", "a.xml"] {
        assert_eq!(text(project.write(name, "{{ map.z }}").render(name).unwrap()), "<&>");
    }
}

#[test]
fn a_namespace_keeps_what_it_is_given() {
    let project = Project::new().with("token", Value::map([("hidden", Value::Unknown(Unknown::fresh()))]));
    project.expect(&[
        ("{% set n = namespace() %} {%- set n.a = y -%} {{ n.a | default(1) }}", "1"),
        ("{% set n = namespace() %}{% set n.a = [token, host] %}{% set n.b = 1, '%}' %}{{ n.b[1] }}", "%}"),
        ("{% set n = namespace(l=range(300)) %}{% for i in range(299) %}{% set n.l = n.l[1:] %}{% endfor %}{{ n.l }}", "[299]"),
    ]);
}

#[test]
fn a_bom_and_crlf_change_nothing_and_utf16_without_a_bom_is_named() {
    let project = Project::new();
    project.expect(&[("\u{FEFF}{{ x }}\r\n\té\r\n", "a\n\té\n")]);
    assert!(project.write("wide.j2", b"a\0").render("wide.j2").unwrap_err().contains("UTF-16"));
}

#[test]
fn whitespace_follows_the_options_and_the_header() {
    let source = "  {% for i in [1] %}\n{% set j = i %}\n{{ j }}\n  {% endfor %}\n";
    let mut project = Project::new();
    project.expect(&[(source, "  \n\n1\n  \n"), ("{% for i in [1, 2] -%}\n {{ i }} {%- endfor %}", "12")]);
    project.2.options.trim_blocks = Some(true);
    project.2.options.lstrip_blocks = Some(true);
    project.expect(&[
        (source, "1\n"),
        ("#jinja2: trim_blocks: False, newline_sequence: '\\r\\n'\n{% if x %}\nb\n{% endif %}", "\r\nb\r\n"),
    ]);
    project.expect_errors(&[
        ("#jinja2:trim_blocks:True\n{{ y }}", "t.j2:2: "),
        ("#jinja2: trim: 1\n", "t.j2:1: `trim: 1`"),
    ]);
}

#[test]
fn undefined_names_pass_only_under_default_and_is_defined() {
    let project = Project::new();
    project.expect(&[
        ("{{ y | default(1) }} {{ y.a['b'].c | d(2) }} {{ map.k.n|default(3) }} {{ list[-1] | default }}", "1 2 1 b"),
        ("{{ y.a is defined }} {{ map.q.r is not defined }} {{ map.k is defined }}", "False True True"),
        (
            "{{ 'y.a | default' }}{% raw %}{{ y.a | default }}{% for %}{% endraw %}",
            "y.a | default{{ y.a | default }}{% for %}",
        ),
        ("{{ 'on' if port > 90 }}", ""),
    ]);
    project.expect_errors(&[
        ("one\n{{ prot }}", "t.j2:2: `prot` is not defined; did you mean `port`?\n  2 | {{ prot }}"),
        ("{{ host.data.prot }}", "`host.data.prot` is not defined; did you mean `port`?"),
        ("{{ host.nmae }}", "did you mean `name`?"),
        ("{% for server in list %}{{ sever }}{% endfor %}", "did you mean `server`?"),
        ("{% if y %}{% endif %}", "`y` is not defined"),
        ("{% for i in y %}{% endfor %}", "`y` is not defined"),
        ("{{ y | to_json }}", "`y` is not defined"),
        ("{{ y | quote }}", "`y` is not defined"),
        ("{{ y | bool }}", "`y` is not defined"),
        ("{{ map.y | mandatory }}", "`y` is not defined"),
        ("{{ '%s' | format(y) }}", "`y` is not defined"),
        ("{{ inventory.group('web') | map(attribute='data.ip') | join(',') }}", "`ip` is not defined"),
        ("{{ inventory_hostname }}", "write `host.name`"),
        ("{{ list.append(1) }}", "ns.items + [item]"),
        ("{{ '%s' % x }}", "| format(name, port)"),
        ("{{ x | int }}", "`int(0)`"),
        ("{{ lookup('env', 'HOME') }}", "`os.getenv`"),
        ("{{ x | password_hash('sha512') }}", "`hash.crypt(password, salt)`"),
        ("{{ x | to_nice_jsno }}", "did you mean `to_nice_json`?"),
        ("{{ inventory.group('wbe') }}", "did you mean `web`?"),
        ("{{ facts.server.os().id }}", "host.get("),
        ("a\n{% if x %}", "t.j2:2: syntax error"),
        ("{{\u{A0}x }}", "non-breaking space"),
        ("{{ y | default(\u{201C}a\u{201D}) }}", "curly quote"),
        ("echo ${#list[@]}", "{% raw %}"),
    ]);
}

#[test]
fn the_filters_of_ansible_work() {
    Project::new().expect(&[
        ("{{ list | to_yaml }}{{ {'a': {'b': 1}} | to_yaml }}", "[1, \"b\"]\na:\n  b: 1\n"),
        ("{{ 'false' | bool }} {{ 'Yes' | bool }} {{ 1 | bool }} {{ '42' | int + 1 }}", "False True True 43"),
        ("{{ 'a\n\nb' | comment }}", "#\n# a\n#\n# b\n#"),
        ("{{ x | comment('cblock') }}|{{ x | comment(decoration='; ') }}", "/*\n *\n * a\n *\n */|;\n; a\n;"),
        ("{{ map | to_json }}", r#"{"k": {"n": 1}, "z": "<&>"}"#),
        ("{{ map.k | to_nice_json }}{{ [] | to_nice_json(indent=2) }}", "{\n    \"n\": 1\n}[]"),
        ("{{ {'a': {'b': 1}} | to_nice_yaml }}", "a:\n    b: 1\n"),
        ("{{ ['no', '0644', '1.10', 'a: b', ''] | to_nice_yaml }}", "- \"no\"\n- \"0644\"\n- \"1.10\"\n- \"a: b\"\n- \"\"\n"),
        (r#"{{ ('{"a": [1]}' | from_json).a[0] }} {{ ('a: 2' | from_yaml).a }}"#, "1 2"),
        (r"{{ 'web01' | regex_replace('^([a-z]+)(\\d+)', '\\2$\\1') }} {{ 'ab' | regex_replace('(A)', '\1\1', ignorecase=true) }}", "01$web aab"),
        (r"{{ 'a12' | regex_search('\\d+') }} {{ 'a12' | regex_search('(a)(1)', '\\2') }} {{ 'a' | regex_search('b') }}", "12 ['1'] "),
        (r"{{ 'a1b22' | regex_findall('\d+') }}", "['1', '22']"),
        ("{{ 'é' | b64encode }} {{ 'w6k=' | b64decode }} {{ 'a b/é' | urlencode }}", "w6k= é a%20b/%C3%A9"),
        (r#"{{ "it's" | quote }} {{ x | quote }} {{ '' | quote }} {{ port | quote }}"#, r#"'it'"'"'s' a '' 80"#),
        ("{{ '/a/b.tar.gz' | basename }} {{ '/a/b' | dirname }} {{ '/a' | dirname }} {{ 'a/b.c' | splitext }}", "b.tar.gz /a / ['a/b', '.c']"),
        ("{{ map.k | dict2items }} {{ map.k | dict2items | items2dict }}", "[{'key': 'n', 'value': 1}] {'n': 1}"),
        ("{{ (map | combine({'k': {'m': 2}})).k }} {{ (map | combine({'k': {'m': 2}}, recursive=true)).k }}", "{'m': 2} {'m': 2, 'n': 1}"),
        ("{{ (port == 80) | ternary('y', 'n') }} {{ [1, [2, [3]]] | flatten }}", "y [1, 2, 3]"),
        ("{{ [1, 2] | union([2, 3]) }} {{ [1, 2] | intersect([2]) }} {{ [1, 2] | difference([2]) }}", "[1, 2, 3] [2] [1]"),
        ("{{ x | hash }}", "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8"),
        ("{{ '1.10' is version('1.9', '>') }} {{ 'ab' is match('b') }} {{ 'ab' is search('b') }}", "True False True"),
        ("{% for k, v in map.k.items() %}{{ k.upper() }}{{ v }}{% endfor %} {{ 'a,b'.split(',') | join(d='-') }} {{ map.get('q', 5) }}", "N1 a-b 5"),
    ]);
}

#[test]
fn an_argument_of_a_filter_is_honoured_or_refused() {
    let project = Project::new();
    let words = format!("{}x", "word ".repeat(30));
    project.expect(&[
        ("{{ {'b': 1, 'a': 'é'} | to_json(sort_keys=true, ensure_ascii=false) }}", r#"{"a": "é", "b": 1}"#),
        ("{{ ['é😀\u{7F}'] | to_json(ensure_ascii=true) }}", r#"["\u00e9\ud83d\ude00\u007f"]"#),
        ("{{ map.k | to_nice_json(indent=none) }}", r#"{"n": 1}"#),
        ("{{ [[1]] | to_nice_yaml(default_flow_style=true) }}", "[[1]]\n"),
        ("{{ map.k | to_yaml(default_flow_style=false) }}{{ [1] | to_yaml(width=3) }}", "\"n\": 1\n[1]\n"),
        (&format!("{{{{ ['{words}'] | to_nice_yaml(width=1000) }}}}"), &format!("- {words}\n")),
        ("{{ {'a': 'one two three four'} | to_nice_yaml(width=10, indent=2) }}", "a: >-\n  one two\n  three four\n"),
    ]);
    project.expect_errors(&[
        ("{{ map | to_json(sort_keys=false) }}", "leave out `sort_keys=false`"),
        ("{{ map | to_nice_yaml(sort_keys=false) }}", "leave out `sort_keys=false`"),
        ("{{ map | to_json(width=80) }}", "'width'"),
        ("{{ map | to_json(default_flow_style=true) }}", "'default_flow_style'"),
        ("{{ map | to_yaml(ensure_ascii=true) }}", "'ensure_ascii'"),
        ("{{ map | to_json(indent=17) }}", "from 0 to 16"),
        ("{{ map | to_nice_yaml(indent=1) }}", "from 2 to 16"),
        ("{{ list | to_yaml(width=4) }}", "longer than `width`"),
        ("{{ x | comment('c', style='xml') }}", "'style'"),
        ("{{ x | regex_search('a', 'ignorecase') }}", "takes groups"),
    ]);
}

#[test]
fn urlencode_gives_what_jinja_gives() {
    let project = Project::new();
    project.expect(&[
        ("{{ 'a b~/+&é' | urlencode }} {{ port | urlencode }}", "a%20b~/%2B%26%C3%A9 80"),
        ("{{ {'a b': 'c/d~%20', 'e': none} | urlencode }}", "a+b=c%2Fd~%2520&e=None"),
        ("{{ [['b', 1], ['a', 'c d']] | urlencode }}", "b=1&a=c+d"),
    ]);
    project
        .expect_errors(&[("{{ y | urlencode }}", "`y` is not defined"), ("{{ [[1]] | urlencode }}", "list of pairs")]);
}

#[test]
fn from_yaml_reads_as_a_data_file_does() {
    let project = Project::new();
    project.expect(&[("{{ '[0644, 1.10, 1.5, 7, no, ~]' | from_yaml }}", "['0644', '1.10', 1.5, 7, False, None]")]);
    project.expect_errors(&[("{{ 'a: [' | from_yaml }}", "not valid YAML"), ("{{ '!vault x' | from_yaml }}", "vault")]);
}

#[test]
fn a_template_sees_its_host_and_the_inventory() {
    Project::new().expect(&[
        (
            "{{ host.name }} {{ host.data.port }} {{ host.in_group('web') }} {{ host.in_group('db') }}",
            "web1 80 True False",
        ),
        (
            "{{ inventory.group('web') | join(' ') }} {{ inventory.hosts | length }} {{ inventory.host('db1').name }}",
            "web1 web2 3 db1",
        ),
        ("{% for peer in inventory.group('web') if peer != host %}{{ peer.name }}{% endfor %}", "web2"),
    ]);
}

#[test]
fn a_loop_asks_for_the_facts_of_all_its_hosts_at_once() {
    let source = "{% for h in inventory.group('web') %}{{ h.get(facts.files.stat('/a')).size }}{% endfor %}";
    let mut project = Project::new();
    let Ok(Rendered::Needs(needs)) = project.source(source) else { panic!() };
    let read = |host: &str| FactRead { host: host.into(), fact: "files.stat".into(), args: vec!["/a".into()] };
    assert_eq!(needs, [read("web1"), read("web2")]);
    project.2.facts =
        needs.into_iter().zip(1..).map(|(read, size)| (read, Value::map([("size", Value::Int(size))]))).collect();
    project.expect(&[(source, "12")]);
}

#[test]
fn a_fact_in_a_branch_waits_for_the_fact_that_decides_it() {
    let source = "{% if host.get(facts.server.os()).id != 'debian' %}{{ host.get(facts.apk.packages()) }}{% endif %}";
    let Ok(Rendered::Needs(needs)) = Project::new().source(source) else { panic!() };
    assert_eq!(needs.iter().map(|read| &*read.fact).collect::<Vec<_>>(), ["server.os"]);
}

#[test]
fn touching_a_secret_makes_the_output_secret_and_errors_hide_it() {
    let project = Project::new().with("db", Value::map([("password", Value::Secret(Secret::derived("hunter2")))]));
    let is_secret = |source| matches!(project.source(source), Ok(Rendered::Done(content)) if content.is_secret());
    assert!(is_secret("{{ db.password | b64encode }}") && is_secret("{{ db | to_json }}") && is_secret("{{ db }}"));
    assert!(!is_secret("{{ x }}"));
    project.expect(&[("{{ db | to_json }}", r#"{"password": "hunter2"}"#)]);
    for source in [
        "{{ x | hash(db.password) }}",
        "{% include db.password %}",
        "{{ db[db.password] }}",
        "{{ db[db.password] | to_json }}",
        "{{ [x] | map(db.password) | list }}",
        "{{ x | hash('`' ~ db.password ~ '` is undefined') }}",
        "{{ host.get(facts.server.command('login ' ~ db.password)) }}",
    ] {
        let error = project.source(source).unwrap_err();
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn unusable_and_unknown_values_matter_only_when_used() {
    let project = Project::new().with("m", Value::map([("bad", Value::unusable("`bad` holds Jinja"))]));
    project.expect(&[("{{ x }}", "a")]);
    let uses = [
        "{{ m.bad }}",
        "{{ m.bad | default(1) }}",
        "{{ m }}",
        "{{ m | to_json }}",
        "{{ m | tojson }}",
        "{% if m.bad is defined %}{% endif %}",
    ];
    project.expect_errors(&uses.map(|source| (source, "`bad` holds Jinja")));
    Project::new().with("later", Value::deferred(|| Ok(Value::Int(1)))).expect(&[("{{ later + 1 }}", "2")]);
    let project = Project::new().with("uid", Value::Unknown(Unknown::fresh()));
    project.expect(&[("{{ x }}", "a")]);
    assert!(matches!(project.source("{{ uid | default(1) }}"), Ok(Rendered::NeedsUnknown)));
}

#[test]
fn includes_start_beside_the_template_and_then_at_the_script() {
    let project = Project::new();
    project.write("base.j2", "[{% block b %}{% endblock %}]").write("part.j2", "far").write("t/part.j2", "{{ x }}");
    project.write("t/lib.j2", "{% macro m(a, b=',') %}{{ a }}{{ b }}{% endmacro %}").write("t/bad.j2", "\n{{ y }}");
    project.write("t/a.j2", "{% extends 'base.j2' %}{% block b %}{% import 'lib.j2' as l %}{{ l.m(1) }}{% include 'part.j2' %}{% endblock %}");
    assert_eq!(text(project.render("t/a.j2").unwrap()), "[1,a]");
    project.expect_errors(&[
        ("{% include 't/bad.j2' %}", "t/bad.j2:2: `y`"),
        ("{% include 'prat.j2' %}", "did you mean `part.j2`?"),
    ]);
    assert!(project.render("t/aa.j2").unwrap_err().ends_with("did you mean `t/a.j2`?"));
    assert!(project.render("lib.j2").unwrap_err().ends_with("did you mean `t/lib.j2`?"));
}

#[test]
fn templates_that_never_end_are_refused() {
    let project = Project::new();
    project.write("self.j2", "{% include 'self.j2' %}").write("loop.j2", "{% extends 'loop.j2' %}");
    project.expect_errors(&[
        ("{% include 'self.j2' %}", "nested too deep"),
        ("{% include 'loop.j2' %}", "cycle"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "nested too deep"),
        ("{% for i in range(99999) %}{{ x * 99999 }}{% endfor %}", "more than 64 MB"),
        (
            "{% set n = namespace(s=x) %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
            "too much memory",
        ),
        ("{% macro m(s) %}{{ m(s ~ s ~ s ~ s) }}{% endmacro %}{{ m(x * 99) }}", "too much memory"),
        ("{{ (x * 99999) | replace(x, x * 99999) }}", "too much memory"),
        ("{{ x | indent(99999999999, true) }}", "too much memory"),
        ("{{ '{:99999999999}'.format(x) }}", "too large"),
        (&format!("\n{{{{ x{} }}}}", " | upper".repeat(9999)), "line 2 has over 1000 operators"),
        (&format!("{{% if x %}}{}{{% endif %}}", "{% elif x %}".repeat(9999)), "`elif`"),
        ("{% set n = namespace(l=[]) %}{% for i in range(99999) %}{% set n.l = [n.l] %}{% endfor %}", "levels deep"),
        ("{% set n = namespace(l=1) %}{% for i in range(99999) %}{% set n.l = {1: n.l} %}{% endfor %}", "levels deep"),
        ("{% set n = namespace() %}{% set n.l = n %}{{ n }}", "holds itself"),
        ("{{ [x] * 99999999 }}", "too large"),
        ("{{ ([[x] * 9999] * 9999) | flatten }}", "too large"),
        ("{{ ([x * 99999] * 99999) | to_json }}", "too large"),
        ("{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}", "steps"),
    ]);
}
