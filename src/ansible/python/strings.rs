//! What Python's methods of text and Jinja's filters both do to text.

use std::sync::LazyLock;

use regex::Regex;

use super::{Object, check_size, operators};
use crate::ansible::error::{Error, Result};

pub fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

fn is_in(class: &Option<Regex>, letter: char) -> bool {
    class.as_ref().is_some_and(|class| class.is_match(letter.encode_utf8(&mut [0; 4])))
}

/// Rust's `is_alphabetic` takes some marks and numerals too.
pub fn is_letter(letter: char) -> bool {
    static LETTER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\p{L}").ok());
    letter.is_ascii_alphabetic() || !letter.is_ascii() && is_in(&LETTER, letter)
}

pub fn is_decimal(letter: char) -> bool {
    static DECIMAL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\p{Nd}").ok());
    letter.is_ascii_digit() || !letter.is_ascii() && is_in(&DECIMAL, letter)
}

/// What `\w` matches.
pub fn is_word(letter: char) -> bool {
    letter == '_' || letter.is_numeric() || is_letter(letter)
}

fn is_titlecase(letter: char) -> bool {
    !letter.is_uppercase() && letter.to_lowercase().ne([letter])
}

fn is_cased(letter: char) -> bool {
    letter.is_lowercase() || letter.is_uppercase() || is_titlecase(letter)
}

/// Whether it has letters with a case, and all have this one.
pub fn has_only(text: &str, case: fn(char) -> bool) -> bool {
    text.contains(case) && text.chars().all(|letter| case(letter) || !is_cased(letter))
}

pub fn is_title(text: &str) -> bool {
    let is_titled = |word: &str| !word.starts_with(char::is_lowercase) && word.chars().skip(1).all(char::is_lowercase);
    text.contains(is_cased) && text.split(|letter| !is_cased(letter)).all(is_titled)
}

pub fn capitalize(text: &str) -> Result<String> {
    let Some(first) = text.chars().next() else { return Ok(String::new()) };
    if matches!(first, 'ŉ' | 'Ǆ'..='ǌ' | 'Ǳ'..='ǳ' | '\u{10d0}'..='\u{10ff}' | '\u{1f80}'..='\u{1fff}') {
        return Err(Error::new("a letter whose title case is not its upper case is not supported"));
    }
    let mut upper = first.to_uppercase();
    let mut out = String::from_iter(upper.next());
    out.extend(upper.flat_map(char::to_lowercase));
    // A sigma's lower case depends on the letters around it.
    out.extend(text.to_lowercase().chars().skip(first.to_lowercase().count()));
    Ok(out)
}

pub fn title(text: &str) -> Result<String> {
    let titled = |part: &str| if part.starts_with(is_cased) { capitalize(part) } else { Ok(part.to_owned()) };
    text.split_inclusive(|letter| !is_cased(letter)).map(titled).collect()
}

/// `letters` is text, or none for spaces.
pub fn strip<'a>(text: &'a str, letters: Option<&Object>, [left, right]: [bool; 2]) -> Result<&'a str> {
    let letters = letters.filter(|letters| !letters.is_none()).map(Object::as_str).transpose()?;
    let letters = letters.map(|letters| std::collections::BTreeSet::from_iter(letters.chars()));
    let goes = |letter| letters.as_ref().map_or_else(|| is_space(letter), |letters| letters.contains(&letter));
    let text = if left { text.trim_start_matches(goes) } else { text };
    Ok(if right { text.trim_end_matches(goes) } else { text })
}

pub fn lines(text: &str, keeps_ends: bool) -> Result<Vec<&str>> {
    let ends_line = |letter| matches!(letter, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let (mut lines, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let (at, end) = rest.match_indices(ends_line).next().unwrap_or((rest.len(), ""));
        let next = at + if rest[at..].starts_with("\r\n") { 2 } else { end.len() };
        operators::check_count(lines.len())?;
        lines.push(&rest[..if keeps_ends { next } else { at }]);
        rest = &rest[next..];
    }
    Ok(lines)
}

/// A count or a width, of which a negative one is 0.
pub fn size_of(number: &Object) -> Result<usize> {
    Ok(usize::try_from(number.as_int()?.max(0)).unwrap_or(usize::MAX))
}

/// A limit, of which a negative one is none.
pub fn limit_of(number: Option<&Object>) -> Result<usize> {
    number.map_or(Ok(usize::MAX), |number| Ok(usize::try_from(number.as_int()?).unwrap_or(usize::MAX)))
}

pub fn replace(text: &str, old: &str, new: &str, most: usize) -> Result<String> {
    let growth = text.matches(old).take(most).count().saturating_mul(new.len().saturating_sub(old.len()));
    check_size(text.len().saturating_add(growth)).map(|()| text.replacen(old, new, most))
}

pub fn join<T: AsRef<str>>(separator: &str, parts: impl IntoIterator<Item = Result<T>>) -> Result<String> {
    let mut out = String::new();
    for (place, part) in parts.into_iter().enumerate() {
        out.extend([if place > 0 { separator } else { "" }, part?.as_ref()]);
        check_size(out.len())?;
    }
    Ok(out)
}

/// `on_left` says how much of the filling stands before the text.
pub fn pad(text: &str, width: usize, fill: char, on_left: impl Fn(usize) -> usize) -> Result<String> {
    let missing = width.saturating_sub(text.chars().count());
    check_size(missing.saturating_mul(fill.len_utf8()))?;
    let (fill, left) = (fill.to_string(), on_left(missing));
    Ok([&fill.repeat(left), text, &fill.repeat(missing - left)].concat())
}

pub fn center(text: &str, width: usize, fill: char) -> Result<String> {
    pad(text, width, fill, |missing| missing / 2 + (missing & width & 1))
}
