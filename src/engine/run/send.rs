//! Sends a step's commands and file actions, with the second observation and whatever else they
//! make stale in the same round trip.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::debts::cannot_record;
use super::outcome::Outcome;
use super::step::{Acting, Worker};
use super::{jobs, reboots};
use crate::engine::Stop;
use crate::engine::command;
use crate::engine::facts::{Purpose, Wants};
use crate::engine::forecast::Forecast;
use crate::engine::machine::Replies;
use crate::engine::secrecy::{self, SecretFiles};
use crate::engine::site::Ahead;
use crate::engine::task::Task;
use crate::engine::work::{Deed, Work};
use crate::script::api::{Fact, Selector};
use crate::shell::{self, Detail, FileActionKind, Identity, Output, PathQuery, Reply, Request};

/// How many calls ahead a change reads for. Further ones read for themselves.
const FURTHEST_AHEAD: usize = 200;

pub enum Trouble {
    /// Someone else changed this file since it was read.
    Conflict(PathBuf),
    Stop(Stop),
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// Requests that travel together, and what each was.
#[derive(Default)]
pub struct Parcel<'a> {
    pub requests: Vec<(Identity, Request)>,
    pub items: Vec<Item<'a>>,
}

pub enum Item<'a> {
    Debt,
    Deed(&'a Deed),
    ReadBack(Vec<PathQuery>),
}

impl<'a> Parcel<'a> {
    pub fn add_deed(&mut self, task: &Task, deed: &'a Deed, secret_files: &SecretFiles) {
        let mut request = match deed {
            Deed::Run(_, command) => Request::Run(command.clone()),
            Deed::File(action) => action.request.clone(),
        };
        if let Request::File(action) = &mut request {
            action.handlers = task.call.notify.clone();
            // The journal says so, for undo to show no diff.
            let is_secret =
                task.secret || task.options.diff == Some(false) || secret_files.holds(&action.path.to_string_lossy());
            if let (FileActionKind::Write { content, .. }, true) = (&mut action.kind, is_secret) {
                *content = content.clone().into_secret();
            }
        }
        self.requests.push((task.options.context.identity.clone(), request));
        self.items.push(Item::Deed(deed));
    }

    /// One look at every path that the work's file actions touch.
    pub fn add_read_back(&mut self, task: &Task, work: &Work) {
        let mut paths = BTreeMap::new();
        for action in work.file_actions() {
            for effect in &action.effects {
                let hashed = effect.node.as_ref().is_some_and(|node| node.body.sha256.is_some());
                paths.insert(effect.path.clone(), if hashed { Detail::Hash } else { Detail::Stat });
            }
        }
        let queries: Vec<_> = paths.into_iter().map(|(path, detail)| PathQuery { path, detail, tree: false }).collect();
        if !queries.is_empty() {
            self.requests.push((task.options.context.identity.clone(), Request::Inspect(queries.clone())));
            self.items.push(Item::ReadBack(queries));
        }
    }
}

