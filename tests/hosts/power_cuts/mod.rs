//! Cuts a real kernel's power at a seeded point of a deploy, boots it and runs again.
//! `DEPLOY_TEST_POWER_CUTS` is the number of cuts, and `DEPLOY_TEST_SEED` the first one's seed.

mod workload;

use crate::support::lab::runner::Test;
use crate::support::lab::{Addressed, Guest, HostBuilder, Lab};
use crate::support::{Project, Run, poll, quote};
use workload::{DISKS, Files, Found, look, old_and_new};

/// Each cut is a test of its own, so that its seed alone repeats it.
pub fn tests() -> Vec<Test> {
    let number = |variable, default: u64| std::env::var(variable).map_or(default, |text| text.parse().expect(variable));
    let first = number("DEPLOY_TEST_SEED", 1);
    let test =
        |seed| Test::new(format!("power_cuts::seed_{seed}"), move |lab| a_cut_loses_nothing(lab, &Cut::new(seed)));
    (first..first + number("DEPLOY_TEST_POWER_CUTS", 1)).map(|seed| test(seed).slow_if(true)).collect()
}

/// A point of the run is a number of calls of these. Those that a wait repeats, such as `sleep`, would make it a time.
const COUNTED: &str = "chmod chown cp ln mkdir mv rm rmdir sync tar tee touch";

const NEVER: usize = 1_000_000;

#[derive(Debug)]
struct Cut {
    /// How much of the run comes before it. None is right after the report.
    share: Option<f64>,
    /// The disk of the state folder.
    state: &'static str,
    /// The disks whose journal an unrelated fsync commits just before it.
    committed: &'static str,
    /// Whether `deploy undo` comes before the next run.
    undo: bool,
}

impl Cut {
    /// Any twenty seeds in a row have each kind of cut, and the golden ratio spreads their points evenly over the run.
    fn new(seed: u64) -> Self {
        let golden_ratio = (1.0 + 5.0_f64.sqrt()) / 2.0;
        Self {
            share: (!seed.is_multiple_of(5)).then(|| (seed as f64 * golden_ratio).fract()),
            state: DISKS[seed as usize % 2],
            committed: ["ext4 xfs", "ext4", "xfs", ""][seed as usize / 2 % 4],
            undo: seed.is_multiple_of(3),
        }
    }

