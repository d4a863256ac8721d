//! Holds a handler's `_run_once` call back until no other host can still make a change that it must follow.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::oneshot;

/// Asked anew each time, since a host that has its answer may not have woken yet.
pub type IsBlocked = Arc<dyn Fn() -> bool + Send + Sync>;

/// The hosts that wait for others, by the number of their handle.
#[derive(Default)]
pub struct Rendezvous {
    met: Vec<oneshot::Sender<()>>,
    /// These may be waiting for one that has met, so waiting for them could never end.
    blocked: HashMap<usize, IsBlocked>,
}

impl Rendezvous {
    pub fn meet(&mut self, handle: usize, release: oneshot::Sender<()>) {
        self.blocked.remove(&handle);
        self.met.push(release);
    }

    pub fn block(&mut self, handle: usize, is_blocked: IsBlocked) {
        self.blocked.insert(handle, is_blocked);
    }

    /// Lets those that have met go on, if none of the `running` hosts can get further without them.
    pub fn release_if_complete(&mut self, running: usize) {
        let is_complete = |it: &Self| !it.met.is_empty() && it.met.len() + it.blocked.len() >= running;
        if is_complete(self) {
            self.blocked.retain(|_, is_blocked| is_blocked());
        }
        if is_complete(self) {
            self.met.drain(..).for_each(|release| _ = release.send(()));
        }
    }
}
