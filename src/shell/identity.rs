//! Who a shell runs as.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::answer::Answer;
use crate::value::Secret;

/// What is stored on a host has no password.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Identity {
    #[default]
    Login,
    Sudo {
        user: String,
        #[serde(skip)]
        password: Option<Secret>,
    },
    Doas {
        user: String,
    },
    Su {
        user: String,
    },
}

impl Identity {
    pub(super) fn without_password(&self) -> Self {
        match self {
            Self::Sudo { user, .. } => Self::Sudo { user: user.clone(), password: None },
            other => other.clone(),
        }
    }

    pub(super) fn is_same_user(&self, other: &Self) -> bool {
        self.without_password() == other.without_password()
    }

    pub fn user(&self) -> Option<&str> {
        match self {
            Self::Login => None,
            Self::Sudo { user, .. } | Self::Doas { user } | Self::Su { user } => Some(user),
        }
    }

    /// Another user, by the same method.
    pub(super) fn with_user(&self, user: &str) -> Self {
        let user = user.to_owned();
        match self {
            Self::Sudo { password, .. } => Self::Sudo { user, password: password.clone() },
            Self::Doas { .. } => Self::Doas { user },
            Self::Login | Self::Su { .. } => Self::Su { user },
        }
    }

    /// How a login that becomes this user would become root. su works only for one that is root.
    pub(super) fn as_root(&self) -> Option<Self> {
        match self {
            Self::Login => None,
            Self::Su { .. } => Some(Self::Login),
            _ => Some(self.with_user("root")),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Login => out.write_str("the login shell"),
            Self::Sudo { user, .. } => write!(out, "sudo to {user}"),
            Self::Doas { user } => write!(out, "doas to {user}"),
            Self::Su { user } => write!(out, "su to {user}"),
        }
    }
}

/// Whether a change to this path reaches only the shells that start after it.
pub fn is_read_at_login(path: &Path) -> bool {
    ["/etc/environment", "/etc/group", "/etc/default/locale", "/etc/security", "/etc/sudoers", "/etc/sudoers.d"]
        .iter()
        .any(|read| path.starts_with(read))
}

/// What a shell says of itself when it starts.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Account {
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
    pub user: String,
    pub umask: u32,
    pub home: PathBuf,
    pub cwd: PathBuf,
}

/// The shell's process id and account, from the answer to `_greet`.
pub fn parse_greeting(answer: &Answer) -> Option<(u32, Account)> {
    let fields: Vec<_> = answer.stdout.last()?.bytes.split(|byte| *byte == 0).collect();
    let [umask, pid, id, home, cwd] = fields.as_slice() else { return None };
    let id = String::from_utf8_lossy(id);
    let after = |key: &str| id.split_once(key).map(|(_, rest)| rest);
    let number = |text: &str| text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<u32>().ok();
    let (uid, gid) = (number(after("uid=")?)?, number(after(" gid=")?)?);
    let name = id.split_once(" gid=")?.0.split_once('(').and_then(|(_, name)| name.strip_suffix(')'));
    let mut groups: Vec<_> = after(" groups=").unwrap_or("").split(',').filter_map(number).collect();
    if !groups.contains(&gid) {
        groups.insert(0, gid);
    }
    let account = Account {
        uid,
        gid,
        groups,
        user: name.map_or_else(|| uid.to_string(), str::to_owned),
        umask: u32::from_str_radix(str::from_utf8(umask).ok()?.trim(), 8).ok()?,
        home: OsStr::from_bytes(if home.is_empty() { b"/" } else { home }).into(),
        cwd: OsStr::from_bytes(cwd).into(),
    };
    Some((str::from_utf8(pid).ok()?.parse().ok()?, account))
}
