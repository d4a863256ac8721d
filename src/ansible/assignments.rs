//! The `KEY=VALUE KEY=VALUE` form of `--extra-vars` and of tasks. Errors quote no value, which may be a password.

use super::config::unquoted;
use crate::text::control_character;

const JINJA: [(&str, &str); 3] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}")];

/// Every value is text.
pub fn parse_assignments(text: &str) -> Result<Vec<(String, String)>, String> {
    let advice = "each word must be KEY=VALUE, with quotes around a value that holds spaces; a file is @FILE";
    let (pairs, rest) = split_arguments(text, |_| true)?;
    if rest.is_empty() { Ok(pairs) } else { Err(advice.to_owned()) }
}

/// The assignments to keys that `is_key` accepts, and the rest of the text as it was written.
pub fn split_arguments(text: &str, is_key: impl Fn(&str) -> bool) -> Result<(Vec<(String, String)>, String), String> {
    let (mut pairs, mut rest) = (Vec::new(), String::new());
    for spaced in words(text)? {
        let word = spaced.strip_suffix([' ', '\n']).unwrap_or(spaced);
        let is_assigned =
            |key: &str| !key.is_empty() && !key.ends_with('\\') && !key.contains("{{") && is_key(key.trim());
        match word.split_once('=') {
            Some((key, value)) if is_assigned(key) => {
                pairs.push((key.trim().to_owned(), unquoted(unescaped(value)?.trim()).to_owned()));
                rest.extend(spaced.ends_with('\n').then_some('\n'));
            }
            _ if word == "\\" => {}
            _ => rest.push_str(spaced),
        }
    }
    Ok((pairs, if rest.trim().is_empty() { String::new() } else { rest.trim_end_matches(' ').to_owned() }))
}

/// Split after each space and newline outside quotes and Jinja.
fn words(text: &str) -> Result<Vec<&str>, String> {
    let (mut words, mut start, mut quote, mut depths) = (Vec::new(), 0, None, [0_usize; 3]);
    for (place, letter) in text.char_indices() {
        let (before, rest) = text.split_at(place);
        for ((open, close), depth) in JINJA.iter().zip(&mut depths) {
            if rest.starts_with(open) && !before.ends_with('{') {
                *depth += 1;
            } else if rest.starts_with(close) {
                *depth = depth.saturating_sub(1);
            }
        }
        match letter {
            '"' | '\'' if before.ends_with('\\') => {}
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            ' ' | '\n' if quote.is_none() && depths == [0; 3] => {
                words.push(&text[start..=place]);
                start = place + 1;
            }
            _ => {}
        }
    }
    words.push(&text[start..]);
    if quote.is_none() && depths == [0; 3] { Ok(words) } else { Err("a quote or a Jinja tag is not closed".to_owned()) }
}

/// With Python's escapes decoded. Any other backslash stays.
fn unescaped(word: &str) -> Result<String, String> {
    let (mut text, mut rest) = (String::new(), word);
    while let Some((before, after)) = rest.split_once('\\') {
        let of_code = |digits: usize| {
            let code = after.get(1..=digits).filter(|code| code.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
            Some((char::from_u32(u32::from_str_radix(code, 16).ok()?)?, 1 + digits))
        };
        let decoded = match after.chars().next() {
            Some('x') => of_code(2),
            Some('u') => of_code(4),
            Some('U') => of_code(8),
            Some('N') if after.starts_with("N{") => return Err("`\\N{...}` is not supported; write `\\u`".to_owned()),
            Some(itself @ ('\\' | '"' | '\'')) => Some((itself, 1)),
            letter => letter.and_then(control_character).map(|control| (control, 1)),
        };
        let (letter, length) = decoded.unwrap_or(('\\', 0));
        text.push_str(before);
        text.push(letter);
        rest = &after[length..];
    }
    Ok(text + rest)
}
