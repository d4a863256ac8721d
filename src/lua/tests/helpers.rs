use super::*;

#[test]
fn a_program_runs_once_for_all_hosts() {
    let project = Project::new();
    let script = "return (controller.output { 'sh', '-c', 'echo x >> runs; echo \"$A\"', env = { A = 'a b' } })";
    project.write("a.lua", script);
    let prefetch = new_state(&project.1).unwrap();
    set_guessing(&prefetch, true);
    assert!(project.run_in(&prefetch, "a.lua").unwrap_err().contains("has not run yet"));
    std::thread::scope(|hosts| {
        for _ in 0..8 {
            hosts.spawn(|| assert_eq!(project.run_in(&new_state(&project.1).unwrap(), "a.lua").unwrap(), "a b"));
        }
    });
    assert_eq!(project.run_in(&prefetch, "a.lua").unwrap(), "a b");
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
        ("controller.output { '/no-such-program' }", "no such program"),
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
        ("return hash.sha1('a'):sub(1, 8)", "86f7e437"),
        ("return base64.encode(base64.decode('/wA=\\n') .. 'a')", "/wBh"),
        (r#"return shlex.split [[a 'b c' "d\"$e" f\ g '' #h]]"#, r##"["a","b c","d\"$e","f g","","#h"]"##),
        (r#"return { #shlex.split " ", shlex.split "it's" == nil }"#, "[0,true]"),
        ("return tostring(base64.decode('not base64!'))", "nil"),
        ("return { secret.is(json.encode { secret.wrap 'p' }), secret.reveal(secret.command { 'echo', 'pw' } .. 1) }", r#"[true,"pw1"]"#),
    ]);
    project.expect_errors(&[
        ("json.encode { 1, a = 2 }", "mixes list items"),
        ("json.encode '\\xff'", "not UTF-8"),
        ("regex.test('(', '')", "bad regular expression `(`"),
        ("regex.replace('a', 'a', [[\\1]])", "group 1"),
        ("local t = {} t.t = t merge(t)", "holds itself"),
        ("shlex.split 'a\\0'", "NUL byte"),
        ("version(1.10)", "in quotes"),
        ("secret.env 'DEPLOY_TEST_NEVER_SET'", "is not set"),
    ]);
}

#[test]
fn ranges_mean_what_they_do_to_npm() {
    let project = Project::new();
    project.expect(&[
        ("return { semver.satisfies('1.3.0', '^1.2'), semver.satisfies('0.2.0', '^0.1') }", "[true,false]"),
        ("return { semver.satisfies('2.0.0-rc.1', '>=1'), semver.satisfies('odd', '*') }", "[false,false]"),
        (
            "return { semver.is_range '1 - 2 || 4.x', semver.is_range 'next', semver.is_range 'v18-lts' }",
            "[true,false,false]",
        ),
        ("return semver.highest { '1.9.0', '1.10.0', '1.10.0-rc.1', 'odd' }", "1.10.0"),
    ]);
    project.expect_errors(&[("semver.satisfies('1.0.0', 'next')", "`next` is not a range")]);
}

#[test]
fn specifiers_mean_what_they_do_to_pip() {
    let project = Project::new();
    project.expect(&[
        ("return { pep440.satisfies('3.1', '>=3,<4'), pep440.satisfies('4.0rc1', '<4') }", "[true,false]"),
        ("return { pep440.satisfies('1.0+cpu', '==1'), pep440.satisfies('odd', '>=0') }", "[true,false]"),
        ("return { pep440.is_range ' == 1.* ', pep440.is_range '>=1.*', pep440.is_range '1.0' }", "[true,false,false]"),
    ]);
    project.expect_errors(&[("pep440.satisfies('1.0', '~=1')", "`~=1` is not a range")]);
}

#[test]
fn versions_sort_as_people_expect() {
    let ascending =
        ["0.9", "1.0~git1", "1.0-beta.2", "1.0-rc1", "1.0", "1.0-r2", "1.0-r10", "1.0.1", "1.0.1a", "1.10", "1:0.1"];
    let versions = ascending.map(|text| crate::lua::helpers::version::Version::parse(text).unwrap());
    for (place, [lower, higher]) in versions.array_windows().enumerate() {
        assert!(lower.compare(higher).is_lt(), "{}", ascending[place]);
    }
}

#[test]
fn a_stray_byte_is_one_character_and_changes_no_other_match() {
    Project::new().expect(&[
        (r"return regex.replace([[name=\w+]], '# \xE9\nname=café', 'name=x') == '# \xE9\nname=x'", "true"),
        (r"return regex.replace([[name=\w+]], 'name=caf\xE9 \xFF', 'name=x') == 'name=x \xFF'", "true"),
        (r"return regex.replace('(.)=(.)', '\xFF\xE9=é\xFE', [[\2=\1]]) == '\xFFé=\xE9\xFE'", "true"),
        (r"return regex.test('^...$', 'é\xE9é') and regex.test('(?i)É', '\xFF é')", "true"),
        (r"return regex.match('=(.*)', '\xE9=\xE9é')[1] == '\xE9é'", "true"),
        (r"return table.concat(regex.split(',', '\xE9,é,\xFF,'), '|') == '\xE9|é|\xFF|'", "true"),
        (r"return regex.test(regex.escape 'caf\xE9.', 'caf\xE9.')", "true"),
    ]);
}
