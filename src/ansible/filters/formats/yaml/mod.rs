//! YAML as PyYAML writes and reads it with libyaml.

mod emitter;
mod nodes;
mod plain;
mod reader;
mod scalars;

use super::{flag, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::{Arguments, Object, numbers};
use scalars::Style;

pub const FILTERS: &[(&str, Filter)] = &[
    ("from_yaml", from_yaml),
    ("from_yaml_all", from_yaml_all),
    ("to_nice_yaml", |context, input, arguments| dump(context, &input, Options::of(arguments, 4, Some(false))?)),
    ("to_yaml", |context, input, arguments| match arguments.positional.is_empty() {
        true => dump(context, &input, Options::of(arguments, 2, None)?),
        false => Err(Error::new("its arguments go by name, as in `indent=2`")),
    }),
];

struct Options {
    indent: usize,
    width: usize,
    sorts: bool,
    /// `None` for only those collections that hold no other.
    flows: Option<bool>,
    style: Style,
    marks_start: bool,
    marks_end: bool,
}

impl Options {
    fn of(arguments: Arguments, indent: i128, flows: Option<bool>) -> Result<Self> {
        let names =
            ["indent", "width", "sort_keys", "default_flow_style", "default_style", "explicit_start", "explicit_end"];
        if arguments.positional.len() > 1 {
            return Err(Error::new("only `indent` goes by position"));
        }
        let ([], [given_indent, width, sorts, given_flows, style, marks_start, marks_end]) =
            arguments.bind([], names)?;
        let whole = |number: Object| match number {
            Object::None => Ok(0),
            Object::Float(number) => numbers::truncated(number),
            number => number.as_int(),
        };
        let indent = Some(given_indent.map_or(Ok(indent), whole)?).filter(|it| (2..10).contains(it)).unwrap_or(2);
        let width = i32::try_from(width.map_or(Ok(0), whole)?).map_err(|_| Error::new("`width` is too large"))?;
        Ok(Self {
            indent: indent as usize,
            width: usize::try_from(width).map_or(usize::MAX, |it| if it > 2 * indent as usize { it } else { 80 }),
            sorts: flag(sorts, true)?,
            flows: given_flows.map_or(Ok(flows), |it| given(Some(it)).map(|it| it.is_true()).transpose())?,
            style: match given(style).as_ref().map_or(Ok(""), Object::as_str)? {
                "" => Style::Plain,
                "'" => Style::Single,
                "\"" => Style::Double,
                "|" => Style::Literal,
                ">" => Style::Folded,
                _ => return Err(Error::new("`default_style` is a quote, `|` or `>`")),
            },
            marks_start: flag(marks_start, false)?,
            marks_end: flag(marks_end, false)?,
        })
    }
}

fn dump(context: &Context, input: &Object, options: Options) -> Result<Object> {
    emitter::emit(&nodes::Document::of(context, input, &options)?, &options).map(Object::from)
}

/// What is no text is passed on.
fn from_yaml(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    let Ok(text) = input.as_str() else { return Ok(input) };
    let mut documents = reader::documents(context, text)?;
    match documents.len() {
        0 | 1 => Ok(documents.pop().into()),
        _ => Err(Error::new("this holds several YAML documents; `from_yaml_all` reads them")),
    }
}

fn from_yaml_all(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    match input.as_str() {
        Ok(text) => reader::documents(context, text).map(Object::list),
        Err(_) => Ok(if input.is_none() { Object::list([]) } else { input }),
    }
}
