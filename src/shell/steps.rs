//! The calls that an exchange's requests come to.

use std::sync::Arc;

use super::bulk::Bulk;
use super::call::ShellCall;
use super::library::Module;
use super::logout::Logout;
use super::schedule::{Lane, ReplyUse, Requests, ScheduledCall};
use super::{
    Command, FileAction, Identity, Job, Record, Request, ShellSession, command, files, folders, inspect, journal, lock,
    secret_files, state, work,
};

/// The steps so far, and the request that new ones serve.
struct Schedule {
    list: Vec<ScheduledCall>,
    slot: usize,
    /// The user who keeps the state.
    owner: Identity,
}

impl Schedule {
    fn add(&mut self, role: ReplyUse, identity: &Identity, lane: Lane, call: ShellCall) {
        self.list.push(ScheduledCall { slot: self.slot, identity: identity.clone(), lane, call, role });
    }

    fn answer(&mut self, identity: &Identity, call: ShellCall) {
        self.add(ReplyUse::Answer, identity, Lane::Shell, call);
    }

    fn ends_in_huge_upload(&self) -> bool {
        let last = self.list.iter().rfind(|step| step.role == ReplyUse::Answer);
        matches!(last, Some(ScheduledCall { lane: Lane::Upload(content), .. }) if files::is_huge(content))
    }

    fn for_state(&mut self, role: ReplyUse, call: ShellCall) {
        self.add(role, &self.owner.clone(), Lane::Shell, call);
    }
}

