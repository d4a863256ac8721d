//! SSH: the route to a host, the choice of back end, and what the hosts of a run share.

mod address;
mod algorithms;
mod ask;
mod builtin;
mod channel;
mod config;
mod failure;
mod home;
mod keys;
mod known_hosts;
mod login;
mod memo;
mod offers;
mod openssh;
mod openssh_log;
mod outline;
mod password;
mod pattern;
mod publickey;
mod settings;
#[cfg(test)]
mod tests;
mod trust;
mod wire;
mod without_ssh;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Backend, CONNECT_TIMEOUT, Channel, ConnectError, Login, LoginKey, Options, SshTarget};
use crate::event::Sink;
use failure::{Failure, FailureKind};
use memo::Memo;
use settings::SshSettings;

/// A silent connection is given up after one more interval than may be missed: 40 seconds.
const KEEPALIVE: Duration = Duration::from_secs(10);
const KEEPALIVES_MISSED: usize = 3;
/// For each answer once the handshake is done. It may wait on PAM, or on a touch of a token.
const LOGIN_LIMIT: Duration = Duration::from_secs(55);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Way {
    Builtin,
    Openssh,
}

/// A login that hosts share, or why and when it failed.
type JumpHost = Result<Arc<SshLink>, (Failure, Instant)>;

pub struct Client {
    options: Options,
    config: config::Config,
    trust: trust::Trust,
    keys: keys::Keys,
    passwords: password::Remembered,
    /// The label of the key that last worked.
    lucky_key: Mutex<String>,
    /// By the logins on the way to each, itself included.
    jump_hosts: Memo<(Way, Vec<String>), JumpHost>,
}

impl Client {
    pub fn new(options: Options, warn: &Sink) -> Self {
        Self {
            config: config::Config::load(),
            trust: trust::Trust::new(options.accept_new_host_keys),
            keys: keys::Keys::new(warn.clone()),
            passwords: password::Remembered::default(),
            lucky_key: Mutex::default(),
            jump_hosts: Memo::default(),
            options,
        }
    }

    pub async fn connect(self: &Arc<Self>, target: &SshTarget) -> Result<SshConnection, ConnectError> {
        let route = self.config.route(target).await?;
        let mut way = self.choose(&route)?;
        let link = match self.follow(way, &route).await {
            Err(failure) if failure.kind == FailureKind::Unsupported && self.options.backend == Backend::Auto => {
                tracing::info!("{}: trying OpenSSH, because {}", target.host, failure.message);
                way = Way::Openssh;
                self.follow(way, &route).await.map_err(|second| Failure {
                    message: format!("{}. Then with OpenSSH: {}", failure.message, second.message),
                    ..second
                })?
            }
            linked => linked?,
        };
        let login = route.last().map(|host| Login { user: host.user.clone(), keys: link.keys() });
        Ok(SshConnection { client: self.clone(), route, way, login, links: vec![link].into() })
    }

    fn connect_timeout(&self, host: &SshSettings) -> Duration {
        let configured = Duration::from_secs(host.number("connecttimeout", 0).into());
        self.options.connect_timeout.unwrap_or(if configured.is_zero() { CONNECT_TIMEOUT } else { configured })
    }

    fn choose(&self, route: &[SshSettings]) -> Result<Way, ConnectError> {
        let needed = route.iter().find_map(|host| Some((&host.alias, host.needs_openssh()?)));
        match (self.options.backend, needed) {
            (Backend::Openssh, _) => Ok(Way::Openssh),
            (_, None) => Ok(Way::Builtin),
            (Backend::Auto, Some((host, setting))) => {
                tracing::info!("{host}: using OpenSSH, because the ssh config sets {setting}");
                Ok(Way::Openssh)
            }
            (Backend::Builtin, Some((host, setting))) => Err(ConnectError::lasting(format!(
                "the ssh config sets {setting} for {host}, which the built-in client cannot honour; pass --ssh auto"
            ))),
        }
    }

