//! Lua that has compiled, as words, strings and symbols.

use std::ops::Range;

use crate::lua::lexer::{code_only, is_name};

const LONG_SYMBOLS: [&str; 7] = ["...", "..", "::", "==", "~=", "<=", ">="];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Name,
    Number,
    Text,
    /// A keyword or a symbol.
    Fixed,
}

#[derive(Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub line: u32,
    pub span: Range<usize>,
}

pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let code = code_only(source);
    let (mut tokens, mut start, mut line) = (Vec::new(), 0, 1);
    while let Some(rest) = code.get(start..).filter(|rest| !rest.is_empty()) {
        let (kind, length) = next(rest);
        let span = start..start + length;
        let text = source.get(span.clone()).unwrap_or_default();
        tokens.extend(kind.map(|kind| Token { kind, text, line, span }));
        line += rest.bytes().take(length).filter(|byte| *byte == b'\n').count() as u32;
        start += length;
    }
    tokens
}

fn next(code: &str) -> (Option<TokenKind>, usize) {
    let run = |allowed: fn(u8) -> bool| code.bytes().take_while(|byte| allowed(*byte)).count();
    match code.chars().next().unwrap_or(' ') {
        '"' => (Some(TokenKind::Text), code[1..].find('"').map_or(code.len(), |end| end + 2)),
        '0'..='9' => (Some(TokenKind::Number), run(|byte| byte.is_ascii_alphanumeric() || byte == b'.')),
        'a'..='z' | 'A'..='Z' | '_' => {
            let length = run(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            (Some(if is_name(&code[..length]) { TokenKind::Name } else { TokenKind::Fixed }), length)
        }
        space if space.is_whitespace() => (None, space.len_utf8()),
        other => {
            let long = LONG_SYMBOLS.iter().find(|symbol| code.starts_with(*symbol));
            (Some(TokenKind::Fixed), long.map_or(other.len_utf8(), |symbol| symbol.len()))
        }
    }
}

/// An entry of a table or of a call's arguments.
pub struct ListItem<'a> {
    pub key: Option<&'a Token<'a>>,
    pub value: &'a [Token<'a>],
}

impl ListItem<'_> {
    /// Where its value is, if evaluating that needs no variable and calls nothing.
    pub fn literal(&self) -> Option<Range<usize>> {
        let is_literal = |(index, token): (usize, &Token)| match token.kind {
            TokenKind::Number | TokenKind::Text => true,
            TokenKind::Name => self.value.get(index + 1).is_some_and(|next| next.text == "="),
            TokenKind::Fixed => ["true", "false", "{", "}", ",", "=", "-"].contains(&token.text),
        };
        let span = self.value.first()?.span.start..self.value.last()?.span.end;
        self.value.iter().enumerate().all(is_literal).then_some(span)
    }
}

/// What lies between the bracket that `tokens` starts with and its partner, and the tokens after that.
pub fn items<'a>(tokens: &'a [Token<'a>]) -> (Vec<ListItem<'a>>, &'a [Token<'a>]) {
    let (mut items, mut depth, mut start) = (Vec::new(), 0, 1);
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "{" | "[" | "function" | "if" | "do" | "repeat" => depth += 1,
            ")" | "}" | "]" | "end" | "until" => depth -= 1,
            _ => {}
        }
        if depth == 0 || (depth == 1 && matches!(token.text, "," | ";")) {
            match tokens.get(start..index).unwrap_or_default() {
                [] => {}
                [key, equals, value @ ..] if equals.text == "=" => items.push(ListItem { key: Some(key), value }),
                value => items.push(ListItem { key: None, value }),
            }
            start = index + 1;
        }
        if depth == 0 {
            break;
        }
    }
    (items, tokens.get(start..).unwrap_or_default())
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_token_and_global_is_on_the_line_that_it_names(
        source in r#"(local |a|b|[.:=,(){} \n]|'é'|"\\""|\[\[é\n\]\]|--é\n|function |for |in |do |end |until ){0,16}"#
    ) {
        let tokens = tokens(&source);
        for token in &tokens {
            proptest::prop_assert_eq!(token.line as usize, source[..token.span.start].matches('\n').count() + 1);
            proptest::prop_assert_eq!(token.text, &source[token.span.clone()]);
        }
        for used in super::globals::uses(&tokens) {
            proptest::prop_assert!(crate::lua::errors::line_of(&source, used.line).contains(used.path[0]));
        }
    }
}
