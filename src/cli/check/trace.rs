//! What the evaluation came to, and how far it got.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::event::{Event, HostName, HostOutcome};
use crate::report::host_list;
use crate::source::Source;

const MOST_NAMED: usize = 8;

#[derive(Default)]
pub struct Trace {
    pub hosts: usize,
    pub warnings: BTreeSet<String>,
    failures: BTreeMap<String, Vec<HostName>>,
    endings: BTreeMap<String, Vec<HostName>>,
    /// The `file:line` of each operation that some host came to.
    reached: HashSet<Arc<str>>,
}

impl Trace {
    pub fn note(&mut self, event: Event) {
        match event {
            Event::Warning(text) => drop(self.warnings.insert(text)),
            Event::Operation { record, .. } => drop(self.reached.insert(record.source.clone())),
            Event::HostFinished { host, outcome } => self.finish(&host, outcome),
            _ => {}
        }
    }

    fn finish(&mut self, host: &HostName, outcome: HostOutcome) {
        self.hosts += 1;
        if let Some(error) = outcome.error {
            self.failures.entry(error).or_default().push(host.clone());
        }
        if let Some(ending) = outcome.plan_end {
            self.endings.entry(ending).or_default().push(host.clone());
        }
    }

    /// Hosts that fail whatever the unknown results are.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.failures.iter().map(|(error, hosts)| format!("{error}\n  (planning {})", named(hosts)))
    }

    /// Where the evaluation ended early, and which of `calls` it never came to.
    pub fn gaps(&self, calls: &[Source]) -> Vec<String> {
        let ending = |(ending, hosts): (_, &Vec<_>)| format!("On {}, what follows {ending}.", named(hosts));
        let mut gaps: Vec<_> = self.endings.iter().map(ending).collect();
        let mut missed: Vec<_> = calls.iter().map(Source::to_string).collect();
        missed.retain(|call| !self.reached.contains(call.as_str()));
        missed.dedup();
        if !missed.is_empty() {
            let more = missed.split_off(missed.len().min(MOST_NAMED)).len();
            let more = if more == 0 { String::new() } else { format!(" and {more} more") };
            gaps.push(format!(
                "Computed arguments and templates' variables at {}{more}. No host came to these operations, so only \
                 their text was checked.",
                missed.join(", ")
            ));
        }
        gaps
    }
}

/// Hosts finish in any order, and the output should not show it.
fn named(hosts: &[HostName]) -> String {
    let mut hosts = hosts.to_vec();
    hosts.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    host_list(&hosts, MOST_NAMED)
}
