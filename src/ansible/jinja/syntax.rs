//! A template's tree. It owns its text, so that it can be kept, and has Python's rules for strings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use minijinja::machinery::{Span, ast};
use minijinja::value::ValueKind;

use crate::text::control_character;

pub type Name = Arc<str>;
pub type Body = Arc<[Statement]>;

pub struct Statement {
    pub line: usize,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Text(Name),
    Print(Expr),
    If(Expr, Body, Body),
    For(Arc<Loop>),
    With(Vec<(Expr, Expr)>, Body),
    Set(Expr, Expr),
    /// With filters, in which `Expr::Captured` is what the body gave. Without a target, the result is printed.
    Capture {
        target: Option<Expr>,
        filters: Expr,
        body: Body,
    },
    Block(Name),
    Extends(Expr),
    Include {
        name: Expr,
        may_be_missing: bool,
        has_context: bool,
    },
    /// Each name with its alias; without a name, the whole module.
    Import {
        module: Expr,
        names: Vec<(Option<Name>, Expr)>,
        has_context: bool,
    },
    Macro(Arc<Macro>),
    CallBlock(Expr, Vec<Argument>, Arc<Macro>),
    Do(Expr),
    Break,
    Continue,
}

pub struct Loop {
    pub target: Expr,
    pub items: Expr,
    pub condition: Option<Expr>,
    pub is_recursive: bool,
    pub body: Body,
    pub otherwise: Body,
}

pub struct Macro {
    pub name: Name,
    pub parameters: Vec<(Name, Option<Expr>)>,
    pub body: Body,
}

