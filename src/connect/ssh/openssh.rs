//! The system's `ssh` as a master process, with commands opened on its control socket.
//!
//! We start the master ourselves: the `openssh` crate cannot pass options, and its master outlives a killed run.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use openssh::Session;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{ChildStdin, Command};

use super::config::{own_arguments, quoted};
use super::failure::{self, Failure};
use super::settings::SshSettings;
use super::{Client, KEEPALIVE, KEEPALIVES_MISSED, LOGIN_LIMIT, OpenError, address, openssh_log, user_shell};
use crate::connect::process::{self, ClosingPipe};
use crate::connect::{Channel, LoginKey};

/// Runs `ssh`, and ends it and removes its folder when our end of stdin closes, however we exit.
const KEEPER: &str = r#"ssh "$@" </dev/null 2>"$0/log" & exec >/dev/null; read -r _; rm -rf -- "$0"; kill 0"#;
const READY: &str = "master-is-ready";

/// Fewer than the `MaxAuthTries` of a hardened server.
const KEYS_PER_TRY: usize = 3;
/// A socket's path has about 100 bytes, and `ssh` adds to ours.
const LONGEST_TEMP_FOLDER: usize = 50;

/// What a deploy needs, whatever the config sets up for interactive logins.
const FIXED_OPTIONS: [&str; 10] = [
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "ControlMaster=yes",
    "ControlPersist=no",
    "ForwardX11=no",
    "LogLevel=DEBUG1",
    "PermitLocalCommand=yes",
    "RemoteCommand=none",
    "Tunnel=no",
    "UpdateHostKeys=no",
];

pub struct OpensshLink {
    pub keys: Option<Vec<LoginKey>>,
    session: Arc<Session>,
    forwards_agent: bool,
    _keeper: ChildStdin,
    _folder: TempDir,
}

/// Which of the user's keys one run of `ssh` offers.
enum Identities {
    AsConfigured,
    FilesOnly,
    /// These public keys from the agent, then the files.
    Agent(Vec<String>),
}

impl OpensshLink {
    pub async fn connect(client: &Client, host: &SshSettings, jump: Option<&Self>) -> Result<Self, Failure> {
        if let Some(key) = host.given_key().filter(|key| !key.exists() && !key.with_added_extension("pub").exists()) {
            return Err(Failure::lasting(format!(
                "cannot read {}: no such file; check ssh_key or --key",
                key.display()
            )));
        }
        let accepts_new_key = client.trust.lets_openssh_accept(host);
        // `ssh` offers the agent's keys before a file's, and a server hangs up after a few wrong ones.
        let has_agent = host.agent().is_some() && !host.is_on("identitiesonly");
        let mut plan = vec![Identities::AsConfigured];
        plan.extend((has_agent && host.key.is_some()).then_some(Identities::FilesOnly));
        let mut logs = String::new();
        let mut is_split = !has_agent;
        while let Some(identities) = plan.pop() {
            let log = match Self::start(client, host, jump, &identities, accepts_new_key == Ok(true)).await? {
                Ok(link) => return Ok(link),
                Err(log) => log,
            };
            if let Err(why) = &accepts_new_key
                && openssh_log::is_unknown_key(&log)
            {
                return Err(Failure::lasting(why));
            }
            if !openssh_log::is_denial(&log) {
                return Err(openssh_log::explain(&log, host, client.connect_timeout(host)));
            }
            if openssh_log::has_run_out_of_tries(&log) && !std::mem::replace(&mut is_split, true) {
                plan = agent_batches(client, host).await;
                plan.push(Identities::FilesOnly);
            }
            logs += &log;
        }
        Err(openssh_log::denial(&logs, host))
    }

