//! Answers a script that publishes values, reads other hosts', or waits for them to come as far as it has.
//!
//! A host waits only for a position that it has reached itself, or for an earlier host of its batch to pass that. So
//! the host that is furthest behind can always go on.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;

use super::board::{Entry, Position, Progress};
use super::handle::HostHandle;
use super::lineup::Lineup;
use super::meeting::{Company, Meeting};
use crate::engine::{HostSession, Peers, ScriptEnd, Stop};
use crate::event::HostName;
use crate::model::{PeerQuery, PeerRequest};
use crate::value::{Unknown, Value};

/// How often a host that waits looks whether those that it waits for are waiting for it.
const CIRCLE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Exchange<'a> {
    handle: &'a HostHandle,
    request: &'a PeerRequest,
    lineup: Arc<Lineup>,
    position: Position,
    /// The host's own, in its batch.
    place: usize,
}

impl<'a> Exchange<'a> {
    pub fn new(handle: &'a HostHandle, request: &'a PeerRequest) -> Self {
        let lineup = handle.pass.lineup_at(request.boundaries);
        let (batch, place) = lineup.place_of(&handle.host.name).unwrap_or_default();
        let position = Position { boundaries: request.boundaries, batch, step: request.step.clone() };
        Self { handle, request, lineup, position, place }
    }

    pub async fn answer(&self, session: &mut HostSession) -> Result<Value, Stop> {
        if !matches!(self.request.query, PeerQuery::Advance) {
            self.handle.need_whole_fleet(&self.request.source)?;
        }
        let has_come = |progress: &Progress, position: &Position| progress.reached >= *position;
        match &self.request.query {
            PeerQuery::Lineup => return Ok(self.describe_lineup()),
            PeerQuery::Advance => self.advance(),
            PeerQuery::Read { hosts, waits_for_all } => {
                self.advance();
                let all = self.handle.pass.board.hosts();
                let (meeting, awaited) = match waits_for_all {
                    true => (self.meeting(Company::Pass(all.len()), &all), &all[..]),
                    false => (Meeting::of(hosts.len()).into(), &hosts[..]),
                };
                self.wait(&meeting, awaited, has_come, session).await?;
                return Ok(Value::list(hosts.iter().map(|host| self.published_by(host))));
            }
            PeerQuery::Meet { .. } => {
                self.advance();
                let (company, hosts) = match self.request.lists_lost {
                    true => (Company::Stage, &self.lineup.hosts[..]),
                    false => (Company::Batch, self.batch()),
                };
                let meeting = self.meeting(company, hosts);
                self.wait(&meeting, hosts, has_come, session).await?;
                return Ok(meeting.description(|| self.describe_meeting()));
            }
            PeerQuery::Throttle(width) => {
                self.advance();
                let ahead = &self.batch()[..(self.place + 1).saturating_sub((*width).max(1)).min(self.batch().len())];
                let meeting = self.meeting(Company::Ahead, self.batch());
                self.wait(&meeting, ahead, |progress, position| progress.reached > *position, session).await?;
            }
        }
        Ok(Value::Nil)
    }

    fn batch(&self) -> &[HostName] {
        self.lineup.batches.get(self.position.batch).map_or(&[], |batch| &batch.hosts)
    }

    fn meeting(&self, company: Company, hosts: &[HostName]) -> Arc<Meeting> {
        self.lineup.meetings.at(&self.position, company, hosts.len())
    }

    fn entry(&self, host: &HostName) -> Arc<Entry> {
        self.handle.pass.board.entry(host)
    }

    /// Values and notes go first, so that whoever sees the new position finds them.
    fn advance(&self) {
        let own = self.entry(&self.handle.host.name);
        let (left, end) = {
            let progress = own.progress.borrow();
            (progress.reached.clone(), progress.end)
        };
        if end.is_some() {
            return;
        }
        for (name, value) in self.request.published.as_map().into_iter().flatten() {
            self.entry(&name.as_str().into()).publish(left.clone(), value.clone());
        }
        if let PeerQuery::Meet { note } = &self.request.query
            && !note.is_nil()
        {
            own.leave_note(self.position.clone(), note.clone());
            self.lineup.meetings.forget_descriptions(&self.position);
        }
        own.advance(self.position.clone());
    }

