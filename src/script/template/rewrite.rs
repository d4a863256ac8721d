//! What is added to a template before it is compiled. Every line keeps its number.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::suggestion;

/// A function that enforces the limits.
pub const STEP: &str = "__step";
/// A filter that reads a field of what may be undefined.
pub const MAYBE: &str = "__maybe";

const HEADER: &str = "#jinja2:";
const STRING: &str = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
const ACCESS: &str = r"\.[A-Za-z_][[:word:]]*|\[[^\[\]:,]+\]";

/// Ansible's first line of settings: `#jinja2: trim_blocks: False, newline_sequence: '\r\n'`.
#[derive(Clone, Default)]
pub struct Header {
    pub trim_blocks: Option<bool>,
    pub lstrip_blocks: Option<bool>,
    pub crlf: bool,
}

impl Header {
    pub fn parse(source: &str) -> Result<Self, String> {
        let mut header = Self::default();
        let settings = source.strip_prefix(HEADER).and_then(|rest| rest.lines().next()).unwrap_or_default();
        for setting in settings.split(',').filter(|setting| !setting.trim().is_empty()) {
            let (name, value) = setting.split_once(':').unwrap_or((setting, ""));
            let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\'']).to_lowercase());
            match (name, value.parse::<bool>().ok()) {
                ("trim_blocks", flag @ Some(_)) => header.trim_blocks = flag,
                ("lstrip_blocks", flag @ Some(_)) => header.lstrip_blocks = flag,
                ("newline_sequence", _) if matches!(&*value, r"\n" | r"\r\n") => header.crlf = value == r"\r\n",
                _ => {
                    let near = suggestion(
                        name,
                        ["trim_blocks", "lstrip_blocks", "newline_sequence"].iter().filter(|known| **known != name),
                    );
                    return Err(format!(
                        "`{}` is not supported; `{HEADER}` takes trim_blocks and lstrip_blocks (True or False), and \
                         newline_sequence ('\\r\\n'){near}",
                        setting.trim()
                    ));
                }
            }
        }
        Ok(header)
    }
}

pub fn prepare(source: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let raw = r"\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}";
        let code = format!(r#"(?:{STRING}|[^"'])*?"#);
        pattern(&format!(r"\{{#.*?#\}}|{raw}|(?<output>\{{\{{{code}\}}\}})|(?<statement>\{{%{code})(?<end>[-+]?%\}})"))
    });
    let (header, body) = match source.strip_prefix(HEADER) {
        Some(rest) => ("{{ ''\n}}", rest.split_once('\n').unwrap_or_default().1),
        None => ("", source),
    };
    let body = TAG.replace_all(body, |tag: &Captures| match (tag.name("output"), tag.name("statement")) {
        (Some(output), _) => allow_missing_parents(output.as_str()),
        (_, Some(statement)) => {
            let step = bound_names(statement.as_str()).map(|names| format!(" %}}{{% do {STEP}({names}) "));
            allow_missing_parents(statement.as_str()) + &step.unwrap_or_default() + &tag["end"]
        }
        _ => tag[0].to_owned(),
    });
    format!("{header}{body}")
}

/// Lets `a.b.c | default(1)` and `a.b.c is defined` pass when `a` or `a.b` is missing, as Ansible does.
fn allow_missing_parents(code: &str) -> String {
    static GUARDED: LazyLock<Regex> = LazyLock::new(|| {
        let guard = r"\s*(?:\|\s*(?:default|d|mandatory)|is\s+(?:not\s+)?(?:un)?defined)(?-u:\b)";
        pattern(&format!(r"{STRING}|(?<base>[[:word:])\]])(?<path>(?:{ACCESS})+)(?<guard>{guard})"))
    });
    static ONE_ACCESS: LazyLock<Regex> = LazyLock::new(|| pattern(ACCESS));
    if !code.contains(['.', '[']) || !code.contains('d') {
        return code.to_owned();
    }
    let rewritten = GUARDED.replace_all(code, |found: &Captures| {
        let Some(path) = found.name("path") else { return found[0].to_owned() };
        let path = ONE_ACCESS.replace_all(path.as_str(), |access: &Captures| match access[0].strip_prefix('.') {
            Some(field) => format!("|{MAYBE}('{field}')"),
            None => format!("|{MAYBE}({})", access[0].trim_matches(['[', ']'])),
        });
        format!("{}{path}{}", &found["base"], &found["guard"])
    });
    rewritten.into_owned()
}

/// For a statement that counts as a step, the names whose new values need a look.
fn bound_names(statement: &str) -> Option<String> {
    let is_name = |text: &&str| {
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter))
    };
    let (keyword, rest) =
        statement.trim_start_matches(['{', '%', '-', '+']).trim_start().split_once(char::is_whitespace)?;
    match keyword {
        "for" => Some(String::new()),
        "set" => Some(rest.split_once('=')?.0.trim()).filter(is_name).map(String::from),
        "macro" => {
            let without_defaults = rest.split_once('(')?.1.split([')', '=']).next()?;
            Some(without_defaults.split(',').map(str::trim).filter(is_name).collect::<Vec<_>>().join(","))
        }
        _ => None,
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?s){text}")).expect("the pattern is fixed, and tested")
}
