//! One host's connection, and all that has been read from it.

mod cache;
mod forecast;
mod host;
mod reads;
mod stale;

pub use cache::{ReadResult, Reading};
pub use forecast::{Commands, Forecast, PlannedLine};
pub use host::{FactSource, Fetch, HostSession, Live, Lock, Replies, SharedSession};
pub use reads::{Read, reads_for, worth_a_guess};
pub use stale::{ChangedPath, FactScope, Stale};
