//! The calls that an exchange's requests come to.

use super::call::ShellCall;
use super::library::Module;
use super::schedule::{Lane, ReplyUse, ScheduledCall};
use super::{Command, FileAction, Identity, Job, Record, Request, ShellSession, command, files, inspect, state};

/// The steps so far, and the request that new ones serve.
struct Schedule {
    list: Vec<ScheduledCall>,
    slot: usize,
    /// The identity whose shell can reach the state folder.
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
    pub(super) fn steps(&mut self, requests: &[(Identity, Request)]) -> Vec<ScheduledCall> {
        let mut steps = Schedule { list: Vec::new(), slot: 0, owner: self.place().identity.clone() };
        self.add_lock(&mut steps, requests);
        for (slot, (identity, request)) in requests.iter().enumerate() {
            steps.slot = slot;
            // Notes ride with a request that goes to that shell anyway.
            if *identity == steps.owner
                && matches!(request, Request::Read { .. } | Request::Inspect(_) | Request::Run(_))
                && let Some(call) = self.notes.take_commands()
            {
                steps.for_state(ReplyUse::Aside, call);
            }
            for (guard, call) in self.guard.iter_mut().flat_map(|guard| guard.precautions(request)) {
                steps.add(ReplyUse::Prerequisite, &guard, Lane::Shell, call);
            }
            self.add_request(&mut steps, identity, request);
        }
        steps.list
    }

    /// Ahead of all else, so that no change starts without it.
    fn add_lock(&mut self, steps: &mut Schedule, requests: &[(Identity, Request)]) {
        if self.pool.holds_lock() {
            return;
        }
        let asked = requests.iter().position(|(_, request)| matches!(request, Request::Lock));
        let needed = requests.iter().position(|(_, request)| self.wants_lock && request.is_change());
        if let Some(slot) = asked.or(needed) {
            steps.slot = slot;
            let role = if asked.is_some() { ReplyUse::Answer } else { ReplyUse::Prerequisite };
            steps.add(role, &steps.owner.clone(), Lane::LockShell, state::lock_call());
        }
    }

    fn add_request(&mut self, steps: &mut Schedule, identity: &Identity, request: &Request) {
        match request {
            Request::Read { script, is_users, timeout } => {
                steps.answer(identity, command::read_call(script, *is_users, *timeout))
            }
            Request::Inspect(queries) if steps.ends_in_huge_upload() => {
                steps.answer(identity, inspect::call(queries).hashing_faster());
            }
            Request::Inspect(queries) => steps.answer(identity, inspect::call(queries)),
            Request::Run(command @ Command { job: Some(job), .. }) => self.add_job(steps, identity, command, job),
            Request::Run(command) => steps.answer(identity, command::run_call(command)),
            Request::File(action) => self.add_file_action(steps, identity, action),
            Request::Revert(path, reversal) => steps.answer(identity, files::reversal_call(path, reversal)),
            Request::Fetch { path, to } => {
                let call = ShellCall::new(Module::Inspect, "_fetch").path(&inspect::normal(path)).change();
                steps.add(ReplyUse::Answer, identity, Lane::Download(to.clone()), call);
            }
            Request::ReadRecords => steps.for_state(ReplyUse::Answer, state::read_call()),
            Request::Lock => {}
            Request::WriteRecords(records) => steps.for_state(ReplyUse::Answer, state::write_call(records)),
            Request::DeleteRecords(records) => self.add_deletion(steps, records),
        }
    }

    /// Jobs go last, since a handler that is still owed needs its own.
    fn add_deletion(&mut self, steps: &mut Schedule, records: &[Record]) {
        let others: Vec<_> = records.iter().filter(|record| record.as_job().is_none()).collect();
        let keys: Vec<_> = records.iter().filter_map(Record::as_job).map(|job| &job.key).collect();
        if keys.is_empty() {
            return steps.for_state(ReplyUse::Answer, state::delete_call(&others));
        } else if !others.is_empty() {
            steps.for_state(ReplyUse::Prerequisite, state::delete_call(&others));
        }
        for (key, guest) in keys.iter().filter_map(|key| self.guest_jobs.remove_entry(*key)) {
            if !self.orphaned_jobs.remove(&key) {
                // Before the listing goes, so that no job is ever left unlisted.
                steps.add(ReplyUse::Prerequisite, &guest, Lane::Shell, state::forget_jobs_call(&[&key]).ordered());
            }
        }
        steps.for_state(ReplyUse::Answer, state::forget_jobs_call(&keys));
    }

    fn add_job(&mut self, steps: &mut Schedule, identity: &Identity, command: &Command, job: &Job) {
        let listed =
            self.guest_jobs.get(&job.key).filter(|guest| guest.without_password() != identity.without_password());
        let runner = listed.unwrap_or(identity).clone();
        if self.place().is_guest(&runner) {
            steps.for_state(ReplyUse::Prerequisite, state::list_job_call(job, &runner));
            self.guest_jobs.insert(job.key.clone(), runner.clone());
        }
        steps.answer(&runner, state::job_call(command, job, self.cut_job.as_ref() == Some(&job.key)));
    }

    fn add_file_action(&mut self, steps: &mut Schedule, identity: &Identity, action: &FileAction) {
        if self.place().is_guest(identity)
            && let Some(call) = self.notes.introduce(identity)
        {
            steps.for_state(ReplyUse::Aside, call);
        }
        let lane = files::large_content(action).cloned().map_or(Lane::Shell, Lane::Upload);
        steps.add(ReplyUse::Answer, identity, lane, files::call(action));
    }
}
