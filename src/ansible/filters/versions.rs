//! The `version` test.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::Test;
use super::given::{flag, text_or, unless_none};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object};
use crate::lua::helpers::version::satisfies;

pub const TESTS: &[(&str, Test)] = &[("version", version), ("version_compare", version)];

/// In ascending order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    /// How many digits it has, and those, so that it may have any size.
    Number(usize, &'a str),
    Word(&'a str),
    /// Stands in the place of a pre-release's parts.
    Release,
}

impl<'a> Part<'a> {
    fn of(text: &'a str) -> Self {
        let digits = text.trim_start_matches('0');
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            Self::Number(digits.len(), digits)
        } else {
            Self::Word(text)
        }
    }
}

fn version(_: &Context, own: Object, arguments: Arguments) -> Result<bool> {
    let ([other], [operator, strict, kind]) = arguments.bind(["version"], ["operator", "strict", "version_type"])?;
    let (strict, kind) = (unless_none(strict), unless_none(kind));
    if strict.is_some() && kind.is_some() {
        return Err(Error::new("it takes `strict` or `version_type`, not both"));
    } else if !own.is_true()? || !other.is_true()? {
        return Err(Error::new("a version cannot be empty, none or the number 0"));
    }
    let (own, other) = (own.text()?, other.text()?);
    let kind = text_or(&kind, if flag(strict)? { "strict" } else { "loose" })?;
    let order = match kind {
        "loose" | "" => Some(compare_loosely(&own, &other)?),
        "strict" => compare(strict_parts(&own), strict_parts(&other)),
        "semver" | "semantic" => compare(semantic_parts(&own), semantic_parts(&other)),
        "pep440" => compare(own.parse::<uv_pep440::Version>().ok(), other.parse().ok()),
        _ => return Err(Error::new("`version_type` is one of loose, strict, semver, semantic and pep440")),
    };
    let order = order.ok_or_else(|| Error::new(format!("one of the two is no version of the type `{kind}`")))?;
    satisfies(order, text_or(&operator, "eq")?)
        .ok_or_else(|| Error::new("its operator is one of <, <=, ==, !=, >= and >"))
}

fn compare<T: Ord>(one: Option<T>, other: Option<T>) -> Option<Ordering> {
    Some(one?.cmp(&other?))
}

/// Runs of digits, of small letters, and of anything else but dots.
fn loose_parts(text: &str) -> impl Iterator<Item = Part<'_>> {
    static RUN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[0-9]+|[a-z]+|[^0-9a-z.]+").ok());
    RUN.iter().flat_map(move |run| run.find_iter(text)).map(|run| Part::of(run.as_str()))
}

fn compare_loosely(one: &str, other: &str) -> Result<Ordering> {
    match loose_parts(one).zip(loose_parts(other)).find(|(one, other)| one != other) {
        Some((Part::Number(..), Part::Word(_)) | (Part::Word(_), Part::Number(..))) => {
            Err(Error::new("these versions cannot be compared: one has a number where the other has text"))
        }
        _ => Ok(loose_parts(one).cmp(loose_parts(other))),
    }
}

/// Such as `1.2`, `1.2.3` and `1.2b1`.
fn strict_parts(text: &str) -> Option<Vec<Part<'_>>> {
    static FORM: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^([0-9]+)\.([0-9]+)(?:\.([0-9]+))?(?:([ab])([0-9]+))?\n?$").ok());
    let found = FORM.as_ref()?.captures(text)?;
    let part = |group| found.get(group).map(|it| Part::of(it.as_str()));
    Some(vec![
        part(1)?,
        part(2)?,
        part(3).unwrap_or(Part::of("0")),
        part(4).unwrap_or(Part::Release),
        part(5).unwrap_or(Part::Release),
    ])
}

fn semantic_parts(text: &str) -> Option<Vec<Part<'_>>> {
    let text = text.strip_suffix('\n').unwrap_or(text);
    let (text, build) = text.split_once('+').unwrap_or((text, "0"));
    let (release, early) = text.split_once('-').map_or((text, None), |(release, early)| (release, Some(early)));
    let is_identifier =
        |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let part = |written| match Part::of(written) {
        Part::Number(..) if written.len() > 1 && written.starts_with('0') => None,
        part => is_identifier(written).then_some(part),
    };
    let mut parts = release.split('.').map(part).collect::<Option<Vec<_>>>()?;
    if !matches!(parts[..], [Part::Number(..), Part::Number(..), Part::Number(..)])
        || !build.split('.').all(is_identifier)
    {
        return None;
    }
    parts.extend(early.map_or(Some(vec![Part::Release]), |early| early.split('.').map(part).collect())?);
    Some(parts)
}
