//! One host: its connection and its shells.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::watch;

use super::{Account, Error, Identity, Reply, Request};
use crate::connect::{Connector, Target};

/// Where a host keeps its lock, debts, jobs and backups.
#[derive(Clone, Debug)]
pub struct StatePlace {
    pub identity: Identity,
    /// `None` is `/var/lib/deploy` for root, else `~/.local/state/deploy`.
    pub dir: Option<PathBuf>,
    pub run_id: String,
}

pub struct Session;

impl Session {
    pub fn new(_: Arc<Connector>, _: Target, _: StatePlace, _abort: watch::Receiver<bool>) -> Self {
        Self
    }

    pub async fn exchange(&mut self, requests: Vec<(Identity, Request)>) -> Vec<Result<Reply, Error>> {
        requests.iter().map(|_| Err(Error::Host("the shell protocol is not built yet".to_owned()))).collect()
    }

    pub fn account(&self, _: &Identity) -> Option<Account> {
        None
    }

    pub fn round_trips(&self) -> u32 {
        0
    }

    pub fn is_open(&self) -> bool {
        false
    }

    pub fn login_again(&mut self) {}

    pub async fn close(&mut self) {}
}
