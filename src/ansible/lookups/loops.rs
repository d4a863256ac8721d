//! The lookups behind `with_items` and its relatives.

use std::sync::LazyLock;

use regex::Regex;

use super::options::{self, Options};
use super::{Found, fail, for_each};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{DEEPEST_VALUE, Dict, Object, operators};

/// With the items of each list in its place.
fn spread(context: &Context, items: &[Object]) -> Result<Vec<Object>> {
    let mut all = Vec::new();
    for item in items {
        let count = all.len();
        match item.as_data() {
            Object::List(inner) | Object::Tuple(inner) => all.extend(inner.items()),
            _ => all.push(item.clone()),
        }
        context.pay(1 + all.len() - count)?;
    }
    Ok(all)
}

pub fn list(_: &Context, terms: &[Object], options: Options) -> Found {
    Ok(options.bind([]).map(|[]| terms.to_vec())?)
}

pub fn items(context: &Context, terms: &[Object], options: Options) -> Found {
    Ok(options.bind([]).and_then(|[]| spread(context, terms))?)
}

pub fn indexed_items(context: &Context, terms: &[Object], options: Options) -> Found {
    let items = items(context, terms, options)?.into_iter().enumerate();
    Ok(items.map(|(index, item)| Object::tuple([index.into(), item])).collect())
}

pub fn flattened(context: &Context, terms: &[Object], options: Options) -> Found {
    let mut all = list(context, terms, options)?;
    for _ in 0..DEEPEST_VALUE {
        if all.iter().any(|item| item.is_none() || matches!(item.as_str(), Ok("None" | "null"))) {
            return Err(Error::new("a null in its lists is not supported; use the filter `flatten`").into());
        } else if !all.iter().any(|item| matches!(item.as_data(), Object::List(_) | Object::Tuple(_))) {
            return Ok(all);
        }
        all = spread(context, &all)?;
    }
    Err(operators::too_deep().into())
}

pub fn dict(context: &Context, terms: &[Object], options: Options) -> Found {
    let mut pairs = Vec::new();
    for term in list(context, terms, options)? {
        let entries = term.as_dict()?.slots();
        context.pay(entries.len())?;
        let pair = |(key, value): (Object, _)| Dict::of_slots([("key".into(), key.into()), ("value".into(), value)]);
        pairs.extend(entries.into_iter().map(pair).map(Object::Dict));
    }
    Ok(pairs)
}

fn lists(context: &Context, terms: &[Object], options: Options) -> Found<Vec<Vec<Object>>> {
    if list(context, terms, options)?.is_empty() {
        return fail("it needs at least one list");
    }
    Ok(terms.iter().map(Object::items).collect::<Result<_>>()?)
}

pub fn nested(context: &Context, terms: &[Object], options: Options) -> Found {
    let mut lists = lists(context, terms, options)?.into_iter();
    let mut rows = lists.next().unwrap_or_default();
    for list in lists {
        operators::check_count(rows.len().saturating_mul(list.len()))?;
        let pairs = rows.iter().flat_map(|row| list.iter().map(|item| [row.clone(), item.clone()]));
        rows = pairs.map(|pair| spread(context, &pair).map(Object::list)).collect::<Result<_>>()?;
    }
    Ok(rows.iter().map(|row| spread(context, &row.items()?).map(Object::list)).collect::<Result<_>>()?)
}

pub fn together(context: &Context, terms: &[Object], options: Options) -> Found {
    let lists = lists(context, terms, options)?;
    let row = |index| Vec::from_iter(lists.iter().map(|list| list.get(index).cloned().unwrap_or(Object::None)));
    let rows = 0..lists.iter().map(Vec::len).max().unwrap_or(0);
    Ok(rows.map(|index| spread(context, &row(index)).map(Object::list)).collect::<Result<_>>()?)
}

pub fn random_choice(context: &Context, terms: &[Object], options: Options) -> Found {
    let draw = context.random_seed().first_chunk().map_or(0, |bytes| usize::from_le_bytes(*bytes));
    Ok(draw.checked_rem(list(context, terms, options)?.len()).map(|index| terms[index].clone()).into_iter().collect())
}

