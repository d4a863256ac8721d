//! INI text as Python's `configparser` reads it. Errors never quote a line, since it may hold a password.

use indexmap::IndexMap;

use crate::ansible::error::{Error, Result};

const DEEPEST_REFERENCE: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub keeps_case: bool,
    /// A `;` after a space starts a comment.
    pub has_inline_comments: bool,
}

#[derive(Default)]
pub struct Ini {
    dialect: Dialect,
    /// Each value with its line.
    sections: IndexMap<String, IndexMap<String, (usize, String)>>,
}

impl Ini {
    /// An error has its line.
    pub fn parse(text: &str, dialect: Dialect) -> std::result::Result<Self, (usize, String)> {
        let (mut ini, mut section) = (Self { dialect, ..Self::default() }, None);
        // The indent of the key that a line which is indented further goes on with.
        let mut open = None;
        for (whole, number) in text.lines().zip(1..) {
            let (line, indent) = (ini.without_comment(whole).trim(), whole.len() - whole.trim_start().len());
            let is_continued = open.is_some_and(|outer| indent > outer || whole.trim().is_empty());
            let last = section.and_then(|section: usize| ini.sections[section].last_mut());
            if line.is_empty() && !whole.trim().is_empty() {
                continue;
            } else if let Some((_, (_, value))) = last.filter(|_| is_continued) {
                value.extend(["\n", line]);
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                let entry = ini.sections.entry(name.to_owned());
                (section, open) = (Some(entry.index()), None);
                entry.or_default();
            } else if !line.is_empty() {
                let (Some(section), Some((key, value))) = (section, line.split_once(['=', ':'])) else {
                    return Err((number, "a line must be a [SECTION], or KEY = VALUE below one".to_owned()));
                };
                let key = ini.spelled(key.trim());
                if ini.sections[section].insert(key.clone(), (number, value.trim().to_owned())).is_some() {
                    return Err((number, format!("`{}` is set twice", key.escape_debug())));
                }
                open = Some(indent);
            }
        }
        Ok(ini)
    }

    fn without_comment<'a>(&self, line: &'a str) -> &'a str {
        if line.trim_start().starts_with(['#', ';']) {
            return "";
        }
        let mut before = line.match_indices(';').filter_map(|(place, _)| line.get(..place));
        before.find(|before| self.dialect.has_inline_comments && before.ends_with(char::is_whitespace)).unwrap_or(line)
    }

    fn spelled(&self, key: &str) -> String {
        if self.dialect.keeps_case { key.to_owned() } else { key.to_lowercase() }
    }

    pub fn sections(&self) -> impl Iterator<Item = &str> {
        self.sections.keys().map(String::as_str).filter(|name| *name != "DEFAULT")
    }

    /// Those that the section itself sets.
    pub fn keys(&self, section: &str) -> impl Iterator<Item = &str> {
        self.sections.get(section).into_iter().flat_map(IndexMap::keys).map(String::as_str)
    }

    /// With its line. Each section inherits from `[DEFAULT]`.
    pub fn get(&self, section: &str, key: &str) -> Option<(usize, &str)> {
        let key = self.spelled(key);
        let found = self.sections.get(section)?.get(&key).or_else(|| self.sections.get("DEFAULT")?.get(&key));
        found.map(|(line, value)| (*line, value.trim_end()))
    }

    /// A value of this section, with `%%` and `%(KEY)s` filled in.
    pub fn interpolate(&self, section: &str, value: &str) -> Result<String> {
        let mut text = String::new();
        self.fill(section, value, DEEPEST_REFERENCE, &mut { super::MOST_ITEMS }, &mut text).map(|()| text)
    }

    fn fill(&self, section: &str, mut rest: &str, depth: usize, steps: &mut usize, text: &mut String) -> Result<()> {
        let endless = || Error::new("its values refer to each other without end");
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            *steps = steps.checked_sub(1).ok_or_else(endless)?;
            super::check_size(text.len())?;
            if let Some(after) = after.strip_prefix('%') {
                text.push('%');
                rest = after;
                continue;
            }
            let reference = after.strip_prefix('(').and_then(|after| after.split_once(")s"));
            let found = reference.and_then(|(key, after)| Some((self.get(section, key)?.1, after)));
            let (value, after) =
                found.ok_or_else(|| Error::new("a `%` in a value must be `%%`, or `%(KEY)s` of a key"))?;
            self.fill(section, value, depth.checked_sub(1).ok_or_else(endless)?, steps, text)?;
            rest = after;
        }
        text.push_str(rest);
        Ok(())
    }
}
