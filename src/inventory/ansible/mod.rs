//! Ansible's inventory formats and the meaning of its keys.

pub mod folder;
pub mod ini;
mod keys;
pub mod literal;
mod originals;
mod ssh_arguments;
pub mod tree;
pub mod vars;

use std::sync::Arc;

use super::draft::{Draft, GroupId};
use super::{address, range};
use crate::value::{Map, Value};

pub use keys::{add_privilege, unapplied_key};
pub use originals::Originals;
pub use ssh_arguments::SshArguments;

/// For Ansible a port after a name is not part of the name.
fn add_hosts(draft: &mut Draft, group: GroupId, pattern: &str, mut data: Map) -> Result<(), String> {
    let mut pattern = pattern.trim();
    if draft.is_ansible
        && !pattern.contains('@')
        && let (host, Some(port)) = address::split_port(pattern)
    {
        if port.is_empty() {
            return Err("a host's name ends in `:`; if this is YAML, name the file .yml".to_owned());
        }
        data.entry("ansible_port".to_owned()).or_insert(Value::Int(address::parse_port(port)?.into()));
        pattern = host;
    }
    let data = Arc::new(data);
    range::expand(pattern)?.iter().try_for_each(|name| draft.add_host(group, name, &data).map(drop))
}
