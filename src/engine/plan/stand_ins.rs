//! In a plan that reads no secret, an error may be one that only a secret's stand-in causes.

use super::findings::Findings;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::event::{Event, Status};
use crate::model::Call;
use crate::value::{Secret, Value};

pub const REASON: &str = "it depends on a secret that this plan has not read";

/// Whether the call was given a stand-in, or the text of one, in a project that looks into them.
pub fn may_refuse(run: &Run, call: &Call) -> bool {
    let has_text = |value: &Value| value.as_bytes().is_some_and(|text| Secret::quotes_stand_in(text));
    run.project.controller.has_looked_into_stand_in() && (call.has_secret || call.args.unpack().any(&has_text))
}

/// Makes a warning of the script's error or its `fail`. An operation that failed was not excused by `may_refuse`.
pub fn excuse_script(run: &Run, found: &mut Findings) {
    let has_failed_call =
        found.operations.iter().any(|call| call.record.status == Status::Failed && !call.record.ignored);
    if let Some(Stop::Script(error) | Stop::Failed(error)) = &found.stop
        && !has_failed_call
        && let Some(doubt) = run.project.controller.stand_in_doubt(error)
    {
        (run.sink)(Event::Warning(format!("{error}\n{doubt}")));
        let line = error.split_once(": ").map_or("its error", |(line, _)| line);
        found.stop = Some(Stop::PlanEnded(format!("{line}: {REASON}")));
    }
}
