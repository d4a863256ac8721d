//! Jinja's errors with the template's file and line, the nearest name, and no secret.

use std::path::Path;

use minijinja::{Error, ErrorKind};

use super::rendering::RenderTrace;
use super::{TOO_LARGE, advice};
use crate::lua::Controller;
use crate::lua::errors::at_line;
use crate::text::suggestion;

const LOOKALIKES: [char; 6] = ['\u{A0}', '\u{202F}', '\u{2018}', '\u{2019}', '\u{201C}', '\u{201D}'];

const FILTERS: &str = "abs attr b64decode b64encode basename batch bool capitalize combine comment count default \
    dict2items dictsort difference dirname escape first flatten float format from_json from_yaml groupby hash indent int \
    intersect items items2dict join last length list lower mandatory map max min quote regex_escape regex_findall \
    regex_replace regex_search reject rejectattr replace reverse round select selectattr slice sort split splitext string \
    sum ternary title to_json to_nice_json to_nice_yaml to_yaml tojson trim truncate union unique upper urlencode zip";
const TESTS: &str = "boolean contains defined divisibleby eq even false float ge gt in integer iterable le lower lt \
    mapping match ne none number odd search sequence string true undefined upper version";

/// `own_text` is that of a template which is no file.
pub(super) fn describe(
    controller: &Controller,
    template: &str,
    own_text: Option<&str>,
    error: &Error,
    trace: &RenderTrace,
) -> String {
    let placed = chain(error).filter(|error| error.line().is_some()).last().unwrap_or(error);
    let cause = cause(error);
    let file = placed.name().unwrap_or(template);
    let own_text = own_text.filter(|_| file == template);
    let text = own_text.map_or_else(|| controller.text(Path::new(file)).unwrap_or_default(), Into::into);
    let message = explain(cause, trace, &text).unwrap_or_else(|| match cause.kind() {
        ErrorKind::TemplateNotFound if trace.secrets.is_empty() => not_found(controller, file, cause),
        _ => plain(cause, trace),
    });
    at_line(file, placed.line().and_then(|line| line.try_into().ok()).unwrap_or(1), &message, &text)
}

fn unknown(kind: &str, name: &str) -> String {
    let known = if kind == "test" { TESTS } else { FILTERS };
    let advice = advice::for_filter(name).map(|advice| format!("; {advice}"));
    format!("there is no {kind} `{name}`{}", advice.unwrap_or_else(|| suggestion(name, known.split_whitespace())))
}

pub(super) fn unknown_at(controller: &Controller, (file, line): (&str, usize), kind: &str, name: &str) -> String {
    let text = controller.text(Path::new(file)).unwrap_or_default();
    at_line(file, line.try_into().unwrap_or(1), &unknown(kind, name), &text)
}

fn chain(error: &Error) -> impl Iterator<Item = &Error> {
    std::iter::successors(Some(error), |error| std::error::Error::source(*error)?.downcast_ref())
}

fn cause(error: &Error) -> &Error {
    chain(error).filter(|error| error.line().is_some() || error.detail().is_some()).last().unwrap_or(error)
}

/// Whether the template might do without this error if its secrets held other text.
pub(super) fn may_come_from_secret(error: &Error, trace: &RenderTrace) -> bool {
    use ErrorKind::{SyntaxError, UnknownFilter, UnknownFunction, UnknownTest};
    let cause = cause(error);
    let is_not_in_data = |path: &str| trace.misses.iter().any(|miss| miss.name == last_name(path));
    !trace.secrets.is_empty()
        && !matches!(cause.kind(), SyntaxError | UnknownFilter | UnknownFunction | UnknownTest)
        && !cause.detail().and_then(undefined_path).is_some_and(is_not_in_data)
}

fn undefined_path(detail: &str) -> Option<&str> {
    detail.split_once("` is undefined").and_then(|(before, _)| before.rsplit('`').next())
}

fn last_name(path: &str) -> &str {
    path.rsplit(['.', '[']).next().unwrap_or(path).trim_matches(['"', '\'', ']'])
}

