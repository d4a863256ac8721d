//! Bounds on the hosts at work, and on the connections that stay open while their hosts wait.

use std::sync::Arc;

use rustix::process::{Resource, getrlimit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::engine::HostSession;

/// Two shells with three pipes each, which is what a connector other than the built-in SSH needs.
const FILES_PER_HOST: usize = 6;
const FILES_IN_RESERVE: usize = 64;
/// Each costs memory too, whatever the limit on files.
const MOST_IDLE: usize = 256;

pub type Slot = Option<OwnedSemaphorePermit>;
pub type Parked = OwnedSemaphorePermit;

pub struct Slots {
    working: Arc<Semaphore>,
    idle: Arc<Semaphore>,
}

impl Slots {
    pub fn new(parallel: usize) -> Self {
        let limit =
            getrlimit(Resource::Nofile).current.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
        let connections = (limit.saturating_sub(FILES_IN_RESERVE) / FILES_PER_HOST).clamp(1, Semaphore::MAX_PERMITS);
        let working = parallel.clamp(1, connections);
        Self {
            working: Arc::new(Semaphore::new(working)),
            idle: Arc::new(Semaphore::new((connections - working).min(MOST_IDLE))),
        }
    }

    pub async fn take(&self) -> Slot {
        self.working.clone().acquire_owned().await.ok()
    }

    /// Leaves the connection open if there is room for it.
    pub async fn park(&self, session: &mut HostSession) -> Option<Parked> {
        let parked = self.idle.clone().try_acquire_owned().ok().filter(|_| session.shell.is_open());
        if parked.is_none() {
            session.close().await;
        }
        parked
    }
}
