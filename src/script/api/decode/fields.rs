//! The named fields of one table, each read as its type.

use std::path::PathBuf;
use std::time::Duration;

use mlua::{Error, FromLua, Result, Table};

use crate::model::Handle;
use crate::text::suggestion;
use crate::value::Value;

enum Entries<'a> {
    Table(&'a Table),
    Data(&'a Value),
}

pub struct Fields<'a> {
    /// What errors call the table, such as "fs.write".
    pub owner: &'a str,
    entries: Entries<'a>,
    /// The names that it has, where they are known. Most fields are left out, and asking Lua for each is slow.
    given: Option<Vec<&'a str>>,
}

impl<'a> Fields<'a> {
    /// Refuses a field that is not `known`. With `has_items`, the table is a list as well.
    pub fn of_table(owner: &'a str, table: &'a Table, known: &[&'a str], has_items: bool) -> Result<Self> {
        crate::lua::lazy::fill(table)?;
        let length = if has_items { table.sequence_values::<mlua::Value>().count() } else { 0 };
        let mut given = Vec::new();
        table.for_each(|key: mlua::Value, _: mlua::Value| match key {
            mlua::Value::String(name) if let Some(name) = find(known, &name.as_bytes()) => {
                given.push(name);
                Ok(())
            }
            mlua::Value::Integer(index) if (1..=length as i64).contains(&index) => Ok(()),
            mlua::Value::Integer(index) if has_items => {
                Err(Error::runtime(format!("{owner} has a nil before item {index}")))
            }
            key => {
                let name = key.to_string()?;
                let advice = match suggestion(&name, known) {
                    none if none.is_empty() && !known.is_empty() => format!("; it takes {}", known.join(", ")),
                    near => near,
                };
                Err(Error::runtime(format!("{owner} has no field `{name}`{advice}")))
            }
        })?;
        Ok(Self { owner, entries: Entries::Table(table), given: table.metatable().is_none().then_some(given) })
    }

    /// For a table whose names were checked where it was written.
    pub fn of_checked(owner: &'a str, table: &'a Table) -> Self {
        Self { owner, entries: Entries::Table(table), given: None }
    }

    /// For a map that has other uses too.
    pub fn of_data(owner: &'a str, data: &'a Value) -> Self {
        Self { owner, entries: Entries::Data(data), given: None }
    }

    fn lacks(&self, name: &str) -> bool {
        self.given.as_ref().is_some_and(|given| !given.contains(&name))
    }

    pub fn data(&self, name: &str) -> Result<Value> {
        match self.entries {
            _ if self.lacks(name) => Ok(Value::Nil),
            Entries::Table(table) => table.get(name),
            Entries::Data(data) => data.get(name).resolve().map_err(Error::runtime),
        }
    }

    /// What `convert` makes of a field that is not nil. `wanted` says what it accepts.
    pub fn get<T>(&self, name: &str, wanted: &str, convert: impl FnOnce(&Value) -> Option<T>) -> Result<Option<T>> {
        let value = self.data(name)?;
        match convert(&value) {
            _ if value.is_nil() => Ok(None),
            Some(converted) => Ok(Some(converted)),
            // `condition and value` is how Lua leaves a field out.
            None if value == Value::Bool(false) && matches!(self.entries, Entries::Table(_)) => Ok(None),
            None => Err(self.wrong(name, wanted, &value)),
        }
    }

    pub fn wrong(&self, name: &str, wanted: &str, value: &Value) -> Error {
        let found = match value {
            Value::Text(_) => format!("the string \"{value}\""),
            Value::Int(number) => format!("the number {number}"),
            Value::Float(number) => format!("the number {number}"),
            Value::Bool(_) => format!("the boolean {value}"),
            Value::Secret(_) => "a secret".to_owned(),
            Value::Content(_) => "a file's content".to_owned(),
            Value::Unknown(_) => "a value that only execution gives".to_owned(),
            _ => "this table".to_owned(),
        };
        Error::runtime(format!("{}: `{name}` must be {wanted}, not {found}", self.owner))
    }

    pub fn required<T>(&self, name: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| Error::runtime(format!("{} needs `{name}`", self.owner)))
    }

    /// A field that stays in Lua, such as a function or a fact.
    pub fn lua<T: FromLua>(&self, name: &str, wanted: &str) -> Result<Option<T>> {
        match self.entries {
            Entries::Table(table) if !self.lacks(name) && table.get(name)? => {
                table.get::<mlua::Value>(name)?.as_table().map_or(Ok(()), crate::lua::lazy::fill)?;
                table.get(name).map_err(|_| Error::runtime(format!("{}: `{name}` must be {wanted}", self.owner)))
            }
            Entries::Table(_) => Ok(None),
            Entries::Data(_) => self.get(name, wanted, |_| None),
        }
    }

    pub fn function(&self, name: &str) -> Result<Option<Handle>> {
        Ok(self.lua::<mlua::Function>(name, "a function")?.map(Handle::new))
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.get(name, "true or false", Value::as_bool)
    }

