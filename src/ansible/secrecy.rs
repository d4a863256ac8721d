//! Has what filters, methods and slices make from a secret masked too.

use super::context::Context;
use super::error::Result;
use super::python::classes::{Group, Markup};
use super::python::{Arguments, DEEPEST_VALUE, Dict, List, MOST_ITEMS, Object, Slot};
use crate::value::Derivation;

/// What `call` gives. Once a secret has been read, it is called a second time with a filler in each secret's place.
pub fn deriving(
    context: &Context,
    input: Object,
    arguments: Arguments,
    call: impl Fn(Object, Arguments) -> Result<Object>,
) -> Result<Object> {
    let made = call(input.clone(), arguments.clone())?;
    if context.has_read_secret() {
        let mut derivation = Derivation::default();
        let mut fill = |object: &Object| with_texts(object, &mut |text| derivation.argument(text));
        let input = fill(&input);
        let positional = arguments.positional.iter().map(&mut fill).collect();
        let named = arguments.named.iter().map(|(name, value)| (name.clone(), fill(value))).collect();
        if derivation.has_secret() {
            derivation
                .learn(&texts_in(&made), || call(input, Arguments { positional, named }).ok().map(|it| texts_in(&it)));
        }
    }
    Ok(made)
}

pub fn texts_in(object: &Object) -> Vec<String> {
    let mut texts = Vec::new();
    with_texts(object, &mut |text| {
        texts.push(text.to_owned());
        String::new()
    });
    texts
}

/// A copy with each text replaced. An item that has not been read holds no secret yet, and stays as it is.
fn with_texts(object: &Object, replace: &mut dyn FnMut(&str) -> String) -> Object {
    fn copy(object: &Object, depth: usize, left: &mut usize, replace: &mut dyn FnMut(&str) -> String) -> Object {
        *left = left.saturating_sub(1);
        let is_too_large = depth == 0 || *left == 0;
        let mut of_slot = |slot: Slot| slot.peek().map_or(slot, |item| copy(&item, depth - 1, left, replace).into());
        match object {
            _ if is_too_large => object.clone(),
            Object::List(items) => Object::List(List::of_slots(items.slots().into_iter().map(of_slot))),
            Object::Tuple(items) => Object::Tuple(List::of_slots(items.slots().into_iter().map(of_slot))),
            Object::Dict(dict) => {
                Object::Dict(Dict::of_slots(dict.slots().into_iter().map(|(key, it)| (key, of_slot(it)))))
            }
            Object::Str(text) => replace(text).into(),
            _ if let Some(Markup(text)) = object.downcast() => Markup::of(replace(text)),
            _ if let Some(Group(pair)) = object.downcast() => {
                Object::foreign(Group(of_slot(pair.clone().into()).read()))
            }
            other => other.clone(),
        }
    }
    copy(object, DEEPEST_VALUE, &mut { MOST_ITEMS }, replace)
}
