//! The filters for web pages.

use percent_encoding::utf8_percent_encode;

use super::{flag, given};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters::{self, Filter};
use crate::ansible::python::classes::Markup;
use crate::ansible::python::{Arguments, DEEPEST_VALUE, Dict, Object, operators, sorting, strings};
use crate::text::{IN_PATH, IN_QUERY};

pub const FILTERS: &[(&str, Filter)] = &[
    ("e", escape),
    ("escape", escape),
    ("forceescape", |context, input, arguments| escape(context, Object::Str(input.text()?), arguments)),
    ("safe", |_, input, arguments| arguments.none().and_then(|()| input.text()).map(Markup::of)),
    ("striptags", striptags),
    ("tojson", tojson),
    ("urlencode", urlencode),
    ("xmlattr", xmlattr),
];

fn escape(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none().and_then(|()| Markup::escaped(&input)).map(Markup::of)
}

fn striptags(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    let mut text = input.text()?.to_string();
    for (open, close) in [("<!--", "-->"), ("<", ">")] {
        let (mut kept, mut rest) = (String::new(), &*text);
        while let Some((start, length)) = rest.find(open).and_then(|start| Some((start, rest[start..].find(close)?))) {
            kept.push_str(&rest[..start]);
            rest = &rest[start + length + close.len()..];
        }
        text = kept + rest;
    }
    let text = strings::join(" ", text.split(strings::is_space).filter(|word| !word.is_empty()).map(Ok))?;
    let mut parts = text.split('&');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.try_fold(start, |out, part| Ok(out + &unescaped(part)?)).map(Object::from)
}

/// What stands between one `&` and the next.
fn unescaped(part: &str) -> Result<String> {
    const NAMES: [&str; 8] = ["amp", "lt", "gt", "quot", "apos", "nbsp", "#34", "#39"];
    const LETTERS: [char; 8] = ['&', '<', '>', '"', '\'', '\u{a0}', '"', '\''];
    let known = part.split_once(';').and_then(|(name, rest)| Some((NAMES.iter().position(|it| *it == name)?, rest)));
    match known {
        Some((place, rest)) => Ok(format!("{}{rest}", LETTERS[place])),
        None if part.starts_with(|letter: char| letter == '#' || letter.is_ascii_alphabetic()) => {
            Err(Error::new(format!("of HTML's entities, only these are supported: {}", NAMES.join(", "))))
        }
        None => Ok(format!("&{part}")),
    }
}

fn tojson(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [indent]) = arguments.bind([], ["indent"])?;
    let named = vec![("indent".into(), given(indent).into())];
    let data = with_sorted_keys(context, &input, DEEPEST_VALUE)?;
    let json = filters::apply(context, "to_json", data, Arguments { positional: Vec::new(), named })?;
    let escape = |json: String, letter: &str| {
        strings::replace(&json, letter, &format!("\\u{:04x}", letter.as_bytes()[0]), usize::MAX)
    };
    ["<", ">", "&", "'"].into_iter().try_fold(json.as_str()?.to_owned(), escape).map(Markup::of)
}

/// `to_json` would sort the keys as texts, and takes more classes.
fn with_sorted_keys(context: &Context, object: &Object, depth: usize) -> Result<Object> {
    context.pay(1)?;
    let inner = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
    let sorted = |item: &Object| with_sorted_keys(context, item, inner);
    match object {
        Object::List(items) | Object::Tuple(items) => {
            items.items().iter().map(sorted).collect::<Result<_>>().map(Object::List)
        }
        Object::Dict(dict) => {
            let keyed = dict.entries().into_iter().map(|(key, item)| Ok((key.clone(), (key, sorted(&item)?))));
            Dict::of_pairs(sorting::sorted(keyed.collect::<Result<_>>()?, false)?).map(Object::Dict)
        }
        _ if matches!(object.class(), "Markup" | "GroupTuple") => sorted(&object.as_data()),
        Object::Foreign(_) | Object::Omit => Err(object.not_a("what JSON can hold")),
        _ => Ok(object.clone()),
    }
}

/// Text as a part of a path; a dict, or a list of pairs, as a query.
fn urlencode(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    let encode = |part: &Object, set| part.text().map(|text| utf8_percent_encode(&text, set).to_string());
    let pairs = match (&input, input.as_data()) {
        (Object::Dict(dict), _) => dict.entries(),
        (_, Object::List(_) | Object::Tuple(_) | Object::Dict(_)) => {
            input.items()?.iter().map(Object::as_pair).collect::<Result<_>>()?
        }
        _ => return encode(&input, IN_PATH).map(Object::from),
    };
    let field = |(key, it): &(Object, Object)| Ok(format!("{}={}", encode(key, IN_QUERY)?, encode(it, IN_QUERY)?));
    Ok(strings::join("&", pairs.iter().map(field))?.replace("%20", "+").into())
}

fn xmlattr(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [starts_with_space]) = arguments.bind([], ["autospace"])?;
    let attribute =
        |(name, value): (Object, Object)| match name.as_str()?.contains(|it| " \t\n\r\x0b\x0c/>=".contains(it)) {
            true => Err(Error::new("an attribute's name cannot hold a space, `/`, `>` or `=`")),
            false => Ok(format!("{}=\"{}\"", Markup::escaped(&name)?, Markup::escaped(&value)?)),
        };
    let entries = input.as_dict()?.defined_entries()?.into_iter().filter(|(_, value)| !value.is_none());
    let text = strings::join(" ", entries.map(attribute))?;
    Ok(if flag(starts_with_space, true)? && !text.is_empty() { format!(" {text}") } else { text }.into())
}
