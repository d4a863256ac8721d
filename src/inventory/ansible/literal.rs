//! A value in an INI inventory is a Python literal if it reads as one, and otherwise text.

use crate::text::control_character;
use crate::value::{Map, Value};

const DEEPEST: usize = 64;

pub fn parse(text: &str) -> Value {
    let mut reader = LiteralReader { rest: text };
    let value = reader.bare_tuple();
    value.filter(|_| reader.is_at_end()).unwrap_or_else(|| text.into())
}

struct LiteralReader<'a> {
    rest: &'a str,
}

impl<'a> LiteralReader<'a> {
    /// `80,443` is a tuple, even without brackets.
    fn bare_tuple(&mut self) -> Option<Value> {
        let first = self.value(0)?;
        if !self.eat(",") {
            return Some(first);
        }
        let mut items = vec![first];
        while !self.is_at_end() {
            items.push(self.value(0)?);
            if !self.eat(",") {
                break;
            }
        }
        Some(Value::list(items))
    }

    fn is_at_end(&self) -> bool {
        self.rest.trim_start().chars().next().is_none_or(|next| next == '#')
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > DEEPEST {
            None
        } else if self.eat("[") {
            self.items("]", Vec::new(), depth)
        } else if self.eat("(") {
            self.bracketed(depth)
        } else if self.eat("{") {
            self.dictionary(depth)
        } else if self.eat("-") {
            number(self.word(), -1)
        } else if self.eat("+") {
            number(self.word(), 1)
        } else if self.is_at_string() {
            self.strings()
        } else {
            match self.word() {
                "True" => Some(true.into()),
                "False" => Some(false.into()),
                "None" => Some(Value::Null),
                word => number(word, 1),
            }
        }
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|letter: char| letter.is_whitespace() || ",:#)]}".contains(letter));
        let word;
        (word, self.rest) = text.split_at(end.unwrap_or(text.len()));
        word
    }

    fn items(&mut self, close: &str, mut items: Vec<Value>, depth: usize) -> Option<Value> {
        while !self.eat(close) {
            items.push(self.value(depth + 1)?);
            if !self.eat(",") {
                return self.eat(close).then(|| Value::list(items));
            }
        }
        Some(Value::list(items))
    }

    fn bracketed(&mut self, depth: usize) -> Option<Value> {
        if self.eat(")") {
            return Some(Value::list([]));
        }
        let first = self.value(depth + 1)?;
        if self.eat(",") { self.items(")", vec![first], depth) } else { self.eat(")").then_some(first) }
    }

    fn dictionary(&mut self, depth: usize) -> Option<Value> {
        let mut entries = Vec::new();
        while !self.eat("}") {
            let key = match self.value(depth + 1)? {
                Value::Int(number) => number.to_string(),
                key => key.as_str()?.to_owned(),
            };
            self.eat(":").then_some(())?;
            entries.push((key, self.value(depth + 1)?));
            if !self.eat(",") {
                return self.eat("}").then(|| Map::ordered(entries).into());
            }
        }
        Some(Map::ordered(entries).into())
    }

    fn is_at_string(&self) -> bool {
        let text = self.rest.trim_start();
        text.strip_prefix(['r', 'u', 'b']).unwrap_or(text).starts_with(['"', '\''])
    }

    /// Strings side by side are one.
    fn strings(&mut self) -> Option<Value> {
        let mut text = String::new();
        while self.is_at_string() {
            let is_raw = ["r", "u", "b"].into_iter().find(|prefix| self.eat(prefix)) == Some("r");
            let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.eat(quote))?;
            while !self.rest.starts_with(quote) {
                match self.letter()? {
                    '\\' if is_raw => text.extend(['\\', self.letter()?]),
                    '\\' => self.escape(&mut text)?,
                    letter => text.push(letter),
                }
            }
            self.eat(quote);
        }
        Some(text.into())
    }

    fn letter(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next()?;
        self.rest = letters.as_str();
        Some(letter)
    }

    fn escape(&mut self, text: &mut String) -> Option<()> {
        let octal_digits = self.rest.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
        let letter = if octal_digits > 0 { self.code(octal_digits, 8)? } else { self.named_escape(text)? };
        text.push(letter);
        Some(())
    }

    fn named_escape(&mut self, text: &mut String) -> Option<char> {
        Some(match self.letter()? {
            letter if let Some(control) = control_character(letter) => control,
            'x' => self.code(2, 16)?,
            'u' => self.code(4, 16)?,
            'U' => self.code(8, 16)?,
            itself @ ('\\' | '"' | '\'') => itself,
            other => {
                text.push('\\');
                other
            }
        })
    }

    fn code(&mut self, length: usize, radix: u32) -> Option<char> {
        let digits;
        (digits, self.rest) = self.rest.split_at_checked(length)?;
        char::from_u32(u32::from_str_radix(digits, radix).ok()?)
    }
}

fn number(word: &str, sign: i8) -> Option<Value> {
    let is_numeric = word.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    if !is_numeric || word.ends_with('_') || ["__", "_.", "._"].iter().any(|misplaced| word.contains(misplaced)) {
        return None;
    }
    let digits = word.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ if digits.contains(['.', 'e']) => {
            return digits.parse::<f64>().ok().map(|size| Value::Float(size * f64::from(sign)));
        }
        // Python 3 refuses `0644`, so Ansible keeps it as text.
        _ if digits.starts_with('0') && digits.contains(|digit| digit != '0') => return None,
        _ => (10, digits.as_str()),
    };
    let size = i64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-']))?;
    Some(Value::Int(size * i64::from(sign)))
}
