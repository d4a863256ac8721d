//! The files of a new project, and the editor's set-up.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::reference::{Reference, luacats};
use crate::report::write_file;

const PROJECT: [(&str, &str); 3] = [
    ("inventory.lua", include_str!("inventory.lua")),
    ("deploy.lua", include_str!("deploy.lua")),
    ("templates/app.conf.j2", include_str!("app.conf.j2")),
];
const TYPES: &str = ".deploy/types";

/// Writes nothing if one of the files exists: beside another's script, an inventory of `@local` would run it here.
pub fn write_project(folder: &Path) -> Result<Vec<String>, String> {
    if let Some(taken) = PROJECT.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(format!(
            "{} exists, so nothing was written; name another folder, or add only the editor's set-up with --editor",
            taken.display()
        ));
    }
    let files = PROJECT.iter().chain(&[(".gitignore", "/out/\n")]);
    files.map(|(name, text)| create(folder, name, text)).collect()
}

/// The types are the tool's, and are replaced. The settings are the user's once they exist.
pub fn write_editor_setup(folder: &Path, reference: &Reference) -> Result<Vec<String>, String> {
    let settings = create(folder, ".luarc.json", include_str!("luarc.json"))?;
    create(folder, ".deploy/.gitignore", "*\n")?;
    write_generated(&folder.join(TYPES), &luacats::files(reference))?;
    let mut lines = vec![settings, format!("wrote {TYPES}/")];
    if fs::read_to_string(folder.join(".luarc.json")).is_ok_and(|settings| !settings.contains(TYPES)) {
        lines.push(format!("add \"{TYPES}\" to \"workspace.library\" in .luarc.json"));
    }
    Ok(lines)
}

pub fn write_generated(folder: &Path, files: &[(String, String)]) -> Result<(), String> {
    files.iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        make_folder(path.parent().unwrap_or(folder))?;
        write_file(&path, |out| out.write_all(text.as_bytes()))
    })
}

fn make_folder(folder: &Path) -> Result<(), String> {
    fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder {}: {error}", folder.display()))
}

/// Says what it did.
fn create(folder: &Path, name: &str, text: &str) -> Result<String, String> {
    let path = folder.join(name);
    make_folder(path.parent().unwrap_or(folder))?;
    match fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(format!("wrote {name}")),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(format!("kept  {name}")),
        Err(error) => Err(format!("cannot write {}: {error}", path.display())),
    }
}
