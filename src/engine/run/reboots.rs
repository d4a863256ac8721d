//! A handler stays owed until it has ended, and a reboot is long enough for the run to die in. So a
//! mark beside the debt says which boot was ended, and the next run does not reboot a later one.

use crate::engine::session::HostSession;
use crate::engine::task::Task;
use crate::engine::work::{Action, ChangeSet};
use crate::script::api::Fact;
use crate::value::{Digest, Value};

pub const REASON: &str = "an earlier run has rebooted the host for this handler";
/// No handler's name holds a control character.
pub const SEPARATOR: char = '\u{1f}';

pub fn is_mark(debt: &str) -> bool {
    debt.contains(SEPARATOR)
}

/// The handler, the call, and what it observed before the reboot.
pub fn mark(task: &Task, work: &ChangeSet, read: &[(Fact, Value)]) -> Option<String> {
    let reboots = work.actions.iter().any(|action| matches!(action, Action::Run(spec, _) if spec.reconnect.is_some()));
    let handler = task.call.handler.as_ref().filter(|_| reboots && task.options.on.is_none())?;
    let boot = Digest::of(Value::list(read.iter().map(|(_, value)| value.clone())).to_string());
    Some(format!("{handler}{SEPARATOR}{}{SEPARATOR}{boot}", task.call.label))
}

pub fn is_done(session: &HostSession, task: &Task, work: &ChangeSet, read: &[(Fact, Value)]) -> bool {
    let Some(now) = mark(task, work, read) else { return false };
    let call = |mark: &str| mark.rsplit_once(SEPARATOR).map(|(call, _)| call.to_owned());
    session.state.iter().flat_map(|state| &state.owed).any(|earlier| call(earlier) == call(&now) && *earlier != now)
}

/// Takes a handler's marks, for clearing: it has been paid, or a new change needs a new reboot.
pub fn take_marks(session: &mut HostSession, handler: &str) -> Vec<String> {
    let is_own = |debt: &mut String| debt.split_once(SEPARATOR).is_some_and(|(name, _)| name == handler);
    session.state.iter_mut().flat_map(|state| state.owed.extract_if(.., is_own)).collect()
}
