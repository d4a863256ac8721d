//! JSON as Python's `json` writes it.

mod reader;

use std::fmt::Write;
use std::rc::Rc;

use indexmap::IndexMap;

use super::{flag, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::Filter;
use crate::ansible::python::time::DateTime;
use crate::ansible::python::{Arguments, DEEPEST_VALUE, Dict, Object, check_size, float_text, operators};

pub use reader::parse;

pub const FILTERS: &[(&str, Filter)] = &[
    ("from_json", |context, input, arguments| arguments.none().and_then(|()| parse(context, input.as_str()?))),
    ("to_json", to_json),
    ("to_nice_json", to_nice_json),
];

fn to_nice_json(context: &Context, input: Object, mut arguments: Arguments) -> Result<Object> {
    // Ansible takes it and uses its own.
    arguments.take("separators");
    let (own, mut named): (_, Vec<_>) =
        arguments.named.into_iter().partition(|(name, _)| matches!(&**name, "indent" | "sort_keys"));
    let ([], [indent, sorts]) =
        Arguments { positional: arguments.positional, named: own }.bind([], ["indent", "sort_keys"])?;
    named.extend([
        ("indent".into(), indent.unwrap_or(Object::Int(4))),
        ("sort_keys".into(), sorts.unwrap_or(true.into())),
        ("separators".into(), Object::tuple([",".into(), ": ".into()])),
    ]);
    to_json(context, input, Arguments { positional: Vec::new(), named })
}

fn to_json(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    if !arguments.positional.is_empty() {
        return Err(Error::new("its arguments go by name, as in `indent=2`"));
    }
    // The last three change nothing that can be written.
    let ([], [indent, separators, sorts, is_ascii, allows_nan, shows_vaults, _, _, _]) = arguments.bind(
        [],
        [
            "indent",
            "separators",
            "sort_keys",
            "ensure_ascii",
            "allow_nan",
            "vault_to_text",
            "preprocess_unsafe",
            "check_circular",
            "skipkeys",
        ],
    )?;
    if !flag(given(shows_vaults), true)? {
        return Err(Error::new("`vault_to_text=false` is not supported"));
    }
    let indent = given(indent).map(|indent| match indent {
        Object::Str(text) => Ok(text),
        count => operators::arithmetic("*", &" ".into(), &Object::Int(count.as_int()?))?.text(),
    });
    let usual = || Ok((if indent.is_some() { "," } else { ", " }.into(), ": ".into()));
    let (comma, colon): (Object, Object) = given(separators).map_or_else(usual, |pair| pair.as_pair())?;
    let style = Style {
        indent: indent.transpose()?,
        comma: comma.as_str()?,
        colon: colon.as_str()?,
        sorts: flag(sorts, false)?,
        is_ascii: flag(is_ascii, true)?,
        allows_nan: flag(allows_nan, true)?,
    };
    style.text(context, &input).map(Object::from)
}

pub fn compact(context: &Context, value: &Object) -> Result<String> {
    Style { indent: None, comma: ",", colon: ":", sorts: false, is_ascii: true, allows_nan: true }.text(context, value)
}

struct Style<'a> {
    indent: Option<Rc<str>>,
    comma: &'a str,
    colon: &'a str,
    sorts: bool,
    is_ascii: bool,
    allows_nan: bool,
}

impl Style<'_> {
    fn text(&self, context: &Context, value: &Object) -> Result<String> {
        let mut out = String::new();
        self.write(context, &mut out, value, 0).map(|()| out)
    }

    fn write(&self, context: &Context, out: &mut String, value: &Object, depth: usize) -> Result<()> {
        context.pay(1).and_then(|()| check_size(out.len()))?;
        let ([open, close], entries) = match value.as_data() {
            _ if depth > DEEPEST_VALUE => return Err(operators::too_deep()),
            Object::List(items) | Object::Tuple(items) => {
                (['[', ']'], Vec::from_iter(items.items().into_iter().map(|item| (None, item))))
            }
            Object::Dict(dict) => (['{', '}'], self.entries(&dict)?),
            Object::Str(text) => return self.quote(out, &text),
            _ if let Some(time) = value.downcast::<DateTime>() => return self.quote(out, &time.iso("T")),
            scalar => return self.bare(&scalar).map(|text| out.push_str(&text)),
        };
        out.push(open);
        for (place, (key, item)) in entries.iter().enumerate() {
            out.push_str(if place > 0 { self.comma } else { "" });
            self.new_line(out, depth + 1)?;
            if let Some(key) = key {
                self.quote(out, key)?;
                out.push_str(self.colon);
            }
            self.write(context, out, item, depth + 1)?;
        }
        if !entries.is_empty() {
            self.new_line(out, depth)?;
        }
        out.push(close);
        Ok(())
    }

    /// Keys become text before they are sorted, so 10 comes before 9.
    fn entries(&self, dict: &Dict) -> Result<Vec<(Option<String>, Object)>> {
        let name = |key: &Object| key.as_str().map(str::to_owned).or_else(|_| self.bare(key));
        let entries = dict.entries().into_iter().map(|(key, value)| Ok((name(&key)?, value)));
        let mut entries = entries.collect::<Result<IndexMap<_, _>>>()?;
        if self.sorts {
            entries.sort_keys();
        }
        Ok(entries.into_iter().map(|(key, value)| (Some(key), value)).collect())
    }

    fn new_line(&self, out: &mut String, depth: usize) -> Result<()> {
        if let Some(indent) = &self.indent {
            check_size(out.len() + indent.len() * depth)?;
            out.push('\n');
            out.extend(std::iter::repeat_n(&**indent, depth));
        }
        Ok(())
    }

    fn bare(&self, scalar: &Object) -> Result<String> {
        Ok(match scalar {
            Object::None => "null".to_owned(),
            Object::Bool(flag) => flag.to_string(),
            Object::Int(number) => number.to_string(),
            Object::Float(number) if number.is_finite() || self.allows_nan => {
                float_text(*number).replace("inf", "Infinity").replace("nan", "NaN")
            }
            Object::Float(_) => return Err(Error::new("`allow_nan` forbids infinity and NaN")),
            other => return Err(other.not_a("something that JSON can hold")),
        })
    }

    fn quote(&self, out: &mut String, text: &str) -> Result<()> {
        out.push('"');
        for letter in text.chars() {
            match "\"\\\n\r\t\x08\x0c".find(letter) {
                Some(place) => out.extend(['\\', b"\"\\nrtbf"[place].into()]),
                None if letter < ' ' || self.is_ascii && letter > '~' => {
                    for unit in letter.encode_utf16(&mut [0; 2]) {
                        let _ = write!(out, "\\u{unit:04x}");
                    }
                    check_size(out.len())?;
                }
                None => out.push(letter),
            }
        }
        out.push('"');
        Ok(())
    }
}
