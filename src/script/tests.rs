use std::fs;
use std::sync::Arc;

use mlua::Lua;
use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::value::Value;

struct Project(TempDir, Arc<Controller>);

impl Project {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("with space é").tempdir().unwrap();
        let controller = Controller::new(folder.path().to_owned());
        Self(folder, controller)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Runs a file in a thread, as the engine does.
    fn run_in(&self, lua: &Lua, name: &str) -> Result<String, String> {
        let result =
            load_file(lua, &self.0.path().join(name)).and_then(|main| lua.create_thread(main)?.resume::<Value>(()));
        result.map(|value| value.to_string()).map_err(|error| describe(&self.1, &error, None))
    }

    fn run(&self, source: &str) -> Result<String, String> {
        let name = format!("{:.8}.lua", crate::value::Digest::of(source).to_string());
        let result = self.write(&name, source).run_in(&new_state(&self.1).unwrap(), &name);
        result.map_err(|error| error.replace(&name, "deploy.lua"))
    }

    fn expect(&self, cases: &[(&str, &str)]) {
        let outcomes = cases.iter().map(|(source, wanted)| (source, self.run(source), wanted));
        let wrong: Vec<_> = outcomes.filter(|(_, got, wanted)| got.as_deref() != Ok(**wanted)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    fn expect_errors(&self, cases: &[(&str, &str)]) {
        let outcomes = cases.iter().map(|(source, wanted)| (source, self.run(source), wanted));
        let is_right = |error: &String, wanted| {
            error.contains(wanted) && !error.contains("builtin:") && !error.contains("traceback")
        };
        let wrong: Vec<_> =
            outcomes.filter(|(_, got, wanted)| !got.as_ref().is_err_and(|error| is_right(error, **wanted))).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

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

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let project = Project::new();
    project.expect(&[("\u{FEFF}return [[é\r\n]]\r\n", "é\n"), ("#!/usr/bin/env deploy\nreturn 1", "1")]);
    project.write("wide.lua", b"\xFF\xFEa\0").write("binary.lua", b"\x1BLua");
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
fn a_program_runs_once_for_all_hosts() {
    let project = Project::new();
    let script = "return (controller.output { 'sh', '-c', 'echo x >> runs; echo \"$A\"', env = { A = 'a b' } })";
    project.write("a.lua", script);
    let scout = new_state(&project.1).unwrap();
    set_scouting(&scout, true);
    assert!(project.run_in(&scout, "a.lua").unwrap_err().contains("has not run yet"));
    std::thread::scope(|hosts| {
        for _ in 0..8 {
            hosts.spawn(|| assert_eq!(project.run_in(&new_state(&project.1).unwrap(), "a.lua").unwrap(), "a b"));
        }
    });
    assert_eq!(project.run_in(&scout, "a.lua").unwrap(), "a b");
    assert_eq!(fs::read_to_string(project.0.path().join("runs")).unwrap(), "x\n");
}

#[test]
fn a_failing_program_says_why() {
    let project = Project::new();
    project.expect(&[(
        "return { controller.output { 'sh', '-c', 'echo no >&2; exit 3', check = false } }",
        r#"["",3,"no"]"#,
    )]);
    project.expect_errors(&[
        ("controller.output 'echo no >&2; exit 3'", "exited with 3 on this machine\nno"),
        ("controller.output { 'no-such-program' }", "no such program"),
        ("controller.output { 'yes' }", "printed more than 64 MB"),
        ("controller.output { 'true', chdri = '.' }", "did you mean `chdir`?"),
        ("controller.output { 'echo', secret.wrap 'x' }", "pass it in `env`"),
    ]);
}

#[test]
fn the_controllers_files_are_listed_in_order() {
    let project = Project::new();
    project.write("t/b/.hidden", "1").write("t/a", "22");
    std::os::unix::fs::symlink("nowhere", project.0.path().join("t/c")).unwrap();
    let list = "local t = {} for _, e in ipairs(controller.tree 't') do
        t[#t + 1] = e.path .. ':' .. (e.target or e.content and e.content.size or e.type) end return t";
    project.expect(&[
        (list, r#"["a:2","b:directory","b/.hidden:1","c:nowhere"]"#),
        (
            "return { controller.stat 't/a/b', controller.stat('t/c').type, controller.file('t/a'):text() }",
            r#"[false,"link","22"]"#,
        ),
        ("return { controller.glob_match('*.c', 'a/b.c'), controller.glob_match('**/*.c', 'a/b.c') }", "[false,true]"),
    ]);
    project.expect_errors(&[("controller.file '/dev/zero'", "not a file"), ("controller.file 't'", "it is a folder")]);
}

#[test]
fn helpers_compute_what_they_promise() {
    let project = Project::new();
    project.expect(&[
        ("return json.encode { b = json.list {}, a = {}, c = { 1.5, json.null } }", r#"{"a":{},"b":[],"c":[1.5,null]}"#),
        ("return json.encode({ a = { 1 } }, { indent = 1 })", "{\n \"a\": [\n  1\n ]\n}"),
        (r#"return json.encode(json.decode '{"a":null,"b":[null,[]]}')"#, r#"{"b":[null,[]]}"#),
        (r#"return json.encode(json.decode('{"a":null}', { keep_null = true }))"#, r#"{"a":null}"#),
        ("local m = regex.match([[(?<k>\\w+)(x)?=(.*)]], ' a=b') return { m[0], m.k, m[2], m[3] }", r#"["a=b","a",false,"b"]"#),
        ("return { regex.replace([[(\\d)]], 'a1b2c3', [[$<\\1>]], 2) }", r#"["a$<1>b$<2>c3",2]"#),
        ("return (regex.replace('a', 'aba', function(m) return m[0]:upper() end))", "AbA"),
        ("return { regex.split(', *', 'a, b'), regex.find_all('a.', 'abac')[2][0], regex.test(regex.escape '*', '*') }", r#"[["a","b"],"ac",true]"#),
        ("local a = { m = { x = 1 }, l = { 1, 2 } } return { merge(a, nil, { m = { y = false }, l = { 3 } }), a.m }", r#"[{"l":[3],"m":{"x":1,"y":false}},{"x":1}]"#),
        ("return { version '1.10' > '1.9', version '1.0' == version 'v1', version('2.3').minor }", "[true,true,3]"),
        ("return hash.sha256('a'):sub(1, 8)", "ca978112"),
        ("return { secret.is(json.encode { secret.wrap 'p' }), secret.reveal(secret.command { 'echo', 'pw' } .. 1) }", r#"[true,"pw1"]"#),
    ]);
    project.expect_errors(&[
        ("json.encode { 1, a = 2 }", "mixes list items"),
        ("json.encode '\\xff'", "not UTF-8"),
        ("regex.test('(', '')", "bad regular expression `(`"),
        ("regex.replace('a', 'a', [[\\1]])", "group 1"),
        ("local t = {} t.t = t merge(t)", "holds itself"),
        ("version(1.10)", "in quotes"),
        ("secret.env 'DEPLOY_TEST_NEVER_SET'", "is not set"),
    ]);
}

#[test]
fn versions_sort_as_people_expect() {
    let ascending =
        ["0.9", "1.0~git1", "1.0-beta.2", "1.0-rc1", "1.0", "1.0-r2", "1.0-r10", "1.0.1", "1.0.1a", "1.10", "1:0.1"];
    let versions = ascending.map(|text| helpers::version::Version::parse(text).unwrap());
    for (place, [lower, higher]) in versions.array_windows().enumerate() {
        assert!(lower.compare(higher).is_lt(), "{}", ascending[place]);
    }
}

#[test]
fn no_handler_swallows_the_memory_limit() {
    let memory = "deploy.lua:1: the script needs more than 128 MB";
    Project::new().expect_errors(&[
        ("pcall(string.rep, 'x', 1 << 40)", memory),
        ("pcall(function() local s = 'x' while true do s = s .. s end end)", memory),
        ("xpcall(function() local t = {} while true do t = { t, ('x'):rep(9999) } end end, function() while true do end end)", memory),
        ("load(function() return ('x'):rep(1 << 40) end)", memory),
        ("table.move({}, 1, 1 << 50, 2)", memory),
        ("local t, s = {}, ('x'):rep(1 << 24) for i = 1, 1e6 do t[i] = s end json.encode(t)", "too large"),
        ("local function f() return f() end f()", "calls itself"),
    ]);
    Project::new().expect(&[("return (''):rep(1 << 60)", ""), ("return { pcall(error, 'x', 0) }", r#"[false,"x"]"#)]);
}

#[test]
fn real_patterns_need_no_rehearsal_on_ordinary_lines() {
    let lua = Lua::new();
    let harmless = |text: &str| pattern::harmless_length(&lua, lua.create_string(text).unwrap()).unwrap();
    assert!(harmless("^(%S+)%s+(%S+)%s+(%d+):([^:]*):(.*)$") > 1e4 && harmless("^%s*(.-)%s*$") > 200.0);
    assert!(harmless(&"a*".repeat(30)) < 9.0 && harmless(&"a?".repeat(40)) < 9.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_rehearsal_finds_what_lua_finds(text in "[ab (),1]{0,12}", pattern in r"\^?([ab.]|%[aSd]|\[\^?[a-b1]+\]|%b\(\)|%f\[a\]|\(a*b?\)%1|[ab.][*+?-]){0,5}\$?") {
        let lua = Lua::new();
        let find: mlua::Function = lua.load("return function(...) return (select(2, string.find(...))) end").eval().unwrap();
        let arguments = (lua.create_string(&text).unwrap(), lua.create_string(&pattern).unwrap(), 0, false);
        prop_assert_eq!(pattern::rehearse(&lua, arguments).unwrap(), find.call::<Option<usize>>((text, pattern)).unwrap());
    }

    #[test]
    fn masking_keeps_every_place_and_rewriting_keeps_validity(source in r#"(return|x|é|--|\[=?\[|\]=?\]|["'\\\n =(){}]|do |end ){0,12}"#) {
        let code = lexer::code_only(&source);
        prop_assert!(code.len() == source.len() && code.match_indices('\n').eq(source.match_indices('\n')));
        let lua = Lua::new();
        let compiles = |source: &str| lua.load(source).into_function().is_ok();
        prop_assert!(!compiles(&source) || compiles(&lexer::without_tail_calls(&source)));
    }
}
