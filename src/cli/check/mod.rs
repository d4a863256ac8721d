//! `deploy check`: the project's text, then a plan that reaches no host.

mod sample;
mod trace;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::launch::{Connecting, Launch, Purpose, default_script};
use super::recording;
use super::selection::{Selection, with_default_inventory};
use crate::engine::{Replay, Stop};
use crate::lua::Controller;
use crate::reference::terminal::wrap;
use crate::report::{EXIT_INTERRUPTED, EXIT_REFUSED, print, print_error, print_warning};
use crate::script::api::{Project, Script, Tags};
use crate::script::check::{CheckReport, check};
use crate::script::is_playbook;
use crate::text::count;
use trace::Trace;

#[derive(clap::Args)]
#[command(mut_args = without_logins)]
pub struct CheckArgs {
    #[command(flatten)]
    selection: Selection,

    /// The Lua script or Ansible playbook; by default deploy.lua beside the inventory
    script: Option<PathBuf>,

    /// Take facts from `plan --record`, so that code which reads them is evaluated too
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,

    /// Evaluate the script for every host of a large inventory, not for a sample
    #[arg(long, help_heading = "Hosts")]
    every_host: bool,
}

fn without_logins(argument: clap::Arg) -> clap::Arg {
    match argument.get_help_heading() {
        Some("Login") => argument.hide(true),
        _ => with_default_inventory(argument),
    }
}

pub fn run(args: &CheckArgs) -> Result<u8, String> {
    let trace = Arc::new(Mutex::new(Trace::default()));
    let script = args.script.clone().unwrap_or_else(|| default_script(&args.selection));
    let replay = args.replay.as_deref().map(recording::load).transpose()?.unwrap_or_default();
    let mut launch = match launch(args, script.clone(), replay, trace.clone()) {
        Ok(launch) => launch,
        Err(Stop::PlanEnded(doubt)) => return check_text_alone(&script, doubt),
        Err(stop) => return Err(stop.message().to_owned()),
    };
    let hosts = launch.fleet.narrow(|hosts| if args.every_host { hosts.to_vec() } else { sample::of(hosts) });
    let project = &launch.run.project;
    project.refusals.start_checking();
    let mut found = check(&Script::inspecting(project)?);
    // Evaluating would only repeat the first error of the text.
    if found.errors.is_empty() {
        match launch.block_on(launch.fleet.plan(false)) {
            Ok(_) => {}
            Err(Stop::Interrupted) => return Ok(EXIT_INTERRUPTED),
            Err(stop) if project.refusals.has(stop.message()) => {}
            Err(stop) => found.errors.push(stop.message().to_owned()),
        }
    }
    let trace = trace.lock();
    found.errors.splice(0..0, project.refusals.list());
    found.errors.extend(trace.failures().filter(|failure| !project.refusals.has(failure)));
    found.yaml_files = project.documents.files().len().max(is_playbook(&script).into());
    found.templates.extend(project.inventory().variables().templates.keys().into_iter().map(|(path, _)| path));
    found.warnings.extend(trace.warnings.iter().cloned());
    Ok(conclude(&found, hosts, gaps(&found, &trace, hosts), args.replay.is_some()))
}

/// For an inventory that does not load without its secrets.
fn check_text_alone(script: &Path, doubt: String) -> Result<u8, String> {
    let script = std::path::absolute(script).map_err(|error| format!("cannot find {}: {error}", script.display()))?;
    let controller = Controller::new(script.parent().unwrap_or(&script).to_owned());
    controller.do_without_secrets();
    let mut found = check(&Script::inspecting(&Project::new(controller, script, Tags::default(), Arc::default()))?);
    found.warnings.push(doubt);
    Ok(conclude(&found, 0, vec!["The inventory from that warning on, and so any host.".to_owned()], false))
}

fn conclude(found: &CheckReport, hosts: usize, gaps: Vec<String>, has_recording: bool) -> u8 {
    found.warnings.iter().for_each(|warning| print_warning(warning));
    found.errors.iter().for_each(|error| print_error(error));
    if !found.errors.is_empty() {
        print(&format!("Found {}.", count(found.errors.len(), "error")));
        return EXIT_REFUSED;
    }
    print(&summary(found, hosts, gaps, has_recording));
    0
}

fn launch(args: &CheckArgs, script: PathBuf, replay: Replay, trace: Arc<Mutex<Trace>>) -> Result<Launch, Stop> {
    let sink = Arc::new(move |event| trace.lock().note(event));
    Launch::new(
        &args.selection,
        &Connecting::defaults().map_err(Stop::Script)?,
        Purpose { source: Arc::new(replay), ..Purpose::new(script, sink) },
    )
}

fn gaps(found: &CheckReport, trace: &Trace, hosts: usize) -> Vec<String> {
    let mut gaps = Vec::new();
    if trace.hosts < hosts {
        let others = count(hosts - trace.hosts, "host");
        gaps.push(format!("{others} whose groups and kinds of data are those of an evaluated one; see --every-host."));
    }
    gaps.extend(trace.gaps(&found.calls));
    gaps
}

fn summary(found: &CheckReport, hosts: usize, mut gaps: Vec<String>, has_recording: bool) -> String {
    let kinds = [(found.lua_files, "Lua file"), (found.yaml_files, "YAML file")];
    let files = kinds.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
    let (files, templates) = (Vec::from_iter(files).join(", "), count(found.templates.len(), "template"));
    gaps.push(match has_recording {
        true => "Secrets, and how hosts have changed since the recording.".to_owned(),
        false => {
            "Secrets, and whatever depends on a host's state. With --replay, recorded facts stand in for it.".to_owned()
        }
    });
    let gaps = gaps.iter().map(|gap| format!("\n  - {}", wrap(gap, 4).trim_start()));
    format!(
        "No errors in {files}, {templates} and {}.\n\nNot checked:{}",
        count(hosts, "host"),
        gaps.collect::<String>()
    )
}
