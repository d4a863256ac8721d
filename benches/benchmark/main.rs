//! The benchmark of docs/performance.md. Run it with scripts/benchmark.

#[path = "../../tests/support/mod.rs"]
mod support;

mod chart;
mod comparisons;
mod figures;
mod measure;
mod scale;
mod targets;
mod tools;
mod transfers;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use figures::Figures;
use measure::Bench;
use support::lab::runner;
use tools::Tool;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// 60 operations on one host, with every tool
    Web,
    /// Packages, services, handlers and shell commands on one host, with every tool
    Services,
    /// 25 converged hosts
    Fleet,
    /// Ten times the operations, and ten times the hosts
    Growth,
    /// 1,000 inventory hosts over SSH, with 1,024 open files
    Thousand,
    /// 10,000 hosts, planned from a recording
    Simulated,
    /// Large files, against scp
    Upload,
    /// 5,000 unchanged files, against rsync
    Sync,
    /// One command, against ssh
    Exec,
    /// `deploy hosts` and `deploy --version`
    Startup,
}

#[derive(Parser)]
#[command(name = "scripts/benchmark")]
pub struct Options {
    /// By default all
    cases: Vec<Case>,

    /// The tools to compare; by default all, except Ansible without Mitogen on 25 hosts
    #[arg(long, value_delimiter = ',')]
    tools: Vec<Tool>,

    /// The most runs for one figure
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..=15))]
    repeats: u32,

    /// Start no further run for a figure that it would take past this many seconds
    #[arg(long, default_value_t = 12.0)]
    seconds: f64,

    /// Add to the figures in this JSON file, and judge them together
    #[arg(long, value_name = "FILE")]
    keep: Option<PathBuf>,

    /// Draw the comparison
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,

    /// The build to measure
    #[arg(long, value_name = "FILE")]
    binary: PathBuf,

    /// `cargo bench` passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Case {
    fn name(self) -> String {
        self.to_possible_value().unwrap().get_name().to_owned()
    }

    fn measure(self, bench: &Bench) {
        match self {
            Self::Web => comparisons::one_host(bench, &workloads::WEB),
            Self::Services => comparisons::one_host(bench, &workloads::SERVICES),
            Self::Fleet => comparisons::fleet(bench),
            Self::Growth => scale::growth(bench),
            Self::Thousand => scale::thousand(bench),
            Self::Simulated => scale::simulated(bench),
            Self::Startup => scale::startup(bench),
            Self::Upload => transfers::upload(bench),
            Self::Sync => transfers::sync(bench),
            Self::Exec => transfers::exec(bench),
        }
    }
}

fn main() -> ExitCode {
    let mut options = Options::parse();
    options.binary = options.binary.canonicalize().expect("--binary names no file");
    if let Some(name) = runner::current() {
        Case::from_str(&name, false).unwrap().measure(&Bench { lab: runner::enter(), options });
        return ExitCode::SUCCESS;
    }
    let mut figures = options.keep.as_deref().map(Figures::load).unwrap_or_default();
    let mut code = ExitCode::SUCCESS;
    for case in if options.cases.is_empty() { Case::value_variants() } else { &options.cases } {
        let finished = runner::run_alone(&case.name());
        figures.add_lines(&String::from_utf8_lossy(&finished.stdout));
        options.keep.iter().for_each(|file| figures.save(file));
        if !finished.status.success() {
            eprintln!("the case {} failed", case.name());
            code = ExitCode::FAILURE;
        }
    }
    println!("{}\n{}", figures.table(), targets::table(&figures));
    options.chart.iter().for_each(|file| std::fs::write(file, chart::draw(&figures)).unwrap());
    code
}
