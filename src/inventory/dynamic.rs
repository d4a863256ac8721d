//! Inventories that a program prints, in the JSON of Ansible's inventory scripts.

use std::ffi::OsStr;
use std::path::Path;

use super::ansible::{Originals, tree};
use super::draft::Draft;
use crate::document::{self, DocumentNode};
use crate::lua::Program;
use crate::text;

pub fn read_program(draft: &mut Draft, path: &Path) -> Result<(), String> {
    let label = format!("the output of {}", path.display());
    let ask = |arguments: &[&str]| json_from(&program(Path::new(".").join(path), arguments, Path::new(".")), &label);
    let (root, first_new) = (ask(&["--list"])?, draft.hosts.len());
    tree::read(draft, &label, &root)?;
    if root.get("_meta").and_then(|meta| meta.get("hostvars")).is_none() {
        for host in first_new..draft.hosts.len() {
            let name = draft.hosts[host].name.clone();
            let data = ask(&["--host", &name])?;
            // A program that ignores its arguments prints the whole inventory again.
            if data.to_value(&label) == root.to_value(&label) {
                break;
            }
            tree::read_host(draft, &label, &name, &data)?;
        }
    }
    Ok(())
}

/// Any command line, which is run as it is given.
pub fn read_command(program: &Program, originals: Originals) -> Result<Draft, String> {
    let label = format!("the output of `{}`", program.label());
    let mut draft = Draft::for_ansible(&label);
    draft.originals = originals;
    tree::read(&mut draft, &label, &json_from(program, &label)?)?;
    Ok(draft)
}

pub fn program(name: impl AsRef<OsStr>, arguments: &[impl AsRef<str>], folder: &Path) -> Program {
    Program {
        name: name.as_ref().as_encoded_bytes().to_vec().into(),
        arguments: arguments.iter().map(|word| word.as_ref().to_owned().into()).collect(),
        chdir: folder.to_owned(),
        env: Vec::new(),
    }
}

pub fn json_from(program: &Program, label: &str) -> Result<DocumentNode, String> {
    let captured = program.run()?;
    program.check(&captured)?;
    let output = text::decode(&captured.stdout).map_err(|why| format!("cannot read {label}: {why}"))?;
    if output.trim().is_empty() {
        return Err(format!("{label} is empty; it must be JSON, such as {{\"web\": [\"web1\"]}}"));
    }
    document::parse_json(label, &output)
}
