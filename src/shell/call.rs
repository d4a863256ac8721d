//! One request as shell text.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use super::library::{Loaded, Module};
use super::quote::{add_quoted, quote};
use crate::value::{Content, Digest};

/// Statuses that `core.sh` gives a meaning.
pub const CONFLICT: i32 = 75;
pub const NOT_RUN: i32 = 76;

#[derive(Clone, Default)]
pub struct ShellCall {
    modules: Vec<Module>,
    text: Vec<u8>,
    /// Arguments with their places in `text`, read only as they are sent so that many files take little memory.
    contents: Vec<(usize, Content)>,
    refusal: Option<String>,
    /// Makes the call that is sent in place of `text`.
    source: Option<Arc<dyn Fn() -> Self + Send + Sync>>,
    pub is_change: bool,
    /// The host does not start it once the run has lost its lock.
    pub is_fenced: bool,
    /// It keeps its place among the calls to other shells.
    pub is_ordered: bool,
    /// It may be silent for any length of time.
    pub is_slow: bool,
    /// It takes the rest of the shell's input, on descriptor 9.
    pub takes_input: bool,
}

impl ShellCall {
    pub fn new(module: Module, function: &str) -> Self {
        Self { modules: vec![module], text: function.into(), ..Self::default() }
    }

    /// For a long call, whose text then takes memory only while it is sent. Nothing can be added to that text.
    pub fn made_when_sent(module: Module, source: impl Fn() -> Self + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..Self::new(module, "") }
    }

    pub fn needing(mut self, module: Module) -> Self {
        self.modules.push(module);
        self
    }

    pub fn arg(mut self, word: impl AsRef<[u8]>) -> Self {
        self.text.push(b' ');
        add_quoted(&mut self.text, word.as_ref());
        self
    }

    pub fn args<W: AsRef<[u8]>>(self, words: impl IntoIterator<Item = W>) -> Self {
        words.into_iter().fold(self, Self::arg)
    }

    pub fn path(self, path: &Path) -> Self {
        let refusal = (!path.is_absolute()).then(|| format!("{} is not an absolute path", path.display()));
        self.arg(path.as_os_str().as_bytes()).refused(refusal)
    }

    /// Paths that may be relative.
    pub fn names(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        paths.into_iter().fold(self, |call, path| call.arg(path.as_ref().as_os_str().as_bytes()))
    }

    fn after(mut self, text: &[u8]) -> Self {
        self.contents.iter_mut().for_each(|(place, _)| *place += text.len());
        Self { text: [text, &self.text].concat(), ..self }
    }

    /// Appends shell syntax.
    pub fn syntax(mut self, text: &str) -> Self {
        self.text.extend(text.bytes());
        self
    }

    /// For a call that hashes a large file, and whose shell it need not alter.
    pub fn hashing_faster(self) -> Self {
        self.after(b"(_hash_faster; ").syntax(")")
    }

    /// For a call on the state folder that this user has for itself, whether or not it is a guest in this run.
    pub fn in_own_folder(self) -> Self {
        self.in_folder("''")
    }

    pub fn in_guest_folder(self) -> Self {
        self.in_folder("1")
    }

    fn in_folder(self, guest: &str) -> Self {
        self.after(format!("(_use_folder {guest}; ").as_bytes()).syntax(")").needing(Module::Place)
    }

    /// For a file action that is logged, but keeps nothing of what it replaces.
    pub fn without_backup(self) -> Self {
        self.after(b"_without_backup ")
    }

    pub fn content(mut self, content: Content) -> Self {
        self.contents.push((self.text.len(), content));
        self
    }

    pub fn change(self) -> Self {
        Self { is_change: true, is_slow: true, ..self.ordered().fenced() }
    }

    pub fn fenced(self) -> Self {
        Self { is_fenced: true, ..self }.needing(Module::Heartbeat)
    }

    /// For a shell outside the pool, which has not been told the `processes` that hold the run's locks.
    pub fn fenced_by(self, processes: &str) -> Self {
        let text = [b"_lock_shells=", &quote(processes.as_bytes())[..], b" && _still_locked && "].concat();
        self.after(&text).needing(Module::Heartbeat)
    }

    pub fn ordered(self) -> Self {
        Self { is_ordered: true, ..self }
    }

    /// With a reason, the host fails this call in its turn, which stops the changes after it.
    pub fn refused(self, reason: Option<String>) -> Self {
        Self { refusal: self.refusal.or(reason), ..self }
    }

    /// Inside braces, a request that is cut short is a syntax error and none of it runs.
    pub fn write(&self, nonce: &str, loaded: &mut Loaded, script: &mut Vec<u8>) {
        for module in &self.modules {
            loaded.load(*module, script);
        }
        let (gate, end) =
            if self.is_change { ("_may_change && ", "_end_change $?") } else { ("", "_mark_both \"end $?\"") };
        let fence = if self.is_fenced { "_still_locked && " } else { "" };
        let input = if self.takes_input { "9<&0 " } else { "" };
        script.extend(format!("{{ _n={nonce}; {gate}{fence}{{ ").bytes());
        let start = script.len();
        if let Err(why) = self.write_body(script) {
            script.truncate(start);
            script.extend([b"_refuse ", &quote(why.replace('\0', "").as_bytes())[..]].concat());
        }
        script.extend(format!("; }} {input}</dev/null; {end}; }}\n").bytes());
    }

    /// This call and all that it needs, for a new shell that nobody listens to.
    pub fn standalone(&self) -> Vec<u8> {
        let mut script = Vec::new();
        self.write(&nonce(), &mut Loaded::default(), &mut script);
        script
    }

    pub fn problem(&self) -> Option<String> {
        let nul = || "a command, path or variable cannot hold a NUL byte".to_owned();
        self.refusal.clone().or_else(|| self.text.contains(&0).then(nul))
    }

    fn write_body(&self, body: &mut Vec<u8>) -> Result<(), String> {
        if let Some(problem) = self.problem() {
            return Err(problem);
        } else if let Some(source) = &self.source {
            return source().write_body(body);
        }
        let mut written = 0;
        for (place, content) in &self.contents {
            body.extend(&self.text[std::mem::replace(&mut written, *place)..*place]);
            let bytes = content.bytes().map_err(|error| format!("cannot read the content to send: {error}"))?;
            body.push(b' ');
            add_quoted(body, &printf_format(&bytes));
        }
        body.extend(&self.text[written..]);
        Ok(())
    }
}

/// The format with which the shell's own `printf` prints `bytes`, so that no process sees them.
pub fn printf_format(bytes: &[u8]) -> Vec<u8> {
    let mut format = Vec::with_capacity(bytes.len() + bytes.len() / 8);
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b'%' | b'\\' => format.extend([byte, byte]),
            b'-' if index == 0 => format.extend(b"\\055"),
            // Shells use some of these to mark text in their own memory.
            0 | 1 | 0x7f..=0x89 => {
                format.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)])
            }
            _ => format.push(byte),
        }
    }
    format
}

/// 128 bits in hex that no output can hold by chance or design.
pub fn nonce() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    static SEED: LazyLock<String> = LazyLock::new(|| {
        format!("{:?}{:?}{:?}{}", getrandom::u64(), getrandom::u64(), SystemTime::now(), std::process::id())
    });
    short_hash(format!("{}{}", *SEED, COUNT.fetch_add(1, Ordering::Relaxed)))
}

/// A name for any text that is safe as a file's.
pub fn short_hash(text: impl AsRef<[u8]>) -> String {
    let mut hash = Digest::of(text).to_string();
    hash.truncate(32);
    hash
}