    /// `hosts` are those of the meeting, or the first of them.
    async fn wait(
        &self,
        meeting: &Meeting,
        hosts: &[HostName],
        is_there: fn(&Progress, &Position) -> bool,
        session: &mut HostSession,
    ) -> Result<(), Stop> {
        let position = self.position.clone();
        let is_ready = move |progress: &Progress| progress.end.is_some() || is_there(progress, &position);
        let has_arrived = |place: usize| is_ready(&self.entry(&hosts[place]).progress.borrow());
        // Hosts tend to come in order, so after the last there is seldom another to wait for.
        let late = || meeting.last_late(hosts.len(), has_arrived).map(|place| &hosts[place]);
        if late().is_none() {
            return Ok(());
        }
        let (handle, idle) = (self.handle, self.request.may_disconnect.then_some(session));
        let _parked = OptionFuture::from(idle.map(|session| handle.pass.slots.park(session))).await;
        let waiting = async {
            while let Some(host) = late() {
                let mut progress = self.entry(host).progress.subscribe();
                let (watched, is_released) = (progress.clone(), is_ready.clone());
                handle.note_wait(host.clone(), Arc::new(move || !is_released(&watched.borrow())));
                while tokio::time::timeout(CIRCLE_INTERVAL, progress.wait_for(&is_ready)).await.is_err() {
                    if handle.pass.waits_in_a_circle(&handle.host.name) {
                        return Err(Stop::Script(format!(
                            "{}: this line waits for {host}, which a `_run_once` call above it keeps waiting in turn; \
                             let all hosts come to that call, or put a stage between the two",
                            self.request.source
                        )));
                    }
                }
            }
            Ok(())
        };
        handle.without_slot(waiting).await
    }

    fn published_by(&self, host: &HostName) -> Value {
        let entry = self.entry(host);
        match entry.end_before(&self.position) {
            Some(ScriptEnd::Unknown) => Value::Unknown(Unknown::fresh()),
            _ => Some(entry.published_before(&self.position)).filter(|it| !it.is_nil()).unwrap_or(false.into()),
        }
    }

    fn describe_lineup(&self) -> Value {
        let batch = self.lineup.batches.get(self.position.batch).map(|batch| batch.listed.clone());
        let numbers =
            [("batch_number", self.position.batch + 1), ("size", self.batch().len()), ("place", self.place + 1)];
        let numbers = numbers.map(|(name, number)| (name, count(number)));
        Value::map(
            [("all", self.lineup.listed.clone()), ("batch", batch.unwrap_or_default())].into_iter().chain(numbers),
        )
    }

    /// The batch's notes in its order, of equal texts only the first, and the stage's hosts that have failed so far.
    fn describe_meeting(&self) -> Value {
        let (mut notes, mut texts, mut lost, mut lost_here) = (Vec::new(), HashSet::new(), Vec::new(), 0);
        let batch_start = Position::start_of(self.position.boundaries, self.position.batch);
        for (place, host) in self.batch().iter().enumerate() {
            let entry = self.entry(host);
            let end = entry.end_before(&self.position);
            lost_here += usize::from(end == Some(ScriptEnd::Failed) && entry.end_before(&batch_start).is_none());
            let unknown = || (end == Some(ScriptEnd::Unknown)).then(|| Value::Unknown(Unknown::fresh()));
            let note = entry.note_at(&self.position).or_else(unknown);
            if let Some(note) = note.filter(|note| note.as_str().is_none_or(|text| texts.insert(text.to_owned()))) {
                notes.push(Value::map([("host", (&**host).into()), ("place", count(place + 1)), ("note", note)]));
            }
        }
        if self.request.lists_lost {
            let has_failed = |host: &&HostName| self.entry(host).end_before(&self.position) == Some(ScriptEnd::Failed);
            lost.extend(self.lineup.hosts.iter().filter(has_failed).map(|host| Value::from(&**host)));
        }
        Value::map([("notes", Value::list(notes)), ("lost", Value::list(lost)), ("lost_here", count(lost_here))])
    }
}

fn count(number: usize) -> Value {
    Value::Int(number.try_into().unwrap_or(i64::MAX))
}
