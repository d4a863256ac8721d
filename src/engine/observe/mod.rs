//! The first half of the one rule: observe, then plan. Nothing here changes a host.

mod change_set;
mod claims;
mod decide;
mod guarded;
mod inputs;
mod observer;
mod other_hosts;
mod patches;
mod planned_state;
mod replay;
mod view;

pub use change_set::{Action, ChangeSet};
pub use claims::claims;
pub use decide::{Decision, decide};
pub use guarded::writes_files;
pub use inputs::call_inputs;
pub use observer::{Ahead, FURTHEST_AHEAD, MOST_STEPS, NOT_RECORDED, Observer, Prospect, Until, endless_steps};
pub use other_hosts::{read_ahead, read_other, reading, refresh};
pub use planned_state::PlannedState;
pub use view::{View, is_stable};
