//! From arguments to a run.

mod exec;
mod fact;
mod hosts;
mod launch;
mod outputs;
mod recording;
mod report;
mod run;
mod secret;
mod selection;
mod undo;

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
    /// Plan, show the plan, ask, and execute it
    Run(run::RunArgs),
    /// Show what a run would change, with diffs; only reads
    Plan(run::PlanArgs),
    /// Put back the files that the last run changed
    Undo(undo::UndoArgs),
    /// Run one command on every host
    Exec(exec::ExecArgs),
    /// Read one fact from every host, as JSON
    Fact(fact::FactArgs),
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
        Command::Run(args) => run::run(args),
        Command::Plan(args) => run::plan(args),
        Command::Undo(args) => undo::run(&args),
        Command::Exec(args) => exec::run(args),
        Command::Fact(args) => fact::run(args),
        Command::Hosts(args) => hosts::run(&args).map(|()| 0),
        Command::Secret(args) => secret::run(&args).map(|()| 0),
        Command::Report(args) => report::run(args),
    };
    ExitCode::from(outcome.unwrap_or_else(|why| {
        crate::report::print_error(&why);
        crate::report::EXIT_REFUSED
    }))
}
