//! Which of an exchange's calls may travel together.

use std::path::PathBuf;

use super::call::ShellCall;
use super::{Identity, Request};
use crate::value::Content;

/// sshd allows ten channels on a connection, and two locks and a transfer each need one.
pub const MOST_SHELLS: usize = 6;

/// Those of one exchange.
pub type Requests = Vec<(Identity, Request)>;

/// Where a call runs.
#[derive(Clone, PartialEq)]
pub enum Lane {
    /// The identity's persistent shell.
    Shell,
    /// A shell that holds a lock.
    LockShell,
    /// A shell of its own, whose input is this content.
    Upload(Content),
    /// The persistent shell, with its output going to this file.
    Download { to: PathBuf, is_private: bool },
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReplyUse {
    /// Its answer is the request's.
    Answer,
    /// If it fails, so does the request.
    Prerequisite,
    /// It is one of several that are read together for the request's reply.
    Part,
    /// Bookkeeping, whose failure is a warning.
    Aside,
    /// It makes the actions of the exchange's bulk with this index.
    Bulk(usize),
    /// It makes that bulk's looks at paths.
    Looks(usize),
}

pub struct ScheduledCall {
    /// The index of the request that it serves.
    pub slot: usize,
    pub identity: Identity,
    pub lane: Lane,
    pub call: ShellCall,
    pub role: ReplyUse,
}

impl ScheduledCall {
    pub fn shares_shell_with(&self, other: &Self) -> bool {
        self.identity == other.identity && self.lane == Lane::Shell && other.lane == Lane::Shell
    }
}

/// Takes from the front of `steps` those that go in the next round trip, as a batch for each shell.
/// Only within one shell does the host keep the order, so a change travels with no other shell's steps.
pub fn next_wave<'a>(
    steps: &mut &'a [ScheduledCall],
    is_dropped: impl Fn(&ScheduledCall) -> bool,
) -> Vec<Vec<&'a ScheduledCall>> {
    let (mut wave, mut is_ordered) = (Vec::<Vec<&ScheduledCall>>::new(), false);
    while let [step, rest @ ..] = *steps {
        if !is_dropped(step) {
            is_ordered |= step.call.is_ordered;
            let place = wave.iter().position(|batch| batch[0].shares_shell_with(step));
            let shells = wave.len() + usize::from(place.is_none());
            if shells > if is_ordered { 1 } else { MOST_SHELLS } {
                break;
            }
            match place {
                Some(place) => wave[place].push(step),
                None => wave.push(vec![step]),
            }
        }
        *steps = rest;
    }
    wave
}
