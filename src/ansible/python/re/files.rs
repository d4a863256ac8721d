//! A pattern for a file's content, which need not be UTF-8.

use std::ops::Range;

use super::{Anchor, Flags, Groups, Replacement, Search};
use crate::ansible::error::Result;

/// A byte that is no letter stands in the text as a private character this far up, which has no case and no class.
const PRIVATE: u32 = 0x10_FE00;

pub struct FilePattern {
    pattern: String,
    /// It is Python's pattern for `bytes`. Otherwise it is for text, in which stray bytes are kept.
    is_for_bytes: bool,
    /// What is added to a byte beyond ASCII to make its character.
    shift: u32,
}

pub struct FileMatch {
    /// In bytes, of the whole match and then each group.
    pub spans: Groups,
    pub names: Vec<Option<String>>,
    pub expanded: Option<Vec<u8>>,
}

impl FilePattern {
    pub fn new(pattern: &[u8], is_for_bytes: bool) -> Result<Self> {
        // An escape such as `\xE9` finds its byte only under that number.
        let names_a_byte =
            pattern.windows(3).any(|it| matches!(it, [b'\\', b'x', b'8'..=b'f'] | [b'\\', b'2' | b'3', b'0'..=b'7']));
        let shift = if is_for_bytes && names_a_byte { 0 } else { PRIVATE };
        let mut this = Self { pattern: String::new(), is_for_bytes, shift };
        this.pattern = this.decode(pattern);
        this.search("")?.compiled()?;
        Ok(this)
    }

    /// The first match, and what `template` stands for there.
    pub fn first(&self, bytes: &[u8], template: Option<&[u8]>) -> Result<Option<FileMatch>> {
        let text = self.decode(bytes);
        let search = self.search(&text)?;
        let Some(groups) = search.find(search.compiled()?, 1)?.pop() else { return Ok(None) };
        let mut expanded = String::new();
        if let Some(template) = template {
            Replacement::parse(&self.decode(template), &search)?.expand(&search, &groups, &mut expanded)?;
        }
        let offset = |place: usize| if text.len() == bytes.len() { place } else { self.encode(&text[..place]).len() };
        let in_bytes = |span: Range<usize>| offset(span.start)..offset(span.end);
        Ok(Some(FileMatch {
            spans: groups.into_iter().map(|span| span.map(in_bytes)).collect(),
            names: search.names,
            expanded: template.map(|_| self.encode(&expanded)),
        }))
    }

    /// As `re.subn`.
    pub fn substitute(&self, bytes: &[u8], template: &[u8]) -> Result<(Vec<u8>, usize)> {
        let text = self.decode(bytes);
        let search = self.search(&text)?;
        let replacement = Replacement::parse(&self.decode(template), &search)?;
        let matches = search.find(search.compiled()?, usize::MAX)?;
        Ok((self.encode(&replacement.substitute(&search, &matches)?), matches.len()))
    }

    fn search<'a>(&self, text: &'a str) -> Result<Search<'a>> {
        Search::new(&self.pattern, Flags { is_ascii: self.is_for_bytes, ..Flags::default() }, Anchor::Nowhere, text)
    }

    fn decode(&self, bytes: &[u8]) -> String {
        let letter = |byte: u8| char::from_u32(u32::from(byte) + if byte.is_ascii() { 0 } else { self.shift });
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            if chunk.valid().is_ascii() {
                text.push_str(chunk.valid());
            } else {
                for valid in chunk.valid().chars() {
                    if self.is_for_bytes || u32::from(valid) >= PRIVATE {
                        text.extend(valid.encode_utf8(&mut [0; 4]).bytes().filter_map(letter));
                    } else {
                        text.push(valid);
                    }
                }
            }
            text.extend(chunk.invalid().iter().copied().filter_map(letter));
        }
        text
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(text.len());
        for letter in text.chars() {
            let number = u32::from(letter).checked_sub(PRIVATE).or(self.is_for_bytes.then_some(letter.into()));
            match number.and_then(|number| u8::try_from(number).ok()) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        bytes
    }
}
