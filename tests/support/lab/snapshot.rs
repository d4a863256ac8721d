//! What a host has written to its overlay, to prove that something wrote nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Logging in writes here.
const LOGS: [&str; 3] = ["/var/log", "/var/lib/sudo", "/var/lib/systemd"];

#[derive(PartialEq)]
struct Entry {
    mode: u32,
    owner: (u32, u32),
    /// Size and times, of files and links only: a temporary file that came and went is no change to its folder, and
    /// the overlay marks every removal with one shared device node.
    version: Option<[i64; 5]>,
}

impl Entry {
    fn of(file: &Metadata) -> Self {
        let version = [file.size() as i64, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Self {
            mode: file.mode(),
            owner: (file.uid(), file.gid()),
            version: (file.is_file() || file.is_symlink()).then_some(version),
        }
    }
}

pub struct Snapshot(BTreeMap<PathBuf, Entry>);

impl Snapshot {
    pub(super) fn take(upper: &Path, trees: &[PathBuf]) -> Self {
        let mut entries = BTreeMap::new();
        for file in walkdir::WalkDir::new(upper).min_depth(1).into_iter().flatten() {
            let Ok(metadata) = file.path().symlink_metadata() else { continue };
            let relative = file.path().strip_prefix(upper).unwrap();
            let (path, entry) = (Path::new("/").join(relative), Entry::of(&metadata));
            let original = trees.iter().find_map(|tree| tree.join(relative).symlink_metadata().ok());
            let only_copied_up = original.is_some_and(|original| Entry::of(&original) == entry);
            if !only_copied_up && !LOGS.iter().any(|logs| path.starts_with(logs)) {
                entries.insert(path, entry);
            }
        }
        Self(entries)
    }

    /// The paths that were created, written, removed or given other attributes since `earlier`.
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let paths: BTreeSet<_> = self.0.keys().chain(earlier.0.keys()).collect();
        let changed = paths.into_iter().filter(|path| self.0.get(*path) != earlier.0.get(*path));
        changed.map(|path| path.display().to_string()).collect()
    }
}
