//! Each result that a script reads would cost a round trip. So such a script is first followed to
//! its end on guesses alone, and all that it might observe is read at once.

use std::sync::Arc;

use crate::engine::context::Options;
use crate::engine::driver::{Pass, drive};
use crate::engine::facts::PendingReads;
use crate::engine::observer::Observer;
use crate::engine::peers::{self, Peers, Stage};
use crate::engine::planned_state::PlannedState;
use crate::engine::session::HostSession;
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

struct Prefetch<'a> {
    observer: Observer<'a>,
    peers: &'a dyn Peers,
    guess: bool,
    guessed: bool,
    guesses: usize,
    stages: usize,
    sightings: Vec<Sighting>,
}

/// Fails only if the host cannot be used at all.
pub async fn prefetch(run: &Arc<Run>, session: &mut HostSession, peers: &dyn Peers) -> Result<(), Stop> {
    let host = session.host.clone();
    let mut trails = Vec::new();
    for guess in [true, false] {
        let setting = Setting { joining: peers.joins_at().is_some(), ..Setting::quiet(host.clone()) };
        let script = Script::new(&run.project, &setting).map_err(Stop::Script)?;
        let mut prefetch = Prefetch {
            observer: Observer { script: &script, session },
            peers,
            guess,
            guessed: false,
            guesses: 0,
            stages: 0,
            sightings: Vec::new(),
        };
        if let Err(stop @ (Stop::Unreachable { .. } | Stop::Interrupted)) =
            drive(run, &script, &host, &mut prefetch).await
        {
            return Err(stop);
        }
        let Prefetch { guessed, sightings, .. } = prefetch;
        trails.push((script, sightings));
        if !guessed {
            break;
        }
    }
    for _ in 0..MOST_FETCHES {
        let mut pending = PendingReads::default();
        for (script, sightings) in &trails {
            pending.add(survey(&Observer { script, session }, sightings));
        }
        let Some((script, _)) = trails.first().filter(|_| !pending.is_empty()) else { break };
        session.fetch(script, pending).await?;
    }
    Ok(())
}

fn survey(observer: &Observer, sightings: &[Sighting]) -> PendingReads {
    let (mut sure, mut guessed) = (PendingReads::default(), PendingReads::default());
    for (task, by_guess) in sightings.iter().filter(|(task, _)| task.is_local(&observer.session.host)) {
        let steps = task.call.step.iter().cloned().collect();
        observer.survey_steps(
            &PlannedState::default(),
            task,
            steps,
            false,
            if *by_guess { &mut guessed } else { &mut sure },
        );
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

impl Prefetch<'_> {
    /// From here on, nothing of the user's may run, since the script may never really come here.
    fn make_guess(&mut self) -> Value {
        self.guessed = true;
        self.guesses += 1;
        set_scouting(&self.observer.script.lua, true);
        self.guess.into()
    }

    async fn get(&mut self, reading: Reading<Fact>) -> Result<Value, Stop> {
        let host = self.observer.session.host.clone();
        let give_up = || Stop::PlanEnded(String::new());
        if reading.host != *host.name {
            return if self.guessed {
                Err(give_up())
            } else {
                peers::read_other(self.peers, self.observer.script, &reading).await?
            };
        }
        let (state, context) = (PlannedState::default(), Options::new(&reading.common, &host.data).context);
        for _ in 0..MOST_FETCHES {
            let (values, mut pending, volatile) = {
                let mut view = self.observer.view(&state, &context);
                let values: Vec<_> = reading.facts.iter().map(|fact| view.read(fact)).collect();
                (values, view.pending, view.volatile)
            };
            if pending.is_empty() {
                // What is read below an operation may differ once that is planned.
                if !self.sightings.is_empty() {
                    set_scouting(&self.observer.script.lua, true);
                }
                return values.into_iter().collect::<Result<Vec<_>, _>>().map(Value::list).map_err(|_| give_up());
            } else if volatile && self.guessed {
                break;
            }
            pending.add(survey(&self.observer, &self.sightings));
            self.observer.session.fetch(self.observer.script, pending).await?;
        }
        Err(give_up())
    }
}

impl Pass for Prefetch<'_> {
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
                peers::read_ahead(self.peers, self.observer.script, &readings).await.map(|()| Value::Nil)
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
