//! The hosts of a stage, in their order and their batches.

use std::collections::HashMap;

use super::meeting::Meetings;
use crate::event::HostName;
use crate::value::Value;

pub struct Lineup {
    pub hosts: Vec<HostName>,
    /// The same for scripts, held once.
    pub listed: Value,
    pub batches: Vec<Batch>,
    pub meetings: Meetings,
    /// Each host's batch, and its place in that.
    places: HashMap<HostName, (usize, usize)>,
}

pub struct Batch {
    pub hosts: Vec<HostName>,
    pub listed: Value,
}

fn listed(hosts: &[HostName]) -> Value {
    Value::list(hosts.iter().map(|host| Value::from(&**host)))
}

impl Lineup {
    /// `size` takes a batch's number and the count of all hosts.
    pub fn new(hosts: Vec<HostName>, size: impl Fn(usize, usize) -> usize) -> Self {
        let (mut batches, mut places, mut rest) = (Vec::new(), HashMap::new(), hosts.as_slice());
        while !rest.is_empty() {
            let (batch, later) = rest.split_at(size(batches.len(), hosts.len()).clamp(1, rest.len()));
            places.extend(batch.iter().enumerate().map(|(place, host)| (host.clone(), (batches.len(), place))));
            batches.push(Batch { hosts: batch.to_vec(), listed: listed(batch) });
            rest = later;
        }
        Self { listed: listed(&hosts), hosts, batches, meetings: Meetings::default(), places }
    }

    pub fn place_of(&self, host: &str) -> Option<(usize, usize)> {
        self.places.get(host).copied()
    }
}
