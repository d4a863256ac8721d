//! One host, as the engine sees it: requests in, replies out.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio::sync::watch;

use super::answer::Answer;
use super::guard::Guard;
use super::journal::{Journal, Notes};
use super::link::{Link, lost};
use super::pool::Pool;
use super::schedule::{Lane, ReplyUse, ScheduledCall, next_wave};
use super::state::{self, JobProgress};
use super::{Account, Command, Error, Identity, Job, Record, Reply, Request, StatePlace, command, inspect, trace};
use crate::connect::{Connector, Target};
use crate::value::Secret;

/// Connects and opens shells on first use, and again after `close` or a lost connection.
pub struct ShellSession {
    pub(super) pool: Pool,
    pub(super) notes: Notes,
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
    is_login_stale: bool,
    warnings: Vec<String>,
}

impl ShellSession {
    /// When `abort` turns true, the running command is ended and every request gives `Aborted`.
    pub fn new(connector: Arc<Connector>, target: Target, place: StatePlace, abort: watch::Receiver<bool>) -> Self {
        Self {
            pool: Pool::new(Link::new(connector, target, place), abort),
            notes: Notes::default(),
            guest_jobs: HashMap::new(),
            orphaned_jobs: HashSet::new(),
            cut_job: None,
            wants_lock: false,
            sudo_password: None,
            guard: None,
            is_login_stale: false,
            warnings: Vec::new(),
        }
    }

