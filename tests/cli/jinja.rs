//! Variables with Jinja, and what templates see of a host's data. `tests/jinja` has the language, beside Ansible.

use crate::support::{Project, Run};

fn with_variables(variables: &str) -> Project {
    let project = Project::new();
    let state = project.state_dir();
    project
        .write("hosts", "web1\nweb2 port=81\n[all:vars]\nansible_connection=local\n")
        .write("group_vars/all.yml", variables);
    project.write("group_vars/ungrouped.yml", format!("state_dir: '{}/{{{{ inventory_hostname }}}}'", state.display()));
    project
}

fn run(project: &Project, script: &str, flags: &[&str]) -> Run {
    project.write("deploy.lua", script).deploy(&[&["run", "hosts", "--yes", "--limit", "web1"], flags].concat())
}

fn put(value: &str) -> String {
    format!("files.put {{ dest = controller.folder .. '/out', mode = '644', content = tostring({value}) }}")
}

fn render(arguments: &str) -> String {
    format!("files.template {{ src = 't.j2', dest = controller.folder .. '/out', mode = '644', {arguments} }}")
}

#[track_caller]
fn expect_out(project: &Project, script: &str, flags: &[&str], text: &str) -> Run {
    let ran = run(project, script, flags);
    ran.expect_ok();
    assert_eq!(project.read("out"), text, "{ran}");
    ran
}

#[test]
fn a_script_reads_variables_with_their_types_and_each_for_its_host() {
    let project = with_variables(
        "port: 80\nnext: '{{ port + 1 }}'\nports: [['{{ next }}']]\nsite: { tls: '{{ port == 443 }}', bad: '{{ nowhere }}' }",
    );
    let values =
        "math.type(host.data.next), host.data.ports[1][1], type(host.data.site.tls), inventory:host('web2').data.next";
    expect_out(&project, &put(&format!("table.concat({{ {values} }}, ' ')")), &[], "integer 81 boolean 82");
    expect_out(&project, &put("host.data.next"), &["--data", "port=1"], "2");
    assert!(project.state_dir().join("web1").is_dir());
    project.write("t.j2", "{{ next }} {{ other.next }} {{ host.data.site.tls }}");
    let other = "data = { other = inventory:host('web2').data }";
    expect_out(&project, &render(other), &[], "81 82 False");
    project.write("t.j2", "{{ next }} {{ other.next }} {{ hostvars.web1.next }}");
    expect_out(
        &project,
        &render("ansible = true, data = { port = 5, other = inventory:host('web2').data }"),
        &[],
        "6 82 81",
    );
}

#[test]
fn a_list_leaves_out_an_omitted_item() {
    let project = with_variables("names: [a, '{{ extra | default(omit) }}', b]\n");
    expect_out(&project, &put("table.concat(host.data.names, ' ')"), &[], "a b");
}

#[test]
fn a_tag_that_is_not_closed_is_refused_and_a_password_with_braces_is_text() {
    let project = with_variables("word: 'a{{b'\nroot: '/srv/{{ word }'\n");
    expect_out(&project, &put("host.data.word"), &[], "a{{b");
    run(&project, &put("host.data.root"), &[]).expect_code(2).expect_text("all.yml:2");
}

#[test]
fn a_variable_that_nothing_uses_is_not_evaluated() {
    let project =
        with_variables("busy: \"{{ lookup('pipe', 'touch ran') }}\"\nbroken: '{{ 1 +'\nlist: ['{{ busy }}']\nused: 1");
    expect_out(&project, &put("host.data.used"), &[], "1");
    project.deploy(&["hosts", "hosts"]).expect_ok();
    project.deploy(&["check", "hosts"]).expect_ok();
    assert!(!project.exists("ran"));
}

