//! What every operation must do: plan without writing, keep to the plan, get it right, then do nothing.

use std::collections::BTreeSet;
use std::path::Path;

use super::case::{Case, Statuses, Step};
use super::machine::Machine;
use super::matrix;
use super::promise::departures;
use crate::support::lab::{ApkRepository, AptRepository, HostBuilder, Lab, Package, Snapshot};
use crate::support::{HttpServer, Project, Run};

const STATE_FOLDERS: [&str; 3] = ["/var/lib/deploy", "/home/ops/.local", "/home/pw/.local"];

pub struct Scene<'a> {
    case: &'a Case,
    host: Box<dyn Machine>,
    pub project: Project,
    http: HttpServer,
    apt: Option<AptRepository>,
    apk: Option<ApkRepository>,
}

pub fn follow(lab: &Lab, case: &Case, kind: &str) {
    let mut scene = Scene::new(lab, case, kind);
    let mut script = String::new();
    for (label, step) in &case.steps {
        println!("{label}: setting up");
        scene.arrange(step);
        script = step.script.as_ref().map_or(script, |script| scene.fill(script));
        println!("{label}: the plan");
        let plan = (step.plan != Statuses::Omitted).then(|| scene.plan(step, &script));
        println!("{label}: the first run");
        let run = scene.first_run(step, &script, plan.as_ref());
        if step.reboot {
            println!("{label}: the reboot");
            scene.host.reboot();
        }
        if let Some(check) = &step.check {
            scene.check(check, &run);
        }
        if step.second != Statuses::Omitted && (step.fails.is_none() || step.second != Statuses::Usual) {
            println!("{label}: the second run");
            scene.second_run(step, &script);
        }
    }
}

impl<'a> Scene<'a> {
    pub fn new(lab: &Lab, case: &'a Case, kind: &str) -> Self {
        let any_step = |has: fn(&Step) -> bool| case.steps.iter().any(|(_, step)| has(step));
        let apk = any_step(|step| step.apk.is_some()).then(|| ApkRepository::new(lab.http()));
        let has_apt = any_step(|step| step.apt.is_some());
        let builder = if kind == "guest" { lab.host().systemd() } else { lab.host().kind(kind) };
        let builder = case.layers.iter().fold(builder, |builder, layer| builder.layer(layer));
        let builder = matrix::needs(case, kind).into_iter().fold(builder, HostBuilder::wanting);
        let (host, apt): (Box<dyn Machine>, _) = if kind == "guest" {
            assert!(!has_apt && apk.is_none(), "a guest has no package repository");
            (Box::new(builder.boot_guest()), None)
        } else {
            let host = if case.own_network { builder.own_network() } else { builder }.boot();
            matrix::leave_unless_suited(case, kind, &host);
            apk.iter().for_each(|apk| apk.add_to(&host));
            let apt = has_apt.then(|| lab.apt(&host));
            (Box::new(host), apt)
        };
        let project = lab.project_with(&[&*host], &case.data);
        let project = case.env.iter().fold(project, |project, (name, value)| project.env(name, value));
        Self { case, host, project, http: lab.http(), apt, apk }
    }

    /// Puts in the addresses that a case cannot know.
    pub fn fill(&self, text: &str) -> String {
        text.replace("@HOST@", self.host.address())
            .replace("@HTTP@", &self.http.url(""))
            .replace("@APT@", &self.apt.as_ref().map(|apt| apt.server.url("")).unwrap_or_default())
            .replace("@APK@", &self.apk.as_ref().map(ApkRepository::source).unwrap_or_default())
    }

