//! Lua matches its patterns in C, where no limit can interrupt it, and a careless one can take
//! years. So a search that might be slow is first rehearsed here, where the limits apply.

use mlua::{Error, Lua, LuaString, Result};

use super::limits;
use crate::work;

/// Steps that Lua's matcher takes in about a second.
const HARMLESS_STEPS: f64 = 2e8;
const STEPS_PER_CHECK: u32 = 1 << 16;
/// Where Lua itself gives up with "pattern too complex".
const DEEPEST: usize = 200;

type ByteSet = [u128; 2];

#[derive(Clone, Copy)]
enum PatternItem {
    One(ByteSet),
    Optional(ByteSet),
    Most(ByteSet),
    Fewest(ByteSet),
    Balanced(u8, u8),
    Frontier(ByteSet),
    Open,
    Close,
    Captured(usize),
    End,
}

/// The length of text up to which `pattern` is quick whatever the text holds.
pub fn harmless_length(_: &Lua, pattern: LuaString) -> Result<f64> {
    let (anchored, items) = parse(&pattern.as_bytes());
    let (mut loops, mut budget) = (u32::from(!anchored), HARMLESS_STEPS);
    for (index, item) in items.iter().enumerate() {
        let mut later =
            items.iter().skip(index + 1).filter(|item| !matches!(item, PatternItem::Open | PatternItem::Close));
        // A repeat leaves a choice only if what follows could take the same bytes.
        let is_choice = |set, next: Option<&PatternItem>| match next {
            Some(PatternItem::One(next)) => overlap(set, next),
            next => next.is_some(),
        };
        match item {
            PatternItem::Most(set) | PatternItem::Fewest(set) => loops += u32::from(is_choice(set, later.next())),
            PatternItem::Optional(set) if is_choice(set, later.next()) => budget /= 2.0,
            PatternItem::Captured(_) | PatternItem::Balanced(..) => loops += 1,
            _ => {}
        }
    }
    // One more factor for scanning the text within each choice.
    let orderings: f64 = (1..=loops.min(20) + 1).map(f64::from).product();
    Ok((budget * orderings).powf(1.0 / f64::from(loops + 1)) - f64::from(loops))
}

/// Searches as Lua will, from the byte offset `start`, for the first match or for all. Gives the
/// end of the first match, if that was all it looked for.
pub fn rehearse(lua: &Lua, (text, pattern, start, all): (LuaString, LuaString, usize, bool)) -> Result<Option<usize>> {
    let (anchored, items) = parse(&pattern.as_bytes());
    let text = text.as_bytes();
    work::count_bytes(text.len());
    let mut search = Search { lua, text: &text, captures: Vec::new(), steps: 0 };
    let mut at = start;
    while at <= text.len() {
        search.captures.clear();
        let end = search.run(&items, at, 0)?;
        if anchored || (end.is_some() && !all) {
            return Ok(end);
        }
        at = end.unwrap_or(at).max(at + 1);
    }
    Ok(None)
}

struct Search<'a> {
    lua: &'a Lua,
    text: &'a [u8],
    captures: Vec<(usize, Option<usize>)>,
    steps: u32,
}

impl Search<'_> {
    /// Where the match of `items` at `at` ends.
    fn run(&mut self, mut items: &[PatternItem], mut at: usize, depth: usize) -> Result<Option<usize>> {
        if depth > DEEPEST {
            return Err(Error::runtime("pattern too complex"));
        }
        while let Some((item, rest)) = items.split_first() {
            self.spend(1)?;
            let next = match item {
                PatternItem::Optional(set) if self.has(set, at) => match self.run(rest, at + 1, depth + 1)? {
                    None => Some(at),
                    end => return Ok(end),
                },
                PatternItem::Most(set) | PatternItem::Fewest(set) if self.has(set, at) => {
                    return self.repeat(item, set, rest, at, depth);
                }
                PatternItem::Optional(_) | PatternItem::Most(_) | PatternItem::Fewest(_) => Some(at),
                PatternItem::Open | PatternItem::Close => return self.capture(item, rest, at, depth),
                PatternItem::One(set) => self.has(set, at).then_some(at + 1),
                PatternItem::End => (at == self.text.len()).then_some(at),
                PatternItem::Frontier(set) => {
                    let inside = |at: Option<usize>| contains(set, *at.and_then(|at| self.text.get(at)).unwrap_or(&0));
                    (!inside(at.checked_sub(1)) && inside(Some(at))).then_some(at)
                }
                PatternItem::Balanced(open, close) => self.balanced(*open, *close, at)?,
                PatternItem::Captured(index) => self.captured(*index, at),
            };
            let Some(next) = next else { return Ok(None) };
            (items, at) = (rest, next);
        }
        Ok(Some(at))
    }

    fn repeat(
        &mut self,
        item: &PatternItem,
        set: &ByteSet,
        rest: &[PatternItem],
        at: usize,
        depth: usize,
    ) -> Result<Option<usize>> {
        let greedy = matches!(item, PatternItem::Most(_));
        let mut end = at;
        while greedy && self.has(set, end) {
            end += 1;
        }
        self.spend(end - at)?;
        loop {
            let found = self.run(rest, end, depth + 1)?;
            let exhausted = if greedy { end == at } else { !self.has(set, end) };
            if found.is_some() || exhausted {
                return Ok(found);
            }
            end = if greedy { end - 1 } else { end + 1 };
        }
    }

    fn capture(&mut self, item: &PatternItem, rest: &[PatternItem], at: usize, depth: usize) -> Result<Option<usize>> {
        let before = self.captures.clone();
        if matches!(item, PatternItem::Open) {
            self.captures.push((at, None));
        } else if let Some((_, end)) = self.captures.iter_mut().rfind(|(_, end)| end.is_none()) {
            *end = Some(at);
        }
        let found = self.run(rest, at, depth + 1)?;
        self.captures = before;
        Ok(found)
    }

    fn captured(&self, index: usize, at: usize) -> Option<usize> {
        let (start, end) = *self.captures.get(index)?;
        let wanted = self.text.get(start..end?)?;
        self.text.get(at..)?.starts_with(wanted).then_some(at + wanted.len())
    }

    fn balanced(&mut self, open: u8, close: u8, at: usize) -> Result<Option<usize>> {
        let Some(inside) = self.text.get(at..).and_then(|text| text.strip_prefix(&[open])) else { return Ok(None) };
        let mut unclosed = 1_i64;
        let length = inside.iter().position(|byte| {
            unclosed += if *byte == close { -1 } else { i64::from(*byte == open) };
            unclosed == 0
        });
        self.spend(length.unwrap_or(inside.len()))?;
        Ok(length.map(|length| at + length + 2))
    }

    fn has(&self, set: &ByteSet, at: usize) -> bool {
        self.text.get(at).is_some_and(|byte| contains(set, *byte))
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(u32::try_from(steps).unwrap_or(u32::MAX));
        if self.steps < STEPS_PER_CHECK {
            return Ok(());
        }
        self.steps = 0;
        limits::check(self.lua)
    }
}

