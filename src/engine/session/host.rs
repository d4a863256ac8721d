//! A host's shells, lock and records, and where its facts come from.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use super::cache::{FactCache, ReadResult};
use super::forecast::Forecast;
use super::reads::{reads_for, worth_a_guess};
use crate::connect::ConnectError;
use crate::engine::command::tail;
use crate::engine::pending::PendingReads;
use crate::engine::secrecy::SecretFiles;
use crate::engine::stop::Stop;
use crate::event::{Event, Operation, Sink};
use crate::inventory::Host;
use crate::model::{Call, Resources, Settings, UndoHandlers};
use crate::script::api::Script;
use crate::shell::{self, Identity, Record, Reply, Request, ShellSession};
use crate::source::Source;
use crate::value::Value;

const SHORTEST_OUTAGE: Duration = Duration::from_secs(1);

pub type Replies = Vec<Result<Reply, shell::Error>>;

/// A second connection to a host, shared by all that work on it from afar, one at a time.
pub type SharedSession = Arc<tokio::sync::Mutex<HostSession>>;

pub trait FactSource: Send + Sync {
    /// Puts what it has of `pending` into the session's cache. False if it has nothing new.
    fn read<'a>(&'a self, session: &'a mut HostSession, script: &'a Script, pending: PendingReads) -> Fetch<'a>;

    /// Whether it pays to ask for much at once.
    fn has_round_trips(&self) -> bool {
        true
    }

    fn note_call(&self, _: &Call) {}

    fn end_plan<'a>(&'a self, _: &'a mut HostSession, _: &'a SecretFiles) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}

pub type Fetch<'a> = BoxFuture<'a, Result<bool, Stop>>;

/// The host itself.
pub struct Live;

impl FactSource for Live {
    fn read<'a>(&'a self, session: &'a mut HostSession, script: &'a Script, pending: PendingReads) -> Fetch<'a> {
        Box::pin(session.read_host(script, pending, |_| {}))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lock {
    NotNeeded,
    Needed,
    Held,
    /// The host is going down, so it is read without the lock.
    Suspended,
}

pub struct HostSession {
    pub host: Arc<Host>,
    /// From the host's data.
    pub defaults: Settings,
    pub shell: ShellSession,
    pub source: Arc<dyn FactSource>,
    pub cache: FactCache,
    /// What the host remembers, once read in this pass.
    pub records: Option<Vec<Record>>,
    /// Those of them that say what `owned` blocks have made.
    pub resources: Resources,
    pub lock: Lock,
    /// Changes to records, which travel with the next exchange.
    pub deferred_requests: Vec<Request>,
    /// Between the passes of an undo that has work, and while its script is evaluated.
    pub undo: Option<UndoHandlers>,
    /// The calls that have run commands here, as a `recheck` gets them, and when each ended.
    pub past_commands: Vec<(Value, Instant)>,
    /// How many calls ahead a fetch reads for.
    pub reach: usize,
    pub forecast: Forecast,
    sink: Sink,
    /// What the plan read, for the execution pass to ask for at once.
    history: Arc<PendingReads>,
    is_shared: bool,
    /// A dead host that many others need costs them one wait, and not one each: a failure to connect
    /// stands for as long again as it took.
    outage: Option<(ConnectError, Instant)>,
}

impl HostSession {
    pub fn new(
        host: Arc<Host>,
        defaults: Settings,
        shell: ShellSession,
        sink: Sink,
        source: Arc<dyn FactSource>,
    ) -> Self {
        let (cache, records, deferred_requests, history, is_shared, outage) = Default::default();
        let lock = Lock::NotNeeded;
        Self {
            host,
            defaults,
            shell,
            source,
            cache,
            records,
            resources: Resources::new(),
            lock,
            deferred_requests,
            undo: None,
            past_commands: Vec::new(),
            reach: usize::MAX,
            forecast: Forecast::default(),
            sink,
            history,
            is_shared,
            outage,
        }
    }

    pub fn shared(mut self) -> SharedSession {
        self.shell.history.is_delegated = true;
        Arc::new(Self { is_shared: true, ..self }.into())
    }

    pub fn tell(&self, event: Event) {
        (self.sink)(event);
    }

    pub fn report(&self, record: Operation) {
        self.tell(Event::Operation { host: self.host.name.clone(), record: Arc::new(record) });
    }

    pub fn warn(&self, text: impl std::fmt::Display) {
        self.tell(Event::Warning(format!("{}: {text}", self.host.name)));
    }

    pub fn as_own_user(&self, request: Request) -> (Identity, Request) {
        (self.defaults.context.identity.clone(), request)
    }

    /// Another user whom the call becomes may keep records too.
    pub fn expect_call(&mut self, call: &Call) {
        if self.shell.expect_user(&call.settings.context.identity) {
            self.records = None;
            self.relock(self.lock);
        }
    }

