//! The one way to change a host. Steps travel together, each with the reads for its second look right
//! behind it. The host starts no change after one that failed, and each step is verified on its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::journal::{self, JournalUse};
use super::long_commands::{is_long, run_long};
use super::reply::note_reply;
use super::result::{CallResult, StepResult, Trouble};
use super::verify::{is_costly, looks_again, verify};
use super::worker::{ReadyStep, Worker};
use super::{ownership, recheck};
use crate::engine::observe::{Action, Ahead, ChangeSet, FURTHEST_AHEAD, Observer, PlannedState};
use crate::engine::pending::PendingReads;
use crate::engine::records::{handlers, reboots, work};
use crate::engine::session::{Read, ReadResult, Replies, Stale, reads_for};
use crate::engine::stop::Stop;
use crate::model::{Fact, Selector, Verdict};
use crate::shell::{Command, Detail, FileActionKind, Identity, PathQuery, Reply, Request};
use crate::value::Value;

/// What a request is for. A tree has one for each file, so it is kept small.
enum RequestUse<'a> {
    /// With what it is of, for an error.
    Record(&'static str),
    Precondition,
    Action(&'a Action),
    Postcondition,
    Journal(Box<JournalUse>),
    /// A look at the paths of the file actions.
    ReadBack,
    Read(Box<Read>),
}

type RequestBatch<'a> = Vec<(RequestUse<'a>, (Identity, Request))>;

/// Where a step stands in its exchange.
#[derive(Clone, Copy)]
struct Place<'a> {
    follows: bool,
    /// Only the last has it.
    ahead: Option<Ahead<'a>>,
    watches_later: bool,
}

impl Place<'_> {
    fn command(&self, command: &Command) -> Command {
        let mut command = command.clone();
        command.env.extend(self.watches_later.then(|| (recheck::WATCHES_LATER.to_owned(), "1".into())));
        command
    }
}

/// Adds what came of each step to its call's result, and gives its trouble. `None` is a step that
/// was not started because of one before it. `ahead` is what follows the last.
pub async fn execute(
    worker: &mut Worker<'_>,
    steps: &[ReadyStep],
    results: &mut [CallResult],
    ahead: Ahead<'_>,
) -> Vec<Option<Result<(), Trouble>>> {
    let (mut facts, mut files) = (Stale::default(), Stale::default());
    for (own_facts, own_files) in steps.iter().filter_map(|step| Some(step.before.change_set()?.stale())) {
        facts.add(&own_facts);
        files.add(&own_files);
    }
    worker.observer.session.cache.expire(&facts, &files);
    drop((facts, files));
    steps.first().inspect(|first| worker.observer.session.trace_cause(first.call.source()));
    let ahead = Ahead { call: steps.last().map_or(ahead.call, |last| &last.call), ..ahead };
    let last_set = steps.last().and_then(|last| last.before.change_set());
    let may_watch_later = |set| recheck::may_watch_later(set, ahead, &worker.observer.session.forecast);
    let watches_later = worker.rechecks.is_some() && last_set.is_some_and(may_watch_later);
    let (mut requests, mut packed) = (Vec::new(), Vec::new());
    for (number, (step, result)) in steps.iter().zip(&mut *results).enumerate() {
        let mut said = StepResult::default();
        let place = Place { follows: number > 0, ahead: (number + 1 == steps.len()).then_some(ahead), watches_later };
        let batch = pack(worker, step, place, &mut said, result).await;
        let (purposes, own): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        requests.extend(own);
        packed.push((purposes, said));
    }
    let mut replies = worker.observer.session.exchange(requests).await.into_iter();
    if last_set.is_some_and(outdates_everything) {
        worker.rechecks.iter_mut().for_each(|rechecks| rechecks.note_look());
    }
    let (mut endings, mut is_halted) = (Vec::new(), false);
    for ((step, (purposes, mut said)), result) in steps.iter().zip(packed).zip(&mut *results) {
        // What was read for the steps before it was read before it ran.
        if let Some((facts, files)) = step.before.change_set().filter(|_| !endings.is_empty()).map(ChangeSet::stale) {
            worker.observer.session.cache.expire(&facts, &files);
        }
        let own_replies = replies.by_ref().take(purposes.len()).collect();
        receive(&mut worker.observer, step, purposes, own_replies, &mut said);
        // After any other trouble the command may still be running.
        if matches!(said.trouble, None | Some(Trouble::Conflict(_) | Trouble::Stop(Stop::Failed(_)))) {
            worker.observer.session.forget(said.work.take());
        }
        let was_started = !(is_halted || said.lacks_precondition) || said.executed;
        is_halted |= said.trouble.is_some() || said.lacks_precondition || said.lacks_postcondition;
        let mut ending = match &step.before.verdict {
            Ok(Verdict::Act(set)) if was_started => {
                let verified = verify(&mut worker.observer, step, set, said, result).await;
                Some(recheck::begin(&mut worker.observer, &step.call, (set, watches_later), verified, result).await)
            }
            Ok(Verdict::Right(reason)) if was_started => {
                result.idle_reasons.push(reason.into());
                Some(Ok(()))
            }
            _ => None,
        };
        // The steps that follow may alter what its result describes.
        if steps.len() > 1 && matches!(ending, Some(Ok(()))) {
            let fields = worker.observer.results(&PlannedState::default(), &step.call, &Value::Nil).await;
            ending = Some(fields.map(|fields| result.own_fields = fields).map_err(Trouble::from));
        }
        endings.push(ending);
    }
    let is_lost =
        |ending: &Option<_>| matches!(ending, Some(Err(Trouble::Stop(stop))) if !matches!(stop, Stop::Failed(_)));
    if !endings.iter().any(is_lost) {
        let unmade = endings.iter().zip(results).filter(|(it, _)| matches!(it, None | Some(Err(Trouble::Conflict(_)))));
        unmade.rev().for_each(|(_, result)| ownership::take_back(worker.observer.session, result));
    }
    endings
}

