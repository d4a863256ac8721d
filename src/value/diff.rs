//! The text of a diff. A run keeps every diff for its reports, and those of a tree are as large as the tree, so all
//! but the first go to a temporary file.

use std::borrow::Cow;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::{fmt, io};

use ctr::cipher::{KeyIvInit, StreamCipher};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Digest;

/// Of all diffs together.
const MOST_IN_MEMORY: u64 = 256 << 10;

static BYTES_SO_FAR: AtomicU64 = AtomicU64::new(0);
static SPOOL: LazyLock<Option<Spool>> = LazyLock::new(Spool::open);

/// Unified, with `---` and `+++` lines. Cheap to clone.
#[derive(Clone)]
pub struct Diff(Arc<(Digest, Storage)>);

enum Storage {
    Memory(Box<str>),
    Spooled { spool: &'static Spool, offset: u64, length: usize },
}

impl Diff {
    /// It stays in memory if there is no room for it on disk.
    pub fn new(text: &str) -> Self {
        let offset = BYTES_SO_FAR.fetch_add(text.len() as u64, Ordering::Relaxed);
        let spool = (offset + text.len() as u64 > MOST_IN_MEMORY).then(|| SPOOL.as_ref()).flatten();
        let storage = match spool.filter(|spool| spool.write(offset, text).is_ok()) {
            Some(spool) => Storage::Spooled { spool, offset, length: text.len() },
            None => Storage::Memory(text.into()),
        };
        Self(Arc::new((Digest::of(text), storage)))
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self.0.1 {
            Storage::Memory(ref text) => Cow::Borrowed(text),
            Storage::Spooled { spool, offset, length } => Cow::Owned(
                spool
                    .read(offset, length)
                    .unwrap_or_else(|error| format!("(this diff cannot be read back: {error})\n")),
            ),
        }
    }

    /// `mask` borrows the text if it has nothing to hide.
    pub fn mask(&mut self, mask: fn(&str) -> Cow<'_, str>) {
        if let Cow::Owned(masked) = mask(&self.text()) {
            *self = Self::new(&masked);
        }
    }
}

/// A file with no name. A diff may be found to hold a secret only later, so it is encrypted with a key that only this
/// process has.
struct Spool {
    file: File,
    key: [u8; 16],
}

impl Spool {
    fn open() -> Option<Self> {
        let mut key = [0; 16];
        getrandom::fill(&mut key).ok()?;
        Some(Self { file: tempfile::tempfile().ok()?, key })
    }

    fn write(&self, offset: u64, text: &str) -> io::Result<()> {
        self.file.write_all_at(&self.with_keystream(offset, text.into()), offset)
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<String> {
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, offset)?;
        String::from_utf8(self.with_keystream(offset, bytes)).map_err(io::Error::other)
    }

    /// Each diff has an offset of its own, and so a keystream of its own.
    fn with_keystream(&self, offset: u64, mut bytes: Vec<u8>) -> Vec<u8> {
        let counter = (u128::from(offset) << 64).to_be_bytes();
        ctr::Ctr128BE::<aes::Aes128>::new(&self.key.into(), &counter.into()).apply_keystream(&mut bytes);
        bytes
    }
}

impl PartialEq for Diff {
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0
    }
}

/// Saved plans hold digests of this spelling, for calls with `_no_log`.
impl fmt::Debug for Diff {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.text().fmt(out)
    }
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl<'de> Deserialize<'de> for Diff {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::new(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_diff_is_read_back_whole_and_is_not_plain_on_disk() {
        let text = "+pässword\n".repeat(MOST_IN_MEMORY as usize / 8);
        let diff = Diff::new(&text);
        let Storage::Spooled { spool, offset, length } = diff.0.1 else { panic!("it is in memory") };
        let mut stored = vec![0; length];
        spool.file.read_exact_at(&mut stored, offset).unwrap();
        assert!(memchr::memmem::find(&stored, b"ssword").is_none());
        assert!(diff.text() == text && diff == Diff::new(&text));
    }
}
