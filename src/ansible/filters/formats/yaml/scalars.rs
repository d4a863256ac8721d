//! How libyaml quotes and folds one scalar.

use super::Options;
use super::emitter::Page;
use super::nodes::Scalar;
use crate::ansible::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Single,
    Double,
    Literal,
    Folded,
}

#[derive(Clone, Copy)]
pub struct Place {
    /// Of its further lines.
    pub indent: usize,
    pub in_flow: bool,
    /// It must then stay on one line.
    pub is_simple_key: bool,
}

pub fn is_break(letter: char) -> bool {
    matches!(letter, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(letter: char) -> bool {
    matches!(letter, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && letter != '\u{feff}'
}

/// Each letter, between the one before it and the one after it.
fn with_neighbours(text: &str) -> impl Iterator<Item = (Option<char>, char, Option<char>)> {
    let before = [None].into_iter().chain(text.chars().map(Some));
    let after = text.chars().skip(1).map(Some).chain([None]);
    before.zip(text.chars()).zip(after).map(|((before, letter), after)| (before, letter, after))
}

/// Whether something in it would be taken for YAML's own marks, or be lost, without quotes.
fn needs_quotes(text: &str, in_flow: bool) -> bool {
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|it| it == ' ');
    let is_mark = |(before, letter, after): (Option<char>, char, Option<char>)| match letter {
        ',' | '?' | '[' | ']' | '{' | '}' | ':' if in_flow => true,
        ':' => is_edge(after),
        '#' => is_edge(before),
        '-' | '?' => before.is_none() && is_edge(after),
        ' ' => before.is_none() || after.is_none(),
        _ => is_break(letter) || before.is_none() && ",[]{}&*!|>'\"%@`".contains(letter),
    };
    text.starts_with("---") || text.starts_with("...") || with_neighbours(text).any(is_mark)
}

fn choose(scalar: &Scalar, place: Place, wanted: Style) -> Style {
    let text = &*scalar.text;
    let has_pair = |test: fn(char, char) -> bool| text.chars().zip(text.chars().skip(1)).any(|(a, b)| test(a, b));
    match wanted {
        _ if !text.chars().all(is_printable) || has_pair(|one, next| one == ' ' && is_break(next)) => Style::Double,
        Style::Plain if scalar.can_be_plain && !needs_quotes(text, place.in_flow) => Style::Plain,
        Style::Plain | Style::Single if !has_pair(|one, next| is_break(one) && next == ' ') => Style::Single,
        Style::Literal | Style::Folded
            if !(text.is_empty() || text.ends_with(' ') || place.in_flow || place.is_simple_key) =>
        {
            wanted
        }
        _ => Style::Double,
    }
}

pub fn write(page: &mut Page, scalar: &Scalar, place: Place, options: &Options) -> Result<()> {
    let style = choose(scalar, place, options.style);
    if !scalar.is_text && style != Style::Plain {
        page.word("!");
    }
    match style {
        Style::Plain => single_quoted(page, &scalar.text, place, ""),
        Style::Single => single_quoted(page, &scalar.text, place, "'"),
        Style::Double => double_quoted(page, &scalar.text, place),
        Style::Literal | Style::Folded => block(page, &scalar.text, place, style == Style::Folded, options.indent),
    }
}

/// Whether a new line may take the place of a space with these neighbours.
fn folds(page: &Page, place: Place, before: Option<char>, after: Option<char>) -> bool {
    page.is_full() && !place.is_simple_key && before.is_some_and(|it| it != ' ') && after.is_some()
}

/// Plain text is folded in the same way, with no `quote`.
fn single_quoted(page: &mut Page, text: &str, place: Place, quote: &str) -> Result<()> {
    page.word(quote);
    for (before, letter, after) in with_neighbours(text) {
        let starts_line = before.is_some_and(is_break);
        if starts_line && !is_break(letter) {
            page.indent(place.indent)?;
        }
        match letter {
            ' ' if folds(page, place, before, after) && after != Some(' ') => page.indent(place.indent)?,
            '\n' if !starts_line => page.write("\n\n"),
            '\'' if !quote.is_empty() => page.write("''"),
            _ => page.put(letter),
        }
    }
    if text.ends_with(is_break) {
        page.indent(place.indent)?;
    }
    page.write(quote);
    Ok(())
}

fn double_quoted(page: &mut Page, text: &str, place: Place) -> Result<()> {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const ESCAPES: &str = "0abtnvfre\"\\NLP";
    page.word("\"");
    for (before, letter, after) in with_neighbours(text) {
        match (ESCAPED.chars().zip(ESCAPES.chars()).find(|(escaped, _)| *escaped == letter), u32::from(letter)) {
            (Some((_, escape)), _) => page.write(&format!("\\{escape}")),
            _ if letter == ' ' && folds(page, place, before, after) => {
                page.indent(place.indent)?;
                page.write(if after == Some(' ') { "\\" } else { "" });
            }
            _ if is_printable(letter) => page.put(letter),
            (_, code @ ..0x100) => page.write(&format!("\\x{code:02X}")),
            (_, code @ ..0x10000) => page.write(&format!("\\u{code:04X}")),
            (_, code) => page.write(&format!("\\U{code:08X}")),
        }
    }
    page.put('"');
    Ok(())
}

fn block(page: &mut Page, text: &str, place: Place, is_folded: bool, step: usize) -> Result<()> {
    page.word(if is_folded { ">" } else { "|" });
    if text.starts_with(|first| first == ' ' || is_break(first)) {
        page.write(&step.to_string());
    }
    let body = text.strip_suffix(is_break);
    page.is_open_ended = body.is_some_and(|body| body.is_empty() || body.ends_with(is_break));
    page.write(if page.is_open_ended { "+\n" } else { body.map_or("-\n", |_| "\n") });
    let mut is_indented = true;
    for ((at, _), (before, letter, after)) in text.char_indices().zip(with_neighbours(text)) {
        let starts_line = before.is_none_or(is_break);
        if starts_line && !is_break(letter) {
            page.indent(place.indent)?;
            is_indented = letter == ' ';
        }
        let is_text_next = || text[at..].trim_start_matches(is_break).starts_with(|first| first != ' ');
        match letter {
            '\n' if is_folded && !starts_line && !is_indented && is_text_next() => page.write("\n\n"),
            ' ' if is_folded && !starts_line && after != Some(' ') && page.is_full() => page.indent(place.indent)?,
            _ => page.put(letter),
        }
    }
    Ok(())
}
