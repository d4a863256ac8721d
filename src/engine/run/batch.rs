//! Consecutive file changes travel together. Each is planned on what the ones before will leave,
//! the host checks each and stops at the first failure, and each is then verified on its own.

use std::sync::Arc;

use super::debts::take_lock;
use super::outcome::Outcome;
use super::reply::{Trouble, unsent};
use super::request_batch::{Item, RequestBatch};
use super::step::{Acting, Worker};
use super::verify::look_back;
use crate::engine::Stop;
use crate::engine::decide::{Decision, Verdict, decide};
use crate::engine::facts::Stale;
use crate::engine::observer::Ahead;
use crate::engine::planned_state::PlannedState;
use crate::engine::session::Replies;
use crate::engine::task::Task;
use crate::engine::work::{Action, ChangeSet};
use crate::script::api::Step;

/// Bounds how much is under way when the user interrupts.
const MOST_TASKS: usize = 128;
const MOST_BYTES: u64 = 8 << 20;

struct Member<'a> {
    task: &'a Task,
    step: &'a Step,
    decision: Decision,
}

enum Fate {
    Settled(Outcome),
    /// It met a conflict, or was not started. With what it had done by then.
    Open(Outcome),
}

impl Member<'_> {
    fn work(&self) -> Option<&ChangeSet> {
        if let Ok(Verdict::Act(work)) = &self.decision.verdict { Some(work) } else { None }
    }
}

