//! Large files and trees, beside the programs that only copy them. These log in as root, with no delay.

use crate::figures::{Figure, Runs, Sample};
use crate::measure::{Bench, RUN, Report};
use crate::support::lab::Host;
use crate::support::{Project, quote};

const SYNC: &str = r#"files.sync { src = "tree", dest = "/srv/tree" }"#;

pub fn upload(bench: &Bench) {
    let host = bench.lab.debian();
    let project = bench.lab.project(&[&host]);
    project.write("deploy.lua", r#"files.put { src = "large", dest = "/srv/large" }"#);
    project.sh("head -c 500MB /dev/urandom >large");
    let measure = |text: &str| {
        let runs = bench.repeat(|| {
            host.sh("rm -f /srv/large");
            bench.time(&project, text)
        });
        project.sh(&format!("cmp large {}", quote(host.root().join("srv/large"))));
        runs
    };
    let scp = measure(&format!("scp large {}:/srv/large", host.address));
    for (name, client) in [("`files.put` of 500 MB", "builtin"), ("The same with `--ssh openssh`", "openssh")] {
        job(name, measure(&format!("{RUN} --ssh {client}")), "scp", &scp);
    }
}

pub fn unchanged_tree(bench: &Bench) {
    let host = bench.lab.debian();
    let project = bench.lab.project(&[&host]);
    write_tree(&project, 5000, 400);
    project.write("deploy.lua", r#"files.sync { src = "tree", dest = "/srv/tree", delete = true }"#);
    let rsync = format!("rsync -ac --delete tree/ {}:/srv/tree", host.address);
    project.sh(&rsync);
    let (floor, runs) = (bench.measure(&project, &rsync), bench.measure(&project, RUN));
    Report::of(&project).expect_all("skipped");
    job("`files.sync` of 5,000 unchanged files", runs, "rsync -c", &floor);
}

pub fn new_tree(bench: &Bench) {
    let tree = Tree::of(bench, 2000);
    let tar = tree.measure(|host| tree.tar(host));
    job("First `files.sync` of 2,000 files", tree.measure(|host| tree.deploy(host, SYNC)), "tar | ssh", &tar);
    let owner = tree.measure(|host| {
        tree.tar(host);
        let sample = tree.deploy(host, r#"files.directory { path = "/srv/tree", user = "ops", recursive = true }"#);
        assert_eq!(host.sh("find /srv/tree ! -user ops"), "");
        sample
    });
    job("A recursive change of their owner", owner, "tar | ssh", &tar);
}

pub fn large_tree(bench: &Bench) {
    let tree = Tree::of(bench, 20_000);
    tree.project.sh("tar czf tree.tar.gz -C tree .");
    let tar = tree.measure(|host| tree.tar(host));
    let unarchive = r#"files.unarchive { src = "tree.tar.gz", dest = "/srv/tree" }"#;
    for (name, script) in [("First `files.sync`", SYNC), ("`files.unarchive`", unarchive)] {
        bench.attempt(|| {
            let runs = tree.measure(|host| tree.deploy(host, script));
            job(&format!("{name} of 20,000 files"), runs, "tar | ssh", &tar);
        });
    }
}

fn job(name: &str, runs: Runs, command: &str, floor: &Runs) {
    Figure::Job { name: name.to_owned(), runs, floor: Some((command.to_owned(), floor.clone())) }.publish();
}

/// Twenty files to a folder, and five folders to the one above.
fn write_tree(project: &Project, files: usize, lines: usize) {
    for n in 0..files {
        let path = format!("tree/package{}/lib{}/file-{n}.js", n / 100, n / 20);
        project.write(path, format!("exports.n = {n};\n").repeat(lines));
    }
}

/// Small files, which each run must leave in /srv/tree on a fresh host.
struct Tree<'a> {
    bench: &'a Bench,
    project: Project,
}

impl<'a> Tree<'a> {
    fn of(bench: &'a Bench, files: usize) -> Self {
        let project = bench.lab.project(&[]);
        write_tree(&project, files, 40);
        Self { bench, project }
    }

    fn measure(&self, run: impl Fn(&Host) -> Sample) -> Runs {
        self.bench.repeat(|| {
            let host = self.bench.lab.debian();
            let sample = run(&host);
            self.project.sh(&format!("diff -rq tree {}", quote(host.root().join("srv/tree"))));
            host.power_off();
            sample
        })
    }

    fn tar(&self, host: &Host) -> Sample {
        self.bench.time(&self.project, &format!("tar c tree | ssh {} tar x -C /srv", host.address))
    }

    fn deploy(&self, host: &Host, script: &str) -> Sample {
        self.project.write("inventory.lua", format!("return {{ web = {{ {:?} }} }}\n", host.address));
        self.bench.time_with_processes(self.project.write("deploy.lua", script), RUN, host)
    }
}
