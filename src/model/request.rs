//! What a script waits for. Each request is answered once the calls above it are settled.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::fact::{Fact, Selector};
use super::handle::Handle;
use super::owned::EndedBlock;
use super::recheck::RecheckScope;
use super::settings::{Context, Settings};
use crate::event::HostName;
use crate::source::Source;
use crate::value::Value;

pub enum ScriptRequest {
    /// A result is being read.
    Settle,
    Get(FactRequest<Fact>),
    /// Other hosts' facts that the script is about to get, one by one.
    ReadAhead(Vec<FactRequest<Fact>>),
    Refresh(FactRequest<Selector>),
    Reconnect,
    /// A plan is asked for a yes-or-no that only execution gives.
    Assume {
        source: Source,
        unknown: Value,
    },
    EndPlan {
        source: Source,
        why: String,
    },
    Fail(String),
    /// The start of a `try` that has an `always`.
    Try(AlwaysClause),
    /// The script has come to the `always` of the innermost of those.
    Always,
    EndOfAlways {
        failure: Option<String>,
    },
    /// The end of an `always`, or of its handlers, that ran after the script had stopped.
    EndOfCleanUp,
    /// Which of the handler's declarations must run?
    HandlerDue {
        name: Arc<str>,
        count: usize,
    },
    HandlerDone {
        name: Arc<str>,
        declarations: Vec<usize>,
    },
    /// A block that can still answer a failure is about to end.
    Recheck(RecheckScope),
    Stage(Stage),
    EndOfStage,
    Peers(PeerRequest),
    /// The host stops here, because of what happened on others.
    Halt(String),
    /// No further batch or stage may start.
    StopRollout(String),
    Guard(GuardSpec),
    EndOfGuard {
        has_succeeded: bool,
    },
    /// An `owned` block has run whole. What is it to remove?
    EndOfOwned(EndedBlock),
    /// Only handlers follow, and the removals that the plan could not place.
    EndOfScript,
    /// With the names of all handlers.
    Finish(Vec<String>),
}

impl ScriptRequest {
    pub fn is_among_handlers(&self) -> bool {
        matches!(self, Self::HandlerDue { .. } | Self::HandlerDone { .. })
    }

    pub fn is_end(&self) -> bool {
        matches!(self, Self::EndOfScript | Self::Finish(_))
    }

    /// Whether it waits, or has facts forgotten, so that what the lines below read must not be read before it.
    pub fn may_outdate_facts(&self) -> bool {
        match self {
            Self::Peers(request) => !matches!(request.query, PeerQuery::Advance | PeerQuery::Lineup),
            Self::Refresh(_) | Self::Reconnect | Self::Recheck(_) | Self::Stage(_) | Self::EndOfStage => true,
            Self::Guard(_) | Self::EndOfGuard { .. } => true,
            _ => false,
        }
    }

    /// Whether it only tells how something ended, which an interruption must not hide.
    pub fn is_outcome(&self) -> bool {
        matches!(
            self,
            Self::Fail(_) | Self::HandlerDone { .. } | Self::EndOfAlways { .. } | Self::EndOfCleanUp | Self::Finish(_)
        )
    }
}

#[derive(Clone)]
pub struct AlwaysClause {
    pub source: Source,
    /// Its `try` is inside a `guarded` block.
    pub is_guarded: bool,
    /// Runs it, once the script has stopped.
    pub run: Handle,
}

pub struct FactRequest<T> {
    pub host: String,
    pub facts: Vec<T>,
    /// For the script's own host. Another is read with its own defaults.
    pub context: Arc<Context>,
    /// The script's own layers, if they apply over the other host's defaults as they do for a call with `_on`.
    pub delegated: Option<Arc<Settings>>,
    pub source: Source,
    /// The script is told of a failure, and of what may yet change the values.
    pub is_try: bool,
    /// It can go on without them.
    pub can_wait: bool,
}

/// The script has come to `step`, and may have values for other hosts or a question about them.
pub struct PeerRequest {
    pub source: Source,
    /// The starts and ends of stages above it.
    pub boundaries: usize,
    /// It must never go back between two boundaries, and must mean the same place on each host.
    pub step: Arc<[i64]>,
    /// A map of maps, by the name under which each is read. They count as made at the step before.
    pub published: Value,
    pub query: PeerQuery,
    /// A meeting also tells which of the stage's hosts have failed.
    pub lists_lost: bool,
    /// Its connection may be closed while it waits.
    pub may_disconnect: bool,
}

pub enum PeerQuery {
    Advance,
    /// The hosts of its stage and its batch. It does not advance.
    Lineup,
    /// What was published under these names above the step, once those hosts have come to it.
    Read {
        hosts: Vec<HostName>,
        waits_for_all: bool,
    },
    /// The notes that the hosts of its batch left at this step, once all have come to it or passed it.
    Meet {
        note: Value,
    },
    /// Waits until fewer than this many of the batch's earlier hosts have yet to pass the step.
    Throttle(usize),
}

#[derive(Clone)]
pub struct Stage {
    pub name: String,
    pub source: Source,
    /// As for `--limit`.
    pub hosts: String,
    /// If it is a list, it takes the place of `hosts` and gives the order. A host that has failed then keeps its place
    /// in its batch, and the stage stops only if all of a batch fail in it.
    pub members: Value,
    pub serial: Value,
    pub max_fail: Value,
    pub reloads: bool,
}

impl Stage {
    pub fn is_same(&self, other: &Self) -> bool {
        let options =
            |it: &Self| (it.hosts.clone(), it.members.clone(), it.serial.clone(), it.max_fail.clone(), it.reloads);
        self.name == other.name && options(self) == options(other)
    }

    /// Whether it makes a host wait for others, or depend on how they fare.
    pub fn orders_hosts(&self, is_at_top: bool) -> bool {
        !is_at_top || self.reloads || !self.serial.is_nil() || !self.max_fail.is_nil()
    }
}

pub struct GuardSpec {
    pub within: Duration,
    pub revert: Bytes,
    pub ssh_port: Option<u16>,
    pub context: Arc<Context>,
    /// As the script gave them, which saved plans have a digest of.
    pub terms: Value,
}
