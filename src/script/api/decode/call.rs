//! A queued call, and its steps.

use std::path::Path;
use std::sync::Arc;

use mlua::{Error, FromLua, Lua, Result, Table};

use super::fields::Fields;
use super::layer::LuaSettings;
use crate::event::HostName;
use crate::model::{Block, Call, Fact, Handle, HandlerId, NoStep, Origin, Step, fingerprint};
use crate::source::Source;
use crate::value::{Map, Packed, Value};

/// Below this, an argument that is not data counts by identity.
const DEEPEST_COMPARED: usize = 4;

/// What is behind a `Step`'s handle.
pub struct LuaStep {
    pub definition: Table,
    pub args: Table,
    /// The arguments without those that `_create_only` names.
    pub lasting: Option<Table>,
    /// Its `owns` counts. A step that its operation returns only now and then would seem to be deleted in between.
    pub may_own: bool,
}

impl FromLua for Source {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        let text = String::from_lua(value, lua)?;
        let parts = text.rsplit_once(':').and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
        let (file, line) = parts.ok_or_else(|| Error::runtime(format!("a source is \"file:line\", not \"{text}\"")))?;
        Ok(Self { file, line })
    }
}

pub fn step(table: &Table, may_own: bool) -> Result<Step> {
    let fields = Fields::of_table("a step", table, &["definition", "args", "lasting"], false);
    let expected =
        || Error::runtime("expected nothing, a step such as step(\"files.put\", { ... }), or a list of them");
    let definition: Table =
        fields.and_then(|fields| fields.lua("definition", "")).ok().flatten().ok_or_else(expected)?;
    let (has_steps, has_results) = (definition.contains_key("steps")?, definition.contains_key("results")?);
    let is_independent = definition.raw_get("independent")?;
    let handle = Handle::new(LuaStep { definition, args: table.get("args")?, lasting: table.get("lasting")?, may_own });
    Ok(Step { handle, has_steps, has_results, is_independent })
}

/// `project` is the folder that paths on the controller are made relative to.
pub fn call(lua: &Lua, table: &Table, owner: &HostName, project: &Path) -> Result<Call> {
    let mut callers: Vec<Source> = table.get("sources")?;
    let source = callers.drain(..1.min(callers.len())).next().unwrap_or_default();
    let step_table: Table = table.get("step")?;
    let (definition, given): (Table, Table) = (step_table.get("definition")?, step_table.get("args")?);
    let step = match table.get::<Option<String>>("no_step")?.as_deref() {
        None => Ok(step(&step_table, true)?),
        Some("not selected") => Err(NoStep::NotSelected),
        Some("skipped") => Err(NoStep::Skipped),
        Some(_) => Err(NoStep::UnknownArguments),
    };
    let blocks = blocks(table.get("block")?)?;
    let is_in_handler = blocks.iter().any(|block| matches!(block, Block::Handler { .. }));
    let (mut args, mut other_args) = (Map::new(), Vec::new());
    given.for_each(|name: Value, value: mlua::Value| {
        let name = name.to_string();
        match Value::from_lua(value.clone(), lua) {
            Ok(value) if is_below(&value, project) && may_be_on_controller(&definition, &name) => {
                args.insert(name, without_folder(&value, project));
            }
            Ok(value) => drop(args.insert(name, value)),
            Err(_) if is_in_handler => other_args.push(format!("{name}={}", identity(lua, value, 0))),
            Err(_) => {}
        }
        Ok(())
    })?;
    other_args.sort();
    let (args, name): (_, Value) = (Value::from(args), table.get("name")?);
    let subject: Arc<str> = table.get::<Value>("subject")?.to_string().into();
    let (operation, LuaSettings(settings)) =
        (Arc::<str>::from(table.get::<String>("operation")?), table.get("settings")?);
    let default_label = if settings.no_log { &operation } else { &subject };
    Ok(Call {
        label: if name.is_nil() { default_label.clone() } else { name.to_string().into() },
        operation,
        subject,
        origin: Origin { index: 0, source },
        callers,
        blocks,
        owner: owner.clone(),
        has_secret: args.holds_secret(),
        may_own: definition.contains_key("owns")?,
        answers: table.get::<Option<usize>>("answers")?.unwrap_or(0),
        args: Packed::new(&args),
        other_args: other_args.join(","),
        settings,
        step,
        waits_on: table.get("waits_on")?,
        is_conditional: table.get("is_conditional")?,
        plan_key: 0,
        run_once_key: [0; 2],
        job_owner: None,
        job_number: 0,
    })
}

/// Each block links to the one around it.
fn blocks(mut innermost: Option<Table>) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    while let Some(block) = innermost {
        let name = || block.get::<Value>("name").map(|name| name.to_string().into());
        blocks.push(match block.get::<String>("kind")?.as_str() {
            "role" => Block::Role(name()?),
            "stage" => Block::Stage(name()?),
            "handler" => {
                let name = block.get::<String>("name")?.into();
                let id = HandlerId { name, declaration: block.get("declaration")? };
                Block::Handler { id, is_only: block.get("is_only")? }
            }
            "try" => match block.get::<Option<String>>("clause")?.as_deref() {
                None => Block::Try { is_rescued: block.get("is_rescued")?, has_always: block.get("has_always")? },
                Some("rescue") => Block::Rescue { has_always: block.get("has_always")? },
                Some(_) => Block::Always,
            },
            "guarded" => Block::Guarded { has_revert: block.get("has_revert")? },
            "owned" => Block::Owned { name: name()?, adopts: block.get("adopts")? },
            "removal" => Block::Removal(name()?),
            _ => Block::With,
        });
        innermost = block.get("outer")?;
    }
    blocks.reverse();
    Ok(blocks)
}

/// Text for a value that is not data. Two functions are the same only if they are one function.
fn identity(lua: &Lua, value: mlua::Value, depth: usize) -> String {
    match (Value::from_lua(value.clone(), lua), Fact::from_lua(value.clone(), lua), value.as_table()) {
        (Ok(data), ..) => fingerprint(&data),
        (_, Ok(Fact::Named(fact)), _) => fact.key.to_string(),
        (_, Ok(fact), _) => fact.to_string(),
        (.., Some(table)) if depth < DEEPEST_COMPARED && crate::lua::lazy::fill(table).is_ok() => {
            let entry = |(key, item)| format!("{}:{}", identity(lua, key, depth + 1), identity(lua, item, depth + 1));
            let mut entries: Vec<_> = table.pairs().flatten().map(entry).collect();
            entries.sort();
            format!("{{{}}}", entries.join(","))
        }
        _ => format!("{:?}", value.to_pointer()),
    }
}

/// A path on the host stays whole, even where the project's folder has the same name.
fn may_be_on_controller(definition: &Table, argument: &str) -> bool {
    let declared = |args: Table| args.get::<Table>(argument)?.get::<String>(1);
    argument == "src" || definition.get("args").and_then(declared).map_or(true, |kind| kind.contains("local_path"))
}

fn is_below(value: &Value, folder: &Path) -> bool {
    value.any(&|part| part.as_path().is_some_and(|path| path.starts_with(folder)))
}

fn without_folder(value: &Value, folder: &Path) -> Value {
    match value {
        Value::Map(map) => Value::map(map.iter().map(|(key, item)| (key, without_folder(item, folder)))),
        Value::List(items) => Value::list(items.iter().map(|item| without_folder(item, folder))),
        other => {
            other.as_path().and_then(|path| path.strip_prefix(folder).ok()).map_or_else(|| other.clone(), Value::path)
        }
    }
}
