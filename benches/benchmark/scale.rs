//! `deploy` alone, as the script and the inventory grow.

use crate::figures::{Figure, Runs};
use crate::measure::{Bench, PLAN, RUN, Report};
use crate::tools::LOGIN;
use crate::workloads::WEB;

/// A loop over `n` around one operation.
struct Loop {
    name: &'static str,
    count: u32,
    body: &'static str,
    /// Shell text for the host, with `$count` set.
    setup: &'static str,
    status: &'static str,
}

const LOOPS: [Loop; 4] = [
    Loop {
        name: "1,000 new users",
        count: 1000,
        body: r#"server.user { user = "u" .. n, shell = "/bin/sh" }"#,
        setup: "",
        status: "will-change",
    },
    Loop {
        name: "1,000 new cron entries",
        count: 1000,
        body: r#"crontab.crontab { command = "/bin/job " .. n, cron_name = "j" .. n, minute = n % 60 }"#,
        setup: "",
        status: "will-change",
    },
    Loop {
        name: "2,000 new lines in one file",
        count: 2000,
        body: r#"files.line { path = "/srv/list", line = "entry number " .. n }"#,
        setup: "",
        status: "will-change",
    },
    Loop {
        name: "1,000 converged `server.etc_hosts`",
        count: 1000,
        body: r#"server.etc_hosts { ip = "10.0." .. n // 250 .. "." .. n % 250, hostnames = "h" .. n }"#,
        setup: "for n in $(seq $count); do echo 10.0.$((n / 250)).$((n % 250)) h$n; done >>/etc/hosts",
        status: "no-change",
    },
];

pub fn planning(bench: &Bench) {
    for each in &LOOPS {
        bench.attempt(|| {
            let [tenth, runs] = [each.count / 10, each.count].map(|count| each.plan(bench, count));
            Figure::Growth { name: each.name.to_owned(), runs, tenth }.publish();
        });
    }
}

impl Loop {
    fn plan(&self, bench: &Bench, count: u32) -> Runs {
        let host = bench.lab.debian();
        host.sh(&format!("count={count}\n{}", self.setup));
        let project = bench.lab.project(&[&host]);
        let runs = bench.measure(project.write("deploy.lua", format!("for n = 1, {count} do {} end", self.body)), PLAN);
        assert_eq!(Report::of(&project).expect_all(self.status), count);
        runs
    }
}

/// One host's script reads a key of every host, whose group has 55 kB of data.
pub fn host_data(bench: &Bench) {
    let (host, project) = (bench.lab.debian(), bench.lab.project(&[]));
    project.write("hosts.ini", format!("[web]\nweb[1:1000] ansible_host={}\n", host.address));
    let key = "A".repeat(68);
    let user = |n| format!("  - name: u{n}\n    uid: {}\n    groups: [a, b]\n    key: ssh-ed25519 {key}\n", 2000 + n);
    project.write("group_vars/all.yml", format!("port: 80\nusers:\n{}", (0..400).map(user).collect::<String>()));
    let sum = "local sum = 0
        for _, other in ipairs(inventory:hosts()) do sum = sum + other.data.port end
        assert(sum == 80 * 1000)";
    for (name, script) in [
        ("An empty plan for one of 1,000 hosts, with 55 kB of group data", ""),
        ("The same, with a loop that reads one key of each host", sum),
    ] {
        let runs = bench.measure(project.write("deploy.lua", script), "$deploy plan hosts.ini deploy.lua --limit web1");
        Figure::Inventory { name: name.to_owned(), runs, hosts: 1 }.publish();
    }
}

/// A hundred names for each of ten converged servers, or as `--hosts` says. Each has its own login and state folder.
pub fn fleet(bench: &Bench) {
    let (project, hosts) = (WEB.project(&bench.lab), bench.options.hosts);
    let servers: Vec<_> = (0..hosts.div_ceil(100)).map(|_| bench.lab.debian()).collect();
    let write_inventory = |count| {
        let entries = servers.iter().cycle().zip(1..=count).map(|(server, number)| {
            let address = &server.address;
            format!("{{ 'web{number}', ssh_hostname = {address:?}, state_dir = '/var/lib/web{number}' }},\n")
        });
        project.write("inventory.lua", format!("return {{ web = {{ {}{LOGIN} }} }}\n", entries.collect::<String>()));
    };
    write_inventory(servers.len() as u32);
    bench.time(&project, RUN);
    write_inventory(hosts);
    let runs = bench.measure(&project, &format!("ulimit -n 1024; {RUN}"));
    assert_eq!(Report::of(&project).expect_all("skipped"), 60 * hosts);
    Figure::Inventory { name: format!("web, converged, on {hosts} hosts with 1,024 open files"), runs, hosts }
        .publish();
}
