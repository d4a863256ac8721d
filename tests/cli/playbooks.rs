//! What roles and playbooks get here that Ansible cannot be the judge of: the plan, undo, secrets and errors.

use crate::support::{Project, Run};

/// One play with these tasks, and whatever follows them at the play's own indentation.
fn with_tasks(tasks: &str) -> Project {
    let project = Project::local();
    project.write("site.yml", format!("- hosts: all\n  gather_facts: false\n  tasks:\n{}\n", tasks.trim_matches('\n')));
    project
}

fn plan(project: &Project, flags: &[&str]) -> Run {
    project.deploy(&[&["plan", "inventory.lua", "site.yml"], flags].concat())
}

fn run(project: &Project, flags: &[&str]) -> Run {
    project.deploy(&[&["run", "inventory.lua", "site.yml", "--yes"], flags].concat())
}

#[test]
fn a_task_has_its_name_and_line_and_a_second_run_does_nothing() {
    let project = with_tasks("  - name: Greet {{ 1 + 1 }}\n    copy: dest=out/greeting content=hello");
    let first = run(&project, &[]);
    first.expect_ok().expect_statuses(&["executed-changed"]);
    assert_eq!((&first.operation(0)["name"], &first.operation(0)["source"]), (&"Greet 2".into(), &"site.yml:4".into()));
    run(&project, &[]).expect_statuses(&["skipped"]);
}

#[test]
fn a_task_that_follows_a_result_is_not_said_to_be_undone() {
    let project = with_tasks(
        r#"
  - copy: { dest: out/package, content: x }
    register: installed
  - file: { path: out/a, state: absent }
    when: installed.changed
  - include_tasks: clear.yml
    when: installed is changed
  - file: { path: out/c, state: absent }
    when: true
  - copy: { dest: "out/{{ item }}", content: x }
    loop: [a, b, c]"#,
    );
    project.write("clear.yml", "- file: { path: out/b, state: absent }\n");
    let planned = plan(&project, &[]);
    planned.expect_ok().expect_text("site.yml:10 and site.yml:12 undo each other");
    planned.expect_no_text("site.yml:6 and").expect_no_text("clear.yml:1 and");
}

#[test]
fn the_plan_goes_on_past_a_command_and_only_what_uses_its_result_may_change() {
    let project = with_tasks(
        r#"
  - shell: echo ran >>out/log; echo a b
    register: said
  - set_fact: { words: "{{ said.stdout.split() }}" }
  - copy: { dest: out/exact, content: x }
  - copy: { dest: out/uses, content: "{{ words[0] }}" }
  - copy: { dest: out/branch, content: x }
    when: said.rc == 0
  - copy: { dest: "out/{{ item }}", content: x }
    loop: "{{ words }}"
  - include_tasks: "{{ words[1] }}.yml"
  - fail: { msg: not today }
    when: said.rc != 0
  - copy: { dest: out/skipped, content: x }
    when: [said.rc == 0, false]
  - copy: { dest: out/changed, content: x }
    when: said is changed"#,
    );
    project.write("b.yml", "- copy: { dest: out/included, content: x }\n");
    let planned = plan(&project, &["--save", "plan.json"]);
    let statuses =
        ["will-change", "will-change", "may-change", "may-change", "may-change", "may-change", "will-change"];
    planned.expect_ok().expect_statuses(&statuses);
    (2..6).for_each(|index| assert_eq!(planned.operation(index)["reason"], "waits on site.yml:4"));
    assert!(!project.exists("out/log"));
    run(&project, &["--plan", "plan.json"]).expect_ok().expect_no_text("unplanned");
    assert_eq!(project.sh("cd out; ls | xargs; cat log uses"), "a b branch changed exact included log uses\nran\na");
}

#[test]
fn a_plan_runs_a_command_only_if_it_says_twice_that_it_only_reads() {
    let project = with_tasks(
        r#"
  - shell: echo both >>out/log; echo 5
    check_mode: false
    changed_when: false
    register: number
  - shell: echo one >>out/log
    check_mode: false
  - shell: echo other >>out/log
    changed_when: false
    register: other
  - shell: echo unsure >>out/log
    check_mode: false
    changed_when: false
    when: other.rc == 0
  - copy: { dest: out/number, content: "{{ number.stdout }}" }"#,
    );
    plan(&project, &[]).expect_ok().expect_statuses(&["will-change", "may-change", "may-change", "will-change"]);
    assert_eq!(project.read("out/log"), "both\n");
    run(&project, &[]).expect_ok();
    assert_eq!(project.read("out/log"), "both\nboth\nboth\none\nother\nunsure\n");
}

