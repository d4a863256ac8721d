//! What a playbook could reach and we do not support is refused before any change, listed by `check`, and absent from `doc`.

use std::path::Path;

use crate::support::{Project, Run};

/// Its first task, on line 3, would make a change. The second registers `said`, which no plan knows.
fn with_tasks(tasks: &str) -> Project {
    let project = Project::local();
    let first = "  - copy: { dest: out/first, content: x }\n  - { command: echo a, register: said }";
    project.write("site.yml", format!("- hosts: all\n  tasks:\n{first}\n{}\n", tasks.trim_matches('\n')));
    project
}

fn run(project: &Project, flags: &[&str]) -> Run {
    project.deploy(&[&["run", "inventory.lua", "site.yml", "--yes"], flags].concat())
}

fn check(project: &Project, flags: &[&str]) -> Run {
    project.deploy(&[&["check", "inventory.lua", "site.yml"], flags].concat())
}

#[track_caller]
fn expect_refusal(project: &Project, texts: &[&str]) {
    for refused in [run(project, &[]), check(project, &[])] {
        texts.iter().for_each(|text| _ = refused.expect_code(2).expect_text(text));
    }
    assert!(!project.exists("out/first"));
}

#[test]
fn all_that_is_not_supported_is_listed_at_once() {
    let project = with_tasks(
        r#"
  - acme_thing: { size: "{{ 1 | in_args }}" }
  - { copy: { dest: out/x, content: x, colour: red, shape: round }, sudo: true }
  - file: { path: out/x, state: odd }
  - { debug: { msg: "{{ 1 | weird }}" }, ignore_errors: true }
  - { debug: { msg: "{{ item }}" }, with_acme: [1] }
  - block: [{ debug: { msg: "{{ ansible_bios_date }}" }, when: 1 is strange }]
    rescue: [{ acme_rescue: {} }]
  - fail: { msg: no further }
  - acme_below: {}"#,
    );
    expect_refusal(
        &project,
        &[
            "site.yml:5: the module `acme_thing` is not supported; docs/playbook-modules.md",
            "site.yml:5: the filter `in_args` is not supported",
            "site.yml:6: the argument `colour` of `copy`",
            "site.yml:6: the argument `shape` of `copy`",
            "site.yml:6: the keyword `sudo`",
            "site.yml:7: `state: odd` is not supported",
            "site.yml:8: the filter `weird`",
            "site.yml:9: the lookup `acme`",
            "site.yml:10: the test `strange`",
            "site.yml:10: Ansible's fact `bios_date` is not supported",
            "site.yml:11: the module `acme_rescue`",
            "site.yml:13: the module `acme_below`",
        ],
    );
}

#[test]
fn what_lies_behind_an_unknown_result_is_found() {
    let project = with_tasks(
        r#"
  - copy: { dest: out/x, content: "{{ said.stdout | one ~ indirect.used }}" }
  - template: { src: page.j2, dest: "out/{{ said.stdout }}" }
  - include_tasks: "for-{{ said.stdout }}.yml"
  - { command: "true", failed_when: "said.stdout | map('two')", notify: heard }
  - { include_role: { name: "web_{{ said.stdout }}" } }
  handlers:
  - { name: heard, acme_heard: {} }
  - { name: unheard, acme_unheard: {} }
  vars:
    indirect: { used: "{{ lookup('three') }}", unused: "{{ 1 | unused }}" }"#,
    );
    project
        .write("templates/page.j2", "{{ said.rc }}\n{% if 1 > 2 %}{{ 1 | unused }}{% endif %}{% include 'part.j2' %}");
    project.write("templates/part.j2", "\n{{ 1 | four }}");
    project.write("for-b.yml", "- acme_b: {}").write("other.yml", "- acme_unused: {}");
    project.write("roles/web_b/tasks/main.yml", "- acme_web: {}").write("roles/db/tasks/main.yml", "- acme_unused: {}");
    expect_refusal(
        &project,
        &[
            "site.yml:5: the filter `one`",
            "site.yml:8: the filter `two`",
            "site.yml:14: the lookup `three`",
            "templates/part.j2:2: the filter `four`",
            "for-b.yml:1: the module `acme_b`",
            "roles/web_b/tasks/main.yml:1: the module `acme_web`",
            "site.yml:11: the module `acme_heard`",
        ],
    );
    run(&project, &[]).expect_text("could reach 7 things").expect_no_text("unused").expect_no_text("unheard");
}

