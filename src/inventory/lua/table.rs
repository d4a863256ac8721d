//! The table that a Lua inventory returns: groups by name, whose list items are hosts and whose
//! named keys are data.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use mlua::{FromLua, Lua, Table};

use crate::inventory::draft::{ALL, ALL_ID, Draft, GroupId};
use crate::inventory::range;
use crate::text;
use crate::value::{Map, Value};

const EXAMPLE: &str = "return { web = { \"web1.example\" } }";

pub fn read(draft: &mut Draft, lua: &Lua, returned: mlua::Value, source: &str) -> Result<(), String> {
    let mut reader = TableReader { draft, lua, copies: HashMap::new() };
    reader.inventory(returned).map_err(|Mistake { near, why }| match line_of(source, &near) {
        Some(line) => format!("{}:{line}: {why}", draft.label),
        None => format!("{}: {why}", draft.label),
    })
}

/// A table does not know its lines, so a mistake is placed by a name that is written near it.
struct Mistake {
    near: String,
    why: String,
}

fn near(name: &str) -> impl Fn(String) -> Mistake {
    move |why| Mistake { near: name.to_owned(), why }
}

fn line_of(source: &str, name: &str) -> Option<usize> {
    let is_word = |letter: char| letter.is_alphanumeric() || "_.-".contains(letter);
    let holds_name = |line: &str| {
        let mut places = line.match_indices(name).filter_map(|(start, _)| line.split_at_checked(start));
        places.any(|(before, rest)| {
            !before.ends_with(is_word) && !rest.strip_prefix(name).unwrap_or(rest).starts_with(is_word)
        })
    };
    let is_match = |line: &str| !name.is_empty() && !line.trim_start().starts_with("--") && holds_name(line);
    source.lines().position(is_match).map(|place| place + 1)
}

pub fn reason(error: &mlua::Error) -> String {
    match error {
        mlua::Error::RuntimeError(message) => message.clone(),
        other => other.to_string(),
    }
}

/// A table's two halves. A nil among the items, from `flag and "host" or nil`, leaves no gap.
#[derive(Default)]
struct Parts {
    items: BTreeMap<i64, mlua::Value>,
    named: BTreeMap<String, mlua::Value>,
}

fn split(table: &Table) -> Result<Parts, String> {
    let mut parts = Parts::default();
    let sorted = table.for_each(|key: mlua::Value, value| {
        match key {
            mlua::Value::Integer(place) => parts.items.insert(place, value),
            mlua::Value::String(key) => parts.named.insert(key.to_string_lossy(), value),
            other => return Err(mlua::Error::runtime(format!("a key must be text, not a {}", other.type_name()))),
        };
        Ok(())
    });
    sorted.map(|()| parts).map_err(|error| reason(&error))
}

struct TableReader<'a> {
    draft: &'a mut Draft,
    lua: &'a Lua,
    /// By the table's address, so that one that many hosts have is held once.
    copies: HashMap<usize, Value>,
}

