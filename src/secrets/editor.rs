//! Plaintext in the user's editor, for no longer than the editor runs.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, process::ExitStatus};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

/// What `plaintext` is once the user has edited it, in a file called `name` for the editor's syntax rules.
pub fn edit(name: &OsStr, plaintext: &[u8]) -> Result<Vec<u8>, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let edited = runtime.and_then(|runtime| runtime.block_on(edit_privately(name, plaintext)));
    edited.map_err(|error| format!("{error}; nothing was changed"))
}

async fn edit_privately(name: &OsStr, plaintext: &[u8]) -> io::Result<Vec<u8>> {
    // From before the plaintext exists, no signal that can be caught ends this process without removing it.
    // Ctrl-C is the editor's to interpret.
    let _left_to_editor = (signal(SignalKind::interrupt())?, signal(SignalKind::quit())?);
    let (mut terminate, mut hang_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);

    // A folder of its own takes the editor's swap and backup files away with it.
    let folder = private_folder()?;
    let path = folder.path().join(name);
    File::options().write(true).create_new(true).mode(0o600).open(&path)?.write_all(plaintext)?;

    let mut editor = editor_command(&path).spawn()?;
    let status = tokio::select! {
        status = editor.wait() => Some(status?),
        _ = terminate.recv() => None,
        _ = hang_up.recv() => None,
    };
    if let Some(pid) = editor.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
        kill_process(pid, Signal::TERM)?;
    }
    check(status)?;
    super::read_limited(File::open(&path)?)
}

fn check(status: Option<ExitStatus>) -> io::Result<()> {
    match status {
        Some(status) if status.success() => Ok(()),
        Some(status) if status.code() == Some(127) => Err(io::Error::other("the editor was not found; set EDITOR")),
        Some(status) => Err(io::Error::other(format!("the editor failed ({status})"))),
        None => Err(io::Error::other("the edit was interrupted")),
    }
}

/// In memory where the system has such a place, so that the plaintext never reaches a disk.
fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("deploy-secret-").permissions(Permissions::from_mode(0o700));
    let in_memory = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).into_iter().chain([PathBuf::from("/dev/shm")]);
    let made = in_memory.filter(|place| place.is_absolute()).find_map(|place| builder.tempdir_in(place).ok());
    made.map_or_else(|| builder.tempdir(), Ok)
}

/// The variable is shell text, as it is for git: `code --wait` works.
fn editor_command(path: &Path) -> Command {
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|editor| !editor.is_empty());
    let mut line = OsString::from("exec ");
    line.push(chosen.unwrap_or_else(|| "vi".into()));
    line.push(" \"$1\"");
    let mut command = Command::new("sh");
    command.arg("-c").arg(line).arg("sh").arg(path);
    command
}
