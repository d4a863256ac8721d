//! `text % values` and `text.format()`.

mod braces;
mod layout;
mod percent;

pub use braces::braces;
pub use percent::percent;

use super::Object;
use crate::ansible::error::{Error, Result};

/// `str()`, `repr()` or `ascii()`, by its first letter.
fn converted(value: &Object, conversion: char) -> Result<String> {
    let escaped = |letter: char| match u32::from(letter) {
        ..0x80 => letter.to_string(),
        code @ 0x80..0x100 => format!("\\x{code:02x}"),
        code @ 0x100..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    match conversion {
        's' => Ok(value.text()?.to_string()),
        'r' => value.repr(),
        'a' => Ok(value.repr()?.chars().map(escaped).collect()),
        _ => Err(Error::new("a conversion is `!s`, `!r` or `!a`")),
    }
}

/// Takes its first letter, if that is one of these.
fn take(rest: &mut &str, letters: &str) -> Option<char> {
    let letter = rest.chars().next().filter(|letter| letters.contains(*letter))?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let digits;
    (digits, *rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()));
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}
