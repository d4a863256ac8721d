//! The inventories in tests/fixtures/ansible, each at `hosts` in its folder.

use serde_json::Value;

use super::Project;

pub const FIXTURES: [&str; 5] = ["ini", "yaml", "folder", "script", "script-without-meta"];

pub fn fixture(name: &str) -> Project {
    let project = Project::new();
    project.copy_from(&format!("tests/fixtures/ansible/{name}"));
    project
}

/// Compares `deploy hosts hosts --json` with the output of `ansible-inventory --list`.
#[track_caller]
pub fn assert_same_listing(project: &Project, ansibles: &str) {
    let ours = comparable(project.deploy(&["hosts", "hosts", "--json"]).expect_ok().json());
    let theirs = comparable(serde_json::from_str(ansibles).unwrap());
    let difference =
        similar::TextDiff::from_lines(&theirs, &ours).unified_diff().header("ansible", "deploy").to_string();
    assert!(ours == theirs, "{difference}");
}

/// Each tool names its own format in `_meta`.
fn comparable(mut listing: Value) -> String {
    listing["_meta"].as_object_mut().unwrap().retain(|key, _| key == "hostvars");
    listing.sort_all_objects();
    format!("{listing:#}\n")
}
