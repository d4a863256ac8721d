//! What a shell prints for one request: on each stream, parts that end in a marker.

use std::io;
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use futures_util::FutureExt;
use memchr::{memchr, memmem};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::call::{CONFLICT, NOT_RUN};
use super::{Output, Reply};

/// The most that a command may print on one stream.
pub const LARGEST_OUTPUT: usize = 64 << 20;
const LARGEST_ANSWER: usize = 512 << 20;
/// How long anything but a change may print nothing.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// `bytes` came before the marker that holds `tag`.
pub struct Part {
    pub tag: String,
    pub bytes: Bytes,
}

#[derive(Default)]
pub struct Answer {
    pub stdout: Vec<Part>,
    pub stderr: Vec<Part>,
}

impl Answer {
    pub fn refusal(reason: String) -> Self {
        let end = |bytes| vec![Part { tag: "end 1".to_owned(), bytes }];
        Self { stdout: end(Bytes::new()), stderr: end(reason.into()) }
    }

    /// What follows `word` in the first tag that starts with it.
    pub fn tagged(&self, word: &str) -> Option<&str> {
        self.stdout.iter().find_map(|part| part.tag.strip_prefix(word)).map(str::trim_start)
    }

    pub fn status(&self) -> i32 {
        self.tagged("end").and_then(|status| status.parse().ok()).unwrap_or(-1)
    }

    pub fn output(&self) -> Output {
        Output {
            stdout: joined(&self.stdout),
            stderr: joined(&self.stderr),
            exit_code: self.status(),
            timed_out: false,
        }
    }

    pub fn complaint(&self) -> String {
        String::from_utf8_lossy(&joined(&self.stderr)).trim().to_owned()
    }

    /// For a request that only succeeds or fails.
    pub fn verdict(&self) -> Reply {
        match self.status() {
            0 => Reply::Done,
            CONFLICT => Reply::Conflict,
            NOT_RUN => Reply::NotRun,
            status => {
                let validator = self.tagged("exit").and_then(|code| code.parse().ok()).filter(|code| *code != 0);
                Reply::Refused(Output { exit_code: validator.unwrap_or(status), ..self.output() })
            }
        }
    }

    /// Each part that follows a `name` part, with that name.
    pub fn named(&self) -> impl Iterator<Item = (&Bytes, &Part)> {
        self.stdout.windows(2).filter(|pair| pair[0].tag == "name").map(|pair| (&pair[0].bytes, &pair[1]))
    }

    fn is_whole(&self) -> bool {
        has_ended(&self.stdout) && has_ended(&self.stderr)
    }
}

fn has_ended(parts: &[Part]) -> bool {
    parts.last().is_some_and(|part| part.tag.starts_with("end"))
}

fn joined(parts: &[Part]) -> Bytes {
    let filled: Vec<_> = parts.iter().map(|part| part.bytes.clone()).filter(|bytes| !bytes.is_empty()).collect();
    match filled.as_slice() {
        [only] => only.clone(),
        _ => filled.concat().into(),
    }
}

/// Why a shell can no longer be used.
#[derive(Clone, Debug, PartialEq)]
pub enum Break {
    Closed,
    Silent(Duration),
    Flooded,
    /// The greeting made no sense; holds what came on stderr.
    Garbled(String),
    Aborted,
}

pub struct ReplyReader {
    reader: Box<dyn AsyncRead + Send + Unpin>,
    buffer: BytesMut,
    /// No marker starts before here.
    searched: usize,
    is_closed: bool,
}

impl ReplyReader {
    pub fn new(reader: Box<dyn AsyncRead + Send + Unpin>) -> Self {
        Self { reader, buffer: BytesMut::new(), searched: 0, is_closed: false }
    }

    pub fn take_part(&mut self, nonce: &str) -> Option<Part> {
        let marker = format!("{nonce}:");
        let Some(offset) = memmem::find(&self.buffer[self.searched..], marker.as_bytes()) else {
            self.searched = self.buffer.len().saturating_sub(marker.len());
            return None;
        };
        self.searched += offset;
        let tag_length = memchr(b'\n', &self.buffer[self.searched + marker.len()..])?;
        let bytes = self.buffer.split_to(std::mem::take(&mut self.searched)).freeze();
        let tag = String::from_utf8_lossy(&self.buffer[marker.len()..][..tag_length]).into_owned();
        self.buffer.advance(marker.len() + tag_length + 1);
        Some(Part { tag, bytes })
    }

