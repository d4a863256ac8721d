//! Byte streams to a shell on a host: SSH, a local process, a chroot or a container.

mod process;
mod ssh;

use std::fmt;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;

use crate::event::Sink;
use crate::value::Secret;
use process::Launcher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// The built-in client, or OpenSSH for a host whose ssh config needs it
    #[default]
    Auto,
    /// Always the built-in client
    Builtin,
    /// Always the system's `ssh`
    Openssh,
}

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub backend: Backend,
    pub accept_new_host_keys: bool,
    /// Wins over the ssh config's.
    pub connect_timeout: Option<Duration>,
    /// Where connections do their work, so that they go on while scripts keep the caller's threads busy.
    pub runtime: Option<Handle>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Local,
    Chroot(PathBuf),
    Docker(String),
    Podman(String),
    Ssh(SshTarget),
    /// The inventory lists the host, but its settings cannot be honoured; holds why.
    Unusable(String),
}

impl Target {
    /// Whether both lead to one machine, whatever the way to log in.
    pub fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ssh(one), Self::Ssh(other)) => (&one.host, one.port) == (&other.host, other.port),
            _ => self == other,
        }
    }
}

/// What is `None` here comes from the user's ssh config.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SshTarget {
    pub host: String,
    pub user: Option<String>,
    pub port: Option<u16>,
    pub key: Option<PathBuf>,
    pub password: Option<Secret>,
    /// As `ssh -J` takes it, or `none`.
    pub jump: Option<String>,
    /// Keywords and values as `ssh -o` takes them, for this host and not for its jump hosts.
    pub options: Vec<(String, String)>,
    /// Read in place of the user's and the system's config, as with `ssh -F`.
    pub config_file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConnectError {
    pub message: String,
    /// Refused, timed out or reset: worth retrying while a host boots.
    pub transient: bool,
}

impl ConnectError {
    pub fn lasting(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: false }
    }

    pub fn transient(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: true }
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// One for a run: it holds what hosts share.
pub struct Connector {
    options: Options,
    warn: Sink,
    /// Made on first use, since it reads the ssh config.
    ssh: OnceLock<Arc<ssh::Client>>,
}

impl Connector {
    pub fn new(options: Options, warn: Sink) -> Arc<Self> {
        Arc::new(Self { options, warn, ssh: OnceLock::new() })
    }

    pub fn runtime(&self) -> Handle {
        self.options.runtime.clone().unwrap_or_else(Handle::current)
    }

    pub async fn connect(&self, target: &Target) -> Result<Connection, ConnectError> {
        let runtime = self.runtime();
        Ok(Connection { transport: within(&runtime, self.reach(target)).await?, runtime })
    }

    async fn reach(&self, target: &Target) -> Result<Transport, ConnectError> {
        let launcher = match target {
            Target::Local => Launcher::Local,
            Target::Chroot(root) => Launcher::Chroot(root.clone()),
            Target::Docker(name) => Launcher::Container { engine: "docker", name: name.clone() },
            Target::Podman(name) => Launcher::Container { engine: "podman", name: name.clone() },
            Target::Unusable(why) => return Err(ConnectError::lasting(why)),
            Target::Ssh(target) => {
                let client = self.ssh.get_or_init(|| Arc::new(ssh::Client::new(self.options.clone(), &self.warn)));
                return Ok(Transport::Ssh(Box::pin(client.connect(target)).await?));
            }
        };
        launcher.probe(self.options.connect_timeout.unwrap_or(CONNECT_TIMEOUT)).await?;
        Ok(Transport::Process(launcher))
    }
}

/// The tasks, sockets and pipes that `work` makes belong to `runtime`.
async fn within<T>(runtime: &Handle, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    std::future::poll_fn(|context| {
        let _inside = runtime.enter();
        work.as_mut().poll(context)
    })
    .await
}

/// Whom an SSH server has let in, and by what.
#[derive(Clone)]
pub struct Login {
    pub user: String,
    /// Empty after a password. `None` if OpenSSH did not say.
    pub keys: Option<Vec<LoginKey>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoginKey {
    /// As `ssh-keygen -l` prints it.
    pub fingerprint: String,
    pub is_certified: bool,
}

pub struct Connection {
    transport: Transport,
    runtime: Handle,
}

enum Transport {
    Process(Launcher),
    Ssh(ssh::SshConnection),
}

impl Connection {
    pub fn login(&self) -> Option<&Login> {
        match &self.transport {
            Transport::Process(_) => None,
            Transport::Ssh(connection) => connection.login.as_ref(),
        }
    }

    /// Starts `command`, which is text for the login shell, without waiting for the host's answer where it can.
    pub async fn open(&self, command: &str) -> Result<Channel, ConnectError> {
        match &self.transport {
            Transport::Process(launcher) => within(&self.runtime, async { launcher.open(command) }).await,
            Transport::Ssh(connection) => within(&self.runtime, Box::pin(connection.open(command))).await,
        }
    }

    pub async fn close(self) {
        if let Transport::Ssh(connection) = self.transport {
            connection.close().await;
        }
    }
}

/// A running command. Shutting down or dropping `stdin` sends it end of file.
pub struct Channel {
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    pub stderr: Box<dyn AsyncRead + Send + Unpin>,
}
