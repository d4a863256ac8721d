//! A fleet's results as entries: each set of hosts with the same changes once.

use std::collections::HashMap;

use super::groups::{digest, group_by, names, same_results, shown_part};
use super::host_list::{MOST_ITEMS, host_list};
use super::model::{HostReport, host_label, is_quiet};
use super::page::{Look, Page, Tone};
use super::result::{ShownDetail, heading, host_failure, own_error, padded_label, result};
use crate::event::{Operation, Status};
use crate::text::count;
use crate::value::Digest;

/// Hosts beyond these entries are listed by operation, so that no kind of change goes unmentioned.
const MOST_ENTRIES: usize = 20;
/// Where entries must be folded, this many stand for all that change the same lines of the script.
const MOST_ALIKE: usize = 3;

/// Gives `emit` the text of each entry in turn. Hosts with nothing to do come last, as one entry.
pub fn entries(hosts: &[&HostReport], look: Look, mut emit: impl FnMut(String)) {
    let mut page = Page::new(look);
    let (settled, busy): (Vec<_>, Vec<_>) = hosts.iter().copied().partition(|host| !look.verbose && host.is_settled());
    let (groups, folded) = choose(same_results(busy, look.verbose), page.limit(MOST_ENTRIES));
    let mut shown = HashMap::new();
    for group in &groups {
        entry(&mut page, group, &mut shown);
        emit(page.take());
    }
    if !folded.is_empty() {
        page.line(0, &[(Tone::Strong, &host_list(&names(&folded), MOST_ITEMS))]);
        by_operation(&mut page, 2, &folded);
        for group in
            group_by(folded.iter().copied().filter(|host| !host.is_ok()), |host| host_label(host.outcome.status))
        {
            let status = group[0].outcome.status;
            page.line(
                2,
                &[
                    (status.into(), host_label(status)),
                    (Tone::Plain, ": "),
                    (Tone::Plain, &host_list(&names(&group), MOST_ITEMS)),
                ],
            );
        }
        page.folded(2, "these hosts differ in their details");
        emit(page.take());
    }
    if !settled.is_empty() && settled.len() < hosts.len() {
        page.line(0, &[(Tone::Good, "Nothing to do: "), (Tone::Plain, &host_list(&names(&settled), MOST_ITEMS))]);
        emit(page.take());
    }
}

/// The groups that get an entry, and the hosts that are folded. Failures come first, then what is unusual.
fn choose(mut groups: Vec<Vec<&HostReport>>, most: usize) -> (Vec<Vec<&HostReport>>, Vec<&HostReport>) {
    if groups.len() <= most {
        return (groups, Vec::new());
    }
    groups.sort_by_key(|group| group.iter().all(|host| host.is_ok()));
    let (mut chosen, mut folded, mut alike) = (Vec::new(), Vec::new(), HashMap::<_, usize>::new());
    for group in groups {
        let Some(host) = group.first() else { continue };
        let active = host.operations.iter().filter(|record| !is_quiet(record));
        let lines: Vec<_> = active.map(|record| (&record.source, record.status)).collect();
        let earlier = alike.entry(digest(&lines)).or_default();
        if chosen.len() < most && (*earlier < MOST_ALIKE || !host.is_ok()) {
            *earlier += 1;
            chosen.push(group);
        } else {
            folded.extend(group);
        }
    }
    (chosen, folded)
}

/// `shown` has the first host under which each result was shown. It is not spelt out again, so that what is
/// odd about an entry stands out.
fn entry<'a>(page: &mut Page, group: &[&'a HostReport], shown: &mut HashMap<Digest, &'a str>) {
    let Some(host) = group.first() else { return };
    page.line(0, &[(Tone::Strong, &host_list(&names(group), page.limit(MOST_ITEMS)))]);
    let verbose = page.look.verbose;
    let is_shown = |record: &Operation| verbose || !(is_quiet(record) || record.status == Status::NotRun);
    for record in host.operations.iter().filter(|record| is_shown(record)) {
        let first = *shown.entry(digest(&shown_part(record))).or_insert(&host.name);
        if first == &*host.name || record.changes.is_empty() || record.error.is_some() {
            result(page, 2, "", record, ShownDetail::Diffs);
        } else {
            heading(page, 2, "", record, &format!("as on {first}"));
        }
    }
    let one_speaks_for_all =
        own_error(host).is_some() && group.iter().any(|other| other.outcome.error != host.outcome.error);
    host_failure(page, 2, &if one_speaks_for_all { format!("each like {}, ", host.name) } else { String::new() }, host);
    for note in &host.outcome.notes {
        page.message(2, (Tone::Unsure, "note: "), note);
    }
    if host.outcome.ended_early && host.outcome.notes.is_empty() {
        page.message(2, (Tone::Unsure, "note: "), "the plan ends early; only execution can tell the rest");
    }
}

/// Each line of the script that does something, with the hosts on which it does.
pub fn by_operation(page: &mut Page, indent: usize, hosts: &[&HostReport]) {
    let records = hosts.iter().flat_map(|host| host.operations.iter().map(|record| (&*host.name, &**record)));
    let active = records.filter(|(_, record)| !is_quiet(record) && record.status != Status::NotRun);
    let lines = group_by(active, |&(_, record)| (&record.source, &record.operation));
    for group in lines.into_iter().flat_map(|line| group_by(line, |(_, record)| record.status)) {
        let (_, record) = group[0];
        let one_name = group.iter().all(|(_, other)| other.name == record.name);
        let name = format!("{} ", if one_name { &record.name } else { &record.operation });
        let (status, place) = (padded_label(record.status, page.look), format!("({})", record.source));
        page.hanging(
            indent,
            indent + 4,
            &[(record.status.into(), &status), (Tone::Plain, &name), (Tone::Faint, &place)],
        );
        let mut hosts: Vec<_> = group.iter().map(|(host, _)| *host).collect();
        hosts.dedup();
        let times =
            if hosts.len() < group.len() { format!(", {} in all", count(group.len(), "time")) } else { String::new() };
        page.line(indent + 4, &[(Tone::Faint, &format!("on {}{times}", host_list(&hosts, MOST_ITEMS)))]);
    }
}
