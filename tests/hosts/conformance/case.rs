//! What a conformance file may say.

use std::collections::BTreeMap;
use std::path::Path;

use mlua::{BString, Error, FromLua, Lua, Result, Value};

use super::fields::Fields;
use crate::support::lab::Package;
use crate::support::{HttpServer, Project};

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub hosts: Vec<String>,
    /// Programs, and absolute paths.
    pub needs: Vec<String>,
    pub layers: Vec<String>,
    slow: bool,
    /// Those of `hosts` on which it is slow, if it is not on all.
    slow_on: Vec<String>,
    pub own_network: bool,
    pub data: String,
    pub env: BTreeMap<String, String>,
    pub ignore_writes: Vec<String>,
    /// Each with the name that a failure gives it.
    pub steps: Vec<(String, Step)>,
}

impl Case {
    pub fn is_slow_on(&self, kind: &str) -> bool {
        self.slow || self.slow_on.iter().any(|named| named == kind)
    }

    pub fn read(fields: &mut Fields, steps: impl FnOnce(&mut Fields) -> Result<Vec<(String, Step)>>) -> Result<Self> {
        let hosts = fields.list("hosts")?;
        let slow_on = fields.list("slow_on")?;
        if let Some(kind) = slow_on.iter().find(|kind| !hosts.contains(kind)) {
            return Err(Error::runtime(format!("slow_on: {kind:?} is not among its hosts")));
        }
        Ok(Self {
            name: fields.take("name")?,
            hosts: if hosts.is_empty() { vec!["debian".to_owned()] } else { hosts },
            needs: fields.list("needs")?,
            layers: fields.list("layers")?,
            slow: fields.take("slow")?,
            slow_on,
            own_network: fields.take("own_network")?,
            data: fields.or_default("data")?,
            env: fields.or_default("env")?,
            ignore_writes: fields.list("ignore_writes")?,
            steps: steps(fields)?,
        })
    }
}

#[derive(Clone, Default)]
pub struct Step {
    pub files: BTreeMap<String, BString>,
    pub controller: Option<String>,
    pub http: BTreeMap<String, Page>,
    pub apt: Option<Vec<Package>>,
    pub apk: Option<Vec<Package>>,
    pub servers_down: bool,
    pub setup: Option<String>,
    /// None repeats the script of the step before.
    pub script: Option<String>,
    pub flags: Vec<String>,
    pub plan: Statuses,
    pub first: Statuses,
    pub second: Statuses,
    pub departs: bool,
    pub fails: Option<String>,
    pub code: Option<i32>,
    pub plan_shows: Vec<String>,
    pub shows: Vec<String>,
    pub hides: Vec<String>,
    pub reboot: bool,
    pub check: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Statuses {
    #[default]
    Usual,
    /// `false`: leave this call out.
    Omitted,
    All(String),
    Each(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub body: BString,
    pub file: Option<String>,
    pub status: Option<u16>,
    pub headers: BTreeMap<String, String>,
}

impl Page {
    /// `fill` makes the body from the one that is written in the case.
    pub fn serve(&self, server: &HttpServer, path: &str, project: &Project, fill: impl Fn(&[u8]) -> Vec<u8>) {
        let file = self.file.as_ref().map(|file| std::fs::read(project.path(file)).unwrap());
        let headers: Vec<_> = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        server.respond(path, self.status.unwrap_or(200), &headers, file.unwrap_or_else(|| fill(&self.body)));
    }
}

pub fn load(file: &Path) -> Result<Vec<Case>> {
    let lua = Lua::new();
    let table: mlua::Table = lua.load(file).eval()?;
    let of_the_file = lua.create_table_from([("needs", table.raw_get::<Value>("needs")?)])?;
    let needs = Fields::read(Value::Table(of_the_file), &lua, |fields| fields.list("needs"))?;
    let slow: bool = table.raw_get("slow")?;
    table.raw_set("needs", Value::Nil)?;
    table.raw_set("slow", Value::Nil)?;
    if table.raw_len() == 0 || table.raw_len() != table.pairs::<Value, Value>().count() {
        return Err(Error::runtime("expected a list of cases"));
    }
    let read = |(case, number): (Result<Case>, usize)| {
        let mut case = case.map_err(|error| Error::runtime(format!("case {number}: {error}")))?;
        case.needs.extend_from_slice(&needs);
        case.slow |= slow;
        Ok(case)
    };
    table.sequence_values().zip(1..).map(read).collect()
}

impl FromLua for Case {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Fields::read(value, lua, |fields| Self::read(fields, steps))
    }
}

fn steps(fields: &mut Fields) -> Result<Vec<(String, Step)>> {
    let main = step(fields)?;
    if main.script.is_none() {
        return Err(Error::runtime("it has no script"));
    }
    if main.check.is_none() && main.fails.is_none() && main.first == Statuses::Usual {
        return Err(Error::runtime("it proves nothing without `check`, `fails` or `first`"));
    }
    let flags = main.flags.clone();
    let mut steps = vec![("script".to_owned(), main)];
    let further: Vec<Step> = fields.or_default("steps")?;
    steps.extend(further.into_iter().zip(1..).map(|(step, number)| (format!("steps[{number}]"), step)));
    match (fields.take("remove")?, fields.take("check_removed")?) {
        (None, None) => {}
        (script @ Some(_), check @ Some(_)) => {
            steps.push(("remove".to_owned(), Step { script, check, flags, ..Step::default() }));
        }
        _ => return Err(Error::runtime("`remove` and `check_removed` go together")),
    }
    Ok(steps)
}

pub fn step(fields: &mut Fields) -> Result<Step> {
    Ok(Step {
        files: fields.or_default("files")?,
        controller: fields.take("controller")?,
        http: fields.or_default("http")?,
        apt: fields.take("apt")?,
        apk: fields.take("apk")?,
        servers_down: fields.take("servers_down")?,
        setup: fields.take("setup")?,
        script: fields.take("script")?,
        flags: fields.list("flags")?,
        plan: fields.take("plan")?,
        first: fields.take("first")?,
        second: fields.take("second")?,
        departs: fields.take("departs")?,
        fails: fields.take("fails")?,
        code: fields.take("code")?,
        plan_shows: fields.list("plan_shows")?,
        shows: fields.list("shows")?,
        hides: fields.list("hides")?,
        reboot: fields.take("reboot")?,
        check: fields.take("check")?,
    })
}

impl FromLua for Step {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Fields::read(value, lua, step)
    }
}

impl FromLua for Statuses {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        match value {
            Value::Nil => Ok(Self::Usual),
            Value::Boolean(false) => Ok(Self::Omitted),
            Value::String(_) => FromLua::from_lua(value, lua).map(Self::All),
            _ => FromLua::from_lua(value, lua).map(Self::Each),
        }
    }
}

impl FromLua for Page {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        if value.is_string() {
            return Ok(Self { body: FromLua::from_lua(value, lua)?, ..Self::default() });
        }
        Fields::read(value, lua, |fields| {
            Ok(Self {
                body: fields.or_default("body")?,
                file: fields.take("file")?,
                status: fields.take("status")?,
                headers: fields.or_default("headers")?,
            })
        })
    }
}

impl FromLua for Package {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Fields::read(value, lua, |fields| {
            Ok(Self {
                name: fields.take("name")?,
                version: fields.take("version")?,
                arch: fields.take("arch")?,
                depends: fields.take("depends")?,
                provides: fields.take("provides")?,
                postinst: fields.take("postinst")?,
                files: fields.or_default("files")?,
                fields: fields.or_default("fields")?,
            })
        })
    }
}
