//! Random scripts on random starting states, checked against a model. See docs/testing.md.
//!
//! Many cases share a call of the binary: each has its own folder, account names and explicit ids.

mod accounts;
mod apps;
mod draw;
mod files;
mod script;
mod series;
mod stage;
mod verdict;

use std::env;

use draw::Case;
use files::World;
use stage::Stage;
use verdict::Record;

use crate::support::lab::{Host, Lab};
use crate::support::{Project, Run};

crate::host_tests![
    random_scripts_keep_the_plans_word,
    #[slow]
    random_scripts_keep_the_plans_word_on_busybox,
    random_roles_restart_each_app_that_changed,
    #[slow]
    a_series_of_owned_blocks_ends_as_its_last_alone
];

const CASES_IN_A_CALL: usize = 20;
const MOST_SHOWN: usize = 8;

fn random_scripts_keep_the_plans_word(lab: &Lab) {
    try_scripts(lab, &lab.debian(), 0, 60);
}

fn random_scripts_keep_the_plans_word_on_busybox(lab: &Lab) {
    try_scripts(lab, &lab.busybox(), 1_000_000, 20);
}

fn random_roles_restart_each_app_that_changed(lab: &Lab) {
    let host = lab.debian();
    try_seeds(0, 20, |seeds| apps::try_together(lab, &host, seeds));
}

fn a_series_of_owned_blocks_ends_as_its_last_alone(lab: &Lab) {
    try_seeds(0, 6, |seeds| series::try_together(lab, seeds));
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn try_scripts(lab: &Lab, host: &Host, first_seed: u64, count: u64) {
    let (stage, project) = (Stage::new(host), lab.project(&[host]));
    project.write("operations/own/file.lua", include_str!("own_file.lua"));
    try_seeds(first_seed, count, |seeds| try_together(&stage, &project, seeds));
}

fn try_seeds(first_seed: u64, count: u64, faults_of: impl Fn(&[u64]) -> Vec<String>) {
    let (first_seed, count) = (setting("DEPLOY_TEST_SEED", first_seed), setting("DEPLOY_TEST_CASES", count));
    let seeds: Vec<u64> = (first_seed..first_seed + count).collect();
    let mut faults = Vec::new();
    for seeds in seeds.chunks(CASES_IN_A_CALL) {
        let found = faults_of(seeds);
        println!("seeds {} to {}: {} failed", seeds[0], seeds[seeds.len() - 1], found.len());
        faults.extend(found);
        assert!(faults.len() < MOST_SHOWN, "{}", faults.join("\n"));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A description of each case that went wrong.
fn try_together(stage: &Stage, project: &Project, seeds: &[u64]) -> Vec<String> {
    let mut world = stage.empty_world();
    let cases: Vec<Case> = seeds.iter().map(|seed| Case::draw(*seed, &mut world)).collect();
    stage.set(&world);
    let script: String = cases.iter().map(Case::script).collect();
    let start = world.clone();

    let untouched = stage.host.snapshot();
    let plan = project.plan(&script);
    if let Some(refused) = refused_case(&plan, &cases, &start) {
        let others: Vec<u64> = seeds.iter().copied().filter(|seed| *seed != refused.seed).collect();
        return if others.is_empty() { Vec::new() } else { try_together(stage, project, &others) };
    }
    plan.expect_ok();
    assert_eq!(stage.host.snapshot().changes_since(&untouched), [""; 0], "the plan wrote on the host\n{plan}");
    let passes = [(); 2].map(|()| Pass::run(stage, project, &script, &cases, &mut world));

    let mut first_line = 0;
    let faults = cases.iter().filter_map(|case| {
        let lines = first_line..first_line + case.operations.len();
        first_line = lines.end;
        let record = Record { case, lines, start: &start, plan: &plan, passes: &passes };
        record.fault().map(|fault| record.describe(&fault, seeds))
    });
    faults.collect()
}

/// The case for which the plan was refused, since a later line takes a user out of the group that an earlier one gave.
fn refused_case<'a>(plan: &Run, cases: &'a [Case], start: &World) -> Option<&'a Case> {
    let text = plan.text();
    let refusal = text.lines().find(|line| line.contains("undo each other") && line.contains("`append = true`"))?;
    let (earlier, _) = refusal.split_once(" and ").unwrap();
    let line: usize = earlier.rsplit(':').next().unwrap().parse().unwrap();
    let lines: Vec<_> = cases.iter().flat_map(|case| case.operations.iter().map(move |each| (case, each))).collect();
    let mut world = start.clone();
    lines.iter().for_each(|(_, operation)| _ = world.perform(operation));
    let (case, operation) = lines[line - 1];
    assert_eq!(world.perform(operation), "executed-changed", "the model has that line hold\n{plan}");
    Some(case)
}

/// One run of the script, by the binary and by the model.
struct Pass {
    run: Run,
    found: World,
    modelled: World,
    modelled_statuses: Vec<&'static str>,
}

impl Pass {
    fn run(stage: &Stage, project: &Project, script: &str, cases: &[Case], world: &mut World) -> Self {
        let run = project.run(script);
        run.expect_ok();
        let operations = cases.iter().flat_map(|case| &case.operations);
        let modelled_statuses = operations.map(|operation| world.perform(operation)).collect();
        Self { run, found: stage.look(), modelled: world.clone(), modelled_statuses }
    }
}