    /// One result for each request, in order. It takes one round trip, unless changes must keep
    /// their order across shells.
    pub async fn exchange(&mut self, requests: Vec<(Identity, Request)>) -> Vec<Result<Reply, Error>> {
        if let Err(error) = self.arm_guard(&requests).await {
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
        let steps = self.steps(&requests);
        let mut results: Vec<_> = requests.iter().map(|_| None).collect();
        let (mut rest, mut is_halted, mut fatal) = (steps.as_slice(), false, None);
        while fatal.is_none() && !rest.is_empty() {
            let wave = next_wave(&mut rest, |step| is_halted && step.call.is_change);
            if wave.is_empty() {
                break;
            }
            for (step, answer) in self.pool.send(&wave).await {
                let has_failed = !answer.as_ref().is_ok_and(|answer| answer.status() == 0);
                is_halted |=
                    has_failed && step.role != ReplyUse::Aside && (step.call.is_change || step.lane == Lane::LockShell);
                if let Err(error @ (Error::Unreachable(_) | Error::Lost(_) | Error::Aborted)) = &answer {
                    fatal = Some(error.clone());
                }
                if let (ReplyUse::Answer, Request::Run(Command { job: Some(job), .. })) =
                    (step.role, &requests[step.slot].1)
                {
                    match &answer {
                        Ok(_) => self.cut_job = None,
                        Err(_) if self.pool.broke_in_job => self.cut_job = Some(job.key.clone()),
                        Err(_) => {}
                    }
                }
                let result = self.conclude(step, &requests[step.slot].1, answer).await;
                results[step.slot] = results[step.slot].take().or(result);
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
            .zip(&requests)
            .map(|(result, (_, request))| result.unwrap_or_else(|| unsent(request)))
            .collect()
    }

    /// Each is known once a shell of that identity has answered, and kept across `close`.
    pub fn accounts(&self) -> &HashMap<Identity, Account> {
        &self.pool.accounts
    }

    pub fn round_trips(&self) -> u32 {
        self.pool.link.round_trips()
    }

    pub fn is_open(&self) -> bool {
        self.pool.link.connection.is_some()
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
        if self.is_open()
            && let Some(call) = self.notes.take_commands()
        {
            let _ = self.pool.ask(self.place().identity.clone(), call).await;
        }
        self.wants_lock = false;
        self.pool.close().await;
    }

    /// The journal of the last run that changed files. It has no entries if there was none.
    pub async fn last_journal(&mut self) -> Result<Journal, Error> {
        let (mut journal, owner) = (Journal::default(), self.place().identity.clone());
        journal.add(&owner, &self.pool.ask(owner.clone(), journal.read_call()).await?)?;
        for guest in journal.guests.clone() {
            let guest = self.with_password(guest);
            journal.add(&guest, &self.pool.ask(guest.clone(), journal.read_call()).await?)?;
        }
        Ok(journal)
    }

    pub async fn mark_undone(&mut self, journal: &Journal, numbers: Vec<u64>) -> Result<(), Error> {
        let answer = self.pool.ask(self.place().identity.clone(), journal.undone_call(numbers)).await?;
        if answer.status() == 0 { Ok(()) } else { Err(Error::Host(answer.complaint())) }
    }

    pub(super) fn place(&self) -> &StatePlace {
        &self.pool.link.place
    }

    /// For an identity that was read from the host. sudo asks for the login's password, whatever the user.
    fn with_password(&self, identity: Identity) -> Identity {
        let Identity::Sudo { user, .. } = identity else { return identity };
        let known = self.pool.accounts.keys().chain([&self.place().identity]).find_map(|known| match known {
            Identity::Sudo { password, .. } => password.clone(),
            _ => None,
        });
        Identity::Sudo { user, password: known.or_else(|| self.sudo_password.clone()) }
    }

    /// The request's result, if `step` decides it.
    async fn conclude(
        &mut self,
        step: &ScheduledCall,
        request: &Request,
        answer: Result<Answer, Error>,
    ) -> Option<Result<Reply, Error>> {
        if answer.as_ref().is_ok_and(|answer| answer.tagged("unsaved").is_some()) {
            self.warn_of_backups();
        }
        match (step.role, answer) {
            (ReplyUse::Aside, _) => None,
            (_, Err(error)) => Some(Err(error)),
            (ReplyUse::Answer, Ok(answer)) => Some(self.reply(request, &answer).await),
            (ReplyUse::Prerequisite, Ok(answer)) => match state::lock_reply(&answer) {
                Reply::Done | Reply::NotRun => None,
                Reply::Held(holder) => Some(Err(Error::Displaced(format!(
                    "while the connection was down, another run took the lock: {holder}; try again when it has ended"
                )))),
                _ => Some(Err(Error::Host(answer.complaint()))),
            },
        }
    }

    async fn reply(&mut self, request: &Request, answer: &Answer) -> Result<Reply, Error> {
        let reply = match request {
            Request::Read { is_users, timeout, .. } if !command::is_supervised(*is_users, *timeout) => {
                Reply::Output(answer.output())
            }
            Request::Read { .. } | Request::Run(_) => command::reply(answer)?,
            Request::Inspect(queries) => inspect::reply(queries, answer)?,
            Request::ReadRecords => Reply::Records(self.records(answer).await?),
            Request::Lock if answer.tagged("damaged").is_some() => return Err(Error::Host(answer.complaint())),
            Request::Lock => state::lock_reply(answer),
            _ => answer.verdict(),
        };
        match (request, &reply) {
            (Request::Lock, Reply::Done) => self.wants_lock = true,
            (Request::File(_), Reply::Done) => self.notes.has_journal = true,
            (Request::Run(command), Reply::Output(_)) => self.notes.add_command(command),
            _ => {}
        }
        Ok(reply)
    }

    /// Without the jobs that were listed and never started.
    async fn records(&mut self, answer: &Answer) -> Result<Vec<Record>, Error> {
        let (listed, progress) = state::read_answer(answer)?;
        let (mut records, mut progress) = (Vec::new(), progress.into_iter());
        for mut record in listed {
            if let Record::Job(job) = &mut record {
                let here = progress.next().unwrap_or(JobProgress::New);
                match self.progress_as_guest(job).await.unwrap_or(here) {
                    JobProgress::New => continue,
                    progress => job.is_finished = progress == JobProgress::Over,
                }
            }
            records.push(record);
        }
        Ok(records)
    }

    async fn progress_as_guest(&mut self, job: &mut Job) -> Option<JobProgress> {
        let guest = self.with_password(job.guest.clone()?);
        self.guest_jobs.insert(job.key.clone(), guest.clone());
        Some(match self.pool.ask(guest, state::job_progress_call(&job.key)).await {
            Ok(answer) => answer.tagged("progress").map_or(JobProgress::Running, JobProgress::parse),
            Err(Error::Privilege { is_user_missing: true, .. }) => {
                self.orphaned_jobs.insert(job.key.clone());
                JobProgress::Over
            }
            // If this run cannot become that user yet, attaching will tell.
            Err(error) => {
                job.doubt = Some(error.to_string());
                JobProgress::Running
            }
        })
    }

    fn warn_of_backups(&mut self) {
        let warning = "a backup could not be kept, so `deploy undo` will not restore everything; \
                       check the space and permissions of the host's state_dir";
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }
}
