//! Holds execution to the plan's word, and says where and why it departed.

use std::collections::HashMap;

use super::result::CallResult;
use crate::engine::plan::HostPlan;
use crate::engine::stop::Stop;
use crate::event::{Operation, Status};
use crate::model::{Call, CallKey, is_part_of};
use crate::source::Source;

const UNLISTED: &str = "the saved plan does not list this change; make a new plan";

pub struct PlanCheck<'a> {
    planned: HashMap<CallKey, &'a Operation>,
    strict: bool,
    /// The line of the last package or shell command that ran.
    last_command: Option<Source>,
    /// The line of the last operation of any kind that ran.
    last_executed: Option<Source>,
}

impl<'a> PlanCheck<'a> {
    pub fn new(plan: &'a HostPlan, strict: bool) -> Self {
        let planned = plan.operations.iter().map(|(key, record)| (*key, &**record)).collect();
        Self { planned, strict, last_command: None, last_executed: None }
    }

    fn status(&self, call: &Call) -> Option<Status> {
        self.planned.get(&call.plan_key).map(|record| record.status)
    }

    /// The line that has run since the plan, and could have altered an operation's verdict.
    fn cause(&self, is_volatile: bool) -> Option<&Source> {
        if is_volatile { self.last_executed.as_ref() } else { self.last_command.as_ref() }
    }

    /// Under a saved plan, only what it lists may act, and what it said would be checked again.
    pub fn permit(&self, call: &Call, is_volatile: bool) -> Result<(), Stop> {
        match self.status(call) {
            _ if !self.strict => Ok(()),
            Some(Status::WillChange | Status::MayChange) => Ok(()),
            Some(Status::NoChange) if self.cause(is_volatile).is_some() => Ok(()),
            _ if call.may_fail() => Err(Stop::Fatal(UNLISTED.to_owned())),
            // Nothing can take this failure, and `always` clauses still run on its way out.
            _ => Err(Stop::Failed(UNLISTED.to_owned())),
        }
    }

    pub fn judge(&mut self, call: &Call, record: &mut Operation, result: &CallResult) {
        let (intended, executed) = (&result.intended, result.executed);
        let why = match self.cause(result.is_volatile) {
            Some(source) if !result.on.is_empty() => format!("{source} ran in between, as may other hosts' lines"),
            Some(source) => format!("{source} ran in between"),
            None => "the host has changed since".to_owned(),
        };
        let planned = self.planned.get(&call.plan_key);
        record.unplanned = executed && !matches!(self.status(call), Some(Status::WillChange | Status::MayChange));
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
            self.last_executed = Some(call.source().clone());
        }
        if result.is_opaque {
            self.last_command = Some(call.source().clone());
        }
    }
}
