//! The byte stream under an SSH connection: TCP, a `ProxyCommand`, or a tunnel through a jump host.

use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::pin::Pin;
use std::process::Stdio;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::time::{Instant, Sleep};

use super::failure::{self, Failure};
use super::settings::SshSettings;
use crate::connect::process::ClosingPipe;

/// russh runs no timer while it waits to write, so its keepalive misses a host that goes silent mid-upload.
const LONGEST_STALL: Duration = Duration::from_secs(50);
/// How long one of a name's addresses has before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);
const PROXY_LOG_LIMIT: usize = 4096;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub enum SshStream {
    Tcp(TcpStream),
    Piped(Box<dyn Duplex>),
}

pub async fn dial(host: &SshSettings) -> Result<SshStream, Failure> {
    let place = (host.hostname.clone(), host.port);
    let found = match host.hostname.parse::<IpAddr>() {
        Ok(_) => place.to_socket_addrs(),
        Err(_) => super::on_own_thread(move || place.to_socket_addrs()).await,
    };
    let found = found.map_err(|error| failure::no_such_name(host, &error.to_string()))?;
    let wanted = found.filter(|address| match host.get("addressfamily") {
        Some("inet") => address.is_ipv4(),
        Some("inet6") => address.is_ipv6(),
        _ => true,
    });
    let mut waiting = wanted.collect::<Vec<_>>().into_iter();
    let mut attempts = FuturesUnordered::new();
    let mut last = failure::no_such_name(host, "it has no address of the config's AddressFamily");
    loop {
        attempts.extend(waiting.next().map(TcpStream::connect));
        match tokio::time::timeout(HEAD_START, attempts.next()).await {
            Ok(Some(Ok(socket))) => {
                socket.set_nodelay(true).ok();
                return Ok(SshStream::Tcp(socket));
            }
            Ok(Some(Err(error))) if error.kind() == io::ErrorKind::ConnectionRefused => last = failure::refused(host),
            Ok(Some(Err(error))) => last = failure::unreachable(host, &error.to_string()),
            Ok(None) => return Err(last),
            Err(_) => {}
        }
    }
}

/// A running `ProxyCommand`, which ends when this is dropped.
pub struct Proxy {
    _child: Child,
    log: Arc<Mutex<Vec<u8>>>,
    logging: tokio::task::JoinHandle<()>,
}

impl Proxy {
    pub fn start(command: &str) -> io::Result<(Self, SshStream)> {
        let mut shell = Command::new(super::user_shell());
        shell.arg("-c").arg(format!("exec {command}")).process_group(0).kill_on_drop(true);
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let log = Arc::<Mutex<Vec<u8>>>::default();
        let kept = log.clone();
        let logging = tokio::spawn(async move {
            let mut chunk = Vec::new();
            while let Ok(1..) = stderr.read_buf(&mut chunk).await {
                let mut kept = kept.lock();
                kept.append(&mut chunk);
                let excess = kept.len().saturating_sub(PROXY_LOG_LIMIT);
                kept.drain(..excess);
            }
        });
        let stream = SshStream::Piped(Box::new(tokio::io::join(stdout, ClosingPipe::new(stdin))));
        Ok((Self { _child: child, log, logging }, stream))
    }

    pub async fn last_words(self) -> String {
        tokio::time::timeout(Duration::from_millis(500), self.logging).await.ok();
        super::last_lines(&String::from_utf8_lossy(&self.log.lock()))
    }
}

/// Dropping this cuts the wire, which is the only way to end russh's task during a handshake.
pub type Lifeline = oneshot::Sender<()>;

pub struct Wire {
    stream: SshStream,
    cut: oneshot::Receiver<()>,
    /// When the host last showed life: it sent bytes, or took some after keeping us waiting.
    heard: Instant,
    stall: Option<Pin<Box<Sleep>>>,
}

impl Wire {
    pub fn new(stream: SshStream) -> (Self, Lifeline) {
        let (lifeline, cut) = oneshot::channel();
        (Self { stream, cut, heard: Instant::now(), stall: None }, lifeline)
    }

    fn stream(&mut self) -> Pin<&mut dyn Duplex> {
        match &mut self.stream {
            SshStream::Tcp(socket) => Pin::new(socket),
            SshStream::Piped(pipe) => Pin::new(&mut **pipe),
        }
    }

    fn is_cut(&mut self, context: &mut Context) -> bool {
        self.cut.is_terminated() || Pin::new(&mut self.cut).poll(context).is_ready()
    }

    /// Until a command runs, sshd holds each small packet back until the one before is acknowledged.
    /// A delayed acknowledgement would add 40 ms to the login, more than once.
    fn acknowledge(&self) {
        #[cfg(target_os = "linux")]
        if let SshStream::Tcp(socket) = &self.stream {
            socket.set_quickack(true).ok();
        }
    }
}

impl AsyncRead for Wire {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let read = self.stream().poll_read(context, buffer);
        if read.is_ready() {
            self.heard = Instant::now();
        } else if self.is_cut(context) {
            return Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into()));
        } else {
            self.acknowledge();
        }
        read
    }
}

impl AsyncWrite for Wire {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = self.stream().poll_write(context, bytes);
        if written.is_ready() {
            if self.stall.take().is_some() {
                self.heard = Instant::now();
            }
            return written;
        }
        let deadline = self.heard + LONGEST_STALL;
        let stall = self.stall.get_or_insert_with(|| Box::pin(tokio::time::sleep_until(deadline)));
        if stall.as_mut().poll(context).is_ready() || self.is_cut(context) {
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        Poll::Pending
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_flush(context)
    }

    /// russh reports why a connection ended only if this succeeds.
    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_shutdown(context).map(|_| Ok(()))
    }
}
