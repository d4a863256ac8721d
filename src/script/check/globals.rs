//! Which globals a file reads and assigns. Where Lua's scoping is subtle, a name counts as local.

use super::tokens::{Token, TokenKind};

/// A global with the fields that follow it, such as `files.put` or `host:get`.
pub struct Use<'a> {
    pub path: Vec<&'a str>,
    pub line: u32,
    pub after: &'a [Token<'a>],
    pub is_method: bool,
    pub is_assigned: bool,
}

#[derive(Default)]
struct LexicalScope<'a> {
    opener: &'a str,
    locals: Vec<&'a str>,
}

struct Walk<'a> {
    tokens: &'a [Token<'a>],
    scopes: Vec<LexicalScope<'a>>,
}

pub fn uses<'a>(tokens: &'a [Token<'a>]) -> Vec<Use<'a>> {
    let mut walk = Walk { tokens, scopes: vec![LexicalScope::default()] };
    let mut uses = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::Fixed => walk.structure(index, token.text),
            TokenKind::Name if walk.is_global(index, token.text) => uses.push(walk.use_at(index, token)),
            _ => {}
        }
    }
    uses
}

impl<'a> Walk<'a> {
    fn text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn opener(&self) -> &'a str {
        self.scopes.last().map_or("", |scope| scope.opener)
    }

    fn open(&mut self, opener: &'a str, locals: Vec<&'a str>) {
        self.scopes.push(LexicalScope { opener, locals });
    }

    fn declare(&mut self, names: Vec<&'a str>) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.locals.extend(names);
        }
    }

    fn structure(&mut self, index: usize, word: &'a str) {
        match word {
            "local" => self.declare(self.names(index + 1 + usize::from(self.text(index + 1) == "function"))),
            "for" => self.open("loop", self.names(index + 1)),
            "while" => self.open("loop", Vec::new()),
            "do" if self.opener() == "loop" => self.reopen(word),
            "function" => self.open(word, self.parameters(index)),
            "(" | "{" | "[" | "if" | "do" | "repeat" => self.open(word, Vec::new()),
            "else" | "elseif" => {
                self.scopes.pop();
                self.open("if", Vec::new());
            }
            // Its condition still sees the loop's locals.
            "until" => {
                let locals = self.scopes.pop().unwrap_or_default().locals;
                self.declare(locals);
            }
            ")" | "}" | "]" | "end" => drop(self.scopes.pop()),
            _ => {}
        }
    }

    fn reopen(&mut self, opener: &'a str) {
        let locals = self.scopes.pop().unwrap_or_default().locals;
        self.open(opener, locals);
    }

    /// `a, b <const>, c`, with the attributes.
    fn names(&self, mut index: usize) -> Vec<&'a str> {
        let mut names = Vec::new();
        while let Some(name) = self.tokens.get(index).filter(|token| token.kind == TokenKind::Name) {
            names.push(name.text);
            if self.text(index + 1) == "<" {
                names.push(self.text(index + 2));
                index += 3;
            }
            if self.text(index + 1) != "," {
                break;
            }
            index += 2;
        }
        names
    }

    fn parameters(&self, function: usize) -> Vec<&'a str> {
        let name: Vec<_> = self.tokens.iter().skip(function).take_while(|token| token.text != "(").collect();
        let mut parameters = self.names(function + name.len() + 1);
        parameters.extend(name.iter().any(|token| token.text == ":").then_some("self"));
        parameters
    }

    fn is_global(&self, index: usize, name: &str) -> bool {
        let (before, after) = (self.text(index.wrapping_sub(1)), self.text(index + 1));
        let is_field = matches!(before, "." | ":") || (self.opener() == "{" && after == "=");
        let is_label = before == "goto" || (before == "::" && after == "::");
        let is_local = |name| self.scopes.iter().any(|scope| scope.locals.contains(&name));
        !is_field && !is_label && name != "_ENV" && !is_local(name) && !is_local("_ENV")
    }

    fn use_at(&self, index: usize, name: &'a Token) -> Use<'a> {
        let (mut path, mut end, mut is_method) = (vec![name.text], index + 1, false);
        while matches!(self.text(end), "." | ":") {
            is_method = self.text(end) == ":";
            path.push(self.text(end + 1));
            end += 2;
        }
        let after = self.tokens.get(end..).unwrap_or_default();
        let in_statement = !matches!(self.opener(), "(" | "{" | "[");
        let mut rest_of_line = after.iter().take_while(|token| token.line == name.line && token.text != "{");
        let is_target = match self.text(end) {
            "=" => true,
            "," => in_statement && rest_of_line.any(|token| token.text == "="),
            _ => false,
        };
        let is_assigned = is_target || self.text(index.wrapping_sub(1)) == "function";
        Use { path, line: name.line, after, is_method, is_assigned }
    }
}
