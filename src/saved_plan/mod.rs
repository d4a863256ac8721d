//! `plan --save` and `run --plan`. A saved plan is never executed: the run plans again, and goes on
//! only if the two agree.

mod compare;
mod digests;
mod steps;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::report::{Format, HostReport, Reporter, group_by, host_label, host_list, write_file, write_json};
use crate::value::Digest;
use digests::{Digester, Salt};
use steps::SavedHost;

const KIND: &str = "deploy-plan";
const CURE: &str = "make a new one with `deploy plan --save FILE`";
const FORMAT: Format = Format { noun: "saved plan", kind: Some(KIND), version: 2, cure: CURE };
const MOST_DIFFERENCES: usize = 10;
const MOST_NAMES: usize = 5;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanFile {
    kind: String,
    format: u64,
    salt: String,
    hosts: Vec<SavedHost>,
    /// Finds accidents and edits by hand. It is no signature.
    checksum: String,
}

#[derive(Debug)]
pub struct SavedPlan {
    path: PathBuf,
    salt: Salt,
    hosts: Vec<SavedHost>,
}

impl SavedPlan {
    pub fn load(path: &Path) -> Result<Self, String> {
        let document: PlanFile = FORMAT.read(path)?;
        let mut salt = Salt::default();
        if document.checksum != checksum(&document.salt, &document.hosts)?
            || hex::decode_to_slice(&document.salt, &mut salt).is_err()
        {
            return Err(format!(
                "the saved plan {} was edited or damaged (its checksum is wrong); {CURE}",
                path.display()
            ));
        }
        Ok(Self { path: path.to_owned(), salt, hosts: document.hosts })
    }

    fn save(hosts: &[&HostReport], path: &Path) -> Result<(), String> {
        let unfinished = unfinished(hosts);
        if !unfinished.is_empty() {
            return Err(format!("the plan was not saved, because it is not whole:{}", listed(unfinished)));
        }
        let mut salt = Salt::default();
        getrandom::fill(&mut salt).map_err(|error| format!("cannot get a random salt for the saved plan: {error}"))?;
        let hosts = host_plans(hosts, salt)?;
        let salt = hex::encode(salt);
        let document =
            PlanFile { kind: KIND.to_owned(), format: FORMAT.version, checksum: checksum(&salt, &hosts)?, salt, hosts };
        write_file(path, |out| write_json(&document, out))
    }

    fn compare(&self, hosts: &[&HostReport]) -> Result<(), String> {
        let path = self.path.display();
        let unfinished = unfinished(hosts);
        if !unfinished.is_empty() {
            return Err(format!(
                "the saved plan {path} cannot be checked, so nothing was changed:{}",
                listed(unfinished)
            ));
        }
        let fresh = host_plans(hosts, self.salt)?;
        let differences = compare::differences(&self.hosts, &fresh);
        if differences.is_empty() {
            return Ok(());
        }
        Err(format!("the saved plan {path} is stale, so nothing was changed; {CURE}{}", listed(differences)))
    }
}

impl Reporter {
    /// Saves the latest plan pass. Refuses one in which a host failed or ended early.
    pub fn save_plan(&self, path: &Path) -> Result<(), String> {
        let unsure = self.with_plan(|hosts| {
            SavedPlan::save(hosts, path)?;
            Ok::<Vec<_>, String>(
                hosts.iter().filter(|host| host.outcome.may_be_incomplete).map(|host| host.name.clone()).collect(),
            )
        })?;
        if !unsure.is_empty() {
            let hosts = host_list(&unsure, MOST_NAMES);
            self.warn(format!("the saved plan may be incomplete for {hosts}; under `run --plan`, an operation that it does not list fails the host"));
        }
        Ok(())
    }

    /// Whether the latest plan pass is the saved plan. The error names the first differences.
    pub fn compare_plan(&self, saved: &SavedPlan) -> Result<(), String> {
        self.with_plan(|hosts| saved.compare(hosts))
    }
}

fn host_plans(hosts: &[&HostReport], salt: Salt) -> Result<Vec<SavedHost>, String> {
    let mut digester = Digester::new(salt);
    hosts.iter().map(|host| SavedHost::new(host, &mut digester)).collect()
}

fn checksum(salt: &str, hosts: &[SavedHost]) -> Result<String, String> {
    let body = serde_json::to_vec(&(salt, hosts)).map_err(|error| error.to_string())?;
    Ok(Digest::of(body).to_string())
}

fn unfinished<'a>(hosts: &[&'a HostReport]) -> Vec<(&'a str, String)> {
    let problem = |host: &HostReport| match host.outcome.ended_early {
        _ if !host.is_ok() => Some(format!("its status in the plan is {}", host_label(host.outcome.status))),
        true => Some("the plan ends early, where the script reads what only execution gives".to_owned()),
        false => None,
    };
    hosts.iter().filter_map(|host| Some((&*host.name, problem(host)?))).collect()
}

/// A line for each problem, with the hosts that have it.
fn listed(problems: Vec<(&str, String)>) -> String {
    let groups = group_by(&problems, |&(_, problem)| problem);
    let mut text = String::new();
    for group in groups.iter().take(MOST_DIFFERENCES) {
        let names: Vec<_> = group.iter().map(|(name, _)| name).collect();
        text.push_str(&format!("\n{}: {}", host_list(&names, MOST_NAMES), group[0].1));
    }
    match groups.iter().skip(MOST_DIFFERENCES).map(Vec::len).sum::<usize>() {
        0 => text,
        rest => format!("{text}\nand {rest} more"),
    }
}
