//! What one run of either tool did.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scene::Scene;
use super::state::{self, State};
use crate::support::Run;

/// A host's name, and a task's file and line.
pub type Task = (String, String);

#[derive(Default, Deserialize, Serialize)]
pub struct Outcome {
    pub state: State,
    pub changed_tasks: BTreeSet<Task>,
    pub failed_tasks: BTreeSet<Task>,
    pub failed_hosts: BTreeSet<String>,
    /// What Ansible said of its failed tasks.
    pub errors: String,
}

impl Outcome {
    pub fn of_report(scene: &Scene, run: &Run) -> Self {
        let mut outcome = Self { state: state::read(scene), ..Self::default() };
        for host in list(&run.report["hosts"]) {
            let name = host["name"].as_str().unwrap();
            if host["status"] == "failed" || host["status"] == "unreachable" {
                outcome.failed_hosts.insert(name.to_owned());
            }
            let changed = list(&host["operations"]).filter(|operation| operation["status"] == "executed-changed");
            outcome.changed_tasks.extend(changed.map(|operation| task(scene, name, &operation["source"])));
        }
        outcome
    }

    /// From the output of the callback `ansible.posix.json`.
    pub fn of_callback(scene: &Scene, output: &Value) -> Self {
        let mut outcome = Self { state: state::read(scene), ..Self::default() };
        for entry in list(&output["plays"]).flat_map(|play| list(&play["tasks"])) {
            for (name, result) in entry["hosts"].as_object().unwrap() {
                let task = task(scene, name, &entry["task"]["path"]);
                if result["failed"] == true || result["unreachable"] == true {
                    outcome.errors += &format!("{name}, {}: {result}\n", task.1);
                    outcome.failed_tasks.insert(task);
                } else if result["changed"] == true {
                    outcome.changed_tasks.insert(task);
                }
            }
        }
        let totals = output["stats"].as_object().unwrap().iter();
        let failed = totals.filter(|(_, totals)| totals["failures"] != 0 || totals["unreachable"] != 0);
        outcome.failed_hosts = failed.map(|(name, _)| name.clone()).collect();
        outcome
    }
}

fn task(scene: &Scene, host: &str, source: &Value) -> Task {
    let (source, folder) = (source.as_str().unwrap_or_default(), format!("{}/", scene.project.folder().display()));
    // Each tool has its own name for the controller.
    let host = if host == "@local" { "localhost" } else { host };
    (host.to_owned(), source.trim_start_matches(&folder).trim_start_matches("./").to_owned())
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
