//! Who a shell runs as.

use std::path::PathBuf;

use crate::value::Secret;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Identity {
    #[default]
    Login,
    Sudo {
        user: String,
        password: Option<Secret>,
    },
    Doas {
        user: String,
    },
    Su {
        user: String,
    },
}

/// What a shell says of itself when it starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
    pub user: String,
    pub umask: u32,
    pub home: PathBuf,
    pub cwd: PathBuf,
}
