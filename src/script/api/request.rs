//! What a script hands to the engine: the calls that it queued, and the question that it waits on.

use std::sync::Arc;

use mlua::{FromLua, FromLuaMulti, Function, Lua, MultiValue, Result, Table};

use super::{Fact, Selector};
use crate::value::{Map, Value};

/// Each is answered once the calls above it are settled.
pub enum Request {
    /// A result is being read.
    Settle,
    Get(Reading<Fact>),
    /// Other hosts' facts that the script is about to get, one by one.
    ReadAhead(Vec<Reading<Fact>>),
    Refresh(Reading<Selector>),
    Reconnect,
    /// A plan is asked for a yes-or-no that only execution gives.
    Assume {
        source: Arc<str>,
        unknown: Value,
    },
    EndPlan {
        source: Arc<str>,
        why: String,
    },
    Fail(String),
    Owed(String),
    Paid(String),
    Stage {
        name: String,
        options: Value,
        source: Arc<str>,
    },
    EndOfStage,
    Guard {
        terms: Value,
        common: Value,
    },
    EndOfGuard {
        has_succeeded: bool,
    },
    /// Only handlers follow.
    EndOfScript,
    Finish {
        handlers: Vec<String>,
    },
}

pub struct Reading<T> {
    pub host: String,
    pub facts: Vec<T>,
    pub common: Value,
    pub source: Arc<str>,
}

impl Request {
    pub(super) fn parse(lua: &Lua, mut values: MultiValue) -> Result<Self> {
        let kind = String::from_lua(values.pop_front().unwrap_or_default(), lua)?;
        let line = |source: Option<String>| Arc::from(source.unwrap_or_default());
        Ok(match kind.as_str() {
            "settle" => Self::Settle,
            "get" => Self::Get(Reading::parse(lua, values)?),
            "read_ahead" => {
                let (readings, source): (Vec<Table>, _) = FromLuaMulti::from_lua_multi(values, lua)?;
                let source: Arc<str> = line(source);
                let readings = readings.iter().map(|reading| {
                    let (host, facts) = (reading.get("host")?, reading.get("facts")?);
                    Ok(Reading { host, facts, common: Value::Nil, source: source.clone() })
                });
                Self::ReadAhead(readings.collect::<Result<_>>()?)
            }
            "refresh" => Self::Refresh(Reading::parse(lua, values)?),
            "reconnect" => Self::Reconnect,
            "assume" => {
                let (source, unknown) = FromLuaMulti::from_lua_multi(values, lua)?;
                Self::Assume { source: line(source), unknown }
            }
            "end_plan" => {
                let (source, why) = FromLuaMulti::from_lua_multi(values, lua)?;
                Self::EndPlan { source: line(source), why }
            }
            "fail" => Self::Fail(Value::from_lua_multi(values, lua)?.to_string()),
            "owed" => Self::Owed(String::from_lua_multi(values, lua)?),
            "paid" => Self::Paid(String::from_lua_multi(values, lua)?),
            "stage" => {
                let (name, options, source) = FromLuaMulti::from_lua_multi(values, lua)?;
                Self::Stage { name, options, source: line(source) }
            }
            "end_of_stage" => Self::EndOfStage,
            "guard" => {
                let (terms, common): (_, Table) = FromLuaMulti::from_lua_multi(values, lua)?;
                Self::Guard { terms, common: common_data(lua, &common)? }
            }
            "end_of_guard" => Self::EndOfGuard { has_succeeded: bool::from_lua_multi(values, lua)? },
            "end_of_script" => Self::EndOfScript,
            "finish" => Self::Finish { handlers: Vec::from_lua_multi(values, lua)? },
            other => return Err(mlua::Error::runtime(format!("the engine has no request `{other}`"))),
        })
    }
}

impl<T: FromLua> Reading<T> {
    fn parse(lua: &Lua, values: MultiValue) -> Result<Self> {
        let (host, facts, common, source): (_, _, Table, String) = FromLuaMulti::from_lua_multi(values, lua)?;
        Ok(Self { host, facts, common: common_data(lua, &common)?, source: source.into() })
    }
}

