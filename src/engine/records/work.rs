//! The work folders and uploads of a step, which a record names until they are certain to be gone.

use crate::engine::observe::ChangeSet;
use crate::engine::session::HostSession;
use crate::shell::{Identity, Record, is_work_path};

pub fn record(session: &HostSession, user: &Identity, set: &ChangeSet) -> Option<Record> {
    let commands = set.actions.iter().filter_map(|action| action.as_command());
    let folders = Vec::from_iter(commands.flat_map(|spec| &spec.command.work).map(|(_, folder)| &**folder));
    let uploads = set.file_actions().flat_map(|action| &action.effects).map(|effect| &*effect.path);
    let paths = folders.iter().copied().chain(uploads.filter(|path| is_work_path(path)));
    (!folders.is_empty()).then(|| session.shell.work_record(user, paths))
}

pub fn is_left(session: &HostSession) -> bool {
    session.records().any(Record::is_work)
}

/// What interrupted runs have left goes with the next exchange, unless a job may still be using it.
pub fn remove_left(session: &mut HostSession) {
    if session.records().filter_map(Record::as_job).all(|job| job.is_finished) {
        session.forget_if(Record::is_work);
    }
}
