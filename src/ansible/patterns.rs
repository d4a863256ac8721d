//! Patterns of hosts, as a play's `hosts` and the lookup `inventory_hostnames` take them.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::context::Context;
use super::error::{Error, Result};
use super::python::glob;
use super::python::re::{Anchor, Flags, Search};
use crate::event::HostName;

/// Each of them means the controller, unless the inventory has a host of that name.
pub const LOCALHOST: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

type Hosts<'a> = IndexSet<&'a HostName>;

/// In the order in which the terms name them. Those after `&` and `!` apply last, wherever they stand.
pub fn matching<'a>(context: &'a Context, patterns: &[&str]) -> Result<Hosts<'a>> {
    let (mut wanted, mut filters) = (None, Vec::new());
    for term in patterns.iter().flat_map(|pattern| terms(context, pattern)) {
        match term.strip_prefix(['!', '&']) {
            Some(rest) => filters.push((term.starts_with('&'), of_term(context, rest)?)),
            None => wanted.get_or_insert_with(Hosts::new).extend(of_term(context, term)?),
        }
    }
    let all = context.variables().groups.get("all").filter(|_| !filters.is_empty());
    let mut hosts = wanted.unwrap_or_else(|| all.into_iter().flatten().collect());
    hosts.retain(|host| filters.iter().all(|(keeps, named)| named.contains(host) == *keeps));
    Ok(hosts)
}

/// Colons and blanks part them only where there is no comma.
fn terms<'p>(context: &Context, pattern: &'p str) -> Vec<&'p str> {
    static TERM: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:\[[^\]]*\]|[^\s:\[\]])+").expect("it is valid"));
    let is_address = pattern.parse::<Ipv6Addr>().is_ok() || context.variables().hosts.contains_key(pattern);
    match is_address || pattern.contains(',') {
        true => pattern.split(',').map(str::trim).filter(|term| !term.is_empty()).collect(),
        false => TERM.find_iter(pattern).map(|term| term.as_str()).collect(),
    }
}

/// It may end with an index or with a range, which includes its end.
fn of_term<'a>(context: &'a Context, term: &str) -> Result<Hosts<'a>> {
    static SUBSCRIPT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^([^~].*)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$").expect("it is valid"));
    if let Some((host, _)) = context.variables().hosts.get_key_value(term) {
        return Ok([host].into());
    }
    let Some(parts) = SUBSCRIPT.captures(term) else { return named(context, term) };
    let hosts = named(context, &parts[1])?;
    let number = |group| parts.get(group).and_then(|digits| digits.as_str().parse::<isize>().ok());
    let (first, last) = match number(2) {
        Some(index) => [if index < 0 { index + hosts.len().cast_signed() } else { index }; 2].into(),
        None => (number(3).unwrap_or(isize::MAX), number(4).unwrap_or(isize::MAX)),
    };
    Ok((0..).zip(hosts).filter(|(index, _)| (first..=last).contains(index)).map(|(_, host)| host).collect())
}

/// A name, a glob or a regular expression after `~`, each of which may match both groups and hosts.
fn named<'a>(context: &'a Context, name: &str) -> Result<Hosts<'a>> {
    let variables = context.variables();
    let regex = match name.strip_prefix('~') {
        Some(regex) => Some((regex.to_owned(), Anchor::Start)),
        None => name.contains(['*', '?', '[']).then(|| (glob::as_regex(name), Anchor::BothEnds)),
    };
    let Some((regex, anchor)) = regex else {
        let host = variables.hosts.get_key_value(name).map(|(host, _)| host);
        let host = host.or(variables.localhost.as_ref().filter(|_| LOCALHOST.contains(&name)));
        let hosts: Hosts =
            variables.groups.get(name).map_or_else(|| host.into_iter().collect(), |it| it.iter().collect());
        return context.pay(hosts.len()).map(|()| hosts);
    };
    let matches =
        |text: &str| Ok::<_, Error>(Search::new(&regex, Flags::default(), anchor, text)?.first(context)?.is_some());
    let mut hosts = Hosts::new();
    for (group, members) in &variables.groups {
        hosts.extend(matches(group)?.then_some(members).into_iter().flatten());
    }
    for host in variables.listed_hosts() {
        hosts.extend(matches(host)?.then_some(host));
    }
    context.pay(hosts.len()).map(|()| hosts)
}