    /// The inner error is the log of an `ssh` that ended.
    async fn start(
        client: &Client,
        host: &SshSettings,
        jump: Option<&Self>,
        identities: &Identities,
        accepts_new_key: bool,
    ) -> Result<Result<Self, String>, Failure> {
        let cannot_start = |error: io::Error| Failure::lasting(format!("cannot start ssh: {error}"));
        let folder = control_folder().map_err(cannot_start)?;
        let arguments =
            arguments(client, host, jump, identities, accepts_new_key, folder.path()).map_err(cannot_start)?;
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", KEEPER]).arg(folder.path()).args(arguments).env("SHELL", user_shell()).process_group(0);
        let mut child =
            keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(cannot_start)?;
        let (Some(keeper), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(cannot_start(io::ErrorKind::BrokenPipe.into()));
        };
        tokio::spawn(async move { child.wait().await });
        let read_log =
            || String::from_utf8_lossy(&std::fs::read(folder.path().join("log")).unwrap_or_default()).into_owned();
        let mut ready = std::pin::pin!(is_ready(stdout));
        let limit = client.connect_timeout(host);
        let is_ready = match tokio::time::timeout(limit, &mut ready).await {
            Ok(is_ready) => is_ready,
            Err(_) if !read_log().contains("Server host ") => return Err(failure::timed_out(host, limit)),
            Err(_) => tokio::time::timeout(LOGIN_LIMIT, ready).await.map_err(|_| failure::login_timed_out(host))?,
        };
        if !is_ready {
            return Ok(Err(read_log()));
        }
        let session = Arc::new(Session::resume_mux(folder.path().join("master").into(), None));
        let (keys, forwards_agent) = (openssh_log::accepted_keys(&read_log()), host.forwarded_agent().is_some());
        Ok(Ok(Self { keys, session, forwards_agent, _keeper: keeper, _folder: folder }))
    }

    pub async fn open(&self, command: &str) -> Result<Channel, OpenError> {
        if self.forwards_agent {
            // The crate cannot ask for the agent on a session.
            let mut ssh = Command::new("ssh");
            ssh.args(MUX_CLIENT).arg("-S").arg(self.session.control_socket()).args(["-A", "-T", "master", command]);
            return process::spawn(ssh.process_group(0)).map_err(|error| OpenError::Lost(error.to_string()));
        }
        let mut remote = self.session.clone().arc_raw_command(command);
        remote.stdin(openssh::Stdio::piped()).stdout(openssh::Stdio::piped()).stderr(openssh::Stdio::piped());
        let mut child = remote.spawn().await.map_err(|error| match error {
            openssh::Error::SshMux(refusal) if refusal.to_string().contains("refused by peer") => OpenError::Full,
            _ => OpenError::Lost("the connection was closed".to_owned()),
        })?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            return Err(OpenError::Lost("ssh gave the command no streams".to_owned()));
        };
        tokio::spawn(child.wait());
        Ok(Channel { stdin: Box::new(ClosingPipe::new(stdin)), stdout: Box::new(stdout), stderr: Box::new(stderr) })
    }

    pub fn is_closed(&self) -> bool {
        !self.session.control_socket().exists()
    }

    fn proxy_command(&self, host: &SshSettings) -> io::Result<String> {
        let (socket, address) =
            (self.session.control_socket().to_string_lossy(), address::with_port(&host.hostname, host.port));
        let words = ["ssh"].into_iter().chain(MUX_CLIENT).chain(["-S", &socket, "-W", &address, "master"]);
        Ok(shlex::try_join(words).map_err(io::Error::other)?.replace('%', "%%"))
    }
}

/// An `ssh` that uses a master or fails. Left alone it would make a connection of its own.
const MUX_CLIENT: [&str; 4] = ["-F", "/dev/null", "-o", "ProxyCommand=false"];

async fn is_ready(stdout: tokio::process::ChildStdout) -> bool {
    let mut lines = BufReader::new(stdout).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        if line.ends_with(READY.as_bytes()) {
            return true;
        }
    }
    false
}

