//! `cycler` and `joiner`, which give something else from call to call.

use std::cell::Cell;

use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Foreign, List, Object};

struct Cycler {
    items: List,
    place: Cell<usize>,
}

pub fn cycler(arguments: Arguments) -> Result<Object> {
    match arguments.positional.is_empty() || !arguments.named.is_empty() {
        true => Err(Error::new("it needs one or more items, by position")),
        false => Ok(Object::foreign(Cycler { items: List::from_iter(arguments.positional), place: Cell::new(0) })),
    }
}

impl Foreign for Cycler {
    fn class(&self) -> &'static str {
        "Cycler"
    }

    fn get(&self, name: &str) -> Option<Object> {
        match name {
            "current" => self.items.get(self.place.get()),
            "items" => Some(Object::Tuple(self.items.clone())),
            "pos" => Some(self.place.get().into()),
            _ => None,
        }
    }

    fn call(&self, _: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        let (given, place) = match method? {
            "next" => (self.get("current"), (self.place.get() + 1) % self.items.len()),
            "reset" => (None, 0),
            _ => return None,
        };
        self.place.set(place);
        Some(arguments.none().map(|()| given.into()))
    }
}

struct Joiner {
    /// In a list, which can be dropped however deep joiners are nested.
    separator: List,
    is_used: Cell<bool>,
}

pub fn joiner(arguments: Arguments) -> Result<Object> {
    let ([], [separator]) = arguments.bind([], ["sep"])?;
    Ok(Object::foreign(Joiner {
        separator: List::from_iter([separator.unwrap_or(", ".into())]),
        is_used: Cell::new(false),
    }))
}

impl Foreign for Joiner {
    fn class(&self) -> &'static str {
        "Joiner"
    }

    fn call(&self, _: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        let next = |()| if self.is_used.replace(true) { self.separator.get(0).into() } else { "".into() };
        method.is_none().then(|| arguments.none().map(next))
    }
}
