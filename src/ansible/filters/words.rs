//! Text as words: `split` and `quote`.

use super::Filter;
use super::given::refuse_markup;
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::python::{Arguments, Object, methods, strings};

pub const FILTERS: &[(&str, Filter)] = &[("split", split), ("quote", quote)];

fn split(_: &Context, text: Object, arguments: Arguments) -> Result<Object> {
    let text = Object::from(text.as_str()?);
    methods::call(&text, "split", arguments).unwrap_or_else(|| Err(text.not_a("text")))
}

fn quote(_: &Context, word: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    refuse_markup(&word)?;
    let word = if word.is_none() { "".into() } else { word.text()? };
    if !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_@%+=:,./-".contains(letter)) {
        return Ok(Object::Str(word));
    }
    Ok(format!("'{}'", strings::replace(&word, "'", r#"'"'"'"#, usize::MAX)?).into())
}