    /// By Lua's rule, under which all but nil and false is true. What is surely meant as false is refused.
    pub fn is_true(&self, name: &str) -> Result<bool> {
        let given = self.lua::<mlua::Value>(name, "true or false")?;
        let is_word_for_no = |text: mlua::BorrowedStr| ["no", "false", "off"].contains(&&*text.to_lowercase());
        match given.as_ref().and_then(|given| given.as_string()?.to_str().ok()).is_some_and(is_word_for_no) {
            true => Err(self.wrong(name, "true or false", &self.data(name)?)),
            false => Ok(given.is_some()),
        }
    }

    /// In a plan, a value that comes from what an earlier change will make.
    pub fn is_unknown(&self, name: &str) -> Result<bool> {
        Ok(matches!(self.data(name)?, Value::Unknown(_)))
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.get(name, "a string", |value| value.as_str().map(str::to_owned))
    }

    /// Any value, as people see it.
    pub fn shown(&self, name: &str) -> Result<Option<String>> {
        self.get(name, "a string", |value| value.is_truthy().then(|| value.to_string()))
    }

    pub fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        let is_path = |value: &&Value| value.as_bytes().is_some_and(|bytes| !bytes.is_empty() && !bytes.contains(&0));
        self.get(name, "a path", |value| Some(value).filter(is_path)?.as_path().map(PathBuf::from))
    }

    /// On the host, and absolute.
    pub fn paths(&self, name: &str) -> Result<Option<Vec<PathBuf>>> {
        let path = |item: &Value| item.as_path().filter(|path| path.is_absolute()).map(PathBuf::from);
        self.get(name, "a list of absolute paths", |value| value.items().iter().map(path).collect())
    }

    pub fn integer<T: TryFrom<i64>>(&self, name: &str, wanted: &str) -> Result<Option<T>> {
        self.get(name, wanted, integer)
    }

    pub fn seconds(&self, name: &str) -> Result<Option<Duration>> {
        self.get(name, "a number of seconds, 0 or more", |value| {
            Duration::try_from_secs_f64(value.as_float().filter(|seconds| *seconds < 1e9)?).ok()
        })
    }

    pub fn words(&self, name: &str) -> Result<Option<Vec<String>>> {
        let word = |item: &Value| (item.as_bytes().is_some() || item.as_float().is_some()).then(|| item.to_string());
        self.get(name, "a string or a list of strings", |value| value.items().iter().map(word).collect())
    }

    pub fn exit_codes(&self, name: &str) -> Result<Option<Vec<i32>>> {
        self.get(name, "a whole number or a list of them", |value| value.items().iter().map(integer).collect())
    }

    /// Text, a secret or a file's content.
    pub fn content(&self, name: &str) -> Result<Option<Value>> {
        let is_content = |value: &Value| matches!(value, Value::Text(_) | Value::Secret(_) | Value::Content(_));
        self.get(name, "a string or a secret", |value| is_content(value).then(|| value.clone()))
    }

    /// A table of variables, with its secrets still marked.
    pub fn variables(&self, name: &str) -> Result<Value> {
        let is_table = |value: &Value| value.as_map().is_some() || value.items().is_empty();
        let table =
            self.get(name, "a table such as { NAME = value }", |value| is_table(value).then(|| value.clone()))?;
        let variables = table.iter().filter_map(Value::as_map).flatten().map(|(variable, value)| {
            let is_name = variable.starts_with(|letter: char| !letter.is_ascii_digit())
                && variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match value.resolve().map_err(Error::runtime)? {
                _ if !is_name => Err(Error::runtime(format!(
                    "{}: `{variable}` in `{name}` is not a variable name; write {name} = {{ NAME = value }}",
                    self.owner
                ))),
                value @ (Value::List(_) | Value::Map(_) | Value::Content(_)) => {
                    Err(self.wrong(&format!("{name}.{variable}"), "a string, a secret or a number", &value))
                }
                value => {
                    crate::value::learn_variable(variable, &crate::model::plain_bytes(&value));
                    Ok((variable, value))
                }
            }
        });
        Ok(Value::map(variables.collect::<Result<Vec<_>>>()?))
    }
}

fn find<'a>(known: &[&'a str], name: &[u8]) -> Option<&'a str> {
    known.iter().copied().find(|known| known.as_bytes() == name)
}

fn integer<T: TryFrom<i64>>(value: &Value) -> Option<T> {
    let whole = || value.as_float().filter(|number| number.fract() == 0.0).map(|number| number as i64);
    value.as_int().or_else(whole)?.try_into().ok()
}

/// One table, such as a change or a command, or a list of them.
pub fn listed(owner: &str, value: Option<Table>) -> Result<Vec<Table>> {
    value.iter().try_for_each(crate::lua::lazy::fill)?;
    match value {
        Some(list) if list.raw_get::<mlua::Value>(1)?.is_table() => {
            Fields::of_table(owner, &list, &[], true)?;
            list.sequence_values().collect()
        }
        Some(one) if !one.is_empty() => Ok(vec![one]),
        _ => Ok(Vec::new()),
    }
}

/// `collect` would leave room for more.
pub fn decoded<T>(tables: Vec<Table>, decode: impl Fn(&Table) -> Result<T>) -> Result<Vec<T>> {
    let mut all = Vec::with_capacity(tables.len());
    for table in tables {
        all.push(decode(&table)?);
    }
    Ok(all)
}
