//! The Rust functions behind the Lua half of the API.

use std::path::PathBuf;
use std::sync::Arc;

use mlua::{AnyUserData, Error, FromLua, Lua, Result, Table, UserData, UserDataFields, UserDataMethods, Variadic};

use super::callback::Refusal;
use super::catalog::{Catalog, Folder};
use super::decode::{self, CHANGE_FIELDS, Fields, LuaSettings};
use super::mode::ScriptMode;
use super::project::Project;
use crate::event::Event;
use crate::lua::lazy::{self, lazy_table};
use crate::lua::stack::definition_of;
use crate::lua::state::on_behalf_of;
use crate::lua::{caller, callers, guarded_entry};
use crate::model::{Answers, Fact, ResultFields};
use crate::script::ansible;
use crate::script::template::{self, FactRead, Facts, Rendered, Scope};
use crate::shell::Identity;
use crate::template::{JinjaHeader, TemplateSource};
use crate::value::{Author, Content, Secret, Unknown, Value, redact_by};
use crate::{shell, text};

/// A call in a deep recursion keeps only the nearest of the lines that lead to it.
const MOST_CALLERS: usize = 32;

impl FromLua for Folder {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        let name = String::from_lua(value, lua)?;
        Ok(Self::ALL.into_iter().find(|folder| folder.name() == name).unwrap_or(Self::Operations))
    }
}

