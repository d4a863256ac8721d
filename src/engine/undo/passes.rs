//! The plan of an undo, and its execution.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::items::{UndoItem, items};
use super::judge::{UndoVerdict, is_restored, judge_all, overtaken};
use super::survey::Survey;
use crate::engine::command::tail;
use crate::engine::records::handlers::{await_old_runs, forget_old_runs};
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::event::{Change, Event, Operation, Status};
use crate::shell::journal::Journal;
use crate::shell::{Record, Reply, Request};
use crate::text::count;

#[derive(Clone)]
pub struct UndoPlan {
    run: String,
    pub has_work: bool,
    records: Vec<Arc<Operation>>,
}

impl UndoPlan {
    /// A refusal fails the host, but the other files are restored all the same.
    pub fn ending(&self) -> Result<(), Stop> {
        ending(self.records.iter().filter(|record| record.status == Status::Failed).count())
    }
}

/// Only reads.
pub async fn plan_undo(session: &mut HostSession) -> Result<UndoPlan, Stop> {
    let journal = session.shell.last_journal().await?;
    let items = items(&journal);
    let mut survey = Survey::of(&mut session.shell, &items).await?;
    survey.add_texts(&mut session.shell, &items).await?;
    let mut records = Vec::new();
    for (item, verdict) in items.iter().zip(judge_all(&items, &survey)) {
        records.push(report(session, item, verdict, [Status::NoChange, Status::WillChange]));
    }
    let warn = |text| session.tell(Event::Warning(text));
    if journal.entries.is_empty() {
        warn(format!("{} has no record of a run that changed files", session.host.name));
    } else if items.is_empty() {
        warn(format!("the last run that changed files on {} is undone already", session.host.name));
    } else {
        journal.commands.iter().for_each(|command| warn(format!("cannot undo the command: {command}")));
    }
    let has_work = records.iter().any(|record| matches!(record.status, Status::WillChange | Status::MayChange));
    Ok(UndoPlan { run: journal.run, has_work, records })
}

pub async fn execute_undo(run: &Run, session: &mut HostSession, plan: &UndoPlan) -> Result<(), Stop> {
    if !plan.has_work {
        for record in &plan.records {
            let status = if record.status == Status::Failed { Status::Failed } else { Status::Skipped };
            let record = Arc::new(Operation { status, ..Operation::clone(record) });
            session.tell(Event::Operation { host: session.host.name.clone(), record });
        }
        return plan.ending();
    }
    let lock = session.ask(session.as_own_user(Request::Lock)).await;
    session.note_lock(lock)?;
    let journal = session.shell.last_journal().await?;
    if journal.run != plan.run {
        return Err(Stop::Fatal("another run has changed files since the plan; run `deploy undo` again".to_owned()));
    }
    let mut undoing = Undoing { run, session, journal: &journal, failures: 0, owed: BTreeSet::new() };
    let (mut pending, mut result) = (items(&journal), Ok(()));
    while !pending.is_empty() && result.is_ok() {
        result = run.check_stop();
        if result.is_ok() {
            result = undoing.round(&mut pending).await;
        }
    }
    for handler in &undoing.owed {
        let text = format!("the handler \"{handler}\" is owed again; the next `deploy run` will run it");
        undoing.session.tell(Event::Warning(text));
    }
    result.and(ending(undoing.failures))
}

fn ending(failures: usize) -> Result<(), Stop> {
    if failures == 0 { Ok(()) } else { Err(Stop::Failed(format!("{} could not be restored", count(failures, "path")))) }
}

struct Undoing<'a> {
    run: &'a Run,
    session: &'a mut HostSession,
    journal: &'a Journal,
    failures: usize,
    owed: BTreeSet<String>,
}

