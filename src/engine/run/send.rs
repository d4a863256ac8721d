//! Sends a step's commands and file actions, with the second observation and whatever else they
//! make stale in the same round trip.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::debts::check_recorded;
use super::outcome::Outcome;
use super::reply::{Trouble, note_reply};
use super::request_batch::{Item, RequestBatch};
use super::step::{Acting, Worker};
use super::{jobs, reboots};
use crate::engine::Stop;
use crate::engine::facts::{PendingReads, Purpose};
use crate::engine::observer::Ahead;
use crate::engine::planned_state::PlannedState;
use crate::engine::session::Replies;
use crate::engine::task::Task;
use crate::engine::work::{Action, ChangeSet};
use crate::script::api::{Fact, Selector};
use crate::shell::{self, FileActionKind, Identity, PathQuery, Reply, Request};

/// How many calls ahead a change reads for. Further ones read for themselves.
const FURTHEST_AHEAD: usize = 200;

impl Worker<'_> {
    pub fn add_debt(&mut self, request_batch: &mut RequestBatch, task: &Task) {
        if let Some(request) = self.debts.as_mut().and_then(|debts| debts.request(self.observer.session, task)) {
            request_batch.requests.push((self.observer.session.identity.clone(), request));
            request_batch.items.push(Item::Debt);
        }
    }

    /// Runs the step, looks again and compares.
    pub async fn act(&mut self, acting: &Acting<'_>, outcome: &mut Outcome) -> Result<(), Trouble> {
        let mut own = Outcome::default();
        let sent = self.send(acting, &mut own).await;
        self.verify(acting, sent, own, outcome).await
    }

    async fn send(&mut self, acting: &Acting<'_>, outcome: &mut Outcome) -> Result<(), Trouble> {
        let (task, work) = (acting.ahead.task, acting.work);
        self.observer.session.expire(&work.stale, &work.unread);
        if work.needs_login && work.runs_commands() {
            self.observer.session.shell.dismiss_guests(&task.options.context.identity).await;
        }
        let mut request_batch = RequestBatch::default();
        self.add_debt(&mut request_batch, task);
        if let Some(mark) = reboots::mark(task, work, &acting.before.read) {
            self.observer.session.state.iter_mut().for_each(|state| state.owed.push(mark.clone()));
            request_batch.requests.push((self.observer.session.identity.clone(), Request::Owe(vec![mark])));
            request_batch.items.push(Item::Debt);
        }
        let mut result = Ok(());
        for (index, action) in work.actions.iter().enumerate() {
            match action {
                Action::Run(spec, _)
                    if spec.retry.is_some() || spec.reconnect.is_some() || jobs::detaches(task, spec, work) =>
                {
                    result = self
                        .deliver(task, work, std::mem::take(&mut request_batch), PendingReads::default(), outcome)
                        .await;
                    if result.is_ok() {
                        result = self.run_patiently(acting, index, action, outcome).await.map_err(Trouble::Stop);
                    }
                }
                _ => request_batch.add_action(task, action, self.secret_files),
            }
            match &result {
                Ok(()) => {}
                Err(Trouble::Conflict(_) | Trouble::Stop(Stop::Failed(_))) => break,
                Err(_) => return result,
            }
        }
        request_batch.add_read_back(task, work);
        let pending = self.stale_ahead(acting, &mut outcome.refreshed);
        let delivered = self.deliver(task, work, request_batch, pending, outcome).await;
        result.and(delivered)
    }

    /// The stale facts that the step itself, `_refresh` and the steps ahead need.
    pub fn stale_ahead(&self, acting: &Acting, names: &mut BTreeSet<Arc<str>>) -> PendingReads {
        let (task, nothing_planned) = (acting.ahead.task, PlannedState::default());
        let mut view = self.observer.view(&nothing_planned, &task.options.context);
        let own = acting.before.read.iter().map(|(fact, _)| fact).filter(|_| super::verify::looks_again(acting.work));
        let mut facts: Vec<_> = own.chain(&task.call.watch).cloned().collect();
        for selector in task.call.refresh.iter().flatten() {
            match selector {
                Selector::One(fact) => facts.push(fact.clone()),
                Selector::Family(family) => facts.extend(self.observer.session.read_in(family, &task.options.context)),
                Selector::Everything => {}
            }
        }
        let mut pending = PendingReads::default();
        for fact in &facts {
            let _ = view.read(fact);
            // A derived fact is read again through its sources.
            if let (Fact::Named(named), false) = (fact, view.pending.facts.is_empty()) {
                names.insert(named.name.clone());
            }
            pending.add(std::mem::take(&mut view.pending));
        }
        let tasks = acting.ahead.tasks.get(..FURTHEST_AHEAD).unwrap_or(acting.ahead.tasks);
        pending.add(self.observer.survey(&nothing_planned, Ahead { tasks, ..acting.ahead }));
        names.extend(pending.names());
        pending
    }

    async fn deliver(
        &mut self,
        task: &Task,
        work: &ChangeSet,
        mut request_batch: RequestBatch<'_>,
        pending: PendingReads,
        outcome: &mut Outcome,
    ) -> Result<(), Trouble> {
        let mut reads = self.observer.session.prepare(self.observer.script, pending);
        request_batch.requests.append(&mut reads.requests);
        if request_batch.requests.is_empty() {
            return Ok(());
        }
        let mut replies = self.observer.session.exchange(request_batch.requests).await;
        let read = replies.split_off(request_batch.items.len().min(replies.len()));
        let received = self.receive(task, work, request_batch.items, replies, outcome);
        let absorbed = self.observer.session.absorb(self.observer.script, reads, read);
        // Those reads were still made in the old login.
        if work.needs_login {
            self.observer.session.expire_failures();
        }
        received.and(absorbed.map_err(Trouble::Stop))
    }

    /// Takes in the replies to one step's items. The first trouble is the step's.
    pub fn receive(
        &mut self,
        task: &Task,
        work: &ChangeSet,
        items: Vec<Item>,
        replies: Replies,
        outcome: &mut Outcome,
    ) -> Result<(), Trouble> {
        let identity = &task.options.context.identity;
        let mut result = Ok(());
        for (item, reply) in items.into_iter().zip(replies) {
            let received = match (item, reply) {
                (Item::ReadBack(queries), reply) => {
                    outcome.refreshed.extend(PendingReads::names_for(queries.iter().map(|query| query.detail)));
                    self.read_back(identity, work, queries, reply, result.is_ok()).map_err(Trouble::Stop)
                }
                (Item::Debt, reply) => check_recorded(reply).map_err(Trouble::Stop),
                (Item::Action(action), reply) if result.is_ok() => note_reply(action, reply, outcome),
                // The answer to its debt was lost too, which does not mean that the host got neither.
                (Item::Action(action), reply @ Err(_))
                    if matches!(result, Err(Trouble::Stop(Stop::Unreachable { .. } | Stop::Interrupted))) =>
                {
                    result = Ok(());
                    note_reply(action, reply, outcome)
                }
                (Item::Action(_), _) => Ok(()),
            };
            result = result.and(received);
        }
        if work.needs_login && outcome.executed {
            self.observer.session.shell.login_again();
        }
        result
    }

    fn read_back(
        &mut self,
        identity: &Identity,
        work: &ChangeSet,
        queries: Vec<PathQuery>,
        reply: Result<Reply, shell::Error>,
        done: bool,
    ) -> Result<(), Stop> {
        for (reader, cache) in self.observer.session.node_caches() {
            for action in work.file_actions() {
                let makes_folder = matches!(&action.request, Request::File(file) if matches!(file.kind, FileActionKind::MakeDirectory(_)));
                for effect in &action.effects {
                    effect.shared_inode().into_iter().for_each(|inode| cache.expire_inode(inode));
                    if reader != identity || !done || effect.unknown_below || reply.is_err() {
                        cache.expire(&effect.path, effect.replaces_tree);
                    } else if makes_folder && !work.runs_commands() {
                        cache.learn_empty(&effect.path);
                    }
                }
            }
        }
        self.observer.session.absorb_one(self.observer.script, Purpose::Paths(identity.clone(), queries), reply)?;
        for (_, cache) in self.observer.session.node_caches().filter(|(reader, _)| *reader == identity) {
            for effect in work.file_actions().flat_map(|action| &action.effects) {
                let content = effect.node.as_ref().and_then(|node| node.body.content.as_ref());
                content.into_iter().for_each(|content| cache.learn_content(&effect.path, content));
            }
        }
        Ok(())
    }
}
