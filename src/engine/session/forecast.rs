//! What each line read in the plan. A script that waits for a result or a fact hides the lines below it from the
//! execution, which reads ahead for those by this.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Call, CallKey, Context, Fact};

#[derive(Default)]
pub struct Forecast {
    lines: Vec<PlannedLine>,
    places: HashMap<CallKey, usize>,
}

/// A call, or all the reads by the script between two calls.
#[derive(Default)]
pub struct PlannedLine {
    pub reads: Vec<(Arc<Context>, Fact)>,
    pub is_independent: bool,
    /// It runs a command or waits for something, so what is read before it is of no use below it.
    pub is_barrier: bool,
    is_call: bool,
    commands: Commands,
}

/// What a call is likely to run.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Commands {
    #[default]
    None,
    /// The host checks them, so the calls below can travel with them if those have been read for.
    Checked,
    Unchecked,
}

impl Forecast {
    pub fn add_call(&mut self, call: &Call, facts: &[Fact], commands: Commands) {
        let reads = reads(&call.settings.context, facts).collect();
        let (is_barrier, is_independent) = (commands != Commands::None || !call.is_local(), call.is_independent());
        self.places.insert(call.plan_key, self.lines.len());
        self.lines.push(PlannedLine { reads, is_independent, is_barrier, is_call: true, commands });
    }

    pub fn add_reads(&mut self, context: &Arc<Context>, facts: &[Fact]) {
        match self.lines.last_mut().filter(|last| !last.is_call && !last.is_barrier) {
            Some(last) => last.reads.extend(reads(context, facts)),
            None if self.places.is_empty() => {}
            None => self.lines.push(PlannedLine { reads: reads(context, facts).collect(), ..PlannedLine::default() }),
        }
    }

    pub fn add_barrier(&mut self) {
        self.lines.push(PlannedLine { is_barrier: true, ..PlannedLine::default() });
    }

    pub fn is_barrier(&self, call: &Call) -> bool {
        self.line(call).is_some_and(|line| line.is_barrier)
    }

    pub fn takes_followers(&self, call: &Call) -> bool {
        call.is_plain() && self.line(call).is_some_and(|line| line.commands == Commands::Checked)
    }

    fn line(&self, call: &Call) -> Option<&PlannedLine> {
        self.lines.get(*self.places.get(&call.plan_key)?)
    }

    /// Nothing for a call that the plan did not reach.
    pub fn below(&self, call: &Call) -> &[PlannedLine] {
        self.places.get(&call.plan_key).and_then(|place| self.lines.get(place + 1..)).unwrap_or_default()
    }
}

/// A whole tree is too much to keep, and to read for a line that may not come.
fn reads(context: &Arc<Context>, facts: &[Fact]) -> impl Iterator<Item = (Arc<Context>, Fact)> {
    let is_small = |fact: &&Fact| !matches!(fact, Fact::File(query) if query.tree || query.like.is_some());
    facts.iter().filter(is_small).map(|fact| (context.clone(), fact.clone()))
}
