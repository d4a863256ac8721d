//! Values that reach hosts and nothing else.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use bytes::Bytes;
use parking_lot::RwLock;

/// Masking shorter text would garble output, and show the secret by where the gaps fall.
const SHORTEST_MASKED: usize = 4;

static STAND_IN: [u8; 8] = *b"stand-in";
static DECODED_STAND_IN: [u8; 8] = *b"document";

static MASK: LazyLock<RwLock<Mask>> = LazyLock::new(RwLock::default);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(Bytes);

impl Secret {
    pub const LABEL: &str = "(secret)";

    /// A secret at its source. From now on `redact` masks it, in case a host echoes it.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        let secret = Self(bytes.into());
        let text = String::from_utf8_lossy(&secret.0);
        let mut mask = MASK.write();
        text.lines().chain([text.as_ref()]).for_each(|part| mask.add(part.trim()));
        // The two encodings in which programs most often repeat what they were given.
        let json = serde_json::Value::from(text.trim()).to_string();
        mask.add(json.get(1..json.len() - 1).unwrap_or_default());
        if secret.0.len() >= SHORTEST_MASKED {
            mask.add(&BASE64_STANDARD_NO_PAD.encode(&secret.0));
        }
        secret
    }

    /// Text made from other secrets, which are masked already.
    pub fn derived(bytes: impl Into<Bytes>) -> Self {
        Self(bytes.into())
    }

    /// What a plan that reaches no host has in place of every secret.
    pub fn stand_in() -> Self {
        Self(Bytes::from_static(&STAND_IN))
    }

    /// What a stand-in decodes to. Each of its fields is itself.
    pub fn decoded_stand_in() -> Self {
        Self(Bytes::from_static(&DECODED_STAND_IN))
    }

    /// By identity, since a real secret may have the same text.
    pub fn is_stand_in(&self) -> bool {
        self.0.as_ptr() == STAND_IN.as_ptr() || self.is_decoded_stand_in()
    }

    pub fn is_decoded_stand_in(&self) -> bool {
        self.0.as_ptr() == DECODED_STAND_IN.as_ptr()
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
    MASK.read().apply(text)
}

/// Plain text can hold a secret that an operation revealed or a host echoed.
pub fn quotes_secret(text: &[u8]) -> bool {
    matches!(redact(&String::from_utf8_lossy(text)), Cow::Owned(_))
}

/// `said` without the lines and long words of `file`. A program that rejects a file quotes from it,
/// and a template may have turned the secret there into text that `redact` does not know.
pub fn without_quotes_from(file: &[u8], said: &[u8]) -> Bytes {
    const SHORTEST_WORD: usize = 8;
    let (file, said, mut mask) = (String::from_utf8_lossy(file), String::from_utf8_lossy(said), Mask::default());
    let words = file.split(|letter: char| letter.is_whitespace() || "\"'=:;,".contains(letter));
    words.filter(|word| word.len() >= SHORTEST_WORD).chain(file.lines()).for_each(|part| mask.add(part.trim()));
    mask.apply(&redact(&said)).into_owned().into()
}

/// Indexed, since an inventory may hold a password for each of thousands of hosts.
#[derive(Default)]
struct Mask {
    texts: HashSet<String>,
    lengths_by_start: BTreeMap<[u8; SHORTEST_MASKED], BTreeSet<usize>>,
}

impl Mask {
    fn add(&mut self, text: &str) {
        if let Some(start) = text.as_bytes().first_chunk() {
            self.lengths_by_start.entry(*start).or_default().insert(text.len());
            self.texts.insert(text.to_owned());
        }
    }

    /// Where the longest secret that starts at `start` ends.
    fn end_of_secret(&self, text: &str, start: usize) -> Option<usize> {
        let lengths = self.lengths_by_start.get(text.as_bytes().get(start..)?.first_chunk()?)?;
        let mut ends = lengths.iter().rev().map(|length| start + length);
        ends.find(|end| text.get(start..*end).is_some_and(|part| self.texts.contains(part)))
    }

    /// Secrets that overlap are masked as one, so that no end of either is left.
    fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.texts.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut shown, mut done) = (String::new(), 0);
        for (start, end) in (0..text.len()).filter_map(|start| Some((start, self.end_of_secret(text, start)?))) {
            if let Some(before) = text.get(done..start) {
                shown.extend([before, Secret::LABEL]);
            }
            done = done.max(end);
        }
        if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(shown + text.get(done..).unwrap_or_default()) }
    }
}

#[cfg(test)]
mod tests {
    use super::Mask;

    #[test]
    fn secrets_are_masked_whole_even_where_they_overlap() {
        let mut mask = Mask::default();
        ["abcd", "abcdef", "efgh", "crème", "ab"].iter().for_each(|secret| mask.add(secret));
        assert_eq!(mask.apply("ab abcd abcdef, é crème"), "ab (secret) (secret), é (secret)");
        assert_eq!(mask.apply("<abcdefgh>"), "<(secret)>");
    }
}
