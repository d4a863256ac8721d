//! Filters and tests, by name.

mod comments;
mod controller;
mod formats;
mod given;
mod jinja;
mod json_query;
mod maths;
mod network;
mod paths;
mod patterns;
mod random;
mod reshaping;
mod results;
mod sets;
mod truth;
mod tuples;
mod undefined;
mod urls;
mod vault;
mod versions;
mod words;

use super::context::Context;
use super::error::{Error, Result};
use super::python::{Arguments, Object};
use super::secrecy;
use crate::text::suggestion;

pub use formats::time::now;

pub type Filter = fn(&Context, Object, Arguments) -> Result<Object>;
pub type Test = fn(&Context, Object, Arguments) -> Result<bool>;

/// Each list, with the collections whose names may stand before its own.
type Listed<T> = &'static [(&'static [&'static str], &'static [(&'static str, T)])];

const BUILTIN: &[&str] = &["ansible.builtin", "ansible.legacy"];

const FILTERS: Listed<Filter> = &[
    (BUILTIN, formats::base64::FILTERS),
    (BUILTIN, formats::digests::FILTERS),
    (BUILTIN, formats::json::FILTERS),
    (BUILTIN, formats::passwords::FILTERS),
    (BUILTIN, formats::time::FILTERS),
    (BUILTIN, formats::yaml::FILTERS),
    (BUILTIN, random::FILTERS),
    (json_query::COLLECTIONS, json_query::FILTERS),
    (network::COLLECTIONS, network::FILTERS),
    (BUILTIN, jinja::html::FILTERS),
    (BUILTIN, jinja::lists::FILTERS),
    (BUILTIN, jinja::numbers::FILTERS),
    (BUILTIN, jinja::ordering::FILTERS),
    (BUILTIN, jinja::selection::FILTERS),
    (BUILTIN, jinja::text::FILTERS),
    (BUILTIN, comments::FILTERS),
    (BUILTIN, controller::FILTERS),
    (BUILTIN, maths::FILTERS),
    (BUILTIN, paths::FILTERS),
    (BUILTIN, patterns::FILTERS),
    (BUILTIN, reshaping::FILTERS),
    (BUILTIN, sets::FILTERS),
    (BUILTIN, truth::FILTERS),
    (BUILTIN, tuples::FILTERS),
    (BUILTIN, urls::FILTERS),
    (BUILTIN, words::FILTERS),
    (BUILTIN, undefined::FILTERS),
    (BUILTIN, vault::FILTERS),
    //
];
const TESTS: Listed<Test> = &[
    (BUILTIN, jinja::tests::TESTS),
    (BUILTIN, controller::TESTS),
    (BUILTIN, patterns::TESTS),
    (BUILTIN, results::TESTS),
    (BUILTIN, sets::TESTS),
    (BUILTIN, truth::TESTS),
    (BUILTIN, urls::TESTS),
    (BUILTIN, versions::TESTS),
    (BUILTIN, undefined::TESTS),
    (BUILTIN, vault::TESTS),
    //
];

/// These get an undefined input or argument. Any other gives it back without being called.
const TAKE_UNDEFINED: &[&str] = &["d", "default", "defined", "mandatory", "ternary", "type_debug", "undefined"];

/// With its short name.
fn find<T: Copy>(listed: Listed<T>, noun: &str, name: &str) -> Result<(&'static str, T)> {
    let (collection, short) =
        name.rsplit_once('.').map_or((None, name), |(collection, short)| (Some(collection), short));
    let lists = listed.iter().filter(|(collections, _)| collection.is_none_or(|it| collections.contains(&it)));
    let found = lists.flat_map(|(_, list)| *list).find(|(known, _)| *known == short).copied();
    found.ok_or_else(|| {
        let near = suggestion(short, listed.iter().flat_map(|(_, list)| *list).map(|(known, _)| known));
        Error::new(format!("there is no {noun} `{name}`{near}"))
    })
}

pub fn names(of_tests: bool) -> Vec<&'static str> {
    fn of<T>(listed: Listed<T>) -> Vec<&'static str> {
        listed.iter().flat_map(|(_, list)| *list).map(|(name, _)| *name).collect()
    }
    if of_tests { of(TESTS) } else { of(FILTERS) }
}

pub fn check_name(name: &str, is_test: bool) -> Result<()> {
    if is_test { find(TESTS, "test", name).map(drop) } else { find(FILTERS, "filter", name).map(drop) }
}

pub fn apply(context: &Context, name: &str, input: Object, arguments: Arguments) -> Result<Object> {
    let (name, filter) = find(FILTERS, "filter", name)?;
    run(context, name, input, arguments, |input, arguments| {
        secrecy::deriving(context, input, arguments, |input, arguments| filter(context, input, arguments))
    })
}

/// True, false or undefined.
pub fn test(context: &Context, name: &str, input: Object, arguments: Arguments) -> Result<Object> {
    let (name, test) = find(TESTS, "test", name)?;
    run(context, name, input, arguments, |input, arguments| test(context, input, arguments).map(Object::Bool))
}

fn run(
    context: &Context,
    name: &str,
    input: Object,
    arguments: Arguments,
    plugin: impl FnOnce(Object, Arguments) -> Result<Object>,
) -> Result<Object> {
    let _level = context.descend()?;
    let undefined = [&input].into_iter().chain(arguments.all()).find(|given| given.defined().is_err());
    if let Some(undefined) = undefined.filter(|_| !TAKE_UNDEFINED.contains(&name)) {
        return Ok(undefined.clone());
    }
    context.pay_to_read(&input)?;
    context.paid_for(passing_undefined(plugin(input, arguments).map_err(|error| error.of(name)))?)
}

/// A call that has used something undefined is itself undefined, so that a `default` after it applies.
pub fn passing_undefined(result: Result<Object>) -> Result<Object> {
    result.or_else(|error| if error.is_undefined { Ok(Object::Undefined(error)) } else { Err(error) })
}
