//! The tests of a task's result.

use super::Test;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};

pub const TESTS: &[(&str, Test)] = &[
    ("failed", FAILED),
    ("failure", FAILED),
    ("succeeded", SUCCEEDED),
    ("success", SUCCEEDED),
    ("successful", SUCCEEDED),
    ("changed", changed),
    ("change", changed),
    ("skipped", SKIPPED),
    ("skip", SKIPPED),
    ("unreachable", |_, result, arguments| is_set(&result, arguments, "unreachable")),
    ("reachable", |_, result, arguments| Ok(!is_set(&result, arguments, "unreachable")?)),
    // A task that did not run in the background has neither.
    ("started", |_, result, arguments| arguments.none().and_then(|()| Ok(field(&result, "started")?.unwrap_or(true)))),
    ("finished", |_, result, arguments| {
        arguments.none().and_then(|()| Ok(field(&result, "finished")?.unwrap_or(true)))
    }),
    ("timedout", |_, result, arguments| {
        Ok(is_set(&result, arguments, "timedout")? && field(&result.get(&"timedout".into()), "period")? == Some(true))
    }),
];

const FAILED: Test = |_, result, arguments| is_set(&result, arguments, "failed");
const SUCCEEDED: Test = |_, result, arguments| Ok(!is_set(&result, arguments, "failed")?);
const SKIPPED: Test = |_, result, arguments| is_set(&result, arguments, "skipped");

fn field(result: &Object, name: &str) -> Result<Option<bool>> {
    result.as_dict()?.get(&name.into()).map(|value| value.is_true()).transpose()
}

fn is_set(result: &Object, arguments: Arguments, name: &str) -> Result<bool> {
    arguments.none()?;
    Ok(field(result, name)? == Some(true))
}

/// A loop's result that does not say has changed if one of its `results` has.
fn changed(_: &Context, result: Object, arguments: Arguments) -> Result<bool> {
    arguments.none()?;
    if let Some(has_changed) = field(&result, "changed")? {
        return Ok(has_changed);
    }
    let Some(Object::List(results)) = result.as_dict()?.get(&"results".into()) else { return Ok(false) };
    if results.get(0).ok_or_else(|| Error::new("its `results` are empty"))?.defined()?.as_dict().is_err() {
        return Ok(false);
    }
    results.items().iter().try_fold(false, |has_changed, item| Ok(has_changed || field(item, "changed")? == Some(true)))
}
