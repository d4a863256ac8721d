//! `str()` and `repr()`.

use std::fmt::Write;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::classes::Group;
use super::{DEEPEST_VALUE, LARGEST_TEXT, Object};
use crate::ansible::error::{Error, Result};

impl Object {
    pub fn text(&self) -> Result<Rc<str>> {
        match self {
            Self::Str(text) => Ok(text.clone()),
            Self::Foreign(object) => object.text().map(Into::into),
            _ => self.repr().map(Into::into),
        }
    }

    pub fn repr(&self) -> Result<String> {
        let mut out = String::new();
        self.write_repr(&mut out, DEEPEST_VALUE).map(|()| out)
    }

    fn write_repr(&self, out: &mut String, depth: usize) -> Result<()> {
        check_size(out.len())?;
        let inner = depth.checked_sub(1).ok_or_else(super::operators::too_deep)?;
        let mut write_all = |[open, close]: [&str; 2], entries: Vec<(Option<Object>, Object)>| {
            out.push_str(open);
            for (place, (key, item)) in entries.iter().enumerate() {
                out.push_str(if place > 0 { ", " } else { "" });
                key.iter().try_for_each(|key| key.write_repr(out, inner).map(|()| out.push_str(": ")))?;
                item.write_repr(out, inner)?;
            }
            out.push_str(close);
            Ok(())
        };
        let unnamed = |items: Vec<Object>| items.into_iter().map(|item| (None, item)).collect();
        let scalar = match self {
            Self::List(items) => return write_all(["[", "]"], unnamed(items.items())),
            Self::Tuple(items) => {
                return write_all(["(", if items.len() == 1 { ",)" } else { ")" }], unnamed(items.items()));
            }
            Self::Dict(dict) => {
                return write_all(["{", "}"], dict.entries().into_iter().map(|(key, it)| (Some(key), it)).collect());
            }
            Self::Undefined(error) => return Err(error.clone()),
            Self::Omit => "<<Omit>>".to_owned(),
            Self::None => "None".to_owned(),
            Self::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
            Self::Int(number) => number.to_string(),
            Self::Float(number) => float_text(*number),
            Self::Str(text) => quoted(text),
            _ if let Some(Group(pair)) = self.downcast() => return pair.write_repr(out, inner),
            Self::Foreign(object) => object.repr()?,
        };
        out.push_str(&scalar);
        Ok(())
    }
}

/// For text that is about to be made, so that no size is ever allocated to find that it is too large.
pub fn check_size(bytes: usize) -> Result<()> {
    match bytes > LARGEST_TEXT {
        true => {
            Err(Error::new(format!("this gives more than {} MB of text; look at what builds it", LARGEST_TEXT >> 20)))
        }
        false => Ok(()),
    }
}

/// The shortest digits that give the number back, with an exponent where Python has one.
pub fn float_text(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        None => scientific.to_lowercase(),
        Some((_, -4..16)) if number.fract() == 0.0 => format!("{number:.1}"),
        Some((_, -4..16)) => number.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
    }
}

fn quoted(text: &str) -> String {
    static UNPRINTABLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[\p{C}\p{Z}]").ok());
    let is_unprintable = |letter: char| {
        letter.is_ascii_control()
            || !letter.is_ascii() && UNPRINTABLE.as_ref().is_some_and(|it| it.is_match(letter.encode_utf8(&mut [0; 4])))
    };
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut out = String::from(quote);
    for letter in text.chars() {
        let _ = match (letter, u32::from(letter)) {
            ('\n', _) => out.write_str("\\n"),
            ('\r', _) => out.write_str("\\r"),
            ('\t', _) => out.write_str("\\t"),
            _ if letter == quote || letter == '\\' => write!(out, "\\{letter}"),
            _ if !is_unprintable(letter) => out.write_char(letter),
            (_, code @ ..0x100) => write!(out, "\\x{code:02x}"),
            (_, code @ ..0x10000) => write!(out, "\\u{code:04x}"),
            (_, code) => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(quote);
    out
}
