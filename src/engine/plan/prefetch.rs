//! Evaluations that follow the script to its end on guesses, and plan nothing.

use std::sync::Arc;

use crate::engine::driver::{Evaluator, drive};
use crate::engine::observe::{self, Ahead, Observer, PlannedState, Prospect, Until};
use crate::engine::peers::Peers;
use crate::engine::pending::PendingReads;
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::model::{Call, Context, Fact, FactRequest, Known, NoStep, PeerQuery, ResultFields, ScriptRequest};
use crate::script::api::{Script, ScriptMode};
use crate::shell::Detail;
use crate::source::Source;
use crate::value::{Unknown, Value};

/// Each starts from what the one before has read. The last waits for every fact that the script needs.
const MOST_EVALUATIONS: usize = 5;
/// What is still pending after these is left to the evaluation that counts.
const MOST_FETCHES: usize = 4;
/// A loop on a result never ends on guesses.
const MOST_GUESSES: usize = 5_000;
const GIVE_UP: Stop = Stop::PlanEnded(String::new());

/// What has been guessed on the way to a line, which decides how much may be read for it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Guessed {
    Nothing,
    /// Another run may well come here.
    Results,
    /// This host may never come here.
    Facts,
}

enum Reader {
    Call(Arc<Call>),
    /// The script has gone on without it.
    Get(FactRequest<Fact>),
}

/// A line that has reads pending.
struct Sighting {
    reader: Reader,
    guessed: Guessed,
}

struct Prefetch<'a> {
    observer: Observer<'a>,
    peers: &'a dyn Peers,
    /// For each result that is unknown.
    guess: bool,
    may_guess_facts: bool,
    guesses: usize,
    stages: usize,
    has_calls: bool,
    /// The least settled of the calls so far, not counting users' own checks that are yet to run.
    above: Prospect,
    found: Findings,
}

struct Findings {
    guessed: Guessed,
    sightings: Vec<Sighting>,
    wanted: Wanted,
    /// More reading may settle the first result that was guessed.
    may_learn_result: bool,
}

#[derive(Default)]
struct Wanted {
    pending: PendingReads,
    /// The first line that wants any of it.
    source: Option<Source>,
    /// A user's own check was left out, since the script may never really come to it.
    lacks_check: bool,
}

/// Each fact or result that a script reads would cost a round trip. So all that it might observe is read at once.
/// Fails only if the host cannot be used at all.
pub async fn prefetch(run: &Run, session: &mut HostSession, peers: &dyn Peers) -> Result<(), Stop> {
    let mut paths = Vec::new();
    for left in (0..MOST_EVALUATIONS).rev() {
        let (script, found) = follow(run, session, peers, false, left > 0).await?;
        let will_learn = found.guessed == Guessed::Facts || found.may_learn_result && found.wanted.lacks_check;
        if !will_learn || left == 0 || found.wanted.pending.is_empty() {
            paths.push((script, found));
            break;
        }
        session.fetch(&script, found.wanted.pending, found.wanted.source.as_ref()).await?;
    }
    if paths.iter().any(|(_, found)| found.guessed == Guessed::Results) {
        paths.push(follow(run, session, peers, true, false).await?);
    }
    for _ in 0..MOST_FETCHES {
        let (mut pending, mut source) = (PendingReads::default(), None);
        for wanted in paths.iter_mut().map(|(_, found)| std::mem::take(&mut found.wanted)) {
            pending.add(wanted.pending);
            source = source.or(wanted.source);
        }
        let Some((script, _)) = paths.first().filter(|_| !pending.is_empty()) else { break };
        session.fetch(script, pending, source.as_ref()).await?;
        paths.iter_mut().for_each(|(script, found)| found.survey(&Observer { run, script, session }));
    }
    Ok(())
}

async fn follow(
    run: &Run,
    session: &mut HostSession,
    peers: &dyn Peers,
    guess: bool,
    may_guess_facts: bool,
) -> Result<(Script, Findings), Stop> {
    let mode = ScriptMode { joining: peers.joins_at().is_some(), ..ScriptMode::quiet(session.host.clone()) };
    let script = Script::new(&run.project, &mode).and_then(Script::with_guesses).map_err(Stop::Script)?;
    let found = Findings {
        guessed: Guessed::Nothing,
        sightings: Vec::new(),
        wanted: Wanted::default(),
        may_learn_result: false,
    };
    let mut prefetch = Prefetch {
        observer: Observer { run, script: &script, session },
        peers,
        guess,
        may_guess_facts,
        guesses: 0,
        stages: 0,
        has_calls: false,
        above: Prospect::Right,
        found,
    };
    drive(&script, &mut prefetch).await.err().filter(Stop::is_absence).map_or(Ok(()), Err)?;
    let Prefetch { found, .. } = prefetch;
    Ok((script, found))
}

