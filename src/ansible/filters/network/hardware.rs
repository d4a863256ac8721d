//! MAC addresses of 48 bits.

use super::query;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};

fn parse(text: &str) -> Option<u64> {
    let separator = text.chars().find(|letter| ":-.".contains(*letter)).unwrap_or(':');
    let groups = Vec::from_iter(text.split(separator));
    let (shortest, longest) = match (groups.len(), separator) {
        (6, ':' | '-') => (1, 2),
        (3, _) => (1, 4),
        (2, ':' | '-') => (5, 6),
        (1, _) => (11, 12),
        _ => return None,
    };
    groups.into_iter().try_fold(0, |sum, group| {
        let fits = (shortest..=longest).contains(&group.len()) && !group.starts_with('+');
        Some(sum << (4 * longest) | u64::from_str_radix(group, 16).ok().filter(|_| fits)?)
    })
}

pub fn hwaddr(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let (query, text) = (query(arguments)?, input.as_str()?);
    let Some(number) = parse(text) else {
        let digits = text.replace([':', '-', '.'], "");
        let may_be_other_form = !digits.is_empty()
            && digits.trim().bytes().all(|digit| digit.is_ascii_hexdigit())
            && (text.trim().parse::<u64>().is_ok() || digits.len() == 16 || text.split([':', '-']).count() == 8);
        return match &*query {
            _ if may_be_other_form => Err(Error::new("addresses of 64 bits and plain numbers are not supported")),
            "" | "bool" => Ok(Object::None),
            _ => Err(Error::new("this is no MAC address")),
        };
    };
    let grouped = |digits: usize, width: usize, separator: &str| {
        let group = |place: usize| format!("{:0width$x}", number >> (4 * place) & ((1 << (4 * digits)) - 1));
        Vec::from_iter((0..12).step_by(digits).rev().map(group)).join(separator)
    };
    Ok(match &*query {
        "" => input.clone(),
        "bool" => true.into(),
        "int" => Object::Int(number.into()),
        "bare" => format!("{number:012X}").into(),
        "cisco" => grouped(4, 4, ".").into(),
        "eui48" | "win" => grouped(2, 2, "-").to_uppercase().into(),
        "linux" => grouped(2, 2, ":").into(),
        "unix" => grouped(2, 1, ":").into(),
        "pgsql" | "postgresql" | "psql" => grouped(6, 6, ":").into(),
        _ => return Err(Error::new("this query is not supported")),
    })
}
