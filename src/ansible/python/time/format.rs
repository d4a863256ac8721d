//! `strftime` as glibc has it in English.

use jiff::civil;
use jiff::tz::TimeZone;

use super::out_of_range;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};

/// Those that jiff writes as glibc does, also after `-`, `_` or `0`.
const NUMBERS: &str = "degHIjklmMSuUVwWy";
const WORDS: &str = "aAbBhpP";

pub struct Fields {
    pub time: civil::DateTime,
    /// Its offset in seconds, and its name.
    pub zone: Option<(i32, String)>,
    /// Only `datetime` knows `%f`.
    pub has_fraction: bool,
}

pub fn offset_text(offset: i32, separator: &str) -> String {
    format!("{}{:02}{separator}{:02}", if offset < 0 { '-' } else { '+' }, offset.abs() / 3600, offset.abs() / 60 % 60)
}

impl Fields {
    pub fn format(&self, context: &Context, format: &str) -> Result<String> {
        context.pay(format.len())?;
        let (mut out, mut letters) = (String::new(), format.chars().peekable());
        while let Some(letter) = letters.next() {
            if letter == '%' {
                let flag = letters.next_if(|flag| "-_0^".contains(*flag));
                out += &self.directive(context, flag, letters.next().unwrap_or('%'))?;
            } else {
                out.push(letter);
            }
        }
        Ok(out)
    }

    fn directive(&self, context: &Context, flag: Option<char>, letter: char) -> Result<String> {
        let by_jiff = |flag: Option<char>| {
            let format = String::from_iter(['%'].into_iter().chain(flag).chain([letter]));
            jiff::fmt::strtime::format(format, self.time).map_err(|_| out_of_range())
        };
        Ok(match (flag, letter) {
            (None | Some('-' | '_' | '0'), _) if NUMBERS.contains(letter) => by_jiff(flag)?,
            (None, _) if WORDS.contains(letter) => by_jiff(None)?,
            (Some('^'), 'a' | 'A' | 'b' | 'B') => by_jiff(None)?.to_uppercase(),
            (None, 'Y') => self.time.year().to_string(),
            (None, 'G') => self.time.date().iso_week_date().year().to_string(),
            (None, 'C') => (self.time.year() / 100).to_string(),
            (None, 'c') => self.format(context, "%a %b %e %T %Y")?,
            (None, 'D' | 'x') => self.format(context, "%m/%d/%y")?,
            (None, 'F') => self.format(context, "%Y-%m-%d")?,
            (None, 'T' | 'X') => self.format(context, "%H:%M:%S")?,
            (None, 'R') => self.format(context, "%H:%M")?,
            (None, 'r') => self.format(context, "%I:%M:%S %p")?,
            (None, 'f') if self.has_fraction => format!("{:06}", self.time.subsec_nanosecond() / 1000),
            (None, 'f') => "%f".to_owned(),
            (None, 'z') => self.zone.as_ref().map(|(offset, _)| offset_text(*offset, "")).unwrap_or_default(),
            (None, 'Z') => self.zone.as_ref().map(|(_, name)| name.clone()).unwrap_or_default(),
            // glibc takes the time for a local one, whatever its zone.
            (None, 's') => {
                let time = self.time.with().subsec_nanosecond(0).build();
                let time = time.and_then(|time| TimeZone::system().to_timestamp(time));
                time.map_err(|_| out_of_range())?.as_second().to_string()
            }
            (None, 'n') => "\n".to_owned(),
            (None, 't') => "\t".to_owned(),
            (None, '%') => "%".to_owned(),
            _ => return Err(Error::new(format!("`%{}{letter}` is not supported", String::from_iter(flag)))),
        })
    }
}
