//! A host that many others need costs them one wait when it is dead, and not one each.

use std::time::{Duration, Instant};

use super::Replies;
use crate::connect::ConnectError;
use crate::shell::Error;

const SHORTEST: Duration = Duration::from_secs(1);

/// The last failure to connect, and until when it stands for those who were waiting their turn.
#[derive(Default)]
pub struct Outage(Option<(ConnectError, Instant)>);

impl Outage {
    /// A failure stands for as long as it took.
    pub fn note(&mut self, replies: &Replies, sent: Instant) {
        if let Some(Err(Error::Unreachable(error))) = replies.first() {
            self.0 = Some((error.clone(), Instant::now() + sent.elapsed().max(SHORTEST)));
        }
    }

    pub fn replies(&self, count: usize) -> Option<Replies> {
        let (error, _) = self.0.as_ref().filter(|(_, until)| Instant::now() < *until)?;
        Some((0..count).map(|_| Err(Error::Unreachable(error.clone()))).collect())
    }
}
