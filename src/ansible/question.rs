//! What a task can ask of its variables.

use std::path::PathBuf;

use super::context::Context;
use super::error::Result;
use super::jinja::Uses;
use super::lookups;
use super::python::{Arguments, Object};
use crate::template::JinjaHeader;
use crate::value::{Content, Value};

pub enum Question {
    /// With all of its Jinja worked out.
    Value(Value),
    /// Nil if nothing sets it.
    Variable(String),
    /// `{ is_true, is_boolean }`.
    Truth(Value),
    /// The items of `with_NAME`.
    Lookup { name: String, terms: Value },
    /// The content that a template gives: the file's, or else `text`.
    Template { path: PathBuf, text: Option<String>, header: JinjaHeader },
    /// The path of a file on the controller, or nil. `kind` is a subfolder, such as `templates`.
    Search { kind: String, name: String },
    /// The content of a file on the controller, decrypted if it is a vault.
    File(PathBuf),
    /// The filters, tests and lookups that its Jinja could use, and the names that fail.
    Uses(Value),
    /// The same for a template.
    UsesOfFile(PathBuf),
}

impl Question {
    pub(super) fn answer(&self, context: &Context) -> Result<Value> {
        match self {
            Self::Value(value) => context.to_value(&context.slot_of(value).read()),
            Self::Variable(name) => context.variable(name).map_or(Ok(Value::Nil), |value| context.to_value(&value)),
            Self::Truth(value) => {
                let object = context.slot_of(value).read();
                let (is_true, is_boolean) = (object.defined()?.is_true()?, matches!(object, Object::Bool(_)));
                Ok(Value::map([("is_true", is_true.into()), ("is_boolean", is_boolean.into())]))
            }
            Self::Lookup { name, terms } => {
                let terms = context.slot_of(terms).read();
                let mut terms =
                    if let Object::List(list) = terms.defined()?.as_data() { list.items() } else { vec![terms] };
                // A name for a fact that this system lacks is passed over.
                terms.retain(|term| name != "first_found" || term.defined().err().is_none_or(|it| !it.is_undefined));
                let positional = [name.as_str().into()].into_iter().chain(terms).collect();
                context.to_value(&lookups::call(context, Arguments { positional, named: Vec::new() }, true)?)
            }
            Self::Template { path, text, header } => {
                let content = context.render(&context.controller().locate(path), text.as_deref(), header)?;
                Ok(secret_if_read(context, Content::from_bytes(content.to_string())))
            }
            Self::Search { kind, name } => Ok(lookups::search(context, kind, name).as_deref().map(Value::path).into()),
            Self::Uses(value) => Ok(Uses::of_value(context, value)),
            Self::UsesOfFile(path) => Ok(Uses::of_file(context, path)),
            Self::File(path) => Ok(secret_if_read(context, context.file_content(path)?)),
        }
    }
}

fn secret_if_read(context: &Context, content: Content) -> Value {
    Value::Content(if context.has_read_secret() { content.into_secret() } else { content })
}
