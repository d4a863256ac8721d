//! Text as people save and mistype it.

use std::path::Path;

/// A source file's text, without a BOM and with CRLF as LF. The error names the cause and the cure.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") || bytes.contains(&0) {
        return Err("it is UTF-16 or binary; save it as UTF-8".to_owned());
    }
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(text.replace("\r\n", "\n")),
        Err(error) => {
            let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
            Err(format!("line {line} is not UTF-8 (Latin-1 or Windows-1252?); save it as UTF-8"))
        }
    }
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

/// "1 host", "2 hosts".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
