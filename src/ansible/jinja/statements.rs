//! Runs a template's statements.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::frame::Frame;
use super::globals::Namespace;
use super::macros::{BoundMacro, Module};
use super::syntax::{Body, Expr, Macro, Name, Statement, StatementKind};
use super::template::Template;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Object, check_size};

#[derive(Default)]
pub struct Output {
    text: String,
    /// The first thing that was printed, and how many there were.
    first: Option<Object>,
    count: usize,
    /// Each list and dict among them, with its copy as it was then.
    shown: Vec<(Context, Object, Object)>,
}

impl Output {
    pub fn print(&mut self, context: &Context, value: Object) -> Result<()> {
        let given = value.passed();
        let value = context.finished(&given)?;
        if matches!(given, Object::List(_) | Object::Dict(_)) {
            self.shown.push((context.clone(), given, value.clone()));
        }
        self.count += 1;
        // One value alone need not be printable.
        let waiting = self.first.take().filter(|_| self.count == 2);
        if self.count == 1 {
            self.first = Some(value);
            return Ok(());
        }
        for part in waiting.iter().chain([&value]).filter(|part| !matches!(part, Object::None | Object::Omit)) {
            let text = context.printed(part)?;
            check_size(self.text.len() + text.len())?;
            context.pay(text.len() / 64)?;
            self.text.push_str(&text);
        }
        Ok(())
    }

    pub fn into_object(self) -> Object {
        let has_changed = |(context, given, copy): &(Context, Object, Object)| {
            context.finished(given).and_then(|now| now.repr()).ok() != copy.repr().ok()
        };
        if self.count > 1 && self.shown.iter().any(has_changed) {
            return Object::Undefined(Error::new(
                "a list or a dict is changed after it was printed, where Ansible shows its last state; print it with `| string`",
            ));
        }
        self.first.unwrap_or_else(|| if self.count == 0 { Object::None } else { self.text.into() })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
}

/// For each block's name, the templates that define it, from the one that extends the others.
type Blocks = HashMap<Name, Vec<(Arc<Template>, Body)>>;

#[derive(Clone)]
pub struct Renderer {
    pub context: Context,
    pub template: Arc<Template>,
    blocks: Rc<RefCell<Blocks>>,
    parent: Rc<RefCell<Option<Arc<Template>>>>,
}

impl Renderer {
    pub fn new(context: &Context, template: &Arc<Template>) -> Self {
        Self { context: context.clone(), template: template.clone(), blocks: Rc::default(), parent: Rc::default() }
    }

    pub fn run_template(&self, frame: &Frame, output: &mut Output) -> Result<()> {
        let _level = self.context.descend()?;
        for (name, body) in &self.template.blocks {
            self.blocks.borrow_mut().entry(name.clone()).or_default().push((self.template.clone(), body.clone()));
        }
        for statement in self.template.body.iter() {
            let is_extending = self.parent.borrow().is_some();
            let statement = std::slice::from_ref(statement);
            if is_extending {
                self.run(statement, frame, &mut Output::default())
            } else {
                self.run(statement, frame, output)
            }?;
        }
        let parent = self.parent.take();
        parent.map_or(Ok(()), |template| Self { template, ..self.clone() }.run_template(frame, output))
    }

    pub fn run(&self, body: &[Statement], frame: &Frame, output: &mut Output) -> Result<Flow> {
        let _level = self.context.descend()?;
        for statement in body {
            let flow = self.context.pay(1).and_then(|()| self.run_one(&statement.kind, frame, output));
            match flow.map_err(|error| error.at(self.template.place(statement.line)))? {
                Flow::Next => {}
                other => return Ok(other),
            }
        }
        Ok(Flow::Next)
    }

    /// What a body prints, as a macro or `set` gives it.
    pub fn captured(&self, body: &[Statement], frame: &Frame) -> Result<Object> {
        let mut output = Output::default();
        self.run(body, frame, &mut output)?;
        Ok(output.into_object())
    }