    /// Frees what was read, so that nothing of it reaches the next pass.
    pub fn end_pass(&mut self) {
        self.cache = FactCache { accounts: std::mem::take(&mut self.cache.accounts), ..FactCache::default() };
        (self.records, self.resources) = Default::default();
        self.reach = usize::MAX;
    }

    /// Hosts that read alike keep one list of it between the passes.
    pub fn share_history(&mut self, other: &Self) {
        if self.history.names_the_same(&other.history) {
            self.history = other.history.clone();
        }
    }

    /// Whether the lock or the records are still to be fetched.
    pub fn needs_contact(&self) -> bool {
        self.records.is_none() || self.lock == Lock::Needed
    }

    pub async fn fetch(
        &mut self,
        script: &Script,
        pending: PendingReads,
        cause: Option<&Source>,
    ) -> Result<bool, Stop> {
        cause.filter(|_| self.source.has_round_trips()).inspect(|source| self.trace_cause(source));
        self.source.clone().read(self, script, pending).await
    }

    /// For `-vv`: the line that the next exchange is made for.
    pub fn trace_cause(&self, source: &Source) {
        tracing::trace!(host = &*self.host.name, "round trip for {source}");
    }

    pub async fn make_contact(&mut self, script: &Script) -> Result<(), Stop> {
        if self.needs_contact() { self.fetch(script, PendingReads::default(), None).await.map(drop) } else { Ok(()) }
    }

    /// No change is sent without the lock.
    pub async fn take_lock(&mut self, script: &Script) -> Result<(), Stop> {
        self.lock = if self.lock == Lock::NotNeeded { Lock::Needed } else { self.lock };
        self.make_contact(script).await
    }

    /// One round trip, with the lock and the records where those are due. `note` sees each result first.
    pub async fn read_host(
        &mut self,
        script: &Script,
        mut pending: PendingReads,
        note: impl Fn(&ReadResult),
    ) -> Result<bool, Stop> {
        if self.lock == Lock::NotNeeded {
            Arc::make_mut(&mut self.history).add(worth_a_guess(script, pending.clone()));
        } else {
            pending.add(Arc::unwrap_or_clone(std::mem::take(&mut self.history)));
        }
        let (reads, requests): (Vec<_>, Vec<_>) = reads_for(script, &mut self.cache, pending).into_iter().unzip();
        let (locks, lists) = (self.lock == Lock::Needed, self.records.is_none());
        let due = [locks.then_some(Request::Lock), lists.then_some(Request::ReadRecords)];
        let histories =
            self.history_requests(requests.iter().filter(|it| matches!(it.1, Request::Inspect(_))).map(|it| &it.0));
        let due = due.into_iter().flatten().map(|request| self.as_own_user(request));
        let requests = due.chain(requests).chain(histories.clone()).collect();
        if self.lock != Lock::Held {
            script.shed_memory();
        }
        let mut replies = self.exchange(requests).await.into_iter();
        replies.by_ref().take(locks.into()).try_for_each(|reply| self.note_lock(reply))?;
        replies.by_ref().take(lists.into()).try_for_each(|reply| reply.map(|reply| self.note_records(reply)))?;
        for (read, reply) in reads.into_iter().zip(replies.by_ref()) {
            self.cache.store(read.result(script, reply).inspect(&note)?);
        }
        self.note_histories(histories, replies)?;
        Ok(true)
    }

