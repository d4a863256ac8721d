//! Which hosts the ssh config cannot tell apart, so that `ssh -G` runs once for all of them.
//!
//! Where there is an `ssh`, no value is taken from here. Whatever is in doubt makes a host `Class::Alone`.

use std::io;
use std::path::{Path, PathBuf};

use super::home::Home;
use super::pattern;

const DEEPEST_INCLUDE: usize = 16;

/// `ssh -G` prints these with their `%` tokens still in place, or we do not read them.
const EXPANDED_LATER: [&str; 4] = ["identityfile", "certificatefile", "proxycommand", "controlpath"];

#[derive(Debug, PartialEq)]
pub enum Class {
    /// The config has no line.
    Unconfigured,
    /// Hosts that match these same blocks get the same values.
    Shared(Vec<usize>),
    Alone,
}

#[derive(Default)]
pub struct Outline {
    blocks: Vec<HostBlock>,
    /// A `Match` with a condition.
    has_condition: bool,
    /// The first `Host` or `Include` that only `ssh` can follow.
    unfollowed: Option<Line>,
    /// Why a part of the config could not be read. `ssh` passes over some such parts without a word.
    pub unreadable: Option<String>,
}

/// A setting of the config, or an option from the inventory.
pub struct Line {
    /// In lower case.
    pub keyword: String,
    pub value: String,
    pub place: String,
}

impl Line {
    pub fn depends_on_name(&self) -> bool {
        self.keyword == "hostname"
            || self.keyword.starts_with("canonical")
            || self.keyword.contains('"')
            || (self.value.contains('%') && !EXPANDED_LATER.contains(&self.keyword.as_str()))
    }
}

struct HostBlock {
    patterns: Vec<String>,
    lines: Vec<Line>,
}

impl HostBlock {
    fn applies_to(&self, host: &str) -> bool {
        pattern::any_matches(self.patterns.iter().map(String::as_str), host)
    }
}

impl Outline {
    pub fn read(&mut self, file: &Path, home: &Home) {
        let block = self.start_block(vec!["*".to_owned()]);
        if file.is_symlink() && !file.exists() {
            self.note_unreadable(file, &io::Error::other("it is a link to nothing"));
        }
        self.read_into(block, file, file.parent().unwrap_or(file), home, 0);
    }

    pub fn class(&self, host: &str) -> Class {
        let matched: Vec<_> = self.blocks.iter().enumerate().filter(|(_, block)| block.applies_to(host)).collect();
        let has_lines = self.lines().next().is_some();
        // A second pass, as `Match final` asks for, sees the name in lower case.
        let changes_case = host.contains(char::is_uppercase) && has_lines;
        let depends_on_name = matched.iter().flat_map(|(_, block)| &block.lines).any(Line::depends_on_name);
        if self.has_condition || self.unfollowed.is_some() || changes_case || depends_on_name {
            Class::Alone
        } else if has_lines {
            // Also where none applies, since a misspelt `Host` line hides its block in another, and `ssh` says so.
            Class::Shared(matched.iter().map(|(index, _)| *index).collect())
        } else {
            Class::Unconfigured
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.blocks.iter().flat_map(|block| &block.lines)
    }

    /// Those that may apply to `host`, which takes in every `Match` block.
    pub fn lines_for(&self, host: &str) -> impl Iterator<Item = &Line> {
        let applies = move |block: &&HostBlock| block.applies_to(host) || block.applies_to(&host.to_lowercase());
        self.blocks.iter().filter(applies).flat_map(|block| &block.lines)
    }

    pub fn unfollowed(&self) -> Option<&Line> {
        self.unfollowed.as_ref()
    }

    fn start_block(&mut self, patterns: Vec<String>) -> usize {
        self.blocks.push(HostBlock { patterns, lines: Vec::new() });
        self.blocks.len() - 1
    }

    fn read_into(&mut self, mut block: usize, file: &Path, base: &Path, home: &Home, depth: usize) {
        let bytes = match std::fs::read(file) {
            Ok(bytes) => bytes,
            Err(error) if depth > 0 && error.kind() == io::ErrorKind::IsADirectory => return,
            Err(error) => return self.note_unreadable(file, &error),
        };
        for (text, number) in String::from_utf8_lossy(&bytes).lines().zip(1..) {
            let Some((keyword, value)) = directive(text) else { continue };
            let line = Line { keyword, value: value.to_owned(), place: format!("{}:{number}", file.display()) };
            let words = || value.split_whitespace().take_while(|word| !word.starts_with('#'));
            let mut is_followed = true;
            match line.keyword.as_str() {
                "host" | "include" if value.contains(['"', '\'', '\\']) => is_followed = false,
                "host" => block = self.start_block(words().map(str::to_owned).collect()),
                "match" => {
                    self.has_condition |= !words().all(|word| ["all", "final"].contains(&word));
                    block = self.start_block(vec!["*".to_owned()]);
                }
                "include" => {
                    for word in words() {
                        let files = self.included(word, base, home).filter(|_| depth < DEEPEST_INCLUDE);
                        is_followed &= files.is_some();
                        files.iter().flatten().for_each(|file| self.read_into(block, file, base, home, depth + 1));
                    }
                }
                _ => {
                    self.blocks[block].lines.push(line);
                    continue;
                }
            }
            if !is_followed {
                self.unfollowed.get_or_insert(line);
            }
        }
    }

    /// `None` if only `ssh` can tell.
    fn included(&mut self, word: &str, base: &Path, home: &Home) -> Option<Vec<PathBuf>> {
        let path = match word.strip_prefix("~/") {
            Some(rest) => home.folders.first()?.join(rest),
            None => base.join(word),
        };
        let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
        let is_unclear = word.contains(['%', '$', '[']) || (word.starts_with('~') && !word.starts_with("~/"));
        if is_unclear || folder.to_str()?.contains(['*', '?']) || (home.is_moved() && !word.starts_with(['/', '~'])) {
            return None;
        }
        if !name.contains(['*', '?']) {
            return Some(vec![path]);
        }
        let entries = std::fs::read_dir(folder).inspect_err(|error| self.note_unreadable(folder, error));
        let entries = entries.into_iter().flatten().flatten();
        let wanted = entries.filter(|entry| pattern::matches(name, &entry.file_name().to_string_lossy()));
        Some(wanted.map(|entry| entry.path()).collect())
    }

    fn note_unreadable(&mut self, path: &Path, error: &io::Error) {
        // In a home that is closed to us, such as another account's, no folder can be seen, and no config is ours.
        let is_missing = matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
        if !is_missing && path.parent().is_some_and(Path::exists) {
            self.unreadable.get_or_insert(format!("{}: {error}", path.display()));
        }
    }
}

fn directive(line: &str) -> Option<(String, &str)> {
    let is_separator = |letter: char| letter.is_whitespace() || letter == '=';
    let line = line.trim_start_matches(is_separator).trim_end();
    let (keyword, value) = line.split_once(is_separator).unwrap_or((line, ""));
    let is_directive = !line.is_empty() && !line.starts_with('#');
    is_directive.then(|| (keyword.to_lowercase(), value.trim_start_matches(is_separator)))
}