/// A command that takes several exchanges is run here, after all that comes before it.
async fn pack<'a>(
    worker: &mut Worker<'_>,
    step: &'a ReadyStep,
    place: Place<'_>,
    said: &mut StepResult,
    result: &mut CallResult,
) -> RequestBatch<'a> {
    let (call, mut batch) = (&*step.call, Vec::new());
    let (Some(set), identity) = (step.before.change_set(), &call.settings.context.identity) else { return batch };
    let check = |script: &Vec<u8>| (identity.clone(), Request::Check(script.clone()));
    let preconditions = set.changes.iter().filter_map(|change| change.precondition.as_ref()).filter(|_| place.follows);
    batch.extend(preconditions.map(|script| (RequestUse::Precondition, check(script))));
    let owned = worker.ownership.as_mut().and_then(|ledger| ledger.request(&mut worker.observer, call, result));
    let session = &mut *worker.observer.session;
    batch.extend(owned.map(|request| (RequestUse::Record("what its block owns"), session.as_own_user(request))));
    if set.needs_login && set.runs_commands() {
        session.shell.dismiss_guests(identity).await;
    }
    let owed = worker.handlers.as_mut().and_then(|handlers| handlers.request(session, call));
    let reboot = reboots::record(call, &step.before);
    said.work = work::record(session, identity, set);
    if said.work.is_some() {
        work::remove_left(session);
    }
    let own = Vec::from_iter(reboot.into_iter().chain(said.work.clone()));
    session.records.iter_mut().for_each(|records| records.extend(own.clone()));
    let records = owed.into_iter().chain((!own.is_empty()).then_some(Request::WriteRecords(own)));
    batch.extend(records.map(|request| (RequestUse::Record(handlers::OWED), session.as_own_user(request))));
    let history = &mut session.cache.secret_history;
    let versions =
        Vec::from_iter(set.file_actions().flat_map(|action| history.note(&action.effects, action.replaced())));
    if !versions.is_empty() {
        batch.push((
            RequestUse::Record("that the file holds a secret"),
            (identity.clone(), Request::ListSecretFiles(versions)),
        ));
    }
    let terms = journal::terms(worker.observer.run, call);
    let shared_terms = terms.clone().map(Arc::new);
    let for_journal = |(purpose, request)| (RequestUse::Journal(Box::new(purpose)), (identity.clone(), request));
    for (index, action) in set.actions.iter().enumerate() {
        let (before, after) = action.as_command().map(|spec| journal::around(spec, terms.as_ref())).unwrap_or_default();
        let first = batch.len() - if journal::may_go_first(&set.actions[..index], action) { index } else { 0 };
        batch.splice(first..first, before.into_iter().map(for_journal));
        let mut after = Vec::from_iter(after.into_iter().map(for_journal));
        let mut request = match action {
            Action::Run(spec, command) if is_long(call, set, spec) => {
                let (purposes, requests) = std::mem::take(&mut batch).into_iter().unzip();
                let replies = worker.observer.session.exchange(requests).await;
                receive(&mut worker.observer, step, purposes, replies, said);
                let is_last = index + 1 == set.actions.len() && spec.reconnect.is_none();
                if is_last {
                    after.extend(looks(worker, step, set, place.ahead, said));
                }
                let (behind, mut read) = (after.iter().filter(|_| is_last).map(|(_, it)| it.clone()).collect(), None);
                if said.trouble.is_none() {
                    let ran = run_long(worker, step, set, index, (place.command(command), behind), said).await;
                    said.note(ran.map(|replies| read = replies));
                }
                match (&said.trouble, read) {
                    (_, Some(replies)) => {
                        let purposes = after.into_iter().map(|(purpose, _)| purpose).collect();
                        receive(&mut worker.observer, step, purposes, replies, said);
                    }
                    (None | Some(Trouble::Conflict(_) | Trouble::Stop(Stop::Failed(_))), _) => batch.extend(after),
                    (Some(_), _) => return batch,
                }
                if is_last {
                    return batch;
                }
                if said.trouble.is_some() { break } else { continue }
            }
            Action::Run(_, command) => Request::Run(place.command(command).into()),
            Action::File(action) => action.request.clone(),
        };
        if let Request::File(action) = &mut request {
            action.undo = action.undo.take().and(shared_terms.clone());
            // The journal says so, for undo to show no diff.
            let is_secret = call.has_secret || worker.secret_files.holds(&action.path.to_string_lossy());
            if let (FileActionKind::Write { content, .. }, true) =
                (&mut action.kind, is_secret || call.settings.diff == Some(false))
            {
                *content = content.clone().into_secret();
            }
        }
        batch.push((RequestUse::Action(action), (identity.clone(), request)));
        batch.extend(after);
    }
    let postconditions =
        set.changes.iter().filter_map(|it| it.postcondition.as_ref()).filter(|_| place.ahead.is_none());
    batch.extend(postconditions.map(|script| (RequestUse::Postcondition, check(script))));
    batch.extend(looks(worker, step, set, place.ahead, said));
    batch
}

