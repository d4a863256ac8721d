//! A running host, and looks at it that do not go through the product.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::fs::{AtFlags, Mode, OFlags, ResolveFlags, unlinkat};
use rustix::process::{Pid, Signal, kill_process};

use super::{Addressed, Snapshot};
use crate::support::command::{PATIENCE, poll};
use crate::support::{Output, eventually, output};

/// What would reach past a host's namespaces, to the machine's kernel.
pub(super) const DROPPED_CAPABILITIES: &str = "-sys_module,-sys_time,-sys_rawio,-syslog,-mac_admin,-mac_override";

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub struct Host {
    /// `host1`, `host2`...: its hostname, which also resolves on the controller.
    pub name: String,
    pub address: String,
    pub(super) folder: PathBuf,
    /// Topmost first.
    pub(super) trees: Vec<PathBuf>,
}

impl Addressed for Host {
    fn address(&self) -> &str {
        &self.address
    }
}

impl Host {
    /// Runs shell text as root inside the host's namespaces, under `sh -e`. It must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).success(&format!("on {}: {script}", self.name))
    }

    #[track_caller]
    pub fn try_sh(&self, script: &str) -> Output {
        output(&mut self.shell(script))
    }

    #[track_caller]
    pub fn succeeds(&self, script: &str) -> bool {
        self.try_sh(script).succeeded()
    }

    /// The command behind `sh`, for one that should run in the background. It waits out a reboot.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Command {
        let init = poll(PATIENCE, || self.init()).unwrap_or_else(|| panic!("{} is off\n{}", self.name, self.console()));
        let mut command = confined();
        command.args(["nsenter", "--all", "--target", &init.to_string(), "/bin/sh", "-ec", script]);
        command
    }

    pub(super) fn offline_shell(&self, script: &str) -> Command {
        let mut command = confined();
        command.args(["unshare", "--pid", "--mount", "--uts", "--ipc", "--fork", "--root"]).arg(self.root());
        command.args(["/bin/sh", "-ec", script]);
        command
    }

    /// Runs a command through the system's ssh.
    #[track_caller]
    pub fn ssh(&self, user: &str, command: &str) -> Output {
        output(Command::new("ssh").args(["-o", "BatchMode=yes", "-l", user, &self.address, command]))
    }

    /// The host's tree on the controller, without /run, /proc or /dev. An absolute link in it leads to the
    /// controller's own files, so prefer `read` and `write`.
    pub fn root(&self) -> PathBuf {
        self.folder.join("root")
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&self.read_bytes(path)).into_owned()
    }

    #[track_caller]
    pub fn read_bytes(&self, path: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.must_open(path, OFlags::RDONLY).read_to_end(&mut bytes).unwrap();
        bytes
    }

    /// A dangling link exists.
    pub fn exists(&self, path: &str) -> bool {
        self.open(path.as_ref(), OFlags::PATH | OFlags::NOFOLLOW).is_ok()
    }

    /// Of a link itself, not of its target.
    #[track_caller]
    pub fn metadata(&self, path: &str) -> fs::Metadata {
        self.must_open(path, OFlags::PATH | OFlags::NOFOLLOW).metadata().unwrap()
    }

    /// Also creates its folders.
    #[track_caller]
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.create_folders(Path::new(path).parent().unwrap());
        self.must_open(path, OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC).write_all(content.as_ref()).unwrap();
    }

    #[track_caller]
    pub fn write_with_mode(&self, path: &str, content: impl AsRef<[u8]>, mode: u32) {
        self.write(path, content);
        self.must_open(path, OFlags::RDONLY).set_permissions(fs::Permissions::from_mode(mode)).unwrap();
    }

    /// To the user and the group with this id.
    pub(super) fn give(&self, path: &str, id: u32, mode: u32) {
        let file = self.must_open(path, OFlags::RDONLY);
        std::os::unix::fs::fchown(&file, Some(id), Some(id)).unwrap();
        file.set_permissions(fs::Permissions::from_mode(mode)).unwrap();
    }

    /// If it is there.
    pub(super) fn remove(&self, folder: &str, name: &str) {
        let _ = self.open(folder.as_ref(), OFlags::PATH).and_then(|folder| unlinkat(folder, name, AtFlags::empty()));
    }

    /// The trees that it was made from, whose names change with their recipes.
    pub fn trees(&self) -> &[PathBuf] {
        &self.trees
    }

    /// Everything written to the host's disk so far.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::take(&self.folder.join("upper"), &self.trees)
    }

    /// 1 until it first reboots.
    pub fn boots(&self) -> usize {
        fs::read_to_string(self.folder.join("boots")).unwrap_or_default().lines().count()
    }

    #[track_caller]
    pub fn boot_id(&self) -> String {
        self.sh("cat /proc/sys/kernel/random/boot_id")
    }

    /// Pulls the plug: every process dies at once.
    pub fn power_off(&self) {
        fs::write(self.folder.join("off"), "").unwrap();
        if let Some(init) = self.init().and_then(Pid::from_raw) {
            let _ = kill_process(init, Signal::KILL);
        }
        eventually("the host is off", || !self.folder.join("pid").exists());
    }

    #[track_caller]
    pub fn power_on(&self) {
        fs::remove_file(self.folder.join("off")).unwrap();
        self.wait_until_up();
    }

    /// Until its SSH server answers on port 22, and systemd, if it has one, has finished booting.
    #[track_caller]
    pub fn wait_until_up(&self) {
        let answered =
            poll(
                PATIENCE,
                || {
                    if self.folder.join("off").exists() { Some(false) } else { self.answers().then_some(true) }
                },
            );
        assert!(answered == Some(true), "{} did not come up\n{}", self.name, self.console());
        if self.exists("/run/systemd/system") {
            self.try_sh("systemctl is-system-running --wait");
        }
    }

    fn answers(&self) -> bool {
        let address = SocketAddr::new(self.address.parse().unwrap(), 22);
        let Ok(mut stream) = TcpStream::connect_timeout(&address, Duration::from_secs(1)) else { return false };
        stream.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
        stream.read_exact(&mut [0; 4]).is_ok()
    }

    fn console(&self) -> String {
        fs::read_to_string(self.folder.join("console")).unwrap_or_default()
    }

    /// The controller's id for the host's process 1.
    fn init(&self) -> Option<i32> {
        fs::read_to_string(self.folder.join("pid")).ok()?.strip_suffix('\n')?.parse().ok()
    }

    /// Resolves links as the host would.
    fn open(&self, path: &Path, flags: OFlags) -> rustix::io::Result<File> {
        let live = self.init().and_then(|init| File::open(format!("/proc/{init}/root")).ok());
        let root = live.unwrap_or_else(|| File::open(self.root()).unwrap());
        let mode = if flags.contains(OFlags::CREATE) { Mode::from_raw_mode(0o644) } else { Mode::empty() };
        loop {
            match rustix::fs::openat2(&root, path, flags | OFlags::CLOEXEC, mode, ResolveFlags::IN_ROOT) {
                // A mount or rename anywhere on the machine interrupts a confined look-up of `..`.
                Err(rustix::io::Errno::AGAIN) => {}
                result => return result.map(File::from),
            }
        }
    }

    #[track_caller]
    fn must_open(&self, path: &str, flags: OFlags) -> File {
        match self.open(path.as_ref(), flags) {
            Ok(file) => file,
            Err(error) => panic!("{path} on {}: {error}", self.name),
        }
    }

    pub(super) fn create_folders(&self, folder: &Path) {
        if let (Err(_), Some(parent), Some(name)) =
            (self.open(folder, OFlags::PATH), folder.parent(), folder.file_name())
        {
            self.create_folders(parent);
            rustix::fs::mkdirat(self.open(parent, OFlags::PATH).unwrap(), name, Mode::from_raw_mode(0o755)).unwrap();
        }
    }
}

fn confined() -> Command {
    let mut command = Command::new("setpriv");
    command.args(["--bounding-set", DROPPED_CAPABILITIES]);
    command.env_clear().envs([("PATH", PATH), ("HOME", "/root"), ("DEBIAN_FRONTEND", "noninteractive")]);
    command
}
