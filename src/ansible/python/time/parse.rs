//! `strptime`, which in Python tries shorter numbers until the whole format fits.

use regex::RegexBuilder;

use super::DateTime;
use crate::ansible::error::{Error, Result};

const MONTHS: &str = "january|february|march|april|may|june|july|august|september|october|november|december";
const LONGEST_FORMAT: usize = 200;

fn pattern_of(directive: char) -> Result<&'static str> {
    Ok(match directive {
        'Y' => "[0-9]{4}",
        'y' => "[0-9]{2}",
        'm' | 'I' => "1[0-2]|0?[1-9]",
        'd' => "3[01]|[12][0-9]|[0 ]?[1-9]",
        'j' => "36[0-6]|3[0-5][0-9]|[12][0-9]{2}|0?[1-9][0-9]|0{0,2}[1-9]",
        'H' => "2[0-3]|[01]?[0-9]",
        'M' => "[0-5]?[0-9]",
        'S' => "6[01]|[0-5]?[0-9]",
        'f' => "[0-9]{1,6}",
        'p' => "am|pm",
        'b' => "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec",
        'B' => MONTHS,
        'a' => "mon|tue|wed|thu|fri|sat|sun",
        'A' => "(?:mon|tues|wednes|thurs|fri|satur|sun)day",
        'z' => "[-+][0-9]{2}:?[0-5][0-9]|(?-i:Z)",
        'Z' => "utc|gmt",
        _ => return Err(Error::new(format!("`%{directive}` is not supported in `format`"))),
    })
}

/// The regular expression, and the directive of each of its groups.
fn translate(format: &str) -> Result<(String, Vec<char>)> {
    let (mut pattern, mut directives, mut letters) = (String::from("^"), Vec::new(), format.chars().peekable());
    while let Some(letter) = letters.next() {
        if letter.is_whitespace() {
            while letters.next_if(|next| next.is_whitespace()).is_some() {}
            pattern += r"\s+";
        } else if letter != '%' || letters.next_if_eq(&'%').is_some() {
            pattern += &regex::escape(&letter.to_string());
        } else {
            let directive = letters.next().filter(|directive| !directives.contains(directive));
            let directive = directive.ok_or_else(|| Error::new("`format` ends in `%`, or has a field twice"))?;
            pattern += &format!("({})", pattern_of(directive)?);
            directives.push(directive);
        }
    }
    Ok((pattern, directives))
}

pub fn parse(text: &str, format: &str) -> Result<DateTime> {
    if format.len() > LONGEST_FORMAT {
        return Err(Error::new(format!("`format` is longer than {LONGEST_FORMAT} bytes")));
    }
    let (pattern, directives) = translate(format)?;
    let pattern = RegexBuilder::new(&pattern).case_insensitive(true).build().ok();
    let found = pattern.and_then(|pattern| pattern.captures(text)).filter(|found| found[0].len() == text.len());
    let found = found.ok_or_else(|| Error::new("this text does not fit `format`"))?;
    let parts = found.iter().skip(1).flatten().map(|part| part.as_str().trim().to_lowercase());
    let parts = Vec::from_iter(directives.into_iter().zip(parts));
    let is_afternoon = parts.iter().any(|(_, part)| part == "pm");
    let (mut fields, mut offset, mut day_of_year) = ([1900, 1, 1, 0, 0, 0, 0], None, None);
    for (directive, part) in parts {
        let number: i128 = part.replace(':', "").parse().unwrap_or(0);
        match directive {
            'Y' => fields[0] = number,
            'y' => fields[0] = number + if number < 69 { 2000 } else { 1900 },
            'm' => fields[1] = number,
            'b' | 'B' => fields[1] = MONTHS.split('|').take_while(|it| !it.starts_with(&part)).count() as i128 + 1,
            'd' => fields[2] = number,
            'H' => fields[3] = number,
            'I' => fields[3] = number % 12 + if is_afternoon { 12 } else { 0 },
            'M' => fields[4] = number,
            'S' => fields[5] = number,
            'f' => fields[6] = number * 10_i128.pow(6 - part.len() as u32),
            'j' => day_of_year = Some(number),
            'z' => offset = Some(number / 100 * 3600 + number % 100 * 60),
            _ => {}
        }
    }
    if day_of_year.is_some() {
        fields[1..3].fill(1);
    }
    DateTime::of(fields, offset)?.plus(day_of_year.map_or(0, |day| (day - 1) * 86_400 * super::SECOND))
}
