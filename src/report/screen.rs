//! The process's stdout and stderr, shared between printed lines, the progress display and prompts.

use std::io::{self, IsTerminal, Write};

use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;

use super::page::Look;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub fn is_terminal(self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        }
    }

    /// Rows and columns, on a terminal.
    pub fn size(self) -> Option<(usize, usize)> {
        let term = if self == Self::Stdout { Term::stdout() } else { Term::stderr() };
        self.is_terminal().then(|| term.size()).map(|(rows, columns)| (rows.into(), columns.into()))
    }

    pub fn look(self, verbose: bool) -> Look {
        let wanted = if self == Self::Stdout { console::colors_enabled() } else { console::colors_enabled_stderr() };
        let forbidden = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let width = self.size().map(|(_, columns)| columns);
        Look { colour: wanted && !forbidden, width, verbose, ..Look::default() }
    }

    /// Errors are dropped: a reader that has left must not stop a run halfway through a host.
    fn write(self, text: &str) {
        let _ = match self {
            Self::Stdout => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
            Self::Stderr => io::stderr().write_all(text.as_bytes()),
        };
    }
}

struct Screen {
    progress: Option<ProgressBar>,
    /// What was printed while a prompt had the terminal.
    held: Option<Vec<(Stream, String)>>,
}

static SCREEN: Mutex<Screen> = Mutex::new(Screen { progress: None, held: None });

/// Prints text that is already safe, above the progress display.
pub fn write(stream: Stream, text: &str) {
    if text.is_empty() {
        return;
    }
    match &mut *SCREEN.lock() {
        Screen { held: Some(held), .. } => held.push((stream, text.to_owned())),
        Screen { progress: Some(progress), .. } => progress.suspend(|| stream.write(text)),
        _ => stream.write(text),
    }
}

/// Replaces the lines at the foot of the terminal.
pub fn show_progress(text: String) {
    let mut screen = SCREEN.lock();
    if screen.held.is_none() {
        screen.progress.get_or_insert_with(new_progress).set_message(text);
    }
}

pub fn clear_progress() {
    if let Some(progress) = SCREEN.lock().progress.take() {
        progress.finish_and_clear();
    }
}

/// Leaves the terminal to a prompt, or takes it back and prints what came meanwhile.
pub fn step_aside(prompting: bool) {
    if prompting {
        SCREEN.lock().held.get_or_insert_default();
        clear_progress();
    } else {
        for (stream, text) in SCREEN.lock().held.take().unwrap_or_default() {
            stream.write(&text);
        }
    }
}

fn new_progress() -> ProgressBar {
    let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style)
}