#[test]
fn what_is_certainly_skipped_does_not_count() {
    let project = with_tasks(
        r#"
  - { win_feature: {}, when: ansible_system == "Win32NT", notify: other }
  - { include_tasks: other.yml, when: [said.rc == 0, false] }
  - { acme_thing: {}, tags: [never, extra] }
  - { debug: {}, loop: "{{ 1 | weird }}", when: false }
  - { stat: { path: out/absent }, register: found }
  - { acme_thing: {}, when: found.stat.exists, notify: other }
  handlers: [{ name: other, win_service: {} }]"#,
    );
    project
        .write("site.yml", project.read("site.yml").replace("register: said", "register: said, changed_when: false"));
    project.write("site.yml", project.read("site.yml").replace("copy: { dest: out/first, content: x }", "debug: {}"));
    project.write("other.yml", "- acme_other: {}");
    run(&project, &[]).expect_ok();
    run(&project, &["--tags", "extra"]).expect_code(2).expect_text("site.yml:7: the module `acme_thing`");
    project.write("out/absent", "");
    run(&project, &[]).expect_code(2).expect_text("site.yml:10: the module `acme_thing`").expect_text("`win_service`");
}

#[test]
fn python_plugins_are_named_also_where_they_hide_ours() {
    let project = with_tasks(
        r#"
  - acme_thing: {}
  - stat: { path: x }
  - ansible.builtin.stat: { path: x }
  - debug: { msg: "{{ 'a' | upper }} {{ 'a' | lower }} {{ lookup('env', 'HOME') }}" }"#,
    );
    project.write("library/acme_thing.py", "").write("action_plugins/stat.py", "").write("lookup_plugins/env.py", "");
    project.write("filter_plugins/own.py", "class FilterModule:\n  def filters(self):\n    return {'upper': shout}\n");
    expect_refusal(
        &project,
        &[
            "site.yml:5: the module `acme_thing` is not supported; it is a Python plugin, in library/acme_thing.py",
            "site.yml:6: the module `stat` is not supported; it is a Python plugin, in action_plugins/stat.py",
            "site.yml:8: the filter `upper` is not supported; it is a Python plugin, in filter_plugins/own.py",
            "site.yml:8: the lookup `env` is not supported; it is a Python plugin, in lookup_plugins/env.py",
        ],
    );
    run(&project, &[]).expect_text("could reach 4 things");
}

#[test]
fn a_setting_that_nothing_applies_refuses_only_playbooks() {
    let project = with_tasks("");
    project.write("ansible.cfg", "[defaults]\nexecutable = /bin/bash\n");
    expect_refusal(&project, &["ansible.cfg:2: `executable` is not supported for playbooks"]);
    project.run("files.put { dest = 'out/x', content = 'x' }").expect_ok();
}

#[test]
fn a_scripts_roles_are_refused_and_checked_together() {
    let project = Project::local();
    project.write("roles/a/tasks/main.yml", "- acme_a: {}").write("roles/b/tasks/main.yml", "- acme_b: {}");
    let script =
        "files.put { dest = 'out/first', content = 'x' }\nansible.role { role = 'a' }\nansible.role { role = 'b' }";
    for refused in [project.run(script), project.deploy(&["check", "inventory.lua"])] {
        refused
            .expect_code(2)
            .expect_text("a/tasks/main.yml:1: the module")
            .expect_text("b/tasks/main.yml:1: the module");
    }
    assert!(!project.exists("out/first"));
}

#[test]
fn check_follows_every_system_unless_it_is_given_facts() {
    let project = with_tasks(
        r#"
  - include_tasks: "setup-{{ ansible_facts.os_family }}.yml"
  - { win_feature: {}, when: ansible_os_family == "Windows" }
  vars_files: ["vars/{{ ansible_os_family }}.yml"]"#,
    );
    project.write("vars/Debian.yml", "a: 1").write("vars/Solaris.yml", "a: '{{ 1 | weird }}'");
    project.write("setup-Debian.yml", "- template: { src: a.j2, dest: out/a }").write("a.j2", "a");
    project.write("setup-Solaris.yml", "- svr4pkg: {}");
    let unknown = check(&project, &[]);
    unknown.expect_code(2).expect_text("setup-Solaris.yml:1: the module `svr4pkg`").expect_text("Found 3 errors");
    unknown.expect_text("vars/Solaris.yml:1: the filter `weird`");
    unknown.expect_text("(depending on the host's facts)");
    let given = check(&project, &["-e", "ansible_os_family=Debian"]);
    given.expect_ok().expect_text("No errors in 3 YAML files, 1 template and 1 host");
}

