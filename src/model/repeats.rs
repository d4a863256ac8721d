//! A call that several declarations of a handler would make alike, such as reloading a shared proxy, is made once
//! wherever that keeps each declaration's order: at the start of a declaration, or at its end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::call::{Call, NoStep};
use super::settings::Layer;
use crate::value::Digest;

/// The index of a call that is not made, and that of the call which stands for it.
pub type Repeat = (usize, usize);

/// A call with its declaration and its `key`.
type Keyed<'a> = (usize, &'a Call, Option<Digest>);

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
        let (removed, stand_ins): (HashSet<usize>, HashSet<usize>) = repeats.iter().copied().unzip();
        let first = calls.first().map_or(0, |call| call.origin.index);
        let rest = calls.iter().zip(keys).filter(|(call, _)| !removed.contains(&call.origin.index));
        let rest = Vec::from_iter(rest.filter_map(|(call, key)| Some((declaration(call)?, call, key))));
        for own in rest.chunk_by(|one, next| one.0 == next.0) {
            let leading = self.leading(own, first, &stand_ins);
            for (place, &(declaration, call, key)) in own.iter().enumerate() {
                let (index, by) = (call.origin.index, leading.get(place).copied());
                self.positions.insert(declaration, by.unwrap_or(index));
                match by {
                    Some(by) => repeats.push((index, by)),
                    None => self.made.extend(key.map(|key| (key, (declaration, index)))),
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
        let removed: HashSet<usize> = repeats.iter().map(|(index, _)| *index).collect();
        calls.retain(|call| !removed.contains(&call.origin.index));
        repeats
    }

    /// The earlier calls that stand for the first of one declaration's. Those before `first` have run.
    fn leading(&self, own: &[Keyed], first: usize, stand_ins: &HashSet<usize>) -> Vec<usize> {
        let earlier = |(declaration, _, key): &Keyed| {
            self.made.get(key.as_ref()?).filter(|(other, _)| other != declaration).map(|(_, by)| *by)
        };
        let mut leading = Vec::new();
        for keyed @ (declaration, call, _) in own {
            let position = leading.last().or(self.positions.get(declaration));
            // One that has run can no longer notify for this one.
            let can_stand = |by: &usize| Some(by) > position && (*by >= first || call.settings.notify.is_empty());
            match earlier(keyed).filter(|by| can_stand(by) && !stand_ins.contains(&call.origin.index)) {
                Some(by) => leading.push(by),
                None => break,
            }
        }
        // A shared call further down may have undone them, as `start` undoes `stop`. A wait hides what is further down.
        let rest = &own[leading.len()..];
        let is_past_wait = !rest.is_empty() && leading.iter().any(|by| *by < first);
        let may_be_undone = is_past_wait || rest.iter().any(|keyed| earlier(keyed).is_some());
        if may_be_undone { Vec::new() } else { leading }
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
