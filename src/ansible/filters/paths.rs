//! The filters that take a path apart or put one together, and look at no file.

use super::Filter;
use super::given::{of_text, sequence, unless_none};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, check_size};
use crate::path_text::{basename, dirname, joined, splitext};

pub const FILTERS: &[(&str, Filter)] = &[
    ("basename", |_, path, arguments| of_text(path, arguments, |path| basename(path).to_owned())),
    ("dirname", |_, path, arguments| of_text(path, arguments, |path| dirname(path).to_owned())),
    ("splitext", |_, path, arguments| of_text(path, arguments, |path| Object::tuple(splitext(path).map(Object::from)))),
    ("normpath", |_, path, arguments| of_text(path, arguments, normpath)),
    ("path_join", path_join),
    ("commonpath", commonpath),
    ("relpath", relpath),
    ("win_basename", |_, path, arguments| of_text(path, arguments, |path| split_windows(path)[1].to_owned())),
    ("win_dirname", |_, path, arguments| of_text(path, arguments, |path| split_windows(path)[0].to_owned())),
    ("win_splitdrive", |_, path, arguments| {
        of_text(path, arguments, |path| Object::tuple(split_drive(path).map(Object::from)))
    }),
];

pub fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

fn normpath(path: &str) -> String {
    // POSIX lets exactly two slashes at the start mean something else than one.
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut kept = Vec::new();
    for name in names(path) {
        match (name, kept.last()) {
            ("..", None) if !root.is_empty() => {}
            ("..", Some(&last)) if last != ".." => drop(kept.pop()),
            _ => kept.push(name),
        }
    }
    or_dot(root.to_owned() + &kept.join("/"))
}

fn or_dot(path: String) -> String {
    if path.is_empty() { ".".to_owned() } else { path }
}

/// From the folder that the run was started in.
pub fn absolute(path: &str) -> Result<String> {
    if path.starts_with('/') {
        return Ok(path.to_owned());
    }
    let folder = std::env::current_dir().ok().and_then(|folder| folder.into_os_string().into_string().ok());
    Ok(joined(folder.ok_or_else(|| Error::new("the current folder is gone, or its name is not UTF-8"))?, path))
}

fn some_paths(list: &Object) -> Result<Vec<Object>> {
    Some(sequence(list)?).filter(|paths| !paths.is_empty()).ok_or_else(|| Error::new("it needs at least one path"))
}

fn path_join(_: &Context, paths: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    if paths.as_str().is_ok() {
        return Ok(paths);
    }
    let join = |path: String, name: &Object| check_size(path.len()).and_then(|()| Ok(joined(path, name.as_str()?)));
    some_paths(&paths)?.iter().try_fold(String::new(), join).map(Object::from)
}

fn shared_length(one: &[&str], other: &str) -> usize {
    one.iter().zip(names(other)).take_while(|(one, other)| *one == other).count()
}

fn commonpath(context: &Context, paths: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    let paths = some_paths(&paths)?;
    let first = paths[0].as_str()?;
    let mut shared = Vec::from_iter(names(first));
    for path in &paths {
        context.pay_to_read(path)?;
        if path.as_str()?.starts_with('/') != first.starts_with('/') {
            return Err(Error::new("its paths must all be absolute, or all relative"));
        }
        shared.truncate(shared_length(&shared, path.as_str()?));
    }
    Ok([if first.starts_with('/') { "/" } else { "" }, &shared.join("/")].concat().into())
}

fn relpath(_: &Context, path: Object, arguments: Arguments) -> Result<Object> {
    let ([], [start]) = arguments.bind([], ["start"])?;
    if path.as_str()?.is_empty() {
        return Err(Error::new("the path is empty"));
    }
    let start = normpath(&absolute(unless_none(start).unwrap_or("".into()).as_str()?)?);
    let (start, path) = (Vec::from_iter(names(&start)), normpath(&absolute(path.as_str()?)?));
    let shared = shared_length(&start, &path);
    let steps = std::iter::repeat_n("..", start.len() - shared).chain(names(&path).skip(shared));
    Ok(or_dot(Vec::from_iter(steps).join("/")).into())
}

const WINDOWS_SEPARATORS: [char; 2] = ['\\', '/'];

/// The drive is `C:`, `\\host\share` or `\\?\UNC\host\share`.
fn split_drive(path: &str) -> [&str; 2] {
    let uniform = path.replace('/', r"\").to_ascii_uppercase();
    let length = if uniform.starts_with(r"\\") {
        let separators_within = if uniform.starts_with(r"\\?\UNC\") { 5 } else { 3 };
        uniform.match_indices('\\').nth(separators_within).map_or(path.len(), |(place, _)| place)
    } else {
        path.char_indices().nth(1).filter(|(_, letter)| *letter == ':').map_or(0, |(place, _)| place + 1)
    };
    path.split_at(length).into()
}

fn split_windows(path: &str) -> [&str; 2] {
    let [drive, rest] = split_drive(path);
    let (head, name) = rest.split_at(rest.rfind(WINDOWS_SEPARATORS).map_or(0, |place| place + 1));
    let folder = Some(head.trim_end_matches(WINDOWS_SEPARATORS)).filter(|folder| !folder.is_empty()).unwrap_or(head);
    [&path[..drive.len() + folder.len()], name]
}