/// The common arguments that are plain data.
fn common_data(lua: &Lua, common: &Table) -> Result<Value> {
    let mut data = Map::new();
    common.for_each(|name: String, value: mlua::Value| {
        if !value.is_function() && !matches!(name.as_str(), "_watch" | "_refresh" | "_notify") {
            data.insert(name, Value::from_lua(value, lua)?);
        }
        Ok(())
    })?;
    Ok(data.into())
}

/// An operation's definition with its arguments: a whole call, or one part of it.
#[derive(Clone)]
pub struct Step {
    pub definition: Table,
    pub args: Table,
    /// The arguments without those that `_create_only` names.
    pub lasting: Option<Table>,
}

impl Step {
    pub fn function(&self, name: &str) -> Result<Option<Function>> {
        self.definition.raw_get(name)
    }
}

impl FromLua for Step {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        let step = Table::from_lua(value, lua)?;
        Ok(Self { definition: step.get("definition")?, args: step.get("args")?, lasting: step.get("lasting")? })
    }
}

/// One call of an operation, as the script declared it.
pub struct Call {
    table: Table,
    pub operation: Arc<str>,
    pub label: Arc<str>,
    pub source: Arc<str>,
    /// For `_run_once`, all the lines that lead to it.
    pub callers: Option<Vec<String>>,
    /// Or why `_if` left none.
    pub step: std::result::Result<Step, String>,
    /// The step's arguments, where they are plain data.
    pub args: Value,
    pub common: Value,
    pub changed_if: Option<Function>,
    pub until: Option<Function>,
    pub watch: Vec<Fact>,
    pub refresh: Option<Vec<Selector>>,
    pub notify: Vec<String>,
    pub handler: Option<Arc<str>>,
    pub stage: Option<Arc<str>>,
    pub waits_on: Option<Arc<str>>,
    pub rescued: bool,
}

impl Call {
    pub(super) fn parse(lua: &Lua, table: Table) -> Result<Self> {
        let (scope, common): (Table, Table) = (table.get("scope")?, table.get("common")?);
        let text = |from: &Table, key: &str| -> Result<Option<Arc<str>>> {
            Ok(Some(from.get::<Value>(key)?).filter(Value::is_truthy).map(|text| text.to_string().into()))
        };
        let step = table.get::<Option<Step>>("step")?;
        let handlers = common.get::<Option<Vec<Table>>>("_notify")?.unwrap_or_default();
        Ok(Self {
            operation: text(&table, "operation")?.unwrap_or_default(),
            label: text(&table, "label")?.unwrap_or_default(),
            source: text(&table, "source")?.unwrap_or_default(),
            callers: table.get("callers")?,
            args: step.as_ref().map_or(Ok(Value::Nil), |step| plain_arguments(lua, &step.args))?,
            step: step.ok_or(table.get::<Option<String>>("skipped")?.unwrap_or_default()),
            changed_if: common.get("_changed_if")?,
            until: common.get("_until")?,
            watch: common.get::<Option<_>>("_watch")?.unwrap_or_default(),
            refresh: common.get("_refresh")?,
            notify: handlers.iter().map(|handler| handler.get("name")).collect::<Result<_>>()?,
            common: common_data(lua, &common)?,
            handler: text(&scope, "handler")?,
            stage: text(&scope, "stage")?,
            waits_on: text(&scope, "waits_on")?,
            rescued: scope.get("rescued")?,
            table,
        })
    }

    /// Gives the script's result its fields.
    pub fn settle(&self, outcome: &Value) -> Result<()> {
        self.table.set("outcome", outcome)
    }
}

fn plain_arguments(lua: &Lua, args: &Table) -> Result<Value> {
    let mut plain = Map::new();
    args.for_each(|name: Value, value: mlua::Value| {
        plain.extend(Value::from_lua(value, lua).ok().map(|value| (name.to_string(), value)));
        Ok(())
    })?;
    Ok(plain.into())
}
