//! The user's home folders. OpenSSH looks only in the account's; we look in `$HOME` first.

use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub struct Home {
    pub user: String,
    /// `$HOME`, then the account's home if that is another folder.
    pub folders: Vec<PathBuf>,
}

impl Home {
    pub fn find() -> Self {
        let account = account(rustix::process::getuid().as_raw());
        let variable = std::env::var_os("HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let (user, folder) = account.unzip();
        let mut folders: Vec<_> = variable.into_iter().chain(folder).collect();
        folders.dedup();
        let user = user.or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "root".to_owned());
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

fn account(uid: u32) -> Option<(String, PathBuf)> {
    let uid = uid.to_string();
    let find = |table: &[u8]| {
        String::from_utf8_lossy(table).lines().find_map(|line| match line.split(':').collect::<Vec<_>>()[..] {
            [name, _, id, _, _, home, ..] if id == uid => Some((name.to_owned(), PathBuf::from(home))),
            _ => None,
        })
    };
    let directory = || find(&std::process::Command::new("getent").args(["passwd", &uid]).output().ok()?.stdout);
    std::fs::read("/etc/passwd").ok().and_then(|table| find(&table)).or_else(directory)
}
