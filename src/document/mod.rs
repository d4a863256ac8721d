//! YAML and JSON as a tree that keeps the order of keys and, where the parser tells it, their lines.

mod json;
mod scalar;
mod yaml;

use std::path::Path;
use std::rc::Rc;

use crate::value::{Map, Value};

pub use json::parse as parse_json;
pub use scalar::{Typing, resolve as resolve_scalar};
pub use yaml::parse as parse_yaml;

#[derive(Clone, Debug)]
pub struct DocumentNode {
    /// From 1; 0 if it is not known.
    pub line: usize,
    pub kind: NodeKind,
    /// The key that it stands under, if that is a number, a boolean or null.
    pub typed_key: Option<Value>,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Scalar(Value),
    List(Rc<[DocumentNode]>),
    /// Each key once.
    Map(Rc<[(String, DocumentNode)]>),
    /// Ansible's `!vault`, with the encrypted text.
    Vault(Value),
    /// Ansible's `!unsafe`: never Jinja, whatever it looks like.
    Verbatim(Rc<DocumentNode>),
}

/// Chooses by the extension, and without one of JSON's by the first character, as Ansible does.
pub fn parse(path: &Path, text: &str, typing: Typing) -> Result<DocumentNode, String> {
    let file = path.display().to_string();
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return parse_json(&file, text);
    }
    let json = text.trim_start().starts_with('{').then(|| parse_json(&file, text).ok()).flatten();
    json.map_or_else(|| parse_yaml(&file, text, typing), Ok)
}

/// A likelier cause than the parser's own, from the line that it stopped on and the one before.
fn likely_cause(text: &str, line: usize) -> Option<&'static str> {
    let near: Vec<_> = text.lines().take(line).skip(line.saturating_sub(2)).collect();
    let holds = |letters: &[char]| near.iter().any(|line| line.contains(letters));
    let starts = |marker| near.last().is_some_and(|line| line.trim_start().starts_with(marker));
    let causes = [
        (text.trim().is_empty(), "it is empty"),
        (holds(&[NO_BREAK_SPACE]), NO_BREAK_ADVICE),
        (holds(&['\u{201c}', '\u{201d}']), "replace the curly quotes with straight ones"),
        (starts("```"), "remove the ``` lines around it"),
        (starts("//") || starts("/*"), "remove the comment"),
        (
            near.last().is_some_and(|line| line.contains("NaN") || line.contains("Infinity")),
            "NaN and Infinity are not numbers here",
        ),
    ];
    causes.into_iter().find(|(applies, _)| *applies).map(|(_, cause)| cause)
}

const NO_BREAK_SPACE: char = '\u{a0}';
const NO_BREAK_ADVICE: &str = "replace the no-break spaces, as from a web page, with plain ones";

/// A mapping's entries as data, in their order.
pub fn map_of(entries: &[(String, DocumentNode)], mut value_of: impl FnMut(&str, &DocumentNode) -> Value) -> Map {
    let mut map = Map::ordered(entries.iter().map(|(key, node)| (key.clone(), value_of(key, node))));
    for (key, node) in entries {
        node.typed_key.iter().for_each(|typed| map.set_typed_key(key, typed.clone()));
    }
    map
}

impl DocumentNode {
    pub fn new(line: usize, kind: NodeKind) -> Self {
        Self { line, kind, typed_key: None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, NodeKind::Scalar(Value::Null))
    }

    pub fn entries(&self) -> Option<&[(String, DocumentNode)]> {
        match &self.kind {
            NodeKind::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&DocumentNode> {
        self.entries()?.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Scalar(value) => value.as_str(),
            NodeKind::Verbatim(node) => node.as_str(),
            _ => None,
        }
    }

    /// "file:line", or the file alone.
    pub fn place(&self, file: &str) -> String {
        if self.line == 0 { file.to_owned() } else { format!("{file}:{}", self.line) }
    }

    /// As data in which all text is literal.
    pub fn to_value(&self, file: &str) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::List(items) => Value::list(items.iter().map(|item| item.to_value(file))),
            NodeKind::Map(entries) => map_of(entries, |_, node| node.to_value(file)).into(),
            NodeKind::Vault(_) => Value::unusable(format!("{}: a `!vault` value cannot stand here", self.place(file))),
            NodeKind::Verbatim(node) => node.to_value(file),
        }
    }
}
