//! Reports of several hosts, and what needs a validator or a terminal.

use crate::support::lab::{Host, Lab};
use crate::support::{Project, cache, eventually, quote};

crate::host_tests![
    real_reports_match_the_schema,
    shards_run_in_parallel_and_merge_into_one_report,
    hosts_with_the_same_changes_are_shown_once,
    a_saved_plan_is_refused_when_a_name_points_to_another_host,
    a_terminal_shows_the_prompt_and_one_line_for_a_wait,
];

const MOTD: &str = r#"files.put { content = "new\n", dest = "/srv/" .. host.name, mode = "644" }"#;

/// Inventory hosts `web1` to `webN`, all served by one real host.
fn fleet(lab: &Lab, host: &Host, size: usize) -> Project {
    let project = lab.project(&[]);
    let entry = |number| format!("{{ 'web{number}', state_dir = '/var/lib/web{number}' }}, ");
    let entries: String = (1..=size).map(entry).collect();
    project.write("inventory.lua", format!("return {{ web = {{ {entries} ssh_hostname = '{}' }} }}", host.address));
    project
}

fn real_reports_match_the_schema(lab: &Lab) {
    let validator = lab.tool("check-jsonschema");
    let host = lab.debian();
    host.write("/srv/web1", "old\n");
    let project = fleet(lab, &host, 1);
    project
        .write("inventory.lua", project.read("inventory.lua").replace("web = {", "down = { '127.0.0.1:1' }, web = {"));
    let script = format!(
        "warn('careful')
        local reload = handler('reload', function() server.shell {{ commands = 'true' }} end)
        {MOTD}
        server.shell {{ commands = 'echo no >&2; false', _ignore_errors = true }}
        local probe = server.shell {{ commands = 'echo yes', _notify = reload }}
        if probe.stdout ~= '' then files.directory {{ path = '/srv/unplanned' }} end"
    );
    project.plan_with(&script, &["--report", "plan.json"]).expect_code(1);
    project.run_with(&script, &["--report", "run.json"]).expect_code(1).expect_text("unplanned");
    project.run_with("files.pot {}", &["--report", "refused.json"]).expect_code(2);
    project.plan_with(MOTD, &["--shard", "1/1", "--report", "shard.json"]).expect_code(1);
    project.deploy(&["report", "merge", "shard.json", "--report", "merged.json"]).expect_code(1);

    // Closed to unknown fields, so that one which the schema does not describe fails here.
    let schema = std::fs::read_to_string(cache::repository().join("docs/report.schema.json")).unwrap();
    project.write("schema", schema.replace(r#""required":"#, r#""additionalProperties": false, "required":"#));
    let validate = format!("{} --schemafile schema", quote(validator));
    project
        .sh(&format!("{validate} *.json {}", quote(cache::repository().join("tests/fixtures/format-1/report.json"))));
    project.write("wrong.json", project.read("run.json").replace("executed-changed", "changed"));
    project.sh(&format!("! {validate} wrong.json"));
}

fn shards_run_in_parallel_and_merge_into_one_report(lab: &Lab) {
    let host = lab.debian();
    let project = fleet(lab, &host, 6);
    project
        .write("deploy.lua", format!("{MOTD}\nif host.name == 'web4' then server.shell {{ commands = 'false' }} end"));
    let start = |index| {
        let (shard, file) = (format!("{index}/3"), format!("{index}.json"));
        project.start(&["run", "inventory.lua", "--yes", "--shard", &shard, "--report", &file])
    };
    let mut codes = [1, 2, 3].map(start).map(|running| running.wait().code);
    codes.sort();
    assert_eq!(codes, [Some(0), Some(0), Some(1)]);

    let run = project.deploy(&["report", "merge", "1.json", "2.json", "3.json"]);
    let merged = run.expect_code(1).expect_text("failed web4").json();
    let names: Vec<_> = merged["hosts"].as_array().unwrap().iter().map(|host| &host["name"]).collect();
    assert_eq!(names, ["web1", "web2", "web3", "web4", "web5", "web6"]);
    assert_eq!(merged["summary"], serde_json::json!({ "executed-changed": 6, "failed": 1 }));
    assert_eq!(host.sh("cat /srv/web*").lines().count(), 6);
    project.deploy(&["report", "merge", "1.json", "3.json"]).expect_code(2).expect_text("shard 2/3 is missing");
}

fn hosts_with_the_same_changes_are_shown_once(lab: &Lab) {
    let host = lab.debian();
    let script =
        r#"files.put { content = host.name == "web5" and "odd\n" or "usual\n", dest = "/srv/motd", mode = "644" }"#;
    let plan = fleet(lab, &host, 8).plan(script);
    plan.expect_ok().expect_text("web[1:4], web[6:8] (7 hosts)\n").expect_text("\nweb5\n");
    assert_eq!((plan.stdout.matches("+usual").count(), plan.stdout.matches("+odd").count()), (1, 1), "{plan}");
}

fn a_saved_plan_is_refused_when_a_name_points_to_another_host(lab: &Lab) {
    let (first, second) = (lab.debian(), lab.debian());
    let project = fleet(lab, &first, 1);
    project.plan_with(MOTD, &["--save", "saved.plan"]).expect_ok();
    project.write("inventory.lua", fleet(lab, &second, 1).read("inventory.lua"));
    project.run_with(MOTD, &["--plan", "saved.plan"]).expect_code(2).expect_text("stale").expect_text("web1: ");
    assert!(!first.exists("/srv/web1") && !second.exists("/srv/web1"));
}

fn a_terminal_shows_the_prompt_and_one_line_for_a_wait(lab: &Lab) {
    let program = quote(lab.tool("tmux"));
    let host = lab.debian();
    let project = fleet(lab, &host, 1);
    project.write(
        "deploy.lua",
        format!("{MOTD}\nserver.wait {{ name = 'Await the flag', path = '/srv/flag', timeout = 300 }}"),
    );
    let tmux = |arguments: &str| project.sh(&format!("{program} -S /run/terminal {arguments}"));
    let shows = |text: &str| eventually(text, || tmux("capture-pane -p").contains(text));
    tmux(&format!("new-session -d -x 80 -y 40 \"{} run inventory.lua; echo exit \\$?; cat\"", quote(Project::BINARY)));

    shows("[y/N]");
    assert!(!host.exists("/srv/web1"));
    tmux("send-keys y Enter");
    shows("Running: 0 of 1 host done");
    eventually("the file is written", || host.exists("/srv/web1"));
    host.write("/srv/flag", "");
    shows("exit 0");
    let screen = tmux("capture-pane -p -J");
    assert!(
        !screen.contains("host done") && !screen.contains("Planning"),
        "the progress display is left over\n{screen}"
    );
    assert!(screen.lines().all(|line| line.trim_end().len() <= 80), "{screen}");
}