    fn fill_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        str::from_utf8(bytes).map_or_else(|_| bytes.to_vec(), |text| self.fill(text).into_bytes())
    }

    fn servers(&self) -> impl Iterator<Item = &HttpServer> {
        [&self.http]
            .into_iter()
            .chain(self.apt.as_ref().map(|apt| &apt.server))
            .chain(self.apk.as_ref().map(|apk| &apk.server))
    }

    pub fn arrange(&self, step: &Step) {
        self.servers().for_each(HttpServer::bring_up);
        for (path, content) in &step.files {
            self.project.write(path, self.fill_bytes(content));
        }
        if let Some(script) = &step.controller {
            self.project.sh(&self.fill(script));
        }
        self.publish(step);
        if let Some(script) = &step.setup {
            self.host.try_sh(&self.fill(script)).success(script);
        }
        if step.servers_down {
            self.servers().for_each(HttpServer::take_down);
        }
    }

    fn publish(&self, step: &Step) {
        for (path, page) in &step.http {
            page.serve(&self.http, path, &self.project, |body| self.fill_bytes(body));
        }
        if let (Some(apt), Some(packages)) = (&self.apt, &step.apt) {
            publish_all(packages, |package| apt.publish(package), |package| apt.publish_also(package));
        }
        if let (Some(apk), Some(packages)) = (&self.apk, &step.apk) {
            publish_all(packages, |package| apk.publish(package), |package| apk.publish_also(package));
        }
    }

    fn plan(&self, step: &Step, script: &str) -> Run {
        let before = self.host.snapshot();
        let plan = self.project.plan_with(script, &flags(step));
        self.expect_no_writes(&before, &[], &plan);
        if step.fails.is_none() || !matches!(plan.code, Some(1 | 2)) {
            plan.expect_ok();
        }
        expect_statuses(&plan, &step.plan);
        self.expect_texts(&plan, &step.plan_shows, &step.hides);
        plan
    }

    fn first_run(&self, step: &Step, script: &str, plan: Option<&Run>) -> Run {
        let before = self.host.snapshot();
        let run = self.project.run_with(script, &flags(step));
        self.expect_ending(step, &run);
        if run.code == Some(2) {
            self.expect_no_writes(&before, &[], &run);
        }
        expect_statuses(&run, &step.first);
        self.expect_texts(&run, &step.shows, &step.hides);
        if step.fails.is_none() && step.first == Statuses::Usual {
            assert!(
                run.statuses().contains(&"executed-changed"),
                "nothing changed; if that is right, set `first`\n{run}"
            );
        }
        if let Some(plan) = plan.filter(|_| step.fails.is_none() && !step.departs) {
            let found = departures(plan.operations_of(0), run.operations_of(0));
            assert!(found.is_empty(), "the run did not keep to its plan:\n{}\n{plan}\n{run}", found.join("\n"));
        }
        run
    }

    fn check(&self, script: &str, run: &Run) {
        let output = self.host.try_sh(&format!("set -x\n{}", self.fill(script)));
        assert!(output.succeeded(), "the check failed:\n{}{}\n{run}", output.stderr, output.stdout);
    }

    fn second_run(&self, step: &Step, script: &str) {
        let before = self.host.snapshot();
        let run = self.project.run_with(script, &flags(step));
        self.expect_ending(step, &run);
        self.expect_texts(&run, &[], &step.hides);
        let skipped = Statuses::All("skipped".to_owned());
        expect_statuses(&run, if step.second == Statuses::Usual { &skipped } else { &step.second });
        if run.statuses().iter().all(|status| *status == "skipped") {
            self.expect_no_writes(&before, &STATE_FOLDERS, &run);
        }
    }

    fn expect_ending(&self, step: &Step, run: &Run) {
        run.expect_code(step.code.unwrap_or(i32::from(step.fails.is_some())));
        self.expect_texts(run, step.fails.as_slice(), &[]);
    }

    fn expect_texts(&self, run: &Run, shown: &[String], hidden: &[String]) {
        for text in shown {
            run.expect_text(&self.fill(text));
        }
        for text in hidden {
            run.expect_no_text(&self.fill(text));
        }
    }

    fn expect_no_writes(&self, before: &Snapshot, allowed: &[&str], run: &Run) {
        let allowed = || self.case.ignore_writes.iter().map(String::as_str).chain(allowed.iter().copied());
        let mut written = self.host.snapshot().changes_since(before);
        written.retain(|path| !allowed().any(|folder| Path::new(path).starts_with(folder)));
        assert!(written.is_empty(), "it should have changed nothing, but wrote {written:?}\n{run}");
    }
}

/// The versions that a step lists for a package replace those of earlier steps.
fn publish_all(packages: &[Package], replace: impl Fn(Package) -> String, add: impl Fn(Package) -> String) {
    let mut seen = BTreeSet::new();
    for package in packages {
        if seen.insert((&package.name, &package.arch)) {
            replace(package.clone())
        } else {
            add(package.clone())
        };
    }
}

fn flags(step: &Step) -> Vec<&str> {
    step.flags.iter().map(String::as_str).collect()
}

fn expect_statuses(run: &Run, expected: &Statuses) {
    let expected = match expected {
        Statuses::Usual | Statuses::Omitted => return,
        Statuses::All(status) => vec![status.as_str(); run.statuses().len().max(1)],
        Statuses::Each(statuses) => statuses.iter().map(String::as_str).collect(),
    };
    run.expect_statuses(&expected);
}