impl Findings {
    /// Notes what the line wants read. Gives what is in prospect for it, and whether only a user's check is unread.
    fn add(&mut self, observer: &Observer, sighting: Sighting) -> (Prospect, bool) {
        let state = PlannedState::default();
        let (prospect, mut pending, source) = match &sighting.reader {
            Reader::Call(call) => {
                let mut pending = PendingReads::default();
                let own = Ahead { call, steps: &Vec::from_iter(call.step.clone()), calls: &[], until: Until::End };
                let prospect = observer.survey_call(&state, own, &mut pending);
                (prospect, pending, call.source())
            }
            Reader::Get(request) => {
                let mut view = observer.view(&state, &request.context);
                let _ = view.read_all(&request.facts);
                (Prospect::Right, view.pending, &request.source)
            }
        };
        if pending.is_empty() {
            return (prospect, false);
        }
        let has_check = pending.has_volatile();
        let is_only_check = pending.paths.is_empty() && pending.facts.values().all(|fact| fact.volatile);
        if sighting.guessed != Guessed::Nothing || matches!(sighting.reader, Reader::Get(_)) {
            self.wanted.lacks_check |= has_check && matches!(sighting.reader, Reader::Call(_));
            pending = pending.harmless();
        }
        if sighting.guessed == Guessed::Facts {
            keep_cheap(observer.script, &mut pending, &sighting.reader);
        }
        self.wanted.source = self.wanted.source.take().or_else(|| (!pending.is_empty()).then(|| source.clone()));
        self.wanted.pending.add(pending);
        self.sightings.push(sighting);
        (prospect.max(Prospect::Unread), is_only_check)
    }

    /// After a fetch.
    fn survey(&mut self, observer: &Observer) {
        self.wanted = Wanted::default();
        for sighting in std::mem::take(&mut self.sightings) {
            self.add(observer, sighting);
        }
    }
}

/// A wrong guess must cost little, so it hashes no file for a call, and asks no server.
fn keep_cheap(script: &Script, pending: &mut PendingReads, reader: &Reader) {
    let is_call = matches!(reader, Reader::Call(_));
    for (detail, is_tree) in pending.paths.values_mut().flat_map(|paths| paths.values_mut()) {
        (*detail, *is_tree) = (if is_call || *is_tree { Detail::Stat } else { *detail }, false);
    }
    let is_cheap = |name: &Arc<str>| script.definition(name).is_ok_and(|fact| fact.batch || fact.stable);
    pending.facts.retain(|_, wanted| !is_call || is_cheap(&wanted.fact.name));
}