#[test]
fn a_variable_that_never_ends_is_refused_with_its_place() {
    let grown = String::from_iter((1..19).map(|n| format!("size{n}: '{{{{ size{0} }}}}{{{{ size{0} }}}}'\n", n - 1)));
    let chain = String::from_iter((1..2000).map(|n| format!("link{n}: '{{{{ link{} }}}}'\n", n - 1)));
    let project = with_variables(&format!(
        "itself: '{{{{ itself }}}}/x'\nping: '{{{{ pong }}}}'\npong: ['{{{{ ping }}}}']\n\
         slow: '{{% for a in range(99999) %}}{{% for b in range(99999) %}}{{% endfor %}}{{% endfor %}}'\n\
         deep: '{{% set n = namespace(a=1) %}}{{% for a in range(200000) %}}{{% set n.a = [n.a] %}}{{% endfor %}}{{{{ n.a }}}}'\n\
         size0: {}\n{grown}link0: 1\n{chain}",
        "x".repeat(1024)
    ));
    for (key, place, why) in [
        ("itself", "all.yml:1", "`itself` refers to itself"),
        ("ping", "all.yml:2", "refers to itself"),
        ("slow", "all.yml:4", "steps"),
        ("deep", "all.yml:5", "nested more than"),
        ("size18", "all.yml:", "more than 64 MB"),
        ("link1999", "all.yml:", "nested too deep"),
    ] {
        run(&project, &(put("1") + &put(&format!("host.data.{key}"))), &[])
            .expect_code(2)
            .expect_text(place)
            .expect_text(why);
        assert!(!project.exists("out"));
    }
    expect_out(&project, &put("#host.data.size2 + host.data.link50"), &[], "4097");
}

#[test]
fn text_from_a_host_or_the_script_is_never_evaluated() {
    let project = with_variables("alert: !unsafe '{{ 6 * 7 }}'\nboth: '{{ alert }} {{ said }}'");
    project.write("t.j2", "{{ both }}");
    let said = "local said = server.shell { commands = 'printf \"{{ 7 * 8 }}\"' }.stdout ";
    expect_out(
        &project,
        &(said.to_owned() + &render("ansible = true, data = { said = said }")),
        &[],
        "{{ 6 * 7 }} {{ 7 * 8 }}",
    );
}

#[test]
fn what_a_variable_or_a_template_makes_of_a_secret_is_secret() {
    let project = with_variables(
        "dsn: 'app:{{ token[::-1] }}@db'\nsite: { name: shop, token: '{{ token }}' }\ncopy: '{{ site }}'",
    );
    let project = project.env("TOKEN", "Hunter-2-hunter");
    project.write("data.lua", "return { token = secret.env 'TOKEN' }").write("t.j2", "{{ dsn }} {{ site }}");
    let flags = ["--data-file", "data.lua", "-vv"];
    let kinds = "secret.is(host.data.dsn), secret.is(host.data.copy.token), secret.is(host.data.copy.name)";
    expect_out(&project, &put(&format!("json.encode {{ {kinds} }}")), &flags, "[true,true,false]");
    let echo = "server.shell { commands = 'cat ' .. controller.folder .. '/out; false' }";
    let ran = run(&project, &(render("ansible = true") + echo), &flags);
    ran.expect_code(1).expect_text("shop").expect_no_text("Hunter-2").expect_no_text("retnuH");
    project.write("t.j2", "{{ site.name }}\n").write("out", "old\n");
    run(&project, &render("ansible = true"), &flags).expect_ok().expect_text("+shop");
}

#[test]
fn each_variable_and_each_rendering_draws_its_own_random_numbers() {
    let project = with_variables("{ a: '{{ (2 ** 60) | random }}', b: '{{ (2 ** 60) | random }}' }");
    let script = r#"
      local function draw(text, n) return render_string(text .. "{{ (2 ** 60) | random }}", { n = n }, { ansible = true }) end
      local drawn = { host.data.a, host.data.b, draw("", 1), draw("", 2), draw("{##}", 2) }
      files.put { dest = controller.folder .. "/out", content = table.concat(drawn, " ") }"#;
    run(&project, script, &[]).expect_ok();
    assert_eq!(std::collections::BTreeSet::from_iter(project.read("out").split(' ')).len(), 5);
}

#[test]
fn a_roles_own_key_is_not_taken_for_a_misspelt_common_argument() {
    expect_out(&with_variables("{ __nginx_user: www, _php_user: php }"), &put("host.data.__nginx_user"), &[], "www");
    for key in ["_suod", "_sudo_pass", "_sudo_username"] {
        run(&with_variables(&format!("{key}: a")), "", &[]).expect_code(2).expect_text("did you mean `_sudo");
    }
}

