//! A fact's definition, and the calls to its functions.

use std::path::PathBuf;

use mlua::{
    FromLua, Function, IntoLua, IntoLuaMulti, MetaMethod, MultiValue, Table, UserData, UserDataMethods, Variadic,
};

use super::callback::invoke;
use super::decode::{self, Fields};
use super::script::Script;
use crate::lua::Listing;
use crate::model::{CommandSpec, Fact, Handle, NamedFact, NoValue, output_value};
use crate::shell::Output;
use crate::value::Value;

/// Gives one fact's value, as the engine has it.
pub type Reader<'a> = &'a mut dyn FnMut(&Fact) -> Result<Value, NoValue>;

impl UserData for Fact {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, fact, ()| Ok(fact.to_string()));
        methods.add_meta_method(MetaMethod::Index, |_, fact, _: mlua::Value| -> mlua::Result<()> {
            Err(mlua::Error::runtime(format!("{fact} only names a fact; read it with host:get(facts.{fact})")))
        });
    }
}

/// Each field is the one of that name in `fact { ... }`.
pub struct FactDefinition {
    pub requires: Vec<String>,
    pub foresee: Option<Handle>,
    pub foresee_about: Option<Handle>,
    pub success_codes: Vec<i32>,
    pub batch: bool,
    pub stable: bool,
    pub volatile: bool,
    pub fickle: bool,
    pub per_user: bool,
    pub private: bool,
    pub costly: bool,
    large: bool,
    command: Option<Function>,
    preview: Option<Function>,
    from: Option<Function>,
    parse: Function,
    paths: mlua::Value,
}

impl FactDefinition {
    pub(super) fn new(table: &Table) -> mlua::Result<Self> {
        let fields = Fields::of_checked("fact", table);
        if !table.raw_get::<mlua::Value>("paths")?.is_function() {
            fields.get("paths", "a path, a list of them or a function", |paths| {
                paths.items().iter().all(|path| path.as_path().is_some()).then_some(())
            })?;
        }
        Ok(Self {
            requires: fields.words("requires")?.unwrap_or_default(),
            foresee: fields.function("foresee")?,
            foresee_about: fields.function("foresee_about")?,
            success_codes: fields.exit_codes("success_codes")?.unwrap_or_else(|| vec![0]),
            batch: fields.is_true("batch")?,
            stable: fields.is_true("stable")?,
            volatile: fields.is_true("volatile")?,
            fickle: fields.is_true("fickle")?,
            per_user: fields.is_true("per_user")?,
            private: fields.is_true("private")?,
            costly: fields.is_true("costly")?,
            large: fields.is_true("large")?,
            command: table.raw_get("command")?,
            preview: table.raw_get("preview")?,
            from: table.raw_get("from")?,
            parse: table.raw_get("parse")?,
            paths: table.raw_get("paths")?,
        })
    }

    pub fn is_derived(&self) -> bool {
        self.from.is_some()
    }

    pub fn has_preview(&self) -> bool {
        self.preview.is_some()
    }

    /// The files and folders that the fact's command reads.
    pub fn paths(&self, script: &Script, fact: &NamedFact) -> Result<Vec<PathBuf>, NoValue> {
        let paths = match &self.paths {
            mlua::Value::Function(paths) => invoke(&script.lua, paths, arguments(fact))?,
            paths => Value::from_lua(paths.clone(), &script.lua)?,
        };
        Ok(paths.items().iter().filter_map(Value::as_path).map(PathBuf::from).collect())
    }

    /// The one command for `facts`, of which there are several only for a `batch`.
    pub fn command(&self, script: &Script, facts: &[&NamedFact], is_preview: bool) -> Result<CommandSpec, NoValue> {
        let make = if is_preview { &self.preview } else { &self.command };
        let make = make.as_ref().ok_or_else(|| NoValue::script("this fact has no command"))?;
        Ok(decode::command(&invoke(&script.lua, make, self.batch_arguments(script, facts)?)?)?)
    }

    /// A value for each of `facts`, from their command's output.
    pub fn parse(&self, script: &Script, facts: &[&NamedFact], output: &Output) -> Result<Vec<Value>, NoValue> {
        let value: Value =
            invoke(&script.lua, &self.parse, (output_value(output), self.batch_arguments(script, facts)?))?;
        Ok(if self.batch { value.items().to_vec() } else { vec![or_absent(value)] })
    }

    /// The value of a fact that is made from others.
    pub fn derive(&self, script: &Script, fact: &NamedFact, read: Reader) -> Result<Value, NoValue> {
        let mut inputs = Vec::new();
        let sources =
            self.sources(script, fact, &mut |source| read(source).inspect(|value| inputs.push(value.clone())))?;
        let parse = || invoke(&script.lua, &self.parse, (sources, arguments(fact))).map(or_absent);
        if self.large { script.large_facts.derived.get_or_make(&fact.key, Value::list(inputs), parse) } else { parse() }
    }

    /// Reads each fact that this one is made from.
    pub fn read_sources(&self, script: &Script, fact: &NamedFact, read: Reader) -> Result<(), NoValue> {
        self.sources(script, fact, read).map(drop)
    }

    fn sources(&self, script: &Script, fact: &NamedFact, read: Reader) -> Result<mlua::Value, NoValue> {
        let Some(from) = &self.from else { return Ok(mlua::Nil) };
        read_all(script, invoke(&script.lua, from, arguments(fact))?, read)
    }

    fn batch_arguments(&self, script: &Script, facts: &[&NamedFact]) -> mlua::Result<MultiValue> {
        match facts {
            [only] if !self.batch => arguments(only).into_lua_multi(&script.lua),
            _ => Value::list(facts.iter().map(|fact| Value::list(fact.args.clone()))).into_lua_multi(&script.lua),
        }
    }
}

fn arguments(fact: &NamedFact) -> Variadic<Value> {
    fact.args.iter().cloned().collect()
}

fn or_absent(value: Value) -> Value {
    if value.is_nil() { false.into() } else { value }
}

/// Reads a fact, or a table of them, into the same shape. It goes on past one with no value, so that the rest are asked for too.
pub(super) fn read_all(script: &Script, facts: mlua::Value, read: Reader) -> Result<mlua::Value, NoValue> {
    let lua = &script.lua;
    let Some(table) = facts.as_table().filter(|table| table.metatable().is_none()) else {
        let fact = Fact::from_lua(facts, lua)?;
        return Ok(match (read(&fact)?, &fact) {
            (value, Fact::Named(named)) if script.definition(&named.name)?.large => {
                script.large_facts.table(lua, &named.key, &value)?
            }
            (value, Fact::Named(_)) => Listing(value).into_lua(lua)?,
            (value, _) => value.into_lua(lua)?,
        });
    };
    let (values, mut failures) = (lua.create_table()?, Vec::new());
    for pair in table.pairs::<mlua::Value, mlua::Value>() {
        let (key, facts) = pair?;
        match read_all(script, facts, read) {
            Ok(value) => values.raw_set(key, value)?,
            Err(why) => failures.push(why),
        }
    }
    // The same one whatever the table's order, and the gravest.
    let gravity = |why: &NoValue| {
        (
            matches!(why, NoValue::Pending),
            matches!(why, NoValue::Script(_) | NoValue::Unreadable(_)),
            format!("{why:?}"),
        )
    };
    failures.into_iter().max_by_key(gravity).map_or(Ok(mlua::Value::Table(values)), Err)
}
