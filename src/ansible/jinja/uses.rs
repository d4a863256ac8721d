//! What Jinja could use, found without running it. An evaluation stops at its first unknown value, and this does not.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::frame::Frame;
use super::statements::Renderer;
use super::syntax::{Argument, Expr, Macro, Name, Statement, StatementKind as Kind};
use super::template::Template;
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::expression::Expression;
use crate::ansible::python::Object;
use crate::ansible::{filters, lookups};
use crate::template::JinjaHeader;
use crate::value::Value;

/// Follows variables and included templates, and leaves out a branch that is certainly not taken.
pub struct Uses<'a> {
    context: &'a Context,
    /// Each `{ kind, name, source, error }`. The kind is `filter`, `test`, `lookup`, `variable` or `syntax`.
    found: Vec<Value>,
    expressions: HashSet<*const Expression>,
    files: HashSet<PathBuf>,
}

struct Position {
    renderer: Renderer,
    template: Arc<Template>,
    line: usize,
    /// The names that the template has set so far.
    locals: HashSet<Name>,
}

impl<'a> Uses<'a> {
    pub fn of_value(context: &'a Context, value: &Value) -> Value {
        Self::collect(context, |uses| uses.value(value))
    }

    pub fn of_file(context: &'a Context, path: &Path) -> Value {
        Self::collect(context, |uses| uses.file(path, HashSet::new()))
    }

    fn collect(context: &'a Context, walk: impl FnOnce(&mut Self)) -> Value {
        let mut uses = Self { context, found: Vec::new(), expressions: HashSet::new(), files: HashSet::new() };
        walk(&mut uses);
        context.forget_unknown();
        Value::list(uses.found)
    }

