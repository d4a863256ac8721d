use super::*;

#[test]
fn pairs_goes_in_key_order() {
    let walk = |table| format!("local s = '' for k in pairs({table}) do s = s .. tostring(k) .. ' ' end return s");
    Project::new().expect(&[
        (
            &walk("{ b = 1, a = 1, B = 1, [true] = 1, [false] = 1, [10] = 1, [1.5] = 1, 'x' }"),
            "1 1.5 10 B a b false true ",
        ),
        (&walk("setmetatable({}, { __pairs = function() return ipairs { 7 } end })"), "1 "),
        ("local t, n = { a = 1, b = 2 }, 0 for _ in pairs(t) do t.b = nil n = n + 1 end return n", "1"),
    ]);
}

#[test]
fn a_scripts_globals_do_not_reach_the_builtins() {
    Project::new().expect(&[
        ("json = 'mine' version = '1' return { json, version, merge { a = { 1 } } }", r#"["mine","1",{"a":[1]}]"#),
        ("maybe = nil return maybe == nil", "true"),
        ("x = 2 return load('return x')()", "2"),
    ]);
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let project = Project::new();
    project.expect(&[("\u{FEFF}return [[é\r\n]]\r\n", "é\n"), ("#!/usr/bin/env deploy\nreturn 1", "1")]);
    project.write("wide.lua", b"a\0").write("binary.lua", b"\x1BLua");
    project.expect_errors(&[("require 'wide'", "wide.lua: it is UTF-16"), ("require 'binary'", "binary chunk")]);
}

#[test]
fn require_loads_a_module_once_and_refuses_circles() {
    let project = Project::new();
    project
        .write("roles/web.lua", "return {}")
        .write("roles/db/init.lua", "return 2")
        .write("a.lua", "require 'b'")
        .write("b.lua", "require 'a'");
    project.expect(&[("return { require 'roles.web' == require 'roles/web', (require 'roles.db') }", "[true,2]")]);
    project.expect_errors(&[
        ("require 'a'", "b.lua:1: modules require each other in a circle: a.lua -> b.lua -> a.lua"),
        ("require 'roles.wbe'", "did you mean `roles/web.lua`?"),
        ("require 'json'", "needs no `require`"),
    ]);
}

#[test]
fn a_script_cannot_change_the_controller() {
    let project = Project::new();
    project.expect(&[("return { string.dump == nil, load('\\27Lua', 'x', 'b') == nil }", "[true,true]")]);
    project.expect_errors(&[
        ("os.execute 'true'", "controller.output"),
        ("io.popen 'true'", "controller.output"),
        ("os.exit(0)", "fail(message)"),
        ("os.remove 'x'", "not available"),
        ("io.open('x', 'w')", "only reads"),
        ("dofile 'x'", "require"),
        ("coroutine.wrap(print)", "no coroutines"),
        ("setmetatable({}, { __gc = print })", "`__gc`"),
    ]);
}

#[test]
fn both_passes_see_the_same_files_time_and_random_numbers() {
    let project = Project::new();
    let script = "return { io.open('f'):read 'a', io.open('g') == nil, os.time(), os.date(), math.random(1 << 40) }";
    let first = project.write("f", "one").run(script).unwrap();
    assert!(first.starts_with(r#"["one",true,"#));
    assert_eq!(project.write("f", "two").write("g", "").run(script).unwrap(), first);
    project.write("lines", "12 a\n\nlast").expect(&[
        ("local t = {} for line in io.lines 'lines' do t[#t + 1] = line end return t", r#"["12 a","","last"]"#),
        (
            "local f <close> = io.open 'lines' return { f:read('n', 1, 'L', 'a', 'a', 'l') }",
            r#"[12," ","a\n","\nlast",""]"#,
        ),
    ]);
}

#[test]
fn only_a_reloaded_inventory_sees_new_files() {
    let project = Project::new();
    let read = |controller: &Controller| controller.bytes("f".as_ref()).unwrap();
    assert_eq!(read(&project.write("f", "old").1.for_inventory()), "old");
    project.write("f", "new").1.forget_outputs();
    assert_eq!([read(&project.1), read(&project.1.for_inventory())], ["old", "new"]);
}

#[test]
fn a_new_state_is_small() {
    let lua = new_state(&Project::new().1).unwrap();
    lua.gc_collect().unwrap();
    assert!(lua.used_memory() < 48 << 10, "{}", lua.used_memory());
}

#[test]
fn a_deferred_entry_is_worked_out_when_a_script_reads_it() {
    let project = Project::new();
    let lua = new_state(&project.1).unwrap();
    let data = Value::map([("one", Value::deferred(|| Ok(Value::Int(1)))), ("bad", Value::unusable("it is bad"))]);
    lua.globals().raw_set("data", data).unwrap();
    project.write("one.lua", "return data.one + 1").write("bad.lua", "return data.bad");
    assert_eq!(project.run_in(&lua, "one.lua").unwrap(), "2");
    assert!(project.run_in(&lua, "bad.lua").unwrap_err().starts_with("bad.lua:1: it is bad"));
}
