//! The reference as `deploy doc` prints it.

use std::collections::BTreeMap;

use super::helpers::{Helper, helpers, script_helpers};
use super::playbooks::{INTRODUCTION, Module, Playbooks};
use super::{Argument, EntryKind, Reference, ReferenceEntry};
use crate::lua::for_ansible_module;
use crate::text::suggestion;

const WIDTH: usize = 80;
const COMMON: &str = "common";

pub fn index(reference: &Reference) -> String {
    let mut blocks = Vec::new();
    for (kind, title) in [(EntryKind::Operation, "Operations"), (EntryKind::Fact, "Facts")] {
        let rows = reference.modules().into_iter().filter_map(|(module, entries)| {
            let entries = entries.iter().filter(|entry| entry.kind == kind);
            let names: Vec<_> =
                entries.map(|entry| entry.short_name().split_once('.').map_or(module, |(_, rest)| rest)).collect();
            (!names.is_empty()).then(|| (module.to_owned(), names.join(", ")))
        });
        blocks.push(table(title, rows.collect()));
    }
    let roles = reference.entries.iter().filter(|entry| entry.kind == EntryKind::Role);
    let roles = roles.map(|role| (role.name.trim_start_matches("roles.").to_owned(), role.summary.clone()));
    blocks.extend([functions(), table("Roles", roles.collect())]);
    let advice = "`deploy doc files` lists a module, `deploy doc files.put` describes one name, and `deploy doc common` \
                  has the arguments that every operation takes. `deploy doc ansible` has what playbooks can use.";
    blocks.push(wrap(advice, 0));
    join(blocks)
}

fn functions() -> String {
    let mut by_owner = BTreeMap::<_, Vec<_>>::new();
    for helper in script_helpers().filter(Helper::is_function) {
        let (owner, name) = helper.parts().unwrap_or(("(global)", helper.name));
        by_owner.entry(owner).or_default().push(name);
    }
    table("Functions", by_owner.into_iter().map(|(owner, names)| (owner.to_owned(), names.join(", "))).collect())
}

/// A module, an operation, a fact, a role, a common argument or a helper. A name may be several of these.
pub fn topic(reference: &Reference, name: &str) -> Result<String, String> {
    let (entries, prefix) = (reference.entries.iter(), format!("{name}."));
    let is_role =
        |entry: &ReferenceEntry| entry.kind == EntryKind::Role && entry.name.strip_prefix("roles.") == Some(name);
    let named = entries.clone().filter(|entry| entry.name == name || entry.short_name() == name || is_role(entry));
    let mut blocks: Vec<_> = named.map(entry).collect();
    blocks.extend(reference.playbooks.find(name).map(module));
    let members = entries.filter(|entry| entry.name.starts_with(&prefix) || entry.short_name().starts_with(&prefix));
    blocks.push(members.map(|entry| listed(&entry.signature(), &entry.summary)).collect::<Vec<_>>().join("\n"));
    let common = reference.common.iter().filter(|argument| name == COMMON || argument.name == name);
    blocks.push(arguments("Taken by every operation, role and `with` block", common));
    blocks.extend(helpers().filter(|helper| helper.name.replace(':', ".") == name.replace(':', ".")).map(helper));
    let members = helpers().filter(|helper| helper.parts().is_some_and(|(owner, _)| owner == name));
    blocks.push(members.map(|helper| listed(helper.signature, &helper.summary)).collect::<Vec<_>>().join("\n"));
    blocks.extend((name == "ansible").then(|| playbooks(&reference.playbooks)));
    Some(join(blocks)).filter(|text| !text.is_empty()).ok_or_else(|| unknown(reference, name))
}

fn unknown(reference: &Reference, name: &str) -> String {
    let in_module = format!(".{name}");
    let full_names = reference.entries.iter().map(|entry| entry.name.as_str());
    let exact: Vec<_> = full_names.filter(|full| full.ends_with(&in_module)).collect();
    let names = reference.entries.iter().flat_map(|entry| [&entry.name, entry.short_name(), entry.module()]);
    let names = names.chain(reference.common.iter().map(|argument| argument.name.as_str())).chain([COMMON]);
    let modules = Vec::from_iter(reference.playbooks.modules.iter().map(|module| format!("ansible.{}", module.name)));
    let names = names.chain(modules.iter().map(String::as_str));
    let advice = match suggestion(name, names.chain(helpers().map(|helper| -> &str { helper.name }))) {
        _ if !exact.is_empty() => format!("; did you mean {}?", exact.join(", ")),
        none if none.is_empty() => "; `deploy doc` lists the names".to_owned(),
        near => near,
    };
    format!("nothing is named `{name}`{}", for_ansible_module(name).unwrap_or(advice))
}

