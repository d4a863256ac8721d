//! An evaluation that follows the script to its end on guesses alone, and plans nothing.

use std::sync::Arc;

use crate::engine::driver::{Evaluator, drive};
use crate::engine::observe::{self, Ahead, Observer, PlannedState};
use crate::engine::peers::Peers;
use crate::engine::pending::PendingReads;
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::model::{Call, Fact, FactRequest, PeerQuery, ResultFields, ScriptRequest};
use crate::script::api::{Script, ScriptMode};
use crate::value::Value;

/// What is still pending after these is left to the evaluation that counts.
const MOST_FETCHES: usize = 4;
/// A loop on a result never ends on guesses.
const MOST_GUESSES: usize = 5_000;
const GIVE_UP: Stop = Stop::PlanEnded(String::new());

/// With whether it was reached only by a guess.
type Sighting = (Arc<Call>, bool);

struct Prefetch<'a> {
    observer: Observer<'a>,
    peers: &'a dyn Peers,
    guess: bool,
    guesses: usize,
    stages: usize,
    sightings: Vec<Sighting>,
    /// The reads that the script has gone on without.
    postponed: Vec<FactRequest<Fact>>,
}

/// Each result that a script reads would cost a round trip. So all that it might observe is read at once.
/// Fails only if the host cannot be used at all.
pub async fn prefetch(run: &Run, session: &mut HostSession, peers: &dyn Peers) -> Result<(), Stop> {
    let mut paths = Vec::new();
    for guess in [true, false] {
        let mode = ScriptMode { joining: peers.joins_at().is_some(), ..ScriptMode::quiet(session.host.clone()) };
        let script = Script::new(&run.project, &mode).map_err(Stop::Script)?;
        let observer = Observer { run, script: &script, session };
        let (sightings, postponed) = Default::default();
        let mut prefetch = Prefetch { observer, peers, guess, guesses: 0, stages: 0, sightings, postponed };
        drive(&script, &mut prefetch).await.err().filter(Stop::is_absence).map_or(Ok(()), Err)?;
        let Prefetch { guesses, sightings, postponed, .. } = prefetch;
        paths.push((script, sightings, postponed));
        if guesses == 0 {
            break;
        }
    }
    for _ in 0..MOST_FETCHES {
        let mut pending = PendingReads::default();
        for (script, sightings, postponed) in &paths {
            let (observer, state) = (Observer { run, script, session }, PlannedState::default());
            pending.add(survey(&observer, sightings));
            for request in postponed {
                let mut view = observer.view(&state, &request.context);
                let _ = view.read_all(&request.facts);
                pending.add(view.pending.harmless());
            }
        }
        let Some((script, ..)) = paths.first().filter(|_| !pending.is_empty()) else { break };
        session.fetch(script, pending).await?;
    }
    Ok(())
}

fn survey(observer: &Observer, sightings: &[Sighting]) -> PendingReads {
    let (mut pending, state) = (PendingReads::default(), PlannedState::default());
    for (call, by_guess) in sightings.iter().filter(|(call, _)| call.is_local()) {
        let steps = &Vec::from_iter(call.step.clone());
        let own = observer.survey(&state, Ahead { call, steps, calls: &[], until_command: false });
        pending.add(if *by_guess { own.harmless() } else { own });
    }
    pending
}

impl Prefetch<'_> {
    /// From here on, nothing of the user's may run, since the script may never really come here.
    fn make_guess(&mut self, guess: Value) -> Value {
        self.guesses += 1;
        self.observer.script.start_guessing();
        guess
    }

    async fn get(&mut self, request: &FactRequest<Fact>) -> Result<Value, Stop> {
        if request.host != *self.observer.session.host.name {
            return if self.guesses > 0 {
                Err(GIVE_UP)
            } else {
                observe::read_other(self.observer.parts(), self.peers, request, false).await?
            };
        }
        let state = PlannedState::default();
        for _ in 0..MOST_FETCHES {
            let (values, mut pending, volatile) = {
                let mut view = self.observer.view(&state, &request.context);
                (view.read_all(&request.facts), view.pending, view.volatile)
            };
            if pending.is_empty() {
                // What is read below an operation may differ once that is planned.
                if !self.sightings.is_empty() {
                    self.observer.script.start_guessing();
                }
                return values.map(Value::list).map_err(|_| GIVE_UP);
            } else if volatile && self.guesses > 0 {
                break;
            }
            pending.add(survey(&self.observer, &self.sightings));
            self.observer.session.fetch(self.observer.script, pending).await?;
        }
        Err(GIVE_UP)
    }
}

impl Evaluator for Prefetch<'_> {
    async fn settle(&mut self, calls: &[Arc<Call>], _: Option<&ScriptRequest>) -> Result<(), Stop> {
        calls.iter().filter(|call| call.target().is_none()).for_each(|call| self.observer.session.expect_call(call));
        self.sightings.extend(calls.iter().map(|call| (call.clone(), self.guesses > 0)));
        calls
            .iter()
            .try_for_each(|call| self.observer.script.set_result(call, &ResultFields::unknown()))
            .map_err(Stop::Script)
    }

    async fn answer(&mut self, request: ScriptRequest) -> Result<Value, Stop> {
        match request {
            ScriptRequest::Get(request) if request.can_wait => {
                let unread = observe::reading(&request, Err(GIVE_UP), None);
                self.postponed.extend((request.host == *self.observer.session.host.name).then_some(request));
                unread
            }
            ScriptRequest::Get(request) => observe::reading(&request, self.get(&request).await, None),
            ScriptRequest::ReadAhead(requests) if self.guesses == 0 => {
                observe::read_ahead(self.observer.parts(), self.peers, &requests).await.map(|()| Value::Nil)
            }
            ScriptRequest::Assume { .. } if self.guesses < MOST_GUESSES => Ok(self.make_guess(self.guess.into())),
            ScriptRequest::Stage(stage) => {
                self.peers.line_up(self.stages, &stage);
                self.stages += 1;
                Ok(self.peers.stage_entry(self.stages - 1, self.peers.takes_part(&stage) == Ok(Ok(true))))
            }
            ScriptRequest::Peers(request) => match request.query {
                PeerQuery::Lineup => self.peers.exchange(&request, self.observer.session).await,
                PeerQuery::Advance | PeerQuery::Throttle(_) => Ok(Value::Nil),
                // It neither publishes nor waits, so the script goes on without an answer.
                PeerQuery::Read { .. } | PeerQuery::Meet { .. } => {
                    self.observer.script.start_guessing();
                    Ok(Value::Nil)
                }
            },
            ScriptRequest::HandlerDue { .. } => Ok(Value::list([])),
            ScriptRequest::Assume { .. }
            | ScriptRequest::EndPlan { .. }
            | ScriptRequest::Fail(_)
            | ScriptRequest::Halt(_) => Err(GIVE_UP),
            _ => Ok(Value::Nil),
        }
    }
}
