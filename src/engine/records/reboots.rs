//! A handler stays owed until it has ended, and a reboot is long enough for the run to die in. So a
//! record says which boot was ended, and the next run does not reboot a later one.

use crate::engine::observe::{Action, Decision};
use crate::engine::session::HostSession;
use crate::model::Call;
use crate::shell::Record;
use crate::value::{Digest, Value};

pub const REASON: &str = "an earlier run has rebooted the host for this handler";

/// The boot is known by what the step observed before the reboot.
pub fn record(call: &Call, decision: &Decision) -> Option<Record> {
    decision.change_set()?.actions.iter().filter_map(Action::as_command).find_map(|spec| spec.reconnect)?;
    let handler = call.handler().filter(|_| call.settings.on.is_none())?.name.to_string();
    let boot = Digest::of(Value::list(decision.read.iter().map(|(_, value)| value.clone())).to_string());
    Some(Record::Reboot { handler, label: call.label.to_string(), boot: boot.to_string() })
}

pub fn is_done(session: &HostSession, call: &Call, decision: &Decision) -> bool {
    let Some(Record::Reboot { handler: name, boot: now, .. }) = record(call, decision) else { return false };
    session.records().any(|earlier| {
        matches!(earlier, Record::Reboot { handler, label, boot } if *handler == name && **label == *call.label && *boot != now)
    })
}
