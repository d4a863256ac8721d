//! Framed requests to one persistent `sh` per user on a host. The host's half is in `sh/`.

mod answer;
mod call;
mod command;
mod files;
mod guard;
mod identity;
mod inspect;
pub mod journal;
mod library;
mod link;
mod path;
mod pool;
mod privilege;
mod process;
mod quote;
mod request;
mod schedule;
mod session;
mod state;
mod steps;
#[cfg(test)]
mod tests;
mod trace;
mod transfer;

pub use guard::GuardTerms;
pub use identity::{Account, Identity};
pub use path::{Attributes, Detail, FileAction, FileActionKind, Kind, Node, PathQuery, Reversal};
pub use quote::quote;
pub use request::{Body, Command, Error, HostState, Job, JobState, Output, Reply, Request};
pub use session::ShellSession;
pub use state::StatePlace;
