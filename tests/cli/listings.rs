//! A large fact stays in Rust until an operation uses it, and the operation cannot tell.

use crate::support::Project;

/// `my.check` runs `body` with `all`, a large fact, and `plain`, the same as ordinary tables. `my.edit` expects its
/// `edit` of that fact.
fn with_check(body: &str) -> Project {
    let project = Project::local();
    project.write(
        "operations/my/_data.lua",
        r#"return function()
          local all = { users = {}, names = {}, empty = json.list {} }
          for n = 1, 100 do
            all.users["u" .. n], all.names[n] = { id = n, groups = { "a" } }, "1.0." .. n
          end
          return all
        end"#,
    );
    project.write(
        "facts/my/all.lua",
        r#"return fact { command = function() return { "true" } end, parse = require "operations.my._data" }"#,
    );
    let check = format!(
        r#"return operation {{
          args = {{ data = {{ "function" }} }},
          observe = function() return {{ all = facts.my.all() }} end,
          plan = function(args, seen)
            local all, plain = seen.all, require "operations.my._data" ()
            local function same(a, b) assert(json.encode(a) == json.encode(b), json.encode(a)) end
            {body}
          end,
        }}"#
    );
    project.write("operations/my/check.lua", check);
    project.write(
        "operations/my/edit.lua",
        r#"return operation {
          args = { edit = { "function" } },
          plan = function(args)
            local expect = { [facts.my.all] = function(all) args.edit(all) return all end }
            return change.run { run = { "true" }, expect = expect, stale = {} }
          end,
        }"#,
    );
    project
}

fn expect_holds(body: &str) {
    with_check(body).plan("my.check {}").expect_ok().expect_statuses(&["no-change"]);
}

const EDITS: &str = r#"
    it.users.u1.id, it.users.u2, it.users.new, it.users.never = "one", nil, { id = 0 }, nil
    table.insert(it.users.u3.groups, "b")
    table.remove(it.names, 5)
"#;

#[test]
fn every_way_to_look_at_a_table_gives_what_it_holds() {
    let looks = [
        "#it.names",
        "rawlen(it.names)",
        "it.names[100]",
        "#it.users",
        "it.users.none == nil",
        "next(it.users) ~= nil",
        "rawget(it.users, 'u7')",
        "getmetatable(it.users) == nil",
        "table.concat(it.names)",
        "{ table.unpack(it.names) }",
        "select(2, pairs(it.users)(it.users))",
        "semver.highest(it.names)",
        "merge(it, { users = { u1 = { id = 0 } } })",
        "merge({ users = { u1 = { shell = 'sh' } } }, it)",
        "it",
    ];
    for look in looks {
        expect_holds(&format!("local function look(it) return {{ {look} }} end same(look(all), look(plain))"));
    }
}

#[test]
fn edits_stay_when_it_is_filled_and_a_merged_copy_is_apart() {
    expect_holds(&format!(
        r#"local function edit(it) {EDITS} end
        local before = merge(all)
        edit(all)
        same(before, plain)
        edit(plain)
        local after = merge(all)
        same(all, plain)
        for _ in pairs(all.users) do end
        same(all, plain)
        all.users.u3.groups[1] = "other"
        same(after, plain)"#
    ));
}

#[test]
fn a_later_call_sees_what_an_earlier_one_expects() {
    let project = with_check(&format!("local it = plain {EDITS} same(all, plain)"));
    let script = format!("my.edit {{ edit = function(it) {EDITS} end }} my.check {{}}");
    project.plan(&script).expect_ok().expect_statuses(&["will-change", "no-change"]);
}

#[test]
fn a_long_list_is_a_command_as_it_stands() {
    let project =
        with_check(r#"return change.run { run = lists.with(all.names, { "sh", "-c", "echo $# >out/count" }, 1) }"#);
    project.run("my.check {}").expect_ok();
    assert_eq!(project.read("out/count"), "99\n");
}

#[test]
fn lists_are_searched_and_edited_without_being_altered() {
    expect_holds(
        r#"local asked = 0
        local find = lists.finder(function(name) asked = asked + 1 return #name end)
        same({ find(all.names, 7) }, { { "1.0.100" }, { 100 } })
        same(#find(lists.with(all.names, { "short" }), 5), 10)
        same(asked, 101)
        same({ lists.finder(function(user) return user.id end)(all.users, 3) }, { { plain.users.u3 }, { "u3" } })
        same(lists.without(lists.with(all.names, { "x", "y" }, 2), plain.names), { "x", "y" })
        assert(not pcall(lists.with, all.names, {}, 102) and not pcall(lists.with, all.users, {}))
        same(all, plain)"#,
    );
}

#[test]
fn merging_data_that_cannot_all_be_read_keeps_the_fact() {
    let project = with_check("same(merge(all, args.data()).users, plain.users)");
    project.write("hosts.yml", "all: { hosts: { here: { ansible_connection: local, bad: '{{ undefined }}' } } }");
    project.write("deploy.lua", "my.check { data = function() return host.data end }");
    let state = format!("state_dir={}", project.state_dir().display());
    project.deploy(&["plan", "hosts.yml", "deploy.lua", "--data", &state]).expect_ok();
}
