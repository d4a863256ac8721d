//! Inventories, as `deploy hosts` shows them.

mod ansible;
mod data;
mod in_scripts;
mod layout;
mod limits;
mod lua;
mod runs;
mod selection;
mod switches;
mod vaults;

use serde_json::Value;

use crate::support::{Project, Run};

const VAULT: &str = include_str!("../../fixtures/vault/whole.vault");

fn project_with(file: &str, text: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    project.write(file, text);
    project
}

/// `deploy hosts FILE FLAGS`, with `text` in that file.
#[track_caller]
fn hosts(file: &str, text: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    project_with(file, text).deploy(&[&["hosts", file], flags].concat())
}

#[track_caller]
fn hostvars(run: &Run) -> Value {
    run.expect_ok().json()["_meta"]["hostvars"].take()
}

/// The hosts in the order of the listing for people.
#[track_caller]
fn names(run: &Run) -> Vec<String> {
    let mut lines: Vec<_> = run.expect_ok().stdout.lines().collect();
    lines.pop();
    let first_words = lines.iter().filter_map(|line| line.split(' ').next());
    first_words.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// Each text, saved as `file`, is refused with its message.
#[track_caller]
fn expect_refusals(file: &str, cases: &[(&str, &str)]) {
    for (text, message) in cases {
        hosts(file, text, &[]).expect_code(2).expect_text(message);
    }
}
