//! YAML, built from the parser's events so that types, tags and merge keys follow Ansible's rules.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::scalar::{self, Typing};
use super::{DocumentNode, NO_BREAK_ADVICE, NO_BREAK_SPACE, NodeKind};
use crate::value::Value;

const DEEPEST: usize = 100;
/// An alias costs nothing here, but is copied in full when the tree becomes data.
const MOST_REPEATED: usize = 2_000_000;
/// This many bytes of text weigh as much as one value.
const BYTES_PER_VALUE: usize = 32;

pub fn parse(file: &str, text: &str, typing: Typing) -> Result<DocumentNode, String> {
    let events = Parser::new_from_str(text);
    let mut reader = YamlReader { text, events, typing, line: 1, anchors: HashMap::new(), repeated: 0 };
    reader.document().map_err(|why| format!("{file}:{}: {why}", reader.line))
}

/// A node, with its size and height once every alias in it is written out.
#[derive(Clone)]
struct Measured {
    node: DocumentNode,
    weight: usize,
    height: usize,
}

struct YamlReader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    typing: Typing,
    line: usize,
    anchors: HashMap<usize, Measured>,
    repeated: usize,
}

impl<'a> YamlReader<'a> {
    fn document(&mut self) -> Result<DocumentNode, String> {
        let mut root = DocumentNode::new(1, NodeKind::Scalar(Value::Null));
        while let Some(event) = self.next()? {
            let node = self.node(event, 0)?.node;
            if root.is_null() {
                root = node;
            } else if !node.is_null() {
                self.line = node.line;
                return Err("a second YAML document starts here; remove the `---` above it".to_owned());
            }
        }
        Ok(root)
    }

    /// The start of the next node, or `None` at the end of a collection or of the text.
    fn next(&mut self) -> Result<Option<Event<'a>>, String> {
        for item in self.events.by_ref() {
            let (event, span) = item.map_err(|error| {
                self.line = error.marker().line();
                let why = super::likely_cause(self.text, self.line).map_or_else(|| error.info(), str::to_owned);
                format!("this is not valid YAML: {why}")
            })?;
            self.line = span.start.line();
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ if event.is_node() => return Ok(Some(event)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Measured, String> {
        let too_deep = || format!("this is nested more than {DEEPEST} deep, which is the limit");
        if depth > DEEPEST {
            return Err(too_deep());
        }
        let (line, anchor, tag) = (self.line, event.anchor_id(), event.tag().map(tag_name).transpose()?);
        let mut measured = match &event {
            Event::Alias { anchor_id, .. } => self.alias(*anchor_id)?,
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::MappingStart { .. } => self.map(depth)?,
            _ => self.scalar(&event, tag)?,
        };
        if measured.height > DEEPEST {
            return Err(too_deep());
        }
        measured.node.line = line;
        if tag == Some("unsafe") {
            measured.node = DocumentNode::new(line, NodeKind::Verbatim(measured.node.into()));
        }
        self.anchors.extend(anchor.map(|anchor| (anchor, measured.clone())));
        Ok(measured)
    }

    fn alias(&mut self, anchor: usize) -> Result<Measured, String> {
        let measured = self.anchors.get(&anchor).ok_or("this alias is inside the value that it names")?;
        self.repeated += measured.weight;
        if self.repeated > MOST_REPEATED {
            return Err(format!("aliases repeat more than {MOST_REPEATED} values, which is the limit"));
        }
        Ok(measured.clone())
    }

    fn scalar(&self, event: &Event, tag: Option<&str>) -> Result<Measured, String> {
        let (text, style) = event.scalar().ok_or("this alias names no anchor")?;
        // To YAML that is one piece of text, and not a key with its value.
        if matches!(style, ScalarStyle::Plain { .. }) && looks_like_entry(text) {
            return Err(NO_BREAK_ADVICE.to_owned());
        }
        let kind = match tag {
            Some("vault") => NodeKind::Vault(text.into()),
            Some("str") => NodeKind::Scalar(text.into()),
            Some("typed") => NodeKind::Scalar(scalar::resolve(text, Typing::Ansible)),
            _ if matches!(style, ScalarStyle::Plain { .. }) => NodeKind::Scalar(scalar::resolve(text, self.typing)),
            _ => NodeKind::Scalar(text.into()),
        };
        Ok(Measured { node: DocumentNode::new(self.line, kind), weight: 1 + text.len() / BYTES_PER_VALUE, height: 0 })
    }

    fn list(&mut self, depth: usize) -> Result<Measured, String> {
        let (mut items, mut weight, mut height) = (Vec::new(), 1, 0);
        while let Some(event) = self.next()? {
            let item = self.node(event, depth + 1)?;
            (weight, height) = (weight + item.weight, height.max(item.height + 1));
            items.push(item.node);
        }
        Ok(Measured { node: DocumentNode::new(self.line, NodeKind::List(items.into())), weight, height })
    }

    fn map(&mut self, depth: usize) -> Result<Measured, String> {
        let (mut merged, mut own, mut weight, mut height) = (Vec::new(), MapBuilder::default(), 1, 0);
        while let Some(event) = self.next()? {
            let (line, is_merge) = (self.line, matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. }))));
            let (key, typed_key) = self.key(event, depth)?;
            let event = self.next()?.ok_or("this key has no value")?;
            let mut value = self.node(event, depth + 1)?;
            (weight, height) = (weight + value.weight + key.len() / BYTES_PER_VALUE, height.max(value.height + 1));
            (value.node.line, value.node.typed_key) = (line, typed_key);
            if is_merge {
                merged.extend(merge_sources(&value.node)?);
            } else if own.insert(&key, value.node) && self.typing == Typing::Data {
                self.line = line;
                return Err(format!("the key `{}` is given twice", key.escape_debug()));
            }
        }
        let entries = if merged.is_empty() { own } else { merged.into_iter().chain(own.list).collect() };
        Ok(Measured { node: DocumentNode::new(self.line, NodeKind::Map(entries.list.into())), weight, height })
    }

    /// Keys are text as written, so that a host named `no` or `010` keeps its name. It gives any other type too.
    fn key(&mut self, event: Event<'a>, depth: usize) -> Result<(String, Option<Value>), String> {
        let written = event.scalar().map(|(text, _)| text.to_owned());
        // To YAML this is part of the key and no indentation, so the key would land in the wrong mapping.
        if written.as_ref().is_some_and(|key| key.starts_with(NO_BREAK_SPACE) || key.ends_with(NO_BREAK_SPACE)) {
            return Err(NO_BREAK_ADVICE.to_owned());
        }
        let key = self.node(event, depth + 1)?.node;
        let text = written.or_else(|| key.as_str().map(str::to_owned));
        let text = text.ok_or("a key must be text; quote a value that starts with `{{`, or a name with `[`")?;
        Ok((
            text,
            if let NodeKind::Scalar(typed) = key.kind {
                Some(typed).filter(|it| it.as_bytes().is_none())
            } else {
                None
            },
        ))
    }
}

