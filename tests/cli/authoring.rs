//! What a user's own operation hands to the engine, and what comes back.

use crate::support::Project;

/// `my.text` wants `out/file` to hold "new", and returns `change` while it does not.
fn with_change(change: &str) -> Project {
    let project = Project::local();
    let operation = format!(
        r#"return operation {{
          observe = function() return {{ file = fs.lookup("out/file", {{ detail = "content" }}) }} end,
          plan = function(_, seen) return seen.file.content ~= "new" and {change} end,
          results = {{ size = function(_, seen) return seen.file.size end }},
        }}"#
    );
    project.write("operations/my/text.lua", operation);
    project
}

const WRITE: &str = r#"change.update { run = fs.write { path = "out/file", content = "new" } }"#;

#[test]
fn a_file_actions_mode_may_be_octal_text() {
    let project =
        with_change(r#"change.update { run = fs.write { path = "out/file", content = "new", mode = "600" } }"#);
    project.run("my.text {}").expect_ok();
    assert_eq!(project.sh("stat -c %a out/file"), "600");
}

#[test]
fn a_field_that_is_unknown_or_of_the_wrong_type_is_refused_by_name() {
    for (fields, says) in [
        (r#"run = fs.write { path = "out/file", contents = "new" }"#, "did you mean `content`"),
        (r#"run = fs.write { path = "out/file" }"#, "needs either `content` or `from`"),
        (r#"run = fs.write { path = "out/file", content = "new", mode = "u=rw" }"#, "`mode`"),
        (r#"run = fs.write { path = "out/file", content = "new", uid = "root" }"#, "`uid`"),
        (r#"run = fs.write { path = "out/file", content = "new", user = "root" }"#, "`uid`"),
        (r#"run = fs.write { path = "out/file", content = "new", mode = 644 }"#, r#"write mode = "644""#),
        (r#"run = { "rm", "out/file", detach = "no" }"#, "`detach` must be true or false"),
        (r#"run = fs.remove { path = "out/file", recursive = false }"#, "`recursive`"),
        (r#"run = { "rm", "out/file", timeuot = 5 }"#, "did you mean `timeout`"),
        (r#"run = { "rm", "out/file", retry = { when = print, intervall = 1 } }"#, "did you mean `interval`"),
        (r#"run = { "rm", nil, "out/file" }"#, "a command"),
        (r#"run = { "rm", "out/file" }, stail = {}"#, "did you mean `stale`"),
        (r#"run = { "rm", "out/file" }, expect = { fiel = false }"#, "`fiel`"),
    ] {
        let project = with_change(&format!("change.update {{ {fields} }}"));
        project.write("out/file", "precious");
        project.run("my.text {}").expect_code(2).expect_text(says).expect_text("operations/my/text.lua:");
        assert_eq!(project.read("out/file"), "precious");
    }
}

#[test]
fn an_operation_that_does_not_converge_fails_and_stops_what_follows() {
    for paths in ["{ controller.folder .. '/out/conf' }", "{}"] {
        for below in ["", r#"files.file { path = "out/other" }"#] {
            let project = Project::local();
            project.write("out/live", "off").write(
                "facts/my/live.lua",
                format!(
                    r#"return fact {{
                      paths = {paths},
                      command = function() return {{ "cat", "out/live" }} end,
                      parse = function(out) return out.stdout end,
                    }}"#
                ),
            );
            project.write(
                "operations/my/flag.lua",
                r#"return operation {
                  observe = function() return { live = facts.my.live() } end,
                  plan = function(_, seen)
                    return seen.live ~= "on" and change.update { run = fs.write { path = "out/conf", content = "on" } }
                  end,
                }"#,
            );
            let run = project.run(&format!("files.file {{ path = 'out/first' }}\nmy.flag {{}}\n{below}"));
            run.expect_code(1).expect_text("the host is still wrong");
            assert_eq!(run.statuses()[..2], ["executed-changed", "failed"]);
            assert!(!project.exists("out/other"));
        }
    }
}

#[test]
fn a_result_has_its_operations_own_fields() {
    let project = with_change(WRITE);
    let script = r#"files.put { dest = "out/size", content = tostring(my.text {}.size) }"#;
    project.plan(script).expect_ok().expect_text("it reads the `size` of deploy.lua:1");
    project.run(script).expect_ok();
    assert_eq!(project.read("out/size"), "3");
    project.plan(script).expect_statuses(&["no-change", "no-change"]);
    project.run("print(my.text {}.sise)").expect_code(2).expect_text("did you mean `size`");
    project.run("print(files.file { path = 'out/a' }.size)").expect_code(2).expect_text("no field `size`");
}

/// `my.task` hands its `data` to `call_from_data`, as a front end would.
fn with_front_end() -> Project {
    let project = Project::local();
    project.write("tasks.yml", "- one\n- two\n").write(
        "operations/my/task.lua",
        r#"return operation {
          args = { data = { "table" } },
          prepare = function(args) call_from_data(args.data) end,
          plan = function() end,
        }"#,
    );
    project
}

#[test]
fn a_call_from_data_has_its_own_source() {
    let project = with_front_end();
    let task = |args: &str| {
        format!("my.task {{ data = {{ operation = 'files.put', source = 'tasks.yml:2', args = {{ {args} }} }} }}")
    };
    let run = project.run(&task("dest = 'out/a', content = 'text', name = 'two'"));
    assert_eq!([&run.expect_ok().operation(0)["source"], &run.operation(0)["name"]], ["tasks.yml:2", "two"]);
    assert_eq!(project.read("out/a"), "text");
    project.run(&task("dets = 'out/a'")).expect_code(2).expect_text("tasks.yml:2");
}

#[test]
fn any_call_can_wait_on_an_unknown_result() {
    for rest in ["args = { dest = 'out/a', content = 'text' }", "lacks_arguments = true"] {
        let data = format!("operation = 'files.put', source = 'tasks.yml:2', waits_on = 'tasks.yml:1', {rest}");
        let plan = with_front_end().plan(&format!("my.task {{ data = {{ {data} }} }}"));
        plan.expect_ok().expect_statuses(&["may-change", "no-change"]).expect_text("waits on tasks.yml:1");
    }
}

#[test]
fn a_change_that_runs_nothing_fails() {
    for below in ["", "files.file { path = 'out/other' }"] {
        let project = with_change("change.create { target = 'out/file' }");
        project.run(&format!("my.text {{}} {below}")).expect_code(1).expect_text("the host is still wrong");
        assert!(!project.exists("out/other"));
    }
}

#[test]
fn changes_that_are_not_in_one_list_are_refused() {
    with_change(&format!("{WRITE}, {WRITE}")).run("my.text {}").expect_code(2).expect_text("go in one list");
}

#[test]
fn a_command_with_an_unknown_word_is_not_sent() {
    let project = with_change(r#"change.update { run = sh('echo "$1" > out/file', unknown()) }"#);
    project.run("my.text {}").expect_code(1).expect_text("`unknown()`");
    assert!(!project.exists("out/file"));
}

#[test]
fn a_file_action_takes_what_a_lookup_gives_in_a_plan() {
    let project = Project::local();
    project.write("out/copy", "").sh("touch -d 2001-01-01 out/copy");
    project.write(
        "operations/my/stamp.lua",
        r#"return operation {
          observe = function() return { from = fs.lookup "out/file", to = fs.lookup "out/copy" } end,
          plan = function(_, seen)
            return seen.to.mtime ~= seen.from.mtime
              and change.update { run = fs.touch { path = "out/copy", mtime = seen.from.mtime } }
          end,
        }"#,
    );
    project.run("files.put { dest = 'out/file', content = 'new' } my.stamp {}").expect_ok();
    assert_eq!(project.sh("stat -c %Y out/copy"), project.sh("stat -c %Y out/file"));
}

#[test]
fn a_change_is_made_from_what_the_host_gave_the_file_above() {
    for (fact, field, format) in
        [("fs.lookup", "mtime", "%Y"), ("fs.lookup", "inode", "%d:%i"), ("facts.files.stat", "mtime", "%Y")]
    {
        let project = Project::local();
        let operation = format!(
            r#"return operation {{
                  observe = function() return {{ from = {fact} "out/file", to = fs.lookup("out/note", {{ detail = "content" }}) }} end,
                  plan = function(_, seen)
                    local text = tostring(seen.from.{field})
                    return seen.to.content ~= text and change.update {{ run = fs.write {{ path = "out/note", content = text }} }}
                  end,
                }}"#
        );
        project.write("operations/my/note.lua", operation);
        project.run("files.put { dest = 'out/file', content = 'new' } my.note {}").expect_ok();
        assert_eq!(project.read("out/note"), project.sh(&format!("stat -c {format} out/file")));
    }
}
