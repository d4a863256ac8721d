//! A template rendered for a host.

mod scope;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::event::HostName;
use crate::inventory::{Host, Inventory};
use crate::template::{Rendering, TemplateSource, Templates, Whitespace};
use crate::value::{Content, Value};
use scope::Names;

#[derive(Clone, Debug, PartialEq)]
pub struct FactRead {
    pub host: HostName,
    /// Such as "server.network".
    pub fact: String,
    pub args: Vec<Value>,
}

#[derive(Clone)]
pub struct Scope {
    pub host: Arc<Host>,
    pub inventory: Arc<Inventory>,
    pub data: Value,
    /// Answers to what earlier renderings needed.
    pub facts: Vec<(FactRead, Value)>,
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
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
pub fn render(templates: &Templates, source: TemplateSource, scope: Scope) -> Result<Rendered, String> {
    let whitespace = Whitespace { trim_blocks: scope.trim_blocks, lstrip_blocks: scope.lstrip_blocks };
    let host = scope.host.clone();
    let rendering = Rendering::new(move |name| in_place_of(name, &host).map(|instead| format!("write `{instead}`")));
    let names = Names::new(scope, rendering.clone());
    let content = templates.render(source, whitespace, names.root(), &rendering);

    // With a stand-in for a value, neither the output nor an error means anything.
    match names.take_needs() {
        _ if rendering.used_unknown() => Ok(Rendered::NeedsUnknown),
        needs if !needs.is_empty() => Ok(Rendered::Needs(needs)),
        _ => content.map(Rendered::Done),
    }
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
