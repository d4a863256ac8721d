//! The filters that give or take a number.

use super::flag;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::{Arguments, Object, numbers, operators};

pub const FILTERS: &[(&str, Filter)] =
    &[("abs", abs), ("filesizeformat", filesizeformat), ("float", float), ("int", int), ("round", round)];

fn abs(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    match input.as_int() {
        Ok(number) => number.checked_abs().map(Object::Int).ok_or_else(operators::too_large),
        Err(_) => Ok(Object::Float(input.as_float()?.abs())),
    }
}

fn float(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [default]) = arguments.bind([], ["default"])?;
    Ok(numbers::to_float(&input)?.map(Object::Float).or(default).unwrap_or(Object::Float(0.0)))
}

fn int(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [default, base]) = arguments.bind([], ["default", "base"])?;
    let whole = match &input {
        Object::Float(number) if !number.is_nan() => Some(numbers::truncated(*number)?),
        // With a base that is no number, text is still read as a float.
        _ if let Ok(text) = input.as_str() => numbers::parse_int(text, base.map_or(10, |it| it.as_int().unwrap_or(1)))?,
        _ => input.as_int().ok(),
    };
    let whole = match whole {
        None => numbers::to_float(&input)?.filter(|number| number.is_finite()).map(numbers::truncated).transpose()?,
        whole => whole,
    };
    Ok(whole.map(Object::Int).or(default).unwrap_or(Object::Int(0)))
}

fn round(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [digits, method]) = arguments.bind([], ["precision", "method"])?;
    let digits = digits.unwrap_or(Object::Int(0));
    let to_whole = match method.as_ref().map_or(Ok("common"), Object::as_str)? {
        "common" => return numbers::round(&input, (!digits.is_none()).then(|| digits.as_int()).transpose()?),
        "ceil" => f64::ceil,
        "floor" => f64::floor,
        _ => return Err(Error::new("`method` is `common`, `ceil` or `floor`")),
    };
    input.as_float()?;
    let scale = operators::arithmetic("**", &Object::Int(10), &digits)?;
    let scaled = match operators::arithmetic("*", &input, &scale)? {
        Object::Float(number) => Object::Int(numbers::truncated(to_whole(number))?),
        whole => whole,
    };
    operators::arithmetic("/", &scaled, &scale)
}

fn filesizeformat(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [is_binary]) = arguments.bind([], ["binary"])?;
    let bytes = numbers::to_float(&input)?.ok_or_else(|| input.not_a("a number"))?;
    let (base, letters, ending) =
        if flag(is_binary, false)? { (1024_u128, "KMGTPEZY", "iB") } else { (1000, "kMGTPEZY", "B") };
    let whole = numbers::truncated(bytes)?;
    if bytes < base as f64 {
        return Ok(if bytes == 1.0 { "1 Byte".into() } else { format!("{whole} Bytes").into() });
    }
    let place = (whole.unsigned_abs().ilog(base) as usize).min(letters.len()) - 1;
    let size = base as f64 * bytes / base.pow(place as u32 + 2) as f64;
    Ok(format!("{size:.1} {}{ending}", &letters[place..=place]).into())
}
