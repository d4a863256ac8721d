//! The filters and tests that ask whether something is defined.

use super::{Filter, Test};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};

pub const FILTERS: &[(&str, Filter)] = &[("default", default), ("d", default), ("mandatory", mandatory)];

pub const TESTS: &[(&str, Test)] = &[
    ("defined", |_, value, arguments| arguments.none().and_then(|()| is_defined(&value))),
    ("undefined", |_, value, arguments| arguments.none().and_then(|()| Ok(!is_defined(&value)?))),
];

/// A value that could not be read for another reason, such as a closed vault, must not pass for unset.
fn is_defined(value: &Object) -> Result<bool> {
    match value {
        Object::Undefined(error) if !error.is_undefined => Err(error.clone()),
        _ => Ok(value.defined().is_ok()),
    }
}

fn default(_: &Context, value: Object, arguments: Arguments) -> Result<Object> {
    let ([], [default, also_if_false]) = arguments.bind([], ["default_value", "boolean"])?;
    let is_kept =
        is_defined(&value)? && (!also_if_false.map_or(Ok(false), |flag| flag.is_true())? || value.is_true()?);
    Ok(if is_kept { value } else { default.unwrap_or("".into()) })
}

fn mandatory(_: &Context, value: Object, arguments: Arguments) -> Result<Object> {
    let ([], [message]) = arguments.bind([], ["msg"])?;
    match (is_defined(&value)?, message.filter(|message| !message.is_none())) {
        (true, _) => Ok(value),
        (false, Some(message)) => Err(Error::new(&*message.text()?)),
        (false, None) => {
            Err(Error::new(value.defined().err().map_or("this is not defined".into(), |why| why.to_string())))
        }
    }
}
