//! Whether a run did what its plan said.

use serde_json::Value;

/// One line for each operation of the run that departs from the plan, or that the run left out.
pub fn departures(plan: &[Value], run: &[Value]) -> Vec<String> {
    let mut promised: Vec<&Value> = plan.iter().collect();
    let mut found = Vec::new();
    for done in run {
        let is_same_call = |planned: &&Value| ["source", "operation"].iter().all(|key| planned[key] == done[key]);
        let planned = promised.iter().position(is_same_call).map(|index| status(promised.remove(index)));
        let kept = match planned {
            Some("will-change") => status(done) == "executed-changed" || done["ignored"] == true,
            Some("no-change") => status(done) == "skipped",
            _ => true,
        };
        if !kept || done["unplanned"] == true {
            found.push(format!("{} was {} after {}", label(done), status(done), planned.unwrap_or("no plan")));
        }
    }
    let left_out = promised.into_iter().filter(|planned| status(planned) == "will-change");
    found.extend(left_out.map(|planned| format!("{} was will-change and never came", label(planned))));
    found
}

fn status(operation: &Value) -> &str {
    operation["status"].as_str().unwrap()
}

fn label(operation: &Value) -> String {
    format!("{} at {}", operation["operation"], operation["source"])
}
