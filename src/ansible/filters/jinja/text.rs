//! The filters that change text.

use super::{flag, given, wrapping};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::classes::Markup;
use crate::ansible::python::strings::{self, size_of};
use crate::ansible::python::{Arguments, Object, format, operators};

pub const FILTERS: &[(&str, Filter)] = &[
    ("capitalize", |_, input, arguments| changed(input, arguments, strings::capitalize)),
    ("center", center),
    ("format", format),
    ("indent", indent),
    ("lower", |_, input, arguments| changed(input, arguments, |text| Ok(text.to_lowercase()))),
    ("pprint", pprint),
    ("replace", replace),
    ("string", |_, input, arguments| arguments.none().and_then(|()| Ok(Markup::like(&input, input.text()?)))),
    ("title", title),
    ("trim", trim),
    ("truncate", truncate),
    ("upper", |_, input, arguments| changed(input, arguments, |text| Ok(text.to_uppercase()))),
    ("wordcount", wordcount),
    ("wordwrap", wrapping::wordwrap),
];

fn changed(input: Object, arguments: Arguments, change: fn(&str) -> Result<String>) -> Result<Object> {
    arguments.none()?;
    Ok(Markup::like(&input, change(&input.text()?)?))
}

fn center(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [width]) = arguments.bind([], ["width"])?;
    Ok(Markup::like(&input, strings::center(&input.text()?, width.as_ref().map_or(Ok(80), size_of)?, ' ')?))
}

fn format(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let values = match arguments {
        _ if input.downcast::<Markup>().is_some() => return Err(Markup::refusal("this")),
        Arguments { positional, named } if named.is_empty() => Object::tuple(positional),
        Arguments { positional, named } if positional.is_empty() => Object::dict(named),
        _ => return Err(Error::new("it takes its values by position or by name, not both")),
    };
    format::percent(&input.text()?, &values).map(Object::from)
}

fn indent(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [width, first, blank]) = arguments.bind([], ["width", "first", "blank"])?;
    let margin = match width.unwrap_or(Object::Int(4)) {
        Object::Str(margin) => margin,
        width => strings::pad("", size_of(&width)?, ' ', |all| all)?.into(),
    };
    let (text, first, blank) = (format!("{}\n", input.as_str()?), flag(first, false)?, flag(blank, false)?);
    let lines = strings::lines(&text, false)?.into_iter().enumerate().map(|(place, line)| {
        let is_indented = if place == 0 { first } else { blank || !line.is_empty() };
        Ok([if is_indented { &margin } else { "" }, line].concat())
    });
    Ok(Markup::like(&input, strings::join("\n", lines)?))
}

/// Ansible's lists and dicts are of classes that Python's `pprint` leaves on one line, in their own order.
fn pprint(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    const WIDTH: usize = 80;
    arguments.none()?;
    let text = input.repr()?;
    match input {
        Object::Str(whole) if text.chars().count() > WIDTH => {
            wrapping::string_literals(&whole, WIDTH).map(Object::from)
        }
        Object::Tuple(_) if text.chars().count() > WIDTH => {
            Err(Error::new("a tuple that needs several lines is not supported; `list` makes it a list"))
        }
        _ => Ok(text.into()),
    }
}

fn replace(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([old, new], [most]) = arguments.bind(["old", "new"], ["count"])?;
    let most = strings::limit_of(given(most).as_ref())?;
    strings::replace(&input.text()?, &old.text()?, &new.text()?, most).map(Object::from)
}

/// Unlike Python's, it starts no word after an apostrophe or a digit.
fn title(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    let mut out = String::new();
    for word in input.text()?.split_inclusive(|letter| strings::is_space(letter) || "-({[<".contains(letter)) {
        let mut letters = word.chars();
        out.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        out.push_str(&letters.as_str().to_lowercase());
    }
    Ok(out.into())
}

fn trim(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [letters]) = arguments.bind([], ["chars"])?;
    Ok(Markup::like(&input, strings::strip(&input.text()?, letters.as_ref(), [true; 2])?))
}

fn truncate(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [length, cuts_words, end, leeway]) = arguments.bind([], ["length", "killwords", "end", "leeway"])?;
    let (length, end) = (length.map_or(Ok(255), |it| it.as_int())?, end.unwrap_or("...".into()));
    let (leeway, room) = (given(leeway).map_or(Ok(5), |it| it.as_int())?, length.saturating_sub(end.len()? as i128));
    if room < 0 || leeway < 0 {
        return Err(Error::new("`length` must have room for `end`, and `leeway` cannot be negative"));
    } else if input.len()? as i128 <= length.saturating_add(leeway) {
        return Ok(input);
    }
    let start = String::from_iter(input.as_str()?.chars().take(room as usize));
    let kept = if flag(cuts_words, false)? { None } else { start.rsplit_once(' ') }.map_or(&*start, |(kept, _)| kept);
    operators::arithmetic("+", &Markup::like(&input, kept), &end)
}

fn wordcount(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    Ok(input.text()?.split(|letter| !strings::is_word(letter)).filter(|word| !word.is_empty()).count().into())
}