/// Whether the pattern is anchored, and its items. Lua itself reports a malformed one.
fn parse(pattern: &[u8]) -> (bool, Vec<PatternItem>) {
    let mut rest = pattern.strip_prefix(b"^").unwrap_or(pattern);
    let anchored = rest.len() < pattern.len();
    let mut items = Vec::new();
    while !rest.is_empty() {
        let (item, after) = match rest {
            [b'(', after @ ..] => (PatternItem::Open, after),
            [b')', after @ ..] => (PatternItem::Close, after),
            [b'$', after @ ..] if after.is_empty() => (PatternItem::End, after),
            [b'%', b'b', open, close, after @ ..] => (PatternItem::Balanced(*open, *close), after),
            [b'%', digit @ b'1'..=b'9', after @ ..] => (PatternItem::Captured(usize::from(digit - b'1')), after),
            [b'%', b'f', after @ ..] => {
                let (set, after) = parse_set(after);
                (PatternItem::Frontier(set), after)
            }
            _ => match parse_set(rest) {
                (set, [b'?', after @ ..]) => (PatternItem::Optional(set), after),
                (set, [b'*', after @ ..]) => (PatternItem::Most(set), after),
                (set, [b'-', after @ ..]) => (PatternItem::Fewest(set), after),
                (set, [b'+', after @ ..]) => {
                    items.push(PatternItem::One(set));
                    (PatternItem::Most(set), after)
                }
                (set, after) => (PatternItem::One(set), after),
            },
        };
        items.push(item);
        rest = after;
    }
    (anchored, items)
}

fn parse_set(pattern: &[u8]) -> (ByteSet, &[u8]) {
    match pattern {
        [] => ([0; 2], pattern),
        [b'.', after @ ..] => ([u128::MAX; 2], after),
        [b'%', letter, after @ ..] => (class(*letter), after),
        [b'[', b'^', after @ ..] => {
            let (set, after) = parse_brackets(after);
            (set.map(|half| !half), after)
        }
        [b'[', after @ ..] => parse_brackets(after),
        [byte, after @ ..] => (set_of(*byte..=*byte), after),
    }
}

fn parse_brackets(mut rest: &[u8]) -> (ByteSet, &[u8]) {
    let mut set = [0; 2];
    loop {
        let (more, after) = match rest {
            [] => return (set, rest),
            [b'%', letter, after @ ..] => (class(*letter), after),
            [low, b'-', high, after @ ..] if *high != b']' => (set_of(*low..=*high), after),
            [byte, after @ ..] => (set_of(*byte..=*byte), after),
        };
        set = [set[0] | more[0], set[1] | more[1]];
        if let Some(after) = after.strip_prefix(b"]") {
            return (set, after);
        }
        rest = after;
    }
}

fn class(letter: u8) -> ByteSet {
    let test: fn(&u8) -> bool = match letter.to_ascii_lowercase() {
        b'a' => u8::is_ascii_alphabetic,
        b'c' => u8::is_ascii_control,
        b'd' => u8::is_ascii_digit,
        b'g' => u8::is_ascii_graphic,
        b'l' => u8::is_ascii_lowercase,
        b'p' => u8::is_ascii_punctuation,
        b's' => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => u8::is_ascii_uppercase,
        b'w' => u8::is_ascii_alphanumeric,
        b'x' => u8::is_ascii_hexdigit,
        _ => return set_of(letter..=letter),
    };
    let set = set_of((0..128).filter(test));
    if letter.is_ascii_uppercase() { set.map(|half| !half) } else { set }
}

fn set_of(bytes: impl Iterator<Item = u8>) -> ByteSet {
    bytes.fold([0; 2], |mut set, byte| {
        set[usize::from(byte >> 7)] |= 1 << (byte & 127);
        set
    })
}

fn contains(set: &ByteSet, byte: u8) -> bool {
    set[usize::from(byte >> 7)] >> (byte & 127) & 1 == 1
}

fn overlap(a: &ByteSet, b: &ByteSet) -> bool {
    a[0] & b[0] != 0 || a[1] & b[1] != 0
}
