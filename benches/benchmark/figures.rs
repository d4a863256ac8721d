//! What was measured.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::tools::Tool;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    /// The controller's.
    pub cpu_seconds: f64,
    /// The peak resident memory of the controller's largest process.
    pub megabytes: f64,
    /// After login. Only `deploy` reports them.
    pub round_trips: Option<f64>,
    pub host_processes: Option<f64>,
}

/// One or more runs of the same command. Each quantity is their median.
#[derive(Clone, Serialize, Deserialize)]
pub struct Runs(pub Vec<Sample>);

impl Runs {
    fn sorted(&self, quantity: impl Fn(&Sample) -> Option<f64>) -> Vec<f64> {
        let mut values: Vec<_> = self.0.iter().filter_map(quantity).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    pub fn seconds(&self) -> f64 {
        median(&self.sorted(|sample| Some(sample.seconds)))
    }

    pub fn cpu_seconds(&self) -> f64 {
        median(&self.sorted(|sample| Some(sample.cpu_seconds)))
    }

    /// A cell with the median, and with the range if there were several runs.
    pub fn seconds_and_range(&self) -> String {
        match self.sorted(|sample| Some(sample.seconds))[..] {
            [least, .., most] => format!("{} ({}–{})", short(self.seconds()), short(least), short(most)),
            _ => short(self.seconds()),
        }
    }

    pub fn megabytes(&self) -> String {
        self.whole(|sample| Some(sample.megabytes))
    }

    pub fn round_trips(&self) -> String {
        self.whole(|sample| sample.round_trips)
    }

    pub fn host_processes(&self) -> String {
        self.whole(|sample| sample.host_processes)
    }

    /// A cell, which is empty if the quantity was not measured.
    fn whole(&self, quantity: fn(&Sample) -> Option<f64>) -> String {
        let values = self.sorted(quantity);
        if values.is_empty() { String::new() } else { format!("{:.0}", median(&values)) }
    }
}

fn median(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// About three significant digits.
pub fn short(number: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|limit| number.abs() < **limit).count();
    format!("{number:.decimals$}")
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Start {
    Fresh,
    Converged,
}

/// A workload, and the state in which it finds its host.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Situation {
    pub workload: String,
    pub start: Start,
    pub delay_ms: u64,
}

impl std::fmt::Display for Situation {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let start = if self.start == Start::Fresh { "first run" } else { "converged" };
        write!(out, "{}, {start}, {} ms", self.workload, self.delay_ms)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Figure {
    /// One tool on a workload that several have, or the reason why it was not run.
    Peer { situation: Situation, tool: Tool, runs: Result<Runs, String> },
    /// `deploy`, and the plain command that it is measured against.
    Job { name: String, runs: Runs, floor: Option<(String, Runs)> },
    /// A plan, and one with a tenth of its operations.
    Growth { name: String, runs: Runs, tenth: Runs },
    /// A large inventory, of which this many hosts are worked on.
    Inventory { name: String, runs: Runs, hosts: u32 },
}

impl Figure {
    pub fn name(&self) -> String {
        match self {
            Self::Peer { situation, tool, .. } => format!("{situation}, {}", tool.name()),
            Self::Job { name, .. } | Self::Growth { name, .. } | Self::Inventory { name, .. } => name.clone(),
        }
    }

    /// Hands it to the process outside the namespaces, and shows it as progress.
    pub fn publish(&self) {
        let outcome = match self {
            Self::Peer { runs: Err(reason), .. } => format!("not run: {reason}"),
            Self::Peer { runs: Ok(runs), .. }
            | Self::Job { runs, .. }
            | Self::Growth { runs, .. }
            | Self::Inventory { runs, .. } => format!("{} s", runs.seconds_and_range()),
        };
        eprintln!("{}: {outcome}", self.name());
        println!("{}", serde_json::to_string(self).unwrap());
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Figures(pub Vec<Figure>);

impl Figures {
    pub fn load(file: &Path) -> Self {
        std::fs::read(file)
            .map(|json| serde_json::from_slice(&json).expect("not a file of figures"))
            .unwrap_or_default()
    }

    pub fn save(&self, file: &Path) {
        std::fs::write(file, serde_json::to_vec(self).unwrap()).unwrap();
    }

    /// A line of JSON for each. A new figure replaces an old one of the same name.
    pub fn add_lines(&mut self, lines: &str) {
        for new in lines.lines().filter_map(|line| serde_json::from_str::<Figure>(line).ok()) {
            match self.0.iter_mut().find(|old| old.name() == new.name()) {
                Some(old) => *old = new,
                None => self.0.push(new),
            }
        }
    }

    pub fn peers(&self) -> impl Iterator<Item = (&Situation, Tool, &Result<Runs, String>)> {
        self.0.iter().filter_map(|figure| match figure {
            Figure::Peer { situation, tool, runs } => Some((situation, *tool, runs)),
            _ => None,
        })
    }

    /// Those in which a tool was timed. Each first run comes before its converged one.
    pub fn situations(&self) -> Vec<&Situation> {
        let mut situations = Vec::new();
        for (situation, ..) in self.peers() {
            if !situations.contains(&situation) && self.runs(situation).next().is_some() {
                situations.push(situation);
            }
        }
        situations
    }

    pub fn runs(&self, situation: &Situation) -> impl Iterator<Item = (Tool, &Runs)> {
        let here = self.peers().filter(move |(other, ..)| *other == situation);
        here.filter_map(|(_, tool, runs)| Some((tool, runs.as_ref().ok()?)))
    }
}
