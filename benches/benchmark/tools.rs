//! How each tool is told its host, and run.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::figures::Start;
use crate::measure::RUN;
use crate::support::{Project, cache, quote};

pub const LOGIN: &str = r#"ssh_user = "ops", _sudo = true"#;

/// scripts/prepare has the same name.
const COLLECTIONS: &str = "tools/ansible-collections-12.3.0";

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
pub enum Tool {
    /// One shell script over one `ssh` for a first run, and `ssh HOST sudo true` for a converged one
    Floor,
    Deploy,
    Volant,
    /// Ansible with Mitogen
    Mitogen,
    Bundlewrap,
    Pyinfra,
    /// Ansible with pipelining
    Ansible,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Floor => "floor",
            Self::Deploy => "deploy",
            Self::Volant => "Volant",
            Self::Mitogen => "Ansible + Mitogen",
            Self::Bundlewrap => "BundleWrap",
            Self::Pyinfra => "pyinfra",
            Self::Ansible => "Ansible",
        }
    }

    /// Why it cannot run the project's workload, if so.
    pub fn obstacle(self, project: &Project, start: Start) -> Option<&'static str> {
        let (file, reason) = match self {
            Self::Floor if start == Start::Fresh => ("plain.sh", "no shell script does the same as its first run"),
            Self::Bundlewrap => ("items.py", "it runs no playbooks"),
            Self::Pyinfra => ("site.py", "it runs no playbooks"),
            _ => return None,
        };
        (!project.exists(file)).then_some(reason)
    }

    /// Writes the tool's inventory, and gives the shell text that runs the project's workload.
    pub fn prepare(self, project: &Project, address: &str, start: Start) -> String {
        match self {
            Self::Floor if start == Start::Fresh => format!("ssh ops@{address} sudo sh -e <plain.sh"),
            Self::Floor => format!("ssh ops@{address} sudo true"),
            Self::Deploy if project.exists("deploy.lua") => {
                project.write("inventory.lua", format!("return {{ web = {{ {address:?}, {LOGIN} }} }}\n"));
                RUN.to_owned()
            }
            Self::Deploy => playbook(project, address, "$deploy run --yes --report report.json"),
            Self::Volant => {
                let (python, volant) = (in_ansible_environment("bin/python"), program("volant"));
                let settings = format!("VOLANT_BATCHING=1 VOLANT_PYTHON={python}");
                playbook(project, address, &format!("{settings} {volant} playbook --facts native -i"))
            }
            Self::Mitogen => {
                let plugins = in_ansible_environment("lib/*/site-packages/ansible_mitogen/plugins/strategy");
                let settings = format!("ANSIBLE_STRATEGY=mitogen_linear ANSIBLE_STRATEGY_PLUGINS=$(echo {plugins})");
                ansible(project, address, &settings)
            }
            Self::Ansible => ansible(project, address, "ANSIBLE_PIPELINING=1"),
            Self::Bundlewrap => bundlewrap(project, address),
            Self::Pyinfra => {
                project.write("hosts.py", format!("web = [({address:?}, dict(ssh_user='ops', _sudo=True))]\n"));
                format!("{} -y hosts.py site.py", program("pyinfra"))
            }
        }
    }
}

fn program(name: &str) -> String {
    quote(cache::tool(name).unwrap_or_else(|_| panic!("no {name}: run scripts/benchmark")))
}

/// A shell word for a path, which may be a pattern, in the Python environment that has both Ansible and Mitogen.
fn in_ansible_environment(path: &str) -> String {
    let link = cache::tool("ansible-console").expect("no Ansible with Mitogen: run scripts/benchmark");
    format!("{}/{path}", quote(link.canonicalize().unwrap().ancestors().nth(2).unwrap()))
}

fn ansible(project: &Project, address: &str, settings: &str) -> String {
    playbook(project, address, &format!("{settings} {} -i", in_ansible_environment("bin/ansible-playbook")))
}

/// `command` takes the inventory and the playbook as its last words.
fn playbook(project: &Project, address: &str, command: &str) -> String {
    let host = format!("web ansible_host={address} ansible_user=ops ansible_python_interpreter=/usr/bin/python3\n");
    project.write("hosts.ini", host);
    let collections = cache::folder().join(COLLECTIONS);
    project.write("ansible.cfg", format!("[defaults]\ncollections_path = {}\n", collections.display()));
    format!("{command} hosts.ini site.yml")
}

/// Its manual advises a shared connection. Eight items at a time stay under sshd's ten sessions for one.
fn bundlewrap(project: &Project, address: &str) -> String {
    let node = format!("dict(hostname={address:?}, username='ops', os='debian', bundles=['site'])");
    project.write("nodes.py", format!("nodes = {{'web': {node}}}\n")).write("groups.py", "groups = {}\n");
    project.sh("mkdir -p bundles/site/files; cp items.py bundles/site; cp *.j2 page.txt bundles/site/files");
    // Unlike the others, it drops a template's last newline.
    project.sh("echo | tee -a bundles/site/files/*.j2");
    let shared = "'-o ControlMaster=auto -o ControlPath=~/.ssh/shared-%h -o ControlPersist=60'";
    format!("BW_SSH_ARGS={shared} BW_SCP_ARGS={shared} BW_ITEM_WORKERS=8 {} apply web", program("bw"))
}
