//! Text as people save and mistype it.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

/// What is percent-encoded in a URL's query: all but the unreserved characters.
pub const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
pub const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

/// A file's text, without a BOM and with CRLF as LF. The error names the cause and the cure.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err("it is UTF-16 without a byte order mark, or binary; save it as UTF-8".to_owned());
    }
    if is_malformed {
        let line = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().split('\n').count();
        return Err(format!("line {line} is not {} (Latin-1 or Windows-1252?); save it as UTF-8", encoding.name()));
    }
    Ok(text.replace("\r\n", "\n"))
}

pub fn read(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string());
    bytes.and_then(|bytes| decode(&bytes)).map_err(|why| format!("cannot read {}: {why}", path.display()))
}

/// The candidate that `name` was most likely meant to be.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_lowercase();
    let scored = candidates.into_iter().map(|candidate| {
        let other = candidate.as_ref().to_lowercase();
        ((strsim::normalized_damerau_levenshtein(&name, &other), strsim::jaro_winkler(&name, &other)), candidate)
    });
    // Few edits decide; a shared start lets a longer or shorter form of the name count as near at all.
    let near = scored.filter(|((edits, start), _)| edits + start > 1.15);
    let best = near.max_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    best.map(|(_, candidate)| candidate)
}

/// "; did you mean `x`?", or nothing, to end an error with.
pub fn suggestion<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> String {
    nearest(name, candidates).map_or_else(String::new, |near| format!("; did you mean `{}`?", near.as_ref()))
}

/// What this letter stands for after a backslash, in Python's strings and patterns.
pub fn control_character(letter: char) -> Option<char> {
    Some(match letter {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ => return None,
    })
}

/// "1 host", "2 hosts".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[test]
fn text_is_the_same_however_it_was_saved_or_the_error_says_why_not() {
    let cases: [(&[u8], Result<&str, &str>); 7] = [
        (b"\xC3\xA9\n", Ok("é\n")),
        (b"\xEF\xBB\xBF\xC3\xA9\r\n", Ok("é\n")),
        (b"\xFF\xFE\xE9\0\r\0\n\0", Ok("é\n")),
        (b"\xFE\xFF\0\xE9\0\n", Ok("é\n")),
        (b"\xE9\0\n\0", Err("it is UTF-16 without a byte order mark")),
        (b"\xFF\xFEa\0b", Err("line 1 is not UTF-16LE")),
        (b"a\n\xE9\n", Err("line 2 is not UTF-8")),
    ];
    for (bytes, expected) in cases {
        match expected {
            Ok(text) => assert_eq!(decode(bytes).as_deref(), Ok(text)),
            Err(start) => assert!(decode(bytes).is_err_and(|why| why.starts_with(start)), "{:?}", decode(bytes)),
        }
    }
}
