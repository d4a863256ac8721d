//! Running programs and waiting for things, with limits generous enough for a loaded machine.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct Output {
    /// None when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Its standard output without the last newlines. Panics, naming `what`, unless it exited 0.
    #[track_caller]
    pub fn success(&self, what: &str) -> String {
        assert!(self.succeeded(), "{what}\nexit code {:?}\n{}{}", self.code, self.stdout, self.stderr);
        self.stdout.trim_end_matches('\n').to_owned()
    }
}

/// A child that prints to files, so that a daemon which it leaves behind cannot hold a pipe open.
pub struct Captured {
    pub child: Child,
    stdout: File,
    stderr: File,
}

impl Captured {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (appendable_file(), appendable_file());
        let child = command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap()).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        Self { child, stdout, stderr }
    }

    pub fn so_far(&self) -> Output {
        Output { code: None, stdout: text_of(&self.stdout), stderr: text_of(&self.stderr) }
    }

    /// Err holds what it had printed when the time was up.
    pub fn finish(&mut self, limit: Duration) -> Result<Output, Output> {
        let status: Option<ExitStatus> = poll(limit, || self.child.try_wait().unwrap());
        status.map(|status| Output { code: status.code(), ..self.so_far() }).ok_or_else(|| self.so_far())
    }
}

impl Drop for Captured {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn appendable_file() -> File {
    let file = tempfile::tempfile().unwrap();
    rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::APPEND).unwrap();
    file
}

fn text_of(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    let length = file.read_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

/// Runs a command to its end, with no input.
#[track_caller]
pub fn output(command: &mut Command) -> Output {
    match Captured::start(command.stdin(Stdio::null())).finish(PATIENCE) {
        Ok(output) => output,
        Err(output) => panic!("{command:?} hung\n{}{}", output.stdout, output.stderr),
    }
}

/// Runs shell text on the controller. It must succeed.
#[track_caller]
pub fn sh(script: &str) -> String {
    output(Command::new("sh").args(["-ec", script])).success(script)
}

/// One shell word.
pub fn quote(text: impl AsRef<std::ffi::OsStr>) -> String {
    format!("'{}'", text.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    assert!(poll(PATIENCE, || holds().then_some(())).is_some(), "gave up waiting until {what}");
}

pub fn poll<T>(limit: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return Some(found);
        }
        if start.elapsed() > limit {
            return None;
        }
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
}
