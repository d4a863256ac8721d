//! Framed requests to one persistent `sh` per user on a host.

mod identity;
mod path;
mod quote;
mod request;
mod session;

pub use identity::{Account, Identity};
pub use path::{Attributes, Detail, FileAction, FileActionKind, Kind, Node, PathQuery};
pub use quote::quote;
pub use request::{Body, Command, Error, HostState, Job, JobState, Output, Reply, Request};
pub use session::{Session, StatePlace};
