//! How Ansible's own filters and tests read what they are given.

use crate::ansible::error::{Error, Result};
use crate::ansible::python::classes::Markup;
use crate::ansible::python::{Arguments, Object};

/// Such a filter is undefined if an item that it loops over is.
pub fn defined_items(list: &Object) -> Result<Vec<Object>> {
    let items = list.items()?;
    items.iter().try_for_each(|item| item.defined().map(drop))?;
    Ok(items)
}

pub fn defined_entries(dict: &Object) -> Result<Vec<(Object, Object)>> {
    let entries = dict.as_dict()?.entries();
    entries.iter().try_for_each(|(_, value)| value.defined().map(drop))?;
    Ok(entries)
}

pub fn is_sequence(object: &Object) -> bool {
    matches!(object.as_data(), Object::List(_) | Object::Tuple(_))
}

/// The items of a list or a tuple, where text or a dict will not do.
pub fn sequence(object: &Object) -> Result<Vec<Object>> {
    if is_sequence(object) { defined_items(object) } else { Err(object.not_a("a list")) }
}

/// For a filter that adds to text, which Ansible would escape for HTML.
pub fn refuse_markup(text: &Object) -> Result<()> {
    text.downcast::<Markup>().map_or(Ok(()), |_| Err(Markup::refusal("this filter")))
}

/// False unless it is given.
pub fn flag(argument: Option<Object>) -> Result<bool> {
    argument.map_or(Ok(false), |flag| flag.is_true())
}

/// For a parameter whose default is `None`.
pub fn unless_none(argument: Option<Object>) -> Option<Object> {
    argument.filter(|argument| !argument.is_none())
}

pub fn text_or<'a>(argument: &'a Option<Object>, default: &'a str) -> Result<&'a str> {
    argument.as_ref().map_or(Ok(default), Object::as_str)
}

pub fn count(argument: &Object) -> Result<usize> {
    usize::try_from(argument.as_int()?).map_err(|_| Error::new("this count is negative or too large"))
}

/// For a filter that takes text and nothing else.
pub fn of_text<T: Into<Object>>(input: Object, arguments: Arguments, make: impl FnOnce(&str) -> T) -> Result<Object> {
    arguments.none()?;
    Ok(make(input.as_str()?).into())
}
