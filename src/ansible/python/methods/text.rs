//! The methods of text.

use super::search;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::strings::{self, is_decimal, is_letter, is_space, size_of};
use crate::ansible::python::{Arguments, Object, check_size, format};

pub fn call(text: &str, method: &str, arguments: Arguments) -> Result<Object> {
    Ok(match method {
        "count" | "find" | "rfind" | "index" | "rindex" | "startswith" | "endswith" => {
            search::find(text, method, arguments)?
        }
        "split" | "rsplit" => search::split(text, method == "rsplit", arguments)?,
        "partition" | "rpartition" => search::partition(text, method == "rpartition", arguments)?,
        "splitlines" => {
            let ([], [keeps_ends]) = arguments.bind([], ["keepends"])?;
            let keeps_ends = keeps_ends.map_or(Ok(0), |flag| flag.as_int())? != 0;
            Object::list(strings::lines(text, keeps_ends)?.into_iter().map(Object::from))
        }
        "strip" | "lstrip" | "rstrip" => {
            let ([], [letters]) = arguments.bind([], ["chars"])?;
            strings::strip(text, letters.as_ref(), [method != "rstrip", method != "lstrip"])?.into()
        }
        "removeprefix" | "removesuffix" => {
            let ([part], []) = arguments.bind(["affix"], [])?;
            let part = part.as_str()?;
            if method == "removeprefix" { text.strip_prefix(part) } else { text.strip_suffix(part) }
                .unwrap_or(text)
                .into()
        }
        "replace" => {
            let ([old, new], [most]) = arguments.bind(["old", "new"], ["count"])?;
            strings::replace(text, old.as_str()?, new.as_str()?, strings::limit_of(most.as_ref())?)?.into()
        }
        "join" => {
            let ([parts], []) = arguments.bind(["iterable"], [])?;
            strings::join(text, parts.defined_items()?.iter().map(Object::as_str))?.into()
        }
        "ljust" | "rjust" | "center" => justify(text, method, arguments)?.into(),
        "zfill" => {
            let ([width], []) = arguments.bind(["width"], [])?;
            let (sign, rest) = text.split_at(text.starts_with(['+', '-']).into());
            [sign, &strings::pad(rest, size_of(&width)?.saturating_sub(sign.len()), '0', |all| all)?].concat().into()
        }
        "expandtabs" => {
            let ([], [size]) = arguments.bind([], ["tabsize"])?;
            expand_tabs(text, size.as_ref().map_or(Ok(8), size_of)?)?.into()
        }
        "format" => format::braces(text, &arguments)?.into(),
        "format_map" => {
            let ([values], []) = arguments.bind(["mapping"], [])?;
            let entries = values.as_dict()?.entries().into_iter();
            let named = entries.filter_map(|(key, value)| Some((key.as_str().ok()?.into(), value))).collect();
            format::braces(text, &Arguments { positional: Vec::new(), named })?.into()
        }
        "encode" | "maketrans" | "translate" => return Err(super::unsupported()),
        _ => arguments.none().and_then(|()| without_arguments(text, method))?,
    })
}

fn without_arguments(text: &str, method: &str) -> Result<Object> {
    let all = |test: fn(char) -> bool| Object::Bool(!text.is_empty() && text.chars().all(test));
    Ok(match method {
        "lower" => text.to_lowercase().into(),
        "upper" => text.to_uppercase().into(),
        "capitalize" => strings::capitalize(text)?.into(),
        "title" => strings::title(text)?.into(),
        "isalnum" => all(|letter| is_letter(letter) || letter.is_numeric()),
        "isalpha" => all(is_letter),
        "isdecimal" => all(is_decimal),
        "isspace" => all(is_space),
        "isascii" => text.is_ascii().into(),
        "islower" => strings::has_only(text, char::is_lowercase).into(),
        "isupper" => strings::has_only(text, char::is_uppercase).into(),
        "istitle" => strings::is_title(text).into(),
        "isdigit" if text.chars().all(|letter| is_decimal(letter) || !letter.is_numeric()) => all(is_decimal),
        // The rest need tables of Unicode that are not at hand.
        _ if !text.is_ascii() => return Err(Error::new("this method is supported only for ASCII")),
        "isnumeric" => all(is_decimal),
        "casefold" => text.to_lowercase().into(),
        "swapcase" => {
            let swapped = |it: char| if it.is_uppercase() { it.to_ascii_lowercase() } else { it.to_ascii_uppercase() };
            String::from_iter(text.chars().map(swapped)).into()
        }
        "isidentifier" if text.starts_with(is_decimal) => false.into(),
        "isidentifier" => all(strings::is_word),
        "isprintable" => (!text.contains(char::is_control)).into(),
        _ => return Err(super::unsupported()),
    })
}

fn justify(text: &str, method: &str, arguments: Arguments) -> Result<String> {
    let ([width], [fill]) = arguments.bind(["width"], ["fillchar"])?;
    let fill = fill.as_ref().map_or(Ok(" "), Object::as_str)?;
    let fill = fill.parse().map_err(|_| Error::new("it fills with exactly one character"))?;
    match method {
        "center" => strings::center(text, size_of(&width)?, fill),
        _ => strings::pad(text, size_of(&width)?, fill, |all| if method == "rjust" { all } else { 0 }),
    }
}

fn expand_tabs(text: &str, size: usize) -> Result<String> {
    let (mut out, mut column) = (String::new(), 0_usize);
    for letter in text.chars() {
        if letter == '\t' {
            let spaces = column.checked_rem(size).map_or(0, |used| size - used);
            check_size(out.len().saturating_add(spaces))?;
            out.push_str(&" ".repeat(spaces));
        } else {
            out.push(letter);
        }
        column = if matches!(letter, '\t' | '\n' | '\r') { 0 } else { column + 1 };
    }
    Ok(out)
}
