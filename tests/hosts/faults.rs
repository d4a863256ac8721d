//! Cuts the link, kills the controller or interrupts it at a seeded point, and then undoes the run or runs it again.
//! `DEPLOY_TEST_FAULTS` is the number of cases, and `DEPLOY_TEST_SEED` the first one's seed.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::lab::{Host, Lab, Link};
use crate::support::{Project, Run, eventually};

crate::host_tests![undo_or_another_run_mends_what_a_fault_interrupted, a_block_owns_what_it_made_before_any_fault];

const SCRIPT: &str = r#"
  local function restarter(name)
    return handler(name, function()
      server.shell { commands = "cat /srv/" .. name .. " >> /log/" .. name }
    end)
  end
  local first, last = restarter "a", restarter "d"
  files.put { dest = "/srv/a", content = "new\n", _notify = first }
  files.put { dest = "/srv/b", content = ("new\n"):rep(2000) }
  files.put { dest = "/srv/c", content = ("new\n"):rep(100000) }
  files.put { dest = "/srv/made", content = "new\n" }
  files.file { path = "/srv/gone", present = false }
  flush_handlers()
  files.unarchive { src = "app.tar", dest = "/srv/app" }
  server.shell { commands = "echo started >> /log/job; sleep 0.1; echo ended >> /log/job", _detach = true }
  files.line { path = "/srv/d", line = "new", match = "old", _notify = last }
"#;

/// What a block has made, and what it then declares.
const OWNED: [&str; 2] = [
    r#"files.put { dest = "/srv/old/file", content = "old", _notify = list }
       files.put { dest = "/srv/kept", content = "old" }
       files.line { path = "/srv/d", line = "key old" }"#,
    r#"files.put { dest = "/srv/kept", content = "new" }
       files.put { dest = "/srv/new/file", content = "new" }
       files.line { path = "/srv/d", line = "key new", match = "^key " }
       files.json { path = "/srv/new.json", key = "a.b", value = 1 }"#,
];

/// Each file's lines before the run and after it; with none it is absent.
const FILES: [(&str, usize, usize); 8] = [
    ("a", 1, 1),
    ("b", 2_000, 2_000),
    ("c", 100_000, 100_000),
    ("d", 1, 1),
    ("made", 0, 1),
    ("gone", 1, 0),
    ("app/code", 1, 1),
    ("app/added", 0, 1),
];
const LARGEST_UPLOAD: u64 = 400_000;

/// Stands in for the programs through which requests change files. It counts their calls, and holds up the chosen one.
const COUNTER: &str = r#"#!/bin/sh
if [ -f /fault/at ] && read -r at </fault/at; then
  echo >>/fault/calls
  if [ "$(wc -l </fault/calls)" -ge "$at" ] && /usr/bin/mkdir /fault/reached 2>/dev/null; then
    while [ -f /fault/at ]; do sleep 0.01; done
  fi
fi
exec "/usr/bin/${0##*/}" "$@"
"#;

