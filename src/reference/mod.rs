//! What operations, facts and roles declare about themselves. The terminal's help, the reference
//! pages and the editor's types are all made from it.

mod helpers;
pub mod luacats;
pub mod markdown;
mod playbooks;
pub mod terminal;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use mlua::IntoLuaMulti;
use serde::Serialize;

use crate::lua::Controller;
use crate::script::api::{Folder, Project, Script, Tags};
use crate::script::role_files;
use crate::value::Value;
use playbooks::Playbooks;

#[derive(Serialize)]
pub struct Reference {
    pub entries: Vec<ReferenceEntry>,
    pub common: Vec<Argument>,
    #[serde(skip)]
    playbooks: Playbooks,
    /// Why some of the project's own declarations are not among the entries.
    #[serde(skip)]
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EntryKind {
    Operation,
    Fact,
    Role,
}

#[derive(Serialize)]
pub struct ReferenceEntry {
    pub kind: EntryKind,
    /// As a script writes it: `files.put`, `facts.files.stat`, or `roles.web` for `require`.
    pub name: String,
    /// It is the project's, not built in.
    pub own: bool,
    pub summary: String,
    pub details: String,
    pub example: String,
    /// The LuaCATS type of a fact's value.
    pub returns: String,
    /// The fields that an operation adds to its result.
    pub results: Vec<String>,
    pub create_only: bool,
    /// A fact's are in order. Otherwise the required ones come first.
    pub args: Vec<Argument>,
}

#[derive(Serialize)]
pub struct Argument {
    pub name: String,
    /// As declared, such as `mode|boolean`.
    #[serde(rename = "type")]
    pub kind: String,
    pub required: bool,
    /// This and the choices are Lua text.
    pub default: Option<String>,
    pub choices: Vec<String>,
    pub doc: String,
}

impl Reference {
    /// What is built in, and what the project in `folder` adds. No secret is read.
    pub fn load(folder: &Path) -> Result<Self, String> {
        let script = inspecting(folder)?;
        let project = &script.project;
        let common = arguments(&ask(&script, "describe_common", ())?);
        let described = ask(&script, "describe_playbooks", ())?;
        let (playbooks, problems) = (Playbooks::new(&described), texts(&described, "problems"));
        let mut reference = Self { entries: Vec::new(), common, playbooks, problems };
        reference.common.sort_by_key(|argument| argument.name.starts_with('_'));
        for (kind, folder) in [(EntryKind::Operation, Folder::Operations), (EntryKind::Fact, Folder::Facts)] {
            for name in project.catalog.names(folder) {
                let own = project.catalog.is_own(folder, name);
                reference.add(kind, name, own, ask(&script, "describe", (folder.name(), name)));
            }
        }
        for (name, _) in role_files(project.controller.folder()) {
            reference.add(EntryKind::Role, &name, true, ask(&script, "describe_role", &*name));
        }
        Ok(reference)
    }

    fn add(&mut self, kind: EntryKind, name: &str, own: bool, described: Result<Value, String>) {
        match described {
            Ok(Value::Nil) => {}
            Ok(described) => self.entries.push(ReferenceEntry::new(kind, own, &described)),
            Err(why) => self.problems.push(format!("{name} is left out: {why}")),
        }
    }

    /// Operations, facts and roles by the first part of their names.
    pub fn modules(&self) -> BTreeMap<&str, Vec<&ReferenceEntry>> {
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        self.entries.iter().for_each(|entry| modules.entry(entry.module()).or_default().push(entry));
        modules
    }
}

impl ReferenceEntry {
    fn new(kind: EntryKind, own: bool, described: &Value) -> Self {
        let mut args = arguments(described);
        if kind != EntryKind::Fact {
            args.sort_by_key(|argument| !argument.required);
        }
        let [name, summary, details, example, returns] =
            ["name", "summary", "details", "example", "returns"].map(|key| text(described, key));
        let create_only = described.get("create_only").is_truthy();
        let results = texts(described, "results");
        Self { kind, name, own, summary, details, example: dedent(&example), returns, results, create_only, args }
    }

