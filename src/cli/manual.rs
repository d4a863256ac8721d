//! `deploy completions` and `deploy man`.

use std::path::{Path, PathBuf};

use clap::Command;

use crate::report::write_file;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell that will load them
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write a page for each command into this folder, in place of printing the main page
    dir: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs, mut command: Command) -> Result<(), String> {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "deploy", &mut script);
    write_file(Path::new("-"), |out| out.write_all(&script))
}

pub fn man(args: &ManArgs, command: Command) -> Result<(), String> {
    let Some(folder) = &args.dir else {
        let page = clap_mangen::Man::new(command.disable_help_subcommand(true));
        return write_file(Path::new("-"), |out| page.render(out));
    };
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.map_err(|error| format!("cannot write to {}: {error}", folder.display()))
}
