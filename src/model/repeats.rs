//! A call that several declarations of a handler would make alike, such as reloading a shared proxy, is made once
//! wherever that keeps each declaration's order: at the start of a declaration, or at its end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::call::{Call, NoStep};
use super::settings::Layer;
use crate::value::Digest;

/// The index of a call that is not made, and that of the call which stands for it.
pub type Repeat = (usize, usize);

/// Of the handler that is running.
#[derive(Default)]
pub struct Repeats {
    /// Each call that is made, with its declaration and its index.
    made: HashMap<Digest, (usize, usize)>,
    /// By declaration, the index after which a call must come to stand for its next one.
    positions: HashMap<usize, usize>,
}

impl Repeats {
    /// Takes the repeats out of the calls that the script has made since it last waited.
    pub fn remove_from(&mut self, calls: &mut Vec<Call>) -> Vec<Repeat> {
        let keys = Vec::from_iter(calls.iter().map(key));
        let mut repeats = trailing(calls, &keys);
        let involved: HashSet<usize> = repeats.iter().flat_map(|(index, by)| [*index, *by]).collect();
        let mut removed: HashSet<usize> = repeats.iter().map(|(index, _)| *index).collect();
        let first = calls.first().map_or(0, |call| call.origin.index);
        for (call, key) in calls.iter().zip(keys) {
            let (Some(declaration), index) = (declaration(call), call.origin.index) else { continue };
            if removed.contains(&index) {
                continue;
            }
            let position = self.positions.entry(declaration).or_default();
            let earlier = key.and_then(|key| self.made.get(&key)).filter(|(other, by)| {
                // One that has run already can no longer notify for this one.
                *other != declaration && *by > *position && (*by >= first || call.settings.notify.is_empty())
            });
            match earlier.filter(|_| !involved.contains(&index)) {
                Some(&(_, by)) => {
                    *position = by;
                    repeats.push((index, by));
                    removed.insert(index);
                }
                None => {
                    *position = index;
                    self.made.extend(key.map(|key| (key, (declaration, index))));
                }
            }
        }
        for (index, by) in repeats.iter().filter(|(_, by)| *by >= first) {
            let (notify, kept) = (calls[index - first].settings.notify.clone(), &mut calls[by - first].settings);
            let notify = Vec::from_iter(notify.into_iter().filter(|id| !kept.notify.contains(id)));
            if !notify.is_empty() {
                *kept = Arc::new(kept.with(Layer { notify, ..Layer::default() }));
            }
        }
        calls.retain(|call| !removed.contains(&call.origin.index));
        repeats
    }
}

/// The last calls of a declaration can wait for the same calls of a later one.
fn trailing(calls: &[Call], keys: &[Option<Digest>]) -> Vec<Repeat> {
    let (mut later, mut positions, mut repeats) = (HashMap::new(), HashMap::new(), Vec::new());
    for (call, key) in calls.iter().zip(keys).rev() {
        let (Some(declaration), index) = (declaration(call), call.origin.index) else { continue };
        let position = positions.entry(declaration).or_insert(usize::MAX);
        match key.and_then(|key| later.get(&key)).filter(|(other, by)| *other != declaration && *by < *position) {
            Some(&(_, by)) => {
                *position = by;
                repeats.push((index, by));
            }
            None => {
                *position = index;
                later.extend(key.map(|key| (key, (declaration, index))));
            }
        }
    }
    repeats
}

fn declaration(call: &Call) -> Option<usize> {
    call.handler().filter(|_| !matches!(call.step, Err(NoStep::Skipped))).map(|handler| handler.declaration)
}

/// None for a call that must be made for its own declaration: it has a test or a `rescue` that goes with it,
/// or in a plan it may not run at all.
fn key(call: &Call) -> Option<Digest> {
    let has_test = call.settings.until.is_some() || call.settings.changed_if.is_some();
    let is_own = has_test || call.is_rescued() || call.waits_on.is_some();
    (call.handler().is_some() && call.step.is_ok() && !is_own).then(|| call.repeat_key())
}
