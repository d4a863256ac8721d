//! The script's own reads in a plan. They get today's values, which a step above may yet alter.

use super::{Evaluation, ended};
use crate::engine::context::Options;
use crate::engine::facts::is_stable;
use crate::engine::plan::call_plan::could_close;
use crate::engine::{Stop, peers};
use crate::script::api::{Fact, Reading, Selector};
use crate::value::Value;

/// More refreshes than this from one line are a loop that waits for a change.
const MOST_REFRESHES: usize = 20;
/// How Lua, the argument checks and templates say that they met `false` where a value was due.
const MET_FALSE: [&str; 5] =
    ["a boolean value", "got boolean", "not the boolean false", "not a boolean", "bool has no"];

impl Evaluation<'_> {
    pub(super) async fn get(&mut self, reading: Reading<Fact>) -> Result<Value, Stop> {
        let host = self.observer.session.host.clone();
        if reading.host != *host.name {
            return self.get_elsewhere(reading).await;
        }
        let context = Options::new(&reading.common, &host.data).context;
        let (values, noticed) = self.observer.read(&self.state, &context, &reading.facts).await?;
        // The user's own command may read anything.
        let doubt = noticed.doubt.or(self.state.latest.clone().filter(|_| noticed.volatile));
        let are_stable = reading.facts.iter().all(|fact| is_stable(self.observer.script, fact));
        if let Some(origin) = doubt.clone().or(self.state.last_opaque_change.clone().filter(|_| !are_stable)) {
            self.note_absence(&reading, values.as_deref().unwrap_or_default(), &origin.source);
            self.found.read_below_command.get_or_insert((reading.source.clone(), origin.source));
        }
        values.map(Value::list).map_err(|no_value| {
            match (
                could_close(&self.state, &no_value, doubt.as_ref()),
                self.observer.explain(no_value, &reading.source),
            ) {
                (Some(origin), Stop::Failed(why)) => waits_on(&reading.source, &origin.source, &why),
                (_, stop) => stop.at(&reading.source),
            }
        })
    }

    /// By a stage's start the other host has run its own script, of which this plan knows nothing.
    async fn get_elsewhere(&mut self, reading: Reading<Fact>) -> Result<Value, Stop> {
        self.found.involves_others = true;
        let change = self.elsewhere.get(&*reading.host).and_then(|state| state.latest.clone());
        if let Some(change) = &change {
            self.found.read_below_command.get_or_insert((reading.source.clone(), change.source.clone()));
        }
        let stage = self.found.stages.last().map(|stage| format!("what {} does above {}", reading.host, stage.source));
        let cause = change.map(|change| change.source.to_string()).or(stage);
        match (peers::read_other(self.peers, self.observer.script, &reading).await?, cause) {
            (Ok(values), Some(cause)) => {
                self.note_absence(&reading, values.items(), &cause);
                Ok(values)
            }
            (Err(Stop::Failed(why)), Some(cause)) => Err(waits_on(&reading.source, &cause, &why)),
            (answered, _) => answered,
        }
    }

    fn note_absence(&mut self, reading: &Reading<Fact>, values: &[Value], cause: &str) {
        if values.contains(&Value::Bool(false)) {
            self.absent_for_now = Some(waits_on(&reading.source, cause, "it does not exist yet"));
        }
    }

    /// A script that uses a key which a command above will make is not wrong, and must be able to run.
    pub(super) fn excuse_absence(&mut self, stop: Stop) -> Stop {
        let first_line = stop.message().lines().next().unwrap_or_default();
        let met_false = matches!(stop, Stop::Script(_)) && MET_FALSE.iter().any(|words| first_line.contains(words));
        self.absent_for_now.take().filter(|_| met_false).unwrap_or(stop)
    }

    pub(super) async fn refresh(&mut self, reading: Reading<Selector>) -> Result<(), Stop> {
        let count = self.refreshes.entry(reading.source.clone()).or_default();
        *count += 1;
        let host = self.observer.session.host.clone();
        if *count > MOST_REFRESHES {
            Err(ended(&reading.source, "it loops until the host changes; server.wait does that better"))
        } else if reading.host == *host.name {
            self.observer.refresh(&Options::new(&reading.common, &host.data).context, &reading.facts).await
        } else {
            peers::refresh_other(self.peers, self.observer.script, &reading).await
        }
    }
}

fn waits_on(source: &str, cause: &str, why: &str) -> Stop {
    ended(source, &format!("what it reads waits on {cause}: {why}"))
}
