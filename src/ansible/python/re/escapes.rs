//! Reads a pattern or a replacement, and the escapes that both have.

use crate::ansible::error::{Error, Result};

pub struct Reader<'a> {
    pub rest: &'a str,
    /// For errors.
    noun: &'static str,
    whole: &'a str,
}

impl<'a> Reader<'a> {
    pub fn new(noun: &'static str, whole: &'a str) -> Self {
        Self { rest: whole, noun, whole }
    }

    pub fn error(&self, why: &str) -> Error {
        let place = self.whole.chars().count() - self.rest.chars().count();
        Error::new(format!("bad {}, at character {place}: {why}", self.noun))
    }

    pub fn next(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    pub fn needed(&mut self) -> Result<char> {
        self.next().ok_or_else(|| self.error("it ends too early"))
    }

    pub fn skip(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    /// What stands before `end`, which is passed too.
    pub fn until(&mut self, end: char) -> Result<&'a str> {
        let (before, rest) = self.rest.split_once(end).ok_or_else(|| self.error(&format!("`{end}` is missing")))?;
        self.rest = rest;
        Ok(before)
    }

    pub fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let count = self.rest.chars().take(most).take_while(|letter| letter.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        digits
    }

    /// After a backslash. Outside a set, one or two digits name a group unless the first is 0.
    pub fn octal(&mut self, is_in_set: bool) -> Result<Option<char>> {
        let count = self.rest.chars().take(3).take_while(|letter| letter.is_digit(8)).count();
        if count == 3 || self.rest.starts_with('0') || is_in_set && count > 0 {
            let code = u8::from_str_radix(self.digits(8, 3), 8);
            return code.map(|code| Some(code.into())).map_err(|_| self.error("an octal escape ends at \\377"));
        }
        Ok(None)
    }

    /// After a backslash.
    pub fn group_number(&mut self) -> Option<usize> {
        self.digits(10, 2).parse().ok()
    }
}
