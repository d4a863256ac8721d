//! What is left to show of a call that has `_no_log`: its label, line and status, and the kinds of its changes.

use super::call::Call;
use super::fact::fingerprint;
use crate::event::{Change, Operation};
use crate::value::{Secret, Value};

pub const HIDDEN: &str = "(hidden by no_log)";

pub fn message(call: &Call, message: String) -> String {
    if call.settings.no_log { format!("it failed {HIDDEN}") } else { message }
}

pub fn changes(call: &Call, changes: &mut [Change]) {
    for change in changes.iter_mut().filter(|_| call.settings.no_log) {
        let Change { target, before, after, diff, inputs, .. } = &*change;
        let inputs = as_secret(&Value::list([format!("{target} {before} {after} {diff:?}").into(), inputs.clone()]));
        *change = Change { inputs, ..Change::new(change.action, HIDDEN.to_owned()) };
    }
}

pub fn record(call: &Call, mut record: Operation) -> Operation {
    if call.settings.no_log {
        changes(call, &mut record.changes);
        (record.reason, record.failure) = (HIDDEN.into(), None);
        record.error = record.error.map(|error| message(call, error));
        record.inputs = if record.inputs.is_nil() { Value::Nil } else { as_secret(&record.inputs) };
    }
    record
}

/// A saved plan must still notice a difference, and keeps only a slow digest of a secret.
fn as_secret(inputs: &Value) -> Value {
    Value::map([("hidden arguments", Value::Secret(Secret::derived(fingerprint(&without_unknowns(inputs)))))])
}

/// Which unknown a value is changes from one process to the next.
fn without_unknowns(value: &Value) -> Value {
    match value {
        Value::Unknown(_) => Value::Nil,
        Value::List(items) => Value::list(items.iter().map(without_unknowns)),
        Value::Map(map) => Value::map(map.iter().map(|(key, item)| (key, without_unknowns(item)))),
        other => other.clone(),
    }
}
