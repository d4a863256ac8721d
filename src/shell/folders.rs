//! Which user's state folder holds a host's lock, records and journals.
//!
//! Logins that can become root share root's, so that a host has one memory. The default user's own
//! folder is read and locked as well, since runs that become no other user keep their state there.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::answer::Answer;
use super::call::{ShellCall, short_hash};
use super::library::Module;
use super::past_guards::PastGuard;
use super::state::{self, JobProgress};
use super::stored::{decode, encode, is_newer, removal};
use super::{Error, Identity, Job, Record, ShellSession};

const FORMAT: u32 = 1;

#[derive(Default)]
pub(super) struct Folders {
    /// The users whose folders are read besides the default user's.
    pub others: Vec<Identity>,
    /// Those who may be added, as the users that the script becomes.
    pub candidates: Vec<Identity>,
    considered: Vec<Identity>,
    /// Once a lock has been taken, the run's journal and guards must stay in one folder.
    pub is_settled: bool,
    /// Who the default user's folder names as this script's keeper.
    named: Option<Identity>,
    /// By each record's name, the users whose folders have it.
    pub holders: HashMap<String, Vec<Identity>>,
    pub past_guards: Vec<PastGuard>,
}

/// A run that finds nothing to change may never come to the line that becomes root, so its own folder tells it.
#[derive(Serialize, Deserialize)]
struct Keeper {
    script: String,
    keeper: Identity,
}

/// An answer to a call that was sent ahead, to save a round trip.
pub(super) type Early = (Identity, Result<Answer, Error>);

pub(super) fn read_call() -> ShellCall {
    state::read_call().in_own_folder()
}

pub(super) fn list_keepers_call() -> ShellCall {
    ShellCall::new(Module::Keeper, "_list_keepers").in_own_folder()
}

/// Without those that are damaged.
fn keepers(answer: &Answer) -> Result<Vec<Keeper>, Error> {
    let decoded =
        answer.named().filter_map(|(file, part)| match decode(FORMAT, &part.bytes, &String::from_utf8_lossy(file)) {
            Err(_) if !is_newer(FORMAT, &part.bytes) => None,
            keeper => Some(keeper),
        });
    decoded.collect()
}

/// For a script that has a file in `keepers`, and yet no keeper.
fn damaged_keeper_warning(answer: &Answer, script: &str) -> Option<String> {
    let (file, part) = answer.named().find(|(file, _)| file.ends_with(short_hash(script).as_bytes()))?;
    let file = String::from_utf8_lossy(file);
    Some(format!(
        "{file} is damaged, so what earlier runs of {script} owe as another user may stay owed; the next run that \
         changes something as that user mends it, or else run this on the host: {}",
        removal(part, &file)
    ))
}

impl ShellSession {
    /// The script has a call for `identity`. True if the records must be read again, since another user may have some.
    pub fn expect_user(&mut self, identity: &Identity) -> bool {
        if self.folders.considered.contains(identity) {
            return false;
        }
        self.folders.considered.push(identity.clone());
        let Some(root) = identity.as_root().filter(|_| self.may_have_keeper()) else { return false };
        let before = self.folders.candidates.len();
        for candidate in [root, identity.clone()] {
            if !self.reads_folder_of(&candidate) && !self.folders.candidates.contains(&candidate) {
                self.folders.candidates.push(candidate);
            }
        }
        self.folders.candidates.len() > before
    }

    pub fn expects(&self, identity: &Identity) -> bool {
        self.folders.considered.contains(identity)
    }

    /// A `state_dir` says where the state is, and nobody outranks root.
    fn may_have_keeper(&self) -> bool {
        let is_root = |identity| self.is_root(identity);
        self.place().dir.is_none() && !self.folders.others.iter().chain([&self.place().identity]).any(is_root)
    }

    fn is_root(&self, identity: &Identity) -> bool {
        self.pool.accounts.get(identity).map_or(identity.user() == Some("root"), |account| account.uid == 0)
    }

    fn reads_folder_of(&self, identity: &Identity) -> bool {
        self.folders.others.iter().chain([&self.place().identity]).any(|known| known.is_same_user(identity))
    }

    pub fn keeper(&self) -> &Identity {
        &self.pool.link.keeper
    }

    /// The keeper that a later run would choose, which is this one's unless it came too late.
    fn best_keeper(&self) -> Option<&Identity> {
        self.folders.others.iter().find(|other| self.is_root(other)).or(self.folders.others.first())
    }

    /// The users whose locks a change needs. The keeper is first, since it sees the most of a run that is in the way.
    pub(super) fn lock_owners(&self) -> Vec<Identity> {
        self.best_keeper().into_iter().chain([&self.place().identity]).cloned().collect()
    }

