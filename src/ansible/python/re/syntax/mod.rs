//! Writes one of Python's patterns in fancy-regex's syntax, with no flag or shorthand left whose meaning differs.

mod atoms;

use super::escapes::Reader;
use super::{group_named, no_such_group};
use crate::ansible::error::{Error, Result};

const DEEPEST: usize = 25;
const LONGEST: usize = 100_000;
const NEVER: &str = r"[^\s\S]";

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignores_case: bool,
    pub is_multiline: bool,
    pub dot_is_all: bool,
    pub is_verbose: bool,
    pub is_ascii: bool,
}

/// Translated, with the fewest and the most characters that it matches.
#[derive(Default)]
struct Part {
    text: String,
    least: usize,
    most: usize,
    is_repeatable: bool,
}

impl Part {
    fn letter(text: impl Into<String>) -> Self {
        Self { text: text.into(), least: 1, most: 1, is_repeatable: true }
    }

    fn assertion(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    fn within(self, opening: &str) -> Self {
        Self { text: format!("{opening}{})", self.text), is_repeatable: true, ..self }
    }

    fn one_of(branches: &[Self]) -> Self {
        Self {
            text: Vec::from_iter(branches.iter().map(|branch| &*branch.text)).join("|"),
            least: branches.iter().map(|branch| branch.least).min().unwrap_or(0),
            most: branches.iter().map(|branch| branch.most).max().unwrap_or(0),
            is_repeatable: false,
        }
    }
}

struct Translator<'a> {
    reader: Reader<'a>,
    /// Most texts are ASCII and end in no newline, and for those a far cheaper pattern gives the same.
    subject: &'a str,
    is_subject_ascii: bool,
    names: Vec<Option<String>>,
    /// Of each group that has been closed.
    widths: Vec<Option<(usize, usize)>>,
}

/// For use on `subject` alone. Gives the names of the groups too.
pub fn translate(pattern: &str, mut flags: Flags, subject: &str) -> Result<(String, Vec<Option<String>>)> {
    let (reader, is_subject_ascii) = (Reader::new("regular expression", pattern), subject.is_ascii());
    if pattern.len() > LONGEST {
        return Err(Error::new(super::UNSUPPORTED));
    }
    let mut translator = Translator { reader, subject, is_subject_ascii, names: Vec::new(), widths: Vec::new() };
    while let Some((letters, rest)) = translator.reader.rest.strip_prefix("(?").and_then(|rest| rest.split_once(')'))
        && let Some(changed) = with_flags(flags, letters, true).filter(|_| !letters.is_empty())
    {
        (flags, translator.reader.rest) = (changed, rest);
    }
    let whole = Part::one_of(&translator.branches(flags, DEEPEST)?);
    match translator.reader.next() {
        Some(_) => Err(translator.reader.error("this `)` closes nothing")),
        None => Ok((whole.text, translator.names)),
    }
}

fn with_flags(mut flags: Flags, letters: &str, is_on: bool) -> Option<Flags> {
    for letter in letters.chars() {
        match letter {
            'i' => flags.ignores_case = is_on,
            'm' => flags.is_multiline = is_on,
            's' => flags.dot_is_all = is_on,
            'x' => flags.is_verbose = is_on,
            'a' | 'u' if is_on => flags.is_ascii = letter == 'a',
            _ => return None,
        }
    }
    Some(flags)
}

