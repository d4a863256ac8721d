//! The filters and tests that take a regular expression.

use super::given::{flag, text_or};
use super::{Filter, Test};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::re::{Anchor, Flags, Groups, Replacement, Search, no_such_group};
use crate::ansible::python::{Arguments, Object, check_size, strings};

pub const FILTERS: &[(&str, Filter)] = &[
    ("regex_replace", regex_replace),
    ("regex_search", regex_search),
    ("regex_findall", regex_findall),
    ("regex_escape", regex_escape),
];

pub const TESTS: &[(&str, Test)] = &[
    ("match", |context, text, arguments| matches(context, &text, arguments, Anchor::Start)),
    ("search", |context, text, arguments| matches(context, &text, arguments, Anchor::Nowhere)),
    ("regex", regex),
];

fn flags(ignorecase: Option<Object>, multiline: Option<Object>) -> Result<Flags> {
    Ok(Flags { ignores_case: flag(ignorecase)?, is_multiline: flag(multiline)?, ..Flags::default() })
}

fn regex_replace(context: &Context, text: Object, arguments: Arguments) -> Result<Object> {
    let ([], [pattern, replacement, ignorecase, multiline, count, mandatory_count]) =
        arguments.bind([], ["pattern", "replacement", "ignorecase", "multiline", "count", "mandatory_count"])?;
    let text = text.text()?;
    let search = Search::new(text_or(&pattern, "")?, flags(ignorecase, multiline)?, Anchor::Nowhere, &text)?;
    let replacement = Replacement::parse(text_or(&replacement, "")?, &search)?;
    let most = match count {
        Some(count) if count.as_int()? != 0 => strings::size_of(&count)?,
        _ => usize::MAX,
    };
    let found = search.matches(context, most)?;
    match mandatory_count {
        Some(needed) if needed.is_true()? && needed.as_int()? != found.len() as i128 => {
            Err(Error::new(format!("it matches {} times, which is not its `mandatory_count`", found.len())))
        }
        _ => replacement.apply(context, &search, &found).map(Object::from),
    }
}

/// The match, or a list of the groups that are named after the pattern.
fn regex_search(context: &Context, text: Object, mut arguments: Arguments) -> Result<Object> {
    let flags = flags(arguments.take("ignorecase"), arguments.take("multiline"))?;
    let wanted = arguments.positional.split_off(arguments.positional.len().min(1));
    let (([pattern], []), text) = (arguments.bind(["regex"], [])?, text.text()?);
    let search = Search::new(pattern.as_str()?, flags, Anchor::Nowhere, &text)?;
    let numbers = wanted.iter().map(|group| group_number(group, &search)).collect::<Result<Vec<_>>>()?;
    let Some(groups) = search.first(context)? else { return Ok(Object::None) };
    let group = |number: Option<usize>| {
        let group = search.group(&groups, number.ok_or_else(no_such_group)?);
        context.paid_for(group.into())
    };
    if numbers.is_empty() {
        group(Some(0))
    } else {
        numbers.into_iter().map(group).collect::<Result<_>>().map(Object::List)
    }
}

/// `None` if the pattern has no such group, which matters only if it matches.
fn group_number(written: &Object, search: &Search) -> Result<Option<usize>> {
    let bad = || Error::new(r"after its pattern, it takes groups such as '\\1' or '\\g<name>'");
    let rest = written.as_str()?.strip_prefix('\\').ok_or_else(bad)?;
    if let Some((name, _)) = rest.strip_prefix("g<").and_then(|rest| rest.rsplit_once('>')) {
        return Ok(search.group_named(name).ok());
    }
    let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default();
    Ok(Some(digits.parse().map_err(|_| bad())?).filter(|number| *number <= search.group_count()))
}

fn regex_findall(context: &Context, text: Object, arguments: Arguments) -> Result<Object> {
    let ([pattern], [multiline, ignorecase]) = arguments.bind(["regex"], ["multiline", "ignorecase"])?;
    let text = text.text()?;
    let search = Search::new(pattern.as_str()?, flags(ignorecase, multiline)?, Anchor::Nowhere, &text)?;
    let item = |groups: Groups| {
        let group = |number| context.paid_for(search.group(&groups, number).unwrap_or_default().into());
        match search.group_count() {
            count @ (0 | 1) => group(count),
            count => (1..=count).map(group).collect::<Result<_>>().map(Object::Tuple),
        }
    };
    search.matches(context, usize::MAX)?.into_iter().map(item).collect::<Result<_>>().map(Object::List)
}

fn regex_escape(_: &Context, text: Object, arguments: Arguments) -> Result<Object> {
    let (([], [kind]), text) = (arguments.bind([], ["re_type"])?, text.text()?);
    let special = match text_or(&kind, "python")? {
        "python" => "\\.^$*+?{}[]()|-&~# \t\n\r\x0b\x0c",
        "posix_basic" => r"\.^$*[]",
        _ => return Err(Error::new("`re_type` is python or posix_basic")),
    };
    check_size(text.len() + text.matches(|letter| special.contains(letter)).count())?;
    let escaped = text.chars().flat_map(|letter| special.contains(letter).then_some('\\').into_iter().chain([letter]));
    Ok(String::from_iter(escaped).into())
}

fn matches(context: &Context, text: &Object, arguments: Arguments, anchor: Anchor) -> Result<bool> {
    let ([], [pattern, ignorecase, multiline]) = arguments.bind([], ["pattern", "ignorecase", "multiline"])?;
    let text = text.text()?;
    Ok(Search::new(text_or(&pattern, "")?, flags(ignorecase, multiline)?, anchor, &text)?.first(context)?.is_some())
}

fn regex(context: &Context, text: Object, mut arguments: Arguments) -> Result<bool> {
    let kind = if arguments.positional.len() == 4 { arguments.positional.pop() } else { arguments.take("match_type") };
    let anchor = match text_or(&kind, "search")? {
        "search" => Anchor::Nowhere,
        "match" => Anchor::Start,
        "fullmatch" => Anchor::BothEnds,
        _ => return Err(Error::new("`match_type` is search, match or fullmatch")),
    };
    matches(context, &text, arguments, anchor)
}
