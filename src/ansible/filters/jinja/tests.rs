//! Jinja's own tests.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::{self, Test};
use crate::ansible::python::classes::Markup;
use crate::ansible::python::{Arguments, Object, operators, strings};

pub const TESTS: &[(&str, Test)] = &[
    ("==", EQUAL),
    ("eq", EQUAL),
    ("equalto", EQUAL),
    ("!=", UNEQUAL),
    ("ne", UNEQUAL),
    ("<", LESS),
    ("lt", LESS),
    ("lessthan", LESS),
    ("<=", AT_MOST),
    ("le", AT_MOST),
    (">", GREATER),
    ("gt", GREATER),
    ("greaterthan", GREATER),
    (">=", AT_LEAST),
    ("ge", AT_LEAST),
    ("boolean", |_, value, arguments| plain(arguments, matches!(value, Object::Bool(_)))),
    ("callable", |_, value, arguments| plain(arguments, CALLABLE.contains(&value.class()))),
    ("divisibleby", |_, value, arguments| leaves(&value, &only(arguments, "num")?, 0)),
    ("escaped", |_, value, arguments| plain(arguments, value.downcast::<Markup>().is_some())),
    ("even", |_, value, arguments| plain(arguments, leaves(&value, &Object::Int(2), 0)?)),
    ("false", |_, value, arguments| plain(arguments, matches!(value, Object::Bool(false)))),
    ("filter", |_, value, arguments| plain(arguments, filters::check_name(value.as_str()?, false).is_ok())),
    ("float", |_, value, arguments| plain(arguments, matches!(value, Object::Float(_)))),
    ("in", |_, value, arguments| operators::contains(&only(arguments, "seq")?, &value)),
    ("integer", |_, value, arguments| plain(arguments, matches!(value, Object::Int(_)))),
    ("iterable", |_, value, arguments| plain(arguments, value.len().is_ok() || value.class() == "LoopContext")),
    ("lower", |_, value, arguments| plain(arguments, strings::has_only(&value.text()?, char::is_lowercase))),
    ("mapping", |_, value, arguments| plain(arguments, value.as_dict().is_ok())),
    ("none", |_, value, arguments| plain(arguments, value.is_none())),
    ("number", |_, value, arguments| plain(arguments, value.as_float().is_ok())),
    ("odd", |_, value, arguments| plain(arguments, leaves(&value, &Object::Int(2), 1)?)),
    ("sameas", sameas),
    ("sequence", |_, value, arguments| plain(arguments, value.len().is_ok())),
    ("string", |_, value, arguments| plain(arguments, value.as_str().is_ok())),
    ("test", |_, value, arguments| plain(arguments, filters::check_name(value.as_str()?, true).is_ok())),
    ("true", |_, value, arguments| plain(arguments, matches!(value, Object::Bool(true)))),
    ("upper", |_, value, arguments| plain(arguments, strings::has_only(&value.text()?, char::is_uppercase))),
];

const EQUAL: Test = |_, value, arguments| operators::equal(&value, &only(arguments, "other")?);
const UNEQUAL: Test = |context, value, arguments| EQUAL(context, value, arguments).map(|is_equal| !is_equal);
const LESS: Test = |_, value, arguments| is_ordered(&value, arguments, Ordering::is_lt);
const AT_MOST: Test = |_, value, arguments| is_ordered(&value, arguments, Ordering::is_le);
const GREATER: Test = |_, value, arguments| is_ordered(&value, arguments, Ordering::is_gt);
const AT_LEAST: Test = |_, value, arguments| is_ordered(&value, arguments, Ordering::is_ge);

const CALLABLE: &[&str] = &["function", "method", "Joiner", "LoopContext", "Macro"];

/// For a test without arguments.
fn plain(arguments: Arguments, verdict: bool) -> Result<bool> {
    arguments.none().map(|()| verdict)
}

fn only(arguments: Arguments, name: &str) -> Result<Object> {
    arguments.bind([name], []).map(|([argument], [])| argument)
}

fn is_ordered(value: &Object, arguments: Arguments, is_wanted: fn(Ordering) -> bool) -> Result<bool> {
    Ok(operators::compare(value, &only(arguments, "other")?)?.is_some_and(is_wanted))
}

fn leaves(value: &Object, divisor: &Object, remainder: i128) -> Result<bool> {
    value.as_float()?;
    operators::equal(&operators::arithmetic("%", value, divisor)?, &Object::Int(remainder))
}

fn sameas(_: &Context, value: Object, arguments: Arguments) -> Result<bool> {
    match (&value, &only(arguments, "other")?) {
        (Object::List(one), Object::List(other)) => Ok(one.is(other)),
        (Object::Dict(one), Object::Dict(other)) => Ok(one.is(other)),
        (Object::Foreign(one), Object::Foreign(other)) => Ok(Rc::ptr_eq(one, other)),
        (one, other) if one.class() != other.class() || !operators::equal(one, other)? => Ok(false),
        (Object::None | Object::Omit | Object::Bool(_), _) => Ok(true),
        _ => Err(Error::new("whether equal texts or numbers are one object is Python's own affair; use `==`")),
    }
}
