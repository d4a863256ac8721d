//! YAML as Python's objects. Unlike an inventory, it has dates, keys of any type, several documents and no `!vault`.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::plain;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{DEEPEST_VALUE, Dict, Object, operators};

pub fn documents(context: &Context, text: &str) -> Result<Vec<Object>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.contains(|it: char| it.is_control() && !"\t\n\r".contains(it) || matches!(it, '\u{2028}' | '\u{2029}')) {
        return Err(Error::new("control characters and Unicode's line breaks are not supported in YAML"));
    }
    Reader { context, events: Parser::new_from_str(text), anchors: HashMap::new() }.items(DEEPEST_VALUE)
}

struct Reader<'a> {
    context: &'a Context,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Object>,
}

impl<'a> Reader<'a> {
    /// The start of the next node, or `None` at the end of a collection or of the text.
    fn next(&mut self) -> Result<Option<Event<'a>>> {
        for item in self.events.by_ref() {
            let invalid = |line, why| Error::new(format!("this is not valid YAML, in its line {line}: {why}"));
            match item.map_err(|error| invalid(error.marker().line(), error.info()))?.0 {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                event if event.is_node() => return Ok(Some(event)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Object>> {
        let mut items = Vec::new();
        while let Some(event) = self.next()? {
            items.push(self.node(&event, depth)?);
        }
        Ok(items)
    }

    fn node(&mut self, event: &Event, depth: usize) -> Result<Object> {
        self.context.pay(4)?;
        let inner = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
        let unsupported = || Error::new("a YAML tag here is not supported; quote a value that starts with `!`");
        let tag = event.tag().map(|tag| tag.core_suffix().ok_or_else(unsupported)).transpose()?;
        let object = match (event, event.scalar()) {
            (Event::Alias { anchor_id, .. }, _) => {
                return self.copy(self.anchors.get(anchor_id).ok_or_else(operators::too_deep)?, depth);
            }
            (Event::SequenceStart { .. }, _) => Object::list(self.items(inner)?),
            (_, None) => self.map(inner)?,
            (_, Some((text, _))) if tag == Some("str") => text.into(),
            (_, Some((text, style))) if tag.is_some() || matches!(style, ScalarStyle::Plain { .. }) => {
                plain::resolve(text)?
            }
            (_, Some((text, _))) => text.into(),
        };
        let object = match (tag, object) {
            (Some("float"), Object::Int(number)) => Object::Float(number as f64),
            (None, object)
            | (Some("seq"), object @ Object::List(_))
            | (Some("map"), object @ Object::Dict(_))
            | (Some("null"), object @ Object::None) => object,
            (Some(tag), object) if tag == object.class() => object,
            _ => return Err(unsupported()),
        };
        self.anchors.extend(event.anchor_id().map(|anchor| (anchor, object.clone())));
        Ok(object)
    }

    /// In Ansible, what an alias names is no longer shared once the filter has given it.
    fn copy(&self, object: &Object, depth: usize) -> Result<Object> {
        self.context.pay(4)?;
        let inner = depth.checked_sub(1).ok_or_else(operators::too_deep)?;
        Ok(match object {
            Object::List(items) => {
                Object::List(items.items().iter().map(|item| self.copy(item, inner)).collect::<Result<_>>()?)
            }
            Object::Dict(dict) => {
                let entries = dict.entries().into_iter().map(|(key, value)| Ok((key, self.copy(&value, inner)?)));
                Object::Dict(Dict::of_pairs(entries.collect::<Result<Vec<_>>>()?)?)
            }
            scalar => scalar.clone(),
        })
    }

    fn map(&mut self, depth: usize) -> Result<Object> {
        let (mut merged, mut own) = (Vec::new(), Vec::new());
        while let Some(event) = self.next()? {
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = if is_merge { None } else { Some(self.node(&event, depth)?) };
            let event = self.next()?.ok_or_else(|| Error::new("a key in this YAML has no value"))?;
            match (key, self.node(&event, depth)?) {
                (Some(key), value) => own.push((key, value)),
                (None, Object::List(sources)) => {
                    for source in sources.items().iter().rev() {
                        merged.extend(source.as_dict()?.entries());
                    }
                }
                (None, source) => merged.extend(source.as_dict()?.entries()),
            }
        }
        Dict::of_pairs(merged.into_iter().chain(own)).map(Object::Dict)
    }
}
