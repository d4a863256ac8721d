//! The filters that compare items with each other.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::{Path, flag, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::classes::Group;
use crate::ansible::python::{Arguments, List, Object, operators, sorting};

pub const FILTERS: &[(&str, Filter)] = &[
    ("dictsort", dictsort),
    ("groupby", groupby),
    ("max", |_, input, arguments| extreme(input, arguments, Ordering::Greater)),
    ("min", |_, input, arguments| extreme(input, arguments, Ordering::Less)),
    ("sort", sort),
    ("unique", unique),
];

fn sorted_by(
    context: &Context,
    items: Vec<Object>,
    is_reversed: bool,
    key: impl Fn(&Object) -> Result<Object>,
) -> Result<Vec<Object>> {
    context.pay(sorting::cost(items.len()))?;
    let keyed = items.into_iter().map(|item| Ok((context.paid_for(key(&item)?)?, item)));
    sorting::sorted(keyed.collect::<Result<_>>()?, is_reversed)
}

fn sort(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [reverse, minds_case, attribute]) = arguments.bind([], ["reverse", "case_sensitive", "attribute"])?;
    let minds_case = flag(minds_case, false)?;
    let paths = match attribute {
        Some(Object::Str(text)) => text.split(',').map(|part| Path::new(Some(part.into()))).collect(),
        other => vec![Path::new(other)],
    };
    // Within a list, equal keys need no order, so that `[none, none]` can be sorted.
    let key = |item: &Object| {
        let keys = paths.iter().map(|path| context.paid_for(path.key(item, minds_case)?));
        keys.collect::<Result<_>>().map(Object::List)
    };
    sorted_by(context, input.items()?, flag(reverse, false)?, key).map(Object::list)
}

fn dictsort(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [minds_case, by, reverse]) = arguments.bind([], ["case_sensitive", "by", "reverse"])?;
    let path = match by.as_ref().map_or(Ok("key"), Object::as_str)? {
        "key" => Path(vec![Object::Int(0)]),
        "value" => Path(vec![Object::Int(1)]),
        _ => return Err(Error::new("`by` is `key` or `value`")),
    };
    let pairs = input.as_dict()?.defined_entries()?.into_iter().map(|(key, value)| Object::tuple([key, value]));
    let minds_case = flag(minds_case, false)?;
    sorted_by(context, pairs.collect(), flag(reverse, false)?, |pair| path.key(pair, minds_case)).map(Object::list)
}

fn groupby(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    // In Ansible a missing attribute is undefined before `default` can stand in for it.
    let ([attribute], [_, minds_case]) = arguments.bind(["attribute"], ["default", "case_sensitive"])?;
    let (path, minds_case) = (Path::new(Some(attribute)), flag(minds_case, false)?);
    let (mut groups, mut last) = (Vec::new(), None::<(Object, List)>);
    for item in sorted_by(context, input.items()?, false, |item| path.key(item, minds_case))? {
        match (&last, path.key(&item, minds_case)?) {
            (Some((last, members)), key) if operators::equal(last, &key)? => members.change(|it| it.push(item.into())),
            (_, key) => {
                let members = List::from_iter([item.clone()]);
                groups.push(Object::foreign(Group(Object::tuple([path.of(&item)?, Object::List(members.clone())]))));
                last = Some((key, members));
            }
        }
    }
    Ok(Object::list(groups))
}

fn extreme(input: Object, arguments: Arguments, wanted: Ordering) -> Result<Object> {
    let ([], [minds_case, attribute]) = arguments.bind([], ["case_sensitive", "attribute"])?;
    let (path, minds_case, mut best) = (Path::new(attribute), flag(minds_case, false)?, None);
    for item in input.items()? {
        let key = path.key(&item, minds_case)?;
        if best.as_ref().map_or(Ok(Some(wanted)), |(best, _)| operators::compare(&key, best))? == Some(wanted) {
            best = Some((key, item));
        }
    }
    best.map(|(_, item)| item).ok_or_else(|| Error::undefined("this list is empty, and has no least or greatest item"))
}

fn unique(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [minds_case, attribute]) = arguments.bind([], ["case_sensitive", "attribute"])?;
    let has_fallback = !matches!(minds_case, Some(Object::Bool(false))) && given(attribute.clone()).is_none();
    let (path, minds_case, items) = (Path::new(attribute), flag(minds_case, false)?, input.items()?);
    let hashed = |item| path.key(item, minds_case).and_then(|key| context.paid_for(key)?.as_data().key());
    match items.iter().map(hashed).collect::<Result<Vec<_>>>() {
        Ok(keys) => {
            let mut seen = HashSet::new();
            Ok(Object::list(items.into_iter().zip(keys).filter_map(|(item, key)| seen.insert(key).then_some(item))))
        }
        // With a list or a dict among the items, Ansible compares them as they are, and so minds case.
        Err(_) if has_fallback => {
            let mut kept = Vec::new();
            for item in input.defined_items()? {
                context.pay(1 + kept.len() / 2)?;
                let is_new = |is_new: bool, other| Ok::<_, Error>(is_new && !operators::equal(other, &item)?);
                if kept.iter().try_fold(true, is_new)? {
                    kept.push(item);
                }
            }
            Ok(Object::list(kept))
        }
        // Not even what is undefined may pass for that here.
        Err(error) => Err(Error::new(error.to_string())),
    }
}
