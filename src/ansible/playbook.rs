//! What must be known of a playbook's plays before the inventory is read.

use std::path::Path;

use super::patterns::LOCALHOST;
use crate::document::{self, DocumentNode, NodeKind, Typing};
use crate::lua::Controller;

/// Deeper imports are a loop, which is reported when the playbook runs.
const DEEPEST_IMPORT: usize = 8;

pub struct PlaybookHosts {
    pub names_localhost: bool,
    /// Every play has `connection: local`, so no host is logged in to.
    pub is_all_local: bool,
}

impl PlaybookHosts {
    /// `extra_vars` are as the command line has them.
    pub fn of(controller: &Controller, playbook: &Path, extra_vars: &[String]) -> Self {
        let mut found = Self { names_localhost: false, is_all_local: true };
        found.add(controller, playbook, extra_vars.iter().any(|given| has_localhost(given)), 0);
        found
    }

    fn add(&mut self, controller: &Controller, path: &Path, variable_may_name_it: bool, depth: usize) {
        let root = controller.text(path).and_then(|text| document::parse(path, &text, Typing::Ansible));
        let (Ok(root), true) = (root, depth < DEEPEST_IMPORT) else { return self.is_all_local = false };
        for play in items(&root) {
            let mut entries = play.entries().into_iter().flatten();
            if let Some((_, name)) = entries.find(|(key, _)| key.rsplit('.').next() == Some("import_playbook")) {
                let imported = path.with_file_name(name.as_str().unwrap_or_default());
                self.add(controller, &imported, variable_may_name_it, depth + 1);
                continue;
            }
            let mut patterns = play.get("hosts").into_iter().flat_map(items).filter_map(DocumentNode::as_str);
            self.names_localhost |= patterns.any(|it| has_localhost(it) || variable_may_name_it && it.contains("{{"));
            let connection = play.get("connection").and_then(DocumentNode::as_str);
            self.is_all_local &= matches!(connection, Some("local" | "ansible.builtin.local"));
        }
    }
}

fn has_localhost(text: &str) -> bool {
    LOCALHOST.iter().any(|name| text.contains(name))
}

/// A lone value is a list of one.
fn items(node: &DocumentNode) -> &[DocumentNode] {
    if let NodeKind::List(items) = &node.kind { items } else { std::slice::from_ref(node) }
}
