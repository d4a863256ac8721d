//! Many host names in little room, with ranges as an inventory writes them.

use crate::text::count;

/// A range saves nothing for fewer.
const SHORTEST_RANGE: usize = 3;
pub const MOST_ITEMS: usize = 8;

/// `web[01:20], db1 (21 hosts)`, naming at most `most` hosts or ranges.
pub fn host_list<S: AsRef<str>>(names: &[S], most: usize) -> String {
    if let [only] = names {
        return only.as_ref().to_owned();
    }
    let mut items = Vec::new();
    let mut rest = names;
    while let Some(first) = rest.first().filter(|_| items.len() < most) {
        let (item, length) = leading_range(rest).unwrap_or_else(|| (first.as_ref().to_owned(), 1));
        items.push(item);
        rest = &rest[length..];
    }
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    format!("{}{more} ({})", items.join(", "), count(names.len(), "host"))
}

/// The range that `names` starts with, and how many it covers.
fn leading_range<S: AsRef<str>>(names: &[S]) -> Option<(String, usize)> {
    let (first, second) = (names.first()?.as_ref(), names.get(1)?.as_ref());
    let differs_at = first.bytes().zip(second.bytes()).position(|(a, b)| a != b)?;
    let prefix = first.get(..differs_at)?.trim_end_matches(|character: char| character.is_ascii_digit());
    let tail = first.strip_prefix(prefix)?;
    let suffix = tail.trim_start_matches(|character: char| character.is_ascii_digit());
    let digits = tail.strip_suffix(suffix)?;
    let start = u64::from(digits.parse::<u32>().ok()?);
    let width = digits.len();
    let follows = |(name, number): &(&S, u64)| name.as_ref() == format!("{prefix}{number:0width$}{suffix}");
    let length = names.iter().zip(start..).take_while(follows).count();
    let end = start + length.checked_sub(1)? as u64;
    (length >= SHORTEST_RANGE).then(|| (format!("{prefix}[{digits}:{end:0width$}]{suffix}"), length))
}
