//! Ansible's YAML inventories and the JSON of its dynamic ones. They differ only in that one has
//! mappings of hosts and children where the other has lists, and `_meta`.

use std::sync::Arc;

use super::add_hosts;
use crate::document::{DocumentNode, NodeKind};
use crate::inventory::draft::{Draft, GroupId};
use crate::inventory::listing;
use crate::text;
use crate::value::{Map, Value};

const GROUP_KEYS: [&str; 3] = ["hosts", "vars", "children"];

/// Turns the entries of a mapping into data.
pub type Convert<'a> = &'a dyn Fn(&mut Draft, &[(String, DocumentNode)]) -> Map;

pub struct Tree<'a> {
    pub draft: &'a mut Draft,
    pub file: &'a str,
    pub convert: Convert<'a>,
}

pub fn read(draft: &mut Draft, file: &str, root: &DocumentNode) -> Result<(), String> {
    Tree { draft, file, convert: &|draft, entries| draft.originals.adopt_entries(file, entries) }.read(root)
}

pub fn read_host(draft: &mut Draft, file: &str, name: &str, data: &DocumentNode) -> Result<(), String> {
    Tree { draft, file, convert: &|draft, entries| draft.originals.adopt_entries(file, entries) }.host_data(name, data)
}

impl Tree<'_> {
    pub fn read(&mut self, root: &DocumentNode) -> Result<(), String> {
        if let Some(plugin) = root.get("plugin").filter(|plugin| plugin.as_str().is_some()) {
            let advice = "use an executable that runs `ansible-inventory --list -i FILE` as the inventory";
            return Err(self.error(plugin, &format!("deploy does not run Ansible's inventory plugins; {advice}")));
        }
        if let Some(format) = root.get("_meta").and_then(|meta| meta.get("format"))
            && matches!(format.to_value(self.file), Value::Int(version) if version > listing::FORMAT)
        {
            return Err(self.error(format, "this format is from a newer deploy, so upgrade it"));
        }
        let groups = self.entries(root, "an inventory must be a mapping of groups, such as `web: {hosts: ...}`")?;
        for (name, node) in groups.iter().filter(|(name, _)| name != "_meta") {
            self.group(name, node)?;
        }
        let Some(hostvars) = root.get("_meta").and_then(|meta| meta.get("hostvars")) else { return Ok(()) };
        for (name, node) in self.entries(hostvars, "`_meta.hostvars` must be a mapping of hosts")? {
            self.host_data(name, node)?;
        }
        Ok(())
    }

    fn host_data(&mut self, name: &str, node: &DocumentNode) -> Result<(), String> {
        let data = Arc::new(self.data(node)?);
        self.draft.find_host(name).into_iter().for_each(|host| self.draft.set_host_data(host, &data));
        Ok(())
    }

    fn group(&mut self, name: &str, node: &DocumentNode) -> Result<GroupId, String> {
        let group = self.draft.group(name).map_err(|why| self.error(node, &why))?;
        if matches!(node.kind, NodeKind::List(_)) {
            return self.hosts(group, node).map(|()| group);
        }
        for (key, node) in self.entries(node, "a group is a list of hosts, or has `hosts`, `vars` and `children`")? {
            match key.as_str() {
                "hosts" => self.hosts(group, node)?,
                "children" => self.children(group, node)?,
                "vars" => {
                    let data = self.data(node)?;
                    self.draft.groups[group].data.merge(&data);
                }
                _ => {
                    let (key, near) = (key.escape_debug(), text::suggestion(key, GROUP_KEYS));
                    let why = format!("the group `{name}` may have `hosts`, `vars` and `children`, not `{key}`{near}");
                    return Err(self.error(node, &why));
                }
            }
        }
        Ok(group)
    }

    fn children(&mut self, parent: GroupId, node: &DocumentNode) -> Result<(), String> {
        for (name, node) in self.members(node)? {
            let child = self.group(&name, &node)?;
            self.draft.add_child(parent, child).map_err(|why| self.error(&node, &why))?;
        }
        Ok(())
    }

    /// A host's value is its data, or just its address.
    pub fn hosts(&mut self, group: GroupId, node: &DocumentNode) -> Result<(), String> {
        for (pattern, node) in self.members(node)? {
            let data = match node.as_str() {
                Some(address) => Map::from_iter([("ssh_hostname".to_owned(), Value::from(address))]),
                None => self.data(&node)?,
            };
            add_hosts(self.draft, group, &pattern, data).map_err(|why| self.error(&node, &why))?;
        }
        Ok(())
    }

    /// Names with what is said of each: from a mapping, one name, or a list of names or of mappings with a `name`.
    fn members(&self, node: &DocumentNode) -> Result<Vec<(String, DocumentNode)>, String> {
        let member = |item: &DocumentNode| {
            let name = item.get("name").unwrap_or(item).as_str();
            let name = name.ok_or_else(|| self.error(item, "expected a name as text, or a mapping with a `name`"))?;
            let kind = if item.entries().is_some() { item.kind.clone() } else { NodeKind::Scalar(Value::Null) };
            Ok((name.to_owned(), DocumentNode::new(item.line, kind)))
        };
        match &node.kind {
            NodeKind::Map(entries) => Ok(entries.to_vec()),
            NodeKind::List(items) => items.iter().map(member).collect(),
            NodeKind::Scalar(Value::Null) => Ok(Vec::new()),
            _ if node.as_str().is_some_and(|names| names.contains(' ')) => {
                Err(self.error(node, "each name needs a `:` after it, or a `- ` before it"))
            }
            _ => Ok(vec![member(node)?]),
        }
    }

    fn data(&mut self, node: &DocumentNode) -> Result<Map, String> {
        let entries = self.entries(node, "variables must be a mapping, such as `port: 80`")?;
        Ok((self.convert)(self.draft, entries))
    }

    fn entries<'n>(&self, node: &'n DocumentNode, expected: &str) -> Result<&'n [(String, DocumentNode)], String> {
        node.entries().or(node.is_null().then_some(&[])).ok_or_else(|| self.error(node, expected))
    }

    fn error(&self, node: &DocumentNode, why: &str) -> String {
        format!("{}: {why}", node.place(self.file))
    }
}
