//! One host, as the engine sees it: requests in, replies out.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio::sync::watch;

use super::answer::Answer;
use super::bulk::{Bulk, Outcome};
use super::deletions::Deletions;
use super::folders::{self, Folders};
use super::guard::Guard;
use super::history::Recorder;
use super::journal::{self, Notes};
use super::link::{Link, lost};
use super::logout::Logout;
use super::pool::Pool;
use super::schedule::{Lane, ReplyUse, ScheduledCall, next_wave};
use super::{
    Account, Error, Identity, Reply, Request, ScriptId, StatePlace, command, inspect, lock, secret_files, trace, work,
};
use crate::connect::{Connector, Login, Target};
use crate::value::Secret;

/// Connects and opens shells on first use, and again after `close` or a lost connection.
pub struct ShellSession {
    pub(super) pool: Pool,
    pub(super) notes: Notes,
    pub(super) folders: Folders,
    pub script: Arc<ScriptId>,
    /// How the script's text becomes root. It is asked at most once.
    pub ways_to_root: Option<Box<dyn FnOnce() -> Vec<Identity> + Send + Sync>>,
    pub history: Recorder,
    /// Who runs each job that is not in the state folder, by key.
    pub(super) guest_jobs: HashMap<String, Identity>,
    /// The keys of those whose user has been deleted, so that only their listing can be forgotten.
    pub(super) orphaned_jobs: HashSet<String>,
    /// The job that the host had listed when the connection broke. If it is gone, it is not to be started again.
    pub(super) cut_job: Option<String>,
    /// The lock was taken, and is to be taken again if it goes with a connection.
    pub(super) wants_lock: bool,
    /// For jobs and backups that belong to a sudo user, on a host whose default is not sudo.
    pub sudo_password: Option<Secret>,
    pub(super) guard: Option<Guard>,
    /// Reading the records had to wait until the guarded block of a dead run was reverted.
    pub(super) has_awaited_watchdog: bool,
    pub(super) logout: Logout,
    /// Until the host says that it cannot.
    pub(super) replaces_in_bulk: bool,
    /// The silent runs whose locks this one has taken.
    taken_from: HashSet<String>,
    deletions: Deletions,
    is_login_stale: bool,
    warnings: Vec<String>,
}

impl ShellSession {
    /// When `abort` turns true, the running command is ended and every request gives `Aborted`.
    pub fn new(connector: Arc<Connector>, target: Target, place: StatePlace, abort: watch::Receiver<bool>) -> Self {
        let default_user = place.identity.clone();
        let mut session = Self {
            pool: Pool::new(Link::new(connector, target, place), abort),
            notes: Notes::default(),
            folders: Folders::default(),
            script: Arc::default(),
            ways_to_root: None,
            history: Recorder::default(),
            guest_jobs: HashMap::new(),
            orphaned_jobs: HashSet::new(),
            cut_job: None,
            wants_lock: false,
            sudo_password: None,
            guard: None,
            has_awaited_watchdog: false,
            logout: Logout::default(),
            replaces_in_bulk: true,
            taken_from: HashSet::new(),
            deletions: Deletions::default(),
            is_login_stale: false,
            warnings: Vec::new(),
        };
        session.expect_user(&default_user);
        session
    }

