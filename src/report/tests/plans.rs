use super::*;
use crate::report::entries::entries;
use crate::report::host_list;
use crate::report::page::Look;

fn shown(hosts: &[HostReport], look: Look) -> String {
    let mut text = String::new();
    entries(&hosts.iter().collect::<Vec<_>>(), look, |entry| text.push_str(&entry));
    text
}

#[test]
fn two_hundred_hosts_with_one_odd_member_are_two_entries() {
    let member = |number| {
        let record = Operation { seconds: f64::from(number), ..edit(if number == 77 { "odd" } else { "usual" }) };
        host(&format!("web{number:03}"), [record, super::record(2, "Fine", Status::NoChange)])
    };
    let expected = "\
web[001:076], web[078:200] (199 hosts)
  will-change  Motd (deploy.lua:1): why
      update /etc/motd
        --- old
        +++ new
        @@ -1 +1 @@
        -hello
        +usual
web077
  will-change  Motd (deploy.lua:1): why
      update /etc/motd
        --- old
        +++ new
        @@ -1 +1 @@
        -hello
        +odd
";
    assert_eq!(shown(&(1..=200).map(member).collect::<Vec<_>>(), Look::default()), expected);
}

#[test]
fn ten_thousand_different_hosts_stay_readable_and_hide_no_operation() {
    let mut hosts: Vec<_> =
        (1..=10_000).map(|number| host(&format!("web{number}"), [edit(&number.to_string())])).collect();
    hosts[9_000].operations.push(Arc::new(record(2, "Wipe the disk", Status::WillChange)));
    hosts[9_500] = stopped(host("web9501", []), HostStatus::Unreachable, "no route");
    let text = shown(&hosts, Look { width: Some(80), ..Look::default() });
    assert!(text.lines().count() < 60, "{text}");
    assert!(text.lines().all(|line| line.len() <= 80), "{text}");
    assert!(text.contains("+9001\n  will-change  Wipe the disk (deploy.lua:2)"), "{text}");
    assert!(text.contains("web9501\n  unreachable: no route\n"), "{text}");
}

#[test]
fn an_operation_of_a_folded_entry_is_still_named() {
    let member = |line| host(&format!("web{line}"), [record(line, "Own", Status::WillChange)]);
    let text = shown(&(1..=30).map(member).collect::<Vec<_>>(), Look::default());
    assert!(text.contains("Own (deploy.lua:30)\n      on web30\n"), "{text}");
}

#[test]
fn a_failure_lines_up_with_the_rest_of_a_plan() {
    let hosts = [host("a", [record(1, "One", Status::WillChange), record(2, "Two", Status::Failed)])];
    let text = shown(&hosts, Look { is_plan: true, ..Look::default() });
    assert!(text.contains("  will-change  One") && text.contains("  failed       Two"), "{text}");
}

#[test]
fn hosts_that_fail_alike_are_one_entry() {
    let down = |name| stopped(host(name, []), HostStatus::Unreachable, &format!("cannot reach {name}"));
    let text = shown(&[down("db1"), down("db2")], Look::default());
    assert_eq!(text, "db1, db2 (2 hosts)\n  each like db1, unreachable: cannot reach db1\n");
}

#[test]
fn attributes_and_versions_show_old_and_new() {
    let mode = |mode: &str| Value::map([("mode", mode.into())]);
    let changes = vec![
        Change { before: mode("644"), after: mode("600"), ..change("/etc/x") },
        Change { before: "1.0".into(), after: "1.1".into(), ..change("nginx") },
        Change { action: ChangeKind::Create, after: mode("755"), ..change("/srv") },
    ];
    let text = shown(&[host("a", [Operation { changes, ..record(1, "x", Status::WillChange) }])], Look::default());
    let lines: Vec<_> = text.lines().skip(2).map(str::trim).collect();
    assert_eq!(lines, ["update /etc/x: mode 644 -> 600", "update nginx: 1.0 -> 1.1", "create /srv: mode 755"]);
}

#[test]
fn what_needs_no_change_is_shown_only_when_verbose() {
    let hosts = [host("a", [record(1, "Fine", Status::NoChange)])];
    assert_eq!(shown(&hosts, Look::default()), "");
    assert_eq!(
        shown(&hosts, Look { verbose: true, ..Look::default() }),
        "a\n  no-change    Fine (deploy.lua:1): why\n"
    );
}

#[test]
fn host_lists_use_the_inventory_range_syntax() {
    let list = |names: &str, most| host_list(&names.split(' ').collect::<Vec<_>>(), most);
    assert_eq!(list("web8 web9 web10 web11", 8), "web[8:11] (4 hosts)");
    assert_eq!(list("r1-n09.x r1-n10.x r1-n11.x db", 8), "r1-n[09:11].x, db (4 hosts)");
    assert_eq!(list("10.0.0.1 10.0.0.2 10.0.0.3", 8), "10.0.0.[1:3] (3 hosts)");
    assert_eq!(list("a1 a2 a4 a05", 8), "a1, a2, a4, a05 (4 hosts)");
    assert_eq!(list("é è ê 99999999999999999999 99999999999999999998", 2), "é, è and 3 more (5 hosts)");
}

#[test]
fn equal_records_of_many_hosts_are_kept_once() {
    let hosts = ["a", "b"].map(|name| host(name, [record(1, "Fine", Status::NoChange)]));
    let hosts = ledger(Pass::Plan, events(Pass::Plan, &hosts)).report.hosts;
    assert!(Arc::ptr_eq(&hosts[0].operations[0], &hosts[1].operations[0]));
}