fn looks_like_entry(text: &str) -> bool {
    text.split_once(':')
        .is_some_and(|(key, rest)| rest.starts_with(NO_BREAK_SPACE) && !key.contains(char::is_whitespace))
}

fn tag_name(tag: &Tag) -> Result<&'static str, String> {
    match (tag.core_suffix(), tag.original().as_str()) {
        (Some("str"), _) | (_, "!" | "!!timestamp") => Ok("str"),
        (Some(_), _) => Ok("typed"),
        (_, "!vault" | "!vault-encrypted") => Ok("vault"),
        (_, "!unsafe") => Ok("unsafe"),
        // An unquoted password may start with `!`, so the tag is not shown.
        _ => Err("this YAML tag is not known; quote a value that starts with `!`".to_owned()),
    }
}

/// The entries that `<<` brings in, with the ones that win last.
fn merge_sources(node: &DocumentNode) -> Result<Vec<(String, DocumentNode)>, String> {
    let sources = if let NodeKind::List(items) = &node.kind { items } else { std::slice::from_ref(node) };
    let maps: Option<Vec<_>> = sources.iter().rev().map(DocumentNode::entries).collect();
    Ok(maps.ok_or("`<<` takes a mapping or a list of them")?.concat())
}

#[derive(Default)]
struct MapBuilder {
    list: Vec<(String, DocumentNode)>,
    places: HashMap<String, usize>,
}

impl MapBuilder {
    /// Whether the key was there already. It then keeps its place.
    fn insert(&mut self, key: &str, node: DocumentNode) -> bool {
        if let Some(&place) = self.places.get(key) {
            self.list[place].1 = node;
            return true;
        }
        self.places.insert(key.to_owned(), self.list.len());
        self.list.push((key.to_owned(), node));
        false
    }
}

impl FromIterator<(String, DocumentNode)> for MapBuilder {
    fn from_iter<I: IntoIterator<Item = (String, DocumentNode)>>(items: I) -> Self {
        let mut entries = Self::default();
        for (key, node) in items {
            entries.insert(&key, node);
        }
        entries
    }
}
