//! The inventory as `deploy hosts` shows it.

use std::collections::HashSet;
use std::sync::Arc;

use super::draft::ALL;
use super::{Group, Host, Inventory};
use crate::value::{Map, Value};

pub const FORMAT: i64 = 1;

impl Inventory {
    /// A host's data with Jinja as it was written, and without keys derived from Ansible's.
    pub fn written_data(&self, host: &Host) -> Value {
        self.originals.restore(self.as_written(host))
    }

    /// No Jinja is evaluated for that, and no vault opened.
    pub fn have_same_data(&self, one: &Host, other: &Host) -> bool {
        match (self.as_written(one), self.as_written(other)) {
            (Value::Map(one), Value::Map(other)) if Arc::ptr_eq(one, other) => true,
            _ => self.written_data(one) == self.written_data(other),
        }
    }

    fn as_written<'a>(&'a self, host: &'a Host) -> &'a Value {
        self.places.get(&host.name).and_then(|place| self.written.get(*place)).unwrap_or(&host.data)
    }

    /// The `selected` hosts in the shape of `ansible-inventory --list`. For Ansible's own formats it
    /// leaves out what Ansible does: empty groups, and the entry of a host that has no data.
    pub fn listing(&self, selected: &[Arc<Host>]) -> Value {
        let is_listed =
            |(_, value): &(&str, Value)| !self.is_ansible || value.as_map().is_some_and(|map| !map.is_empty());
        let names = selected.iter().map(|host| &*host.name).collect();
        let groups = self.groups.iter().map(|(name, group)| (&**name, self.list_group(name, group, &names)));
        let hostvars = selected.iter().map(|host| (&*host.name, self.written_data(host))).filter(is_listed);
        let meta = Value::map([("format", FORMAT.into()), ("hostvars", Value::map(hostvars))]);
        Value::map(groups.filter(is_listed).chain([("_meta", meta)]))
    }

    fn list_group(&self, name: &str, group: &Group, selected: &HashSet<&str>) -> Value {
        let mut hosts: Vec<&str> = group.listed_hosts.iter().map(|host| &**host).collect();
        if name == ALL {
            hosts.extend(self.hosts.iter().filter(|host| host.groups.is_empty()).map(|host| &*host.name));
        }
        hosts.retain(|host| selected.contains(host));
        let children = group.children.iter().map(|child| &**child).collect();
        let lists = [("hosts", hosts), ("children", children)].into_iter().filter(|(_, names)| !names.is_empty());
        let lists = lists.map(|(key, names)| (key.to_owned(), Value::list(names.into_iter().map(Value::from))));
        lists.collect::<Map>().into()
    }
}
