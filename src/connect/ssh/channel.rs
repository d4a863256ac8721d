//! A russh channel as three plain streams.

use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use russh::client::Msg;
use russh::{ChannelMsg, ChannelReadHalf, ChannelWriteHalf};
use tokio::io::{AsyncRead, AsyncReadExt, DuplexStream, ReadBuf};
use tokio::sync::{Notify, mpsc};

use crate::connect::Channel;

const PACKET: usize = 32 * 1024;
const INPUT_BUFFER: usize = 8 * PACKET;

/// russh has no back pressure for one channel: not reading it stalls the whole connection. So above this
/// backlog we wait only for a reader that keeps reading, and otherwise buffer, up to the limit.
const EASY_BACKLOG: usize = 4 << 20;
const BACKLOG_LIMIT: usize = 256 << 20;
const PATIENCE: Duration = Duration::from_secs(1);

/// Why the connection ended, once it has.
pub type Ending = Arc<OnceLock<String>>;

pub fn streams(channel: russh::Channel<Msg>, ending: Ending) -> Channel {
    let (stdin, input) = tokio::io::duplex(INPUT_BUFFER);
    let ((output, stdout), (errors, stderr)) = (queue(), queue());
    tokio::spawn(async move {
        let (incoming, outgoing) = channel.split();
        let abandoned = async {
            send(input, &outgoing).await;
            output.sender.closed().await;
            errors.sender.closed().await;
        };
        tokio::select! {
            () = abandoned => {}
            problem = receive(incoming, &output, &errors, &ending) => {
                if let Some(problem) = problem {
                    output.sender.send(Err(io::Error::new(io::ErrorKind::ConnectionAborted, problem))).ok();
                }
            }
        }
        drop((output, errors));
        outgoing.close().await.ok();
    });
    Channel { stdin: Box::new(stdin), stdout: Box::new(stdout), stderr: Box::new(stderr) }
}

async fn send(mut input: DuplexStream, outgoing: &ChannelWriteHalf<Msg>) {
    let mut size = 0;
    loop {
        // An idle channel holds a small buffer; a busy one grows to whole packets.
        let mut chunk = BytesMut::with_capacity((size * 8).clamp(PACKET / 8, INPUT_BUFFER));
        size = input.read_buf(&mut chunk).await.unwrap_or(0);
        if size == 0 || outgoing.data_bytes(chunk).await.is_err() {
            outgoing.eof().await.ok();
            return;
        }
    }
}

/// Returns what went wrong, unless the host closed the channel.
async fn receive(mut incoming: ChannelReadHalf, output: &Queue, errors: &Queue, ending: &Ending) -> Option<String> {
    while let Some(message) = incoming.wait().await {
        let has_room = match message {
            ChannelMsg::Data { data } if !data.is_empty() => output.push(data).await,
            ChannelMsg::ExtendedData { data, .. } if !data.is_empty() => errors.push(data).await,
            ChannelMsg::Eof => output.push(Bytes::new()).await && errors.push(Bytes::new()).await,
            ChannelMsg::Failure => return Some("the server refused to run a command for this user".to_owned()),
            ChannelMsg::Close => return None,
            _ => true,
        };
        if !has_room {
            return Some(format!("the host sent more than {} MB that nothing was reading", BACKLOG_LIMIT >> 20));
        }
    }
    Some(ending.get().map_or("the connection was closed", String::as_str).to_owned())
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    reader_is_idle: AtomicBool,
    shrunk: Notify,
}

/// An empty chunk is the end of the stream.
struct Queue {
    sender: mpsc::UnboundedSender<io::Result<Bytes>>,
    backlog: Arc<Backlog>,
}

struct ChannelReader {
    receiver: mpsc::UnboundedReceiver<io::Result<Bytes>>,
    backlog: Arc<Backlog>,
    chunk: Bytes,
    ended: bool,
}

fn queue() -> (Queue, ChannelReader) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let backlog = Arc::<Backlog>::default();
    (Queue { sender, backlog: backlog.clone() }, ChannelReader { receiver, backlog, chunk: Bytes::new(), ended: false })
}

impl Queue {
    async fn push(&self, chunk: Bytes) -> bool {
        let Backlog { bytes, reader_is_idle, shrunk } = &*self.backlog;
        while bytes.load(Ordering::Relaxed) > EASY_BACKLOG && !reader_is_idle.load(Ordering::Relaxed) {
            let timed_out = tokio::time::timeout(PATIENCE, shrunk.notified()).await.is_err();
            reader_is_idle.store(timed_out, Ordering::Relaxed);
        }
        if self.sender.is_closed() {
            return true;
        }
        let has_room = bytes.fetch_add(chunk.len(), Ordering::Relaxed) < BACKLOG_LIMIT;
        self.sender.send(Ok(chunk)).ok();
        has_room
    }
}

impl AsyncRead for ChannelReader {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.chunk.is_empty() && !self.ended {
            self.chunk = ready!(self.receiver.poll_recv(context)).transpose()?.unwrap_or_default();
            self.ended = self.chunk.is_empty();
            self.backlog.bytes.fetch_sub(self.chunk.len(), Ordering::Relaxed);
            self.backlog.reader_is_idle.store(false, Ordering::Relaxed);
            self.backlog.shrunk.notify_one();
        }
        let size = self.chunk.len().min(buffer.remaining());
        buffer.put_slice(&self.chunk.split_to(size));
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_stream_that_nobody_reads_does_not_stall_the_connection() {
        let (queue, mut reader) = queue();
        let chunk = Bytes::from(vec![7; EASY_BACKLOG]);
        for _ in 0..BACKLOG_LIMIT / EASY_BACKLOG {
            assert!(queue.push(chunk.clone()).await);
        }
        assert!(!queue.push(chunk).await, "its backlog has a limit");
        assert_eq!(reader.read_u8().await.unwrap(), 7);
    }
}
