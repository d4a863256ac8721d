//! Which of a host's files hold a secret that an earlier write put there. A later script may not know it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::overlay::Effect;
use crate::shell::{FileVersion, Identity, Secrecy, SecretVersions};
use crate::value::Digest;

#[derive(Default)]
pub struct SecretHistory {
    by_path: HashMap<PathBuf, HashMap<Digest, Secrecy>>,
    by_content: HashMap<Digest, Secrecy>,
    /// Known only from undo logs.
    unlisted: Vec<FileVersion>,
    /// A list has lost lines.
    is_incomplete: bool,
    /// The users whose state has been read.
    pub readers: HashSet<Identity>,
}

impl SecretHistory {
    /// Content that is not known at this path may be a copy of a secret file, or an edit of one by another program.
    pub fn of(&self, path: &Path, sha256: Option<Digest>) -> Secrecy {
        let versions = self.by_path.get(path);
        let exact = sha256.and_then(|sha256| versions?.get(&sha256));
        let elsewhere = sha256.and_then(|sha256| self.by_content.get(&sha256));
        let related = || versions.into_iter().flat_map(HashMap::values).chain(elsewhere).max();
        let unknown = if self.is_incomplete && sha256.is_some() { Secrecy::Hidden } else { Secrecy::Public };
        exact.copied().unwrap_or_else(|| related().map_or(unknown, |related| unknown.max(*related)))
    }

    pub fn add(&mut self, reader: Identity, versions: SecretVersions) {
        self.readers.insert(reader);
        self.is_incomplete |= !versions.damage.is_empty();
        versions.listed.iter().for_each(|version| self.insert(version));
        for version in versions.logged {
            let is_known = self.by_path.get(&version.path).is_some_and(|known| known.contains_key(&version.sha256));
            if !is_known && version.sha256 != Digest::of("") {
                self.insert(&version);
                self.unlisted.push(version);
            }
        }
    }

    fn insert(&mut self, FileVersion { path, sha256, secrecy }: &FileVersion) {
        self.by_path.entry(path.clone()).or_default().insert(*sha256, *secrecy);
        let known = self.by_content.entry(*sha256).or_default();
        *known = (*secrecy).max(*known);
    }

    /// Takes note of what an action leaves, and gives what the host must list before it runs.
    /// `replaced` is the content that a write replaces.
    pub fn note(&mut self, effects: &[Effect], replaced: Option<(Digest, Secrecy)>) -> Vec<FileVersion> {
        let mut news = if replaced.is_some() { std::mem::take(&mut self.unlisted) } else { Vec::new() };
        for (path, body) in effects.iter().filter_map(|effect| Some((&*effect.path, &effect.node.as_ref()?.body))) {
            let Some(sha256) = body.sha256.filter(|_| body.planned) else { continue };
            let is_listed = self.by_path.contains_key(path);
            if !is_listed && body.secrecy == Secrecy::Public {
                continue;
            }
            // The old content stays if the write fails, and comes back with an undo.
            for (sha256, secrecy) in replaced.filter(|_| !is_listed).into_iter().chain([(sha256, body.secrecy)]) {
                let version = FileVersion { path: path.into(), sha256, secrecy };
                self.insert(&version);
                news.push(version);
            }
        }
        news
    }
}
