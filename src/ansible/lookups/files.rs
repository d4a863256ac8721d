//! Lookups that find or read files on the controller.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::options::{self, Options};
use super::{Found, fail, for_each, text_of};
use crate::ansible::config::expand_path;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Object, glob, strings};
use crate::path_text::joined;
use crate::template::JinjaHeader;

/// With `~` and variables filled in, and without `..`.
pub fn resolved(name: &str, folder: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for part in expand_path(name, folder).components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

/// `kind` is the subfolder that is tried first, unless the name starts with it.
pub fn search(context: &Context, kind: &str, name: &str) -> Option<PathBuf> {
    let kind = if name.split('/').next() == Some(kind) { "" } else { kind };
    let mut paths = context.search_path(kind).into_iter().map(|folder| resolved(name, &folder));
    paths.find(|path| context.awaits_file(path) || context.controller().exists(path))
}

fn find(context: &Context, kind: &str, name: &str) -> Found<PathBuf> {
    search(context, kind, name).map_or_else(|| fail(format!("there is no file `{name}` on this machine")), Ok)
}

/// A vault is decrypted.
pub fn read(context: &Context, name: &str) -> Found<String> {
    let bytes = context.file_bytes(&find(context, "files", name)?)?;
    context.pay(bytes.len() / 64)?;
    Ok(text_of(&bytes)?.to_owned())
}

pub fn is_vault(context: &Context, name: &str) -> bool {
    let bytes = search(context, "files", name).and_then(|path| context.controller().bytes(&path).ok());
    bytes.is_some_and(|bytes| crate::ansible::is_vault(&bytes))
}

pub fn file(context: &Context, terms: &[Object], options: Options) -> Found {
    let [left, right] = options.bind(["lstrip", "rstrip"])?;
    let sides = [options::flag(left, false)?, options::flag(right, true)?];
    for_each(context, terms, |name| Ok([strings::strip(&read(context, name)?, None, sides)?.into()]))
}

pub fn unvault(context: &Context, terms: &[Object], options: Options) -> Found {
    let [] = options.bind([])?;
    for_each(context, terms, |name| Ok([read(context, name)?.into()]))
}

pub fn template(context: &Context, terms: &[Object], options: Options) -> Found {
    // Ansible no longer heeds the last two.
    let [more, trims, _, _] = options.bind(["template_vars", "trim_blocks", "convert_data", "jinja2_native"])?;
    let more = more.map_or(Ok(Vec::new()), |more| more.as_dict().map(|more| more.entries()))?;
    let more = more.into_iter().map(|(name, value)| Ok((name.text()?, value))).collect::<Result<Vec<_>>>()?;
    let header = JinjaHeader { trim_blocks: Some(options::flag(trims, true)?), ..JinjaHeader::default() };
    for_each(context, terms, |name| {
        let path = find(context, "templates", name)?;
        let own = [(Rc::from("template_path"), name.into()), ("template_destpath".into(), Object::None)];
        let inner = context.for_template(&path, own.into_iter().chain(more.clone()));
        Ok([context.template(&path, &header)?.evaluate(&inner)?])
    })
}

fn path_text(path: &Path) -> Result<Object> {
    text_of(path.as_os_str().as_encoded_bytes()).map(Object::from)
}

pub fn fileglob(context: &Context, terms: &[Object], options: Options) -> Found {
    let [] = options.bind([])?;
    for_each(context, terms, |term| {
        let (folder, pattern) = term.rsplit_once('/').map_or((None, term), |(folder, name)| (Some(folder), name));
        let folders = match folder {
            None => context.search_path("files"),
            Some("") => vec!["/".into()],
            Some(folder) => search(context, "files", folder).into_iter().collect(),
        };
        for folder in folders {
            if folder.ends_with("files") && context.awaits_file(&folder) {
                break;
            }
            let folder = folder.to_string_lossy().replace('[', "[[]").replace('*', "[*]").replace('?', "[?]");
            let found = glob::files(context, &joined(folder, pattern))?;
            if !found.is_empty() {
                return Ok(found.into_iter().map(Object::from).collect());
            }
        }
        Ok(Vec::new())
    })
}

/// The candidates of `first_found`. The options of a dict among its terms hold for the terms after it too.
struct Candidates {
    names: Vec<String>,
    folders: Vec<String>,
    skips: bool,
}

impl Candidates {
    fn set_options(&mut self, context: &Context, options: Options) -> Result<Vec<String>> {
        let [files, folders, skips] = options.bind(["files", "paths", "skip"])?;
        let split = |option: Option<Object>, marks| option.map_or(Ok(Vec::new()), |it| parts(context, &it, marks));
        (self.folders, self.skips) = (split(folders, ",:;")?, options::flag(skips, false)?);
        split(files, ",;")
    }

    fn add_files(&mut self, context: &Context, files: Vec<String>) -> Result<()> {
        context.pay(files.len().saturating_mul(self.folders.len().max(1)))?;
        for folder in &self.folders {
            self.names.extend(files.iter().map(|file| Path::new(folder).join(file).to_string_lossy().into_owned()));
        }
        self.names.extend(files.into_iter().filter(|_| self.folders.is_empty()));
        Ok(())
    }

    fn add(&mut self, context: &Context, term: &Object) -> Result<()> {
        let _level = context.descend()?;
        context.pay(1)?;
        let files = match term.as_data() {
            Object::List(terms) | Object::Tuple(terms) => {
                return terms.items().iter().try_for_each(|term| self.add(context, term));
            }
            Object::Dict(dict) => {
                let named = dict.entries().into_iter().map(|(name, value)| Ok((name.text()?, value)));
                self.set_options(context, Options::new(named.collect::<Result<_>>()?))?
            }
            name => parts(context, &name, ",;")?,
        };
        self.add_files(context, files)
    }
}

/// The texts of a nested list, each split at these marks.
fn parts(context: &Context, texts: &Object, marks: &str) -> Result<Vec<String>> {
    let _level = context.descend()?;
    context.pay(1)?;
    match texts.as_data() {
        Object::List(items) | Object::Tuple(items) => {
            Ok(items.items().iter().map(|item| parts(context, item, marks)).collect::<Result<Vec<_>>>()?.concat())
        }
        text if text.as_str()?.is_empty() => Err(Error::new("an empty name is not supported")),
        text => Ok(text.as_str()?.split(|letter| marks.contains(letter)).map(str::to_owned).collect()),
    }
}

pub fn first_found(context: &Context, terms: &[Object], options: Options) -> Found {
    let mut candidates = Candidates { names: Vec::new(), folders: Vec::new(), skips: false };
    let files = candidates.set_options(context, options)?;
    candidates.add_files(context, if terms.is_empty() { files } else { Vec::new() })?;
    terms.iter().try_for_each(|term| candidates.add(context, term))?;
    match candidates.names.iter().find_map(|name| search(context, context.first_found_folder(), name)) {
        Some(path) => Ok(vec![path_text(&path)?]),
        None if candidates.skips => Ok(Vec::new()),
        None => fail(format!("none of these is on this machine: {}", candidates.names.join(", "))),
    }
}
