//! `strftime`, `to_datetime` and `now()`. The present is when the run started, so that its plan holds.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{flag, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::time::{self, DateTime, Fields};
use crate::ansible::python::{Arguments, Object, numbers};

pub const FILTERS: &[(&str, Filter)] = &[("strftime", strftime), ("to_datetime", to_datetime)];

fn zoned(second: i128, is_utc: bool) -> Result<jiff::ZonedDateTime> {
    let time = i64::try_from(second).ok().and_then(|second| Timestamp::from_second(second).ok());
    Ok(time.ok_or_else(time::out_of_range)?.to_zoned_datetime(if is_utc { TimeZone::UTC } else { TimeZone::system() }))
}

fn strftime(context: &Context, format: Object, arguments: Arguments) -> Result<Object> {
    let ([], [second, is_utc]) = arguments.bind([], ["second", "utc"])?;
    let second = match given(second) {
        Some(second) => {
            numbers::truncated(numbers::to_float(&second)?.ok_or_else(|| Error::new("`second` is no number"))?.floor())?
        }
        None => context.controller().started.into(),
    };
    let is_utc = flag(is_utc, false)?;
    let time = zoned(second, is_utc)?;
    let name = if is_utc { "GMT".to_owned() } else { time.strftime("%Z").to_string() };
    let fields = Fields { time: time.datetime(), zone: Some((time.offset().seconds(), name)), has_fraction: false };
    fields.format(context, format.as_str()?).map(Object::from)
}

fn to_datetime(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [format]) = arguments.bind([], ["format"])?;
    context.pay(500)?;
    time::parse(input.as_str()?, format.as_ref().map_or(Ok("%Y-%m-%d %H:%M:%S"), Object::as_str)?).map(Object::foreign)
}

pub fn now(context: &Context, arguments: Arguments) -> Result<Object> {
    let ([], [is_utc, format]) = arguments.bind([], ["utc", "fmt"])?;
    let time = zoned(context.controller().started.into(), flag(is_utc, false)?)?;
    // Python prints no fraction that is 0, and templates that parse the text count on one.
    let time = DateTime::naive(time.datetime()).plus(1)?;
    match format {
        Some(format) if format.is_true()? => time.fields().format(context, format.as_str()?).map(Object::from),
        _ => Ok(Object::foreign(time)),
    }
}