    fn note(&mut self, kind: &str, name: &str, at: Option<&Position>, error: Option<String>) {
        let source = at.map(|at| at.template.place(at.line).to_string());
        let fields = [("kind", kind.into()), ("name", name.into()), ("source", source.into()), ("error", error.into())];
        self.found.push(Value::map(fields));
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::List(items) => items.iter().for_each(|item| self.value(item)),
            Value::Map(map) => map.values().for_each(|item| self.value(item)),
            _ if let Some(expression) = Expression::of(value, self.context.host())
                && !expression.is_hidden
                && self.context.variables().is_jinja(self.context.host(), &expression)
                && self.expressions.insert(Arc::as_ptr(&expression)) =>
            {
                self.template(expression.template().map_err(Into::into), HashSet::new());
            }
            _ => {}
        }
    }

    fn file(&mut self, path: &Path, locals: HashSet<Name>) {
        if self.files.insert(path.to_owned()) {
            self.template(self.context.template(path, &JinjaHeader::default()), locals);
        }
    }

    fn template(&mut self, parsed: Result<Arc<Template>>, locals: HashSet<Name>) {
        let Ok(_level) = self.context.descend() else { return };
        match parsed {
            Err(error) => self.note("syntax", "", None, Some(error.to_string())),
            Ok(template) => {
                let renderer = Renderer::new(self.context, &template);
                let mut at = Position { renderer, template: template.clone(), line: 1, locals };
                self.body(&template.body, &mut at);
                template.blocks.iter().for_each(|(_, body)| self.body(body, &mut at));
            }
        }
    }

    fn body(&mut self, statements: &[Statement], at: &mut Position) {
        for statement in statements {
            at.line = statement.line;
            self.statement(&statement.kind, at);
        }
    }

    fn statement(&mut self, kind: &Kind, at: &mut Position) {
        match kind {
            Kind::Text(_) | Kind::Block(_) | Kind::Break | Kind::Continue => {}
            Kind::Print(expr) | Kind::Do(expr) => self.expr(expr, at),
            Kind::If(test, body, otherwise) => {
                let verdict = self.condition(test, at);
                self.body(if verdict == Some(false) { &[] } else { body }, at);
                self.body(if verdict == Some(true) { &[] } else { otherwise }, at);
            }
            Kind::For(it) => {
                let has_items = self.condition(&it.items, at);
                if has_items != Some(false) {
                    at.bind(&it.target);
                    at.locals.insert("loop".into());
                    it.condition.iter().for_each(|condition| self.expr(condition, at));
                    self.body(&it.body, at);
                }
                self.body(&it.otherwise, at);
            }
            Kind::With(assignments, body) => {
                assignments.iter().for_each(|(target, value)| self.assignment(target, value, at));
                self.body(body, at);
            }
            Kind::Set(target, value) => self.assignment(target, value, at),
            Kind::Capture { target, filters, body } => {
                self.expr(filters, at);
                self.body(body, at);
                target.iter().for_each(|target| at.bind(target));
            }
            Kind::Extends(name) | Kind::Include { name, .. } => self.included(name, at),
            Kind::Import { module, names, .. } => {
                self.included(module, at);
                names.iter().for_each(|(_, alias)| at.bind(alias));
            }
            Kind::Macro(it) => self.definition(it, at),
            Kind::CallBlock(callee, arguments, caller) => {
                [callee].into_iter().chain(values(arguments)).for_each(|expr| self.expr(expr, at));
                self.definition(caller, at);
            }
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr, at: &mut Position) {
        self.expr(value, at);
        at.bind(target);
    }

    fn definition(&mut self, it: &Macro, at: &mut Position) {
        at.locals.extend([it.name.clone(), "caller".into(), "varargs".into(), "kwargs".into()]);
        for (name, default) in &it.parameters {
            default.iter().for_each(|default| self.expr(default, at));
            at.locals.insert(name.clone());
        }
        self.body(&it.body, at);
    }

    fn included(&mut self, name: &Expr, at: &Position) {
        self.expr(name, at);
        let beside = |name: &str| {
            let (place, controller) = (at.template.place(1), self.context.controller());
            let path = controller.locate(Path::new(place.rsplit_once(':')?.0)).with_file_name(name);
            controller.is_file(&path).then_some(path)
        };
        if let Some(path) = at.text(name).and_then(|name| self.context.find_included(&name).or_else(|| beside(&name))) {
            self.file(&path, at.locals.clone());
        }
    }

    /// Whether it holds, if that is certain.
    fn condition(&mut self, test: &Expr, at: &Position) -> Option<bool> {
        self.expr(test, at);
        at.verdict(test)
    }

    fn expr(&mut self, expr: &Expr, at: &Position) {
        match expr {
            Expr::Name(_) | Expr::Attribute(..) | Expr::Item(_) if let Some((name, keys)) = path_of(expr) => {
                return self.variable(expr, name, &keys, at);
            }
            Expr::If(parts, otherwise) => {
                let verdict = self.condition(&parts[0], at);
                let taken = [(Some(&parts[1]), Some(false)), (otherwise.as_deref(), Some(true))];
                let taken = taken.into_iter().filter_map(|(branch, never)| branch.filter(|_| verdict != never));
                return taken.for_each(|branch| self.expr(branch, at));
            }
            Expr::Binary(operator @ ("and" | "or"), parts) => {
                if self.condition(&parts[0], at) != Some(*operator == "or") {
                    self.expr(&parts[1], at);
                }
                return;
            }
            Expr::Filter(_, name, arguments) => self.filter(name, arguments, at),
            Expr::Test(_, name, _) => self.plugin("test", name, at),
            Expr::Call(callee, arguments) if let Expr::Name(name) = &**callee => {
                if matches!(&**name, "lookup" | "query" | "q") {
                    self.lookup(arguments, at);
                }
            }
            _ => {}
        }
        parts(expr).into_iter().for_each(|part| self.expr(part, at));
    }

    fn plugin(&mut self, kind: &str, name: &str, at: &Position) {
        let checked =
            if kind == "lookup" { lookups::check_name(name) } else { filters::check_name(name, kind == "test") };
        self.note(kind, name, Some(at), checked.err().map(|error| error.to_string()));
    }

    /// Some filters are given another's name, or a test's.
    fn filter(&mut self, name: &str, arguments: &[Argument], at: &Position) {
        self.plugin("filter", name, at);
        let (kind, place) = match name.rsplit('.').next() {
            Some("map") => ("filter", 0),
            Some("select" | "reject") => ("test", 0),
            Some("selectattr" | "rejectattr") => ("test", 1),
            _ => return,
        };
        if let Some(name) = at.argument(arguments, place) {
            self.plugin(kind, &name, at);
        }
    }

    fn lookup(&mut self, arguments: &[Argument], at: &Position) {
        let Some(name) = at.argument(arguments, 0) else { return };
        self.plugin("lookup", &name, at);
        match (name.rsplit('.').next(), at.argument(arguments, 1)) {
            (Some("template"), Some(file)) if let Some(path) = lookups::search(self.context, "templates", &file) => {
                self.file(&path, HashSet::new());
            }
            (Some("vars"), Some(name)) if let Some(value) = self.context.written(&name) => self.value(value),
            _ => {}
        }
    }

    /// Of a map, only the entry that `keys` lead to is used.
    fn variable(&mut self, whole: &Expr, name: &Name, keys: &[&str], at: &Position) {
        if at.locals.contains(name) {
            return;
        }
        if let Some(mut value) = self.context.written(name) {
            for key in keys {
                let Some(inner) = value.as_map().and_then(|map| map.get(*key)) else { break };
                value = inner;
            }
            self.value(value);
        } else if let Ok(Object::Undefined(error)) = at.renderer.evaluate(whole, &Frame::root(true))
            && !error.is_undefined
        {
            self.note("variable", name, Some(at), Some(error.to_string()));
        }
    }
}