impl ShellSession {
    pub(super) fn steps<'a>(&mut self, requests: &'a Arc<Requests>) -> (Vec<ScheduledCall>, Vec<Bulk<'a>>) {
        let mut bulks = Vec::<Bulk>::new();
        let mut steps = Schedule { list: Vec::new(), slot: 0, owner: self.keeper().clone() };
        self.add_lock(&mut steps, requests);
        for (slot, (identity, request)) in requests.iter().enumerate() {
            steps.slot = slot;
            self.history.note_request(request);
            if bulks.last().is_some_and(|bulk| bulk.slots.contains(&slot)) {
                continue;
            }
            // A guard copies each path just before its change.
            let may_be_bulk = self.guard.is_none();
            if let Some(bulk) = may_be_bulk.then(|| Bulk::starting_at(requests, slot, self.replaces_in_bulk)).flatten()
            {
                self.add_bulk(&mut steps, requests, &bulk, bulks.len());
                bulks.push(bulk);
                continue;
            }
            // Notes ride with a request that goes to that shell anyway.
            if *identity == steps.owner
                && matches!(request, Request::Read { .. } | Request::Inspect(_) | Request::Run(_))
                && let Some(call) = self.notes.take_commands()
            {
                steps.for_state(ReplyUse::Aside, call.fenced());
            }
            for (guard, call) in self.guard.iter_mut().flat_map(|guard| guard.precautions(request)) {
                steps.add(ReplyUse::Prerequisite, &guard, Lane::Shell, call);
            }
            let first = steps.list.len();
            self.add_request(&mut steps, identity, request);
            for step in steps.list[first..].iter_mut().filter(|_| !request.only_reads()) {
                step.call = std::mem::take(&mut step.call).fenced();
            }
        }
        (steps.list, bulks)
    }

    fn add_bulk(&mut self, steps: &mut Schedule, requests: &Arc<Requests>, bulk: &Bulk, index: usize) {
        let identity = &requests[bulk.slots.start].0;
        if bulk.is_logged() {
            self.introduce(steps, identity);
        }
        steps.add(ReplyUse::Bulk(index), identity, Lane::Shell, bulk.call(requests.clone()));
        if let Some(call) = bulk.look_call(requests.clone()) {
            steps.add(ReplyUse::Looks(index), identity, Lane::Shell, call);
        }
    }

    /// Ahead of all else, so that no change starts without it.
    fn add_lock(&mut self, steps: &mut Schedule, requests: &[(Identity, Request)]) {
        let asked = requests.iter().position(|(_, request)| matches!(request, Request::Lock));
        let needed = requests.iter().position(|(_, request)| self.wants_lock && request.is_change());
        let Some(slot) = asked.or(needed) else { return };
        (steps.slot, self.folders.is_settled) = (slot, true);
        let role = if asked.is_some() { ReplyUse::Answer } else { ReplyUse::Prerequisite };
        for owner in &self.lock_owners() {
            if !self.pool.leases.holds(owner) {
                // Once a lock has been taken, what travels beside this would find it lapsed.
                let call = if self.pool.leases.has_taken(owner) { lock::call().ordered() } else { lock::call() };
                let call = if *owner == steps.owner { self.history.with_start(call) } else { call };
                steps.add(role, owner, Lane::LockShell, call);
            }
        }
        if let Some(call) = self.name_keeper_call() {
            steps.add(ReplyUse::Aside, &self.place().identity, Lane::Shell, call.fenced());
        }
    }

    /// The likeliest new keeper is asked at once.
    fn add_record_reads(&self, steps: &mut Schedule) {
        let own = &self.place().identity;
        steps.add(ReplyUse::Aside, own, Lane::Shell, Logout::report_call());
        if self.place().dir.is_none() {
            steps.add(ReplyUse::Part, own, Lane::Shell, folders::list_keepers_call());
        }
        for holder in [own].into_iter().chain(&self.folders.others).chain(self.folders.candidates.first()) {
            steps.add(ReplyUse::Part, holder, Lane::Shell, folders::read_call());
        }
    }

    fn add_request(&mut self, steps: &mut Schedule, identity: &Identity, request: &Request) {
        match request {
            Request::Read { script, is_users, timeout, .. } => {
                steps.answer(identity, command::read_call(script, *is_users, *timeout))
            }
            Request::Inspect(queries) if steps.ends_in_huge_upload() => {
                steps.answer(identity, inspect::call(queries).hashing_faster());
            }
            Request::Inspect(queries) => steps.answer(identity, inspect::call(queries)),
            Request::Run(command) if let Some(job) = &command.job => self.add_job(steps, identity, command, job),
            Request::Check(script) => steps.answer(identity, command::read_call(script, false, None).change()),
            Request::Run(command) => steps.answer(identity, command::run_call(command)),
            Request::File(action) => self.add_file_action(steps, identity, action),
            Request::Revert(path, reversal) => steps.answer(identity, files::reversal_call(path, reversal)),
            Request::BackUp(writes) => {
                steps.for_state(ReplyUse::Prerequisite, writes.begin_call());
                steps.answer(identity, writes.backup_call());
            }
            Request::LogWritten(writer, written) => {
                if written.has_changes() {
                    self.introduce(steps, writer);
                }
                steps.add(ReplyUse::Prerequisite, writer, Lane::Shell, written.clone().log_call());
                steps.for_state(ReplyUse::Answer, written.end_call());
            }
            Request::LogIrreversible(label) => steps.for_state(ReplyUse::Answer, journal::irreversible_call(label)),
            Request::Fetch { path, to, is_private } => {
                let call = ShellCall::new(Module::Inspect, "_fetch").change();
                let call = inspect::normal(path).ancestors().fold(call, ShellCall::path);
                steps.add(ReplyUse::Answer, identity, Lane::Download { to: to.clone(), is_private: *is_private }, call);
            }
            Request::ReadRecords => self.add_record_reads(steps),
            Request::ReadSecretFiles => steps.answer(identity, secret_files::read_call()),
            Request::ListSecretFiles(versions) => {
                // A later script may act as this user alone.
                if self.pool.link.is_guest(identity) {
                    steps.add(ReplyUse::Aside, identity, Lane::Shell, secret_files::write_call(versions).ordered());
                }
                steps.for_state(ReplyUse::Answer, secret_files::write_call(versions).change());
            }
            Request::Lock => {}
            Request::WriteRecords(records) => steps.for_state(ReplyUse::Answer, state::write_call(records)),
            Request::DeleteRecords(records) => self.add_deletion(steps, records),
        }
    }

    /// From each folder that has them. This run's own are in the keeper's, which answers last.
    fn add_deletion(&mut self, steps: &mut Schedule, records: &[Record]) {
        let keeper = steps.owner.clone();
        for record in records {
            if let Record::Work { user, paths } = record {
                steps.add(ReplyUse::Aside, &self.reach(&keeper, user.clone()), Lane::Shell, work::remove_call(paths));
            }
        }
        let holders = self.folders.others.iter().chain([&self.place().identity]).filter(|holder| **holder != keeper);
        for holder in Vec::from_iter(holders.cloned()) {
            let is_there = |record: &&Record| {
                self.folders.holders.get(&record.name()).is_some_and(|holders| holders.contains(&holder))
            };
            let there = Vec::from_iter(records.iter().filter(is_there));
            if !there.is_empty() {
                self.add_deletion_from(steps, &holder, &there, ReplyUse::Prerequisite);
            }
        }
        self.add_deletion_from(steps, &keeper, &Vec::from_iter(records), ReplyUse::Answer);
        records.iter().for_each(|record| drop(self.folders.holders.remove(&record.name())));
    }

    /// Jobs go last, since a handler that is still owed needs its own.
    fn add_deletion_from(&mut self, steps: &mut Schedule, holder: &Identity, records: &[&Record], last: ReplyUse) {
        let others: Vec<_> = records.iter().copied().filter(|record| record.as_job().is_none()).collect();
        let keys: Vec<_> = records.iter().filter_map(|record| record.as_job()).map(|job| &job.key).collect();
        if keys.is_empty() {
            return steps.add(last, holder, Lane::Shell, state::delete_call(&others).in_own_folder());
        } else if !others.is_empty() {
            steps.add(ReplyUse::Prerequisite, holder, Lane::Shell, state::delete_call(&others).in_own_folder());
        }
        for (key, guest) in keys.iter().filter_map(|key| self.guest_jobs.remove_entry(*key)) {
            if !self.orphaned_jobs.remove(&key) {
                // Before the listing goes, so that no job is ever left unlisted.
                let call = state::forget_jobs_call(&[&key]).in_guest_folder().ordered();
                steps.add(ReplyUse::Prerequisite, &guest, Lane::Shell, call);
            }
        }
        steps.add(last, holder, Lane::Shell, state::forget_jobs_call(&keys).in_own_folder());
    }

    /// A job that an earlier run started is joined where it is, whoever would run it now.
    fn add_job(&mut self, steps: &mut Schedule, identity: &Identity, command: &Command, job: &Job) {
        let call = state::job_call(command, job, self.cut_job.as_ref() == Some(&job.key));
        let holder = self.folders.holders.get(&Record::Job(job.clone()).name()).and_then(|holders| holders.first());
        let guest = self.guest_jobs.get(&job.key).map(|it| if it.is_same_user(identity) { identity } else { it });
        match (holder, guest) {
            (Some(_), Some(guest)) => steps.answer(guest, call.in_guest_folder()),
            (Some(holder), None) => steps.answer(holder, call.in_own_folder()),
            (None, None) if !self.pool.link.is_guest(identity) => steps.answer(identity, call),
            (None, guest) => {
                let guest = guest.unwrap_or(identity).clone();
                steps.for_state(ReplyUse::Prerequisite, state::list_job_call(job, &self.stored_guest(&guest)));
                steps.answer(&guest, call.in_guest_folder());
                self.guest_jobs.insert(job.key.clone(), guest);
            }
        }
    }

    /// Tells the run's log of a guest that keeps one too.
    fn introduce(&mut self, steps: &mut Schedule, identity: &Identity) {
        if self.pool.link.is_guest(identity)
            && let Some(call) = self.notes.introduce(&self.stored_guest(identity))
        {
            steps.for_state(ReplyUse::Aside, call);
        }
    }

    fn add_file_action(&mut self, steps: &mut Schedule, identity: &Identity, action: &FileAction) {
        if action.undo.is_some() {
            self.introduce(steps, identity);
        }
        let lane = files::large_content(action).cloned().map_or(Lane::Shell, Lane::Upload);
        steps.add(ReplyUse::Answer, identity, lane, files::call(action));
    }
}
