//! The methods that look for one text in another.

use crate::ansible::error::{Error, Result};
use crate::ansible::python::strings::{is_space, limit_of};
use crate::ansible::python::{Arguments, MOST_ITEMS, Object, operators};

/// `count`, `find`, `index`, `startswith` and their relatives.
pub fn find(text: &str, method: &str, arguments: Arguments) -> Result<Object> {
    let ([wanted], [start, end]) = arguments.bind(["sub"], ["start", "end"])?;
    let part = between(text, start, end)?;
    if let "startswith" | "endswith" = method {
        for wanted in if let Object::Tuple(items) = &wanted { items.items() } else { vec![wanted] } {
            let wanted = wanted.as_str()?;
            if part
                .is_some_and(|(_, it)| if method == "endswith" { it.ends_with(wanted) } else { it.starts_with(wanted) })
            {
                return Ok(true.into());
            }
        }
        return Ok(false.into());
    }
    let wanted = wanted.as_str()?;
    let found = part.and_then(|(skipped, part)| {
        let at = if method.starts_with('r') { part.rfind(wanted) } else { part.find(wanted) }?;
        Some(Object::from(skipped + part[..at].chars().count()))
    });
    match method {
        "count" => Ok(part.map_or(0, |(_, part)| part.matches(wanted).count()).into()),
        "find" | "rfind" => Ok(found.unwrap_or(Object::Int(-1))),
        _ => found.ok_or_else(|| Error::new("the text does not hold this")),
    }
}

/// With the number of letters before it. `None` if it ends before it starts, so that not even `''` is in it.
fn between(text: &str, start: Option<Object>, end: Option<Object>) -> Result<Option<(usize, &str)>> {
    let length = text.chars().count() as i128;
    let bound = |given: Option<Object>, default| {
        let index = given.filter(|it| !it.is_none()).map_or(Ok(default), |it| it.as_int())?;
        Ok::<_, Error>(if index < 0 { (index + length).max(0) } else { index })
    };
    let (start, end) = (bound(start, 0)?, bound(end, length)?.min(length));
    let byte = |place: i128| text.char_indices().nth(place as usize).map_or(text.len(), |(at, _)| at);
    Ok((start <= end).then(|| (start as usize, &text[byte(start)..byte(end)])))
}

fn separator(given: &Object) -> Result<&str> {
    Some(given.as_str()?).filter(|it| !it.is_empty()).ok_or_else(|| Error::new("the separator is empty"))
}

pub fn partition(text: &str, is_from_right: bool, arguments: Arguments) -> Result<Object> {
    let ([given], []) = arguments.bind(["sep"], [])?;
    let separator = separator(&given)?;
    let parts = match if is_from_right { text.rsplit_once(separator) } else { text.split_once(separator) } {
        Some((before, after)) => [before, separator, after],
        None if is_from_right => ["", "", text],
        None => [text, "", ""],
    };
    Ok(Object::tuple(parts.map(Object::from)))
}

pub fn split(text: &str, is_from_right: bool, arguments: Arguments) -> Result<Object> {
    let ([], [given, most]) = arguments.bind([], ["sep", "maxsplit"])?;
    let most = limit_of(most.as_ref())?.min(MOST_ITEMS);
    let mut parts = match given.as_ref().filter(|it| !it.is_none()).map(separator).transpose()? {
        Some(separator) if is_from_right => text.rsplitn(most + 1, separator).collect(),
        Some(separator) => text.splitn(most + 1, separator).collect(),
        None => words(text, most, is_from_right),
    };
    operators::check_count(parts.len())?;
    if is_from_right {
        parts.reverse();
    }
    Ok(Object::list(parts.into_iter().map(Object::from)))
}

fn words(mut rest: &str, most_splits: usize, is_from_right: bool) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        rest = if is_from_right { rest.trim_end_matches(is_space) } else { rest.trim_start_matches(is_space) };
        if rest.is_empty() {
            return words;
        }
        let split = match is_from_right {
            true => rest.rsplit_once(is_space).map(|(rest, word)| (word, rest)),
            false => rest.split_once(is_space),
        };
        let (word, further) = split.filter(|_| words.len() < most_splits).unwrap_or((rest, ""));
        words.push(word);
        rest = further;
    }
}
