//! The user's home folders. OpenSSH looks only in the account's; we look in `$HOME` first.

use std::path::{Path, PathBuf};

use nix::unistd::{Uid, User};

#[derive(Debug, Default)]
pub struct Home {
    /// A container may run under an id that has no name.
    pub user: Option<String>,
    /// `$HOME`, then the account's home if that is another folder.
    pub folders: Vec<PathBuf>,
}

impl Home {
    pub fn find() -> Self {
        let account = User::from_uid(Uid::current()).ok().flatten();
        let variable = std::env::var_os("HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let (user, folder) = account.map(|account| (account.name, account.dir)).unzip();
        let mut folders: Vec<_> = variable.into_iter().chain(folder).collect();
        folders.dedup();
        let user = user.or_else(|| std::env::var("USER").ok().filter(|name| !name.is_empty()));
        Self { user, folders }
    }

    /// Whether `ssh` has to be told about `$HOME`.
    pub fn is_moved(&self) -> bool {
        self.folders.len() > 1
    }

    /// Every place that a path from the ssh config can mean, in the order to look.
    pub fn places(&self, path: &str) -> Vec<PathBuf> {
        let path = Path::new(path);
        // `ssh -G` prints some paths with `~` already replaced by the account's home.
        let in_account = || {
            let rest = path.strip_prefix(self.folders.get(1)?).ok()?;
            rest.starts_with(".ssh").then_some(rest)
        };
        match path.strip_prefix("~").ok().or_else(in_account) {
            Some(rest) => self.folders.iter().map(|folder| folder.join(rest)).collect(),
            None => vec![path.to_owned()],
        }
    }
}
