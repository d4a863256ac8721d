//! From arguments to a run.

mod check;
mod doc;
mod examples;
mod exec;
mod fact;
mod history;
mod hosts;
mod init;
mod launch;
mod manual;
mod outputs;
mod recording;
mod report;
mod run;
mod secret;
mod selection;
mod signals;
mod undo;
mod unlock;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[derive(Parser)]
#[command(name = "deploy", version, about, max_term_width = 80, after_help = examples::DEPLOY)]
struct Cli {
    #[command(subcommand)]
    command: TopCommand,
}

#[derive(Subcommand)]
enum TopCommand {
    /// Start a project, with editor set-up
    #[command(after_help = examples::INIT)]
    Init(init::InitArgs),
    /// Find script, template and inventory errors, without connecting
    #[command(after_help = examples::CHECK)]
    Check(check::CheckArgs),
    /// Plan, show the plan, ask, and execute it
    #[command(after_help = examples::RUN)]
    Run(run::RunArgs),
    /// Show what a run would change, with diffs; only reads
    #[command(after_help = examples::PLAN)]
    Plan(run::PlanArgs),
    /// Put back the files that a run changed, by default the newest
    #[command(after_help = examples::UNDO)]
    Undo(undo::UndoArgs),
    /// Show who holds each host's lock, ask, and free it
    #[command(after_help = examples::UNLOCK)]
    Unlock(unlock::UnlockArgs),
    /// List the runs that the hosts remember; only reads
    #[command(after_help = examples::HISTORY)]
    History(history::HistoryArgs),
    /// Run one command on every host
    #[command(after_help = examples::EXEC)]
    Exec(exec::ExecArgs),
    /// Read one fact from every host, as JSON
    #[command(after_help = examples::FACT)]
    Fact(fact::FactArgs),
    /// Show the resolved hosts, groups and data, without connecting
    #[command(after_help = examples::HOSTS)]
    Hosts(hosts::HostsArgs),
    /// Encrypt, edit and decrypt files in the age format
    #[command(after_help = examples::SECRET)]
    Secret(secret::SecretArgs),
    /// Work with JSON reports
    #[command(after_help = examples::MERGE)]
    Report(report::ReportArgs),
    /// Describe an operation, fact, module or role
    #[command(after_help = examples::DOC)]
    Doc(doc::DocArgs),
    /// Print the completions for a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(manual::CompletionsArgs),
    /// Print or write the man pages
    #[command(after_help = examples::MAN)]
    Man(manual::ManArgs),
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        TopCommand::Init(args) => init::run(&args).map(|()| 0),
        TopCommand::Check(args) => check::run(&args),
        TopCommand::Doc(args) => doc::run(&args).map(|()| 0),
        TopCommand::Completions(args) => manual::completions(&args, Cli::command()).map(|()| 0),
        TopCommand::Man(args) => manual::man(&args, Cli::command()).map(|()| 0),
        TopCommand::Run(args) => run::run(args),
        TopCommand::Plan(args) => run::plan(args),
        TopCommand::Undo(args) => undo::run(&args),
        TopCommand::Unlock(args) => unlock::run(&args),
        TopCommand::History(args) => history::run(&args),
        TopCommand::Exec(args) => exec::run(args),
        TopCommand::Fact(args) => fact::run(args),
        TopCommand::Hosts(args) => hosts::run(&args).map(|()| 0),
        TopCommand::Secret(args) => secret::run(&args).map(|()| 0),
        TopCommand::Report(args) => report::run(args),
    };
    tracing::trace!("the controller did {} steps of work", crate::work::steps());
    ExitCode::from(outcome.unwrap_or_else(|why| {
        crate::report::print_error(&why);
        crate::report::EXIT_REFUSED
    }))
}