/// Errors whose detail comes from the template's text alone.
fn explain(error: &Error, trace: &RenderTrace, text: &str) -> Option<String> {
    let detail = error.detail().unwrap_or_default();
    let line = text.lines().nth(error.line().unwrap_or(1).saturating_sub(1)).unwrap_or_default();
    let is_safe = |name: &&str| trace.secrets.is_empty() || text.contains(name);
    let unknown = |kind| detail.split(' ').nth(1).filter(is_safe).map(|name| unknown(kind, name));
    if let Some(path) = undefined_path(detail).filter(is_safe) {
        return Some(undefined(path, trace, text));
    }
    Some(match error.kind() {
        ErrorKind::SyntaxError if detail.contains("end of comment") && text.contains("${#") => {
            "`${#` opens a Jinja comment; put shell code between `{% raw %}` and `{% endraw %}`".to_owned()
        }
        ErrorKind::SyntaxError if detail.contains("unexpected character") && line.contains(LOOKALIKES) => {
            "syntax error: a tag holds a non-breaking space or a curly quote; type a plain one in its place".to_owned()
        }
        ErrorKind::SyntaxError => format!("syntax error: {detail}"),
        ErrorKind::UndefinedError => match trace.misses.last() {
            Some(miss) if text.contains(&miss.name) => undefined(&miss.name, trace, text),
            _ => "a value on this line is not defined".to_owned(),
        },
        ErrorKind::UnknownFilter if detail.starts_with("filter ") => unknown("filter")?,
        ErrorKind::UnknownTest if detail.starts_with("test ") => unknown("test")?,
        ErrorKind::UnknownFunction => match detail.strip_suffix(" is unknown") {
            Some(name) => undefined(name, trace, text),
            None => detail.to_owned(),
        },
        ErrorKind::OutOfFuel => {
            "the template takes too many steps or too much memory; look at its loops and macros".to_owned()
        }
        _ if detail.contains("recursion limit") => {
            "templates or macros are nested too deep; look for one that includes or calls itself".to_owned()
        }
        _ if detail == TOO_LARGE || trace.refusal.as_deref() == Some(detail) => detail.to_owned(),
        _ => advice::for_detail(detail)?.to_owned(),
    })
}

/// Any other detail may quote a value, and that may have been made from a secret.
fn plain(error: &Error, trace: &RenderTrace) -> String {
    match error.detail() {
        _ if !trace.secrets.is_empty() => {
            format!("{} (details hidden, since the template uses a secret)", error.kind())
        }
        Some(detail) if error.kind() == ErrorKind::InvalidOperation => detail.to_owned(),
        Some(detail) => format!("{}: {detail}", error.kind()),
        None => error.kind().to_string(),
    }
}

fn not_found(controller: &Controller, parent: &str, error: &Error) -> String {
    let name = error.detail().and_then(|detail| detail.split(['"', '\'']).nth(1)).unwrap_or_default();
    let places = [Path::new(parent).with_file_name(name), name.into()];
    let near =
        places.iter().map(|path| controller.suggest_file(&controller.locate(path))).find(|near| !near.is_empty());
    format!("there is no template `{name}` beside this one or in the script's folder{}", near.unwrap_or_default())
}

fn undefined(path: &str, trace: &RenderTrace, text: &str) -> String {
    let name = last_name(path);
    let near = trace.misses.iter().find(|miss| miss.name == name).map_or_else(String::new, |miss| {
        let own = if name == path { assigned_names(text) } else { Vec::new() };
        let known = miss.among.keys().map(String::as_str).chain(miss.and.iter().copied()).chain(own);
        suggestion(name, known.filter(|known| *known != name))
    });
    let callers_advice = trace.advice.as_ref().and_then(|advice| advice(path));
    let advice = match callers_advice.as_deref().or_else(|| advice::for_name(path)) {
        Some(advice) => format!("; {advice}"),
        None if near.is_empty() && name == path => format!("; pass it in `data`, or write `{path} | default(...)`"),
        None if near.is_empty() => format!("; for a value that may be missing, write `{path} | default(...)`"),
        None => near,
    };
    format!("`{path}` is not defined{advice}")
}

fn assigned_names(text: &str) -> Vec<&str> {
    let words: Vec<_> = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    words
        .array_windows()
        .filter(|[keyword, _]| matches!(*keyword, "set" | "for" | "macro"))
        .map(|[_, name]| *name)
        .collect()
}

#[test]
fn every_suggested_filter_and_test_exists() {
    let environment = super::environment::build(&Controller::new(".".into()), Default::default());
    for (kind, names) in [("filter", FILTERS), ("test", TESTS)] {
        for name in names.split_whitespace() {
            assert_eq!(environment.render_str(&format!("{{{{ '{name}' is {kind} }}}}"), ()).unwrap(), "True", "{name}");
        }
    }
}
