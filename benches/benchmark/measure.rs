//! Timing commands.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::Options;
use crate::figures::{Runs, Sample};
use crate::support::lab::{Host, Lab, Link};
use crate::support::{Project, cache};

pub const RUN: &str = "$deploy run inventory.lua --yes --report report.json";
pub const PLAN: &str = "$deploy plan inventory.lua --report report.json";

/// A command that hangs must not hold up the other cases.
const TIME_LIMIT: &str = "300";

pub struct Bench {
    pub lab: Lab,
    pub options: Options,
    pub has_failed: Cell<bool>,
}

impl Bench {
    /// Runs shell text in the project, with `$deploy` naming the binary. It must succeed.
    pub fn time(&self, project: &Project, text: &str) -> Sample {
        let _ = fs::remove_file(project.path("report.json"));
        let log = File::create(project.path("output.log")).unwrap();
        let mut command = project.program("/usr/bin/time");
        // GNU time counts CPU in hundredths of a second, and bash in thousandths.
        command.args(["-f", "%M", "-o", "memory.txt", "timeout", "--kill-after=5", TIME_LIMIT]);
        command.args(["bash", "-eo", "pipefail", "-c", &format!("{text}\ntimes >cpu.txt")]);
        command.env("deploy", &self.options.binary).stdout(log.try_clone().unwrap()).stderr(log);
        let start = Instant::now();
        let status = command.status().unwrap();
        let seconds = start.elapsed().as_secs_f64();
        assert!(status.success(), "{text}: {status}\n{}", keep_output(project));
        Sample {
            seconds,
            cpu_seconds: children_cpu_seconds(&project.read("cpu.txt")),
            megabytes: project.read("memory.txt").trim().parse::<f64>().unwrap() * 1024.0 / 1e6,
            round_trips: project.exists("report.json").then(|| Report::of(project).hosts[0].round_trips.into()),
            host_processes: None,
        }
    }

    /// Also counts the processes that the host starts, those of the login too. The count is the difference of two of
    /// its process ids, so it is left out if the whole machine has started enough for them to wrap around.
    pub fn time_with_processes(&self, project: &Project, text: &str, host: &Host) -> Sample {
        let number = |script| host.sh(script).parse::<u64>().unwrap();
        let (all_started, next_id) = ("sed -n 's/^processes //p' /proc/stat", "echo $$");
        let (started, first) = (number(all_started), number(next_id));
        let (sample, last) = (self.time(project, text), number(next_id));
        let is_exact = first + number(all_started) - started < number("cat /proc/sys/kernel/pid_max");
        Sample { host_processes: is_exact.then(|| (last - first - 1) as f64), ..sample }
    }

    /// Repeats `run` as often as the options allow, and at least once.
    pub fn repeat(&self, mut run: impl FnMut() -> Sample) -> Runs {
        let mut samples = vec![];
        loop {
            samples.push(run());
            let (count, spent) = (samples.len() as u32, samples.iter().map(|sample| sample.seconds).sum::<f64>());
            if count == self.options.repeats || spent + spent / f64::from(count) > self.options.seconds {
                return Runs(samples);
            }
        }
    }

    pub fn measure(&self, project: &Project, text: &str) -> Runs {
        self.repeat(|| self.time(project, text))
    }

    /// A failure in `part` fails the case, which still goes on.
    pub fn attempt<T>(&self, part: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(part)).inspect_err(|_| self.has_failed.set(true)).ok()
    }

    pub fn slow_link(&self, host: &Host) -> Link {
        self.lab.link(host).delay(Duration::from_millis(self.options.delay))
    }
}

/// Gives the end of the output and the name of a copy, since the project goes with its namespaces.
fn keep_output(project: &Project) -> String {
    let copy = tempfile::Builder::new().prefix("benchmark-").suffix(".log").tempfile_in(cache::folder()).unwrap();
    let (_, copy) = copy.keep().unwrap();
    fs::copy(project.path("output.log"), &copy).unwrap();
    format!("{}\nThe whole output is in {}.", project.sh("tail -n 20 output.log"), copy.display())
}

/// The second line of `times` has the children's user and system time, each as `1m2.345s`.
fn children_cpu_seconds(times: &str) -> f64 {
    let seconds = |time: &str| {
        let (minutes, seconds) = time.trim_end_matches('s').split_once('m').unwrap();
        minutes.parse::<f64>().unwrap() * 60.0 + seconds.parse::<f64>().unwrap()
    };
    times.lines().nth(1).unwrap().split(' ').map(seconds).sum()
}

/// That of the project's last call of `deploy`.
#[derive(Deserialize)]
pub struct Report {
    hosts: Vec<ReportedHost>,
    summary: BTreeMap<String, u32>,
}

#[derive(Deserialize)]
struct ReportedHost {
    round_trips: u32,
}

impl Report {
    pub fn of(project: &Project) -> Self {
        serde_json::from_str(&project.read("report.json")).unwrap()
    }

    /// Checks that every operation has this status, and gives their number.
    #[track_caller]
    pub fn expect_all(&self, status: &str) -> u32 {
        assert!(self.summary.keys().eq([status]), "not all are {status}: {:?}", self.summary);
        self.summary[status]
    }
}
