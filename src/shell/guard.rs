//! Guarded blocks: a watchdog on the host puts the block's files back unless a new login confirms.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::Regex;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::answer::Answer;
use super::call::{CONFLICT, ShellCall, nonce};
use super::guard_outcome::describe;
use super::inspect::normal;
use super::library::Module;
use super::link::{Link, hang_up, lost};
use super::past_guards::{FORMAT, Listing};
use super::process::{Shell, aborted};
use super::stored::encode;
use super::{Command, Error, FileActionKind, Identity, Request, ShellSession, command, files, logout};
use crate::connect::Target;
use crate::value::{Author, redact_by};

/// After a command. A reload is only a signal, and a login that beat it would confirm the old settings.
const SETTLING: Duration = Duration::from_secs(3);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// For the host to revert and let us in again, beyond the block's own limit.
const GRACE: Duration = Duration::from_secs(30);

const SHORTEST_REVERT_LIMIT: Duration = Duration::from_secs(10);

/// Only a block that names one of these has its packet rules put back, since programs such as Docker and fail2ban
/// change them at any time.
static FIREWALL_COMMAND: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"\b(ip6?tables|nft|nftables|ufw|netfilter-persistent|ferm|shorewall6?)\b"));

pub struct GuardTerms {
    pub identity: Identity,
    /// How long the host waits after it last heard from the run.
    pub within: Duration,
    pub revert: Command,
    pub ssh_port: Option<u16>,
}

impl Identity {
    /// Who restores a block that is declared as this user, and whose first change is `changer`'s.
    /// `_sudo` may be on the block's operations and not on the block.
    pub fn as_watchdog_for(&self, changer: &Self) -> Self {
        let is_root = matches!(changer, Self::Sudo { user, .. } | Self::Doas { user } if user == "root");
        if *self == Self::Login && is_root { changer.clone() } else { self.clone() }
    }
}

pub struct Guard {
    terms: GuardTerms,
    name: String,
    snapshots: u64,
    has_run_commands: bool,
    /// From the block's first change on.
    heartbeat: Option<Heartbeat>,
}

/// Tells the watchdog that the block is still running, however long that takes.
struct Heartbeat {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Option<Login>>,
}

/// A connection of its own, with one shell.
struct Login {
    link: Link,
    shell: Shell,
}

impl Login {
    async fn ask(mut link: Link, identity: &Identity, call: &ShellCall) -> Result<(Self, Answer), Error> {
        link.connect().await?;
        let shell = link.start(identity).await?;
        Self { link, shell }.ask_again(identity, call).await
    }

    async fn ask_again(mut self, identity: &Identity, call: &ShellCall) -> Result<(Self, Answer), Error> {
        match self.shell.ask(call).await {
            Ok(answer) => Ok((self, answer)),
            Err(why) => Err(self.link.diagnose(identity, self.shell, why).await),
        }
    }

    async fn close(self) {
        drop(self.shell);
        hang_up(self.link.connection).await;
    }

    /// Gives itself back, if it still works.
    async fn beat_until(mut self, mut stop: oneshot::Receiver<()>, within: Duration) -> Option<Self> {
        loop {
            let stopped = timeout(within / 4, &mut stop).await;
            timeout(within, self.shell.ask(&ShellCall::new(Module::Guard, "_beat"))).await.ok()?.ok()?;
            if stopped.is_ok() {
                return Some(self);
            }
        }
    }
}

impl Guard {
    fn call(&self, function: &str) -> ShellCall {
        ShellCall::new(Module::Guard, function).arg(&self.name)
    }

    /// A call that may start the watchdog.
    fn call_with_watchdog(&self, function: &str) -> ShellCall {
        let watchdog = ShellCall::new(Module::Watchdog, "_watch_over").arg(self.terms.within.as_secs().to_string());
        let watchdog = command::with_command(watchdog, &self.terms.revert);
        self.call(function).arg(watchdog.standalone()).refused(watchdog.problem())
    }

    /// `revert` stays on the host for a later run, unless that could leave a secret there.
    fn arm_call(&self) -> ShellCall {
        let (call, revert) = (self.call_with_watchdog("_arm"), &self.terms.revert);
        let text = revert.body.to_string();
        let is_plain = revert.env.is_empty() && revert.stdin.is_none() && redact_by(Author::Script, &text) == text;
        if is_plain { command::with_command(call, revert) } else { call }
    }

