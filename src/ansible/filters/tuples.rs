//! The filters that make tuples of the items of lists.

use super::Filter;
use super::given::{count, defined_items, flag, unless_none};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, operators};

pub const FILTERS: &[(&str, Filter)] = &[
    ("zip", zip),
    ("zip_longest", zip_longest),
    ("product", product),
    ("permutations", permutations),
    ("combinations", combinations),
];

fn lists(context: &Context, first: Object, mut arguments: Arguments) -> Result<Vec<Vec<Object>>> {
    let all = [first].into_iter().chain(std::mem::take(&mut arguments.positional));
    arguments.none()?;
    all.map(|list| defined_items(&list).and_then(|items| context.pay(items.len() / 4).map(|()| items))).collect()
}

fn rows(context: &Context, lists: &[Vec<Object>], length: Option<usize>, filler: &Object) -> Result<Object> {
    let length = length.unwrap_or(0);
    context.pay(length.saturating_mul(lists.len()))?;
    let row = |place| Object::tuple(lists.iter().map(|list| list.get(place).unwrap_or(filler).clone()));
    Ok(Object::list((0..length).map(row)))
}

fn zip(context: &Context, first: Object, mut arguments: Arguments) -> Result<Object> {
    let is_strict = flag(arguments.take("strict"))?;
    let lists = lists(context, first, arguments)?;
    let shortest = lists.iter().map(Vec::len).min();
    if is_strict && shortest != lists.iter().map(Vec::len).max() {
        return Err(Error::new("its lists differ in length"));
    }
    rows(context, &lists, shortest, &Object::None)
}

fn zip_longest(context: &Context, first: Object, mut arguments: Arguments) -> Result<Object> {
    let filler = arguments.take("fillvalue").into();
    let lists = lists(context, first, arguments)?;
    rows(context, &lists, lists.iter().map(Vec::len).max(), &filler)
}

/// Every way to pick one item from each pool. `may_follow` gets the places that were picked so far, and the next.
fn picks(context: &Context, pools: &[&[Object]], may_follow: impl Fn(&[usize], usize) -> bool) -> Result<Object> {
    let (mut all, mut picked, mut next) = (Vec::new(), Vec::<usize>::new(), 0);
    loop {
        context.pay(1 + picked.len() / 16)?;
        match pools.get(picked.len()) {
            Some(pool) if next < pool.len() => {
                next = if may_follow(&picked, next) {
                    picked.push(next);
                    0
                } else {
                    next + 1
                };
                continue;
            }
            Some(_) => {}
            None => {
                context.pay(picked.len())?;
                all.push(Object::tuple(pools.iter().zip(&picked).map(|(pool, place)| pool[*place].clone())));
            }
        }
        let Some(last) = picked.pop() else { return Ok(Object::list(all)) };
        next = last + 1;
    }
}

fn product(context: &Context, first: Object, mut arguments: Arguments) -> Result<Object> {
    let repeat = arguments.take("repeat").map_or(Ok(1), |repeat| count(&repeat))?;
    let lists = lists(context, first, arguments)?;
    let length = lists.len().saturating_mul(repeat);
    operators::check_count(length)?;
    picks(context, &Vec::from_iter(lists.iter().map(Vec::as_slice).cycle().take(length)), |_, _| true)
}

fn selections(
    context: &Context,
    items: &[Object],
    length: usize,
    may_follow: impl Fn(&[usize], usize) -> bool,
) -> Result<Object> {
    if length > items.len() { Ok(Object::list([])) } else { picks(context, &vec![items; length], may_follow) }
}

fn permutations(context: &Context, list: Object, arguments: Arguments) -> Result<Object> {
    let (([], [length]), items) = (arguments.bind([], ["r"])?, defined_items(&list)?);
    let length = unless_none(length).map_or(Ok(items.len()), |length| count(&length))?;
    selections(context, &items, length, |picked, next| !picked.contains(&next))
}

fn combinations(context: &Context, list: Object, arguments: Arguments) -> Result<Object> {
    let (length, items) = (count(&arguments.bind(["r"], [])?.0[0])?, defined_items(&list)?);
    selections(context, &items, length, |picked, next| {
        picked.last().is_none_or(|last| *last < next) && items.len() - next >= length - picked.len()
    })
}
