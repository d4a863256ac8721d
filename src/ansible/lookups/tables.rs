//! Lookups of a value in an INI or CSV file.

use indexmap::IndexSet;

use super::options::{self, Options};
use super::{Found, fail, files, for_each};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::filters;
use crate::ansible::python::ini::{Dialect, Ini};
use crate::ansible::python::{Arguments, Object};

fn read(context: &Context, name: &str, encoding: Option<Object>) -> Found<String> {
    match options::text(encoding, "utf-8")?.to_lowercase().as_str() {
        "utf-8" | "utf8" => files::read(context, name),
        _ => Err(Error::new("no `encoding` but UTF-8 is supported").into()),
    }
}

/// A value from a vault is masked by itself too.
fn value(context: &Context, text: &str, is_from_vault: bool) -> Object {
    if is_from_vault {
        context.note_secret(text);
    }
    text.into()
}

pub fn ini(context: &Context, terms: &[Object], options: Options) -> Found {
    for_each(context, terms, |term| {
        let (key, options) = options.split(term)?;
        let [file, section, kind, default, is_pattern, keeps_case, interpolates, encoding] = options.bind([
            "file",
            "section",
            "type",
            "default",
            "re",
            "case_sensitive",
            "interpolation",
            "encoding",
        ])?;
        let name = options::text(file, "ansible.ini")?;
        let text = read(context, &name, encoding)?;
        let is_from_vault = files::is_vault(context, &name);
        let (section, heading) = match options::text(kind, "ini")?.as_str() {
            "ini" => (options::text(section, "global")?, ""),
            "properties" => ("java_properties".to_owned(), "[java_properties]\n"),
            _ => return Err(Error::new("`type` is `ini` or `properties`").into()),
        };
        let keeps_case = keeps_case.map_or(Ok(false), |flag| flag.is_true())?;
        let ini = Ini::parse(&format!("{heading}{text}"), Dialect { keeps_case, has_inline_comments: false });
        let ini = ini.map_err(|(line, why)| format!("{name}:{}: {why}", line - heading.lines().count()))?;
        if section != "DEFAULT" && !ini.sections().any(|known| known == section) {
            return fail(format!("{name} has no section `{section}`"));
        }
        let interpolates = options::flag(interpolates, true)?;
        let get = |key: &str| match ini.get(&section, key) {
            Some((_, text)) if interpolates => Ok(value(context, &ini.interpolate(&section, text)?, is_from_vault)),
            Some((_, text)) => Ok(value(context, text, is_from_vault)),
            None => Ok::<_, Error>(default.clone().unwrap_or("".into())),
        };
        if !options::flag(is_pattern, false)? {
            return Ok(Vec::from_iter(Some(get(key)?).filter(|found| !found.is_none())));
        }
        let mut found = Vec::new();
        for known in ini.keys("DEFAULT").chain(ini.keys(&section)).collect::<IndexSet<_>>() {
            let value = get(known)?;
            let matches = filters::test(context, "match", known.into(), Arguments::of([key.into()]))?.is_true()?;
            found.extend(matches.then_some(value));
        }
        Ok(found)
    })
}

pub fn csvfile(context: &Context, terms: &[Object], options: Options) -> Found {
    if terms.is_empty() {
        return fail("it needs a key");
    }
    for_each(context, terms, |term| {
        let (key, options) = options.split(term)?;
        let [file, column, key_column, delimiter, default, encoding] =
            options.bind(["file", "col", "keycol", "delimiter", "default", "encoding"])?;
        let delimiter = match options::text(delimiter, "TAB")?.as_str() {
            "TAB" => '\t',
            other => other.parse().map_err(|_| Error::new("`delimiter` is one character, or TAB"))?,
        };
        let column = Object::Int(options::number(column)?.unwrap_or(1).into());
        let key_column = Object::Int(options::number(key_column)?.unwrap_or(0).into());
        let name = options::text(file, "ansible.csv")?;
        for row in rows(context, &read(context, &name, encoding)?, delimiter)? {
            let cell = |column| row.get(column).text().or_else(|_| fail(format!("a row of {name} is too short")));
            if *cell(&key_column)? == *key {
                return Ok(Some(value(context, &cell(&column)?, files::is_vault(context, &name))));
            }
        }
        Ok(default.filter(|default| !default.is_none()))
    })
}

/// As Python reads them: a quote counts only at the start of a cell, and empty lines are no rows.
fn rows(context: &Context, text: &str, delimiter: char) -> Result<Vec<Object>> {
    let (mut rows, mut row, mut cell, mut is_quoted) = (Vec::new(), Vec::new(), None::<String>, false);
    let mut letters = text.chars().chain((!text.ends_with('\n')).then_some('\n')).peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '"' if is_quoted && letters.next_if_eq(&'"').is_none() => is_quoted = false,
            '"' if cell.is_none() => (cell, is_quoted) = (Some(String::new()), true),
            '\n' | '\r' if cell.is_none() && row.is_empty() => {}
            _ if !is_quoted && [delimiter, '\n', '\r'].contains(&letter) => {
                context.pay(1)?;
                row.push(cell.take().unwrap_or_default().into());
                rows.extend((letter != delimiter).then(|| Object::list(row.drain(..))));
            }
            _ => cell.get_or_insert_default().push(letter),
        }
    }
    if is_quoted { Err(Error::new("a quote in its file is not closed")) } else { Ok(rows) }
}
