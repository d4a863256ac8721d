//! Hosts that have the same thing to say, so that it is said once.

use std::collections::HashMap;
use std::hash::Hash;

use serde::Serialize;

use super::model::{HostReport, is_quiet};
use crate::event::Operation;
use crate::value::Digest;

/// Groups in order of first appearance. None is empty.
pub fn group_by<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, mut key: impl FnMut(&T) -> K) -> Vec<Vec<T>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Hosts whose entries would read the same.
pub fn same_results<'a>(hosts: impl IntoIterator<Item = &'a HostReport>, with_quiet: bool) -> Vec<Vec<&'a HostReport>> {
    group_by(hosts, |host| {
        let shown = host.operations.iter().filter(|record| with_quiet || !is_quiet(record));
        let records: Vec<_> = shown.map(|record| shown_part(record)).collect();
        let outcome = &host.outcome;
        digest(&(records, outcome.status, error_without_name(host), &outcome.notes, outcome.ended_early))
    })
}

/// "cannot reach web1" and "cannot reach web2" are one problem.
pub fn error_without_name(host: &HostReport) -> Option<String> {
    host.outcome.error.as_ref().map(|error| error.replace(&*host.name, "\0"))
}

/// All that is shown of a record: no timing.
pub fn shown_part(record: &Operation) -> impl Serialize {
    let what = (&record.name, &record.source, &record.on, &record.handler, record.status, &record.reason);
    (what, &record.changes, &record.error, &record.failure, record.ignored, record.unplanned, &record.departure)
}

pub fn digest(value: &impl Serialize) -> Digest {
    Digest::of_written(|out| drop(serde_json::to_writer(out, value)))
}

pub fn names<'a>(hosts: &[&'a HostReport]) -> Vec<&'a str> {
    hosts.iter().map(|host| &*host.name).collect()
}