impl Worker<'_> {
    pub fn add_debt(&mut self, parcel: &mut Parcel, task: &Task) {
        if let Some(request) = self.debts.as_mut().and_then(|debts| debts.request(self.site.machine, task)) {
            parcel.requests.push((self.site.machine.identity.clone(), request));
            parcel.items.push(Item::Debt);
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
        self.site.machine.expire(&work.stale, &work.unread);
        if work.needs_login && work.runs_commands() {
            self.site.machine.session.dismiss_guests(&task.options.context.identity).await;
        }
        let mut parcel = Parcel::default();
        self.add_debt(&mut parcel, task);
        if let Some(mark) = reboots::mark(task, work, &acting.before.read) {
            self.site.machine.state.iter_mut().for_each(|state| state.owed.push(mark.clone()));
            parcel.requests.push((self.site.machine.identity.clone(), Request::Owe(vec![mark])));
            parcel.items.push(Item::Debt);
        }
        let mut result = Ok(());
        for (index, deed) in work.deeds.iter().enumerate() {
            match deed {
                Deed::Run(spec, _)
                    if spec.retry.is_some() || spec.reconnect.is_some() || jobs::detaches(task, spec, work) =>
                {
                    result = self.deliver(task, work, std::mem::take(&mut parcel), Wants::default(), outcome).await;
                    if result.is_ok() {
                        result = self.run_patiently(acting, index, deed, outcome).await.map_err(Trouble::Stop);
                    }
                }
                _ => parcel.add_deed(task, deed, self.secret_files),
            }
            match &result {
                Ok(()) => {}
                Err(Trouble::Conflict(_) | Trouble::Stop(Stop::Failed(_))) => break,
                Err(_) => return result,
            }
        }
        parcel.add_read_back(task, work);
        let wants = self.stale_ahead(acting, &mut outcome.refreshed);
        let delivered = self.deliver(task, work, parcel, wants, outcome).await;
        result.and(delivered)
    }

    /// The stale facts that the step itself, `_refresh` and the steps ahead need.
    pub fn stale_ahead(&self, acting: &Acting, names: &mut BTreeSet<Arc<str>>) -> Wants {
        let (task, nothing_planned) = (acting.ahead.task, Forecast::default());
        let mut view = self.site.view(&nothing_planned, &task.options.context);
        let own = acting.before.read.iter().map(|(fact, _)| fact).filter(|_| super::verify::looks_again(acting.work));
        let mut facts: Vec<_> = own.chain(&task.call.watch).cloned().collect();
        for selector in task.call.refresh.iter().flatten() {
            match selector {
                Selector::One(fact) => facts.push(fact.clone()),
                Selector::Family(family) => facts.extend(self.site.machine.read_in(family, &task.options.context)),
                Selector::Everything => {}
            }
        }
        let mut wants = Wants::default();
        for fact in &facts {
            let _ = view.read(fact);
            // A derived fact is read again through its sources.
            if let (Fact::Named(named), false) = (fact, view.wants.facts.is_empty()) {
                names.insert(named.name.clone());
            }
            wants.add(std::mem::take(&mut view.wants));
        }
        let tasks = acting.ahead.tasks.get(..FURTHEST_AHEAD).unwrap_or(acting.ahead.tasks);
        wants.add(self.site.survey(&nothing_planned, Ahead { tasks, ..acting.ahead }));
        names.extend(wants.names());
        wants
    }

    async fn deliver(
        &mut self,
        task: &Task,
        work: &Work,
        mut parcel: Parcel<'_>,
        wants: Wants,
        outcome: &mut Outcome,
    ) -> Result<(), Trouble> {
        let mut reads = self.site.machine.prepare(self.site.script, wants);
        parcel.requests.append(&mut reads.requests);
        if parcel.requests.is_empty() {
            return Ok(());
        }
        let mut replies = self.site.machine.exchange(parcel.requests).await;
        let read = replies.split_off(parcel.items.len().min(replies.len()));
        let received = self.receive(task, work, parcel.items, replies, outcome);
        let absorbed = self.site.machine.absorb(self.site.script, reads, read);
        received.and(absorbed.map_err(Trouble::Stop))
    }

    /// Takes in the replies to one step's items. The first trouble is the step's.
    pub fn receive(
        &mut self,
        task: &Task,
        work: &Work,
        items: Vec<Item>,
        replies: Replies,
        outcome: &mut Outcome,
    ) -> Result<(), Trouble> {
        let identity = &task.options.context.identity;
        let mut result = Ok(());
        for (item, reply) in items.into_iter().zip(replies) {
            let received = match (item, reply) {
                (Item::ReadBack(queries), reply) => {
                    outcome.refreshed.extend(Wants::names_for(queries.iter().map(|query| query.detail)));
                    self.read_back(identity, work, queries, reply, result.is_ok()).map_err(Trouble::Stop)
                }
                (_, Ok(Reply::NotRun)) => Ok(()),
                (Item::Debt, Ok(Reply::Refused(output))) => Err(cannot_record(&output.stderr).into()),
                (Item::Debt, reply) => reply.map(drop).map_err(|error| Stop::from(error).into()),
                (Item::Deed(deed), reply) if result.is_ok() => note_reply(deed, reply, outcome),
                (Item::Deed(_), _) => Ok(()),
            };
            result = result.and(received);
        }
        if work.needs_login && outcome.executed {
            self.site.machine.session.login_again();
        }
        result
    }

    fn read_back(
        &mut self,
        identity: &Identity,
        work: &Work,
        queries: Vec<PathQuery>,
        reply: Result<Reply, shell::Error>,
        done: bool,
    ) -> Result<(), Stop> {
        for (reader, cache) in self.site.machine.node_caches() {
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
        self.site.machine.absorb_one(self.site.script, Purpose::Paths(identity.clone(), queries), reply)?;
        for (_, cache) in self.site.machine.node_caches().filter(|(reader, _)| *reader == identity) {
            for effect in work.file_actions().flat_map(|action| &action.effects) {
                let content = effect.node.as_ref().and_then(|node| node.body.content.as_ref());
                content.into_iter().for_each(|content| cache.learn_content(&effect.path, content));
            }
        }
        Ok(())
    }
}

/// Notes what came of one command or file action.
pub fn note_reply(deed: &Deed, reply: Result<Reply, shell::Error>, outcome: &mut Outcome) -> Result<(), Trouble> {
    let what = match deed {
        Deed::Run(spec, _) => spec.shown(),
        Deed::File(action) => {
            action.validation().map_or_else(|| format!("change {}", action.named.display()), str::to_owned)
        }
    };
    let reply = reply.map_err(|error| note_error(error, &what, outcome))?;
    let failed = |outcome: &mut Outcome, output: &Output, message: String| {
        outcome.failure = Some(command::failure(what.clone(), output));
        Err(Stop::Failed(message).into())
    };
    match (deed, reply) {
        (Deed::File(action), Reply::Conflict) => Err(Trouble::Conflict(action.named.clone())),
        (Deed::Run(spec, _), Reply::Output(output) | Reply::Refused(output))
            if spec.conflict_code == Some(output.exit_code) =>
        {
            Err(Trouble::Conflict(command::tail(&output.stdout).into()))
        }
        (Deed::File(action), Reply::Refused(mut output)) => {
            outcome.executed = true;
            if let Some((_, content)) = action.written().filter(|_| action.validation().is_some()) {
                secrecy::conceal_quotes(content, &mut output);
            }
            let said = command::tail(&output.stderr);
            failed(
                outcome,
                &output,
                format!(
                    "could not change {}: {}",
                    action.named.display(),
                    said.lines().last().unwrap_or("the host refused")
                ),
            )
        }
        (Deed::Run(_, command), Reply::Output(output) | Reply::Refused(output)) => {
            outcome.executed = true;
            outcome.add_output(output.clone());
            if !output.timed_out && command.success_codes.contains(&output.exit_code) {
                return Ok(());
            }
            outcome.may_have_changed = true;
            let said = command::tail(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
            let ending = match command.timeout.filter(|_| output.timed_out) {
                Some(timeout) => format!("the command timed out after {} s, and was ended", timeout.as_secs_f64()),
                None => format!("the command exited with {}", output.exit_code),
            };
            failed(outcome, &output, if said.is_empty() { ending } else { format!("{ending}: {said}") })
        }
        _ => {
            outcome.executed = true;
            outcome.files_done += usize::from(matches!(deed, Deed::File(_)));
            Ok(())
        }
    }
}

pub fn note_error(error: shell::Error, what: &str, outcome: &mut Outcome) -> Stop {
    if !matches!(error, shell::Error::Unreachable(_) | shell::Error::Privilege(_) | shell::Error::Displaced(_)) {
        (outcome.executed, outcome.may_have_changed) = (true, true);
        outcome.failure = Some(crate::event::CommandFailure {
            exit_code: None,
            ..command::failure(what.to_owned(), &Output::default())
        });
    }
    match error {
        shell::Error::Lost(why) => Stop::Fatal(format!("its outcome is unknown, and it was not sent again: {why}")),
        other => other.into(),
    }
}
