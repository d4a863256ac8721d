//! Writes one value in a given width, base and precision.

use crate::ansible::error::{Error, Result};
use crate::ansible::python::{check_size, float_text, strings};

const MOST_DIGITS: usize = 1000;

#[derive(Default)]
pub struct Layout {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    /// The flag `#`.
    pub is_alternate: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
}

impl Layout {
    pub fn text(&self, text: &str) -> Result<String> {
        self.padded(&String::from_iter(text.chars().take(self.precision.unwrap_or(usize::MAX))), '<')
    }

    pub fn letter(&self, code: i128) -> Result<String> {
        let letter = u32::try_from(code).ok().and_then(char::from_u32);
        self.padded(&letter.ok_or_else(|| Error::new("no character has this number"))?.to_string(), '>')
    }

    fn padded(&self, text: &str, default_align: char) -> Result<String> {
        strings::pad(text, self.width, self.fill.unwrap_or(' '), |missing| match self.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        })
    }

    /// Its precision is the least number of digits.
    pub fn integer(&self, number: i128, kind: char) -> Result<String> {
        let size = number.unsigned_abs();
        let (prefix, digits, group) = match kind {
            'b' => ("0b", format!("{size:b}"), 4),
            'o' => ("0o", format!("{size:o}"), 4),
            'x' => ("0x", format!("{size:x}"), 4),
            'X' => ("0X", format!("{size:X}"), 4),
            _ => ("", size.to_string(), 3),
        };
        let digits = strings::pad(&digits, self.precision.unwrap_or(0), '0', |all| all)?;
        self.number(number < 0, if self.is_alternate { prefix } else { "" }, (&digits, group), "")
    }

    pub fn float(&self, number: f64, kind: Option<char>) -> Result<String> {
        let (size, precision) =
            (number.abs() * if kind == Some('%') { 100.0 } else { 1.0 }, self.precision.unwrap_or(6));
        if precision > MOST_DIGITS {
            return Err(Error::new(format!("a precision above {MOST_DIGITS} is not supported")));
        }
        let (mut digits, power) = match kind {
            _ if !size.is_finite() => (float_text(size), String::new()),
            Some('f' | 'F' | '%') => (format!("{size:.precision$}"), String::new()),
            Some('e' | 'E') => {
                Some(scientific(size, precision)).map(|(it, power)| (it, exponent(power))).unwrap_or_default()
            }
            None if self.precision.is_none() => {
                let text = float_text(size);
                let (digits, power) = text.split_at(text.find('e').unwrap_or(text.len()));
                (digits.to_owned(), power.to_owned())
            }
            _ => self.general(size, precision.max(1), kind.is_none()),
        };
        if self.is_alternate && size.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        let text = [digits.as_str(), &power, if kind == Some('%') { "%" } else { "" }].concat();
        let text = if kind.is_some_and(char::is_uppercase) { text.to_uppercase() } else { text };
        let (whole, rest) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
        self.number(number.is_sign_negative() && !number.is_nan(), "", (whole, 3), rest)
    }

    /// So many digits in all, with an exponent only where they would not reach.
    fn general(&self, size: f64, count: usize, shows_point: bool) -> (String, String) {
        let (digits, power) = scientific(size, count - 1);
        let is_plain = (-4..count as i32 - i32::from(shows_point)).contains(&power);
        let digits = if is_plain { format!("{size:.*}", (count as i32 - 1 - power) as usize) } else { digits };
        let keeps_zeros = self.is_alternate || !digits.contains('.');
        let digits = if keeps_zeros { &digits } else { digits.trim_end_matches('0').trim_end_matches('.') };
        match is_plain {
            true if shows_point && !digits.contains('.') => (format!("{digits}.0"), String::new()),
            true => (digits.to_owned(), String::new()),
            false => (digits.to_owned(), exponent(power)),
        }
    }

    fn number(&self, is_negative: bool, prefix: &str, (whole, group): (&str, usize), rest: &str) -> Result<String> {
        check_size(self.width)?;
        let sign = if is_negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') };
        let start = String::from_iter(sign) + prefix;
        let is_zero_filled = (self.fill, self.align) == (Some('0'), Some('='));
        let least = if is_zero_filled { self.width.saturating_sub(start.len() + rest.len()) } else { 0 };
        let digits = match self.grouping {
            Some(mark) if !whole.is_empty() => grouped(whole, mark, group, least) + rest,
            _ => [whole, rest].concat(),
        };
        match self.align {
            Some('=') => {
                let width = self.width.saturating_sub(start.len());
                Ok(start + &strings::pad(&digits, width, self.fill.unwrap_or(' '), |all| all)?)
            }
            _ => self.padded(&(start + &digits), '>'),
        }
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, power) = text.split_once('e').unwrap_or_default();
    (digits.to_owned(), power.parse().unwrap_or(0))
}

fn exponent(power: i32) -> String {
    format!("e{power:+03}")
}

/// The zeros that bring it to the `least` width are grouped too.
fn grouped(digits: &str, mark: char, group: usize, least: usize) -> String {
    let mut backwards = String::new();
    for (place, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
        if place >= digits.len() && backwards.len() >= least {
            break;
        }
        backwards.extend((place > 0 && place % group == 0).then_some(mark).into_iter().chain([digit]));
    }
    backwards.chars().rev().collect()
}