impl Translator<'_> {
    fn branches(&mut self, flags: Flags, depth: usize) -> Result<Vec<Part>> {
        let depth = depth.checked_sub(1).ok_or_else(|| self.reader.error("its groups are nested too deep"))?;
        let mut branches = vec![self.sequence(flags, depth)?];
        while self.reader.skip("|") {
            branches.push(self.sequence(flags, depth)?);
        }
        Ok(branches)
    }

    fn sequence(&mut self, flags: Flags, depth: usize) -> Result<Part> {
        let mut parts = Vec::<Part>::new();
        while !self.reader.rest.starts_with(['|', ')']) {
            if let Some(counts) = self.counts()? {
                let repeated = parts.pop().filter(|part| part.is_repeatable);
                let repeated = repeated.ok_or_else(|| self.reader.error("there is nothing to repeat"))?;
                parts.push(self.repeat(repeated, counts));
                continue;
            }
            let Some(letter) = self.reader.next() else { break };
            match letter {
                ' ' | '\t'..='\r' if flags.is_verbose => {}
                '#' if flags.is_verbose => self.reader.rest = self.reader.rest.split_once('\n').unwrap_or_default().1,
                '(' if self.reader.skip("?#") => drop(self.reader.until(')')?),
                '(' => parts.push(self.group(flags, depth)?),
                _ => parts.push(self.atom(letter, flags)?),
            }
        }
        Ok(parts.into_iter().fold(Part::default(), |all, part| Part {
            text: all.text + &part.text,
            least: all.least.saturating_add(part.least),
            most: all.most.saturating_add(part.most),
            is_repeatable: false,
        }))
    }

    /// A `{` that starts no counts is a plain character.
    fn counts(&mut self) -> Result<Option<(usize, Option<usize>)>> {
        let before = self.reader.rest;
        let counts = match self.reader.next() {
            Some('*') => Some((0, None)),
            Some('+') => Some((1, None)),
            Some('?') => Some((0, Some(1))),
            Some('{') if !self.reader.rest.starts_with('}') => {
                let least = self.reader.digits(10, 10);
                let most = if self.reader.skip(",") { self.reader.digits(10, 10) } else { least };
                self.reader.skip("}").then(|| (least.parse().unwrap_or(0), most.parse().ok()))
            }
            _ => None,
        };
        match counts {
            Some((least, Some(most))) if most < least => {
                return Err(self.reader.error("the counts are the wrong way round"));
            }
            None => self.reader.rest = before,
            Some(_) => {}
        }
        Ok(counts)
    }

    fn repeat(&mut self, mut part: Part, (least, most): (usize, Option<usize>)) -> Part {
        if part.most == 0 || part.least == 0 && most != Some(1) {
            // Only a backtracking search treats a round that matches nothing as Python does, and look-around forces one.
            part.text = format!("(?:{}(?!{NEVER}))", part.text);
        }
        let counts = format!("{{{least},{}}}", most.map(|most| most.to_string()).unwrap_or_default());
        let manner = ["?", "+"].into_iter().find(|manner| self.reader.skip(manner)).unwrap_or_default();
        Part {
            text: format!("{}{counts}{manner}", part.text),
            least: part.least.saturating_mul(least),
            most: part.most.saturating_mul(most.unwrap_or(usize::MAX)),
            is_repeatable: false,
        }
    }

    fn closed_branches(&mut self, flags: Flags, depth: usize) -> Result<Vec<Part>> {
        let branches = self.branches(flags, depth)?;
        if self.reader.skip(")") { Ok(branches) } else { Err(self.reader.error("`)` is missing")) }
    }

    fn body(&mut self, flags: Flags, depth: usize) -> Result<Part> {
        self.closed_branches(flags, depth).map(|branches| Part::one_of(&branches))
    }

    fn group(&mut self, flags: Flags, depth: usize) -> Result<Part> {
        if !self.reader.skip("?") {
            self.capture(None, flags, depth)
        } else if self.reader.skip("P<") {
            let name = self.reader.until('>')?;
            let is_name = name.starts_with(|first: char| !first.is_numeric())
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            if !is_name || group_named(&self.names, name).is_ok() {
                return Err(self.reader.error("this is no name for a group, or another group has it"));
            }
            self.capture(Some(name.to_owned()), flags, depth)
        } else if self.reader.skip("P=") {
            let number = group_named(&self.names, self.reader.until(')')?)?;
            self.back_reference(number, flags)
        } else if let Some(kind) = ["=", "!", "<=", "<!"].into_iter().find(|kind| self.reader.skip(kind)) {
            let body = self.body(flags, depth)?;
            if kind.starts_with('<') && body.least != body.most {
                return Err(self.reader.error("a look-behind must have one fixed length"));
            }
            Ok(Part { least: 0, most: 0, ..body.within(&format!("(?{kind}")) })
        } else if self.reader.skip(">") {
            Ok(self.body(flags, depth)?.within("(?>"))
        } else if self.reader.skip("(") {
            self.conditional(flags, depth)
        } else {
            let flags = self.reader.until(':').ok().and_then(|letters| {
                let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
                with_flags(with_flags(flags, on, true)?, off, false)
            });
            let why = "there is no such kind of group; flags such as `(?i)` must stand at the start";
            Ok(self.body(flags.ok_or_else(|| self.reader.error(why))?, depth)?.within("(?:"))
        }
    }

    fn capture(&mut self, name: Option<String>, flags: Flags, depth: usize) -> Result<Part> {
        let place = self.names.len();
        self.names.push(name);
        self.widths.push(None);
        let body = self.body(flags, depth)?;
        self.widths[place] = Some((body.least, body.most));
        Ok(body.within("("))
    }

    fn conditional(&mut self, flags: Flags, depth: usize) -> Result<Part> {
        let name = self.reader.until(')')?;
        let number = name.parse().or_else(|_| group_named(&self.names, name))?;
        self.width_of(number).map_err(|_| self.reader.error("a condition must name a group that ends before it"))?;
        let mut branches = self.closed_branches(flags, depth)?;
        if branches.len() > 2 {
            return Err(self.reader.error("a condition has at most two branches"));
        }
        branches.resize_with(2, Part::default);
        Ok(Part::one_of(&branches).within(&format!("(?({number})")))
    }

    fn width_of(&self, group: usize) -> Result<(usize, usize)> {
        group.checked_sub(1).and_then(|place| *self.widths.get(place)?).ok_or_else(no_such_group)
    }

    fn back_reference(&self, number: usize, flags: Flags) -> Result<Part> {
        let (least, most) = self.width_of(number)?;
        Ok(Part { least, most, ..self.with_case(format!(r"(?:\{number})"), flags)? })
    }
}
