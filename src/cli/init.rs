//! `deploy init`.

use std::path::{Path, PathBuf};

use crate::reference::Reference;
use crate::report::{print, print_warning};
use crate::starter;

const NEXT_STEPS: &str = "  deploy plan inventory.lua    see what would change
  deploy run inventory.lua     change it; only this folder is touched
  deploy doc                   list the operations and facts";

#[derive(clap::Args)]
pub struct InitArgs {
    /// The project's folder, which is made if it is missing
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// Only set up the editor, or refresh its types after an upgrade or a new operation of your own
    #[arg(long)]
    editor: bool,
}

pub fn run(args: &InitArgs) -> Result<(), String> {
    let mut lines = if args.editor { Vec::new() } else { starter::write_project(&args.dir)? };
    let reference = Reference::load(&args.dir)?;
    reference.problems.iter().for_each(|problem| print_warning(problem));
    lines.extend(starter::write_editor_setup(&args.dir, &reference)?);
    if !args.editor {
        lines.push("\nNext:".to_owned());
        lines.extend((args.dir != Path::new(".")).then(|| format!("  cd {}", for_shell(&args.dir))));
        lines.push(NEXT_STEPS.to_owned());
    }
    print(&lines.join("\n"));
    Ok(())
}

fn for_shell(folder: &Path) -> String {
    let name = folder.to_string_lossy();
    shlex::try_quote(&name).map_or_else(|_| name.to_string(), String::from)
}
