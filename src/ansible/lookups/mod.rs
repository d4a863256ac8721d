//! `lookup` and `query`.

mod files;
mod loops;
mod options;
mod password;
mod programs;
mod tables;
mod variables;

use super::context::Context;
use super::error::{Error, Result};
use super::filters;
use super::python::{Arguments, Object, check_size};
use crate::text::suggestion;
pub use files::search;
use options::Options;

type Lookup = fn(&Context, &[Object], Options) -> Found;
type Found<T = Vec<Object>> = std::result::Result<T, Failure>;

enum Failure {
    /// Ansible fails here too, as for a missing file, so `errors='ignore'` applies.
    Ignorable(String),
    /// Such as an option that is not supported, or a closed vault. Ansible may have had a value.
    Other(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

fn fail<T>(why: impl Into<String>) -> Found<T> {
    Err(Failure::Ignorable(why.into()))
}

const LOOKUPS: &[(&str, Lookup)] = &[
    ("csvfile", tables::csvfile),
    ("dict", loops::dict),
    ("env", variables::env),
    ("file", files::file),
    ("fileglob", files::fileglob),
    ("first_found", files::first_found),
    ("flattened", loops::flattened),
    ("indexed_items", loops::indexed_items),
    ("ini", tables::ini),
    ("inventory_hostnames", variables::inventory_hostnames),
    ("items", loops::items),
    ("lines", programs::lines),
    ("list", loops::list),
    ("nested", loops::nested),
    ("password", password::password),
    ("pipe", programs::pipe),
    ("random_choice", loops::random_choice),
    ("sequence", loops::sequence),
    ("subelements", loops::subelements),
    ("template", files::template),
    ("together", loops::together),
    ("unvault", files::unvault),
    ("varnames", variables::varnames),
    ("vars", variables::vars),
];

fn find(name: &str) -> Result<(&'static str, Lookup)> {
    let short = match name.rsplit_once('.') {
        Some(("ansible.builtin" | "ansible.legacy", short) | ("community.general", short @ "flattened")) => short,
        _ => name,
    };
    LOOKUPS.iter().find(|(known, _)| *known == short).copied().ok_or_else(|| {
        let near = suggestion(short, LOOKUPS.iter().map(|(known, _)| known));
        Error::new(format!("the lookup `{name}` is not supported{near}"))
    })
}

pub fn names() -> Vec<&'static str> {
    LOOKUPS.iter().map(|(name, _)| *name).collect()
}

pub fn check_name(name: &str) -> Result<()> {
    find(name).map(drop)
}

pub fn call(context: &Context, mut arguments: Arguments, wants_list: bool) -> Result<Object> {
    let _level = context.descend()?;
    let wants_list = arguments.take("wantlist").map_or(Ok(false), |flag| flag.is_true())? || wants_list;
    let ignores = arguments
        .take("errors")
        .map_or(Ok(false), |errors| Ok::<_, Error>(matches!(errors.as_str()?, "ignore" | "warn")))?;
    let (name, terms) = arguments.positional.split_first().ok_or_else(|| Error::new("it needs a lookup's name"))?;
    let run = || {
        let (name, lookup) = find(name.as_str()?)?;
        terms.iter().try_for_each(|term| term.defined().and_then(|term| context.pay_to_read(term)))?;
        match lookup(context, terms, Options::new(arguments.named)) {
            Ok(found) if wants_list => Ok(Object::list(found)),
            Ok(found) => as_one(found),
            Err(Failure::Ignorable(_)) if ignores => Ok(if wants_list { Object::list([]) } else { Object::None }),
            Err(Failure::Ignorable(why)) => Err(Error::new(why).of(name)),
            Err(Failure::Other(error)) => Err(error.of(name)),
        }
    };
    context.paid_for(filters::passing_undefined(run())?)
}

/// What `lookup` makes of a list: texts are joined by commas, and one other item stands alone.
fn as_one(found: Vec<Object>) -> Result<Object> {
    match (&found[..], found.iter().map(Object::as_str).collect::<Result<Vec<_>>>()) {
        ([only], _) => Ok(only.clone()),
        ([_, ..], Ok(texts)) => check_size(texts.iter().map(|text| text.len()).sum()).map(|()| texts.join(",").into()),
        _ => Ok(Object::list(found)),
    }
}

/// What `find` gives for each term, which must be text.
fn for_each<I: IntoIterator<Item = Object>>(
    context: &Context,
    terms: &[Object],
    mut find: impl FnMut(&str) -> Found<I>,
) -> Found {
    let mut found = Vec::new();
    for term in terms {
        for item in find(term.as_str()?)? {
            context.pay(1)?;
            found.push(context.paid_for(item)?);
        }
    }
    Ok(found)
}

fn text_of(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|_| Error::new("what it read is not UTF-8; upload such bytes with `files.put`"))
}
