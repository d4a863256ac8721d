//! One use of a global: whether the name exists, and whether its literal arguments fit.

use std::path::{Path, PathBuf};

use mlua::{FromLuaMulti, IntoLuaMulti, Variadic};

use super::globals::Use;
use super::tokens::{ListItem, Token, TokenKind, items};
use super::{ANY_GLOBAL, Checker};
use crate::lua::errors::at_line;
use crate::lua::helpers::find_module;
use crate::lua::{describe, state};
use crate::script::api::Folder;
use crate::script::role_files;
use crate::source::Source;
use crate::text::nearest;

impl Checker<'_> {
    pub(super) fn check_use(&mut self, file: &str, text: &str, used: &Use) {
        if self.is_assigned(used) {
            return;
        }
        let source = Source { file: file.into(), line: used.line };
        let tops = [Folder::Operations.name(), Folder::Facts.name(), super::OWN_MODULES];
        let is_authoring = tops.iter().any(|top| Path::new(file).starts_with(top));
        let Ok(globals) = state::script_globals(&self.script.lua) else { return };
        if self.assigned.contains(ANY_GLOBAL) && globals.get::<mlua::Value>(used.path[0]).is_err() {
            return;
        }
        let folder: Option<Option<String>> = self.ask(&source, "look_up", (globals, used.path.clone(), is_authoring));
        match (folder.flatten().as_deref(), used.path.as_slice()) {
            (_, ["host", "in_group"]) if used.is_method => self.check_group(&source, text, used),
            _ if used.is_method => {}
            (Some("operations"), path) => self.check_operation(&source, text, &path.join("."), used.after),
            (Some("facts"), [_, path @ ..]) => self.check_fact(&source, text, &path.join("."), used.after),
            (_, [block @ ("with" | "guarded" | "owned" | "role" | "stage" | "try")]) => {
                for item in block_options(used.after) {
                    self.check_argument(&source.file, text, block, &item);
                }
            }
            (_, [object @ ("host" | "inventory"), method]) if is_call_without_self(used.after) => {
                self.ask::<()>(&source, "call_without_self", (*object, *method));
            }
            (_, ["require"]) if !is_authoring => {
                let missing = self.literal_text(text, used).and_then(|name| find_module(&self.script.lua, name).err());
                missing.iter().for_each(|error| self.missing_file(describe(self.controller, error, Some(&source))));
            }
            _ => {}
        }
    }

    /// Only a warning, and only for a near miss, since a script may serve inventories with other groups.
    fn check_group(&mut self, source: &Source, text: &str, used: &Use) {
        let inventory = self.script.project.inventory();
        let Some(name) = self.literal_text(text, used).filter(|name| inventory.group(name).is_none()) else { return };
        if let Some(near) = nearest(&name, inventory.group_names()) {
            let doubt = format!("the inventory has no group `{name}`, so this is never true; did you mean `{near}`?");
            self.found.warnings.push(at_line(&source.file, source.line, &doubt, text));
        }
    }

    /// The one argument of a call, if that is literal text.
    pub(super) fn literal_text(&self, text: &str, used: &Use) -> Option<String> {
        let name = match used.after {
            [name, ..] if name.kind == TokenKind::Text => name,
            [open, name, close, ..] if (open.text, name.kind, close.text) == ("(", TokenKind::Text, ")") => name,
            _ => return None,
        };
        self.literal(text, &ListItem { key: None, value: std::slice::from_ref(name) })?.to_string().ok()
    }

    fn check_operation(&mut self, source: &Source, text: &str, operation: &str, after: &[Token]) {
        let Some(items) = table_argument(after) else { return };
        self.found.calls.push(source.clone());
        if self.ask::<()>(source, "definition", (Folder::Operations.name(), operation)).is_none() {
            return;
        }
        let errors = self.found.errors.len();
        let mode = items.iter().find(|item| item.key.is_some_and(|key| key.text == "ansible"));
        let is_ansible = mode.map_or(Some(false), |item| self.literal(text, item)?.as_boolean());
        for item in &items {
            if let Some((source, path)) = self.check_argument(&source.file, text, operation, item) {
                self.check_source(&source, operation, &path, is_ansible);
            }
        }
        let names: Option<Vec<_>> = items.iter().map(|item| Some(item.key?.text)).collect();
        // A misspelt name has been reported, and would also count as a missing one.
        if let Some(names) = names.filter(|_| self.found.errors.len() == errors) {
            self.ask::<()>(source, "check_written_names", (operation, names));
        }
    }

    /// Gives the file on the controller that it names, if it is a `src`.
    fn check_argument(
        &mut self,
        file: &str,
        text: &str,
        operation: &str,
        item: &ListItem,
    ) -> Option<(Source, PathBuf)> {
        let key = item.key?;
        let (source, value) = (Source { file: file.into(), line: key.line }, self.literal(text, item));
        let path = value.as_ref().and_then(|value| Some(value.as_string()?.to_string_lossy()));
        let kind: Option<String> = self.ask(&source, "check_written_argument", (operation, key.text, value));
        path.filter(|_| key.text == "src" && kind.as_deref() == Some("local_path")).map(|path| (source, path.into()))
    }

    fn check_fact(&mut self, source: &Source, text: &str, fact: &str, after: &[Token]) {
        let items = match after.first() {
            Some(open) if open.text == "(" => items(after).0,
            Some(word) if word.kind == TokenKind::Text => {
                vec![ListItem { key: None, value: std::slice::from_ref(word) }]
            }
            _ => return,
        };
        if let Some(args) = items.iter().map(|item| self.literal(text, item)).collect::<Option<Variadic<_>>>() {
            self.ask::<()>(source, "name_fact", (fact, args));
        }
    }

    fn check_source(&mut self, source: &Source, operation: &str, path: &Path, is_ansible: Option<bool>) {
        let folders = self.folders_for(&source.file);
        let mut places = folders.iter().map(|folder| self.controller.locate(&folder.join(path)));
        match places.clone().find(|place| place.symlink_metadata().is_ok()) {
            Some(found) if operation == "files.template" && self.found.templates.insert(found.clone()) => {
                self.check_template(&found, is_ansible).err().into_iter().for_each(|why| self.error(why));
            }
            Some(_) => {}
            None => {
                let likely = places.find(|place| place.parent().is_some_and(Path::is_dir));
                let why = self.controller.bytes(&likely.unwrap_or_else(|| path.to_owned())).err().unwrap_or_default();
                self.missing_file(describe(self.controller, &mlua::Error::runtime(why), Some(source)));
            }
        }
    }

    /// Where a relative `src` may start, the likeliest first. That depends on which role calls the line.
    fn folders_for(&self, file: &str) -> Vec<PathBuf> {
        let beside = |file: &Path| [file.with_extension(""), file.with_file_name("")];
        let own = Path::new(file).starts_with("roles").then(|| beside(Path::new(file)));
        let roles = role_files(self.controller.folder()).into_iter().flat_map(|(_, file)| beside(&file));
        own.into_iter().flatten().chain([PathBuf::new()]).chain(beside(Path::new(file))).chain(roles).collect()
    }

    fn missing_file(&mut self, message: String) {
        if self.probes_files { self.found.warnings.push(message) } else { self.error(message) }
    }

    fn literal(&self, text: &str, item: &ListItem) -> Option<mlua::Value> {
        self.script.lua.load(format!("return {}", text.get(item.literal()?)?)).eval().ok()
    }

    /// Calls a function of the API's Lua half. What that raises is an error at `source`.
    fn ask<R: FromLuaMulti>(&mut self, source: &Source, function: &str, args: impl IntoLuaMulti) -> Option<R> {
        let answer = self.script.call(function, args);
        answer.map_err(|error| self.error(describe(self.controller, &error, Some(source)))).ok()
    }
}

