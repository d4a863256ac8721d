//! Turns every case in tests/conformance into a test for each of its hosts. See docs/testing.md.

pub mod case;
pub mod fields;
mod machine;
mod matrix;
pub mod procedure;
mod promise;

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::cache::repository;
use crate::support::lab::runner::{self, Test};

pub fn tests() -> Vec<Test> {
    let folder = repository().join("tests/conformance");
    let files = walkdir::WalkDir::new(&folder).into_iter().flatten().map(|entry| entry.path().to_owned());
    let files: BTreeSet<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "lua")).collect();
    let mut tests = Vec::new();
    for file in files {
        let stem = file.strip_prefix(&folder).unwrap().with_extension("");
        let prefix = format!("conformance::{}", stem.to_string_lossy().replace('/', "::"));
        if runner::current().is_none_or(|name| name.starts_with(&prefix)) {
            // A broken file fails as one test, and the others still run.
            let broken = |error| vec![Test::new(prefix.clone(), move |_| panic!("{error}"))];
            tests.extend(tests_in(&file, &prefix).unwrap_or_else(broken));
        }
    }
    tests
}

fn tests_in(file: &Path, prefix: &str) -> Result<Vec<Test>, String> {
    let (mut tests, mut names) = (Vec::new(), BTreeSet::new());
    for case in case::load(file).map_err(|error| format!("{}: {error}", file.display()))? {
        let words: Vec<_> = case.name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        for kind in matrix::hosts_of(&case) {
            let (name, case) = (format!("{prefix}::{}::{kind}", words.join("_")), case.clone());
            if !names.insert(name.clone()) {
                return Err(format!("two cases are called {name}"));
            }
            let slow = case.is_slow_on(&kind);
            tests.push(Test::new(name, move |lab| procedure::follow(lab, &case, &kind)).slow_if(slow));
        }
    }
    Ok(tests)
}