    /// Asks which files hold secrets, once for each of `users` and for those who keep the state.
    pub fn history_requests<'a>(&self, users: impl Iterator<Item = &'a Identity>) -> Vec<(Identity, Request)> {
        let mut users = Vec::from_iter(users.cloned());
        if !users.is_empty() {
            users.extend([self.defaults.context.identity.clone(), self.shell.keeper().clone()]);
        }
        let mut asked = self.cache.secret_history.readers.clone();
        users.retain(|user| asked.insert(user.clone()));
        users.into_iter().map(|user| (user, Request::ReadSecretFiles)).collect()
    }

    pub fn note_histories(
        &mut self,
        requests: Vec<(Identity, Request)>,
        replies: impl Iterator<Item = Result<Reply, shell::Error>>,
    ) -> Result<(), Stop> {
        for ((user, _), reply) in requests.into_iter().zip(replies) {
            match reply {
                Ok(Reply::SecretFiles(versions)) => self.cache.secret_history.add(user, versions),
                // A user who has no shell yet is asked again with the first file that it reads.
                Ok(_) | Err(shell::Error::Privilege { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub async fn ask(&mut self, request: (Identity, Request)) -> Result<Reply, shell::Error> {
        self.exchange(vec![request]).await.pop().unwrap_or(Ok(Reply::NotRun))
    }

    pub async fn exchange(&mut self, mut requests: Vec<(Identity, Request)>) -> Replies {
        if let Some((error, _)) = self.outage.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return requests.iter().map(|_| Err(shell::Error::Unreachable(error.clone()))).collect();
        } else if requests.is_empty() {
            return Vec::new();
        }
        let (deferred, sent) = (self.take_deferred(), Instant::now());
        let count = deferred.len();
        requests.splice(..0, deferred);
        let mut replies = self.shell.exchange(requests).await;
        if let (true, Some(Err(shell::Error::Unreachable(error)))) = (self.is_shared, replies.first()) {
            self.outage = Some((error.clone(), Instant::now() + sent.elapsed().max(SHORTEST_OUTAGE)));
        }
        replies.drain(..count.min(replies.len())).for_each(|reply| self.note_deferred(reply));
        self.cache.accounts.clone_from(self.shell.accounts());
        self.shell.take_warnings().into_iter().for_each(|warning| self.warn(warning));
        if !self.shell.is_open() {
            self.relock(self.lock);
        }
        replies
    }

    pub async fn read_records(&mut self) -> Result<(), Stop> {
        Ok(self.ask(self.as_own_user(Request::ReadRecords)).await.map(|reply| self.note_records(reply))?)
    }

    fn note_records(&mut self, reply: Reply) {
        self.set_records(if let Reply::Records(records) = reply { records } else { Vec::new() });
    }

    pub fn set_records(&mut self, all: Vec<Record>) {
        let (records, resources) = (self.records.insert(Vec::new()), &mut self.resources);
        resources.clear();
        for record in all {
            match record {
                Record::Resource(resource) => drop(resources.insert(resource.key.clone(), resource)),
                other => records.push(other),
            }
        }
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().flatten()
    }

    /// Deletes the records with the next exchange.
    pub fn forget(&mut self, records: impl IntoIterator<Item = Record>) {
        let records: Vec<_> = records.into_iter().collect();
        self.records.iter_mut().for_each(|known| known.retain(|one| records.iter().all(|it| it.name() != one.name())));
        self.deferred_requests.extend((!records.is_empty()).then_some(Request::DeleteRecords(records)));
    }

    pub fn forget_if(&mut self, test: impl Fn(&Record) -> bool) {
        self.forget(self.records().filter(|record| test(record)).cloned().collect::<Vec<_>>());
    }

    pub fn note_lock(&mut self, reply: Result<Reply, shell::Error>) -> Result<(), Stop> {
        let why = match reply {
            Ok(Reply::Held(by)) => {
                let unlock = format!("deploy unlock INVENTORY --limit {}", self.host.name);
                format!("another run is changing this host: {by}; {}", by.advice(&unlock))
            }
            Ok(Reply::Refused(output)) => format!(
                "cannot take the host's lock ({}); make room for it, or name a folder that can be written, \
                 as with `--data state_dir=/run/deploy`",
                tail(&output.stderr)
            ),
            Err(shell::Error::Privilege { message, .. }) => format!("cannot take the host's lock: {message}"),
            reply => return Ok(reply.map(|_| self.lock = Lock::Held)?),
        };
        Err(Stop::Fatal(why))
    }

    fn take_deferred(&mut self) -> Vec<(Identity, Request)> {
        std::mem::take(&mut self.deferred_requests).into_iter().map(|request| self.as_own_user(request)).collect()
    }

    /// They are safe to repeat, and the next run would misread what they leave undone.
    pub async fn send_deferred(&mut self) {
        let requests = self.take_deferred();
        if requests.is_empty() {
            return;
        }
        let mut replies = self.shell.exchange(requests.clone()).await;
        if replies.iter().any(|reply| matches!(reply, Err(shell::Error::Lost(_)))) {
            replies = self.shell.exchange(requests).await;
        }
        replies.into_iter().for_each(|reply| self.note_deferred(reply));
    }

    fn note_deferred(&self, reply: Result<Reply, shell::Error>) {
        match reply {
            Ok(Reply::Refused(output)) => self.warn(format!("could not update its state: {}", tail(&output.stderr))),
            Err(error) => self.warn(format!("could not update its state: {error}")),
            Ok(_) => {}
        }
    }

    /// Ends the connection, and with it the lock. The next exchange opens another.
    pub async fn close(&mut self) {
        self.send_deferred().await;
        self.shell.close().await;
        self.shell.take_warnings().into_iter().for_each(|warning| self.warn(warning));
        self.relock(self.lock);
    }

    /// After a new connection, a lock that was held must be taken again.
    pub fn relock(&mut self, before: Lock) {
        self.lock = if before == Lock::Held { Lock::Needed } else { before };
    }
}