/// The entries of the table in `name { ... }`, `name({ ... })` or `name({ ... }, ...)`.
fn table_argument<'a>(after: &'a [Token<'a>]) -> Option<Vec<ListItem<'a>>> {
    match after {
        [open, ..] if open.text == "{" => Some(items(after).0),
        [open, table, ..] if (open.text, table.text) == ("(", "{") => {
            let (items, rest) = items(&after[1..]);
            rest.first().is_some_and(|next| matches!(next.text, ")" | ",")).then_some(items)
        }
        _ => None,
    }
}

/// The entries of the table that a block takes, at any place among its arguments.
fn block_options<'a>(after: &'a [Token<'a>]) -> Vec<ListItem<'a>> {
    match after.first().map(|open| open.text) {
        Some("{") => items(after).0,
        Some("(") => {
            let is_table = |item: &ListItem| item.value.first().is_some_and(|open| open.text == "{");
            items(after).0.into_iter().find(is_table).map(|table| items(table.value).0).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// A call whose first argument plainly is no host and no inventory.
fn is_call_without_self(after: &[Token]) -> bool {
    match after {
        [open, first, ..] if open.text == "(" => first.kind == TokenKind::Text || matches!(first.text, ")" | "facts"),
        [first, ..] => first.kind == TokenKind::Text,
        [] => false,
    }
}
