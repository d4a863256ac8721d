//! The built-in client, on russh.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use russh::client::{ChannelOpenHandle, DisconnectReason, Handle, Msg, Session};
use russh::keys::PublicKeyOrCertificate;
use russh::{ChannelOpenFailure, Disconnect, Error, SshId};
use tokio::sync::oneshot;

use super::channel::{self, Ending};
use super::failure::{self, Failure, FailureKind};
use super::login::{Authentication, LoginOutcome};
use super::settings::SshSettings;
use super::trust::KnownKeys;
use super::wire::{self, Lifeline, Proxy, SshStream, Wire};
use super::{Client, KEEPALIVE, KEEPALIVES_MISSED, OpenError, algorithms};
use crate::connect::{Channel, LoginKey};

/// A server may end a session that is idle.
const LONGEST_SPARE: Duration = Duration::from_secs(5);

/// A connection that is logged in.
pub struct BuiltinLink {
    pub handle: Handle<Handler>,
    pub ending: Ending,
    /// Those that the server has accepted.
    pub keys: Vec<LoginKey>,
    forwards_agent: bool,
    variables: Vec<(String, String)>,
    /// A session that nothing runs in yet, so that the second shell starts a round trip sooner. With its age.
    spare: Mutex<Option<(russh::Channel<Msg>, Instant)>>,
    has_session: AtomicBool,
    _lifeline: Lifeline,
    _proxy: Option<Proxy>,
}

impl BuiltinLink {
    pub async fn connect(client: &Client, host: &SshSettings, jump: Option<&Self>) -> Result<Self, Failure> {
        let mut login = Authentication::prepare(client, host).await?;
        loop {
            let known = client.trust.entries(host).map_err(Failure::lasting)?;
            let limit = client.connect_timeout(host);
            let greeted = tokio::time::timeout(limit, Self::greet(host, &known, jump)).await;
            let (mut link, shown) = greeted.map_err(|_| failure::timed_out(host, limit))??;
            client.trust.verify(host, &known, &shown).await.map_err(Failure::lasting)?;
            match login.run(&mut link).await? {
                LoginOutcome::LoggedIn => return Ok(link),
                LoginOutcome::ConnectAgain => {}
            }
        }
    }

    /// Exchanges keys. Nothing may be sent until the host key that this returns is verified.
    async fn greet(
        host: &SshSettings,
        known: &KnownKeys,
        jump: Option<&Self>,
    ) -> Result<(Self, PublicKeyOrCertificate), Failure> {
        let (proxy, stream) = match (jump, host.proxy_command()) {
            (Some(jump), _) => (None, jump.tunnel(host).await?),
            (None, None) => (None, wire::dial(host).await?),
            (None, Some(command)) => {
                let (proxy, stream) =
                    Proxy::start(&command).map_err(|error| failure::proxy_ended(&error.to_string()))?;
                (Some(proxy), stream)
            }
        };
        let config = russh::client::Config {
            client_id: SshId::Standard(concat!("SSH-2.0-deploy_", env!("CARGO_PKG_VERSION")).into()),
            preferred: algorithms::preferred(host, known),
            keepalive_interval: Some(KEEPALIVE),
            keepalive_max: KEEPALIVES_MISSED,
            ..Default::default()
        };
        let (wire, lifeline) = Wire::new(stream);
        let (show, shown) = oneshot::channel();
        let (ending, agent) = (Ending::default(), host.forwarded_agent());
        let forwards_agent = agent.is_some();
        let handler = Handler { show: Some(show), ending: ending.clone(), agent };
        match russh::client::connect_stream(Arc::new(config), wire, handler).await {
            Ok(handle) => {
                let mut shown = shown;
                let shown = shown.try_recv().map_err(|_| Failure::lasting("the server showed no host key"))?;
                let (variables, (keys, spare, has_session)) = (host.variables(), Default::default());
                Ok((
                    Self {
                        handle,
                        ending,
                        keys,
                        forwards_agent,
                        variables,
                        spare,
                        has_session,
                        _lifeline: lifeline,
                        _proxy: proxy,
                    },
                    shown,
                ))
            }
            Err(error) => Err(match (explain(host, error), proxy) {
                (failure, Some(proxy)) if failure.kind == FailureKind::Dropped => {
                    failure::proxy_ended(&proxy.last_words().await)
                }
                (failure, _) => failure,
            }),
        }
    }

    async fn tunnel(&self, host: &SshSettings) -> Result<SshStream, Failure> {
        let opened = self.handle.channel_open_direct_tcpip(&host.hostname, host.port.into(), "127.0.0.1", 0).await;
        let channel = opened.map_err(|error| match error {
            Error::ChannelOpenFailure(ChannelOpenFailure::AdministrativelyProhibited) => {
                failure::not_forwarded(host, "forwarding is prohibited")
            }
            Error::ChannelOpenFailure(_) => failure::not_forwarded(host, "refused, unreachable or no such name"),
            _ => Failure::new(FailureKind::Dropped, format!("lost the jump host: {}", self.why_ended())),
        })?;
        let Channel { stdin, stdout, .. } = channel::streams(channel, self.ending.clone());
        Ok(SshStream::Piped(Box::new(tokio::io::join(stdout, stdin))))
    }

