//! Programs that a script runs on the controller.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use bytes::Bytes;

const MOST_OUTPUT: u64 = 64 << 20;
const ERROR_LINES_SHOWN: usize = 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Program {
    pub name: Bytes,
    pub arguments: Vec<Bytes>,
    pub chdir: PathBuf,
    pub env: Vec<(String, Bytes)>,
}

#[derive(Clone)]
pub struct Captured {
    pub stdout: Bytes,
    pub stderr: Bytes,
    pub exit_code: i32,
}

/// The mode alone is not enough: every file on a Windows drive is executable.
pub fn is_program(path: &Path) -> bool {
    let is_executable = path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let magic: [&[u8]; 4] = [b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    let mut start = [0; 4];
    is_executable
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && magic.iter().any(|magic| start.starts_with(magic))
}

impl Program {
    pub fn label(&self) -> String {
        let words = std::iter::once(&self.name).chain(&self.arguments);
        words.map(|word| String::from_utf8_lossy(word)).collect::<Vec<_>>().join(" ")
    }

    pub fn run(&self) -> Result<Captured, String> {
        if !self.chdir.is_dir() {
            return Err(format!("cannot run `{}`: there is no folder {}", self.label(), self.chdir.display()));
        }
        self.capture().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                format!("cannot run `{}`: no such program on this machine", String::from_utf8_lossy(&self.name))
            }
            _ => format!("cannot run `{}`: {error}", self.label()),
        })
    }

    /// An exit code other than 0 as an error, with the end of what the program said.
    pub fn check(&self, captured: &Captured) -> Result<(), String> {
        if captured.exit_code == 0 {
            return Ok(());
        }
        let stderr = String::from_utf8_lossy(&captured.stderr);
        let mut last_lines: Vec<_> =
            stderr.lines().rev().take(ERROR_LINES_SHOWN).map(|line| format!("\n{line}")).collect();
        last_lines.reverse();
        Err(format!("`{}` exited with {} on this machine{}", self.label(), captured.exit_code, last_lines.concat()))
    }

    fn capture(&self) -> io::Result<Captured> {
        let mut child = Command::new(OsStr::from_bytes(&self.name))
            .args(self.arguments.iter().map(|word| OsStr::from_bytes(word)))
            .envs(self.env.iter().map(|(name, value)| (name, OsStr::from_bytes(value))))
            .current_dir(&self.chdir)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (sender, finished) = std::sync::mpsc::channel();
        let pipes: [Option<Box<dyn Read + Send>>; 2] =
            [child.stdout.take().map(|pipe| Box::new(pipe) as _), child.stderr.take().map(|pipe| Box::new(pipe) as _)];
        for (index, pipe) in pipes.into_iter().flatten().enumerate() {
            let sender = sender.clone();
            thread::Builder::new().spawn(move || sender.send((index, read_capped(pipe))))?;
        }
        drop(sender);
        let mut streams = [Bytes::new(), Bytes::new()];
        for (index, read) in finished {
            streams[index] = read.or_else(|error| child.kill().and_then(|()| child.wait()).and(Err(error)))?;
        }
        let status = child.wait()?;
        let [stdout, stderr] = streams;
        Ok(Captured { stdout, stderr, exit_code: status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) })
    }
}

fn read_capped(pipe: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if pipe.take(MOST_OUTPUT + 1).read_to_end(&mut bytes)? as u64 > MOST_OUTPUT {
        return Err(io::Error::other(format!("it printed more than {} MB, and was stopped", MOST_OUTPUT >> 20)));
    }
    Ok(bytes.into())
}
