//! The type of an unquoted YAML scalar.

use crate::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    /// YAML 1.1 as Ansible reads it: `0644` is 420, `1:30` is 90, and the last of two equal keys wins.
    Ansible,
    /// As `--data` has it: a number that would not print as it was written, such as `0644` or `1.10`, is text.
    Data,
}

pub fn resolve(text: &str, typing: Typing) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Value::Bool(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Value::Bool(false),
        _ if typing == Typing::Data => exact_number(text).unwrap_or_else(|| text.into()),
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

fn exact_number(text: &str) -> Option<Value> {
    let whole = text.parse::<i64>().ok().filter(|number| number.to_string() == text);
    let fraction = || text.parse::<f64>().ok().filter(|number| number.is_finite() && format!("{number:?}") == text);
    whole.map(Value::Int).or_else(|| fraction().map(Value::Float))
}

fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let sign: i8 = if text.starts_with('-') { -1 } else { 1 };
    let is_bare_fraction = text.strip_prefix('.').is_some_and(starts_with_digit);
    match unsigned {
        ".inf" | ".Inf" | ".INF" => Some(Value::Float(f64::INFINITY * f64::from(sign))),
        ".nan" | ".NaN" | ".NAN" if unsigned == text => Some(Value::Float(f64::NAN)),
        _ if !starts_with_digit(unsigned) && !is_bare_fraction => None,
        _ if unsigned.contains('.') => {
            float(&unsigned.replace('_', "")).map(|size| Value::Float(size * f64::from(sign)))
        }
        _ => integer(&unsigned.replace('_', "")).map(|size| Value::Int(size * i64::from(sign))),
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

fn integer(digits: &str) -> Option<i64> {
    match digits.split_at_checked(2) {
        _ if digits.contains(['+', '-']) => None,
        Some(("0x", hexadecimal)) => i64::from_str_radix(hexadecimal, 16).ok(),
        Some(("0b", binary)) => i64::from_str_radix(binary, 2).ok(),
        _ if digits.starts_with('0') => i64::from_str_radix(digits, 8).ok(),
        _ => base_sixty(digits),
    }
}

/// Plain decimal digits are the case of one place.
fn base_sixty(digits: &str) -> Option<i64> {
    let mut places = digits.split(':');
    let first = places.next()?.parse().ok()?;
    places.try_fold(first, |total: i64, place| {
        let place = place.parse().ok().filter(|number| (0..60).contains(number) && place.len() <= 2)?;
        total.checked_mul(60)?.checked_add(place)
    })
}

fn float(digits: &str) -> Option<f64> {
    let (whole, fraction) = digits.split_once('.')?;
    if whole.contains(':') {
        let is_plain = !whole.contains(['+', '-']) && fraction.bytes().all(|digit| digit.is_ascii_digit());
        return format!("{}.{fraction}", base_sixty(whole).filter(|_| is_plain)?).parse().ok();
    }
    let has_signed_exponent = fraction.split_once(['e', 'E']).is_none_or(|(_, power)| power.starts_with(['+', '-']));
    digits.parse().ok().filter(|_| has_signed_exponent)
}