impl Undoing<'_> {
    /// Settles at least the first of `pending`, and leaves those that had to wait.
    async fn round(&mut self, pending: &mut Vec<UndoItem>) -> Result<(), Stop> {
        let items = std::mem::take(pending);
        let mut before = Survey::of(&mut self.session.shell, &items).await?;
        before.add_texts(&mut self.session.shell, &items).await?;
        let verdicts = judge_all(&items, &before);
        let mut replies = self.send(&items, &verdicts).await?.into_iter();
        let after = Survey::of(&mut self.session.shell, &items).await?;
        let mut undone = Vec::new();
        let overtaken = overtaken(&items, &verdicts);
        for ((item, mut verdict), is_overtaken) in items.into_iter().zip(verdicts).zip(overtaken) {
            if let UndoVerdict::Restore(reversals, _) = &verdict {
                let own: Vec<_> = replies.by_ref().take(reversals.len()).collect();
                let path = item.entry.path.display();
                verdict = match own.into_iter().find(|reply| !matches!(reply, Reply::Done)) {
                    None if is_overtaken || is_restored(&item, &after) => verdict,
                    Some(Reply::NotRun) => UndoVerdict::Waits,
                    Some(Reply::Refused(output)) => UndoVerdict::Refused(tail(&output.stderr)),
                    _ => UndoVerdict::Refused(format!("{path} changed while it was being restored")),
                };
            }
            match verdict {
                UndoVerdict::Waits => pending.push(item),
                settled => {
                    self.failures += usize::from(matches!(settled, UndoVerdict::Refused(_)));
                    if matches!(settled, UndoVerdict::Restored | UndoVerdict::Restore(..)) {
                        undone.extend(&item.numbers);
                    }
                    report(self.session, &item, settled, [Status::Skipped, Status::ExecutedChanged]);
                }
            }
        }
        Ok(self.session.shell.mark_undone(self.journal, undone).await?)
    }

    /// The replies to every reversal. Their handlers are owed first.
    async fn send(&mut self, items: &[UndoItem], verdicts: &[UndoVerdict]) -> Result<Vec<Reply>, Stop> {
        let (mut requests, mut handlers) = (Vec::new(), BTreeSet::new());
        for (UndoItem { entry, .. }, verdict) in items.iter().zip(verdicts) {
            let UndoVerdict::Restore(reversals, _) = verdict else { continue };
            let revert = |(path, reversal)| (entry.identity.clone(), Request::Revert(path, reversal));
            requests.extend(reversals.iter().cloned().map(revert));
            handlers.extend(entry.handlers.iter().cloned());
        }
        let names: Vec<_> = handlers.iter().map(|owed| &*owed.handler).collect();
        if !names.is_empty() {
            self.session.read_records().await?;
            await_old_runs(self.run, self.session, &names).await?;
            forget_old_runs(self.session, &names);
        }
        let records = handlers.iter().cloned().map(Record::Handler).collect();
        requests.insert(0, self.session.as_own_user(Request::WriteRecords(records)));
        let mut replies = self.session.exchange(requests).await.into_iter();
        if let Some(Reply::Refused(output)) = replies.next().transpose()? {
            return Err(Stop::Fatal(format!("cannot record the owed handlers: {}", tail(&output.stderr))));
        }
        self.owed.extend(names.into_iter().map(str::to_owned));
        Ok(replies.collect::<Result<_, _>>()?)
    }
}

/// The statuses are this pass's words for nothing to do, and for a restoration.
fn report(session: &HostSession, item: &UndoItem, verdict: UndoVerdict, [idle, active]: [Status; 2]) -> Arc<Operation> {
    let path = item.entry.path.display();
    let record = |status, reason: &str, changes: Vec<Change>| Operation {
        name: format!("restore {path}").into(),
        operation: "undo".into(),
        source: "undo".into(),
        status,
        reason: reason.into(),
        changes,
        ..Operation::default()
    };
    let record = Arc::new(match verdict {
        UndoVerdict::Restored => record(idle, "it is as it was before the run", Vec::new()),
        UndoVerdict::Restore(_, change) => record(active, "the last run changed it", vec![*change]),
        UndoVerdict::Waits => record(Status::MayChange, "it is checked once a path above is back", Vec::new()),
        UndoVerdict::Refused(why) => Operation { error: Some(why), ..record(Status::Failed, "", Vec::new()) },
        UndoVerdict::Impossible(why) => {
            session.tell(Event::Warning(format!("cannot undo the change to {path}: {why}")));
            record(idle, why, Vec::new())
        }
    });
    session.tell(Event::Operation { host: session.host.name.clone(), record: record.clone() });
    record
}