    /// Unless the default user's folder names it already.
    pub(super) fn name_keeper_call(&mut self) -> Option<ShellCall> {
        let keeper = self.best_keeper()?.without_password();
        (self.folders.named.replace(keeper.clone()).as_ref() != Some(&keeper)).then(|| {
            let record = encode(FORMAT, Keeper { script: self.script.file_name().to_owned(), keeper });
            ShellCall::new(Module::Keeper, "_name_keeper")
                .args([short_hash(self.script.file_name()), record])
                .in_own_folder()
        })
    }

    /// Tries the candidates in turn, and gives their answers to `call`. `early` has some already.
    pub(super) async fn admit_candidates(&mut self, call: &ShellCall, early: &mut Vec<Early>) -> Result<(), Error> {
        for candidate in self.folders.candidates.clone() {
            if !self.may_have_keeper() || self.reads_folder_of(&candidate) {
                continue;
            }
            let answer = match self.answer_of(&candidate, call, early).await {
                // Whatever needs that user will say why it cannot be had.
                Err(Error::Privilege { .. }) => continue,
                answer => answer?,
            };
            let uid = |identity| self.pool.accounts.get(identity).map(|account| account.uid);
            if uid(&candidate) != uid(&self.place().identity) {
                self.folders.others.push(candidate.clone());
                early.push((candidate, Ok(answer)));
            }
        }
        self.folders.candidates.clear();
        if let Some(keeper) = self.best_keeper().filter(|_| !self.folders.is_settled) {
            self.pool.change_keeper(keeper.clone());
        }
        Ok(())
    }

    async fn answer_of(&mut self, user: &Identity, call: &ShellCall, early: &mut Vec<Early>) -> Result<Answer, Error> {
        match early.iter().position(|(asked, _)| asked == user) {
            Some(place) => early.remove(place).1,
            None => self.pool.ask(user.clone(), call.clone()).await,
        }
    }

    /// The records of all folders. `early` starts with the default user's keepers, and then its records.
    pub(super) async fn records(&mut self, mut early: Vec<Early>) -> Result<Vec<Record>, Error> {
        let own = self.place().identity.clone();
        let (mut named, mut has_root_state, mut damage) = (None, false, None);
        if self.place().dir.is_none() {
            let answer = self.answer_of(&own, &list_keepers_call(), &mut early).await?;
            named = keepers(&answer)?.into_iter().find(|it| it.script == self.script.file_name()).map(|it| it.keeper);
            damage = damaged_keeper_warning(&answer, self.script.file_name()).filter(|_| named.is_none());
            has_root_state = answer.tagged("root").is_some();
        }
        // Another login may have left a debt with root, by a line that this run never comes to.
        if has_root_state && named.is_none() && self.may_have_keeper() && self.folders.candidates.is_empty() {
            let ways = self.ways_to_root.take().map(|find| find()).unwrap_or_default();
            self.folders.candidates = ways.into_iter().map(|way| self.with_password(way)).collect();
        }
        if let Some(keeper) = named.clone().filter(|_| self.folders.named.is_none()) {
            self.folders.candidates.insert(0, self.with_password(keeper));
        }
        let is_first_look = std::mem::replace(&mut self.folders.named, named.clone()).is_none();
        self.admit_candidates(&read_call(), &mut early).await?;
        if let Some(warning) = damage.filter(|_| self.folders.others.is_empty()) {
            self.warn(warning);
        }
        if let Some(keeper) = named.filter(|it| is_first_look && self.may_have_keeper() && !self.reads_folder_of(it)) {
            let file = format!("keepers/{}", short_hash(self.script.file_name()));
            self.warn(format!(
                "earlier runs of {} kept their state by {keeper}, which this run cannot use, so what they owe stays \
                 owed; if that needs a password, pass --ask-sudo-password, and if it is gone for good, remove {file} \
                 from the login's state folder",
                self.script.file_name()
            ));
        }
        let mut records = Vec::new();
        self.folders.holders.clear();
        for holder in [self.folders.others.clone(), vec![own]].concat() {
            let answer = self.answer_of(&holder, &read_call(), &mut early).await?;
            for record in self.records_of(&holder, &answer).await? {
                let holders = self.folders.holders.entry(record.name()).or_default();
                records.extend(holders.is_empty().then_some(record));
                holders.push(holder.clone());
            }
        }
        Ok(records)
    }