    /// One result for each request, in order. It takes one round trip, unless changes must keep
    /// their order across shells.
    pub async fn exchange(&mut self, requests: Vec<(Identity, Request)>) -> Vec<Result<Reply, Error>> {
        if let Err(error) = self.prepare_for(&requests).await {
            return requests.iter().map(|_| Err(error.clone())).collect();
        }
        requests.iter().for_each(|(identity, request)| trace::request(&self.pool.link.target, identity, request));
        // Groups decide which files the login user can reach, unless that is root.
        let is_root = self.pool.accounts.get(&Identity::Login).is_some_and(|account| account.uid == 0);
        let sees_login = |(identity, request): &(Identity, Request)| match request {
            Request::Run(_) | Request::Read { is_users: true, .. } => true,
            Request::Read { .. } | Request::Inspect(_) | Request::File(_) | Request::Fetch { .. } => {
                *identity == Identity::Login && !is_root
            }
            _ => false,
        };
        if self.is_login_stale && requests.iter().any(sees_login) {
            self.pool.log_out().await;
        }
        self.pool.drop_dead().await;
        self.is_login_stale &= self.is_open();
        if let Err(error) = self.prepare_for_jobs(&requests).await {
            return requests.iter().map(|_| Err(error.clone())).collect();
        }
        let requests = Arc::new(requests);
        let (mut steps, bulks) = self.steps(&requests);
        let mut results: Vec<_> = requests.iter().map(|_| None).collect();
        let (mut next, mut is_halted, mut fatal, mut has_stopped_before) = (0, false, None, false);
        let (mut parts, mut has_taken_over) = (Vec::new(), false);
        while fatal.is_none() && next < steps.len() {
            let (mut rest, mut stopped) = (&steps[next..], None);
            let wave = next_wave(&mut rest, |step| is_halted && step.call.is_change);
            if wave.is_empty() {
                break;
            }
            next = steps.len() - rest.len();
            for (step, answer) in self.pool.send(&wave).await {
                if let ReplyUse::Bulk(index) = step.role {
                    let made = self.conclude_bulk(&bulks[index], &requests, &answer, &mut results);
                    if let Some(made) = made.filter(|made| *made < bulks[index].action_slots().count()) {
                        // The host has started no later change, so all that follows is sent again.
                        stopped = Some((step.role, made));
                        break;
                    }
                }
                let has_failed = !answer.as_ref().is_ok_and(|answer| answer.status() == 0);
                is_halted |=
                    has_failed && step.role != ReplyUse::Aside && (step.call.is_change || step.lane == Lane::LockShell);
                if let Err(error @ (Error::Unreachable(_) | Error::Lost(_) | Error::Aborted)) = &answer {
                    fatal = Some(error.clone());
                }
                if let (ReplyUse::Answer, Request::Run(command)) = (step.role, &requests[step.slot].1)
                    && let Some(job) = &command.job
                {
                    match &answer {
                        Ok(_) => self.cut_job = None,
                        Err(_) if self.pool.broke_in_job => self.cut_job = Some(job.key.clone()),
                        Err(_) => {}
                    }
                }
                if let (Lane::LockShell, Ok(answer)) = (&step.lane, &answer) {
                    let takeovers = lock::takeovers(answer);
                    has_taken_over |= !takeovers.is_empty();
                    self.note_takeovers(takeovers);
                }
                if matches!(step.role, ReplyUse::Bulk(_)) {
                    continue;
                } else if step.role == ReplyUse::Part {
                    parts.push((step.identity.clone(), answer));
                    continue;
                }
                if let ReplyUse::Looks(index) = step.role {
                    bulks[index].look_replies(answer).into_iter().for_each(|(slot, reply)| results[slot] = Some(reply));
                    continue;
                }
                let result = self.conclude(step, &requests[step.slot].1, answer);
                // Of several locks, the first that was not taken decides.
                let earlier = results[step.slot].take().filter(|it| !matches!(it, Ok(Reply::Done)) || result.is_none());
                results[step.slot] = earlier.or(result);
            }
            if let Some((role, made)) = stopped {
                let is_noted = |step: &ScheduledCall| step.role == ReplyUse::Aside && !step.call.is_change;
                let rest = steps.into_iter().enumerate().skip_while(|(_, step)| step.role != role);
                let rest = rest.filter(|(place, step)| *place >= next || !is_noted(step)).map(|(_, step)| step);
                // Otherwise each further bulk that stops would have all those after it uploaded again.
                let is_single = |step: &ScheduledCall| step.role == role || has_stopped_before;
                let split = |step| match is_single(&step) {
                    true => Bulk::split(&bulks, if step.role == role { made } else { 0 }, step),
                    false => vec![step],
                };
                (steps, next) = (rest.flat_map(split).collect(), 0);
                has_stopped_before = true;
            }
        }
        for bulk in &bulks {
            bulk.repeats.iter().for_each(|slot| results[*slot] = results[bulk.slots.start - 1].clone());
        }
        // What was read beside the lock was read while the silent run could still change it.
        if has_taken_over && !is_halted && fatal.is_none() && !requests.iter().any(|(_, it)| it.is_change()) {
            return Box::pin(self.exchange(requests.to_vec())).await;
        }
        if let Some(slot) = requests.iter().position(|(_, request)| matches!(request, Request::ReadRecords))
            && fatal.is_none()
        {
            results[slot] = Some(self.records(parts).await.map(Reply::Records));
            // Other users' shells did not wait, so what they read is out of date.
            if std::mem::take(&mut self.has_awaited_watchdog) {
                return Box::pin(self.exchange(requests.to_vec())).await;
            }
        }
        if is_halted {
            self.notes.forget_guests();
        }
        let unsent = |request: &Request| match &fatal {
            Some(error @ (Error::Unreachable(_) | Error::Aborted)) => Err(error.clone()),
            _ if request.is_change() => Ok(Reply::NotRun),
            None if matches!(request, Request::Lock) => Ok(Reply::Done),
            _ => Err(fatal.clone().unwrap_or_else(lost)),
        };
        results
            .into_iter()
            .zip(&*requests)
            .map(|(result, (_, request))| result.unwrap_or_else(|| unsent(request)))
            .collect()
    }

    /// The keeper must be known before a lock is taken, and a guard be armed before a change.
    async fn prepare_for(&mut self, requests: &[(Identity, Request)]) -> Result<(), Error> {
        let needs_lock = |request: &Request| matches!(request, Request::Lock) || self.wants_lock && request.is_change();
        if requests.iter().any(|(_, request)| needs_lock(request)) {
            self.admit_candidates(&folders::read_call(), &mut Vec::new()).await?;
        }
        self.arm_guard(requests).await
    }

    /// Each is known once a shell of that identity has answered, and kept across `close`.
    pub fn accounts(&self) -> &HashMap<Identity, Account> {
        &self.pool.accounts
    }

    pub fn login(&self) -> Option<&Login> {
        self.pool.link.login.as_ref()
    }

