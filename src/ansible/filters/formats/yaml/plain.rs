//! What text without quotes means to PyYAML.

use std::sync::LazyLock;

use regex::Regex;

use crate::ansible::error::{Error, Result};
use crate::ansible::python::time::DateTime;
use crate::ansible::python::{Object, numbers};
use crate::document::{Typing, resolve_scalar};
use crate::value::Value;

/// Those that the inventory's reader leaves as text.
static LONG_NUMBER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[-+]?(0b[01_]+|0[0-7_]+|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)$").ok());
static TIMESTAMP: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let time = r"(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+]\d\d?)(?::(\d\d))?)?";
    Regex::new(&format!(r"(?-u)^(\d{{4}})-(\d\d?)-(\d\d?)(?:{time})?$")).ok()
});

/// Whether it would be read back as the same text.
pub fn is_text(text: &str) -> bool {
    matches!(resolve(text), Ok(Object::Str(_)))
}

pub fn resolve(text: &str) -> Result<Object> {
    Ok(match resolve_scalar(text, Typing::Ansible) {
        Value::Null => Object::None,
        Value::Bool(flag) => flag.into(),
        Value::Int(number) if is_whole_number(text) || text.trim_start_matches(['-', '+']) == "0" => {
            Object::Int(number.into())
        }
        Value::Float(number) if !has_odd_underscore(text) => Object::Float(number),
        _ if matches!(text, "=" | "<<") => return Err(Error::new("`=` and `<<` need quotes to be values in YAML")),
        _ if is_whole_number(text) => {
            let number = numbers::parse_int(&text.replace('_', ""), 0)?;
            Object::Int(number.ok_or_else(|| Error::new("a number in this YAML cannot be read"))?)
        }
        _ => timestamp(text).unwrap_or_else(|| Ok(text.into()))?,
    })
}

fn is_whole_number(text: &str) -> bool {
    text.starts_with(|first| matches!(first, '-' | '+' | '0'..='9'))
        && LONG_NUMBER.as_ref().is_some_and(|number| number.is_match(text))
}

fn has_odd_underscore(text: &str) -> bool {
    text.split_once(['e', 'E']).is_some_and(|(_, power)| power.contains('_'))
}

fn timestamp(text: &str) -> Option<Result<Object>> {
    text.get(4..5).filter(|dash| *dash == "-")?;
    let found = TIMESTAMP.as_ref()?.captures(text)?;
    let part = |place: usize| found.get(place).map(|part| part.as_str());
    let number = |place: usize| part(place).and_then(|digits| digits.parse::<i128>().ok()).unwrap_or(0);
    let microsecond = format!("{:0<6.6}", part(7).unwrap_or_default()).parse().unwrap_or(0);
    let fields = [number(1), number(2), number(3), number(4), number(5), number(6), microsecond];
    let sign = |zone: &str| if zone.starts_with('-') { -1 } else { 1 };
    let offset = part(8).map(|zone| sign(zone) * (number(8).abs() * 3600 + number(9) * 60));
    let time = match part(4) {
        None if text.len() < "2000-01-01".len() => return None,
        None => DateTime::of(fields, None).map(DateTime::date),
        Some(_) => DateTime::of(fields, offset),
    };
    Some(time.map(Object::foreign))
}
