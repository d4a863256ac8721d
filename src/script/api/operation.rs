//! The calls to an operation's functions: `observe`, `plan` and the others.

use std::path::PathBuf;

use mlua::{FromLua, Function, Table};

use super::callback::{invoke, target};
use super::catalog::Folder;
use super::decode::{self, LuaStep, decoded, listed};
use super::fact::{Reader, read_all};
use super::script::Script;
use crate::event::Change;
use crate::lua::stack::definition_of;
use crate::memory;
use crate::model::{ALREADY_RIGHT, ChangeSpec, Declared, Fact, Finding, Handle, NoValue, RecheckSpec, Step, Verdict};
use crate::value::Value;

/// How often `observe` may name further facts, having seen the last.
const MOST_ROUNDS: usize = 16;
/// Of a change's actions, or of the entries that a folder is compared with.
const MANY_FILES: usize = 5000;

/// What a step has seen of a host.
#[derive(Clone)]
pub struct Observation {
    step: Handle,
    /// The facts by key, and their values by the same keys.
    facts: Table,
    seen: Table,
}

impl Script {
    /// Lua would not collect them before the engine has made its own of each.
    fn free_tables_of_tree(&self) -> mlua::Result<()> {
        memory::keep_none_spare();
        self.lua.gc_collect()
    }

    /// The file on the host and the one on the controller, by the operation's `fetches`.
    pub fn fetches(&self, step: &Step) -> Result<Option<(PathBuf, PathBuf)>, NoValue> {
        let LuaStep { definition, args, .. } = target(&step.handle)?;
        let Some(fetches) = definition.raw_get::<Option<Function>>("fetches")? else { return Ok(None) };
        let (path, to): (Value, Value) = invoke(&self.lua, &fetches, args)?;
        Ok(path.as_path().map(Into::into).zip(to.as_path().map(Into::into)))
    }

    /// Reads the facts that the operation's `read_ahead` names, only so that they are asked for.
    pub fn read_ahead(&self, step: &Step, read: Reader) -> Result<(), NoValue> {
        let LuaStep { definition, args, .. } = target(&step.handle)?;
        let Some(likely) = definition.raw_get::<Option<Function>>("read_ahead")? else { return Ok(()) };
        read_all(self, invoke(&self.lua, &likely, args)?, read).map(drop)
    }

    /// Calls the `check` of a change's `recheck`.
    pub fn recheck(&self, check: &Handle, [now, first, later]: [Value; 3]) -> Result<Finding, NoValue> {
        Ok(decode::finding(&invoke(&self.lua, target(check)?, (now, first, later))?)?)
    }
}

impl Observation {
    pub fn new(script: &Script, step: &Step, read: Reader) -> Result<Self, NoValue> {
        let (lua, LuaStep { definition, args, .. }) = (&script.lua, target(&step.handle)?);
        let observation = Self { step: step.handle.clone(), facts: lua.create_table()?, seen: lua.create_table()? };
        let Some(observe) = definition.raw_get::<Option<Function>>("observe")? else { return Ok(observation) };
        for _ in 0..MOST_ROUNDS {
            let new = lua.create_table()?;
            for pair in invoke::<Option<Table>>(lua, &observe, (args, &observation.seen))?.iter().flat_map(Table::pairs)
            {
                let (key, facts): (mlua::Value, mlua::Value) = pair?;
                if facts != mlua::Value::Boolean(false) && !observation.facts.contains_key(&key)? {
                    observation.facts.raw_set(&key, &facts)?;
                    new.raw_set(key, facts)?;
                }
            }
            if new.is_empty() {
                return Ok(observation);
            }
            let read = &mut |fact: &Fact| {
                if matches!(fact, Fact::File(query) if query.like.as_ref().is_some_and(|like| like.len() > MANY_FILES))
                {
                    script.free_tables_of_tree()?;
                }
                read(fact)
            };
            let values = Table::from_lua(read_all(script, mlua::Value::Table(new), read)?, lua)?;
            values.for_each(|key: mlua::Value, value: mlua::Value| observation.seen.raw_set(key, value))?;
        }
        Err(NoValue::script("`observe` keeps naming new facts"))
    }

    /// Without those that `_create_only` leaves to others, if the thing exists.
    fn arguments_in_force(&self, script: &Script) -> Result<&Table, NoValue> {
        let LuaStep { definition, args, lasting, .. } = target(&self.step)?;
        Ok(match (lasting, definition.raw_get::<Option<Function>>("exists")?) {
            (Some(lasting), Some(exists)) if invoke(&script.lua, &exists, (args, &self.seen))? => lasting,
            _ => args,
        })
    }

