//! `deploy undo`.

use std::sync::Arc;

use super::launch::{Connecting, Launch, Purpose, default_script};
use super::outputs::OutputArgs;
use super::run::confirm;
use super::selection::Selection;
use crate::engine::Stop;
use crate::event::Pass;
use crate::report::{Gate, Reporter};

#[derive(clap::Args)]
pub struct UndoArgs {
    /// Restore without asking
    #[arg(long, short)]
    yes: bool,

    /// Only show what would be restored
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    connecting: Connecting,

    #[command(flatten)]
    outputs: OutputArgs,
}

pub fn run(args: &UndoArgs) -> Result<u8, String> {
    args.outputs.check_files(&args.selection, &[], &[("the script", Some(&default_script(&args.selection)))])?;
    let mode = if args.dry_run { Pass::Plan } else { Pass::Run };
    args.outputs
        .report_on(&args.selection, args.connecting.verbose, (mode, Gate::None), |reporter| undo(args, reporter))
}

fn undo(args: &UndoArgs, reporter: &Arc<Reporter>) -> Result<(), Stop> {
    let purpose = Purpose { sink: reporter.sink(), ..Purpose::scriptless(&args.selection) };
    let launch = Launch::new(&args.selection, &args.connecting, purpose)?;
    launch.block_on(async {
        let plans = launch.fleet.plan_undo(!args.dry_run).await?;
        reporter.show_plan();
        if args.dry_run {
            return Ok(());
        }
        if plans.has_work() && !args.yes {
            confirm(&launch, reporter).await?;
        }
        launch.fleet.execute_undo(plans).await;
        Ok(())
    })
}
