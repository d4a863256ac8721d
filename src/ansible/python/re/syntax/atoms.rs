//! The parts of a pattern that hold no other: characters, sets and anchors.

use super::{Flags, NEVER, Part, Translator};
use crate::ansible::error::{Error, Result};
use crate::text::control_character;

enum Member {
    Letter(char),
    Class(String),
}

fn literal(letter: char) -> String {
    if letter.is_ascii_alphanumeric() { letter.into() } else { format!(r"\x{{{:x}}}", u32::from(letter)) }
}

impl Translator<'_> {
    pub(super) fn atom(&mut self, letter: char, flags: Flags) -> Result<Part> {
        Ok(match letter {
            '.' => Part::letter(if flags.dot_is_all { "(?s:.)" } else { "." }),
            '^' => Part::assertion(if flags.is_multiline { "(?m:^)" } else { r"\A" }),
            '$' if flags.is_multiline => Part::assertion("(?m:$)"),
            '$' => Part::assertion(if self.subject.ends_with('\n') { r"(?=\n?\z)" } else { r"\z" }),
            '[' => self.set(flags)?,
            '\\' => self.escape(flags)?,
            _ => self.with_case(literal(letter), flags)?,
        })
    }

    pub(super) fn with_case(&self, text: String, flags: Flags) -> Result<Part> {
        let folds_otherwise = || match flags.is_ascii {
            true => !self.is_subject_ascii && self.subject.contains(|it: char| !it.is_ascii() && it.is_alphabetic()),
            false => !self.is_subject_ascii && self.subject.contains(['İ', 'ı']),
        };
        if !flags.ignores_case {
            Ok(Part::letter(text))
        } else if folds_otherwise() || text.contains("{130}") || text.contains("{131}") {
            Err(Error::new("ignoring case is not supported with a Turkish i, or with `(?a)` on text that is not ASCII"))
        } else {
            Ok(Part::letter(format!("(?i:{text})")))
        }
    }

    fn escape(&mut self, flags: Flags) -> Result<Part> {
        if let Some(letter) = self.reader.octal(false)? {
            return self.with_case(literal(letter), flags);
        } else if let Some(number) = self.reader.group_number() {
            return self.back_reference(number, flags);
        }
        Ok(match self.reader.needed()? {
            'A' => Part::assertion(r"\A"),
            'Z' => Part::assertion(r"\z"),
            'B' if self.subject.is_empty() => Part::assertion(NEVER),
            letter @ ('b' | 'B') if self.is_subject_ascii => Part::assertion(format!(r"\{letter}")),
            letter @ ('b' | 'B') => {
                let (word, [one, other]) =
                    (self.class('w', flags), if letter == 'b' { ['!', '='] } else { ['=', '!'] });
                Part::assertion(format!("(?:(?<={word})(?{one}{word})|(?<!{word})(?{other}{word}))"))
            }
            letter => match self.escaped(letter, flags)? {
                Member::Letter(letter) => self.with_case(literal(letter), flags)?,
                Member::Class(class) => Part::letter(class),
            },
        })
    }

    fn class(&self, letter: char, flags: Flags) -> String {
        let members = match (letter.to_ascii_lowercase(), flags.is_ascii || self.is_subject_ascii) {
            ('d', true) => "0-9",
            ('d', false) => r"\p{Nd}",
            ('w', true) => "0-9A-Za-z_",
            ('w', false) => r"\p{L}\p{N}_",
            _ if flags.is_ascii => r"\x09-\x0d\x20",
            _ => r"\s\x1c-\x1f",
        };
        format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" })
    }

    fn escaped(&mut self, letter: char, flags: Flags) -> Result<Member> {
        let mut code = |length: usize| {
            let digits = Some(self.reader.digits(16, length)).filter(|digits| digits.len() == length);
            let letter = digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
            letter.map(Member::Letter).ok_or_else(|| self.reader.error("this is no character's code"))
        };
        match letter {
            'x' => code(2),
            'u' => code(4),
            'U' => code(8),
            'N' => Err(self.reader.error(r"`\N` is not supported; write the character itself")),
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => Ok(Member::Class(self.class(letter, flags))),
            _ if let Some(control) = control_character(letter) => Ok(Member::Letter(control)),
            _ if letter.is_ascii_alphanumeric() => Err(self.reader.error("there is no such escape")),
            _ => Ok(Member::Letter(letter)),
        }
    }

    fn member(&mut self, flags: Flags) -> Result<Member> {
        match self.reader.next().ok_or_else(|| self.reader.error("`]` is missing"))? {
            '\\' => match self.reader.octal(true)? {
                Some(letter) => Ok(Member::Letter(letter)),
                None => self.reader.needed().and_then(|letter| self.escaped(letter, flags)),
            },
            letter => Ok(Member::Letter(letter)),
        }
    }

    fn set(&mut self, flags: Flags) -> Result<Part> {
        let (negation, mut members) = (if self.reader.skip("^") { "^" } else { "" }, String::new());
        while members.is_empty() || !self.reader.skip("]") {
            let first = self.member(flags)?;
            let is_range = !self.reader.rest.starts_with("-]") && self.reader.skip("-");
            members += &match (first, is_range.then(|| self.member(flags)).transpose()?) {
                (Member::Letter(letter), None) => literal(letter),
                (Member::Class(class), None) => class,
                (Member::Letter(first), Some(Member::Letter(last))) if first <= last => {
                    format!("{}-{}", literal(first), literal(last))
                }
                _ => return Err(self.reader.error("this is no range of characters")),
            };
        }
        self.with_case(format!("[{negation}{members}]"), flags)
    }
}
