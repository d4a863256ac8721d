//! `deploy` against the programs that do only one of its jobs.

use crate::measure::{Bench, publish, time};
use crate::tools::{RUN, reported_hosts};

const BACK_ENDS: [(&str, &str); 2] = [("deploy", "--ssh builtin"), ("deploy --ssh openssh", "--ssh openssh")];

pub fn upload(bench: &Bench) {
    let host = bench.lab.debian();
    let project = bench.lab.project(&[&host]);
    project.write("deploy.lua", r#"files.put { src = "large", dest = "/srv/large" }"#);
    let mut ways = vec![("scp", format!("scp large {}:/srv/large", host.address))];
    ways.extend(BACK_ENDS.map(|(tool, flags)| (tool, format!("{RUN} {flags}"))));
    for (situation, size, ways) in [("200 MB upload", "200MB", &ways[..]), ("1 GB upload", "1GB", &ways[1..2])] {
        project.sh(&format!("head -c {size} /dev/urandom >large"));
        for (tool, text) in ways {
            let samples = bench.repeat(|| {
                host.sh("rm -f /srv/large");
                time(bench, &project, text)
            });
            project.sh(&format!("cmp large {}/srv/large", host.root().display()));
            publish(situation, tool, samples, String::new());
        }
    }
}

pub fn sync(bench: &Bench) {
    let host = bench.lab.debian();
    let project = bench.lab.project(&[&host]);
    for number in 0..5000 {
        project.write(format!("tree/{}/{number}.txt", number % 50), format!("file {number}\n").repeat(400));
    }
    project.write("deploy.lua", r#"files.sync { src = "tree", dest = "/srv/tree", delete = true }"#);
    let rsync = format!("rsync -ac --delete tree/ {}:/srv/tree", host.address);
    project.sh(&rsync);
    bench.measure("5,000 unchanged files", "rsync -c", &project, &rsync);
    bench.measure("5,000 unchanged files", "deploy", &project, RUN);
    reported_hosts(&project, &["skipped"]);
}

pub fn exec(bench: &Bench) {
    let host = bench.lab.debian();
    let link = bench.lab.link(&host).delay(std::time::Duration::from_millis(50));
    for (situation, address) in [("one command, 0 ms", &host.address), ("one command, 50 ms", &link.address)] {
        let project = bench.lab.project(&[]);
        bench.measure(situation, "ssh", &project, &format!("ssh {address} true"));
        bench.measure(situation, "deploy", &project, &format!("$deploy exec {address} --ssh builtin -- true"));
    }
}
