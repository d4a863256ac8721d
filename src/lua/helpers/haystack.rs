//! Bytes as a regular expression sees them: UTF-8, in which any other byte is the Latin-1 character of its number.
//! So a stray byte is one character, and changes nothing about how the text around it is matched.

use std::borrow::Cow;
use std::ops::Range;

pub struct Haystack<'a> {
    bytes: &'a [u8],
    text: Cow<'a, str>,
    /// The places in `text` of the stray bytes, each of which takes two bytes there.
    strays: Vec<usize>,
}

impl<'a> Haystack<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (mut text, mut strays) = (Cow::Borrowed(""), Vec::new());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            for byte in chunk.invalid() {
                strays.push(text.len());
                text.to_mut().push(char::from(*byte));
            }
        }
        Self { bytes, text, strays }
    }

    /// What to search.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes that a part of `text` stands for.
    pub fn original(&self, part: Range<usize>) -> &'a [u8] {
        let place = |offset| offset - self.strays.partition_point(|stray| *stray < offset);
        &self.bytes[place(part.start)..place(part.end)]
    }
}
