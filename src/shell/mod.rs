//! Framed requests to one persistent `sh` per user on a host. The host's half is in `sh/`.

mod answer;
mod bulk;
mod call;
mod command;
mod deletions;
mod files;
mod folders;
mod guard;
mod guard_outcome;
pub mod history;
mod identity;
mod inspect;
pub mod journal;
mod lease;
mod library;
mod link;
mod lock;
mod logout;
mod owned;
mod past_guards;
mod path;
mod pool;
mod privilege;
mod process;
mod quote;
mod read;
mod record;
mod request;
mod schedule;
mod secret_files;
mod session;
mod state;
mod steps;
mod stored;
#[cfg(test)]
mod tests;
mod trace;
mod transfer;
mod unlock;
mod work;
mod writes;

pub use guard::GuardTerms;
pub use identity::{Account, Identity, is_read_at_login};
pub use lock::Holder;
pub use owned::{Arguments, Owner, Resource, Summary};
pub use path::{
    Attributes, Detail, FileAction, FileActionKind, Foreseen, Kind, Node, PathQuery, Reversal, Stat, UndoTerms,
};
pub use quote::quote;
pub use read::{lacking, read_request};
pub use record::{Job, Notifier, OwedHandler, Record, ScriptId};
pub use request::{Body, Command, Error, FoundNode, Output, Reply, Request};
pub use secret_files::{FileVersion, Secrecy, SecretVersions};
pub use session::ShellSession;
pub use state::StatePlace;
pub use unlock::Locks;
pub use work::{is_work_path, new_work_folder};
pub use writes::Writes;
