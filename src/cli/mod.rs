//! From arguments to a run.

mod hosts;
mod outputs;
mod report;
mod secret;
mod selection;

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
    /// Show the resolved hosts, groups and data, without connecting
    Hosts(hosts::HostsArgs),
    /// Encrypt, edit and decrypt files in the age format
    Secret(secret::SecretArgs),
    /// Work with JSON reports
    Report(report::ReportArgs),
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Hosts(args) => hosts::run(&args).map(|()| 0),
        Command::Secret(args) => secret::run(&args).map(|()| 0),
        Command::Report(args) => report::run(args),
    };
    ExitCode::from(outcome.unwrap_or_else(|why| {
        crate::report::print_error(&why);
        crate::report::EXIT_REFUSED
    }))
}
