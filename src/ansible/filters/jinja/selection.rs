//! The filters that apply another filter, or a test, to each item.

use super::{Path, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::{self, Filter};
use crate::ansible::python::{Arguments, Object};

pub const FILTERS: &[(&str, Filter)] = &[
    ("map", map),
    ("select", |context, input, arguments| select(context, input, arguments, false, true)),
    ("reject", |context, input, arguments| select(context, input, arguments, false, false)),
    ("selectattr", |context, input, arguments| select(context, input, arguments, true, true)),
    ("rejectattr", |context, input, arguments| select(context, input, arguments, true, false)),
];

fn take_first(arguments: &mut Arguments) -> Option<Object> {
    (!arguments.positional.is_empty()).then(|| arguments.positional.remove(0))
}

fn map(context: &Context, input: Object, mut arguments: Arguments) -> Result<Object> {
    if !input.is_true()? {
        return Ok(Object::list([]));
    }
    let Some(name) = take_first(&mut arguments) else {
        let ([attribute], [default]) = arguments.bind(["attribute"], ["default"])?;
        let (path, default, items) = (Path::new(Some(attribute)), given(default), input.items()?);
        context.pay(items.len().saturating_mul(path.0.len()))?;
        return Ok(Object::list(items.iter().map(|item| path.follow(item, default.as_ref()))));
    };
    let apply = |item| context.pay(1).and_then(|()| filters::apply(context, name.as_str()?, item, arguments.clone()));
    input.items()?.into_iter().map(apply).collect::<Result<_>>().map(Object::List)
}

fn select(context: &Context, input: Object, mut arguments: Arguments, has_path: bool, wanted: bool) -> Result<Object> {
    if !input.is_true()? {
        return Ok(Object::list([]));
    }
    let attribute = has_path.then(|| take_first(&mut arguments).ok_or_else(|| Error::new("it needs an attribute")));
    let (path, test, mut kept) = (Path::new(attribute.transpose()?), take_first(&mut arguments), Vec::new());
    for item in input.items()? {
        context.pay(1 + path.0.len())?;
        arguments.all().try_for_each(|argument| context.pay_to_read(argument))?;
        let verdict = match (&test, path.follow(&item, None)) {
            (Some(test), value) => filters::test(context, test.as_str()?, value, arguments.clone())?,
            (None, value) => value,
        };
        if verdict.is_true()? == wanted {
            kept.push(item);
        }
    }
    Ok(Object::list(kept))
}
