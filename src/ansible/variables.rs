//! The variables of all hosts, and the two ways in: a value of a host's data, and a template.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::context::Context;
use super::expression::{Bound, Expression};
use super::jinja::{Origin, Template};
use super::project::Project;
use crate::event::HostName;
use crate::lua::Controller;
use crate::lua::once::OnceMap;
use crate::template::{JinjaHeader, TemplateSource};
use crate::value::{Content, FactReader, Map, Value};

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
    /// What the command line sets, which wins over all else.
    pub overrides: Map,
    pub controller: Arc<Controller>,
    pub project: Arc<Project>,
    pub templates: OnceMap<(PathBuf, JinjaHeader), Result<Arc<Template>, String>>,
}

impl Variables {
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
                    Context::run(&variables, &host, subject, Map::new(), facts, |context| {
                        context.to_value(&context.evaluate(&expression)).map_err(|it| it.at((*expression.place).into()))
                    })
                    .map(|(value, _)| value)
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

    /// What Ansible's `template` would write. `data` wins over the host's variables. It is secret if the template
    /// touched a secret, and `None` if it used a value that only execution gives.
    pub fn render(
        self: &Arc<Self>,
        host: &HostName,
        source: TemplateSource,
        header: &JinjaHeader,
        data: Map,
        facts: &FactReader,
    ) -> Result<Option<Content>, String> {
        let path = self.controller.locate(source.path);
        let subject = source.text.map_or_else(|| path.display().to_string(), str::to_owned);
        let (value, is_secret) = Context::run(self, host, subject, data, facts, |context| {
            let template = match source.text {
                Some(text) => Template::parse(Origin::File(self.controller.name(&path).into()), text, header)?,
                None => context.template(&path, header)?,
            };
            let context = context.for_template(&path, []);
            let text = template
                .evaluate(&context)
                .and_then(|it| if it.is_none() { Ok("".into()) } else { context.printed(&it) });
            match text {
                // A stand-in is no number and no JSON. The file is secret, so no plan shows that it ends there.
                Err(_) if context.has_read_secret() && self.controller.has_stand_ins() => Ok("".into()),
                text => Ok(Value::from(&*text?)),
            }
        })?;
        Ok(value.to_content().map(|content| if is_secret { content.into_secret() } else { content }))
    }
}
