//! Where a vault's password comes from: a file, a program or the terminal.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::ansible::config::expand_path;
use crate::lua::{Program, is_program};
use crate::value::Secret;
use crate::{prompt, secrets};

pub struct Password {
    /// The vault id.
    pub label: Option<String>,
    /// With none, the user is asked.
    pub file: Option<PathBuf>,
    /// A flag names it, and not a setting that other machines share.
    pub is_from_flag: bool,
    read: OnceLock<Result<Secret, String>>,
}

impl Password {
    pub fn new(label: Option<&str>, file: Option<PathBuf>, is_from_flag: bool) -> Self {
        Self { label: label.map(str::to_owned), file, is_from_flag, read: OnceLock::new() }
    }

    pub fn of_file(file: &Path) -> Self {
        Self::new(None, Some(file.to_str().map_or_else(|| file.to_owned(), |it| expand_path(it, Path::new("")))), true)
    }

    /// From `LABEL@SOURCE` or `SOURCE`.
    pub fn of_id(id: &str, is_from_flag: bool) -> Self {
        let (label, source) = id.split_once('@').unwrap_or(("", id));
        let file = (source != "prompt").then(|| expand_path(source, Path::new("")));
        Self::new(Some(label).filter(|label| !label.is_empty()), file, is_from_flag)
    }

    /// Whether getting it takes more than reading a file.
    pub fn may_ask(&self) -> bool {
        self.file.as_deref().is_none_or(is_program)
    }

    /// Why it is not to be had on this machine.
    pub fn absence(&self) -> Option<String> {
        match &self.file {
            _ if self.read.get().is_some() => None,
            Some(file) if !file.exists() => Some(format!("the vault password file {} does not exist", file.display())),
            None if !prompt::available() => {
                Some("there is no terminal to ask for the vault password on; use --vault-password-file".to_owned())
            }
            _ => None,
        }
    }

    pub fn get(&self) -> Result<Secret, String> {
        let read = || match &self.file {
            Some(file) => read_password(file, self.label.as_deref()),
            None => {
                let label = self.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
                let answer = prompt::secret(&format!("vault password{label}: "));
                let answer = answer.map_err(|error| format!("cannot read the vault password: {error}"))?;
                not_empty(answer.expose().trim_ascii(), "the answer")
            }
        };
        self.read.get_or_init(read).clone()
    }
}

/// What a file holds, or what it prints if it is a program. One named `*-client` is told the vault id.
pub fn read_password(file: &Path, label: Option<&str>) -> Result<Secret, String> {
    tracing::info!("reading a password from {}", file.display());
    if !is_program(file) {
        let bytes = secrets::read(file)?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        return not_empty(bytes.trim_ascii(), &file.display().to_string());
    }
    let is_client = file.file_stem().is_some_and(|name| name.to_string_lossy().ends_with("-client"));
    let arguments = label.filter(|_| is_client).into_iter().flat_map(|label| ["--vault-id", label]);
    let program = Program {
        name: Path::new(".").join(file).into_os_string().into_encoded_bytes().into(),
        arguments: arguments.map(|word| word.to_owned().into()).collect(),
        chdir: ".".into(),
        env: Vec::new(),
    };
    let captured = program.run()?;
    let start = captured.stdout.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
    let printed = Secret::derived(captured.stdout.slice(start..)).without_line_end();
    // It is masked before a failure is reported, which may quote it.
    let password = not_empty(printed.expose(), &format!("the output of {}", file.display()));
    program.check(&captured).and(password)
}

fn not_empty(password: &[u8], source: &str) -> Result<Secret, String> {
    if password.is_empty() {
        Err(format!("{source} holds no password"))
    } else {
        Ok(Secret::computed(password.to_vec()))
    }
}
