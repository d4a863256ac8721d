//! Folders in which a command prepares files beside their target. Deleting their record removes them.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::answer::Answer;
use super::call::{ShellCall, nonce};
use super::journal::StoredPath;
use super::library::{Loaded, Module};
use super::{Identity, Record, ShellSession, quote};

const PREFIX: &str = ".deploy-";
const PLACING: &str = "_DEPLOY_PLACING";

/// A name that no other run, on any host that shares `parent`, can have.
pub fn new_work_folder(parent: &Path) -> PathBuf {
    parent.join(format!("{PREFIX}{:.12}", nonce()))
}

pub fn is_work_path(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(PREFIX.as_bytes()))
}

/// Shell text that makes the folder and names it to the command.
pub(super) fn setup((variable, folder): &(String, PathBuf)) -> Vec<u8> {
    let folder = quote(folder.as_os_str().as_bytes());
    [b"_make_work ", &folder[..], b" || exit 1\nexport ", variable.as_bytes(), b"=", &folder[..], b"\n"].concat()
}

/// Shell text that hands `prepared.sh` to a command whose `script` asks for it, to evaluate with a call as its arguments.
pub(super) fn placing_setup(script: &[u8]) -> Vec<u8> {
    if memmem::find(script, PLACING.as_bytes()).is_none() {
        return Vec::new();
    }
    let mut library = Vec::new();
    Loaded::default().load(Module::Prepared, &mut library);
    library.extend(format!(r#"_state=$_DEPLOY_STATE _token={}; "$@""#, nonce()).bytes());
    [format!(r#"export _DEPLOY_STATE="${{_state-}}" {PLACING}="#).as_bytes(), &quote(&library), b"\n"].concat()
}

/// Whatever a record says, nothing but a work path is removed.
pub(super) fn remove_call(paths: &[StoredPath]) -> ShellCall {
    let paths = paths.iter().map(StoredPath::to_path).filter(|path| is_work_path(path));
    paths.fold(ShellCall::new(Module::Work, "_remove_work"), |call, path| call.path(&path)).ordered()
}

pub(super) fn warning(answer: &Answer) -> Option<String> {
    answer.stdout.iter().find(|part| part.tag == "left").map(|part| String::from_utf8_lossy(&part.bytes).into_owned())
}

impl ShellSession {
    pub fn work_record<'a>(&self, user: &Identity, paths: impl Iterator<Item = &'a Path>) -> Record {
        let paths = paths.map(Into::into).collect();
        Record::Work { user: self.stored_guest(user).without_password(), paths }
    }
}
