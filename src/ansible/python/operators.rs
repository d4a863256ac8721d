//! Comparison, arithmetic, `in` and slices.

use std::cmp::Ordering;

use super::classes::{Markup, Range};
use super::{DEEPEST_VALUE, List, MOST_ITEMS, Object, check_size, format};
use crate::ansible::error::{Error, Result};

pub fn too_deep() -> Error {
    Error::new(format!("this value holds itself, or is nested more than {DEEPEST_VALUE} deep"))
}

pub fn too_large() -> Error {
    Error::new("this number needs more than 128 bits")
}

/// For a list that is about to be made.
pub fn check_count(items: usize) -> Result<()> {
    match items > MOST_ITEMS {
        true => Err(Error::new(format!("this gives more than {MOST_ITEMS} items; look at what builds it"))),
        false => Ok(()),
    }
}

fn is_number(object: &Object) -> bool {
    matches!(object, Object::Bool(_) | Object::Int(_) | Object::Float(_))
}

fn compare_numbers(one: &Object, other: &Object) -> Option<Ordering> {
    match (one.as_int(), other.as_int()) {
        (Ok(one), Ok(other)) => Some(one.cmp(&other)),
        _ => one.as_float().ok()?.partial_cmp(&other.as_float().ok()?),
    }
}

/// `one == other`.
pub fn equal(one: &Object, other: &Object) -> Result<bool> {
    equal_within(one, other, DEEPEST_VALUE, &mut MOST_ITEMS.saturating_mul(4))
}

