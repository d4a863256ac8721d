//! `deploy report`.

use std::path::{Path, PathBuf};

use super::outputs::OutputArgs;
use crate::report::{Destinations, merge_reports};

#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(subcommand)]
    command: ReportCommand,
}

#[derive(clap::Subcommand)]
enum ReportCommand {
    /// Join the JSON reports of a run's shards, with one exit code
    #[command(after_help = super::examples::MERGE)]
    Merge {
        /// The report of each shard
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        outputs: OutputArgs,
    },
}

/// Returns the exit code, or why the reports were refused.
pub fn run(args: ReportArgs) -> Result<u8, String> {
    let ReportCommand::Merge { files, outputs: OutputArgs { report, junit, markdown } } = args.command;
    let stdout = Path::new("-");
    let stdout_is_free = ![&junit, &markdown].into_iter().flatten().any(|path| path == stdout);
    let json = report.or_else(|| stdout_is_free.then(|| stdout.to_owned()));
    merge_reports(&files, &Destinations::new(json, junit, markdown)?)
}
