use std::collections::BTreeSet;

use super::{hosts, names};
use crate::support::Project;

const FILE: &str = "inventory.lua";
const FLEET: &str = r#"return {
  db = { "db1", "[2001:db8::5]:22" }, web = { "web[1:3]" }, paris = { "web1", "db1" }, spare = {},
  site = { children = { "web", "spare" } },
}"#;

#[test]
fn a_limit_takes_names_groups_globs_and_ranges() {
    let cases: [(&str, &[&str]); 10] = [
        ("web2,db1", &["db1", "web2"]),
        ("site", &["web1", "web2", "web3"]),
        ("web, !web2", &["web1", "web3"]),
        ("!web2,web", &["web1", "web3"]),
        ("!db", &["web1", "web2", "web3"]),
        ("web,&paris", &["web1"]),
        ("*1", &["db1", "web1"]),
        ("par*", &["db1", "web1"]),
        ("web[2:3],spare", &["web2", "web3"]),
        ("[2001:db8::5]:22", &["[2001:db8::5]:22"]),
    ];
    for (pattern, expected) in cases {
        assert_eq!(names(&hosts(FILE, FLEET, &["--limit", pattern])), expected, "--limit {pattern}");
    }
}

#[test]
fn a_limit_that_is_empty_mistyped_or_matches_nothing_is_refused() {
    let cases = [
        ("", "--limit is empty"),
        (",", "the pattern is empty"),
        ("!", "no host or group"),
        ("web,!wbe2", "did you mean `web2`?"),
        ("mail*", "matches no host"),
        ("spare", "matches no host"),
        ("web,!web", "matches no host"),
        ("web:!web2", "joined with `,`"),
    ];
    for (pattern, message) in cases {
        hosts(FILE, FLEET, &["--limit", pattern]).expect_code(2).expect_text(message);
    }
}

fn shard(list: &str, shard: &str) -> BTreeSet<String> {
    names(&Project::new().deploy(&["hosts", list, "--shard", shard])).into_iter().collect()
}

#[test]
fn shards_cover_every_host_once_and_evenly() {
    let parts = ["1/3", "2/3", "3/3"].map(|part| shard("web[1:300]", part));
    assert!(parts.iter().all(|part| (75..125).contains(&part.len())), "{parts:?}");
    assert_eq!(parts.iter().map(BTreeSet::len).sum::<usize>(), 300);
    assert_eq!(parts.iter().flatten().collect::<BTreeSet<_>>().len(), 300);
}

#[test]
fn a_host_keeps_its_shard_as_others_come_and_go() {
    let mut after = shard("new[1:9],web[11:60]", "2/4");
    after.retain(|name| name.starts_with("web"));
    assert_eq!(after, &shard("web[1:60]", "2/4") - &shard("web[1:10]", "2/4"));
}

#[test]
fn an_empty_shard_succeeds_and_a_malformed_one_is_refused() {
    assert_eq!(shard("web1", "1/2").len() + shard("web1", "2/2").len(), 1);
    for (part, message) in [("0/2", "count from 1"), ("3/2", "I from 1 to N"), ("1/0", "I from 1 to N"), ("2", "I/N")] {
        Project::new().deploy(&["hosts", "web1", "--shard", part]).expect_code(2).expect_text(message);
    }
}