impl Worker<'_> {
    /// Outcomes for the first few tasks; none if the first is better done alone.
    pub async fn batch(&mut self, tasks: &[Arc<Task>]) -> Vec<Outcome> {
        let Some((first, later)) = tasks.split_first() else { return Vec::new() };
        let Some(step) = self.plain_step(first) else { return Vec::new() };
        let ahead = Ahead { task: first, steps: &[], tasks: later, until_command: true };
        let ready = match self.observer.decide(&PlannedState::default(), step, ahead).await {
            Ok((Decision { verdict: Ok(Verdict::Act(work)), .. }, _)) if !work.runs_commands() => {
                take_lock(&mut self.observer).await
            }
            Ok((Decision { verdict: Ok(Verdict::Right(reason)), read, .. }, noticed)) if self.has_no_jobs() => {
                self.secret_files.note(first, &read);
                return vec![Outcome { guarded: noticed.volatile, ..Outcome::idle(&reason) }];
            }
            Ok(_) => return Vec::new(),
            Err(stop) => Err(stop),
        };
        if let Err(stop) = ready {
            return vec![Outcome::stopped(stop)];
        }
        let members = self.gather(tasks);
        if members.len() < 2 {
            return Vec::new();
        }
        self.send_together(&members, tasks.get(members.len()..).unwrap_or_default()).await
    }

    fn has_no_jobs(&self) -> bool {
        self.observer.session.state.as_ref().is_none_or(|state| state.jobs.is_empty())
    }

    /// The step of a task whose outcome needs no more than the one rule.
    fn plain_step<'a>(&self, task: &'a Task) -> Option<&'a Step> {
        let call = &task.call;
        let judged =
            call.changed_if.is_some() || call.until.is_some() || !call.watch.is_empty() || call.refresh.is_some();
        call.step
            .as_ref()
            .ok()
            .filter(|_| !judged && task.options.retries.is_none() && task.is_local(&self.observer.session.host))
    }

    /// Ends with a member that acts.
    fn gather<'a>(&mut self, tasks: &'a [Arc<Task>]) -> Vec<Member<'a>> {
        let (mut members, mut state, mut bytes) = (Vec::new(), PlannedState::default(), 0);
        for task in tasks.iter().take(if self.has_no_jobs() { MOST_TASKS } else { 0 }) {
            let Some(step) = self.plain_step(task) else { break };
            let mut view = self.observer.view(&state, &task.options.context);
            let decision = decide(&mut view, task, step);
            if !view.pending.is_empty() || view.doubt.is_some() || view.volatile || bytes > MOST_BYTES {
                break;
            }
            match &decision.verdict {
                Ok(Verdict::Right(_)) => {}
                Ok(Verdict::Act(work)) if travels_well(work) && self.plan_check.permit(task, false).is_ok() => {
                    state.add(work, &task.options.context.identity, &task.origin, false);
                    bytes += written_bytes(work);
                }
                _ => break,
            }
            self.secret_files.note(task, &decision.read);
            members.push(Member { task, step, decision });
        }
        members.truncate(members.iter().rposition(|member| member.work().is_some()).map_or(0, |last| last + 1));
        members
    }

    async fn send_together(&mut self, members: &[Member<'_>], later: &[Arc<Task>]) -> Vec<Outcome> {
        let (mut requests, mut batches, mut stale) = (Vec::new(), Vec::new(), Stale::default());
        for member in members {
            let mut request_batch = RequestBatch::default();
            if let Some(work) = member.work() {
                self.add_debt(&mut request_batch, member.task);
                work.actions.iter().for_each(|action| request_batch.add_action(member.task, action, self.secret_files));
                request_batch.add_read_back(member.task, work);
                stale.add(&work.stale);
            }
            requests.append(&mut request_batch.requests);
            batches.push(request_batch.items);
        }
        self.observer.session.expire(&stale, &Stale::default());
        let mut refreshed = Default::default();
        let last = members.last().and_then(|member| acting(member, later));
        let pending = last.map(|last| self.stale_ahead(&last, &mut refreshed)).unwrap_or_default();
        let mut reads = self.observer.session.prepare(self.observer.script, pending);
        requests.append(&mut reads.requests);
        let mut replies = self.observer.session.exchange(requests).await.into_iter();

        let (mut fates, mut halted) = (Vec::new(), false);
        for (member, items) in members.iter().zip(batches) {
            let own_replies = replies.by_ref().take(items.len()).collect();
            fates.push(self.fate(member, items, own_replies, &mut halted));
        }
        let mut outcomes = self.outcomes(members, fates).await;
        if halted {
            self.observer.session.expire_all();
        } else if self.observer.session.absorb(self.observer.script, reads, replies.collect()).is_ok() {
            outcomes.last_mut().into_iter().for_each(|last| last.refreshed.append(&mut refreshed));
        }
        outcomes
    }

    /// `halted` says whether this member, or one before it, was stopped.
    fn fate(&mut self, member: &Member, items: Vec<Item>, replies: Replies, halted: &mut bool) -> Fate {
        let Some(acting) = acting(member, &[]) else {
            return match &member.decision.verdict {
                Ok(Verdict::Right(reason)) if !*halted => Fate::Settled(Outcome::idle(reason)),
                _ => Fate::Open(Outcome::default()),
            };
        };
        let (mut own, mut outcome) = (Outcome::default(), Outcome::default());
        let sent = self.receive(member.task, acting.work, items, replies, &mut own);
        if *halted && !own.executed {
            return Fate::Open(outcome);
        }
        *halted |= sent.is_err();
        let nothing_planned = PlannedState::default();
        let reachable = matches!(sent, Ok(()) | Err(Trouble::Stop(Stop::Failed(_))));
        let second = reachable
            .then(|| look_back(&mut self.observer.view(&nothing_planned, &member.task.options.context), &acting));
        match self.compare(&acting, sent, second, own, &mut outcome) {
            Err(Trouble::Conflict(_)) => Fate::Open(outcome),
            Err(Trouble::Stop(stop)) => Fate::Settled(Outcome { stop: Some(stop), ..outcome }),
            Ok(()) => Fate::Settled(outcome),
        }
    }

    /// One for each of the first few members, with no gap. The rest are planned anew.
    async fn outcomes(&mut self, members: &[Member<'_>], fates: Vec<Fate>) -> Vec<Outcome> {
        let settled = fates.iter().rposition(|fate| matches!(fate, Fate::Settled(_))).map_or(0, |last| last + 1);
        let mut outcomes = Vec::new();
        for (member, fate) in members.iter().zip(fates) {
            match fate {
                Fate::Settled(outcome) => outcomes.push(outcome),
                // Only a lost connection leaves word of a later member, whose outcome is unknown.
                Fate::Open(begun) if outcomes.len() < settled => {
                    outcomes.push(Outcome { stop: Some(unsent()), ..begun })
                }
                Fate::Open(begun) if begun.changed => {
                    self.observer.session.expire_all();
                    outcomes.push(Box::pin(self.carry_on(member.task, &[], begun)).await);
                    break;
                }
                Fate::Open(_) => break,
            }
        }
        outcomes
    }
}

fn acting<'a>(member: &'a Member, tasks: &'a [Arc<Task>]) -> Option<Acting<'a>> {
    let ahead = Ahead { task: member.task, steps: &[], tasks, until_command: true };
    Some(Acting { step: member.step, index: 0, before: &member.decision, work: member.work()?, ahead })
}

/// Only file actions whose whole effect the read-back shows.
fn travels_well(work: &ChangeSet) -> bool {
    work.expectations().next().is_none()
        && work.actions.iter().all(|action| match action {
            Action::File(action) => {
                !action.effects.is_empty()
                    && action.effects.iter().all(|effect| !effect.unknown_below && effect.shared_inode().is_none())
            }
            Action::Run(..) => false,
        })
}

fn written_bytes(work: &ChangeSet) -> u64 {
    work.file_actions().filter_map(|action| action.written()).map(|(_, content)| content.size()).sum()
}
