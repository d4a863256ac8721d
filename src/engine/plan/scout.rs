//! Each result that a script reads would cost a round trip. So such a script is first followed to
//! its end on guesses alone, and all that it might observe is read at once.

use std::sync::Arc;

use crate::engine::context::Options;
use crate::engine::driver::{Pass, drive};
use crate::engine::facts::Wants;
use crate::engine::forecast::Forecast;
use crate::engine::machine::Machine;
use crate::engine::peers::{self, Peers, Stage};
use crate::engine::site::Site;
use crate::engine::task::Task;
use crate::engine::{Run, Stop};
use crate::lua::set_scouting;
use crate::script::api::{Fact, Reading, Request, Script, Setting};
use crate::value::{Unknown, Value};

/// What is still wanted after these is left to the evaluation that counts.
const MOST_FETCHES: usize = 4;
/// A loop on a result never ends on guesses.
const MOST_GUESSES: usize = 5_000;

/// With whether it was reached only by a guess.
type Sighting = (Arc<Task>, bool);

struct Scout<'a> {
    site: Site<'a>,
    peers: &'a dyn Peers,
    guess: bool,
    guessed: bool,
    guesses: usize,
    stages: usize,
    sightings: Vec<Sighting>,
}

/// Fails only if the host cannot be used at all.
pub async fn scout(run: &Arc<Run>, machine: &mut Machine, peers: &dyn Peers) -> Result<(), Stop> {
    let host = machine.host.clone();
    let mut trails = Vec::new();
    for guess in [true, false] {
        let setting = Setting { joining: peers.joins_at().is_some(), ..Setting::quiet(host.clone()) };
        let script = Script::new(&run.project, &setting).map_err(Stop::Script)?;
        let mut scout = Scout {
            site: Site { script: &script, machine },
            peers,
            guess,
            guessed: false,
            guesses: 0,
            stages: 0,
            sightings: Vec::new(),
        };
        if let Err(stop @ (Stop::Unreachable { .. } | Stop::Interrupted)) = drive(run, &script, &host, &mut scout).await
        {
            return Err(stop);
        }
        let Scout { guessed, sightings, .. } = scout;
        trails.push((script, sightings));
        if !guessed {
            break;
        }
    }
    for _ in 0..MOST_FETCHES {
        let mut wants = Wants::default();
        for (script, sightings) in &trails {
            wants.add(survey(&Site { script, machine }, sightings));
        }
        let Some((script, _)) = trails.first().filter(|_| !wants.is_empty()) else { break };
        machine.fetch(script, wants).await?;
    }
    Ok(())
}

fn survey(site: &Site, sightings: &[Sighting]) -> Wants {
    let (mut sure, mut guessed) = (Wants::default(), Wants::default());
    for (task, by_guess) in sightings.iter().filter(|(task, _)| task.is_local(&site.machine.host)) {
        let steps = task.call.step.iter().cloned().collect();
        site.survey_steps(&Forecast::default(), task, steps, false, if *by_guess { &mut guessed } else { &mut sure });
    }
    sure.add(guessed.harmless());
    sure
}

/// The answer to the script's `stage`.
pub fn stage_entry(peers: &dyn Peers, index: usize, takes_part: bool) -> Value {
    match peers.joins_at() {
        Some(first) if index < first => "before joining".into(),
        _ if takes_part => "inside".into(),
        _ => "outside".into(),
    }
}

impl Scout<'_> {
    /// From here on, nothing of the user's may run, since the script may never really come here.
    fn make_guess(&mut self) -> Value {
        self.guessed = true;
        self.guesses += 1;
        set_scouting(&self.site.script.lua, true);
        self.guess.into()
    }

    async fn get(&mut self, reading: Reading<Fact>) -> Result<Value, Stop> {
        let host = self.site.machine.host.clone();
        let give_up = || Stop::PlanEnded(String::new());
        if reading.host != *host.name {
            return if self.guessed {
                Err(give_up())
            } else {
                peers::read_other(self.peers, self.site.script, &reading).await?
            };
        }
        let (forecast, context) = (Forecast::default(), Options::new(&reading.common, &host.data).context);
        for _ in 0..MOST_FETCHES {
            let (values, mut wants, volatile) = {
                let mut view = self.site.view(&forecast, &context);
                let values: Vec<_> = reading.facts.iter().map(|fact| view.read(fact)).collect();
                (values, view.wants, view.volatile)
            };
            if wants.is_empty() {
                // What is read below an operation may differ once that is planned.
                if !self.sightings.is_empty() {
                    set_scouting(&self.site.script.lua, true);
                }
                return values.into_iter().collect::<Result<Vec<_>, _>>().map(Value::list).map_err(|_| give_up());
            } else if volatile && self.guessed {
                break;
            }
            wants.add(survey(&self.site, &self.sightings));
            self.site.machine.fetch(self.site.script, wants).await?;
        }
        Err(give_up())
    }
}

impl Pass for Scout<'_> {
    async fn settle(&mut self, tasks: Vec<Arc<Task>>, _: Option<&Request>) -> Result<(), Stop> {
        for task in tasks {
            let fields = ["status", "changed", "executed", "stdout", "stderr", "exit_code", "error"];
            let unknown = fields.map(|field| (field, Value::Unknown(Unknown::fresh())));
            let outcome = Value::map(unknown.into_iter().chain([("failed", false.into())]));
            task.call.settle(&outcome).map_err(|error| Stop::Script(error.to_string()))?;
            self.sightings.push((task, self.guessed));
        }
        Ok(())
    }

    async fn answer(&mut self, request: Request) -> Result<Value, Stop> {
        match request {
            Request::Get(reading) => self.get(reading).await,
            Request::ReadAhead(readings) if !self.guessed => {
                peers::read_ahead(self.peers, self.site.script, &readings).await.map(|()| Value::Nil)
            }
            Request::Assume { .. } if self.guesses < MOST_GUESSES => Ok(self.make_guess()),
            Request::Stage { name, options, source } => {
                self.stages += 1;
                let takes_part = self.peers.takes_part(&Stage { name, options, source }) == Ok(Ok(true));
                Ok(stage_entry(self.peers, self.stages - 1, takes_part))
            }
            Request::Assume { .. } | Request::EndPlan { .. } | Request::Fail(_) => Err(Stop::PlanEnded(String::new())),
            _ => Ok(Value::Nil),
        }
    }
}
