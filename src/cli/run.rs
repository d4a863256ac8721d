//! `deploy plan` and `deploy run`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::launch::{Connecting, Launch, Purpose, default_script};
use super::outputs::{Named, OutputArgs};
use super::recording;
use super::selection::Selection;
use crate::engine::{Recorder, Stop};
use crate::event::{Event, Pass};
use crate::fleet::{Plan, Reviewer};
use crate::report::{Confirmation, Gate, Reporter, check_writable, is_stdout};
use crate::saved_plan::SavedPlan;
use crate::script::api::Tags;
use crate::script::check::check_tags;

#[derive(clap::Args)]
pub struct Deployment {
    #[command(flatten)]
    selection: Selection,

    /// The Lua script or Ansible playbook; by default deploy.lua beside the inventory
    script: Option<PathBuf>,

    /// Only operations with one of these tags
    #[arg(long, value_name = "TAG,...", value_delimiter = ',')]
    tags: Vec<String>,

    /// No operation with one of these tags
    #[arg(long, value_name = "TAG,...", value_delimiter = ',')]
    skip_tags: Vec<String>,

    #[command(flatten)]
    connecting: Connecting,

    #[command(flatten)]
    outputs: OutputArgs,
}

#[derive(clap::Args)]
pub struct PlanArgs {
    /// Exit with 3 if anything will change, or the plan could not be finished
    #[arg(long)]
    exit_code: bool,

    /// Write the plan to a file, for `run --plan`
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(not_stdout))]
    save: Option<PathBuf>,

    /// Write the facts that the plan read to a file, without secrets, for --replay
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(not_stdout))]
    record: Option<PathBuf>,

    /// Plan against recorded facts, with no connection and no secrets
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "save"])]
    replay: Option<PathBuf>,

    #[command(flatten)]
    deployment: Deployment,
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// Execute without asking
    #[arg(long, short)]
    yes: bool,

    /// Only show the plan, as `deploy plan` does
    #[arg(long, conflicts_with_all = ["plan", "expect_no_change"])]
    dry_run: bool,

    /// Execute only if planning again gives this saved plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,

    /// Exit with 3 if anything changed
    #[arg(long)]
    expect_no_change: bool,

    #[command(flatten)]
    deployment: Deployment,
}

fn not_stdout(path: PathBuf) -> Result<PathBuf, &'static str> {
    if is_stdout(&path) { Err("the plan is shown on stdout, so give a file name") } else { Ok(path) }
}

pub fn plan(args: PlanArgs) -> Result<u8, String> {
    let gate = if args.exit_code { Gate::PlanExitCode } else { Gate::None };
    args.deployment.check_files(
        &[("--save", args.save.as_deref()), ("--record", args.record.as_deref())],
        ("the recording", args.replay.as_deref()),
    )?;
    args.deployment.reported(Pass::Plan, gate, |reporter| {
        args.save.iter().chain(&args.record).try_for_each(|path| check_writable(path)).map_err(Stop::Script)?;
        let replay = args.replay.as_deref().map(recording::load).transpose().map_err(Stop::Script)?;
        let recorder = Arc::<Recorder>::default();
        let mut purpose = Purpose { keeps_inputs: args.save.is_some(), ..args.deployment.purpose(reporter)? };
        match replay {
            Some(replay) => purpose.source = Arc::new(replay),
            None if args.record.is_some() => purpose.source = recorder.clone(),
            None => {}
        }
        let launch = args.deployment.launch(purpose)?;
        make_plan(&launch, reporter, false)?;
        if let Some(path) = &args.record {
            recording::save(path, recorder.finish()).map_err(Stop::Script)?;
        }
        args.save.as_ref().map_or(Ok(()), |path| reporter.save_plan(path).map_err(Stop::Script))
    })
}

