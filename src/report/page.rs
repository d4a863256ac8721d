//! Lines of text for people. All text enters through `Page`, which sanitises, wraps and colours it.

use console::{Style, measure_text_width};

use super::clean::{sanitize, sanitize_line, shorten};
use crate::event::{HostStatus, Status};

/// Longer lines are cut, unless the look is verbose.
const LONGEST_LINE: usize = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub colour: bool,
    /// A terminal's columns. Elsewhere lines are not wrapped, so that they can be searched.
    pub width: Option<usize>,
    /// Fold and cut nothing.
    pub verbose: bool,
    /// Diffs start in the first column, where Markdown highlights them.
    pub diffs_at_margin: bool,
    /// A plan's statuses are shorter than a run's, and `failed` lines up with either.
    pub is_plan: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Changed,
    Unsure,
    Bad,
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::WillChange | Status::ExecutedChanged => Self::Changed,
            Status::MayChange => Self::Unsure,
            Status::ExecutedUnchanged => Self::Good,
            Status::NoChange | Status::Skipped | Status::NotRun => Self::Faint,
            Status::Failed => Self::Bad,
        }
    }
}

impl From<HostStatus> for Tone {
    fn from(status: HostStatus) -> Self {
        match status {
            HostStatus::Ok => Self::Good,
            HostStatus::Failed | HostStatus::Unreachable => Self::Bad,
            HostStatus::NotRun => Self::Faint,
        }
    }
}

impl Tone {
    fn style(self) -> Style {
        let style = Style::new().force_styling(true);
        match self {
            Self::Plain => style,
            Self::Strong => style.bold(),
            Self::Faint => style.dim(),
            Self::Good => style.green(),
            Self::Changed => style.yellow(),
            Self::Unsure => style.cyan(),
            Self::Bad => style.red(),
        }
    }
}

pub type Span<'a> = (Tone, &'a str);

pub struct Page {
    pub look: Look,
    text: String,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self { look, text: String::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// How many of something to show.
    pub fn limit(&self, most: usize) -> usize {
        if self.look.verbose { usize::MAX } else { most }
    }

    pub fn fits(&self, indent: usize, spans: &[Span]) -> bool {
        let used = || spans.iter().map(|(_, text)| measure_text_width(&sanitize_line(text))).sum::<usize>();
        self.look.width.is_none_or(|width| indent + used() <= width)
    }

    /// One line, which on a terminal wraps at spaces and goes on a little further in.
    pub fn line(&mut self, indent: usize, spans: &[Span]) {
        self.hanging(indent, indent + 2, spans);
    }

    /// One line, which on a terminal wraps at spaces and goes on at column `hang`.
    pub fn hanging(&mut self, indent: usize, hang: usize, spans: &[Span]) {
        self.indent(indent);
        let mut column = indent;
        for (tone, text) in spans {
            let text = shorten(sanitize_line(text), self.limit(LONGEST_LINE));
            let Some(width) = self.look.width else {
                self.paint(*tone, &text);
                continue;
            };
            let mut run = String::new();
            for word in words(&text) {
                let needed = measure_text_width(word.trim_end());
                // A word too long for any line is left to the terminal, so that it can be copied.
                if needed > 0 && column + needed > width && column > hang && hang + needed <= width {
                    self.paint(*tone, std::mem::take(&mut run).trim_end());
                    self.end_line();
                    self.indent(hang);
                    column = hang;
                }
                run.push_str(word);
                column += measure_text_width(word);
            }
            self.paint(*tone, &run);
        }
        self.end_line();
    }

    /// A message of any number of lines after a label. Lines that quote source are not wrapped.
    pub fn message(&mut self, indent: usize, label: Span, text: &str) {
        let text = sanitize(text);
        let mut lines = text.lines();
        self.line(indent, &[label, (Tone::Plain, lines.next().unwrap_or_default())]);
        for line in lines {
            if line.starts_with(' ') || line.contains(['\t', '|']) {
                self.verbatim(indent + 2, "", (Tone::Plain, line));
            } else {
                self.line(indent + 2, &[(Tone::Plain, line)]);
            }
        }
    }

    /// A line of a file or of a command's output: tabs and trailing spaces are kept, and nothing is wrapped.
    pub fn verbatim(&mut self, indent: usize, gutter: &'static str, (tone, text): Span) {
        self.indent(indent);
        self.paint(Tone::Faint, gutter);
        self.paint(tone, &shorten(sanitize(text), self.limit(LONGEST_LINE)));
        self.text.push('\n');
    }

    /// Says that something was left out.
    pub fn folded(&mut self, indent: usize, what: &str) {
        self.line(indent, &[(Tone::Faint, &format!("... {what} (-v or --report shows all)"))]);
    }

    fn indent(&mut self, columns: usize) {
        self.text.extend(std::iter::repeat_n(' ', columns));
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    fn paint(&mut self, tone: Tone, text: &str) {
        if self.look.colour && !text.is_empty() {
            self.text.push_str(&tone.style().apply_to(text).to_string());
        } else {
            self.text.push_str(text);
        }
    }
}

/// Each with the space after it. A count stays with what it counts.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let (mut in_count, mut at_start) = (false, true);
    text.split_inclusive(move |character: char| {
        let ends_word = character == ' ' && !in_count;
        in_count = character.is_ascii_digit() && (in_count || at_start);
        at_start = ends_word || (at_start && character == '(');
        ends_word
    })
}
