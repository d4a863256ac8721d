//! Finding and reading the files of an inventory.

use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const LARGEST: u64 = 64 << 20;

/// Reads with a limit, since the path may be a pipe or a device.
pub fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let size = std::fs::File::open(path).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes));
    let text = match size {
        Err(error) => Err(error.to_string()),
        Ok(size) if size as u64 > LARGEST => {
            Err(format!("it is larger than {} MiB, which is the limit", LARGEST >> 20))
        }
        Ok(_) => crate::text::decode(&bytes),
    };
    text.map_err(|why| format!("cannot read {}: {why}", path.display()))
}

/// `path` itself if it is a file, or else the files below it in name order, without hidden files and
/// editors' backups. `wanted` is given each name, and whether it is a folder's.
pub fn walk(path: &Path, wanted: impl Fn(&str, bool) -> bool) -> Result<Vec<PathBuf>, String> {
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !name.starts_with('.') && !name.ends_with('~') && wanted(&name, entry.file_type().is_dir())
    });
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        files.extend(entry.file_type().is_file().then(|| entry.into_path()));
    }
    Ok(files)
}
