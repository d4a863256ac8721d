//! A template rendered for a host.

mod facts;
mod scope;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::ansible::{Layers, Question};
use crate::inventory::{Host, Inventory};
use crate::template::{JinjaHeader, Rendering, TemplateSource, Templates};
use crate::value::{Content, Value};
pub use facts::{FactRead, Facts};
use scope::Names;

#[derive(Clone)]
pub struct Scope {
    pub host: Arc<Host>,
    pub inventory: Arc<Inventory>,
    pub data: Value,
    /// Answers to what earlier renderings needed.
    pub facts: Vec<(FactRead, Value)>,
    pub options: JinjaHeader,
    /// It is rendered as Ansible would.
    pub is_ansible: bool,
}

#[derive(Debug)]
pub enum Rendered {
    /// Secret if the template touched a secret.
    Done(Content),
    /// Read these, add them to the scope and render again.
    Needs(Vec<FactRead>),
    /// It uses a value that only execution gives.
    NeedsUnknown,
}

/// A relative path starts at the script's folder.
pub fn render(templates: &Templates, source: TemplateSource, mut scope: Scope) -> Result<Rendered, String> {
    let facts = Facts::new(std::mem::take(&mut scope.facts));
    let rendered = match scope.is_ansible {
        true => render_as_ansible(source, scope, &facts),
        false => render_plain(templates, source, scope, &facts),
    };
    match facts.take_needs() {
        _ if matches!(rendered, Ok(None)) => Ok(Rendered::NeedsUnknown),
        needs if !needs.is_empty() => Ok(Rendered::Needs(needs)),
        _ => rendered.map(|content| content.map_or(Rendered::NeedsUnknown, Rendered::Done)),
    }
}

fn render_as_ansible(source: TemplateSource, scope: Scope, facts: &Arc<Facts>) -> Result<Option<Content>, String> {
    let (variables, data) = (scope.inventory.variables(), scope.data.as_map().cloned().unwrap_or_default());
    let (path, text) = (variables.controller.locate(source.path), source.text.map(str::to_owned));
    let subject = text.clone().unwrap_or_else(|| path.display().to_string());
    let question = Question::Template { path, text, header: scope.options };
    variables
        .answer(&scope.host.name, subject, Layers::of_data(data), &facts.reader(), &question)
        .map(|it| it.to_content())
}

/// `None` if it uses a value that only execution gives.
fn render_plain(
    templates: &Templates,
    source: TemplateSource,
    scope: Scope,
    facts: &Arc<Facts>,
) -> Result<Option<Content>, String> {
    let (host, options) = (scope.host.clone(), scope.options.clone());
    let advice = move |name: &str| {
        in_place_of(name, &host).map(|instead| format!("write `{instead}`, or render with `ansible = true`"))
    };
    let rendering = Rendering::new(facts.reader(), advice);
    let names = Names::new(scope, rendering.clone(), facts.clone(), templates.globals());
    let content = templates.render(source, &options, names.root(), &rendering);
    if rendering.used_unknown() { Ok(None) } else { content.map(Some) }
}

/// Ansible has a host's data and facts among a template's names.
fn in_place_of(name: &str, host: &Host) -> Option<String> {
    if host.data.as_map().is_some_and(|data| data.contains_key(name)) {
        return Some(format!("host.data.{name}"));
    }
    let instead = match name {
        "inventory_hostname" => "host.name",
        "group_names" => "host.groups",
        "groups" => "inventory.group('web')",
        "hostvars" => "inventory.host(name).data",
        "ansible_hostname" | "ansible_nodename" | "ansible_fqdn" => "host.get(facts.server.hostname())",
        "ansible_default_ipv4" | "ansible_all_ipv4_addresses" => "host.get(facts.server.network())",
        "ansible_memtotal_mb" => "host.get(facts.server.memory())",
        "ansible_processor_vcpus" | "ansible_processor_cores" => "host.get(facts.server.cpu())",
        "ansible_facts"
        | "ansible_os_family"
        | "ansible_architecture"
        | "ansible_distribution"
        | "ansible_distribution_release"
        | "ansible_distribution_version" => "host.get(facts.server.os())",
        _ => return None,
    };
    Some(instead.to_owned())
}