fn control_folder() -> io::Result<TempDir> {
    let preferred = std::env::temp_dir();
    let is_usable = preferred.as_os_str().len() <= LONGEST_TEMP_FOLDER && !preferred.to_string_lossy().contains('%');
    let mut builder = tempfile::Builder::new();
    builder.prefix("deploy-ssh").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir_in(if is_usable { preferred } else { PathBuf::from("/tmp") })
}

async fn agent_batches(client: &Client, host: &SshSettings) -> Vec<Identities> {
    let Some(socket) = host.agent() else { return Vec::new() };
    let listed = client.keys.in_agent(&socket).await.unwrap_or_default();
    let keys: Vec<_> = listed.iter().filter_map(|identity| identity.public_key().to_openssh().ok()).collect();
    keys.chunks(KEYS_PER_TRY).rev().map(|batch| Identities::Agent(batch.to_vec())).collect()
}

fn arguments(
    client: &Client,
    host: &SshSettings,
    jump: Option<&OpensshLink>,
    identities: &Identities,
    accepts_new_key: bool,
    folder: &Path,
) -> io::Result<Vec<OsString>> {
    let mut arguments = vec!["-N".into(), "-T".into(), "-S".into(), folder.join("master").into()];
    if let Some(combined) = client.config.combined_file(folder)? {
        arguments.extend(["-F".into(), combined.into_temp_path().keep()?.into()]);
    }
    let mut options = connection_options(host, accepts_new_key);
    match jump {
        Some(jump) => options.push(format!("ProxyCommand={}", jump.proxy_command(host)?)),
        None if host.proxy_command().is_none() => options.push("ProxyCommand=none".to_owned()),
        None => {}
    }
    options.extend(identity_options(host, identities, folder)?);
    arguments.extend(options.into_iter().flat_map(|option| ["-o".into(), option.into()]));
    // After ours, since the first value of an option wins.
    arguments.extend(own_arguments(&host.options, host.config_file.as_deref()));
    arguments.extend(["-l", &host.user, "-p", &host.port.to_string(), "--", &host.alias].map(OsString::from));
    Ok(arguments)
}

fn connection_options(host: &SshSettings, accepts_new_key: bool) -> Vec<String> {
    // Never `no`, which would let a changed key pass.
    let checking = if accepts_new_key { "accept-new" } else { "yes" };
    let mut options = Vec::from(FIXED_OPTIONS.map(str::to_owned));
    options.extend([
        format!("LocalCommand=echo {READY}"),
        format!("StrictHostKeyChecking={checking}"),
        format!("ServerAliveInterval={}", KEEPALIVE.as_secs()),
        format!("ServerAliveCountMax={KEEPALIVES_MISSED}"),
    ]);
    // Only an `ssh` that knows this option can have it on.
    options.extend(host.is_on("forkafterauthentication").then(|| "ForkAfterAuthentication=no".to_owned()));
    let files = host.user_known_hosts();
    if host.home.is_moved() && !files.is_empty() {
        options.push(format!(
            "UserKnownHostsFile={}",
            files.iter().map(|file| literal(file)).collect::<Vec<_>>().join(" ")
        ));
    }
    options
}

fn identity_options(host: &SshSettings, identities: &Identities, folder: &Path) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    if let Identities::Agent(keys) = identities {
        for (number, key) in keys.iter().enumerate() {
            let file = folder.join(format!("agent-{number}.pub"));
            std::fs::write(&file, key)?;
            files.push(file);
        }
    }
    // Naming one file switches the default ones off, so all are named.
    files.extend(host.given_key().into_iter().chain(host.identity_files()));
    let mut options: Vec<_> = files.iter().map(|file| format!("IdentityFile={}", literal(file))).collect();
    options.extend(host.certificate_files().iter().map(|file| format!("CertificateFile={}", literal(file))));
    if !matches!(identities, Identities::AsConfigured) {
        options.push("IdentitiesOnly=yes".to_owned());
    }
    Ok(options)
}

/// A path for an option that expands `%` tokens.
fn literal(path: &Path) -> String {
    quoted(path).replace('%', "%%")
}