#[test]
fn a_read_sees_planned_files_and_is_unknown_below_a_command() {
    let project = with_tasks(
        r#"
  - copy: { dest: out/first, content: x }
  - stat: { path: out/first }
    register: first
  - copy: { dest: out/second, content: x }
    when: first.stat.exists
  - command: touch out/third
  - stat: { path: out/third }
    register: third
  - assert: { that: third.stat.exists }
  - copy: { dest: out/fourth, content: x }
    when: third.stat.exists"#,
    );
    plan(&project, &[]).expect_ok().expect_statuses(&["will-change", "will-change", "will-change", "may-change"]);
    run(&project, &[]).expect_ok().expect_statuses(&["executed-changed"; 4]);
}

#[test]
fn the_removal_of_what_a_command_may_make_is_in_the_plan_with_its_handler() {
    let project = with_tasks(
        r#"
  - file: { path: out/never, state: absent }
  - shell: touch out/default out/installed creates=out/installed
  - file: { path: out/default, state: absent }
    notify: restart
  handlers:
  - { name: restart, command: "true" }"#,
    );
    plan(&project, &["--save", "plan.json"]).expect_statuses(&["no-change", "will-change", "may-change", "may-change"]);
    run(&project, &["--plan", "plan.json"]).expect_ok().expect_no_text("unplanned");
    plan(&project, &[]).expect_statuses(&["no-change"; 3]);
}

#[test]
fn file_changes_travel_together_and_each_result_describes_its_own() {
    let trips = |count: usize| {
        let project = with_tasks(&format!(
            r#"
  - copy: {{ dest: out/twice, content: one }}
    register: first
  - file: {{ path: out, state: directory }}
    register: folder
  - copy: {{ dest: out/twice, content: three }}
    register: second
  - copy: {{ dest: "out/{{{{ item }}}}", content: x }}
    loop: "{{{{ range({count}) | list }}}}"
  - debug: msg="{{{{ first.size }}}} {{{{ folder.state }}}} {{{{ second.size }}}} bytes""#
        ));
        run(&project, &[]).expect_ok().expect_text("3 directory 5 bytes").round_trips()
    };
    assert_eq!(trips(2), trips(20));
}

const WITH_HANDLER: &str = r#"
  - copy: { dest: out/conf, content: new }
    notify: restart
  - command: test -e out/ready
    changed_when: false
  handlers:
  - name: restart
    shell: cat out/conf >>out/log"#;

#[test]
fn a_restart_stays_owed_after_a_failure() {
    let project = with_tasks(WITH_HANDLER);
    run(&project, &[]).expect_code(1);
    assert!(!project.exists("out/log"));
    run(project.write("out/ready", ""), &[]).expect_ok().expect_text("owed since an earlier run");
    run(&project, &[]).expect_ok();
    assert_eq!(project.read("out/log"), "new");
}

#[test]
fn undo_restores_a_file_and_runs_its_handler_and_no_task() {
    let project = with_tasks(WITH_HANDLER);
    run(project.write("out/ready", "").write("out/conf", "old"), &[]).expect_ok();
    project.sh("rm out/ready");
    project.deploy(&["undo", "inventory.lua", "site.yml", "--yes"]).expect_ok();
    assert_eq!(project.sh("cd out; cat conf log"), "oldnewold");
}