#[derive(Clone, Copy, Debug)]
enum Fault {
    CutAtByte(u64),
    CutAtCall(u64),
    KillAtCall(u64),
    InterruptAtCall(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Version {
    Old,
    New,
}

struct Trial {
    host: Host,
    link: Link,
    project: Project,
    idle_shells: String,
}

impl Trial {
    fn new(lab: &Lab) -> Self {
        let host = lab.debian();
        for program in ["mv", "ln", "rm", "cp", "mkdir", "chmod", "sync", "tar"] {
            host.write_with_mode(&format!("/usr/local/bin/{program}"), COUNTER, 0o755);
        }
        let link = lab.link(&host);
        let project = lab.project(&[&link]);
        project.write("app/code", "new\n").write("app/added", "new\n").sh("tar cf app.tar -C app code added");
        Self { idle_shells: count_shells(&host), host, link, project }
    }

    /// Every case starts from the same state, so that a seed needs none of those before it.
    fn reset(&self) {
        self.host
            .sh("rm -rf /srv /log /fault /var/lib/deploy; mkdir -p /srv/app /log /fault; echo old | tee /log/a /log/d");
        for (name, lines, _) in FILES.into_iter().filter(|(_, lines, _)| *lines > 0) {
            self.host.write(&format!("/srv/{name}"), "old\n".repeat(lines));
        }
    }

    /// The calls of a run that nothing disturbs.
    fn count_calls(&self, script: &str) -> u64 {
        self.host.write("/fault/at", "1000000\n");
        self.project.run(script).expect_ok();
        self.await_rest();
        self.host.read("/fault/calls").len() as u64
    }

    fn run_into(&self, script: &str, fault: Fault) -> Run {
        let cuts = self.link.cuts();
        let run = match fault {
            Fault::CutAtByte(byte) => {
                self.link.cut_after_sending(byte);
                self.project.run(script)
            }
            Fault::CutAtCall(call) | Fault::KillAtCall(call) | Fault::InterruptAtCall(call) => {
                self.host.write("/fault/at", format!("{call}\n"));
                let mut running = self.project.start_run(script, &[]);
                eventually(&format!("{fault:?} is reached"), || self.host.exists("/fault/reached"));
                match fault {
                    Fault::KillAtCall(_) => running.child().kill().unwrap(),
                    Fault::InterruptAtCall(_) => {
                        running.interrupt();
                        running
                            .wait_until("it has heard", |running| running.text().to_lowercase().contains("interrupt"));
                    }
                    _ => self.link.cut(),
                }
                std::fs::remove_file(self.host.root().join("fault/at")).unwrap();
                running.wait()
            }
        };
        let has_happened = match fault {
            Fault::CutAtByte(_) | Fault::CutAtCall(_) => self.link.cuts() == cuts + 1,
            Fault::KillAtCall(_) => run.code.is_none(),
            Fault::InterruptAtCall(_) => run.code == Some(130),
        };
        assert!(has_happened, "{fault:?} did not happen\n{run}");
        self.await_rest();
        run
    }

    /// The shells of a run that is gone still finish the request that they are in, and its job goes on.
    fn await_rest(&self) {
        eventually("the run's shells have ended", || count_shells(&self.host) == self.idle_shells);
    }

    /// Panics at a file that is neither wholly old nor wholly new.
    fn versions(&self, case: &str) -> Vec<Version> {
        let version = |(name, old, new): (&str, usize, usize)| {
            let path = format!("/srv/{name}");
            let found = self.host.exists(&path).then(|| self.host.read(&path));
            let is = |line: &str, lines| found == (lines > 0).then(|| line.repeat(lines));
            assert!(is("old\n", old) || is("new\n", new), "{name} is torn: {case}");
            if is("old\n", old) { Version::Old } else { Version::New }
        };
        FILES.map(version).into()
    }

    fn expect_all(&self, version: Version, case: &str) {
        assert_eq!(self.versions(case), [version; FILES.len()], "{case}");
        for name in ["a", "d"] {
            let (log, file) = (self.host.read(&format!("/log/{name}")), self.host.read(&format!("/srv/{name}")));
            assert!(log.ends_with(&file), "the handler of {name} has not seen {file:?}: {case}");
        }
    }

    /// Gives whether it restored the files. Only an archive whose outcome the run never saw may prevent that.
    fn undo(&self, case: &str) -> bool {
        let before = self.versions(case);
        let is_unpacking = self.host.succeeds("grep -qs unpack /var/lib/deploy/undo/run-*.*");
        let undo = self.project.deploy(&["undo", "inventory.lua", "--yes"]);
        let case = format!("{case}\n{undo}");
        assert_eq!(undo.code, Some(is_unpacking.into()), "{case}");
        if is_unpacking {
            assert_eq!(self.versions(&case), before, "{case}");
        } else {
            self.expect_all(Version::Old, &case);
        }
        !is_unpacking
    }

    fn finish(&self, case: &str, was_undone: bool) {
        let has_ended = self.host.read("/log/d").ends_with("new\n") && !self.host.succeeds("ls /var/lib/deploy/jobs/*");
        let again = self.project.run(SCRIPT);
        let case = format!("{case}\n{again}");
        assert_eq!(again.code, Some(0), "{case}");
        self.expect_all(Version::New, &case);
        if !was_undone {
            // With its last job forgotten a run is complete, and running again is a new deploy.
            assert_eq!(self.host.read("/log/job"), "started\nended\n".repeat(1 + usize::from(has_ended)), "{case}");
            // A handler is recorded before its change, so it may also have run for one that never came.
            let runs = ["/log/a", "/log/d"].map(|log| self.host.read(log).matches("new").count());
            assert_eq!(runs, [1, 1], "{case}");
        }
        self.await_rest();
        let left =
            self.host.sh("find /srv -name '.deploy*'; cd /var/lib/deploy; find . -path './owed/*' -o -path './jobs/*'");
        assert_eq!(left, "", "{case}");
    }
}

fn count_shells(host: &Host) -> String {
    host.sh("pgrep -cx sh; :")
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().expect(variable))
}

fn undo_or_another_run_mends_what_a_fault_interrupted(lab: &Lab) {
    let trial = Trial::new(lab);
    let (first, cases) = (number("DEPLOY_TEST_SEED", 1), number("DEPLOY_TEST_FAULTS", 8));
    trial.reset();
    let calls = trial.count_calls(SCRIPT);
    let (mut stopped, mut undone) = (0, 0);
    for seed in first..first + cases {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed.to_le_bytes(); 4].concat());
        // The very last call frees the lock, when the controller may be gone already.
        let call = random.random_range(1..calls);
        let fault = match seed % 4 {
            0 => Fault::CutAtByte(random.random_range(10_000..LARGEST_UPLOAD)),
            1 => Fault::CutAtCall(call),
            2 => Fault::KillAtCall(call),
            _ => Fault::InterruptAtCall(call),
        };
        trial.reset();
        let faulted = trial.run_into(SCRIPT, fault);
        let case = format!("seed {seed}, {fault:?} of {calls} calls\n{faulted}");
        stopped += usize::from(faulted.code != Some(0));
        trial.versions(&case);
        let was_undone = seed / 4 % 2 == 0 && trial.undo(&case);
        undone += usize::from(was_undone);
        trial.finish(&case, was_undone);
    }
    println!("of {cases} faults, {stopped} stopped their run, and {undone} were undone; a run has {calls} calls");
}

