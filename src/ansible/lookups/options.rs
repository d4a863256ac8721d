//! A lookup's options, given by name or as `KEY=VALUE` in a term.

use std::rc::Rc;

use crate::ansible::assignments::parse_assignments;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};

#[derive(Clone)]
pub struct Options(Vec<(Rc<str>, Object)>);

impl Options {
    pub fn new(named: Vec<(Rc<str>, Object)>) -> Self {
        Self(named)
    }

    /// Any other is an error.
    pub fn bind<const N: usize>(self, names: [&str; N]) -> Result<[Option<Object>; N]> {
        Arguments { positional: Vec::new(), named: self.0 }.bind([], names).map(|([], found)| found)
    }

    pub fn set(&mut self, name: &str, value: Object) {
        self.0.retain(|(given, _)| **given != *name);
        self.0.push((name.into(), value));
    }

    /// With those of this `KEY=VALUE KEY=VALUE` text over them.
    pub fn with(&self, assignments: &str) -> Result<Self> {
        let unreadable = |_| Error::new("each option in a term must be KEY=VALUE; or give it as an argument");
        let (mut options, assignments) = (self.clone(), parse_assignments(assignments).map_err(unreadable)?);
        assignments.into_iter().for_each(|(name, value)| options.set(&name, value.into()));
        Ok(options)
    }

    /// The words of a term before its first option, and all the options.
    pub fn split<'a>(&self, term: &'a str) -> Result<(&'a str, Self)> {
        match term.split_once('=').map(|(before, _)| before.rfind(' ').unwrap_or(0)) {
            Some(0) => Err(Error::new("a term must start with what is looked up, without `=`")),
            Some(end) => Ok((term[..end].trim_end(), self.with(&term[end..])?)),
            None => Ok((term, self.clone())),
        }
    }
}

pub fn flag(option: Option<Object>, default: bool) -> Result<bool> {
    let Some(option) = option else { return Ok(default) };
    match option.text()?.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "y" | "t" | "1" => Ok(true),
        "false" | "no" | "off" | "n" | "f" | "0" => Ok(false),
        _ => Err(option.not_a("true or false")),
    }
}

pub fn number(option: Option<Object>) -> Result<Option<i64>> {
    option.map(|option| option.text()?.trim().parse().map_err(|_| option.not_a("a whole number"))).transpose()
}

pub fn text(option: Option<Object>, default: &str) -> Result<String> {
    option.map_or(Ok(default.to_owned()), |option| option.as_str().map(str::to_owned))
}