pub fn subelements(context: &Context, terms: &[Object], options: Options) -> Found {
    let (holders, path, flags) = match &list(context, terms, options)?[..] {
        [holders, path] => (holders.as_data(), path.clone(), Dict::default()),
        [holders, path, flags] => (holders.as_data(), path.clone(), flags.as_dict()?),
        _ => return fail("it needs a list, a key and perhaps `{'skip_missing': true}`"),
    };
    let skips_missing = options::flag(flags.get(&"skip_missing".into()), false)?;
    let is_skipped = |dict: &Dict| !matches!(dict.get(&"skipped".into()), None | Some(Object::Bool(false)));
    let holders = match holders {
        Object::Dict(dict) if is_skipped(&dict) => Vec::new(),
        Object::Dict(dict) => dict.entries().into_iter().map(|(_, holder)| holder).collect(),
        other => other.items()?,
    };
    let (path, mut pairs) = (path.as_str()?, Vec::new());
    for holder in holders {
        let holder = holder.as_dict()?;
        match take_out(context, &holder, path)? {
            _ if is_skipped(&holder) => {}
            Some((rest, Object::List(items))) => {
                context.pay(items.len())?;
                pairs.extend(items.items().into_iter().map(|item| Object::tuple([rest.clone(), item])));
            }
            Some((_, other)) => return Err(other.not_a(&format!("a list at `{path}`")).into()),
            None if skips_missing => {}
            None => return fail(format!("an item has no `{path}`")),
        }
    }
    Ok(pairs)
}

/// A copy without what is at this dotted path, and that.
fn take_out(context: &Context, dict: &Dict, path: &str) -> Result<Option<(Object, Object)>> {
    let _level = context.descend()?;
    context.pay(dict.len())?;
    let rest = Dict::of_slots(dict.slots());
    let Some((key, path)) = path.split_once('.') else {
        return Ok(rest.remove(&path.into()).map(|found| (Object::Dict(rest), found.as_data())));
    };
    let Some(Object::Dict(inner)) = dict.get(&key.into()).map(|it| it.defined().cloned()).transpose()? else {
        return Ok(None);
    };
    let Some((inner, found)) = take_out(context, &inner, path)? else { return Ok(None) };
    rest.insert(key.into(), inner).map(|()| Some((Object::Dict(rest), found)))
}

pub fn sequence(context: &Context, terms: &[Object], options: Options) -> Found {
    static SHORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:(?<start>\d+)-)?(?<end>\d+)(?:/(?<stride>\d+))?(?::(?<format>.+))?$").expect("it is valid")
    });
    let none = ["".into()];
    for_each(context, if terms.is_empty() { &none } else { terms }, |term| {
        let Some(short) = SHORT.captures(term) else { return numbers(context, options.with(term)?) };
        let mut options = options.clone();
        let parts = SHORT.capture_names().flatten().filter_map(|name| Some((name, short.name(name)?.as_str())));
        parts.for_each(|(name, value)| options.set(name, value.into()));
        numbers(context, options)
    })
}

fn numbers(context: &Context, options: Options) -> Found {
    let [start, end, count, stride, format] = options.bind(["start", "end", "count", "stride", "format"])?;
    let number = |option| options::number(option).map(|number| number.map(i128::from));
    let (start, stride) = (number(start)?.unwrap_or(1), number(stride)?.unwrap_or(1));
    let end = match (number(end)?, number(count)?) {
        (Some(end), None) => end,
        (None, Some(0)) => return Ok(Vec::new()),
        // Counting down, Ansible goes past the count in this way.
        (None, Some(count)) => start + count * stride - 1,
        _ => return fail("it needs one of `end` and `count`"),
    };
    if (end - start).signum() * stride.signum() < 0 {
        return fail("`stride` must be negative to count down, and only then");
    }
    let count = usize::try_from((end - start).checked_div(stride).map_or(0, |steps| steps + 1)).unwrap_or(usize::MAX);
    operators::check_count(count)?;
    let format = Object::from(options::text(format, "%d")?);
    let numbers = std::iter::successors(Some(start), |number| Some(number + stride)).take(count);
    let text = |number| context.paid_for(operators::arithmetic("%", &format, &Object::Int(number))?);
    Ok(numbers.map(text).collect::<Result<_>>()?)
}