    /// Without `facts.`.
    pub fn short_name(&self) -> &str {
        self.name.strip_prefix("facts.").filter(|_| self.kind == EntryKind::Fact).unwrap_or(&self.name)
    }

    pub fn module(&self) -> &str {
        self.short_name().split('.').next().unwrap_or_default()
    }

    /// The name, and for a fact its arguments: `facts.files.stat(path, follow?)`.
    pub fn signature(&self) -> String {
        if self.kind != EntryKind::Fact {
            return self.name.clone();
        }
        let args = self.args.iter().map(|argument| argument.name.clone() + if argument.required { "" } else { "?" });
        format!("{}({})", self.name, args.collect::<Vec<_>>().join(", "))
    }

    /// Sentences that follow from the declaration.
    pub fn remarks(&self) -> Vec<String> {
        let remarks = [
            (self.kind == EntryKind::Role).then(|| format!("Load it with `require \"{}\"`.", self.name)),
            (!self.returns.is_empty()).then(|| format!("Its value is `{}`.", self.returns)),
            self.create_only.then(|| "It takes `_create_only`.".to_owned()),
        ];
        remarks.into_iter().flatten().collect()
    }
}

impl Argument {
    /// `string or list`, or the choices.
    pub fn accepts(&self) -> String {
        if self.choices.is_empty() { self.kind.replace('|', " or ") } else { self.choices.join(", ") }
    }
}

fn inspecting(folder: &Path) -> Result<Script, String> {
    let controller = Controller::new(folder.to_owned());
    controller.do_without_secrets();
    Script::inspecting(&Project::new(controller, folder.join("deploy.lua"), Tags::default(), Arc::default()))
}

fn ask(script: &Script, function: &str, args: impl IntoLuaMulti) -> Result<Value, String> {
    script.call(function, args).map_err(|error| script.describe(&error, None))
}

fn text(described: &Value, key: &str) -> String {
    described.get(key).as_str().unwrap_or_default().to_owned()
}

fn texts(described: &Value, key: &str) -> Vec<String> {
    described.get(key).items().iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn arguments(described: &Value) -> Vec<Argument> {
    let argument = |argument: &Value| Argument {
        name: text(argument, "name"),
        kind: text(argument, "type"),
        required: argument.get("required").is_truthy(),
        default: argument.get("default").as_str().map(str::to_owned),
        choices: texts(argument, "choices"),
        doc: text(argument, "doc"),
    };
    described.get("args").items().iter().map(argument).collect()
}

/// A long string in a declaration is indented as its file is.
fn dedent(code: &str) -> String {
    let lines = || code.trim_end().lines().skip_while(|line| line.trim().is_empty());
    let indents = lines().filter(|line| !line.trim().is_empty()).map(|line| line.len() - line.trim_start().len());
    let indent = indents.min().unwrap_or_default();
    lines().map(|line| line.get(indent..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

/// What each type of argument takes: its name, its LuaCATS type, and in words.
const TYPES: [(&str, &str, &str); 11] = [
    ("list", "string|number|(string|number)[]", "Strings or numbers. One alone is a list of one."),
    ("path", "string", "A path on the host."),
    ("local_path", "string", "A path on the controller, from the script's or role's folder."),
    ("mode", "string", "A string such as `\"644\"` or `\"u=rw,go=r\"`, never a number."),
    ("seconds", "number", "A number, 0 or more."),
    ("secret", "string|Secret", "A string or a secret."),
    ("content", "string|Secret|Content", "A string, a secret, or what `controller.file` gives."),
    ("facts", "Fact|Fact[]", "A fact such as `facts.files.sha256(path)`, or a list of them."),
    ("families", "Fact|table|function", "Facts, or families such as `facts.files`."),
    ("handlers", "Handler|Handler[]", "What `handler(name, body)` gives, or a list of them."),
    ("any", "any", "Any value."),
];
