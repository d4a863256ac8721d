//! Replacing a file on the controller so that a power cut leaves it wholly old or wholly new.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::{NamedTempFile, PersistError};

/// Returns once `draft` is on the disk under the name `to`.
pub fn rename_into_place(draft: NamedTempFile, to: &Path) -> io::Result<()> {
    place(draft, |draft| draft.persist(to))
}

/// The same, but it fails if something has that name.
pub fn create_in_place(draft: NamedTempFile, to: &Path) -> io::Result<()> {
    place(draft, |draft| draft.persist_noclobber(to))
}

fn place(draft: NamedTempFile, rename: impl FnOnce(NamedTempFile) -> Result<File, PersistError>) -> io::Result<()> {
    draft.as_file().sync_all()?;
    let folder = draft.path().parent().map(File::open);
    rename(draft)?;
    // A folder may be closed to reading, and not every file system can flush one.
    match folder.and_then(Result::ok).map_or(Ok(()), |folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        flushed => flushed,
    }
}