    /// What must succeed before `request` starts, and as whom.
    pub fn precautions(&mut self, request: &Request) -> Vec<(Identity, ShellCall)> {
        let calls = match request {
            Request::Run(command) => {
                let mut calls = vec![self.call("_still_guarded")];
                self.has_run_commands = true;
                if FIREWALL_COMMAND.as_ref().is_ok_and(|it| it.is_match(&command.body.script())) {
                    calls.push(self.call("_snapshot_firewall").needing(Module::Firewall));
                }
                calls.extend(command.writes.iter().flatten().map(|path| self.snapshot(path, "deep")));
                calls.extend(command.revert.as_deref().map(|text| self.keep_revert(command, text)));
                calls
            }
            Request::File(action) => match &action.kind {
                FileActionKind::Move { to } => vec![self.snapshot(&action.path, "deep"), self.snapshot(to, "deep")],
                FileActionKind::Remove => vec![self.snapshot(&action.path, "deep")],
                _ => vec![self.snapshot(&action.path, "shallow")],
            },
            _ => Vec::new(),
        };
        calls.into_iter().map(|call| (self.terms.identity.clone(), call.change())).collect()
    }

    fn snapshot(&mut self, path: &Path, depth: &str) -> ShellCall {
        self.snapshots += 1;
        let path = normal(path);
        self.call("_snapshot").arg(self.snapshots.to_string()).arg(depth).path(&path).arg(files::write_lock_name(&path))
    }

    /// It has the number of the command's last snapshot, which tells the watchdog the order.
    fn keep_revert(&self, command: &Command, text: &str) -> ShellCall {
        let label = command.label.as_deref().unwrap_or("a command").replace('\n', " ");
        self.call("_keep_command_revert").arg(self.snapshots.to_string()).arg(label).arg(text)
    }
}

impl ShellSession {
    /// Nothing reaches the host until the block changes something.
    pub fn begin_guard(&mut self, mut terms: GuardTerms) {
        terms.revert.timeout.get_or_insert(terms.within.max(SHORTEST_REVERT_LIMIT));
        self.guard = Some(Guard { terms, name: nonce(), snapshots: 0, has_run_commands: false, heartbeat: None });
    }

