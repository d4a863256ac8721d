//! Holds execution to the plan's word, and says where and why it departed.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::result::CallResult;
use crate::engine::plan::HostPlan;
use crate::engine::stop::Stop;
use crate::event::{Operation, Status};
use crate::model::{Block, Call, CallKey, Origin, is_part_of};
use crate::source::Source;

const UNLISTED: &str = "the saved plan does not list this change; make a new plan";

pub struct PlanCheck<'a> {
    planned: HashMap<CallKey, &'a Operation>,
    open_lines: &'a [Source],
    strict: bool,
    /// The call that a saved plan did not allow. Its host fails, whatever takes that call's failure.
    refused: OnceLock<Origin>,
    /// The handlers that a `rescue` or an `always` has notified.
    recovery_handlers: HashSet<Arc<str>>,
    /// The line of the last package or shell command that ran.
    last_command: Option<Source>,
    /// The line of the last operation of any kind that ran.
    last_executed: Option<Source>,
}

impl<'a> PlanCheck<'a> {
    pub fn new(plan: &'a HostPlan, strict: bool) -> Self {
        let planned = plan.operations.iter().map(|(key, record)| (*key, &**record)).collect();
        let (refused, recovery_handlers) = Default::default();
        Self {
            planned,
            open_lines: &plan.open_lines,
            strict,
            refused,
            recovery_handlers,
            last_command: None,
            last_executed: None,
        }
    }

    fn status(&self, call: &Call) -> Option<Status> {
        let is_open = || call.callers.iter().chain([call.source()]).any(|line| self.open_lines.contains(line));
        self.planned.get(&call.plan_key).map(|record| record.status).or_else(|| is_open().then_some(Status::MayChange))
    }

    /// The line that has run since the plan, and could have altered an operation's verdict.
    fn cause(&self, is_volatile: bool) -> Option<&Source> {
        if is_volatile { self.last_executed.as_ref() } else { self.last_command.as_ref() }
    }

    fn is_recovery(&self, call: &Call) -> bool {
        call.blocks.iter().any(|block| matches!(block, Block::Rescue { .. } | Block::Always))
            || call.handler().is_some_and(|handler| self.recovery_handlers.contains(&handler.name))
    }

    /// Under a saved plan, only what it lists may act, what it said would be checked again, and what cleans up.
    pub fn allows(&self, call: &Call, is_volatile: bool) -> bool {
        match self.status(call) {
            _ if !self.strict || self.is_recovery(call) => true,
            Some(Status::WillChange | Status::MayChange) => true,
            Some(Status::NoChange) => self.cause(is_volatile).is_some(),
            _ => false,
        }
    }

    pub fn permit(&self, call: &Call, is_volatile: bool) -> Result<(), Stop> {
        if self.allows(call, is_volatile) {
            return Ok(());
        }
        self.refused.get_or_init(|| call.origin.clone());
        Err(Stop::Failed(UNLISTED.to_owned()))
    }

    pub fn has_refused(&self, call: &Call) -> bool {
        self.refused.get() == Some(&call.origin)
    }

    /// After a refusal, the host only cleans up. `next` is `None` at the edge of a stage or the script's end.
    pub fn check_refusal(&self, next: Option<&Call>) -> Result<(), Stop> {
        let refused = self.refused.get().filter(|_| !next.is_some_and(|call| self.is_recovery(call)));
        refused.map_or(Ok(()), |origin| Err(Stop::Failed(UNLISTED.to_owned()).at(&origin.source)))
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
        record.ignored &= !self.has_refused(call);
        let departure = match planned {
            None if record.unplanned => Some("the plan did not reach this line".to_owned()),
            Some(planned) if record.unplanned => Some(format!("planned as {}, but {why}", planned.status.label())),
            Some(planned) if planned.status == Status::WillChange => match record.status {
                // The plan has its changes only for the first batch.
                _ if call.runs_once_per_batch() && planned.changes.is_empty() => None,
                Status::Skipped | Status::ExecutedUnchanged => Some(format!("planned as will-change, but {why}")),
                Status::ExecutedChanged if executed && !is_part_of(intended, &planned.changes) => {
                    Some(format!("its changes differ from the plan's: {why}"))
                }
                _ => None,
            },
            _ => None,
        };
        record.departure = departure.map(Into::into);
        if self.is_recovery(call) {
            self.recovery_handlers.extend(call.settings.notify.iter().map(|id| id.name.clone()));
        }
        if executed {
            self.last_executed = Some(call.source().clone());
        }
        if result.is_opaque {
            self.last_command = Some(call.source().clone());
        }
    }
}
