//! Tags on the command line that no operation of the run has.

use crate::fleet::fleet;

const SCRIPT: &str = r#"-- _tags = "in-comment"
files.file { path = "out/reset", _tags = "reset-db" }
if host.name == "lb" then
  files.file { path = "out/lb", _tags = { "proxy", 'edge' } }
  require "more.lines"
end"#;

#[test]
fn a_tag_that_stands_nowhere_is_refused_before_any_change() {
    let project = fleet();
    project.write("more/lines.lua", "");
    for flag in ["--tags", "--skip-tags"] {
        project.run_with(SCRIPT, &[flag, "proxy,reset_db"]).expect_code(2).expect_text("did you mean `reset-db`?");
    }
    for other_word in ["in-comment", "lb", "web", "path"] {
        project.plan_with(SCRIPT, &["--skip-tags", other_word, "--save", "saved.plan"]).expect_code(2);
    }
    assert!(!project.exists("out/reset") && !project.exists("saved.plan"));
}

#[test]
fn a_tag_for_other_hosts_is_no_misspelling() {
    let project = fleet();
    project.write("inventory.lua", project.read("inventory.lua").replace("\"lb\",", "\"lb\", _tags = 'in-data',"));
    project.write("more/lines.lua", "with({ ['_tags'] = 'required' }, function() end)");
    project.write(
        "roles/db/init.lua",
        "return role { run = function() files.file { path = 'x', _tags = 'in-role' } end }",
    );
    for hosts in [["--limit", "web1"], ["--shard", "1/2"], ["--shard", "2/2"]] {
        let flags = [&hosts[..], &["--skip-tags", "proxy,edge,required,in-role,in-data,always"]].concat();
        project.plan_with(SCRIPT, &flags).expect_ok().expect_no_text("warning:");
    }
}

#[test]
fn a_tag_that_other_hosts_compute_is_no_misspelling() {
    let project = fleet();
    project.write("inventory.lua", project.read("inventory.lua").replace("\"lb\",", "\"lb\", apps = { 'shop' },"));
    let script = r#"for _, app in ipairs(host.data.apps or {}) do
      files.file { path = "out/a", _tags = { app, "app-" .. app } }
      files.file { path = "out/b", _tags = ("%s-db"):format(app) }
    end"#;
    let plan = |tags| project.plan_with(script, &["--limit", "web1", "--skip-tags", tags]);
    plan("shop,app-shop,shop-db").expect_ok();
    for misspelt in ["shpo", "app_shop", "shop_db"] {
        plan(misspelt).expect_code(2);
    }
}

#[test]
fn a_glob_that_matches_no_name_is_refused() {
    let (project, script) = (fleet(), "files.file { path = 'out/x' }");
    project.run_with(script, &["--limit", "!wbe*"]).expect_code(2).expect_text("`wbe*` matches no host or group");
    project.run(&format!("stage('s', {{ hosts = 'wbe*' }}, function() end)\n{script}")).expect_code(2);
    assert!(!project.exists("out/x"));
}

#[test]
fn a_selected_call_keeps_its_rescue_and_always() {
    let project = fleet();
    let script = r#"try(function() server.shell { commands = "false", _tags = "migrate" } end, {
        rescue = function() files.file { path = "out/rescued" } files.file { path = "out/mail", _tags = "mail" } end,
        always = function() files.file { path = "out/tidied" } end })
      try(function() files.file { path = "out/other" } end, { always = function() files.file { path = "out/x" } end })"#;
    project.run_with(script, &["--limit", "lb", "--tags", "migrate", "--skip-tags", "mail"]).expect_ok();
    assert_eq!(project.sh("ls out"), "rescued\ntidied");
}
