//! The tags that stand in a project's YAML, whichever host would come to them.

use std::collections::BTreeSet;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::is_playbook;
use super::native::with_config;
use crate::document::{self, DocumentNode, NodeKind, Typing};
use crate::script::api::Project;

const DEEPEST_FILE: usize = 8;

/// None unless the script is a playbook or has called a role.
pub fn written_tags(project: &Project) -> BTreeSet<String> {
    let (mut tags, mut folders) = (BTreeSet::new(), project.documents.paths());
    if folders.is_empty() {
        return tags;
    }
    let special: &[&str] = if is_playbook(&project.script) { &["all", "tagged", "untagged"] } else { &[] };
    tags.extend(special.iter().chain(&["never"]).map(|tag| (*tag).to_owned()));
    folders.push(project.controller.folder().to_owned());
    folders.extend(with_config(project, |config| config.folders("roles_path", "~/.ansible/roles")).unwrap_or_default());
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = |top| WalkDir::new(top).follow_links(true).max_depth(DEEPEST_FILE).into_iter().filter_entry(is_shown);
    let files = BTreeSet::from_iter(folders.iter().flat_map(walk).flatten().map(DirEntry::into_path));
    let parse = |path: &Path| {
        let text = project.controller.text(path).ok().filter(|text| text.contains("tags"))?;
        document::parse(path, &text, Typing::Ansible).ok()
    };
    let roots = files.iter().filter(|path| is_playbook(path)).filter_map(|path| parse(path));
    roots.for_each(|root| add(&root, false, &mut tags));
    tags
}

fn add(node: &DocumentNode, is_tags: bool, tags: &mut BTreeSet<String>) {
    match &node.kind {
        NodeKind::Scalar(value) if is_tags => {
            tags.extend(value.to_string().split(',').map(|tag| tag.trim().to_owned()))
        }
        NodeKind::List(items) => items.iter().for_each(|item| add(item, is_tags, tags)),
        NodeKind::Map(entries) => entries.iter().for_each(|(key, item)| add(item, key == "tags", tags)),
        _ => {}
    }
}
