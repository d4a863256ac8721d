//! Ansible's INI inventories. Errors never quote a line, since it may hold a password.

use std::collections::BTreeSet;

use super::{add_hosts, literal};
use crate::ansible::as_switch;
use crate::inventory::draft::{ALL_ID, Draft, GroupId, UNGROUPED_ID};
use crate::inventory::target::is_password;
use crate::inventory::untyped::guard_switch;
use crate::text;
use crate::value::{Map, Value};

#[derive(Clone, Copy)]
enum Section {
    Hosts,
    Children,
    Vars,
}

pub fn read(draft: &mut Draft, file: &str, text: &str) -> Result<(), String> {
    let declared = (ALL_ID..draft.groups.len()).collect();
    let mut reader = IniReader { draft, group: UNGROUPED_ID, section: Section::Hosts, declared, mentions: Vec::new() };
    for (line, number) in text.split(['\n', '\r']).map(str::trim).zip(1..) {
        if !line.is_empty() && !line.starts_with(['#', ';']) {
            let place = format!("{file}:{number}");
            reader.line(line, &place).map_err(|why| format!("{place}: {why}"))?;
        }
    }
    reader.check_mentions()
}

struct IniReader<'a> {
    draft: &'a mut Draft,
    group: GroupId,
    section: Section,
    declared: BTreeSet<GroupId>,
    /// Where a group was given vars or a parent. Some section must declare it.
    mentions: Vec<(GroupId, String)>,
}

impl IniReader<'_> {
    fn line(&mut self, line: &str, place: &str) -> Result<(), String> {
        if let Some(title) = section_title(line) {
            return self.start_section(title, place);
        }
        match self.section {
            Section::Hosts => self.hosts(line, place),
            Section::Children => self.child(without_comment(line), place),
            Section::Vars => {
                let (key, value) = line.split_once('=').ok_or("a line under [GROUP:vars] must be KEY=VALUE")?;
                let (key, written) = (key.trim(), value.trim());
                let mut value = self.value(key, written, place);
                if value.as_str() == Some(written) && seems_to_end_in_comment(written) {
                    let why = format!(
                        "{place}: what looks like a comment is part of `{key}`, as in Ansible; move it to a line of its \
                         own, or quote the value"
                    );
                    self.draft.warn(why.clone());
                    // A password has yet to become a secret, which it does only as plain text.
                    value = if is_password(key) { value } else { value.refused_in_lua(why) };
                }
                self.draft.groups[self.group].data.merge(&Map::ordered([(key.to_owned(), value)]));
                Ok(())
            }
        }
    }

    fn start_section(&mut self, title: &str, place: &str) -> Result<(), String> {
        let (name, kind) = title.split_once(':').unwrap_or((title, "hosts"));
        self.section = match kind.trim() {
            "hosts" => Section::Hosts,
            "children" => Section::Children,
            "vars" => Section::Vars,
            _ => return Err("a section is [GROUP], [GROUP:children] or [GROUP:vars]".to_owned()),
        };
        self.group = self.named_group(name.trim())?;
        match self.section {
            Section::Vars => self.mentions.push((self.group, place.to_owned())),
            _ => drop(self.declared.insert(self.group)),
        }
        Ok(())
    }

    fn named_group(&mut self, name: &str) -> Result<GroupId, String> {
        if name.contains(char::is_whitespace) {
            return Err("a group's name must be one word".to_owned());
        }
        self.draft.group(name)
    }

    fn child(&mut self, name: &str, place: &str) -> Result<(), String> {
        let child = self.named_group(name)?;
        self.mentions.push((child, place.to_owned()));
        self.draft.add_child(self.group, child)
    }

    fn hosts(&mut self, line: &str, place: &str) -> Result<(), String> {
        let words = split_words(line).ok_or("a quote on this line is not closed")?;
        let Some((pattern, assignments)) = words.split_first() else { return Ok(()) };
        if pattern.contains('=') && !pattern.starts_with('@') {
            return Err("this line has no host; a group's variables go under [GROUP:vars]".to_owned());
        }
        let mut data = Vec::new();
        for assignment in assignments {
            let (key, value) = assignment
                .split_once('=')
                .filter(|(key, _)| !key.is_empty())
                .ok_or("only KEY=VALUE may follow a host, with no space around `=`; quote a value that holds spaces")?;
            data.push((key.to_owned(), self.value(key, value, place)));
        }
        add_hosts(self.draft, self.group, pattern, Map::ordered(data))
    }

    fn value(&mut self, key: &str, text: &str, place: &str) -> Value {
        guard_switches(place, key, self.draft.originals.adopt(place, key, literal::parse(text)))
    }

    fn check_mentions(&self) -> Result<(), String> {
        let Some((group, place)) = self.mentions.iter().find(|(group, _)| !self.declared.contains(group)) else {
            return Ok(());
        };
        let name = |group: &GroupId| &*self.draft.groups[*group].name;
        let suggestion = text::suggestion(name(group), self.declared.iter().map(name));
        Err(format!("{place}: there is no section [{0}] or [{0}:children]{suggestion}", name(group)))
    }
}

/// Quotes settle nothing, since a host's line loses them and Ansible's users write `"false"` for a switch too.
fn guard_switches(place: &str, key: &str, value: Value) -> Value {
    match &value {
        Value::Map(map) => {
            let entries =
                map.in_written_order().map(|(key, item)| (key.clone(), guard_switches(place, key, item.clone())));
            Map::ordered(entries).into()
        }
        _ => {
            let advice =
                format!("write `{key}=False` to switch it off, or give the text in quotes in group_vars or host_vars");
            guard_switch(place, key, value, &advice)
        }
    }
}

fn seems_to_end_in_comment(value: &str) -> bool {
    let before = without_comment(value);
    [" # ", " ; ", "\t#"].iter().any(|mark| value.contains(mark))
        || (before != value && as_switch(&before.into()) == Some(false))
}

fn without_comment(line: &str) -> &str {
    line.split(['#', ';']).next().unwrap_or_default().trim_end()
}

/// What is inside `[...]`, unless more follows it, as in `[2001:db8::5]:22` or `[a:c].example`.
fn section_title(line: &str) -> Option<&str> {
    let (title, rest) = line.strip_prefix('[')?.split_once(']')?;
    without_comment(rest).is_empty().then_some(title)
}

/// Splits as Python's `shlex` does, for which, unlike a shell, `#` starts a comment even inside a word.
fn split_words(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None, '#') => break,
            (None, ';') if word.is_none() => break,
            (None, _) if letter.is_whitespace() => words.extend(word.take()),
            (None, '"' | '\'') => {
                word.get_or_insert_default();
                quote = Some(letter);
            }
            (Some(open), _) if open == letter => quote = None,
            (None | Some('"'), '\\') => {
                let (word, escaped) = (word.get_or_insert_default(), letters.next()?);
                word.extend((quote.is_some() && !matches!(escaped, '"' | '\\')).then_some('\\'));
                word.push(escaped);
            }
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}
