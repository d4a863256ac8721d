//! The Markdown pages agree with the product and with each other.

mod links;
mod reference;
mod samples;
mod tutorial;

use std::path::PathBuf;

use walkdir::WalkDir;

use crate::support::cache::repository;

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        Self { text: std::fs::read_to_string(&path).unwrap(), path }
    }

    fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.path.strip_prefix(repository()).unwrap().display())
    }

    /// Each line with its number, and the language of the code block that it is in. Fences are left out.
    fn lines(&self) -> impl Iterator<Item = (usize, Option<&str>, &str)> {
        let mut language = None;
        (1..).zip(self.text.lines()).filter_map(move |(number, line)| match line.trim_start().strip_prefix("```") {
            Some(opened) => {
                language = language.is_none().then_some(opened);
                None
            }
            None => Some((number, language, line)),
        })
    }
}

fn pages() -> Vec<Page> {
    let walk = WalkDir::new(repository()).sort_by_file_name().into_iter();
    let walk = walk.filter_entry(|entry| ![".git", "target", "fixtures"].iter().any(|name| entry.file_name() == *name));
    let paths = walk.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "md")).map(Page::read).collect()
}
