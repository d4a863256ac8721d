//! The user's ssh config, as `ssh -G` resolves it.

use std::ffi::OsString;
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
use super::outline::{Class, Line, Outline};
use super::settings::{SshSettings, Values};
use super::{address, last_lines, without_ssh};
use crate::connect::{ConnectError, SshTarget};

const SYSTEM_CONFIG: &str = "/etc/ssh/ssh_config";
const LONGEST_ROUTE: usize = 16;
/// Each run of `ssh -G` holds a few file descriptors.
const RUNS_AT_ONCE: usize = 8;
/// `Match exec` runs the user's own commands, which may log in to something first.
const RUN_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq, Eq, Hash)]
enum CacheKey {
    /// The blocks that apply, and the arguments that stand for the inventory's options.
    Shared(Vec<usize>, Vec<OsString>),
    Alone(Vec<OsString>),
}

pub struct Config {
    home: Arc<Home>,
    files: Vec<PathBuf>,
    outline: Outline,
    /// `None` where there is no `ssh`.
    resolved: Memo<CacheKey, Result<Option<Arc<Values>>, ConnectError>>,
    running: Semaphore,
}

impl Config {
    pub fn load() -> Self {
        let home = Arc::new(Home::find());
        let mut files = home.places("~/.ssh/config");
        files.push(SYSTEM_CONFIG.into());
        let mut outline = Outline::default();
        files.iter().for_each(|file| outline.read(file, &home));
        files.retain(|file| file.exists());
        Self { home, files, outline, resolved: Memo::default(), running: Semaphore::new(RUNS_AT_ONCE) }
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
            next = next.map(|jump| SshTarget { config_file: target.config_file.clone(), ..jump });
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
        let values = self.values(target).await?;
        let settings = SshSettings::new(target, values, self.home.clone()).map_err(ConnectError::lasting)?;
        address::check_host(&settings.hostname).map_err(ConnectError::lasting)?;
        Ok(settings)
    }

    async fn values(&self, target: &SshTarget) -> Result<Arc<Values>, ConnectError> {
        if let Some(why) = self.outline.unreadable.as_ref().filter(|_| target.config_file.is_none()) {
            return Err(ConnectError::lasting(format!(
                "cannot read the ssh config: {why}; make it readable or remove it, since it may name another host"
            )));
        }
        let line = |(keyword, value): &(String, String)| Line {
            keyword: keyword.to_lowercase(),
            value: value.clone(),
            place: "the inventory's ssh arguments".to_owned(),
        };
        let options: Vec<_> = target.options.iter().map(line).collect();
        let class = match self.outline.class(&target.host) {
            _ if target.config_file.is_some() || options.iter().any(Line::depends_on_name) => Class::Alone,
            Class::Unconfigured if !options.is_empty() => Class::Shared(Vec::new()),
            class => class,
        };
        let mut arguments = own_arguments(&target.options, target.config_file.as_deref());
        let name = ["--", &target.host].map(OsString::from);
        let key = match class {
            Class::Unconfigured => return Ok(Arc::default()),
            Class::Shared(blocks) => CacheKey::Shared(blocks, arguments.clone()),
            Class::Alone => {
                arguments.extend(target.user.iter().flat_map(|user| ["-l".into(), user.into()]));
                arguments.extend(target.port.iter().flat_map(|port| ["-p".into(), port.to_string().into()]));
                CacheKey::Alone([&arguments[..], &name].concat())
            }
        };
        arguments.extend(name);
        let for_one_host = matches!(key, CacheKey::Alone(_));
        match self.resolved.get(key, self.ask_ssh(target, &arguments, for_one_host)).await? {
            Some(values) => Ok(values),
            None if target.config_file.is_some() => Err(ConnectError::lasting(
                "the inventory's `-F` cannot be honoured, since `ssh` is not on PATH; install OpenSSH's client",
            )),
            None => {
                without_ssh::values(&self.outline, &target.host, &options).map(Arc::new).map_err(ConnectError::lasting)
            }
        }
    }

    async fn ask_ssh(
        &self,
        target: &SshTarget,
        arguments: &[OsString],
        for_one_host: bool,
    ) -> Result<Option<Arc<Values>>, ConnectError> {
        let problem = match self.run_ssh(arguments).await {
            Ok(output) if !output.status.success() => last_lines(&String::from_utf8_lossy(&output.stderr)),
            Ok(output) => match Values::parse(&String::from_utf8_lossy(&output.stdout)) {
                values if values.get("hostname").is_none() => "the `ssh` on PATH printed no settings".to_owned(),
                mut values => {
                    if !for_one_host {
                        values.remove("hostname");
                    }
                    // On by default before OpenSSH 8.5, where it would send every host to that back end.
                    if !self.may_set(target, "checkhostip") {
                        values.remove("checkhostip");
                    }
                    return Ok(Some(Arc::new(values)));
                }
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => error.to_string(),
        };
        let has_own = !target.options.is_empty() || target.config_file.is_some();
        let what = if has_own { "the ssh config with the inventory's ssh arguments" } else { "the ssh config" };
        Err(ConnectError::lasting(format!("cannot read {what}: {problem}; fix it until `ssh -G HOST` works")))
    }

    fn may_set(&self, target: &SshTarget, keyword: &str) -> bool {
        target.config_file.is_some()
            || target.options.iter().any(|option| option.0.eq_ignore_ascii_case(keyword))
            || self.outline.lines().any(|line| line.keyword == keyword)
    }

    async fn run_ssh(&self, arguments: &[OsString]) -> io::Result<std::process::Output> {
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

/// What the inventory adds to the command line of `ssh`. Its `-F` wins over one that comes before it.
pub fn own_arguments(options: &[(String, String)], config_file: Option<&Path>) -> Vec<OsString> {
    let options = options.iter().flat_map(|(keyword, value)| ["-o".into(), format!("{keyword}={value}").into()]);
    config_file.into_iter().flat_map(|file| ["-F".into(), file.into()]).chain(options).collect()
}

/// A path as one word of an ssh config line.
pub fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}
