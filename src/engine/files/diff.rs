//! Unified diffs of text: whole, or without the lines that are the host's.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::time::Duration;

use parking_lot::Mutex;
use similar::udiff::UnifiedDiffHunk;
use similar::{ChangeTag, TextDiff};

use super::excerpt::Excerpt;
use crate::value::{Content, Diff, Digest, Value, redact, without_private_keys};
use crate::work;

pub const HIDDEN: &str = "(hidden)";
const LONGEST_SEARCH: Duration = Duration::from_secs(5);
/// A word that shares this many bytes with the old text may be a host's word that an edit has altered.
const SHARED_BYTES: usize = 4;

/// Hosts with the same files share one diff, made once.
#[derive(Default)]
pub struct Diffs(Mutex<HashMap<Digest, Option<Diff>>>);

impl Diffs {
    pub(super) fn between(&self, target: &str, old: Option<&Content>, new: &Content) -> Option<Diff> {
        let key = Digest::of(format!(
            "{} {} {target}",
            old.map(|old| old.sha256().to_string()).unwrap_or_default(),
            new.sha256()
        ));
        let mut known = self.0.lock();
        known.entry(key).or_insert_with(|| unified(target, old, new)).clone()
    }
}

fn text(content: &Content) -> Option<String> {
    String::from_utf8(content.bytes().ok()?.into()).ok().filter(|text| !text.contains('\0'))
}

fn header(target: &str, has_old: bool) -> String {
    let target = target.replace('\n', "\\n");
    format!("--- {}\n+++ {target}\n", if has_old { &target } else { "/dev/null" })
}

pub fn unified(target: &str, old: Option<&Content>, new: &Content) -> Option<Diff> {
    let (before, after) = (old.map_or(Some(String::new()), text)?, text(new)?);
    let hunks = hunks(&before, &after);
    (!hunks.is_empty()).then(|| Diff::new(&redact(&(header(target, old.is_some()) + &hunks))))
}

fn hunks(before: &str, after: &str) -> String {
    let excerpt = Excerpt::new(before, after);
    let diff = TextDiff::configure().timeout(LONGEST_SEARCH).diff_lines(excerpt.before, excerpt.after);
    let renumbered = |hunk: UnifiedDiffHunk<str>| {
        let text = hunk.to_string();
        format!("{}\n{}", excerpt.header(hunk.ops()), text.split_once('\n').unwrap_or_default().1)
    };
    diff.unified_diff().iter_hunks().map(renumbered).collect()
}

/// Only the added lines, without private keys. `edit` has the call's arguments, if the new text may be made from the old.
pub fn added_lines(target: &str, old: Option<&Content>, new: &Content, edit: Option<&Value>) -> Option<Diff> {
    let (before, after) = (old.map_or(Some(String::new()), text)?, text(new)?);
    let (before, after) = (without_private_keys(&before), without_private_keys(&after));
    let host_words = edit.map(|args| HostWords::new(&before, args, new));
    let excerpt = Excerpt::new(&before, &after);
    let diff = TextDiff::configure().timeout(LONGEST_SEARCH).diff_lines(excerpt.before, excerpt.after);
    let mut hunks = String::new();
    for hunk in diff.grouped_ops(0) {
        writeln!(hunks, "{}", excerpt.header(&hunk)).ok()?;
        for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
            let line = change.value().strip_suffix('\n').unwrap_or(change.value());
            match (change.tag(), &host_words) {
                (ChangeTag::Insert, Some(host_words)) => writeln!(hunks, "+{}", host_words.hide(line)),
                (ChangeTag::Insert, None) => writeln!(hunks, "+{line}"),
                (tag, _) => writeln!(hunks, "{tag}{HIDDEN}"),
            }
            .ok()?;
        }
    }
    (!hunks.is_empty()).then(|| Diff::new(&redact(&(header(target, old.is_some()) + &hunks))))
}

/// An added line can hold the host's text too: the rest of a line in which a match was replaced, or a JSON
/// member that got a comma.
struct HostWords<'a> {
    old: &'a str,
    /// Each short word of the old text, and each run of bytes in a longer one. Most edits add only their arguments.
    pieces: OnceCell<HashSet<&'a [u8]>>,
    in_arguments: HashSet<String>,
}

impl<'a> HostWords<'a> {
    fn new(old: &'a str, args: &Value, new: &Content) -> Self {
        let mut in_arguments = HashSet::new();
        add_words(&mut in_arguments, args, new.sha256());
        Self { old, pieces: OnceCell::new(), in_arguments }
    }

    fn has(&self, piece: &[u8]) -> bool {
        let all = || {
            work::count_steps(self.old.len());
            words(self.old).flat_map(pieces).collect()
        };
        self.pieces.get_or_init(all).contains(piece)
    }

    /// From the first word that may be the host's to the last.
    fn hide(&self, line: &str) -> String {
        let is_hosts = |word: &str| !self.in_arguments.contains(word) && pieces(word).any(|piece| self.has(piece));
        let (mut span, mut start) = (None, 0);
        for part in line.split_inclusive(is_separator) {
            let word = part.trim_end_matches(is_separator);
            if !word.is_empty() && is_hosts(word) {
                span = Some((span.map_or(start, |(first, _)| first), start + word.len()));
            }
            start += part.len();
        }
        span.map_or_else(|| line.to_owned(), |(start, end)| [&line[..start], HIDDEN, &line[end..]].concat())
    }
}

/// An argument that is the whole new text tells nothing of where its words came from.
fn add_words(found: &mut HashSet<String>, value: &Value, whole: Digest) {
    match value {
        Value::List(items) => items.iter().for_each(|item| add_words(found, item, whole)),
        Value::Map(map) => {
            for (key, item) in map.iter() {
                found.extend(words(key).map(str::to_owned));
                add_words(found, item, whole);
            }
        }
        Value::Content(content) if content.sha256() != whole => {
            found.extend(words(&text(content).unwrap_or_default()).map(str::to_owned));
        }
        Value::Text(bytes) if Digest::of(bytes) != whole => {
            found.extend(words(&String::from_utf8_lossy(bytes)).map(str::to_owned));
        }
        Value::Int(_) | Value::Float(_) | Value::Bool(_) => drop(found.insert(value.to_string())),
        _ => {}
    }
}

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || "\"'=:;,{}[]<>".contains(letter)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator).filter(|word| !word.is_empty())
}

fn pieces(word: &str) -> impl Iterator<Item = &[u8]> {
    word.as_bytes().windows(word.len().clamp(1, SHARED_BYTES))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines(most: usize) -> impl Strategy<Value = String> {
        let line = prop_oneof![20 => "[ab]\n", 10 => "[a-zé]{0,40}\n", 2 => "a\r\n", 1 => "[ab]"];
        prop::collection::vec(line, 0..most).prop_map(|lines| lines.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_diff_of_an_excerpt_is_that_of_the_whole(head in lines(30), old in lines(8), new in lines(8), tail in lines(30)) {
            let (before, after) = (format!("{head}{old}{tail}"), format!("{head}{new}{tail}"));
            let whole = TextDiff::from_lines(&before, &after).unified_diff().to_string();
            prop_assert_eq!(hunks(&before, &after), whole);
        }
    }
}
