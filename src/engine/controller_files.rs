//! The files that a run writes on the controller. Each has one source, so that no host's file replaces another's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use crate::event::HostName;
use crate::source::Source;
use crate::value::Digest;

/// The extended attribute that names a copy's host, for later runs under another `--limit` or `--shard`.
const FETCHED_FROM: &str = "user.deploy.host";

#[derive(Clone, PartialEq)]
pub enum Origin {
    Fetched { host: HostName, path: PathBuf },
    Written(Option<Digest>),
}

/// One call's use of a file on the controller.
#[derive(Clone)]
pub struct Claim {
    pub path: PathBuf,
    pub origin: Origin,
    /// The host whose script has the call.
    pub owner: HostName,
    pub line: Source,
    /// With `_run_once` the script says that any host will do.
    pub runs_once: bool,
    /// Another host of the inventory, from which an earlier run fetched the file.
    pub earlier_host: Option<String>,
}

/// One evaluation of a host's script. Calls in different ones are alternatives.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Plan { guess: bool },
    Execution,
}

#[derive(Default)]
pub struct ControllerFiles(Mutex<HashMap<PathBuf, (Claim, Turn)>>);

impl ControllerFiles {
    /// An error says who else writes the file.
    pub(super) fn take(&self, claim: &Claim, turn: Turn) -> Result<(), String> {
        let mut taken = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let rival = taken.get(&claim.path).filter(|(other, when)| other.owner != claim.owner || *when == turn);
        let path = claim.path.display();
        if let Some((other, _)) = rival.filter(|(other, _)| !other.agrees_with(claim)) {
            let advice = match other.owner == claim.owner {
                true => "give each its own `dest`",
                false => "put `host.name` in `dest`, or set `_run_once = true` if any one host will do",
            };
            let (first, second) = (other.describe(), claim.describe());
            return Err(format!("{path} would get both {first} ({}) and {second}; {advice}", other.line));
        } else if let Some(host) = &claim.earlier_host {
            return Err(format!(
                "{path} was fetched from {host}, and {} would replace it; put `host.name` in `dest`, or remove the copy",
                claim.describe()
            ));
        }
        taken.insert(claim.path.clone(), (claim.clone(), turn));
        Ok(())
    }
}

impl Claim {
    fn agrees_with(&self, other: &Self) -> bool {
        match (&self.origin, &other.origin) {
            (one, another) if one == another => true,
            (Origin::Fetched { path, .. }, Origin::Fetched { path: other_path, .. }) => {
                self.runs_once && other.runs_once && path == other_path
            }
            _ => self.owner == other.owner || self.runs_once && other.runs_once,
        }
    }

    fn describe(&self) -> String {
        match &self.origin {
            Origin::Fetched { host, path } => format!("{} of {host}", path.display()),
            Origin::Written(_) => format!("the content for {}", self.owner),
        }
    }

    /// Not every file system has extended attributes.
    pub(super) fn mark_copy(&self) {
        if let Origin::Fetched { host, .. } = &self.origin {
            let _ = setxattr(&self.path, FETCHED_FROM, host.as_bytes(), XattrFlags::empty());
        }
    }
}

pub fn fetched_from(copy: &Path) -> Option<String> {
    let mut name = [0; 1024];
    let length = getxattr(copy, FETCHED_FROM, &mut name[..]).ok()?;
    String::from_utf8(name[..length].to_vec()).ok()
}