pub fn run(args: RunArgs) -> Result<u8, String> {
    if args.dry_run {
        return plan(PlanArgs {
            exit_code: false,
            save: None,
            record: None,
            replay: None,
            deployment: args.deployment,
        });
    }
    let gate = if args.expect_no_change { Gate::ExpectNoChange } else { Gate::None };
    args.deployment.check_files(&[], ("the saved plan", args.plan.as_deref()))?;
    args.deployment.reported(Pass::Run, gate, |reporter| {
        let saved = args.plan.as_deref().map(SavedPlan::load).transpose().map_err(Stop::Script)?;
        let strict = saved.is_some();
        let launch =
            args.deployment.launch(Purpose { strict, keeps_inputs: strict, ..args.deployment.purpose(reporter)? })?;
        let plan = make_plan(&launch, reporter, true)?;
        saved.iter().try_for_each(|saved| reporter.compare_plan(saved)).map_err(Stop::Script)?;
        launch.block_on(async {
            if plan.has_work() && !args.yes {
                confirm(&launch, reporter).await?;
            }
            if plan.has_work() {
                (launch.run.sink)(Event::RunNamed(launch.run.id.clone()));
            }
            launch.fleet.execute(plan, reviewer(reporter.clone(), args.yes, saved.is_some())).await;
            Ok(())
        })
    })
}

fn make_plan(launch: &Launch, reporter: &Reporter, executes: bool) -> Result<Plan, Stop> {
    let plan = launch.block_on(launch.fleet.plan(executes))?;
    check_tags(&launch.run.project).map_err(Stop::Script)?;
    reporter.show_plan();
    Ok(plan)
}

/// Asks whether to execute the plan, unless an interruption comes first.
pub async fn confirm(launch: &Launch, reporter: &Arc<Reporter>) -> Result<(), Stop> {
    let reporter = reporter.clone();
    tokio::select! {
        answer = tokio::task::spawn_blocking(move || ask(&reporter)) => {
            answer.unwrap_or_else(|error| Err(error.to_string())).map_err(Stop::Script)
        }
        () = launch.run.stopped() => Err(Stop::Interrupted),
    }
}

fn ask(reporter: &Reporter) -> Result<(), String> {
    match reporter.confirm() {
        Confirmation::Yes => Ok(()),
        Confirmation::No => Err("the plan was declined".to_owned()),
        Confirmation::NoTerminal => {
            Err("there is something to do and no terminal to ask on; pass --yes to execute the plan".to_owned())
        }
    }
}

fn reviewer(reporter: Arc<Reporter>, yes: bool, saved: bool) -> Reviewer {
    Arc::new(move || {
        reporter.show_plan();
        match (saved, yes) {
            (true, _) => Err("the saved plan does not cover the new hosts; plan again now that they exist".to_owned()),
            (_, true) => Ok(()),
            _ => ask(&reporter),
        }
    })
}

impl Deployment {
    fn script(&self) -> PathBuf {
        self.script.clone().unwrap_or_else(|| default_script(&self.selection))
    }

    fn check_files(&self, written: &[Named], read: Named) -> Result<(), String> {
        self.outputs.check_files(&self.selection, written, &[("the script", Some(&self.script())), read])
    }

    fn reported(
        &self,
        mode: Pass,
        gate: Gate,
        work: impl FnOnce(&Arc<Reporter>) -> Result<(), Stop>,
    ) -> Result<u8, String> {
        self.outputs.report_on(&self.selection, self.connecting.verbose, (mode, gate), work)
    }

    fn purpose(&self, reporter: &Arc<Reporter>) -> Result<Purpose, Stop> {
        if self.tags.iter().chain(&self.skip_tags).any(|tag| tag.trim().is_empty()) {
            return Err(Stop::Script("a tag is empty; name one, or leave the flag out".to_owned()));
        }
        let trimmed = |tags: &[String]| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        let tags = Tags::new(trimmed(&self.tags), trimmed(&self.skip_tags));
        Ok(Purpose { tags, ..Purpose::new(self.script(), reporter.sink()) })
    }

    fn launch(&self, purpose: Purpose) -> Result<Launch, Stop> {
        let launch = Launch::new(&self.selection, &self.connecting, purpose)?;
        launch.run.project.compile().map_err(Stop::Script)?;
        Ok(launch)
    }
}
