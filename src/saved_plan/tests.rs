use super::*;
use crate::event::{Change, HostStatus, Operation, Status};
use crate::report::tests::{change, edit, host, record, stopped};
use crate::value::{Content, Secret, Unknown, Value};

fn saved(hosts: &[HostReport]) -> (SavedPlan, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plan.json");
    SavedPlan::save(&hosts.iter().collect::<Vec<_>>(), &path).unwrap();
    (SavedPlan::load(&path).unwrap(), std::fs::read_to_string(path).unwrap())
}

fn compared(before: &[HostReport], after: &[HostReport]) -> Result<(), String> {
    saved(before).0.compare(&after.iter().collect::<Vec<_>>())
}

#[track_caller]
fn assert_difference(before: Vec<Operation>, after: Vec<Operation>, expected: &str) {
    let message = compared(&[host("a", before)], &[host("a", after)]).unwrap_err();
    assert_eq!(message.lines().nth(1), Some(format!("a: {expected}").as_str()));
}

fn sending(part: &str, value: Value) -> Operation {
    let changes = vec![Change { inputs: Value::map([(part, value)]), ..change("/etc/x") }];
    Operation { changes, ..record(1, "Send", Status::WillChange) }
}

#[test]
fn moved_lines_timings_and_settled_operations_are_no_difference() {
    let before = [sending("uid", Value::Unknown(Unknown::fresh())), record(2, "Fine", Status::NoChange)];
    let moved = Operation {
        source: "deploy.lua:9".into(),
        reason: "waits on deploy.lua:8".into(),
        seconds: 3.0,
        ..sending("uid", Value::Unknown(Unknown::fresh()))
    };
    assert_eq!(compared(&[host("a", before)], &[host("a", [moved])]), Ok(()));
}

#[test]
fn each_difference_is_named() {
    let step = |name| record(2, name, Status::WillChange);
    assert_difference(vec![edit("a")], vec![edit("b")], "`Motd` (deploy.lua:1): the diff for /etc/motd is different");
    assert_difference(vec![step("A")], vec![], "`A` (deploy.lua:2) was will-change, and is no longer planned");
    assert_difference(
        vec![step("A"), step("B")],
        vec![step("B")],
        "`A` (deploy.lua:2) was will-change, and is no longer planned",
    );
    assert_difference(
        vec![step("B")],
        vec![step("A"), step("B")],
        "`A` (deploy.lua:2) is will-change now, and is not in the saved plan",
    );
    assert_difference(
        vec![step("A"), step("B")],
        vec![step("B"), step("A")],
        "`B` (deploy.lua:2) now comes before `A` (deploy.lua:2)",
    );
    assert_difference(
        vec![record(2, "A", Status::MayChange)],
        vec![step("A")],
        "`A` (deploy.lua:2): its status was may-change, and is now will-change",
    );
    assert_difference(
        vec![sending("command", Value::list(["a b".into(), "c".into()]))],
        vec![sending("command", Value::list(["a".into(), "b c".into()]))],
        "`Send` (deploy.lua:1): the command for /etc/x is different",
    );
}

#[test]
fn hosts_that_come_go_or_swap_places_in_a_stage_are_differences() {
    let message = compared(&[host("a", []), host("b", [])], &[host("a", []), host("c", [])]).unwrap_err();
    assert!(
        message.ends_with("\nc: selected now, but not in the saved plan\nb: in the saved plan, but not selected now"),
        "{message}"
    );
    let plain = |name| host(name, [edit("x")]);
    assert_eq!(compared(&[plain("a"), plain("b")], &[plain("b"), plain("a")]), Ok(()));
    let staged = |name| host(name, [Operation { stage: Some("roll out".into()), ..edit("x") }]);
    assert!(
        compared(&[staged("a"), staged("b")], &[staged("b"), staged("a")])
            .unwrap_err()
            .contains("b: now comes before a")
    );
}

#[test]
fn a_secret_is_compared_but_neither_it_nor_its_hash_is_stored() {
    let plan = |secret: &'static str| {
        let content = Value::Content(Content::from_bytes(secret));
        let mut record = sending("env", Value::Secret(Secret::derived(secret)));
        record.changes.push(Change { after: Value::map([("content", content)]), ..change("/etc/private") });
        [host("a", [record])]
    };
    let (file, text) = saved(&plan("hunter2"));
    assert!(!text.contains("hunter2") && !text.contains(&Digest::of("hunter2").to_string()), "{text}");
    assert_eq!(file.compare(&[&plan("hunter2")[0]]), Ok(()));
    assert!(file.compare(&[&plan("hunter3")[0]]).unwrap_err().contains("the env for /etc/x is different"));
    let digest = |plan: &SavedPlan| plan.hosts[0].steps[0].changes[0].digests["env"].clone();
    assert_ne!(digest(&file), digest(&saved(&plan("hunter2")).0), "each file has its own salt");
}

#[test]
fn a_secret_that_hosts_share_costs_one_slow_digest() {
    let mut digester = Digester::new(Salt::default());
    for address in 0..200 {
        let hidden = Value::list([Value::Int(address), Value::Secret(Secret::derived("hunter2"))]);
        SavedHost::new(&host("a", [sending("input", hidden)]), &mut digester).unwrap();
    }
    assert_eq!(digester.slow_digests(), 1);
}

#[test]
fn a_plan_that_is_not_whole_is_neither_saved_nor_accepted() {
    let mut early = host("a", []);
    early.outcome.ended_early = true;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plan.json");
    for unfinished in [early, stopped(host("a", []), HostStatus::Unreachable, "no route")] {
        assert!(SavedPlan::save(&[&unfinished], &path).unwrap_err().contains("not saved"));
        assert!(!path.exists());
        assert!(compared(&[host("a", [])], &[unfinished]).unwrap_err().contains("cannot be checked"));
    }
}

#[test]
fn a_file_cut_at_any_byte_is_refused_as_truncated() {
    let (_, text) = saved(&[host("a", [edit("x")])]);
    let file = tempfile::NamedTempFile::new().unwrap();
    for length in 0..text.trim_end().len() {
        std::fs::write(file.path(), &text[..length]).unwrap();
        let message = SavedPlan::load(file.path()).unwrap_err();
        assert!(message.contains("is truncated"), "{length}: {message}");
    }
}
