//! Values that reach hosts and nothing else.

use std::borrow::Cow;
use std::fmt;
use std::sync::{PoisonError, RwLock};

use bytes::Bytes;

/// Masking shorter text would garble output, and show the secret by where the gaps fall.
const SHORTEST_MASKED: usize = 4;

/// Longest first, so that a secret which holds another is masked whole.
static MASKED: RwLock<Vec<String>> = RwLock::new(Vec::new());

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(Bytes);

impl Secret {
    pub const LABEL: &str = "(secret)";

    /// A secret at its source. From now on `redact` masks it, in case a host echoes it.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        let secret = Self(bytes.into());
        let text = String::from_utf8_lossy(&secret.0);
        let mut masked = MASKED.write().unwrap_or_else(PoisonError::into_inner);
        for part in text.lines().chain([text.as_ref()]).map(str::trim) {
            if part.len() >= SHORTEST_MASKED && !masked.iter().any(|known| known == part) {
                let place = masked.partition_point(|known| known.len() > part.len());
                masked.insert(place, part.to_owned());
            }
        }
        secret
    }

    /// Text made from other secrets, which are masked already.
    pub fn derived(bytes: impl Into<Bytes>) -> Self {
        Self(bytes.into())
    }

    pub fn without_line_end(&self) -> Self {
        let ends = self.0.iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
        Self(self.0.slice(..self.0.len() - ends))
    }

    pub fn expose(&self) -> &Bytes {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(Self::LABEL)
    }
}

/// `text` without any secret that this process has loaded.
pub fn redact(text: &str) -> Cow<'_, str> {
    let masked = MASKED.read().unwrap_or_else(PoisonError::into_inner);
    masked.iter().fold(Cow::Borrowed(text), |text, secret| {
        if text.contains(secret.as_str()) { Cow::Owned(text.replace(secret.as_str(), Secret::LABEL)) } else { text }
    })
}