impl UserData for LuaSettings {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("on", |_, this| Ok(this.0.on.clone()));
        fields.add_field_method_get("dry_run", |_, this| Ok(this.0.dry_run));
        fields.add_field_method_get("no_log", |_, this| Ok(this.0.no_log));
        fields.add_field_method_get("tags", |_, this| Ok(this.0.tags.clone()));
        fields.add_field_method_get("method", |_, this| {
            Ok(match this.0.context.identity {
                Identity::Login => None,
                Identity::Sudo { .. } => Some("sudo"),
                Identity::Doas { .. } => Some("doas"),
                Identity::Su { .. } => Some("su"),
            })
        });
        fields.add_field_method_get("create_only", |_, this| Ok(this.0.create_only.clone()));
        fields.add_field_method_get("notified", |lua, this| {
            lua.create_sequence_from(this.0.notify.iter().map(|id| &*id.name))
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("with", |_, this, (owner, common): (String, Table)| {
            Ok(Self(Arc::new(this.0.with(decode::layer(&owner, &common)?))))
        });
        methods.add_method("without_notify", |_, this, ()| Ok(Self(Arc::new(this.0.without_notify()))));
    }
}

pub fn table(lua: &Lua, project: &Arc<Project>, mode: &ScriptMode, settings: LuaSettings) -> Result<Table> {
    let native = lua.create_table()?;
    native.set("folder", project.controller.folder())?;
    let definition = |_: &Lua, function: mlua::Function| Ok(definition_of(&function).map(|source| source.to_string()));
    native.set("definition_of", lua.create_function(definition)?)?;
    native.set("coroutine", lua.named_registry_value::<Table>("deploy.coroutine")?)?;
    native.set("lazy", lazy::functions(lua)?)?;
    native.set("host_name", &*mode.host.name)?;
    native.set("planning", mode.planning)?;
    native.set("host_settings", settings)?;
    native.set("helper_names", crate::lua::HELPER_NAMES)?;
    native.set("skipped_result", ResultFields::skipped().to_value())?;
    native.set("result_fields", ResultFields::skipped().common().map(|(name, _)| name))?;
    let shared = project.clone();
    let is_selected =
        move |_: &Lua, (settings, is_needed): (LuaSettings, bool)| Ok(shared.tags.select(&settings.0.tags, is_needed));
    native.set("only_handlers", project.tags.only_handlers)?;
    native.set("is_selected", lua.create_function(is_selected)?)?;
    let (shared, host) = (project.clone(), mode.host.name.clone());
    native.set("ansible", lua.create_function(move |lua, ()| ansible::table(lua, &shared, &host))?)?;
    add_field_checks(lua, &native)?;
    add_values(lua, &native)?;
    add_answers(lua, &native)?;
    add_messages(lua, &native, mode)?;
    add_catalog(lua, &native, project)?;
    add_inventory(lua, &native, project, mode)?;
    add_templates(lua, &native, project, mode)?;
    Ok(native)
}

/// The decoder would refuse these too, but only once the line that made the table is no longer known.
fn add_field_checks(lua: &Lua, native: &Table) -> Result<()> {
    fn check(owner: &str, fields: &mlua::Value, known: &[&str], has_items: bool) -> Result<()> {
        let table = fields.as_table().ok_or_else(|| Error::runtime(format!("{owner} takes one table")))?;
        Fields::of_table(owner, table, known, has_items).map(drop)
    }
    let any = |_: &Lua, (owner, fields, known): (String, mlua::Value, Vec<String>)| {
        check(&owner, &fields, &known.iter().map(String::as_str).collect::<Vec<_>>(), false)
    };
    native.set("check_fields", lua.create_function(any)?)?;
    let change = |_: &Lua, (kind, fields): (String, mlua::Value)| {
        check(&format!("change.{kind}"), &fields, CHANGE_FIELDS, false)
    };
    native.set("check_change_fields", lua.create_function(change)?)?;
    let file_action = |_: &Lua, (verb, fields): (String, mlua::Value)| {
        check(&format!("fs.{verb}"), &fields, &decode::file_action_fields(&verb)?, false)
    };
    native.set("check_file_action_fields", lua.create_function(file_action)?)?;
    let arguments = |_: &Lua, specs: Option<Table>| {
        let specs = specs.iter().flat_map(Table::pairs::<Value, mlua::Value>).flatten();
        specs.filter(|(_, spec)| spec.is_table()).try_for_each(|(name, spec)| {
            check(&format!("the argument `{name}`"), &spec, &["name", "required", "default", "choices", "doc"], true)
        })
    };
    native.set("check_argument_fields", lua.create_function(arguments)?)
}

fn add_values(lua: &Lua, native: &Table) -> Result<()> {
    let kind = |_: &Lua, data: mlua::Value| {
        let is = |test: fn(&AnyUserData) -> bool| data.as_userdata().is_some_and(test);
        let kinds = [
            ("fact", is(AnyUserData::is::<Fact>)),
            ("secret", is(AnyUserData::is::<Secret>)),
            ("content", is(AnyUserData::is::<Content>)),
            ("unknown", is(AnyUserData::is::<Unknown>)),
        ];
        Ok(kinds.into_iter().find(|(_, matches)| *matches).map_or("userdata", |(kind, _)| kind))
    };
    native.set("kind", lua.create_function(kind)?)?;
    native.set("unknown", lua.create_function(|_, ()| Ok(Unknown::fresh()))?)?;
    let quote = |lua: &Lua, word: mlua::LuaString| lua.create_string(shell::quote(&word.as_bytes()));
    native.set("quote", lua.create_function(crate::lua::helpers::derived::deriving(quote))?)?;
    let content = |_: &Lua, value: Value| value.to_content().ok_or_else(|| Error::runtime("content must be text"));
    native.set("content", lua.create_function(content)?)?;
    native.set("split_lines", lua.create_function(crate::lua::split_lines)?)?;
    native.set("find_member", lua.create_function(crate::lua::find_member)?)?;
    native.set("check_json", lua.create_function(crate::lua::helpers::json::check)?)?;
    native.set("lists", crate::lua::lists::build(lua)?)?;
    native.set("memo", lua.create_function(|_, key: String| Ok(Fact::Memo(key.into())))?)?;
    native.set("login", lua.create_function(|_, ()| Ok(Fact::Login))?)?;
    let fact = |_: &Lua, (name, args): (String, Variadic<Value>)| Ok(Fact::named(&name, args.into()));
    native.set("fact", lua.create_function(fact)?)?;
    let lookup =
        |_: &Lua, (path, options): (mlua::LuaString, Option<Table>)| decode::lookup(&path.as_bytes(), options.as_ref());
    native.set("lookup", lua.create_function(lookup)?)
}

fn add_answers(lua: &Lua, native: &Table) -> Result<()> {
    lua.set_app_data(Answers::default());
    let answer = |lua: &Lua, (question, is_public, source, value): (Value, bool, _, Value)| {
        let answers = lua.app_data_mut::<Answers>();
        Ok(answers.and_then(|mut answers| answers.give(&question.to_string(), is_public, source, &value)))
    };
    native.set("answer", lua.create_function(answer)?)?;
    let count = |lua: &Lua, ()| Ok(lua.app_data_ref::<Answers>().map(|answers| answers.given.len()));
    native.set("count_answers", lua.create_function(count)?)
}

fn add_messages(lua: &Lua, native: &Table, mode: &ScriptMode) -> Result<()> {
    native.set("caller", lua.create_function(|lua, ()| Ok(caller(lua).map(|source| source.to_string())))?)?;
    let lines =
        |lua: &Lua, ()| Ok(callers(lua).take(MOST_CALLERS).map(|source| source.to_string()).collect::<Vec<_>>());
    native.set("callers", lua.create_function(lines)?)?;
    let suggest = |_: &Lua, (name, known): (Value, Vec<String>)| Ok(text::suggestion(&name.to_string(), known));
    native.set("suggestion", lua.create_function(suggest)?)?;
    for (name, missing) in [("refuse", false), ("missing", true)] {
        let raise = move |_: &Lua, message: Value| -> Result<()> {
            Err(Error::external(Refusal { message: message.to_string(), missing }))
        };
        native.set(name, lua.create_function(raise)?)?;
    }
    let (sink, host) = (mode.prints.clone(), mode.host.name.clone());
    let print = move |_: &Lua, text: Value| {
        let text = redact_by(Author::Host, &text.to_string()).into_owned();
        sink.iter().for_each(|sink| sink(Event::Printed { host: host.clone(), text: text.clone() }));
        Ok(())
    };
    native.set("print", lua.create_function(print)?)?;
    native.set("is_reported", mode.warnings.is_some())?;
    let sink = mode.warnings.clone();
    let warn = move |_: &Lua, text: Value| {
        sink.iter().for_each(|sink| sink(Event::Warning(text.to_string())));
        Ok(())
    };
    native.set("warn", lua.create_function(warn)?)
}

fn add_catalog(lua: &Lua, native: &Table, project: &Arc<Project>) -> Result<()> {
    let shared = project.clone();
    let has = move |_: &Lua, (folder, name): (Folder, String)| Ok(shared.catalog.has(folder, &name));
    native.set("has", lua.create_function(has)?)?;
    let shared = project.clone();
    let names = move |lua: &Lua, (folder, modules): (Folder, bool)| match modules {
        true => lua.create_sequence_from(shared.catalog.modules(folder)),
        false => lua.create_sequence_from(shared.catalog.names(folder)),
    };
    native.set("names", lua.create_function(names)?)?;
    let shared = project.clone();
    let is_own = move |_: &Lua, (folder, name): (Folder, String)| Ok(shared.catalog.is_own(folder, &name));
    native.set("is_own", lua.create_function(is_own)?)?;
    let shared = project.clone();
    let builtin_name = move |_: &Lua, (folder, name): (Folder, String)| Ok(shared.catalog.builtin_name(folder, name));
    native.set("builtin_name", lua.create_function(builtin_name)?)?;
    let within = |environment: Table| move |chunk: mlua::Function| chunk.set_environment(environment).map(|_| chunk);
    let shared = project.clone();
    let load = move |lua: &Lua, (folder, name, environment): (Folder, String, Table)| {
        shared.catalog.load(lua, folder, &name)?.map(within(environment)).transpose()
    };
    native.set("load", lua.create_function(load)?)?;
    let load_library = move |lua: &Lua, (name, environment): (String, Table)| {
        Catalog::load_library(lua, &name)?.map(within(environment)).transpose()
    };
    native.set("load_library", lua.create_function(load_library)?)?;
    let library_names = |lua: &Lua, ()| lua.create_sequence_from(Catalog::library_names());
    native.set("library_names", lua.create_function(library_names)?)?;
    let has_module = |lua: &Lua, name: String| Ok(crate::lua::helpers::find_module(lua, name).is_ok());
    native.set("has_own_module", lua.create_function(has_module)?)
}

fn add_inventory(lua: &Lua, native: &Table, project: &Arc<Project>, mode: &ScriptMode) -> Result<()> {
    let (shared, own) = (project.clone(), mode.host.clone());
    let find = move |name: &str| match name == &*own.name {
        true => Some(own.clone()),
        false => shared.inventory().host(name).cloned(),
    };
    let find_data = find.clone();
    let data = move |lua: &Lua, name: String| find_data(&name).map(|it| lazy_table(lua, it.data.clone())).transpose();
    native.set("host_data", lua.create_function(data)?)?;
    let groups = move |_: &Lua, name: String| {
        Ok(find(&name).map(|host| Value::list(host.groups.iter().map(|group| Value::from(&**group)))))
    };
    native.set("host_groups", lua.create_function(groups)?)?;
    let shared = project.clone();
    let group = move |lua: &Lua, name: String| {
        let inventory = shared.inventory();
        inventory.group(&name).map(|hosts| lua.create_sequence_from(hosts.iter().map(|host| &*host.name))).transpose()
    };
    native.set("group", lua.create_function(group)?)?;
    let shared = project.clone();
    native.set(
        "group_names",
        lua.create_function(move |lua, ()| lua.create_sequence_from(shared.inventory().group_names()))?,
    )
}

fn add_templates(lua: &Lua, native: &Table, project: &Arc<Project>, mode: &ScriptMode) -> Result<()> {
    let (project, host) = (project.clone(), mode.host.clone());
    let render =
        move |lua: &Lua, (path, text, data, options, reads): (PathBuf, Option<String>, Value, Value, Value)| {
            let source = TemplateSource { path: &path, text: text.as_deref() };
            let scope = Scope {
                host: host.clone(),
                inventory: project.inventory(),
                data,
                facts: answers(&reads),
                options: JinjaHeader {
                    trim_blocks: options.get("trim_blocks").as_bool(),
                    lstrip_blocks: options.get("lstrip_blocks").as_bool(),
                    crlf: false,
                },
                is_ansible: options.get("ansible").is_truthy(),
            };
            Ok(
                match on_behalf_of(lua, || template::render(&project.templates, source, scope))
                    .map_err(Error::runtime)?
                {
                    Rendered::Done(content) => (Some(content), Value::Nil),
                    Rendered::NeedsUnknown => (None, Value::Nil),
                    Rendered::Needs(reads) => (None, Value::list(reads.into_iter().map(needed_read))),
                },
            )
        };
    native.set("render", lua.create_function(render)?)?;
    let resolve = |lua: &Lua, (table, key, reads): (Table, mlua::Value, Value)| {
        let facts = Facts::new(answers(&reads));
        let value = on_behalf_of(lua, || guarded_entry(&table, &key).resolve_for_lua(Some(&facts.reader())));
        match facts.take_needs() {
            needs if needs.is_empty() => Ok((value.map_err(Error::runtime)?, Value::Nil)),
            needs => Ok((Value::Nil, Value::list(needs.into_iter().map(needed_read)))),
        }
    };
    native.set("resolve_entry", lua.create_function(resolve)?)
}

fn answers(reads: &Value) -> Vec<(FactRead, Value)> {
    reads.items().iter().map(|read| (fact_read(read), read.get("value").clone())).collect()
}

fn needed_read(read: FactRead) -> Value {
    Value::map([("host", Value::from(&*read.host)), ("fact", read.fact.into()), ("args", Value::list(read.args))])
}

fn fact_read(read: &Value) -> FactRead {
    let text = |key| read.get(key).as_str().unwrap_or_default();
    FactRead { host: text("host").into(), fact: text("fact").to_owned(), args: read.get("args").items().to_vec() }
}
