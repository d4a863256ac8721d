//! Ansible's side, which is run once for each version of a playbook and kept in the cache.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::outcome::Outcome;
use super::scene::Scene;
use crate::support::lab::runner;
use crate::support::{Captured, cache};

/// Raise it when the harness gives Ansible other hosts, or records something else.
const VERSION: u32 = 1;

/// scripts/prepare has the same name.
const COLLECTIONS: &str = "tools/ansible-collections-12.3.0";

const PATIENCE: Duration = Duration::from_secs(550);

/// The outcome of each round.
pub fn recorded(file: &Path) -> Option<Vec<Outcome>> {
    Some(serde_json::from_slice(&fs::read(file).ok()?).unwrap())
}

pub fn record(scene: &Scene, file: &Path) {
    let outcomes = Scene::ROUNDS.map(|round| {
        scene.begin(round);
        let outcome = run(scene);
        // A failure that nobody expects may come from the machine's load, so it is not kept.
        assert!(
            scene.playbook.fails || outcome.failed_hosts.is_empty(),
            "Ansible's {round} run failed\n{}",
            outcome.errors
        );
        outcome
    });
    let folder = file.parent().unwrap();
    fs::create_dir_all(folder).unwrap();
    let draft = tempfile::NamedTempFile::new_in(folder).unwrap();
    fs::write(&draft, serde_json::to_vec(&outcomes).unwrap()).unwrap();
    draft.persist(file).unwrap();
}

/// Where the outcomes are kept. Its name changes with all that they depend on.
pub fn record_file(scene: &Scene) -> PathBuf {
    let (source, program) = (&scene.playbook.source, scene.lab.tool("ansible-playbook").canonicalize().unwrap());
    let trees = scene.hosts.iter().map(|host| host.trees()).collect::<Vec<_>>();
    let mut digest = Sha256::new();
    digest.update(format!("{VERSION} {COLLECTIONS} {program:?} {trees:?} {:?}", scene.playbook.conditions));
    for entry in walkdir::WalkDir::new(source).sort_by_file_name() {
        let path = entry.as_ref().unwrap().path();
        let content = fs::read(path).unwrap_or_default();
        let executable = path.symlink_metadata().unwrap().mode() & 0o100;
        digest.update(format!(
            "{:?} {:?} {executable} {}",
            path.strip_prefix(source),
            path.read_link().ok(),
            content.len()
        ));
        digest.update(content);
    }
    let name = format!("{}-{}.json", source.file_stem().unwrap().display(), hex::encode(&digest.finalize()[..8]));
    cache::folder().join("playbooks").join(name)
}

fn run(scene: &Scene) -> Outcome {
    let collections = cache::folder().join(COLLECTIONS);
    let is_ready = collections.with_added_extension("ready").exists();
    let collections = runner::required(is_ready.then_some(collections).ok_or("run scripts/prepare tools".to_owned()));
    let mut command = scene.project.program(scene.lab.tool("ansible-playbook"));
    command.args(["-i", "hosts", "site.yml"]).args(scene.flags()).env("PYTHONPATH", collections);
    command.envs([
        ("ANSIBLE_STDOUT_CALLBACK", "ansible.posix.json"),
        ("ANSIBLE_PIPELINING", "1"),
        ("ANSIBLE_TIMEOUT", "60"),
    ]);
    let output = Captured::start(&mut command).finish(PATIENCE).unwrap_or_else(|output| output);
    // A task such as `pause` prints before the callback does.
    let start = output.stdout.find("{\n    \"").unwrap_or_default();
    match Value::deserialize(&mut serde_json::Deserializer::from_str(&output.stdout[start..])) {
        Ok(results) => Outcome::of_callback(scene, &results),
        Err(_) => {
            panic!("Ansible gave no results, and the exit code {:?}\n{}{}", output.code, output.stdout, output.stderr)
        }
    }
}
