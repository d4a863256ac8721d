//! Which hosts a case runs on, beyond those that it names.

use std::env;

use super::case::Case;
use crate::support::lab::{Host, SYSTEMS, System, runner};

/// The hosts that the case names, then their counterparts on the systems that were asked for.
pub fn hosts_of(case: &Case) -> Vec<String> {
    let mut hosts = case.hosts.clone();
    for named in case.hosts.iter().filter(|named| stands_for_others(named, case)) {
        for system in chosen_systems() {
            let kind = match (named.ends_with("systemd"), system.name) {
                (false, name) => name.to_owned(),
                (true, _) if system.is_like_alpine() => continue,
                (true, "debian") => "systemd".to_owned(),
                (true, name) => format!("{name}+systemd"),
            };
            if !hosts.contains(&kind) {
                hosts.push(kind);
            }
        }
    }
    hosts
}

/// Any other host is named for a trait of its own, unless the case says what it needs.
fn stands_for_others(kind: &str, case: &Case) -> bool {
    matches!(kind, "debian" | "systemd") || !case.needs.is_empty() && !kind.starts_with("guest")
}

fn chosen_names() -> Vec<String> {
    let names = env::var("DEPLOY_TEST_MATRIX").unwrap_or_default();
    let names: Vec<_> = names.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect();
    for name in &names {
        let is_known = name == "all" || System::named(name).is_some();
        assert!(is_known, "DEPLOY_TEST_MATRIX: no system is called {name:?}");
    }
    names
}

fn chosen_systems() -> Vec<&'static System> {
    let names = chosen_names();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let has_rootfs = env::var_os("DEPLOY_TEST_ROOTFS").is_some_and(|path| !path.is_empty());
    let is_chosen = |system: &&System| {
        names.contains(&system.name) || if system.is_foreign() { has_rootfs } else { names.contains(&"all") }
    };
    SYSTEMS.iter().filter(is_chosen).collect()
}

/// Ends the test as ignored on a host that lacks something. A case must work on the hosts that it names,
/// unless one of its layers says in `/not-run` why this machine could not build it.
pub fn leave_unless_suited(case: &Case, kind: &str, host: &Host) {
    if host.exists("/not-run") {
        runner::not_run(host.read("/not-run").trim());
    }
    if is_named(case, kind) {
        return;
    }
    if kind.starts_with("rootfs") && !case.layers.is_empty() && case.needs.is_empty() {
        runner::not_run(&format!("needs the layer {}", case.layers.join(", ")));
    }
    for need in needs(case, kind) {
        let test = if need.starts_with('/') { "test -e" } else { "command -v" };
        if !host.succeeds(&format!("{test} {need}")) {
            runner::not_run(&format!("needs {need}"));
        }
    }
}

fn is_named(case: &Case, kind: &str) -> bool {
    case.hosts.iter().any(|named| named == kind)
}

/// A case may name a host for the very program that it lacks, so nothing goes without saying there.
pub fn needs<'a>(case: &'a Case, kind: &str) -> Vec<&'a str> {
    let evident = evident_needs(case).filter(|_| !is_named(case, kind));
    case.needs.iter().map(String::as_str).chain(evident).collect()
}

fn evident_needs(case: &Case) -> impl Iterator<Item = &str> {
    let steps = || case.steps.iter().map(|(_, step)| step);
    let says = |word| steps().filter_map(|step| step.script.as_ref()).chain([&case.data]).any(|lua| lua.contains(word));
    let needs = [("apt-get", steps().any(|step| step.apt.is_some())), ("sudo", says("_sudo")), ("doas", says("_doas"))];
    needs.into_iter().filter_map(|(program, is_needed)| is_needed.then_some(program))
}