    pub fn round_trips(&self) -> u32 {
        self.pool.link.round_trips()
    }

    pub fn is_open(&self) -> bool {
        self.pool.link.connection.is_some()
    }

    /// For a caller that is sure to send a request in a moment.
    pub fn connect_early(&mut self) {
        self.pool.link.connect_early();
    }

    /// Groups or environment have changed: the next command runs in a new login.
    pub fn login_again(&mut self) {
        self.is_login_stale = true;
    }

    /// usermod and userdel refuse a user who has a process, and an idle shell of ours would be one.
    pub async fn dismiss_guests(&mut self, keep: &Identity) {
        self.pool.dismiss_guests(keep).await;
    }

    /// Problems that failed no request, such as a backup that could not be made.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    pub async fn close(&mut self) {
        self.warnings.extend(self.deletions.take_summary());
        self.disconnect(true).await;
    }

    /// For a host that is about to go down. If another run has the lock before this one is back, this one has lost it.
    pub async fn suspend(&mut self) {
        self.disconnect(false).await;
    }

    async fn disconnect(&mut self, is_done: bool) {
        if self.is_open()
            && let Some(call) = self.notes.take_commands()
        {
            let keeper = self.keeper().clone();
            if !(is_done && self.pool.leases.call_at_release(&keeper, &call)) {
                let _ = self.pool.ask(keeper, call.fenced()).await;
            }
        }
        if is_done {
            self.note_end().await;
        }
        self.wants_lock = false;
        self.pool.close(is_done).await;
    }

    /// A run may have had two locks here, and is told of once.
    fn note_takeovers(&mut self, takeovers: Vec<(String, String)>) {
        let new = takeovers.into_iter().filter(|(run, _)| self.taken_from.insert(run.clone()));
        self.warnings.extend(new.map(|(_, warning)| warning));
    }

    pub(super) fn place(&self) -> &StatePlace {
        &self.pool.link.place
    }

    /// Gives a result to each action that the answer decides, and says how many were made, if it tells that.
    fn conclude_bulk(
        &mut self,
        bulk: &Bulk,
        requests: &[(Identity, Request)],
        answer: &Result<Answer, Error>,
        results: &mut [Option<Result<Reply, Error>>],
    ) -> Option<usize> {
        if let Ok(answer) = answer {
            self.replaces_in_bulk &= answer.tagged("cannot replace").is_none();
            self.warnings.extend(self.deletions.note(&requests[bulk.slots.start].1, answer));
        }
        let (made, count, result) = match bulk.outcome(answer) {
            Outcome::Made(count) => (Some(count), count, Ok(Reply::Done)),
            Outcome::Ended(count, result) => (None, count, result),
        };
        for slot in bulk.action_slots().take(count) {
            results[slot].get_or_insert_with(|| result.clone());
        }
        if made.is_some_and(|count| count > 0) {
            self.notes.has_journal |= bulk.is_logged();
            self.warnings.extend(answer.iter().flat_map(journal::warning));
        }
        made
    }

    /// The request's result, if `step` decides it.
    fn conclude(
        &mut self,
        step: &ScheduledCall,
        request: &Request,
        answer: Result<Answer, Error>,
    ) -> Option<Result<Reply, Error>> {
        if let Ok(answer) = &answer {
            self.warnings.extend(journal::warning(answer).into_iter().chain(work::warning(answer)));
            self.warnings.extend(self.deletions.note(request, answer));
        }
        answer.iter().for_each(|answer| self.logout.note(answer));
        match (step.role, answer) {
            (ReplyUse::Aside | ReplyUse::Part | ReplyUse::Bulk(_) | ReplyUse::Looks(_), _) => None,
            (_, Err(error)) => Some(Err(error)),
            (ReplyUse::Answer, Ok(answer)) => Some(self.reply(request, &answer)),
            (ReplyUse::Prerequisite, Ok(answer)) => lock::required(&answer).err().map(Err),
        }
    }

    fn reply(&mut self, request: &Request, answer: &Answer) -> Result<Reply, Error> {
        let reply = match request {
            Request::Read { is_users, timeout, .. } if !command::is_supervised(*is_users, *timeout) => {
                Reply::Output(answer.output())
            }
            Request::Read { .. } | Request::Run(_) => command::reply(answer)?,
            Request::Inspect(queries) => inspect::reply(queries, answer)?,
            Request::ReadSecretFiles => {
                let versions = secret_files::read_answer(answer)?;
                self.warnings.extend(versions.damage.clone());
                Reply::SecretFiles(versions)
            }
            Request::Lock => lock::reply(answer)?,
            _ => answer.verdict(),
        };
        match (request, &reply) {
            (Request::Lock, Reply::Done) => self.wants_lock = true,
            (Request::File(action), Reply::Done) => self.notes.has_journal |= action.undo.is_some(),
            (Request::LogWritten(_, written), Reply::Done) => self.notes.has_journal |= written.has_changes(),
            (Request::Run(command), Reply::Output(_)) => self.notes.add_command(command),
            _ => {}
        }
        Ok(reply)
    }

    pub(super) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }
}
