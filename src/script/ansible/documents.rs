//! The YAML of playbooks and roles, read once for all hosts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mlua::{UserData, UserDataFields, UserDataMethods};
use walkdir::WalkDir;

use crate::ansible::{Closed, Config, Expression, Variables, facts_named_in, holds_jinja};
use crate::document::{self, DocumentNode, NodeKind, Typing};
use crate::inventory::Originals;
use crate::lua::once::OnceMap;
use crate::lua::{Controller, Data};
use crate::value::Value;

/// A larger file in a role's folders is no template or task list.
const LARGEST_SEARCHED: u64 = 1 << 20;

#[derive(Default)]
pub struct Documents {
    files: OnceMap<PathBuf, Result<Node, String>>,
    /// By source, text and whether it is a condition, so that each is parsed once.
    expressions: OnceMap<(String, String, bool), Value>,
    named_facts: OnceMap<PathBuf, BTreeSet<&'static str>>,
    /// The `ansible.cfg` of a run whose inventory reads none.
    pub(super) config: OnceLock<Result<Config, String>>,
    /// What one host's evaluation has worked out for all.
    pub kept: OnceMap<String, Value>,
}

impl Documents {
    pub fn load(&self, variables: &Variables, path: &Path) -> Result<Node, String> {
        let path = variables.controller.locate(path);
        self.files.get_or_make(&path, || {
            let (file, mut originals) =
                (variables.controller.name(&path), Originals::new(variables.project.vaults.clone()));
            let text = match originals.read(&path)? {
                Ok(text) => text,
                Err(Closed::NoPassword(_)) if variables.controller.has_stand_ins() => return Ok(Node::closed(&file)),
                Err(closed) => return Err(closed.at(&format!("{file}:1"))),
            };
            let root = document::parse(Path::new(&file), &text, Typing::Ansible)?;
            Ok(Node::new(&file, &root, originals.adopt_node(&file, "", &root)))
        })
    }

    /// The files that have been loaded.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.keys()
    }

    /// Those, and the folders of the roles that have been used.
    pub fn paths(&self) -> Vec<PathBuf> {
        [self.files(), self.named_facts.keys()].concat()
    }

    /// `text` as Jinja that was written at `source`. A condition has no braces around it.
    pub fn expression(&self, source: String, text: String, is_condition: bool) -> Value {
        if !is_condition && !holds_jinja(&text) {
            return text.into();
        }
        let key = (source, text, is_condition);
        self.expressions.get_or_make(&key, || match is_condition {
            true => Expression::condition(&key.0, &key.1).into_value(),
            false => Expression::new(&key.0, &key.1, &key.1).into_value(),
        })
    }

    /// Our facts that give the facts which a file, or the files in a folder, may use.
    pub fn named_facts(&self, controller: &Controller, path: &Path) -> BTreeSet<&'static str> {
        let path = controller.locate(path);
        self.named_facts
            .get_or_make(&path, || texts_below(controller, &path).flat_map(|it| facts_named_in(&it)).collect())
    }

    pub fn forget_files(&self, is_stale: impl Fn(&Path) -> bool) {
        self.files.forget_if(|path| is_stale(path));
    }
}

/// Of a file, or of each file in a folder.
pub fn texts_below(controller: &Controller, path: &Path) -> impl Iterator<Item = String> {
    let files = WalkDir::new(path).follow_links(true).into_iter().flatten();
    let files = files.filter(|file| file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SEARCHED));
    files.filter_map(|file| controller.text(file.path()).ok())
}

/// A part of a document, with its line and its value as a variable would have it.
#[derive(Clone)]
pub struct Node(Arc<Parts>);

struct Parts {
    source: String,
    value: Value,
    /// A scalar as it was written, Jinja included. Nil for one that is `!unsafe` or secret.
    written: Value,
    items: Vec<Node>,
    entries: Vec<(String, Node)>,
}

impl Node {
    fn new(file: &str, node: &DocumentNode, value: Value) -> Self {
        let (mut written, mut items, mut entries) = Default::default();
        match &node.kind {
            NodeKind::Scalar(scalar) if !matches!(value, Value::Secret(_)) => written = scalar.clone(),
            NodeKind::List(list) => {
                items =
                    list.iter().zip(value.items()).map(|(item, value)| Self::new(file, item, value.clone())).collect();
            }
            NodeKind::Map(map) => {
                entries =
                    map.iter().map(|(key, it)| (key.clone(), Self::new(file, it, value.get(key).clone()))).collect();
            }
            _ => {}
        }
        Self(Arc::new(Parts { source: format!("{file}:{}", node.line.max(1)), value, written, items, entries }))
    }

    /// Stands for a vault in a plan that does without secrets.
    fn closed(file: &str) -> Self {
        let unknown = Value::Unknown(crate::value::Unknown::fresh());
        Self::new(file, &DocumentNode::new(1, NodeKind::Scalar(Value::Null)), unknown)
    }
}

impl UserData for Node {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("source", |_, node| Ok(node.0.source.clone()));
        fields.add_field_method_get("data", |_, node| Ok(Data(node.0.value.clone())));
        fields.add_field_method_get("written", |_, node| Ok(node.0.written.clone()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("items", |_, node, ()| Ok(node.0.items.clone()));
        methods.add_method("keys", |_, node, ()| Ok(Vec::from_iter(node.0.entries.iter().map(|(key, _)| key.clone()))));
        methods.add_method("get", |_, node, key: String| {
            Ok(node.0.entries.iter().find(|(name, _)| *name == key).map(|(_, node)| node.clone()))
        });
    }
}
