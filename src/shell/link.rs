//! A host's connection, and starting and stopping shells on it.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::answer::Break;
use super::call::ShellCall;
use super::library::Module;
use super::privilege::{self, SudoFailure};
use super::process::Shell;
use super::{Error, Identity, StatePlace, command, quote};
use crate::connect::{ConnectError, Connection, Connector, Login, Target};

const LONGEST_STOP: Duration = Duration::from_secs(15);
const LONGEST_CLOSE: Duration = Duration::from_secs(3);

pub struct Link {
    pub connector: Arc<Connector>,
    pub target: Target,
    pub place: StatePlace,
    /// The user in whose folder this run keeps its state.
    pub keeper: Identity,
    pub connection: Option<Connection>,
    /// Of the latest connection, even once that has closed.
    pub login: Option<Login>,
    /// At most one, which ends when this is dropped.
    early_login: JoinSet<Result<Connection, ConnectError>>,
    round_trips: AtomicU32,
    /// One password at a time, so that a wrong one is tried once.
    password_turn: Mutex<()>,
    /// Lets a test choose which `sh` and tools `@local` has.
    #[cfg(test)]
    pub before_start: String,
}

impl Link {
    pub fn new(connector: Arc<Connector>, target: Target, place: StatePlace) -> Self {
        Self {
            connector,
            target,
            keeper: place.identity.clone(),
            place,
            connection: None,
            login: None,
            early_login: JoinSet::new(),
            round_trips: AtomicU32::new(0),
            password_turn: Mutex::new(()),
            #[cfg(test)]
            before_start: String::new(),
        }
    }

    /// For a separate login to the same host, perhaps on another port.
    pub fn another(&self, port: Option<u16>) -> Self {
        let mut target = self.target.clone();
        if let Target::Ssh(target) = &mut target {
            target.port = port.or(target.port);
        }
        let link =
            Self { keeper: self.keeper.clone(), ..Self::new(self.connector.clone(), target, self.place.clone()) };
        #[cfg(test)]
        let link = Self { before_start: self.before_start.clone(), ..link };
        link
    }

    pub fn round_trips(&self) -> u32 {
        self.round_trips.load(Ordering::Relaxed)
    }

    pub fn count(&self, round_trips: u32) {
        self.round_trips.fetch_add(round_trips, Ordering::Relaxed);
    }

    /// Has the login go on while the caller works out what to ask.
    pub fn connect_early(&mut self) {
        if self.connection.is_none() && self.early_login.is_empty() {
            let (connector, target) = (self.connector.clone(), self.target.clone());
            self.early_login.spawn_on(async move { connector.connect(&target).await }, &self.connector.runtime());
        }
    }

    pub async fn connect(&mut self) -> Result<(), Error> {
        if self.connection.is_none() {
            let connected = match std::mem::take(&mut self.early_login).join_next().await {
                Some(Ok(connected)) => connected,
                _ => self.connector.connect(&self.target).await,
            };
            let connection = connected.map_err(Error::Unreachable)?;
            self.login = connection.login().cloned();
            self.connection = Some(connection);
        }
        Ok(())
    }

    /// Only a sudo password waits for the host. Any other failure shows with the first answer.
    pub async fn start(&self, identity: &Identity) -> Result<Shell, Error> {
        let mut shell = match identity {
            Identity::Sudo { user, password: Some(password) } => {
                let _turn = self.password_turn.lock().await;
                let mut shell = self.open(identity).await?;
                match privilege::sudo_with_password(&mut shell, user, password, &self.target).await {
                    Ok(round_trips) => self.count(round_trips),
                    Err(SudoFailure::Wrong(message)) => return Err(refused(message)),
                    Err(SudoFailure::Refused(said)) => {
                        return Err(privilege::explain(identity, &said));
                    }
                    Err(SudoFailure::Broke(why)) => return Err(self.diagnose(identity, shell, why).await),
                }
                shell
            }
            _ => self.open(identity).await?,
        };
        shell.prepare(&self.setup(identity));
        Ok(shell)
    }