/// The run after the fault has an empty block, so it removes only what the host remembers.
fn a_block_owns_what_it_made_before_any_fault(lab: &Lab) {
    let script = |body: &str| {
        let handler = "handler('list', function() server.shell { commands = 'ls /srv/old/file >/log/list || :' } end)";
        format!("local list = {handler} owned('block', function() {body} end)")
    };
    let trial = Trial::new(lab);
    let listing = || trial.host.sh("find /srv ! -name '.deploy*' | sort; cat /srv/d");
    let start = || {
        trial.reset();
        let before = listing();
        trial.project.run(&script(OWNED[0])).expect_ok();
        trial.await_rest();
        before
    };
    start();
    let (first, cases) = (number("DEPLOY_TEST_SEED", 1), number("DEPLOY_TEST_FAULTS", 4));
    let calls = trial.count_calls(&script(OWNED[1]));
    for seed in first..first + cases {
        // A prime, so that enough seeds come to every call.
        let call = 1 + seed * 1009 % (calls - 1);
        let fault = if seed % 2 == 0 { Fault::CutAtCall(call) } else { Fault::KillAtCall(call) };
        let before = start();
        let faulted = trial.run_into(&script(OWNED[1]), fault);
        let emptied = trial.project.run(&script(""));
        let case = format!("seed {seed}, {fault:?} of {calls} calls\n{faulted}\n{emptied}");
        assert_eq!((emptied.code, listing(), trial.host.read("/log/list")), (Some(0), before, String::new()), "{case}");
        assert_eq!(
            trial.host.sh("cd /var/lib/deploy; find . -path './owed/[!.]*' -o -path './owned/[!.]*'"),
            "",
            "{case}"
        );
        trial.await_rest();
    }
    println!("a run has {calls} calls");
}
