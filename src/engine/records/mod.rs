//! What a host remembers between runs, and when each kind of record is written and deleted.

mod delegated_jobs;
pub mod handlers;
pub mod jobs;
pub mod memos;
pub mod owned;
pub mod reboots;
pub mod run_once;
pub mod strays;
pub mod work;

pub use delegated_jobs::DelegatedJobs;
