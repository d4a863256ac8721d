//! Runs every playbook in tests/playbooks under Ansible and under deploy, on twin hosts. See docs/testing.md.

mod ansible;
mod compare;
mod outcome;
mod playbook;
mod scene;
mod state;

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use self::outcome::Outcome;
use self::playbook::Playbook;
use self::scene::Scene;
use crate::support::Run;
use crate::support::cache::repository;
use crate::support::lab::Lab;
use crate::support::lab::runner::{self, Test};

pub fn tests() -> Vec<Test> {
    let paths = fs::read_dir(repository().join("tests/playbooks")).unwrap().map(|entry| entry.unwrap().path());
    let stems: BTreeSet<_> = paths.map(|path| path.with_extension("")).collect();
    let named = stems.into_iter().map(|stem| (format!("playbooks::{}", stem.file_name().unwrap().display()), stem));
    let wanted = named.filter(|(name, _)| runner::current().is_none_or(|current| current == *name));
    let test = |(name, stem): (String, std::path::PathBuf)| match Playbook::load(&stem) {
        Ok(playbook) => {
            let slow = playbook.slow;
            Test::new(name, move |lab| judge(lab, &playbook)).slow_if(slow)
        }
        Err(error) => Test::new(name, move |_| panic!("{error}")),
    };
    wanted.map(test).collect()
}

fn judge(lab: &Lab, playbook: &Playbook) {
    let scene = Scene::new(lab, playbook);
    let file = ansible::record_file(&scene);
    let Some(expected) = ansible::recorded(&file) else {
        ansible::record(&scene, &file);
        // New namespaces give the twins the same names, addresses and ports.
        runner::start_again()
    };
    let any_failed = expected.iter().any(|outcome| !outcome.failed_hosts.is_empty());
    assert!(any_failed || !playbook.fails, "it has `fails`, but no host failed under Ansible");
    for (round, expected) in Scene::ROUNDS.into_iter().zip(&expected) {
        assert!(
            playbook.fails || expected.failed_hosts.is_empty(),
            "Ansible's {round} run failed\n{}",
            expected.errors
        );
        scene.begin(round);
        let plan = plan(&scene);
        let run = scene.project.deploy(&[&["run", "hosts", "site.yml", "--yes"], &scene.flags()[..]].concat());
        println!("{plan}\n{run}");
        assert!(matches!(run.code, Some(0 | 1)), "the {round} run did not start, or did not end");
        let mut faults = compare::differences(&scene, expected, &Outcome::of_report(&scene, &run));
        faults.extend(unplanned(&run));
        assert!(faults.is_empty(), "after the {round} run (- Ansible, + deploy):\n{}", faults.join("\n"));
        run.expect_code(i32::from(!expected.failed_hosts.is_empty()));
    }
}

fn plan(scene: &Scene) -> Run {
    let before: Vec<_> = scene.hosts.iter().map(|host| host.snapshot()).collect();
    let plan = scene.project.deploy(&[&["plan", "hosts", "site.yml"], &scene.flags()[..]].concat());
    for (host, before) in scene.hosts.iter().zip(&before) {
        let mut written = host.snapshot().changes_since(before);
        written.retain(|path| !scene.playbook.ignores(path));
        assert!(written.is_empty(), "{plan}\nthe plan wrote {written:?}");
    }
    if !scene.playbook.fails {
        plan.expect_ok();
        assert!(outcome::list(&plan.report["hosts"]).all(|host| host["ended_early"] != true), "{plan}\nit ended early");
    }
    plan
}

fn unplanned(run: &Run) -> impl Iterator<Item = String> {
    let operations = outcome::list(&run.report["hosts"]).flat_map(|host| outcome::list(&host["operations"]));
    let describe = |operation: &Value| format!("{} at {} was not planned", operation["operation"], operation["source"]);
    operations.filter(|operation| operation["unplanned"] == true).map(describe)
}
