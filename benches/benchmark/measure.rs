//! Timing commands.

use std::fs::{self, File};
use std::process::Command;
use std::time::Instant;

use crate::Options;
use crate::figures::{Figure, Sample};
use crate::support::Project;
use crate::support::lab::Lab;

/// Where the last timed command printed, in its project.
pub const OUTPUT: &str = "output.log";

pub struct Bench {
    pub lab: Lab,
    pub options: Options,
}

/// Runs shell text in the project, with `$deploy` naming the binary. It must succeed.
pub fn time(bench: &Bench, project: &Project, text: &str) -> Sample {
    let (log, usage) = (File::create(project.path(OUTPUT)).unwrap(), project.path("usage.txt"));
    let mut command: Command = project.program("/usr/bin/time");
    command.args(["-f", "%U %S %M", "-o"]).arg(&usage).args(["sh", "-ec", text]);
    command.env("deploy", &bench.options.binary).stdout(log.try_clone().unwrap()).stderr(log);
    let start = Instant::now();
    let status = command.status().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    assert!(status.success(), "{text}: {status}\n{}", project.sh(&format!("tail -n 40 {OUTPUT}")));
    let usage = fs::read_to_string(usage).unwrap();
    let usage: Vec<f64> = usage.split_whitespace().map(|number| number.parse().unwrap()).collect();
    Sample { seconds, cpu_seconds: usage[0] + usage[1], megabytes: usage[2] * 1024.0 / 1e6 }
}

impl Bench {
    /// Repeats `run` as often as the options allow, and at least once.
    pub fn repeat(&self, mut run: impl FnMut() -> Sample) -> Vec<Sample> {
        let (mut samples, start) = (vec![], Instant::now());
        loop {
            samples.push(run());
            let runs = samples.len() as u32;
            let after_another = start.elapsed() / runs * (runs + 1);
            if runs == self.options.repeats || after_another.as_secs_f64() > self.options.seconds {
                return samples;
            }
        }
    }

    pub fn measure(&self, situation: &str, tool: &str, project: &Project, text: &str) {
        publish(situation, tool, self.repeat(|| time(self, project, text)), String::new());
    }
}

/// Hands a figure to the process outside the namespaces, and shows it as progress.
pub fn publish(situation: &str, tool: &str, samples: Vec<Sample>, note: String) {
    let figure = Figure { situation: situation.to_owned(), tool: tool.to_owned(), samples, note };
    eprintln!("{}", figure.row());
    println!("{}", serde_json::to_string(&figure).unwrap());
}
