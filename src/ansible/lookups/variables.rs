//! Lookups of variables, the environment and the inventory.

use indexmap::IndexSet;

use super::options::Options;
use super::{Found, fail, for_each, text_of};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};
use crate::ansible::{facts, filters};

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

/// Names of hosts and groups, each perhaps after `!` or `&`.
pub fn inventory_hostnames(context: &Context, terms: &[Object], options: Options) -> Found {
    let [] = options.bind([])?;
    let variables = context.variables();
    let (mut wanted, mut filters) = (None, Vec::new());
    let patterns = terms.iter().map(Object::as_str).collect::<Result<Vec<_>>>()?;
    for term in patterns.iter().flat_map(|it| it.split([',', ':'])).map(str::trim).filter(|term| !term.is_empty()) {
        let name = term.strip_prefix(['!', '&']).unwrap_or(term);
        let hosts: IndexSet<_> = match (variables.hosts.get_key_value(name), variables.groups.get(name)) {
            (Some((host, _)), _) => [host].into(),
            (None, Some(members)) => members.iter().collect(),
            _ if name != "localhost" && name.chars().all(|it| it.is_alphabetic() || "_-".contains(it)) => [].into(),
            _ => return Err(Error::new(format!("`{name}` is no host or group, and patterns are not supported")).into()),
        };
        context.pay(hosts.len())?;
        match term.starts_with(['!', '&']) {
            true => filters.push((term.starts_with('&'), hosts)),
            false => wanted.get_or_insert_with(IndexSet::new).extend(hosts),
        }
    }
    let all = variables.groups.get("all").filter(|_| !filters.is_empty());
    let wanted = wanted.unwrap_or_else(|| all.into_iter().flatten().collect()).into_iter();
    let kept = wanted.filter(|host| filters.iter().all(|(keeps, hosts)| hosts.contains(host) == *keeps));
    Ok(kept.map(|host| (&**host).into()).collect())
}
