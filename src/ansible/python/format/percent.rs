//! `text % values`.

use super::layout::Layout;
use super::{converted, take, take_number};
use crate::ansible::error::{Error, Result};
use crate::ansible::python::classes::{Group, Range};
use crate::ansible::python::{Object, check_size, numbers};

pub fn percent(text: &str, values: &Object) -> Result<String> {
    let values = values.downcast().map_or(values, |Group(pair)| pair);
    let mut left = if let Object::Tuple(items) = values { items.items() } else { vec![values.clone()] }.into_iter();
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('%') {
        out.push_str(before);
        rest = after;
        if take(&mut rest, "%").is_some() {
            out.push('%');
            continue;
        }
        if let Some(name) = take_name(&mut rest)? {
            let found = values.as_dict()?.get(&name.into());
            left = vec![found.ok_or_else(|| Error::new("the dict lacks a key that the format names"))?].into_iter();
        }
        let mut next = || left.next().ok_or_else(|| Error::new("the format needs more values"));
        out.push_str(&field(&mut rest, &mut next)?);
        check_size(out.len())?;
    }
    // Python takes these for mappings, of which no key need be used.
    let may_be_unused =
        matches!(values, Object::List(_)) || values.as_dict().is_ok() || values.downcast::<Range>().is_some();
    match left.next() {
        Some(_) if !may_be_unused => Err(Error::new("there are more values than the format uses")),
        _ => Ok(out + rest),
    }
}

fn take_name<'a>(rest: &mut &'a str) -> Result<Option<&'a str>> {
    let (Some(inside), mut depth) = (rest.strip_prefix('('), 1) else { return Ok(None) };
    let end = inside.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    });
    let end = end.ok_or_else(|| Error::new("the format lacks a `)`"))?;
    *rest = &inside[end + 1..];
    Ok(Some(&inside[..end]))
}

fn field(rest: &mut &str, next: &mut impl FnMut() -> Result<Object>) -> Result<String> {
    let flags = String::from_iter(std::iter::from_fn(|| take(rest, "-+ #0")));
    let mut number = |rest: &mut &str| match take(rest, "*") {
        Some(_) => next()?.as_int(),
        None => Ok(take_number(rest).unwrap_or(0) as i128),
    };
    let size = |number: i128| usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX);
    let width = number(rest)?;
    let precision = take(rest, ".").map(|_| number(rest)).transpose()?.map(|precision| size(precision.max(0)));
    take(rest, "hlL");
    let unknown = || Error::new("a `%` in the format starts no known field; `%%` gives the sign itself");
    let (kind, value) = (take(rest, "sracdiuoxXeEfFgG").ok_or_else(unknown)?, next()?);
    let is_left = flags.contains('-') || width < 0;
    let has_zeros = flags.contains('0') && !is_left && !"srac".contains(kind);
    let layout = Layout {
        fill: has_zeros.then_some('0'),
        align: [(is_left, '<'), (has_zeros, '='), (true, '>')].into_iter().find_map(|(is_it, it)| is_it.then_some(it)),
        sign: ['+', ' '].into_iter().find(|sign| flags.contains(*sign)),
        is_alternate: flags.contains('#'),
        width: size(width),
        grouping: None,
        precision,
    };
    match (kind, &value) {
        ('s' | 'r' | 'a', _) => layout.text(&converted(&value, kind)?),
        ('c', Object::Str(text)) if let Ok(letter) = text.parse::<char>() => layout.letter(u32::from(letter).into()),
        ('c', _) => layout.letter(value.as_int()?),
        ('d' | 'i' | 'u', Object::Float(number)) => layout.integer(numbers::truncated(*number)?, kind),
        ('d' | 'i' | 'u' | 'o' | 'x' | 'X', _) => layout.integer(value.as_int()?, kind),
        _ => layout.float(value.as_float()?, Some(kind)),
    }
}