#[test]
fn no_log_hides_a_task_in_every_output() {
    let project = with_tasks(
        r#"
  - no_log: true
    block:
    - copy: { dest: out/file, content: "swordfish\n" }
    - name: Loop
      command: echo {{ item }}
      loop: [swordfish]
    - debug: { msg: swordfish }
    - fail: { msg: swordfish }
      ignore_errors: true
    - shell: echo swordfish
      register: said
      failed_when: said.rc == 0
      ignore_errors: true
    - shell: echo swordfish; echo swordfish >&2; exit 1"#,
    );
    plan(&project, &["-vv", "--save", "out/plan", "--record", "out/facts"]).expect_ok().expect_no_text("swordfish");
    run(&project, &["-vv"]).expect_code(1).expect_no_text("swordfish").expect_text("it failed (hidden by no_log)");
    project.deploy(&["undo", "inventory.lua", "site.yml", "--dry-run"]).expect_no_text("swordfish");
    assert_eq!(project.sh("grep -rl swordfish out ../state"), "out/file");
    project.write("site.yml", project.read("site.yml").replace("exit 1", "exit 2")).sh("rm out/file");
    run(&project, &["--plan", "out/plan"]).expect_code(2).expect_no_text("swordfish");
}

#[test]
fn a_secret_may_stand_in_any_argument_and_is_masked() {
    let project = with_tasks(
        r#"
  - copy: { dest: "out/{{ token }}", content: "token={{ token | upper }}" }
  - command: cp out/{{ token }} out/copy
  - shell: echo {{ token | b64encode }}
    register: said
  - debug: { var: said }
  - debug: { msg: "it is {{ token }}" }"#,
    )
    .env("TOKEN", "correct-horse-battery");
    let inventory = project.read("inventory.lua").replacen("state_dir", "token = secret.env 'TOKEN', state_dir", 1);
    let ran = run(project.write("inventory.lua", inventory), &["-vv"]);
    ran.expect_ok().expect_no_text("horse").expect_no_text("HORSE").expect_no_text("Y29ycmVjdC1o");
    assert_eq!(project.read("out/copy"), "token=CORRECT-HORSE-BATTERY");
}

#[test]
fn a_result_is_data_and_never_a_template() {
    let project = with_tasks(
        r#"
  - command: cat out/input
    register: said
  - set_fact: { kept: "{{ said.stdout }}" }
  - copy: { dest: out/output, content: "{{ item }} {{ kept }}" }
    with_items: "{{ said.stdout_lines }}"
    when: said.stdout != ''"#,
    );
    let text = "{{ lookup('pipe', 'touch out/ran') }}";
    run(project.write("out/input", text), &[]).expect_ok();
    assert_eq!((project.read("out/output"), project.exists("out/ran")), (format!("{text} {text}"), false));
}

#[test]
fn bad_input_is_an_error_with_its_line_and_changes_nothing() {
    for (task, error) in [
        ("- copy: [\n", "site.yml:5: this is not valid YAML"),
        ("- include_role: { name: absent }", "site.yml:5: there is no role `absent`"),
        ("- copy: { dest: out/b, content: '{{ absent }}' }", "site.yml:5: `absent` is not defined"),
        ("- include_tasks: again.yml", "again.yml:1: includes are nested"),
        ("- import_tasks: static.yml", "static.yml:1: includes are nested"),
        ("- include_role: { name: circle }", "roles/circle/meta/main.yml:1: the role `circle` depends on itself"),
        ("- import_tasks: absent.yml", "site.yml:5: there is no task file `absent.yml`"),
        ("- name: nothing", "site.yml:5: this task names no module"),
        ("- just text", "site.yml:5: a task must be a mapping"),
        ("- { debug: {}, loop: text }", "site.yml:5: `loop` needs a list"),
        ("- { debug: {}, when: '{{ a }} == 1' }", "site.yml:5: a condition is Jinja already"),
        ("- { command: 'true', notify: absent }", "site.yml:5: it notifies `absent`, and no handler has that name"),
        ("- { command: 'true', become: perhaps }", "site.yml:5: `become` must be true or false"),
        ("- shell: echo 'open", "site.yml:5: a quote or a Jinja tag is not closed"),
    ] {
        let project = with_tasks(&format!("  - copy: {{ dest: out/a, content: x }}\n  {task}"));
        project.write("again.yml", "- include_tasks: again.yml").write("static.yml", "- import_tasks: static.yml");
        project.write("roles/circle/meta/main.yml", "dependencies: [circle]");
        run(&project, &[]).expect_code(2).expect_text(error);
        assert!(!project.exists("out/a"), "{task}");
    }
}

