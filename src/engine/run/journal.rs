//! What travels with a change, so that undo can take it back.

use std::path::Path;

use super::result::StepResult;
use crate::engine::command::tail;
use crate::engine::observe::Action;
use crate::engine::session::HostSession;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::model::{Call, CommandSpec};
use crate::shell::{Error, Identity, Reply, Request, UndoTerms, Writes};

/// What a request around a command that writes files is for.
pub enum JournalUse {
    LookBefore,
    Keep,
    LookAfter(Writes),
}

type Requests = Vec<(JournalUse, Request)>;

/// `None` for what an undo's handlers change, which is no run to be undone in its turn.
pub fn terms(run: &Run, call: &Call) -> Option<UndoTerms> {
    run.undo.is_none().then(|| UndoTerms {
        keeps_backup: call.settings.undo,
        handlers: call.settings.notify.iter().map(|id| call.owed_handler(id, &run.project.script_id)).collect(),
        script_path: Some(run.script_path.clone()),
        owner: call.target().map(|_| call.owner.to_string()),
        is_shared: call.settings.run_once && run.project.inventory().hosts().len() > 1,
    })
}

/// What goes before the command, and what after it.
pub fn around(spec: &CommandSpec, terms: Option<&UndoTerms>) -> (Requests, Requests) {
    match (terms, spec.command.undo, &spec.command.writes) {
        (Some(_), Some(false), _) => (vec![(JournalUse::Keep, Request::LogIrreversible(spec.shown()))], Vec::new()),
        (Some(terms), Some(true), Some(paths)) if !paths.is_empty() => {
            let writes = Writes::new(&spec.shown(), paths, terms.clone());
            let look = Request::Inspect(writes.queries());
            let before =
                vec![(JournalUse::LookBefore, look.clone()), (JournalUse::Keep, Request::BackUp(writes.clone()))];
            (before, vec![(JournalUse::LookAfter(writes), look)])
        }
        _ => Default::default(),
    }
}

/// Whether a command's backup can come before the `earlier` actions of its step, so that a refusal leaves no upload behind.
pub fn may_go_first(earlier: &[Action], action: &Action) -> bool {
    let Some(writes) = action.as_command().and_then(|spec| spec.command.writes.as_ref()) else { return false };
    let is_apart = |path: &Path| writes.iter().all(|written| !written.starts_with(path) && !path.starts_with(written));
    earlier.iter().all(|action| action.as_file().is_some_and(|file| file.effects.iter().all(|it| is_apart(&it.path))))
}

/// A command that failed may have written something too, so the two looks alone say what is logged.
pub fn receive(
    session: &mut HostSession,
    writer: &Identity,
    purpose: JournalUse,
    reply: Result<Reply, Error>,
    said: &mut StepResult,
) -> Result<(), Stop> {
    match (purpose, reply) {
        (JournalUse::LookBefore, Ok(Reply::Nodes(before))) => said.backed_up = Some(before),
        (JournalUse::LookAfter(writes), Ok(Reply::Nodes(after))) => {
            let written = said.backed_up.take().and_then(|before| writes.compare(before, after));
            session
                .deferred_requests
                .extend(written.map(|written| Request::LogWritten(writer.clone(), written.into())));
        }
        (JournalUse::Keep, Ok(Reply::Refused(output))) => return Err(Stop::Failed(tail(&output.stderr))),
        (JournalUse::Keep, Err(error)) => return Err(error.into()),
        _ => {}
    }
    Ok(())
}
