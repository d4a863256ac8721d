//! One host's connection, and all that has been read from it.

mod outage;
mod state;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use outage::Outage;
use parking_lot::Mutex;
pub use state::Lock;

use super::context::{Context, Options, sudo_password};
use super::facts::{FactKey, NoValue, PendingReads, Purpose, Reading, Stale, prepare_reads};
use super::files::NodeCache;
use super::peers::SharedSession;
use super::recording::HostReplay;
use super::{Run, Stop};
use crate::event::Event;
use crate::inventory::Host;
use crate::script::api::{Fact, Named, Script};
use crate::shell::{self, Account, HostState, Identity, Reply, Request, ShellSession, StatePlace};
use crate::value::Value;

pub type Replies = Vec<Result<Reply, shell::Error>>;

pub struct HostSession {
    pub host: Arc<Host>,
    /// The host's default user, who keeps its state.
    pub identity: Identity,
    pub shell: ShellSession,
    /// Debts and jobs, once read in this pass.
    pub state: Option<HostState>,
    pub lock: Lock,
    /// Housekeeping that travels with the next exchange.
    pub deferred_requests: Vec<Request>,
    /// What the plan read, for the execution pass to ask for at once.
    history: Arc<PendingReads>,
    run: Arc<Run>,
    /// Only for a machine that other hosts share.
    outage: Option<Outage>,
    pub replay: Option<Arc<HostReplay>>,
    readings: HashMap<FactKey, Reading>,
    nodes: HashMap<Identity, NodeCache>,
    shell_failures: HashMap<Identity, String>,
    derived: Mutex<BTreeMap<Arc<str>, Arc<Named>>>,
}

/// Reads that are ready to travel, with changes or alone.
pub struct Reads {
    pub requests: Vec<(Identity, Request)>,
    purposes: Vec<Purpose>,
}

impl HostSession {
    pub fn new(run: &Arc<Run>, host: Arc<Host>) -> Self {
        let identity = Options::new(&Value::Nil, &host.data).context.identity.clone();
        let dir = host.data.get("state_dir").as_path().map(Path::to_owned);
        let place = StatePlace { identity: identity.clone(), dir, run_id: run.id.clone() };
        let mut shell = ShellSession::new(run.connector.clone(), host.target.clone(), place, run.abort.clone());
        shell.sudo_password = sudo_password(host.data.get("_sudo_password"));
        Self {
            shell,
            replay: run.replay.as_ref().map(|replay| replay.host(&host.name)),
            host,
            identity,
            state: None,
            lock: Lock::NotNeeded,
            deferred_requests: Vec::new(),
            history: Arc::default(),
            run: run.clone(),
            outage: None,
            readings: HashMap::new(),
            nodes: HashMap::new(),
            shell_failures: HashMap::new(),
            derived: Mutex::default(),
        }
    }

    pub fn shared(run: &Arc<Run>, host: Arc<Host>) -> SharedSession {
        Arc::new(Self { outage: Some(Outage::default()), ..Self::new(run, host) }.into())
    }

    pub fn tell(&self, event: Event) {
        (self.run.sink)(event);
    }

    pub fn reading(&self, key: &FactKey) -> Option<&Reading> {
        self.readings.get(key)
    }

    /// The facts of a family that have been read.
    pub fn read_in(&self, family: &str, context: &Context) -> Vec<Fact> {
        let is_own = |key: &FactKey| key.context.identity == context.identity && key.context.env == context.env;
        let own = self.readings.iter().filter(|(key, reading)| is_own(key) && reading.fact.is_in(family));
        own.map(|(_, reading)| reading.fact.clone()).chain(self.derived_in(family)).map(Fact::Named).collect()
    }

    pub fn nodes(&self, identity: &Identity) -> Option<&NodeCache> {
        self.replay.as_ref().map_or_else(|| self.nodes.get(identity), |replay| replay.nodes(identity))
    }

    pub fn node_caches(&mut self) -> impl Iterator<Item = (&Identity, &mut NodeCache)> {
        self.nodes.iter_mut()
    }

    pub fn account(&self, identity: &Identity) -> Option<Account> {
        self.replay.as_ref().map_or_else(|| self.shell.account(identity), |replay| replay.account(identity))
    }

    pub fn shell_failure(&self, identity: &Identity) -> Option<&str> {
        self.shell_failures.get(identity).map(String::as_str)
    }

    pub fn note_derived(&self, fact: &Arc<Named>) {
        self.derived.lock().insert(fact.key.clone(), fact.clone());
    }

    pub fn derived_in(&self, family: &str) -> Vec<Arc<Named>> {
        let derived = self.derived.lock();
        derived.values().filter(|fact| fact.is_in(family)).cloned().collect()
    }

    /// Marks facts stale. `files` says which paths, where the caller does not read them back itself.
    pub fn expire(&mut self, facts: &Stale, files: &Stale) {
        self.expire_failures();
        for reading in self.readings.values_mut() {
            reading.stale |= facts.covers(&reading.fact, &reading.traits);
        }
        for cache in self.nodes.values_mut() {
            if files.everything || files.all_files {
                cache.expire(Path::new("/"), true);
            }
            files.paths.iter().for_each(|touched| cache.expire(&touched.path, touched.tree));
            if !files.paths.is_empty() {
                cache.expire_hard_links();
            }
        }
    }

    /// What could not be read may be in reach after any change, or in a new login.
    pub fn expire_failures(&mut self) {
        self.shell_failures.clear();
        self.readings.values_mut().for_each(|reading| reading.stale |= reading.value.is_err());
        self.nodes.values_mut().for_each(NodeCache::expire_unreadable);
    }

