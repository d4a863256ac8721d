//! The variables of all hosts, and the two ways in: a value of a host's data, and a question.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::context::{Context, Layers};
use super::expression::{Bound, Expression};
use super::jinja::Template;
use super::project::Project;
use super::question::Question;
use crate::event::HostName;
use crate::lua::Controller;
use crate::lua::once::OnceMap;
use crate::template::JinjaHeader;
use crate::value::{FactReader, Map, Value};

pub struct HostVariables {
    /// In name order, without `all`.
    pub groups: Vec<Arc<str>>,
    /// A map, merged in the order of precedence. Its Jinja is as it was written.
    pub data: Value,
    /// The inventory's file that names the host.
    pub source: Option<Arc<PathBuf>>,
}

#[derive(Default)]
pub struct Variables {
    pub hosts: IndexMap<HostName, HostVariables>,
    pub groups: IndexMap<Arc<str>, Vec<HostName>>,
    /// The host that stands for the controller.
    pub localhost: Option<HostName>,
    /// The inventory does not list that host, so it is in no group.
    pub is_localhost_implicit: bool,
    /// What the command line sets, which wins over all else.
    pub overrides: Map,
    pub controller: Arc<Controller>,
    pub project: Arc<Project>,
    pub templates: OnceMap<(PathBuf, JinjaHeader), Result<Arc<Template>, String>>,
}

impl Variables {
    pub(super) fn listed_hosts(&self) -> impl Iterator<Item = &HostName> {
        self.hosts.keys().filter(|host| !(self.is_localhost_implicit && self.localhost.as_ref() == Some(host)))
    }

    /// All the Jinja in any host's data.
    pub fn jinja_texts(&self) -> Vec<String> {
        let (mut seen, mut texts) = (HashSet::new(), HashSet::new());
        let mut unread = Vec::from_iter(self.hosts.values().map(|host| &host.data));
        while let Some(value) = unread.pop() {
            match value {
                Value::List(items) => unread.extend(items.iter()),
                Value::Map(map) if seen.insert(Arc::as_ptr(map)) => unread.extend(map.values()),
                _ => texts.extend(Expression::of(value, "").map(|expression| expression.text.clone())),
            }
        }
        texts.into_iter().collect()
    }

    /// `data` with each expression in it bound to the host. `None` if it has none.
    pub fn bind(self: &Arc<Self>, host: &HostName, data: &Value) -> Option<Value> {
        match data {
            Value::List(items) => {
                let bound = Vec::from_iter(items.iter().map(|item| self.bind(host, item)));
                let whole = bound.iter().zip(items.iter()).map(|(bound, item)| bound.as_ref().unwrap_or(item).clone());
                bound.iter().any(Option::is_some).then(|| Value::list(whole))
            }
            Value::Map(map) => {
                let bound =
                    Vec::from_iter(map.iter().filter_map(|(key, item)| Some((key.clone(), self.bind(host, item)?))));
                (!bound.is_empty()).then(|| {
                    let mut map = Map::clone(map);
                    map.extend(bound);
                    map.into()
                })
            }
            _ => {
                let expression = Expression::of(data, host)?;
                if !self.is_jinja(host, &expression) {
                    return Some(expression.as_text());
                }
                let (variables, host, written) = (self.clone(), host.clone(), Bound(host.clone(), expression.clone()));
                let work_out = move |facts: &FactReader| {
                    let subject = format!("{} {}", expression.place, expression.key);
                    Context::run(&variables, &host, subject, Layers::default(), facts, |context| {
                        context.to_value(&context.evaluate(&expression)).map_err(|it| it.at((*expression.place).into()))
                    })
                };
                Some(Value::deferred_with_facts(work_out).written_as(Arc::new(written)))
            }
        }
    }

    pub(super) fn is_jinja(&self, host: &str, expression: &Expression) -> bool {
        let data = self.hosts.get(host).and_then(|host| host.data.as_map());
        let names_variable =
            |template: Arc<Template>| template.names.iter().any(|name| data.is_some_and(|it| it.contains_key(&**name)));
        !expression.may_be_text || expression.template().is_ok_and(names_variable)
    }

    /// It is unknown if it uses a value that only execution gives. `subject` tells its random numbers from others'.
    pub fn answer(
        self: &Arc<Self>,
        host: &HostName,
        subject: String,
        layers: Layers,
        facts: &FactReader,
        question: &Question,
    ) -> Result<Value, String> {
        Context::run(self, host, subject, layers, facts, |context| question.answer(context))
    }
}
