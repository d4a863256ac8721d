//! `deploy doc`.

use std::path::PathBuf;

use serde::Serialize;

use crate::reference::{Reference, markdown, terminal};
use crate::report::{print, print_json, print_warning};
use crate::starter::write_generated;

#[derive(clap::Args)]
pub struct DocArgs {
    /// An operation, fact, module, role or function, or `common`; without it, all names are listed
    name: Option<String>,

    /// The folder whose operations/, facts/ and roles/ are included
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,

    /// Write every module's reference page into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["name", "json"])]
    markdown: Option<PathBuf>,

    /// Print every declaration as JSON
    #[arg(long, conflicts_with = "name")]
    json: bool,
}

#[derive(Serialize)]
struct Json {
    format: u32,
    #[serde(flatten)]
    reference: Reference,
}

pub fn run(args: &DocArgs) -> Result<(), String> {
    if !args.project.is_dir() {
        return Err(format!("--project: {} is not a folder", args.project.display()));
    }
    let reference = Reference::load(&args.project)?;
    reference.problems.iter().for_each(|problem| print_warning(problem));
    match (&args.name, &args.markdown) {
        (Some(name), _) => print(&terminal::topic(&reference, name)?),
        (_, Some(folder)) => write_generated(folder, &markdown::pages(&reference))?,
        _ if args.json => print_json(&Json { format: 1, reference })?,
        _ => print(&terminal::index(&reference)),
    }
    Ok(())
}
