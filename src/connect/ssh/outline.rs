//! Which hosts the ssh config cannot tell apart, so that `ssh -G` runs once for all of them.
//!
//! Values are never taken from here. Whatever is in doubt makes a host `Class::Alone`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::home::Home;
use super::pattern;

const DEEPEST_INCLUDE: usize = 16;

/// `ssh -G` prints these with their `%` tokens still in place, or we do not read them.
const EXPANDED_LATER: [&str; 4] = ["identityfile", "certificatefile", "proxycommand", "controlpath"];

#[derive(Debug, PartialEq)]
pub enum Class {
    /// No line applies.
    Unconfigured,
    /// Hosts that match these same blocks get the same values.
    Shared(Vec<usize>),
    Alone,
}

#[derive(Default)]
pub struct Outline {
    blocks: Vec<HostBlock>,
    keywords: HashSet<String>,
    /// A `Match` condition, or an `Include` that we cannot follow.
    opaque: bool,
}

#[derive(Default)]
struct HostBlock {
    patterns: Vec<String>,
    has_lines: bool,
    depends_on_name: bool,
}

impl Outline {
    pub fn read(&mut self, file: &Path, home: &Home) {
        let block = self.start_block(vec!["*".to_owned()]);
        self.read_into(block, file, file.parent().unwrap_or(file), home, 0);
    }

    pub fn class(&self, host: &str) -> Class {
        let applies = |block: &HostBlock| pattern::any_matches(block.patterns.iter().map(String::as_str), host);
        let matched: Vec<_> = self.blocks.iter().enumerate().filter(|(_, block)| applies(block)).collect();
        // A second pass, as `Match final` asks for, sees the name in lower case.
        let changes_case = host.contains(char::is_uppercase) && !self.keywords.is_empty();
        if self.opaque || changes_case || matched.iter().any(|(_, block)| block.depends_on_name) {
            Class::Alone
        } else if matched.iter().any(|(_, block)| block.has_lines) {
            Class::Shared(matched.iter().map(|(index, _)| *index).collect())
        } else {
            Class::Unconfigured
        }
    }

    pub fn mentions(&self, keyword: &str) -> bool {
        self.keywords.contains(keyword)
    }

    fn start_block(&mut self, patterns: Vec<String>) -> usize {
        self.blocks.push(HostBlock { patterns, ..HostBlock::default() });
        self.blocks.len() - 1
    }

    fn read_into(&mut self, mut block: usize, file: &Path, base: &Path, home: &Home, depth: usize) {
        let bytes = match std::fs::read(file) {
            Ok(bytes) if depth <= DEEPEST_INCLUDE => bytes,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return,
            _ => return self.opaque = true,
        };
        for (keyword, value) in String::from_utf8_lossy(&bytes).lines().filter_map(directive) {
            let words = || value.split_whitespace().take_while(|word| !word.starts_with('#'));
            match keyword.as_str() {
                "host" | "include" if value.contains(['"', '\'', '\\']) => self.opaque = true,
                "host" => block = self.start_block(words().map(str::to_owned).collect()),
                "match" => {
                    self.opaque |= !words().all(|word| ["all", "final"].contains(&word));
                    block = self.start_block(vec!["*".to_owned()]);
                }
                "include" => {
                    for files in words().map(|word| included(word, base, home)) {
                        self.opaque |= files.is_none();
                        files.iter().flatten().for_each(|file| self.read_into(block, file, base, home, depth + 1));
                    }
                }
                _ => self.note(block, keyword, value),
            }
        }
    }

    fn note(&mut self, block: usize, keyword: String, value: &str) {
        let Some(block) = self.blocks.get_mut(block) else { return };
        block.has_lines = true;
        block.depends_on_name |= keyword == "hostname"
            || keyword.starts_with("canonical")
            || keyword.contains('"')
            || (value.contains('%') && !EXPANDED_LATER.contains(&keyword.as_str()));
        self.keywords.insert(keyword);
    }
}

fn directive(line: &str) -> Option<(String, &str)> {
    let is_separator = |letter: char| letter.is_whitespace() || letter == '=';
    let line = line.trim_start_matches(is_separator).trim_end();
    let (keyword, value) = line.split_once(is_separator).unwrap_or((line, ""));
    let is_directive = !line.is_empty() && !line.starts_with('#');
    is_directive.then(|| (keyword.to_lowercase(), value.trim_start_matches(is_separator)))
}

/// `None` if only `ssh` can tell.
fn included(word: &str, base: &Path, home: &Home) -> Option<Vec<PathBuf>> {
    let path = match word.strip_prefix("~/") {
        Some(rest) => home.folders.first()?.join(rest),
        None => base.join(word),
    };
    let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
    let is_unclear = word.contains(['%', '$', '[']) || (word.starts_with('~') && !word.starts_with("~/"));
    if is_unclear || folder.to_str()?.contains(['*', '?']) || (home.is_moved() && !word.starts_with(['/', '~'])) {
        return None;
    }
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| pattern::matches(name, &entry.file_name().to_string_lossy()));
    Some(wanted.map(|entry| entry.path()).collect())
}
