//! The benchmark of docs/performance.md. Run it with scripts/benchmark.

#[path = "../../tests/support/mod.rs"]
mod support;

mod chart;
mod comparisons;
mod figures;
mod measure;
mod scale;
mod scripts;
mod tables;
mod tools;
mod transfers;
mod workloads;

use std::cell::Cell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum, value_parser};

use figures::Figures;
use measure::Bench;
use support::lab::runner;
use tools::Tool;
use workloads::{SERVICES, WEB};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// About 100 operations that branch on facts and results
    Site,
    /// 50 branches on `host:get`
    Branches,
    /// One command, beside ssh
    Exec,
    /// A first sync of 2,000 files, and a change of their owner, beside tar
    NewTree,
    /// A first sync of 20,000 files, and an archive of them
    LargeTree,
    /// 5,000 unchanged files, beside rsync
    UnchangedTree,
    /// A large file, beside scp
    Upload,
    /// Plans of thousands of users, cron entries and lines, beside a tenth as many
    Planning,
    /// A loop over the data of 1,000 hosts
    HostData,
    /// Many converged hosts over SSH
    Fleet,
    /// 60 operations on one host, with every tool
    Web,
    /// Packages, services, handlers and shell commands on one host, with every tool
    Services,
    /// Four public Ansible roles, with every tool that runs playbooks; needs --roles
    Roles,
}

#[derive(Parser)]
#[command(name = "scripts/benchmark")]
pub struct Options {
    /// By default all
    cases: Vec<Case>,

    /// The tools for web, services and roles; by default all
    #[arg(long, value_delimiter = ',')]
    tools: Vec<Tool>,

    /// A folder with the roles of benches/workloads/roles/requirements.yml
    #[arg(long, value_name = "FOLDER", value_parser = existing)]
    roles: Option<PathBuf>,

    /// What a slow link adds to each round trip
    #[arg(long, value_name = "MS", default_value_t = 50)]
    delay: u64,

    /// The size of the fleet
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..=10_000))]
    hosts: u32,

    /// The most runs for one figure
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=15))]
    repeats: u32,

    /// Start no further run for a figure that it would take past this many seconds
    #[arg(long, default_value_t = 10.0)]
    seconds: f64,

    /// Add to the figures in this JSON file after each case, and show them all
    #[arg(long, value_name = "FILE")]
    keep: Option<PathBuf>,

    /// Draw the comparison
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,

    /// The build to measure
    #[arg(long, value_name = "FILE", value_parser = existing)]
    binary: PathBuf,

    /// `cargo bench` passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

fn existing(path: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(path)
}

impl Case {
    fn name(self) -> String {
        self.to_possible_value().unwrap().get_name().to_owned()
    }

    fn measure(self, bench: &Bench) {
        match self {
            Self::Site => scripts::site(bench),
            Self::Branches => scripts::branches(bench),
            Self::Exec => scripts::exec(bench),
            Self::NewTree => transfers::new_tree(bench),
            Self::LargeTree => transfers::large_tree(bench),
            Self::UnchangedTree => transfers::unchanged_tree(bench),
            Self::Upload => transfers::upload(bench),
            Self::Planning => scale::planning(bench),
            Self::HostData => scale::host_data(bench),
            Self::Fleet => scale::fleet(bench),
            Self::Web => comparisons::compare(bench, &WEB, &WEB.project(&bench.lab)),
            Self::Services => comparisons::compare(bench, &SERVICES, &SERVICES.project(&bench.lab)),
            Self::Roles => comparisons::roles(bench),
        }
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    if let Some(name) = runner::current() {
        let bench = Bench { lab: runner::enter(), options, has_failed: Cell::new(false) };
        Case::from_str(&name, false).unwrap().measure(&bench);
        return ExitCode::from(u8::from(bench.has_failed.get()));
    }
    let mut figures = options.keep.as_deref().map(Figures::load).unwrap_or_default();
    let mut failed = Vec::new();
    let cases = if options.cases.is_empty() { Case::value_variants() } else { &options.cases };
    for case in cases {
        let (start, finished) = (Instant::now(), runner::run_alone(&case.name()));
        eprintln!("the case {} took {:.0} s\n", case.name(), start.elapsed().as_secs_f64());
        figures.add_lines(&String::from_utf8_lossy(&finished.stdout));
        options.keep.iter().for_each(|file| figures.save(file));
        failed.extend((!finished.status.success()).then(|| case.name()));
    }
    print!("{}", tables::all(&figures));
    if cases.contains(&Case::Roles) && options.roles.is_none() {
        println!("\n- Not run: roles: give --roles a folder with those of benches/workloads/roles/requirements.yml.");
    }
    options.chart.iter().for_each(|file| std::fs::write(file, chart::draw(&figures)).unwrap());
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    eprintln!("\nfailed, in whole or in part: {}", failed.join(", "));
    ExitCode::FAILURE
}
