//! The hosts, servers and project that either tool is given.

use std::fs;

use super::playbook::{Conditions, Playbook};
use crate::support::lab::{AptRepository, CONTROLLER, Host, Lab};
use crate::support::{HttpServer, Project, quote, sh};

const HTTP_PORT: u16 = 18080;
const APT_PORT: u16 = 18081;

/// Ansible's `backup` copies a file's attributes, and the overlay's top layer cannot hold those of the layers below.
const BEFORE_BOOT: &str = "find /etc -type f -exec touch -a {} +; printf '%032d\n' 1 >/etc/machine-id";

/// A task on `localhost` keeps its state in /var/lib, which is the machine's.
const COVER_STATE: &str = "cd $(mktemp -d); mkdir upper work
    mount -n -t overlay -o lowerdir=/var/lib,upperdir=upper,workdir=work overlay /var/lib";

pub struct Scene<'a> {
    pub lab: &'a Lab,
    pub playbook: &'a Playbook,
    pub hosts: Vec<Host>,
    pub project: Project,
    flags: Vec<String>,
    http: HttpServer,
    apt: Option<AptRepository>,
}

impl<'a> Scene<'a> {
    pub const ROUNDS: [&'static str; 2] = ["first", "second"];

    pub fn new(lab: &'a Lab, playbook: &'a Playbook) -> Self {
        let conditions = &playbook.conditions;
        let hosts = (0..conditions.count).map(|_| boot(lab, conditions)).collect();
        let project = conditions.env.iter().fold(lab.project(&[]), |project, (name, value)| project.env(name, value));
        let flags = conditions.flags.iter().map(|flag| fill(flag)).collect();
        let apt = conditions.apt.is_some().then(|| AptRepository::new(lab.http_on(APT_PORT)));
        let scene = Self { lab, playbook, hosts, project, flags, http: lab.http_on(HTTP_PORT), apt };
        sh(COVER_STATE);
        scene.lay_out_project();
        scene.publish();
        scene
    }

    /// Each host with its name in the inventory.
    pub fn named_hosts(&self) -> impl Iterator<Item = (String, &Host)> {
        (1..).map(|number| format!("web{number}")).zip(&self.hosts)
    }

    pub fn flags(&self) -> Vec<&str> {
        self.flags.iter().map(String::as_str).collect()
    }

    /// Brings the hosts to where one of `ROUNDS` starts.
    pub fn begin(&self, round: &str) {
        let Conditions { setup, drift, .. } = &self.playbook.conditions;
        if let Some(script) = if round == Self::ROUNDS[0] { setup } else { drift } {
            for host in &self.hosts {
                host.sh(&fill(script));
            }
        }
    }

    fn lay_out_project(&self) {
        let Playbook { source, conditions, .. } = self.playbook;
        fs::remove_file(self.project.path("inventory.lua")).unwrap();
        let (from, to) = if source.is_dir() { (source.join("."), ".") } else { (source.clone(), "site.yml") };
        self.project.sh(&format!("cp -R {} {to}", quote(from)));
        let hosts: String =
            self.named_hosts().map(|(name, host)| format!("{name} ansible_host={}\n", host.address)).collect();
        let variables = "ansible_user=ops\nansible_python_interpreter=/usr/bin/python3\nhttp_url=@HTTP@\napt_url=@APT@";
        self.project
            .write("hosts", fill(&format!("[web]\n{hosts}[web:vars]\n{variables}\n{}\n", conditions.inventory)));
        if let Some(script) = &conditions.controller {
            self.project.sh(&fill(script));
        }
    }

    fn publish(&self) {
        let conditions = &self.playbook.conditions;
        let fill = |body: &[u8]| str::from_utf8(body).map_or_else(|_| body.to_vec(), |text| fill(text).into_bytes());
        for (path, page) in &conditions.http {
            page.serve(&self.http, path, &self.project, fill);
        }
        if let Some(apt) = &self.apt {
            self.hosts.iter().for_each(|host| apt.add_to(host));
            for package in conditions.apt.iter().flatten() {
                apt.publish_also(package.clone());
            }
        }
    }
}

fn boot(lab: &Lab, conditions: &Conditions) -> Host {
    let builder = lab.host().kind(&conditions.host).wanting("sudo").setup(BEFORE_BOOT);
    let builder = conditions.layers.iter().fold(builder, |builder, layer| builder.layer(layer));
    if conditions.own_network { builder.own_network() } else { builder }.boot()
}

/// Puts in the servers' URLs.
pub fn fill(text: &str) -> String {
    let url = |port| format!("http://{CONTROLLER}:{port}");
    text.replace("@HTTP@", &url(HTTP_PORT)).replace("@APT@", &url(APT_PORT))
}
