//! The filters and tests that ask what a value is, or whether it is true.

use super::given::{flag, unless_none};
use super::{Filter, Test};
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::python::{Arguments, Object, operators};

pub const FILTERS: &[(&str, Filter)] = &[
    ("bool", to_bool),
    ("ternary", ternary),
    ("type_debug", |_, value, arguments| arguments.none().map(|()| value.class().into())),
];

pub const TESTS: &[(&str, Test)] = &[
    ("truthy", truthy),
    ("falsy", |context, value, arguments| Ok(!truthy(context, value, arguments)?)),
    ("any", |_, list, arguments| arguments.none().and_then(|()| has_item_that_is(true, &list))),
    ("all", |_, list, arguments| arguments.none().and_then(|()| Ok(!has_item_that_is(false, &list)?))),
    ("contains", |_, list, arguments| operators::contains(&list, &arguments.bind(["value"], [])?.0[0])),
    ("nan", is_nan),
    ("isnan", is_nan),
];

fn to_bool(_: &Context, value: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    Ok(Object::Bool(match value.as_str() {
        Ok(text) => matches!(&*text.to_lowercase(), "true" | "yes" | "on" | "1"),
        Err(_) => operators::equal(&value, &Object::Int(1)).unwrap_or(false),
    }))
}

fn ternary(_: &Context, value: Object, arguments: Arguments) -> Result<Object> {
    let ([if_true, if_false], [if_none]) = arguments.bind(["true_val", "false_val"], ["none_val"])?;
    Ok(match unless_none(if_none) {
        Some(if_none) if value.is_none() => if_none,
        _ if value.is_true()? => if_true,
        _ => if_false,
    })
}

fn truthy(_: &Context, value: Object, arguments: Arguments) -> Result<bool> {
    let ([], [converts]) = arguments.bind([], ["convert_bool"])?;
    let says_no = |text: &str| matches!(text.to_lowercase().trim(), "n" | "no" | "off" | "0" | "false" | "f");
    Ok(value.is_true()? && !(flag(converts)? && value.as_str().is_ok_and(says_no)))
}

fn has_item_that_is(truth: bool, list: &Object) -> Result<bool> {
    for item in list.items()? {
        if item.is_true()? == truth {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_nan(_: &Context, value: Object, arguments: Arguments) -> Result<bool> {
    arguments.none().map(|()| value.as_float().is_ok_and(f64::is_nan))
}
