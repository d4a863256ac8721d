//! The user's ssh config, as `ssh -G` resolves it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tempfile::NamedTempFile;
use tokio::process::Command;
use tokio::sync::Semaphore;

use super::home::Home;
use super::memo::Memo;
use super::outline::{Class, Outline};
use super::settings::{SshSettings, Values};
use super::{address, last_lines};
use crate::connect::{ConnectError, SshTarget};
use crate::event::{Event, Sink};

const SYSTEM_CONFIG: &str = "/etc/ssh/ssh_config";
const LONGEST_ROUTE: usize = 16;
/// Each run of `ssh -G` holds a few file descriptors.
const RUNS_AT_ONCE: usize = 8;
/// `Match exec` runs the user's own commands, which may log in to something first.
const RUN_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq, Eq, Hash)]
enum CacheKey {
    Shared(Vec<usize>),
    Alone(Vec<String>),
}

pub struct Config {
    home: Arc<Home>,
    files: Vec<PathBuf>,
    outline: Outline,
    resolved: Memo<CacheKey, Result<Arc<Values>, ConnectError>>,
    running: Semaphore,
    warn: Sink,
}

impl Config {
    pub fn load(warn: Sink) -> Self {
        let home = Arc::new(Home::find());
        let mut files = home.places("~/.ssh/config");
        files.push(SYSTEM_CONFIG.into());
        files.retain(|file| file.exists());
        let mut outline = Outline::default();
        files.iter().for_each(|file| outline.read(file, &home));
        Self { home, files, outline, resolved: Memo::default(), running: Semaphore::new(RUNS_AT_ONCE), warn }
    }

    /// The hosts to log in to, in order: any jump hosts, then the target.
    pub async fn route(&self, target: &SshTarget) -> Result<Vec<SshSettings>, ConnectError> {
        let mut route = Vec::new();
        let mut next = Some(target.clone());
        while let Some(hop) = next {
            if route.len() == LONGEST_ROUTE {
                return Err(ConnectError::lasting(format!(
                    "the jump hosts form a loop at {}; set `ProxyJump none` for the first of them",
                    hop.host
                )));
            }
            let mut settings = self.settings(&hop).await?;
            if !route.is_empty() {
                settings.spare_key = target.key.clone();
            }
            next = settings.jump.as_deref().map(address::last_jump).transpose().map_err(ConnectError::lasting)?;
            route.push(settings);
        }
        route.reverse();
        Ok(route)
    }

    /// A file for `ssh -F`, when `$HOME` has a config that `ssh` would not find.
    pub fn combined_file(&self, folder: &Path) -> io::Result<Option<NamedTempFile>> {
        let in_moved_home = |file: &PathBuf| self.home.places("~/.ssh/config").first() == Some(file);
        if !self.home.is_moved() || !self.files.iter().any(in_moved_home) {
            return Ok(None);
        }
        let mut combined = NamedTempFile::with_prefix_in("deploy-config", folder)?;
        for file in &self.files {
            writeln!(combined, "Include {}", quoted(file))?;
        }
        Ok(Some(combined))
    }

    async fn settings(&self, target: &SshTarget) -> Result<SshSettings, ConnectError> {
        address::check(target).map_err(ConnectError::lasting)?;
        let mut arguments = Vec::new();
        arguments.extend(target.user.iter().flat_map(|user| ["-l".to_owned(), user.clone()]));
        arguments.extend(target.port.iter().flat_map(|port| ["-p".to_owned(), port.to_string()]));
        arguments.extend(["--".to_owned(), target.host.clone()]);
        let values = match self.outline.class(&target.host) {
            Class::Unconfigured => Arc::default(),
            Class::Alone => {
                self.resolved.get(CacheKey::Alone(arguments.clone()), self.ask_ssh(&arguments, true)).await?
            }
            Class::Shared(blocks) => {
                let arguments = ["--".to_owned(), target.host.clone()];
                self.resolved.get(CacheKey::Shared(blocks), self.ask_ssh(&arguments, false)).await?
            }
        };
        let settings = SshSettings::new(target, values, self.home.clone()).map_err(ConnectError::lasting)?;
        address::check_host(&settings.hostname).map_err(ConnectError::lasting)?;
        Ok(settings)
    }

    async fn ask_ssh(&self, arguments: &[String], for_one_host: bool) -> Result<Arc<Values>, ConnectError> {
        let problem = match self.run_ssh(arguments).await {
            Ok(output) if output.status.success() => {
                let mut values = Values::parse(&String::from_utf8_lossy(&output.stdout));
                if !for_one_host {
                    values.remove("hostname");
                }
                // On by default before OpenSSH 8.5, where it would send every host to that back end.
                if !self.outline.mentions("checkhostip") {
                    values.remove("checkhostip");
                }
                return Ok(Arc::new(values));
            }
            Ok(output) => last_lines(&String::from_utf8_lossy(&output.stderr)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let files: Vec<_> = self.files.iter().map(|file| file.display().to_string()).collect();
                (self.warn)(Event::Warning(format!(
                    "`ssh` is not on PATH, so nothing in {} applies; install OpenSSH's client to use it",
                    files.join(" or ")
                )));
                return Ok(Arc::default());
            }
            Err(error) => error.to_string(),
        };
        Err(ConnectError::lasting(format!("cannot read the ssh config: {problem}; fix it until `ssh -G HOST` works")))
    }

    async fn run_ssh(&self, arguments: &[String]) -> io::Result<std::process::Output> {
        let _turn = self.running.acquire().await;
        let combined = self.combined_file(&std::env::temp_dir()).map_err(io::Error::other)?;
        let mut ssh = Command::new("ssh");
        if let Some(file) = &combined {
            ssh.arg("-F").arg(file.path());
        }
        ssh.args(["-T", "-G"]).args(arguments).stdin(Stdio::null()).kill_on_drop(true);
        tokio::time::timeout(RUN_LIMIT, ssh.output()).await?
    }
}

/// A path as one word of an ssh config line.
pub fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}
