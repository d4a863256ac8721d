use serde_json::json;

use super::{expect_refusals, hosts, hostvars, names, project_with};
use crate::support::Project;

const FILE: &str = "inventory.lua";

#[test]
fn hosts_are_ordered_by_group_name_then_as_listed() {
    let text = r#"return { web = { "web[09:10]", "b", nil, "a" }, db = { "z", "a" }, spare = {} }"#;
    assert_eq!(names(&hosts(FILE, text, &[])), ["z", "a", "web09", "web10", "b"]);
    let listing = hosts(FILE, text, &["--json"]).json();
    assert_eq!(listing["web"], json!({ "hosts": ["web09", "web10", "b", "a"] }));
    assert_eq!(listing["spare"], json!({}));
    assert_eq!(listing["all"], json!({ "children": ["db", "spare", "web"] }));
}

#[test]
fn the_command_line_beats_the_host_which_beats_its_group_and_its_parent() {
    let text = r#"return {
      all = { a = "all", b = "all", c = "all", d = "all", e = "all" },
      zone = { children = "web", b = "zone", c = "zone", d = "zone", e = "zone" },
      web = { { "web1", d = "host", e = "host" }, c = "web", d = "web", e = "web" },
    }"#;
    let data = hostvars(&hosts(FILE, text, &["--json", "--data", "e=flag"]));
    assert_eq!(data["web1"], json!({ "a": "all", "b": "zone", "c": "web", "d": "host", "e": "flag" }));
}

#[test]
fn a_host_listed_again_without_data_keeps_its_data() {
    let run = hosts(FILE, r#"return { a = { { "web1", port = 80 } }, b = { "web1" } }"#, &["--json"]);
    assert_eq!(hostvars(&run), json!({ "web1": { "port": 80 } }));
    assert_eq!((&run.json()["a"]["hosts"], &run.json()["b"]["hosts"]), (&json!(["web1"]), &json!(["web1"])));
}

#[test]
fn groups_that_disagree_are_an_error_until_something_settles_it() {
    let text = r#"return { a = { "h", port = 1, same = 1 }, b = { "h", port = 2, same = 1 } }"#;
    hosts(FILE, text, &[]).expect_code(2).expect_text("the groups `a` and `b` disagree on `port` for `h`");
    assert_eq!(hostvars(&hosts(FILE, text, &["--json", "--data", "port=3"]))["h"]["port"], 3);

    let by_host = r#"return { a = { { "h", port = 3 }, port = 1 }, b = { "h", port = 2 } }"#;
    let by_child =
        r#"return { a = { children = "c", port = 1 }, b = { children = "c", port = 2 }, c = { "h", port = 3 } }"#;
    for text in [by_host, by_child] {
        assert_eq!(hostvars(&hosts(FILE, text, &["--json"]))["h"]["port"], 3);
    }
}

#[test]
fn a_name_and_the_connection_keys_say_where_to_connect() {
    let text = r#"return { all = { ssh_user = "ops", ssh_jump = "gate" }, web = {
      "admin@db.example:2200", "[2001:db8::5]:22", { "short", ssh_hostname = "192.0.2.1", ssh_jump = false },
      "@chroot/srv/image", "@docker/builder" } }"#;
    let run = hosts(FILE, text, &[]);
    run.expect_text("(admin@db.example:2200 via gate)").expect_text("(ops@[2001:db8::5]:22 via gate)");
    run.expect_text("(ops@192.0.2.1)").expect_no_text("(@");
    hosts(FILE, text, &["--user", "me", "--port", "7"]).expect_text("(me@db.example:7 via gate)");
}

#[test]
fn passwords_are_never_printed() {
    let text =
        r#"return { web = { { "a", ssh_password = "first-pw", note = "is first-pw" }, _sudo_password = 987654 } }"#;
    for flags in [&[][..], &["--json"]] {
        hosts(FILE, text, flags)
            .expect_ok()
            .expect_text("(secret)")
            .expect_no_text("first-pw")
            .expect_no_text("987654");
    }
    for broken in [r#"return { web = { "a" ssh_password = "first-pw" } }"#, "return { ssh_password = \"first-pw }\n"] {
        hosts(FILE, broken, &[]).expect_code(2).expect_text("inventory.lua:1").expect_no_text("first-pw");
    }
    Project::new().deploy(&["hosts", "ops:first-pw@web1"]).expect_code(2).expect_no_text("first-pw");
}

