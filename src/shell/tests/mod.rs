//! The protocol against real shells on `@local`, inside a temporary folder.

mod commands;
mod files;
mod guard;
mod inspect;
mod lock;
mod state;

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command as Process;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tokio::sync::watch;

use super::*;
use crate::connect::{Connector, Options, Target};
use crate::value::{Content, Digest};

const COREUTILS: &str = "cat chmod chown cp du head id ln mkdir mv readlink rm rmdir sha256sum sleep stat tail tee \
                         timeout touch wc yes tr env";

/// A folder to work in, and a `PATH` that gives one kind of host.
struct Host {
    folder: TempDir,
    search_path: String,
    abort: watch::Sender<bool>,
}

fn locate(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.exists())
}

/// Runs `test` on the system's sh, on it with coreutils alone, on bash and on BusyBox. Host tests
/// cover BusyBox where this machine has none.
fn on_each_shell(test: impl AsyncFn(&Host)) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    for kind in ["sh", "coreutils", "bash", "busybox"] {
        if let Some(host) = Host::new(kind) {
            eprintln!("on {kind}");
            runtime.block_on(test(&host));
        }
    }
}

impl Host {
    fn new(kind: &str) -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let bin = folder.path().join("bin");
        fs::create_dir(&bin).unwrap();
        fs::create_dir(folder.path().join("work")).unwrap();
        let mut search_path = bin.display().to_string();
        match kind {
            "busybox" => drop(Process::new(locate("busybox")?).args(["--install", "-s"]).arg(&bin).status()),
            "coreutils" => {
                for name in COREUTILS.split(' ').chain(["sh"]) {
                    symlink(locate(name)?, bin.join(name)).unwrap();
                }
            }
            shell => {
                symlink(locate(shell)?, bin.join("sh")).unwrap();
                search_path = format!("{search_path}:{}", std::env::var("PATH").unwrap());
            }
        }
        Some(Self { folder, search_path, abort: watch::Sender::new(false) })
    }

    fn session(&self) -> ShellSession {
        self.session_of("one")
    }

    fn session_of(&self, run_id: &str) -> ShellSession {
        let place = StatePlace { identity: Identity::Login, dir: Some(self.state()), run_id: run_id.to_owned() };
        let connector = Connector::new(Options::default(), Arc::new(|_| {}));
        let mut session = ShellSession::new(connector, Target::Local, place, self.abort.subscribe());
        session.pool.link.before_start = format!(
            "cd '{}'; umask 022; echo junk; printf junk >&2; PATH='{}'; ",
            self.path("").display(),
            self.search_path
        );
        session
    }

    fn state(&self) -> PathBuf {
        self.folder.path().join("state")
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn mode(&self, name: &str) -> u32 {
        fs::symlink_metadata(self.path(name)).unwrap().mode() & 0o7777
    }

    fn names(&self) -> Vec<String> {
        names_in(&self.path(""))
    }

    fn file(&self, name: impl AsRef<Path>, kind: FileActionKind) -> Request {
        Request::File(FileAction {
            path: self.path(name).into(),
            kind,
            undo: Some(super::UndoTerms { keeps_backup: true, ..Default::default() }.into()),
            foreseen: None,
        })
    }

    fn put(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>, old: Option<&str>) -> Request {
        self.file(name, writing(content, old, Attributes::default(), None))
    }

    async fn wait_for(&self, name: &str) {
        eventually(|| fs::metadata(self.path(name)).is_ok_and(|file| file.len() > 0)).await;
    }

    /// Whether the process whose id is in this file still runs.
    fn is_running(&self, name: &str) -> bool {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.read(name).trim()));
        stat.is_ok_and(|stat| !stat.contains(") Z "))
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

fn writing(
    content: impl AsRef<[u8]>,
    old: Option<&str>,
    attributes: Attributes,
    validate: Option<&str>,
) -> FileActionKind {
    let content = Content::from_bytes(content.as_ref().to_vec());
    FileActionKind::Write { content, attributes, validate: validate.map(str::to_owned), replaces: old.map(Digest::of) }
}

fn command(text: &str) -> Command {
    Command::new(Body::Script(text.to_owned().into()))
}

fn run(text: &str) -> Request {
    Request::Run(command(text).into())
}

fn read(text: &str) -> Request {
    Request::Read { script: text.into(), is_users: false, timeout: None, facts: String::new() }
}

async fn try_all(session: &mut ShellSession, requests: impl IntoIterator<Item = Request>) -> Vec<Result<Reply, Error>> {
    session.exchange(requests.into_iter().map(|request| (Identity::Login, request)).collect()).await
}

async fn try_one(session: &mut ShellSession, request: Request) -> Result<Reply, Error> {
    try_all(session, [request]).await.remove(0)
}

async fn output(session: &mut ShellSession, request: Request) -> Output {
    match try_one(session, request).await {
        Ok(Reply::Output(output)) => output,
        other => panic!("{other:?}"),
    }
}

/// Each reply in a word, or with its text if it went wrong.
async fn verdicts(session: &mut ShellSession, requests: impl IntoIterator<Item = Request>) -> Vec<String> {
    let verdict = |result| match result {
        Ok(Reply::Output(output)) => format!("exit {}", output.exit_code),
        Ok(Reply::Refused(output)) => format!("refused: {}", String::from_utf8_lossy(&output.stderr).trim()),
        Ok(reply) => format!("{reply:?}"),
        Err(error) => format!("{error:?}"),
    };
    try_all(session, requests).await.into_iter().map(verdict).collect()
}

async fn verdict(session: &mut ShellSession, request: Request) -> String {
    verdicts(session, [request]).await.remove(0)
}

async fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

fn every_byte() -> Vec<u8> {
    [b'-'].into_iter().chain(0..=255).chain(*b"\x001\\n%s'\n\n").collect()
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[test]
fn an_exchange_can_move_between_threads() {
    fn is_send(_: &impl Send) -> bool {
        true
    }
    assert!(is_send(&Host::new("sh").unwrap().session().exchange(Vec::new())));
}
