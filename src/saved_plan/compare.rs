//! How a fresh plan differs from a saved one, in words.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::steps::{SavedHost, SavedStep, StepChange};
use crate::report::{action_name, shorten};

const LONGEST_VALUE: usize = 120;

/// Each host that differs, with its first difference.
pub fn differences<'a>(saved: &'a [SavedHost], fresh: &'a [SavedHost]) -> Vec<(&'a str, String)> {
    let saved_by_name: HashMap<_, _> = saved.iter().map(|host| (&host.name, host)).collect();
    let fresh_names: HashSet<_> = fresh.iter().map(|host| &host.name).collect();
    let mut found = Vec::new();
    for host in fresh {
        let difference = match saved_by_name.get(&host.name) {
            Some(saved) => steps_difference(&saved.steps, &host.steps).or_else(|| recovery_difference(saved, host)),
            None => Some("selected now, but not in the saved plan".to_owned()),
        };
        found.extend(difference.map(|difference| (host.name.as_str(), difference)));
    }
    let gone = saved.iter().filter(|host| !fresh_names.contains(&host.name));
    found.extend(gone.map(|host| (host.name.as_str(), "in the saved plan, but not selected now".to_owned())));
    if found.is_empty() {
        found.extend(order_difference(saved, fresh));
    }
    found
}

fn recovery_difference(saved: &SavedHost, fresh: &SavedHost) -> Option<String> {
    let differs = saved.recovery.is_some() && saved.recovery != fresh.recovery;
    differs.then(|| "a `rescue` or an `always`, or a handler that one notifies, is different".to_owned())
}

/// In a stage, the order of hosts decides which is the canary.
fn order_difference<'a>(saved: &[SavedHost], fresh: &'a [SavedHost]) -> Option<(&'a str, String)> {
    let is_staged = |host: &&SavedHost| host.steps.iter().any(|step| step.stage.is_some());
    let mut pairs = saved.iter().filter(is_staged).zip(fresh.iter().filter(is_staged));
    let (saved, fresh) = pairs.find(|(saved, fresh)| saved.name != fresh.name)?;
    Some((&fresh.name, format!("now comes before {} in the inventory, and so in a stage", saved.name)))
}

fn steps_difference(saved: &[SavedStep], fresh: &[SavedStep]) -> Option<String> {
    let same = saved
        .iter()
        .zip(fresh)
        .take_while(|(saved, fresh)| is_same_step(saved, fresh) && step_difference(saved, fresh).is_none());
    let start = same.count();
    let is_later_in =
        |step: &SavedStep, others: &[SavedStep]| others.iter().skip(start).any(|other| is_same_step(step, other));
    match (saved.get(start), fresh.get(start)) {
        (Some(old), Some(new)) if is_same_step(old, new) => {
            Some(format!("{}: {}", title(new), step_difference(old, new)?))
        }
        (_, Some(new)) if !is_later_in(new, saved) => {
            Some(format!("{} is {} now, and is not in the saved plan", title(new), new.status.label()))
        }
        (Some(old), Some(new)) if is_later_in(old, fresh) => {
            Some(format!("{} now comes before {}", title(new), title(old)))
        }
        (Some(old), _) => Some(format!("{} was {}, and is no longer planned", title(old), old.status.label())),
        (None, _) => None,
    }
}

fn is_same_step(a: &SavedStep, b: &SavedStep) -> bool {
    a.operation == b.operation && a.name == b.name
}

fn title(step: &SavedStep) -> String {
    format!("`{}` ({})", step.name, step.source)
}

fn step_difference(old: &SavedStep, new: &SavedStep) -> Option<String> {
    let optional = |name: &Option<String>| name.clone().unwrap_or_default();
    was_now("its status", old.status.label(), new.status.label())
        .or_else(|| was_now("its `_on` target", &old.on.join(", "), &new.on.join(", ")))
        .or_else(|| was_now("its handler", &optional(&old.handler), &optional(&new.handler)))
        .or_else(|| was_now("its stage", &optional(&old.stage), &optional(&new.stage)))
        .or_else(|| changes_difference(&old.changes, &new.changes))
        .or_else(|| Some(format!("there is a difference in its {}", odd_part(&old.digests, &new.digests)?)))
}

fn odd_part<'a>(old: &'a BTreeMap<String, String>, new: &'a BTreeMap<String, String>) -> Option<&'a String> {
    new.keys().chain(old.keys()).find(|part| old.get(*part) != new.get(*part))
}

fn changes_difference(old: &[StepChange], new: &[StepChange]) -> Option<String> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let summary = |change: &StepChange| format!("`{} {}`", action_name(change.action), brief(&change.target));
    match (old.get(start), new.get(start)) {
        (Some(old), Some(new)) if (old.action, &old.target) == (new.action, &new.target) => change_difference(old, new),
        (Some(old), Some(new)) => Some(format!("the saved plan has {}, and now it is {}", summary(old), summary(new))),
        (Some(old), None) => Some(format!("{} is no longer planned", summary(old))),
        (None, Some(new)) => Some(format!("{} is not in the saved plan", summary(new))),
        (None, None) => None,
    }
}

fn change_difference(old: &StepChange, new: &StepChange) -> Option<String> {
    let target = brief(&new.target);
    let hidden = || Some(format!("the {} for {target} is different", odd_part(&old.digests, &new.digests)?));
    was_now(&format!("the state of {target} on the host"), &old.before, &new.before)
        .or_else(|| was_now(&format!("the state wanted for {target}"), &old.after, &new.after))
        .or_else(hidden)
}

fn was_now(what: &str, old: &str, new: &str) -> Option<String> {
    (old != new).then(|| format!("{what} was {}, and is now {}", brief(old), brief(new)))
}

fn brief(text: &str) -> String {
    if text.is_empty() || text == "null" {
        "none".to_owned()
    } else {
        shorten(text.replace('\n', "\\n"), LONGEST_VALUE)
    }
}
