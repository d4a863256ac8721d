//! Holds execution to the plan's word, and says where and why it departed.

use std::collections::HashMap;
use std::sync::Arc;

use super::outcome::Outcome;
use crate::engine::Stop;
use crate::engine::task::{Task, TaskKey};
use crate::event::{Change, Operation, Status};
use crate::value::Value;

const UNLISTED: &str = "the saved plan does not list this change; make a new plan";

pub struct PlanCheck<'a> {
    planned: HashMap<TaskKey, &'a Operation>,
    strict: bool,
    /// The line of the last package or shell command that ran.
    last_command: Option<Arc<str>>,
    /// The line of the last operation of any kind that ran.
    last_executed: Option<Arc<str>>,
}

impl<'a> PlanCheck<'a> {
    pub fn new(planned: HashMap<TaskKey, &'a Operation>, strict: bool) -> Self {
        Self { planned, strict, last_command: None, last_executed: None }
    }

    fn status(&self, task: &Task) -> Option<Status> {
        self.planned.get(&task.key).map(|record| record.status)
    }

    /// The line that has run since the plan, and could have altered an operation's verdict.
    fn cause(&self, guarded: bool) -> Option<&Arc<str>> {
        if guarded { self.last_executed.as_ref() } else { self.last_command.as_ref() }
    }

    /// Under a saved plan, only what it lists may act, and what it said would be checked again.
    pub fn permit(&self, task: &Task, guarded: bool) -> Result<(), Stop> {
        match self.status(task) {
            _ if !self.strict => Ok(()),
            Some(Status::WillChange | Status::MayChange) => Ok(()),
            Some(Status::NoChange) if self.cause(guarded).is_some() => Ok(()),
            _ if task.call.rescued || task.options.ignore_errors => Err(Stop::Fatal(UNLISTED.to_owned())),
            // Nothing can take this failure, and `always` clauses still run on its way out.
            _ => Err(Stop::Failed(UNLISTED.to_owned())),
        }
    }

    pub fn judge(&mut self, task: &Task, record: &mut Operation, outcome: &Outcome) {
        let (intended, executed) = (&outcome.intended, outcome.executed);
        let why = match self.cause(outcome.guarded) {
            Some(source) if !outcome.on.is_empty() => format!("{source} ran in between, as may other hosts' lines"),
            Some(source) => format!("{source} ran in between"),
            None => "the host has changed since".to_owned(),
        };
        let planned = self.planned.get(&task.key);
        record.unplanned = executed && !matches!(self.status(task), Some(Status::WillChange | Status::MayChange));
        let departure = match planned {
            None if executed => Some("the plan did not reach this line".to_owned()),
            Some(planned) if record.unplanned => Some(format!("planned as {}, but {why}", planned.status.label())),
            Some(planned) if planned.status == Status::WillChange => match record.status {
                Status::Skipped | Status::ExecutedUnchanged => Some(format!("planned as will-change, but {why}")),
                Status::ExecutedChanged if executed && !is_part_of(intended, &planned.changes) => {
                    Some(format!("its changes differ from the plan's: {why}"))
                }
                _ => None,
            },
            _ => None,
        };
        record.departure = departure.map(Into::into);
        if executed {
            self.last_executed = Some(task.call.source.clone());
        }
        if outcome.supplied {
            self.last_command = Some(task.call.source.clone());
        }
    }
}

/// A call's plan may also list the changes of steps that only might act.
pub fn is_part_of(intended: &[Change], planned: &[Change]) -> bool {
    let mut planned = planned.iter();
    intended.iter().all(|change| planned.any(|other| same_change(change, other)))
}

pub fn same_changes(one: &[Change], other: &[Change]) -> bool {
    one.len() == other.len() && is_part_of(one, other)
}

fn same_change(one: &Change, other: &Change) -> bool {
    (one.action, &one.target, &one.diff) == (other.action, &other.target, &other.diff) && fits(&one.after, &other.after)
}

/// Equal, where a value that is known after execution fits any.
fn fits(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Unknown(_), _) | (_, Value::Unknown(_)) => true,
        (Value::Map(_), Value::Map(_)) => {
            let keys = [one, other].into_iter().filter_map(Value::as_map).flat_map(|map| map.keys());
            // An owner is shown by name or by id, whichever is known at the time.
            keys.into_iter()
                .all(|key| fits(one.get(key), other.get(key)) || is_name_and_id(one.get(key), other.get(key)))
        }
        _ => one == other,
    }
}

fn is_name_and_id(one: &Value, other: &Value) -> bool {
    matches!((one, other), (Value::Int(_), Value::Text(_)) | (Value::Text(_), Value::Int(_)))
}