    /// Without the jobs that were listed and never started.
    async fn records_of(&mut self, holder: &Identity, answer: &Answer) -> Result<Vec<Record>, Error> {
        let (listed, progress) = state::read_answer(answer)?;
        self.has_awaited_watchdog |= answer.tagged("waiting").is_some();
        Box::pin(self.note_past_guards(holder, answer)).await?;
        let (mut records, mut progress) = (Vec::new(), progress.into_iter());
        for mut record in listed {
            if let Record::Job(job) = &mut record {
                let here = progress.next().unwrap_or(JobProgress::New);
                match self.progress_as_guest(holder, job).await.unwrap_or(here) {
                    JobProgress::New => continue,
                    JobProgress::Running => {}
                    JobProgress::Over(code) => (job.is_finished, job.exit_code) = (true, code),
                }
            }
            records.push(record);
        }
        Ok(records)
    }

    async fn progress_as_guest(&mut self, holder: &Identity, job: &mut Job) -> Option<JobProgress> {
        let guest = self.reach(holder, job.guest.clone()?);
        self.guest_jobs.insert(job.key.clone(), guest.clone());
        Some(match self.pool.ask(guest, state::job_progress_call(&job.key).in_guest_folder()).await {
            Ok(answer) => answer.tagged("progress").map_or(JobProgress::Running, JobProgress::parse),
            Err(Error::Privilege { is_user_missing: true, .. }) => {
                self.orphaned_jobs.insert(job.key.clone());
                JobProgress::Over(None)
            }
            // If this run cannot become that user yet, attaching will tell.
            Err(error) => {
                job.doubt = Some(error.to_string());
                JobProgress::Running
            }
        })
    }

    /// How the keeper's folder names a guest. Another login may read it, so the login goes by its name.
    pub(super) fn stored_guest(&self, guest: &Identity) -> Identity {
        match (guest, self.pool.accounts.get(guest)) {
            (Identity::Login, Some(account)) => Identity::Su { user: account.user.clone() },
            _ => guest.clone(),
        }
    }

    /// How this run becomes a guest that `holder`'s folder names, since another login may have had another method.
    pub(super) fn reach(&self, holder: &Identity, guest: Identity) -> Identity {
        let login = self.pool.accounts.get(&Identity::Login);
        let Some(user) = guest.user() else { return guest };
        match holder {
            _ if login.is_some_and(|login| login.user == user) => Identity::Login,
            Identity::Sudo { .. } | Identity::Doas { .. } => holder.with_user(user),
            _ if matches!(guest, Identity::Doas { .. }) && self.is_root(&Identity::Login) => {
                Identity::Su { user: user.to_owned() }
            }
            _ => self.with_password(guest),
        }
    }

    /// For an identity that was read from the host. sudo asks for the login's password, whatever the user.
    fn with_password(&self, identity: Identity) -> Identity {
        let Identity::Sudo { user, .. } = identity else { return identity };
        let known = self.pool.accounts.keys().chain(&self.folders.considered).find_map(|known| match known {
            Identity::Sudo { password, .. } => password.clone(),
            _ => None,
        });
        Identity::Sudo { user, password: known.or_else(|| self.sudo_password.clone()) }
    }

    /// For a command without a script: the keepers that the default user's folder names, and the ways to root if root
    /// has a folder.
    pub(super) async fn possible_keepers(&mut self) -> Result<(Vec<Identity>, Vec<Identity>), Error> {
        if !self.may_have_keeper() {
            return Ok(Default::default());
        }
        let answer = self.pool.ask(self.place().identity.clone(), list_keepers_call()).await?;
        let named = keepers(&answer)?.into_iter().map(|it| self.with_password(it.keeper));
        let root = || "root".to_owned();
        let ways = [Identity::Sudo { user: root(), password: None }, Identity::Doas { user: root() }];
        let ways = ways.into_iter().filter(|_| answer.tagged("root").is_some()).map(|it| self.with_password(it));
        Ok((named.collect(), ways.collect()))
    }

    /// The answer to `call` from each folder that may have runs, of any script.
    pub(super) async fn ask_every_keeper(&mut self, call: &ShellCall) -> Result<Vec<(Identity, Answer)>, Error> {
        let (own, mut early) = (self.place().identity.clone(), Vec::new());
        let answer = self.pool.ask(own.clone(), call.clone()).await?;
        let (named, ways_to_root) = self.possible_keepers().await?;
        self.folders.candidates.extend(named.iter().cloned().chain(ways_to_root));
        self.admit_candidates(call, &mut early).await?;
        if let Some(keeper) = named.iter().find(|it| self.may_have_keeper() && !self.reads_folder_of(it)) {
            return Err(Error::Host(format!(
                "earlier runs kept their state by {keeper}, which cannot be used now; if that needs a password, pass \
                 --ask-sudo-password, and if it is gone for good, remove keepers/ from the login's state folder"
            )));
        }
        let mut answers = Vec::new();
        for other in self.folders.others.clone() {
            answers.push((other.clone(), self.answer_of(&other, call, &mut early).await?));
        }
        answers.push((own, answer));
        Ok(answers)
    }
}