#[test]
fn every_template_sees_the_hosts_data_below_its_own() {
    let project = with_variables(
        "{ listen: 127.0.0.1, port: 80, range: 1, facts: 1, ansible_user: ops, _diff: true, ansible_managed: no }",
    );
    project.write("t.j2", "{{ listen | default('-') }} {{ port }} {{ range(1) | list }} {{ ansible_user is defined }} {{ _diff is defined }} {{ ansible_managed[:7] }}");
    expect_out(&project, &render("data = { port = 81 }"), &[], "127.0.0.1 81 [0] False False Managed");
}

#[test]
fn a_data_files_braces_are_jinja_only_if_they_name_a_key() {
    let project = with_variables("base: /srv");
    project.write(
        "data.yml",
        "root: ['{{ base }}/www']\nalert: '{{ $labels.job }}'\nother: '{{ nowhere }}'\nkept: !unsafe '{{ base }}'",
    );
    let (flags, data) = (["--data-file", "data.yml"], "host.data");
    let script = put(&format!("{data}.root[1] .. {data}.alert .. {data}.other .. {data}.kept"));
    expect_out(&project, &script, &flags, "/srv/www{{ $labels.job }}{{ nowhere }}{{ base }}");
    project.deploy(&["hosts", "hosts", "--json", flags[0], flags[1]]).expect_ok().expect_text("{{ base }}/www");
}

#[test]
fn trim_blocks_and_indent_keep_a_last_newline() {
    let project = with_variables("text: \"a\\nb\\n\"");
    for (template, text) in [
        ("job{% if true %} --quiet{% endif %}\n", "job --quiet\n"),
        ("{% for n in [1, 2] %}\n{{ n }}\n{% endfor %}\n", "1\n2\n"),
        ("job{% if true %}{% endif -%}\n", "job"),
        ("{{ text | indent(2) }}c\n", "a\n  b\nc\n"),
    ] {
        expect_out(project.write("t.j2", template), &render("trim_blocks = true"), &[], text);
    }
}

#[test]
fn check_finds_an_unknown_filter_or_test_in_a_branch_that_no_host_takes() {
    let project = with_variables("");
    for mode in ["", "ansible = true"] {
        for (code, error) in [("1 | bracketed", "filter `bracketed`"), ("1 is wide", "test `wide`")] {
            project
                .write("t.j2", format!("text\n{{% if false %}}{{{{ {code} }}}}{{% endif %}}\n"))
                .write("deploy.lua", render(mode));
            project.deploy(&["check", "hosts"]).expect_code(2).expect_text("t.j2:2").expect_text(error);
        }
    }
}

/// CI has only ansible-core, so the answers of the collections and of passlib are on file.
#[test]
fn the_filters_of_collections_give_what_ansible_gave() {
    let table = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/jinja_answers.txt")).unwrap();
    let (variables, cases) = table.split_once("%% expressions\n").unwrap();
    let cases = Vec::from_iter(cases.lines().map(|line| line.split_once("  =>  ").unwrap()));
    let project = with_variables(variables);
    project.write("cases", String::from_iter(cases.iter().map(|(case, _)| format!("{{{{ [{case}] | to_json }}}}\n"))));
    let script = r#"
      local answers = {}
      for case in controller.file("cases"):text():gmatch("[^\n]+") do
        local is_rendered, text = pcall(render_string, case, {}, { ansible = true })
        table.insert(answers, is_rendered and text or "error")
      end
      files.template { src = "t.j2", dest = controller.folder .. "/out", mode = "644", data = { answers = answers } }"#;
    run(project.write("t.j2", "{{ answers | join('\\n') }}"), script, &[]).expect_ok();
    let answers = project.read("out");
    assert_eq!(answers.lines().count(), cases.len());
    for ((case, theirs), ours) in cases.iter().zip(answers.lines()) {
        assert_eq!(ours, *theirs, "{case}");
    }
}
