//! A parsed template, and what it gives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use minijinja::machinery::{ast, parse};
use minijinja::syntax::SyntaxConfig;

use super::frame::Frame;
use super::statements::{Output, Renderer};
use super::syntax::{Body, Lowering, Name};
use super::tuples::bracket_tuples;
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::filters;
use crate::ansible::python::Object;
use crate::lua::Controller;
use crate::template::{JinjaHeader, check_chains};

#[derive(Clone)]
pub enum Origin {
    /// By the name that errors use.
    File(Arc<str>),
    /// A variable's value, written at this place.
    Value(Arc<str>),
    /// The same for a task's condition, in whose texts a backslash starts an escape.
    Condition(Arc<str>),
}

pub struct Template {
    pub(super) origin: Origin,
    pub(super) body: Body,
    pub(super) blocks: Vec<(Name, Body)>,
    pub(super) header: JinjaHeader,
    /// The variables that it may read, with its own local names among them.
    pub names: BTreeSet<Name>,
    plugins: BTreeMap<(Name, bool), usize>,
    last_newlines: usize,
    /// Its header takes a line.
    first_line: usize,
}

impl Template {
    /// `outer` is what the caller, or an including template, has set.
    pub fn parse(origin: Origin, text: &str, outer: &JinjaHeader) -> std::result::Result<Arc<Self>, String> {
        let place = |line: usize| origin.place(line);
        let header = JinjaHeader::parse(text).map_err(|why| format!("{}: {why}", place(1)))?.over(outer);
        let (source, first_line) = JinjaHeader::skip(text).map_or((text, 0), |rest| (rest, 1));
        let source = source.replace("\r\n", "\n").replace('\r', "\n");
        check_chains(&source).map_err(|why| format!("{}: {why}", place(1)))?;
        let mut syntax = SyntaxConfig::builder();
        syntax.trim_blocks(header.trim_blocks.unwrap_or(true)).lstrip_blocks(header.lstrip_blocks.unwrap_or(false));
        let is_value = matches!(origin, Origin::Value(_));
        // The parser would refuse 'C:\users'. Each text is taken from the source, at the same offsets.
        let lexed = |text: &str| {
            // Jinja takes a no-break space for a blank. It has two bytes.
            let text = text.replace('\u{a0}', "  ");
            if is_value { text.replace("\\u", "\\_").replace("\\x", "\\_") } else { text }
        };
        let source = bracket_tuples(&source, &lexed(&source));
        let lexed = lexed(&source);
        let parsed = parse(&lexed, "", syntax.build().unwrap_or_default()).map_err(|error| {
            let why = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
            format!("{}: this is not valid Jinja: {why}", place(error.line().unwrap_or(1) + first_line))
        })?;
        let mut lowering = Lowering::new(&source, is_value);
        let body = lowering.body(if let ast::Stmt::Template(whole) = &parsed { &whole.children } else { &[] });
        if let Some((line, why)) = lowering.unsupported {
            return Err(format!("{}: {why}", place(line + first_line)));
        }
        let Lowering { names, plugins, blocks, .. } = lowering;
        let last_newlines = count_last_newlines(&source);
        Ok(Arc::new(Self { origin, body, blocks, header, names, plugins, last_newlines, first_line }))
    }

    pub(super) fn place(&self, line: usize) -> Rc<str> {
        self.origin.place(line + self.first_line).into()
    }

    /// Text, unless all that it prints is one value, which then keeps its type.
    pub fn evaluate(self: &Arc<Self>, context: &Context) -> Result<Object> {
        let mut output = Output::default();
        Renderer::new(context, self).run_template(&Frame::root(true), &mut output)?;
        Ok(match output.into_object() {
            Object::Str(text) if self.last_newlines > count_last_newlines(&text) => {
                let lost = self.last_newlines - count_last_newlines(&text);
                format!("{text}{}", self.header.newline().repeat(lost)).into()
            }
            other => other,
        })
    }

    /// Each filter and test that does not exist, in any branch.
    fn unknown_plugins(&self) -> impl Iterator<Item = String> {
        let unknown = |((name, is_test), line): (&(Name, bool), &usize)| {
            Some(format!("{}: {}", self.place(*line), filters::check_name(name, *is_test).err()?))
        };
        self.plugins.iter().filter_map(unknown)
    }
}

impl Origin {
    fn place(&self, line: usize) -> String {
        match self {
            Self::File(file) => format!("{file}:{line}"),
            Self::Value(place) | Self::Condition(place) => place.to_string(),
        }
    }
}

fn count_last_newlines(text: &str) -> usize {
    text.len() - text.trim_end_matches('\n').len()
}

/// Finds a syntax error, or a filter or test that does not exist, without rendering anything.
pub fn check_template(controller: &Controller, path: &Path) -> std::result::Result<(), String> {
    let origin = Origin::File(controller.name(&controller.locate(path)).into());
    let template = Template::parse(origin, &controller.text(path)?, &JinjaHeader::default())?;
    template.unknown_plugins().next().map_or(Ok(()), Err)
}
