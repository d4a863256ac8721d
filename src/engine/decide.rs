//! The first half of the one rule: observe, then plan. Nothing here touches a host.

use mlua::{FromLua, Table};

use super::facts::{NoValue, View};
use super::task::Task;
use super::work::{ChangeSet, Observation, listed};
use crate::lua::timed;
use crate::script::api::{Fact, Step};
use crate::value::Value;

/// How often `observe` may name further facts, having seen the last.
const MOST_ROUNDS: usize = 16;

pub enum Verdict {
    /// With the reason.
    Right(String),
    Steps(Vec<Step>),
    Act(Box<ChangeSet>),
}

pub struct Decision {
    pub verdict: Result<Verdict, NoValue>,
    /// The `seen` that `plan` was given, if observing succeeded.
    pub seen: Option<Table>,
    pub read: Vec<(Fact, Value)>,
}

pub fn decide(view: &mut View, task: &Task, step: &Step) -> Decision {
    let (mut seen, mut read) = (None, Vec::new());
    let lua = view.script.lua.clone();
    let verdict = timed(&lua, || {
        view.check_shell()?;
        let (facts, values) = observe(view, step, &mut read)?;
        seen = Some(values.clone());
        plan(view, task, step, &values, &Observation { facts: &facts, read: &read })
    });
    Decision { verdict, seen, read }
}

/// Gives the facts by key, and their values by the same keys.
fn observe(view: &mut View, step: &Step, read: &mut Vec<(Fact, Value)>) -> Result<(Table, Table), NoValue> {
    let lua = &view.script.lua;
    let (all_facts, seen) = (lua.create_table()?, lua.create_table()?);
    let Some(observe) = step.function("observe")? else { return Ok((all_facts, seen)) };
    for _ in 0..MOST_ROUNDS {
        let new = lua.create_table()?;
        for pair in observe.call::<Option<Table>>((&step.args, &seen))?.iter().flat_map(Table::pairs) {
            let (key, facts): (mlua::Value, mlua::Value) = pair?;
            if facts != mlua::Value::Boolean(false) && !all_facts.contains_key(&key)? {
                all_facts.raw_set(&key, &facts)?;
                new.raw_set(key, facts)?;
            }
        }
        if new.is_empty() {
            return Ok((all_facts, seen));
        }
        let values = Table::from_lua(view.read_all(mlua::Value::Table(new), read)?, lua)?;
        values.for_each(|key: mlua::Value, value: mlua::Value| seen.raw_set(key, value))?;
    }
    Err(mlua::Error::runtime("`observe` keeps naming new facts").into())
}

fn plan(view: &mut View, task: &Task, step: &Step, seen: &Table, observed: &Observation) -> Result<Verdict, NoValue> {
    let args = match (&step.lasting, step.function("exists")?) {
        (Some(lasting), Some(exists)) if exists.call((&step.args, seen))? => lasting,
        _ => &step.args,
    };
    let steps = step.function("steps")?;
    let planner = steps.clone().map_or_else(|| step.definition.raw_get("plan"), Ok)?;
    let (result, reason): (mlua::Value, Value) = planner.call((args, seen))?;
    let tables = listed(if result == mlua::Value::Boolean(false) {
        None
    } else {
        FromLua::from_lua(result, &view.script.lua)?
    })?;
    if tables.is_empty() {
        Ok(Verdict::Right(if reason.is_nil() { "already right".to_owned() } else { reason.to_string() }))
    } else if steps.is_some() {
        let steps = tables.into_iter().map(|step| Step::from_lua(mlua::Value::Table(step), &view.script.lua));
        Ok(Verdict::Steps(steps.collect::<mlua::Result<_>>()?))
    } else {
        Ok(Verdict::Act(Box::new(ChangeSet::new(view, task, tables, observed)?)))
    }
}
