//! The arguments of a call, bound as Python binds them.

use std::rc::Rc;

use super::Object;
use crate::ansible::error::{Error, Result};
use crate::text::suggestion;

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Object>,
    pub named: Vec<(Rc<str>, Object)>,
}

impl Arguments {
    pub fn of(positional: impl IntoIterator<Item = Object>) -> Self {
        Self { positional: positional.into_iter().collect(), named: Vec::new() }
    }

    /// Gives the `required` parameters and then the `optional` ones, each by position or by name. Any other is an error.
    pub fn bind<const R: usize, const O: usize>(
        mut self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([Object; R], [Option<Object>; O])> {
        if self.positional.len() > R + O {
            return Err(Error::new(format!("it takes at most {} arguments, not {}", R + O, self.positional.len())));
        }
        let mut positional = std::mem::take(&mut self.positional).into_iter();
        let mut next = |name: &str| positional.next().or_else(|| self.take(name));
        let (needed, others) = (required.map(&mut next), optional.map(&mut next));
        if let Some((name, _)) = self.named.first() {
            let known = required.iter().chain(&optional);
            return Err(Error::new(match known.clone().any(|known| **known == **name) {
                true => format!("`{name}` is given twice"),
                false => format!("it has no argument `{name}`{}", suggestion(name, known)),
            }));
        }
        match needed.iter().position(Option::is_none) {
            Some(place) => Err(Error::new(format!("it needs `{}`", required[place]))),
            None => Ok((needed.map(Object::from), others)),
        }
    }

    pub fn none(self) -> Result<()> {
        self.bind([], []).map(drop)
    }

    /// Takes out one that is given by name.
    pub fn take(&mut self, name: &str) -> Option<Object> {
        let place = self.named.iter().position(|(given, _)| **given == *name)?;
        Some(self.named.remove(place).1)
    }

    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}