#[test]
fn tags_select_as_in_ansible() {
    let project = with_tasks(
        r#"
  - { shell: echo plain }
  - { shell: echo a, tags: a }
  - { shell: echo always, tags: always }
  - { shell: echo never, tags: [never, b] }
  - { include_tasks: inner.yml, tags: a }
  - { import_tasks: inner.yml, tags: b }"#,
    );
    project.write("inner.yml", "- shell: echo inner");
    for (flags, expected) in [
        (&[][..], "plain a always inner inner"),
        (&["--tags", "a"], "a always"),
        (&["--tags", "b"], "always never inner"),
        (&["--skip-tags", "a,always"], "plain inner"),
    ] {
        let planned = plan(&project, flags);
        let names =
            planned.expect_ok().operations_of(0).iter().filter_map(|it| it["name"].as_str()?.rsplit(' ').next());
        assert_eq!(Vec::from_iter(names).join(" "), expected, "{flags:?}");
    }
}

fn with_role() -> Project {
    let project = Project::local();
    let tasks = "- copy: { dest: 'out/{{ site }}', content: '{{ port }} {{ names | join(\",\") }}' }\n  notify: reload";
    project
        .write("roles/site/defaults/main.yml", "port: 80\nnames: [www]")
        .write("roles/site/tasks/main.yml", tasks)
        .write("roles/site/handlers/main.yml", "- name: reload\n  shell: echo {{ site }} >>out/log");
    project
}

#[test]
fn a_script_calls_a_role_as_it_does_an_operation() {
    let (project, script) = (
        with_role(),
        r#"local shop = ansible.role { role = "site", vars = { site = "shop", port = host.data.port, names = {} } }
           ansible.role { role = "site", vars = { site = "blog" }, _tags = "blog" }
           if shop.changed then server.shell { commands = "echo changed >>out/log" } end"#,
    );
    project.run(script).expect_ok().expect_statuses(&["executed-changed"; 5]);
    assert_eq!(project.sh("cd out; cat shop blog log"), "80 80 wwwchanged\nshop\nblog");
    project.run(script).expect_statuses(&["skipped"; 2]);
    project.run_with(script, &["--data", "port=81", "--skip-tags", "blog"]).expect_ok();
    assert_eq!(project.sh("cd out; cat shop blog log"), "81 80 wwwchanged\nshop\nblog\nchanged\nshop");
}