    fn project(&self, lab: &Lab, host: &dyn Addressed) -> Project {
        let project = lab.project_with(&[host], &format!(r#"state_dir = "/{}/state""#, self.state));
        project.sh(workload::MAKE_ARCHIVE);
        project
    }
}

/// Shell text that starts the count. It is set up in memory, and so is gone after the next boot.
fn count_calls_until(point: usize) -> String {
    let counted = quote(include_str!("counted.sh"));
    format!(
        "echo {point} >/run/point; mount -t tmpfs counted /usr/local/sbin; cd /usr/local/sbin
         printf %s {counted} >counted; chmod +x counted
         for program in {COUNTED}; do /usr/bin/ln -s counted $program; done"
    )
}

fn with_mount_points(lab: &Lab) -> HostBuilder<'_> {
    lab.host().setup("mkdir /ext4 /xfs")
}

/// Counts a whole run on an ordinary host, where it takes a moment.
fn calls_in_a_run(lab: &Lab, cut: &Cut) -> usize {
    let host = with_mount_points(lab).boot();
    host.sh(&format!(
        "mount -t tmpfs ext4 /ext4; mount -t tmpfs xfs /xfs\n{}\n{}",
        workload::MAKE_OLD_FILES,
        count_calls_until(NEVER)
    ));
    cut.project(lab, &host).run(workload::SCRIPT).expect_ok();
    host.read("/run/calls").len()
}

/// With write-back off, no passing of time saves what was not flushed. Each disk is given a share of the cache, since
/// the kernel writes back at once to one that has none.
fn boot_guest(lab: &Lab, cut: &Cut, point: usize) -> Guest {
    let (disk, old_files, arm) = (Guest::SPARE_DISK, workload::MAKE_OLD_FILES, count_calls_until(point));
    let (cut_power, committed) = (quote(include_str!("cut-power.sh")), cut.committed);
    let guest = with_mount_points(lab).boot_guest();
    guest.sh(&format!(
        "mkfs.xfs -q {disk}; echo '{disk} /xfs xfs' >/etc/fstab; mount /xfs; mount -o remount,commit=3600 /dev/nvme0n1 /
         sysctl -q vm.dirty_writeback_centisecs=0 fs.xfs.xfssyncd_centisecs=360000
         for share in /sys/block/*/bdi/min_ratio; do echo 30 >$share; done
         printf %s {cut_power} >/usr/local/bin/cut-power; chmod +x /usr/local/bin/cut-power
         echo {committed} >/run/committed
         {old_files}
         sync
         {arm}"
    ));
    guest
}

fn run_until_the_cut(guest: &mut Guest, project: &Project, cut: &Cut) -> Run {
    let mut running = project.start_run(workload::SCRIPT, &[]);
    poll(Guest::PATIENCE, || (!guest.is_on() || running.child().try_wait().unwrap().is_some()).then_some(()));
    if cut.share.is_none() {
        assert!(guest.is_on(), "the guest went down by itself\n{}", guest.console());
        guest.try_sh("cut-power 'after the report'");
    } else if running.child().try_wait().unwrap().is_none() {
        // It would go on trying to reconnect to a job.
        running.interrupt();
    }
    let run = running.wait();
    poll(Guest::PATIENCE / 10, || (!guest.is_on()).then_some(()));
    let console = guest.console();
    let when = console.lines().find(|line| line.contains("the power is cut"));
    println!("{}\n{run}", when.unwrap_or_else(|| panic!("the power was not cut\n{console}\n{run}")));
    if cut.share.is_none() {
        run.expect_ok();
    }
    run
}

fn expect_the_cache_was_lost(found: &Files, cut: &Cut) {
    for disk in DISKS {
        let canary = found.get(&format!("/{disk}/canary"));
        assert!(
            canary.is_none_or(|file| file.contains(" 0 bytes")),
            "the cut spared unflushed data on {disk}: {canary:?}"
        );
        assert!(canary.is_some() || !cut.committed.contains(disk), "the journal of {disk} was not committed");
    }
}

fn expect_whole(found: &Files) {
    let [old, new] = old_and_new();
    for path in workload::atomic_paths() {
        let [found, old, new] = [found, &old, &new].map(|files| files.get(&path));
        assert!(found == old || found == new, "{path} is {found:?}, neither {old:?} nor {new:?}");
    }
    for [from, to] in workload::moves() {
        assert!(found.contains_key(&from) || found.contains_key(&to), "{from} was lost on its way to {to}");
    }
}

fn expect_what_was_reported(found: &Files, run: &Run) {
    let [_, new] = old_and_new();
    for operation in run.operations_of(0).iter().filter(|operation| operation["status"] == "executed-changed") {
        for path in operation["name"].as_str().unwrap().split(' ') {
            assert!(DISKS.iter().any(|disk| path.starts_with(&format!("/{disk}/srv/"))), "{path} names no path");
            assert_eq!(found.get(path), new.get(path), "{path} was reported as changed");
        }
    }
}

/// A handler's command is a job. One that the cut has ended fails one run, since nobody knows how far it came.
fn has_an_ended_job(found: &Files) -> bool {
    let mut jobs = found.keys().filter_map(|path| path.strip_suffix("/started"));
    jobs.any(|job| !found.contains_key(&format!("{job}/exit")))
}

/// Gives what the disks hold afterwards.
fn expect_undo_gives_the_old_files_back(guest: &Guest, project: &Project, before: &Files) -> Files {
    let undo = project.deploy(&["undo", "inventory.lua", "--yes"]);
    println!("{undo}");
    let found = look(guest).files;
    let [old, _] = old_and_new();
    // The mark of an archive that was being unpacked. With it, undo must leave the host alone.
    let is_mark = |path: &String| {
        path.split_once("/state/undo/").is_some_and(|(_, name)| name.contains('.') && !name.contains('/'))
    };
    let is_refused = undo.code == Some(1) && before.keys().any(is_mark);
    for path in workload::atomic_paths() {
        assert_eq!(found.get(&path), if is_refused { before } else { &old }.get(&path), "{path} after undo");
    }
    let had_changes = workload::atomic_paths().iter().any(|path| before.get(path) != old.get(path));
    if had_changes && !is_refused && !has_an_ended_job(before) {
        undo.expect_ok();
    }
    found
}

/// Each handler copies its file, so a copy that is missing or old is a handler that did not run after the change.
fn expect_new_files_and_nothing_else(found: &Found) {
    let [_, new] = old_and_new();
    for (path, description) in &new {
        assert_eq!(found.files.get(path), Some(description), "{path} after the next run");
    }
    let is_expected = |path: &str| {
        let name = path.splitn(3, '/').nth(2).unwrap_or_default();
        new.keys().any(|file| std::path::Path::new(file).starts_with(path))
            || ["canary", "unrelated", "state", "state/owed", "state/jobs"].contains(&name)
            // A dead run's lock holds nobody up, and stays until a run has something to change.
            || ["state/undo", "state/revoked", "state/lock", "state/heartbeat."].iter().any(|kept| name.starts_with(kept))
    };
    let left: Vec<_> = found.files.keys().chain(&found.folders).filter(|path| !is_expected(path)).collect();
    assert!(left.is_empty(), "left behind: {left:?}");
}

fn a_cut_loses_nothing(lab: &Lab, cut: &Cut) {
    let calls = calls_in_a_run(lab, cut);
    let point = cut.share.map_or(NEVER, |share| 1 + (share * calls as f64) as usize);
    println!("{cut:?}: call {point} of {calls}");
    let mut guest = boot_guest(lab, cut, point);
    let project = cut.project(lab, &guest);
    let interrupted = run_until_the_cut(&mut guest, &project, cut);

    guest.power_on();
    let mut found = look(&guest).files;
    expect_the_cache_was_lost(&found, cut);
    expect_whole(&found);
    expect_what_was_reported(&found, &interrupted);
    if cut.undo {
        found = expect_undo_gives_the_old_files_back(&guest, &project, &found);
    }

    let run = || {
        let run = project.run(workload::SCRIPT);
        println!("{run}");
        run
    };
    if has_an_ended_job(&found) {
        run().expect_code(1).expect_text("reboot");
    }
    run().expect_ok();
    expect_new_files_and_nothing_else(&look(&guest));
    assert!(run().expect_ok().statuses().iter().all(|status| *status == "skipped"), "a further run changed something");
}
