//! The INI dialect of `ansible.cfg`. Errors never quote a line, since it may hold a password.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct ConfigFile {
    pub path: PathBuf,
    /// By section and key, each with its line.
    entries: HashMap<(String, String), (usize, String)>,
    sections: Vec<String>,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self, String> {
        let mut file = Self { path: path.to_owned(), ..Self::default() };
        // The key that a line which is indented further goes on with.
        let mut open: Option<(usize, (String, String))> = None;
        for (whole, number) in crate::text::read(path)?.lines().zip(1..) {
            let (line, indent) = (without_comment(whole).trim(), whole.len() - whole.trim_start().len());
            let refusal = |why: &str| Err(format!("{}:{number}: {why}", path.display()));
            let continued = open.as_ref().filter(|(outer, _)| indent > *outer || whole.trim().is_empty());
            if line.is_empty() && !whole.trim().is_empty() {
                continue;
            } else if let Some((_, value)) = continued.and_then(|(_, key)| file.entries.get_mut(key)) {
                value.extend(["\n", line]);
            } else if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                file.sections.push(section.to_owned());
                open = None;
            } else if !line.is_empty() {
                let (Some(section), Some((key, value))) = (file.sections.last(), line.split_once(['=', ':'])) else {
                    return refusal("a line must be a [SECTION], or KEY = VALUE below one");
                };
                let key = (section.clone(), key.trim().to_lowercase());
                if file.entries.insert(key.clone(), (number, value.trim().to_owned())).is_some() {
                    return refusal(&format!("`{}` is set twice", key.1.escape_debug()));
                }
                open = Some((indent, key));
            }
        }
        Ok(file)
    }

    /// With its line. Each section inherits from `[DEFAULT]`.
    pub fn get(&self, section: &str, key: &str) -> Option<(usize, &str)> {
        let find = |section: &str| self.entries.get(&(section.to_owned(), key.to_owned()));
        let inherited = || find("DEFAULT").filter(|_| self.sections.iter().any(|known| known == section));
        find(section).or_else(inherited).map(|(line, value)| (*line, value.trim_end()))
    }
}

/// Only `;` starts a comment after a value.
fn without_comment(line: &str) -> &str {
    if line.trim_start().starts_with(['#', ';']) {
        return "";
    }
    let mut before = line.match_indices(';').filter_map(|(place, _)| line.get(..place));
    before.find(|before| before.ends_with(char::is_whitespace)).unwrap_or(line)
}
