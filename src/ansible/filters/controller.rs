//! The filters and tests that look at the controller's files, accounts and environment.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nix::unistd::{Uid, User};
use regex::Regex;

use super::given::{flag, of_text};
use super::paths::{absolute, names};
use super::{Filter, Test};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, check_size, glob};

pub const FILTERS: &[(&str, Filter)] = &[
    ("expanduser", |_, path, arguments| of_text(path, arguments, expanduser)),
    ("expandvars", expandvars),
    ("realpath", realpath),
    ("fileglob", fileglob),
];

pub const TESTS: &[(&str, Test)] = &[
    ("abs", IS_ABSOLUTE),
    ("is_abs", IS_ABSOLUTE),
    ("directory", IS_DIRECTORY),
    ("is_dir", IS_DIRECTORY),
    ("file", IS_FILE),
    ("is_file", IS_FILE),
    ("link", IS_LINK),
    ("is_link", IS_LINK),
    ("mount", IS_MOUNT),
    ("is_mount", IS_MOUNT),
    ("same_file", same_file),
    ("is_same_file", same_file),
    ("exists", |_, path, arguments| ask(path, arguments, Path::exists)),
    ("link_exists", |_, path, arguments| ask(path, arguments, |path| path.symlink_metadata().is_ok())),
];

const IS_ABSOLUTE: Test = |_, path, arguments| ask(path, arguments, Path::is_absolute);
const IS_DIRECTORY: Test = |_, path, arguments| ask(path, arguments, Path::is_dir);
const IS_FILE: Test = |_, path, arguments| ask(path, arguments, Path::is_file);
const IS_LINK: Test = |_, path, arguments| ask(path, arguments, Path::is_symlink);
const IS_MOUNT: Test = |_, path, arguments| ask(path, arguments, is_mount);

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

fn ask(path: Object, arguments: Arguments, question: fn(&Path) -> bool) -> Result<bool> {
    arguments.none()?;
    Ok(question(Path::new(path.as_str()?)))
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

fn is_mount(path: &Path) -> bool {
    let (Ok(own), Ok(parent)) = (path.symlink_metadata(), path.join("..").metadata()) else { return false };
    !own.is_symlink() && (own.dev() != parent.dev() || identity(&own) == identity(&parent))
}

fn unreadable(error: std::io::Error) -> Error {
    Error::new(format!("cannot look at the path: {error}"))
}

fn same_file(_: &Context, path: Object, arguments: Arguments) -> Result<bool> {
    let ([other], []) = arguments.bind(["f2"], [])?;
    let identity_of = |path: Object| fs::metadata(path.as_str()?).map(|file| identity(&file)).map_err(unreadable);
    Ok(identity_of(path)? == identity_of(other)?)
}

/// What does not exist is kept as it is written, unless `strict` is set.
fn realpath(context: &Context, path: Object, mut arguments: Arguments) -> Result<Object> {
    let is_strict = flag(arguments.take("strict"))?;
    arguments.none()?;
    let mut ahead = Vec::from_iter(names(&absolute(path.as_str()?)?).rev().map(str::to_owned));
    let (mut real, mut links) = (PathBuf::from("/"), 0);
    let not_text = || Error::new("a link's target is not UTF-8");
    while let Some(name) = ahead.pop() {
        context.pay(1 + real.as_os_str().len() / 64)?;
        if name == ".." {
            real.pop();
        } else if let Ok(target) = real.join(&name).read_link() {
            links += 1;
            if links > MOST_LINKS {
                return Err(Error::new("this path's links form a loop"));
            } else if target.is_absolute() {
                real = "/".into();
            }
            ahead.extend(names(target.to_str().ok_or_else(not_text)?).rev().map(str::to_owned));
        } else {
            real.push(name);
            if is_strict {
                real.metadata().map_err(unreadable)?;
            }
        }
    }
    real.to_str().map(Object::from).ok_or_else(not_text)
}

fn fileglob(context: &Context, pattern: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    Ok(Object::list(glob::files(context, pattern.as_str()?)?.into_iter().map(Object::from)))
}

fn expanduser(path: &str) -> String {
    let Some(after) = path.strip_prefix('~') else { return path.to_owned() };
    let (name, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
    let home_of = |account: nix::Result<Option<User>>| account.ok()??.dir.into_os_string().into_string().ok();
    let home = match name {
        "" => std::env::var("HOME").ok().or_else(|| home_of(User::from_uid(Uid::current()))),
        _ => home_of(User::from_name(name)),
    };
    match home.map(|home| [home.trim_end_matches('/'), rest].concat()) {
        Some(expanded) if expanded.is_empty() => "/".to_owned(),
        expanded => expanded.unwrap_or_else(|| path.to_owned()),
    }
}

/// A variable that is not set stays as it is written.
fn expandvars(_: &Context, text: Object, arguments: Arguments) -> Result<Object> {
    static VARIABLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\$(?:([0-9A-Za-z_]+)|\{([^}]*)\})").ok());
    arguments.none()?;
    let (text, mut out, mut done) = (text.as_str()?, String::new(), 0);
    for found in VARIABLE.iter().flat_map(|variable| variable.captures_iter(text)) {
        if let Ok(value) = std::env::var(found.extract::<1>().1[0]) {
            out.extend([&text[done..found.get_match().start()], &value]);
            done = found.get_match().end();
            check_size(out.len())?;
        }
    }
    Ok((out + &text[done..]).into())
}
