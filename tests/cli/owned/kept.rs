//! What a run does not come to is not deleted.

use super::{block, converge, listing, script};
use crate::support::Project;

fn with_a_and_b() -> Project {
    let project = Project::local();
    converge(&project, &block("put 'a' put 'b'"));
    project
}

#[test]
fn a_block_that_fails_or_is_filtered_removes_nothing() {
    let project = with_a_and_b();
    let failure = "server.shell { commands = 'false' }";
    for (body, flags, code) in [
        (block(failure), &[][..], 1),
        (block("fail 'no'"), &[], 1),
        (block("server.shell { commands = 'false', _ignore_errors = true }"), &[], 0),
        (block(&format!("try(function() {failure} end, {{ rescue = function() end }})")), &[], 0),
        (
            script(&format!(
                "try(function() owned('sites', function() {failure} end) end, {{ rescue = function() end }})"
            )),
            &[],
            0,
        ),
        (block("put('a', { _tags = 'one' })"), &["--tags", "one"], 0),
        (block("put('a', { _tags = 'one' })"), &["--skip-tags", "one"], 0),
        (script("owned('sites', { _if = function() return false end }, function() end)"), &[], 0),
    ] {
        project.run_with(&body, flags).expect_code(code);
        assert_eq!(listing(&project), "a b", "{body}");
    }
    project
        .run_with(&script("owned('sites', { _tags = 'one' }, function() put 'a' end)"), &["--tags", "one"])
        .expect_ok();
    assert_eq!(listing(&project), "a");
}

#[test]
fn a_call_that_if_leaves_out_keeps_its_own_and_no_other() {
    let project = with_a_and_b();
    converge(&project, &block("put('a', { _if = function() return false end })"));
    assert_eq!(listing(&project), "a");
    converge(&project, &block(""));
    assert_eq!(listing(&project), "");
}

#[test]
fn a_branch_on_a_fact_keeps_what_it_made_until_the_line_goes() {
    let project = Project::local();
    let sites = |names| {
        block(&format!(
            "for _, name in ipairs {{ {names} }} do if not host:get(facts.files.stat(at(name))) then put(name) end end"
        ))
    };
    for _ in 0..3 {
        converge(&project, &sites("'a', 'b', 'c'"));
        assert_eq!(listing(&project), "a b c");
    }
    converge(&project, &sites("'a', 'c'"));
    assert_eq!(listing(&project), "a c");
}

#[test]
fn a_call_that_is_put_into_a_branch_is_kept() {
    let project = with_a_and_b();
    converge(&project, &block("if not host:get(facts.files.stat(at 'a')) then put 'a' end"));
    assert_eq!(listing(&project), "a");
    let is_missing = "not host:get(facts.files.stat(at 'a'))";
    for body in [
        block(&format!("if {is_missing} and not host:get(facts.files.stat(at '.')) then put 'a' end")),
        script(&format!("owned('sites', function() end) if {is_missing} then put 'a' end")),
    ] {
        project.run(&body).expect_ok().expect_statuses(&[]);
    }
}

#[test]
fn a_rescue_is_a_branch_on_a_result() {
    let project = Project::local();
    let with = |more| {
        script(&format!(
            "local is_missing
             try(function() server.shell {{ commands = 'test -e ' .. at 'a' }} end, {{ rescue = function() is_missing = true end }})
             owned('sites', function() if is_missing then put 'a' end {more} end)"
        ))
    };
    project.run(&with("put 'b'")).expect_ok();
    project.run(&with("")).expect_ok();
    assert_eq!(listing(&project), "a");
}

#[test]
fn a_branch_on_a_result_keeps_what_it_made_and_hinders_no_other_removal() {
    let project = Project::local();
    let with = |more| {
        script(&format!(
            "local is_new = put('first').changed owned('sites', function() if is_new then put 'a' end {more} end)"
        ))
    };
    project.run(&with("put 'b'")).expect_ok();
    converge(&project, &with(""));
    assert_eq!(listing(&project), "a first");
}

#[test]
fn a_value_that_has_changed_keeps_things_only_if_the_script_uses_it() {
    let project = Project::local();
    project.write("out/input", "1");
    let reading = |field, body| {
        script(&format!(
            "local value = host:get(facts.files.stat(at 'input')).{field} owned('sites', function() {body} end)"
        ))
    };
    converge(&project, &reading("size", "if value == 1 then put 'a' end"));
    project.write("out/input", "22");
    converge(&project, &reading("size", "if value == 1 then put 'a' end")).expect_text("/a is kept although");
    assert_eq!(listing(&project), "a input");
    converge(&project, &reading("mode", ""));
    assert_eq!(listing(&project), "input");
}

#[test]
fn what_moves_is_not_removed_on_the_way() {
    let project = with_a_and_b();
    let inodes = || project.sh("stat -c %i,%Z out/a out/b");
    let before = inodes();
    let moved = script("owned('sites', function() end) owned('later', function() put 'a' end) put 'b'");
    converge(&project, &moved).expect_statuses(&["skipped", "skipped"]);
    assert_eq!(inodes(), before);
    converge(&project, &script("owned('sites', function() end) owned('later', function() end)"));
    assert_eq!(listing(&project), "b");
}

#[test]
fn what_another_line_needs_in_another_form_stays() {
    let project = Project::local();
    converge(&project, &block("files.line { path = at 'conf', line = 'one' } put 'a'"));
    let whole = script("owned('sites', function() end) put('conf', { content = 'one\\n' })");
    converge(&project, &whole)
        .expect_statuses(&["executed-changed", "skipped"])
        .expect_text("another line of the script needs it");
    assert_eq!((&*listing(&project), &*project.read("out/conf")), ("conf", "one\n"));
}

#[test]
fn a_folder_of_two_blocks_goes_with_the_last() {
    let project = Project::local();
    let both =
        |one, other| script(&format!("owned('one', function() {one} end) owned('other', function() {other} end)"));
    converge(&project, &both("put 'dir/a'", "put 'dir/b'"));
    converge(&project, &both("", "")).expect_no_text("stays");
    assert_eq!(listing(&project), "");
}

#[test]
fn two_scripts_with_one_block_name_leave_each_other_alone() {
    let project = Project::local();
    let text = block("for _, name in ipairs(host.data.names) do put(name) end");
    let run = |file: &str, names: &str| {
        project.write(file, &text);
        project.write("names.json", format!(r#"{{ "names": [{names}] }}"#));
        let run = project.deploy(&["run", "inventory.lua", file, "--yes", "--data-file", "names.json"]);
        run.expect_ok();
        run
    };
    run("shop.lua", r#""shop", "shared""#);
    run("blog.lua", r#""blog", "shared""#);
    assert_eq!(listing(&project), "blog shared shop");
    run("shop.lua", "").expect_text("blog.lua on @local owns it too");
    assert_eq!(listing(&project), "blog shared");
    run("blog.lua", "");
    assert_eq!(listing(&project), "");
}

#[test]
fn a_script_whose_plan_ends_early_removes_at_its_end() {
    let project = with_a_and_b();
    let early = script("owned('sites', function() end) print(server.shell { commands = 'echo x' }.stdout) put 'a'");
    project.plan(&early).expect_text("at the script's end");
    project.run(&early).expect_ok().expect_statuses(&["executed-changed", "skipped", "executed-changed"]);
    assert_eq!(listing(&project), "a");
}