impl Position {
    fn bind(&mut self, target: &Expr) {
        if let Expr::Name(name) = target {
            self.locals.insert(name.clone());
        }
        parts(target).into_iter().for_each(|part| self.bind(part));
    }

    fn has_local(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Name(name) if self.locals.contains(name))
            || parts(expr).into_iter().any(|part| self.has_local(part))
    }

    fn known(&self, expr: &Expr) -> Option<Object> {
        (!self.has_local(expr)).then(|| self.renderer.evaluate(expr, &Frame::root(true)).ok())?
    }

    /// One side of `and` or `or` can decide, though the other is unknown.
    fn verdict(&self, test: &Expr) -> Option<bool> {
        match test {
            Expr::Not(operand) => self.verdict(operand).map(|holds| !holds),
            Expr::Binary(operator @ ("and" | "or"), sides) => {
                let (deciding, first) = (Some(*operator == "or"), self.verdict(&sides[0]));
                if first == deciding {
                    first
                } else {
                    self.verdict(&sides[1]).filter(|it| first.is_some() || Some(*it) == deciding)
                }
            }
            _ => self.known(test)?.is_true().ok(),
        }
    }

    fn text(&self, expr: &Expr) -> Option<String> {
        self.known(expr)?.as_str().ok().map(str::to_owned)
    }

    fn argument(&self, arguments: &[Argument], place: usize) -> Option<String> {
        if let Argument::Positional(expr) = arguments.get(place)? { self.text(expr) } else { None }
    }
}

/// The name and the keys of `name.key['key']`.
fn path_of(expr: &Expr) -> Option<(&Name, Vec<&str>)> {
    let (holder, key) = match expr {
        Expr::Name(name) => return Some((name, Vec::new())),
        Expr::Attribute(holder, key) => (&**holder, key),
        Expr::Item(parts) if let [holder, Expr::Str(key)] = &**parts => (holder, key),
        _ => return None,
    };
    let (name, mut keys) = path_of(holder)?;
    keys.push(key);
    Some((name, keys))
}

fn values(arguments: &[Argument]) -> impl Iterator<Item = &Expr> {
    use Argument::{Named, Positional, Unpacked, UnpackedNamed};
    arguments.iter().map(|(Positional(value) | Named(_, value) | Unpacked(value) | UnpackedNamed(value))| value)
}

fn parts(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::None | Expr::Bool(_) | Expr::Int(_) | Expr::Float(_) | Expr::Str(_) => Vec::new(),
        Expr::Name(_) | Expr::Captured => Vec::new(),
        Expr::List(items) | Expr::Tuple(items) => items.iter().collect(),
        Expr::Dict(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
        Expr::Attribute(inner, _) | Expr::Not(inner) | Expr::Negative(inner) => vec![inner],
        Expr::Item(parts) | Expr::Binary(_, parts) => parts.iter().collect(),
        Expr::Slice(parts) => parts.iter().collect(),
        Expr::Comparison(first, rest) => [&**first].into_iter().chain(rest.iter().map(|(_, it)| it)).collect(),
        Expr::If(parts, otherwise) => parts.iter().chain(otherwise.as_deref()).collect(),
        Expr::Filter(first, _, arguments) | Expr::Test(first, _, arguments) | Expr::Call(first, arguments) => {
            [&**first].into_iter().chain(values(arguments)).collect()
        }
    }
}
