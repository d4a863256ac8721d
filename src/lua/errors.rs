//! Lua's errors as people read them: the place in their own file, the cause and the cure.

use std::path::Path;
use std::sync::Arc;

use mlua::Error;

use super::controller::Controller;
use super::stack::BUILTIN;
use super::{hints, lexer, limits};
use crate::source::Source;
use crate::text::suggestion;
use crate::value::{Author, redact, redact_by};

const TRACEBACK: &str = "stack traceback:";
const LONGEST_LINE: usize = 160;
const LONGEST_MESSAGE: usize = 4_000;

/// "deploy.lua:3: message", and that line. The place is the error's own, or else the innermost
/// in a user's file that led to it, or else `fallback`.
pub fn describe(controller: &Controller, error: &Error, fallback: Option<&Source>) -> String {
    let mut tracebacks = Vec::new();
    let whole = root_message(error, &mut tracebacks);
    let (message, traceback) = whole.split_once(TRACEBACK).unwrap_or((&whole, ""));
    tracebacks.push(traceback);

    let files = controller.bytecode.keys();
    let (own_place, message) = strip_places(message.trim_end(), &files);
    // A script may raise what a host printed.
    let message = &*redact_by(Author::Host, message);
    let mut frames = tracebacks.iter().rev().flat_map(|traceback| traceback.lines());
    let place = own_place.or_else(|| frames.find_map(|frame| Some(user_place(frame.trim_start(), &files)?.0)));
    let Some(place) = place.or_else(|| fallback.cloned()) else {
        return for_terminal(&hints::explain_runtime(message, ""), LONGEST_MESSAGE);
    };

    let text = controller.text(Path::new(&*place.file)).unwrap_or_default();
    let (line, message) = if is_syntax(error) {
        hints::explain_syntax(message, &text, place.line)
    } else {
        let message = suggest_locals(message, &text).unwrap_or_else(|| message.to_owned());
        (place.line, hints::explain_runtime(&message, line_of(&text, place.line)))
    };
    at_line(&place.file, line, &message, &text)
}

/// The error's own words, without a line or a traceback.
pub fn message(error: &Error) -> String {
    root_message(error, &mut Vec::new())
}

/// A misspelt local reads as an undefined global, and only the file's text knows the locals.
fn suggest_locals(message: &str, text: &str) -> Option<String> {
    let (name, advice) = message.strip_prefix('`')?.split_once("` is not defined")?;
    let global =
        if advice.is_empty() { None } else { Some(advice.strip_prefix("; did you mean `")?.strip_suffix("`?")?) };
    let code = lexer::code_only(text);
    let words = code.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.".contains(letter));
    let names = words.filter_map(|path| path.split('.').next()).filter(|word| *word != name);
    Some(format!("`{name}` is not defined{}", suggestion(name, names.chain(global))))
}

/// "file:line: message" above that line of `text`.
pub fn at_line(file: &str, line: u32, message: &str, text: &str) -> String {
    let heading = for_terminal(&format!("{file}:{line}: {message}"), LONGEST_MESSAGE);
    // A template's error shows its own line, and a second one would seem to follow it.
    let shows_a_line = message.rsplit_once("\n  ").is_some_and(|(_, last)| last.contains(" | "));
    match line_of(text, line).trim() {
        code if code.is_empty() || shows_a_line => heading,
        code => format!("{heading}\n  {line} | {}", for_terminal(code, LONGEST_LINE)),
    }
}

pub fn line_of(text: &str, line: u32) -> &str {
    (line as usize).checked_sub(1).and_then(|index| text.lines().nth(index)).unwrap_or_default()
}

/// Redacts before cutting, so that no half of a secret is left.
fn for_terminal(text: &str, longest: usize) -> String {
    let text = redact(text);
    let mut letters = text.chars().map(|letter| match letter {
        '\n' | '\t' => letter,
        _ if letter.is_control() => char::REPLACEMENT_CHARACTER,
        _ => letter,
    });
    let shown: String = letters.by_ref().take(longest).collect();
    if letters.next().is_some() { shown + "..." } else { shown }
}

/// The innermost cause. Tracebacks are collected from the outside in.
fn root_message<'a>(error: &'a Error, tracebacks: &mut Vec<&'a str>) -> String {
    match error {
        Error::CallbackError { traceback, cause } => {
            tracebacks.push(traceback);
            root_message(cause, tracebacks)
        }
        Error::WithContext { context, cause } => format!("{context}: {}", root_message(cause, tracebacks)),
        Error::BadArgument { pos, cause, .. } => match &**cause {
            Error::RuntimeError(message) => message.clone(),
            _ => format!("argument {pos}: {}", root_message(cause, tracebacks)),
        },
        Error::FromLuaConversionError { from, to, .. } => format!("expected {}, not this {from}", plain_type(to)),
        Error::RuntimeError(message) | Error::SyntaxError { message, .. } => message.clone(),
        Error::MemoryError(_) => limits::out_of_memory(),
        other => other.to_string(),
    }
}

fn plain_type(rust_type: &str) -> &str {
    match rust_type {
        "String" | "string" => "text",
        "usize" | "u64" | "u32" | "u16" => "a whole number that is not negative",
        "i64" | "i32" => "a whole number",
        "f64" => "a number",
        "table" => "a table",
        "function" => "a function",
        other => other,
    }
}

fn is_syntax(error: &Error) -> bool {
    match error {
        Error::CallbackError { cause, .. } | Error::WithContext { cause, .. } => is_syntax(cause),
        _ => matches!(error, Error::SyntaxError { .. }),
    }
}

/// Takes the places off the front of a message. The last of the user's is the innermost.
fn strip_places<'a>(mut message: &'a str, files: &[Arc<str>]) -> (Option<Source>, &'a str) {
    let mut place = None;
    loop {
        message = message.strip_prefix("runtime error: ").unwrap_or(message);
        if let Some((found, rest)) = user_place(message, files) {
            (place, message) = (Some(found), rest);
        } else if let Some((_, _, rest)) = places(message).next().filter(|(file, ..)| file.starts_with(BUILTIN)) {
            message = rest;
        } else {
            return (place, message);
        }
    }
}

fn user_place<'a>(text: &'a str, files: &[Arc<str>]) -> Option<(Source, &'a str)> {
    places(text).find_map(|(shown, line, rest)| {
        // Lua shortens a long name to its end.
        let end = shown.strip_prefix("...").map(|end| end.trim_start_matches(char::REPLACEMENT_CHARACTER));
        let file = files.iter().find(|file| &***file == shown || end.is_some_and(|end| file.ends_with(end)))?;
        Some((Source { file: file.clone(), line }, rest))
    })
}

/// Each way to read `text` as "file:line: rest", since a file's name may hold a colon.
fn places(text: &str) -> impl Iterator<Item = (&str, u32, &str)> {
    text.match_indices(':').take(8).filter_map(|(colon, _)| {
        let (line, rest) = text[colon + 1..].split_once(':')?;
        Some((&text[..colon], line.parse().ok()?, rest.trim_start_matches(' ')))
    })
}
