//! `--data-file` and `--extra-vars`.

use std::path::Path;

use super::ansible::Originals;
use super::{Overrides, guard_switch, lua};
use crate::ansible::{Closed, expand_path, parse_assignments};
use crate::document::{self, Typing};
use crate::lua::Controller;
use crate::value::{Map, Value};

const EXTRA_VARS: &str = "--extra-vars";

impl Overrides {
    pub fn add_data_file(&mut self, path: &Path, controller: &Controller) -> Result<(), String> {
        let (file, mut originals) = (path.display().to_string(), Originals::new(self.project.vaults.clone()));
        originals.is_in_data_file = true;
        let data = match originals.read(path)? {
            Err(closed) => self.do_without(&file, &closed)?,
            Ok(text) if text.trim().is_empty() => {
                return Err(format!("{file} is empty; if it should set nothing, write `{{}}`"));
            }
            Ok(_) if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("lua")) => {
                originals.adopt(&file, "", lua::read_data(path, controller, &self.project)?)
            }
            Ok(text) => originals.adopt_node(&file, "", &document::parse(path, &text, Typing::Data)?),
        };
        match data {
            Value::Map(map) => self.data.merge(&map),
            Value::Nil | Value::Null => {}
            _ => {
                let forms = "in JSON, in YAML or as the table that Lua returns";
                return Err(format!("{file}: a data file maps keys to values, {forms}"));
            }
        }
        self.keep(originals);
        Ok(())
    }

    /// `@FILE`, YAML or JSON, or words of `KEY=VALUE`.
    pub fn add_extra_vars(&mut self, given: &str) -> Result<(), String> {
        let mut originals = Originals::new(self.project.vaults.clone());
        let data = if let Some(file) = given.strip_prefix('@') {
            let path = expand_path(file, Path::new(""));
            match originals.read(&path)? {
                Ok(text) => originals.adopt_node(file, "", &document::parse(&path, &text, Typing::Ansible)?),
                Err(closed) => self.do_without(file, &closed)?,
            }
        } else if given.starts_with(['{', '[']) {
            originals.adopt_node(EXTRA_VARS, "", &document::parse(Path::new(EXTRA_VARS), given, Typing::Ansible)?)
        } else {
            let assignments = parse_assignments(given).map_err(|why| format!("{EXTRA_VARS}: {why}"))?;
            let entries = assignments.into_iter().map(|(key, text)| {
                let advice = format!("write `-e '{{\"{key}\": false}}'` to switch it off");
                let value = guard_switch(EXTRA_VARS, &key, originals.adopt(EXTRA_VARS, &key, text.into()), &advice);
                (key, value)
            });
            Map::ordered(entries).into()
        };
        let source = given.strip_prefix('@').unwrap_or(EXTRA_VARS);
        self.data.merge(data.as_map().ok_or_else(|| format!("{source}: variables must be a mapping"))?);
        self.keep(originals);
        Ok(())
    }

    /// Only a plan that needs no secrets goes on without a vault that the command line names.
    fn do_without(&self, file: &str, closed: &Closed) -> Result<Value, String> {
        match closed {
            Closed::NoPassword(_) if self.project.vaults.has_stand_ins() => Ok(closed.as_map(file).into()),
            _ => Err(closed.at(&format!("{file}:1"))),
        }
    }

    fn keep(&mut self, mut originals: Originals) {
        originals.extend(&self.originals);
        self.originals = originals.into();
    }
}