    async fn open(&self, identity: &Identity) -> Result<Shell, Error> {
        let command = privilege::start_command(identity, &self.target).map_err(refused)?;
        #[cfg(test)]
        let command = format!("{}{command}", self.before_start);
        let connection = self.connection.as_ref().ok_or_else(lost)?;
        connection.open(&command).await.map(Shell::new).map_err(Error::Unreachable)
    }

    /// A guest cannot count on access to the state folder, so its jobs and backups have another.
    pub fn is_guest(&self, identity: &Identity) -> bool {
        !identity.is_same_user(&self.keeper)
    }

    /// The variables that `place.sh` reads.
    fn setup(&self, identity: &Identity) -> Vec<u8> {
        let given = self.place.dir.as_ref().map(|dir| dir.as_os_str().as_bytes()).unwrap_or_default();
        let guest = if self.is_guest(identity) { "1" } else { "" };
        let start = format!("{{ _run_id={} _guest={guest} _given=", self.place.run_name());
        [start.as_bytes(), &quote(given), b"; }\n"].concat()
    }

    /// The error for requests that `shell` left unanswered.
    pub async fn diagnose(&self, identity: &Identity, shell: Shell, why: Break) -> Error {
        let has_started = shell.account.is_some();
        match why {
            Break::Aborted => Error::Aborted,
            Break::Flooded => command::flooded(),
            Break::Garbled(said) => Error::Lost(format!("the host needs a POSIX sh, and coreutils or BusyBox: {said}")),
            Break::Silent(limit) if has_started => Error::Lost(format!(
                "the host gave no answer for {} s; look for a process that hangs there",
                limit.as_secs()
            )),
            Break::Silent(limit) => Error::Lost(format!(
                "{identity} did not start in {} s; look for a login script that waits for input",
                limit.as_secs()
            )),
            // The greeting may have been lost with the connection, after requests had run.
            Break::Closed if has_started || !self.still_answers().await => lost(),
            Break::Closed => privilege::explain(identity, &shell.streams.last_words()),
        }
    }

    async fn still_answers(&self) -> bool {
        let probe = async {
            let mut channel = self.connection.as_ref()?.open("echo").await.ok()?;
            let stdout = channel.stdout.read_u8();
            tokio::select! {
                Ok(byte) = stdout => Some(byte),
                Ok(byte) = channel.stderr.read_u8() => Some(byte),
                else => None,
            }
        };
        matches!(timeout(LONGEST_STOP, probe).await, Ok(Some(_)))
    }

    /// Ends a busy shell from a second one: first the shell, so that nothing queued starts, and
    /// then its command.
    pub async fn stop(&self, identity: &Identity, shell: &mut Shell) {
        let stop = async {
            let mut helper = self.start(identity).await.ok()?;
            // The busy shell may have said who it is, or started a command, in the meantime.
            helper.ask(&ShellCall::new(Module::Run, ":")).await.ok()?;
            shell.catch_up();
            let pid = shell.pid?;
            helper.ask(&ShellCall::new(Module::Run, "kill").arg(pid.to_string()).syntax("; _nap")).await.ok()?;
            shell.catch_up();
            let group = shell.streams.running.filter(|group| *group > 1)?;
            helper.ask(&ShellCall::new(Module::Run, "_stop").arg(group.to_string())).await.ok()
        };
        let _ = timeout(LONGEST_STOP, stop).await;
    }
}

pub async fn hang_up(connection: Option<Connection>) {
    if let Some(connection) = connection {
        let _ = timeout(LONGEST_CLOSE, connection.close()).await;
    }
}

fn refused(message: String) -> Error {
    Error::Privilege { message, is_user_missing: false }
}

pub fn lost() -> Error {
    Error::Lost("the connection was lost, or the host's shell was killed".to_owned())
}
