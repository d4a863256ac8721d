//! `int()`, `float()` and `round()`.

use super::strings::is_space;
use super::{Object, operators};
use crate::ansible::error::{Error, Result};

/// Without the spaces around it.
fn number_text(text: &str) -> Result<&str> {
    let text = text.trim_matches(char::is_whitespace);
    match text.chars().any(|letter| !letter.is_ascii() && letter.is_numeric()) {
        true => Err(Error::new("digits other than 0 to 9 are not supported")),
        false => Ok(if text.contains(is_space) { "" } else { text }),
    }
}

/// `None` unless each underscore stands between digits.
fn without_underscores(text: &str, is_digit: impl Fn(char) -> bool + Copy) -> Option<String> {
    let is_between = |(at, _): (usize, &str)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(is_between).then(|| text.replace('_', ""))
}

/// `int(text, base)`, or `None` where that fails.
pub fn parse_int(text: &str, base: i128) -> Result<Option<i128>> {
    let text = number_text(text)?.to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let after = |(prefix, radix): (&str, u32)| {
        let rest = unsigned.strip_prefix(prefix).filter(|_| base == 0 || base == radix.into())?;
        Some((rest.strip_prefix('_').unwrap_or(rest), radix))
    };
    let (digits, radix) = match ([("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(after), base) {
        (Some(found), _) => found,
        (None, 0) if !unsigned.starts_with('0') || unsigned.trim_matches(['0', '_']).is_empty() => (unsigned, 10),
        (None, 2..=36) => (unsigned, base as u32),
        _ => return Ok(None),
    };
    let is_digit = |letter: char| letter.is_digit(radix);
    let digits = without_underscores(digits, is_digit).filter(|it| !it.is_empty() && it.chars().all(is_digit));
    let size = digits.map(|it| i128::from_str_radix(&it, radix).map_err(|_| operators::too_large())).transpose()?;
    Ok(size.map(|size| if text.starts_with('-') { -size } else { size }))
}

/// `float(object)`, or `None` where that fails.
pub fn to_float(object: &Object) -> Result<Option<f64>> {
    Ok(match object.as_str() {
        Ok(text) => without_underscores(number_text(text)?, |it| it.is_ascii_digit()).and_then(|it| it.parse().ok()),
        Err(_) => object.as_float().ok(),
    })
}

/// `int(number)`.
pub fn truncated(number: f64) -> Result<i128> {
    match number {
        _ if !number.is_finite() => Err(Error::new("infinity and NaN are no whole numbers")),
        _ if number.abs() >= i128::MAX as f64 => Err(operators::too_large()),
        _ => Ok(number as i128),
    }
}

/// `round(number, digits)`. A tie goes to the even side.
pub fn round(number: &Object, digits: Option<i128>) -> Result<Object> {
    /// No float has a digit that counts beyond this place.
    const LAST_PLACE: i128 = 323;
    Ok(match (number, digits) {
        (Object::Float(number), None) => Object::Int(truncated(number.round_ties_even())?),
        (Object::Float(number), Some(digits)) if !number.is_finite() || digits > LAST_PLACE => Object::Float(*number),
        (Object::Float(number), Some(digits @ 0..)) => {
            Object::Float(format!("{number:.*}", digits as usize).parse().unwrap_or(*number))
        }
        (Object::Float(number), Some(digits)) => {
            let size = round_size(truncated(*number)?.unsigned_abs(), number.fract() != 0.0, digits);
            Object::Float((size as f64).copysign(*number))
        }
        (_, Some(digits @ ..0)) => {
            let whole = number.as_int()?;
            let size = i128::try_from(round_size(whole.unsigned_abs(), false, digits));
            Object::Int(size.map_err(|_| operators::too_large())? * whole.signum())
        }
        _ => Object::Int(number.as_int().map_err(|_| number.not_a("a number"))?),
    })
}

fn round_size(whole: u128, has_fraction: bool, digits: i128) -> u128 {
    let unit = u32::try_from(digits.unsigned_abs()).ok().and_then(|power| 10_u128.checked_pow(power));
    unit.map_or(0, |unit| {
        let (units, rest) = (whole / unit, whole % unit);
        let goes_up = rest > unit / 2 || rest == unit / 2 && (has_fraction || units % 2 == 1);
        (units + u128::from(goes_up)) * unit
    })
}