impl TableReader<'_> {
    fn inventory(&mut self, returned: mlua::Value) -> Result<(), Mistake> {
        let mistake = |why: &str| near("return")(format!("{why}, as in `{EXAMPLE}`"));
        let table = returned.as_table().ok_or_else(|| mistake("an inventory must return a table of groups"))?;
        let Parts { items, named } = split(table).map_err(near("return"))?;
        if items.is_empty() && named.is_empty() {
            return Err(mistake("this inventory is empty; list a host"));
        }
        let ids = named.keys().map(|name| self.draft.group(name).map_err(near(name))).collect::<Result<Vec<_>, _>>()?;
        items.into_values().try_for_each(|entry| self.entry(ALL_ID, entry))?;
        ids.into_iter().zip(named).try_for_each(|(group, (name, value))| self.group(group, &name, &value))
    }

    fn group(&mut self, group: GroupId, name: &str, value: &mlua::Value) -> Result<(), Mistake> {
        let Some(table) = value.as_table() else {
            let advice = format!("write `{name} = {{ \"host\" }}`, or put data for every host in `all = {{ ... }}`");
            return Err(near(name)(format!("the group `{name}` must be a table; {advice}")));
        };
        let Parts { items, mut named } = split(table).map_err(near(name))?;
        if name != ALL && items.is_empty() && named.contains_key("hosts") && !named.contains_key("children") {
            return Err(near(name)(format!("a group lists its hosts directly: `{name} = {{ \"host1\", \"host2\" }}`")));
        }
        if let Some(children) = named.remove("children") {
            self.children(group, name, children)?;
        }
        self.draft.groups[group].data = self.data(named).map_err(near(name))?;
        items.into_values().try_for_each(|entry| self.entry(group, entry))
    }

    fn children(&mut self, parent: GroupId, name: &str, children: mlua::Value) -> Result<(), Mistake> {
        let malformed = || near(name)(format!("`children` of `{name}` must list group names, as in {{ \"web\" }}"));
        for child in Value::from_lua(children, self.lua).map_err(|_| malformed())?.items() {
            let child = child.as_str().ok_or_else(malformed)?;
            let unknown = || {
                let suggestion = text::suggestion(child, self.draft.groups.iter().map(|group| &*group.name));
                format!("`{name}` has the child `{}`, which is not a group{suggestion}", child.escape_debug())
            };
            let id = self.draft.find_group(child).ok_or_else(unknown).map_err(near(child))?;
            self.draft.add_child(parent, id).map_err(near(name))?;
        }
        Ok(())
    }

    fn entry(&mut self, group: GroupId, entry: mlua::Value) -> Result<(), Mistake> {
        let group_name = self.draft.groups[group].name.clone();
        let misshapen = |found: &str| {
            let expected = "a host is \"name\" or { \"name\", key = value }";
            near(&group_name)(format!("the group `{group_name}` lists {found}; {expected}"))
        };
        let (pattern, data) = match &entry {
            mlua::Value::String(name) => (name.to_string_lossy(), Map::new()),
            mlua::Value::Table(table) => {
                let Parts { items, named } = split(table).map_err(near(&group_name))?;
                let name = match Vec::from_iter(items.into_values()).as_slice() {
                    [mlua::Value::String(name)] => name.to_string_lossy(),
                    [] | [_] => return Err(misshapen("a table with no name")),
                    _ => return Err(misshapen("a table with several names")),
                };
                let mut data = crate::lua::guarded_entries(table);
                data.extend(self.data(named).map_err(near(&name))?);
                (name, data)
            }
            other => return Err(misshapen(&format!("a value of type {}", other.type_name()))),
        };
        self.hosts(group, pattern.trim(), &Arc::new(data)).map_err(near(pattern.trim()))
    }

    fn hosts(&mut self, group: GroupId, pattern: &str, data: &Arc<Map>) -> Result<(), String> {
        for name in range::expand(pattern)? {
            let earlier = self.draft.find_host(&name).map(|host| &self.draft.hosts[host].data);
            let differs = |(key, value): &(&String, &Value)| {
                earlier.and_then(|data| data.get(*key)).is_some_and(|old| old != *value)
            };
            if let Some((key, _)) = data.iter().find(differs) {
                return Err(format!("`{name}` is listed twice with different values for `{key}`; keep one"));
            }
            self.draft.add_host(group, &name, data)?;
        }
        Ok(())
    }

    fn copy(&mut self, value: mlua::Value) -> mlua::Result<Value> {
        let Some(address) = value.as_table().map(|table| table.to_pointer().addr()) else {
            return Value::from_lua(value, self.lua);
        };
        if let Some(known) = self.copies.get(&address) {
            return Ok(known.clone());
        }
        Value::from_lua(value, self.lua).inspect(|copy| drop(self.copies.insert(address, copy.clone())))
    }

    fn data(&mut self, named: BTreeMap<String, mlua::Value>) -> Result<Map, String> {
        let entry = |(key, value): (String, mlua::Value)| match self.copy(value) {
            Ok(value) => Ok((key, value)),
            Err(error) => Err(format!("`{}`: {}", key.escape_debug(), reason(&error))),
        };
        named.into_iter().map(entry).collect()
    }
}
