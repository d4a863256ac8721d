//! The locks that a session has taken. Each is an idle shell, which hears a heartbeat and ends with its connection.
//!
//! The shells that make changes check that those processes live, so whoever ends one has fenced the run.

use std::collections::HashMap;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::Identity;
use super::answer::Answer;
use super::call::ShellCall;
use super::process::Shell;

const HEARTBEAT: Duration = Duration::from_secs(10);
/// On a slow link a heartbeat waits behind all that was sent before it, so one also follows each so many bytes.
const BYTES_PER_HEARTBEAT: usize = 256 << 10;

type Input = Box<dyn AsyncWrite + Send + Unpin>;

#[derive(Default)]
pub struct Leases {
    /// They stay after their shell has gone, since changes go on needing them.
    by_owner: HashMap<Identity, Lease>,
    pub traffic: Traffic,
}

struct Lease {
    /// The shell's process id and start time.
    process: String,
    held: Option<Held>,
}

struct Held {
    /// Its input belongs to the heartbeat.
    shell: Shell,
    /// Dropping this ends the shell as a lost connection does.
    release: oneshot::Sender<Vec<u8>>,
    /// What the shell is told as the lock is released.
    last_call: Vec<u8>,
}

impl Leases {
    /// `answer` is the one with which `shell` took the lock.
    pub fn add(&mut self, owner: Identity, mut shell: Shell, answer: &Answer, network: &Handle) {
        let input = std::mem::replace(&mut shell.stdin, Box::new(tokio::io::sink()));
        let (release, released) = oneshot::channel();
        network.spawn(beat(input, self.traffic.0.subscribe(), released));
        let process = answer.tagged("locked").unwrap_or_default().to_owned();
        self.by_owner.insert(owner, Lease { process, held: Some(Held { shell, release, last_call: Vec::new() }) });
    }

    pub fn holds(&mut self, owner: &Identity) -> bool {
        self.holds_any() && self.by_owner.get(owner).is_some_and(|lease| lease.held.is_some())
    }

    pub fn holds_any(&mut self) -> bool {
        self.by_owner.values_mut().for_each(|lease| drop(lease.held.take_if(|held| held.shell.streams.has_closed())));
        self.by_owner.values().any(|lease| lease.held.is_some())
    }

    pub fn has_taken(&self, owner: &Identity) -> bool {
        self.by_owner.contains_key(owner)
    }

    /// The users whose locks were taken, and are no longer held.
    pub fn lapsed(&mut self) -> Vec<Identity> {
        self.holds_any();
        self.by_owner.iter().filter(|(_, lease)| lease.held.is_none()).map(|(owner, _)| owner.clone()).collect()
    }

    /// The processes that a change checks, as `_still_locked` takes them.
    pub fn fence(&self) -> String {
        Vec::from_iter(self.by_owner.values().map(|lease| lease.process.as_str())).join(" ")
    }

    /// A change has found that this process holds no lock.
    pub fn note_gone(&mut self, process: &str) {
        self.by_owner.values_mut().filter(|lease| lease.process == process).for_each(|lease| lease.held = None);
    }

    pub fn drop_all(&mut self) {
        self.by_owner.values_mut().for_each(|lease| lease.held = None);
    }

    /// After those that were given before. False if `owner`'s lock is not held.
    pub fn call_at_release(&mut self, owner: &Identity, call: &ShellCall) -> bool {
        self.holds_any();
        let held = self.by_owner.get_mut(owner).and_then(|lease| lease.held.as_mut());
        held.map(|held| held.last_call.extend(held.shell.text_of(call))).is_some()
    }

    /// Waits until the locks are free. Unless the run `is_done` with them, the next to take one revokes this run's.
    pub async fn release(&mut self, is_done: bool) {
        let ends = self.by_owner.values_mut().filter_map(|lease| lease.held.take()).map(|held| {
            if is_done {
                let _ = held.release.send(held.last_call);
            }
            held.shell.finish()
        });
        join_all(ends).await;
    }
}

/// The shell answers none of this, so it is no round trip.
async fn beat(
    mut input: Input,
    mut traffic: watch::Receiver<()>,
    mut released: oneshot::Receiver<Vec<u8>>,
) -> io::Result<()> {
    let last_call = loop {
        tokio::select! {
            biased;
            released = &mut released => break released.ok(),
            Ok(Ok(())) | Err(_) = timeout(HEARTBEAT, traffic.changed()) => {}
        }
        input.write_all(b"{ _renew; }\n").await?;
        input.flush().await?;
    };
    if let Some(call) = last_call {
        input.write_all(&call).await?;
        input.write_all(b"{ _is_done=1; }\n").await?;
    }
    input.shutdown().await
}

/// Tells the heartbeats when much has been sent.
#[derive(Clone, Default)]
pub struct Traffic(watch::Sender<()>);

impl Traffic {
    pub fn meter(&self, mut shell: Shell) -> Shell {
        let input = std::mem::replace(&mut shell.stdin, Box::new(tokio::io::sink()));
        shell.stdin = Box::new(Metered { input, sent: 0, traffic: self.clone() });
        shell
    }
}

struct Metered {
    input: Input,
    sent: usize,
    traffic: Traffic,
}

impl AsyncWrite for Metered {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let count = ready!(Pin::new(&mut self.input).poll_write(context, bytes))?;
        self.sent += count;
        if self.sent >= BYTES_PER_HEARTBEAT {
            self.sent = 0;
            self.traffic.0.send_replace(());
        }
        Poll::Ready(Ok(count))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.input).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.input).poll_shutdown(context)
    }
}