/// Then nothing that was read while a service had yet to settle outlives the step.
fn outdates_everything(set: &ChangeSet) -> bool {
    set.rechecked.everything || set.unforeseen.everything
}

/// The reads behind a step's actions.
fn looks<'a>(
    worker: &mut Worker,
    step: &ReadyStep,
    set: &ChangeSet,
    ahead: Option<Ahead>,
    said: &mut StepResult,
) -> RequestBatch<'a> {
    let (identity, mut batch) = (&step.call.settings.context.identity, Vec::new());
    let written =
        BTreeMap::<Arc<Path>, _>::from_iter(set.file_actions().flat_map(|action| &action.effects).map(|effect| {
            let is_hashed = effect.node.as_ref().is_some_and(|node| node.body.sha256.is_some());
            (effect.path.clone(), if is_hashed { Detail::Hash } else { Detail::Stat })
        }));
    said.refreshed.extend(PendingReads::names_for(written.values().copied()));
    let mut pending = stale_reads(&mut worker.observer, step, set, ahead, said);
    if let Some(paths) = pending.paths.get_mut(identity) {
        paths
            .retain(|path, (detail, is_tree)| *is_tree || written.get(path.as_path()).is_none_or(|read| read < detail));
    }
    pending.paths.retain(|_, paths| !paths.is_empty());
    let queries = Vec::from_iter(written.into_iter().map(|(path, detail)| PathQuery { path, detail, tree: false }));
    if !queries.is_empty() {
        batch.push((RequestUse::ReadBack, (identity.clone(), Request::Inspect(queries))));
    }
    if let Some(rechecks) = worker.rechecks.as_ref().filter(|_| ahead.is_some() && outdates_everything(set)) {
        pending.add(rechecks.look_behind(&mut worker.observer));
    }
    let reads = reads_for(worker.observer.script, &mut worker.observer.session.cache, pending);
    batch.extend(reads.into_iter().map(|(read, request)| (RequestUse::Read(read.into()), request)));
    batch
}

