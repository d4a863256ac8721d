//! The plan pass. It only reads.

mod call_plan;
mod conflicts;
mod evaluation;
mod findings;
mod guard;
mod host_plan;
mod merge;
mod prefetch;
mod pruning;
mod stand_ins;

pub use host_plan::{HostPlan, plan_script};
