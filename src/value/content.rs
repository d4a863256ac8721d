//! What a file holds, known by size and hash so that a large one need not be in memory.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fmt, fs};

use bytes::Bytes;
use sha2::{Digest as _, Sha256};

use super::holds_private_key;
use super::mask::surely_quotes_secret;
use crate::work;

/// No larger file is ever shown.
pub const LARGEST_SEARCHED: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// For bytes that are too many to hold.
    pub fn of_written(write: impl FnOnce(&mut dyn Write)) -> Self {
        struct Hasher(Sha256);
        impl Write for Hasher {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.update(bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        let mut hasher = Hasher(Sha256::new());
        write(&mut hasher);
        Self(hasher.0.finalize().into())
    }

    pub fn from_hex(text: impl AsRef<[u8]>) -> Option<Self> {
        let mut digest = [0; 32];
        hex::decode_to_slice(text, &mut digest).ok()?;
        Some(Self(digest))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

#[derive(Clone)]
pub struct Content {
    /// Behind a pointer, or every `Value` would be this large.
    data: Arc<Data>,
    secret: bool,
}

struct Data {
    sha256: Digest,
    size: u64,
    storage: Storage,
    /// Searched once, however many hosts get it.
    is_private: OnceLock<bool>,
}

enum Storage {
    Memory(Bytes),
    File(Box<Path>),
    /// A file on the host, which copies it itself.
    Host(Box<Path>),
}

impl Content {
    fn new(sha256: Digest, size: u64, storage: Storage) -> Self {
        Self { data: Arc::new(Data { sha256, size, storage, is_private: OnceLock::new() }), secret: false }
    }

    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        work::count_bytes(bytes.len());
        Self::new(Digest::of(&bytes), bytes.len() as u64, Storage::Memory(bytes))
    }

    /// Hashes a file on the controller without keeping it.
    pub fn from_file(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut hasher = Sha256::new();
        let mut buffer = [0; 1 << 16];
        let mut size = 0;
        loop {
            let count = file.read(&mut buffer)?;
            if count == 0 {
                break;
            }
            hasher.update(&buffer[..count]);
            size += count as u64;
        }
        Ok(Self::new(Digest(hasher.finalize().into()), size, Storage::File(path.into())))
    }

    pub fn on_host(path: &Path, sha256: Digest, size: u64) -> Self {
        Self::new(sha256, size, Storage::Host(path.into()))
    }

    pub fn host_path(&self) -> Option<&Path> {
        if let Storage::Host(path) = &self.data.storage { Some(path) } else { None }
    }

    pub fn into_secret(self) -> Self {
        Self { secret: true, ..self }
    }

    pub fn sha256(&self) -> Digest {
        self.data.sha256
    }

    pub fn size(&self) -> u64 {
        self.data.size
    }

    pub fn is_secret(&self) -> bool {
        self.secret
    }

    /// Whether it was made from a secret, or holds one that reached it as plain text.
    pub fn shows_secret(&self) -> bool {
        self.secret || self.searched().is_some_and(|bytes| super::quotes_secret(&bytes))
    }

    /// Whether a file of it must be kept from others: it has a secret or a private key.
    pub fn is_private(&self) -> bool {
        let is_private = |bytes: Bytes| holds_private_key(&bytes) || surely_quotes_secret(&bytes);
        self.secret || *self.data.is_private.get_or_init(|| self.searched().is_some_and(is_private))
    }

    fn searched(&self) -> Option<Bytes> {
        let is_at_hand = matches!(self.data.storage, Storage::Memory(_)) || self.data.size <= LARGEST_SEARCHED;
        is_at_hand.then(|| self.bytes().ok()).flatten()
    }

    /// For streaming. The file may have changed since it was hashed, so the receiver checks.
    pub fn reader(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.data.storage {
            Storage::Memory(bytes) => Box::new(io::Cursor::new(bytes.clone())),
            Storage::File(path) => Box::new(File::open(path)?),
            Storage::Host(_) => Box::new(io::Cursor::new(self.bytes()?)),
        })
    }

    pub fn bytes(&self) -> io::Result<Bytes> {
        match &self.data.storage {
            Storage::Memory(bytes) => Ok(bytes.clone()),
            Storage::Host(path) => Err(io::Error::other(format!("{} is on the host", path.display()))),
            Storage::File(path) => {
                let bytes = fs::read(path)?;
                if Digest::of(&bytes) != self.data.sha256 {
                    let message = format!("{} changed during the run", path.display());
                    return Err(io::Error::other(message));
                }
                Ok(bytes.into())
            }
        }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.data.sha256 == other.data.sha256
    }
}

impl fmt::Display for Content {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.secret {
            return out.write_str(super::Secret::LABEL);
        }
        write!(out, "{} bytes, sha256 {}", self.data.size, self.data.sha256)
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
