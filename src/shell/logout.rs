//! Hosts whose logind kills a login's processes when it ends, which jobs and watchdogs must escape.
//!
//! Root and a user who lingers do that by themselves, in `apart.sh`. Anyone else needs root's help.

use super::answer::Answer;
use super::call::ShellCall;
use super::library::Module;
use super::link::Link;
use super::{Error, Identity, Request, ShellSession};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Logout {
    #[default]
    Harmless,
    /// It kills, but the login's user has a service manager that stays.
    Lingers,
    Kills,
}

impl Logout {
    pub fn report_call() -> ShellCall {
        ShellCall::new(Module::Logout, "_report_logout")
    }

    pub fn note(&mut self, answer: &Answer) {
        match answer.tagged("logout") {
            Some("lingers") => *self = Self::Lingers,
            Some(_) => *self = Self::Kills,
            None => {}
        }
    }
}

pub fn pid_call() -> ShellCall {
    ShellCall::new(Module::Core, "_mark").syntax(r#" "shell $$""#)
}

/// Has `root` take the shell that answered `pid_call` out of the login. If that fails, the shell refuses to detach.
pub async fn move_out(link: &Link, root: &Identity, shell: &Answer) {
    if let (Some(pid), Ok(mut helper)) = (shell.tagged("shell"), link.start(root).await) {
        let _ = helper.ask(&ShellCall::new(Module::Apart, "_move_out").arg(pid)).await;
        link.count(1);
        helper.finish().await;
    }
}

impl ShellSession {
    /// Why a logout would end what this user detaches, with the cure. It is known once the records have been read.
    pub fn logout_problem(&self, identity: &Identity) -> Option<String> {
        let login = self.accounts().get(&Identity::Login).map_or("USER", |account| &account.user);
        (self.logout == Logout::Kills && self.way_to_root(identity).is_none()).then(|| {
            format!(
                "logind kills a login's processes when it ends (KillUserProcesses); \
                 have root run `loginctl enable-linger {login}` there, or set `_sudo = true`"
            )
        })
    }

    fn way_to_root(&self, identity: &Identity) -> Option<Identity> {
        let known = self.accounts().iter().find(|(_, account)| account.uid == 0).map(|(root, _)| root.clone());
        known.or_else(|| identity.as_root()).or_else(|| self.place().identity.as_root())
    }

    /// Who must take this user's shell out of the login before it detaches anything.
    pub(super) fn logout_helper(&self, identity: &Identity) -> Option<Identity> {
        let is_root = self.accounts().get(identity).is_some_and(|account| account.uid == 0);
        let helps_itself = is_root || (self.logout == Logout::Lingers && *identity == Identity::Login);
        self.way_to_root(identity).filter(|_| self.logout != Logout::Harmless && !helps_itself)
    }

    pub(super) async fn prepare_for_jobs(&mut self, requests: &[(Identity, Request)]) -> Result<(), Error> {
        for (identity, request) in requests {
            if matches!(request, Request::Run(command) if command.job.is_some())
                && let Some(root) = self.logout_helper(identity)
            {
                let shell = self.pool.ask(identity.clone(), pid_call()).await?;
                move_out(&self.pool.link, &root, &shell).await;
            }
        }
        Ok(())
    }
}