/// `left` counts down, since a list that holds another many times over is small to make and vast to walk.
fn equal_within(one: &Object, other: &Object, depth: usize, left: &mut usize) -> Result<bool> {
    let inner = depth.checked_sub(1).ok_or_else(too_deep)?;
    *left = left.checked_sub(1).ok_or_else(|| Error::new("these values are too large to compare"))?;
    let mut all_equal = |pairs: Vec<(Object, Option<Object>)>| {
        for (one, other) in pairs {
            if !other.map_or(Ok(false), |other| equal_within(&one, &other, inner, left))? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    match (one.as_data().defined()?, other.as_data().defined()?) {
        _ if one.downcast::<Range>().is_some() != other.downcast::<Range>().is_some() => Ok(false),
        (Object::List(one), Object::List(other)) | (Object::Tuple(one), Object::Tuple(other))
            if one.len() == other.len() =>
        {
            all_equal(one.items().into_iter().zip(other.items().into_iter().map(Some)).collect())
        }
        (Object::Dict(one), Object::Dict(other)) if one.len() == other.len() => {
            all_equal(one.entries().into_iter().map(|(key, value)| (value, other.get(&key))).collect())
        }
        (Object::Str(one), Object::Str(other)) => Ok(one == other),
        (Object::None, Object::None) | (Object::Omit, Object::Omit) => Ok(true),
        (Object::Foreign(one), other) => Ok(one.compare(other) == Some(Ordering::Equal)),
        (one, other) => Ok(is_number(one) && compare_numbers(one, other) == Some(Ordering::Equal)),
    }
}

/// For `<` and sorting. `None` if a NaN is among them; an error for what Python cannot order.
pub fn compare(one: &Object, other: &Object) -> Result<Option<Ordering>> {
    match (one.defined()?, other.defined()?) {
        (Object::Str(one), Object::Str(other)) => Ok(Some(one.cmp(other))),
        (Object::List(one), Object::List(other)) | (Object::Tuple(one), Object::Tuple(other)) => {
            for (one, other) in one.items().iter().zip(&other.items()) {
                // That ends the walk of a list that holds itself, too.
                if !equal(one, other)? {
                    return compare(one, other);
                }
            }
            Ok(Some(one.len().cmp(&other.len())))
        }
        _ if is_number(one) && is_number(other) => Ok(compare_numbers(one, other)),
        (Object::Foreign(object), _) if let Some(order) = object.compare(other) => Ok(Some(order)),
        _ => Err(Error::new(format!("`{}` and `{}` cannot be ordered", one.class(), other.class()))),
    }
}

/// `item in container`.
pub fn contains(container: &Object, item: &Object) -> Result<bool> {
    match (container, item.defined()?) {
        (Object::Foreign(object), Object::Str(name)) if object.get(name).is_some() => Ok(true),
        (Object::Str(text), _) => Ok(text.contains(item.as_str()?)),
        _ if let Some(Markup(text)) = container.downcast() => Ok(text.contains(item.as_str()?)),
        _ if let Ok(dict) = container.as_dict() => item.key().map(|_| dict.slot(item).is_some()),
        _ => {
            for member in container.items()? {
                if equal(&member, item)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
    }
}

/// `one OPERATOR other`, for `+`, `-`, `*`, `/`, `//`, `%` and `**`.
pub fn arithmetic(operator: &str, one: &Object, other: &Object) -> Result<Object> {
    let times = |count: &Object| count.as_int().map(|count| usize::try_from(count.max(0)).unwrap_or(usize::MAX));
    let like = |model: &Object, items: List| {
        if let Object::Tuple(_) = model { Object::Tuple(items) } else { Object::List(items) }
    };
    match (operator, one.defined()?, other.defined()?) {
        _ if is_number(one) && is_number(other) => match (one.as_int(), other.as_int()) {
            (Ok(one), Ok(other)) if operator != "/" && (operator != "**" || other >= 0) => {
                of_integers(operator, one, other)
            }
            _ => of_floats(operator, one.as_float()?, other.as_float()?),
        },
        ("%", Object::Str(text), _) => format::percent(text, other).map(Into::into),
        ("+", Object::Str(one), Object::Str(other)) => {
            check_size(one.len() + other.len()).map(|()| [&**one, other].concat().into())
        }
        ("+", Object::List(first), Object::List(rest)) | ("+", Object::Tuple(first), Object::Tuple(rest)) => {
            check_count(first.len() + rest.len())?;
            Ok(like(one, List::of_slots([first.slots(), rest.slots()].concat())))
        }
        ("*", Object::Int(_) | Object::Bool(_), Object::Str(_) | Object::List(_) | Object::Tuple(_)) => {
            arithmetic("*", other, one)
        }
        ("*", Object::Str(text), _) => {
            let count = if text.is_empty() { 0 } else { times(other)? };
            check_size(text.len().saturating_mul(count)).map(|()| text.repeat(count).into())
        }
        ("*", Object::List(items) | Object::Tuple(items), _) => {
            let count = items.len().saturating_mul(times(other)?);
            check_count(count).map(|()| like(one, List::of_slots(items.slots().into_iter().cycle().take(count))))
        }
        ("+", ..) if let Some(sum) = Markup::sum(one, other) => sum,
        (_, Object::Foreign(object), _) if let Some(result) = object.operate(operator, other) => result,
        _ => Err(Error::new(format!("`{operator}` cannot be used on `{}` and `{}`", one.class(), other.class()))),
    }
}

fn by_zero() -> Error {
    Error::new("this divides by zero")
}

fn of_integers(operator: &str, one: i128, other: i128) -> Result<Object> {
    // The remainder has the divisor's sign.
    let remainder =
        || one.checked_rem(other).map(|rest| if rest != 0 && (rest < 0) != (other < 0) { rest + other } else { rest });
    let result = match operator {
        "//" | "%" if other == 0 => return Err(by_zero()),
        "+" => one.checked_add(other),
        "-" => one.checked_sub(other),
        "*" => one.checked_mul(other),
        "//" => remainder().and_then(|rest| one.checked_sub(rest)?.checked_div(other)),
        "%" => remainder(),
        _ => u32::try_from(other).ok().and_then(|power| one.checked_pow(power)),
    };
    result.map(Object::Int).ok_or_else(too_large)
}

fn of_floats(operator: &str, one: f64, other: f64) -> Result<Object> {
    let remainder = || {
        Some(one % other)
            .map_or(0.0, |rest| if rest != 0.0 && (rest < 0.0) != (other < 0.0) { rest + other } else { rest })
    };
    Ok(Object::Float(match operator {
        "/" | "//" | "%" if other == 0.0 => return Err(by_zero()),
        "+" => one + other,
        "-" => one - other,
        "*" => one * other,
        "/" => one / other,
        "//" => ((one - remainder()) / other).round(),
        "%" => remainder(),
        _ => Some(one.powf(other))
            .filter(|power| power.is_finite())
            .ok_or_else(|| Error::new("this power is no real number"))?,
    }))
}

/// `sequence[start:stop:step]`.
pub fn slice(sequence: &Object, bounds: &[Object; 3]) -> Result<Object> {
    let bound = |place: usize| Some(&bounds[place]).filter(|bound| !bound.is_none()).map(Object::as_int).transpose();
    let (length, step) = (sequence.len()? as i128, bound(2)?.unwrap_or(1));
    let (least, most) = if step < 0 { (-1, length - 1) } else { (0, length) };
    let place = |index: i128| if index < 0 { index.saturating_add(length).max(least) } else { index.min(most) };
    let (first, last) = if step < 0 { (most, least) } else { (least, most) };
    let (start, stop) = (bound(0)?.map_or(first, place), bound(1)?.map_or(last, place));
    if step == 0 {
        return Err(Error::new("a slice's step cannot be 0"));
    } else if let Some(range) = sequence.downcast::<Range>() {
        return range.slice(start, stop, step);
    }
    let places = std::iter::successors(Some(start), |at| at.checked_add(step));
    let places = places
        .take_while(|at| if step < 0 { *at > stop } else { *at < stop })
        .filter_map(|at| usize::try_from(at).ok());
    let picked = |items: &List| {
        let slots = items.slots();
        List::of_slots(places.clone().filter_map(|at| slots.get(at).cloned()))
    };
    match &sequence.as_data() {
        Object::Str(text) => {
            let letters = Vec::from_iter(text.chars());
            Ok(Markup::like(sequence, String::from_iter(places.filter_map(|at| letters.get(at)))))
        }
        Object::List(items) => Ok(Object::List(picked(items))),
        Object::Tuple(items) => Ok(Object::Tuple(picked(items))),
        other => Err(other.not_a("text or a list")),
    }
}
