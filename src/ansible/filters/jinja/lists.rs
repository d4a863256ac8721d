//! The filters that take a list apart or put it together.

use super::{Path, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::classes::Markup;
use crate::ansible::python::{Arguments, Object, methods, operators, strings};

pub const FILTERS: &[(&str, Filter)] = &[
    ("attr", attr),
    ("batch", batch),
    ("count", length),
    ("first", |_, input, arguments| arguments.none().and_then(|()| at_end(&input, 0))),
    ("items", items),
    ("join", join),
    ("last", |_, input, arguments| arguments.none().and_then(|()| at_end(&input, -1))),
    ("length", length),
    ("list", |_, input, arguments| arguments.none().and_then(|()| input.defined_items()).map(Object::list)),
    ("reverse", reverse),
    ("slice", slice),
    ("sum", sum),
];

fn attr(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([name], []) = arguments.bind(["name"], [])?;
    let name = name.as_str()?;
    let found = match &input {
        Object::Foreign(object) if input.as_dict().is_err() => object.get(name),
        _ => methods::attribute(&input.as_data(), name),
    };
    found.ok_or_else(|| Error::undefined(format!("this {} has no attribute `{name}`", input.class())))
}

fn length(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none().and_then(|()| input.len()).map(Object::from)
}

fn at_end(input: &Object, place: i128) -> Result<Object> {
    let sequence = input.as_dict().map_or_else(|_| input.as_data(), |dict| Object::list(dict.keys()));
    match sequence.len()? {
        0 => Err(Error::undefined(format!("this {} is empty, and has no first or last item", input.class()))),
        _ => Ok(sequence.get(&Object::Int(place))),
    }
}

fn items(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    Ok(Object::list(input.as_dict()?.defined_entries()?.into_iter().map(|(key, value)| Object::tuple([key, value]))))
}

fn reverse(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    match input.as_str() {
        Ok(text) => Ok(Markup::like(&input, String::from_iter(text.chars().rev()))),
        Err(_) => Ok(Object::list(input.defined_items()?.into_iter().rev())),
    }
}

fn join(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [separator, attribute]) = arguments.bind([], ["d", "attribute"])?;
    let (separator, path) = (separator.unwrap_or("".into()).text()?, Path::new(attribute));
    strings::join(&separator, input.items()?.iter().map(|item| path.of(item)?.text())).map(Object::from)
}

fn sum(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [attribute, start]) = arguments.bind([], ["attribute", "start"])?;
    let (path, start) = (Path::new(attribute), start.unwrap_or(Object::Int(0)));
    if start.as_str().is_ok() {
        return Err(Error::new("it cannot add up texts; use `join`"));
    }
    let add = |sum: Object, item: &Object| context.paid_for(operators::arithmetic("+", &sum, &path.of(item)?)?);
    input.items()?.iter().try_fold(start, add)
}

fn count_of(argument: &Object) -> Result<usize> {
    Some(strings::size_of(argument)?).filter(|count| *count > 0).ok_or_else(|| Error::new("its count must be above 0"))
}

fn batch(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([size], [filler]) = arguments.bind(["linecount"], ["fill_with"])?;
    let (size, mut items) = (count_of(&size)?, input.defined_items()?);
    if let Some(filler) = given(filler) {
        let count = items.len().checked_next_multiple_of(size).unwrap_or(usize::MAX);
        operators::check_count(count)?;
        items.resize(count, filler);
    }
    context.pay(items.len())?;
    Ok(Object::list(items.chunks(size).map(|batch| Object::list(batch.iter().cloned()))))
}

fn slice(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([count], [filler]) = arguments.bind(["slices"], ["fill_with"])?;
    let (count, items, filler) = (count_of(&count)?, input.defined_items()?, given(filler));
    operators::check_count(count)?;
    context.pay(count + items.len())?;
    let (size, longer, mut items) = (items.len() / count, items.len() % count, items.into_iter());
    Ok(Object::list((0..count).map(|place| {
        let own = items.by_ref().take(size + usize::from(place < longer));
        Object::list(own.chain(filler.clone().filter(|_| place >= longer)))
    })))
}
