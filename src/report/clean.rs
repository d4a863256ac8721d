//! Text from users and hosts, made safe to show: no secret, and nothing that a terminal would obey.

use std::fmt::Write as _;

use crate::value::redact;

/// `text` without secrets, and with control characters spelt out. Newlines and tabs stay.
pub fn sanitize(text: &str) -> String {
    spell_out(text, &['\n', '\t'])
}

/// As `sanitize`, for text that must stay on one line.
pub fn sanitize_line(text: &str) -> String {
    spell_out(text, &[])
}

/// Controls, the characters that reorder or break a line, and the two that XML forbids.
pub(super) fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(character, '\u{fffe}' | '\u{ffff}')
}

fn spell_out(text: &str, kept: &[char]) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in redact(text).chars() {
        if !is_unsafe(character) || kept.contains(&character) {
            safe.push(character);
        } else if character.is_ascii() {
            let _ = write!(safe, "{}", (character as u8).escape_ascii());
        } else {
            safe.extend(character.escape_unicode());
        }
    }
    safe
}

/// The start of `text`, with `...` in place of what lies beyond `most` characters.
pub fn shorten(mut text: String, most: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.truncate(end);
        text.push_str("...");
    }
    text
}
