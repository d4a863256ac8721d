//! Breaks text into lines of a given width.

use super::{flag, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::strings::{self, is_decimal, is_space, is_word};
use crate::ansible::python::{Arguments, Object};

pub fn wordwrap(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [width, cuts_words, newline, at_hyphens]) =
        arguments.bind([], ["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let (text, newline) = (input.as_str()?, given(newline).unwrap_or("\n".into()));
    context.pay(text.len() / 4)?;
    let wrapper = Wrapper {
        width: width.as_ref().map_or(Ok(79), strings::size_of)?,
        cuts_words: flag(cuts_words, true)?,
        splits_at_hyphens: matches!(at_hyphens, None | Some(Object::Bool(true))),
        cuts_at_hyphens: flag(at_hyphens, true)?,
    };
    if wrapper.width == 0 && !text.is_empty() {
        return Err(Error::new("`width` must be above 0"));
    }
    let newline = newline.as_str()?;
    let wrap = |line: &str| strings::join(newline, wrapper.wrap(&Vec::from_iter(line.chars())).into_iter().map(Ok));
    strings::join(newline, strings::lines(text, false)?.into_iter().map(wrap)).map(Object::from)
}

struct Wrapper {
    width: usize,
    cuts_words: bool,
    splits_at_hyphens: bool,
    /// Where a word is too long for any line.
    cuts_at_hyphens: bool,
}

impl Wrapper {
    fn wrap(&self, text: &[char]) -> Vec<String> {
        let is_blank = |chunk: &mut &[char]| chunk.iter().copied().all(is_space);
        let (mut waiting, mut lines) = (self.chunks(text), Vec::new());
        waiting.reverse();
        while !waiting.is_empty() {
            waiting.pop_if(|chunk| !lines.is_empty() && is_blank(chunk));
            let (mut line, mut room) = (Vec::new(), self.width);
            while let Some(chunk) = waiting.pop_if(|chunk| chunk.len() <= room) {
                room -= chunk.len();
                line.push(chunk);
            }
            match waiting.last_mut().filter(|chunk| chunk.len() > self.width) {
                Some(long) if self.cuts_words => {
                    let start;
                    (start, *long) = long.split_at(self.cut(&long[..room]));
                    line.push(start);
                }
                Some(_) if line.is_empty() => line.extend(waiting.pop()),
                _ => {}
            }
            line.pop_if(is_blank);
            if !line.is_empty() {
                lines.push(line.into_iter().flatten().collect());
            }
        }
        lines
    }

    /// How much to take of the part of a long word that fits.
    fn cut(&self, part: &[char]) -> usize {
        let hyphen = part.iter().rposition(|letter| *letter == '-').filter(|_| self.cuts_at_hyphens);
        hyphen.filter(|at| part[..*at].iter().any(|letter| *letter != '-')).map_or(part.len(), |at| at + 1)
    }

    /// Words and the gaps between them.
    fn chunks<'a>(&self, text: &'a [char]) -> Vec<&'a [char]> {
        let is_gap = |at: usize| matches!(text[at], ' ' | '\t');
        let (mut chunks, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let ends = |at: &usize| {
                is_gap(*at) != is_gap(start)
                    || self.splits_at_hyphens && (follows_hyphen(text, *at) || dash(text, *at).is_some())
            };
            let end = dash(text, start).filter(|_| self.splits_at_hyphens);
            let end = end.or_else(|| (start + 1..text.len()).find(ends)).unwrap_or(text.len());
            chunks.push(&text[start..end]);
            start = end;
        }
        chunks
    }
}

/// Whether a hyphen just before this place has two letters on each side, which may have another between them.
fn follows_hyphen(text: &[char], at: usize) -> bool {
    fn has_two_letters<'a>(side: impl Iterator<Item = &'a char>) -> bool {
        let is_letter = |letter: char| is_word(letter) && !is_decimal(letter);
        match Vec::from_iter(side.copied().take(3))[..] {
            [one, '-', other] | [one, other, ..] => is_letter(one) && is_letter(other),
            _ => false,
        }
    }
    text[at - 1] == '-' && has_two_letters(text[..at - 1].iter().rev()) && has_two_letters(text[at..].iter())
}

/// The end of the hyphens that start here, if they are a dash between words.
fn dash(text: &[char], at: usize) -> Option<usize> {
    text[..at].last().filter(|before| is_word(**before) || "!\"'&.,?".contains(**before))?;
    let length = text[at..].iter().position(|letter| *letter != '-')?;
    (length > 1 && is_word(text[at + length])).then_some(at + length)
}

/// Long text as `pprint` has it: adjacent literals in parentheses.
pub fn string_literals(text: &str, width: usize) -> Result<String> {
    /// Each word has its line's literal made again.
    const LONGEST: usize = 100_000;
    if text.len() > LONGEST {
        return Err(Error::new(format!("text of more than {LONGEST} bytes is not supported")));
    }
    let (literal, mut literals, mut passed) = (|part: &str| Object::from(part).repr(), Vec::new(), 0);
    for line in strings::lines(text, true)? {
        let word_starts = line.char_indices().filter(|(at, it)| !is_space(*it) && line[..*at].ends_with(is_space));
        let (mut start, mut end) = (0, 0);
        for next in word_starts.map(|(at, _)| at).chain([line.len()]) {
            let room = width - 1 - usize::from(passed + next == text.len());
            if end > start && literal(&line[start..next])?.chars().count() > room {
                literals.push(literal(&line[start..end])?);
                start = end;
            }
            end = next;
        }
        literals.push(literal(&line[start..])?);
        passed += line.len();
    }
    Ok(if literals.len() == 1 { literals.concat() } else { format!("({})", literals.join("\n ")) })
}
