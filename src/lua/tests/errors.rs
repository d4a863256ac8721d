use super::*;

#[test]
fn the_resolver_gives_globals_and_suggestions() {
    let project = Project::new();
    let lua = new_state(&project.1).unwrap();
    let resolve = lua.create_function(|_, name: String| Ok((name == "files").then_some(7))).unwrap();
    set_global_resolver(&lua, resolve, lua.create_function(|_, ()| Ok(["files"])).unwrap()).unwrap();
    let error = project.write("a.lua", "local _ = files + 1\nfiels.put {}").run_in(&lua, "a.lua").unwrap_err();
    assert_eq!(error, "a.lua:2: `fiels` is not defined; did you mean `files`?\n  2 | fiels.put {}");
}

#[test]
fn the_caller_of_a_tail_call_keeps_its_line() {
    let project = Project::new();
    let lua = new_state(&project.1).unwrap();
    lua.globals().set("here", lua.create_function(|lua, ()| Ok(caller(lua).unwrap().to_string())).unwrap()).unwrap();
    project.write("a.lua", "local function f()\n  return here() .. 'return' -- return\nend\nlocal function g()\n  return here()\nend\nreturn { f(), g() }");
    assert_eq!(project.run_in(&lua, "a.lua").unwrap(), r#"["a.lua:2return","a.lua:5"]"#);
}

#[test]
fn errors_name_the_users_line() {
    let project = Project::new();
    let long = "a/folder/with/a/name/that/is/longer/than/what/lua/keeps/of/it/é: 1";
    project.write(&format!("{long}.lua"), "\nerror('deep')").write("broken.lua", "\n\nx = = 1");
    project.expect_errors(&[
        ("\nreturn json.decode('{')", "deploy.lua:2: this text is not JSON"),
        ("\nlocal _ = ('a'):find()", "deploy.lua:2: bad argument"),
        ("\nfor _ in pairs(nil) do end", "deploy.lua:2: `pairs` needs a table, not nil"),
        ("\nerror { 1 }", "deploy.lua:2: "),
        ("local ports = 1\nprint(potrs)", "deploy.lua:2: `potrs` is not defined; did you mean `ports`?"),
        ("json.encod {}", "`json` has no `encod`; did you mean `encode`?"),
        (&format!("require '{long}'"), &format!("{long}.lua:2: deep\n  2 | error('deep')")),
        ("require 'broken'", "broken.lua:3: syntax error"),
        ("error('\\27[2J')", "\u{FFFD}[2J"),
    ]);
}

#[test]
fn waiting_inside_a_callback_gets_advice() {
    let project = Project::new();
    let lua = new_state(&project.1).unwrap();
    let coroutine: mlua::Table = lua.named_registry_value("deploy.coroutine").unwrap();
    lua.globals().set("wait", coroutine.get::<mlua::Function>("yield").unwrap()).unwrap();
    project
        .write("a.lua", "table.sort({ 1, 2 }, function()\n  wait()\nend)")
        .write("b.lua", "require 'c'")
        .write("c.lua", "wait(5)");
    assert!(
        project.run_in(&lua, "a.lua").unwrap_err().starts_with("a.lua:2: a fact or a result cannot be read inside")
    );
    assert_eq!(project.run_in(&lua, "b.lua").unwrap(), "5");
}

#[test]
fn habits_of_other_languages_get_the_lua_to_write() {
    Project::new().expect_errors(&[
        ("local a = True", "write `true`"),
        ("local a = None", "write `nil`"),
        ("if 1 != 2 then end", "`~=`"),
        ("local a = ['x', 'y']", "a list is written with braces"),
        ("print { packages = [\n  'x',\n] }", "deploy.lua:1: syntax error: a list is written with braces"),
        ("# note\nlocal a", "deploy.lua:1: syntax error: a comment starts with `--`"),
        ("local a = 1 # it's one\nlocal b", "deploy.lua:1: syntax error: a comment starts with `--`"),
        ("local a = 1 # one\nlocal b = 'x' # two words", "a comment starts with `--`"),
        ("print {\n  path: '/srv',\n}", "deploy.lua:2: syntax error: write `key = value`"),
        ("print { port: 80 }", "write `key = value`"),
        ("local a = { \"k\": 1 }", "a key is written"),
        ("- name: Install\n  apt: x", "this is YAML"),
        ("---\n- hosts: all", "deploy.lua:2: syntax error: this is YAML"),
        ("print(path='/srv')", "named arguments go in braces"),
        ("print(\n  path='/srv',\n)", "named arguments go in braces"),
        ("import os", "need no import"),
        ("from pyinfra.operations import apt", "need no import"),
        ("if true then\nelif false then\nend", "`elseif"),
        ("if true:\n  print(1)", "deploy.lua:1: syntax error: write `if condition then"),
        ("for x in {}:\n  print(x)", "ipairs(list)"),
        ("for x in { 1 } do end", "ipairs(list)"),
        ("local a = 'x' + 'y'", "join text with `..`"),
        ("local a = 'x' + 1", "join text with `..`"),
        ("local a = true && false", "`and`"),
        ("local a = 1\na += 1", "count = count + 1"),
        ("local a = \u{201C}x\u{201D}", "curly quote"),
        ("local a =\u{A0}1", "non-breaking space"),
        ("local a = f'{1}'", "no f-strings"),
        ("local a = '\\d'", "backslash twice"),
        ("local a = {}\na:append(1)", "table.insert"),
        ("print { mode = 0o644 }", "mode = \"644\""),
        (
            "local a = { 1 }\nprint(# a, a[1], 'x != y')\nprint {\n  a = 1\n  b = 2 }",
            "deploy.lua:5: syntax error: '}' expected",
        ),
        ("print {\n  a = [[x]]\n  b = 2 }", "missing comma"),
        ("print { a = 1,\n  ['b'] = 2\n  c = 2 }", "missing comma"),
    ]);
}
