//! `sorted()`.

use std::cmp::Ordering;

use super::{Object, operators};
use crate::ansible::error::{Error, Result};

/// The steps that sorting so many items takes.
pub fn cost(count: usize) -> usize {
    count.saturating_mul(count.max(1).ilog2() as usize) / 2
}

/// By the first of each pair. Equal ones keep their order, also in reverse.
pub fn sorted<T>(mut keyed: Vec<(Object, T)>, is_reversed: bool) -> Result<Vec<T>> {
    if is_reversed {
        keyed.reverse();
    }
    let mut items = Vec::from_iter(merge_sort(keyed)?.into_iter().map(|(_, item)| item));
    if is_reversed {
        items.reverse();
    }
    Ok(items)
}

/// The standard library's sort cannot stop at an error, and may panic where there is no order.
fn merge_sort<T>(mut first: Vec<(Object, T)>) -> Result<Vec<(Object, T)>> {
    if first.len() < 2 {
        return Ok(first);
    }
    let (mut merged, second) = (Vec::with_capacity(first.len()), first.split_off(first.len() / 2));
    let (mut first, mut second) =
        (merge_sort(first)?.into_iter().peekable(), merge_sort(second)?.into_iter().peekable());
    while let (Some((one, _)), Some((other, _))) = (first.peek(), second.peek()) {
        let order = operators::compare(other, one)?.ok_or_else(|| Error::new("NaN cannot be sorted"))?;
        merged.extend(if order == Ordering::Less { second.next() } else { first.next() });
    }
    merged.extend(first.chain(second));
    Ok(merged)
}