    /// What `take_part` has found to be no marker, for a part too large to keep.
    pub fn take_searched(&mut self) -> Bytes {
        self.buffer.split_to(std::mem::take(&mut self.searched)).freeze()
    }

    pub fn unread(&self) -> &[u8] {
        &self.buffer
    }

    async fn fill(&mut self) {
        if self.buffer.capacity() - self.buffer.len() < 1024 {
            self.buffer.reserve(16 << 10);
        }
        let count: io::Result<usize> = self.reader.read_buf(&mut self.buffer).await;
        self.is_closed = count.unwrap_or(0) == 0;
    }
}

pub struct Streams {
    pub stdout: ReplyReader,
    pub stderr: ReplyReader,
    /// The process group of the command that is running.
    pub running: Option<u32>,
    /// The host has listed a job, and is starting it or waiting for it.
    pub is_in_job: bool,
}

impl Streams {
    /// Both streams are always read, since either may hold up the other.
    pub async fn fill(&mut self, patience: Option<Duration>) -> Result<(), Break> {
        if self.stdout.buffer.len().max(self.stderr.buffer.len()) > LARGEST_OUTPUT {
            return Err(Break::Flooded);
        }
        let (out_is_open, err_is_open) = (!self.stdout.is_closed, !self.stderr.is_closed);
        let either = async {
            tokio::select! {
                () = self.stdout.fill(), if out_is_open => Ok(()),
                () = self.stderr.fill(), if err_is_open => Ok(()),
                else => Err(Break::Closed),
            }
        };
        // One stream's end leaves only the other's last words to wait for.
        let (limit, why) = match patience {
            _ if !(out_is_open && err_is_open) => (Duration::from_secs(5), Break::Closed),
            Some(limit) => (limit, Break::Silent(limit)),
            None => return either.await,
        };
        tokio::time::timeout(limit, either).await.unwrap_or(Err(why))
    }

    /// Of stdout, if one has come.
    pub fn next_part(&mut self, nonce: &str) -> Option<Part> {
        let part = self.stdout.take_part(nonce)?;
        self.is_in_job = part.tag == "listed";
        self.running = part.tag.strip_prefix("pid ").and_then(|pid| pid.parse().ok());
        Some(part)
    }

    pub async fn answer(&mut self, nonce: &str, patience: Option<Duration>) -> Result<Answer, Break> {
        let mut answer = Answer::default();
        self.read_until(nonce, patience, &mut answer, None).await?;
        Ok(answer)
    }

    /// Adds to `answer` until it is whole, or until stdout gives the tag `pause`.
    pub async fn read_until(
        &mut self,
        nonce: &str,
        patience: Option<Duration>,
        answer: &mut Answer,
        pause: Option<&str>,
    ) -> Result<(), Break> {
        let mut size = 0;
        loop {
            while !has_ended(&answer.stdout)
                && let Some(part) = self.next_part(nonce)
            {
                size += part.bytes.len() + size_of::<Part>();
                let is_pause = pause == Some(&part.tag);
                answer.stdout.push(part);
                if is_pause {
                    return Ok(());
                }
            }
            while !has_ended(&answer.stderr)
                && let Some(part) = self.stderr.take_part(nonce)
            {
                size += part.bytes.len() + size_of::<Part>();
                answer.stderr.push(part);
            }
            if answer.is_whole() {
                return Ok(());
            }
            if size > LARGEST_ANSWER {
                return Err(Break::Flooded);
            }
            self.fill(patience).await?;
        }
    }

    /// Without waiting.
    pub fn has_closed(&mut self) -> bool {
        while !self.stdout.is_closed && self.stdout.buffer.len() < LARGEST_OUTPUT {
            if tokio::task::unconstrained(self.stdout.fill()).now_or_never().is_none() {
                return false;
            }
        }
        true
    }

    /// The end of what a shell printed before it failed to start.
    pub fn last_words(&self) -> String {
        let said = if self.stderr.buffer.trim_ascii().is_empty() { &self.stdout.buffer } else { &self.stderr.buffer };
        let text = String::from_utf8_lossy(&said[said.len().saturating_sub(600)..]);
        text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; ")
    }
}
