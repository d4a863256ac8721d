//! Just enough of Lua's syntax to tell code from strings and comments.

use std::sync::LazyLock;

use regex::Regex;

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local", "nil",
    "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// Whether `word` can be a variable, or a field after a dot.
pub fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !KEYWORDS.contains(&word)
}

/// `source` with comments and the insides of strings as spaces. Every byte keeps its place.
pub fn code_only(source: &str) -> String {
    let mut code = String::with_capacity(source.len());
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let length = if let Some(comment) = rest.strip_prefix("--") {
            let length = 2 + long_bracket(comment).or_else(|| comment.find('\n')).unwrap_or(comment.len());
            blank(&mut code, &rest[..length]);
            length
        } else if let Some(length) = long_bracket(rest).or_else(|| quoted(rest)) {
            code.push('"');
            blank(&mut code, &rest[1..length]);
            if length > 1 && code.ends_with(' ') {
                code.pop();
                code.push('"');
            }
            length
        } else {
            code.push(first);
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    code
}

fn blank(code: &mut String, text: &str) {
    code.extend(text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
}

/// The length of the `[==[ ... ]==]` that `text` starts with.
fn long_bracket(text: &str) -> Option<usize> {
    let after = text.strip_prefix('[')?;
    let level = after.bytes().take_while(|byte| *byte == b'=').count();
    let body = after[level..].strip_prefix('[')?;
    let close = format!("]{}]", "=".repeat(level));
    Some(body.find(&close).map_or(text.len(), |end| end + 2 * close.len()))
}

/// The length of the quoted string that `text` starts with.
fn quoted(text: &str) -> Option<usize> {
    let quote = text.bytes().next().filter(|byte| matches!(byte, b'"' | b'\''))?;
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        if byte == b'\\' {
            bytes.next();
        } else if byte == quote {
            return Some(index + 1);
        }
    }
    Some(text.len())
}

/// `source` without tail calls, on the same lines. Lua drops the caller's frame in
/// `return files.put { ... }`, and with it the line that results and errors must name. It keeps
/// the frame while a to-be-closed variable is in scope.
pub fn without_tail_calls(source: &str) -> String {
    let code = code_only(source);
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut rewritten = String::with_capacity(source.len());
    let mut copied = 0;
    for (start, keyword) in code.match_indices("return") {
        if !code[..start].ends_with(is_word) && !code[start + keyword.len()..].starts_with(is_word) {
            rewritten.push_str(&source[copied..start]);
            rewritten.push_str("local __frame <close> = nil ");
            copied = start;
        }
    }
    rewritten + &source[copied..]
}

/// `source` with each key and each side of `==` and `~=` passed through `| __operand`, on the same lines. Lua calls
/// no metamethod for those uses of a value, and `|` is the operator that binds just tighter than a comparison.
pub fn with_watched_operands(source: &str) -> String {
    // A comparison with `nil` or `false` only asks whether there is a value. Errors name a constant key.
    static USES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"[=~]=(\s*(nil|false)\b)?|\[(\s*["0-9])?"#).expect("a constant pattern"));
    let (code, mut rewritten, mut copied) = (code_only(source), String::new(), 0);
    for found in USES.find_iter(&code) {
        rewritten += &source[copied..found.start()];
        rewritten += &match &source[found.range()] {
            "[" => "[__operand | ".to_owned(),
            sign @ ("==" | "~=") => format!(" | __operand {sign} __operand | "),
            other => other.to_owned(),
        };
        copied = found.end();
    }
    rewritten + &source[copied..]
}
