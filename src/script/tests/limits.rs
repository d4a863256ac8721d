use proptest::prelude::*;

use super::*;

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
        ("local s = secret.wrap 'x' while true do s = s .. s end", "over 64 MB"),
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
