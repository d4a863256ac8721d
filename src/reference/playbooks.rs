//! What playbooks and roles can use, from the declarations in `ansible/`.

use super::{Argument, arguments, text, texts};
use crate::value::Value;

pub const INTRODUCTION: &str = "Playbooks and Ansible's roles can use these modules, arguments, keywords, filters, tests \
    and lookups. A run that could reach anything else is refused, and `deploy check` lists it.";

#[derive(Default)]
pub struct Playbooks {
    pub modules: Vec<Module>,
    /// Each a title, such as "Filters", and its text.
    pub lists: Vec<(String, String)>,
}

pub struct Module {
    pub name: String,
    /// With its collection.
    pub full_name: String,
    pub own: bool,
    pub summary: String,
    pub differences: Vec<String>,
    pub args: Vec<Argument>,
}

impl Playbooks {
    pub(super) fn new(described: &Value) -> Self {
        let module = |it: &Value| {
            let [name, full_name, summary] = ["name", "full_name", "summary"].map(|key| text(it, key));
            let (own, differences) = (it.get("own").is_truthy(), texts(it, "differences"));
            Module { name, full_name, own, summary, differences, args: arguments(it) }
        };
        Self {
            modules: described.get("modules").items().iter().map(module).collect(),
            lists: described.get("lists").items().iter().map(|it| (text(it, "title"), text(it, "text"))).collect(),
        }
    }

    /// By `ansible.copy`, or `ansible.builtin.copy`.
    pub fn find(&self, name: &str) -> Option<&Module> {
        self.modules.iter().find(|it| it.full_name == name || name.strip_prefix("ansible.") == Some(&it.name))
    }
}
