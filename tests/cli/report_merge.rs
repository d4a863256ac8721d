//! `deploy report merge`, on copies of a real format 1 report.

use serde_json::{Value, json};

use crate::support::Project;

const FORMAT_1: &str = include_str!("../fixtures/format-1/report.json");

/// Writes `INDEX.json`: the fixture as one shard of three, with its host renamed.
fn shard(project: &Project, index: u32, host: &str, edit: impl FnOnce(&mut Value)) {
    let mut report: Value = serde_json::from_str(FORMAT_1).unwrap();
    report["shard"] = json!({ "index": index, "count": 3 });
    report["hosts"][0]["name"] = host.into();
    edit(&mut report);
    project.write(format!("{index}.json"), report.to_string());
}

fn three_shards() -> Project {
    let project = Project::new();
    for (index, host) in [(1, "web10"), (2, "web9"), (3, "db")] {
        shard(&project, index, host, |_| {});
    }
    project
}

const MERGE_ALL: [&str; 5] = ["report", "merge", "3.json", "1.json", "2.json"];

#[test]
fn a_format_1_report_opens_with_nothing_lost() {
    let project = Project::new();
    let merged = project.write("old.json", FORMAT_1).deploy(&["report", "merge", "old.json"]).expect_ok().json();
    let original: Value = serde_json::from_str(FORMAT_1).unwrap();
    assert_holds(&merged, &original);
}

/// Fields may have been added since.
fn assert_holds(new: &Value, old: &Value) {
    match old {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| assert_holds(new.get(key).expect(key), field)),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| assert_holds(&new[index], item)),
        Value::Number(number) => assert!((new.as_f64().unwrap() - number.as_f64().unwrap()).abs() < 1e-9),
        _ => assert_eq!(new, old),
    }
}

#[test]
fn shards_join_in_name_order_with_each_warning_once() {
    let merged = three_shards().deploy(&MERGE_ALL).expect_ok().json();
    let names: Vec<_> = merged["hosts"].as_array().unwrap().iter().map(|host| &host["name"]).collect();
    assert_eq!(names, ["db", "web9", "web10"]);
    assert_eq!((merged["warnings"].as_array().unwrap().len(), &merged["shard"]), (1, &Value::Null));
}

#[test]
fn the_worst_shard_gives_the_exit_code() {
    let project = three_shards();
    shard(&project, 1, "web10", |report| report["gate"] = "expect-no-change".into());
    project.deploy(&MERGE_ALL).expect_code(3);
    shard(&project, 2, "web9", |report| report["hosts"][0]["status"] = "unreachable".into());
    project.deploy(&MERGE_ALL).expect_code(1).expect_text("unreachable web9");
    shard(&project, 3, "db", |report| report["interrupted"] = true.into());
    project.deploy(&MERGE_ALL).expect_code(130);
}

#[test]
fn a_missing_or_repeated_shard_is_named_and_nothing_is_written() {
    let project = three_shards();
    let run = project.deploy(&["report", "merge", "1.json", "3.json", "3.json", "--report", "all.json"]);
    run.expect_code(2).expect_text("shard 2/3 is missing").expect_text("shard 3/3 is repeated");
    assert!(!project.exists("all.json"));
}

#[test]
fn reports_of_different_runs_are_refused() {
    let project = three_shards();
    let refused = |why: &str| {
        project.deploy(&MERGE_ALL).expect_code(2).expect_text(why);
    };
    shard(&project, 2, "db", |_| {});
    refused("host db is repeated");
    shard(&project, 2, "web9", |report| report["mode"] = "plan".into());
    refused("2.json is from a plan");
    shard(&project, 2, "web9", |report| report["shard"]["count"] = 4.into());
    refused("split 4 ways");
    shard(&project, 2, "web9", |report| report["format"] = 2.into());
    refused("newer");
    project.write("2.json", &FORMAT_1[..200]);
    refused("2.json is truncated");
    project.write("2.json", "<testsuites/>");
    refused("2.json is not a report");
}