#[test]
fn mistakes_are_refused_with_their_line() {
    expect_refusals(
        FILE,
        &[
            ("local web = {}", "must return a table of groups"),
            ("return {}", "this inventory is empty"),
            ("return {\n web = 'a' }", "inventory.lua:2: the group `web` must be a table"),
            ("return { web = { hosts = { 'a' } } }", "a group lists its hosts directly"),
            ("return { web = { { 'a', 'b' } } }", "a table with several names"),
            ("return { web = { { port = 1 } } }", "a table with no name"),
            ("return { web = { 7 } }", "a value of type integer"),
            ("return { web = {},\n\n site = { children = { 'wbe' } } }", ":3: `site` has the child `wbe`"),
            ("return { a = { { 'h', x = 1 } }, b = { { 'h', x = 2 } } }", "different values for `x`"),
            ("return { web = { 'a', hook = print } }", "`hook`: a function cannot be used as data"),
            ("return { web = { 'a', ssh_port = 70000 } }", "not a number from 1 to 65535"),
            ("return { web = {\n'a',\n'web[5:1]' } }", "inventory.lua:3: the range `[5:1]` runs backwards"),
            ("return { web = { '@lokal' } }", "the connectors are"),
            ("return { web = { 'a', on = True } }", "true"),
        ],
    );
}

#[test]
fn names_that_a_shell_or_an_option_parser_would_act_on_are_refused() {
    for name in ["-v", "a;b", "a b", "$(a)", "`a`", "a|b", "a\nb", "-u@a", "u@-a", "@docker/-v", "@chroot/a;b", ""] {
        hosts(FILE, format!("return {{ {name:?} }}"), &[]).expect_code(2).expect_text("cannot be a host name");
    }
    for key in ["ssh_hostname", "ssh_user", "ssh_jump", "ansible_host"] {
        for value in ["-v", "a;b"] {
            let text = format!("return {{ {{ 'a', {key} = '{value}' }} }}");
            hosts(FILE, text, &[]).expect_code(2).expect_text(&format!("`{key}` cannot be used"));
        }
    }
}

#[test]
fn a_missing_file_is_not_taken_for_a_host() {
    let project = project_with(FILE, "return { 'a' }");
    project.deploy(&["hosts", "inventroy.lua"]).expect_code(2).expect_text("did you mean `inventory.lua`?");
    project.deploy(&["hosts", "sites/prod"]).expect_code(2).expect_text("does not exist");
    assert_eq!(names(&project.deploy(&["hosts", "."])), ["a"]);
}

#[test]
fn a_host_list_keeps_its_order() {
    let run = Project::new().deploy(&["hosts", "z, web[1:2],@local,ops@a:2222,z,"]);
    assert_eq!(names(&run), ["z", "web1", "web2", "@local", "ops@a:2222"]);
}

#[test]
fn other_formats_and_commands_can_be_brought_in_from_beside_the_file() {
    let project = project_with("my sites/old.ini", "[web]\nweb1 url='{{ a }}'\n[web:vars]\nport=80\n[spare]\n");
    project.write("my sites/cloud.json", r#"{"db": ["db1"], "_meta": {"hostvars": {"db1": {"size": 2}}}}"#);
    project.write("my sites/shared.lua", "return 'paris'").write(
        "my sites/inventory.lua",
        r#"local groups = inventory.load "old.ini"
           groups.db = inventory.command({ "cat", "cloud.json" }).db
           groups.all.site = require "shared"
           return groups"#,
    );
    let run = project.deploy(&["hosts", "my sites/inventory.lua", "--json"]);
    let data = hostvars(&run);
    assert_eq!(data["db1"], json!({ "site": "paris", "size": 2 }));
    assert_eq!(data["web1"]["port"], 80);
    assert!(data["web1"]["url"].as_str().unwrap().contains("old.ini:2: `a` is not defined"), "{run}");
    assert_eq!(run.json()["spare"], json!({}));
}

#[test]
fn data_cannot_drive_the_terminal() {
    hosts(FILE, r#"return { { "a", ["k\27[2J"] = "\27[2J\u{9b}" } }"#, &[])
        .expect_ok()
        .expect_no_text("\x1b")
        .expect_no_text("\u{9b}");
}