fn entry(entry: &ReferenceEntry) -> String {
    let title = entry.signature() + if entry.own { "  (this project's)" } else { "" };
    let example: Vec<_> = entry.example.lines().map(|line| format!("  {line}").trim_end().to_owned()).collect();
    join(vec![
        title,
        wrap(&entry.summary, 2),
        wrap(&entry.details, 2),
        wrap(&entry.remarks().join(" "), 2),
        arguments("Arguments", entry.args.iter()),
        if example.is_empty() { String::new() } else { format!("Example:\n{}", example.join("\n")) },
    ])
}

fn module(module: &Module) -> String {
    let differences = module.differences.iter().map(|text| format!("\n  - {}", wrap(text, 4).trim_start()));
    let differences = String::from_iter(differences);
    join(vec![
        format!("{}  ({})", module.name, if module.own { "this project's module" } else { &module.full_name }),
        wrap(&module.summary, 2),
        arguments("Arguments", module.args.iter()),
        if differences.is_empty() { differences } else { format!("Differences from Ansible:{differences}") },
    ])
}

fn playbooks(playbooks: &Playbooks) -> String {
    let argument = |it: &Argument| match it.choices.is_empty() {
        true => it.name.clone(),
        false => format!("{} ({})", it.name, it.choices.join(", ")),
    };
    let row = |module: &Module| {
        let args = Vec::from_iter(module.args.iter().map(argument)).join(", ");
        let differences = module.differences.iter().map(|text| format!("Differs: {text}"));
        let lines = [module.summary.clone(), args].into_iter().filter(|line| !line.is_empty()).chain(differences);
        (module.name.clone(), Vec::from_iter(lines).join("\n"))
    };
    let introduction = wrap(&format!("{INTRODUCTION} `deploy doc ansible.copy` describes one module."), 0);
    let lists = playbooks.lists.iter().map(|(title, text)| format!("{title}:\n{}", wrap(text, 2)));
    join(
        [introduction, table("Modules", playbooks.modules.iter().map(row).collect())]
            .into_iter()
            .chain(lists)
            .collect(),
    )
}

fn helper(helper: Helper) -> String {
    let notes: Vec<_> = helper.notes.iter().map(|note| wrap(note, 2)).collect();
    join(vec![helper.signature.to_owned(), wrap(&helper.summary, 2), notes.join("\n")])
}

fn listed(signature: &str, summary: &str) -> String {
    format!("{signature}\n{}", wrap(summary, 4)).trim_end().to_owned()
}

fn arguments<'a>(title: &str, arguments: impl Iterator<Item = &'a Argument>) -> String {
    let row = |argument: &Argument| {
        let need = match &argument.default {
            Some(default) => format!("; default {default}"),
            None if argument.required => "; required".to_owned(),
            None => String::new(),
        };
        // The reference pages have a key to the types. Alone, this one would seem to demand a secret.
        let accepts = if argument.kind == "secret" { "string or secret".to_owned() } else { argument.accepts() };
        (argument.name.clone(), format!("{} ({accepts}{need})", argument.doc))
    };
    table(title, arguments.map(row).collect())
}

fn table(title: &str, rows: Vec<(String, String)>) -> String {
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count()).max() else { return String::new() };
    let rows = rows.iter().map(|(name, text)| format!("\n  {name:width$}  {}", wrap(text, width + 4).trim_start()));
    format!("{title}:{}", rows.collect::<String>())
}

fn join(mut blocks: Vec<String>) -> String {
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

/// Every line is indented, and line breaks in `text` stay.
pub fn wrap(text: &str, indent: usize) -> String {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            if !line.is_empty() && line.chars().count() + word.chars().count() >= WIDTH {
                lines.push(std::mem::take(&mut line));
            }
            line += &" ".repeat(if line.is_empty() { indent } else { 1 });
            line += word;
        }
        lines.push(line);
    }
    lines.join("\n")
}
