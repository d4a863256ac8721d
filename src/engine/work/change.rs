//! One change, as `plan` returned it.

use mlua::{FromLua, Function, Table};

use super::Observation;
use crate::engine::facts::{NoValue, View};
use crate::engine::planned_state::Expected;
use crate::event::{self, ChangeKind};
use crate::script::api::Selector;
use crate::value::Value;

pub struct Change {
    pub shown: event::Change,
    pub reason: Option<String>,
    /// Why only execution can tell whether it is needed.
    pub maybe: Option<String>,
    /// It acts whatever the facts turn out to be.
    pub surely: bool,
    /// An action that counts as a change only if the observation differs afterwards.
    pub watch: bool,
    pub changed_if: Option<Function>,
    pub verify: Option<Function>,
    pub(super) expect: Vec<(Selector, Expected)>,
}

impl Change {
    pub(super) fn parse(view: &View, table: &Table, observed: &Observation) -> Result<Self, NoValue> {
        let lua = &view.script.lua;
        let text = |key| text_field(table, key);
        let mut expect = Vec::new();
        for pair in table.get::<Option<Table>>("expect")?.iter().flat_map(Table::pairs::<mlua::Value, mlua::Value>) {
            let (key, expected) = pair?;
            let facts = if key.is_string() { observed.facts.get(key)? } else { key };
            let expected = match expected {
                mlua::Value::Function(update) => Expected::Function(update),
                value => Expected::Value(Value::from_lua(value, lua)?),
            };
            expect.push((Selector::from_lua(facts, lua)?, expected));
        }
        // A patch to a whole family goes first, so that one to a single fact wins.
        expect.sort_by_key(|(selector, _)| matches!(selector, Selector::One(_)));
        Ok(Self {
            shown: shown_change(table)?,
            reason: text("reason")?,
            maybe: text("maybe")?,
            surely: table.get("surely")?,
            watch: table.get("watch")?,
            changed_if: table.get("changed_if")?,
            verify: table.get("verify")?,
            expect,
        })
    }
}

fn text_field(table: &Table, key: &str) -> mlua::Result<Option<String>> {
    Ok(Some(table.get::<Value>(key)?).filter(Value::is_truthy).map(|text| text.to_string()))
}

pub fn shown_change(table: &Table) -> mlua::Result<event::Change> {
    let action = match text_field(table, "action")?.as_deref() {
        Some("create") => ChangeKind::Create,
        Some("update") => ChangeKind::Update,
        Some("replace") => ChangeKind::Replace,
        Some("delete") => ChangeKind::Delete,
        Some("run") => ChangeKind::Run,
        _ => {
            return Err(mlua::Error::runtime(
                "expected nothing, a change such as change.create { ... }, or a list of them",
            ));
        }
    };
    let (target, before, after) =
        (text_field(table, "target")?.unwrap_or_default(), table.get("before")?, table.get("after")?);
    Ok(event::Change { action, target, before, after, diff: None, hidden: Value::Nil })
}

/// One command or action, or a list of them.
pub fn listed(value: Option<Table>) -> mlua::Result<Vec<Table>> {
    match value {
        Some(list) if list.raw_get::<mlua::Value>(1)?.is_table() => list.sequence_values().collect(),
        Some(one) if !one.is_empty() => Ok(vec![one]),
        _ => Ok(Vec::new()),
    }
}