pub enum Expr {
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Name),
    Name(Name),
    Captured,
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Attribute(Box<Expr>, Name),
    Item(Box<[Expr; 2]>),
    Slice(Box<[Expr; 4]>),
    Not(Box<Expr>),
    Negative(Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Comparison(Box<Expr>, Vec<(&'static str, Expr)>),
    If(Box<[Expr; 2]>, Option<Box<Expr>>),
    Filter(Box<Expr>, Name, Vec<Argument>),
    Test(Box<Expr>, Name, Vec<Argument>),
    Call(Box<Expr>, Vec<Argument>),
}

pub enum Argument {
    Positional(Expr),
    Named(Name, Expr),
    Unpacked(Expr),
    UnpackedNamed(Expr),
}

/// Makes the tree from the parser's, and notes what the template names.
#[derive(Default)]
pub struct Lowering<'a> {
    pub source: &'a str,
    /// Outside a template's file, a backslash in a string between `{{` and `}}` is only a backslash.
    pub keeps_backslashes: bool,
    is_printed: bool,
    pub names: BTreeSet<Name>,
    /// Each filter or test, and whether it is a test, with its first line.
    pub plugins: BTreeMap<(Name, bool), usize>,
    pub blocks: Vec<(Name, Body)>,
    pub unsupported: Option<(usize, &'static str)>,
}

impl<'a> Lowering<'a> {
    pub fn new(source: &'a str, keeps_backslashes: bool) -> Self {
        Self { source, keeps_backslashes, ..Self::default() }
    }

    pub fn body(&mut self, statements: &[ast::Stmt]) -> Body {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn text_of(&self, span: Span) -> &'a str {
        self.source.get(span.start_offset as usize..span.end_offset as usize).unwrap_or_default()
    }

    /// Jinja keeps the newline after `{% raw %}`, which the parser drops under `trim_blocks`.
    fn plain_text(&self, span: Span) -> &'a str {
        let before = self.source.get(..span.start_offset as usize).unwrap_or_default();
        let tag = before.strip_suffix("%}\n").and_then(|it| it.trim_end().strip_suffix("raw"));
        let follows_raw = tag.is_some_and(|it| it.trim_end().trim_end_matches(['-', '+']).ends_with("{%"));
        let is_stripped = self.source.get(before.len()..).is_some_and(|rest| rest.trim_start().starts_with("{%-"));
        self.text_of(Span { start_offset: span.start_offset - u32::from(follows_raw && !is_stripped), ..span })
    }

    /// The parser passes over these words.
    fn has_context(&self, span: Span) -> Option<bool> {
        let mut words = self.text_of(span).split_whitespace().rev();
        (words.next() == Some("context")).then(|| words.next() == Some("with"))
    }

    fn statement(&mut self, statement: &ast::Stmt) -> Statement {
        use StatementKind as Kind;
        let (span, kind) = match statement {
            ast::Stmt::Template(it) => {
                (it.span(), Kind::If(Expr::Bool(true), self.body(&it.children), Body::default()))
            }
            ast::Stmt::EmitRaw(it) => (it.span(), Kind::Text(self.plain_text(it.span()).into())),
            ast::Stmt::EmitExpr(it) => {
                self.is_printed = true;
                let printed = self.expr(&it.expr);
                self.is_printed = false;
                (it.span(), Kind::Print(printed))
            }
            ast::Stmt::IfCond(it) => {
                (it.span(), Kind::If(self.expr(&it.expr), self.body(&it.true_body), self.body(&it.false_body)))
            }
            ast::Stmt::ForLoop(it) => (it.span(), Kind::For(Arc::new(self.for_loop(it)))),
            ast::Stmt::WithBlock(it) => {
                let assignments = it.assignments.iter().map(|(target, value)| (self.expr(target), self.expr(value)));
                (it.span(), Kind::With(assignments.collect(), self.body(&it.body)))
            }
            ast::Stmt::Set(it) => (it.span(), Kind::Set(self.expr(&it.target), self.expr(&it.expr))),
            ast::Stmt::SetBlock(it) => {
                let filters = it.filter.as_ref().map_or(Expr::Captured, |filters| self.expr(filters));
                (it.span(), Kind::Capture { target: Some(self.expr(&it.target)), filters, body: self.body(&it.body) })
            }
            ast::Stmt::FilterBlock(it) => {
                (it.span(), Kind::Capture { target: None, filters: self.expr(&it.filter), body: self.body(&it.body) })
            }
            ast::Stmt::AutoEscape(it) => {
                if !matches!(self.expr(&it.enabled), Expr::Bool(false)) {
                    self.unsupported =
                        Some((it.span().start_line.into(), "`autoescape` is not supported; use the filter `escape`"));
                }
                (it.span(), Kind::With(Vec::new(), self.body(&it.body)))
            }
            ast::Stmt::Block(it) => {
                let body = self.body(&it.body);
                self.blocks.push((it.name.into(), body));
                (it.span(), Kind::Block(it.name.into()))
            }
            ast::Stmt::Extends(it) => (it.span(), Kind::Extends(self.expr(&it.name))),
            ast::Stmt::Include(it) => {
                let has_context = self.has_context(it.span()).unwrap_or(true);
                (it.span(), Kind::Include { name: self.expr(&it.name), may_be_missing: it.ignore_missing, has_context })
            }
            ast::Stmt::Import(it) => {
                let (names, has_context) =
                    (vec![(None, self.expr(&it.name))], self.has_context(it.span()) == Some(true));
                (it.span(), Kind::Import { module: self.expr(&it.expr), names, has_context })
            }
            ast::Stmt::FromImport(it) => {
                let names = it
                    .names
                    .iter()
                    .map(|(name, alias)| (Some(name_of(name)), self.expr(alias.as_ref().unwrap_or(name))));
                let (names, has_context) = (names.collect(), self.has_context(it.span()) == Some(true));
                (it.span(), Kind::Import { module: self.expr(&it.expr), names, has_context })
            }
            ast::Stmt::Macro(it) => (it.span(), Kind::Macro(self.macro_of(it))),
            ast::Stmt::CallBlock(it) => (
                it.span(),
                Kind::CallBlock(self.expr(&it.call.expr), self.arguments(&it.call.args), self.macro_of(&it.macro_decl)),
            ),
            ast::Stmt::Do(it) => {
                (it.span(), Kind::Do(Expr::Call(self.boxed(&it.call.expr), self.arguments(&it.call.args))))
            }
            ast::Stmt::Break(it) => (it.span(), Kind::Break),
            ast::Stmt::Continue(it) => (it.span(), Kind::Continue),
        };
        Statement { line: span.start_line.into(), kind }
    }

    fn for_loop(&mut self, it: &ast::ForLoop) -> Loop {
        Loop {
            target: self.expr(&it.target),
            items: self.expr(&it.iter),
            condition: it.filter_expr.as_ref().map(|condition| self.expr(condition)),
            is_recursive: it.recursive,
            body: self.body(&it.body),
            otherwise: self.body(&it.else_body),
        }
    }

    fn macro_of(&mut self, it: &ast::Macro) -> Arc<Macro> {
        let defaults = it.args.iter().skip(it.defaults.len()).map(|_| None).chain(it.defaults.iter().map(Some));
        let parameters =
            it.args.iter().zip(defaults).map(|(name, default)| (name_of(name), default.map(|it| self.expr(it))));
        Arc::new(Macro { name: it.name.into(), parameters: parameters.collect(), body: self.body(&it.body) })
    }

    fn boxed(&mut self, expr: &ast::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    fn all(&mut self, exprs: &[ast::Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn arguments(&mut self, arguments: &[ast::CallArg]) -> Vec<Argument> {
        let lowered = arguments.iter().map(|argument| match argument {
            ast::CallArg::Pos(value) => Argument::Positional(self.expr(value)),
            ast::CallArg::Kwarg(name, value) => Argument::Named((*name).into(), self.expr(value)),
            ast::CallArg::PosSplat(value) => Argument::Unpacked(self.expr(value)),
            ast::CallArg::KwargSplat(value) => Argument::UnpackedNamed(self.expr(value)),
        });
        lowered.collect()
    }

    fn plugin(&mut self, name: &str, is_test: bool, span: Span) -> Name {
        self.plugins.entry((name.into(), is_test)).or_insert(span.start_line.into());
        name.into()
    }

    fn expr(&mut self, expr: &ast::Expr) -> Expr {
        match expr {
            ast::Expr::Const(it) => self.constant(&it.value, it.span()),
            ast::Expr::Var(it) => {
                self.names.insert(it.id.into());
                Expr::Name(it.id.into())
            }
            ast::Expr::List(it) => Expr::List(self.all(&it.items)),
            ast::Expr::Tuple(it) => Expr::Tuple(self.all(&it.items)),
            ast::Expr::Map(it) => Expr::Dict(self.all(&it.keys).into_iter().zip(self.all(&it.values)).collect()),
            ast::Expr::GetAttr(it) => Expr::Attribute(self.boxed(&it.expr), it.name.into()),
            ast::Expr::GetItem(it) => Expr::Item(Box::new([self.expr(&it.expr), self.expr(&it.subscript_expr)])),
            ast::Expr::Slice(it) => {
                let parts = [Some(&it.expr), it.start.as_ref(), it.stop.as_ref(), it.step.as_ref()];
                Expr::Slice(Box::new(parts.map(|part| part.map_or(Expr::None, |part| self.expr(part)))))
            }
            ast::Expr::UnaryOp(it) if matches!(it.op, ast::UnaryOpKind::Not) => Expr::Not(self.boxed(&it.expr)),
            ast::Expr::UnaryOp(it) => Expr::Negative(self.boxed(&it.expr)),
            ast::Expr::BinOp(it) => {
                Expr::Binary(operator(it.op), Box::new([self.expr(&it.left), self.expr(&it.right)]))
            }
            ast::Expr::Compare(it) => Expr::Comparison(
                self.boxed(&it.expr),
                it.ops.iter().map(|it| (comparison(it.op), self.expr(&it.expr))).collect(),
            ),
            ast::Expr::IfExpr(it) => {
                let parts = [self.expr(&it.test_expr), self.expr(&it.true_expr)];
                Expr::If(Box::new(parts), it.false_expr.as_ref().map(|otherwise| self.boxed(otherwise)))
            }
            ast::Expr::Filter(it) => {
                let input = it.expr.as_ref().map_or(Box::new(Expr::Captured), |input| self.boxed(input));
                Expr::Filter(input, self.plugin(it.name, false, it.span()), self.arguments(&it.args))
            }
            ast::Expr::Test(it) => {
                Expr::Test(self.boxed(&it.expr), self.plugin(it.name, true, it.span()), self.arguments(&it.args))
            }
            ast::Expr::Call(it) => Expr::Call(self.boxed(&it.expr), self.arguments(&it.args)),
        }
    }

    fn constant(&self, value: &minijinja::Value, span: Span) -> Expr {
        match value.kind() {
            ValueKind::String => {
                Expr::Str(strings(self.text_of(span), self.keeps_backslashes && self.is_printed).into())
            }
            ValueKind::Bool => Expr::Bool(value.is_true()),
            ValueKind::Number if value.is_integer() => i128::try_from(value.clone()).map_or(Expr::None, Expr::Int),
            _ => f64::try_from(value.clone()).map_or(Expr::None, Expr::Float),
        }
    }
}

fn name_of(expr: &ast::Expr) -> Name {
    if let ast::Expr::Var(it) = expr { it.id.into() } else { Name::default() }
}

fn operator(kind: ast::BinOpKind) -> &'static str {
    use ast::BinOpKind::{Add, Concat, Div, Eq, FloorDiv, Gt, Gte, In, Lt, Lte, Mul, Ne, Pow, Rem, ScAnd, ScOr, Sub};
    match kind {
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Lte => "<=",
        Gt => ">",
        Gte => ">=",
        In => "in",
        ScAnd => "and",
        ScOr => "or",
        Add => "+",
        Sub => "-",
        Mul => "*",
        Div => "/",
        FloorDiv => "//",
        Rem => "%",
        Pow => "**",
        Concat => "~",
    }
}

fn comparison(kind: ast::CompareOpKind) -> &'static str {
    use ast::CompareOpKind::{Eq, Gt, Gte, In, Lt, Lte, Ne, NotIn};
    match kind {
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Lte => "<=",
        Gt => ">",
        Gte => ">=",
        In => "in",
        NotIn => "not in",
    }
}

/// The text of one or more quoted strings, with Python's escapes. The parser has JSON's, and has seen that each ends.
fn strings(written: &str, keeps_backslashes: bool) -> String {
    let (mut text, mut letters, mut quote) = (String::new(), written.chars(), None);
    while let Some(letter) = letters.next() {
        match quote {
            None => quote = Some(letter).filter(|letter| "'\"".contains(*letter)),
            Some(open) if letter == open => quote = None,
            Some(_) if letter != '\\' => text.push(letter),
            Some(_) if keeps_backslashes => text.extend([letter].into_iter().chain(letters.next())),
            Some(_) => {
                let (escaped, length) = escape(letters.as_str());
                text.extend(escaped);
                letters = letters.as_str()[length..].chars();
            }
        }
    }
    text
}

/// What follows a backslash stands for, and how many bytes of it that takes.
fn escape(rest: &str) -> (Option<char>, usize) {
    let number = |from: usize, to: usize, radix| char::from_u32(u32::from_str_radix(rest.get(from..to)?, radix).ok()?);
    let octal = rest.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
    let (letter, length) = match rest.bytes().next().unwrap_or_default() {
        b'\n' => return (None, 1),
        b'0'..=b'7' => (number(0, octal, 8), octal),
        b'x' => (number(1, 3, 16), 3),
        b'u' => (number(1, 5, 16), 5),
        b'U' => (number(1, 9, 16), 9),
        itself @ (b'\\' | b'"' | b'\'') => (Some(itself.into()), 1),
        first => (control_character(first.into()), 1),
    };
    if letter.is_some() { (letter, length) } else { (Some('\\'), 0) }
}
