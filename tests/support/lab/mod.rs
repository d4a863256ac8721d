//! Real SSH hosts, in namespaces that die with the test.

mod apk;
mod apt;
mod builder;
mod cgroup;
mod guest;
mod host;
mod link;
mod package;
pub mod runner;
mod snapshot;
mod system;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

pub use apk::ApkRepository;
pub use apt::AptRepository;
pub use builder::HostBuilder;
pub use guest::Guest;
pub use host::Host;
pub use link::Link;
pub use package::Package;
pub use snapshot::Snapshot;
pub use system::{SYSTEMS, System};

use super::command::PATIENCE;
use super::{HttpServer, Project, cache};

/// The password of the user `pw`.
pub const PASSWORD: &str = "open 'se$ame'";

/// The controller's address, as every host sees it.
pub const CONTROLLER: &str = "10.77.0.1";

const FOLDER: &str = "/run/lab";

/// Something that an inventory can name: a host, or a link to one.
pub trait Addressed {
    fn address(&self) -> &str;

    /// How long a run on it may take.
    fn patience(&self) -> Duration {
        PATIENCE
    }
}

/// The controller of one test.
pub struct Lab {
    cgroup: PathBuf,
    addresses_used: AtomicU8,
}

impl Lab {
    /// Furnishes the namespaces that the runner has made.
    fn enter(cgroup: PathBuf) -> Self {
        // The folder that `sh` captures output in does not exist yet.
        let mut furnish = std::process::Command::new("sh");
        furnish.args(["-ec", include_str!("controller.sh")]).env("lab", FOLDER).env("controller", CONTROLLER);
        assert!(furnish.status().unwrap().success(), "cannot set up the test's namespaces");
        Self { cgroup, addresses_used: AtomicU8::new(0) }
    }

    /// Debian with OpenSSH and no init system.
    pub fn debian(&self) -> Host {
        self.host().boot()
    }

    /// Debian with OpenSSH under real systemd.
    pub fn systemd(&self) -> Host {
        self.host().systemd().boot()
    }

    /// Debian with Dropbear.
    pub fn dropbear(&self) -> Host {
        self.host().dropbear().boot()
    }

    /// OpenSSH, sudo, doas and BusyBox, and no other program.
    pub fn busybox(&self) -> Host {
        self.host().busybox().boot()
    }

    pub fn host(&self) -> HostBuilder<'_> {
        HostBuilder::new(self)
    }

    /// A project whose inventory has these hosts in the group `web`. It logs in as root.
    pub fn project(&self, hosts: &[&dyn Addressed]) -> Project {
        self.project_with(hosts, "")
    }

    /// `data` is Lua for the group, such as `ssh_user = "ops", _sudo = true`.
    pub fn project_with(&self, hosts: &[&dyn Addressed], data: &str) -> Project {
        let names: String = hosts.iter().map(|host| format!("{:?}, ", host.address())).collect();
        let patience = hosts.iter().map(|host| host.patience()).max().unwrap_or(PATIENCE);
        let project = Project::for_hosts(self.home(), patience);
        project.write("inventory.lua", format!("return {{ web = {{ {names}{data} }} }}\n"));
        project
    }

    /// A second address for a host, through a relay that can be slowed and cut.
    pub fn link(&self, host: &Host) -> Link {
        let address = format!("127.0.2.{}", self.next_number());
        self.trust(&address);
        Link::start(address, host.address())
    }

    pub fn http(&self) -> HttpServer {
        self.http_on(0)
    }

    /// One whose URL is the same in every test.
    pub fn http_on(&self, port: u16) -> HttpServer {
        HttpServer::start_on(CONTROLLER, port)
    }

    /// An empty repository that becomes the host's only source of packages.
    pub fn apt(&self, host: &Host) -> AptRepository {
        let repository = AptRepository::new(self.http());
        repository.add_to(host);
        repository
    }

    /// Gives the host the real apk and an empty repository. Without `DEPLOY_TEST_APK` the test ends here, ignored.
    pub fn apk(&self, host: &Host) -> ApkRepository {
        let repository = ApkRepository::new(self.http());
        repository.add_to(host);
        repository
    }

    /// A program that scripts/prepare installs on the controller.
    pub fn tool(&self, name: &str) -> PathBuf {
        let from_conda = ["tofu", "actionlint", "lua-language-server"];
        if from_conda.contains(&name) && cache::tool(name).or(cache::tool("micromamba")).is_err() {
            runner::not_run(&format!("install {name}, or micromamba for scripts/prepare to do so"));
        }
        runner::required(cache::tool(name))
    }

    /// The controller's home folder, in `$HOME` and in the password file.
    pub fn home(&self) -> PathBuf {
        Path::new(FOLDER).join("home")
    }

    /// The private key that every user of every host accepts.
    pub fn user_key(&self) -> PathBuf {
        self.home().join(".ssh/id_ed25519")
    }

    /// The private key that every host presents.
    pub fn host_key(&self) -> PathBuf {
        Path::new(FOLDER).join("host_key")
    }

    pub fn known_hosts(&self) -> PathBuf {
        self.home().join(".ssh/known_hosts")
    }

    /// Adds the hosts' key to known_hosts under a name, such as `[127.0.1.1]:2222`.
    pub fn trust(&self, name: &str) {
        let key = fs::read_to_string(self.host_key().with_extension("pub")).unwrap();
        append(&self.known_hosts(), &format!("{name} {key}"));
    }

    /// Adds to the controller's ~/.ssh/config.
    pub fn ssh_config(&self, lines: &str) {
        append(&self.home().join(".ssh/config"), &format!("{lines}\n"));
    }

    /// Makes a name resolve on the controller.
    pub fn name(&self, name: &str, address: &str) {
        append(&Path::new(FOLDER).join("hosts"), &format!("{address} {name}\n"));
    }

    fn next_number(&self) -> u8 {
        self.addresses_used.fetch_add(1, Ordering::Relaxed) + 1
    }
}

fn append(path: &Path, text: &str) {
    fs::File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}
