//! The same deploy with each tool.

use std::time::Duration;

use clap::ValueEnum;

use crate::figures::{Figure, Runs, Sample, Situation, Start};
use crate::measure::{Bench, Report};
use crate::support::lab::Link;
use crate::support::{Project, quote};
use crate::tools::Tool;
use crate::workloads::{ROLES, Target, Workload};

/// Each tool converges fresh hosts over a slow link, and then runs again on the last of them.
pub fn compare(bench: &Bench, workload: &Workload, project: &Project) {
    let mut comparison = Comparison { bench, workload, project, agreed: None };
    for &tool in chosen(bench) {
        let mut last = None;
        comparison.publish(tool, Start::Fresh, |comparison| comparison.first_runs(tool, &mut last));
        comparison.publish(tool, Start::Converged, |comparison| comparison.converged_runs(tool, &mut last));
    }
}

/// The roles are not part of this project, so nothing is run without their folder.
pub fn roles(bench: &Bench) {
    let Some(folder) = &bench.options.roles else { return };
    let project = ROLES.project(&bench.lab);
    project.sh(&format!("ln -s {} roles", quote(folder)));
    compare(bench, &ROLES, &project);
}

fn chosen(bench: &Bench) -> &[Tool] {
    if bench.options.tools.is_empty() { Tool::value_variants() } else { &bench.options.tools }
}

struct Comparison<'a> {
    bench: &'a Bench,
    workload: &'a Workload,
    project: &'a Project,
    /// The first tool, and the state that it left.
    agreed: Option<(Tool, String)>,
}

impl Comparison<'_> {
    fn publish(&mut self, tool: Tool, start: Start, measure: impl FnOnce(&mut Self) -> Runs) {
        let bench = self.bench;
        let situation = Situation { workload: self.workload.name.to_owned(), start, delay_ms: bench.options.delay };
        let runs = match tool.obstacle(self.project, start) {
            Some(reason) => Err(reason),
            None => bench.attempt(|| measure(self)).ok_or("it failed, or left another state"),
        };
        Figure::Peer { situation, tool, runs: runs.map_err(str::to_owned) }.publish();
    }

    /// Leaves the last host in `last`, if all went well.
    fn first_runs(&mut self, tool: Tool, last: &mut Option<Target>) -> Runs {
        if tool == Tool::Volant {
            self.fill_volants_cache();
        }
        self.bench.repeat(|| {
            *last = None;
            let target = self.workload.fresh_target(self.bench);
            let sample = self.time(tool, &target.link, Start::Fresh);
            self.expect_agreed_state(tool, &target);
            *last = Some(target);
            sample
        })
    }

    fn converged_runs(&mut self, tool: Tool, last: &mut Option<Target>) -> Runs {
        if tool == Tool::Floor {
            let target = last.get_or_insert_with(|| self.workload.fresh_target(self.bench));
            return self.bench.repeat(|| self.time(tool, &target.link, Start::Converged));
        }
        let target = last.as_ref().expect("the first run left no converged host");
        let runs = self.bench.repeat(|| self.time(tool, &target.link, Start::Converged));
        if tool == Tool::Deploy {
            Report::of(self.project).expect_all("skipped");
        }
        self.expect_agreed_state(tool, target);
        runs
    }

    /// Every run has to log in, though some tools leave their connection open for the next.
    fn time(&self, tool: Tool, link: &Link, start: Start) -> Sample {
        let (text, logins) = (tool.prepare(self.project, &link.address, start), link.connections());
        let sample = self.bench.time(self.project, &text);
        assert!(link.connections() > logins, "{} did not log in", tool.name());
        link.cut();
        // For a shared `ssh` to notice, and for the host to end its sessions.
        std::thread::sleep(Duration::from_millis(100));
        sample
    }

    /// Volant packs Ansible's modules once for each project, which is no part of a host's first run. It does so before
    /// it connects, so a host that is off will do.
    fn fill_volants_cache(&self) {
        let host = self.bench.lab.debian();
        host.power_off();
        let run = Tool::Volant.prepare(self.project, &host.address, Start::Fresh);
        // It keeps nothing while a file that it has read is under two seconds old.
        let is_kept = (0..3).any(|_| {
            self.bench.time(self.project, &format!("sleep 2; {run} || true"));
            !self.project.sh("find ~ -path '*/volant/unions/*.zip'").is_empty()
        });
        assert!(is_kept, "Volant kept no modules");
    }

    fn expect_agreed_state(&mut self, tool: Tool, target: &Target) {
        let state = self.workload.state(&target.host);
        let (first, agreed) = self.agreed.get_or_insert_with(|| (tool, state.clone()));
        let diff = similar::TextDiff::from_lines(agreed.as_str(), &state);
        let diff = diff.unified_diff().header(first.name(), tool.name()).to_string();
        assert!(diff.is_empty(), "the tools left different states:\n{diff}");
    }
}
