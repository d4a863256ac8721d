//! Lists as sets.

use super::given::{defined_items, sequence};
use super::{Filter, Test};
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::python::{Arguments, Object, Set, operators};

pub const FILTERS: &[(&str, Filter)] = &[
    ("union", |context, one, arguments| {
        operate(context, one, arguments, Set::union, |_, one, other| Ok([one, other].concat()))
    }),
    ("intersect", |context, one, arguments| {
        operate(context, one, arguments, Set::intersection, |context, one, other| sifted(context, one, &other, true))
    }),
    ("difference", |context, one, arguments| {
        operate(context, one, arguments, Set::difference, |context, one, other| sifted(context, one, &other, false))
    }),
    ("symmetric_difference", |context, one, arguments| {
        operate(context, one, arguments, Set::symmetric_difference, |context, one, other| {
            Ok([sifted(context, one.clone(), &other, false)?, sifted(context, other, &one, false)?].concat())
        })
    }),
];

pub const TESTS: &[(&str, Test)] =
    &[("subset", SUBSET), ("issubset", SUBSET), ("superset", SUPERSET), ("issuperset", SUPERSET)];

const SUBSET: Test = |context, one, arguments| is_subset(context, &one, &other(arguments)?);
const SUPERSET: Test = |context, one, arguments| is_subset(context, &other(arguments)?, &one);

fn other(arguments: Arguments) -> Result<Object> {
    arguments.bind(["b"], []).map(|([other], [])| other)
}

fn paid_items(context: &Context, list: &Object) -> Result<Vec<Object>> {
    defined_items(list).and_then(|items| context.pay(items.len() / 2).map(|()| items))
}

fn is_subset(context: &Context, part: &Object, whole: &Object) -> Result<bool> {
    Ok(Set::of(&paid_items(context, part)?)?.is_subset(&Set::of(&paid_items(context, whole)?)?))
}

/// For items that cannot be hashed, such as dicts.
type OfLists = fn(&Context, Vec<Object>, Vec<Object>) -> Result<Vec<Object>>;

fn operate(
    context: &Context,
    one: Object,
    arguments: Arguments,
    of_sets: fn(&Set, &Set) -> Set,
    of_lists: OfLists,
) -> Result<Object> {
    let other = other(arguments)?;
    if let (Ok(one), Ok(other)) = (Set::of(&paid_items(context, &one)?), Set::of(&paid_items(context, &other)?)) {
        return Ok(Object::list(of_sets(&one, &other).items()));
    }
    let mut distinct = Vec::new();
    for item in of_lists(context, sequence(&one)?, sequence(&other)?)? {
        if !is_among(context, &item, &distinct)? {
            distinct.push(item);
        }
    }
    Ok(Object::list(distinct))
}

fn is_among(context: &Context, item: &Object, others: &[Object]) -> Result<bool> {
    context.pay(1 + others.len() / 2)?;
    others.iter().try_fold(false, |is_found, other| Ok(is_found || operators::equal(item, other)?))
}

/// The items that are among `others`, or those that are not.
pub fn sifted(context: &Context, items: Vec<Object>, others: &[Object], keeps_shared: bool) -> Result<Vec<Object>> {
    let mut kept = Vec::new();
    for item in items {
        if is_among(context, &item, others)? == keeps_shared {
            kept.push(item);
        }
    }
    Ok(kept)
}
