//! What is added to a template before it is compiled. Every line keeps its number.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::suggestion;

/// A filter that reads a field of what may be undefined.
pub const MAYBE: &str = "__maybe";
/// A filter for what a namespace keeps.
pub const KEPT: &str = "__kept";
/// A method that stands for `[start:stop:step]`, since Jinja has no hook for that.
pub const SLICE: &str = "__slice";

const LONGEST_CHAIN: usize = 1_000;
const HEADER: &str = "#jinja2:";
const STRING: &str = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
const ACCESS: &str = r"\.[A-Za-z_][[:word:]]*|\[[^\[\]:,]+\]";

/// A comment, a raw block, or a tag, which is the group `code`.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let raw = r"\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}";
    let code = format!(r#"(?:{STRING}|[^"'])*?"#);
    pattern(&format!(r"\{{#.*?#\}}|{raw}|(?<code>\{{\{{{code}\}}\}}|\{{%{code}%\}})"))
});

/// Ansible's first line of settings: `#jinja2: trim_blocks: False, newline_sequence: '\r\n'`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct JinjaHeader {
    pub trim_blocks: Option<bool>,
    pub lstrip_blocks: Option<bool>,
    pub crlf: bool,
}

impl JinjaHeader {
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

    /// What follows the header, if there is one.
    pub fn skip(source: &str) -> Option<&str> {
        source.strip_prefix(HEADER).map(|rest| rest.split_once('\n').unwrap_or_default().1)
    }

    /// With what `outer` sets and this does not.
    pub fn over(self, outer: &Self) -> Self {
        Self {
            trim_blocks: self.trim_blocks.or(outer.trim_blocks),
            lstrip_blocks: self.lstrip_blocks.or(outer.lstrip_blocks),
            crlf: self.crlf || outer.crlf,
        }
    }

    pub fn newline(&self) -> &'static str {
        if self.crlf { "\r\n" } else { "\n" }
    }
}

pub fn prepare(source: &str) -> String {
    let (header, body) = JinjaHeader::skip(source).map_or(("", source), |body| ("{{ ''\n}}", body));
    let body = TAG.replace_all(body, |tag: &Captures| {
        tag.name("code").map_or_else(
            || tag[0].to_owned(),
            |code| check_assignment(allow_missing_parents(&call_slices(code.as_str()))),
        )
    });
    format!("{header}{body}")
}

/// Whether `trim_blocks` takes its last newline. With `-%}` the template itself asks for that.
pub fn ends_in_trimmed_newline(source: &str) -> bool {
    let before_end = ["%}\n", "#}\n"].into_iter().find_map(|end| source.strip_suffix(end));
    before_end.is_some_and(|text| !text.ends_with('-'))
}

/// Jinja compiles `a + b + ...` and `elif` by recursion, which it does not bound, and would overflow the stack.
pub fn check_chains(source: &str) -> Result<(), String> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"{STRING}|(?<link>[-+*/%~|.]|[)\]]\s*[(\[]|(?-u:\b)(?:and|or|if|is)(?-u:\b))"))
    });
    let mut branches = 0;
    for code in TAG.captures_iter(source).filter_map(|tag| tag.name("code")) {
        let words = code.as_str().trim_start_matches(['{', '%', '-', '+']).trim_start();
        branches += usize::from(words.starts_with("elif"));
        let links = LINK.captures_iter(words).filter(|found| found.name("link").is_some());
        if branches > LONGEST_CHAIN || links.count() > LONGEST_CHAIN {
            let line = source.bytes().take(code.start()).filter(|byte| *byte == b'\n').count() + 1;
            return Err(format!(
                "line {line} has over {LONGEST_CHAIN} operators in one tag, or follows as many `elif`; pass the value \
                 in `data`"
            ));
        }
    }
    Ok(())
}

/// Follows `{% set namespace.field = ... %}` with a check of the field. Afterwards, since it may now hold itself.
fn check_assignment(code: String) -> String {
    static SET: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(\{%[-+]?\s*set\s+([[:word:]]+(?:\.[[:word:]]+)+)\s*=.*?)([-+]?%\})$"));
    match SET.captures(&code).map(|found| found.extract()) {
        Some((_, [tag, field, end])) => format!("{tag}%}}{{% set {field} = {field}|{KEPT}('{field}') {end}"),
        None => code,
    }
}

fn call_slices(code: &str) -> Cow<'_, str> {
    static SLICED: LazyLock<Regex> = LazyLock::new(|| {
        let bound = r#"([^\[\]{}:,'"]*)"#;
        pattern(&format!(r"{STRING}|([[:word:])\]])\[{bound}:{bound}(?::{bound})?\]"))
    });
    SLICED.replace_all(code, |found: &Captures| {
        let Some(base) = found.get(1) else { return found[0].to_owned() };
        let bounds = [2, 3, 4].map(|group| match found.get(group).map_or("", |bound| bound.as_str()) {
            blank if blank.trim().is_empty() => format!("none{blank}"),
            bound => bound.to_owned(),
        });
        format!("{}.{SLICE}({})", base.as_str(), bounds.join(","))
    })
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

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?s){text}")).expect("the pattern is fixed, and tested")
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..proptest::test_runner::Config::default() })]

    #[test]
    fn rewriting_keeps_lines_and_what_jinja_gives(
        source in r#"(é|\n|\{#|#\}|\{% raw %\}|\{% endraw %\}|\{\{ ?(m|m\.k|m\['k'\]|m\.k\.n|m\.q|l\[0\]|l\[l\[0\]\]|'m\.k|d'|"\}\}")( \| d\(7\)| is defined)? ?\}\}){0,8}"#
    ) {
        let mut environment = minijinja::Environment::new();
        environment.add_filter(MAYBE, |value: &minijinja::Value, key: &minijinja::Value| value.get_item(key));
        let render = |source: &str| environment.render_str(&format!("{{% set m = {{'k': {{'n': 1}} }} %}}{{% set l = [1, 2] %}}{source}"), ()).ok();
        let rewritten = prepare(&source);
        proptest::prop_assert_eq!(rewritten.lines().count(), source.lines().count());
        proptest::prop_assert_eq!(render(&rewritten), render(&source));
    }
}
