//! One change, as `plan` returned it.

use mlua::{Error, FromLua, Lua, Result, Table};

use super::command::command;
use super::fact::selector;
use super::fields::{Fields, decoded, listed};
use super::file_action::file_action;
use super::recheck::recheck;
use crate::event::{Change, ChangeKind};
use crate::model::{ActionSpec, ChangeSpec, ChangeTerms, Expected, Handle, Selector};
use crate::value::Value;

/// Besides `action`, which `change.create` and its like set.
pub const CHANGE_FIELDS: &[&str] = &[
    "target",
    "before",
    "after",
    "reason",
    "run",
    "expect",
    "leaves",
    "stale",
    "maybe",
    "surely",
    "if_undone",
    "watch",
    "changed_if",
    "verify",
    "recheck",
    "precondition",
    "postcondition",
    "login",
];

/// `observed` has the operation's facts by key, for `expect` to name.
pub fn change(lua: &Lua, table: &Table, observed: &Table) -> Result<ChangeSpec> {
    let shown = shown_change(table)?;
    let fields = fields(table)?;
    let action = |table: &Table| match table.contains_key("fs")? {
        true => file_action(table, false).map(Box::new).map(ActionSpec::File),
        false => command(table).map(|command| ActionSpec::Run(Box::new(command))),
    };
    let run = listed("`run`", fields.lua("run", "a command, a file action or a list of them")?)?;
    let leaves = listed("`leaves`", fields.lua("leaves", "a file action or a list of them")?)?;
    let rechecks = listed("`recheck`", fields.lua("recheck", "a table or a list of them")?)?;
    let stale = fields.lua::<mlua::Value>("stale", "facts")?.map(|stale| match stale.as_table() {
        Some(list) if list.metatable().is_none() => {
            Fields::of_table("`stale`", list, &[], true)?;
            list.sequence_values().map(|item| selector(&item?)).collect()
        }
        _ => selector(&stale).map(|one| vec![one]),
    });
    let run = decoded(run, action)?;
    let leaves = decoded(leaves, |table| file_action(table, true))?;
    let terms = ChangeTerms {
        reason: fields.shown("reason")?,
        expect: expectations(lua, fields.lua("expect", "a table")?, observed)?,
        stale: stale.transpose()?,
        maybe: fields.shown("maybe")?,
        surely: fields.is_true("surely")?,
        if_undone: fields.shown("if_undone")?,
        watch: fields.is_true("watch")?,
        changed_if: fields.function("changed_if")?,
        verify: fields.function("verify")?,
        rechecks: rechecks.iter().map(recheck).collect::<Result<_>>()?,
        precondition: condition(&fields, "precondition")?,
        postcondition: condition(&fields, "postcondition")?,
        login: fields.is_true("login")?,
    };
    Ok(ChangeSpec { shown, run, leaves, terms: terms.unless_default() })
}

fn condition(fields: &Fields, name: &str) -> Result<Option<Vec<u8>>> {
    let Some(table) = fields.lua::<Table>(name, "a command")? else { return Ok(None) };
    let spec = command(&table)?;
    if !spec.stdin.is_nil() || !spec.command.env.is_empty() || spec.command.chdir.is_some() || spec.has_unknown_word {
        return Err(Error::runtime(format!("`{name}` is only words or shell text, all of them known")));
    }
    Ok(Some(spec.command.body.script()))
}

fn fields(table: &Table) -> Result<Fields<'_>> {
    Fields::of_table("a change", table, &[CHANGE_FIELDS, &["action"]].concat(), false)
}

fn expectations(lua: &Lua, expect: Option<Table>, observed: &Table) -> Result<Vec<(Selector, Expected)>> {
    let mut expectations = Vec::new();
    for pair in expect.iter().flat_map(Table::pairs::<mlua::Value, mlua::Value>) {
        let (key, expected) = pair?;
        let facts = if key.is_string() { observed.get(&key)? } else { key.clone() };
        if facts.is_nil() {
            return Err(Error::runtime(format!("`expect` has the key `{}`, and `observe` has not", key.to_string()?)));
        }
        let expected = match expected {
            mlua::Value::Function(update) => Expected::Function { update: Handle::new(update), about: None },
            mlua::Value::Table(table) if let mlua::Value::Function(update) = table.raw_get("update")? => {
                let about = Fields::of_table("an `expect` with `update`", &table, &["update", "about"], false)?.get(
                    "about",
                    "a list of names and ids",
                    |about| about.items().iter().all(is_word).then(|| about.clone()),
                )?;
                Expected::Function { update: Handle::new(update), about }
            }
            value => Expected::Value(Value::from_lua(value, lua)?),
        };
        expectations.push((selector(&facts)?, expected));
    }
    expectations.sort_by_key(|(selector, _)| matches!(selector, Selector::One(_)));
    Ok(expectations)
}

fn is_word(value: &Value) -> bool {
    match value {
        Value::Map(fields) => fields.len() == 1 && fields.values().all(|text| text.as_bytes().is_some()),
        other => matches!(other, Value::Text(_) | Value::Int(_) | Value::Unknown(_)),
    }
}

/// The part of a change that people see.
pub fn shown_change(table: &Table) -> Result<Change> {
    let kind = match table.get::<Value>("action")?.as_str() {
        Some("create") => ChangeKind::Create,
        Some("update") => ChangeKind::Update,
        Some("replace") => ChangeKind::Replace,
        Some("delete") => ChangeKind::Delete,
        Some("run") => ChangeKind::Run,
        _ => return Err(Error::runtime("expected nothing, a change such as change.create { ... }, or a list of them")),
    };
    let fields = fields(table)?;
    Ok(Change {
        before: fields.data("before")?,
        after: fields.data("after")?,
        ..Change::new(kind, fields.shown("target")?.unwrap_or_default())
    })
}
