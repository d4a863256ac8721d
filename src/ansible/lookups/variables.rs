//! Lookups of variables, the environment and the inventory.

use super::options::Options;
use super::{Found, fail, for_each, text_of};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};
use crate::ansible::{facts, filters, patterns};

pub fn env(context: &Context, terms: &[Object], options: Options) -> Found {
    let [default] = options.bind(["default"])?;
    for_each(context, terms, |term| {
        let Some(name) = term.split_whitespace().next() else { return fail("it needs a variable's name") };
        Ok([match std::env::var_os(name) {
            Some(value) => text_of(value.as_encoded_bytes())?.into(),
            None => default.clone().unwrap_or("".into()),
        }])
    })
}

pub fn vars(context: &Context, terms: &[Object], options: Options) -> Found {
    let [default] = options.bind(["default"])?;
    let default = default.filter(|default| !default.is_none()).map(|it| it.defined().cloned()).transpose()?;
    for_each(context, terms, |name| {
        Ok([context.variable(name).unwrap_or_else(|| match context.undefined(name) {
            Object::Undefined(error) if error.is_undefined => default.clone().unwrap_or(Object::Undefined(error)),
            doubtful => doubtful,
        })])
    })
}

pub fn varnames(context: &Context, terms: &[Object], options: Options) -> Found {
    let [] = options.bind([])?;
    context.check_all_known()?;
    let names = context.variable_names();
    for_each(context, terms, |pattern| {
        let matches =
            |name: &str| filters::test(context, "search", name.into(), Arguments::of([pattern.into()]))?.is_true();
        let built_in =
            Context::magic_names().map(str::to_owned).chain(facts::names().map(|it| format!("ansible_{it}")));
        for name in built_in {
            if matches(&name)? {
                let why = format!("a pattern that matches Ansible's own `{name}` is not supported; make it narrower");
                return Err(Error::new(why).into());
            }
        }
        let kept = names.iter().map(|name| Ok(matches(name)?.then(|| Object::Str(name.clone()))));
        Ok(kept.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?)
    })
}

pub fn inventory_hostnames(context: &Context, terms: &[Object], options: Options) -> Found {
    let [] = options.bind([])?;
    let written = terms.iter().map(Object::as_str).collect::<Result<Vec<_>>>()?;
    Ok(patterns::matching(context, &written)?.into_iter().map(|host| (&**host).into()).collect())
}
