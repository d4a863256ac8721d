//! The functions that every template has.

use super::cycling;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::classes::Range;
use crate::ansible::python::{Arguments, Dict, Foreign, Object, methods};
use crate::ansible::{filters, lookups};

struct Function<F>(&'static str, F);

impl<F: Fn(&Context, Arguments) -> Result<Object> + 'static> Foreign for Function<F> {
    fn class(&self) -> &'static str {
        "function"
    }

    fn call(&self, context: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        method.is_none().then(|| self.1(context, arguments).map_err(|error| error.of(self.0)))
    }
}

pub fn function(name: &'static str, run: impl Fn(&Context, Arguments) -> Result<Object> + 'static) -> Object {
    Object::foreign(Function(name, run))
}

pub fn find(name: &str) -> Option<Object> {
    Some(match name {
        "omit" => Object::Omit,
        "range" => function("range", |_, arguments| range(arguments)),
        "dict" => function("dict", |_, arguments| dict(arguments).map(Object::Dict)),
        "namespace" => function("namespace", |_, arguments| dict(arguments).map(|it| Object::foreign(Namespace(it)))),
        "cycler" => function("cycler", |_, arguments| cycling::cycler(arguments)),
        "joiner" => function("joiner", |_, arguments| cycling::joiner(arguments)),
        "undef" => function("undef", |_, arguments| {
            let ([], [hint]) = arguments.bind([], ["hint"])?;
            let hint = hint.map_or(Ok("this variable must be set".into()), |hint| hint.text())?;
            Ok(Object::Undefined(Error::undefined(&*hint)))
        }),
        "now" => function("now", filters::now),
        "lookup" => function("lookup", |context, arguments| lookups::call(context, arguments, false)),
        "query" | "q" => function("query", |context, arguments| lookups::call(context, arguments, true)),
        _ => return None,
    })
}

pub struct Namespace(pub Dict);

impl Foreign for Namespace {
    fn class(&self) -> &'static str {
        "Namespace"
    }

    fn get(&self, name: &str) -> Option<Object> {
        self.0.get(&name.into())
    }
}

fn dict(arguments: Arguments) -> Result<Dict> {
    let dict = Dict::default();
    methods::update(&dict, arguments).map(|()| dict)
}

fn range(arguments: Arguments) -> Result<Object> {
    let ([first], [second, step]) = arguments.bind(["start"], ["stop", "step"])?;
    let (start, stop) =
        second.map_or_else(|| Ok((0, first.as_int()?)), |stop| Ok::<_, Error>((first.as_int()?, stop.as_int()?)))?;
    Range::of(start, stop, step.map_or(Ok(1), |step| step.as_int())?)
}
