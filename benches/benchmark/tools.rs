//! How each tool is told the hosts, and run.

use clap::ValueEnum;

use crate::measure::Bench;
use crate::support::{Project, cache, quote};

pub const RUN: &str = "$deploy run inventory.lua --yes --report report.json";
pub const PLAN: &str = "$deploy plan inventory.lua --report report.json";
pub const LOGIN: &str = r#"ssh_user = "ops", _sudo = true"#;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Tool {
    /// `ssh HOST sudo true`
    Floor,
    Deploy,
    /// Ansible with Mitogen
    Mitogen,
    Pyinfra,
    /// Ansible with pipelining
    Ansible,
}

impl Tool {
    pub const PEERS: [Self; 3] = [Self::Mitogen, Self::Pyinfra, Self::Ansible];

    pub fn name(self) -> &'static str {
        match self {
            Self::Floor => "ssh",
            Self::Deploy => "deploy",
            Self::Mitogen => "Ansible + Mitogen",
            Self::Pyinfra => "pyinfra",
            Self::Ansible => "Ansible",
        }
    }

    /// Those that the user named, or else `usual`.
    pub fn chosen<'a>(bench: &'a Bench, usual: &'a [Self]) -> &'a [Self] {
        if bench.options.tools.is_empty() { usual } else { &bench.options.tools }
    }

    /// Writes the tool's inventory, and gives the shell text that runs the project's workload.
    pub fn prepare(self, project: &Project, addresses: &[&str]) -> String {
        let each = |form: &dyn Fn(&str) -> String| addresses.iter().map(|address| form(address)).collect::<String>();
        match self {
            Self::Floor => {
                each(&|host| format!("ssh ops@{host} sudo true & all=\"$all $!\"; "))
                    + "for one in $all; do wait $one; done"
            }
            Self::Deploy => {
                let hosts = each(&|host| format!("{host:?}, "));
                project.write("inventory.lua", format!("return {{ web = {{ {hosts}{LOGIN} }} }}\n"));
                RUN.to_owned()
            }
            Self::Pyinfra => {
                let hosts = each(&|host| format!("({host:?}, dict(ssh_user='ops', _sudo=True)), "));
                project.write("hosts.py", format!("web = [{hosts}]\n"));
                format!("{} -y hosts.py site.py", quote(cache::tool("pyinfra").unwrap()))
            }
            Self::Mitogen | Self::Ansible => {
                let login = "ansible_user=ops ansible_python_interpreter=/usr/bin/python3";
                project.write("hosts.ini", each(&|host| format!("{host} {login}\n")));
                self.ansible_playbook()
            }
        }
    }

    fn ansible_playbook(self) -> String {
        // This link leads to the environment that has both Ansible and Mitogen.
        let bin = cache::tool("ansible-console").unwrap().canonicalize().unwrap().with_file_name("");
        let (bin, plugins) = (quote(bin), "../lib/*/site-packages/ansible_mitogen/plugins/strategy");
        let settings = match self {
            Self::Mitogen => format!("ANSIBLE_STRATEGY=mitogen_linear ANSIBLE_STRATEGY_PLUGINS=$(echo {bin}{plugins})"),
            _ => "ANSIBLE_PIPELINING=1".to_owned(),
        };
        format!("{settings} {bin}ansible-playbook -i hosts.ini -f 50 site.yml")
    }
}

/// The hosts of the last report of `deploy`, after checking that its operations have only these statuses.
#[track_caller]
pub fn reported_hosts(project: &Project, statuses: &[&str]) -> Vec<ReportedHost> {
    #[derive(serde::Deserialize)]
    struct Report {
        hosts: Vec<ReportedHost>,
        summary: std::collections::BTreeMap<String, u64>,
    }
    let Report { hosts, summary } = serde_json::from_str(&project.read("report.json")).unwrap();
    assert!(summary.keys().all(|status| statuses.contains(&status.as_str())), "unexpected statuses: {summary:?}");
    hosts
}

#[derive(serde::Deserialize)]
pub struct ReportedHost {
    pub round_trips: u32,
}
