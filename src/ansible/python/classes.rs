//! The classes that are much like text, a list or a tuple, but print or compare differently.

use std::rc::Rc;

use super::{Arguments, Foreign, List, Object, check_size, operators};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};

pub struct Range {
    bounds: [i128; 3],
    items: List,
}

impl Range {
    pub fn of(start: i128, stop: i128, step: i128) -> Result<Object> {
        if step == 0 {
            return Err(Error::new("its step cannot be 0"));
        }
        let count = if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        operators::check_count(count)?;
        let items = std::iter::successors(Some(start), |at| at.checked_add(step)).take(count).map(Object::Int);
        Ok(Object::foreign(Self { bounds: [start, stop, step], items: items.collect() }))
    }

    /// The places are within it, or just beside it.
    pub fn slice(&self, from: i128, to: i128, every: i128) -> Result<Object> {
        let [start, _, step] = self.bounds;
        let at = |place: i128| step.checked_mul(place)?.checked_add(start);
        match (at(from), at(to), step.checked_mul(every)) {
            (Some(start), Some(stop), Some(step)) => Self::of(start, stop, step),
            _ => Err(operators::too_large()),
        }
    }
}

impl Foreign for Range {
    fn class(&self) -> &'static str {
        "range"
    }

    fn get(&self, name: &str) -> Option<Object> {
        ["start", "stop", "step"].iter().position(|it| *it == name).map(|place| Object::Int(self.bounds[place]))
    }

    fn as_data(&self) -> Option<Object> {
        Some(Object::List(self.items.clone()))
    }

    fn text(&self) -> Result<String> {
        Ok(match self.bounds {
            [start, stop, 1] => format!("range({start}, {stop})"),
            [start, stop, step] => format!("range({start}, {stop}, {step})"),
        })
    }

    fn call(&self, _: &Context, method: Option<&str>, _: Arguments) -> Option<Result<Object>> {
        let method = method.filter(|method| !matches!(*method, "count" | "index"))?;
        Some(Err(Error::undefined(format!("a range has no `{method}`"))))
    }
}

/// What `groupby` gives for one key: a pair whose parts have names.
pub struct Group(pub Object);

impl Foreign for Group {
    fn class(&self) -> &'static str {
        "GroupTuple"
    }

    fn get(&self, name: &str) -> Option<Object> {
        ["grouper", "list"].iter().position(|it| *it == name).map(|place| self.0.get(&place.into()))
    }

    fn as_data(&self) -> Option<Object> {
        Some(self.0.clone())
    }
}

/// Text that is fit for HTML. It is not escaped again, and what is added to it is.
pub struct Markup(pub Rc<str>);

impl Markup {
    pub fn of(text: impl Into<Rc<str>>) -> Object {
        Object::foreign(Self(text.into()))
    }

    /// Markup if `model` is.
    pub fn like(model: &Object, text: impl Into<Rc<str>>) -> Object {
        if model.downcast::<Self>().is_some() { Self::of(text) } else { Object::Str(text.into()) }
    }

    pub fn escaped(object: &Object) -> Result<Rc<str>> {
        if let Some(Self(text)) = object.downcast() {
            return Ok(text.clone());
        }
        let mut text = object.text()?.to_string();
        for (letter, entity) in [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('\'', "&#39;"), ('"', "&#34;")] {
            check_size(text.len() + text.matches(letter).count() * entity.len())?;
            text = text.replace(letter, entity);
        }
        Ok(text.into())
    }

    /// `one + other`, if both are text and one is markup.
    pub fn sum(one: &Object, other: &Object) -> Option<Result<Object>> {
        one.downcast::<Self>().or(other.downcast()).filter(|_| one.as_str().is_ok() && other.as_str().is_ok())?;
        let both = Self::escaped(one).and_then(|one| Ok([one, Self::escaped(other)?].concat()));
        Some(both.and_then(|both| check_size(both.len()).map(|()| Self::of(both))))
    }

    pub fn refusal(what: &str) -> Error {
        Error::new(format!(
            "{what} is not supported on what `escape`, `safe` or `tojson` gives; `~ ''` makes it plain text"
        ))
    }
}

impl Foreign for Markup {
    fn class(&self) -> &'static str {
        "Markup"
    }

    fn as_data(&self) -> Option<Object> {
        Some(Object::Str(self.0.clone()))
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("Markup({})", Object::Str(self.0.clone()).repr()?))
    }

    fn call(&self, _: &Context, method: Option<&str>, _: Arguments) -> Option<Result<Object>> {
        method.map(|method| Err(Self::refusal(&format!("`{method}`"))))
    }
}
