//! Answers a task's questions, from the facts and results that it has been given so far.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use mlua::{Error, Lua, Result, Table, UserData, UserDataMethods};

use crate::ansible::{HostState, Layers, Question};
use crate::event::HostName;
use crate::lua::Data;
use crate::lua::state::on_behalf_of;
use crate::script::api::Project;
use crate::script::template::{FactRead, Facts};
use crate::template::JinjaHeader;
use crate::value::{Map, Value};

pub struct Evaluator {
    project: Arc<Project>,
    host: HostName,
    facts: Arc<Facts>,
    changing_files: Arc<BTreeSet<PathBuf>>,
}

impl Evaluator {
    pub fn new(project: Arc<Project>, host: HostName) -> Self {
        Self { project, host, facts: Facts::new(Vec::new()), changing_files: Arc::default() }
    }

    /// The answer, or an error, or else what must be given first as `{ host, fact }`.
    fn ask(&self, lua: &Lua, (scope, subject, asked): (Table, String, Table)) -> Result<(Data, Option<String>, Value)> {
        let layers = layers(&scope, self.changing_files.clone())?;
        let (question, inventory) = (question(&asked)?, self.project.inventory());
        let answer = on_behalf_of(lua, || {
            inventory.variables().answer(&self.host, subject, layers, &self.facts.reader(), &question)
        });
        let need = |read: FactRead| Value::map([("host", Value::from(&*read.host)), ("fact", read.fact.into())]);
        Ok(match (answer, self.facts.take_needs()) {
            (Ok(unknown @ Value::Unknown(_)), _) => (Data(unknown), None, Value::Nil),
            (_, needs) if !needs.is_empty() => (Data(Value::Nil), None, Value::list(needs.into_iter().map(need))),
            (Ok(value), _) => (Data(value), None, Value::Nil),
            (Err(why), _) => (Data(Value::Nil), Some(why), Value::Nil),
        })
    }
}

impl UserData for Evaluator {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("ask", |lua, this, arguments| this.ask(lua, arguments));
        methods.add_method("give", |_, this, (host, fact, value): (String, String, Value)| {
            this.facts.give(FactRead { host: host.into(), fact, args: Vec::new() }, value);
            Ok(())
        });
        methods.add_method_mut("note_changing_file", |_, this, path: PathBuf| {
            Arc::make_mut(&mut this.changing_files).insert(path);
            Ok(())
        });
        methods.add_method("forget", |_, this, prefix: String| {
            this.facts.forget(&prefix);
            Ok(())
        });
    }
}

fn layers(scope: &Table, changing_files: Arc<BTreeSet<PathBuf>>) -> Result<Layers> {
    let maps = |table: &Table, key: &str| -> Result<Vec<Arc<Map>>> {
        Ok(table.get::<Vec<Data>>(key)?.into_iter().map(Data::into_map).collect())
    };
    let host: Table = scope.get("host")?;
    let host = HostState {
        variables: maps(&host, "variables")?,
        facts: host.get::<Data>("facts")?.into_map(),
        has_gathered: host.get("has_gathered")?,
        gathered: Arc::default(),
    };
    Ok(Layers {
        data: scope.get::<Data>("data")?.into_map(),
        variables: maps(scope, "variables")?,
        defaults: maps(scope, "defaults")?,
        search_path: scope.get("search_path")?,
        first_found_folder: scope.get::<Option<String>>("first_found_folder")?.unwrap_or_default(),
        is_tentative: scope.get("is_tentative")?,
        changing_files,
        host: Some(host.into()),
    })
}

/// Its first item is the kind.
fn question(asked: &Table) -> Result<Question> {
    Ok(match asked.get::<String>(1)?.as_str() {
        "value" => Question::Value(asked.get(2)?),
        "variable" => Question::Variable(asked.get(2)?),
        "truth" => Question::Truth(asked.get(2)?),
        "lookup" => Question::Lookup { name: asked.get(2)?, terms: asked.get(3)? },
        "template" => {
            let (trim_blocks, lstrip_blocks) = (asked.get("trim_blocks")?, asked.get("lstrip_blocks")?);
            let header = JinjaHeader { trim_blocks, lstrip_blocks, crlf: asked.get("crlf")? };
            Question::Template { path: asked.get(2)?, text: None, header }
        }
        "search" => Question::Search { kind: asked.get(2)?, name: asked.get(3)? },
        "file" => Question::File(asked.get(2)?),
        "uses" => Question::Uses(asked.get(2)?),
        "uses of file" => Question::UsesOfFile(asked.get(2)?),
        other => return Err(Error::runtime(format!("there is no question `{other}`"))),
    })
}
