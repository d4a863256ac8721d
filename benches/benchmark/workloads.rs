//! The deploys of benches/workloads, and the hosts that they start from.

use crate::measure::Bench;
use crate::support::lab::{AptRepository, Host, Lab, Link, Package};
use crate::support::{Project, cache};

pub struct Workload {
    pub name: &'static str,
    fresh_host: fn(&Lab) -> (Host, Option<AptRepository>),
}

pub const WEB: Workload = Workload { name: "web", fresh_host: |lab| (lab.debian(), None) };
pub const SERVICES: Workload = Workload { name: "services", fresh_host: host_with_packages_to_install };
pub const SITE: Workload = Workload { name: "site", fresh_host: host_with_packages_to_install };
pub const ROLES: Workload = Workload { name: "roles", fresh_host: host_with_real_packages };

/// A host behind a slow link. It is switched off when dropped, so that it takes nothing from later runs.
pub struct Target {
    pub host: Host,
    pub link: Link,
    _repository: Option<AptRepository>,
}

impl Drop for Target {
    fn drop(&mut self) {
        self.host.power_off();
    }
}

impl Workload {
    pub fn project(&self, lab: &Lab) -> Project {
        let project = lab.project(&[]);
        project.copy_from(&format!("benches/workloads/{}", self.name));
        project.write("page.txt", "a line of a page\n".repeat(200));
        project
    }

    pub fn fresh_target(&self, bench: &Bench) -> Target {
        let (host, _repository) = (self.fresh_host)(&bench.lab);
        Target { link: bench.slow_link(&host), host, _repository }
    }

    /// What the workload manages, as text. Panics unless it has been applied.
    pub fn state(&self, host: &Host) -> String {
        let script = cache::repository().join(format!("benches/workloads/{}/state.sh", self.name));
        host.sh(&std::fs::read_to_string(script).unwrap())
    }
}

fn host_with_packages_to_install(lab: &Lab) -> (Host, Option<AptRepository>) {
    let host = lab.systemd();
    let repository = lab.apt(&host);
    for name in ["api", "queue", "search", "mailer"] {
        let unit = format!(
            "[Service]\nExecStartPre=/bin/sh -c 'echo started >>/var/log/{name}.starts'\n\
             ExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
        );
        let package = Package::new(name, "1.0").file(&format!("/usr/lib/systemd/system/{name}.service"), &unit);
        repository.publish(package.postinst("systemctl daemon-reload"));
    }
    host.sh("apt-get update");
    (host, Some(repository))
}

fn host_with_real_packages(lab: &Lab) -> (Host, Option<AptRepository>) {
    let host = lab.host().systemd().layer("mirror").own_network().boot();
    host.write("/etc/apt/sources.list", "deb [trusted=yes] file:/srv/mirror ./\n");
    host.sh("apt-get update");
    (host, None)
}
