//! `version`: version numbers in the order that people mean.

use std::cmp::Ordering;

use mlua::{Error, FromLua, Lua, MetaMethod, Result, Table, UserData, UserDataFields, UserDataMethods};

use super::define;

const BEFORE_RELEASE: [&str; 5] = ["dev", "alpha", "beta", "pre", "rc"];

#[derive(Clone)]
pub struct Version {
    text: String,
    epoch: u128,
    numbers: Vec<u128>,
    suffix: Vec<VersionPart>,
}

/// In ascending order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum VersionPart {
    Tilde,
    BeforeRelease(usize),
    End,
    Word(String),
    Number(u128),
}

/// For the `version` test of templates. `None` if there is no such operator.
pub fn satisfies(order: Ordering, operator: &str) -> Option<bool> {
    Some(match operator {
        "<" | "lt" => order.is_lt(),
        "<=" | "le" => order.is_le(),
        ">" | "gt" => order.is_gt(),
        ">=" | "ge" => order.is_ge(),
        "==" | "=" | "eq" => order.is_eq(),
        "!=" | "<>" | "ne" => order.is_ne(),
        _ => return None,
    })
}

impl Version {
    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let bare = text.trim().trim_start_matches(['v', 'V']);
        if !bare.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(format!("`{text}` is not a version, which starts with a number, as in \"1.24.0\""));
        }
        let with_epoch = bare.split_once(':').and_then(|(epoch, rest)| Some((epoch.parse().ok()?, rest)));
        let (epoch, rest) = with_epoch.unwrap_or((0, bare));
        let end = rest.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(rest.len());
        let (numbers, suffix) = rest.split_at(end);
        let numbers = numbers.split_terminator('.').map(|digits| digits.parse().unwrap_or(0)).collect();
        Ok(Self { text: text.to_owned(), epoch, numbers, suffix: parts(suffix) })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let width = self.numbers.len().max(other.numbers.len());
        let numbers = |version: &Self| (0..width).map(|place| version.number(place)).collect::<Vec<_>>();
        (self.epoch, numbers(self), &self.suffix).cmp(&(other.epoch, numbers(other), &other.suffix))
    }

    fn number(&self, place: usize) -> u128 {
        self.numbers.get(place).copied().unwrap_or(0)
    }
}

fn parts(suffix: &str) -> Vec<VersionPart> {
    let alike = |a: &u8, b: &u8| {
        (a.is_ascii_digit() && b.is_ascii_digit()) || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    };
    let parts = suffix.as_bytes().chunk_by(alike).filter_map(|chunk| {
        let chunk = String::from_utf8_lossy(chunk).to_lowercase();
        match (chunk.parse(), BEFORE_RELEASE.iter().position(|word| *word == chunk)) {
            (Ok(number), _) => Some(VersionPart::Number(number)),
            (_, Some(rank)) => Some(VersionPart::BeforeRelease(rank)),
            _ if chunk == "~" => Some(VersionPart::Tilde),
            _ => chunk.starts_with(|first: char| first.is_ascii_alphanumeric()).then_some(VersionPart::Word(chunk)),
        }
    });
    parts.chain([VersionPart::End]).collect()
}

impl FromLua for Version {
    fn from_lua(value: mlua::Value, _: &Lua) -> Result<Self> {
        match value {
            mlua::Value::UserData(data) if data.is::<Self>() => Ok(data.borrow::<Self>()?.clone()),
            mlua::Value::String(_) | mlua::Value::Integer(_) => {
                Self::parse(&value.to_string()?).map_err(Error::runtime)
            }
            mlua::Value::Number(_) => Err(Error::runtime("write a version in quotes: as a number, 1.10 is 1.1")),
            other => Err(Error::runtime(format!("a version is text such as \"1.24.0\", not {}", other.type_name()))),
        }
    }
}

impl UserData for Version {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        for (place, name) in ["major", "minor", "patch"].into_iter().enumerate() {
            fields.add_field_method_get(name, move |_, version| Ok(version.number(place)));
        }
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Eq, |_, (a, b): (Self, Self)| Ok(a.compare(&b).is_eq()));
        methods.add_meta_function(MetaMethod::Lt, |_, (a, b): (Self, Self)| Ok(a.compare(&b).is_lt()));
        methods.add_meta_function(MetaMethod::Le, |_, (a, b): (Self, Self)| Ok(a.compare(&b).is_le()));
        methods.add_meta_method(MetaMethod::ToString, |_, version, ()| Ok(version.text.clone()));
    }
}

pub fn build(lua: &Lua) -> Result<Table> {
    let (table, metatable) = (lua.create_table()?, lua.create_table()?);
    define(lua, &table, "compare", |_, (a, b): (Version, Version)| Ok(a.compare(&b) as i8))?;
    define(lua, &metatable, "__call", |_, (_, version): (Table, Version)| Ok(version))?;
    table.set_metatable(Some(metatable))?;
    Ok(table)
}