    pub fn expire_all(&mut self) {
        let all = Stale::even_the_stable();
        self.expire(&all, &all);
    }

    /// Frees what was read, so that nothing of it reaches the next pass.
    pub fn end_pass(&mut self) {
        (self.readings, self.nodes, self.shell_failures, self.derived) = Default::default();
        self.state = None;
    }

    /// Hosts that read alike keep one list of it between the passes.
    pub fn share_history(&mut self, other: &Self) {
        if self.history.names_the_same(&other.history) {
            self.history = other.history.clone();
        }
    }

    pub fn prepare(&mut self, script: &Script, pending: PendingReads) -> Reads {
        let mut reads = Reads { requests: Vec::new(), purposes: Vec::new() };
        for (purpose, request) in prepare_reads(script, pending) {
            match request {
                Ok(request) => {
                    reads.requests.push(request);
                    reads.purposes.push(purpose);
                }
                Err(no_value) => self.store(script, purpose, Err(no_value)),
            }
        }
        reads
    }

    /// Keeps the replies to `reads`. An error that concerns one fact waits until that is used.
    pub fn absorb(&mut self, script: &Script, reads: Reads, replies: Replies) -> Result<(), Stop> {
        for (purpose, reply) in reads.purposes.into_iter().zip(replies) {
            self.absorb_one(script, purpose, reply)?;
        }
        Ok(())
    }

    pub fn absorb_one(
        &mut self,
        script: &Script,
        purpose: Purpose,
        reply: Result<Reply, shell::Error>,
    ) -> Result<(), Stop> {
        let reply = match reply {
            Ok(reply) => Ok(reply),
            Err(shell::Error::Privilege(why)) => Err(NoValue::NoShell(why)),
            Err(shell::Error::Host(why)) => Err(NoValue::Unreadable(why)),
            Err(error) => return Err(error.into()),
        };
        self.store(script, purpose, reply);
        Ok(())
    }

    fn store(&mut self, script: &Script, purpose: Purpose, reply: Result<Reply, NoValue>) {
        match (purpose, reply) {
            (Purpose::Paths(identity, queries), Ok(Reply::Nodes(nodes))) => {
                if let Some(recorder) = &self.run.recorder {
                    recorder.account(&self.host.name, &identity, self.account(&identity));
                    recorder.files(&self.host.name, &identity, &queries, &nodes);
                }
                self.nodes.entry(identity).or_default().absorb(&queries, nodes)
            }
            (Purpose::Paths(identity, _), Err(NoValue::NoShell(why) | NoValue::Unreadable(why))) => {
                drop(self.shell_failures.insert(identity, why))
            }
            (Purpose::Paths(..), _) => {}
            (Purpose::Facts(group), reply) => {
                let output = reply.and_then(|reply| match reply {
                    Reply::Output(output) => Ok(output),
                    _ => Err(NoValue::Unreadable("the host's reply was not a command's output".to_owned())),
                });
                for (key, reading) in Purpose::readings(script, group, output) {
                    self.run.recorder.iter().for_each(|recorder| recorder.fact(&self.host.name, &key, &reading));
                    self.readings.insert(key, reading);
                }
            }
        }
    }

    /// Whether the lock or the state is still to be fetched.
    pub fn needs_contact(&self) -> bool {
        self.state.is_none() || self.lock == Lock::Needed
    }

    /// Reads `pending` in one round trip, with the lock and the host's state where those are due.
    pub async fn fetch(&mut self, script: &Script, mut pending: PendingReads) -> Result<(), Stop> {
        if let Some(replay) = &self.replay {
            self.state = Some(HostState { owed: replay.owed.clone(), jobs: Vec::new() });
            return Ok(());
        } else if self.lock == Lock::NotNeeded {
            Arc::make_mut(&mut self.history).add(pending.clone().harmless());
        } else {
            pending.add(Arc::unwrap_or_clone(std::mem::take(&mut self.history)));
        }
        let mut reads = self.prepare(script, pending);
        let due =
            [(self.lock == Lock::Needed).then_some(Request::Lock), self.state.is_none().then_some(Request::ReadState)];
        let mut requests: Vec<_> = due.into_iter().flatten().map(|request| (self.identity.clone(), request)).collect();
        let (own, locks) = (requests.len(), self.lock == Lock::Needed);
        requests.append(&mut reads.requests);
        if self.lock != Lock::Held {
            script.shed_memory();
        }
        let mut replies = self.exchange(requests).await;
        let read = replies.split_off(own.min(replies.len()));
        for (index, reply) in replies.into_iter().enumerate() {
            if locks && index == 0 { self.note_lock(reply)? } else { self.note_state(reply)? }
        }
        self.absorb(script, reads, read)
    }

    pub async fn exchange(&mut self, requests: Vec<(Identity, Request)>) -> Replies {
        if let Some(replies) = self.outage.as_ref().and_then(|outage| outage.replies(requests.len())) {
            return replies;
        }
        let deferred_requests: Vec<_> =
            self.deferred_requests.drain(..).map(|deferred| (self.identity.clone(), deferred)).collect();
        let count = deferred_requests.len();
        if count + requests.len() == 0 {
            return Vec::new();
        }
        let sent = Instant::now();
        let mut replies = self.shell.exchange(deferred_requests.into_iter().chain(requests).collect()).await;
        self.outage.iter_mut().for_each(|outage| outage.note(&replies, sent));
        replies.drain(..count.min(replies.len())).for_each(|reply| self.note_deferred(reply));
        for warning in self.shell.take_warnings() {
            self.tell(Event::Warning(format!("{}: {warning}", self.host.name)));
        }
        if self.lock == Lock::Held && !self.shell.is_open() {
            self.lock = Lock::Needed;
        }
        replies
    }
}
