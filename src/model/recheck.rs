//! A change's request to be checked again later, and the answer.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::fact::Fact;
use super::handle::Handle;

#[derive(Clone)]
pub struct RecheckSpec {
    pub fact: Fact,
    /// How old the change must be.
    pub after: Duration,
    pub check: Handle,
    /// The key of the memo that a finding may set, and that the change deletes.
    pub memo: Option<Arc<str>>,
    pub settling: Option<Settling>,
}

/// The watch at the end of the change's command, which the engine may take over.
#[derive(Clone)]
pub struct Settling {
    pub time: Duration,
    /// The service, as others' `needs` name it.
    pub name: String,
    /// The services that must have settled before this change. It need not wait for others.
    pub needs: Vec<String>,
}

/// What a `check` returned. By default, all is well.
#[derive(Default)]
pub struct Finding {
    pub error: Option<String>,
    pub warning: Option<String>,
    /// What the host said that explains the error, and the command that shows more of it.
    pub output: Bytes,
    pub command: Option<String>,
    pub remember: bool,
}

/// Which changes to check. By default all, and nothing takes a failure.
#[derive(Clone, Copy, Default)]
pub struct RecheckScope {
    /// The index of the first call of the block that ends.
    pub first_call: usize,
    pub is_rescued: bool,
}
