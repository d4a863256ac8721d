//! The properties that every case must have.

use std::ops::Range;

use super::Pass;
use super::draw::{Case, account_names, folder};
use super::files::{BACKUP, World};
use crate::support::Run;

/// All that happened to one case.
pub struct Record<'a> {
    pub case: &'a Case,
    /// Its operations' places in the shared script, from 0.
    pub lines: Range<usize>,
    pub start: &'a World,
    pub plan: &'a Run,
    pub passes: &'a [Pass; 2],
}

impl Record<'_> {
    pub fn fault(&self) -> Option<String> {
        let against_model = || self.passes.iter().zip(1..).find_map(|(pass, number)| self.differs(pass, number));
        self.broken_promise().or_else(against_model).or_else(|| self.wrong_warning())
    }

    fn statuses<'a>(&self, run: &'a Run) -> Vec<&'a str> {
        let operations = &run.operations_of(0)[self.lines.clone()];
        operations.iter().map(|operation| operation["status"].as_str().unwrap()).collect()
    }

    fn broken_promise(&self) -> Option<String> {
        let mut pairs = self.statuses(self.plan).into_iter().zip(self.statuses(&self.passes[0].run));
        let is_kept = |pair: &(&str, &str)| {
            matches!(
                *pair,
                ("will-change", "executed-changed")
                    | ("no-change", "skipped")
                    | ("failed", "failed")
                    | ("may-change", _)
            )
        };
        pairs.find(|pair| !is_kept(pair)).map(|(planned, done)| format!("{planned} became {done}"))
    }

    fn differs(&self, pass: &Pass, number: usize) -> Option<String> {
        let statuses = &pass.modelled_statuses[self.lines.clone()];
        let (found, modelled) = (self.listing(&pass.found), self.listing(&pass.modelled));
        if self.statuses(&pass.run) != statuses {
            Some(format!("for run {number} the model has {statuses:?}"))
        } else {
            (found != modelled).then(|| format!("run {number} left\n{found}and the model has\n{modelled}"))
        }
    }

    fn warnings(&self) -> Vec<&str> {
        let warnings = self.plan.report["warnings"].as_array().unwrap().iter().filter_map(|warning| warning.as_str());
        let is_about = |text: &&str| self.lines.clone().any(|line| text.contains(&format!("deploy.lua:{} ", line + 1)));
        warnings.filter(is_about).collect()
    }

    /// A second run does nothing unless the plan warned. A real script would have ended at a failure, and a plan
    /// with a `may-change` does not know where the script leaves the host.
    fn wrong_warning(&self) -> Option<String> {
        let is_whole = self.statuses(self.plan).iter().all(|status| matches!(*status, "will-change" | "no-change"));
        let converges = self.statuses(&self.passes[1].run).iter().all(|status| *status == "skipped");
        let is_sure = self.warnings().iter().any(|warning| !warning.contains(" may undo "));
        match (converges, self.warnings().is_empty()) {
            (true, false) if is_sure => Some("the plan warned, but the second run did nothing".to_owned()),
            (false, true) if is_whole => Some("the second run did something, and the plan had not warned".to_owned()),
            _ => None,
        }
    }

    /// The case's files and accounts. Backups are numbered as the host likes.
    fn listing(&self, world: &World) -> String {
        let (top, mut lines) = (folder(self.case.seed), Vec::new());
        let tree = world.tree(&top);
        for (name, index) in tree.iter().skip(1) {
            let (node, names) = (&world.nodes[*index], tree.iter().filter(|(_, other)| other == index).count());
            let parts =
                name[top.len() + 1..].split(BACKUP).map(|part| part.trim_start_matches(|c| c != '/' && c < 'a'));
            let name = parts.collect::<Vec<_>>().join(BACKUP);
            lines.push(format!("  {name} {}:{} {:o} {:?}, {names} names\n", node.uid, node.gid, node.mode, node.body));
        }
        lines.sort();
        for name in account_names(self.case.seed) {
            lines.extend(world.accounts.users.get(&name).map(|user| format!("  {name} {user:?}\n")));
            lines.extend(world.accounts.groups.get(&name).map(|group| format!("  {name} {group:?}\n")));
        }
        lines.concat()
    }

    pub fn describe(&self, fault: &str, seeds: &[u64]) -> String {
        let mut text = format!(
            "== DEPLOY_TEST_SEED={} DEPLOY_TEST_CASES=1 (or, with the same ids from the host, {} and {})\n\
             {fault}\nstart:\n{}",
            self.case.seed,
            seeds[0],
            seeds.len(),
            self.listing(self.start)
        );
        for (line, operation) in self.lines.clone().zip(&self.case.operations) {
            text += &format!("{}: {operation}\n", line + 1);
            for run in [self.plan, &self.passes[0].run, &self.passes[1].run] {
                let result = run.operation(line);
                let why = result["error"].as_str().or(result["reason"].as_str()).unwrap_or_default();
                text += &format!("    {}: {why}\n", result["status"].as_str().unwrap());
            }
        }
        text + &self.warnings().join("\n")
    }
}
