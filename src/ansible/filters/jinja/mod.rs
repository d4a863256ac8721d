//! Jinja's own filters and tests.
//!
//! Ansible makes a list of each generator. A filter that reads an undefined item is itself undefined, unless it is
//! `map` or one of the `select`s.

pub mod html;
pub mod lists;
pub mod numbers;
pub mod ordering;
pub mod selection;
pub mod tests;
pub mod text;
mod wrapping;

use crate::ansible::error::Result;
use crate::ansible::python::Object;

/// An optional argument, for which none is the same as leaving it out.
pub fn given(argument: Option<Object>) -> Option<Object> {
    argument.filter(|argument| !argument.is_none())
}

pub fn flag(argument: Option<Object>, default: bool) -> Result<bool> {
    argument.map_or(Ok(default), |flag| flag.is_true())
}

/// The argument `attribute`, such as `users.0.name`.
struct Path(Vec<Object>);

impl Path {
    fn new(attribute: Option<Object>) -> Self {
        let key = |part: &str| match part.parse() {
            Ok(place) if part.bytes().all(|byte| byte.is_ascii_digit()) => Object::Int(place),
            _ => part.into(),
        };
        Self(match given(attribute) {
            Some(Object::Str(text)) => text.split('.').map(key).collect(),
            other => other.into_iter().collect(),
        })
    }

    /// The default stands in at each step.
    fn follow(&self, item: &Object, default: Option<&Object>) -> Object {
        self.0.iter().fold(item.clone(), |holder, key| match (holder.get(key), default) {
            (Object::Undefined(error), Some(default)) if error.is_undefined => default.clone(),
            (found, _) => found,
        })
    }

    fn of(&self, item: &Object) -> Result<Object> {
        self.follow(item, None).defined().cloned()
    }

    /// What to compare an item by.
    fn key(&self, item: &Object, minds_case: bool) -> Result<Object> {
        let key = self.of(item)?;
        Ok(match key.as_str() {
            Ok(text) if !minds_case => text.to_lowercase().into(),
            _ => key,
        })
    }
}
