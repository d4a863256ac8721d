//! `deploy undo`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::history;
use super::launch::{Connecting, Launch, Purpose, default_script};
use super::outputs::OutputArgs;
use super::run::confirm;
use super::selection::Selection;
use crate::engine::{Stop, Undo, UndoTarget, choice};
use crate::event::{Event, Pass};
use crate::report::{Gate, Reporter};
use crate::script::api::Tags;

#[derive(clap::Args)]
pub struct UndoArgs {
    /// Restore without asking
    #[arg(long, short)]
    yes: bool,

    /// Only show what would be restored
    #[arg(long)]
    dry_run: bool,

    /// Take back this run instead of the newest; `deploy history` lists the ids, and the start of one is enough
    #[arg(long, value_name = "ID")]
    run: Option<String>,

    #[command(flatten)]
    selection: Selection,

    /// The Lua script with the handlers; by default the one that made the run
    script: Option<PathBuf>,

    #[command(flatten)]
    connecting: Connecting,

    #[command(flatten)]
    outputs: OutputArgs,
}

pub fn run(args: &UndoArgs) -> Result<u8, String> {
    let script = args.script.clone().unwrap_or_else(|| default_script(&args.selection));
    args.outputs.check_files(&args.selection, &[], &[("the script", Some(&script))])?;
    let mode = if args.dry_run { Pass::Plan } else { Pass::Run };
    args.outputs.report_on(&args.selection, args.connecting.verbose, (mode, Gate::None), |reporter| {
        undo(args, script, reporter)
    })
}

fn undo(args: &UndoArgs, script: PathBuf, reporter: &Arc<Reporter>) -> Result<(), Stop> {
    let target = Arc::<OnceLock<_>>::default();
    let plan_with = |script| {
        let undo = Some(Undo {
            is_dry_run: args.dry_run,
            is_script_named: args.script.is_some(),
            wanted_scripts: Default::default(),
            target: target.clone(),
        });
        let purpose = Purpose { undo, tags: Tags::for_undo(), ..Purpose::new(script, reporter.sink()) };
        let launch = Launch::new(&args.selection, &args.connecting, purpose)?;
        if args.script.is_some() {
            launch.run.project.compile().map_err(Stop::Script)?;
        }
        if target.get().is_none() {
            let _ = target.set(choose(args, &launch)?);
        }
        launch.block_on(launch.fleet.plan(!args.dry_run)).map(|plan| (launch, plan))
    };
    let (mut launch, mut plan) = plan_with(script)?;
    if let Some(script) = logged_script(&launch, &args.selection.folder()) {
        launch.block_on(async { drop(plan) });
        (launch, plan) = plan_with(script)?;
    }
    reporter.show_plan();
    if args.dry_run {
        return Ok(());
    }
    launch.block_on(async {
        if plan.has_work() && !args.yes {
            confirm(&launch, reporter).await?;
        }
        launch.fleet.execute(plan, Arc::new(|| Ok(()))).await;
        Ok(())
    })
}

/// Reads the hosts' histories, and names the run to take back.
fn choose(args: &UndoArgs, launch: &Launch) -> Result<UndoTarget, Stop> {
    let (history, sink) = (history::read(launch, false)?, &launch.run.sink);
    let run = choice::choose_run(&history, args.run.as_deref(), args.selection.shard()).map_err(Stop::Script)?;
    if let Some(run) = run {
        let hosts = run.hosts.iter().map(|(host, _)| host.clone()).collect();
        sink(Event::RunChosen { id: run.id.clone(), description: run.describe(), hosts });
    }
    choice::remarks(&history, run).into_iter().for_each(|remark| sink(Event::Warning(remark)));
    Ok(choice::target(&history, run))
}

/// The script that the hosts' logs name, if the plan was made with another. A host must not choose just any file
/// of this machine to be run, so it has to be in the inventory's folder or the current one.
fn logged_script(launch: &Launch, folder: &Path) -> Option<PathBuf> {
    let wanted = launch.run.undo.as_ref()?.wanted_scripts.lock();
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    let is_in_project = |script: &PathBuf| {
        let folders = [folder, Path::new(".")].into_iter().filter_map(real);
        real(script).is_some_and(|script| folders.into_iter().any(|folder| script.starts_with(folder)))
    };
    let others = wanted.iter().filter(|_| !wanted.contains(&launch.run.script_path));
    others.map(|script| folder.join(script)).find(is_in_project)
}
