//! Logarithms, powers and sizes in bytes.

use super::Filter;
use super::given::{flag, unless_none};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};

pub const FILTERS: &[(&str, Filter)] = &[
    ("log", log),
    ("pow", |_, base, arguments| real(base.as_float()?.powf(arguments.bind(["y"], [])?.0[0].as_float()?))),
    ("root", root),
    ("human_readable", human_readable),
    ("human_to_bytes", human_to_bytes),
];

/// Each is 1024 times the one before. `zeta` is how Ansible spells it.
const UNITS: [(&str, &str); 9] = [
    ("B", ""),
    ("K", "kilo"),
    ("M", "mega"),
    ("G", "giga"),
    ("T", "tera"),
    ("P", "peta"),
    ("E", "exa"),
    ("Z", "zeta"),
    ("Y", "yotta"),
];

fn real(number: f64) -> Result<Object> {
    if number.is_finite() { Ok(Object::Float(number)) } else { Err(Error::new("this gives no real number")) }
}

fn log(_: &Context, number: Object, arguments: Arguments) -> Result<Object> {
    let (([], [base]), number) = (arguments.bind([], ["base"])?, number.as_float()?);
    real(match base.map(|base| base.as_float()).transpose()? {
        None => number.ln(),
        Some(10.0) => number.log10(),
        Some(0.0) => f64::NAN,
        Some(base) => number.ln() / base.ln(),
    })
}

fn root(_: &Context, number: Object, arguments: Arguments) -> Result<Object> {
    let (([], [degree]), number) = (arguments.bind([], ["base"])?, number.as_float()?);
    real(match degree {
        Some(Object::Str(text)) => match text.trim().parse::<f64>() {
            Ok(degree) if degree != 0.0 => number.powf(degree.recip()),
            _ => f64::NAN,
        },
        _ => match degree.map_or(Ok(2.0), |degree| degree.as_float())? {
            2.0 => number.sqrt(),
            0.0 => f64::NAN,
            degree => number.powf(degree.recip()),
        },
    })
}

fn unit_named(letter: &str) -> Option<usize> {
    UNITS.iter().position(|(known, _)| known.eq_ignore_ascii_case(letter))
}

fn size_of_unit(unit: usize) -> f64 {
    (1u128 << (10 * unit)) as f64
}

fn human_readable(_: &Context, size: Object, arguments: Arguments) -> Result<Object> {
    let (([], [is_bits, unit]), size) = (arguments.bind([], ["isbits", "unit"])?, real(size.as_float()?)?.as_float()?);
    let unit = match unless_none(unit) {
        Some(unit) => unit_named(unit.as_str()?),
        None => (0..UNITS.len()).rfind(|unit| size >= size_of_unit(*unit)),
    };
    let (unit, is_bits) = (unit.unwrap_or(0), flag(is_bits)?);
    let name = match unit {
        0 => if is_bits { "bits" } else { "Bytes" }.to_owned(),
        _ => [UNITS[unit].0, if is_bits { "b" } else { "B" }].concat(),
    };
    Ok(format!("{:.2} {name}", size / size_of_unit(unit)).into())
}

fn human_to_bytes(_: &Context, size: Object, arguments: Arguments) -> Result<Object> {
    let (([], [default_unit, is_bits]), size) = (arguments.bind([], ["default_unit", "isbits"])?, size.text()?);
    let (symbol, word) = if flag(is_bits)? { ("b", "bit") } else { ("B", "byte") };
    let no_size = || Error::new(format!("this needs a size such as 10, 1.5G or `2 M{symbol}`"));
    let (digits, name) = size.split_at(size.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(size.len()));
    let number = digits.parse::<f64>().ok().filter(|_| !digits.ends_with('.')).ok_or_else(no_size)?;
    let default_unit = unless_none(default_unit).unwrap_or("B".into());
    let name = if name.trim().is_empty() { default_unit.as_str()? } else { name.trim() };
    let first = name.get(..1).and_then(unit_named).filter(|unit| {
        let (letter, prefix) = UNITS[*unit];
        name.len() == 1
            || *unit > 0 && name == [letter, symbol].concat()
            || name.eq_ignore_ascii_case(&[prefix, word].concat())
    });
    let bytes = (number * size_of_unit(first.ok_or_else(no_size)?)).round_ties_even();
    if bytes < i128::MAX as f64 { Ok(Object::Int(bytes as i128)) } else { Err(Error::new("this size is too large")) }
}
