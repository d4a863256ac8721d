//! Questions on the user's terminal. Each blocks, and only one is open at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::value::Secret;

type Hook = Box<dyn Fn(bool) + Send>;

/// Held for as long as a question is open.
static HOOK: Mutex<Option<Hook>> = Mutex::new(None);

/// After Ctrl-C at one question, those that wait their turn are not asked.
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Whether someone is there to answer.
pub fn available() -> bool {
    !INTERRUPTED.load(Ordering::Relaxed) && io::stdin().is_terminal() && terminal().is_ok()
}

/// `hook(true)` is called before each question and `hook(false)` after its answer.
pub fn on_prompt(hook: impl Fn(bool) + Send + 'static) {
    *HOOK.lock() = Some(Box::new(hook));
}

/// Shows `question` exactly as given, and reads an answer that is not echoed.
pub fn secret(question: &str) -> io::Result<Secret> {
    ask(|| rpassword::prompt_password(question)).map(Secret::new)
}

/// Shows `question` exactly as given, and reads a line, without the space around it.
pub fn line(question: &str) -> io::Result<String> {
    ask(|| {
        let mut terminal = terminal()?;
        terminal.write_all(question.as_bytes())?;
        let mut answer = String::new();
        match BufReader::new(terminal).read_line(&mut answer)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(answer.trim().to_owned()),
        }
    })
}

/// For Ctrl-C at a question: no other is asked. Gives the error that stands for the answer.
pub fn stop_asking() -> io::Error {
    INTERRUPTED.store(true, Ordering::Relaxed);
    io::ErrorKind::Interrupted.into()
}

fn terminal() -> io::Result<File> {
    File::options().read(true).write(true).open("/dev/tty")
}

fn ask(read: impl FnOnce() -> io::Result<String>) -> io::Result<String> {
    if !available() {
        return Err(io::Error::other("there is no terminal to ask on"));
    }
    let hook = HOOK.lock();
    if INTERRUPTED.load(Ordering::Relaxed) {
        return Err(io::ErrorKind::Interrupted.into());
    }
    hook.iter().for_each(|hook| hook(true));
    let answer = read();
    hook.iter().for_each(|hook| hook(false));
    answer.map_err(|error| if error.kind() == io::ErrorKind::Interrupted { stop_asking() } else { error })
}
