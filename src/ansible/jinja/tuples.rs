//! Jinja takes `a, b` for a tuple in places where MiniJinja's parser wants brackets.

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

/// The source with brackets round each such tuple that is printed or looped over. A mistake is left to the parser.
pub fn bracket_tuples(source: &str, lexed: &str) -> String {
    let (mut tuples, mut depth, mut is_loop, mut has_comma) = (Vec::new(), 0_usize, false, false);
    let mut start = None;
    for (token, span) in tokenize(lexed, false, SyntaxConfig::default()).map_while(Result::ok) {
        match token {
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            Token::VariableStart => (start, has_comma) = (Some(span.end_offset), false),
            Token::Ident("for") if start.is_none() => is_loop = true,
            Token::Ident("in") if is_loop && start.is_none() => (start, has_comma) = (Some(span.end_offset), false),
            Token::Comma => has_comma = true,
            Token::Ident("if" | "recursive") if !is_loop => {}
            Token::Ident("if" | "recursive") | Token::BlockEnd | Token::VariableEnd => {
                tuples.extend(start.take().filter(|_| has_comma).map(|start| (start, span.start_offset)));
                is_loop = false;
            }
            _ => {}
        }
    }
    let part = |from: u32, to: u32| source.get(from as usize..to as usize).unwrap_or_default();
    let (mut bracketed, mut done) = (String::new(), 0);
    for (start, end) in tuples {
        bracketed.extend([part(done, start), "(", part(start, end), ")"]);
        done = end;
    }
    bracketed + source.get(done as usize..).unwrap_or_default()
}
