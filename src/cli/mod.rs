//! From arguments to a run.

mod outputs;
mod report;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "deploy", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Work with JSON reports
    Report(report::ReportArgs),
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Report(args) => report::run(args),
    };
    ExitCode::from(outcome.unwrap_or_else(|why| {
        crate::report::print_error(&why);
        crate::report::EXIT_REFUSED
    }))
}
