//! Hosts that are reached through a child process: `@local`, `@chroot`, `@docker` and `@podman`.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::process::Stdio;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::AsyncWrite;
use tokio::process::Command;

use super::{Channel, ConnectError};

const ROOT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub enum Launcher {
    Local,
    Chroot(PathBuf),
    Container { engine: &'static str, name: String },
}

impl Launcher {
    /// Starts a shell once, so that a wrong name fails as a connection, with its cure.
    pub async fn probe(&self, limit: Duration) -> Result<(), ConnectError> {
        let cure = match self {
            Self::Local => return Ok(()),
            Self::Chroot(root) if !root.is_dir() => {
                return Err(ConnectError::lasting(format!(
                    "{} is not a folder; write @chroot and the path of a root file system",
                    root.display()
                )));
            }
            Self::Chroot(_) => "@chroot needs root, and a working /bin/sh in the folder".to_owned(),
            Self::Container { name, .. } if !is_container_name(name) => {
                return Err(ConnectError::lasting(format!(
                    "{name:?} is not a container name; use letters, digits, `_`, `.` and `-`"
                )));
            }
            Self::Container { engine, .. } => format!("check that `{engine} ps` lists it and that it has sh"),
        };
        let mut command = self.command(":");
        let output = tokio::time::timeout(limit, command.stdin(Stdio::null()).kill_on_drop(true).output()).await;
        let problem = match output {
            Ok(Ok(output)) if output.status.success() => return Ok(()),
            Ok(Ok(output)) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Ok(Err(error)) => return Err(self.cannot_start(&error)),
            Err(_) => format!("timed out after {} s (--connect-timeout)", limit.as_secs_f64()),
        };
        Err(ConnectError {
            message: format!("{} could not start a shell: {problem}; {cure}", self.program()),
            transient: matches!(self, Self::Container { .. }),
        })
    }

    pub fn open(&self, text: &str) -> Result<Channel, ConnectError> {
        spawn(&mut self.command(text)).map_err(|error| self.cannot_start(&error))
    }

    fn program(&self) -> &'static str {
        match self {
            Self::Local => "sh",
            Self::Chroot(_) => "chroot",
            Self::Container { engine, .. } => engine,
        }
    }

    fn command(&self, text: &str) -> Command {
        let mut command = Command::new(self.program());
        match self {
            Self::Local => &mut command,
            // The controller's variables name paths outside the folder, and may hold secrets.
            Self::Chroot(root) => command
                .env_clear()
                .envs([("PATH", ROOT_PATH), ("HOME", "/root"), ("USER", "root"), ("LOGNAME", "root")])
                .arg(Path::new(".").join(root))
                .arg("/bin/sh"),
            Self::Container { name, .. } => command.args(["exec", "-i", name, "sh"]),
        };
        // In a group of its own, a terminal's Ctrl-C does not reach it.
        command.args(["-c", text]).process_group(0);
        command
    }

    fn cannot_start(&self, error: &io::Error) -> ConnectError {
        let program = self.program();
        ConnectError::lasting(match error.kind() {
            io::ErrorKind::NotFound => format!("`{program}` is not on PATH; install it"),
            _ => format!("cannot start `{program}`: {error}"),
        })
    }
}

pub fn spawn(command: &mut Command) -> io::Result<Channel> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    tokio::spawn(async move { child.wait().await });
    Ok(Channel { stdin: Box::new(ClosingPipe::new(stdin)), stdout: Box::new(stdout), stderr: Box::new(stderr) })
}

fn is_container_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
}

/// A pipe that closes on shutdown. Tokio's own stay open until they are dropped.
pub struct ClosingPipe<W>(Option<W>);

impl<W> ClosingPipe<W> {
    pub fn new(pipe: W) -> Self {
        Self(Some(pipe))
    }
}

impl<W: AsyncWrite + Unpin> AsyncWrite for ClosingPipe<W> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        match &mut self.0 {
            Some(pipe) => Pin::new(pipe).poll_write(context, bytes),
            None => Poll::Ready(Err(io::ErrorKind::BrokenPipe.into())),
        }
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().map_or(Poll::Ready(Ok(())), |pipe| Pin::new(pipe).poll_flush(context))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.as_mut().poll_flush(context))?;
        self.0 = None;
        Poll::Ready(Ok(()))
    }
}