#[test]
fn a_role_is_found_by_the_settings_and_cannot_be_owned() {
    let project = with_role();
    project.write("ansible.cfg", "[defaults]\nroles_path = other:galaxy\n").sh("mv roles galaxy");
    project.plan(r#"ansible.role { role = "site", vars = { site = "a" } }"#).expect_ok();
    project.plan(r#"ansible.role { role = "sight" }"#).expect_code(2).expect_text("deploy.lua:1: there is no role");
    project.plan(r#"owned("a", function() ansible.role { role = "site" } end)"#).expect_code(2).expect_text("owned");
}

#[test]
fn check_lists_a_finding_in_a_scripts_role_once() {
    let project = with_role();
    project.write("roles/site/tasks/main.yml", "- pkgng: name=a\n  when: ansible_os_family == 'FreeBSD'");
    project.write("deploy.lua", r#"ansible.role { role = "site" }"#);
    project.deploy(&["check"]).expect_code(2).expect_text("`pkgng` is not supported").expect_text("Found 1 error.");
}

#[test]
fn a_roles_variables_are_checked_against_its_specification() {
    let project = with_role();
    let spec = "argument_specs:\n  main:\n    options:\n      site: { required: true }\n      port: { type: int }";
    project.write("roles/site/meta/argument_specs.yml", spec);
    let ran = project.run(r#"ansible.role { role = "site", vars = { port = "http" } }"#);
    ran.expect_code(1).expect_text("`site` is required; `port` must be of type int");
}

#[test]
fn a_project_adds_a_module_of_its_own() {
    let project = with_tasks("  - acme.tools.shout: text=hello\n    register: said\n  - debug: var=said.length");
    let module = r#"return ansible.module { summary = "Shout.", args = { text = { "str" } }, run = function(args, task)
        task:call("files.put", { dest = "out/shout", content = args.text:upper() })
        return { length = #args.text }
    end }"#;
    run(project.write("ansible/modules/shout.lua", module), &[]).expect_ok().expect_text("said.length: 5");
    assert_eq!(project.read("out/shout"), "HELLO");
}

#[test]
fn a_dry_run_changes_nothing_and_tells_whether_it_would() {
    let project = Project::local();
    let script = r#"files.put { dest = "out/a", content = "x" }
        local same = files.put { dest = "out/a", content = "x", _dry_run = true }
        local other = files.put { dest = "out/b", content = "x", _dry_run = true }
        files.put { dest = "out/said", content = tostring(same.would_change) .. tostring(other.would_change) }"#;
    project.plan(script).expect_statuses(&["will-change", "no-change", "no-change", "will-change"]);
    project.run(script).expect_statuses(&["executed-changed", "skipped", "skipped", "executed-changed"]);
    assert_eq!((project.read("out/said").as_str(), project.exists("out/b")), ("falsetrue", false));
}

const ASKING_HANDLERS: &str = r#"
  - copy: { dest: "out/{{ item }}", content: new }
    loop: [a]
    register: copied
    notify: [asks, loops]
  - command: test -e out/ready
  handlers:
  - name: asks
    shell: echo asks >>out/log
    when: copied is changed
  - name: loops
    shell: echo {{ item.item }} >>out/log
    loop: "{{ copied.results | select('changed') | list }}""#;

#[test]
fn a_handler_that_asks_whether_its_task_changed_runs_when_owed_and_in_an_undo() {
    let project = with_tasks(ASKING_HANDLERS);
    run(&project, &[]).expect_code(1);
    run(project.write("out/ready", ""), &[]).expect_ok();
    run(&project, &[]).expect_ok();
    assert_eq!(project.read("out/log"), "asks\na\n");

    let project = with_tasks(ASKING_HANDLERS);
    run(project.write("out/ready", ""), &[]).expect_ok();
    project.deploy(&["undo", "inventory.lua", "site.yml", "--yes"]).expect_ok();
    assert_eq!(project.read("out/log"), "asks\na\nasks\na\n");
}

#[test]
fn an_undo_leaves_a_handler_owed_that_needs_a_commands_result() {
    for handler in ["shell: echo {{ said.rc }} >>out/log", "shell: echo 0 >>out/log\n    when: said.rc == 0"] {
        let tasks = "  - { command: 'true', register: said }\n  - { copy: dest=out/conf content=new, notify: restart }";
        let project = with_tasks(&format!("{tasks}\n  handlers:\n  - name: restart\n    {handler}"));
        run(&project, &[]).expect_ok();
        let undone = project.deploy(&["undo", "inventory.lua", "site.yml", "--yes"]);
        undone.expect_code(1).expect_text("site.yml:7: it needs what site.yml:4 gives").expect_text("still owes");
        assert_eq!((project.read("out/log"), project.exists("out/conf")), ("0\n".into(), false));
    }
}

#[test]
fn a_text_out_of_a_conditions_braces_is_refused_unless_it_is_true_or_false() {
    let project = with_tasks("  - copy: dest=out/a content=x\n    when: '{{ wanted }}'");
    run(&project, &["-e", "wanted='1 == 2'"]).expect_code(2).expect_text("site.yml:5: a condition in `{{ }}`");
    run(&project, &["-e", "wanted=false"]).expect_ok();
    assert!(!project.exists("out/a"));
    run(&with_tasks("  - assert: { that: '{{ [true, 1 == 2] }}' }"), &[]).expect_code(1);
}

#[test]
fn a_name_with_a_secret_is_shown_as_it_is_written() {
    let project = with_tasks("  - name: Set the code to {{ code }}\n    command: 'true'").env("CODE", "qzx");
    let inventory = project.read("inventory.lua").replacen("state_dir", "code = secret.env 'CODE', state_dir", 1);
    run(project.write("inventory.lua", inventory), &[]).expect_ok().expect_text("{{ code }}").expect_no_text("qzx");
}

#[test]
fn the_user_who_runs_us_needs_no_sudo_to_become_that_user() {
    let project = with_tasks("  - { shell: echo $SUDO_USER >out/by, become: true, become_user: '{{ me }}' }");
    let project = project.env("USER", "another").env("SUDO_USER", "inherited");
    run(&project, &["-e", &format!("me={}", project.sh("id -un"))]).expect_ok();
    assert_eq!(project.read("out/by"), "inherited\n");
}
