//! Scripts that branch, and single commands, over a slow link.

use crate::figures::{Figure, Runs, Start};
use crate::measure::{Bench, Report};
use crate::support::Project;
use crate::tools::Tool;
use crate::workloads::{SITE, Target, WEB};

pub fn site(bench: &Bench) {
    let (project, target) = (SITE.project(&bench.lab), SITE.fresh_target(bench));
    let first = bench.time(&project, &Tool::Deploy.prepare(&project, &target.link.address, Start::Fresh));
    let name = format!("site, first run, {} ms", bench.options.delay);
    Figure::Job { name, runs: Runs(vec![first]), floor: None }.publish();
    converged(bench, "site", &project, &target);
}

pub fn branches(bench: &Bench) {
    let (project, target) = (bench.lab.project(&[]), WEB.fresh_target(bench));
    target.host.sh("mkdir /srv/flags; cd /srv/flags; touch $(seq 50)");
    let script = r#"
        for n = 1, 50 do
          if not host:get(facts.files.stat("/srv/flags/" .. n)) then
            files.file { path = "/srv/flags/" .. n }
          end
        end
        files.directory { path = "/srv/flags" }"#;
    converged(bench, "50 branches on `host:get`", project.write("deploy.lua", script), &target);
}

fn converged(bench: &Bench, name: &str, project: &Project, target: &Target) {
    let measure = |tool: Tool| bench.measure(project, &tool.prepare(project, &target.link.address, Start::Converged));
    let (floor, runs) = (measure(Tool::Floor), measure(Tool::Deploy));
    Report::of(project).expect_all("skipped");
    let name = format!("{name}, converged, {} ms", bench.options.delay);
    Figure::Job { name, runs, floor: Some(("ssh sudo true".to_owned(), floor)) }.publish();
}

pub fn exec(bench: &Bench) {
    let (project, target) = (bench.lab.project(&[]), WEB.fresh_target(bench));
    for (delay, address) in [(0, &target.host.address), (bench.options.delay, &target.link.address)] {
        let floor = Some(("ssh true".to_owned(), bench.measure(&project, &format!("ssh {address} true"))));
        let runs = bench.measure(&project, &format!("$deploy exec {address} --ssh builtin -- true"));
        Figure::Job { name: format!("`deploy exec` of one command, {delay} ms"), runs, floor }.publish();
    }
}
