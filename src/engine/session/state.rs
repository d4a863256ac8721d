//! The host's own state: its lock, what it owes, and the errands that keep those up to date.

use super::HostSession;
use crate::engine::Stop;
use crate::engine::command::tail;
use crate::event::Event;
use crate::shell::{self, HostState, Reply, Request};

#[derive(Clone, Copy, PartialEq)]
pub enum Lock {
    NotNeeded,
    Needed,
    Held,
    /// The state folder cannot be written, which has been reported.
    Unavailable,
}

impl HostSession {
    pub async fn read_state(&mut self) -> Result<(), Stop> {
        let reply = self.exchange(vec![(self.identity.clone(), Request::ReadState)]).await.pop();
        self.note_state(reply.unwrap_or(Ok(Reply::NotRun)))
    }

    pub(super) fn note_lock(&mut self, reply: Result<Reply, shell::Error>) -> Result<(), Stop> {
        let why = match reply {
            Ok(Reply::Held(holder)) => {
                return Err(Stop::Fatal(format!(
                    "another run is changing this host: {holder}; try again when it has ended"
                )));
            }
            Ok(Reply::Refused(output)) => tail(&output.stderr),
            Err(shell::Error::Privilege(why)) => why,
            Err(error) => return Err(error.into()),
            Ok(_) => {
                self.lock = Lock::Held;
                return Ok(());
            }
        };
        self.lock = Lock::Unavailable;
        let name = &self.host.name;
        self.tell(Event::Warning(format!(
            "{name}: going on without a lock; set `state_dir` to a folder that can be written ({why})"
        )));
        Ok(())
    }

    pub(super) fn note_state(&mut self, reply: Result<Reply, shell::Error>) -> Result<(), Stop> {
        self.state = Some(match reply {
            Ok(Reply::State(state)) => {
                self.run.recorder.iter().for_each(|recorder| recorder.debts(&self.host.name, &state.owed));
                state
            }
            Ok(_) => HostState::default(),
            Err(error) => return Err(error.into()),
        });
        Ok(())
    }

    /// Sends the errands alone. They are safe to repeat, and the next run would misread what they leave undone.
    pub async fn send_deferred(&mut self) {
        let deferred_requests: Vec<_> =
            self.deferred_requests.drain(..).map(|deferred| (self.identity.clone(), deferred)).collect();
        if deferred_requests.is_empty() {
            return;
        }
        let mut replies = self.shell.exchange(deferred_requests.clone()).await;
        if replies.iter().any(|reply| matches!(reply, Err(shell::Error::Lost(_)))) {
            replies = self.shell.exchange(deferred_requests).await;
        }
        replies.into_iter().for_each(|reply| self.note_deferred(reply));
    }

    pub(super) fn note_deferred(&self, reply: Result<Reply, shell::Error>) {
        let why = match reply {
            Ok(Reply::Refused(output)) => tail(&output.stderr),
            Err(error) => error.to_string(),
            Ok(_) => return,
        };
        self.tell(Event::Warning(format!("{}: could not update its state: {why}", self.host.name)));
    }

    /// Ends the connection, and with it the lock. The next exchange opens another.
    pub async fn close(&mut self) {
        self.send_deferred().await;
        self.shell.close().await;
        self.relock(self.lock);
    }

    /// After a new connection, a lock that was held must be taken again.
    pub fn relock(&mut self, before: Lock) {
        self.lock = if before == Lock::Held { Lock::Needed } else { before };
    }
}
