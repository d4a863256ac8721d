//! What all hosts that wait at one position have in common, so that each need not look at every other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::board::Position;
use crate::value::Value;

/// Whom a host waits for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Company {
    Batch,
    Stage,
    /// With their number, since a reloaded inventory adds hosts.
    Pass(usize),
    /// The batch's earlier hosts, which must have gone further.
    Ahead,
}

pub struct Meeting {
    /// The places of the hosts that nobody has seen arrive.
    late: Mutex<BTreeSet<usize>>,
    description: Mutex<Option<Value>>,
}

impl Meeting {
    pub fn of(count: usize) -> Self {
        Self { late: Mutex::new((0..count).collect()), description: Mutex::default() }
    }

    /// The last of the first `count` hosts that has not arrived. One that has is never asked about again.
    pub fn last_late(&self, count: usize, has_arrived: impl Fn(usize) -> bool) -> Option<usize> {
        let mut late = self.late.lock();
        loop {
            let place = *late.range(..count).next_back()?;
            if !has_arrived(place) {
                return Some(place);
            }
            late.remove(&place);
        }
    }

    /// For when all have arrived, after which only a further note can alter it.
    pub fn description(&self, describe: impl FnOnce() -> Value) -> Value {
        self.description.lock().get_or_insert_with(describe).clone()
    }
}

#[derive(Default)]
pub struct Meetings(Mutex<BTreeMap<(Position, Company), Arc<Meeting>>>);

impl Meetings {
    pub fn at(&self, position: &Position, company: Company, count: usize) -> Arc<Meeting> {
        self.0.lock().entry((position.clone(), company)).or_insert_with(|| Meeting::of(count).into()).clone()
    }

    /// A host may leave its note only at its second meeting in one position.
    pub fn forget_descriptions(&self, position: &Position) {
        for company in [Company::Batch, Company::Stage] {
            let meeting = self.0.lock().get(&(position.clone(), company)).cloned();
            meeting.inspect(|meeting| *meeting.description.lock() = None);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn the_work_for_each_host_does_not_grow_with_the_batch() {
        const HOSTS: usize = 1000;
        for order in [Vec::from_iter(0..HOSTS), Vec::from_iter((0..HOSTS).rev())] {
            let (meeting, looks, mut arrived) = (Meeting::of(HOSTS), Cell::new(0), [false; HOSTS]);
            let last_late = |arrived: &[bool]| {
                meeting.last_late(HOSTS, |place| {
                    looks.update(|looks| looks + 1);
                    arrived[place]
                })
            };
            for place in order {
                arrived[place] = true;
                assert_eq!(last_late(&arrived), arrived.iter().rposition(|has| !has));
            }
            assert!((0..HOSTS).all(|_| last_late(&arrived).is_none()));
            assert!(looks.get() <= 2 * HOSTS, "{} looks", looks.get());
        }
    }

    #[test]
    fn a_meeting_is_described_once_until_a_note_is_left() {
        let (meetings, position) = (Meetings::default(), Position::default());
        let described = |text: &str| meetings.at(&position, Company::Batch, 2).description(|| text.into());
        assert_eq!((described("first"), described("second")), ("first".into(), "first".into()));
        meetings.forget_descriptions(&position);
        assert_eq!(described("third"), "third".into());
    }
}
