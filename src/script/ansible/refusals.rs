//! What the hosts could reach in a playbook or a role, and is not supported. `ansible/survey` finds it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use indexmap::IndexMap;
use mlua::{Lua, Result, Table};
use parking_lot::Mutex;

use crate::ansible::{fact_names, plugin_names};
use crate::event::HostName;
use crate::model::ResultFields;
use crate::script::api::Project;
use crate::text::count;
use crate::value::Value;

#[derive(Default)]
pub struct Refusals {
    is_checking: AtomicBool,
    evaluations: AtomicUsize,
    /// By host and evaluation, each of which replaces its own list as it learns more.
    found: Mutex<BTreeMap<(HostName, usize), Vec<Finding>>>,
}

struct Finding {
    message: String,
    /// What decides whether the host comes to it.
    condition: Option<String>,
}

impl Refusals {
    /// For `deploy check`, which lists a playbook's other errors too, and shows them itself.
    pub fn start_checking(&self) {
        self.is_checking.store(true, Ordering::Relaxed);
    }

    /// Each once, in the order in which the hosts come to them.
    pub fn list(&self) -> Vec<String> {
        let (found, mut by_message) = (self.found.lock(), IndexMap::<_, (Option<&String>, Vec<&HostName>)>::new());
        let mut all_hosts = Vec::from_iter(found.keys().map(|(host, _)| host));
        all_hosts.dedup();
        for ((host, _), findings) in found.iter() {
            for Finding { message, condition } in findings {
                let (weakest, hosts) = by_message.entry(message).or_insert((condition.as_ref(), Vec::new()));
                *weakest = weakest.and(condition.as_ref());
                hosts.extend((hosts.last() != Some(&host)).then_some(host));
            }
        }
        let line = |(message, (condition, hosts)): (&String, (Option<&String>, Vec<&HostName>))| {
            let on = match &hosts[..] {
                _ if hosts.len() == all_hosts.len() => None,
                [first, others @ ..] if !others.is_empty() => Some(format!("on {first} and {} more", others.len())),
                only => only.first().map(|host| format!("on {host}")),
            };
            let notes = Vec::from_iter(on.into_iter().chain(condition.cloned()));
            if notes.is_empty() { message.clone() } else { format!("{message} ({})", notes.join("; ")) }
        };
        by_message.into_iter().map(line).collect()
    }

    /// Whether the error at which a plan has stopped is one of them.
    pub fn has(&self, error: &str) -> bool {
        // For a script's role, the script's line comes before the task's.
        let is_at = |(place, _): (&str, &str)| error.split(": ").take(2).any(|part| part == place);
        self.found.lock().values().flatten().any(|finding| finding.message.split_once(": ").is_some_and(is_at))
    }

    /// Why the run is refused, if it is, with the `error` at which its plan has stopped.
    pub fn explain(&self, error: Option<&str>) -> Option<String> {
        let list = Some(self.list()).filter(|list| !list.is_empty() && !self.is_checking.load(Ordering::Relaxed))?;
        let error = error.filter(|error| !self.has(error)).map(|error| format!("{error}\n")).unwrap_or_default();
        let (things, lines) = (count(list.len(), "thing"), list.join("\n  "));
        Some(format!("{error}the run could reach {things} that deploy does not support:\n  {lines}"))
    }
}

pub(super) fn add_to(lua: &Lua, native: &Table, project: &Arc<Project>, host: &HostName) -> Result<()> {
    let (shared, refusals) = (project.clone(), &project.refusals);
    let key = (host.clone(), refusals.evaluations.fetch_add(1, Ordering::Relaxed));
    let report = move |_: &Lua, findings: Value| {
        let text = |finding: &Value, key| finding.get(key).as_str().map(str::to_owned);
        let finding = |it: &Value| Some(Finding { message: text(it, "message")?, condition: text(it, "condition") });
        shared.refusals.found.lock().insert(key.clone(), findings.items().iter().filter_map(finding).collect());
        Ok(())
    };
    native.set("report", lua.create_function(report)?)?;
    native.set("unknown_outcome", lua.create_function(|_, ()| Ok(ResultFields::unknown().to_value()))?)?;
    native.set("plugin_names", lua.create_function(|_, kind: String| Ok(plugin_names(&kind)))?)?;
    let is_checking = refusals.is_checking.load(Ordering::Relaxed);
    native.set("is_checking", is_checking)?;
    let inventory = project.inventory();
    let given = |name| Some((name, inventory.variables().overrides.get(&format!("ansible_{name}"))?.clone()));
    native.set("given_facts", crate::lua::Data(Value::map(fact_names().filter(|_| is_checking).filter_map(given))))
}
