//! Splits a file's text into lines for `edit.split`, all of them or only those that an edit is about.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr, memchr_iter, memmem, memrchr};
use mlua::{Error, Lua, LuaString, Result, Table};
use regex::bytes::Regex;

use super::helpers::haystack::Haystack;
use super::helpers::regex::compile;
use super::limits;
use crate::work;

/// What a line and its ending take in Lua, besides their bytes.
const BYTES_PER_LINE: usize = 64;

/// Gives the `Lines` of lib/deploy/files/edit.lua.
pub fn split_lines(lua: &Lua, (text, wanted): (LuaString, Option<Table>)) -> Result<Table> {
    let text = text.as_bytes();
    let shown = wanted.map(|wanted| Wanted::new(&wanted)).transpose()?.and_then(|wanted| wanted.starts(&text));
    let count = shown.as_ref().map_or_else(|| memchr_iter(b'\n', &text).count(), BTreeSet::len);
    limits::make_room(lua, text.len() + count * BYTES_PER_LINE)?;
    work::count_bytes(text.len());
    work::count_lines(count);

    let (lines, endings) = (lua.create_table_with_capacity(count, 3)?, lua.create_table_with_capacity(count, 0)?);
    let add = |line: &[u8], ending: &[u8]| {
        lines.raw_push(lua.create_string(line)?)?;
        endings.raw_push(lua.create_string(ending)?)
    };
    let add_line = |line: &[u8]| {
        let (line, ending) = line.split_at(without_ending(line).len());
        add(line, ending)
    };
    match shown {
        None => lines_of(&text).try_for_each(|line| add_line(&text[line]))?,
        Some(starts) => {
            let (numbers, mut end, mut number) = (lua.create_table()?, 0, 1);
            for start in starts {
                if end < start {
                    add(b"", &text[end..start])?;
                    numbers.raw_push(number)?;
                    number += memchr_iter(b'\n', &text[end..start]).count();
                }
                end = line_at(&text, start).end;
                add_line(&text[start..end])?;
                numbers.raw_push(number)?;
                number += 1;
            }
            lines.raw_set("numbers", numbers)?;
        }
    }
    lines.raw_set("endings", endings)?;
    lines.raw_set("newline", if text[line_at(&text, 0)].ends_with(b"\r\n") { "\r\n" } else { "\n" })?;
    Ok(lines)
}

struct Wanted {
    /// In lower case.
    words: Vec<Vec<u8>>,
    between: bool,
    /// Each with whether a line is wanted if it matches, or if it does not.
    patterns: Vec<(Arc<Regex>, bool)>,
}

impl Wanted {
    fn new(table: &Table) -> Result<Self> {
        let list = |name: &str| {
            table.get::<Option<Table>>(name)?.iter().try_for_each(super::lazy::fill)?;
            table.get::<Option<Vec<LuaString>>>(name).map(Option::unwrap_or_default)
        };
        let words = list("words")?.iter().map(|word| word.as_bytes().to_ascii_lowercase()).collect();
        let compiled = |pattern: &LuaString| compile(Haystack::new(&pattern.as_bytes()).text()).map_err(Error::runtime);
        let mut patterns = Vec::new();
        for (name, is_wanted) in [("patterns", true), ("unlike", false)] {
            for pattern in list(name)? {
                patterns.push((compiled(&pattern)?, is_wanted));
            }
        }
        Ok(Self { words, between: table.get("between")?, patterns })
    }

    /// Where the wanted lines start, with their neighbours and the first and last. None if an empty line is wanted,
    /// since that stands for the lines that are left out.
    fn starts(&self, text: &[u8]) -> Option<BTreeSet<usize>> {
        if self.words.iter().any(Vec::is_empty)
            || self.patterns.iter().any(|(pattern, is_wanted)| *is_wanted && pattern.is_match(b""))
        {
            return None;
        }
        let (lower, mut found) = (text.to_ascii_lowercase(), Vec::new());
        for word in &self.words {
            work::count_bytes(text.len());
            let (finder, mut start) = (memmem::Finder::new(word), 0);
            while let Some(offset) = finder.find(&lower[start..]) {
                let line = line_at(text, start + offset);
                start = line.end;
                found.push(line);
            }
        }
        let starts = || found.iter().map(|line| line.start);
        if let Some((first, last)) = starts().min().zip(starts().max()).filter(|_| self.between) {
            found.extend(lines_of(&text[first..last]).map(|line| first + line.start..first + line.end));
        }
        for (pattern, is_wanted) in &self.patterns {
            let is_utf8 = str::from_utf8(text).is_ok();
            found.extend(lines_of(text).filter(|line| {
                work::count_steps(1);
                let line = without_ending(&text[line.clone()]);
                let haystack = (!is_utf8).then(|| Haystack::new(line));
                pattern.is_match(haystack.as_ref().map_or(line, |haystack| haystack.text().as_bytes())) == *is_wanted
            }));
        }
        let around = found.into_iter().flat_map(|line| [line.start.saturating_sub(1), line.start, line.end]);
        let places = around.chain([0, text.len().saturating_sub(1)]).filter(|place| *place < text.len());
        Some(places.map(|place| line_at(text, place).start).collect())
    }
}

/// The line that holds the byte at `place`, with its ending.
fn line_at(text: &[u8], place: usize) -> Range<usize> {
    let start = memrchr(b'\n', &text[..place]).map_or(0, |at| at + 1);
    start..memchr(b'\n', &text[place..]).map_or(text.len(), |at| place + at + 1)
}

fn lines_of(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let ends = memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]);
    ends.map(move |end| std::mem::replace(&mut start, end)..end).filter(|line| !line.is_empty())
}

fn without_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each line with its ending, by its number.
    fn split(lua: &Lua, text: &str, wanted: Option<Table>) -> Vec<(usize, String, String)> {
        let lines = split_lines(lua, (lua.create_string(text).unwrap(), wanted)).unwrap();
        let (endings, numbers): (Vec<String>, Option<Vec<usize>>) =
            (lines.get("endings").unwrap(), lines.get("numbers").unwrap());
        let numbers = numbers.unwrap_or_else(|| (1..=endings.len()).collect());
        let lines = lines.sequence_values().map(Result::unwrap);
        numbers.into_iter().zip(lines).zip(endings).map(|((number, line), ending)| (number, line, ending)).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_byte_is_lost_and_no_wanted_line_left_out(text in "([a-fAé\r]{0,3}\r?\n){0,30}[ab]?", word in "[ab]{1,2}") {
            let lua = Lua::new();
            let wanted = lua.create_table_from([("words", [word.as_str()]), ("patterns", ["^cd$"])]).unwrap();
            let (all, some) = (split(&lua, &text, None), split(&lua, &text, Some(wanted)));
            for lines in [&all, &some] {
                prop_assert_eq!(&String::from_iter(lines.iter().flat_map(|(_, line, ending)| [&**line, ending])), &text);
            }
            for (index, (_, line, _)) in all.iter().enumerate() {
                let around = &all[index.saturating_sub(1)..all.len().min(index + 2)];
                let is_wanted = line.to_lowercase().contains(&word) || line == "cd";
                prop_assert!(!is_wanted || around.iter().all(|line| some.contains(line)));
            }
        }
    }
}