    fn run_one(&self, statement: &StatementKind, frame: &Frame, output: &mut Output) -> Result<Flow> {
        match statement {
            StatementKind::Text(text) if self.template.header.crlf => {
                output.print(&self.context, text.replace('\n', "\r\n").into())?
            }
            StatementKind::Text(text) => output.print(&self.context, (**text).into())?,
            StatementKind::Print(expr) => output.print(&self.context, self.evaluate(expr, frame)?)?,
            StatementKind::If(test, then, otherwise) => {
                return self.run(if self.evaluate(test, frame)?.is_true()? { then } else { otherwise }, frame, output);
            }
            StatementKind::For(each) => self.run_loop(each, self.evaluate(&each.items, frame)?, 0, frame, output)?,
            StatementKind::With(assignments, body) => {
                let inner = frame.inner();
                assignments
                    .iter()
                    .try_for_each(|(target, value)| self.assign(target, self.evaluate(value, frame)?, &inner))?;
                return self.run(body, &inner, output);
            }
            StatementKind::Set(target, value) => self.assign(target, self.evaluate(value, frame)?, frame)?,
            StatementKind::Capture { target, filters, body } => {
                let inner = frame.inner();
                inner.set(Name::default(), self.captured(body, &inner)?);
                let value = self.evaluate(filters, &inner)?;
                match target {
                    Some(target) => self.assign(target, value, frame)?,
                    None => output.print(&self.context, value)?,
                }
            }
            StatementKind::Block(..) if self.parent.borrow().is_some() => {}
            StatementKind::Block(name) => self.run_block(name, 0, frame, output)?,
            StatementKind::Extends(name) => *self.parent.borrow_mut() = self.load(name, frame, false)?,
            StatementKind::Include { name, may_be_missing, has_context } => {
                if let Some(template) = self.load(name, frame, *may_be_missing)? {
                    let inner = if *has_context { frame.inner() } else { Frame::root(false) };
                    Self::new(&self.context, &template).run_template(&inner, output)?;
                }
            }
            StatementKind::Import { module, names, has_context } => self.import(module, names, *has_context, frame)?,
            StatementKind::Macro(definition) => frame.set(definition.name.clone(), self.bind(definition, frame)),
            StatementKind::CallBlock(callee, arguments, caller) => {
                let mut arguments = self.arguments(arguments, frame)?;
                arguments.named.push(("caller".into(), self.bind(caller, frame)));
                output.print(&self.context, self.call(callee, arguments, frame)?)?;
            }
            StatementKind::Do(expr) => drop(self.evaluate(expr, frame)?),
            StatementKind::Break => return Ok(Flow::Break),
            StatementKind::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    pub fn assign(&self, target: &Expr, value: Object, frame: &Frame) -> Result<()> {
        match target {
            Expr::Name(name) => frame.set(name.clone(), value),
            Expr::List(targets) | Expr::Tuple(targets) => {
                let items = value.items()?;
                if items.len() != targets.len() {
                    return Err(Error::new(format!(
                        "{} values cannot be unpacked into {} names",
                        items.len(),
                        targets.len()
                    )));
                }
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item, frame))?;
            }
            Expr::Attribute(holder, name) => {
                let holder = self.evaluate(holder, frame)?;
                holder
                    .downcast::<Namespace>()
                    .ok_or_else(|| holder.not_a("a `namespace()`"))?
                    .0
                    .insert((**name).into(), value)?;
            }
            _ => return Err(Error::new("this cannot be assigned to")),
        }
        Ok(())
    }

    fn bind(&self, definition: &Arc<Macro>, frame: &Frame) -> Object {
        self.context.free_at_end(frame);
        Object::foreign(BoundMacro { definition: definition.clone(), renderer: self.clone(), frame: frame.clone() })
    }

    /// `level` counts from the template that extends the others, and `super()` is the next.
    fn run_block(&self, name: &Name, level: usize, frame: &Frame, output: &mut Output) -> Result<()> {
        let found = self.blocks.borrow().get(name).and_then(|all| all.get(level).cloned());
        let (template, body) = found.ok_or_else(|| Error::new(format!("the block `{name}` has none above it")))?;
        let (inner, (renderer, name, outer)) = (frame.inner(), (self.clone(), name.clone(), frame.clone()));
        let above = super::globals::function("super", move |_, arguments| {
            let mut output = Output::default();
            arguments.none().and_then(|()| renderer.run_block(&name, level + 1, &outer, &mut output))?;
            Ok(output.into_object())
        });
        inner.set("super".into(), above);
        Self { template, ..self.clone() }.run(&body, &inner, output).map(drop)
    }

    fn import(&self, module: &Expr, names: &[(Option<Name>, Expr)], has_context: bool, frame: &Frame) -> Result<()> {
        let inner = if has_context { frame.inner() } else { Frame::root(false) };
        for template in self.load(module, frame, false)?.iter() {
            Self::new(&self.context, template).run_template(&inner, &mut Output::default())?;
        }
        let module = Object::foreign(Module(inner.own().into_iter().collect()));
        for (name, alias) in names {
            self.assign(alias, name.as_ref().map_or(module.clone(), |name| module.get(&(**name).into())), frame)?;
        }
        Ok(())
    }

    /// The first that exists, if it names several.
    fn load(&self, name: &Expr, frame: &Frame, may_be_missing: bool) -> Result<Option<Arc<Template>>> {
        let names = match self.evaluate(name, frame)? {
            one @ Object::Str(_) => vec![one],
            several => several.items()?,
        };
        for name in &names {
            if let Some(path) = self.context.find_included(name.as_str()?) {
                return self.context.template(&path, &self.template.header).map(Some);
            }
        }
        let first = names.first().map(Object::text).transpose()?.unwrap_or_default();
        if may_be_missing { Ok(None) } else { Err(Error::new(format!("there is no template `{first}`"))) }
    }
}