    pub fn guard_has_changed_files(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.snapshots > 0)
    }

    pub(super) async fn arm_guard(&mut self, requests: &[(Identity, Request)]) -> Result<(), Error> {
        let change = requests.iter().find(|(_, request)| matches!(request, Request::Run(_) | Request::File(_)));
        let unarmed = self.guard.as_mut().filter(|guard| guard.heartbeat.is_none());
        let (Some(guard), Some((changer, _))) = (unarmed, change) else { return Ok(()) };
        guard.terms.identity = guard.terms.identity.as_watchdog_for(changer);
        self.pool.retake_locks().await?;
        let (within, arm) = (guard.terms.within, guard.arm_call().fenced_by(&self.pool.leases.fence()));
        let (identity, list) = (guard.terms.identity.clone(), guard.call("_list_guard"));
        let (link, helper) = (self.pool.link.another(None), self.logout_helper(&identity));
        let (login, answer) = match helper {
            None => Login::ask(link, &identity, &arm).await?,
            Some(root) => {
                let (login, shell) = Login::ask(link, &identity, &logout::pid_call()).await?;
                logout::move_out(&login.link, &root, &shell).await;
                login.ask_again(&identity, &arm).await?
            }
        };
        self.pool.link.count(1);
        if let Some(process) = answer.tagged("unlocked") {
            self.pool.leases.note_gone(process);
            self.pool.retake_locks().await?;
            return Err(Error::Host("the shell that held the host's lock ended as the block began".to_owned()));
        } else if answer.status() != 0 {
            return Err(Error::Host(format!("guarded cannot start its watchdog: {}", answer.complaint())));
        }
        let (stop, stopped) = oneshot::channel();
        if let Some(guard) = &mut self.guard {
            let task = self.pool.link.connector.runtime().spawn(login.beat_until(stopped, within));
            guard.heartbeat = Some(Heartbeat { stop, task });
        }
        if self.pool.link.is_guest(&identity) {
            let claims = ["run", "watchdog"].map(|tag| answer.tagged(tag).unwrap_or_default());
            let listing = encode(FORMAT, Listing { guest: self.stored_guest(&identity) });
            let listed = self.pool.ask(self.keeper().clone(), list.args(claims).arg(listing)).await?;
            if listed.status() != 0 {
                return Err(Error::Host(format!("guarded cannot record its watchdog: {}", listed.complaint())));
            }
        }
        Ok(())
    }

    /// Ends the block with a new login. The error says why none worked, and what the host did then.
    pub async fn confirm_guard(&mut self) -> Result<(), String> {
        let abort = self.pool.abort.clone();
        if let Some(guard) = self.guard.as_ref().filter(|guard| guard.heartbeat.is_some()) {
            let _ = timeout(if guard.has_run_commands { SETTLING } else { FIRST_PAUSE }, aborted(&abort)).await;
        }
        let Some((guard, old_login)) = self.end_guard() else { return Ok(()) };
        let why = tokio::select! {
            confirmed = confirm(&self.pool.link, &guard) => match confirmed {
                Ok(()) => {
                    old_login.abort();
                    if let Target::Ssh(target) = &mut self.pool.link.target {
                        target.port = guard.terms.ssh_port.or(target.port);
                    }
                    self.unlist(&guard).await;
                    return Ok(());
                }
                Err(why) => why,
            },
            () = aborted(&abort) => Error::Aborted.to_string(),
        };
        let (seconds, ending) = (guard.terms.within.as_secs(), self.revert(&guard, old_login).await);
        Err(format!("no new login confirmed the guarded block within {seconds} s ({why}); {ending}"))
    }

    /// Has a block that did not finish reverted, and says how that went. `None` if it changed nothing.
    pub async fn abandon_guard(&mut self) -> Option<String> {
        let (guard, old_login) = self.end_guard()?;
        Some(self.revert(&guard, old_login).await)
    }

    fn end_guard(&mut self) -> Option<(Guard, JoinHandle<Option<Login>>)> {
        let mut guard = self.guard.take()?;
        let Heartbeat { stop, task } = guard.heartbeat.take()?;
        let _ = stop.send(());
        self.pool.link.count(1);
        Some((guard, task))
    }

    async fn revert(&mut self, guard: &Guard, old_login: JoinHandle<Option<Login>>) -> String {
        let patience = guard.terms.within + guard.terms.revert.timeout.unwrap_or_default() + GRACE;
        let answer = tokio::select! {
            answer = timeout(patience, see_reverted(&self.pool.link, guard, old_login)) => answer.ok(),
            () = aborted(&self.pool.abort) => None,
        };
        // The old connection may have gone silent under the block's settings.
        self.pool.log_out().await;
        let Some(answer) = answer else {
            return "the host reverts the block by itself, but this run did not see that happen".to_owned();
        };
        describe(&answer, !guard.terms.revert.body.script().is_empty())
    }

    /// Spares later runs a look at a guest's folder.
    async fn unlist(&mut self, guard: &Guard) {
        if self.pool.link.is_guest(&guard.terms.identity) && self.is_open() {
            let _ = self.pool.ask(self.keeper().clone(), guard.call("_forget_guard")).await;
        }
    }
}

async fn confirm(link: &Link, guard: &Guard) -> Result<(), String> {
    let deadline = Instant::now() + guard.terms.within;
    let (call, mut pause, mut why) = (guard.call("_confirm"), Duration::ZERO, None);
    loop {
        let attempt = async {
            sleep(pause).await;
            Login::ask(link.another(guard.terms.ssh_port), &guard.terms.identity, &call).await
        };
        match timeout_at(deadline, attempt).await {
            Err(_) => return Err(why.unwrap_or_else(|| "it timed out".to_owned())),
            Ok(Err(error)) => why = Some(error.to_string()),
            Ok(Ok((login, answer))) => {
                login.close().await;
                return match answer.status() {
                    _ if answer.tagged("confirmed").is_some() => Ok(()),
                    CONFLICT => Err("it came too late".to_owned()),
                    _ => Err(answer.complaint()),
                };
            }
        }
        // Many refused logins could get this address banned.
        pause = (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
    }
}

/// Through the old login if that still works, or else a new one once the host lets us in again.
async fn see_reverted(link: &Link, guard: &Guard, old_login: JoinHandle<Option<Login>>) -> Answer {
    let call = guard.call_with_watchdog("_revert");
    let through_old = async {
        let mut login = old_login.await.ok().flatten().ok_or_else(lost)?;
        let answer = login.shell.ask(&call).await.map_err(|_| lost())?;
        Ok::<_, Error>((login, answer))
    };
    let (mut asked, mut pause) = (through_old.await, FIRST_PAUSE);
    loop {
        if let Ok((login, answer)) = asked {
            login.close().await;
            return answer;
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
        asked = Login::ask(link.another(None), &guard.terms.identity, &call).await;
    }
}
