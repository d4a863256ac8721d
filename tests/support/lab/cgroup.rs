//! systemd and podman need a control group to themselves, and those outlive namespaces.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::command::{PATIENCE, poll};

/// A path below this process's own group. It is created by the first host.
pub fn reserve(name: &str) -> PathBuf {
    let mounts = fs::read_to_string("/proc/self/mounts").unwrap();
    let mount = mounts.lines().map(|line| line.split(' ').collect::<Vec<_>>()).find(|fields| fields[2] == "cgroup2");
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    Path::new(mount.map_or("/proc/no-cgroup2", |fields| fields[1])).join(own).join(name)
}

/// Waits for the last processes to die, which they do when their PID namespace ends.
pub fn remove(group: &Path) {
    poll(PATIENCE, || {
        for entry in walkdir::WalkDir::new(group).contents_first(true).into_iter().flatten() {
            let _ = fs::remove_dir(entry.path());
        }
        (!group.exists()).then_some(())
    });
}