#[test]
fn check_lists_other_errors_too_and_needs_no_vault_password() {
    let project = with_tasks(
        r#"
  - include_vars: secrets.yml
  - copy: { dest: out/x, content: "{{ password }}" }
  - { include_tasks: broken.yml, when: said.rc == 0 }
  - { include_role: { name: nowhere } }
  - { template: { src: missing.j2, dest: "{{ said.stdout }}" }, notify: nobody }
  - { copy: { dest: out/y, content: y }, when: ansible_kernel == "6" }
  - copy: { src: missing.conf, dest: out/z }
  - validate_argument_spec: { argument_spec: {} }
  - { include_vars: optional.yml, ignore_errors: true }"#,
    );
    let vault = format!("$ANSIBLE_VAULT;1.1;AES256\n{0}0a{0}0a{0}\n", "30".repeat(64));
    project.write("broken.yml", "- debug: {}\n- [").write("secrets.yml", vault);
    let checked = check(&project, &[]);
    checked.expect_code(2).expect_text("broken.yml:").expect_text("site.yml:8: there is no role `nowhere`");
    checked.expect_text("site.yml:9: there is no file `missing.j2`").expect_text("site.yml:9: it notifies `nobody`");
    checked.expect_text("site.yml:11: there is no file `missing.conf`").expect_text("Found 5 errors");
    project.write("site.yml", "- { hosts: all, tasks: [{ copy: { dest: x, content: '{{ ansible_kernel }}' } }] }");
    check(&project, &[]).expect_ok();
}

#[test]
fn the_old_include_runs_with_a_warning() {
    let project = with_tasks("  - { include: a.yml, tags: a }\n  - { include: '{{ item }}.yml', with_items: [a] }");
    project.write("a.yml", "- copy: { dest: \"out/{{\u{a0}item | default('static') }}\", content: \"\u{a0}\" }");
    run(&project, &["--tags", "a"]).expect_ok().expect_text("site.yml:5: ansible-core 2.19 refuses `include`");
    assert_eq!((project.read("out/static").as_str(), project.exists("out/a")), ("\u{a0}", false));
    run(&project, &[]).expect_ok();
    assert!(project.exists("out/a"));
}

#[test]
fn a_tag_may_stand_anywhere_in_the_files() {
    let project = with_tasks("  - { include_tasks: other.yml, when: false }");
    project.write("other.yml", "- { debug: {}, tags: 'far, away' }");
    for tag in ["away", "all", "tagged", "untagged", "never"] {
        project.deploy(&["plan", "inventory.lua", "site.yml", "--tags", tag]).expect_ok();
    }
    run(&project, &["--tags", "awry"]).expect_code(2).expect_text("did you mean `away`?");
}

#[test]
fn doc_has_the_table_and_a_projects_own_modules_which_check_loads() {
    let project = with_tasks("  - banner: { text: hello }");
    let module =
        "return ansible.module { summary = 'Keep a banner.', args = { text = { 'str' } }, run = function() end }";
    project.write("ansible/modules/banner.lua", module);
    let table = project.deploy(&["doc", "ansible"]);
    for text in
        ["Keep a banner.", "hash_behaviour (replace)", "Differs: ", "`ignore_errors`", "`b64decode`", "`fileglob`"]
    {
        table.expect_ok().expect_text(text);
    }
    table.expect_text("facts.ansible.distribution").expect_no_text("warning");
    project.deploy(&["doc", "ansible.copy"]).expect_text("ansible.builtin.copy").expect_text("remote_src");
    project.deploy(&["doc", "ansible.role"]).expect_text("tasks_from");
    check(&project, &[]).expect_ok();
    project.write("ansible/modules/unused.lua", "return ansible.module { sumary = 'x' }");
    check(&project, &[]).expect_code(2).expect_text("ansible/modules/unused.lua: ansible.module has no field `sumary`");
}

#[test]
fn every_module_loads_and_is_in_a_test() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = walkdir::WalkDir::new(top.join("tests")).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let with_tasks = |path: std::path::PathBuf| {
        let has_tasks = |text: &String| path.to_string_lossy().contains("playbook") || text.contains("ansible.role");
        std::fs::read_to_string(&path).ok().filter(has_tasks)
    };
    let tests = String::from_iter(files.filter_map(with_tasks));
    let project = Project::local();
    project.deploy(&["doc", "--markdown", "pages"]).expect_ok().expect_no_text("warning");
    let page = project.read("pages/ansible-modules.md");
    let files = std::fs::read_dir(top.join("ansible/modules")).unwrap().flatten();
    let names = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".lua")?.to_owned()));
    let mut untested = Vec::from_iter(names.filter(|name| !name.starts_with('_')));
    untested.iter().for_each(|name| assert!(page.contains(&format!("\n## {name}\n")), "`{name}` is not on the page"));
    untested.retain(|name| ![' ', '.'].iter().any(|before| tests.contains(&format!("{before}{name}:"))));
    assert!(untested.is_empty(), "no playbook in tests/ uses {untested:?}");
}