/// The stale facts that the step itself, `_watch`, `_refresh` and the steps ahead need.
fn stale_reads(
    observer: &mut Observer,
    step: &ReadyStep,
    set: &ChangeSet,
    ahead: Option<Ahead>,
    said: &mut StepResult,
) -> PendingReads {
    let (settings, nothing_planned) = (&step.call.settings, PlannedState::default());
    let own =
        step.before.read.iter().map(|(fact, _)| fact).filter(|it| looks_again(set) && !is_costly(observer.script, it));
    let rechecked = set.changes.iter().flat_map(|change| &change.rechecks).map(|recheck| &recheck.fact);
    let refreshed = settings.refresh.iter().flatten().flat_map(|selector| match selector {
        Selector::One(fact) => vec![fact.clone()],
        Selector::Family { name, .. } => observer.session.cache.read_in(name, &settings.context),
        Selector::Everything => Vec::new(),
    });
    let (mut view, mut pending) = (observer.view(&nothing_planned, &settings.context), PendingReads::default());
    for fact in own.chain(rechecked).chain(&settings.watch).cloned().chain(refreshed) {
        let _ = view.read(&fact);
        // A derived fact is read again through its sources.
        if let (Fact::Named(named), false) = (fact, view.pending.facts.is_empty()) {
            said.refreshed.insert(named.name.clone());
        }
        pending.add(std::mem::take(&mut view.pending));
    }
    if let Some(ahead) = ahead {
        let calls = ahead.calls.get(..FURTHEST_AHEAD).unwrap_or(ahead.calls);
        pending.add(observer.survey(&nothing_planned, Ahead { calls, ..ahead }, PendingReads::default()));
    }
    said.refreshed.extend(pending.names());
    pending
}

fn receive(
    observer: &mut Observer,
    step: &ReadyStep,
    purposes: Vec<RequestUse>,
    replies: Replies,
    said: &mut StepResult,
) {
    let Some(set) = step.before.change_set() else { return };
    for (purpose, reply) in purposes.into_iter().zip(replies) {
        match purpose {
            RequestUse::Record(what) => said.note(handlers::check_written(what, reply)),
            // Where the answer is lost, so are those that say what has happened.
            RequestUse::Precondition => said.lacks_precondition |= reply.is_ok_and(|it| !matches!(it, Reply::Done)),
            RequestUse::Postcondition => said.lacks_postcondition |= !matches!(reply, Ok(Reply::Done)),
            RequestUse::Journal(purpose) => {
                let writer = &step.call.settings.context.identity;
                let received = journal::receive(observer.session, writer, *purpose, reply, said);
                said.note(received);
            }
            RequestUse::Action(action) => {
                // The answer to what came before was lost too, which does not mean that the host got neither.
                said.trouble
                    .take_if(|first| reply.is_err() && matches!(first, Trouble::Stop(stop) if stop.is_absence()));
                let noted = if said.trouble.is_none() { note_reply(action, reply, said) } else { Ok(()) };
                said.note(noted);
            }
            RequestUse::ReadBack => {
                // The cache needs a query only for a tree, and none was asked for.
                let read =
                    Read::Paths(step.call.settings.context.identity.clone(), Vec::new()).result(observer.script, reply);
                let is_done = said.trouble.is_none() && matches!(read, Ok(ReadResult::Nodes(..)));
                said.note(read_back(observer, &step.call.settings.context.identity, set, read, is_done));
            }
            RequestUse::Read(read) => {
                said.note(read.result(observer.script, reply).map(|read| observer.session.cache.store(read)))
            }
        }
    }
    if set.needs_login && said.executed {
        observer.session.shell.login_again();
    }
    // Those reads were still made in the old login.
    if set.needs_login {
        observer.session.cache.expire_failures();
    }
}

/// What the writer has read back is fresh, and what anyone else knew of those paths is stale.
fn read_back(
    observer: &mut Observer,
    writer: &Identity,
    set: &ChangeSet,
    read: Result<ReadResult, Stop>,
    is_done: bool,
) -> Result<(), Stop> {
    let effects = || set.file_actions().flat_map(|action| action.effects.iter().map(move |effect| (action, effect)));
    for (reader, cache) in observer.session.cache.node_caches() {
        for (action, effect) in effects() {
            effect.shared_inode().into_iter().for_each(|inode| cache.expire_inode(inode));
            if reader != writer || !is_done || effect.unknown_below {
                cache.expire(&effect.path, effect.replaces_tree);
            } else if matches!(action.kind(), Some(FileActionKind::MakeDirectory(_))) && !set.runs_commands() {
                cache.learn_empty(&effect.path);
            }
        }
    }
    observer.session.cache.store(read?);
    for (_, cache) in observer.session.cache.node_caches().filter(|(reader, _)| *reader == writer) {
        let contents = effects().filter_map(|(_, effect)| Some((effect, effect.node.as_ref()?.body.content.as_ref()?)));
        contents.for_each(|(effect, content)| cache.learn_content(&effect.path, content));
    }
    Ok(())
}