    pub fn plan(&self, script: &Script) -> Result<Verdict<Vec<ChangeSpec>>, NoValue> {
        let (lua, LuaStep { definition, may_own, .. }) = (&script.lua, target(&self.step)?);
        let args = self.arguments_in_force(script)?;
        let steps_own = *may_own && definition.raw_get::<mlua::Value>("owns")?.is_string();
        let steps = definition.raw_get::<Option<Function>>("steps")?;
        let planner = steps.clone().map_or_else(|| definition.raw_get("plan"), Ok)?;
        let (returned, reason): (mlua::Value, mlua::Value) = invoke(lua, &planner, (args, &self.seen))?;
        let decode = || {
            if reason.is_table() {
                return Err(mlua::Error::runtime("several changes or steps go in one list: return { first, second }"));
            }
            let reason = Value::from_lua(reason, lua)?;
            let returned = Some(returned).filter(|value| !matches!(value, mlua::Nil | mlua::Value::Boolean(false)));
            let tables =
                listed("the list that it returns", returned.map(|table| Table::from_lua(table, lua)).transpose()?)?;
            Ok(if tables.is_empty() {
                Verdict::Right(if reason.is_nil() { ALREADY_RIGHT.to_owned() } else { reason.to_string() })
            } else if steps.is_some() {
                Verdict::Steps(tables.iter().map(|table| decode::step(table, steps_own)).collect::<mlua::Result<_>>()?)
            } else {
                let changes = decoded(tables, |table| decode::change(lua, table, &self.facts))?;
                if changes.iter().map(|change| change.run.len() + change.leaves.len()).sum::<usize>() > MANY_FILES {
                    script.free_tables_of_tree()?;
                }
                Verdict::Act(changes)
            })
        };
        // The function has returned by now, so the stack no longer says whose mistake it is.
        decode().map_err(|error: mlua::Error| match definition_of(&planner) {
            Some(source) => NoValue::script(format!("{source}: {}", crate::lua::errors::message(&error))),
            None => error.into(),
        })
    }

    /// Runs a change's `verify`.
    pub fn verify(&self, script: &Script, verify: &Handle, out: &Value) -> Result<(), NoValue> {
        invoke(&script.lua, target(verify)?, (&self.seen, out))
    }

    /// What the operation's `compare` makes of this observation and a later one, if it has one.
    pub fn compare(&self, script: &Script, after: &Self) -> Result<Option<Vec<Change>>, NoValue> {
        let LuaStep { definition, args, .. } = target(&self.step)?;
        let Some(compare) = definition.raw_get::<Option<Function>>("compare")? else { return Ok(None) };
        let Some(changes) = invoke(&script.lua, &compare, (args, &self.seen, &after.seen))? else { return Ok(None) };
        let changes = listed("the list that `compare` returns", Some(changes))?;
        Ok(Some(changes.iter().map(decode::shown_change).collect::<mlua::Result<_>>()?))
    }

    /// What the operation's `remember` wants in its memo, if anything.
    pub fn remember(&self, script: &Script, before: Option<&Self>) -> Result<Option<serde_json::Value>, NoValue> {
        let LuaStep { definition, args, .. } = target(&self.step)?;
        let Some(remember) = definition.raw_get::<Option<Function>>("remember")? else { return Ok(None) };
        let value: Value = invoke(&script.lua, &remember, (args, &self.seen, before.map(|before| &before.seen)))?;
        if value.holds_secret() {
            return Err(NoValue::script("`remember` cannot return a secret"));
        }
        value.is_truthy().then(|| crate::lua::helpers::json::to_json(&value).map_err(NoValue::script)).transpose()
    }

    /// What the operation's `owns` names. Unless that `is_stored`, only which things they are.
    pub fn owns(&self, script: &Script, is_stored: bool) -> Result<Vec<Declared>, NoValue> {
        let LuaStep { definition, may_own, .. } = target(&self.step)?;
        let (mlua::Value::Function(owns), true) = (definition.raw_get("owns")?, may_own) else { return Ok(Vec::new()) };
        let returned: mlua::Value = invoke(&script.lua, &owns, (self.arguments_in_force(script)?, &self.seen))?;
        let tables = listed("the list that `owns` returns", returned.as_table().cloned())?;
        let declared =
            tables.iter().map(|table| decode::resource(table, is_stored)).collect::<mlua::Result<Vec<_>>>()?;
        match declared.iter().find(|it| !script.project.catalog.has(Folder::Owned, &it.kind)) {
            Some(Declared { kind, .. }) => {
                let file = kind.replace('.', "/");
                Err(NoValue::script(format!(
                    "`owns` names the kind `{kind}`, but there is no owned/{file}.lua to remove it"
                )))
            }
            None => Ok(declared),
        }
    }

    pub fn has_recheck(&self) -> bool {
        target::<LuaStep>(&self.step).is_ok_and(|step| step.definition.raw_get::<Function>("recheck").is_ok())
    }

    /// The check that the operation's `recheck` asks for after the `earlier` calls, if any.
    pub fn recheck(&self, script: &Script, earlier: Value) -> Result<Option<RecheckSpec>, NoValue> {
        let LuaStep { definition, args, .. } = target(&self.step)?;
        let recheck = definition.raw_get::<Function>("recheck")?;
        let returned: mlua::Value = invoke(&script.lua, &recheck, (args, &self.seen, earlier))?;
        let returned = Some(returned).filter(|value| !matches!(value, mlua::Nil | mlua::Value::Boolean(false)));
        Ok(returned.map(|table| decode::recheck(&Table::from_lua(table, &script.lua)?)).transpose()?)
    }

    /// The fields that the operation adds to its result.
    pub fn results(&self, script: &Script, out: &Value) -> Result<Value, NoValue> {
        let LuaStep { definition, args, .. } = target(&self.step)?;
        let results = definition.raw_get::<Table>("results")?;
        let fields = results.pairs::<String, Function>().map(|pair| {
            let (name, field) = pair?;
            Ok((name, invoke(&script.lua, &field, (args, &self.seen, out))?))
        });
        Ok(Value::map(fields.collect::<Result<Vec<_>, NoValue>>()?))
    }
}