    /// Follows the route, and again for as long as the connect timeout if a busy server drops us.
    async fn follow(&self, way: Way, route: &[SshSettings]) -> Result<SshLink, Failure> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        let mut may_retry = true;
        loop {
            match Box::pin(self.follow_once(way, route)).await {
                Err(failure) if failure.kind == FailureKind::Dropped && may_retry => {
                    tracing::debug!("{}", failure.message)
                }
                result => return result,
            }
            // At random, so that the hosts which were dropped together do not come back together.
            tokio::time::sleep(pause.mul_f64(0.5 + f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX)))
                .await;
            pause = LONGEST_PAUSE.min(pause * 2);
            may_retry = route.last().is_some_and(|host| started.elapsed() + pause < self.connect_timeout(host));
        }
    }

    async fn follow_once(&self, way: Way, route: &[SshSettings]) -> Result<SshLink, Failure> {
        let Some((target, jumps)) = route.split_last() else { return Err(Failure::lasting("no host to connect to")) };
        let (mut logins, mut through) = (Vec::new(), None::<Arc<SshLink>>);
        for jump in jumps {
            logins.push(format!("{} {} {:?}", jump.alias, jump.login(), jump.config_file));
            let connect = async {
                let link = self.log_in(way, jump, through.as_deref()).await;
                link.map(Arc::new).map_err(|failure| (failure.at_jump_host(jump), Instant::now()))
            };
            let link =
                self.jump_hosts.get_fresh((way, logins.clone()), |known| self.is_fresh(jump, known), connect).await;
            through = Some(link.map_err(|(failure, _)| failure)?);
        }
        self.log_in(way, target, through.as_deref()).await
    }

    /// A jump host's failure stands for a while, so that it costs the hosts behind it one wait, or one question.
    fn is_fresh(&self, host: &SshSettings, jump: &JumpHost) -> bool {
        match jump {
            Ok(link) => !link.is_closed(),
            Err((failure, _)) if failure.kind == FailureKind::Dropped => false,
            Err((failure, when)) if failure.kind == FailureKind::Transient => when.elapsed() < LONGEST_PAUSE,
            Err((_, when)) => when.elapsed() < self.connect_timeout(host),
        }
    }

    async fn log_in(&self, way: Way, host: &SshSettings, jump: Option<&SshLink>) -> Result<SshLink, Failure> {
        tracing::debug!("{}: connecting as {} ({way:?})", host.alias, host.login());
        Ok(match (way, jump) {
            (_, Some(SshLink::Builtin(jump))) => {
                SshLink::Builtin(builtin::BuiltinLink::connect(self, host, Some(jump)).await?.into())
            }
            (_, Some(SshLink::Openssh(jump))) => {
                SshLink::Openssh(openssh::OpensshLink::connect(self, host, Some(jump)).await?)
            }
            (Way::Builtin, None) => SshLink::Builtin(builtin::BuiltinLink::connect(self, host, None).await?.into()),
            (Way::Openssh, None) => SshLink::Openssh(openssh::OpensshLink::connect(self, host, None).await?),
        })
    }
}

enum SshLink {
    Builtin(Box<builtin::BuiltinLink>),
    Openssh(openssh::OpensshLink),
}

enum OpenError {
    /// The server allows this connection no more sessions (`MaxSessions`).
    Full,
    Lost(String),
}

impl SshLink {
    async fn open(&self, command: &str) -> Result<Channel, OpenError> {
        match self {
            Self::Builtin(link) => link.open(command).await,
            Self::Openssh(link) => link.open(command).await,
        }
    }

    fn keys(&self) -> Option<Vec<LoginKey>> {
        match self {
            Self::Builtin(link) => Some(link.keys.clone()),
            Self::Openssh(link) => link.keys.clone(),
        }
    }

    fn is_closed(&self) -> bool {
        match self {
            Self::Builtin(link) => link.handle.is_closed(),
            Self::Openssh(link) => link.is_closed(),
        }
    }
}

/// One login to a host, and more if the server limits the sessions on each.
pub struct SshConnection {
    client: Arc<Client>,
    route: Vec<SshSettings>,
    way: Way,
    pub login: Option<Login>,
    links: tokio::sync::RwLock<Vec<SshLink>>,
}

impl SshConnection {
    pub async fn open(&self, command: &str) -> Result<Channel, ConnectError> {
        for link in self.links.read().await.iter() {
            match link.open(command).await {
                Err(OpenError::Full) => {}
                opened => return opened.map_err(ConnectError::from),
            }
        }
        let link = self.client.follow(self.way, &self.route).await?;
        let channel = link.open(command).await?;
        self.links.write().await.push(link);
        Ok(channel)
    }

    pub async fn close(self) {
        for link in self.links.into_inner() {
            if let SshLink::Builtin(link) = link {
                link.close().await;
            }
        }
    }
}

impl From<OpenError> for ConnectError {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Full => {
                Self::lasting("the server refuses to open a session; check MaxSessions in its sshd_config")
            }
            OpenError::Lost(why) => Self::transient(why),
        }
    }
}

/// The end of a program's complaints, on one line.
fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.rchunks(3).next().unwrap_or_default().join("; ").replace(char::is_control, " ")
}

/// What runs the commands of the ssh config. A service account's own shell runs nothing.
fn user_shell() -> String {
    let is_usable = |shell: &String| !shell.is_empty() && !shell.ends_with("/nologin") && !shell.ends_with("/false");
    std::env::var("SHELL").ok().filter(is_usable).unwrap_or_else(|| "/bin/sh".to_owned())
}

/// For a question or a name look-up, either of which may never end. The runtime would wait for one on its own
/// threads before it let the process exit.
async fn on_own_thread<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    let (sender, result) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || sender.send(work()).ok())?;
    result.await.map_err(io::Error::other)?
}
