//! Refuses a tag on the command line that stands nowhere in the project.
//!
//! A plan meets only the tags of the selected hosts' branches, so the text and the inventory are searched too.

use std::collections::BTreeSet;
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::Checker;
use super::tokens::{ListItem, Token, TokenKind, items, tokens};
use crate::script::ansible::written_tags;
use crate::script::api::{Project, Script};
use crate::text::suggestion;
use crate::value::Value;

const DEEPEST_FILE: usize = 6;

#[derive(Default)]
struct KnownTags {
    literal: BTreeSet<String>,
    /// What a computed `_tags` puts before and after a word, such as `app-` in `"app-" .. name`.
    affixes: BTreeSet<String>,
    /// All that a computed `_tags` might be made from: the strings and keys of the Lua files and the inventory.
    words: BTreeSet<String>,
}

/// For a project that has been planned.
pub fn check_tags(project: &Arc<Project>) -> Result<(), String> {
    let mut known = KnownTags { literal: project.tags.seen(), ..KnownTags::default() };
    known.literal.insert("always".to_owned());
    if project.tags.given().all(|tag| known.has(tag)) {
        return Ok(());
    }
    lua_texts(project)?.iter().for_each(|text| known.read_lua(text));
    known.read_inventory(project);
    known.literal.extend(written_tags(project));
    project.tags.given().find(|tag| !known.has(tag)).map_or(Ok(()), |tag| {
        Err(format!("nothing in the project has the tag `{tag}`{}", suggestion(tag, &known.literal)))
    })
}

/// Those in the project's folder, and those that the script requires from elsewhere.
fn lua_texts(project: &Arc<Project>) -> Result<Vec<String>, String> {
    let script = Script::inspecting(project)?;
    let mut checker = Checker::new(&script);
    checker.read_files();
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(project.controller.folder()).follow_links(true).max_depth(DEEPEST_FILE);
    let paths = walk.into_iter().filter_entry(is_shown).flatten().map(DirEntry::into_path);
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "lua"));
    Ok(paths.filter_map(|path| project.controller.text(&path).ok()).chain(checker.files.into_values()).collect())
}

impl KnownTags {
    fn has(&self, tag: &str) -> bool {
        let is_word = |rest: &str| self.words.contains(rest) || rest.parse::<u64>().is_ok();
        let rests = self.affixes.iter().filter_map(|prefix| tag.strip_prefix(prefix));
        self.literal.contains(tag)
            || rests.flat_map(|rest| self.affixes.iter().filter_map(|suffix| rest.strip_suffix(suffix))).any(is_word)
    }

    fn read_lua(&mut self, text: &str) {
        let tokens = tokens(text);
        for (index, token) in tokens.iter().enumerate() {
            let is_in_table = tokens[..index].last().is_some_and(|before| matches!(before.text, "{" | "," | ";"));
            let value = match &tokens[index + 1..] {
                [equals, value @ ..] if equals.text == "=" => Some(value),
                [close, equals, value @ ..] if [close.text, equals.text] == ["]", "="] => Some(value),
                _ => None,
            };
            let word = string(token).or((is_in_table && value.is_some()).then_some(token.text));
            self.words.extend(word.map(str::to_owned));
            if let Some(value) = value.filter(|_| word.unwrap_or(token.text) == "_tags") {
                self.read_tags(value);
            }
        }
    }

    /// `rest` starts with the value of a `_tags`.
    fn read_tags(&mut self, rest: &[Token]) {
        let Some(first) = rest.first() else { return };
        let line = rest.iter().take_while(|token| token.line == first.line);
        let length = line.take_while(|token| !matches!(token.text, "," | ";" | "}")).count();
        let single = || vec![ListItem { key: None, value: &rest[..length] }];
        for item in if first.text == "{" { items(rest).0 } else { single() } {
            let strings = item.value.iter().filter_map(string);
            self.literal.extend(strings.clone().map(str::to_owned));
            if !matches!(item.value, [only] if only.kind == TokenKind::Text) {
                let pieces = strings.flat_map(|text| text.split("%s")).flat_map(|text| text.split("%d"));
                self.affixes.extend(pieces.chain([""]).map(str::to_owned));
            }
        }
    }

    fn read_inventory(&mut self, project: &Project) {
        let inventory = project.inventory();
        self.words.extend(inventory.group_names().map(str::to_owned));
        for host in inventory.hosts() {
            self.words.insert(host.name.to_string());
            self.literal.extend(host.data.get("_tags").items().iter().filter_map(Value::as_str).map(str::to_owned));
            self.read_data(&host.data);
        }
    }

    fn read_data(&mut self, data: &Value) {
        match data {
            Value::List(list) => list.iter().for_each(|item| self.read_data(item)),
            Value::Map(map) => map.iter().for_each(|(key, item)| {
                self.words.insert(key.to_string());
                self.read_data(item);
            }),
            other => self.words.extend(other.as_str().map(str::to_owned)),
        }
    }
}

fn string<'a>(token: &Token<'a>) -> Option<&'a str> {
    (token.kind == TokenKind::Text).then(|| token.text.trim_matches(['"', '\'', '[', ']', '=']))
}