impl Prefetch<'_> {
    /// From here on, nothing of the user's may run, since the script may never really come here.
    fn note_guess(&mut self, guessed: Guessed) {
        self.found.may_learn_result |= self.found.guessed == Guessed::Nothing && self.above == Prospect::Unread;
        if guessed > self.found.guessed {
            self.found.guessed = guessed;
        }
        self.guesses += 1;
        self.observer.script.start_guessing();
    }

    /// To become a user shows in the host's logs, and may fail.
    fn may_read_as(&self, context: &Context) -> bool {
        self.found.guessed < Guessed::Facts || self.observer.session.shell.expects(&context.identity)
    }

    fn postpone(&mut self, request: FactRequest<Fact>) {
        if request.host == *self.observer.session.host.name && self.may_read_as(&request.context) {
            self.add(Reader::Get(request));
        }
    }

    fn add(&mut self, reader: Reader) -> (Prospect, bool) {
        let added = self.found.add(&self.observer, Sighting { reader, guessed: self.found.guessed });
        if !self.found.wanted.pending.is_empty() {
            self.observer.session.shell.connect_early();
        }
        added
    }

    async fn get(&mut self, request: FactRequest<Fact>) -> Result<Value, Stop> {
        let guessed = self.found.guessed;
        if request.host != *self.observer.session.host.name {
            let values = match guessed {
                Guessed::Nothing => observe::read_other(self.observer.parts(), self.peers, &request, false).await?,
                _ => Err(GIVE_UP),
            };
            return observe::reading(&request, values, None);
        }
        let state = PlannedState::default();
        for _ in 0..MOST_FETCHES {
            let (values, mut pending, volatile) = {
                let mut view = self.observer.view(&state, &request.context);
                (view.read_all(&request.facts), view.pending, view.volatile)
            };
            if pending.is_empty() {
                // What is read below an operation may differ once that is planned.
                if self.has_calls {
                    self.observer.script.start_guessing();
                }
                return observe::reading(&request, values.map(Value::list).map_err(|_| GIVE_UP), None);
            } else if request.can_wait && self.may_guess_facts && !volatile && self.guesses < MOST_GUESSES {
                let unread = Value::list(request.facts.iter().map(|_| Value::Unknown(Unknown::fresh())));
                self.postpone(request);
                self.note_guess(Guessed::Facts);
                return Ok(unread);
            } else if guessed == Guessed::Facts || volatile && guessed == Guessed::Results {
                self.found.wanted.lacks_check |= volatile;
                break;
            }
            pending.add(std::mem::take(&mut self.found.wanted.pending));
            self.observer.session.fetch(self.observer.script, pending, Some(&request.source)).await?;
            self.found.survey(&self.observer);
        }
        observe::reading(&request, Err(GIVE_UP), None)
    }

    /// A result needs no guess while all that is above it is known to change nothing.
    fn sight(&mut self, call: &Arc<Call>) -> ResultFields {
        self.has_calls = true;
        if call.target().is_none() && self.found.guessed < Guessed::Facts {
            self.observer.session.expect_call(call);
        }
        let is_plannable = call.is_local() && !matches!(call.step, Err(NoStep::UnknownArguments));
        let (prospect, is_only_check) = match is_plannable && self.may_read_as(&call.settings.context) {
            true => self.add(Reader::Call(call.clone())),
            false => (Prospect::Acts, false),
        };
        self.above = self.above.max(if is_only_check { Prospect::Right } else { prospect });
        match (self.found.guessed, self.above, prospect) {
            (Guessed::Nothing, Prospect::Right, Prospect::Right) if !call.settings.dry_run => {
                ResultFields { own: Known::later(), ..ResultFields::skipped() }
            }
            _ => ResultFields::unknown(),
        }
    }
}

impl Evaluator for Prefetch<'_> {
    async fn settle(&mut self, calls: &[Arc<Call>], _: Option<&ScriptRequest>) -> Result<(), Stop> {
        let script = self.observer.script;
        calls.iter().try_for_each(|call| script.set_result(call, &self.sight(call))).map_err(Stop::Script)
    }

    async fn answer(&mut self, request: ScriptRequest) -> Result<Value, Stop> {
        match request {
            ScriptRequest::Get(request) if request.can_wait && request.is_try => {
                let unread = observe::reading(&request, Err(GIVE_UP), None);
                self.postpone(request);
                unread
            }
            ScriptRequest::Get(request) => self.get(request).await,
            ScriptRequest::ReadAhead(requests) if self.found.guessed == Guessed::Nothing => {
                observe::read_ahead(self.observer.parts(), self.peers, &requests).await.map(|()| Value::Nil)
            }
            ScriptRequest::Assume { .. } if self.guesses < MOST_GUESSES => {
                self.note_guess(Guessed::Results);
                Ok(self.guess.into())
            }
            // Other hosts would go by a stage that may not be there.
            ScriptRequest::Stage(_) | ScriptRequest::Peers(_) if self.found.guessed == Guessed::Facts => Err(GIVE_UP),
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
            // A check such as `if os.id ~= "debian" then fail(...) end` goes wrong on a guess.
            ScriptRequest::Fail(_) if self.found.guessed == Guessed::Facts => Ok(Value::Nil),
            ScriptRequest::Assume { .. }
            | ScriptRequest::EndPlan { .. }
            | ScriptRequest::Fail(_)
            | ScriptRequest::Halt(_) => Err(GIVE_UP),
            _ => Ok(Value::Nil),
        }
    }
}
