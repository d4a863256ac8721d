//! `comment`.

use super::Filter;
use super::given::{refuse_markup, text_or};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, operators, strings};
use crate::template::comment_style;

pub const FILTERS: &[(&str, Filter)] = &[("comment", comment)];

fn comment(_: &Context, text: Object, mut arguments: Arguments) -> Result<Object> {
    let [newline, beginning, decoration, end] =
        ["newline", "beginning", "decoration", "end"].map(|it| arguments.take(it));
    let [prefix, prefix_count, postfix, postfix_count] =
        ["prefix", "prefix_count", "postfix", "postfix_count"].map(|it| arguments.take(it));
    refuse_markup(&text)?;
    let ([], [style]) = arguments.bind([], ["style"])?;
    let (usual_beginning, usual_decoration, usual_end) = comment_style(text_or(&style, "plain")?)
        .ok_or_else(|| Error::new("its style is one of plain, c, cblock, erlang and xml"))?;
    let (newline, decoration) = (text_or(&newline, "\n")?, text_or(&decoration, usual_decoration)?);
    let bare = decoration.trim_end();
    let line = |part: &Option<Object>, usual, make: &dyn Fn(&str) -> String| -> Result<String> {
        let part = if part.as_ref().is_some_and(Object::is_none) { "" } else { text_or(part, usual)? };
        Ok(if part.is_empty() { String::new() } else { make(part) })
    };
    let beginning = line(&beginning, usual_beginning, &|it| [it, newline].concat())?;
    let prefix = line(&prefix, bare, &|it| [it, if it == newline { "" } else { newline }].concat())?;
    let prefix_count =
        prefix_count.map(|count| count.as_str().ok().and_then(|it| it.parse().ok()).map_or(count, Object::Int));
    let postfix = [newline, text_or(&postfix, bare)?].concat();
    let end = line(&end, usual_end, &|it| [newline, it].concat())?;

    let body = decoration.to_owned()
        + &strings::replace(text.as_str()?, newline, &[newline, decoration].concat(), usize::MAX)?;
    let body = body.replace(&[decoration, newline].concat(), &[bare, newline].concat());
    let repeated = |line: String, count: Option<Object>| {
        operators::arithmetic("*", &line.into(), &Object::Int(count.map_or(Ok(1), |count| count.as_int())?))?.text()
    };
    Ok([&*beginning, &repeated(prefix, prefix_count)?, &body, &repeated(postfix, postfix_count)?, &end].concat().into())
}
