//! One `known_hosts` file. Like OpenSSH, we pass over lines that we cannot read.

use std::collections::HashMap;
use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use russh::keys::PublicKey;
use sha1::Sha1;

use super::pattern;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    None,
    Authority,
    Revoked,
}

#[derive(Debug)]
pub struct KnownKey {
    pub file: Arc<Path>,
    pub line: usize,
    pub marker: Marker,
    pub algorithm: Box<str>,
    /// In SSH's wire format.
    pub key: Box<[u8]>,
}

impl KnownKey {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file.display(), self.line)
    }
}

pub struct KnownHosts {
    path: Arc<Path>,
    stamp: Option<(u64, SystemTime)>,
    lines: usize,
    by_name: HashMap<String, Vec<Arc<KnownKey>>>,
    by_pattern: Vec<(String, Arc<KnownKey>)>,
    by_hash: Vec<(Hmac<Sha1>, Vec<u8>, Arc<KnownKey>)>,
}

impl KnownHosts {
    /// A file that is missing is empty. One that cannot be read is an error, since it may revoke a key.
    pub fn load(path: &Path) -> io::Result<Self> {
        let stamp = stamp(path);
        let bytes = match std::fs::read(path) {
            Err(error) if is_out_of_reach(path, &error) => Vec::new(),
            read => read?,
        };
        Ok(Self { stamp, ..Self::parse(path, &String::from_utf8_lossy(&bytes)) })
    }

    pub fn parse(path: &Path, text: &str) -> Self {
        let (by_name, by_pattern, by_hash) = Default::default();
        let mut known = Self { path: path.into(), stamp: None, lines: 0, by_name, by_pattern, by_hash };
        for line in text.lines() {
            known.add(line);
        }
        known
    }

    pub fn is_current(&self) -> bool {
        self.stamp == stamp(&self.path)
    }

    /// `name` is in lower case, and is `[host]:port` for a port other than 22.
    pub fn find(&self, name: &str) -> Vec<Arc<KnownKey>> {
        let named = self.by_name.get(name).into_iter().flatten();
        let matched = self.by_pattern.iter().filter(|(patterns, _)| pattern::any_matches(patterns.split(','), name));
        let hashed =
            self.by_hash.iter().filter(|(salt, hash, _)| salt.clone().chain_update(name).verify_slice(hash).is_ok());
        let mut found: Vec<_> =
            named.chain(matched.map(|row| &row.1)).chain(hashed.map(|row| &row.2)).cloned().collect();
        found.sort_by_key(|entry| entry.line);
        found
    }

    pub fn append(&mut self, name: &str, key: &PublicKey, hashed: bool) -> io::Result<()> {
        let name = if hashed { hash_name(name)? } else { name.to_owned() };
        let line = format!("{name} {} {}", key.algorithm(), STANDARD.encode(key.to_bytes().map_err(io::Error::other)?));
        let was_current = self.is_current();
        append_line(&self.path, &format!("{line}\n"))?;
        if was_current && self.path.is_file() {
            self.add(&line);
            self.stamp = stamp(&self.path);
        }
        Ok(())
    }

    fn add(&mut self, line: &str) -> Option<()> {
        self.lines += 1;
        let mut words = line.split_ascii_whitespace();
        let (marker, hosts) = match words.next()? {
            "@cert-authority" => (Marker::Authority, words.next()?),
            "@revoked" => (Marker::Revoked, words.next()?),
            word if word.starts_with(['#', '@']) => return None,
            hosts => (Marker::None, hosts),
        };
        let (algorithm, key) = (words.next()?, STANDARD.decode(words.next()?).ok()?);
        key.get(4..)?.starts_with(algorithm.as_bytes()).then_some(())?;
        let (file, line) = (self.path.clone(), self.lines);
        let entry = Arc::new(KnownKey { file, line, marker, algorithm: algorithm.into(), key: key.into() });
        if let Some(hashed) = hosts.strip_prefix("|1|") {
            let (salt, hash) = hashed.split_once('|')?;
            let salt = Hmac::new_from_slice(&STANDARD.decode(salt).ok()?).ok()?;
            self.by_hash.push((salt, STANDARD.decode(hash).ok()?, entry));
        } else if hosts.contains(['*', '?', '!']) {
            self.by_pattern.push((hosts.to_ascii_lowercase(), entry));
        } else {
            for name in hosts.split(',') {
                self.by_name.entry(name.to_ascii_lowercase()).or_default().push(entry.clone());
            }
        }
        Some(())
    }
}

/// Appends `text` after the end of the last line, which it completes if need be.
pub fn append_line(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    let mut file = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
    let mut last = [b'\n'];
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, offset)?;
    }
    // One write, so that lines from another process do not mix with it.
    file.write_all(format!("{}{text}", if last == [b'\n'] { "" } else { "\n" }).as_bytes())
}

/// Missing, or in a folder that is not ours.
fn is_out_of_reach(path: &Path, error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound || !path.exists()
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn hash_name(name: &str) -> io::Result<String> {
    let mut salt = [0; 20];
    getrandom::fill(&mut salt).map_err(|error| io::Error::other(error.to_string()))?;
    let hash = Hmac::<Sha1>::new_from_slice(&salt).map_err(io::Error::other)?.chain_update(name).finalize();
    Ok(format!("|1|{}|{}", STANDARD.encode(salt), STANDARD.encode(hash.into_bytes())))
}
