//! `host.data` is copied into a script entry by entry, as it is read, and is otherwise an ordinary table.

use crate::support::{Project, Run};

fn plan(project: &Project, inventory: &str, script: &str) -> Run {
    project.write("deploy.lua", script);
    project.deploy(&["plan", inventory, "deploy.lua", "--limit", "w1"])
}

fn fleet(count: usize, variables: &str) -> Project {
    let project = Project::new();
    let state_dir = project.state_dir();
    project.write(
        "hosts.ini",
        format!("[web]\nw[1:{count}] ansible_connection=local state_dir={}\n", state_dir.display()),
    );
    project.write("group_vars/all.yml", variables);
    project
}

/// The collector is stopped, so what is copied counts even if it is not kept.
const LOOP: &str = r#"
collectgarbage "stop"
local before, hosts = collectgarbage "count", inventory:hosts()
for _, other in ipairs(hosts) do assert(other.data.port == 80 and other.data.absent == nil) end
local kilobytes = collectgarbage "count" - before
assert(#hosts == 1000 and kilobytes < 2000, kilobytes)
"#;

#[test]
fn a_loop_over_a_fleet_copies_only_what_it_reads() {
    let user = |n| format!("  - {{ name: u{n}, groups: [a, b], key: {} }}\n", "A".repeat(100));
    let users: String = (0..400).map(user).collect();
    plan(&fleet(1000, &format!("port: 80\nusers:\n{users}")), "hosts.ini", LOOP).expect_ok();
    plan(
        &fleet(1000, &format!("base: 80\nport: '{{{{ base }}}}'\nusers:\n{users}")),
        "hosts.ini",
        &LOOP.replace("2000", "4000"),
    )
    .expect_ok();
}

#[test]
fn a_table_that_many_hosts_of_a_lua_inventory_have_is_held_once() {
    let project = Project::new();
    let inventory = r#"
        local web, keys = {}, {}
        for n = 1, 1000 do keys[n] = ("key " .. n):rep(200) end
        for n = 1, 1000 do web[n] = { "w" .. n, port = 80, keys = keys } end
        return { web = web }"#;
    project.write("inventory.lua", inventory);
    // A copy for each host would take 1.4 GB.
    project.sh(&format!("ulimit -d 500000; '{}' hosts inventory.lua >listing", Project::BINARY));
    assert!(project.read("listing").contains("w1000"));
}

#[test]
fn data_that_is_not_yet_read_is_there_for_every_kind_of_use() {
    let project = fleet(2, "port: 80\nnext_port: '{{ port + 1 }}'\nbroken: '{{ absent }}'\nnothing: null\nlist: [a]\n");
    project.write("host_vars/w2.yml", "broken: mended\n");
    let script = r#"
        local function fresh() return inventory:host("w2").data end
        local function keys(...)
          local found = {}
          for key in ... do found[key] = true end
          return found
        end
        assert(keys(pairs(fresh())).next_port and keys(next, fresh()).port and not keys(pairs(fresh())).nothing)
        assert(#fresh() == 0 and fresh()[1] == nil and fresh().nothing == nil and fresh().next_port == 81)
        assert(rawget(fresh(), "port") == 80 and rawset(fresh(), "port", 1).port == 1)
        assert(setmetatable(fresh(), { __index = { extra = 1 } }).port == 80)
        assert(json.decode(json.encode { inner = fresh() }).inner.next_port == 81)
        assert(merge({ port = 1, own = 2 }, fresh()).port == 80 and json.list(fresh()).port == 80)
        assert(render_string("{{ port }} {{ list[0] }}", fresh()) == "80 a")

        local merged = merge(host.data, { own = 2 })
        assert(merged.next_port == 81 and not pcall(function() return merged.broken end))

        local changed = fresh()
        table.insert(changed.list, "b")
        assert(#changed.list == 2 and json.decode(json.encode(changed)).list[2] == "b" and #fresh().list == 1)
        local reduced = fresh()
        assert(reduced.port == 80)
        reduced.port = nil
        assert(reduced.port == nil and not keys(pairs(reduced)).port and reduced.list[1] == "a")
    "#;
    plan(&project, "hosts.ini", script).expect_ok();
}