    async fn session(&self) -> Result<russh::Channel<Msg>, Error> {
        let spare = self.spare.lock().take();
        match spare {
            Some((channel, opened)) if opened.elapsed() < LONGEST_SPARE => return Ok(channel),
            Some((channel, _)) => channel.close().await?,
            None if !self.has_session.swap(true, Ordering::Relaxed) => {
                let (first, spare) =
                    tokio::join!(self.handle.channel_open_session(), self.handle.channel_open_session());
                *self.spare.lock() = spare.ok().map(|channel| (channel, Instant::now()));
                return first;
            }
            None => {}
        }
        self.handle.channel_open_session().await
    }

    pub async fn open(&self, command: &str) -> Result<Channel, OpenError> {
        let started = async {
            let channel = self.session().await?;
            if self.forwards_agent {
                channel.agent_forward(false).await?;
            }
            for (name, value) in &self.variables {
                channel.set_env(false, name, value).await?;
            }
            channel.exec(true, command).await?;
            Ok(channel)
        };
        match started.await {
            Ok(channel) => Ok(channel::streams(channel, self.ending.clone())),
            Err(Error::ChannelOpenFailure(_)) => Err(OpenError::Full),
            Err(_) => Err(OpenError::Lost(self.why_ended().to_owned())),
        }
    }

    pub fn why_ended(&self) -> &str {
        self.ending.get().map_or("the connection was closed", String::as_str)
    }

    /// Says goodbye, so that the server logs no error.
    pub async fn close(&self) {
        let goodbye = async {
            self.handle.disconnect(Disconnect::ByApplication, "", "").await.ok();
            // Answered only when the connection's task has sent what it holds and ended.
            self.handle.send_ping().await.ok();
        };
        tokio::time::timeout(Duration::from_secs(1), goodbye).await.ok();
    }
}

fn explain(host: &SshSettings, error: Error) -> Failure {
    let address = host.address();
    match error {
        Error::Disconnect | Error::HUP | Error::IO(_) => failure::dropped(host),
        Error::Version => Failure::lasting(format!("{address} does not speak SSH 2; check the port")),
        Error::NoCommonAlgo { kind, theirs, .. } => Failure::new(
            FailureKind::Unsupported,
            format!(
                "{address} offers no {} algorithm that the built-in client has and the ssh config allows, only {}; \
                 allow one there and pass --ssh openssh",
                format!("{kind:?}").to_lowercase(),
                theirs.join(", ")
            ),
        ),
        Error::WrongServerSig => Failure::lasting(format!("{address} could not prove that it holds its host key")),
        other => Failure::new(
            FailureKind::Unsupported,
            format!("the handshake with {address} failed: {other}; try --ssh openssh"),
        ),
    }
}

pub struct Handler {
    show: Option<oneshot::Sender<PublicKeyOrCertificate>>,
    ending: Ending,
    agent: Option<PathBuf>,
}

impl russh::client::Handler for Handler {
    type Error = Error;

    /// `Link::connect` decides, outside the time limit, since it may have to ask the user.
    async fn check_server_key(&mut self, key: &PublicKeyOrCertificate) -> Result<bool, Error> {
        let key = key.certificate().map_or_else(|| key.public_key().into(), |certificate| certificate.clone().into());
        Ok(self.show.take().is_some_and(|show| show.send(key).is_ok()))
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: russh::Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Error> {
        let Some(path) = &self.agent else { return Ok(()) };
        let Ok(mut agent) = tokio::net::UnixStream::connect(path).await else { return Ok(()) };
        reply.accept().await;
        let Channel { stdin, stdout, .. } = channel::streams(channel, self.ending.clone());
        tokio::spawn(
            async move { tokio::io::copy_bidirectional(&mut tokio::io::join(stdout, stdin), &mut agent).await },
        );
        Ok(())
    }

    async fn disconnected(&mut self, reason: DisconnectReason<Error>) -> Result<(), Error> {
        self.ending.get_or_init(|| match reason {
            DisconnectReason::ReceivedDisconnect(info) => {
                format!("the server disconnected: {}", info.message.escape_debug())
            }
            DisconnectReason::Error(Error::IO(error)) if error.kind() != std::io::ErrorKind::TimedOut => {
                format!("the connection was closed ({error})")
            }
            DisconnectReason::Error(Error::KeepaliveTimeout | Error::IO(_)) => "the host stopped answering".to_owned(),
            DisconnectReason::Error(error) => format!("the connection failed: {error}"),
        });
        Ok(())
    }
}
