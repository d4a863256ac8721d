//! One host: its facts, the plan, execution and verification.
//!
//! Every operation follows one rule: observe, plan, run, observe again, compare. An operation only
//! describes; statuses, diffs and verification are all derived here. The engine prints nothing.

mod command;
mod controller_files;
mod driver;
mod files;
mod history;
mod observe;
mod passes;
mod peers;
mod pending;
mod plan;
mod recording;
mod records;
mod run;
mod secrecy;
mod session;
mod shared;
mod single;
mod stop;
mod undo;

pub use history::{History, OwnedBlock, PastRun, read_history};
pub use passes::{execute_host, plan_host};
pub use peers::{Awaited, Peers, RunOnceResult, ScriptEnd};
pub use plan::HostPlan;
pub use recording::{Recorder, Recording, Replay};
pub use session::{FactSource, HostSession, Live, SharedSession};
pub use shared::{Run, Undo, UndoTarget};
pub use single::{read_fact, run_command};
pub use stop::Stop;
pub use undo::choice;
